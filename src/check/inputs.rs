//! Goes through an operation's numbered inputs on all threads.
//!
//! Invariant: the result is that of one thread taking the inputs in order, up to the first that stops the check.

use std::ops::Range;
use std::sync::Mutex;
use std::time::Duration;

use crate::base::control::{Control, Cutoff, Progress};
use crate::base::parallel::on_threads;
use crate::base::sort;
use crate::engine::Worker;
use crate::eval::{MAX_OUTPUT_LINES, Stop, too_much_output};
use crate::host::clock::Instant;

/// Chunks grow or shrink until one takes about this long.
const CHUNK_TIME: Duration = Duration::from_millis(4);

pub enum Halt {
    Stopped(Stop),
    /// The evaluator found nothing where it was told to look.
    Unconfirmed,
}

#[derive(Default)]
pub struct Tally {
    pub checked: u64,
    pub output: Vec<String>,
    /// The input that ended the check. With none, every input was checked.
    pub halt: Option<(u64, Halt)>,
}

/// Which inputs are handed out, and what came of them.
#[derive(Default)]
struct Schedule {
    /// The inputs `next..stop` are not yet taken.
    next: u64,
    stop: u64,
    done: u64,
    lines: usize,
    /// The first input of each chunk under way.
    running: Vec<u64>,
    chunks: Vec<(u64, Tally)>,
    /// The first input known to end the check.
    end: Option<u64>,
}

/// After a panic the check has no result, so the other threads need not finish it.
struct InterruptOnPanic<'c>(&'c Control);

impl Drop for InterruptOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            self.0.interrupt();
        }
    }
}

/// Checks `inputs`, some or all of `0..count`. It interrupts `control` once the rest cannot matter, since a later input may never end.
pub fn run<'w>(
    inputs: Range<u64>,
    count: u64,
    threads: usize,
    control: &Control,
    worker: &(dyn Fn() -> Box<dyn Worker + 'w> + Sync),
) -> Tally {
    let schedule =
        Mutex::new(Schedule { next: inputs.start, done: inputs.start, stop: inputs.end, ..Schedule::default() });
    on_threads((inputs.end - inputs.start).clamp(1, threads as u64) as usize, |_| {
        let _guard = InterruptOnPanic(control);
        take_chunks(&mut *worker(), count, threads as u64, &schedule, control);
    });
    let Schedule { mut chunks, end, .. } = schedule.into_inner().expect("no worker has panicked");
    sort::by_key(&mut chunks, |(start, _)| *start);
    let mut total = Tally::default();
    for (_, chunk) in chunks.into_iter().take_while(|(start, _)| end.is_none_or(|end| *start <= end)) {
        total.checked += chunk.checked;
        total.output.extend(chunk.output);
        // Of the inputs that a cutoff has stopped, the first is the likeliest never to end.
        if total.halt.is_none() || chunk.halt.as_ref().is_some_and(|&(input, _)| Some(input) == end) {
            total.halt = chunk.halt;
        }
    }
    total
}

fn take_chunks(worker: &mut dyn Worker, count: u64, threads: u64, schedule: &Mutex<Schedule>, control: &Control) {
    let lock = || schedule.lock().expect("no worker has panicked");
    let mut size = 1;
    loop {
        let chunk = {
            let mut schedule = lock();
            let start = schedule.next;
            if start == schedule.stop || schedule.end.is_some() {
                return;
            }
            schedule.next += (schedule.stop - start).div_ceil(threads).min(size);
            schedule.running.push(start);
            start..schedule.next
        };
        let began = Instant::now();
        let mut tally = run_chunk(worker, chunk.clone(), control);
        size = if began.elapsed() < CHUNK_TIME { size.saturating_mul(2) } else { size.div_ceil(2) };

        let mut schedule = lock();
        schedule.running.retain(|&start| start != chunk.start);
        schedule.done += chunk.end - chunk.start;
        schedule.lines += tally.output.len();
        if schedule.lines > MAX_OUTPUT_LINES {
            tally.halt.get_or_insert((chunk.end - 1, Halt::Stopped(too_much_output().into())));
        }
        // An interrupt or a timeout says nothing of its input, and must not hide a failure found after it.
        let is_cutoff = matches!(&tally.halt, Some((_, Halt::Stopped(Stop::Cut(_))))) && control.cutoff().is_some();
        let halted_at = tally.halt.as_ref().map(|(input, _)| *input).filter(|_| !is_cutoff);
        schedule.end = schedule.end.into_iter().chain(halted_at).min();
        schedule.chunks.push((chunk.start, tally));
        if schedule.end.is_some_and(|end| schedule.running.iter().all(|&start| start > end)) {
            control.interrupt();
        }
        control.report(Progress::Inputs { done: schedule.done, total: count.into() });
        if is_cutoff {
            return;
        }
    }
}

fn run_chunk(worker: &mut dyn Worker, mut inputs: Range<u64>, control: &Control) -> Tally {
    let mut tally = Tally::default();
    let cut = |cutoff: Option<Cutoff>| Halt::Stopped(cutoff.unwrap_or(Cutoff::Memory).into());
    while !inputs.is_empty() && tally.halt.is_none() {
        if let Some(cutoff) = control.cutoff() {
            tally.halt = Some((inputs.start, cut(Some(cutoff))));
            break;
        }
        let ran = worker.check_range(inputs.clone());
        tally.checked += ran.checked;
        let Some(input) = ran.look_at else {
            tally.halt = ran.cut_at.map(|input| (input, cut(control.cutoff())));
            break;
        };
        let (result, output) = worker.explain(input);
        tally.checked += u64::from(matches!(result, Ok(true) | Err(Stop::Fault(_))));
        tally.halt = match result {
            Err(stop) => Some((input, Halt::Stopped(stop))),
            Ok(_) if output.is_empty() => Some((input, Halt::Unconfirmed)),
            Ok(_) => None,
        };
        tally.output.extend(output);
        inputs.start = input + 1;
    }
    tally
}
