//! Commands and loops. Where a condition is unknown, both ways are taken and their ends are joined.

use super::{Abstract, Point, Walker};
use crate::base::stack::deeper;
use crate::model::{Action, Driver, Expr, FailureKind, Loop, Stmt, StmtKind};
use crate::reduction::access::{Content, Shift};

/// The most rounds of a loop that are taken one by one.
const MAX_ROUNDS: usize = 1 << 10;
/// As a shift, this stands for any amount.
pub(super) const UNBOUNDED: i64 = 1 << 40;

impl<'a> Walker<'a> {
    pub fn run_body(&mut self, action: &'a Action) {
        match (self.source(action), &action.body.kind) {
            (Some(buffer), StmtKind::Block(stmts)) => {
                self.shift(buffer, -1, true);
                self.run(stmts.last().expect("the last command is the written one"));
            }
            _ => self.run(&action.body),
        }
    }

    pub(super) fn run(&mut self, stmt: &'a Stmt) {
        self.steps += 1;
        if !self.is_dead() && !self.has_given_up() {
            deeper(|| self.run_kind(stmt));
        }
    }

    fn run_kind(&mut self, stmt: &'a Stmt) {
        match &stmt.kind {
            StmtKind::Block(stmts) => stmts.iter().for_each(|stmt| self.run(stmt)),
            StmtKind::Assign { target, path, value, retest } => self.assign(*target, path, value, *retest),
            StmtKind::If(condition, yes, no) => match self.test(condition) {
                Some(holds) => self.run(if holds { yes } else { no }),
                None => self.run_any(&[yes, no]),
            },
            StmtKind::Match(subject, arms) => {
                let bodies = self.arms(subject, arms);
                self.run_any(&bodies);
            }
            StmtKind::Choose { binding, body, otherwise } => {
                let has_candidate = self.choose(binding);
                if has_candidate != Some(true) && otherwise.is_none() {
                    self.may_block();
                }
                let body = Some(&**body).filter(|_| has_candidate != Some(false));
                let otherwise = otherwise.as_deref().filter(|_| has_candidate != Some(true));
                self.run_any(&Vec::from_iter(body.into_iter().chain(otherwise)));
            }
            StmtKind::Loop(looping) => self.run_loop(looping),
            // An access that raises a queue stands for this test too.
            StmtKind::Require { kind: FailureKind::Buffer, .. } if self.depth == 0 => drop(self.unknown()),
            StmtKind::Assert(condition) | StmtKind::Require { condition, .. } => self.require(condition),
            StmtKind::Print(print) => drop(self.any_of(&print.values)),
            StmtKind::Check(_, inputs) => drop(self.any_of(inputs)),
            StmtKind::Evaluate(expr) => drop(self.eval(expr)),
            StmtKind::Probe(_) => {}
        }
    }

    /// Runs one of them.
    fn run_any(&mut self, stmts: &[&'a Stmt]) {
        let Some((last, others)) = stmts.split_last() else { return drop(self.end()) };
        let mut ends = Vec::new();
        for stmt in others {
            let start = self.copy_point();
            self.run(stmt);
            ends.push(std::mem::replace(&mut self.now.point, start));
        }
        self.run(last);
        ends.into_iter().for_each(|end| self.now.point.join(end));
    }

    fn copy_point(&mut self) -> Point<'a> {
        self.steps += (self.now.point.locals.len() + self.now.point.contents.len()) as u64 / 2;
        self.now.point.clone()
    }

    /// Runs `work`, or does not.
    fn optionally(&mut self, work: impl FnOnce(&mut Self)) {
        let start = self.copy_point();
        work(self);
        self.now.point.join(start);
    }

    /// Runs `round` any number of times.
    fn repeat(&mut self, mut round: impl FnMut(&mut Self)) {
        self.unknown();
        while !self.has_given_up() {
            let before = self.copy_point();
            self.optionally(&mut round);
            if !self.now.point.widen(&before) {
                return;
            }
        }
    }

