//! The ways in: a builder for the checks, and `lint`.

use std::fmt;
use std::time::Duration;

use super::report::Report;
use crate::base::control::Control;
use crate::check::{self, Language, MAX_THREADS, Request};
use crate::specification::Define;
use crate::verdict;

/// What to check, and within which limits. Each method stands for the flag of `riscal-rs check` that it names.
///
/// Unlike the command, it has no limit on memory until [`Checker::memory`] sets one.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Checker {
    request: Request,
    cancel: Cancel,
}

impl Checker {
    /// Checks every system and theorem, and every operation with an `ensures`, as native code on all cores.
    pub fn new() -> Self {
        Self::default()
    }

    /// `-D`: gives the constant `name` each of `values` in turn, with one run for each combination.
    pub fn define(mut self, name: &str, values: impl IntoIterator<Item = i64>) -> Self {
        self.request.defines.push(Define { name: name.to_owned(), values: values.into_iter().collect() });
        self
    }

    /// Checks only the system, theorem or operation called `name`, and others that are named so.
    pub fn only(mut self, name: &str) -> Self {
        self.request.names.push(name.to_owned());
        self
    }

    /// `--nondet`: operations follow every choice.
    pub fn nondet(self) -> Self {
        Self { request: Request { nondet: true, ..self.request }, ..self }
    }

    /// `--deadlock`: a reachable state with no enabled action is a failure.
    pub fn deadlock(self) -> Self {
        Self { request: Request { deadlock: true, ..self.request }, ..self }
    }

    /// `--timeout`: a check that takes longer is incomplete.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { request: Request { timeout: Some(timeout), ..self.request }, ..self }
    }

    /// `--memory`: a search that needs more bytes is incomplete.
    pub fn memory(self, bytes: u64) -> Self {
        Self { request: Request { memory: Some(bytes), ..self.request }, ..self }
    }

    /// `--threads`: uses this many, or one if it is 0. The report is the same for any number.
    pub fn threads(self, threads: usize) -> Self {
        Self { request: Request { threads: Some(threads.clamp(1, MAX_THREADS)), ..self.request }, ..self }
    }

    /// Lets `cancel` end the checks, as Ctrl-C ends the command's.
    pub fn cancelled_by(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Checks a specification or a rulesheet. `name` is what messages call it. No file is read, so an `import` is an error.
    pub fn check(&self, name: &str, contents: impl AsRef<[u8]>) -> Report {
        // The page shows the run of a failing input.
        let request = Request { recorded: Some(verdict::Extent::PAGE), ..self.request.clone() };
        Report::of(name, contents.as_ref(), &|source| {
            check::check(source, Language::of(source), &request, &self.cancel.0)
        })
    }
}

/// Ends checks from another thread. Its clones are the same handle.
#[derive(Clone, Default)]
pub struct Cancel(Control);

impl Cancel {
    /// One that has not been used.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes the checks under way end soon as [`Incomplete`](super::Outcome::Incomplete), and all later ones at once.
    pub fn cancel(&self) {
        self.0.interrupt();
    }
}

impl fmt::Debug for Cancel {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Cancel").field("is_cancelled", &self.0.cutoff().is_some()).finish()
    }
}

/// Finds syntax and type errors, without running a check. `name` is what messages call the file.
pub fn lint(name: &str, contents: impl AsRef<[u8]>) -> Report {
    Report::of(name, contents.as_ref(), &|source| {
        verdict::Report::of_diagnostics(check::lint(source, Language::of(source), false))
    })
}
