//! Makes a panic an `internal` error that says where it happened, in place of Rust's own message.

use std::panic;
use std::sync::Once;

use super::Refusal;
use crate::check::crash;

pub fn contain<T>(work: impl FnOnce() -> Result<T, Refusal>) -> Result<T, Refusal> {
    static HOOK: Once = Once::new();
    HOOK.call_once(record_panics);
    crash::contain(work)?
}

fn record_panics() {
    let print = panic::take_hook();
    panic::set_hook(Box::new(move |panic| {
        let place = panic.location().map(|place| format!(" (at {place})")).unwrap_or_default();
        crash::record(format!("{}{place}", panic.payload_as_str().unwrap_or("a panic")));
        if std::env::var_os("RUST_BACKTRACE").is_some() {
            print(panic);
        }
    }));
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::source::Code;

    #[test]
    fn a_panic_is_an_internal_error() {
        let refusal = contain::<()>(|| panic!("out of order")).unwrap_err();
        assert_eq!(refusal.diagnostics[0].code, Code::Internal);
    }
}
