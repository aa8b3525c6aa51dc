//! Takes the transitions of batches of states from all threads, in any order, and makes the graph of them.
//!
//! Invariant: a call that is refused for want of room has recorded no edge, and is to be made again after the pause.

use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use rustc_hash::FxHashMap;

use super::page::{self, PAGE, Page, Segments};
use super::{Edge, Graph, Recorded, Recording, Shortfall};
use crate::base::control::Cutoff;
use crate::search::pool::{Pool, lock};
use crate::search::store::{Numbering, Numbers};
use crate::search::{Label, Options, TransitionSystem, Transitions};

/// In the list and in the table, each of which may have twice the room that it needs.
pub const BYTES_FOR_A_LABEL: usize = 80;
/// A graph may take this much under any limit, as the first tables are large for their content.
const LEAST_QUOTA: usize = 2 << 20;
/// The entries of a thread's cache of labels.
const CACHED_LABELS: usize = 1 << 10;

pub struct Recorder {
    numbering: Numbering,
    labels: Mutex<Labels>,
    pages: Mutex<Pages>,
    /// What the labels and the pages take.
    edge_bytes: AtomicUsize,
    quota: usize,
    is_required: bool,
    is_given_up: AtomicBool,
    needs_sorting: AtomicBool,
}

#[derive(Default)]
struct Labels {
    numbers: FxHashMap<Label, u32>,
    all: Vec<Label>,
}

#[derive(Default)]
struct Pages {
    segments: Segments,
    whole: Vec<Option<Page>>,
    /// By page. A batch or a level may end anywhere, so the pieces of a page wait here for each other.
    pieces: FxHashMap<usize, (usize, Vec<Piece>)>,
    sources: usize,
    edges: usize,
}

/// The edges of some consecutive states.
#[derive(Default)]
struct Piece {
    first: usize,
    edges: Vec<Edge>,
    ends: Vec<usize>,
}

/// One thread's buffers.
#[derive(Default)]
pub struct RecorderScratch {
    numbers: Numbers,
    /// Direct-mapped: labels with their numbers.
    labels: Vec<Option<(Label, u32)>>,
    edges: Vec<Edge>,
    words: Vec<u64>,
}

impl Recorder {
    /// `None` if this search records nothing.
    pub fn new(system: &dyn TransitionSystem, options: &Options) -> Result<Option<Self>, Cutoff> {
        if options.recording == Recording::Off || options.peers.is_some() {
            return Ok(None);
        }
        let (labels, pages, edge_bytes, is_given_up, needs_sorting) = Default::default();
        let (quota, is_required) = (options.quotas().store.max(LEAST_QUOTA), options.recording == Recording::Required);
        let numbering = Numbering::new(system).ok_or(Cutoff::Memory)?;
        Ok(Some(Self { numbering, labels, pages, edge_bytes, quota, is_required, is_given_up, needs_sorting }))
    }

    pub fn numbering(&self) -> &Numbering {
        &self.numbering
    }

    pub fn bytes(&self) -> usize {
        self.numbering.bytes() + self.edge_bytes.load(Relaxed)
    }

    pub fn is_required(&self) -> bool {
        self.is_required
    }

    pub fn is_too_large(&self) -> bool {
        self.bytes() > self.quota
    }

    /// The search is to go on without the graph, which a second one may yet record.
    pub fn give_up(&self) {
        self.is_given_up.store(true, Relaxed);
    }

    /// Numbers initial states. False if it is refused.
    pub fn add_states(&self, states: &[u64], scratch: &mut RecorderScratch) -> bool {
        self.numbering.number_all(states, &mut scratch.numbers).is_some()
    }

    /// Adds the transitions of the states from number `first` on. False if it is refused.
    pub fn add_transitions(
        &self,
        first: u64,
        batch: &Transitions,
        scratch: &mut RecorderScratch,
    ) -> Result<bool, Cutoff> {
        let RecorderScratch { numbers, labels, edges, words } = scratch;
        let Some(targets) = self.numbering.number_all(&batch.successors, numbers) else { return Ok(false) };
        self.number_labels(targets, &batch.labels, labels, edges);
        if batch.needs_sorting && !self.needs_sorting.load(Relaxed) {
            self.needs_sorting.store(true, Relaxed);
        }
        let (mut first, mut before, mut rest) = (first as usize, 0, &batch.ends[..]);
        while let Some(ends) = rest.split_off(..rest.len().min(PAGE - first % PAGE)).filter(|ends| !ends.is_empty()) {
            let edges = &edges[before..ends[ends.len() - 1]];
            if ends.len() == PAGE {
                self.add_page(first, edges, (before, ends), words)?;
            } else {
                let piece = Piece { first, edges: edges.to_vec(), ends: ends.iter().map(|end| end - before).collect() };
                let completed = lock(&self.pages).add_piece(piece);
                completed.map_or(Ok(()), |pieces| self.add_pieces(pieces, words))?;
            }
            (first, before) = (first + ends.len(), before + edges.len());
        }
        Ok(true)
    }

