//! Reads the body of a rule, step by step of its plan, with the atoms that are known so far.

use smallvec::{SmallVec, smallvec};

use super::graph::{ALWAYS, NodeId};
use super::instantiate::Grounder;
use super::plan::{Action, Lookup, Plan};
use super::tables::{Answer, BucketId, Key, SourceId, Waiter};
use crate::base::control::Cutoff;
use crate::base::stack::deeper;
use crate::game::rules::{Call, Gathering, Pattern, Rule, Test};
use crate::game::stop::{Fault, Stop};
use crate::game::term::{Overgrown, Term};

/// The value of each variable of a rule, or a hole.
pub type Environment = SmallVec<[Term; 16]>;

/// In a key, it stands for the call of a group instead of a step.
const CALL: u32 = u32::MAX;
const STEPS_BETWEEN_STACK_CHECKS: usize = 4;

/// A reading that waits at a step for more atoms.
#[derive(Clone, Copy)]
pub struct Item {
    plan: u32,
    at: u32,
    source: SourceId,
    /// Where the values of the step's live variables start.
    values: u32,
    because: [NodeId; 2],
}

struct Reading<'a> {
    rule: &'a Rule,
    plan: &'a Plan,
    /// Where its conclusions go.
    source: SourceId,
    environment: Environment,
}

impl<'a> Reading<'a> {
    fn live_values(&self, at: usize) -> impl Iterator<Item = Term> {
        self.plan.steps[at].live.iter().map(|&variable| self.environment[variable])
    }

    /// What an atom must match to take the reading past step `at`.
    fn pattern(&self, at: usize) -> Option<&'a Pattern> {
        match &self.plan.steps[at].action {
            Action::Group(group) => Some(&group.head),
            Action::Look(Lookup { literal, .. }) | Action::Interpret(literal) => match &self.rule.body[*literal].test {
                Test::Holds(atom) => Some(&atom.pattern),
                Test::Gathers(_, _, result) => Some(result),
                Test::Lacks(_) | Test::Builtin(..) => None,
            },
        }
    }

    fn overgrown(&self) -> impl Fn(Overgrown) -> Fault {
        |Overgrown| Fault::overgrown(Some(self.rule.span))
    }
}

