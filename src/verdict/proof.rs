//! What `prove` adds to a check, as plain data.

use super::{Status, Verdict};
use crate::source::Span;

#[derive(Clone, Debug, Default)]
pub struct Proof {
    pub conditions: Vec<Condition>,
    /// The operations whose contracts were taken on trust.
    pub leans_on: Vec<String>,
    /// Those of them, and of the ones that they lean on, that were not asked to be proved.
    pub unproved: Vec<String>,
    /// SMT-LIB scripts, where they were asked for.
    pub queries: Vec<String>,
    /// Whether it speaks only of the states within a system's constraints.
    pub is_constrained: bool,
}

#[derive(Clone, Debug)]
pub struct Condition {
    /// The kind of failure that it rules out, or `call` for any failure inside one.
    pub kind: &'static str,
    pub name: String,
    pub span: Span,
    /// The call or action that it is about, where `span` is a clause elsewhere.
    pub at: Option<Span>,
    pub verdict: Verdict,
    /// It is open only because another condition does not hold.
    pub is_consequence: bool,
    /// What decided it: `enumeration`, a solver's name, or [`Self::IMPLIED`].
    pub methods: Vec<&'static str>,
    /// The theorems that it amounts to, as RISCAL, where they were asked for.
    pub formulas: Vec<String>,
}

impl Proof {
    /// Those that fail, those that are open for a reason of their own, and then the rest, each in the order of the code.
    pub fn causes_first(&self) -> Vec<&Condition> {
        let mut conditions: Vec<&Condition> = self.conditions.iter().collect();
        crate::base::sort::by_key(&mut conditions, |condition| match condition.status() {
            Status::Fails => 0u8,
            Status::Incomplete => 1 + u8::from(condition.is_consequence),
            _ => 3,
        });
        conditions
    }
}

impl Condition {
    /// The method of a condition that follows from the others.
    pub const IMPLIED: &str = "implied";

    pub fn status(&self) -> Status {
        self.verdict.status()
    }
}
