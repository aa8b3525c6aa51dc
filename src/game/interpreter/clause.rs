//! A rule as a procedure runs it: a list of steps over registers, each of which passes or fails.
//!
//! For the shape `(path in out)`, the rule `(<= (path ?a ?c) (edge ?a ?b) (path ?b ?c))` is:
//!
//! ```text
//! 0  Open (edge in out) for a      else end
//! 1  Next into b                   else end
//! 2  Open (path in out) for b      else 1
//! 3  Next into c                   else 1
//! 4  Conclude c                    else 3
//! ```

use std::ops::Range;
use std::sync::Arc;

use super::rows::Places;
use crate::game::rules::{Builtin, Gathering};
use crate::game::term::Term;
use crate::source::Span;

pub type Register = u32;
pub type Registers = Box<[Register]>;

/// The clauses of a procedure.
#[derive(Clone)]
pub struct Code {
    /// The registers that hold the row of the current call's inputs.
    pub inputs: Range<usize>,
    pub clauses: Vec<Arc<Clause>>,
    /// If calls could grow for ever where the answers are few: what picks a deep call's answers from the open call's.
    pub when_deep: Option<Arc<Clause>>,
    /// The place of the first rule.
    pub span: Span,
}

pub struct Clause {
    pub steps: Vec<Step>,
    /// The registers to keep over a recursive call: the procedure's inputs, and the clause's own. The first of its
    /// own holds the number of the table that it fills. Each range is a whole number of quads.
    pub registers: [Range<usize>; 2],
    pub span: Span,
    /// There is none for a clause that only passes on facts or answers.
    pub reading: Option<Reading>,
}

/// How a clause reads its rule.
pub struct Reading {
    pub rule: usize,
    /// For each variable, whether the call binds it.
    pub bound: Vec<bool>,
    /// The positions of the literals, in the order in which they are read.
    pub order: Vec<usize>,
}

pub struct Step {
    pub action: Action,
    /// Where to go on if it fails: the latest step whose next value could change what happens from here on. So a
    /// condition whose values nobody reads is left at its first answer. Past the last step, the clause ends.
    pub retry: usize,
}

pub struct Callee {
    pub procedure: usize,
    pub inputs: Places,
    /// It may lead to a call of the caller's own procedure.
    pub is_recursive: bool,
}

// A plain tag is quicker to branch on than one that hides in a field.
#[repr(u8)]
pub enum Action {
    /// Passes if the call has an answer, or if it has none, as `expected` says.
    Test {
        callee: Callee,
        expected: bool,
    },
    /// The same for a ground fact of the state: the one in a register, or a compound of those in several.
    IsTrue {
        fact: Register,
        expected: bool,
    },
    IsTrueOf {
        functor: Term,
        arguments: Registers,
        expected: bool,
    },
    /// Makes a call. The register `cursor` gets the place before the first answer, and the next one the table.
    Open {
        callee: Callee,
        cursor: Register,
    },
    /// Moves a cursor on, and puts the answer's row, which starts with the table, into the registers after it.
    Next {
        procedure: usize,
        cursor: Register,
    },
    Equal(Register, Register),
    /// Passes if the registers of some pair differ.
    Differ(Registers),
    /// Puts the arguments of a compound into `arity` registers from `first` on.
    Split {
        compound: Register,
        functor: Term,
        arity: usize,
        first: Register,
    },
    Build {
        functor: Term,
        arguments: Registers,
        result: Register,
    },
    Gather {
        gathering: Gathering,
        callee: Callee,
        result: Register,
    },
    Apply {
        builtin: Builtin,
        inputs: Registers,
        result: Register,
    },
    /// Takes the first member off the list in `rest`, and puts it into the next register.
    NextMember {
        rest: Register,
    },
    /// Adds an answer to the current table, and fails, so as to find more.
    Conclude(Places),
    /// A fault: the rule needs the value of a variable that is still free.
    Unbound,
}
