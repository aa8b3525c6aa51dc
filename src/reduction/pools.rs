//! The assumption that lets a receive go first.
//!
//! A receive makes room, so it may hide that a sender would have found its queue full. Around a ring, every process
//! must then be tried before any other. But take as a *pool* the queues between which messages are passed on. If they
//! never hold more messages together than the shortest has room for, none of them overflows. A step that takes one message
//! and sends one leaves that sum alone, and so hides nothing.
//!
//! Invariant: the sum is tested in every state, and the events that lower it wait for those that raise it, as for any
//! other failure. So if the assumption is false, the search sees that, and must start again without it.

use super::cells::{Cells, Kind};
use super::events::{Event, Events};
use crate::base::components::component_numbers;

pub struct Pool {
    pub queues: Vec<usize>,
    pub room: usize,
    /// The events that may add to the sum.
    pub growing: Vec<u32>,
}

pub fn pools(cells: &Cells, events: &Events) -> Vec<Pool> {
    let queues =
        |event: &Event| Vec::from_iter(event.writes().map(|(cell, _)| cell).filter(|&it| cells.all[it].is_queue()));
    let mut links = vec![Vec::new(); cells.all.len()];
    for event in &events.all {
        for &[one, other] in queues(event).array_windows() {
            links[one].push(other as u32);
            links[other].push(one as u32);
        }
    }
    let numbers = component_numbers(&links);
    let mut members = vec![Vec::new(); cells.all.len()];
    for (number, event) in events.all.iter().enumerate() {
        queues(event).first().inspect(|&&queue| members[numbers[queue]].push(number as u32));
    }
    let pool = |members: Vec<u32>| {
        let event = |&number: &u32| &events.all[number as usize];
        let accesses = || members.iter().map(event).flat_map(Event::writes).filter(|&(it, _)| cells.all[it].is_queue());
        let mut queues = Vec::from_iter(accesses().map(|(cell, _)| cell));
        queues.sort_unstable();
        queues.dedup();
        let capacity = |&queue: &usize| match cells.all[queue].kind {
            Kind::Queue { capacity, .. } => capacity,
            _ => unreachable!("it is a queue"),
        };
        let room = queues.iter().map(capacity).min()?;
        let is_of_use = queues.len() > 1 && accesses().any(|(_, access)| access.may_overflow);
        let growing = members.iter().copied().filter(|number| event(number).growth.1 > 0).collect();
        (is_of_use && accesses().all(|(_, access)| access.puts.is_empty())).then_some(Pool { queues, room, growing })
    };
    members.into_iter().filter_map(pool).collect()
}

impl Pool {
    pub fn is_overfull(&self, mut length: impl FnMut(usize) -> usize) -> bool {
        self.queues.iter().map(|&queue| length(queue)).sum::<usize>() > self.room
    }
}
