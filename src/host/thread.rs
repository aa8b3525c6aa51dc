//! Starting threads. The system may refuse one, so every caller needs a way to do without.

use std::io;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::Builder;
pub use std::thread::{JoinHandle, Scope, ScopedJoinHandle, current, park_timeout, scope};

use super::memory;

/// Address space that a thread needs beside its stack. If it lacks that as it starts, the process aborts.
const START_BYTES: usize = 4 << 20;

/// How many threads can run at once.
pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// What a thread will do, which decides the size of its stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Role {
    /// It mostly waits, and never recurses: a timer, a reader of a pipe or a socket.
    Waiter,
    /// It takes a share of a search or of an evaluation.
    Worker,
    /// It runs a whole job, with the passes that recurse over a syntax tree.
    Driver,
}

impl Role {
    /// Only the pages of a stack that are touched cost memory, but all count against a cap on address space.
    pub fn stack_bytes(self) -> usize {
        let cap = memory::cap().unwrap_or(usize::MAX);
        let mebibytes = match self {
            Self::Waiter => 1,
            Self::Worker => ((cap / 512) >> 20).clamp(4, 64),
            Self::Driver => ((cap / 4) >> 20).clamp(8, 256),
        };
        mebibytes << 20
    }
}

pub fn spawn<T: Send + 'static>(role: Role, work: impl FnOnce() -> T + Send + 'static) -> io::Result<JoinHandle<T>> {
    let permit = Permit::new(role)?;
    Builder::new().stack_size(role.stack_bytes()).spawn(move || permit.run(work))
}

pub fn spawn_scoped<'scope, T: Send + 'scope>(
    scope: &'scope Scope<'scope, '_>,
    role: Role,
    work: impl FnOnce() -> T + Send + 'scope,
) -> io::Result<ScopedJoinHandle<'scope, T>> {
    let permit = Permit::new(role)?;
    Builder::new().stack_size(role.stack_bytes()).spawn_scoped(scope, move || permit.run(work))
}

/// The part of a cap on address space that the stacks of all workers may take.
pub(super) fn workers_share(cap: usize) -> usize {
    cap / 8
}

static LIVE_WORKERS: AtomicUsize = AtomicUsize::new(0);

/// Leave to run one thread, under a cap on address space. More threads must not leave the work itself without memory.
struct Permit {
    workers: usize,
}

impl Permit {
    fn new(role: Role) -> io::Result<Self> {
        let permit = Self { workers: usize::from(role == Role::Worker) };
        let live = LIVE_WORKERS.fetch_add(permit.workers, Ordering::Relaxed) + 1;
        let is_one_too_many = |cap| role == Role::Worker && live * role.stack_bytes() > workers_share(cap);
        if memory::cap().is_some_and(is_one_too_many) || !memory::has_room(role.stack_bytes() + START_BYTES) {
            return Err(io::ErrorKind::OutOfMemory.into());
        }
        Ok(permit)
    }

    fn run<T>(self, work: impl FnOnce() -> T) -> T {
        work()
    }
}

impl Drop for Permit {
    fn drop(&mut self) {
        LIVE_WORKERS.fetch_sub(self.workers, Ordering::Relaxed);
    }
}
