//! The entries that work on packed states: invariants, actions and formulas.
//!
//! Invariant: after a test of the output's room, each place in the code writes at most one record before the next
//! test, and the machine keeps room for one from every place.

use super::expression::conjuncts;
use super::flow::CHEAP;
use super::value::Val;
use super::walk::{Item, Source};
use super::{Mode, STATE, Scope, Translator, Unit};
use crate::jit::form::{Form, is_small};
use crate::jit::ir::{ANY, Num, Op, Var};
use crate::jit::machine::Register;
use crate::model::{Action, Expr, Formula, Frame, Local, Node, System, Value};
use crate::packing::{HANDLE_BITS, Layout, Packing, Shape};
use crate::search::Marks;

/// Actions share an entry up to this weight. Cranelift is slow on long functions.
const GROUP_WEIGHT: usize = 3000;
/// All actions together are unrolled to about this many times the budget of one quantifier.
const ACTION_BUDGETS: usize = 16;
/// A transition of at most this many operations is written whether or not it is enabled, to save a branch.
const CHEAP_BODY: usize = 24;

#[derive(Clone, Copy)]
pub struct Subject<'m> {
    pub system: &'m System,
    pub packing: &'m Packing,
}

/// Where and how transitions are written.
#[derive(Clone, Copy)]
struct Output {
    next: Var,
    /// How many transitions the action at hand has had in this state.
    taken: Var,
    /// With an action's position, each record ends in its label, and none is left out.
    label: Option<usize>,
}

impl<'m> Unit<'m> {
    /// Adds entries that together expand the given states. They count transitions in the registers from
    /// [`Register::COUNT`] on, one for each action.
    pub fn expand(&mut self, subject: Subject<'m>, goal: Option<&'m Formula>, labelled: bool) {
        let Subject { system, packing } = subject;
        self.resources.new_registers(system.actions.len());
        let budget = ACTION_BUDGETS * self.tuning.unroll / system.actions.len().max(4);
        let mut groups = vec![(0, Vec::new())];
        for (position, action) in system.actions.iter().enumerate() {
            let weight = self.action_weight(system, action).min(budget + self.instance_weight(action));
            match groups.last_mut() {
                Some((total, group)) if group.is_empty() || *total + weight <= GROUP_WEIGHT => {
                    *total += weight;
                    group.push(position);
                }
                _ => groups.push((weight, vec![position])),
            }
        }
        for (number, (_, group)) in groups.iter().enumerate() {
            self.entry(&system.frame, true, |this, states, count| {
                this.mode.muted = labelled;
                this.each_state(packing, states, count, |this, next| {
                    if number == 0 && !labelled {
                        this.inspect(system, goal);
                    }
                    this.budget = budget;
                    group.iter().fold(this.f.int(0), |total, &position| {
                        let zero = this.f.int(0);
                        let output = Output { next, taken: this.f.var_of(zero), label: labelled.then_some(position) };
                        this.fire(&system.actions[position], output);
                        let taken = this.f.get(output.taken, ANY);
                        this.add_to(Register::COUNT + position, taken);
                        this.f.add(total, taken)
                    })
                });
            });
        }
    }

