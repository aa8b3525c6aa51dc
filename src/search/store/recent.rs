//! A thread's small cache of the states that it has just seen. Most repeats come soon, and stop here.

use super::mixer::digest;

const BYTES: usize = 128 << 10;

/// Invariant: every entry is a state that [`Recent::drop_repeats`] has let through.
#[derive(Default)]
pub struct Recent {
    entries: Vec<u64>,
}

impl Recent {
    /// Removes some of the states that an earlier call let through, or that come earlier in `states`.
    pub fn drop_repeats(&mut self, states: &mut Vec<u64>, words: usize) {
        if self.entries.is_empty() && !states.is_empty() {
            self.entries = states[..words].repeat((BYTES / 8 / words).max(2).next_power_of_two());
            return;
        }
        let kept = match words {
            1 => self.compact(states, 1),
            2 => self.compact(states, 2),
            3 => self.compact(states, 3),
            4 => self.compact(states, 4),
            _ => self.compact(states, words),
        };
        states.truncate(kept);
    }

    /// Has no branch on whether a state is a repeat, which could not be predicted.
    #[inline(always)]
    fn compact(&mut self, states: &mut [u64], words: usize) -> usize {
        let shift = (self.entries.len() / words).leading_zeros() + 1;
        let mut kept = 0;
        for start in (0..states.len() / words).map(|index| index * words) {
            let state = &states[start..start + words];
            let entry = &mut self.entries[(digest(state) >> shift) as usize * words..][..words];
            let difference = entry.iter().zip(state).fold(0, |bits, (old, new)| bits | old ^ new);
            entry.copy_from_slice(state);
            states[kept..kept + words].copy_from_slice(entry);
            kept += words * usize::from(difference != 0);
        }
        kept
    }
}
