//! Runs the states that a search marks again on the evaluator, and keeps what a report needs of them.

use super::reduce::Advice;
use super::subject::Subject;
use crate::engine::tree::Inspection;
use crate::eval::{Choices, Evaluator, MAX_OUTPUT_LINES, too_much_output};
use crate::search::{MarkedState, Marks, Next, Observer, TRACES_KEPT};

/// A state and its depth.
pub type Place = (u64, Box<[u64]>);

pub struct Findings<'a> {
    subject: Subject<'a>,
    evaluator: Evaluator<'a>,
    pub advice: Advice<'a>,
    pub output: Vec<String>,
    pub traces: Vec<Place>,
    pub found: Option<Place>,
    /// The state that ended the search. An inspection without a stop means that the evaluator disagrees.
    pub end: Option<(Place, Inspection)>,
}

impl<'a> Findings<'a> {
    pub fn new(subject: Subject<'a>) -> Self {
        let evaluator = subject.context.evaluator(Choices::Every);
        Self {
            subject,
            evaluator,
            advice: Advice::new(subject),
            output: Vec::new(),
            traces: Vec::new(),
            found: None,
            end: None,
        }
    }

    fn inspect(&mut self, marked: &MarkedState) -> Inspection {
        let state = self.subject.packing.unpack(&marked.state);
        let properties = self.subject.tree().properties(marked.marks.has(Marks::DEADLOCK));
        let mut seen = properties.inspect(&mut self.evaluator, &state, &mut |_| {});
        self.output.append(&mut seen.output);
        if self.output.len() > MAX_OUTPUT_LINES {
            seen.stop.get_or_insert(too_much_output().into());
        }
        seen
    }
}

impl Observer for Findings<'_> {
    fn level(&mut self, depth: u64, marked: Vec<MarkedState>) -> Next {
        for marked in marked {
            let is_fatal = marked.marks.has(Marks::FAILS) || marked.marks.has(Marks::DEADLOCK);
            let seen = if is_fatal || marked.marks.has(Marks::PRINTS) || marked.marks.has(Marks::FOUND) {
                self.inspect(&marked)
            } else {
                Inspection { traces: marked.traces.into(), ..Inspection::default() }
            };
            let place = (depth, marked.state);
            let room = TRACES_KEPT - self.traces.len();
            self.traces.extend(std::iter::repeat_n(&place, seen.traces.min(room as u64) as usize).cloned());
            if seen.is_goal {
                self.found.get_or_insert_with(|| place.clone());
            }
            if is_fatal || seen.stop.is_some() || marked.marks.has(Marks::FOUND) && !seen.is_goal {
                self.end = Some((place, seen));
                return Next::Stop;
            }
        }
        let mut wanted = Marks(Marks::PRINTS.0 | Marks::FAILS.0 | Marks::DEADLOCK.0);
        if self.traces.len() < TRACES_KEPT {
            wanted |= Marks::TRACES;
        }
        if self.found.is_none() {
            wanted |= Marks::FOUND;
        }
        Next::Continue { wanted }
    }

    fn between_levels(&self) {
        self.advice.offer();
    }

    fn probes(&self) -> Vec<u32> {
        self.subject.context.reached.all()
    }

    fn add_probes(&mut self, probes: &[u32]) {
        self.subject.context.reached.set_all(probes);
    }
}
