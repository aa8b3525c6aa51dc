//! Numbers and stock phrases, as people read them.

use super::values::Notation;
use crate::base::control::{Cutoff, Progress};
pub use crate::base::numerals::count;
use crate::verdict::{Check, CheckKind, Count, Counts, Run, Status, Verdict};

pub fn duration(seconds: f64) -> String {
    const DAY: f64 = 86_400.0;
    match seconds {
        ..0.001 => "<1 ms".to_owned(),
        ..1.0 => format!("{:.0} ms", seconds * 1000.0),
        ..100.0 => format!("{seconds:.1} s"),
        ..6000.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.1} h", seconds / 3600.0),
        _ if seconds < 730.0 * DAY => format!("{:.0} days", seconds / DAY),
        _ => format!("{} years", count((seconds / (365.25 * DAY)) as u128)),
    }
}

/// `512 B`, `1.50 MiB`.
pub fn bytes(bytes: u64) -> String {
    match bytes.checked_ilog(1024).unwrap_or(0) {
        0 => format!("{bytes} B"),
        power => {
            let prefix = ["K", "M", "G", "T", "P", "E"][power as usize - 1];
            format!("{:.2} {prefix}iB", bytes as f64 / 1024u64.pow(power) as f64)
        }
    }
}

/// How far work has come after `seconds`, and which part of the whole that is, if it is known.
pub fn progress(progress: &Progress, seconds: f64) -> Option<(String, Option<f64>)> {
    Some(match *progress {
        Progress::Search { states, transitions, depth, memory_bytes } => {
            let (rate, memory) = (count((states as f64 / seconds) as u64), bytes(memory_bytes));
            let (states, transitions) = (count(states), count(transitions));
            (format!("{states} states ({rate}/s), depth {depth}, {memory}, {transitions} transitions"), None)
        }
        Progress::Diagrams { states, nodes, memory_bytes, .. } => {
            (format!("{} states so far, in {} nodes, {}", count(states), count(nodes), bytes(memory_bytes)), None)
        }
        Progress::Inputs { done, total } => {
            let fraction = done as f64 / total as f64;
            let left = (done > 0).then(|| format!(", {} left", duration(seconds / fraction - seconds)));
            (format!("{} of {} inputs{}", count(done), count(total), left.unwrap_or_default()), Some(fraction))
        }
        Progress::Runs { done, total } => {
            (format!("{} of {} runs", count(done), count(total)), Some(done as f64 / total as f64))
        }
        Progress::Started { .. } | Progress::Notice(_) | Progress::Finished => return None,
    })
}

/// Why work ended early, as a clause.
pub fn cutoff(cutoff: &Cutoff) -> &str {
    match cutoff {
        Cutoff::Interrupted => "it was interrupted",
        Cutoff::Timeout => "the time ran out (--timeout)",
        Cutoff::MaxStates => "there are more states than --max-states",
        Cutoff::Memory => "it needs more memory than --memory or the system allows, for a part that cannot go to disk",
        Cutoff::Depth => "there are states past the depth asked for",
        Cutoff::MemoryWanted(why)
        | Cutoff::Limit(why)
        | Cutoff::Io(why)
        | Cutoff::Unsupported(why)
        | Cutoff::Inconclusive(why)
        | Cutoff::Bug(why) => why,
    }
}

/// `1 state`, `2,000 states`.
pub fn counted(number: impl Into<u128>, noun: &str) -> String {
    let number = number.into();
    format!("{} {noun}{}", count(number), if number == 1 { "" } else { "s" })
}

/// The same for a number of any length: `5.2·10^47 states`.
pub fn exactly_counted(number: &Count, noun: &str) -> String {
    if number.saturated() < u128::MAX {
        return counted(number.saturated(), noun);
    }
    let digits = number.to_string();
    let (first, rest) = digits.split_at(20);
    let rounded = count(first.parse::<u128>().expect("these are digits"));
    let (mantissa, exponent) = rounded.split_once('^').expect("a number of 20 digits is written as a power");
    format!("{mantissa}^{} {noun}s", exponent.parse::<usize>().expect("these are digits") + rest.len())
}

