//! A system as terms: a relation for each branch of each instance of each action, and where something fails.

mod wide_init;

use num_bigint::BigUint;
use rustc_hash::FxHashSet;

use super::cells::Cells;
use super::execute::{Branch, Executor, Findings, Symbol};
use super::terms::{FALSE, TRUE, Term, Terms, not};
use super::{Question, cutoff_of, prints, unsupported};
use crate::diagram::order::WIDEST_GROUP;
use crate::diagram::{Fallible, Label};
use crate::eval::{Choices, Evaluator};
use crate::model::{Action, Node, ProbeId, StepClause, System, Value};
use wide_init::WideInit;

/// The most instances of all actions together, and the most events.
const MAX_EVENTS: usize = 1 << 21;
/// An instance is run for each value of the cells that its indices read, if those are so few,
const MAX_KEY_CELLS: usize = 3;
/// and if that makes at most so many runs of the action.
const MAX_CASES: usize = 1 << 14;

/// A value for each of some levels.
type Case = Vec<(usize, Label)>;

/// One branch of one instance of an action. It gives a state one outcome or none.
pub struct Event {
    pub action: usize,
    /// Where it has an outcome, unless it fails.
    pub enabled: Term,
    /// Where that outcome is within the constraints.
    pub within: Term,
    /// Nothing follows a state in which it fails.
    pub relation: Term,
    /// As how many transitions it counts, where.
    pub weights: Vec<(Term, BigUint)>,
}

#[derive(Default)]
pub struct Translation {
    pub wide_init: Option<WideInit>,
    pub events: Vec<Event>,
    /// Where an invariant, an action or the goal fails.
    pub fails: Term,
    pub goal: Term,
    pub probes: Vec<(ProbeId, Term)>,
    /// The levels that are used together.
    pub groups: Vec<Vec<usize>>,
}

impl Translation {
    /// About how much memory it takes beside its terms: each event has a weight and a group.
    pub fn bytes(&self) -> u64 {
        const BYTES_FOR_AN_EVENT: u64 = 256;
        self.events.len() as u64 * BYTES_FOR_AN_EVENT
    }
}

/// What a branch does.
#[derive(Default)]
struct Outcome {
    /// By cell.
    writes: Vec<(usize, Term)>,
    within: Term,
    breaks_a_clause: Term,
}

struct Translator<'c, 'm> {
    question: Question<'m>,
    cells: &'c Cells,
    executor: Executor<'m>,
    /// Any state.
    state: Vec<Symbol>,
    /// The conjuncts of the constraints, which are true in every state that is reached.
    known: FxHashSet<Term>,
    fails: Vec<Term>,
    result: Translation,
}

/// Refuses what no order of the cells would help with.
pub fn admit(Question { model, system, goal, .. }: Question) -> Fallible<()> {
    if !system.temporal.is_empty() {
        return Err(unsupported("it has an `ltl` clause"));
    }
    if system.steps.iter().any(|step| matches!(step, StepClause::Refinement(_))) {
        return Err(unsupported("it has a `refines` clause"));
    }
    let steps = system
        .steps
        .iter()
        .filter_map(|it| if let StepClause::Transition { clause, .. } = it { Some(clause) } else { None });
    let formulas = system.invariants.iter().chain(&system.constraints).chain(steps).map(|clause| &clause.formula);
    let formulas = formulas.chain(goal.map(|goal| &goal.body)).chain(system.actions.iter().flat_map(|it| &it.guard));
    let roots = formulas.map(Node::Expr).chain(system.actions.iter().map(|action| Node::Stmt(&action.body)));
    if roots.map(|root| model.effects_of(root)).any(|effects| effects.prints || effects.traces) {
        Err(prints())
    } else {
        Ok(())
    }
}

pub fn translate<'m>(question: Question<'m>, cells: &Cells) -> Fallible<(Terms<'m>, Translation)> {
    let Question { model, system, memory, control, .. } = question;
    let mut terms = Terms::new(model, cells.types_by_level(), control);
    let state = cells.symbols(&[], &mut terms);
    let result = Translation { goal: FALSE, ..Translation::default() };
    let executor = Executor::new(model, &system.frame, terms, memory, control);
    let mut translator =
        Translator { question, cells, executor, state, known: FxHashSet::default(), fails: Vec::new(), result };
    translator.result.wide_init = translator.wide_init()?;
    translator.formulas()?;
    let mut room = MAX_EVENTS;
    (0..system.actions.len()).try_for_each(|action| translator.action(action, &mut room))?;
    let Translator { executor: Executor { mut terms, .. }, fails, result, .. } = translator;
    let fails = terms.any(&fails);
    Ok((terms, Translation { fails, ..result }))
}

