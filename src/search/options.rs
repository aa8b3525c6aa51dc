//! What a caller can ask of a search.

#[derive(Clone, Debug)]
pub struct Options {
    pub threads: usize,
    /// The search is cut short if there are more states than this.
    pub max_states: Option<u64>,
    /// The most bytes that the search may hold in memory.
    pub memory: Option<u64>,
    /// Marks states without a transition as [`Marks::DEADLOCK`](super::Marks::DEADLOCK), which ends the search.
    pub stop_at_deadlock: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { threads: 1, max_states: None, memory: None, stop_at_deadlock: false }
    }
}
