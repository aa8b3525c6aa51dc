//! A specification with its constants filled in: finite types, values, and a resolved tree without sugar.
//!
//! Invariants, which every engine relies on:
//! - Every value of an expression lies in its `ty`. Where bounds are not known, `ty` has none.
//! - Every range test is an explicit [`ExprKind::Checked`], apart from the one of [`StmtKind::Assign::retest`].
//! - Nothing in it changes while a check runs, but for one cache that is written once: [`Type::members`].
//! - Each variable of a frame has a [`Local`] of its own, so scopes and hiding are gone.

pub mod arithmetic;
pub mod build;
mod failure_kind;
pub mod literal;
mod orders;
pub mod rename;
mod set_term;
pub mod subtyping;
mod system;
mod tree;
mod types;
mod value;
mod walk;

use rustc_hash::FxHashSet;

pub use failure_kind::FailureKind;
pub use orders::{FACTORIALS, MAX_COUNT, Orders};
pub use set_term::SetTerm;
pub use system::*;
pub use tree::*;
pub use types::*;
pub use value::*;
pub use walk::{Node, conjuncts};

use crate::source::Span;

/// Calls may nest this deep, in both engines. The call that a check makes is the first.
pub const MAX_CALL_DEPTH: usize = 20_000;
/// The most choices that one branch may make, where every choice is followed.
pub const MAX_CHOICES: usize = 1 << 19;
/// The most elements of one array, sequence, map or set, and the most values of a type that has to be listed.
pub const MAX_ELEMENTS: usize = 1 << 24;

macro_rules! indices {
    ($($name:ident),*) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indices!(ConstantId, OperationId, FamilyId, ProbeId, SystemId, Local);

#[derive(Clone, Debug, Default)]
pub struct Model {
    pub constants: Vec<Constant>,
    pub families: Vec<Family>,
    /// These three change only in [`Model::declare`], and in [`Model::define`], which the analysis of effects gives.
    pub operations: Vec<Option<Operation>>,
    pub effects: Vec<Effects>,
    pub undefined: usize,
    pub systems: Vec<System>,
    /// The names of what is checked without being named.
    pub claims: FxHashSet<Span>,
    pub probes: Vec<Probe>,
    /// Subtypes too large to search, in which no value was found. They may be empty.
    pub unwitnessed: Vec<Type>,
    /// Whether any [`Loop::commutes`].
    pub has_commuting_loops: bool,
}

#[derive(Clone, Debug)]
pub struct Constant {
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub value: Value,
    pub ty: Type,
}

impl Model {
    /// Makes room for an operation, so that calls can name it before it is defined.
    pub fn declare(&mut self) -> OperationId {
        self.operations.push(None);
        self.undefined += 1;
        OperationId(self.operations.len() as u32 - 1)
    }

    /// `None` only while constants are evaluated, between a forward declaration and its definition.
    pub fn defined(&self, id: OperationId) -> Option<&Operation> {
        self.operations[id.index()].as_ref()
    }

    pub fn operation(&self, id: OperationId) -> &Operation {
        self.defined(id).expect("a finished model defines every operation")
    }

    pub fn operations(&self) -> impl Iterator<Item = (OperationId, &Operation)> {
        (0..).map(OperationId).zip(&self.operations).filter_map(|(id, operation)| Some((id, operation.as_ref()?)))
    }

    pub fn system(&self, id: SystemId) -> &System {
        &self.systems[id.index()]
    }

    pub fn effects(&self, id: OperationId) -> Effects {
        self.effects.get(id.index()).copied().unwrap_or(Effects::UNKNOWN)
    }

    /// The name of the argument, if a `match` of these arms is `m.name`.
    pub fn argument_read(&self, subject: &Expr, arms: &[Arm<Expr>]) -> Option<&str> {
        let &TypeKind::Term(term) = subject.ty.base().kind() else { return None };
        let name = |arm: &Arm<Expr>| {
            let position =
                arm.variables.iter().position(|&it| matches!(arm.body.kind, ExprKind::Local(read) if read == it))?;
            self.constructors(term)[arm.constructor? as usize].tag.arguments.get(position)?.as_deref()
        };
        let first = name(arms.first()?)?;
        let with_it =
            self.constructors(term).iter().filter(|it| it.tag.arguments.iter().flatten().any(|own| own == first));
        let covered = arms.iter().map(|arm| arm.constructor.filter(|_| name(arm) == Some(first)));
        covered.eq(with_it.map(|it| Some(it.tag.index))).then_some(first)
    }

    pub fn constructors(&self, term: TermType) -> &[Constructor] {
        &self.families[term.family.index()].members[term.member as usize].constructors
    }
}

/// A place whose being reached is worth knowing.
#[derive(Clone, Debug)]
pub struct Probe {
    pub kind: ProbeKind,
    /// The command or branch; the implication's left side; the binding.
    pub span: Span,
    /// The name of the operation or system that it is in.
    pub owner: Span,
    /// Whether it counts as reached before any check, for a constant or the condition of a subtype.
    pub is_covered: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ProbeKind {
    /// Only with `--coverage`.
    Command,
    /// Only with `--coverage`: a branch of an `if`, `match` or `choose…else` expression.
    Branch,
    /// The right side of a theorem's or invariant's outermost implication.
    Implication,
    /// The body of a theorem's or invariant's outermost `∀`.
    Candidate,
}
