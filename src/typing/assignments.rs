//! Which variables may still lack a value at the point that a walk over a procedure has reached.

use rustc_hash::FxHashSet;

use super::DefinitionId;

#[derive(Default)]
pub struct Assignments {
    unassigned: FxHashSet<DefinitionId>,
    /// First assignments, in order, so that a branch can be taken back without copying the set.
    trail: Vec<DefinitionId>,
    reported: FxHashSet<DefinitionId>,
}

impl Assignments {
    pub fn declare(&mut self, variable: DefinitionId) {
        self.unassigned.insert(variable);
    }

    pub fn assign(&mut self, variable: DefinitionId) {
        if self.unassigned.remove(&variable) {
            self.trail.push(variable);
        }
    }

    /// Whether this is the first read of the variable that may come before any assignment.
    pub fn is_early_read(&mut self, variable: DefinitionId) -> bool {
        self.unassigned.contains(&variable) && self.reported.insert(variable)
    }

    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    /// Takes back the assignments since `mark`, and gives their variables.
    pub fn undo(&mut self, mark: usize) -> FxHashSet<DefinitionId> {
        self.unassigned.extend(&self.trail[mark..]);
        self.trail.drain(mark..).collect()
    }

    /// After alternatives, a variable has a value if each of them gave it one.
    pub fn join(&mut self, branches: Vec<FxHashSet<DefinitionId>>) {
        let common = branches.into_iter().reduce(|left, right| &left & &right);
        common.into_iter().flatten().for_each(|variable| self.assign(variable));
    }
}
