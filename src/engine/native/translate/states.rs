//! Loops over packed states, and formulas of a state.
//!
//! Invariant: after a test of the output's room, each place in the code writes at most one record before the next
//! test, and the machine keeps room for one from every place.

use super::lists::overflowed;
use super::value::Val;
use super::{Mode, STATE, Scope, Subject, Translator, Unit};
use crate::engine::native::form::{Form, is_small};
use crate::engine::native::ir::{ANY, Bounds, Num, Op, Var};
use crate::engine::native::machine::Register;
use crate::engine::native::program::Input;
use crate::engine::native::sieve::{INDEX_BITS, MAX_STATES};
use crate::model::{Formula, Local};
use crate::packing::{Layout, Packing, Shape};
use crate::search::Marks;

/// What a loop over states keeps in memory.
#[derive(Clone, Copy)]
enum Saved {
    Position,
    End,
    States,
}

/// Which of an entry's states a loop takes.
#[derive(Clone, Copy)]
pub enum States {
    /// There are this many.
    All(Num),
    /// Those in a list of the sieve, each with an instance.
    Listed { list: usize, instances: Bounds },
}

impl<'m> Unit<'m> {
    /// Adds an entry that writes a word for each state and formula: 0 if it is false, 1 if true, 2 if it fails.
    pub fn evaluate(&mut self, subject: Subject<'m>, formulas: &[&'m Formula]) {
        self.resources.input = Input::States { words: subject.packing.words(), is_expanded: false };
        self.work_on(subject.packing);
        self.resources.slack += formulas.len();
        self.entry(&subject.system.frame, true, |this, states, count| {
            this.each_state(subject.packing, states, States::All(count), |this, next, _| {
                let address = this.f.get(next, ANY);
                for (position, formula) in formulas.iter().enumerate() {
                    let answer = |this: &mut Translator<'_, 'm>| {
                        let holds = this.holds(formula);
                        this.f.store(address, position, holds);
                    };
                    this.catch(answer, |this| {
                        this.host_effect(&[], |machine, _| machine.recover());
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
}

impl<'m> Translator<'_, 'm> {
    /// Runs `work` on each state. It gets the output's next address and the instance, and gives the number of
    /// transitions. Callers pass few states at a time, so this loop does not look for a cutoff.
    ///
    /// A failure or a full output leaves the loop, which an outer one starts again from memory. With no call in it, the
    /// inner loop need not save its registers.
    pub(super) fn each_state(
        &mut self,
        packing: &'m Packing,
        address: Num,
        states: States,
        work: impl FnOnce(&mut Self, Var, Num) -> Num,
    ) {
        const POSITIONS: Bounds = (0, u32::MAX as i64);
        let ((first, end), saved) = (self.extent(states), self.f.slot(3));
        for (word, value) in [(Saved::Position, first), (Saved::End, end), (Saved::States, address)] {
            self.f.store(saved, word as usize, value);
        }
        self.repeat(1, |this, done| {
            let output = this.register(Register::Output, ANY);
            let output = this.f.var_of(output);
            this.make_room(output);
            let first = this.f.load(saved, Saved::Position as usize, POSITIONS);
            let place = this.f.var_of(first);
            let round = |this: &mut Self, pause| {
                let position = this.f.get(place, POSITIONS);
                // Reading these in each round leaves two more registers to the work.
                let [end, address] = [Saved::End, Saved::States].map(|word| this.f.load(saved, word as usize, ANY));
                let ended = this.f.equal(position, end);
                this.f.break_if(ended, done);
                let (_, is_full) = this.next_address(output);
                this.f.break_if(is_full, pause);
                let (index, instance) = this.state_at(states, position);
                let offset = this.f.with(Op::Multiply, index, 8 * packing.words() as i64);
                let address = this.f.add(address, offset);
                this.with_marks(index, |this| {
                    this.state_index = index;
                    this.load_state(packing, address);
                    let (taken, next) = (work(this, output, instance), this.f.get(output, ANY));
                    this.set_register(Register::Output, next);
                    this.count_for(index, taken);
                });
                let after = this.f.with(Op::Add, position, 1);
                this.f.set(place, after);
            };
            let go_on = |this: &mut Self| {
                this.repeat(1, round);
                let position = this.f.get(place, POSITIONS);
                this.f.store(saved, Saved::Position as usize, position);
            };
            this.catch(go_on, |this| {
                let position = this.f.get(place, POSITIONS);
                let ((index, _), after) = (this.state_at(states, position), this.f.with(Op::Add, position, 1));
                this.f.store(saved, Saved::Position as usize, after);
                this.with_marks(index, |this| {
                    this.host_effect(&[], |machine, _| machine.recover());
                    this.mark(Marks::FAILS);
                    let one = this.f.int(1);
                    this.count_for(index, one);
                });
            });
        });
    }

    /// The first position and the one after the last.
    fn extent(&mut self, states: States) -> (Num, Num) {
        match states {
            States::All(count) => (self.f.int(0), count),
            States::Listed { list, .. } => {
                let start = self.unit.resources.sieve.as_ref().expect("a list has a sieve").start(list);
                let ends = self.register(Register::ListEnds, ANY);
                (self.f.size(start), self.f.load(ends, list, ANY))
            }
        }
    }

    /// The state's index and the instance.
    fn state_at(&mut self, states: States, position: Num) -> (Num, Num) {
        let States::Listed { instances, .. } = states else { return (position, self.f.int(0)) };
        let (entries, offset) = (self.register(Register::ListEntries, ANY), self.f.with(Op::ShiftLeft, position, 2));
        let address = self.f.add(entries, offset);
        let entry = self.f.load_half(address, (0, (instances.1 + 1) * MAX_STATES as i64 - 1));
        let instance = self.f.with(Op::ShiftRight, entry, INDEX_BITS as i64);
        (self.f.with(Op::And, entry, MAX_STATES as i64 - 1), self.f.within(instance, instances))
    }

    /// Runs `work` on the state at `index`, and then records the marks that it has set.
    fn with_marks(&mut self, index: Num, work: impl FnOnce(&mut Self)) {
        let ((), code) = self.fragment(work);
        let may_mark = code.may_store(self.registers, Register::Marks as usize);
        self.f.append(code);
        if !may_mark {
            return;
        }
        let marks = self.register(Register::Marks, ANY);
        let is_marked = self.f.with(Op::NotEqual, marks, 0);
        self.rarely(is_marked, |this| {
            this.host_effect(&[Val::Int(index)], |machine, words| {
                machine.record_mark(words[0] as u32);
                Ok(())
            });
        });
    }

    /// Notes that the state is no deadlock, unless `taken` is 0.
    fn count_for(&mut self, index: Num, taken: Num) {
        if taken.constant() == Some(0) {
            return;
        }
        let (counts, offset) = (self.register(Register::Counts, ANY), self.f.with(Op::ShiftLeft, index, 3));
        let address = self.f.add(counts, offset);
        // With no transition the 1 goes to a register that nobody reads, which saves a branch.
        let (any, one) = (self.f.with(Op::NotEqual, taken, 0), self.f.int(1));
        let elsewhere = self.f.with(Op::Add, self.registers, 8 * Register::Sink as i64);
        let address = self.f.select(any, address, elsewhere);
        self.f.store(address, 0, one);
    }

    /// The output's next address, and whether the output is full.
    fn next_address(&mut self, next: Var) -> (Num, Num) {
        let (address, end) = (self.f.get(next, ANY), self.register(Register::OutputEnd, ANY));
        (address, self.f.binary(Op::Less, end, address))
    }

    pub(super) fn make_room(&mut self, next: Var) {
        let (address, is_full) = self.next_address(next);
        self.rarely(is_full, |this| {
            this.set_register(Register::Output, address);
            this.host_effect(&[], |machine, _| machine.grow_output());
            let moved = this.register(Register::Output, ANY);
            this.f.set(next, moved);
        });
    }

    pub(super) fn load_state(&mut self, packing: &'m Packing, address: Num) {
        let words = Shape::Table { keys: None, length: packing.words(), element: Layout::int(i64::MIN, i64::MAX) };
        let layout = Layout::new(words).expect("a state is small enough to be flat");
        let mut bits = self.frozen(address, packing.words());
        if is_small(layout.bits()) {
            bits = self.copy(&bits, layout.bits());
        }
        self.scope.packing = Some(packing);
        for (local, field) in (0..).map(Local).zip(packing.fields()) {
            let Some(boxed) = &field.boxed else { continue };
            let offset = self.f.size(field.offset);
            let packed = self.part_at(&bits, offset, &boxed.carrier());
            let value = self.host_call(&[packed], &Form::Boxed, move |machine, words| {
                let value = boxed.read(words, 0);
                machine.spend_on([&value].into_iter())?;
                *machine.boxes.get_mut(words[words.len() - 1]) = value;
                Ok(())
            });
            self.bind(local, value);
        }
        self.bind(STATE, Val::Flat(layout, bits));
    }

    /// The state's words, with what these variables that have no layout now hold. The state is owned.
    pub(super) fn store_handles(&mut self, changed: &[Local]) -> Val {
        let packing = self.scope.packing.expect("a state is loaded");
        let Val::Flat(layout, mut bits) = self.local(STATE) else { unreachable!("a state is flat") };
        for (&local, field) in changed.iter().filter_map(|local| Some((local, packing.fields().get(local.index())?))) {
            let (value, offset) = (self.local(local), self.f.size(field.offset));
            let boxed = field.boxed.as_ref().expect("a flat variable is a part of the state");
            let (forms, carrier) = ([value.form()], boxed.carrier());
            let packed = self.host_call(&[value], &Form::of(Some(carrier.clone())), move |machine, words| {
                let (values, rest) = machine.boxes.decode(&forms, words);
                machine.spend_on(values.iter())?;
                if boxed.write(&values[0], rest, 0) { Ok(()) } else { Err(overflowed()) }
            });
            self.put_at(&mut bits, offset, &carrier, &[], packed);
        }
        Val::Flat(layout, bits)
    }

    /// Whether no outcome of a formula of the state is false. What it prints is dropped.
    pub(super) fn holds(&mut self, formula: &'m Formula) -> Num {
        let variables = self.scope.packing.map_or(0, |packing| packing.fields().len());
        let of_state = self.scope.locals.iter().filter(|(local, _)| **local == STATE || local.index() < variables);
        let locals = of_state.map(|(local, value)| (*local, value.clone())).collect();
        let scope = Scope { frame: &formula.frame, locals, packing: self.scope.packing };
        let refuted = self.in_scope(scope, Mode { muted: true, ..self.mode }, |this| this.can_be(&formula.body, false));
        self.f.not(refuted)
    }
}
