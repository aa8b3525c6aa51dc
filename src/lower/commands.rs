//! Commands and their clauses.

use super::Lowering;
use super::lowerer::{Lowerer, Slot};
use crate::base::stack::deeper;
use crate::model::build::{assign, block, part_type, set_of};
use crate::model::{Binding, Clause, Domain, Driver, Expr, Loop, Measure, Stmt, StmtKind, Type, TypeKind};
use crate::source::Span;
use crate::syntax::ast::{self, ClauseKind, CommandKind, LoopKind};

#[derive(Default)]
pub struct Clauses {
    pub requires: Vec<Clause>,
    pub ensures: Vec<Clause>,
    pub invariants: Vec<Clause>,
    pub measures: Vec<Measure>,
}

impl<'a> Lowerer<'a> {
    pub fn command(&mut self, written: &'a ast::Command) -> Lowering<Stmt> {
        let stmt = Stmt { kind: deeper(|| self.stmt_kind(written))?, span: written.span };
        let stmt = self.submitted_command(stmt);
        let does_nothing_itself = matches!(written.kind, CommandKind::Empty | CommandKind::Block(_));
        Ok(if does_nothing_itself { stmt } else { self.covered_command(stmt) })
    }

    pub fn commands(&mut self, written: &'a [ast::Command]) -> Lowering<Vec<Stmt>> {
        written.iter().map(|command| self.command(command)).collect()
    }

    fn inner(&mut self, written: &'a ast::Command) -> Lowering<Box<Stmt>> {
        self.command(written).map(Box::new)
    }

    fn stmt_kind(&mut self, written: &'a ast::Command) -> Lowering<StmtKind> {
        let span = written.span;
        let nothing = || Box::new(block(Vec::new(), span));
        Ok(match &written.kind {
            CommandKind::Error => unreachable!("text with an error is not lowered"),
            CommandKind::Empty => StmtKind::Block(Vec::new()),
            CommandKind::Block(commands) => StmtKind::Block(self.commands(commands)?),
            CommandKind::Var(variable) => {
                let ty = self.ty(&variable.ty)?;
                let value = self.initial_value(variable, &ty)?;
                assign(self.declare(&variable.name, ty), Vec::new(), value, span).kind
            }
            CommandKind::Val { name, ty, value } => {
                let (local, value) = self.local_value(name, ty.as_deref(), value, span)?;
                assign(local, Vec::new(), value, span).kind
            }
            CommandKind::Assign { name, path, value } => self.assignment(name, path, value, span)?,
            CommandKind::If { condition, then, otherwise } => {
                let (condition, then) = (self.expr(condition)?, self.inner(then)?);
                StmtKind::If(condition, then, otherwise.as_ref().map_or_else(|| Ok(nothing()), |it| self.inner(it))?)
            }
            CommandKind::Match { subject, arms } => {
                let subject = self.expr(subject)?;
                let arms = self.arms(&subject.ty, arms, Self::command)?;
                StmtKind::Match(subject, arms)
            }
            CommandKind::Choose(binding) => {
                StmtKind::Choose { binding: self.binding(binding)?, body: nothing(), otherwise: None }
            }
            CommandKind::ChooseElse { binding, then, otherwise } => StmtKind::Choose {
                binding: self.binding(binding)?,
                body: self.inner(then)?,
                otherwise: Some(self.inner(otherwise)?),
            },
            CommandKind::Loop(looping) => self.looping(written, looping)?,
            CommandKind::Assert(condition) => StmtKind::Assert(self.expr(condition)?),
            CommandKind::Await(condition) => self.waiting(written, condition)?,
            CommandKind::Expr(condition) if self.typing.is_await(condition.leftmost()) => {
                self.waiting(written, condition)?
            }
            CommandKind::Print(message) => StmtKind::Print(self.print(message)?),
            CommandKind::Check { name, inputs } => {
                let (operation, inputs) = self.check(name, inputs.as_ref())?;
                StmtKind::Check(operation, inputs)
            }
            CommandKind::Send { instance, action, arguments, .. } => {
                StmtKind::Block(self.send(written, instance.as_deref(), action, arguments)?)
            }
            CommandKind::Expr(expr) => match self.assigning_call(expr.bare())? {
                Some(stmts) => StmtKind::Block(stmts),
                None => StmtKind::Evaluate(self.expr(expr)?),
            },
        })
    }

