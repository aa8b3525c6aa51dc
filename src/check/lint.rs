//! The errors that can be found without running a check.

use crate::base::control::Control;
use crate::lower::Rejection;
use crate::source::{Code, Diagnostic, Source};
use crate::specification::{Define, Specification, combinations};

/// The most steps that it takes for the constants that give arrays their lengths, in all runs together.
const BUDGET: u64 = 1 << 25;
/// About how many steps it is worth to lower one byte of text.
const STEPS_PER_BYTE: u64 = 4;

/// Parses and types. Lengths and keys are compared too, in the declarations whose constants all have a value: that of
/// the first run of a `// check:` comment which no axiom excludes.
pub fn lint(source: &Source, portable: bool) -> Vec<Diagnostic> {
    let (specification, mut diagnostics) = Specification::load_contracts(source);
    let Some(specification) = specification else { return diagnostics };
    if portable {
        diagnostics.extend(specification.portability(source));
    }
    let runs = Define::with_comments(source, &[]).and_then(|defines| combinations(&defines));
    let runs = runs.unwrap_or_else(|_| vec![Vec::new()]);
    let ready = specification.without(&specification.waiting(&runs[0]));
    let control = Control::default().with_timeout(None).with_budget(BUDGET);
    let affordable = runs.iter().take_while(|_| control.cutoff().is_none());
    let lowered = affordable.map(|constants| ready.lower(source, constants, false, &control));
    let mut lowered = lowered.inspect(|_| control.spend(STEPS_PER_BYTE * u64::from(source.file().span.end)));
    if let Some(Err(Rejection::Error(errors))) = lowered.find(|outcome| !matches!(outcome, Err(Rejection::Axiom(_)))) {
        diagnostics.extend(errors.into_iter().filter(|error| error.code == Code::DifferentKeys));
    }
    diagnostics
}
