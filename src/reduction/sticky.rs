//! The *sticky* events, which are only taken from states that are expanded in full (Kurshan, Levin, Minea, Peled and
//! Yenigün, *Static Partial Order Reduction*, 1998). They are those that an observed formula can see, and enough others
//! that every cycle of states has one. So nothing is put off for ever, whatever the order of the search.
//!
//! An event is on no cycle of some events if it always changes a cell in a way that none of them can undo. Take
//! `think`, which only counts `n` down, and `eat`, which sets it back. Once `eat` is sticky, `think` is on no cycle.

use std::cmp::Reverse;

use super::access::{Access, Content};
use super::events::Event;
use super::ranks::Ranks;
use super::relations::Relations;
use crate::base::sort;

/// The work after which no further event is found to be on no cycle.
const BUDGET: usize = 1 << 25;

/// By event.
pub fn sticky_events(relations: &Relations) -> Vec<bool> {
    let events = &relations.events.all[..relations.events.first_test];
    let mut sticky = visible(relations);
    events
        .iter()
        .zip(&mut sticky)
        .for_each(|(event, is_sticky)| *is_sticky |= event.writes().all(|(_, it)| may_stay(it)));
    let mut cycles = Cycles { relations, is_open: sticky.iter().map(|is_sticky| !is_sticky).collect(), work: 0 };
    cycles.close(0..relations.cells.all.len());
    let mut suspects = Vec::from_iter((0..events.len()).filter(|&event| cycles.is_open[event]));
    // An event with many conflicts is seldom in a small stubborn set, so little is lost with it.
    let degrees =
        Vec::from_iter((0..).zip(&cycles.is_open).map(|(it, &is_open)| is_open.then(|| relations.degree(it))));
    sort::by_key(&mut suspects, |&event| Reverse(degrees[event]));
    let written = |event: usize| events[event].writes().map(|(cell, _)| cell);
    for &event in &suspects {
        if std::mem::take(&mut cycles.is_open[event]) {
            sticky[event] = true;
            cycles.close(written(event));
        }
    }
    // A later choice may have broken all the cycles that an earlier one was for.
    for &event in suspects.iter().rev() {
        if sticky[event] && cycles.work < BUDGET {
            suspects.iter().for_each(|&other| cycles.is_open[other] = other == event || !sticky[other]);
            cycles.close(suspects.iter().flat_map(|&other| written(other)));
            sticky[event] = cycles.is_open[event];
        }
    }
    sticky
}

fn visible(relations: &Relations) -> Vec<bool> {
    let mut visible = vec![false; relations.events.first_test];
    for (cell, seen) in relations.events.observed.iter().flat_map(|test: &Event| &test.accesses) {
        for &writer in &relations.writers[*cell] {
            let is_seen = || relations.event(writer).access(*cell).is_some_and(|access| access.is_seen_by(seen));
            visible[writer as usize] = visible[writer as usize] || is_seen();
        }
    }
    visible
}

fn may_stay(access: &Access) -> bool {
    match access.content {
        Content::Shifted((least, most)) => least <= 0 && most >= 0,
        Content::Put { or_kept, .. } => or_kept || access.moves.iter().any(|(from, to)| from.meets(*to)),
    }
}

struct Cycles<'a> {
    relations: &'a Relations,
    /// By event: it may be on a cycle of such events.
    is_open: Vec<bool>,
    work: usize,
}

impl Cycles<'_> {
    /// Closes the events that these cells show to be on no cycle, and those that follow from that.
    fn close(&mut self, cells: impl Iterator<Item = usize>) {
        let mut pending = std::collections::BTreeSet::from_iter(cells.inspect(|_| self.work += 4));
        while let Some(cell) = pending.pop_first().filter(|_| self.work < BUDGET) {
            for event in self.one_way(cell) {
                self.is_open[event as usize] = false;
                pending.extend(self.relations.event(event).writes().map(|(cell, _)| cell));
            }
        }
    }

    /// The open events whose change to the cell no open events can undo.
    fn one_way(&mut self, cell: usize) -> Vec<u32> {
        let (relations, size) = (self.relations, self.relations.cells.all[cell].size);
        let open = relations.writers[cell].iter().copied().filter(|&writer| self.is_open[writer as usize]);
        let mut open = Vec::from_iter(open.filter_map(|writer| Some((writer, relations.event(writer).access(cell)?))));
        self.work += 8 + relations.writers[cell].len();
        let all_shift = |test: fn(i64, i64) -> bool| {
            open.iter().all(|(_, it)| matches!(it.content, Content::Shifted((least, most)) if test(least, most)))
        };
        if open.iter().all(|(_, access)| may_stay(access)) {
            return Vec::new();
        } else if !all_shift(|least, _| least >= 0) && !all_shift(|_, most| most <= 0) {
            if size == 0 || all_shift(|_, _| true) {
                return Vec::new();
            }
            let reach = reach(size, open.iter().flat_map(|(_, access)| &access.moves));
            self.work += size * size + open.iter().map(|(_, access)| access.moves.len()).sum::<usize>();
            let returns = |(from, to): &(Ranks, Ranks)| to.iter().any(|rank| reach[rank].meets(*from));
            open.retain(|(_, access)| !access.moves.iter().any(returns));
        }
        open.into_iter().filter(|(_, access)| !may_stay(access)).map(|(writer, _)| writer).collect()
    }
}

/// For each rank, those that the moves lead to in one step or more.
fn reach<'m>(size: usize, moves: impl Iterator<Item = &'m (Ranks, Ranks)>) -> Vec<Ranks> {
    let mut reach = vec![Ranks::NONE; size];
    moves.for_each(|(from, to)| from.iter().for_each(|rank| reach[rank] |= *to));
    for middle in 0..size {
        let onward = reach[middle];
        reach.iter_mut().filter(|ranks| ranks.contains(middle)).for_each(|ranks| *ranks |= onward);
    }
    reach
}