    /// `await F;` is `choose u:Unit with F;`.
    fn waiting(&mut self, command: &ast::Command, condition: &'a ast::Expr) -> Lowering<StmtKind> {
        let (span, filter) = (command.span, Some(self.expr(condition)?));
        let variables = vec![(self.temporary(command.id, "await", Type::unit(), span), Domain::Type(Type::unit()))];
        let binding = Binding { variables, filter, span: condition.span };
        Ok(StmtKind::Choose { binding, body: Box::new(block(Vec::new(), span)), otherwise: None })
    }

    pub fn initial_value(&mut self, variable: &'a ast::Variable, ty: &Type) -> Lowering<Expr> {
        match &variable.value {
            Some(value) => self.stored(value, ty, variable.span),
            None => self.default(ty, variable.ty.span),
        }
    }

    fn assignment(
        &mut self,
        name: &ast::Name,
        written: &'a [ast::Selector],
        value: &'a ast::Expr,
        span: Span,
    ) -> Lowering<StmtKind> {
        let target = self.scope.locals[&Slot::Named(self.meaning(name.id))];
        let mut path = Vec::from_iter(self.own_part(target));
        let mut ty = path.iter().fold(self.type_of(target), part_type).clone();
        let mut retest = false;
        for selector in written {
            retest |= matches!(ty.kind(), TypeKind::Subtype { .. });
            let selector = self.selector(&ty, selector)?;
            ty = part_type(&ty, &selector).clone();
            path.push(selector);
        }
        Ok(StmtKind::Assign { target, path, value: self.stored(value, &ty, span)?, retest })
    }

    pub fn clauses(&mut self, written: impl IntoIterator<Item = &'a ast::Clause>) -> Lowering<Clauses> {
        let mut clauses = Clauses::default();
        for &ast::Clause { span, ref kind } in written {
            match kind {
                ClauseKind::Requires(formula) => clauses.requires.push(Clause { span, formula: self.expr(formula)? }),
                ClauseKind::Ensures(formula) => clauses.ensures.push(Clause { span, formula: self.expr(formula)? }),
                ClauseKind::Invariant(formula) => {
                    clauses.invariants.push(Clause { span, formula: self.expr(formula)? })
                }
                ClauseKind::Decreases(terms) => clauses.measures.push(Measure { span, terms: self.exprs(terms)? }),
                ClauseKind::Modular => {}
            }
        }
        Ok(clauses)
    }

    fn looping(&mut self, command: &ast::Command, written: &'a ast::Loop) -> Lowering<StmtKind> {
        let start = match &written.kind {
            LoopKind::For { start, .. } => Some(self.command(start)?),
            _ => None,
        };
        let mut driver = self.driver(command, &written.kind)?;
        self.scope.olds = Some((command.id, Vec::new()));
        let Clauses { invariants, measures, .. } = self.clauses(&written.clauses)?;
        let olds = self.scope.olds.take().map(|(_, olds)| olds).unwrap_or_default();
        let mut body = self.command(&written.body)?;
        if let LoopKind::For { step, .. } = &written.kind {
            body = block(vec![body, self.command(step)?], written.body.span);
        }
        if let Driver::Each { done, .. } | Driver::Choose { done, .. } = &mut driver {
            *done = self.scope.locals.get(&Slot::Named(self.meaning(command.id))).copied();
        }
        let kind = StmtKind::Loop(Box::new(Loop { driver, olds, invariants, measures, body, commutes: false }));
        Ok(match start {
            Some(start) => StmtKind::Block(vec![start, Stmt { kind, span: command.span }]),
            None => kind,
        })
    }

    fn driver(&mut self, command: &ast::Command, written: &'a LoopKind) -> Lowering<Driver> {
        Ok(match written {
            LoopKind::While(condition) | LoopKind::DoWhile(condition) | LoopKind::For { condition, .. } => {
                Driver::While { condition: self.expr(condition)?, body_first: matches!(written, LoopKind::DoWhile(_)) }
            }
            LoopKind::ForEach(binding) | LoopKind::Choose(binding) => {
                let binding = self.binding(binding)?;
                self.scope.rounds.insert(self.meaning(command.id), set_of(self.candidate(&binding).ty));
                match written {
                    LoopKind::ForEach(_) => Driver::Each { binding, done: None },
                    _ => Driver::Choose { binding, done: None },
                }
            }
        })
    }
}