    /// Adds an entry that writes a word for each state and formula: 0 if it is false, 1 if true, 2 if it fails.
    pub fn evaluate(&mut self, subject: Subject<'m>, formulas: &[&'m Formula]) {
        self.resources.slack += formulas.len();
        self.entry(&subject.system.frame, true, |this, states, count| {
            this.each_state(subject.packing, states, count, |this, next| {
                let address = this.f.get(next, ANY);
                for (position, formula) in formulas.iter().enumerate() {
                    let answer = |this: &mut Translator<'_, 'm>| {
                        let holds = this.holds(formula);
                        this.f.store(address, position, holds);
                    };
                    this.catch(answer, |this| {
                        this.notify(&[], |machine, _| machine.recover());
                        let fails = this.f.int(2);
                        this.f.store(address, position, fails);
                    });
                }
                let after = this.f.with(Op::Add, address, 8 * formulas.len() as i64);
                this.f.set(next, after);
                this.f.int(0)
            });
        });
    }

    fn instance_weight(&mut self, action: &'m Action) -> usize {
        self.weight_of_all(action.guard.iter().map(Node::Expr).chain([Node::Stmt(&action.body)])) + 4
    }

    /// The weight of all instances, unrolled.
    fn action_weight(&mut self, system: &System, action: &'m Action) -> usize {
        action.parameters.iter().filter(|_| action.message.is_none()).fold(
            self.instance_weight(action),
            |weight, local| {
                let count = self.layouts.of(&system.frame[local.index()].ty).and_then(|layout| layout.count());
                weight.saturating_mul(count.unwrap_or(u64::MAX) as usize)
            },
        )
    }
}

