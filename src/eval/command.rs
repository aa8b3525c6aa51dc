//! Running commands.

use super::{Evaluator, Outcome, Scope};
use crate::model::{Expr, Local, Node, Selector, Stmt, StmtKind};
use crate::source::Span;
use crate::verdict::{EventKind, Fault};

impl Evaluator<'_> {
    pub(super) fn run(&mut self, stmt: &Stmt, at: Scope) -> Outcome<()> {
        let result =
            self.with_room(
                |this| if this.is_recording() { this.record_command(stmt, at) } else { this.run_kind(stmt, at) },
            );
        result.map_err(|stop| self.with_names(stop, Node::Stmt(stmt), at))
    }

    /// The condition of an `if` or a `while`, as `kind` says.
    #[inline]
    pub(super) fn decide(&mut self, kind: fn() -> EventKind, condition: &Expr, at: Scope) -> Outcome<bool> {
        if self.is_recording() { self.record_condition(kind(), condition, at) } else { self.test(condition, at) }
    }

    pub(super) fn run_kind(&mut self, stmt: &Stmt, at: Scope) -> Outcome<()> {
        match &stmt.kind {
            StmtKind::Block(stmts) => stmts.iter().try_for_each(|stmt| self.run(stmt, at)),
            StmtKind::Assign { target, path, value, retest } => {
                self.assign(*target, path, value, stmt.span, at)?;
                if *retest {
                    self.check_range(&at.frame[target.index()].ty, &self.get(*target, at).clone(), stmt.span)?;
                }
                Ok(())
            }
            StmtKind::If(condition, yes, no) => {
                let taken = if self.decide(|| EventKind::If, condition, at)? { yes } else { no };
                self.run(taken, at)
            }
            StmtKind::Match(subject, arms) => self.arm(subject, arms, stmt.span, at).and_then(|arm| self.run(arm, at)),
            StmtKind::Choose { binding, body, otherwise } => match (self.choose(binding, at)?, otherwise) {
                (true, _) => self.run(body, at),
                (false, Some(otherwise)) => self.run(otherwise, at),
                (false, None) => Err(self.no_candidate(stmt.span)),
            },
            StmtKind::Loop(looping) => self.run_loop(looping, stmt.span, at),
            StmtKind::Assert(condition) => self.assert(condition, stmt.span, at),
            StmtKind::Require { condition, kind, message } => match self.test(condition, at)? {
                true => Ok(()),
                false => Err(Fault::new(*kind, stmt.span, message).into()),
            },
            StmtKind::Print(print) => self.print(print, at),
            StmtKind::Check(id, inputs) => {
                let inputs = inputs.as_ref().map(|inputs| self.eval(inputs, at)).transpose()?;
                self.check_operation(*id, inputs, stmt.span)
            }
            StmtKind::Evaluate(expr) => self.eval(expr, at).map(drop),
            StmtKind::Probe(probe) => {
                self.reach(*probe);
                Ok(())
            }
        }
    }

    fn assign(&mut self, target: Local, path: &[Selector], value: &Expr, span: Span, at: Scope) -> Outcome<()> {
        let mut positions = smallvec::SmallVec::<[usize; 4]>::new();
        if !path.is_empty() {
            let mut whole = self.get(target, at).clone();
            for selector in path {
                let position = self.position(&whole, selector, span, at)?;
                positions.push(position);
                whole = whole.parts()[position].clone();
            }
        }
        let value = self.eval(value, at)?;
        let variable = &mut self.slots[at.base + target.index()];
        *positions.into_iter().fold(variable, |whole, position| &mut whole.parts_mut()[position]) = value;
        Ok(())
    }
}
