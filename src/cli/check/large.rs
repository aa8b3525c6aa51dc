//! The flags for searches larger than memory, than one sitting, or than one machine.

use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::check::{Checkpoints, Request};
use crate::cli::arguments::parse_seconds;
use crate::cli::files;
use crate::source::Diagnostic;

const MAX_LOCAL_PROCESSES: u64 = 64;

#[derive(clap::Args)]
#[command(next_help_heading = "Large searches")]
pub struct Large {
    /// Where a search goes on once it reaches --memory [default: a temporary directory]
    #[arg(long, value_name = "DIR")]
    disk: Option<PathBuf>,
    /// Save each search in DIR, at intervals and when it is stopped
    #[arg(long, value_name = "DIR")]
    checkpoint: Option<PathBuf>,
    /// The time between two checkpoints
    #[arg(long, value_name = "SECONDS", default_value = "60", value_parser = parse_seconds, requires = "checkpoint")]
    checkpoint_every: Duration,
    /// Go on from the checkpoint in DIR, if it has one
    #[arg(long, requires = "checkpoint")]
    resume: bool,
    /// Share the work among the processes that FILE lists, one HOST:PORT a line; trust the network
    #[arg(long, value_name = "FILE", requires = "process")]
    pub hosts: Option<PathBuf>,
    /// This process's place in --hosts, from 0
    #[arg(long, value_name = "I", requires = "hosts")]
    pub process: Option<usize>,
    /// Share the work among N processes on this machine
    #[arg(long, value_name = "N", conflicts_with = "hosts", value_parser = process_count())]
    pub processes: Option<usize>,
}

fn process_count() -> clap::builder::RangedU64ValueParser<usize> {
    (1..=MAX_LOCAL_PROCESSES).into()
}

impl Large {
    /// The flag that asks for a cluster, if one does.
    pub fn cluster_flag(&self) -> Option<&'static str> {
        self.hosts.as_ref().map(|_| "--hosts").or(self.processes.map(|_| "--processes"))
    }

    /// A flag that serves one check of one specification, if one is given.
    pub fn single_run_flag(&self) -> Option<&'static str> {
        self.checkpoint.as_ref().map(|_| "--checkpoint").or(self.cluster_flag())
    }

    pub fn has_disk(&self) -> bool {
        self.disk.is_some()
    }

    /// Fails now if `--disk` would fail hours into the search.
    pub fn validate(&self) -> Result<(), Diagnostic> {
        let Some(directory) = &self.disk else { return Ok(()) };
        tempfile::tempfile_in(nearest_existing(directory))
            .map(drop)
            .map_err(|error| files::unwritable(directory, &error))
    }

    pub fn add_to(&self, request: Request) -> Request {
        let (resume, interval) = (self.resume, self.checkpoint_every);
        let checkpoints = self.checkpoint.clone().map(|directory| Checkpoints { directory, resume, interval });
        let disk = self.disk.as_deref().map_or_else(temporary_directory, |disk| nearest_existing(disk).to_owned());
        Request { disk: Some(disk), checkpoints, ..request }
    }
}

/// A search's files have no names, so all that matters is the disk on which `directory` would be made.
fn nearest_existing(directory: &Path) -> &Path {
    directory.ancestors().find(|place| place.symlink_metadata().is_ok()).unwrap_or(Path::new("."))
}

/// `/tmp` is often held in memory, where `/var/tmp` is on a disk.
fn temporary_directory() -> PathBuf {
    let on_disk = PathBuf::from("/var/tmp");
    let is_usable = cfg!(unix) && std::env::var_os("TMPDIR").is_none() && tempfile::tempfile_in(&on_disk).is_ok();
    if is_usable { on_disk } else { std::env::temp_dir() }
}
