//! Names and shapes. No constant's value is needed, so the editor can ask about any text.
//!
//! Invariants: where no error was reported, every name has a definition, but for a field, a constructor's argument and
//! the word of `await (F);`. An error is
//! reported once: what depends on it has the unknown type, which agrees with every other.

mod advice;
mod assignments;
mod calls;
mod checker;
mod clauses;
mod commands;
mod declarations;
mod expressions;
mod fields;
mod format;
mod members;
mod names;
mod operators;
mod selections;
mod sequences;
mod shapes;
mod suspects;
mod systems;
mod terms;
mod unknown;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::source::{Diagnostic, Source, Span};
use crate::syntax::ast::{self, NodeId};
use checker::Checker;
pub use format::{FormatPart, format_parts};
pub use members::Footprint;
use shapes::{Ty, Types};

/// Definitions are numbered in the order in which they come into scope.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DefinitionId(u32);

#[derive(Clone, Debug)]
pub struct Definition {
    pub name: Arc<str>,
    pub kind: DefinitionKind,
    /// Of the name. An operation's is that of its definition, not of a forward declaration.
    pub span: Span,
    /// The names and types of an operation's or action's parameters, or of a constructor's arguments, whose
    /// names may be empty.
    parameters: Vec<(Arc<str>, Ty)>,
    ty: Ty,
    /// Whether its value is known before any check, so that a bound may use it.
    constant: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DefinitionKind {
    Type,
    Constructor,
    /// A top-level `val`, or a `pred` or `axiom` with no parameter list.
    Constant,
    /// `theorem t ⇔ F;`, which formulas use as `t`.
    Theorem,
    Operation(ast::OperationKind),
    System,
    Component {
        indexed: bool,
    },
    Action,
    /// The name of an `invariant`, a `transition` or an `ltl` clause.
    Clause,
    StateVariable,
    Parameter,
    /// A `var` command.
    Variable,
    /// A `val` command, or a name of a `let`.
    Value,
    /// A variable of a binding or a pattern.
    Bound,
    /// `result`, `value`, `this`, `forSet` or `chooseSet`. Its span is that of the construct that brings it.
    Implicit,
}

/// The name spaces, apart from that of operations, in which one name may have several definitions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Space {
    Types,
    Values,
    Systems,
    Constructors(DefinitionId),
    Components(DefinitionId),
    /// Of a shared system or a component, as are the actions.
    Variables(DefinitionId),
    Actions(DefinitionId),
}

/// All that is known of the pieces typed so far. Clone it before a piece that may have to be taken back.
#[derive(Clone, Debug, Default)]
pub struct Typing {
    types: Types,
    definitions: Vec<Definition>,
    spaces: FxHashMap<Space, FxHashMap<Arc<str>, DefinitionId>>,
    /// By the system or component that declares them, if any.
    operations: FxHashMap<Option<DefinitionId>, Overloads>,
    footprints: FxHashMap<DefinitionId, Footprint>,
    constructors: Overloads,
    /// For each type, the first argument of each name that its constructors have.
    arguments: FxHashMap<DefinitionId, FxHashMap<Arc<str>, (Ty, Span)>>,
    /// The files that the one at hand does not import, in order.
    hidden: Vec<Span>,
    /// By [`NodeId`]: what a name stands for, or the implicit name that a node brings.
    meanings: Vec<Option<DefinitionId>>,
    references: Vec<(Span, DefinitionId)>,
    fields: Vec<fields::FieldMention>,
    sent: FxHashSet<DefinitionId>,
    /// The operations that are of use without their result: see [`suspects::Activity`].
    acting: FxHashSet<DefinitionId>,
    /// The indices that are the `a..b` of a slice, and the calls that are the start of `await (F) …;`.
    reread: FxHashSet<NodeId>,
    additions: Vec<(Span, &'static str)>,
}

type Overloads = FxHashMap<Arc<str>, Vec<DefinitionId>>;

impl Typing {
    /// Types more declarations, which see all earlier ones.
    pub fn declare(&mut self, source: &Source, file: &ast::File) -> Vec<Diagnostic> {
        let mut checker = Checker::new(self, source);
        checker.file(file);
        checker.finish()
    }

    /// Keeps what these pieces declare out of scope, until the next call.
    pub fn hide(&mut self, mut pieces: Vec<Span>) {
        pieces.sort_unstable();
        self.hidden = pieces;
    }

