//! How the grounder reads each rule. Estimates choose among plans, but every plan has the rule's meaning.
//!
//! The interpreter orders bodies by itself, as its costs are not these. It sees the few facts of one state, and can
//! measure an order on many states. Grounding sees every fact that any state might hold, and has only one try.

mod census;
mod domain;
mod join;
mod order;

pub use census::number_of;

use std::rc::Rc;

use super::tables::Selector;
use crate::base::control::{Control, Cutoff};
use crate::game::rules::{Atom, Lifetime, Origin, Pattern, Rule, Rules, Test, Variable};
use crate::game::term::{Overgrown, Term, Terms};
use census::Census;
use order::Part;

/// A relation of so few atoms is not worth grounding call by call.
const SMALL_RELATION: f64 = 3_000.0;
/// Far more than grounding can afford.
const HOPELESS_ROWS: f64 = 1e9;

/// A rule, or a group of its literals.
pub struct Plan {
    /// Its place among all plans.
    pub number: u32,
    pub rule: usize,
    /// A group concludes a tuple of the values that it hands back.
    pub head: Pattern,
    pub steps: Vec<Step>,
    /// Its rule is likely to have far too many rows.
    pub is_hopeless: bool,
}

pub struct Step {
    pub action: Action,
    /// The variables that are bound before the step, and that it, a later one or the head reads.
    pub live: Vec<Variable>,
    /// The variables that are unbound before the step, and bound after it.
    pub binds: Vec<Variable>,
    /// A variable has been dropped, so several rows can come here with the same live values.
    pub merges: bool,
    /// It means the same in every state.
    pub is_static: bool,
    /// Nothing later reads what the step binds.
    pub is_existential: bool,
}

pub enum Action {
    /// The interpreter answers this literal, which is static.
    Interpret(usize),
    Look(Lookup),
    Group(Rc<Plan>),
}

pub struct Lookup {
    pub literal: usize,
    pub origin: Origin,
    /// The call whose answers are looked through. `None` for the literal's own, with all that is bound.
    pub call: Option<Term>,
    pub selector: Selector,
}

/// Makes each plan when it is first wanted.
pub struct Planner<'a> {
    rules: &'a Rules,
    census: Census,
    plans: Vec<Rc<Plan>>,
    /// By rule: which variables a call binds, and the plan for it.
    modes: Vec<Vec<(Vec<bool>, Rc<Plan>)>>,
    /// By [`number_of`]: it is small, and some literal asks it without a constant, so all share its open call.
    is_shared: Vec<bool>,
    /// By [`number_of`]: the most calls on demand that a literal of the plans so far is likely to make.
    calls: Vec<f64>,
}

impl<'a> Planner<'a> {
    pub fn new(rules: &'a Rules, terms: &Terms, control: &Control) -> Result<Self, Cutoff> {
        let census = Census::take(rules, terms, control)?;
        let mut is_shared = vec![false; number_of(Origin::Relation(rules.relations.len()))];
        for atom in rules.rules.iter().flat_map(|rule| &rule.body).filter_map(|literal| literal.test.atom()) {
            let is_shared = &mut is_shared[number_of(atom.origin)];
            *is_shared = *is_shared || (!has_constant(&atom.pattern) && census.atoms(atom.origin) <= SMALL_RELATION);
        }
        let (modes, calls) = (vec![Vec::new(); rules.rules.len()], vec![0.0; is_shared.len()]);
        Ok(Self { rules, census, plans: Vec::new(), modes, is_shared, calls })
    }

    pub fn numbered(&self, number: u32) -> Rc<Plan> {
        Rc::clone(&self.plans[number as usize])
    }

    /// `environment` has what the call binds.
    pub fn plan(&mut self, terms: &mut Terms, index: usize, environment: &[Term]) -> Result<Rc<Plan>, Overgrown> {
        let mode = || environment.iter().map(|&value| value != Term::HOLE);
        if let Some((_, plan)) = self.modes[index].iter().find(|(known, _)| known.iter().copied().eq(mode())) {
            return Ok(Rc::clone(plan));
        }
        let (rule, given): (_, Vec<bool>) = (&self.rules.rules[index], mode().collect());
        let calls = self.calls[number_of(Origin::Relation(rule.relation))];
        let (parts, rows) = order::order(self.rules, rule, &given, calls, &self.census);
        let plan = self.build(terms, index, &parts, &given, rule.head.clone(), rows > HOPELESS_ROWS)?;
        self.modes[index].push((given, Rc::clone(&plan)));
        Ok(plan)
    }

