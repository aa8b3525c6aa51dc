//! One action in one state: its instances and its guard.

use super::clauses::Clauses;
use super::command::Targets;
use super::flow::CHEAP;
use super::iteration::SetIteration;
use super::refinement::Comparison;
use super::value::Val;
use super::walk::{Item, Source};
use super::{STATE, Translator};
use crate::analysis::{is_plain, tests_of_state};
use crate::base::stack::deeper;
use crate::engine::native::ir::{Num, Op, Var};
use crate::eval::is_tested_first;
use crate::model::{Action, Expr, Local, Message, Node, System, conjuncts};

/// A part of what enables an action.
pub enum Step<'m> {
    Test(&'m Expr),
    /// Binds the parameters to the oldest message's arguments.
    Receive(&'m [Local], &'m [Expr]),
}

/// The steps of a guard and the loops over sets that are still to come.
type Rest<'r, 'm> = (&'r [(Step<'m>, bool)], &'r [SetIteration<'m>]);

/// What the outcomes of an action are wanted for.
#[derive(Clone)]
pub enum Purpose {
    /// Their states are written, but for those that equal the source.
    Search,
    /// All are written, each with its label. This is the action's position.
    Label(usize),
    /// The same, but for a search. The high half of the action's word is the source's position.
    Record(usize),
    /// It is an `init`. All are written.
    Start,
    /// It is an action of a refined system.
    Compare(Box<Comparison>),
}

impl Purpose {
    pub fn is_labelled(&self) -> bool {
        matches!(self, Self::Label(_) | Self::Record(_))
    }
}

impl<'m> Step<'m> {
    fn test(&self) -> Option<&'m Expr> {
        if let Self::Test(formula) = self { Some(formula) } else { None }
    }
}

/// An action while it is translated.
pub struct Firing<'m> {
    pub system: &'m System,
    pub action: &'m Action,
    pub purpose: Purpose,
    /// Each with whether it is already known to hold.
    guard: Vec<(Step<'m>, bool)>,
    /// The parameters that do not go through their whole types.
    pub iterations: Vec<SetIteration<'m>>,
    pub clauses: Clauses<'m>,
    /// The variables of the state that the body may change: [`STATE`], and those that are not parts of it.
    pub targets: Targets,
    pub before: Val,
    /// The address of the next record.
    pub next: Var,
    /// How many transitions there have been, and how many outcomes were cut.
    pub taken: Var,
    pub cut: Var,
}

impl Firing<'_> {
    /// For each step of the guard, whether it is known to hold.
    pub fn knowing(mut self, decided: &[bool]) -> Self {
        self.guard.iter_mut().zip(decided).for_each(|(step, decided)| step.1 = *decided);
        self
    }
}

