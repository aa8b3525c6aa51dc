//! The body of an action that is enabled, and the records of its outcomes.

use super::command::Targets;
use super::transition::{Firing, Purpose};
use super::value::Val;
use super::walk::Walk;
use super::{STATE, Translator};
use crate::engine::native::ir::{ANY, Num, Op, Var};
use crate::engine::native::sieve::MAX_STATES;
use crate::model::{Effects, Node, Stmt, StmtKind};

/// A transition of at most this many operations is written whether or not it is enabled, to save a branch.
const CHEAP_BODY: usize = 32;

impl<'m> Translator<'_, 'm> {
    pub(super) fn take_transition(&mut self, enabled: Num, firing: &Firing<'m>, instance: Num) {
        let (source, always) = (self.source_of(firing.action), self.f.bool(true));
        let body = source.map_or(&firing.action.body, |(_, rest)| rest);
        let receive = |this: &mut Self| source.into_iter().for_each(|(buffer, _)| this.change_buffer(buffer, None));
        if self.branches(Node::Stmt(body)) || matches!(firing.purpose, Purpose::Compare(_)) {
            return self.when(enabled, |this| {
                this.restoring(&firing.targets, |this| {
                    source.inspect(|_| this.own_rest(&[]));
                    receive(this);
                    this.begin_orders(body);
                    this.outcomes(&[body], firing, instance);
                });
            });
        }
        let is_wide = firing.before.form().is_indirect();
        let ((after, is_within), code) = self.assuming(enabled, true, |this| {
            this.restoring(&firing.targets, |this| {
                this.own_targets(&firing.targets, is_wide.then_some(firing.next));
                receive(this);
                this.run(body);
                this.admit_outcome(firing)
            })
        });
        if !is_wide {
            let mut words = self.registers_of(&after);
            words.push(is_within);
            if self.f.is_cheap(&code, &words, CHEAP_BODY) {
                self.f.predicate(enabled, code);
                return self.emit(Some(&after), (enabled, is_within), firing, instance);
            }
        }
        let ((), code) =
            self.extend(code, |this| this.emit((!is_wide).then_some(&after), (always, is_within), firing, instance));
        self.f.branch(enabled, code, Default::default());
    }

    /// Makes the targets copies that may be changed. With `next`, the state's is in the place of the next record.
    fn own_targets(&mut self, targets: &Targets, next: Option<Var>) {
        for &local in &targets.outer {
            let copy = match (self.local(local), next.filter(|_| local == STATE)) {
                (Val::Flat(layout, bits), Some(next)) => {
                    let address = self.next_record(next);
                    self.store_bits(address, &bits, layout.bits());
                    Val::Flat(layout, self.memory(address))
                }
                (value, _) => self.own(value),
            };
            self.bind(local, copy);
        }
    }

    /// Runs the commands in turn and writes each outcome. A `choose` that stands among them becomes a loop around the
    /// rest; other choices make the rest run again for each branch.
    fn outcomes(&mut self, stmts: &[&'m Stmt], firing: &Firing<'m>, instance: Num) {
        let mut pending: Vec<&'m Stmt> = stmts.iter().rev().copied().collect();
        self.own_rest(stmts);
        while let Some(stmt) = pending.pop() {
            let rest = |first: &'m Stmt| [first].into_iter().chain(pending.iter().rev().copied()).collect::<Vec<_>>();
            match &stmt.kind {
                StmtKind::Block(stmts) => pending.extend(stmts.iter().rev()),
                _ if !self.forks(stmt) => self.run(stmt),
                StmtKind::Choose { binding, body, otherwise }
                    if !self.branches_in_domains(binding) && (otherwise.is_none() || pending.is_empty()) =>
                {
                    let (stmts, none) = (rest(body), self.truth(false));
                    let found = self.reversed_candidates(
                        binding,
                        &Walk::keeping(none.form(), usize::MAX),
                        none,
                        &mut |this, _, _| {
                            this.outcomes_restoring(&stmts, firing, instance);
                            this.truth(true)
                        },
                    );
                    let (none, Some(otherwise)) = (self.f.not(found.num()), otherwise) else { return };
                    return self.when(none, |this| this.outcomes_restoring(&[otherwise], firing, instance));
                }
                _ => {
                    let stmts = rest(stmt);
                    let has_alternatives =
                        stmts.iter().any(|&stmt| self.unit.effects_of(Node::Stmt(stmt)).has_alternatives);
                    return self.each_branch(
                        Effects { chooses: true, has_alternatives, ..Effects::default() },
                        |this| {
                            this.own_rest(&stmts);
                            stmts.iter().for_each(|stmt| this.run(stmt));
                            this.emit_state(firing, instance);
                        },
                    );
                }
            }
        }
        self.emit_state(firing, instance);
    }

    fn outcomes_restoring(&mut self, stmts: &[&'m Stmt], firing: &Firing<'m>, instance: Num) {
        let targets = self.targets_with_state(stmts);
        self.restoring(&targets, |this| this.keeping_orders(|this| this.outcomes(stmts, firing, instance)));
    }

    pub(super) fn targets_with_state(&self, stmts: &[&'m Stmt]) -> Targets {
        let mut targets = self.targets(stmts.iter().copied());
        targets.outer.retain(|&local| local != STATE);
        targets.outer.push(STATE);
        targets
    }

    fn own_rest(&mut self, stmts: &[&'m Stmt]) {
        self.own_targets(&self.targets_with_state(stmts), None);
    }

    fn emit_state(&mut self, firing: &Firing<'m>, instance: Num) {
        if let Purpose::Compare(comparison) = &firing.purpose {
            return self.compare_outcome(firing.system.state_len, comparison);
        }
        // A refined system's actions count orders of their own.
        let orders = self.orders_of(&firing.action.body);
        let ((after, is_within), always) = (self.admit_outcome(firing), self.f.bool(true));
        self.emit(Some(&after), (always, is_within), firing, instance);
        orders.into_iter().for_each(|orders| self.count_other_orders(firing, orders, is_within));
    }

    fn next_record(&mut self, next: Var) -> Num {
        if self.trips > 1 {
            self.make_room(next);
        }
        self.f.get(next, ANY)
    }

    /// Writes the record of an outcome that there is, if it is within the constraints and is wanted. With no `after`, the
    /// state is in its place already.
    fn emit(&mut self, after: Option<&Val>, (exists, is_within): (Num, Num), firing: &Firing<'m>, instance: Num) {
        let (enabled, is_outside) = (self.f.and(exists, is_within), self.f.not(is_within));
        let is_cut = self.f.and(exists, is_outside);
        if is_cut.constant() != Some(0) {
            self.f.increase(firing.cut, is_cut);
        }
        let words = firing.before.form().words();
        let (record, mut kept) = (words + if firing.purpose.is_labelled() { 2 } else { 0 }, enabled);
        self.unit.resources.slack += record;
        let address = if after.is_some() { self.next_record(firing.next) } else { self.f.get(firing.next, ANY) };
        if let Some(after) = after {
            self.store_bits(address, after.bits(), 64 * words);
        }
        if let Purpose::Label(action) | Purpose::Record(action) = firing.purpose {
            let mut action = self.f.size(action);
            if matches!(firing.purpose, Purpose::Record(_)) {
                let index = self.f.with(Op::And, self.state_index, MAX_STATES as i64 - 1);
                let source = self.f.with(Op::ShiftLeft, index, 32);
                action = self.f.add(source, action);
            }
            self.f.store(address, words, action);
            self.f.store(address, words + 1, instance);
        } else if let (Some(after), Purpose::Search) = (after, &firing.purpose) {
            // What the guard has shown often settles this.
            let (changed, code) =
                self.assuming(enabled, true, |this| this.bits_differ(firing.before.bits(), after.bits(), 64 * words));
            if code.is_empty() {
                kept = self.f.and(enabled, changed);
            }
        }
        let step = self.f.with(Op::Multiply, kept, 8 * record as i64);
        let end = self.f.add(address, step);
        self.f.set(firing.next, end);
        self.f.increase(firing.taken, enabled);
    }
}
