//! Sets of a cell's values, each value by its rank.

use std::ops::{BitAnd, BitOr, BitOrAssign, Not};

/// Nothing is known of the values of a cell that has more.
pub const MAX_RANKS: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Ranks([u64; MAX_RANKS / 64]);

impl Ranks {
    pub const NONE: Self = Self([0; MAX_RANKS / 64]);
    pub const ALL: Self = Self([u64::MAX; MAX_RANKS / 64]);

    pub fn only(rank: usize) -> Self {
        let mut words = Self::NONE.0;
        words[rank / 64] = 1 << (rank % 64);
        Self(words)
    }

    pub fn below(end: usize) -> Self {
        let word = |index: usize| u64::MAX.unbounded_shr(64 - end.saturating_sub(64 * index).min(64) as u32);
        Self(std::array::from_fn(word))
    }

    /// From `least` to `most`, as far as those are ranks.
    pub fn between(least: i64, most: i64) -> Self {
        let below = |end: i64| Self::below(end.clamp(0, MAX_RANKS as i64) as usize);
        below(most.saturating_add(1)) & !below(least)
    }

    pub fn contains(&self, rank: usize) -> bool {
        self.0[rank / 64] >> (rank % 64) & 1 != 0
    }

    pub fn meets(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    pub fn len(self) -> usize {
        self.0.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// The member, if there is just one.
    pub fn single(self) -> Option<usize> {
        self.iter().next().filter(|_| self.len() == 1)
    }

    /// In order.
    pub fn iter(mut self) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let (index, word) = self.0.iter_mut().enumerate().find(|(_, word)| **word != 0)?;
            let bit = word.trailing_zeros() as usize;
            *word &= *word - 1;
            Some(64 * index + bit)
        })
    }
}

impl FromIterator<usize> for Ranks {
    fn from_iter<I: IntoIterator<Item = usize>>(ranks: I) -> Self {
        ranks.into_iter().map(Self::only).fold(Self::NONE, Self::bitor)
    }
}

impl BitAnd for Ranks {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

impl BitOr for Ranks {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl BitOrAssign for Ranks {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl Not for Ranks {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(u64::not))
    }
}
