//! The value of each `⟦F⟧` of a clause in every state, found on all threads.

use std::ops::Range;

use crate::base::control::Cutoff;
use crate::base::parallel::on_threads;
use crate::check::system::subject::Subject;
use crate::engine::Predicates;
use crate::eval::Choices;
use crate::model::TemporalClause;
use crate::search::Graph;
use crate::temporal::{Budget, StateSet};
use crate::trace::letter;

/// States are evaluated so many at a time, and a thread's share is whole blocks. It is a multiple of 64.
const BLOCK: usize = 1024;

pub enum Atoms {
    /// By atom.
    TrueIn(Vec<StateSet>),
    /// The first state in which one has no value.
    FailIn(u32),
}

/// What a clause's atoms take for so many states: each with its negation, and as much again for what joins them.
pub fn bytes(clause: &TemporalClause, states: u64) -> u64 {
    (clause.atoms.len() as u64).saturating_mul(states) / 2
}

pub fn evaluate(subject: Subject, clause: &TemporalClause, graph: &Graph, budget: Budget) -> Result<Atoms, Cutoff> {
    budget.allows(bytes(clause, graph.len() as u64) / 2)?;
    let request = subject.context.request;
    let native = Predicates::compile(request.preference(), subject.tree(), &clause.atoms);
    let share = graph.len().div_ceil(request.thread_count()).next_multiple_of(BLOCK);
    let parts = on_threads(graph.len().div_ceil(share), |number| {
        let states = (number * share) as u32..graph.len().min((number + 1) * share) as u32;
        evaluate_share(subject, clause, native.as_ref(), graph, states)
    });
    // A share that was cut off looks like one that fails.
    budget.allows(0)?;
    let mut whole = vec![StateSet::default(); clause.atoms.len()];
    for part in parts {
        let Atoms::TrueIn(part) = part else { return Ok(part) };
        whole.iter_mut().zip(part).for_each(|(whole, part)| whole.append(&part));
    }
    Ok(Atoms::TrueIn(whole))
}

/// The sets count from the share's first state.
fn evaluate_share(
    subject: Subject,
    clause: &TemporalClause,
    native: Option<&Predicates>,
    graph: &Graph,
    states: Range<u32>,
) -> Atoms {
    let mut evaluator = subject.context.evaluator(Choices::Every);
    evaluator.set_explaining(false);
    let mut worker = native.map(Predicates::worker);
    let (mut sets, mut answers) = (vec![StateSet::default(); clause.atoms.len()], Vec::new());
    let count = sets.len();
    for start in states.clone().step_by(BLOCK).filter(|_| count > 0) {
        if subject.context.control.cutoff().is_some() {
            return Atoms::FailIn(start);
        }
        let block = start..states.end.min(start + BLOCK as u32);
        let words = graph.states(block.clone());
        answers.clear();
        worker.iter_mut().for_each(|evaluate| evaluate(&words, &mut answers));
        answers.resize(block.len() * count, None);
        if answers.iter().fold(false, |is_open, answer| is_open | answer.is_none()) {
            let rows = block.zip(words.chunks_exact(subject.packing.words())).zip(answers.chunks_exact_mut(count));
            for ((number, state), answers) in rows.filter(|(_, answers)| answers.contains(&None)) {
                let Ok(letter) = letter(&mut evaluator, clause, &subject.packing.unpack(state)) else {
                    return Atoms::FailIn(number);
                };
                answers.iter_mut().zip(letter).for_each(|(answer, holds)| *answer = Some(holds));
            }
        }
        for answers in answers.chunks(64 * count) {
            for (atom, set) in sets.iter_mut().enumerate() {
                set.push_word(answers.chunks_exact(count).map(|row| row[atom] == Some(true)));
            }
        }
    }
    Atoms::TrueIn(sets)
}
