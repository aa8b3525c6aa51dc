//! The syntax tree: what was written, with its parentheses, and nothing about what it means.
//!
//! Invariants: no tree is deeper than [`super::MAX_NESTING`], so a walk may recurse. An `Error` node stands only where
//! an error was reported, so later passes keep quiet about it.

mod system;

pub use system::*;

use crate::source::Span;

/// Numbers a name, type, expression, command or temporal formula, so that later passes can keep side tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NodeId(pub u32);

impl NodeId {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Hands out dense ids. All pieces of one source share one of these.
#[derive(Clone, Debug, Default)]
pub struct NodeIds {
    next: u32,
}

impl NodeIds {
    pub fn fresh(&mut self) -> NodeId {
        self.next += 1;
        NodeId(self.next - 1)
    }

    /// The length of a side table that has room for every id so far.
    pub fn count(&self) -> usize {
        self.next as usize
    }
}

#[derive(Clone, Debug)]
pub struct Name {
    pub id: NodeId,
    pub span: Span,
    pub text: String,
}

#[derive(Clone, Debug, Default)]
pub struct File {
    pub declarations: Vec<Declaration>,
    /// The text around syntax errors, in order. It may be misread, so nothing more should be said of it.
    pub doubtful: Vec<Span>,
}

#[derive(Clone, Debug)]
pub struct Declaration {
    pub span: Span,
    pub kind: DeclarationKind,
}

impl Declaration {
    /// What it declares at the top level.
    pub fn names(&self) -> Vec<&Name> {
        match &self.kind {
            DeclarationKind::Constant { name }
            | DeclarationKind::Value { name, .. }
            | DeclarationKind::Formula { name, .. }
            | DeclarationKind::Type { name, .. } => vec![name],
            DeclarationKind::Terms { types, .. } => types.iter().map(|ty| &ty.name).collect(),
            DeclarationKind::Operation(operation) => vec![&operation.name],
            DeclarationKind::System(system) => vec![&system.name],
            DeclarationKind::Import { .. } => Vec::new(),
            DeclarationKind::Error { name } => name.iter().collect(),
        }
    }

    /// Whether it is checked without being named: a system, a theorem, or an operation with an `ensures`.
    pub fn has_claim(&self) -> bool {
        match &self.kind {
            DeclarationKind::System(_) | DeclarationKind::Formula { kind: FormulaKind::Theorem, .. } => true,
            DeclarationKind::Operation(operation) => {
                let has_ensures = operation.clauses.iter().any(|it| matches!(it.kind, ClauseKind::Ensures(_)));
                has_ensures || operation.kind == OperationKind::Theorem
            }
            _ => false,
        }
    }