    /// Sets `edges` to those with these targets and labels.
    fn number_labels(
        &self,
        targets: &[u32],
        labels: &[Label],
        cache: &mut Vec<Option<(Label, u32)>>,
        edges: &mut Vec<Edge>,
    ) {
        cache.resize(CACHED_LABELS, None);
        let (cache, mut shared) = (&mut cache[..CACHED_LABELS], None);
        edges.clear();
        edges.extend(targets.iter().zip(labels).map(|(&target, &label)| {
            // The instances of one action get consecutive entries.
            let offset = label.action.wrapping_mul(0x9E37_79B9) >> (32 - CACHED_LABELS.ilog2());
            match &mut cache[(label.instance as usize).wrapping_add(offset as usize) % CACHED_LABELS] {
                &mut Some((known, label_number)) if known == label => Edge { target, label: label_number },
                entry => {
                    let number = self.number_label(shared.get_or_insert_with(|| lock(&self.labels)), label);
                    Edge { target, label: entry.insert((label, number)).1 }
                }
            }
        }));
    }

    #[cold]
    fn number_label(&self, Labels { numbers, all }: &mut Labels, label: Label) -> u32 {
        *numbers.entry(label).or_insert_with(|| {
            self.edge_bytes.fetch_add(BYTES_FOR_A_LABEL, Relaxed);
            all.push(label);
            all.len() as u32 - 1
        })
    }

    fn add_pieces(&self, mut pieces: Vec<Piece>, words: &mut Vec<u64>) -> Result<(), Cutoff> {
        pieces.sort_unstable_by_key(|piece| piece.first);
        let mut page = Piece { first: pieces[0].first, ..Piece::default() };
        for mut piece in pieces {
            page.ends.extend(piece.ends.iter().map(|end| page.edges.len() + end));
            page.edges.append(&mut piece.edges);
        }
        self.add_page(page.first, &page.edges, (0, &page.ends), words)
    }

    fn add_page(
        &self,
        first: usize,
        edges: &[Edge],
        ends: (usize, &[usize]),
        words: &mut Vec<u64>,
    ) -> Result<(), Cutoff> {
        let format = page::pack(edges, ends, words);
        let Pages { segments, whole, sources, edges: edge_count, .. } = &mut *lock(&self.pages);
        let before = segments.bytes;
        let page = segments.page(format, words.len()).ok_or(Cutoff::Memory)?;
        page.fill(words);
        self.edge_bytes.fetch_add(segments.bytes - before + 2 * size_of::<Page>(), Relaxed);
        (*sources, *edge_count) = (*sources + ends.1.len(), *edge_count + edges.len());
        whole.resize_with(whole.len().max(first / PAGE + 1), || None);
        whole[first / PAGE] = Some(page);
        Ok(())
    }

    /// Grows what is full, while the threads pause. False if the recording must end.
    pub fn make_room(&mut self, pool: &mut Pool) -> bool {
        let quota = self.quota.saturating_sub(*self.edge_bytes.get_mut());
        if self.numbering.make_room(quota, pool).is_none() {
            *self.is_given_up.get_mut() = false;
            return false;
        }
        // To go on without the graph, the search needs the dictionaries twice for a while.
        *self.is_given_up.get_mut() |= !self.is_required && self.numbering.bytes_of_parts() > self.quota / 3;
        !*self.is_given_up.get_mut()
    }

    /// Frees all but the states, after [`Self::make_room`] has failed.
    pub fn abandon(mut self) -> (Numbering, Recorded) {
        let Pages { sources, edges, .. } = *lock(&self.pages);
        let [states, sources, edges, labels, bytes_of_parts] =
            [self.numbering.len(), sources, edges, lock(&self.labels).all.len(), self.numbering.bytes_of_parts()]
                .map(|count| count as u64);
        let too_large = Recorded::TooLarge(Shortfall { states, sources, edges, labels, bytes_of_parts });
        self.numbering.close();
        (self.numbering, if self.is_given_up.into_inner() { Recorded::Nothing } else { too_large })
    }

    /// `None` unless the transitions of every state have been added.
    pub fn finish(mut self, initial: u32) -> Option<Graph> {
        let last = lock(&self.pages).pieces.remove(&(self.numbering.len() / PAGE));
        last.map_or(Ok(()), |(_, pieces)| self.add_pieces(pieces, &mut Vec::new())).ok()?;
        self.numbering.close();
        let (bytes, Pages { whole, sources, .. }) = (self.bytes() as u64, std::mem::take(&mut *lock(&self.pages)));
        let pages = whole.into_iter().collect::<Option<_>>().filter(|_| sources == self.numbering.len())?;
        let (labels, needs_sorting) = (std::mem::take(&mut lock(&self.labels).all), self.needs_sorting.into_inner());
        Some(Graph { numbering: self.numbering, initial, pages, labels, needs_sorting, bytes })
    }
}

impl Pages {
    /// Gives all the pieces of its page, if it is the last of them to come.
    fn add_piece(&mut self, piece: Piece) -> Option<Vec<Piece>> {
        let page = piece.first / PAGE;
        let (states, pieces) = self.pieces.entry(page).or_default();
        *states += piece.ends.len();
        pieces.push(piece);
        (*states == PAGE).then(|| self.pieces.remove(&page))?.map(|(_, pieces)| pieces)
    }
}
