//! States, and the runs and graphs that they make.

use super::Named;
use crate::model::{System, Value};

#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The first is `init`. There is none where no initial state was reached.
    pub steps: Vec<Step>,
    /// Of a lasso: the step that the last one returns to.
    pub loop_start: Option<usize>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Step {
    /// In a game, the move or joint move.
    pub action: String,
    pub arguments: Named,
    pub state: State,
    /// A system's variables as its model has them.
    pub values: Vec<Value>,
    /// One for each `--show`.
    pub shown: Vec<Shown>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    pub expression: String,
    /// Or why it has none in this state.
    pub value: Result<Value, String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum State {
    Variables(Named),
    /// A game's facts, sorted, as its dialect writes them.
    Facts(Vec<String>),
}

#[derive(Clone, Debug, Default)]
pub struct StateGraph {
    /// By depth, and in canonical order within one; the first `initial` are the initial states.
    pub states: Vec<State>,
    pub initial: usize,
    /// From, the action with its arguments, to.
    pub edges: Vec<(usize, (String, Named), usize)>,
}

impl Step {
    pub fn of_system(system: &System, action: String, arguments: Named, values: &[Value]) -> Self {
        let state = State::Variables(system.view(values));
        Self { action, arguments, state, values: values.to_vec(), shown: Vec::new() }
    }

    /// Whether both are the same outcome of `init`.
    pub fn starts_like(&self, other: &Self) -> bool {
        self.arguments == other.arguments && self.values == other.values
    }
}

impl Trace {
    /// The actions after `init`.
    pub fn length(&self) -> usize {
        self.steps.len().saturating_sub(1)
    }
}
