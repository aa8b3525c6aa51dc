//! `--watch`: checks again on every save, and drops a check that a save has made stale.
//!
//! It polls, which also sees editors that save by renaming, and works on network file systems.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::base::control::Control;
use crate::cli::batch::Inputs;
use crate::cli::{Console, Outcome, files};
use crate::host::clock::{SystemTime, sleep};
use crate::host::thread::{self, Role};
use crate::host::{signal, terminal};
use crate::report::text::Tone;
use crate::verdict::Status;

const POLL: Duration = Duration::from_millis(150);
const CLEAR_SCREEN: &str = "\x1b[2J\x1b[H";

/// Each file with its time of change and its length, where it exists.
type Snapshot = Vec<(PathBuf, Option<(SystemTime, u64)>)>;

#[derive(Clone, Copy)]
struct Watched<'w> {
    inputs: &'w Inputs,
    imported: &'w [PathBuf],
}

/// Runs until Ctrl-C, and gives the last status.
pub fn watch(inputs: &Inputs, console: &Console, check: impl Fn() -> Outcome) -> Status {
    let control = console.control();
    loop {
        let imported: Vec<PathBuf> = inputs.roots.iter().flat_map(|root| imported_by(root)).collect();
        let watched = Watched { inputs, imported: &imported };
        let seen = settled_snapshot(watched);
        console.print(if terminal::output_takes_escapes() { CLEAR_SCREEN } else { "\n" });
        let (status, stale) = unless_changed(watched, &seen, &control, || console.conclude(check()));
        if stale {
            // A save and a signal set the same flag, and only the save may be forgotten.
            control.resume();
            if signal::was_signalled() {
                return status;
            }
            continue;
        }
        console.remark(&format!("{}\n", console.error_style.paint(Tone::Faint, "Watching for changes; Ctrl-C ends.")));
        while snapshot(watched) == seen {
            if control.cutoff().is_some() {
                return status;
            }
            sleep(POLL);
        }
    }
}

/// Does `work`, interrupts it if the files change meanwhile, and says whether they did.
fn unless_changed<T>(watched: Watched, seen: &Snapshot, control: &Control, work: impl FnOnce() -> T) -> (T, bool) {
    let (working, done) = mpsc::channel::<()>();
    thread::scope(|scope| {
        // Without the thread, a stale check runs to its end.
        let watcher = thread::spawn_scoped(scope, Role::Waiter, move || {
            while done.recv_timeout(POLL) == Err(RecvTimeoutError::Timeout) {
                if snapshot(watched) != *seen {
                    control.interrupt();
                    return true;
                }
            }
            false
        });
        let result = work();
        drop(working);
        (result, watcher.is_ok_and(|watcher| watcher.join().unwrap_or(false)))
    })
}

/// Also the files that are missing, since one may yet be saved.
fn imported_by(path: &Path) -> Vec<PathBuf> {
    let source = files::load_with_imports(path, None).ok();
    source.and_then(|source| source.imports).map_or(Vec::new(), |imports| imports.named)
}

/// Waits for an editor to finish saving.
fn settled_snapshot(watched: Watched) -> Snapshot {
    loop {
        let before = snapshot(watched);
        sleep(POLL / 3);
        if snapshot(watched) == before {
            return before;
        }
    }
}

fn snapshot(Watched { inputs, imported }: Watched) -> Snapshot {
    let files = inputs.list().unwrap_or_default().paths();
    let stamp = |file: &Path| fs::metadata(file).and_then(|data| Ok((data.modified()?, data.len()))).ok();
    files.iter().chain(imported).map(|file| (file.clone(), stamp(file))).collect()
}
