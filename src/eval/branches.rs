//! Following every choice, by running the same code again for each branch.
//!
//! The trail holds the choices of the last run. The next run repeats all but the last, in silence, and advances that
//! one. So branches come depth first, each `print` happens once, and no recursion grows with their number.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

use super::binding::Cursor;
use super::sample::scaled;
use super::{Choices, Evaluator, Outcome, Scope, Stop};
use crate::model::{Binding, Domain, Expr, Node, Orders, Value};

#[derive(Default)]
pub(super) struct Trail {
    points: Vec<Point>,
    /// The point that this run meets next.
    next: usize,
    /// What happens here has been seen before, or is not to be seen at all.
    muted: bool,
    /// With this, one branch is run, and its choices are random.
    generator: Option<SplitMix64>,
    /// How many branches this run stands for.
    pub orders: Orders,
}

enum Point {
    Index { taken: usize, count: usize },
    Candidate(Cursor),
    Exhausted,
}

/// What the outcomes of a Boolean expression have in common. With no outcome, `all` is true and `any` false.
#[derive(Clone, Copy)]
pub(super) struct Truths {
    pub all: bool,
    pub any: bool,
}

impl Trail {
    pub fn is_silent(&self) -> bool {
        self.muted || self.next < self.points.len()
    }

    pub fn choices(&self) -> usize {
        self.points.len()
    }

    /// Prepares the next run, if there is a branch left to try.
    fn backtrack(&mut self) -> bool {
        let spent = |point: &mut Point| match point {
            Point::Index { taken, count } => *taken + 1 == *count,
            Point::Candidate(_) => false,
            Point::Exhausted => true,
        };
        while self.points.pop_if(spent).is_some() {}
        (self.next, self.orders) = (0, Orders::default());
        !self.points.is_empty()
    }

    /// One of `0..count`, each in a branch of its own.
    pub fn pick(&mut self, count: usize) -> usize {
        if let Some(generator) = &mut self.generator {
            return scaled(generator.next_u64(), count as u128) as usize;
        }
        self.next += 1;
        let is_last = self.next == self.points.len();
        match self.points.get_mut(self.next - 1) {
            Some(Point::Index { taken, .. }) => {
                *taken += usize::from(is_last);
                *taken
            }
            Some(_) => unreachable!("a run repeats the one before it"),
            None => {
                self.points.push(Point::Index { taken: 0, count });
                0
            }
        }
    }
}

