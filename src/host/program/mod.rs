//! Another program, run on one input: a solver, or this program again.
//!
//! Invariant: when a [`Running`] is dropped, the program and all that it has started have been ended.

#[cfg(unix)]
mod group;

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use super::thread::{self, Role};
#[cfg(windows)]
use super::windows::program as group;

/// What may follow a program's name in its file's.
const SUFFIXES: &[&str] = if cfg!(windows) { &[".exe", ".bat", ".cmd"] } else { &[""] };

const MAX_OUTPUT_BYTES: u64 = 1 << 28;
/// How long output may take to arrive after the program's end. Only a child that has escaped us holds it up.
const LAST_OUTPUT: Duration = Duration::from_secs(10);

#[derive(Clone, Debug)]
pub struct Program(PathBuf);

pub struct Running {
    child: Child,
    group: Option<group::Group>,
    /// Standard output and standard error, each sent whole at its end.
    streams: Vec<Receiver<Vec<u8>>>,
}

pub struct Ended {
    /// How it ended, in words, unless that was with success.
    pub failure: Option<String>,
    pub output: String,
    pub errors: String,
}

impl Program {
    /// Looks in the directories of a `PATH`. Like a shell, it passes over a file that cannot be run.
    pub fn find(name: &str, path: &OsStr) -> Option<Self> {
        let directories = std::env::split_paths(path).filter(|directory| !directory.as_os_str().is_empty());
        let files = |directory: PathBuf| SUFFIXES.iter().map(move |suffix| directory.join(format!("{name}{suffix}")));
        directories.flat_map(files).find(|program| is_executable(program)).map(Self)
    }

    /// The one that is running.
    pub fn this() -> io::Result<Self> {
        std::env::current_exe().map(Self)
    }

    /// On Linux and Windows, it can allocate at most `memory` bytes.
    pub fn start(&self, arguments: &[impl AsRef<OsStr>], input: String, memory: Option<u64>) -> io::Result<Running> {
        let mut command = Command::new(&self.0);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let (mut child, group) = group::Group::start(&mut command, memory)?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let mut running = Running { child, group: Some(group), streams: Vec::new() };
        let (Some(mut stdin), Some(stdout), Some(stderr)) = pipes else { unreachable!("all three are piped") };
        // Each pipe has a thread, so that neither side can block the other. A program need not read all of its input.
        thread::spawn(Role::Waiter, move || stdin.write_all(input.as_bytes()))?;
        running.streams = vec![collect(stdout)?, collect(stderr)?];
        Ok(running)
    }
}

impl Running {
    /// Waits for about so long. `None` means that it still runs.
    pub fn wait_for(&mut self, time: Duration) -> io::Result<Option<Ended>> {
        if !self.has_ended()? {
            std::thread::sleep(time);
            return Ok(None);
        }
        self.end_group();
        let status = self.child.wait()?;
        let text = |stream: &Receiver<Vec<u8>>| match stream.recv_timeout(LAST_OUTPUT) {
            Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            Err(_) => Err(io::Error::other("its output does not end")),
        };
        let failure = (!status.success()).then(|| status.to_string());
        Ok(Some(Ended { failure, output: text(&self.streams[0])?, errors: text(&self.streams[1])? }))
    }

    fn has_ended(&mut self) -> io::Result<bool> {
        self.group.as_ref().map_or(Ok(true), |group| group.has_ended(&mut self.child))
    }

    /// It must come before the child is reaped, which frees the group's number for another.
    fn end_group(&mut self) {
        self.group = None;
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        self.end_group();
        // It may have ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn collect(stream: impl Read + Send + 'static) -> io::Result<Receiver<Vec<u8>>> {
    let (sender, receiver) = channel();
    thread::spawn(Role::Waiter, move || {
        let mut bytes = Vec::new();
        stream.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes).map(|_| sender.send(bytes))
    })?;
    Ok(receiver)
}

fn is_executable(path: &Path) -> bool {
    let Ok(metadata) = path.metadata() else { return false };
    #[cfg(unix)]
    if std::os::unix::fs::PermissionsExt::mode(&metadata.permissions()) & 0o111 == 0 {
        return false;
    }
    metadata.is_file()
}

/// Here there are no other programs.
#[cfg(not(any(unix, windows)))]
mod group {
    use super::{Child, Command, io};

    pub enum Group {}

    impl Group {
        pub fn start(_: &mut Command, _: Option<u64>) -> io::Result<(Child, Self)> {
            Err(io::ErrorKind::Unsupported.into())
        }

        pub fn has_ended(&self, _: &mut Child) -> io::Result<bool> {
            match *self {}
        }
    }
}
