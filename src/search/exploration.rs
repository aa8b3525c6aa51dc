//! What a search found, and the ways back to its states.

use super::numbering::Numbering;
use super::{Batch, TransitionSystem};
use crate::control::Cutoff;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum End {
    /// Every reachable state was expanded, and none fails.
    Finished,
    /// A state fails or is a deadlock that was looked for, or the observer said so.
    Stopped,
    Cut(Cutoff),
}

pub struct Exploration<'a> {
    pub end: End,
    pub states: u64,
    /// By action.
    pub transitions: Vec<u64>,
    pub deadlocks: u64,
    pub depth: u64,
    /// The `printtrace`s reached.
    pub traces: u64,
    pub states_by_depth: Vec<u64>,
    pub peak_bytes: u64,
    /// The time in which only one thread could work.
    pub serial_seconds: f64,
    pub(super) system: &'a dyn TransitionSystem,
    pub(super) numbering: Numbering,
}

impl Exploration<'_> {
    /// For each state at its depth, a shortest path from an initial state to it, both included. Each predecessor is
    /// the least state one level up that leads there. It fails if the disk does, or if an expander is cut short.
    pub fn paths(&self, targets: &[(u64, Box<[u64]>)]) -> Result<Vec<Vec<Box<[u64]>>>, Cutoff> {
        let mut paths: Vec<_> = targets.iter().map(|(_, state)| vec![state.clone()]).collect();
        let mut expander = self.system.expander();
        let mut batch = Batch { transitions: vec![0; self.system.actions()], ..Batch::default() };
        let deepest = targets.iter().map(|(depth, _)| *depth as usize).max().unwrap_or(0);
        let mut end: u64 = self.states_by_depth[..deepest].iter().sum();
        for depth in (0..deepest).rev() {
            let start = end - self.states_by_depth[depth];
            let mut best: Vec<Option<&[u64]>> = vec![None; paths.len()];
            for state in (start..end).map(|number| self.numbering.state(number as usize)) {
                batch.successors.clear();
                expander.expand(state, &mut batch);
                for ((path, best), (length, _)) in paths.iter().zip(&mut best).zip(targets) {
                    let leads = *length as usize > depth
                        && batch.successors.chunks_exact(state.len()).any(|next| *next == *path[path.len() - 1]);
                    if leads && best.is_none_or(|best| self.system.compare(state, best).is_lt()) {
                        *best = Some(state);
                    }
                }
            }
            for ((path, best), (length, _)) in paths.iter_mut().zip(best).zip(targets) {
                if *length as usize > depth {
                    path.push(best.ok_or(Cutoff::Interrupted)?.into());
                }
            }
            end = start;
        }
        paths.iter_mut().for_each(|path| path.reverse());
        Ok(paths)
    }

    /// Shows every state once, in order of depth: `visitor` gets a depth and some of its states, end to end and in no
    /// fixed order, and says whether to go on.
    pub fn visit(&self, mut visitor: impl FnMut(u64, &[u64]) -> bool) -> Result<(), Cutoff> {
        let depths = self.states_by_depth.iter().zip(0..).flat_map(|(&count, depth)| (0..count).map(move |_| depth));
        depths.enumerate().all(|(number, depth)| visitor(depth, self.numbering.state(number)));
        Ok(())
    }
}
