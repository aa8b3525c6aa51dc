use crate::check::*;
use crate::control::Control;
use crate::source::*;
#[derive(Debug)]
pub struct Evaluation {
    pub diagnostics: Vec<Diagnostic>,
    pub values: Vec<crate::model::Value>,
    pub output: Vec<String>,
    pub verdict: Verdict,
}
impl Evaluation {
    pub fn status(&self) -> Status {
        Status::Error
    }
}
pub fn lint(_: &Source) -> Vec<Diagnostic> {
    vec![Diagnostic::error(Code::Internal, "not wired yet")]
}
pub fn check(s: &mut Source, _: &Request, _: &Control) -> Report {
    Report::of_diagnostics(lint(s))
}
pub fn evaluate(s: &mut Source, _: &str, _: &Request, _: &Control) -> Evaluation {
    Evaluation { diagnostics: lint(s), values: vec![], output: vec![], verdict: Verdict::Skipped }
}
