//! Keeps a bug from passing for a result: a panic becomes an `internal` error.

use std::panic::{self, AssertUnwindSafe};
use std::sync::{Mutex, Once, PoisonError};

use super::Refusal;
use crate::source::{Code, Diagnostic};

/// The first panic on any thread. Later ones only pass it on.
static FIRST_PANIC: Mutex<Option<String>> = Mutex::new(None);

pub fn contain<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    static HOOK: Once = Once::new();
    HOOK.call_once(record_panics);
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| {
        let cause = FIRST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).take().unwrap_or_default();
        Err(Diagnostic::error(Code::Internal, format!("riscal-rs has a bug, and gives no result: {cause}"))
            .help("please report it, with the file and the command; `--engine tree` may get past it")
            .into())
    })
}

fn record_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(|place| format!(" (at {place})")).unwrap_or_default();
        let cause = format!("{}{place}", panic.payload_as_str().unwrap_or("a panic"));
        FIRST_PANIC.lock().unwrap_or_else(PoisonError::into_inner).get_or_insert(cause);
        if std::env::var_os("RUST_BACKTRACE").is_some() {
            print(panic);
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_internal_error() {
        let refusal = contain::<()>(|| panic!("out of order")).unwrap_err();
        assert_eq!(refusal.diagnostics[0].code, Code::Internal);
    }
}