    fn build(
        &mut self,
        terms: &mut Terms,
        index: usize,
        parts: &[Part],
        given: &[bool],
        head: Pattern,
        is_hopeless: bool,
    ) -> Result<Rc<Plan>, Overgrown> {
        let rules = self.rules;
        let rule = &rules.rules[index];
        let mut last_read = vec![None; given.len()];
        for (position, part) in parts.iter().enumerate() {
            let variables = literals(part).into_iter().flat_map(|literal| rule.body[literal].test.variables());
            variables.for_each(|variable| last_read[variable] = Some(position));
        }
        head.visit_variables(0, &mut |variable, _| last_read[variable] = Some(parts.len()));
        let (mut bound, mut has_dropped, mut steps) = (given.to_vec(), false, Vec::new());
        for (position, part) in parts.iter().enumerate() {
            let (literals, before) = (literals(part), bound.clone());
            let live: Vec<_> = (0..bound.len()).filter(|&it| bound[it] && last_read[it] >= Some(position)).collect();
            let mut binds: Vec<_> = literals.iter().flat_map(|&literal| rule.body[literal].test.binds()).collect();
            binds.retain(|&variable| !std::mem::replace(&mut bound[variable], true));
            let goes_on = |variable: &Variable| last_read[*variable] > Some(position);
            let action = match part {
                &Part::Literal { index, demand } => self.action(terms, rule, index, demand, &before)?,
                Part::Group(parts) => {
                    binds.retain(goes_on);
                    let results =
                        Pattern::compound(terms, Term::TUPLE, binds.iter().map(|&it| Pattern::Variable(it)).collect())?;
                    Action::Group(self.build(terms, index, parts, &before, results, is_hopeless)?)
                }
            };
            let is_static = literals.iter().all(|&literal| rules.is_static(&rule.body[literal]));
            let is_existential = !binds.iter().any(goes_on);
            // To make a static test twice costs less than to merge.
            let merges = !(is_static && is_existential) && std::mem::take(&mut has_dropped);
            has_dropped |= live.iter().chain(&binds).any(|variable| !given[*variable] && !goes_on(variable));
            steps.push(Step { action, live, binds, merges, is_static, is_existential });
        }
        let plan = Rc::new(Plan { number: self.plans.len() as u32, rule: index, head, steps, is_hopeless });
        self.plans.push(Rc::clone(&plan));
        Ok(plan)
    }

    fn action(
        &mut self,
        terms: &mut Terms,
        rule: &Rule,
        literal: usize,
        demand: Option<f64>,
        bound: &[bool],
    ) -> Result<Action, Overgrown> {
        let test = &rule.body[literal].test;
        let Some(Atom { origin, pattern }) = test.atom() else { return Ok(Action::Interpret(literal)) };
        let relation = if let Origin::Relation(read) = origin { Some(&self.rules.relations[*read]) } else { None };
        let is_pure = relation.is_none_or(|relation| relation.is_pure);
        let is_plain = is_pure && relation.is_none_or(|relation| !relation.may_diverge);
        // A negation or a count needs all answers at once, and some recursions end only by the interpreter's order.
        if self.rules.lifetime(*origin) == Lifetime::Game && !(is_plain && matches!(test, Test::Holds(_))) {
            return Ok(Action::Interpret(literal));
        }
        let call = match relation {
            Some(relation) if !relation.rules.is_empty() && !relation.ignores_call => {
                if demand.is_some() || !is_pure {
                    let calls = &mut self.calls[number_of(*origin)];
                    *calls = calls.max(demand.unwrap_or(0.0));
                    None
                } else if has_constant(pattern) && !self.is_shared[number_of(*origin)] {
                    Some(pattern.fill(terms, &vec![Term::HOLE; bound.len()])?)
                } else {
                    Some(Term::HOLE)
                }
            }
            _ => Some(Term::HOLE),
        };
        Ok(Action::Look(Lookup { literal, origin: *origin, call, selector: Selector::new(terms, pattern, bound)? }))
    }
}

fn literals(part: &Part) -> Vec<usize> {
    match part {
        Part::Literal { index, .. } => vec![*index],
        Part::Group(parts) => parts.iter().flat_map(literals).collect(),
    }
}

fn has_constant(pattern: &Pattern) -> bool {
    match pattern {
        Pattern::Variable(_) => false,
        Pattern::Ground(_) => true,
        Pattern::Compound(_, parts) => parts.iter().any(has_constant),
    }
}