impl Grounder<'_> {
    pub(super) fn read(&mut self, plan: &Plan, source: SourceId, environment: Environment) -> Result<(), Stop> {
        let rule = &self.sheet.rules.rules[plan.rule];
        deeper(|| self.proceed(&mut Reading { rule, plan, source, environment }, 0, [ALWAYS; 2]))
    }

    /// Takes an item past its step with one more answer.
    pub(super) fn resume(&mut self, item: u32, answer: Answer) -> Result<(), Stop> {
        let Item { plan, at, source, values, because } = self.items[item as usize];
        let (plan, at) = (self.planner.numbered(plan), at as usize);
        let rule = &self.sheet.rules.rules[plan.rule];
        let mut environment: Environment = smallvec![Term::HOLE; rule.variables.len()];
        let values = plan.steps[at].live.iter().zip(&self.values[values as usize..]);
        values.for_each(|(&variable, &value)| environment[variable] = value);
        let mut reading = Reading { rule, plan: &plan, source, environment };
        let pattern = reading.pattern(at);
        self.pass(&mut reading, at, because, pattern, answer).map(drop)
    }

    /// Reads on from step `at`. The steps before it hold where both nodes of `because` are true.
    fn proceed(&mut self, reading: &mut Reading, at: usize, mut because: [NodeId; 2]) -> Result<(), Stop> {
        let (rule, plan) = (reading.rule, reading.plan);
        let Some(step) = plan.steps.get(at) else { return self.finish(reading, because) };
        if step.merges {
            let mut key: Key = smallvec![plan.number, at as u32, reading.source];
            key.extend(reading.live_values(at).map(|value| value.0));
            let (node, is_new) = self.merged.get_or_insert(&key, || self.found.graph.derived(because));
            if !is_new {
                self.found.graph.derive(node, because);
                return Ok(());
            }
            because = [node, ALWAYS];
        } else if !step.is_static {
            because = [self.found.graph.both(because), ALWAYS];
        }
        match &step.action {
            Action::Interpret(literal) => self.interpret(reading, at, because, &rule.body[*literal].test),
            Action::Group(group) => {
                let mut key: Key = smallvec![group.number, CALL];
                key.extend(group.steps[0].live.iter().map(|&variable| reading.environment[variable].0));
                let (source, is_new) = self.merged.get_or_insert(&key, || self.tables.add_source(Term::HOLE, false));
                if is_new {
                    self.read(group, source, reading.environment.clone())?;
                }
                self.join(reading, at, because, self.tables.source(source).all, !step.binds.is_empty())
            }
            Action::Look(lookup) => {
                let (source, bucket) = self.look_up(reading, lookup)?;
                match &rule.body[lookup.literal].test {
                    Test::Lacks(_) => {
                        let negation = self.negation(bucket)?;
                        self.pass(reading, at, because, None, (Term::KNOWN, negation)).map(drop)
                    }
                    Test::Gathers(Gathering::List, ..) => {
                        Err(Cutoff::Unsupported("`setofall` makes lists from the state".to_owned()).into())
                    }
                    Test::Gathers(Gathering::Count, ..) => {
                        let item = self.suspend(reading, at, because);
                        self.start_count(item, bucket)
                    }
                    _ if self.tables.source(source).is_complete => self.join_known(reading, at, because, bucket),
                    _ => self.join(reading, at, because, bucket, !step.binds.is_empty()),
                }
            }
        }
    }

    fn finish(&mut self, reading: &Reading, because: [NodeId; 2]) -> Result<(), Stop> {
        let terms = &mut self.interpreter.terms;
        let head = reading.plan.head.fill(terms, &reading.environment).map_err(reading.overgrown())?;
        if terms.has_holes(head) {
            return Err(Fault::unbound(reading.rule.span).into());
        }
        self.conclude(reading.source, head, because);
        Ok(())
    }

    fn interpret(&mut self, reading: &mut Reading, at: usize, because: [NodeId; 2], test: &Test) -> Result<(), Stop> {
        let (pattern, candidates) = self.interpreter.candidates(reading.rule, test, &reading.environment)?;
        for candidate in candidates {
            self.tick()?;
            if self.pass(reading, at, because, pattern, (candidate, ALWAYS))? {
                break;
            }
        }
        Ok(())
    }

    fn look_up(&mut self, reading: &Reading, lookup: &Lookup) -> Result<(SourceId, BucketId), Stop> {
        let atom = match (lookup.call, reading.rule.body[lookup.literal].test.atom()) {
            (None, Some(own)) if !self.is_open(lookup.origin) => {
                own.pattern.fill(&mut self.interpreter.terms, &reading.environment).map_err(reading.overgrown())?
            }
            (call, _) => call.unwrap_or(Term::HOLE),
        };
        let source = self.source(Call { origin: lookup.origin, atom });
        let bucket = match self.tables.source(source) {
            own if lookup.call.is_none() && own.call != Term::HOLE => own.all,
            _ => self.tables.select(&self.interpreter.terms, source, &lookup.selector, &reading.environment),
        };
        Ok((source, bucket))
    }

    /// Goes on with each atom of `bucket`, now and later. Unless it `may_have_several`, the first is the last.
    fn join(
        &mut self,
        reading: &mut Reading,
        at: usize,
        because: [NodeId; 2],
        bucket: BucketId,
        may_have_several: bool,
    ) -> Result<(), Stop> {
        if may_have_several || self.tables.bucket(bucket).atoms.is_empty() {
            let item = self.suspend(reading, at, because);
            self.tables.bucket(bucket).waiting.push(Waiter::Item(item));
        }
        self.join_known(reading, at, because, bucket)
    }

    fn join_known(
        &mut self,
        reading: &mut Reading,
        at: usize,
        because: [NodeId; 2],
        bucket: BucketId,
    ) -> Result<(), Stop> {
        let pattern = reading.pattern(at);
        for position in 0..self.tables.bucket(bucket).atoms.len() {
            self.tick()?;
            let answer = self.tables.bucket(bucket).atoms[position];
            if self.pass(reading, at, because, pattern, answer)? {
                break;
            }
        }
        Ok(())
    }

    fn suspend(&mut self, reading: &Reading, at: usize, because: [NodeId; 2]) -> u32 {
        let (plan, values) = (reading.plan.number, self.values.len() as u32);
        self.hopeless_items += u32::from(reading.plan.is_hopeless);
        self.values.extend(reading.live_values(at));
        self.items.push(Item { plan, at: at as u32, source: reading.source, values, because });
        self.items.len() as u32 - 1
    }

    /// Goes past step `at` if `pattern` matches the answer. True if no other answer could add anything.
    #[inline]
    fn pass(
        &mut self,
        reading: &mut Reading,
        at: usize,
        because: [NodeId; 2],
        pattern: Option<&Pattern>,
        (value, node): Answer,
    ) -> Result<bool, Stop> {
        let step = &reading.plan.steps[at];
        let terms = &self.interpreter.terms;
        let matches = pattern.is_none_or(|pattern| pattern.bind(terms, value, &mut reading.environment));
        if matches {
            let because = if node == ALWAYS { because } else { [self.found.graph.both(because), node] };
            if (at + 1).is_multiple_of(STEPS_BETWEEN_STACK_CHECKS) {
                deeper(|| self.proceed(reading, at + 1, because))?;
            } else {
                self.proceed(reading, at + 1, because)?;
            }
        }
        step.binds.iter().for_each(|&variable| reading.environment[variable] = Term::HOLE);
        Ok(matches && step.is_existential && node == ALWAYS)
    }
}
