//! The entries that expand states: which actions go through the sieve, and how they are shared among functions.

use super::states::States;
use super::transition::{Firing, Purpose, Step};
use super::{Mode, Translator, Unit};
use crate::engine::native::ir::{ANY, Num};
use crate::engine::native::machine::Register;
use crate::engine::native::program::Input;
use crate::engine::native::sieve::{Lane, Sieve};
use crate::model::{Action, Formula, Node, System};
use crate::packing::Packing;
use crate::search::Marks;

/// Actions share an entry up to this weight. Cranelift is slow on long functions.
const GROUP_WEIGHT: usize = 3000;
/// All actions together are unrolled to about this many times the budget of one quantifier.
const ACTION_BUDGETS: usize = 16;
/// The sieve takes at least and at most this many instances in all.
const SIFTED: std::ops::Range<usize> = 6..1 << 13;
/// The most weight of an action's guards, all instances together, that is looked into for the sieve.
const MAX_ANALYSED: usize = 1 << 16;
/// A cheap instance that passes the sieve this often costs less when it is tried in every state.
const OFTEN: f64 = 0.4;
/// Up to this many instances each get a list and code of their own, where that pays.
const MAX_SPECIALISED: usize = 8;

#[derive(Clone, Copy)]
pub struct Subject<'m> {
    pub system: &'m System,
    pub packing: &'m Packing,
}

/// Which of a system's programs is made.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Expansion {
    Search,
    /// It inspects nothing, and names each transition.
    Label,
    /// It searches, and names each transition. It is empty if an action is unlabelled.
    Record,
}

/// What the sieve can do for one action.
struct Sifting {
    /// The instances whose guard can hold.
    lanes: Vec<Lane>,
    /// For each step of the guard, whether passing the sieve makes it true.
    decided: Vec<bool>,
}

/// Code for the entries of one of the sieve's lists.
struct Listed {
    list: usize,
    action: usize,
    instances: (i64, i64),
    decided: Vec<bool>,
}

impl<'m> Unit<'m> {
    /// Adds entries that together expand the given states. They keep the system's [counters](System::counters) in the
    /// registers from [`Register::COUNT`] on.
    pub fn expand(&mut self, subject: Subject<'m>, goal: Option<&'m Formula>, expansion: Expansion) {
        let (Subject { system, packing }, labelled) = (subject, expansion == Expansion::Label);
        self.take_states(packing, system.counters());
        if expansion == Expansion::Record {
            self.resources.unlabelled =
                (0..system.actions.len()).filter(|&it| !self.can_record(subject, &system.actions[it])).collect();
            if !self.resources.unlabelled.is_empty() {
                return;
            }
        }
        if !labelled {
            self.listings = Some(Vec::new());
            self.add_refinements(subject);
        }
        let budget = self.budget_of_actions(system);
        let (mut direct, listed) = self.plan(subject, budget, self.tuning.sifts && !labelled);
        if labelled {
            (direct, self.resources.unlabelled) =
                direct.into_iter().partition(|&position| self.can_label(system, &system.actions[position]));
        }
        let purpose = |position| match expansion {
            Expansion::Search => Purpose::Search,
            Expansion::Label => Purpose::Label(position),
            Expansion::Record => Purpose::Record(position),
        };
        let weigh = |this: &mut Self, &position: &usize| {
            let weight = this.instance_weight(system, &system.actions[position], &purpose(position));
            weight.saturating_mul(this.instance_count(system, &system.actions[position])).min(budget + weight)
        };
        for (number, group) in self.groups(direct, weigh).into_iter().enumerate() {
            self.entry(&system.frame, true, |this, states, count| {
                this.mode.muted = labelled;
                this.each_state(packing, states, States::All(count), |this, next, _| {
                    if number == 0 && !labelled {
                        this.inspect(system, goal);
                    }
                    this.budget = budget;
                    group.iter().fold(this.f.int(0), |total, &position| {
                        let firing = this.firing(system, &system.actions[position], next, purpose(position));
                        let firing = this.fire_all(firing);
                        this.unit.note_parameters(system, position, &firing.iterations);
                        let outcomes = this.count_outcomes(&firing, position, system.actions.len());
                        this.f.add(total, outcomes)
                    })
                });
            });
        }
        let weigh =
            |this: &mut Self, it: &Listed| this.instance_weight(system, &system.actions[it.action], &Purpose::Search);
        for group in self.groups(listed, weigh).into_iter().filter(|group| !group.is_empty()) {
            self.entry(&system.frame, true, |this, states, _| {
                for Listed { list, action, instances, decided } in group {
                    this.each_state(packing, states, States::Listed { list, instances }, |this, next, instance| {
                        let firing =
                            this.firing(system, &system.actions[action], next, purpose(action)).knowing(&decided);
                        this.fire_one(&firing, instance);
                        this.count_outcomes(&firing, action, system.actions.len())
                    });
                }
            });
        }
    }