    pub fn constructors(&self) -> impl Iterator<Item = &Name> {
        let types = if let DeclarationKind::Terms { types, .. } = &self.kind { &types[..] } else { &[] };
        types.iter().flat_map(|ty| &ty.constructors).map(|constructor| &constructor.name)
    }
}

#[derive(Clone, Debug)]
pub enum DeclarationKind {
    /// `import "path";`
    Import {
        path: Quoted,
    },
    /// `val N:ℕ;`, which `-D` supplies.
    Constant {
        name: Name,
    },
    /// `val x = e;` or `val x:T = e;`
    Value {
        name: Name,
        ty: Option<Type>,
        value: Expr,
    },
    /// `pred p ⇔ F;`, `axiom a ⇔ F;` or `theorem t ⇔ F;`, with no parameter list.
    Formula {
        kind: FormulaKind,
        name: Name,
        body: Expr,
    },
    /// `type A = T;` or `type A = T with F;`
    Type {
        name: Name,
        ty: Type,
        condition: Option<Expr>,
    },
    /// `rectype(height) A = … and B = …;`, or an `enumtype` if there is no height.
    Terms {
        height: Option<Expr>,
        types: Vec<TermType>,
    },
    Operation(Box<Operation>),
    System(Box<System>),
    /// Text that could not be read. Uses of the name that it seems to declare should draw no further error.
    Error {
        name: Option<Name>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormulaKind {
    Predicate,
    Axiom,
    Theorem,
}

#[derive(Clone, Debug)]
pub struct TermType {
    pub span: Span,
    pub name: Name,
    pub constructors: Vec<Constructor>,
}

#[derive(Clone, Debug)]
pub struct Constructor {
    pub span: Span,
    pub name: Name,
    pub arguments: Vec<Argument>,
}

/// `T` or `a:T`, in a constructor.
#[derive(Clone, Debug)]
pub struct Argument {
    pub name: Option<Name>,
    pub ty: Type,
}

#[derive(Clone, Debug)]
pub struct Operation {
    pub kind: OperationKind,
    pub multiple: bool,
    pub name: Name,
    pub parameters: Vec<Parameter>,
    /// Present just for functions and procedures.
    pub result: Option<Type>,
    pub clauses: Vec<Clause>,
    pub body: Body,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperationKind {
    Function,
    Predicate,
    Theorem,
    Procedure,
}

#[derive(Clone, Debug)]
pub enum Body {
    /// A forward declaration.
    Forward,
    /// There is only the contract.
    Missing,
    Expr(Expr),
    /// `{ c… return e; }`; the span is that of the braces.
    Procedure {
        span: Span,
        commands: Vec<Command>,
        result: Option<Expr>,
    },
}

/// `x:T`, in an operation's parameters, a record type or `[x:T ↦ e]`.
#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: Name,
    pub ty: Type,
}

/// The span runs from the keyword to the `;`.
#[derive(Clone, Debug)]
pub struct Clause {
    pub span: Span,
    pub kind: ClauseKind,
}

/// An operation has no `Invariant`; a loop has only `Invariant` and `Decreases`.
#[derive(Clone, Debug)]
pub enum ClauseKind {
    Requires(Expr),
    Ensures(Expr),
    Invariant(Expr),
    Decreases(Vec<Expr>),
    Modular,
}

#[derive(Clone, Debug)]
pub struct Type {
    pub id: NodeId,
    pub span: Span,
    pub kind: TypeKind,
}

#[derive(Clone, Debug)]
pub enum TypeKind {
    /// `Unit` or `()`
    Unit,
    Bool,
    /// `ℤ[a,b]`
    Int(Box<Expr>, Box<Expr>),
    /// `ℕ[n]`
    Nat(Box<Expr>),
    Tuple(Vec<Type>),
    Record(Vec<Parameter>),
    Map(Box<Type>, Box<Type>),
    Array(Box<Expr>, Box<Type>),
    /// `Seq[n,T]`
    Sequence(Box<Expr>, Box<Type>),
    Set(Box<Type>),
    Named(Name),
    Error,
}

#[derive(Clone, Debug)]
pub struct Expr {
    pub id: NodeId,
    pub span: Span,
    pub kind: ExprKind,
}

#[derive(Clone, Debug)]
pub enum ExprKind {
    Unit,
    Bool(bool),
    /// Never negative.
    Number(i64),
    /// Also `result`, `value`, `this`, `forSet`, `chooseSet`, `old_x`, and a constructor without its type.
    Name(Name),
    Parenthesized(Box<Expr>),
    /// Also a constructor without its type, and the start of `await (F) …;`.
    Call {
        name: Name,
        arguments: Vec<Expr>,
    },
    Unary {
        operator: UnaryOperator,
        operand: Box<Expr>,
    },
    Binary {
        operator: BinaryOperator,
        operator_span: Span,
        left: Box<Expr>,
        right: Box<Expr>,
    },
    /// `A×B×…`, with two or more factors.
    Product(Vec<Expr>),
    /// `∅` or `∅[T]`, with the type of the elements.
    EmptySet(Option<Box<Type>>),
    /// `{e, …}`, with one or more elements.
    Set(Vec<Expr>),
    /// `{e | B}`
    Comprehension {
        element: Box<Expr>,
        binding: Box<Binding>,
    },
    /// `[e, …]` or `[]`
    Sequence(Vec<Expr>),
    /// `[e | B]`
    SequenceComprehension {
        element: Box<Expr>,
        binding: Box<Binding>,
    },
    /// `[x:T ↦ e]`
    Tabulation {
        key: Box<Parameter>,
        value: Box<Expr>,
    },
    /// `<k->v, …>`. Where the last key is `_`, there is one value more than there are keys.
    Map {
        keys: Vec<Expr>,
        values: Vec<Expr>,
    },
    /// `name:e`, as an argument.
    Labelled {
        label: Box<Name>,
        value: Box<Expr>,
    },
    /// `m is ask`
    Is {
        subject: Box<Expr>,
        constructor: Box<Name>,
    },
    /// `Set(S)`, `Set(S,k)` or `Set(S,a,b)`: at most two sizes.
    Subsets {
        set: Box<Expr>,
        sizes: Vec<Expr>,
    },
    Tuple(Vec<Expr>),
    Record(Vec<Definition>),
    /// `Array[n,T](e)` or `Map[K,T](e)`
    Builder {
        ty: Box<Type>,
        element: Box<Expr>,
    },
    /// `e[e]`, `e.1`, `e.a` or a slice; also a component's variable, `C.x` and `C[i].x`.
    Select {
        base: Box<Expr>,
        selector: Selector,
    },
    /// `e with [e] = e`, `e with .1 = e` or `e with .a = e`
    Update {
        base: Box<Expr>,
        selector: Selector,
        value: Box<Expr>,
    },
    /// `L!nil` or `L!cons(e, …)`
    Construct {
        ty: Box<Name>,
        constructor: Box<Name>,
        arguments: Vec<Expr>,
    },
    If {
        condition: Box<Expr>,
        then: Box<Expr>,
        otherwise: Box<Expr>,
    },
    Match {
        subject: Box<Expr>,
        arms: Vec<Arm<Expr>>,
    },
    /// `let`, or `letpar` if `parallel`.
    Let {
        parallel: bool,
        definitions: Vec<Definition>,
        body: Box<Expr>,
    },
    /// `∀B. F`, `∃B. F`, `∑B. e`, `∏B. e`, `min B. e` or `max B. e`
    Quantified {
        quantifier: Quantifier,
        binding: Box<Binding>,
        body: Box<Expr>,
    },
    /// `#B`
    Count(Box<Binding>),
    /// `choose B`, `choose B in body` or `choose B in body else otherwise`
    Choose {
        binding: Box<Binding>,
        body: Option<Box<Expr>>,
        otherwise: Option<Box<Expr>>,
    },
    Assert {
        condition: Box<Expr>,
        body: Box<Expr>,
    },
    /// `print … in body`. With no body there is exactly one value, which is also the result.
    Print {
        message: Box<Message>,
        body: Option<Box<Expr>>,
    },
    /// `printtrace in e`
    PrintTrace(Box<Expr>),
    /// `check f` or `check f with S`
    Check {
        name: Name,
        inputs: Option<Box<Expr>>,
    },
    Error,
}

impl Expr {
    /// This expression without the parentheses around it.
    pub fn bare(&self) -> &Self {
        let mut expr = self;
        while let ExprKind::Parenthesized(inner) | ExprKind::Labelled { value: inner, .. } = &expr.kind {
            expr = inner;
        }
        expr
    }

    /// The operand that this expression starts with, or itself if it starts with a token of its own.
    pub fn leftmost(&self) -> &Self {
        let mut expr = self;
        loop {
            expr = match &expr.kind {
                ExprKind::Binary { left: first, .. }
                | ExprKind::Select { base: first, .. }
                | ExprKind::Update { base: first, .. }
                | ExprKind::Is { subject: first, .. }
                | ExprKind::Unary { operator: UnaryOperator::Factorial, operand: first } => first,
                ExprKind::Product(factors) => &factors[0],
                _ => return expr,
            };
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOperator {
    Not,
    Negate,
    Factorial,
    /// `|S|`, also the length of a sequence.
    Cardinality,
    /// `⋃S`
    BigUnion,
    /// `⋂S`
    BigIntersection,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BinaryOperator {
    Power,
    Multiply,
    /// `a⋅..⋅b`
    RangeProduct,
    Divide,
    Remainder,
    Subtract,
    Add,
    /// `s ++ t`
    Concatenate,
    /// `a+..+b`
    RangeSum,
    /// `a..b`
    Range,
    Intersection,
    Union,
    Difference,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    Subset,
    And,
    Or,
    Implies,
    Equivalent,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Quantifier {
    Forall,
    Exists,
    Sum,
    Product,
    Min,
    Max,
}

#[derive(Clone, Debug)]
pub enum Selector {
    /// Also the slice `[a..b]`, where the keys are integers.
    Index(Box<Expr>),
    /// The slice `[a..]`.
    From(Box<Expr>),
    /// `.1`: the number as written, which counts from 1 and may be 0.
    Component {
        number: i64,
        span: Span,
    },
    Field(Box<Name>),
}

impl Selector {
    /// The bounds of the slice that this is, if what it selects from has integers as its keys.
    pub fn as_slice(&self) -> Option<(&Expr, Option<&Expr>)> {
        match self {
            Self::From(first) => Some((first, None)),
            Self::Index(index) => match &index.bare().kind {
                ExprKind::Binary { operator: BinaryOperator::Range, left, right, .. } => Some((left, Some(right))),
                _ => None,
            },
            Self::Component { .. } | Self::Field(_) => None,
        }
    }
}

/// `x = e` in a `let` or a `refines`, or `a:e` in a record.
#[derive(Clone, Debug)]
pub struct Definition {
    pub name: Name,
    pub value: Expr,
}

/// `x:T, y∈S with F`
#[derive(Clone, Debug)]
pub struct Binding {
    pub span: Span,
    pub variables: Vec<BoundVariable>,
    pub condition: Option<Expr>,
}

/// `x:T` or `x∈S`, in a binding or as a parameter of an action.
#[derive(Clone, Debug)]
pub struct BoundVariable {
    pub name: Name,
    pub domain: Domain,
}

impl BoundVariable {
    pub fn written_type(&self) -> Option<&Type> {
        if let Domain::Type(ty) = &self.domain { Some(ty) } else { None }
    }
}

#[derive(Clone, Debug)]
pub enum Domain {
    Type(Type),
    Set(Expr),
}

#[derive(Clone, Debug)]
pub struct Arm<T> {
    pub pattern: Pattern,
    pub body: T,
}

#[derive(Clone, Debug)]
pub struct Pattern {
    pub span: Span,
    /// `None` for `_`.
    pub constructor: Option<Name>,
    pub variables: Vec<PatternVariable>,
}

/// `x:T`, `x` or `_`
#[derive(Clone, Debug)]
pub struct PatternVariable {
    pub span: Span,
    pub name: Option<Name>,
    pub ty: Option<Type>,
}

/// What a `print` writes. It has a format, a value, or both.
#[derive(Clone, Debug)]
pub struct Message {
    pub format: Option<Quoted>,
    pub values: Vec<Expr>,
}

#[derive(Clone, Debug)]
pub struct Quoted {
    pub span: Span,
    /// Without its quotes, and with its escapes replaced.
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Command {
    pub id: NodeId,
    pub span: Span,
    pub kind: CommandKind,
}

#[derive(Clone, Debug)]
pub enum CommandKind {
    Empty,
    Block(Vec<Command>),
    Var(Box<Variable>),
    Val {
        name: Name,
        ty: Option<Box<Type>>,
        value: Expr,
    },
    /// `x[i].a.2 ≔ e;`
    Assign {
        name: Name,
        path: Vec<Selector>,
        value: Expr,
    },
    If {
        condition: Expr,
        then: Box<Command>,
        otherwise: Option<Box<Command>>,
    },
    Match {
        subject: Expr,
        arms: Vec<Arm<Command>>,
    },
    /// `choose B;`
    Choose(Box<Binding>),
    /// `choose B then c else c`
    ChooseElse {
        binding: Box<Binding>,
        then: Box<Command>,
        otherwise: Box<Command>,
    },
    Loop(Box<Loop>),
    Assert(Expr),
    /// `await F;`. If `F` starts with a parenthesis, this is read as a call, and typing decides.
    Await(Expr),
    Print(Message),
    Check {
        name: Name,
        inputs: Option<Expr>,
    },
    /// `send C[instance].a(arguments);`
    Send {
        component: Name,
        instance: Option<Box<Expr>>,
        action: Name,
        arguments: Vec<Expr>,
    },
    Expr(Expr),
    Error,
}

/// `var x:T ≔ e;`, in a procedure, a system or a component.
#[derive(Clone, Debug)]
pub struct Variable {
    pub span: Span,
    pub name: Name,
    pub ty: Type,
    pub value: Option<Expr>,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub kind: LoopKind,
    pub clauses: Vec<Clause>,
    pub body: Command,
}

#[derive(Clone, Debug)]
pub enum LoopKind {
    While(Expr),
    DoWhile(Expr),
    /// `for start; condition; step do`. A part that is left out is an `Empty` command.
    For {
        start: Box<Command>,
        condition: Expr,
        step: Box<Command>,
    },
    /// `for B do`
    ForEach(Binding),
    /// `choose B do`
    Choose(Binding),
}