    fn run_loop(&mut self, looping: &'a Loop) {
        let candidates = match &looping.driver {
            Driver::While { body_first: true, .. } => {
                self.run(&looping.body);
                None
            }
            Driver::Each { binding, .. } => self.candidates(binding),
            Driver::While { body_first: false, .. } | Driver::Choose { .. } => None,
        };
        if let Driver::Each { done: Some(done), .. } | Driver::Choose { done: Some(done), .. } = looping.driver {
            self.bind(done, Abstract::Unknown);
        }
        for &(old, current) in &looping.olds {
            let value = self.read(self.local(current));
            self.bind(old, value);
        }
        self.test_clauses(looping);
        match (&looping.driver, candidates) {
            (Driver::While { condition, .. }, _) => self.run_while(looping, condition),
            (Driver::Each { binding, .. }, Some(candidates)) => {
                let is_ordered = looping.commutes || candidates.len() <= 1;
                let rounds = |this: &mut Self| {
                    for (tuple, is_sure) in &candidates {
                        this.bind_tuple(binding, tuple);
                        let round = |this: &mut Self| this.run_round(looping);
                        if *is_sure && is_ordered { round(this) } else { this.optionally(round) }
                    }
                };
                if is_ordered { rounds(self) } else { self.repeat(rounds) }
            }
            (Driver::Each { .. }, None) => self.repeat(|this| this.run_round(looping)),
            (Driver::Choose { binding, .. }, _) => self.repeat(|this| {
                if this.choose(binding) != Some(false) {
                    this.run_round(looping);
                }
            }),
        }
    }

    fn run_while(&mut self, looping: &'a Loop, condition: &'a Expr) {
        for _ in 0..MAX_ROUNDS {
            match self.test(condition) {
                Some(false) => return,
                Some(true) if self.is_patient() && !self.is_dead() => self.run_round(looping),
                _ => break,
            }
        }
        self.repeat(|this| {
            if this.test(condition) != Some(false) {
                this.run_round(looping);
            }
        });
    }

    fn run_round(&mut self, looping: &'a Loop) {
        self.run(&looping.body);
        self.test_clauses(looping);
    }

    fn test_clauses(&mut self, looping: &'a Loop) {
        looping.invariants.iter().for_each(|clause| self.require(&clause.formula));
        looping.measures.iter().for_each(|measure| drop(self.any_of(&measure.terms)));
    }
}

impl Point<'_> {
    /// Covers the runs of `other` too.
    fn join(&mut self, other: Self) {
        if other.is_dead {
            return;
        }
        if self.is_dead {
            *self = other;
            return;
        }
        self.locals.retain(|local, value| other.locals.get(local) == Some(value));
        other.contents.keys().for_each(|&cell| _ = self.contents.entry(cell).or_insert(Content::KEPT));
        for (cell, content) in &mut self.contents {
            *content = content.join(other.contents.get(cell).copied().unwrap_or(Content::KEPT));
        }
        self.growth = (self.growth.0.min(other.growth.0), self.growth.1.max(other.growth.1));
    }

    /// Tells whether it covers more than `before`, and lets the shifts that have grown cover any amount.
    fn widen(&mut self, before: &Self) -> bool {
        let widened = |now: Shift, before: Shift| {
            (if now.0 < before.0 { -UNBOUNDED } else { now.0 }, if now.1 > before.1 { UNBOUNDED } else { now.1 })
        };
        for (cell, content) in &mut self.contents {
            if let (Content::Shifted(now), Content::Shifted(before)) =
                (*content, before.contents.get(cell).copied().unwrap_or(Content::KEPT))
            {
                *content = Content::Shifted(widened(now, before));
            }
        }
        self.growth = widened(self.growth, before.growth);
        self.locals.len() < before.locals.len() || self.contents != before.contents || self.growth != before.growth
    }
}
