//! `--search auto`: a symbolic search joins the explicit one, and the first to finish reports.
//!
//! Invariant: the symbolic search gets a twelfth of the time that the explicit one needs for all states known so far, and
//! only memory that this leaves free, until they are too many to list. If it comes to no verdict, the report is that of the
//! explicit search alone.
//!
//! Neither search knows of the other. Each is heard, and made to wait, where it reports its progress.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;

use crate::base::control::{Control, Cutoff, Progress};
use crate::check::context::Context;
use crate::check::crash;
use crate::host::clock::Instant;
use crate::host::thread::{self, Role};
use crate::source::{Code, Diagnostic};
use crate::symbolic::SHORTEST_UP_TO;
use crate::verdict::{Check, Counts, Verdict};

/// A shorter check is the explicit search's alone.
const HEAD_START: Duration = Duration::from_millis(200);
/// The symbolic search's least and greatest part of the time of all threads.
const SHARE: f64 = 1.0 / 12.0;
const GREATEST_SHARE: f64 = 0.85;
/// The most for states that it has found but not cleared: the explicit search may meet a failure long before them.
const UNCLEARED_SHARE: f64 = 2.0 / 3.0;
/// The least while it translates the system, and so cannot show a lead.
const FIRST_SHARE: f64 = 1.0 / 8.0;
/// On one thread, each change of turns empties the processor's caches.
const SHORTEST_TURN: Duration = Duration::from_millis(5);
/// Unless the states are too many to list, it waits while it has more memory than this and than the explicit search.
const FREE_BYTES: u64 = 384 << 20;
/// An explicit search that has not reported for so long is compiling or listing, and hands out no turns.
const SILENCE: Duration = Duration::from_millis(300);
/// Only the explicit search draws the graph and the states by depth. It is waited for if they are no more than this.
const DRAWN_UP_TO: u128 = 100_000_000;
const NAP: Duration = Duration::from_millis(20);

pub type Checked = (Check, Vec<Diagnostic>);

/// `symbolic` is given the memory that it may use.
pub fn race(
    context: Context,
    explicit: impl FnOnce(Context) -> Checked,
    symbolic: impl Fn(Context, Option<u64>) -> Checked + Sync,
) -> Checked {
    let bug = OnceLock::new();
    let verdict_of = |control: &Control, memory| {
        let checked = crash::contain(|| symbolic(Context { control, ..context }, memory));
        let checked = checked.map_err(|error| bug.set(error.message)).ok()?;
        checked.0.bug().inspect(|&cause| _ = bug.set(cause.to_owned()));
        (!is_cut_short(&checked.0)).then_some(checked)
    };
    let (ours, theirs) = (context.control.part(), context.control.part());
    let track = Arc::new(Track::new(context, theirs.clone()));
    let listening = |control: Control, hear: fn(&Track, Progress)| {
        let track = track.clone();
        control.with_listener(move |progress| hear(&track, progress))
    };
    let (ours, theirs) = (listening(ours, Track::hear_explicit), listening(theirs, Track::hear_symbolic));
    let (listed, decided) = thread::scope(|scope| {
        let rival = thread::spawn_scoped(scope, Role::Worker, || {
            let _finish = Finish(&track);
            track.update(|state| state.has_rival = true);
            track.wait_for_turn(track.lock());
            let memory = context.request.memory.map(|bytes| bytes / 4 * 3);
            let decided = theirs.cutoff().is_none().then(|| verdict_of(&theirs, memory)).flatten();
            if decided.as_ref().is_some_and(|(check, _)| !awaits_drawing(context, check)) {
                ours.interrupt();
            }
            decided
        });
        let finish = Finish(&track);
        let listed = explicit(Context { control: &ours, ..context });
        drop(finish);
        (listed, rival.ok().and_then(|rival| rival.join().ok().flatten()))
    });
    let lacks_room = match (&listed.0.verdict, &listed.0.counts) {
        (Verdict::Incomplete(Cutoff::Memory), _) => true,
        // It could not even begin, as when the arguments of `init` are too many to list.
        (Verdict::Incomplete(Cutoff::Limit(_)), Counts::Search(counts)) => counts.states.is_zero(),
        _ => false,
    };
    let is_listed = !is_cut_short(&listed.0) || listed.0.bug().is_some();
    let decided = decided.filter(|(check, _)| !(is_listed && awaits_drawing(context, check)));
    let alone = || lacks_room.then(|| verdict_of(context.control, context.request.memory))?;
    let (mut check, diagnostics) = decided.or_else(alone).unwrap_or(listed);
    check.stats.notes.extend(bug.get().map(|cause| {
        Diagnostic::note(Code::Internal, format!("the symbolic search met a bug, and was left out: {cause}"))
            .label(check.span, "the result is that of the explicit search")
            .help("please report it, with the file and the command")
    }));
    (check, diagnostics)
}

fn is_cut_short(check: &Check) -> bool {
    matches!(&check.verdict, Verdict::Incomplete(why) if !matches!(why, Cutoff::Inconclusive(_)))
}

/// Whether the explicit search is worth waiting for. If it is cut short, the symbolic verdict still stands.
fn awaits_drawing(context: Context, check: &Check) -> bool {
    let are_few = matches!(&check.counts, Counts::Search(counts) if counts.states.saturated() <= DRAWN_UP_TO);
    are_few && context.request.graph_limit.is_some()
}

struct Track {
    start: Instant,
    threads: usize,
    memory: u64,
    /// Where progress is shown.
    outer: Control,
    symbolic: Control,
    state: Mutex<State>,
    changed: Condvar,
}

