//! Many plays from the initial state, on several threads.
//!
//! Invariant: blocks are dealt out in order, and a thread that has to stop hands back the plays that it has not finished.
//! So each play counts once, however often the engine changes, and all plays before the one that stops the series are
//! sound.

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use super::{Slicer, Stream, Totals, Width, play_one, watch_one};
use crate::base::control::{Control, Progress};
use crate::base::parallel::on_threads;
use crate::game::machine::{Game, Machine, RuleMachine, first_lanes};
use crate::game::stop::{Stop, too_long};
use crate::game::verify::trace_step;
use crate::host::clock::Instant;
use crate::verdict::Trace;

const MAX_LENGTH: u64 = 100_000;
const BLOCKS_BETWEEN_REPORTS: u64 = 1 << 12;

/// The number of a block, and a bit for each of its plays that is still to play.
type Lot = (u64, u64);

#[derive(Default)]
pub struct Playouts {
    count: u64,
    seed: u64,
    threads: usize,
    width: Option<Width>,
    /// What is left to play: these, in order, and the blocks from `next_block` on.
    handed_back: Vec<Lot>,
    next_block: u64,
    pub totals: Totals,
    /// The time spent on playing, without that for making circuits.
    pub seconds: f64,
}

/// A play that meets a fault of the game.
pub struct FaultyPlay {
    /// From 1.
    pub number: u64,
    /// Each step, as a move for every seat.
    pub moves: Vec<Vec<String>>,
    pub trace: Trace,
}

/// What the threads of one run share.
struct Dealer {
    lots: u64,
    /// It may pass `lots`.
    dealt: AtomicU64,
    is_closed: AtomicBool,
}

/// What one thread has played, and what it has in hand.
#[derive(Default)]
struct Share {
    totals: Totals,
    hand: Vec<Lot>,
}

impl Dealer {
    fn deal(&self, count: u64) -> std::ops::Range<u64> {
        let first = if self.is_open() { self.dealt.fetch_add(count, Ordering::Relaxed) } else { self.lots };
        first..self.lots.min(first + count)
    }

    fn is_open(&self) -> bool {
        !self.is_closed.load(Ordering::Relaxed)
    }
}

impl Playouts {
    /// Without a `width` it plays one game at a time, as the interpreter always does.
    pub fn new(count: u64, seed: u64, threads: usize, width: Option<Width>) -> Self {
        Self { count, seed, threads, width, ..Self::default() }
    }

    /// Plays what is left. If it stops, the cause is that of the first play that is not finished.
    pub fn run(&mut self, game: &Game, control: &Control) -> Result<(), Stop> {
        if self.width.is_some() {
            game.expect_playouts();
            game.compiled.iter().for_each(|compiled| _ = compiled.playouts());
        }
        let (started, old_lots) = (Instant::now(), self.handed_back.len() as u64);
        let lots = old_lots + self.count.div_ceil(64) - self.next_block;
        let dealer = Dealer { lots, dealt: AtomicU64::new(0), is_closed: AtomicBool::new(false) };
        let shares = on_threads(lots.min(self.threads as u64) as usize, |thread| {
            // The circuit will be worth far more than another interpreter, so one thread leaves its core to grounding.
            if thread > 0 && thread + 1 == self.threads {
                game.wait_for_grounding(&|| dealer.is_open());
            }
            let mut share = Share::default();
            let stop = self.work(game, &dealer, &mut share, control).err();
            dealer.is_closed.store(true, Ordering::Relaxed);
            (share, stop)
        });
        self.seconds += started.elapsed().as_secs_f64();

        let dealt = dealer.dealt.into_inner().min(lots);
        self.handed_back.drain(..dealt.min(old_lots) as usize);
        self.next_block += dealt.saturating_sub(old_lots);
        let mut stops = Vec::new();
        for (Share { totals, mut hand }, stop) in shares {
            self.totals.add(&totals);
            hand.retain(|&(_, lanes)| lanes != 0);
            stops.extend(stop.map(|stop| (hand.first().copied(), stop)));
            self.handed_back.extend(hand);
        }
        self.handed_back.sort_unstable();
        stops.into_iter().min_by_key(|&(lot, _)| lot).map_or(Ok(()), |(_, stop)| Err(stop))
    }

    /// The lot at this place among those that are left.
    fn lot(&self, place: u64) -> Lot {
        let Some(fresh) = place.checked_sub(self.handed_back.len() as u64) else {
            return self.handed_back[place as usize];
        };
        let block = self.next_block + fresh;
        (block, first_lanes((self.count - 64 * block).min(64) as usize))
    }

    fn work(&self, game: &Game, dealer: &Dealer, share: &mut Share, control: &Control) -> Result<(), Stop> {
        let mut machine = game.machine(control);
        let start = machine.initial()?;
        let sliced = game.compiled.clone().zip(self.width);
        let mut slicer = sliced.map(|(compiled, width)| Slicer::new(compiled, width, MAX_LENGTH));
        let at_once = slicer.as_ref().map_or(1, Slicer::blocks) as u64;
        loop {
            let places = dealer.deal(at_once);
            share.hand.clear();
            share.hand.extend(places.clone().map(|place| self.lot(place)));
            let Some(&(first, _)) = share.hand.first() else { return Ok(()) };
            if slicer.is_none() || places.start.is_multiple_of(BLOCKS_BETWEEN_REPORTS) {
                control.report(Progress::Inputs { done: 64 * first, total: self.count.into() });
            }
            let blocks: Vec<_> =
                share.hand.iter().map(|&(block, lanes)| (&start, Stream::new(self.seed, block), lanes)).collect();
            let tallies = slicer.as_mut().map(|slicer| slicer.play(&blocks, control)).transpose()?;
            for (at, (_, lanes)) in share.hand.iter_mut().enumerate() {
                if let Some(tally) = tallies.map(|tallies| &tallies[at]).filter(|tally| tally.has_all(*lanes)) {
                    share.totals.add(tally);
                    *lanes = 0;
                }
                // The circuit only knows that some play went wrong. Played singly, that one says how.
                while *lanes != 0 {
                    let draws = (blocks[at].1, lanes.trailing_zeros());
                    let ending = play_one(&game.sheet, &mut *machine, &start, draws, MAX_LENGTH)?;
                    share.totals.add_play(ending.ok_or_else(|| too_long("a random play", MAX_LENGTH))?);
                    *lanes &= *lanes - 1;
                }
            }
        }
    }

    /// The play that has stopped the last run with a fault, made again on the interpreter.
    pub fn faulty_play(&self, game: &Game, control: &Control) -> Option<FaultyPlay> {
        let &(block, lanes) = self.handed_back.first()?;
        let lane = lanes.trailing_zeros();
        let machine: &mut dyn Machine = &mut RuleMachine::new(game.sheet.clone(), control);
        let start = machine.initial().ok()?;
        let facts = |machine: &dyn Machine, state: &[u64]| machine.show_all(&machine.sorted_facts(state));
        let (mut moves, mut steps) = (Vec::new(), vec![trace_step("init".to_owned(), facts(machine, &start))]);
        let draws = (Stream::new(self.seed, block), lane);
        let ending = watch_one(&game.sheet, machine, &start, draws, MAX_LENGTH, |machine, joint, state| {
            moves.push(machine.show_all(joint));
            steps.push(trace_step(machine.show_joint(joint), facts(machine, state)));
        });
        let (number, trace) = (64 * block + u64::from(lane) + 1, Trace { steps, loop_start: None });
        matches!(ending, Err(Stop::Fault(_))).then_some(FaultyPlay { number, moves, trace })
    }
}
