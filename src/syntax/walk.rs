//! The children of each node, for passes that treat most kinds of node alike.

use super::ast::*;

/// Anything in the tree that has a [`NodeId`].
#[derive(Clone, Copy, Debug)]
pub enum Node<'a> {
    Name(&'a Name),
    Type(&'a Type),
    Expr(&'a Expr),
    Command(&'a Command),
    Temporal(&'a Temporal),
}

impl<'a> Node<'a> {
    pub fn id(self) -> NodeId {
        let (Self::Name(&Name { id, .. })
        | Self::Type(&Type { id, .. })
        | Self::Expr(&Expr { id, .. })
        | Self::Command(&Command { id, .. })
        | Self::Temporal(&Temporal { id, .. })) = self;
        id
    }

    pub fn for_each_child(self, visit: Visit<'_, 'a>) {
        match self {
            Self::Name(_) => {}
            Self::Type(ty) => ty.kind.nodes(visit),
            Self::Expr(expr) => expr.kind.nodes(visit),
            Self::Command(command) => command.kind.nodes(visit),
            Self::Temporal(formula) => formula.kind.nodes(visit),
        }
    }
}

pub type Visit<'v, 'a> = &'v mut dyn FnMut(Node<'a>);

/// A part of the tree.
pub trait Nodes {
    /// Visits the outermost nodes in this part: itself, if it is one.
    fn nodes<'a>(&'a self, visit: Visit<'_, 'a>);
}

impl<T: Nodes> Nodes for Box<T> {
    fn nodes<'a>(&'a self, visit: Visit<'_, 'a>) {
        (**self).nodes(visit);
    }
}

impl<T: Nodes> Nodes for Option<T> {
    fn nodes<'a>(&'a self, visit: Visit<'_, 'a>) {
        self.iter().for_each(|part| part.nodes(visit));
    }
}

impl<T: Nodes> Nodes for Vec<T> {
    fn nodes<'a>(&'a self, visit: Visit<'_, 'a>) {
        self.iter().for_each(|part| part.nodes(visit));
    }
}

macro_rules! is_node {
    ($($node:ident)*) => {$(
        impl Nodes for $node {
            fn nodes<'a>(&'a self, visit: Visit<'_, 'a>) {
                visit(Node::$node(self));
            }
        }
    )*};
}

is_node!(Name Type Expr Command Temporal);

/// Lists, for each shape of each type, the parts that hold nodes.
macro_rules! has_parts {
    ($($ty:ty { $($shape:pat => [$($part:ident),*],)* })*) => {$(
        impl Nodes for $ty {
            fn nodes<'a>(&'a self, visit: Visit<'_, 'a>) {
                match self { $($shape => { $($part.nodes(visit);)* })* }
            }
        }
    )*};
}

