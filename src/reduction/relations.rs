//! Which events a stubborn set must have along with another. Each list is made when it is first needed.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::cells::Cells;
use super::events::{Event, Events};
use super::pools::Pool;
use super::ranks::Ranks;

/// So many of a cell's events are looked at to estimate an event's conflicts.
const SAMPLED: usize = 16;

type List = OnceLock<Box<[u32]>>;

/// The events that must not be put off until after a given one, in a state that its guard allows.
#[derive(Clone, Default)]
pub struct Conflicts {
    pub always: Vec<u32>,
    /// Those that it is in the way of only by changing a cell that has ranks. While the others are put off, it has
    /// the same effect as now. So these can be put off too in a state where it leaves that cell as it is.
    pub if_changed: Vec<(usize, Vec<u32>)>,
    /// What it took to find them.
    pub work: usize,
}

/// When one event waits for another.
enum Wait {
    Always,
    /// Never, if there is no cell.
    IfChanged(SmallVec<[usize; 2]>),
}

pub struct Relations {
    pub cells: Cells,
    pub events: Events,
    /// Those that are assumed to have room.
    pub pools: Vec<Pool>,
    /// By cell.
    pool_of: Vec<Option<u32>>,
    users: Vec<Vec<u32>>,
    pub writers: Vec<Vec<u32>>,
    /// By event.
    conflicts: Vec<OnceLock<Conflicts>>,
    /// By event, and by condition of its guard.
    enablers: Vec<Box<[List]>>,
    /// By cell and by rank.
    leavers: Vec<OnceLock<Box<[List]>>>,
}

impl Relations {
    pub fn new(cells: Cells, events: Events) -> Self {
        let (mut users, mut writers) = (vec![Vec::new(); cells.all.len()], vec![Vec::new(); cells.all.len()]);
        for (number, event) in (0..).zip(&events.all) {
            event.accesses.iter().for_each(|(cell, _)| users[*cell].push(number));
            event.writes().for_each(|(cell, _)| writers[cell].push(number));
        }
        let enablers = events.all.iter().map(|event| vec![List::new(); event.guard.len()].into()).collect();
        let (leavers, (pools, pool_of, conflicts)) = (vec![OnceLock::new(); cells.all.len()], Default::default());
        let mut relations = Self { cells, events, pools, pool_of, users, writers, conflicts, enablers, leavers };
        relations.assume(Vec::new());
        relations
    }

    /// Assumes that these pools have room, and no others.
    pub fn assume(&mut self, pools: Vec<Pool>) {
        self.pool_of = vec![None; self.cells.all.len()];
        for (number, pool) in (0..).zip(&pools) {
            pool.queues.iter().for_each(|&queue| self.pool_of[queue] = Some(number));
        }
        (self.pools, self.conflicts) = (pools, vec![OnceLock::new(); self.events.all.len()]);
    }

    pub fn event(&self, number: u32) -> &Event {
        &self.events.all[number as usize]
    }

    pub fn conflicts(&self, number: u32) -> &Conflicts {
        self.conflicts[number as usize].get_or_init(|| {
            let (event, mut always, mut by_cell) = (self.event(number), Vec::new(), BTreeMap::<_, Vec<_>>::new());
            let mut others = Vec::from_iter(self.neighbours(event).flatten().copied().filter(|&it| it != number));
            let work = others.len();
            others.sort_unstable();
            others.dedup();
            for other in others {
                match self.wait(event, self.event(other)) {
                    Wait::Always => always.push(other),
                    Wait::IfChanged(cells) => {
                        cells.into_iter().for_each(|it| by_cell.entry(it).or_default().push(other))
                    }
                }
            }
            Conflicts { always, if_changed: by_cell.into_iter().collect(), work }
        })
    }

    /// About how many [`Self::conflicts`] it has.
    pub fn degree(&self, number: u32) -> usize {
        let event = self.event(number);
        let in_conflict = |&&other: &&u32| {
            other != number
                && !matches!(self.wait(event, self.event(other)), Wait::IfChanged(cells) if cells.is_empty())
        };
        let estimate = |others: &[u32]| {
            let step = others.len().div_ceil(SAMPLED).max(1);
            step * others.iter().step_by(step).filter(in_conflict).count()
        };
        self.neighbours(event).take(SAMPLED).map(estimate).sum()
    }

    /// Lists that have all conflicts of an event between them.
    fn neighbours<'s>(&'s self, event: &'s Event) -> impl Iterator<Item = &'s [u32]> {
        let sharing = event.accesses.iter().map(|(cell, access)| match access.writes() {
            true => &self.users[*cell][..],
            false => &self.writers[*cell],
        });
        self.shrinking(event).map(|pool| &self.pools[pool as usize].growing[..]).into_iter().chain(sharing)
    }

    fn pool(&self, event: &Event) -> Option<u32> {
        event.writes().find_map(|(cell, _)| self.pool_of[cell])
    }

    /// The pool whose sum it may lower.
    fn shrinking(&self, event: &Event) -> Option<u32> {
        self.pool(event).filter(|_| event.growth.0 < 0)
    }

    fn wait(&self, event: &Event, other: &Event) -> Wait {
        let fewer = if event.accesses.len() <= other.accesses.len() { event } else { other };
        let shared = fewer.accesses.iter().filter_map(|&(it, _)| Some((it, event.access(it)?, other.access(it)?)));
        let mut always = other.growth.1 > 0 && self.shrinking(event).is_some_and(|it| self.pool(other) == Some(it));
        let mut if_changed = SmallVec::new();
        for (number, own, theirs) in shared {
            // They are never enabled together.
            if !own.allowed.meets(theirs.allowed) {
                return Wait::IfChanged(SmallVec::new());
            }
            let cell = &self.cells.all[number];
            always |= theirs.interferes_with(own) || !own.commutes_with(theirs, cell);
            if own.interferes_with(theirs) || own.averts_failure_of(theirs) && self.pool_of[number].is_none() {
                always |= cell.size == 0 || cell.is_queue();
                if_changed.push(number);
            }
        }
        if always { Wait::Always } else { Wait::IfChanged(if_changed) }
    }

    /// The events that may make the condition at this position in an event's guard true.
    pub fn enablers(&self, number: u32, position: usize) -> &[u32] {
        self.enablers[number as usize][position].get_or_init(|| {
            let (cell, allowed) = self.event(number).guard[position];
            self.leaving(cell, !allowed)
        })
    }

    /// The events that may take a cell away from this rank.
    pub fn leavers(&self, cell: usize, rank: usize) -> &[u32] {
        let by_rank = self.leavers[cell].get_or_init(|| vec![List::new(); self.cells.all[cell].size].into());
        by_rank[rank].get_or_init(|| self.leaving(cell, Ranks::only(rank)))
    }

    fn leaving(&self, cell: usize, ranks: Ranks) -> Box<[u32]> {
        let leaves = |&writer: &u32| self.event(writer).access(cell).is_some_and(|access| access.leaves(ranks));
        self.writers[cell].iter().copied().filter(leaves).collect()
    }
}
