//! What `validate` adds to a check, as plain data.

use super::Named;
use crate::base::control::Cutoff;
use crate::model::Value;

#[derive(Clone, Debug, Default)]
pub struct Validation {
    /// In the order of [`Question`]. One that has no point is left out.
    pub answers: Vec<Answer>,
    pub table: Option<ResultTable>,
}

/// A question about a contract. Those about the postcondition speak of the inputs that meet the precondition.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Question {
    /// Does some input meet the precondition?
    Satisfiable,
    /// Does some input break it?
    Restrictive,
    /// Has each input a result that meets the postcondition?
    Solvable,
    /// Has some input a result that breaks it?
    SometimesFalse,
    /// Has each input a result that breaks it?
    AlwaysFalse,
    /// Has each input at most one result that meets it?
    Unique,
}

impl Question {
    pub fn name(self) -> &'static str {
        match self {
            Self::Satisfiable => "satisfiable",
            Self::Restrictive => "restrictive",
            Self::Solvable => "solvable",
            Self::SometimesFalse => "rejects_sometimes",
            Self::AlwaysFalse => "rejects_always",
            Self::Unique => "unique",
        }
    }

    /// Whether it asks about each input, so that one input can answer no. Otherwise one input can answer yes.
    pub fn is_universal(self) -> bool {
        matches!(self, Self::Solvable | Self::AlwaysFalse | Self::Unique)
    }

    pub fn is_about_results(self) -> bool {
        !matches!(self, Self::Satisfiable | Self::Restrictive)
    }
}

#[derive(Clone, Debug)]
pub struct Answer {
    pub question: Question,
    /// Yes or no, or why that is not known.
    pub is_yes: Result<bool, Cutoff>,
    /// The first input that decides the question; or, where a universal one has the answer yes, an example.
    pub witness: Option<Witness>,
}

#[derive(Clone, Debug)]
pub struct Witness {
    pub inputs: Named,
    /// Its first results that meet the postcondition, and those that break it, as many as the answer needs.
    pub admitted: Vec<Value>,
    pub rejected: Vec<Value>,
}

/// The results that a contract admits, for each input that it admits.
#[derive(Clone, Debug, Default)]
pub struct ResultTable {
    pub rows: Vec<ResultRow>,
    /// Why there may be more rows.
    pub cutoff: Option<Cutoff>,
}

#[derive(Clone, Debug)]
pub struct ResultRow {
    pub inputs: Named,
    pub results: Vec<Value>,
    /// It has more results than are kept.
    pub has_more: bool,
}

impl Validation {
    /// The answer, where the question was asked and decided.
    pub fn answer(&self, question: Question) -> Option<bool> {
        self.answers.iter().find(|answer| answer.question == question)?.is_yes.as_ref().ok().copied()
    }
}