has_parts! {
    Declaration { Self { kind, .. } => [kind], }
    DeclarationKind {
        Self::Import { .. } => [],
        Self::Constant { name } => [name],
        Self::Value { name, ty, value } => [name, ty, value],
        Self::Formula { name, body, .. } => [name, body],
        Self::Type { name, ty, condition } => [name, ty, condition],
        Self::Terms { height, types } => [height, types],
        Self::Operation(operation) => [operation],
        Self::System(system) => [system],
        Self::Error { name } => [name],
    }
    TermType { Self { name, constructors, .. } => [name, constructors], }
    Constructor { Self { name, arguments, .. } => [name, arguments], }
    Argument { Self { name, ty } => [name, ty], }
    (crate::source::Span, Operation) { (_, operation) => [operation], }
    Operation { Self { name, parameters, result, clauses, body, .. } => [name, parameters, result, clauses, body], }
    Body {
        Self::Forward => [],
        Self::Missing => [],
        Self::Expr(expr) => [expr],
        Self::Procedure { commands, result, .. } => [commands, result],
    }
    Parameter { Self { name, ty } => [name, ty], }
    Clause { Self { kind, .. } => [kind], }
    ClauseKind {
        Self::Requires(formula) | Self::Ensures(formula) | Self::Invariant(formula) => [formula],
        Self::Decreases(measure) => [measure],
        Self::Modular => [],
    }
    TypeKind {
        Self::Unit | Self::Bool | Self::Error => [],
        Self::Int(low, high) => [low, high],
        Self::Nat(high) => [high],
        Self::Tuple(components) => [components],
        Self::Record(fields) => [fields],
        Self::Map(key, value) => [key, value],
        Self::Array(length, element) | Self::Sequence(length, element) => [length, element],
        Self::Set(element) => [element],
        Self::Named(name) => [name],
    }
    ExprKind {
        Self::Unit | Self::Bool(_) | Self::Number(_) | Self::Error => [],
        Self::Name(name) => [name],
        Self::Parenthesized(operand) | Self::Unary { operand, .. } | Self::PrintTrace(operand) => [operand],
        Self::Call { name, arguments } => [name, arguments],
        Self::Binary { left, right, .. } => [left, right],
        Self::Product(parts) | Self::Set(parts) | Self::Sequence(parts) | Self::Tuple(parts) => [parts],
        Self::EmptySet(element) => [element],
        Self::Comprehension { element, binding } | Self::SequenceComprehension { element, binding } =>
            [element, binding],
        Self::Tabulation { key, value } => [key, value],
        Self::Map { keys, values } => [keys, values],
        Self::Labelled { label, value } => [label, value],
        Self::Is { subject, constructor } => [subject, constructor],
        Self::Subsets { set, sizes } => [set, sizes],
        Self::Record(fields) => [fields],
        Self::Builder { ty, element } => [ty, element],
        Self::Select { base, selector } => [base, selector],
        Self::Update { base, selector, value } => [base, selector, value],
        Self::Construct { ty, constructor, arguments } => [ty, constructor, arguments],
        Self::If { condition, then, otherwise } => [condition, then, otherwise],
        Self::Match { subject, arms } => [subject, arms],
        Self::Let { definitions, body, .. } => [definitions, body],
        Self::Quantified { binding, body, .. } => [binding, body],
        Self::Count(binding) => [binding],
        Self::Choose { binding, body, otherwise } => [binding, body, otherwise],
        Self::Assert { condition, body } => [condition, body],
        Self::Print { message, body } => [message, body],
        Self::Check { name, inputs } => [name, inputs],
    }
    Selector {
        Self::Index(index) | Self::From(index) => [index],
        Self::Component { .. } => [],
        Self::Field(name) => [name],
    }
    Definition { Self { name, value } => [name, value], }
    Binding { Self { variables, condition, .. } => [variables, condition], }
    BoundVariable { Self { name, domain } => [name, domain], }
    Domain {
        Self::Type(ty) => [ty],
        Self::Set(set) => [set],
    }
    Arm<Expr> { Self { pattern, body } => [pattern, body], }
    Arm<Command> { Self { pattern, body } => [pattern, body], }
    Pattern { Self { constructor, variables, .. } => [constructor, variables], }
    PatternVariable { Self { name, ty, .. } => [name, ty], }
    Message { Self { values, .. } => [values], }
    CommandKind {
        Self::Empty | Self::Error => [],
        Self::Block(commands) => [commands],
        Self::Var(variable) => [variable],
        Self::Val { name, ty, value } => [name, ty, value],
        Self::Assign { name, path, value } => [name, path, value],
        Self::If { condition, then, otherwise } => [condition, then, otherwise],
        Self::Match { subject, arms } => [subject, arms],
        Self::Choose(binding) => [binding],
        Self::ChooseElse { binding, then, otherwise } => [binding, then, otherwise],
        Self::Loop(repeated) => [repeated],
        Self::Assert(expr) | Self::Await(expr) | Self::Expr(expr) => [expr],
        Self::Print(message) => [message],
        Self::Check { name, inputs } => [name, inputs],
        Self::Send { component, instance, action, arguments } => [component, instance, action, arguments],
    }
    Variable { Self { name, ty, value, .. } => [name, ty, value], }
    Loop { Self { kind, clauses, body } => [kind, clauses, body], }
    LoopKind {
        Self::While(condition) | Self::DoWhile(condition) => [condition],
        Self::For { start, condition, step } => [start, condition, step],
        Self::ForEach(binding) | Self::Choose(binding) => [binding],
    }
    System { Self { name, members, .. } => [name, members], }
    Members {
        Self { variables, operations, invariants, constraints, steps, properties, init, actions, components } =>
            [variables, operations, invariants, constraints, steps, properties, init, actions, components],
    }
    Component { Self { name, instances, members, .. } => [name, instances, members], }
    Claim { Self { name, condition, .. } => [name, condition], }
    StepClause {
        Self::Transition(claim) => [claim],
        Self::Refines(Refinement { system, images, .. }) => [system, images],
    }
    Action { Self { name, buffer, parameters, guard, body, .. } => [buffer, name, parameters, guard, body], }
    Property { Self { name, formula, .. } => [name, formula], }
    TemporalKind {
        Self::State(formula) => [formula],
        Self::Parenthesized(operand) | Self::Unary { operand, .. } => [operand],
        Self::Binary { left, right, .. } => [left, right],
        Self::Quantified { binding, body, .. } => [binding, body],
        Self::Error => [],
    }
}
