//! Commands, and the scopes that they open.

use rustc_hash::FxHashSet;

use super::checker::{Checker, Context};
use super::shapes::{Kind, Ty};
use super::{DefinitionId, DefinitionKind};
use crate::base::stack::deeper;
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::{
    Binding, Clause, ClauseKind, Command, CommandKind, Expr, Loop, LoopKind, Name, Selector, Variable,
};

impl Checker<'_> {
    /// What the command declares stays in scope.
    pub fn command(&mut self, command: &Command) {
        use CommandKind::{Assert, Await, Check, Choose, Print, Send};
        self.activity.acts |=
            matches!(command.kind, Assert(_) | Await(_) | Check { .. } | Choose(_) | Print(_) | Send { .. });
        deeper(|| match &command.kind {
            CommandKind::Empty => {}
            CommandKind::Error => self.unreadable(command.span),
            CommandKind::Block(commands) => self.scoped(|checker| checker.commands(commands)),
            CommandKind::Var(variable) => {
                let ty = self.variable(variable);
                self.refuse_hiding(&variable.name);
                let id = self.declare_local(&variable.name, DefinitionKind::Variable, ty);
                if let (None, Some(assignments)) = (&variable.value, &mut self.assignments) {
                    assignments.declare(id);
                }
            }
            CommandKind::Val { name, ty, value } => {
                let id = self.local_value(name, ty.as_deref(), value);
                self.refuse_hiding(name);
                self.enter(id);
            }
            CommandKind::Assign { name, path, value } => self.assign(name, path, value),
            CommandKind::If { condition, then, otherwise } => {
                self.expect(condition, Ty::BOOL);
                let then = self.alternative(|checker| checker.command(then));
                let otherwise = self.alternative(|checker| otherwise.iter().for_each(|other| checker.command(other)));
                self.join(vec![then, otherwise]);
            }
            CommandKind::Match { subject, arms } => {
                let mut branches = Vec::new();
                self.arms(subject, arms, |checker, body| branches.push(checker.alternative(|arm| arm.command(body))));
                self.join(branches);
            }
            CommandKind::Choose(binding) => _ = self.binding(binding),
            CommandKind::ChooseElse { binding, then, otherwise } => {
                let then = self.alternative(|checker| checker.bound(binding, |checker, _| checker.command(then)));
                let otherwise = self.alternative(|checker| checker.command(otherwise));
                self.join(vec![then, otherwise]);
            }
            CommandKind::Loop(looping) => self.scoped(|checker| checker.looping(command, looping)),
            CommandKind::Assert(condition) => self.expect(condition, Ty::BOOL),
            CommandKind::Await(condition) => {
                self.addition(command.span, "`await`");
                self.expect(condition, Ty::BOOL);
            }
            CommandKind::Print(message) => _ = self.message(message),
            CommandKind::Check { name, inputs } => self.check(name, inputs.as_ref()),
            CommandKind::Send { component, instance, action, arguments } => {
                self.send(component, instance.as_deref(), action, arguments);
            }
            CommandKind::Expr(expr) => self.expression_command(expr),
        });
    }

    pub fn commands(&mut self, commands: &[Command]) {
        commands.iter().for_each(|command| self.command(command));
        self.warn_of_layout(commands);
    }

    /// Text with a syntax error may have declared or assigned any name in it.
    pub fn unreadable(&mut self, span: Span) {
        for word in self.source.text(span).split(|c: char| !c.is_ascii_alphanumeric() && c != '_') {
            self.unread.insert(word);
        }
        self.assignments = None;
    }

    pub fn variable(&mut self, variable: &Variable) -> Ty {
        match &variable.value {
            Some(value) => self.initialiser(Some(&variable.ty), value),
            None => self.ty(&variable.ty),
        }
    }

    fn refuse_hiding(&mut self, name: &Name) {
        let earlier = self.local(&name.text).map(|id| self.typing.definition(id));
        if let Some(earlier) = earlier.filter(|earlier| earlier.kind != DefinitionKind::Implicit) {
            self.duplicate(name, earlier.span);
        }
    }

    fn assign(&mut self, name: &Name, path: &[Selector], value: &Expr) {
        if !self.names_a_value(&name.text) {
            self.undeclared_variable(name);
        }
        let target = self.resolve_value(name).filter(|&id| self.is_assignable(name, id));
        let mut ty = match target {
            Some(id) if path.is_empty() => self.typing.definition(id).ty,
            // The other parts keep their values.
            Some(id) => self.read(id, name.span),
            None => Ty::UNKNOWN,
        };
        for selector in path {
            ty = self.place(ty, name.span, selector);
        }
        self.expect_for(value, ty, Some(name.span));
        if let Some(id) = target.filter(|&id| self.typing.definition(id).kind == DefinitionKind::StateVariable) {
            self.touch(id, true);
        }
        if let (Some(id), Some(assignments)) = (target, &mut self.assignments) {
            assignments.assign(id);
        }
    }

    fn is_assignable(&mut self, name: &Name, id: DefinitionId) -> bool {
        let definition = self.typing.definition(id);
        let (noun, help) = match definition.kind {
            DefinitionKind::Variable | DefinitionKind::StateVariable => return true,
            DefinitionKind::Parameter => ("a parameter", "copy it into a `var`, and assign that"),
            DefinitionKind::Value => ("a `val`", "declare it with `var`"),
            DefinitionKind::Bound => ("a bound variable", "copy it into a `var`, and assign that"),
            _ => ("a constant", "only a `var` can be assigned"),
        };
        let diagnostic =
            Diagnostic::error(Code::NotAssignable, format!("`{}` is {noun} and cannot be assigned", name.text))
                .label(name.span, "assigned here")
                .label(definition.span, "declared here")
                .help(help);
        self.report(diagnostic);
        false
    }

    /// Walks commands that may not run, in a scope of their own. Gives the variables that they assign first.
    fn alternative(&mut self, walk: impl FnOnce(&mut Self)) -> FxHashSet<DefinitionId> {
        let mark = self.assignments.as_ref().map(|assignments| assignments.mark());
        self.scoped(walk);
        self.assignments.as_mut().zip(mark).map(|(assignments, mark)| assignments.undo(mark)).unwrap_or_default()
    }

    fn join(&mut self, branches: Vec<FxHashSet<DefinitionId>>) {
        if let Some(assignments) = &mut self.assignments {
            assignments.join(branches);
        }
    }

    fn looping(&mut self, command: &Command, Loop { kind, clauses, body }: &Loop) {
        match kind {
            LoopKind::While(condition) => {
                self.expect(condition, Ty::BOOL);
                self.loop_clauses(clauses);
                self.alternative(|checker| checker.command(body));
            }
            LoopKind::DoWhile(condition) => {
                self.scoped(|checker| checker.command(body));
                self.loop_clauses(clauses);
                self.expect(condition, Ty::BOOL);
            }
            LoopKind::For { start, condition, step } => {
                self.command(start);
                self.expect(condition, Ty::BOOL);
                self.loop_clauses(clauses);
                self.alternative(|checker| {
                    checker.scoped(|checker| checker.command(body));
                    checker.command(step);
                });
            }
            LoopKind::ForEach(binding) => self.binding_loop("forSet", command, binding, clauses, body),
            LoopKind::Choose(binding) => self.binding_loop("chooseSet", command, binding, clauses, body),
        }
    }

    /// The binding does not see this loop's set of rounds done, and the clauses do not see the binding's variables.
    fn binding_loop(&mut self, done: &str, command: &Command, binding: &Binding, clauses: &[Clause], body: &Command) {
        let outer = self.scope.len();
        let (candidate, variables) = self.bound(binding, |checker, ty| (ty, checker.scope[outer..].to_vec()));
        let set = self.make(Kind::Set(candidate), binding.span);
        self.declare_implicit(done, command.id, binding.span, set);
        self.loop_clauses(clauses);
        self.alternative(|checker| {
            variables.into_iter().for_each(|id| checker.enter(id));
            checker.command(body);
        });
    }

    fn loop_clauses(&mut self, clauses: &[Clause]) {
        for clause in clauses {
            match &clause.kind {
                ClauseKind::Invariant(formula) | ClauseKind::Requires(formula) | ClauseKind::Ensures(formula) => {
                    let context = Context { loop_invariant: Some(self.next_definition()), ..self.context };
                    self.within(context, |checker| checker.expect(formula, Ty::BOOL));
                }
                ClauseKind::Decreases(terms) => terms.iter().for_each(|term| self.expect(term, Ty::INT)),
                ClauseKind::Modular => {}
            }
        }
    }
}
