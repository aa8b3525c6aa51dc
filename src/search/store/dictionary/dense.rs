//! A dictionary of values of one word, whose numbers have no gaps.
//!
//! The threads look up together, but take turns to add. So no number goes unused, and those of one call are consecutive.

use std::hint::select_unpredictable;
use std::sync::atomic::Ordering::{Acquire, Relaxed};

use super::{Dictionary, MISSING};
use crate::base::processor::{at_best, prefetch};
use crate::search::pool::lock;

/// How many values ahead of its use an entry or a value is prefetched.
const AHEAD: usize = 32;

impl Dictionary {
    /// Like [`Self::number_all`], which this dictionary must never be given to. `homes` is scratch memory.
    pub fn number_densely(&self, values: &[u64], numbers: &mut Vec<u32>, homes: &mut Vec<(u32, u32)>) -> bool {
        numbers.resize(values.len(), 0);
        homes.resize(values.len() + AHEAD, (0, 0));
        let missed = at_best(
            #[inline(always)]
            || self.look_up(values, numbers, homes),
        );
        let _turn = lock(&self.turn.0);
        homes[..missed].iter().all(|&(position, _)| {
            let value = &[values[position as usize]];
            self.number(value, self.home(value)).map(|number| numbers[position as usize] = number).is_some()
        })
    }

    /// Finds the values that are in one of the first two entries from their home, with no branch on what it reads. It
    /// lists the positions of the others first in `homes`, and counts them.
    #[inline(always)]
    fn look_up(&self, values: &[u64], numbers: &mut [u32], homes: &mut [(u32, u32)]) -> usize {
        let (index, stored, mask) = (&self.index[..], &self.values[..], self.number_mask);
        let last = stored.len() as u32 - 1;
        homes.iter_mut().zip(values).for_each(|(home, &value)| *home = self.home(&[value]));
        homes[..AHEAD].iter().for_each(|home| prefetch(index, home.0 as usize));
        for ((number, &(at, tag)), ahead) in numbers.iter_mut().zip(&*homes).zip(&homes[AHEAD..]) {
            prefetch(index, ahead.0 as usize);
            let (first, second) = (index[at as usize].load(Acquire), index[self.after(at) as usize].load(Acquire));
            *number = (select_unpredictable(first & !mask == tag, first, second) & mask).wrapping_sub(1);
        }
        for (position, &value) in values.iter().enumerate() {
            prefetch(stored, numbers.get(position + AHEAD).map_or(0, |&ahead| ahead.min(last) as usize));
            let number = numbers[position];
            let found = stored[number.min(last) as usize].load(Relaxed);
            numbers[position] = select_unpredictable(found == value, number, MISSING);
        }
        let mut missed = 0;
        for (&number, position) in numbers.iter().zip(0..) {
            homes[missed].0 = position;
            missed += usize::from(number == MISSING);
        }
        missed
    }
}