impl<'m> Translator<'_, 'm> {
    fn formulas(&mut self) -> Fallible<()> {
        let (Question { system, goal, .. }, executor) = (self.question, &mut self.executor);
        for clause in &system.invariants {
            let ((), Findings { fails, probes }) = executor
                .in_frame(&system.frame, &self.state, |this| this.apart(|this| this.require(&clause.formula)))?;
            self.fails.push(fails);
            self.result.probes.extend(probes);
        }
        if let Some(goal) = goal {
            let (is_missed, Findings { fails, .. }) = executor
                .in_frame(&goal.frame, &self.state, |this| this.apart(|this| this.may_be(false, &goal.body)))?;
            self.fails.push(fails);
            self.result.goal = not(is_missed);
        }
        let (within, _) =
            executor.in_frame(&system.frame, &self.state, |this| this.apart(|this| within(this, system)))?;
        self.known = executor.terms.conjuncts(within).collect();
        Ok(())
    }

    fn action(&mut self, number: usize, room: &mut usize) -> Fallible<()> {
        let Question { model, system, control, .. } = self.question;
        let action = &system.actions[number];
        let mut evaluator = Evaluator::new(model, Choices::First, control).terse();
        let parameters = if action.message.is_some() { &[][..] } else { &action.parameters };
        let types = || parameters.iter().map(|local| &system.frame[local.index()].ty);
        let too_many = || unsupported(format!("`{}` has too many instances to take them one by one", action.name));
        let instances = usize::try_from(evaluator.size_of_all(types()).map_err(cutoff_of)?).unwrap_or(usize::MAX);
        *room = room.checked_sub(instances).ok_or_else(too_many)?;
        for instance in 0..instances {
            let arguments = evaluator.nth_of_all(types(), instance as u64).map_err(cutoff_of)?;
            let arguments: Vec<Symbol> = arguments.iter().map(|argument| self.executor.symbol(argument)).collect();
            self.executor.keys.clear();
            let whole = self.branches(action, &arguments, &self.state.clone())?;
            match self.cases(MAX_CASES / instances)? {
                None => self.add(number, TRUE, whole)?,
                Some(cases) => cases.iter().try_for_each(|fixed| self.case(number, &arguments, fixed))?,
            }
            if self.result.events.len() > MAX_EVENTS {
                return Err(too_many());
            }
            self.executor.other_bytes = self.result.bytes();
        }
        Ok(())
    }

    /// All values of the cells that the indices of the last run have read, if there are such and few enough.
    fn cases(&mut self, most: usize) -> Fallible<Option<Vec<Case>>> {
        let (terms, mut levels) = (&mut self.executor.terms, Vec::new());
        for &key in &self.executor.keys {
            levels.extend(terms.support(key, MAX_KEY_CELLS).unwrap_or_default());
        }
        levels.sort_unstable();
        levels.dedup();
        if levels.is_empty() || levels.len() > MAX_KEY_CELLS {
            return Ok(None);
        }
        let mut cases = vec![Vec::new()];
        for level in levels {
            let cell = terms.cell(level);
            let Some(labels) = terms.possible(cell, most / cases.len())? else { return Ok(None) };
            cases =
                labels.iter().flat_map(|&it| cases.iter().map(move |all| [all, &[(level, it)][..]].concat())).collect();
        }
        Ok(Some(cases))
    }

    fn case(&mut self, number: usize, arguments: &[Symbol], fixed: &[(usize, Label)]) -> Fallible<()> {
        let terms = &mut self.executor.terms;
        let state = self.cells.symbols(fixed, terms);
        let mut applies = TRUE;
        for &(level, label) in fixed {
            let cell = terms.cell(level);
            let has_label = terms.equal(cell, label);
            applies = terms.and(applies, has_label);
        }
        self.executor.spend(self.cells.levels.len())?;
        let branches = self.branches(&self.question.system.actions[number], arguments, &state)?;
        self.add(number, applies, branches)
    }

    fn branches(
        &mut self,
        action: &'m Action,
        arguments: &[Symbol],
        state: &[Symbol],
    ) -> Fallible<Vec<Branch<Outcome>>> {
        let (system, cells) = (self.question.system, self.cells);
        let is_init = system.inits.iter().any(|init| std::ptr::eq(init, action));
        let branch = |this: &mut Executor<'m>| {
            if is_init {
                this.run(&system.declarations)?;
            }
            if !is_enabled(this, action, arguments)? {
                return Ok(Outcome::default());
            }
            if action.message.is_some() { this.run_with_message(&action.body) } else { this.run(&action.body) }?;
            let mut writes = Vec::new();
            for (position, shape) in cells.shapes.iter().enumerate() {
                this.changes(shape, &state[position], &this.slots[position].clone(), &mut writes)?;
            }
            let (within, findings) = this.apart(|this| {
                let within = within(this, system)?;
                this.under(if is_init { FALSE } else { within }, |this| require_transition(this, system, state))
                    .map(|_| within)
            })?;
            Ok(Outcome { writes, within, breaks_a_clause: findings.fails })
        };
        let all = self.executor.apart(|this| this.branches(|this| this.in_frame(&system.frame, state, branch)));
        all.map(|(branches, _)| branches)
    }

    fn add(&mut self, action: usize, applies: Term, branches: Vec<Branch<Outcome>>) -> Fallible<()> {
        for Branch { value: Outcome { mut writes, within, breaks_a_clause }, lives, fails, rounds } in branches {
            let terms = &mut self.executor.terms;
            let enabled = terms.and(applies, lives);
            self.fails.extend([terms.and(applies, fails), terms.and(enabled, breaks_a_clause)]);
            let guard = terms.and(enabled, not(fails));
            if guard == FALSE {
                continue;
            }
            let within = terms.all(&Vec::from_iter(terms.conjuncts(within).filter(|it| !self.known.contains(it))));
            let guard = terms.and(guard, within);
            writes.iter_mut().for_each(|(cell, _)| *cell = self.cells.levels[*cell]);
            let relation = terms.rule(guard, writes.clone());
            match terms.support(relation, WIDEST_GROUP) {
                Some(group) => self.result.groups.push(group),
                None => {
                    let mut parts: Vec<Term> = terms.conjuncts(guard).collect();
                    parts.extend(writes.into_iter().map(|write| terms.rule(TRUE, vec![write])));
                    self.result.groups.extend(parts.into_iter().filter_map(|part| terms.support(part, WIDEST_GROUP)));
                }
            }
            let weights = weights(terms, &rounds)?;
            self.result.events.push(Event { action, enabled, within, relation, weights });
        }
        Ok(())
    }
}