/// `N = 2, L = 15`.
pub fn constants(constants: &[(String, i64)]) -> String {
    constants.iter().map(|(name, value)| format!("{name} = {value}")).collect::<Vec<_>>().join(", ")
}

/// ` with N = 2`, or nothing.
pub fn with_constants(values: &[(String, i64)]) -> String {
    if values.is_empty() { String::new() } else { format!(" with {}", constants(values)) }
}

/// What a check found, on one line, to follow its name and status.
pub fn findings(check: &Check) -> String {
    match (&check.verdict, work(check)) {
        (Verdict::Fails(failure), _) => super::explanation::headline(failure),
        (Verdict::Incomplete(why), work) if work.is_empty() || check.has_error => cutoff(why).to_owned(),
        (Verdict::Incomplete(why), work) => format!("{}{}; so far {work}", cutoff(why), at_input(check)),
        (Verdict::Holds, work) if is_constrained(check) => {
            format!("holds within the constraint: {work}")
        }
        (Verdict::Holds | Verdict::Skipped, work) => work,
    }
}

/// ` at the input x = 2`, or nothing.
fn at_input(check: &Check) -> String {
    let inputs = check.cut_at.iter().flat_map(|at| Notation::SHORT.bindings(&at.inputs)).collect::<Vec<_>>();
    if inputs.is_empty() { String::new() } else { format!(" at the input {}", inputs.join(", ")) }
}

fn is_constrained(check: &Check) -> bool {
    matches!(&check.counts, Counts::Search(counts) if !counts.cut.is_zero())
        || check.proof.as_ref().is_some_and(|it| it.is_constrained)
}

fn work(check: &Check) -> String {
    let mut parts = match &check.counts {
        Counts::None | Counts::Replay { .. } => Vec::new(),
        &Counts::Simulation { seed, runs, steps } => {
            vec![counted(runs, "run"), counted(steps, "step"), format!("seed {seed}")]
        }
        &Counts::Operation { inputs, checked, is_sample: true } => {
            vec![format!("{} from {}", counted(checked, "draw"), counted(inputs, "input"))]
        }
        &Counts::Operation { inputs, checked, .. } if inputs == u128::from(checked) => vec![counted(inputs, "input")],
        &Counts::Operation { inputs, checked, .. } => {
            let which = if matches!(check.verdict, Verdict::Holds) { " (the others break `requires`)" } else { "" };
            vec![format!("{} of {}{which}", count(checked), counted(inputs, "input"))]
        }
        Counts::Search(counts) => {
            let end = if check.kind == CheckKind::Game { "terminal state" } else { "deadlock" };
            let unless_zero = |number: &Count, noun| (!number.is_zero()).then(|| exactly_counted(number, noun));
            let depth = counts.depth.map_or("depth unknown".into(), |depth| format!("depth {}", count(depth)));
            let depth = if counts.is_reduced { depth + " (all of the reduced graph)" } else { depth };
            let first =
                [exactly_counted(&counts.states, "state"), exactly_counted(&counts.transitions, "transition"), depth];
            let cut = unless_zero(&counts.cut, "outcome").map(|outcomes| outcomes + " cut");
            first.into_iter().chain(unless_zero(&counts.deadlocks, end)).chain(cut).collect()
        }
    };
    parts.extend(check.validation.iter().map(super::validation::summary));
    parts.extend(check.proof.iter().map(super::proof::summary).chain(sightings(check)));
    parts.join(", ")
}

/// The states that the user asked to hear of.
pub fn sightings(check: &Check) -> impl Iterator<Item = String> {
    let printtraces = (check.printtraces > 0).then(|| counted(check.printtraces, "printtrace"));
    let found = check.found.as_ref().map(|trace| format!("found after {}", counted(trace.length() as u64, "step")));
    printtraces.into_iter().chain(found)
}

/// What it means that coverage found nothing: it speaks only of the code that checks which hold can reach.
pub fn full_coverage(run: &Run) -> &'static str {
    match run.status() {
        Status::Holds => "Every command and branch ran.",
        _ => "Nothing is known to have never run; coverage leaves out the code of checks that do not hold.",
    }
}
