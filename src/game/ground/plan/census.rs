//! Estimates, before grounding, which values each relation has and how many atoms.

use std::convert::Infallible;

use super::domain::{DEPTH, Domain};
use super::join::Join;
use crate::base::components::for_each_component;
use crate::base::control::{Control, Cutoff};
use crate::game::rules::{Origin, Rule, Rules, Test, Update};
use crate::game::term::Terms;

/// Values go round from the state to the moves and back at most this often.
const MAX_PASSES: usize = 12;
/// About how many places one rule may copy into its head. A wide head that is fed back would raise them to a power.
const MAX_PLACES: usize = 10_000;
/// A recursion is followed for so many rounds, and then taken to go on along its widest argument.
const ROUNDS: usize = 4;

/// The state, the moves and the relations, numbered from zero.
pub fn number_of(origin: Origin) -> usize {
    match origin {
        Origin::State => 0,
        Origin::Move => 1,
        Origin::Relation(relation) => 2 + relation,
    }
}

/// By [`number_of`].
pub struct Census {
    domains: Vec<Domain>,
    /// The share of the domain's terms that some state may make true.
    densities: Vec<f64>,
}

impl Census {
    pub fn take(rules: &Rules, terms: &Terms, control: &Control) -> Result<Self, Cutoff> {
        let count = number_of(Origin::Relation(rules.relations.len()));
        let mut census = Self { domains: vec![Domain::default(); count], densities: vec![0.0; count] };
        let poll = || control.cutoff().map_or(Ok(()), Err);
        let components = components(rules);
        for (index, relation) in rules.relations.iter().enumerate() {
            let domain = &mut census.domains[number_of(Origin::Relation(index))];
            relation.facts.iter().for_each(|&fact| domain.add_term(terms, fact, DEPTH));
        }
        let mut weight = 0;
        for _ in 0..MAX_PASSES {
            for &relation in components.iter().flat_map(|component| &component.relations) {
                for &rule in &rules.relations[relation].rules {
                    poll()?;
                    census.add_heads(&rules.rules[rule], terms);
                }
                census.pass_on(rules, Origin::Relation(relation));
            }
            let before = std::mem::replace(&mut weight, census.domains.iter().map(Domain::weight).sum());
            if before == weight {
                break;
            }
        }
        census.densities[number_of(Origin::State)] = 1.0;
        for component in &components {
            poll()?;
            census.measure(rules, component);
        }
        Ok(census)
    }

    pub fn domain(&self, origin: Origin) -> &Domain {
        &self.domains[number_of(origin)]
    }

    pub fn density(&self, origin: Origin) -> f64 {
        self.densities[number_of(origin)]
    }

    pub fn atoms(&self, origin: Origin) -> f64 {
        self.domain(origin).count() * self.density(origin)
    }

    /// Gives each variable the narrowest of the domains of its places.
    fn add_heads(&mut self, rule: &Rule, terms: &Terms) {
        let mut narrowest: Vec<Option<&Domain>> = vec![None; rule.variables.len()];
        for literal in &rule.body {
            let Test::Holds(atom) = &literal.test else { continue };
            self.domain(atom.origin).visit(&atom.pattern, &mut |variable, domain| {
                if narrowest[variable].is_none_or(|known| domain.count() < known.count()) {
                    narrowest[variable] = Some(domain);
                }
            });
        }
        let (in_head, mut values) = (rule.head.variables(), vec![None; narrowest.len()]);
        for &variable in &in_head {
            values[variable] =
                narrowest[variable].filter(|domain| domain.places() <= MAX_PLACES / in_head.len()).cloned();
        }
        self.domains[number_of(Origin::Relation(rule.relation))].add_pattern(terms, &rule.head, &values, DEPTH);
    }

    /// Some relations give the state its facts, and one gives the moves.
    fn pass_on(&mut self, rules: &Rules, origin: Origin) {
        let ([state, moves], relations) = self.domains.split_first_chunk_mut::<2>().expect("these two come first");
        let (calls, domain) = (&rules.calls, &relations[number_of(origin) - 2]);
        let add_last = |to: &mut Domain| domain.arguments().last().into_iter().for_each(|last| to.add_all(last, DEPTH));
        match calls.update {
            _ if origin == calls.init.origin => add_last(state),
            Update::Replace { next, .. } if origin == next.origin => add_last(state),
            Update::Change { additions, .. } if origin == additions.origin => state.add_all(domain, DEPTH),
            _ if origin != calls.legal.origin => {}
            Update::Replace { does, .. } => moves.add_compounds(does, domain.arguments(), DEPTH),
            Update::Change { .. } => add_last(moves),
        }
    }

    fn measure(&mut self, rules: &Rules, component: &Component) {
        let rounds = if component.is_recursive { ROUNDS } else { 1 };
        for round in 1..=rounds {
            for &index in &component.relations {
                let (relation, origin) = (&rules.relations[index], Origin::Relation(index));
                let heads = |&rule: &usize| Join::new(rules, &rules.rules[rule], self).map_or(1.0, |join| join.heads());
                let mut atoms = relation.facts.len() as f64 + relation.rules.iter().map(heads).sum::<f64>();
                if round == ROUNDS {
                    let widest = self.domain(origin).arguments().iter().map(Domain::count).fold(0.0, f64::max);
                    atoms *= (widest / (2 * ROUNDS) as f64).max(1.0);
                }
                let density = (atoms / self.domain(origin).count().max(1.0)).min(1.0);
                self.densities[number_of(origin)] = density;
                if origin == rules.calls.legal.origin {
                    self.densities[number_of(Origin::Move)] = density;
                }
            }
        }
    }
}

/// Relations that depend on each other.
struct Component {
    relations: Vec<usize>,
    is_recursive: bool,
}

/// Each comes after those that it reads. To read a move is to read `legal`.
fn components(rules: &Rules) -> Vec<Component> {
    let read_by = |relation: u32| {
        let literals = rules.relations[relation as usize].rules.iter().flat_map(|&rule| &rules.rules[rule].body);
        literals.filter_map(|literal| match (literal.test.atom()?.origin, rules.calls.legal.origin) {
            (Origin::Relation(read), _) | (Origin::Move, Origin::Relation(read)) => Some(read as u32),
            _ => None,
        })
    };
    let (count, mut components) = (rules.relations.len(), Vec::new());
    let Ok(()) = for_each_component(count, 0..count as u32, read_by, |members| {
        let is_recursive = members.len() > 1 || read_by(members[0]).any(|read| read == members[0]);
        components.push(Component { relations: members.iter().map(|&member| member as usize).collect(), is_recursive });
        Ok::<(), Infallible>(())
    });
    components
}
