//! The edges of [`PAGE`] consecutive states, packed into as few bits as their numbers need.
//!
//! A page has where each state's edges start, and lastly where they end. The edges follow, all of one width, so any
//! state's can be read at once. An edge is a label below the distance of its target from the page's least target:
//!
//! ```text
//! state 128: label 2 to 300, label 0 to 290      starts 0, 2, 3, …    in 2 bits each
//! state 129: label 1 to 291                      edges  10·4+2, 0·4+0, 1·4+1, …    in 4+2 bits each, from 290
//! ```

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use super::Edge;
use crate::base::processor::{at_best, prefetch};
use crate::host::mapping::HUGE_PAGE;
use crate::search::store::Region;

pub const PAGE: usize = 128;

type Segment = Arc<Region<AtomicU64>>;

pub struct Page {
    segment: Segment,
    /// The page's first word in the segment.
    start: u32,
    format: Format,
}

#[derive(Clone, Copy)]
pub struct Format {
    least_target: u32,
    /// What all the edges take.
    edge_words: u32,
    start_bits: u8,
    label_bits: u8,
    edge_bits: u8,
}

/// The bits that the numbers up to `greatest` take, at least one.
pub fn width(greatest: u64) -> u8 {
    (greatest | 1).ilog2() as u8 + 1
}

/// Sets `words` to a page. `ends` has where the edges of each of at most [`PAGE`] states end, counted from `before`.
pub fn pack(edges: &[Edge], (before, ends): (usize, &[usize]), words: &mut Vec<u64>) -> Format {
    at_best(
        #[inline(always)]
        || {
            let bounds = |(least, most, labels): (u32, u32, u32), edge: &Edge| {
                (least.min(edge.target), most.max(edge.target), labels | edge.label)
            };
            let (least, most, labels) = edges.iter().fold((u32::MAX, 0, 0), bounds);
            let (start_bits, label_bits) = (width(edges.len() as u64), width(labels.into()));
            let edge_bits = label_bits + width(most.saturating_sub(least).into());
            let edge_words = (edges.len() * usize::from(edge_bits)).div_ceil(64);
            let format =
                Format { least_target: least, edge_words: edge_words as u32, start_bits, label_bits, edge_bits };
            words.clear();
            // A read takes the word after a field's first too.
            words.resize(format.start_words() + edge_words + 1, 0);
            write(words, start_bits, [0].into_iter().chain(ends.iter().map(|end| (end - before) as u64)));
            let fields = edges.iter().map(|edge| u64::from(edge.target - least) << label_bits | u64::from(edge.label));
            write(&mut words[format.start_words()..], edge_bits, fields);
            format
        },
    )
}

#[inline(always)]
fn write(words: &mut [u64], bits: u8, fields: impl Iterator<Item = u64>) {
    let (mut at, mut word) = (0_usize, 0);
    fields.for_each(|field| {
        let (shift, next) = (at % 64, at + usize::from(bits));
        word |= field << shift;
        words[at / 64] = word;
        word = std::hint::select_unpredictable(next / 64 == at / 64, word, field >> 1 >> (63 - shift));
        at = next;
    });
    words[at / 64] = word;
}

#[inline(always)]
fn read(words: &[AtomicU64], at: usize, bits: u8) -> u64 {
    let (high, low) = (words[at / 64 + 1].load(Relaxed), words[at / 64].load(Relaxed));
    ((u128::from(high) << 64 | u128::from(low)) >> (at % 64)) as u64 & u64::MAX >> (64 - bits)
}

impl Format {
    #[inline(always)]
    fn start_words(self) -> usize {
        ((PAGE + 1) * usize::from(self.start_bits)).div_ceil(64)
    }
}

impl Page {
    pub fn fill(&self, words: &[u64]) {
        self.segment[self.start as usize..].iter().zip(words).for_each(|(place, &word)| place.store(word, Relaxed));
    }

    #[inline(always)]
    pub fn edges(&self, position: usize) -> Edges<'_> {
        let (words, format) = (&self.segment[self.start as usize..], self.format);
        let (bits, first) = (usize::from(format.start_bits), 64 * format.start_words());
        let at = read(words, position * bits, format.start_bits) as usize;
        let end = read(words, (position + 1) * bits, format.start_bits) as usize;
        let edge_bits = usize::from(format.edge_bits);
        Edges { words, at: first + at * edge_bits, end: first + end * edge_bits, format }
    }

    /// To wait for a state's start would double the delay. So this guesses where its edges lie, from the page's mean.
    #[inline]
    pub fn prefetch(&self, position: usize) {
        let (start, format) = (self.start as usize, self.format);
        let guess = start + format.start_words() + position * format.edge_words as usize / PAGE;
        for word in [start + position * usize::from(format.start_bits) / 64, guess.wrapping_sub(3), guess + 5] {
            prefetch(&self.segment, word);
        }
    }
}

/// Those of one state.
#[derive(Clone)]
pub struct Edges<'a> {
    words: &'a [AtomicU64],
    /// In bits.
    at: usize,
    end: usize,
    format: Format,
}

impl Edges<'_> {
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.at == self.end
    }
}

impl Iterator for Edges<'_> {
    type Item = Edge;

    #[inline(always)]
    fn next(&mut self) -> Option<Edge> {
        if self.is_empty() {
            return None;
        }
        let Format { least_target, label_bits, edge_bits, .. } = self.format;
        let field = read(self.words, self.at, edge_bits);
        self.at += usize::from(edge_bits);
        Some(Edge {
            target: least_target + (field >> label_bits) as u32,
            label: (field & ((1 << label_bits) - 1)) as u32,
        })
    }
}

/// Hands out the memory of pages. It comes in large segments, which go back to the system when the graph is dropped.
#[derive(Default)]
pub struct Segments {
    /// The last one, and how many of its words are taken.
    open: Option<(Segment, usize)>,
    pub bytes: usize,
}

impl Segments {
    /// A page of so many words, yet to be [filled](Page::fill). `None` if the system has no memory to give.
    pub fn page(&mut self, format: Format, words: usize) -> Option<Page> {
        let (segment, start) = match self.open.take().filter(|(segment, taken)| taken + words <= segment.len()) {
            Some(open) => open,
            None => {
                let segment = Region::zeroed(((self.bytes / 4).clamp(1 << 10, HUGE_PAGE) / 8).max(words))?;
                self.bytes += segment.bytes();
                (Arc::new(segment), 0)
            }
        };
        self.open = Some((Arc::clone(&segment), start + words));
        Some(Page { segment, start: start as u32, format })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn edges_of_every_width_come_back() {
        for (target_bits, label_bits) in (0..=32).flat_map(|bits| [(bits, 0), (bits, 32 - bits), (bits, 32)]) {
            let number = |seed: u64, bits: u32| (seed.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32 >> (32 - bits)) as u32;
            let edge = |seed| Edge { target: number(seed, target_bits), label: number(seed + 7, label_bits) };
            let rows: Vec<Vec<Edge>> = (0..PAGE as u64).map(|it| (it..it + it % 5).map(edge).collect()).collect();
            let ends: Vec<usize> = (1..=PAGE).map(|count| 9 + rows[..count].concat().len()).collect();
            let mut words = Vec::new();
            let format = pack(&rows.concat(), (9, &ends), &mut words);
            let page = Segments::default().page(format, words.len()).unwrap();
            page.fill(&words);
            assert_eq!((0..PAGE).map(|state| page.edges(state).collect()).collect::<Vec<Vec<_>>>(), rows);
        }
    }
}