struct State {
    has_rival: bool,
    explicit_states: u64,
    symbolic_states: u128,
    /// The explicit search can neither hold nor fail before it has listed so many.
    cleared_states: u128,
    explicit_bytes: u64,
    symbolic_bytes: u64,
    /// There are too many states to list. The explicit search can still find a failure near the start.
    is_vast: bool,
    /// The symbolic search's time up to `resumed`.
    used: Duration,
    resumed: Instant,
    /// On one thread, the explicit search waits until then.
    turn_ends: Instant,
}

/// Ends the symbolic search, also after a panic, so that no one waits for it.
struct Finish<'t>(&'t Track);

impl Drop for Finish<'_> {
    fn drop(&mut self) {
        self.0.symbolic.interrupt();
        self.0.update(|state| state.has_rival = false);
    }
}

impl Track {
    fn new(context: Context, symbolic: Control) -> Self {
        let start = Instant::now();
        let state = State {
            has_rival: false,
            explicit_states: 0,
            symbolic_states: 0,
            cleared_states: 0,
            explicit_bytes: 0,
            symbolic_bytes: 0,
            is_vast: false,
            used: Duration::ZERO,
            resumed: start,
            turn_ends: start,
        };
        let (threads, memory) = (context.request.thread_count(), context.request.memory.unwrap_or(u64::MAX));
        let outer = context.control.clone();
        Self { start, threads, memory, outer, symbolic, state: Mutex::new(state), changed: Condvar::new() }
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn update(&self, change: impl FnOnce(&mut State)) {
        change(&mut self.lock());
        self.changed.notify_all();
    }

    fn nap<'t>(&self, state: MutexGuard<'t, State>, longest: Duration) -> MutexGuard<'t, State> {
        self.changed.wait_timeout(state, longest).unwrap_or_else(PoisonError::into_inner).0
    }

    /// For how long the symbolic search may run now.
    fn credit(&self, state: &State) -> Duration {
        if !state.is_vast && state.symbolic_bytes > FREE_BYTES.max(state.explicit_bytes) {
            return Duration::ZERO;
        }
        let elapsed = self.start.elapsed().saturating_sub(HEAD_START).as_secs_f64();
        let share_of_listing = |states: u128| match state.explicit_states {
            _ if states > SHORTEST_UP_TO.into() => f64::INFINITY,
            0 => 0.0,
            listed => SHARE * (elapsed - state.used.as_secs_f64()) * states as f64 / listed as f64,
        };
        let least = if state.symbolic_states == 0 { FIRST_SHARE } else { SHARE };
        let earned = (least * elapsed)
            .max(share_of_listing(state.cleared_states).min(GREATEST_SHARE * elapsed))
            .max(share_of_listing(state.symbolic_states).min(UNCLEARED_SHARE * elapsed));
        Duration::from_secs_f64(earned * self.threads as f64).saturating_sub(state.used)
    }

    /// The explicit search's table may double at any moment, but its quotas leave a sixteenth of the memory.
    fn evict_if_crowded(&self, state: &State) {
        let room = self.memory.saturating_sub(2 * state.explicit_bytes).max(self.memory / 16);
        if !state.is_vast && state.symbolic_bytes > room {
            self.symbolic.interrupt();
        }
    }

    fn hear_explicit(&self, progress: Progress) {
        let Progress::Search { states, memory_bytes, .. } = progress else { return self.outer.report(progress) };
        let mut state = self.lock();
        if !(state.is_vast && state.has_rival) {
            self.outer.report(progress);
        }
        (state.explicit_states, state.explicit_bytes) = (states, memory_bytes);
        self.evict_if_crowded(&state);
        let credit = Some(self.credit(&state)).filter(|&credit| self.threads == 1 && credit >= SHORTEST_TURN);
        // The credit grows while it is spent. The symbolic search ends its turn when none is left.
        let turn = credit.unwrap_or_default().div_f64(1.0 - GREATEST_SHARE);
        state.turn_ends = Instant::now() + turn;
        self.changed.notify_all();
        while state.has_rival && (Instant::now() < state.turn_ends || self.is_explicit_held(&state)) {
            let left = state.turn_ends.saturating_duration_since(Instant::now());
            state = self.nap(state, if left.is_zero() { NAP } else { left });
        }
    }

    /// It has used up what the symbolic search leaves of the memory, in a race that it can hardly win.
    fn is_explicit_held(&self, state: &State) -> bool {
        state.is_vast && state.explicit_bytes > self.memory / 8
    }

    fn hear_symbolic(&self, progress: Progress) {
        let Progress::Diagrams { states, cleared, memory_bytes, .. } = progress else { return };
        let mut state = self.lock();
        let ran = state.resumed.elapsed();
        state.used += ran;
        (state.symbolic_states, state.cleared_states, state.symbolic_bytes) = (states, cleared, memory_bytes);
        state.is_vast |= states > SHORTEST_UP_TO.into();
        if state.is_vast {
            self.outer.report(progress);
        }
        self.evict_if_crowded(&state);
        self.wait_for_turn(state);
    }

    fn wait_for_turn<'t>(&'t self, mut state: MutexGuard<'t, State>) {
        while self.symbolic.cutoff().is_none() && !self.is_explicit_held(&state) {
            let now = Instant::now();
            let is_its_turn = self.threads > 1 || now < state.turn_ends || now > state.turn_ends + SILENCE;
            if is_its_turn && !self.credit(&state).is_zero() {
                break;
            }
            if now < state.turn_ends {
                state.turn_ends = now;
                self.changed.notify_all();
            }
            state = self.nap(state, NAP);
        }
        state.resumed = Instant::now();
    }
}
