//! Declaring names, and finding what a name stands for.

use super::advice::Role;
use super::checker::Checker;
use super::shapes::Ty;
use super::{Definition, DefinitionId, DefinitionKind, Space};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{Name, NodeId};

pub const OLD: &str = "old_";

impl Checker<'_> {
    pub fn next_definition(&self) -> DefinitionId {
        DefinitionId(self.typing.definitions.len() as u32)
    }

    pub fn definition_mut(&mut self, id: DefinitionId) -> &mut Definition {
        &mut self.typing.definitions[id.0 as usize]
    }

    fn add(&mut self, name: &str, span: Span, kind: DefinitionKind, ty: Ty) -> DefinitionId {
        let id = self.next_definition();
        let constant = matches!(kind, DefinitionKind::Constant | DefinitionKind::Theorem);
        self.typing.definitions.push(Definition {
            name: name.into(),
            kind,
            span,
            parameters: Vec::new(),
            ty,
            constant,
        });
        id
    }

    /// Makes a definition that is in no scope yet.
    pub fn define(&mut self, name: &Name, kind: DefinitionKind, ty: Ty) -> DefinitionId {
        let id = self.add(&name.text, name.span, kind, ty);
        self.refer(name, id);
        id
    }

    pub fn refer(&mut self, name: &Name, id: DefinitionId) {
        self.set_meaning(name.id, id);
        self.typing.references.push((name.span, id));
    }

    fn set_meaning(&mut self, node: NodeId, id: DefinitionId) {
        let meanings = &mut self.typing.meanings;
        meanings.resize(meanings.len().max(node.index() + 1), None);
        meanings[node.index()] = Some(id);
    }

    pub fn declare_in(&mut self, space: Space, name: &Name, kind: DefinitionKind, ty: Ty) -> DefinitionId {
        let id = self.define(name, kind, ty);
        if let Some(earlier) = self.typing.find_anywhere(space, &name.text) {
            self.duplicate(name, self.typing.definition(earlier).span);
        }
        let key = self.typing.definition(id).name.clone();
        self.typing.spaces.entry(space).or_default().insert(key, id);
        id
    }

    pub fn declare_local(&mut self, name: &Name, kind: DefinitionKind, ty: Ty) -> DefinitionId {
        let id = self.define(name, kind, ty);
        self.enter(id);
        id
    }

    /// Declares the name that the construct at `node` brings without writing it.
    pub fn declare_implicit(&mut self, name: &str, node: NodeId, span: Span, ty: Ty) {
        let id = self.add(name, span, DefinitionKind::Implicit, ty);
        self.set_meaning(node, id);
        self.enter(id);
    }

    pub fn define_this(&mut self, component: Span) -> DefinitionId {
        self.add("this", component, DefinitionKind::Implicit, Ty::INT)
    }

    pub fn enter(&mut self, id: DefinitionId) {
        self.locals.entry(self.typing.definition(id).name.clone()).or_default().push(id);
        self.scope.push(id);
    }

    /// The locals that `walk` declares end with it.
    pub fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scope.len();
        let result = walk(self);
        for id in self.scope.drain(outer..) {
            self.locals.get_mut(&self.typing.definition(id).name).and_then(Vec::pop);
        }
        result
    }

    pub fn local(&self, name: &str) -> Option<DefinitionId> {
        self.locals.get(name)?.last().copied()
    }

    pub fn state_variable(&self, name: &str) -> Option<DefinitionId> {
        self.typing.find(Space::Variables(self.owner?), name)
    }

    pub fn visible_value(&self, name: &str) -> Option<DefinitionId> {
        self.local(name).or_else(|| self.state_variable(name)).or_else(|| self.typing.find(Space::Values, name))
    }

    pub fn names_a_value(&self, name: &str) -> bool {
        self.old_value(name).or_else(|| self.visible_value(name)).is_some()
    }

    /// The `x` of an `old_x` in a loop's invariant or a `transition` clause.
    fn old_value(&self, name: &str) -> Option<DefinitionId> {
        let plain = name.strip_prefix(OLD)?;
        if self.context.transition {
            return self.state_variable(plain).filter(|_| self.visible_value(name).is_none());
        }
        let inside = self.context.loop_invariant?;
        let mut locals = self.locals.get(plain).into_iter().flatten().rev().copied();
        let id = locals.find(|&id| id < inside).or_else(|| self.state_variable(plain))?;
        let declared = self.visible_value(name);
        match self.typing.definition(id).kind {
            DefinitionKind::Variable | DefinitionKind::StateVariable => declared.is_none_or(|other| other < inside),
            DefinitionKind::Implicit => false,
            _ => declared.is_none(),
        }
        .then_some(id)
    }

    pub fn resolve_value(&mut self, name: &Name) -> Option<DefinitionId> {
        if let Some(id) = self.old_value(&name.text) {
            self.set_meaning(name.id, id);
            self.typing.references.push((Span { start: name.span.start + OLD.len() as u32, ..name.span }, id));
            return Some(id);
        }
        let id = self.visible_value(&name.text);
        match id {
            Some(id) => {
                self.refer(name, id);
                self.warn_of_hidden_old_value(name, id);
            }
            None if self.unread.contains(name.text.as_str()) => {}
            None => {
                let error = self.unknown_value(name);
                self.report(error);
            }
        }
        id
    }

    /// A clause that reads a constant where the old value is meant would hold for no good reason.
    fn warn_of_hidden_old_value(&mut self, name: &Name, id: DefinitionId) {
        let plain =
            name.text.strip_prefix(OLD).filter(|plain| self.context.transition && self.state_variable(plain).is_some());
        if let Some(plain) = plain {
            let warning = Diagnostic::warning(
                Code::DuplicateName,
                format!("`{}` is not the old value of `{plain}` here", name.text),
            )
            .label(name.span, "")
            .label(self.typing.definition(id).span, "it means this");
            self.report(warning.help("give that another name"));
        }
    }

    /// Notes that the value of `id` is read at `span`, and gives its type.
    pub fn read(&mut self, id: DefinitionId, span: Span) -> Ty {
        let Definition { ty, constant, kind, span: declared, .. } = *self.typing.definition(id);
        self.activity.acts |= kind == DefinitionKind::Theorem;
        if constant {
            return ty;
        }
        self.activity.reads_variable |= kind == DefinitionKind::Variable;
        self.earliest_variable = Some(self.earliest_variable.map_or(id, |earliest| earliest.min(id)));
        if kind == DefinitionKind::StateVariable {
            self.touch(id, false);
        }
        let name = self.typing.definition(id).name.clone();
        let reads_state = matches!(kind, DefinitionKind::StateVariable | DefinitionKind::Operation(_));
        if self.context.constant.is_some_and(|inside| id < inside) {
            let (what, help) = match self.context.in_written_map {
                true => ("all of `<k->v, …>`", "compute a map with `[x:T ↦ e]`, or change one with `m with [k] = e`"),
                false => ("a bound or a length", "use a constant, or bind the variable to a set, as in `i∈0..n`"),
            };
            let diagnostic = Diagnostic::error(Code::NotConstant, format!("`{name}` is not a constant"))
                .label(span, format!("{what} must be known before the check starts"))
                .label(declared, "this has its value only then")
                .help(help);
            self.report(diagnostic);
        } else if self.context.temporal_binding && reads_state {
            let what =
                if kind == DefinitionKind::StateVariable { "read the variable" } else { "call the system's own" };
            let message = format!("the binding of a temporal quantifier cannot {what} `{name}`");
            let diagnostic = Diagnostic::error(Code::NotConstant, message).label(span, "this changes during a run");
            self.report(diagnostic.help("move the condition into the formula, between `⟦` and `⟧`"));
        } else if self.assignments.as_mut().is_some_and(|assignments| assignments.is_early_read(id)) {
            let diagnostic =
                Diagnostic::warning(Code::Unassigned, format!("`{name}` may be read before it is assigned"))
                    .label(span, "here it may still have the first value of its type")
                    .label(declared, "declared without a value")
                    .help("give it a value where it is declared");
            self.report(diagnostic);
        }
        ty
    }

    /// Finds `name` in one name space; `noun` is what an error calls the things in it.
    pub fn resolve_in(&mut self, space: Space, name: &Name, noun: &str) -> Option<DefinitionId> {
        let id = self.typing.find(space, &name.text);
        match id {
            Some(id) => self.refer(name, id),
            None if self.unread.contains(name.text.as_str()) => {}
            None => {
                let message = match space {
                    Space::Types | Space::Values | Space::Systems => format!("there is no {noun} `{}`", name.text),
                    Space::Constructors(of) | Space::Components(of) | Space::Variables(of) | Space::Actions(of) => {
                        format!("`{}` has no {noun} `{}`", self.typing.definition(of).name, name.text)
                    }
                };
                let role = (space == Space::Types).then_some(Role::Type);
                self.unresolved.extend(role.map(|role| (name.span, role)));
                let mut diagnostic = self.unknown_as(role, name, message, self.typing.names(space));
                if role.is_some() && diagnostic.help.is_none() && self.names_a_value(&name.text) {
                    let help =
                        format!("`{0}` is a value: write `x∈{0}` for a set, or `x:ℕ[{0}]` for a bound", name.text);
                    diagnostic = diagnostic.help(help);
                }
                self.report(diagnostic);
            }
        }
        id
    }

    pub fn component(&self, name: &str) -> Option<DefinitionId> {
        self.typing.find(Space::Components(self.system?), name)
    }
}