    /// Types an expression, which sees the state of `system` as its invariants do.
    pub fn expression(
        &mut self,
        source: &Source,
        expr: &ast::Expr,
        system: Option<DefinitionId>,
        is_formula: bool,
    ) -> Vec<Diagnostic> {
        let mut checker = Checker::new(self, source);
        checker.system = system;
        checker.owner = system;
        match is_formula {
            true => checker.expect(expr, Ty::BOOL),
            false => _ = checker.expr(expr),
        }
        checker.finish()
    }

    pub fn definition(&self, id: DefinitionId) -> &Definition {
        &self.definitions[id.0 as usize]
    }

    /// What the name with this id stands for. The command of a `for B` or `choose B` loop stands for its `forSet` or
    /// `chooseSet`, an `ensures` formula for its `result`, and a subtype's condition for its `value`.
    pub fn meaning(&self, node: NodeId) -> Option<DefinitionId> {
        self.meanings.get(node.index()).copied().flatten()
    }

    /// Every place where a name is written, its declaration too. That of `old_x` is the `x`.
    pub fn references(&self) -> &[(Span, DefinitionId)] {
        &self.references
    }

    pub fn system(&self, name: &str) -> Option<DefinitionId> {
        self.find(Space::Systems, name)
    }

    /// Whether a constructor shares its name with another, or with a top-level value or an operation.
    pub fn is_ambiguous(&self, constructor: &str) -> bool {
        self.constructors.get(constructor).is_some_and(|all| all.len() > 1)
            || self.find(Space::Values, constructor).is_some()
            || !self.operations_of(None, constructor).is_empty()
    }

    /// Whether some `send` names this action.
    pub fn is_sent(&self, action: DefinitionId) -> bool {
        self.sent.contains(&action)
    }

    /// The variables that an operation in a system uses. Other operations have none.
    pub fn footprint(&self, operation: DefinitionId) -> Option<&Footprint> {
        self.footprints.get(&operation)
    }

    /// The bounds of the slice that the selector is, if it is one.
    pub fn slice<'s>(&self, selector: &'s ast::Selector) -> Option<(&'s ast::Expr, Option<&'s ast::Expr>)> {
        selector.as_slice().filter(|_| !matches!(selector, ast::Selector::Index(it) if !self.reread.contains(&it.id)))
    }

    /// Whether this is no call, but the word `await` and the parenthesis that its formula starts with.
    pub fn is_await(&self, call: &ast::Expr) -> bool {
        matches!(call.kind, ast::ExprKind::Call { .. }) && self.reread.contains(&call.id)
    }

    /// Each use of something that RISCAL itself does not have, and what to call it.
    pub fn additions(&self) -> &[(Span, &'static str)] {
        &self.additions
    }

    /// The type of a value, the result type of an operation, or what a type's name stands for.
    pub fn type_text(&self, id: DefinitionId) -> String {
        self.types.text(self.definition(id).ty)
    }

    /// The parameters of an operation or action, each as `x:T`, or the argument types of a constructor.
    pub fn parameter_texts(&self, id: DefinitionId) -> Vec<String> {
        let text = |(name, ty): &(Arc<str>, Ty)| match &**name {
            "" => self.types.text(*ty),
            name => format!("{name}:{}", self.types.text(*ty)),
        };
        self.definition(id).parameters.iter().map(text).collect()
    }

    fn find(&self, space: Space, name: &str) -> Option<DefinitionId> {
        self.find_anywhere(space, name).filter(|&id| self.is_visible(id))
    }

    fn find_anywhere(&self, space: Space, name: &str) -> Option<DefinitionId> {
        self.spaces.get(&space)?.get(name).copied()
    }

    /// A constructor is seen wherever its type, or a value of it, is.
    fn is_visible(&self, id: DefinitionId) -> bool {
        let Definition { span, kind, .. } = *self.definition(id);
        kind == DefinitionKind::Constructor || !self.is_hidden(span)
    }

    fn is_hidden(&self, span: Span) -> bool {
        let next = self.hidden.partition_point(|piece| piece.end < span.end);
        self.hidden.get(next).is_some_and(|piece| piece.contains(span))
    }

    fn operations_of(&self, owner: Option<DefinitionId>, name: &str) -> &[DefinitionId] {
        self.operations.get(&owner).and_then(|names| names.get(name)).map_or(&[], Vec::as_slice)
    }

    fn names(&self, space: Space) -> impl Iterator<Item = &str> {
        self.spaces.get(&space).into_iter().flatten().filter(|(_, id)| self.is_visible(**id)).map(|(name, _)| &**name)
    }
}
