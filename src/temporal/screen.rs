//! Learns quickly which of a few parts of a negated formula have no fair cycle, as for the values of a `∀`.
//!
//! [Sweeps](super::waits) narrow them down together, and then each thread searches what is left of one.
//!
//! Invariant: this only ever says that a part is empty. Whatever else a search meets, a limit too, that part is
//! searched again, whole and alone.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};

use super::cycles::CycleSearch;
use super::formula::{Formulas, Id};
use super::{BYTES_FOR_A_STATE, Budget, Question, waits};
use crate::base::control::Cutoff;
use crate::base::parallel::on_threads;

/// A smaller graph is searched on one thread.
const STATES_FOR_THREADS: usize = 10_000;

/// The `parts`, at most [`waits::LANES`], that may have a fair cycle. After the first of them, none is searched.
pub(super) fn open_parts(question: Question, formulas: &mut Formulas, parts: &[Id]) -> Result<Vec<Id>, Cutoff> {
    let (positions, waits): (Vec<_>, Vec<_>) =
        parts.iter().enumerate().filter_map(|(position, &part)| Some((position, formulas.wait(part)?))).unzip();
    let mut narrowed = parts.to_vec();
    for (position, states) in positions.into_iter().zip(waits::narrow(question, &waits)?) {
        states.into_iter().for_each(|states| narrowed[position] = formulas.ends_within(states));
    }
    let (parts, narrowed): (Vec<Id>, Vec<Id>) = parts.iter().zip(narrowed).filter(|(_, id)| !id.is_false()).unzip();
    let is_worthwhile = parts.len() > 1 || parts != narrowed;
    let empty = if is_worthwhile { empty_parts(question, formulas, &narrowed) } else { 0 };
    Ok(parts[empty..].to_vec())
}

/// How many of the first `parts` are shown to have no fair cycle.
fn empty_parts(question: Question, formulas: &Formulas, parts: &[Id]) -> usize {
    let (Question { graph, budget, threads, .. }, refused) = (question, &AtomicU64::new(0));
    let affordable = (budget.spare() / BYTES_FOR_A_STATE / graph.len() as u64).clamp(1, parts.len() as u64) as usize;
    let threads = if graph.len() < STATES_FOR_THREADS { 1 } else { threads.min(affordable) };
    let memory = budget.memory.map(|_| budget.held + budget.spare() / threads as u64);
    let question = Question { budget: Budget { memory, refused, ..budget }, ..question };
    let (next, first_open) = (AtomicUsize::new(0), AtomicUsize::new(parts.len()));
    let is_wanted = |&number: &usize| number < first_open.load(Relaxed);
    let is_empty = |number: usize| {
        let mut search = CycleSearch::new(question, formulas, parts[number])?;
        while search.step()? {
            if search.has_found() || !is_wanted(&number) {
                return Ok(false);
            }
        }
        Ok::<_, Cutoff>(!search.has_found())
    };
    on_threads(threads, |_| {
        let mut numbers = std::iter::repeat_with(|| next.fetch_add(1, Relaxed)).take_while(is_wanted);
        numbers.find(|&number| is_empty(number) != Ok(true)).map(|open| first_open.fetch_min(open, Relaxed))
    });
    first_open.into_inner()
}