impl Evaluator<'_> {
    /// Runs `branch` to the end of every branch, or until one fails.
    pub(super) fn each_branch(&mut self, mut branch: impl FnMut(&mut Self) -> Outcome<()>) -> Outcome<()> {
        if self.choices == Choices::First {
            return branch(self);
        }
        if self.is_recording() { self.record_branches(&mut branch) } else { self.run_branches(branch) }
    }

    pub(super) fn run_branches(&mut self, mut branch: impl FnMut(&mut Self) -> Outcome<()>) -> Outcome<()> {
        let inner = Trail { muted: self.trail.is_silent(), ..Trail::default() };
        let outer = std::mem::replace(&mut self.trail, inner);
        let result = loop {
            match self.tick().and_then(|()| branch(self)) {
                Ok(()) | Err(Stop::NoOutcome) if self.trail.backtrack() => {}
                Ok(()) | Err(Stop::NoOutcome) => break Ok(()),
                Err(stop) => break Err(stop),
            }
        };
        self.trail = outer;
        result
    }

    /// Runs one branch, which `seed` picks. `None` if that has no outcome. Guards and clauses still follow every choice.
    pub(super) fn random_branch<T>(
        &mut self,
        seed: u64,
        branch: impl FnOnce(&mut Self) -> Outcome<T>,
    ) -> Outcome<Option<T>> {
        let random = Trail { muted: true, generator: Some(SplitMix64::seed_from_u64(seed)), ..Trail::default() };
        let outer = std::mem::replace(&mut self.trail, random);
        let result = branch(self);
        self.trail = outer;
        if matches!(result, Err(Stop::NoOutcome)) { Ok(None) } else { result.map(Some) }
    }

    /// Whether `branch` comes to its end on some branch. Those after the first that does are not run.
    pub(super) fn some_branch<T>(&mut self, mut branch: impl FnMut(&mut Self) -> Outcome<T>) -> Outcome<bool> {
        let mut has_ended = false;
        self.each_branch(|this| {
            branch(this)?;
            has_ended = true;
            this.trail.points.clear();
            Ok(())
        })?;
        Ok(has_ended)
    }

    /// Runs `work` without printing. It must keep its choices to itself.
    pub(super) fn muted<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.trail, Trail { muted: true, ..Trail::default() });
        let result = work(self);
        self.trail = outer;
        result
    }

    pub(super) fn outcomes(&mut self, expr: &Expr, at: Scope) -> Outcome<Vec<Value>> {
        let mut values = Vec::new();
        self.each_branch(|this| this.eval(expr, at).map(|value| values.push(value)))?;
        Ok(values)
    }

    /// Follows all branches even once the answer is known, so that no failure in a later one is missed.
    pub(super) fn truths(&mut self, expr: &Expr, at: Scope) -> Outcome<Truths> {
        let mut truths = Truths { all: true, any: false };
        self.each_branch(|this| {
            let truth = this.test(expr, at)?;
            truths = Truths { all: truths.all && truth, any: truths.any || truth };
            Ok(())
        })?;
        Ok(truths)
    }

    /// Binds this branch's candidate, and returns false if the binding has none at all.
    pub(super) fn choose(&mut self, binding: &Binding, at: Scope) -> Outcome<bool> {
        let found = self.bind_choice(binding, at);
        if self.is_recording() {
            self.note_choice(binding, &found, at);
        }
        found
    }

    fn bind_choice(&mut self, binding: &Binding, at: Scope) -> Outcome<bool> {
        if self.choices == Choices::First {
            return self.advance(&mut Cursor::default(), binding, at);
        }
        let seed = self.trail.generator.as_mut().map(Rng::next_u64);
        if binding.is_single() {
            // There is nothing to come back to, so it stays off the trail, and counts toward no limit on choices.
            return self.advance(&mut Cursor::default(), binding, at);
        }
        if seed.map_or(Ok(false), |seed| self.draw_candidate(binding, seed, at))? {
            return Ok(true);
        }
        if seed.is_some() || self.branches_in_domains(binding) {
            // Their choices belong on the trail before this one, so all candidates are found first.
            let candidates = self.candidates(binding, at)?;
            if !candidates.is_empty() {
                let taken = self.trail.pick(candidates.len());
                self.bind(binding, &candidates[taken], at);
            }
            return Ok(!candidates.is_empty());
        }
        self.choose_lazily(binding, at)
    }

    pub(super) fn branches_in_domains(&self, binding: &Binding) -> bool {
        let chooses =
            |domain: &Domain| matches!(domain, Domain::Set(set) if self.model.effects_of(Node::Expr(set)).chooses);
        self.choices == Choices::Every && binding.variables.iter().any(|(_, domain)| chooses(domain))
    }

    fn choose_lazily(&mut self, binding: &Binding, at: Scope) -> Outcome<bool> {
        let place = self.trail.next;
        let is_new = place == self.trail.points.len();
        let mut cursor = Cursor::default();
        if !is_new {
            if let Point::Candidate(earlier) = &self.trail.points[place] {
                for ((local, _), value) in binding.variables.iter().zip(earlier.current()) {
                    self.slots[at.base + local.index()] = value.clone();
                }
            }
            if place + 1 < self.trail.points.len() {
                self.trail.next += 1;
                return Ok(matches!(self.trail.points[place], Point::Candidate(_)));
            }
            let Some(Point::Candidate(earlier)) = self.trail.points.pop() else {
                unreachable!("a run repeats the one before it")
            };
            cursor = earlier;
        }
        let found = self.advance(&mut cursor, binding, at)?;
        self.trail.points.push(if found { Point::Candidate(cursor) } else { Point::Exhausted });
        self.trail.next += 1;
        if found || is_new { Ok(found) } else { Err(Stop::NoOutcome) }
    }
}
