//! Expressions, commands and operations, with names resolved and sugar gone.

use std::sync::Arc;

use super::{ConstantId, FailureKind, Local, OperationId, ProbeId, Tag, Type, TypeKind, Value};
use crate::source::Span;

/// The variables of an operation, a system or a formula, indexed by [`Local`]. Its inputs come first.
pub type Frame = Vec<Variable>;

#[derive(Clone, Debug)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
    pub span: Span,
}

/// An expression that stands alone. Its inputs are nothing, a subtype's `value`, or a system's variables.
#[derive(Clone, Debug)]
pub struct Formula {
    pub frame: Frame,
    pub body: Expr,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    Function,
    Predicate,
    Theorem,
    Procedure,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub name: String,
    /// Of the name, in the definition.
    pub span: Span,
    pub kind: OperationKind,
    pub frame: Frame,
    /// How many of the frame's variables are parameters.
    pub arity: usize,
    /// For an operation in a system, how many parameters are written. The others hand it the system's variables.
    pub member_arity: Option<usize>,
    /// `result`, of the declared result type.
    pub result: Local,
    pub requires: Vec<Clause>,
    pub ensures: Vec<Clause>,
    pub measures: Vec<Measure>,
    /// A procedure's commands; an empty block in the others.
    pub body: Stmt,
    /// The defining or `return` expression, with its range test.
    pub value: Expr,
}

impl Operation {
    pub fn parameters(&self) -> &[Variable] {
        &self.frame[..self.arity]
    }
}

/// What an operation, an expression or a command may do, itself or through its callees.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Effects {
    /// It may reach a `print`.
    pub prints: bool,
    /// It may reach a `printtrace`.
    pub traces: bool,
    /// It may reach a `choose` or a `for B do`.
    pub chooses: bool,
    /// One of those may have several candidates. An `await` has at most one.
    pub has_alternatives: bool,
    /// It lies on a cycle of calls.
    pub recursive: bool,
    /// Another operation on one of its cycles has a measure.
    pub shares_cycle_with_measure: bool,
}

impl Effects {
    /// What must be assumed until every forward declaration has its definition.
    pub(super) const UNKNOWN: Self = Self {
        prints: true,
        traces: true,
        chooses: true,
        has_alternatives: true,
        recursive: true,
        shares_cycle_with_measure: true,
    };

    /// Whether results may be remembered. A hit must still test the operation's own measure, and the depth limit.
    pub fn memoisable(self, every_choice: bool) -> bool {
        self.recursive
            && !(self.prints || self.traces || self.shares_cycle_with_measure || self.chooses && every_choice)
    }
}

/// A `requires`, `ensures` or `invariant`. The span starts at that word.
#[derive(Clone, Debug)]
pub struct Clause {
    pub span: Span,
    pub formula: Expr,
}

/// A `decreases` clause.
#[derive(Clone, Debug)]
pub struct Measure {
    pub span: Span,
    pub terms: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: Type,
    pub span: Span,
}