impl<'m> Translator<'_, 'm> {
    /// Runs `work` on each state. It gets the output's next address, and gives the number of transitions.
    fn each_state(&mut self, packing: &'m Packing, states: Num, count: Num, work: impl FnOnce(&mut Self, Var) -> Num) {
        let (first, last) = (self.f.int(0), self.f.with(Op::Subtract, count, 1));
        let mut work = Some(work);
        self.each(&Source::Numbered(first, last, Item::Offset(0)), usize::MAX, &mut |this, index| {
            let (index, work) = (index.num(), work.take().expect("a loop's body is translated once"));
            this.trips = 1;
            let succeed = |this: &mut Self| {
                let next = this.register(Register::Output, ANY);
                let next = this.f.var_of(next);
                this.make_room(next);
                let offset = this.f.with(Op::Multiply, index, 8 * packing.words() as i64);
                let address = this.f.add(states, offset);
                this.load_state(packing, address);
                let (taken, next) = (work(this, next), this.f.get(next, ANY));
                this.set_register(Register::Output, next);
                this.count_for(index, taken);
            };
            this.catch(succeed, |this| {
                this.notify(&[], |machine, _| machine.recover());
                this.mark(Marks::FAILS);
                let one = this.f.int(1);
                this.count_for(index, one);
            });
            let marks = this.register(Register::Marks, ANY);
            let is_marked = this.f.with(Op::NotEqual, marks, 0);
            this.rarely(is_marked, |this| {
                this.notify(&[Val::Int(index)], |machine, words| {
                    machine.record_mark(words[0] as u32);
                    Ok(())
                });
            });
        });
    }

    /// Adds to what tells whether the state is a deadlock.
    fn count_for(&mut self, index: Num, taken: Num) {
        let (counts, offset) = (self.register(Register::Counts, ANY), self.f.with(Op::ShiftLeft, index, 3));
        let address = self.f.add(counts, offset);
        let old = self.f.load(address, 0, ANY);
        let new = self.f.add(old, taken);
        self.f.store(address, 0, new);
    }

    fn make_room(&mut self, next: Var) {
        let (address, end) = (self.f.get(next, ANY), self.register(Register::OutputEnd, ANY));
        let is_full = self.f.binary(Op::Less, end, address);
        self.rarely(is_full, |this| {
            this.set_register(Register::Output, address);
            this.notify(&[], |machine, _| machine.grow_output());
            let moved = this.register(Register::Output, ANY);
            this.f.set(next, moved);
        });
    }

    fn load_state(&mut self, packing: &'m Packing, address: Num) {
        let words = Shape::Table { keys: None, length: packing.words(), element: Layout::int(i64::MIN, i64::MAX) };
        let layout = Layout::new(words).expect("a state is small enough to be flat");
        let mut bits = self.frozen(address, packing.words());
        if is_small(layout.bits()) {
            bits = self.copy(&bits, layout.bits());
        }
        self.scope.packing = Some(packing);
        for (local, field) in (0..).map(Local).zip(packing.fields()).filter(|(_, field)| field.layout.is_none()) {
            let offset = self.f.size(field.offset);
            let handle = Val::Int(self.read_at(&bits, offset, HANDLE_BITS));
            let value = self.compute(&[handle], Form::Boxed, |_, values| Ok(packing.value(values[0].as_int() as u64)));
            self.bind(local, value);
        }
        self.bind(STATE, Val::Flat(layout, bits));
    }

    fn inspect(&mut self, system: &'m System, goal: Option<&'m Formula>) {
        system.invariants.iter().for_each(|clause| self.assert(&clause.formula));
        if let Some(goal) = goal {
            let found = self.holds(goal);
            self.when(found, |this| this.mark(Marks::FOUND));
        }
    }

    /// Whether no outcome of a formula of the state is false. What it prints is dropped.
    fn holds(&mut self, formula: &'m Formula) -> Num {
        let scope = self.state_scope(&formula.frame);
        let refuted = self.in_scope(scope, Mode { muted: true, ..self.mode }, |this| this.can_be(&formula.body, false));
        self.f.not(refuted)
    }

    fn state_scope(&self, frame: &'m Frame) -> Scope<'m> {
        let variables = self.scope.packing.map_or(0, |packing| packing.fields().len());
        let of_state = self.scope.locals.iter().filter(|(local, _)| **local == STATE || local.index() < variables);
        Scope {
            frame,
            locals: of_state.map(|(local, value)| (*local, value.clone())).collect(),
            packing: self.scope.packing,
        }
    }

    fn fire(&mut self, action: &'m Action, output: Output) {
        let zero = self.f.int(0);
        let Some(message) = &action.message else {
            let types: Vec<_> = action.parameters.iter().map(|&local| self.type_of(local)).collect();
            let Some(parameters) = self.tuples(types.into_iter()) else { return };
            if parameters
                .iter()
                .try_fold(1_i64, |count, part| count.checked_mul(part.0))
                .is_none_or(|count| count == i64::MAX)
            {
                // The evaluator says that there are too many.
                return self.fail_here();
            }
            return self.instances(action, &parameters, zero, output);
        };
        let present = self.test(&message.present);
        self.when(present, |this| {
            let arguments = this.exprs(&message.arguments);
            action.parameters.iter().zip(arguments).for_each(|(&local, argument)| this.bind(local, argument));
            this.instances(action, &[], zero, output);
        });
    }

    /// Goes through the values of these first parameters, the last outermost.
    fn instances(&mut self, action: &'m Action, parameters: &[(i64, Item<'m>)], instance: Num, output: Output) {
        let Some(((count, item), inner)) = parameters.split_last() else {
            let always = self.f.bool(true);
            return match &action.guard {
                Some(guard) if self.branches(Node::Expr(guard)) => {
                    let enabled = self.can_be(guard, true);
                    self.provided(enabled, &[], action, instance, output);
                }
                guard => {
                    self.provided(always, &guard.as_ref().map_or_else(Vec::new, conjuncts), action, instance, output)
                }
            };
        };
        let step = self.unit.instance_weight(action);
        let weight = inner.iter().fold(step, |weight, (count, _)| weight.saturating_mul(*count as usize));
        let numbers = Source::counted(self, *count, Item::Offset(0));
        self.each(&numbers, weight, &mut |this, number| {
            let (value, shifted) = (this.item(item, number.num()), this.f.with(Op::Multiply, instance, *count));
            this.bind(action.parameters[inner.len()], value);
            let instance = this.f.add(shifted, number.num());
            this.instances(action, inner, instance, output);
        });
    }

    /// Takes the transition if `enabled` and the rest of the guard hold. Cheap parts are joined without a branch.
    fn provided(&mut self, enabled: Num, guard: &[&'m Expr], action: &'m Action, instance: Num, output: Output) {
        if self.f.fresh(enabled).constant() == Some(0) {
            return;
        }
        let Some((&next, rest)) = guard.split_first() else {
            return self.take_transition(enabled, action, instance, output);
        };
        let (truth, code) = self.assuming(enabled, true, |this| this.test(next));
        if self.f.is_cheap(&code, &[truth], CHEAP) {
            self.f.predicate(enabled, code);
            let both = self.f.and(enabled, truth);
            return crate::jit::with_stack(|| self.provided(both, rest, action, instance, output));
        }
        let ((), code) = self.extend(code, |this| {
            this.f.assume(enabled, true);
            this.provided(truth, rest, action, instance, output);
        });
        self.f.branch(enabled, code, Default::default());
    }

    fn take_transition(&mut self, enabled: Num, action: &'m Action, instance: Num, output: Output) {
        let always = self.f.bool(true);
        if self.branches(Node::Stmt(&action.body)) {
            return self.when(enabled, |this| {
                this.each_branch(true, |this| {
                    let (successor, changed) = this.successor(action, output);
                    this.emit(&successor, always, changed, instance, output);
                });
            });
        }
        let ((successor, changed), code) = self.assuming(enabled, true, |this| this.successor(action, output));
        if !successor.form().is_indirect() {
            let words = self.registers_of(&successor);
            if self.f.is_cheap(&code, &words, CHEAP_BODY) {
                self.f.predicate(enabled, code);
                return self.emit(&successor, enabled, changed, instance, output);
            }
        }
        let ((), code) = self.extend(code, |this| this.emit(&successor, always, changed, instance, output));
        self.f.branch(enabled, code, Default::default());
    }

    /// The state after the body, and whether it is to be written.
    fn successor(&mut self, action: &'m Action, output: Output) -> (Val, Num) {
        let packing = self.scope.packing.expect("a state is loaded");
        let (before, mut targets) = (self.local(STATE), self.targets(&action.body));
        targets.outer.retain(|&local| local != STATE);
        let handles = targets.outer.clone();
        targets.outer.push(STATE);
        let after = self.aside(&targets, |this| {
            for &local in &targets.outer {
                let value = this.local(local);
                let value = this.own(value);
                this.bind(local, value);
            }
            this.run(&action.body);
            let mut bits = this.local(STATE).bits().clone();
            for (local, field) in
                handles.iter().filter_map(|local| Some((*local, packing.fields().get(local.index())?)))
            {
                let (value, offset) = (this.local(local), this.f.size(field.offset));
                let intern = |_: &mut _, values: &[Value]| Ok(Value::Int(packing.handle(&values[0]) as i64));
                let handle = this.compute(&[value], Form::Int((0, u32::MAX.into())), intern);
                this.write(&mut bits, offset, HANDLE_BITS, handle.num());
            }
            bits
        });
        let Val::Flat(layout, before) = before else { unreachable!("a state is flat") };
        let changed =
            if output.label.is_some() { self.f.bool(true) } else { self.bits_differ(&before, &after, layout.bits()) };
        (Val::Flat(layout, after), changed)
    }

    fn emit(&mut self, successor: &Val, enabled: Num, changed: Num, instance: Num, output: Output) {
        let words = successor.form().words();
        let record = words + if output.label.is_some() { 2 } else { 0 };
        self.unit.resources.slack += record;
        if self.trips > 1 {
            self.make_room(output.next);
        }
        let address = self.f.get(output.next, ANY);
        self.store_bits(address, successor.bits(), 64 * words);
        if let Some(action) = output.label {
            let action = self.f.size(action);
            self.f.store(address, words, action);
            self.f.store(address, words + 1, instance);
        }
        let kept = self.f.and(enabled, changed);
        let step = self.f.with(Op::Multiply, kept, 8 * record as i64);
        let after = self.f.add(address, step);
        self.f.set(output.next, after);
        self.f.increase(output.taken, enabled);
    }
}