/// Binds the arguments, and ends the branch where the instance cannot run. False if it never can.
fn is_enabled<'m>(executor: &mut Executor<'m>, action: &'m Action, arguments: &[Symbol]) -> Fallible<bool> {
    let arguments = match &action.message {
        Some(message) => {
            let is_present = executor.test(&message.present)?;
            if !executor.end_if(not(is_present)) {
                return Ok(false);
            }
            executor.eval_all(&message.arguments)?
        }
        None => arguments.to_vec(),
    };
    action.parameters.iter().zip(arguments).for_each(|(local, argument)| executor.slots[local.index()] = argument);
    let holds = action.guard.as_ref().map_or(Ok(TRUE), |guard| executor.may_be(true, guard))?;
    Ok(executor.end_if(not(holds)))
}

/// Where the state in the frame meets the constraints.
fn within<'m>(executor: &mut Executor<'m>, system: &'m System) -> Fallible<Term> {
    system.constraints.iter().try_fold(TRUE, |so_far, constraint| {
        let is_cut = executor.under(so_far, |this| this.may_be(false, &constraint.formula))?;
        Ok(executor.terms.and(so_far, not(is_cut.unwrap_or(TRUE))))
    })
}

fn require_transition<'m>(executor: &mut Executor<'m>, system: &'m System, before: &[Symbol]) -> Fallible<()> {
    for step in &system.steps {
        let StepClause::Transition { clause, olds } = step else { unreachable!("`refines` is refused") };
        olds.iter().for_each(|&(old, variable)| executor.slots[old.index()] = before[variable.index()].clone());
        executor.require(&clause.formula)?;
    }
    Ok(())
}

/// Each order of a loop's rounds is a transition of its own.
fn weights(terms: &mut Terms, rounds: &[Term]) -> Fallible<Vec<(Term, BigUint)>> {
    let mut weights = vec![(TRUE, BigUint::from(1u8))];
    for &count in rounds {
        let too_many = || unsupported("the orders of its loops are too hard to count");
        let counts = terms.possible(count, MAX_CASES / weights.len().max(1))?.ok_or_else(too_many)?;
        for (condition, weight) in std::mem::take(&mut weights) {
            for &label in &counts {
                let rounds = terms.value(label).map_or(0, Value::as_int).unsigned_abs();
                let has_so_many = terms.equal(count, label);
                let condition = terms.and(condition, has_so_many);
                weights.extend((condition != FALSE).then(|| (condition, (1..=rounds).product::<BigUint>() * &weight)));
            }
        }
    }
    Ok(weights)
}
