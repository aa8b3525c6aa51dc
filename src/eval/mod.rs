//! The tree-walking evaluator: the definition of the language.
//!
//! Invariant: what it returns, prints and fails with depends on the model and the inputs alone. So any faster engine
//! need only say where to look, and this one gives the answer.

mod binding;
mod branches;
mod call;
mod clauses;
mod closed;
mod combinations;
mod command;
mod domain;
mod explain;
mod expression;
mod instances;
mod loops;
pub mod operators;
mod random_steps;
mod ranks;
mod reached;
mod record;
mod sample;
mod sequences;
mod set_terms;
mod small_sets;
mod stop;
mod system;
mod terms;

use rustc_hash::FxHashMap;

pub use instances::{Instances, MAX_TRIED, is_tested_first};
pub use reached::Reached;
pub use sample::scaled;
pub use sequences::{count_sequences, locate_sequence};
pub use stop::{MAX_OUTPUT_LINES, Outcome, Stop, brief, too_much_output};
pub use system::{ActionStop, Cut, Transition};

use crate::base::control::{Control, Cutoff};
use crate::base::stack;
use crate::model::{Expr, FamilyId, Formula, Frame, Local, MAX_CHOICES, Model, Node, Value};
use crate::verdict::{Because, Named, Round};

const WORK_BETWEEN_POLLS: u64 = 1024;

/// Which candidates a `choose` follows, and which orders a `for B do`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Choices {
    First,
    Every,
}

impl Choices {
    pub fn every_if(every: bool) -> Self {
        if every { Self::Every } else { Self::First }
    }
}

pub struct Evaluator<'m> {
    model: &'m Model,
    choices: Choices,
    /// Also of a loop whose rounds commute.
    runs_every_order: bool,
    control: Control,
    reached: Option<&'m Reached>,
    /// The variables of all frames under way.
    slots: Vec<Value>,
    trail: branches::Trail,
    calls: call::Calls,
    closed: closed::Table,
    allowed: clauses::Allowed,
    terms: FxHashMap<FamilyId, terms::Table>,
    output: Vec<String>,
    traces: u64,
    /// Whether faults get their `because` and `round`, which slows loops.
    explains: bool,
    /// While an evaluation is recorded.
    log: Option<Box<record::Log>>,
    /// There may be a log or a closed expression, so that one test of each expression rules out both.
    is_watched: bool,
    /// Of the loops under way at a cutoff, the one with the most rounds, if it explains.
    longest_loop: Option<Round>,
    /// The steps since the last look for a cutoff: one for each operator, round, call and element.
    work: u64,
    stack_segments: u32,
}

/// The frame that an expression's [`Local`]s refer to.
#[derive(Clone, Copy)]
struct Scope<'f> {
    frame: &'f Frame,
    base: usize,
}

impl<'m> Evaluator<'m> {
    pub fn new(model: &'m Model, choices: Choices, control: &Control) -> Self {
        Self {
            model,
            choices,
            runs_every_order: false,
            control: control.clone(),
            reached: None,
            slots: Vec::new(),
            trail: branches::Trail::default(),
            calls: call::Calls::default(),
            closed: closed::Table::default(),
            allowed: clauses::Allowed::default(),
            terms: FxHashMap::default(),
            output: Vec::new(),
            traces: 0,
            explains: true,
            log: None,
            is_watched: false,
            longest_loop: None,
            work: 0,
            stack_segments: 0,
        }
    }

    pub fn recording(self, reached: impl Into<Option<&'m Reached>>) -> Self {
        Self { reached: reached.into(), ..self }
    }

    /// For work in bulk: faults say what and where, but not why.
    pub fn terse(self) -> Self {
        Self { explains: false, ..self }
    }

    /// It is cut off after about this many steps: at the same place on every machine.
    pub fn with_budget(self, steps: u64) -> Self {
        Self { control: self.control.with_budget(steps), ..self }
    }

    pub fn set_explaining(&mut self, explains: bool) {
        self.explains = explains;
    }

    /// The lines printed since this was last called.
    pub fn take_output(&mut self) -> Vec<String> {
        std::mem::take(&mut self.output)
    }

    /// How many `printtrace`s were reached since this was last called.
    pub fn take_traces(&mut self) -> u64 {
        std::mem::take(&mut self.traces)
    }

    /// The formula's value when every `choose` takes its first candidate.
    pub fn value(&mut self, formula: &Formula, inputs: &[Value]) -> Outcome<Value> {
        let choices = std::mem::replace(&mut self.choices, Choices::First);
        let value = self.in_frame(&formula.frame, inputs, |this, at| this.eval(&formula.body, at));
        self.choices = choices;
        value
    }