impl Expr {
    /// A key for what is remembered of it, which no other expression has for as long as this one is borrowed.
    pub fn address(&self) -> usize {
        std::ptr::from_ref(self).addr()
    }
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Literal(Value),
    Constant(ConstantId),
    Local(Local),
    /// The arguments carry their range tests.
    Call(OperationId, Vec<Expr>),
    /// The operand, which must lie in this node's `ty`; else a `range` failure at this node's span.
    Checked(Box<Expr>),
    Unary(UnaryOp, Box<Expr>),
    /// Evaluates both sides, the left first.
    Binary(BinaryOp, Box<Expr>, Box<Expr>),
    /// Skips the right side where the left decides.
    Logic(LogicOp, Box<Expr>, Box<Expr>),
    If(Box<Expr>, Box<Expr>, Box<Expr>),
    /// One name of a `let` or `letpar`: its value, then the body.
    Let(Local, Box<Expr>, Box<Expr>),
    /// A tuple or a record, as `ty` says.
    Compound(Vec<Expr>),
    /// An array or a map, as `ty` says, with this element everywhere.
    Fill(Box<Expr>),
    Select(Box<Expr>, Selector),
    /// The whole, the place, and the new part with its range test.
    Update(Box<Expr>, Selector, Box<Expr>),
    Construct(Arc<Tag>, Vec<Expr>),
    Match(Box<Expr>, Vec<Arm<Expr>>),
    SetOf(Vec<Expr>),
    /// `[e, …]`
    SequenceOf(Vec<Expr>),
    /// `s[a..b]`, or with one end `s[a..]`, of an array or a sequence. It is empty if `a` is past the other end, and else
    /// an `index` failure unless all its elements exist.
    Slice(Box<Expr>, Vec<Expr>),
    /// `S×S×…`
    Product(Vec<Expr>),
    /// `Set(S)`; with one size `Set(S,k)`; with two, `Set(S,a,b)`.
    Subsets(Box<Expr>, Vec<Expr>),
    /// `#B` is a sum of ones.
    Fold(FoldOp, Box<Binding>, Box<Expr>),
    /// A bare `choose B` has its variable, or the tuple of them, as the body.
    Choose {
        binding: Box<Binding>,
        body: Box<Expr>,
        otherwise: Option<Box<Expr>>,
    },
    /// The condition, then the value.
    Assert(Box<Expr>, Box<Expr>),
    /// `print e` is `let x = e in print x in x`.
    Print(Print, Box<Expr>),
    PrintTrace(Box<Expr>),
    /// Whether the operation passes its check, on all inputs or on a set of them.
    Check(OperationId, Option<Box<Expr>>),
    /// Marks the probe as reached, then has the operand's value and span.
    Probe(ProbeId, Box<Expr>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    Not,
    Negate,
    Factorial,
    Cardinality,
    /// Of an array or a sequence.
    Length,
    UnionOfAll,
    IntersectionOfAll,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOp {
    /// Also `⇔`.
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    Power,
    /// `a+..+b`
    SumOfRange,
    /// `a⋅..⋅b`
    ProductOfRange,
    /// `a..b`
    Range,
    /// `e∉S` is `¬(e∈S)`.
    Member,
    Subset,
    Union,
    Intersection,
    Difference,
    /// `s ++ t`, of arrays or sequences.
    Concatenate,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LogicOp {
    And,
    Or,
    Implies,
}

impl LogicOp {
    /// The result, if the left side alone gives it.
    #[inline]
    pub fn decided_by(self, left: bool) -> Option<bool> {
        match (self, left) {
            (Self::And, false) => Some(false),
            (Self::Or, true) | (Self::Implies, false) => Some(true),
            (Self::And | Self::Implies, true) | (Self::Or, false) => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoldOp {
    Forall,
    Exists,
    Sum,
    Product,
    Min,
    Max,
    /// `{e | B}`
    Collect,
    /// `[e | B]`
    List,
    /// `[x:T ↦ e]`: the array or map with the keys `T`. The binding has that one variable, and no filter.
    Tabulate,
}

#[derive(Clone, Debug)]
pub enum Selector {
    /// A tuple's component or a record's field, counted from 0.
    Field(usize),
    /// An array's or a sequence's index, or a map's key. One outside the keys is an `index` failure.
    Index(Box<Expr>),
}

#[derive(Clone, Debug)]
pub struct Arm<Body> {
    /// [`Tag::index`], or `None` for `_`.
    pub constructor: Option<u32>,
    /// Typed as the constructor's arguments are.
    pub variables: Vec<Local>,
    pub body: Body,
}

/// Candidates come in nested-loop order, the last variable fastest.
#[derive(Clone, Debug)]
pub struct Binding {
    pub variables: Vec<(Local, Domain)>,
    pub filter: Option<Expr>,
    pub span: Span,
}

impl Binding {
    /// Whether its types alone leave it at most one candidate, as those of an `await` do.
    pub fn is_single(&self) -> bool {
        let is_unit = |ty: &Type| matches!(ty.kind(), TypeKind::Tuple(parts) if parts.is_empty());
        self.variables.iter().all(|(_, domain)| matches!(domain, Domain::Type(ty) if is_unit(ty)))
    }
}

#[derive(Clone, Debug)]
pub enum Domain {
    Type(Type),
    Set(Expr),
}

#[derive(Clone, Debug)]
pub struct Print {
    /// All are evaluated, in order, whichever the line shows.
    pub values: Vec<Expr>,
    pub line: Vec<LinePart>,
}

#[derive(Clone, Debug)]
pub enum LinePart {
    Text(String),
    /// A position in [`Print::values`].
    Value(usize),
}

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Block(Vec<Stmt>),
    /// Also a declaration. The path's indices are evaluated first, then `value`, which carries its range test.
    /// With `retest`, the path goes through a subtype, and the variable's whole new value is tested too.
    Assign {
        target: Local,
        path: Vec<Selector>,
        value: Expr,
        retest: bool,
    },
    If(Expr, Box<Stmt>, Box<Stmt>),
    Match(Expr, Vec<Arm<Stmt>>),
    /// `choose B;` has an empty body: its variables keep their values for the commands after it.
    Choose {
        binding: Binding,
        body: Box<Stmt>,
        otherwise: Option<Box<Stmt>>,
    },
    Loop(Box<Loop>),
    Assert(Expr),
    /// A test that lowering adds, such as that a buffer has room. It fails at this command's span.
    Require {
        condition: Expr,
        kind: FailureKind,
        message: String,
    },
    Print(Print),
    /// As the expression, but the operation's failure is this command's.
    Check(OperationId, Option<Expr>),
    Evaluate(Expr),
    Probe(ProbeId),
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub driver: Driver,
    /// Each `old_x` that the invariants use, with its `x`.
    pub olds: Vec<(Local, Local)>,
    pub invariants: Vec<Clause>,
    pub measures: Vec<Measure>,
    pub body: Stmt,
    /// It is a `for B do` whose orders are proved to end alike, so the first may stand for all.
    pub commutes: bool,
}

#[derive(Clone, Debug)]
pub enum Driver {
    /// Also the three-part `for`. With `body_first`, a `do` loop.
    While { condition: Expr, body_first: bool },
    /// `for B do`; `done` is `forSet`, if anything reads it.
    Each { binding: Binding, done: Option<Local> },
    /// `choose B do`; `done` is `chooseSet`, if anything reads it.
    Choose { binding: Binding, done: Option<Local> },
}
