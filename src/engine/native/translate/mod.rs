//! Translates the model's tree into the low-level form of [`ir`](super::ir), in one pass.
//!
//! This is online partial evaluation (Jones, Gomard and Sestoft, *Partial Evaluation and Automatic Program Generation*,
//! 1993): the translator walks the tree as the evaluator does, works out at once what is known, and emits code for the
//! rest. What it knows of an integer is an interval (Cousot and Cousot, *Abstract Interpretation*, 1977). Take
//!
//! ```text
//! var x:ℕ[5]; var up:Array[2,Bool];
//! action raise(i:ℕ[1]) with x < 5 ∧ ¬up[i]; { x ≔ x+1; up[i] ≔ ⊤; }
//! ```
//!
//! A state is one word `s`, with `x` in bits 0 to 2 and `up` in bits 3 and 4. The loop over `i` is unrolled, so for
//! `i = 1` the place of `up[i]` is known, and so is that the index is in range. Reading `x` gives a [`Val`]: the node
//! `s & 7`, with the bounds 0 to 5. Under the guard these narrow to 0 to 4, so `x+1` needs no range test. What is left is
//!
//! ```text
//! if s & 7 < 5 and s & 16 = 0:  write (s & ~7 | (s & 7) + 1) | 16  to the output
//! ```
//!
//! A value with no bit layout is *boxed*: it is the evaluator's value, and the code works on it by [host] calls.
//!
//! Invariants:
//! - Code fails exactly where the evaluator would have some failure for the same state or input. It does not say which.
//! - Memory and boxes belong to the place in the code that fills them, and are filled anew each time it runs. So what
//!   outlives a command is first copied by [`Translator::own`], and no memory grows with the length of a run.

mod arithmetic;
mod binding;
mod bits;
mod builders;
mod call;
mod clauses;
mod closed;
mod command;
mod convert;
mod expansion;
mod expression;
mod flow;
mod host;
mod inputs;
mod iteration;
mod listings;
mod lists;
mod masks;
mod membership;
mod orders;
mod parts;
mod queues;
mod records;
mod refinement;
mod sequences;
mod set_terms;
mod sets;
mod sparse_sets;
mod states;
#[cfg(all(test, feature = "native"))]
mod tests;
mod transition;
mod value;
mod walk;
mod weight;

use std::sync::Arc;

use rustc_hash::FxHashMap;

pub use expansion::{Expansion, Subject};

use super::form::Form;
use super::ir::{ANY, Bounds, Function, Label, Num};
use super::machine::Register;
use super::program::{Listing, Program, Resources};
use super::{Job, Listed, Tuning, Unsupported};
use crate::base::stack::deeper;
use crate::eval::{Choices, Evaluator};
use crate::model::{Frame, Local, OperationId, Type};
use crate::packing::{Layout, Layouts, Packing};
use crate::source::Span;
use value::Val;

const MAX_STEPS: usize = 1 << 19;
const STEPS_BETWEEN_POLLS: usize = 1 << 12;

/// One program while it is translated.
pub struct Unit<'m> {
    job: Job<'m>,
    tuning: Tuning,
    layouts: Layouts<'m>,
    /// The layouts that have room for every value, which constants and lists of a type's values need.
    dense_layouts: Layouts<'m>,
    /// That of the states which the program works on.
    packing: Option<&'m Packing>,
    evaluator: Evaluator<'m>,
    constants: closed::Constants<'m>,
    masks: masks::Masks,
    weights: weight::Weights,
    operation_count: usize,
    /// How many expressions and commands have been translated, each as often as it was.
    steps: usize,
    listing: Listing,
    /// The position of each function that is called.
    positions: FxHashMap<call::Instance, usize>,
    pending: Vec<call::Instance>,
    /// The first of the registers that hold the measures of an operation's nearest running call.
    measures: FxHashMap<OperationId, usize>,
    /// By operation, and whether it follows every choice.
    memos: FxHashMap<(OperationId, bool), usize>,
    /// The words of constants and of lists of a type's values, by the address of what they were made from.
    tables: FxHashMap<usize, (Layout, Arc<[u64]>)>,
    /// By the span of the `refines` clause.
    refinements: FxHashMap<Span, refinement::Compiled>,
    resources: Resources<'m>,
    /// Of a search's own program: the variables that go through their whole types.
    listings: Option<Vec<Listed>>,
}

