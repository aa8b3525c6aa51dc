//! Searches the products of many conjuncts at once, as for the values of a `∀`, to learn which have no fair cycle.
//!
//! A depth-first search mostly waits for memory. So each thread has several, which take turns a node at a time, and
//! their waits overlap.
//!
//! Invariant: this only ever says that a part is empty. Whatever else a search meets, a limit too, that part is
//! searched again alone.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::cycles::CycleSearch;
use super::formula::{Formulas, Id};
use super::{BYTES_FOR_A_STATE, Budget, Question};
use crate::base::parallel::on_threads;

const SEARCHES_FOR_A_THREAD: usize = 3;
/// All searches together may take this many times [`BYTES_FOR_A_STATE`], so that many threads cost little memory.
const MAX_SEARCHES: usize = 16;
/// A thread is started for so many states of all products.
const STATES_FOR_A_THREAD: usize = 20_000;

/// How many of the first `parts` are shown to have no fair cycle.
pub(super) fn empty_parts(question: Question, formulas: &Formulas, parts: &[Id], threads: usize) -> usize {
    let (states, Budget { memory, held, .. }) = (question.graph.len(), question.budget);
    let spare = memory.map_or(u64::MAX, |most| most.saturating_sub(held));
    let searches = (spare / BYTES_FOR_A_STATE / states as u64).min(parts.len().min(MAX_SEARCHES) as u64) as usize;
    if searches < 2 {
        return 0;
    }
    let threads = threads.min(searches).min(states.saturating_mul(parts.len()).div_ceil(STATES_FOR_A_THREAD));
    let width = (searches / threads).min(SEARCHES_FOR_A_THREAD);
    let (memory, refused) = (memory.map(|_| held + spare / (threads * width) as u64), &AtomicU64::new(0));
    let question = Question { budget: Budget { memory, refused, ..question.budget }, ..question };
    let (next, first_open) = (AtomicUsize::new(0), AtomicUsize::new(parts.len()));
    on_threads(threads, |_| {
        let mut searches = Vec::new();
        loop {
            while searches.len() < width && next.load(Relaxed) < first_open.load(Relaxed) {
                let number = next.fetch_add(1, Relaxed);
                match parts.get(number).map(|&part| CycleSearch::new(question, formulas, part)) {
                    Some(Ok(search)) => searches.push((number, search)),
                    _ => _ = first_open.fetch_min(number, Relaxed),
                }
            }
            if searches.is_empty() {
                return;
            }
            searches.retain_mut(|(number, search)| match search.step() {
                Ok(goes_on) if !search.has_found() => goes_on && *number < first_open.load(Relaxed),
                _ => {
                    first_open.fetch_min(*number, Relaxed);
                    false
                }
            });
        }
    });
    first_open.into_inner()
}
