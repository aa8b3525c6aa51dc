//! Chooses the transitions of one state (Laarman, Pater, van de Pol and Hansen, *Guard-based Partial-Order Reduction*, 2016).
//!
//! A set starts with one enabled event. For an event whose guard has a false condition, it takes the events of which one
//! must come first: those that can make the condition true, or those that can change its cell at all, whichever look
//! cheaper. For any other event it takes the conflicts. The set with the fewest enabled events wins.
//!
//! Invariant: the choice depends on the state alone.

use super::Plan;
use super::relations::Relations;
use crate::search::Label;

/// What an event adds to the cost of a set, if it is disabled, enabled, or such that the set is given up.
const COSTS: [u64; 3] = [1, 1 << 16, 1 << 40];

/// Past this work in one state, and the second number for each transition, the best set so far is taken.
const MAX_WORK: (usize, usize) = (1 << 16, 1 << 8);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Standing {
    #[default]
    Disabled,
    Enabled,
    /// It is enabled, and sticky or known to lead to no better set.
    Barred,
}

/// One thread's scratch memory.
pub struct Chooser<'a> {
    relations: &'a Relations,
    sticky: &'a [bool],
    /// By event.
    standing: Vec<Standing>,
    is_in_set: Vec<bool>,
    set: Vec<u32>,
    /// The event of each transition, those each once, and those of them that are chosen.
    events: Vec<u32>,
    enabled: Vec<u32>,
    best: Vec<u32>,
    /// What is left for this state. It does not depend on which lists have been made before.
    work: usize,
}

impl<'a> Chooser<'a> {
    pub fn new(Plan { relations, sticky, .. }: &'a Plan) -> Self {
        let (count, [set, events, enabled, best]) = (relations.events.all.len(), Default::default());
        let (standing, is_in_set) = (vec![Standing::Disabled; count], vec![false; count]);
        Self { relations, sticky, standing, is_in_set, set, events, enabled, best, work: 0 }
    }

    /// For each transition of a state that does not fail, whether to take it. `read` gives a cell's rank or length, and
    /// `read_after` the same after the transition at a position.
    pub fn choose(
        &mut self,
        labels: &[Label],
        mut read: impl FnMut(usize) -> usize,
        read_after: impl Fn(usize, usize) -> usize,
    ) -> impl Iterator<Item = bool> {
        let relations = self.relations;
        let rank = &mut |cell: usize| read(cell).min(relations.cells.all[cell].size - 1);
        self.enabled.drain(..).for_each(|event| self.standing[event as usize] = Standing::Disabled);
        self.events.clear();
        self.work = MAX_WORK.0 + MAX_WORK.1 * labels.len();
        for &label in labels {
            let mut cases = relations.events.of(label);
            let is_only = cases.len() == 1 && !cfg!(debug_assertions);
            let applies = |&case: &usize| {
                is_only || relations.events.all[case].guard.iter().all(|(cell, allowed)| allowed.contains(rank(*cell)))
            };
            let event = cases.find(applies).expect("the guard of a transition's event is true");
            self.events.push(event as u32);
            if self.standing[event] == Standing::Disabled {
                self.standing[event] = if self.sticky[event] { Standing::Barred } else { Standing::Enabled };
                self.enabled.push(event as u32);
            }
        }
        self.enabled.sort_unstable();
        self.best.clone_from(&self.enabled);
        for position in 0..self.enabled.len() {
            let seed = self.enabled[position];
            if self.best.len() > 1 && self.standing[seed as usize] == Standing::Enabled {
                if self.close(seed, rank, &read_after) {
                    self.best.clear();
                    self.best.extend(self.set.iter().filter(|&&it| self.standing[it as usize] != Standing::Disabled));
                }
                self.set.drain(..).for_each(|event| self.is_in_set[event as usize] = false);
                self.standing[seed as usize] = Standing::Barred;
            }
        }
        self.best.iter().for_each(|&event| self.standing[event as usize] = Standing::Disabled);
        self.events.iter().map(|&event| self.standing[event as usize] == Standing::Disabled)
    }

    /// Builds the set around `seed`. False if it is no better than the best so far.
    fn close(
        &mut self,
        seed: u32,
        rank: &mut impl FnMut(usize) -> usize,
        read_after: impl Fn(usize, usize) -> usize,
    ) -> bool {
        let (mut next, mut room) = (0, self.best.len());
        let mut is_better = self.add(&[seed], &mut room);
        while let Some(&event) = self.set.get(next).filter(|_| is_better) {
            if self.work == 0 {
                return false;
            }
            next += 1;
            if let Some(necessary) = self.necessary(event, rank) {
                self.work = self.work.saturating_sub(1 + necessary.len());
                is_better = self.add(necessary, &mut room);
                continue;
            }
            let conflicts = self.relations.conflicts(event);
            self.work = self.work.saturating_sub(conflicts.work);
            is_better = self.add(&conflicts.always, &mut room);
            for (cell, others) in &conflicts.if_changed {
                let mut own = self.events.iter().enumerate().filter(|&(_, &taker)| taker == event);
                if is_better && own.any(|(position, _)| read_after(position, *cell) != rank(*cell)) {
                    is_better = self.add(others, &mut room);
                }
            }
        }
        is_better
    }

    /// False as soon as one is barred, or `room` enabled ones are used up.
    fn add(&mut self, events: &[u32], room: &mut usize) -> bool {
        events.iter().all(|&event| {
            if std::mem::replace(&mut self.is_in_set[event as usize], true) {
                return true;
            }
            self.set.push(event);
            *room -= usize::from(self.standing[event as usize] != Standing::Disabled);
            *room > 0 && self.standing[event as usize] != Standing::Barred
        })
    }

    /// Events of which one must be taken before this one, if a condition of its guard is false.
    fn necessary(&self, event: u32, rank: &mut impl FnMut(usize) -> usize) -> Option<&'a [u32]> {
        if self.standing[event as usize] != Standing::Disabled {
            return None;
        }
        let (relations, mut cheapest) = (self.relations, None);
        for (position, &(cell, allowed)) in relations.event(event).guard.iter().enumerate() {
            let rank = rank(cell);
            if allowed.contains(rank) {
                continue;
            }
            for events in [relations.leavers(cell, rank), relations.enablers(event, position)] {
                let new = events.iter().filter(|&&event| !self.is_in_set[event as usize]);
                match new.map(|&event| COSTS[self.standing[event as usize] as usize]).sum() {
                    0 => return Some(&[]),
                    cost if cheapest.is_none_or(|(least, _)| cost < least) => cheapest = Some((cost, events)),
                    _ => {}
                }
            }
        }
        cheapest.map(|(_, events): (u64, _)| events)
    }
}