impl<'m> Unit<'m> {
    pub fn new(job: &Job<'m>, tuning: Tuning) -> Self {
        Self {
            job: job.clone(),
            tuning,
            layouts: Layouts::new(job.model, &job.control),
            dense_layouts: Layouts::new(job.model, &job.control),
            packing: None,
            evaluator: Evaluator::new(job.model, Choices::First, &job.control).terse(),
            constants: closed::Constants::new(job),
            masks: masks::Masks::default(),
            weights: weight::Weights::default(),
            steps: 0,
            operation_count: job.model.operations().count(),
            listing: Listing::default(),
            positions: FxHashMap::default(),
            pending: Vec::new(),
            measures: FxHashMap::default(),
            memos: FxHashMap::default(),
            tables: FxHashMap::default(),
            refinements: FxHashMap::default(),
            resources: Resources::default(),
            listings: None,
        }
    }

    pub fn finish(mut self) -> Result<Program<'m>, Unsupported> {
        while let Some(instance) = self.pending.pop() {
            let position = self.positions[&instance];
            self.listing.functions[position] = Translator::function(&mut self, instance);
        }
        if self.steps > MAX_STEPS {
            Unsupported::at_cutoff(&self.job.control)?;
            return Err(Unsupported::because("the code would be too long to compile quickly"));
        }
        self.listings.into_iter().for_each(|listings| self.job.slow_paths.set_listings(listings));
        Program::new(self.listing, self.resources, self.tuning.optimise, &self.job.control)
    }

    /// Gives every type the layout that it has in these states.
    fn work_on(&mut self, packing: &'m Packing) {
        (self.layouts, self.packing) = (packing.layouts(self.job.model, &self.job.control), Some(packing));
    }

    /// The layout whose ranks number the type's values, if there is one. A subtype among a constructor's arguments
    /// makes the values fewer than the ranks.
    fn ranked_layout(&mut self, ty: &Type) -> Option<Layout> {
        let size = self.evaluator.size(ty).ok().filter(|_| !membership::has_conditions(ty))?;
        self.dense_layouts.of(ty).filter(|layout| layout.count().map(u128::from) == Some(size))
    }

    /// Counts a step. Once there are too many, or at a cutoff, the rest is skipped, and [`Self::finish`] gives no program.
    fn is_too_long(&mut self) -> bool {
        self.steps += 1;
        if self.steps.is_multiple_of(STEPS_BETWEEN_POLLS) && self.job.control.cutoff().is_some() {
            self.steps += MAX_STEPS;
        }
        self.steps > MAX_STEPS
    }

    /// Adds a function that Rust calls, with the address of some words and a count.
    fn entry(&mut self, frame: &'m Frame, every: bool, body: impl FnOnce(&mut Translator<'_, 'm>, Num, Num)) {
        let mut translator = Translator::new(self, frame, Mode { every, muted: false, deep: false });
        let (input, count) = (translator.f.parameter(ANY), translator.f.parameter((0, u32::MAX.into())));
        let failed = translator.attempt(|this| body(this, input, count));
        translator.f.give(&[failed]);
        let function = translator.f;
        self.listing.entries.push(self.listing.functions.len());
        self.listing.functions.push(function);
    }
}

/// The context that changes how one piece of the tree is translated. An operation gets a function for each.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Mode {
    /// A `choose` takes each of its candidates in turn, and not only the first.
    every: bool,
    /// It is part of a subtype's condition, so it does not print.
    muted: bool,
    /// It may run inside a recursion.
    deep: bool,
}