impl<'m> Translator<'_, 'm> {
    /// The parts of a guard that chooses run once for each outcome of the earlier ones. So only those before its first
    /// effect are steps, and then it runs as a whole.
    pub(super) fn guard_steps(&mut self, action: &'m Action) -> Vec<Step<'m>> {
        let receive = |message: &'m Message| {
            [Step::Test(&message.present), Step::Receive(&action.parameters, &message.arguments)]
        };
        let model = self.unit.job.model;
        let parts = |guard| match self.branches(Node::Expr(guard)) {
            true => conjuncts(guard).into_iter().take_while(|part| is_plain(model, part)).chain([guard]).collect(),
            false => conjuncts(guard),
        };
        action.message.iter().flat_map(receive).chain(action.guard.iter().flat_map(parts).map(Step::Test)).collect()
    }

    pub(super) fn firing(&mut self, system: &'m System, action: &'m Action, next: Var, purpose: Purpose) -> Firing<'m> {
        let (targets, clauses) =
            (self.targets_with_state(&[&action.body]), self.unit.clauses(system, action, &purpose));
        for &(old, variable) in &clauses.olds {
            let value = self.local(variable);
            self.bind(old, value);
        }
        let guard = self.guard_steps(action).into_iter().map(|step| (step, false)).collect();
        let zero = self.f.int(0);
        let (before, taken, cut) = (self.local(STATE), self.f.var_of(zero), self.f.var_of(zero));
        Firing { system, action, purpose, guard, iterations: Vec::new(), clauses, targets, before, next, taken, cut }
    }

    /// Each parameter's values, unless a message gives them. Those that are `skipped` count as having one.
    fn parameters(&mut self, action: &'m Action, skipped: &[Local]) -> Option<Vec<(i64, Item<'m>)>> {
        let own = action.parameters.iter().filter(|_| action.message.is_none());
        let numbered = |local: &Local| match skipped.contains(local) {
            true => Some((1, Item::Offset(0))),
            false => self.tuples([self.type_of(*local)].into_iter())?.pop(),
        };
        own.map(numbered).collect()
    }

    pub(super) fn fire_all(&mut self, mut firing: Firing<'m>) -> Firing<'m> {
        let is_labelled = firing.purpose.is_labelled();
        match self.unit.iterations(firing.system, self.scope.packing, firing.action, is_labelled) {
            Ok(iterations) => firing.iterations = iterations,
            Err(stop) => {
                self.stop_with(stop);
                return firing;
            }
        }
        let unnumbered: Vec<_> = firing.iterations.iter().filter(|_| !is_labelled).map(|it| it.parameter).collect();
        let Some(parameters) = self.parameters(firing.action, &unnumbered) else { return firing };
        let count = parameters.iter().fold(1_i64, |count, part| part.0.saturating_mul(count));
        let tests = tests_of_state(self.unit.job.model, firing.action);
        if count == i64::MAX {
            // The evaluator says that there are too many.
            self.fail_here();
        } else if is_tested_first(count as u64) && !tests.is_empty() {
            let (always, zero) = (self.f.bool(true), self.f.int(0));
            let passes = tests.into_iter().fold(always, |all, test| self.and_then(all, |this| this.can_be(test, true)));
            self.when(passes, |this| this.instances(&firing, &parameters, zero));
        } else {
            let zero = self.f.int(0);
            self.instances(&firing, &parameters, zero);
        }
        firing
    }

    pub(super) fn fire_one(&mut self, firing: &Firing<'m>, instance: Num) {
        self.bind_parameters(firing.action, instance);
        self.instances(firing, &[], instance);
    }

    pub(super) fn bind_parameters(&mut self, action: &'m Action, instance: Num) {
        let Some(parameters) = self.parameters(action, &[]) else { return };
        let values = self.item(&Item::Digits(None, parameters), instance).into_parts();
        action.parameters.iter().zip(values).for_each(|(&local, value)| self.bind(local, value));
    }

    /// Goes through the values of these first parameters, the last outermost.
    fn instances(&mut self, firing: &Firing<'m>, parameters: &[(i64, Item<'m>)], instance: Num) {
        let Some(((count, item), inner)) = parameters.split_last() else {
            let always = self.f.bool(true);
            return self.guarded(always, (&firing.guard, &firing.iterations), firing, instance);
        };
        let is_iterated =
            |position: usize| firing.iterations.iter().any(|it| it.parameter == firing.action.parameters[position]);
        if is_iterated(inner.len()) {
            let instance = self.f.with(Op::Multiply, instance, *count);
            return self.instances(firing, inner, instance);
        }
        let counts = inner.iter().enumerate().filter(|&(position, _)| !is_iterated(position)).map(|(_, part)| part.0);
        let weight = self.unit.instance_weight(firing.system, firing.action, &firing.purpose);
        let weight = counts.fold(weight, |weight, count| weight.saturating_mul(count as usize));
        let numbers = Source::counted(self, *count, Item::Offset(0));
        self.each(&numbers, weight, &mut |this, number| {
            let (value, shifted) = (this.item(item, number.num()), this.f.with(Op::Multiply, instance, *count));
            this.bind(firing.action.parameters[inner.len()], value);
            let instance = this.f.add(shifted, number.num());
            this.instances(firing, inner, instance);
        });
    }

    /// The instance's number, in which an iterated parameter has counted as its type's first value so far.
    fn with_argument(&mut self, parameter: Local, firing: &Firing<'m>, instance: Num) -> Num {
        if !firing.purpose.is_labelled() {
            return instance;
        }
        let faster = firing.action.parameters.iter().take_while(|&&local| local != parameter);
        let types: Vec<_> = faster.map(|&local| self.type_of(local)).collect();
        let stride = self.unit.evaluator.size_of_all(types).expect("the instances have been counted");
        let (value, layout) = (self.local(parameter), self.unit.ranked_layout(self.type_of(parameter)));
        let rank = self.rank(value, &layout.expect("only a parameter with ranks is iterated under labels"));
        let offset = self.f.with(Op::Multiply, rank, stride as i64);
        self.f.add(instance, offset)
    }

    pub(super) fn step(&mut self, step: &Step<'m>) -> Num {
        match *step {
            Step::Test(formula) => self.can_be(formula, true),
            Step::Receive(parameters, arguments) => {
                let values = self.exprs(arguments);
                parameters.iter().zip(values).for_each(|(&local, value)| self.bind(local, value));
                self.f.bool(true)
            }
        }
    }

    /// Takes the transition if `enabled` and the rest of the guard hold. Cheap steps are joined without a branch.
    fn guarded(&mut self, enabled: Num, (guard, iterations): Rest<'_, 'm>, firing: &Firing<'m>, instance: Num) {
        let (enabled, position) = (self.f.fresh(enabled), firing.guard.len() - guard.len());
        if enabled.constant() == Some(0) {
            return;
        }
        if let Some((&iteration, later)) = iterations.split_first().filter(|(first, _)| first.step == position) {
            let each = &mut |this: &mut Self| {
                let (always, instance) = (this.f.bool(true), this.with_argument(iteration.parameter, firing, instance));
                this.guarded(always, (guard, later), firing, instance);
            };
            let steps = (position..later.first().map_or(usize::MAX, |next| next.step)).zip(guard);
            let tests = steps.filter(|(at, _)| iteration.replaces != Some(*at)).map_while(|(_, (step, _))| step.test());
            return self.when(enabled, |this| this.iterate_set(iteration, &Vec::from_iter(tests.clone()), each));
        }
        let Some(((step, decided), rest)) = guard.split_first() else {
            return self.take_transition(enabled, firing, instance);
        };
        let rest = (rest, iterations);
        if firing.iterations.iter().any(|iteration| iteration.replaces == Some(position)) {
            return self.guarded(enabled, rest, firing, instance);
        }
        let (truth, code) = self.assuming(enabled, true, |this| this.step(step));
        let both = if *decided && matches!(step, Step::Test(_)) {
            if code.is_empty() && enabled.constant().is_some() {
                self.f.assume(truth, true);
            }
            enabled
        } else if self.f.is_cheap(&code, &[truth], CHEAP) {
            self.f.predicate(enabled, code);
            self.f.and(enabled, truth)
        } else {
            let ((), code) = self.extend(code, |this| {
                this.f.assume(enabled, true);
                this.guarded(truth, rest, firing, instance);
            });
            return self.f.branch(enabled, code, Default::default());
        };
        deeper(|| self.guarded(both, rest, firing, instance));
    }
}
