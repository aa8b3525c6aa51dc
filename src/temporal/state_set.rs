//! Sets of a graph's states or of a product's nodes, a bit for each.

/// Bits past the last state are zero, so equal sets have equal words.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct StateSet {
    words: Vec<u64>,
}

impl StateSet {
    pub fn empty(states: usize) -> Self {
        Self { words: vec![0; states.div_ceil(64)] }
    }

    pub(super) fn full(states: usize) -> Self {
        let word = |first: usize| u64::MAX >> (64 - (states - first).min(64));
        Self { words: (0..states).step_by(64).map(word).collect() }
    }

    /// Makes room for so many states in all.
    pub(super) fn cover(&mut self, states: usize) {
        self.words.resize(states.div_ceil(64), 0);
    }

    #[inline]
    pub(super) fn insert(&mut self, state: u32) {
        self.words[state as usize / 64] |= 1 << (state % 64);
    }

    pub(super) fn remove(&mut self, state: u32) {
        self.words[state as usize / 64] &= !(1 << (state % 64));
    }

    /// Adds the next 64 states, or the last few, by whether each is a member.
    #[inline]
    pub fn push_word(&mut self, members: impl Iterator<Item = bool>) {
        self.words.push(members.enumerate().fold(0, |word, (bit, is_member)| word | u64::from(is_member) << bit));
    }

    /// Adds the set of the next states. Those so far must be a multiple of 64.
    pub fn append(&mut self, next: &Self) {
        self.words.extend_from_slice(&next.words);
    }

    #[inline]
    pub fn contains(&self, state: u32) -> bool {
        self.words[state as usize / 64] >> (state % 64) & 1 == 1
    }

    /// The states from `64 * index` on.
    pub(super) fn word(&self, index: usize) -> u64 {
        self.words[index]
    }

    /// How many states are in both.
    pub(super) fn common(&self, other: &Self) -> u64 {
        self.words.iter().zip(&other.words).map(|(own, other)| u64::from((own & other).count_ones())).sum()
    }

    pub fn bytes(&self) -> u64 {
        size_of_val(&self.words[..]) as u64
    }

    pub(super) fn combine(&mut self, other: &Self, operator: impl Fn(u64, u64) -> u64) {
        self.words.iter_mut().zip(&other.words).for_each(|(word, other)| *word = operator(*word, *other));
    }
}