/// One function while it is translated.
struct Translator<'u, 'm> {
    unit: &'u mut Unit<'m>,
    f: Function,
    registers: Num,
    /// The words in which run-time calls get their arguments.
    scratch: Num,
    first_box: Num,
    /// The label that code jumps to when it fails.
    fail: Label,
    /// How many calls are under way.
    depth: Num,
    /// How many of them are inlined in this function.
    inlined: usize,
    mode: Mode,
    scope: Scope<'m>,
    /// The [weight] of code that unrolling may still produce here.
    budget: usize,
    /// The product of the rounds of the loops around this code, up to the innermost `∑`. It bounds that sum.
    trips: u128,
    /// How often this code can run since the last test for a time-out or an interrupt.
    unpolled: u64,
    /// The position of the state at hand among those of the run.
    state_index: Num,
    /// What a [trial](iteration) assumes, while one is under way.
    absence: Option<iteration::Absence>,
    /// The innermost expression or command that is being translated. Outside any, it is empty.
    place: Span,
}

/// The variables that the code at hand can name.
struct Scope<'m> {
    frame: &'m Frame,
    locals: FxHashMap<Local, Val>,
    /// Where the frame starts with a state's variables, the flat ones are parts of the one local [`STATE`].
    packing: Option<&'m Packing>,
}

const STATE: Local = Local(u32::MAX);

impl<'m> Scope<'m> {
    fn new(frame: &'m Frame, inputs: Vec<Val>) -> Self {
        Self { frame, locals: (0..).map(Local).zip(inputs).collect(), packing: None }
    }
}

impl<'u, 'm> Translator<'u, 'm> {
    fn new(unit: &'u mut Unit<'m>, frame: &'m Frame, mode: Mode) -> Self {
        let mut f = Function::default();
        let (registers, scratch, zero, fail) = (f.parameter(ANY), f.slot(1), f.int(0), f.label());
        let (scope, budget) = (Scope::new(frame, Vec::new()), unit.tuning.unroll);
        let (first_box, depth) = (zero, zero);
        Self {
            unit,
            f,
            registers,
            scratch,
            first_box,
            fail,
            depth,
            inlined: 0,
            mode,
            scope,
            budget,
            trips: 1,
            unpolled: 1,
            state_index: zero,
            absence: None,
            place: Span::default(),
        }
    }

    /// Translates the expression or command at `place`, however deep it lies.
    fn at<T>(&mut self, place: Span, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.place, place);
        let result = deeper(|| work(self));
        self.place = outer;
        result
    }

    fn layout_of(&mut self, ty: &Type) -> Option<Layout> {
        self.unit.layouts.of(ty)
    }

    /// The form that can hold every value of the type.
    fn form_of(&mut self, ty: &Type) -> Form {
        Form::of(self.layout_of(ty))
    }

    fn register(&mut self, register: Register, bounds: Bounds) -> Num {
        self.f.load(self.registers, register as usize, bounds)
    }

    fn set_register(&mut self, register: Register, value: Num) {
        self.f.store(self.registers, register as usize, value);
    }

    /// The flat state variable's offset and layout.
    fn field(&self, local: Local) -> Option<(usize, &'m Layout)> {
        let field = self.scope.packing?.fields().get(local.index())?;
        Some((field.offset, field.layout.as_ref()?))
    }

    fn local(&mut self, local: Local) -> Val {
        let Some((offset, layout)) = self.field(local) else { return self.scope.locals[&local].clone() };
        let (state, offset) = (self.scope.locals[&STATE].clone(), self.f.size(offset));
        self.part_at(state.bits(), offset, layout)
    }

    fn is_bound(&self, local: Local) -> bool {
        self.field(local).is_some() || self.scope.locals.contains_key(&local)
    }

    fn bind(&mut self, local: Local, value: Val) {
        self.scope.locals.insert(local, value);
    }

    fn type_of(&self, local: Local) -> &'m Type {
        &self.scope.frame[local.index()].ty
    }

    fn in_scope<T>(&mut self, scope: Scope<'m>, mode: Mode, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.scope, scope), std::mem::replace(&mut self.mode, mode));
        let result = work(self);
        (self.scope, self.mode) = outer;
        result
    }
}