    /// The value of each branch, in order. Repeats may be left out.
    pub fn values(&mut self, formula: &Formula, inputs: &[Value]) -> Outcome<Vec<Value>> {
        // The loops were marked without this formula, and what it prints after one is printed for each order.
        self.runs_every_order =
            self.model.has_commuting_loops && self.model.effects_of(Node::Expr(&formula.body)).prints;
        let values = self.in_frame(&formula.frame, inputs, |this, at| this.outcomes(&formula.body, at));
        self.runs_every_order = false;
        values
    }

    /// Whether no outcome of a Boolean formula is false.
    pub fn holds(&mut self, formula: &Formula, inputs: &[Value]) -> Outcome<bool> {
        self.in_frame(&formula.frame, inputs, |this, at| Ok(this.truths(&formula.body, at)?.all))
    }

    /// Whether some branch of the formula has a value.
    pub fn has_value(&mut self, formula: &Expr, frame: &Frame, inputs: &[Value]) -> Outcome<bool> {
        self.in_frame(frame, inputs, |this, at| this.some_branch(|this| this.eval(formula, at)))
    }

    /// The smallest false part of a formula that does not hold.
    pub fn why_false(&mut self, formula: &Formula, inputs: &[Value]) -> Option<Because> {
        self.in_frame(&formula.frame, inputs, |this, at| this.explain_false(&formula.body, at))
    }

    fn in_frame<T>(&mut self, frame: &Frame, inputs: &[Value], work: impl FnOnce(&mut Self, Scope) -> T) -> T {
        let base = self.slots.len();
        self.slots.extend_from_slice(inputs);
        self.slots.resize(base + frame.len(), Value::Bool(false));
        let result = work(self, Scope { frame, base });
        self.slots.truncate(base);
        result
    }

    fn get(&self, local: Local, at: Scope) -> &Value {
        &self.slots[at.base + local.index()]
    }

    fn set(&mut self, local: Local, value: Value, at: Scope) {
        self.slots[at.base + local.index()] = value;
    }

    fn named(&self, locals: impl IntoIterator<Item = Local>, at: Scope) -> Named {
        locals.into_iter().map(|local| (at.frame[local.index()].name.clone(), self.get(local, at).clone())).collect()
    }

    /// Every loop and call passes here, so that all work can be cut off.
    fn tick(&mut self) -> Outcome<()> {
        self.spend(1)
    }

    /// Counts the work on a value by its elements, as one step on a large one can take as long as millions of others.
    #[inline]
    fn spend(&mut self, elements: usize) -> Outcome<()> {
        self.work += elements as u64;
        if self.work < WORK_BETWEEN_POLLS { Ok(()) } else { self.poll() }
    }

    fn poll(&mut self) -> Outcome<()> {
        self.control.spend(std::mem::take(&mut self.work));
        self.closed.note_work(self.model);
        self.is_watched |= !self.closed.is_empty();
        if self.trail.choices() > MAX_CHOICES {
            return Err(Cutoff::Limit(format!(
                "one branch makes more than {MAX_CHOICES} choices, so it may never end"
            ))
            .into());
        }
        self.control.cutoff().map_or(Ok(()), |cutoff| Err(cutoff.into()))
    }

    #[inline(always)]
    fn with_room<T>(&mut self, work: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        const SEGMENT: usize = 32 << 20;
        // In a browser the segments are small, and end by themselves.
        const MAX_SEGMENTS: u32 = if cfg!(target_family = "wasm") { u32::MAX } else { 64 };
        if !stack::is_low() {
            return work(self);
        }
        if self.stack_segments == MAX_SEGMENTS {
            return Err(Cutoff::Memory.into());
        }
        self.stack_segments += 1;
        let result = stack::on_segment(stack::affordable(SEGMENT), || work(self)).unwrap_or(Err(Cutoff::Memory.into()));
        self.stack_segments -= 1;
        result
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::{Type, TypeKind};

    #[test]
    fn one_step_on_a_large_value_looks_for_a_cutoff() {
        let (model, control) = (Model::default(), Control::default());
        let ty = Type::new(TypeKind::Array { length: 2000, index: None, element: Type::bool() });
        let evaluator = || Evaluator::new(&model, Choices::First, &control);
        let array = evaluator().nth(&ty, 0).unwrap();
        control.interrupt();
        assert!(evaluator().nth(&ty, 0).is_err());
        assert!(evaluator().fill(&ty, Value::Bool(true)).is_err());
        assert!(evaluator().contains(&ty, &array).is_err());
        assert!(evaluator().weigh(&Value::tuple([array])).is_err());
    }
}
