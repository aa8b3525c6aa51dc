//! Keeps the work within its limits: it collects garbage, looks for a cutoff and reports progress.

use super::{Caches, Diagrams, Fallible, Functions, Node, Table};
use crate::base::control::{Control, Cutoff, Progress};

const WORK_BETWEEN_POLLS: u64 = 1 << 14;
/// Dead nodes hold cached results that saturation often asks for again, so a little garbage is best left alone.
const FIRST_COLLECTION: usize = 256 << 20;
/// A smaller memory limit counts as this one.
const LEAST_MEMORY: u64 = 256 << 10;

pub(super) struct Meter {
    control: Control,
    limit: usize,
    /// About one for each edge that has been read.
    work: u64,
    next_poll: u64,
    next_estimate: u64,
    /// At least so many states have been found.
    states: f64,
    cleared: f64,
    next_collection: usize,
    is_collection_due: bool,
    /// Nodes are in use that no frame or root holds.
    pub is_pinned: bool,
    /// What the operation under way holds besides nodes and caches.
    pub other_bytes: usize,
    peak_bytes: usize,
    /// Garbage is collected wherever it may be.
    #[cfg(test)]
    pub is_eager: bool,
}

impl Meter {
    pub fn new(memory: Option<u64>, control: &Control) -> Self {
        let limit = usize::try_from(memory.unwrap_or(u64::MAX).max(LEAST_MEMORY)).unwrap_or(usize::MAX);
        Self {
            control: control.clone(),
            limit,
            work: 0,
            next_poll: 0,
            next_estimate: 0,
            states: 0.0,
            cleared: 0.0,
            next_collection: FIRST_COLLECTION.min(limit / 2),
            is_collection_due: false,
            is_pinned: false,
            other_bytes: 0,
            peak_bytes: 0,
            #[cfg(test)]
            is_eager: false,
        }
    }
}

impl<F: Functions> Diagrams<F> {
    /// A measure of the time so far that is the same on every machine.
    pub fn work(&self) -> u64 {
        self.meter.work
    }

    pub fn peak_bytes(&self) -> usize {
        self.meter.peak_bytes.max(self.bytes())
    }

    /// How many states have been found at least. It saturates.
    pub fn states_found(&self) -> u128 {
        self.meter.states as u128
    }

    /// Begins to read a node. This is where garbage may be collected.
    #[inline]
    pub(super) fn enter(&mut self, node: Node, level: usize) -> Fallible<()> {
        self.frames[level].source = node;
        self.spend(self.forest.edges(node).len())?;
        self.tidy()
    }

    /// Collects the garbage if there is enough of it.
    #[inline]
    pub fn tidy(&mut self) -> Fallible<()> {
        #[cfg(test)]
        {
            self.meter.is_collection_due |= self.meter.is_eager;
        }
        if self.meter.is_collection_due && !self.meter.is_pinned { self.collect() } else { Ok(()) }
    }

    #[inline]
    pub fn spend(&mut self, work: usize) -> Fallible<()> {
        self.meter.work += work as u64;
        if self.meter.work < self.meter.next_poll { Ok(()) } else { self.poll() }
    }

    #[cold]
    fn poll(&mut self) -> Fallible<()> {
        let bytes = self.bytes();
        if self.meter.work >= self.meter.next_estimate {
            self.estimate_states();
        }
        let meter = &mut self.meter;
        // Each step may take some dozens of bytes, which must be little beside the limit.
        meter.next_poll = meter.work + WORK_BETWEEN_POLLS.min(meter.limit as u64 >> 10);
        meter.peak_bytes = meter.peak_bytes.max(bytes);
        meter.is_collection_due = bytes > meter.next_collection;
        let (states, cleared, nodes) = (meter.states as u128, meter.cleared as u128, self.forest.nodes() as u64);
        meter.control.report(Progress::Diagrams { states, cleared, nodes, memory_bytes: bytes as u64 });
        let is_full = bytes > meter.limit || self.forest.is_full();
        meter.control.cutoff().or(is_full.then_some(Cutoff::Memory)).map_or(Ok(()), |cutoff| Err(cutoff.into()))
    }

    /// Whatever is held is a set of the ends of reachable states.
    fn estimate_states(&mut self) {
        let mut known = vec![0.0; self.forest.numbers()];
        let mut size = |node| self.estimate(node, &mut known);
        let built = self.frames.iter().map(|frame| frame.edges.iter().map(|(edge, _)| size(edge.child)).sum::<f64>());
        let most = built.fold(self.meter.states, f64::max);
        let most = self.roots.iter().map(|&root| size(root)).fold(most, f64::max);
        (self.meter.states, self.meter.cleared) = (most, size(self.cleared));
        self.meter.next_estimate = self.meter.work + self.meter.work / 4;
    }

    fn bytes(&self) -> usize {
        let Caches { unions, differences, images, saturated_images, values, pass } = &self.caches;
        let caches: usize =
            [unions, differences, images, saturated_images, values, pass].map(Table::bytes).iter().sum();
        self.forest.bytes() + caches + self.steps.bytes() + self.functions.bytes() + self.meter.other_bytes
    }

    fn collect(&mut self) -> Fallible<()> {
        let in_frames =
            self.frames.iter().flat_map(|it| it.edges.iter().map(|(edge, _)| edge.child).chain([it.source]));
        let lives = self.forest.collect(in_frames.chain(self.roots.iter().copied()).chain([self.cleared]));
        let Caches { unions, differences, images, saturated_images, values, pass } = &mut self.caches;
        (*unions, *differences) = Default::default();
        for table in [images, saturated_images, values, pass] {
            table.retain(|node, _, result| lives[node as usize] && lives[result.index()]);
        }
        // A table that grows needs room for its old self and its new one.
        let most = self.meter.limit / 8 * 5;
        if self.bytes() > most / 2 {
            self.caches = Caches { pass: std::mem::take(&mut self.caches.pass), ..Caches::default() };
        }
        let (live, meter) = (self.bytes(), &mut self.meter);
        meter.next_collection = FIRST_COLLECTION.max(3 * live).min(most);
        meter.is_collection_due = false;
        if live > most / 4 * 3 { Err(Cutoff::Memory.into()) } else { Ok(()) }
    }
}
