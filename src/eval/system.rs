//! A system's initial states, invariants and transitions. The evaluator must follow every choice.

use super::{Evaluator, Outcome, Scope, Stop};
use crate::model::{Action, FailureKind, Orders, System, Value};
use crate::verdict::{Fault, Named};

#[derive(Clone, Debug)]
pub struct Transition {
    /// A position in [`System::actions`]; 0 for an initial state.
    pub action: usize,
    /// The position of the arguments among all the action's tuples, if those are numbered; 0 for a message.
    pub instance: Option<u64>,
    pub arguments: Vec<Value>,
    pub state: Vec<Value>,
    /// How many transitions it counts as.
    pub orders: Orders,
}

/// A stop in an action's guard or body, in `init`, or in a clause that one of their outcomes must meet.
#[derive(Clone, Debug)]
pub struct ActionStop {
    pub stop: Stop,
    pub action: String,
    pub arguments: Named,
}

/// How many outcomes led to states outside the constraints, by action. It is empty if none did.
pub type Cut = Vec<u64>;

/// What to do with each outcome, whose state the frame holds. It is given the instance and the arguments.
type Visit<'v, 'm> = &'v mut dyn FnMut(&mut Evaluator<'m>, Option<u64>, &[Value]) -> Outcome<()>;

/// The same for all actions: it is given the transition without its state, its arguments, and the frame.
type VisitStep<'v, 'm> = &'v mut dyn FnMut(&mut Evaluator<'m>, (usize, Option<u64>), &[Value], Scope) -> Outcome<()>;

/// The same for the outcomes of all `init`s together: it is given their arguments and the frame.
type VisitStart<'v, 'm> = &'v mut dyn FnMut(&mut Evaluator<'m>, &[Value], Scope) -> Outcome<()>;

impl System {
    /// Pairs the arguments of an action, or of all `init`s in turn, with their parameters' names.
    pub fn name_arguments<'a>(&self, actions: impl IntoIterator<Item = &'a Action>, arguments: &[Value]) -> Named {
        let parameters = actions.into_iter().flat_map(|action| &action.parameters);
        parameters.map(|local| self.frame[local.index()].name.clone()).zip(arguments.iter().cloned()).collect()
    }

    pub(super) fn stop_in(&self, action: &Action, arguments: &[Value], stop: Stop) -> ActionStop {
        ActionStop { stop, action: action.name.clone(), arguments: self.name_arguments([action], arguments) }
    }

    /// With the arguments of as many `init`s as there are arguments for.
    pub(super) fn stop_at_start(&self, arguments: &[Value], stop: Stop) -> ActionStop {
        ActionStop { stop, action: "init".into(), arguments: self.name_arguments(&self.inits, arguments) }
    }
}

impl<'m> Evaluator<'m> {
    /// Visits each outcome of the `init`s within the constraints, in order, repeats too. Gives how many were cut.
    pub fn initial_states(&mut self, system: &System, visit: &mut dyn FnMut(Transition)) -> Result<u64, ActionStop> {
        let mut cut = 0;
        self.each_start(system, &mut |this, arguments, at| {
            match this.admits_outcome(system, None, at)? {
                true => visit(this.outcome(system, (0, Some(0)), arguments, at)),
                false => this.trail.orders.add_to(&mut cut),
            }
            Ok(())
        })?;
        Ok(cut)
    }

    /// The state after each of the `init`s, on the first way in which they lead to `goal` with these arguments.
    pub fn stages_of_start(&mut self, system: &System, arguments: &[Value], goal: &[Value]) -> Option<Vec<Vec<Value>>> {
        self.in_frame(&system.frame, &[], |this, at| {
            // Each state that is still to be followed, with the number of `init`s that have run.
            let mut pending = Vec::new();
            let note = |this: &Self, done, pending: &mut Vec<_>| pending.push((done, this.state(system, at).to_vec()));
            this.each_branch(|this| this.run(&system.declarations, at).map(|()| note(this, 0, &mut pending))).ok()?;
            pending.reverse();
            let mut stages = Vec::new();
            while let Some((done, state)) = pending.pop() {
                stages.truncate(done);
                if let Some(init) = system.inits.get(done) {
                    let first: usize = system.inits[..done].iter().map(|init| init.parameters.len()).sum();
                    let (own, earlier) = (arguments.get(first..first + init.parameters.len())?, pending.len());
                    this.restore(&state, at);
                    this.fire_instance(init, (None, own), &state, at, &mut |this, _, _| {
                        note(this, done + 1, &mut pending);
                        Ok(())
                    })
                    .ok()?;
                    pending[earlier..].reverse();
                }
                stages.push(state);
                if done == system.inits.len() && stages[done] == goal {
                    return Some(stages.split_off(1));
                }
            }
            None
        })
    }

    pub fn check_invariants(&mut self, system: &System, state: &[Value]) -> Outcome<()> {
        self.in_frame(&system.frame, state, |this, at| {
            system.invariants.iter().try_for_each(|clause| {
                let fault = || Fault::new(FailureKind::Invariant, clause.span, "an invariant is false");
                this.require(&clause.formula, at, fault).map_err(|stop| stop.in_clause(system, clause.span))
            })
        })
    }

    /// Visits each transition from `state`, in the language's order.
    pub fn transitions(
        &mut self,
        system: &System,
        state: &[Value],
        visit: &mut dyn FnMut(Transition),
    ) -> Result<Cut, ActionStop> {
        let mut cut = Cut::new();
        self.each_step(system, state, &mut |this, label, arguments, at| {
            if this.admits_outcome(system, Some(state), at)? {
                visit(this.outcome(system, label, arguments, at));
            } else {
                cut.resize(system.actions.len(), 0);
                this.trail.orders.add_to(&mut cut[label.0]);
            }
            Ok(())
        })?;
        Ok(cut)
    }