    /// Whether naming its instances leaves the way in which a search goes through them as it is.
    fn can_record(&mut self, Subject { system, packing }: Subject<'m>, action: &'m Action) -> bool {
        let [plain, labelled] = [false, true]
            .map(|labelled| self.iterations(system, Some(packing), action, labelled).map(|it| it.len()).ok());
        plain == labelled
            && self.can_label(system, action)
            && (self.instance_count(system, action) as u64) < i64::MAX as u64
    }

    /// Adds an entry that runs `init` from each of the given states. It counts as if that were the only action.
    pub fn start(&mut self, Subject { system, packing }: Subject<'m>, init: &'m Action) {
        self.take_states(packing, 2);
        self.entry(&system.frame, true, |this, states, count| {
            this.mode.muted = true;
            this.each_state(packing, states, States::All(count), |this, next, _| {
                let firing = this.firing(system, init, next, Purpose::Start);
                let firing = this.fire_all(firing);
                this.count_outcomes(&firing, 0, 1)
            });
        });
    }

    fn take_states(&mut self, packing: &'m Packing, counters: usize) {
        self.resources.input = Input::States { words: packing.words(), is_expanded: true };
        self.work_on(packing);
        self.resources.new_registers(counters);
    }

    /// The weight to which one of the system's actions is unrolled.
    pub(super) fn budget_of_actions(&self, system: &System) -> usize {
        ACTION_BUDGETS * self.tuning.unroll / system.actions.len().max(4)
    }

    /// At least one group, in order.
    fn groups<T>(&mut self, members: Vec<T>, weigh: impl Fn(&mut Self, &T) -> usize) -> Vec<Vec<T>> {
        let (mut groups, mut last, mut total) = (Vec::new(), Vec::new(), 0);
        for member in members {
            let weight = weigh(self, &member);
            if total > 0 && total + weight > GROUP_WEIGHT {
                groups.push(std::mem::take(&mut last));
                total = 0;
            }
            total += weight;
            last.push(member);
        }
        groups.push(last);
        groups
    }

    /// The actions that are tried in every state, and the lists of the others. It also builds the sieve.
    fn plan(&mut self, subject: Subject<'m>, budget: usize, sifts: bool) -> (Vec<usize>, Vec<Listed>) {
        let (mut direct, mut listed, mut lists, mut total) = (Vec::new(), Vec::new(), Vec::new(), 0);
        for (position, action) in subject.system.actions.iter().enumerate() {
            let (count, guard) =
                (self.instance_count(subject.system, action), self.weight_of_all(action.guard.iter().map(Node::Expr)));
            let is_small = count <= SIFTED.end - total && count.saturating_mul(guard) <= MAX_ANALYSED;
            let sifts = sifts
                && is_small
                && self
                    .iterations(subject.system, Some(subject.packing), action, false)
                    .is_ok_and(|all| all.is_empty());
            let Some(Sifting { lanes, decided }) = sifts.then(|| self.sifting(subject, action)).flatten() else {
                direct.push(position);
                continue;
            };
            total += lanes.len();
            // Finding a field by a variable index is dearest in a state of several words, or in a guard's rest.
            let pays = subject.packing.words() > 1 || decided.contains(&false);
            let weight = lanes.len() * self.instance_weight(subject.system, action, &Purpose::Search);
            let specialises = pays && lanes.len() <= MAX_SPECIALISED && weight <= budget;
            for lanes in if specialises { lanes.into_iter().map(|lane| vec![lane]).collect() } else { vec![lanes] } {
                let Some((first, last)) = lanes.first().zip(lanes.last()) else { continue };
                let instances = (first.instance as i64, last.instance as i64);
                listed.push(Listed { list: lists.len(), action: position, instances, decided: decided.clone() });
                lists.push(lanes);
            }
        }
        if total < SIFTED.start {
            return ((0..subject.system.actions.len()).collect(), Vec::new());
        }
        self.resources.sieve = Some(Sieve::new(subject.packing.words(), &lists));
        (direct, listed)
    }