    /// Visits the transitions of the action at this position.
    pub fn transitions_of(
        &mut self,
        system: &System,
        position: usize,
        state: &[Value],
        visit: &mut dyn FnMut(Transition),
    ) -> Result<(), ActionStop> {
        self.in_frame(&system.frame, state, |this, at| {
            this.fire(system, &system.actions[position], state, at, &mut |this, instance, arguments| {
                if this.admits_outcome(system, Some(state), at)? {
                    visit(this.outcome(system, (position, instance), arguments, at));
                }
                Ok(())
            })
        })
    }

    /// Visits each outcome of the `init`s, whatever the system's clauses say.
    pub(super) fn each_start(&mut self, system: &System, visit: VisitStart<'_, 'm>) -> Result<(), ActionStop> {
        self.in_frame(&system.frame, &[], |this, at| {
            let mut so_far: Vec<(Vec<Value>, Vec<Value>)> = Vec::new();
            let declared = this.each_branch(|this| {
                this.run(&system.declarations, at)?;
                if system.inits.is_empty() {
                    return visit(this, &[], at);
                }
                so_far.push((Vec::new(), this.state(system, at).to_vec()));
                Ok(())
            });
            declared.map_err(|stop| system.stop_at_start(&[], stop))?;
            for (position, init) in system.inits.iter().enumerate() {
                for (earlier, state) in std::mem::take(&mut so_far) {
                    let mut failing = None;
                    let result = this.fire(system, init, &state, at, &mut |this, _, own| {
                        let arguments = [&earlier, own].concat();
                        if position + 1 == system.inits.len() {
                            return visit(this, &arguments, at).inspect_err(|_| failing = Some(arguments));
                        }
                        so_far.push((arguments, this.state(system, at).to_vec()));
                        Ok(())
                    });
                    result.map_err(|stopped| match failing {
                        Some(arguments) => system.stop_at_start(&arguments, stopped.stop),
                        None => ActionStop { action: "init".into(), ..stopped },
                    })?;
                }
            }
            Ok(())
        })
    }

    /// Visits each outcome of the actions in `state`, whatever the system's clauses say.
    pub(super) fn each_step(
        &mut self,
        system: &System,
        state: &[Value],
        visit: VisitStep<'_, 'm>,
    ) -> Result<(), ActionStop> {
        self.in_frame(&system.frame, state, |this, at| {
            system.actions.iter().enumerate().try_for_each(|(position, action)| {
                this.fire(system, action, state, at, &mut |this, instance, arguments| {
                    visit(this, (position, instance), arguments, at)
                })
            })
        })
    }

    /// Binds the arguments, and tests the guard.
    pub(super) fn is_enabled(&mut self, action: &Action, arguments: &[Value], at: Scope) -> Outcome<bool> {
        for (local, argument) in action.parameters.iter().zip(arguments) {
            self.set(*local, argument.clone(), at);
        }
        action.guard.as_ref().map_or(Ok(true), |guard| self.truths(guard, at).map(|truths| truths.any))
    }

    pub(super) fn state(&self, system: &System, at: Scope) -> &[Value] {
        &self.slots[at.base..at.base + system.state_len]
    }

    pub(super) fn outcome(
        &self,
        system: &System,
        label: (usize, Option<u64>),
        arguments: &[Value],
        at: Scope,
    ) -> Transition {
        let (action, instance) = label;
        Transition {
            action,
            instance,
            arguments: arguments.to_vec(),
            state: self.state(system, at).to_vec(),
            orders: self.trail.orders,
        }
    }

    fn restore(&mut self, state: &[Value], at: Scope) {
        self.slots[at.base..at.base + state.len()].clone_from_slice(state);
    }

    fn fire(
        &mut self,
        system: &System,
        action: &Action,
        state: &[Value],
        at: Scope,
        visit: Visit<'_, 'm>,
    ) -> Result<(), ActionStop> {
        self.restore(state, at);
        let mut failing = Vec::new();
        let mut attempt = |this: &mut Self, instance, arguments: &[Value]| {
            this.fire_instance(action, (instance, arguments), state, at, visit)
                .inspect_err(|_| failing = arguments.to_vec())
        };
        let fired = match &action.message {
            None => self.each_instance(action, at, &mut attempt),
            Some(message) => self.test(&message.present, at).and_then(|is_present| {
                let arguments: Vec<Value> =
                    if is_present { self.eval_all(&message.arguments, at)? } else { return Ok(()) };
                attempt(self, Some(0), &arguments)
            }),
        };
        fired.map_err(|stop| system.stop_in(action, &failing, stop))
    }

    /// The frame holds `state` before and after.
    fn fire_instance(
        &mut self,
        action: &Action,
        (instance, arguments): (Option<u64>, &[Value]),
        state: &[Value],
        at: Scope,
        visit: Visit<'_, 'm>,
    ) -> Outcome<()> {
        self.tick()?;
        if !self.is_enabled(action, arguments, at)? {
            return Ok(());
        }
        let bulk = state.iter().map(Value::bulk).sum();
        self.each_branch(|this| {
            let ran = this.run(&action.body, at).and_then(|()| visit(this, instance, arguments));
            this.restore(state, at);
            // The visit goes through the whole of the next state.
            ran.and_then(|()| this.spend(bulk))
        })
    }
}