    /// Translates each instance's guard, only to look at it. `None` if the sieve would save nothing.
    fn sifting(&mut self, subject: Subject<'m>, action: &'m Action) -> Option<Sifting> {
        let count = self.instance_count(subject.system, action);
        let mut this = Translator::new(self, &subject.system.frame, Mode { every: true, muted: false, deep: false });
        let (address, steps) = (this.f.parameter(ANY), this.guard_steps(action));
        this.load_state(subject.packing, address);
        let mut sifting = Sifting { lanes: Vec::new(), decided: vec![true; steps.len()] };
        for instance in 0..count as u64 {
            let (lane, _) = this.fragment(|this| this.lane(action, &steps, instance, address, &mut sifting.decided));
            sifting.lanes.extend(lane);
        }
        let chance = sifting.lanes.iter().map(Lane::chance).sum::<f64>() / count as f64;
        let is_cheap = subject.packing.words() == 1 && count <= 64 && !sifting.decided.contains(&false);
        (chance < if is_cheap { OFTEN } else { 1.0 }).then_some(sifting)
    }

    pub(super) fn instance_weight(&mut self, system: &'m System, action: &'m Action, purpose: &Purpose) -> usize {
        let clauses = self.clauses(system, action, purpose);
        let own = self.weight_of_all(action.guard.iter().map(Node::Expr).chain([Node::Stmt(&action.body)]));
        own + self.weight_of_clauses(&clauses) + 4
    }

    /// It saturates, also where the evaluator cannot count them.
    fn instance_count(&mut self, system: &System, action: &Action) -> usize {
        if action.message.is_some() {
            return 1;
        }
        self.evaluator
            .instances(&system.frame, action)
            .ok()
            .and_then(|instances| instances.count)
            .and_then(|count| usize::try_from(count).ok())
            .unwrap_or(usize::MAX)
    }
}

impl<'m> Translator<'_, 'm> {
    /// The atoms of the guard's steps, up to the first that has an effect. `None` if one before that is false.
    fn lane(
        &mut self,
        action: &'m Action,
        steps: &[Step<'m>],
        instance: u64,
        address: Num,
        decided: &mut [bool],
    ) -> Option<Lane> {
        let (number, mut atoms, mut exact) = (self.f.int(instance as i64), Vec::new(), Vec::new());
        self.bind_parameters(action, number);
        for step in steps {
            let truth = self.step(step);
            if !self.f.code.is_empty() {
                break;
            }
            if truth.constant() == Some(0) {
                return None;
            }
            exact.push(self.f.atoms(truth.node, address.node, &mut atoms));
            self.f.assume(truth, true);
        }
        exact.resize(steps.len(), false);
        decided.iter_mut().zip(exact).for_each(|(decided, exact)| *decided &= exact);
        Some(Lane { instance, atoms })
    }

    fn inspect(&mut self, system: &'m System, goal: Option<&'m Formula>) {
        system.invariants.iter().for_each(|clause| self.assert(&clause.formula));
        if let Some(goal) = goal {
            let found = self.holds(goal);
            self.when(found, |this| this.mark(Marks::FOUND));
        }
    }

    /// Adds to the counters of one of so many actions, and gives a number that is 0 if it has no outcome.
    fn count_outcomes(&mut self, firing: &Firing<'m>, action: usize, actions: usize) -> Num {
        let taken = self.f.get(firing.taken, ANY);
        let taken = self.add_to_counter(firing, Register::COUNT + action, taken);
        if firing.system.constraints.is_empty() {
            return taken;
        }
        let cut = self.f.get(firing.cut, ANY);
        let cut = self.add_to_counter(firing, Register::COUNT + actions + action, cut);
        self.f.add(taken, cut)
    }
}
