//! What the page leaves out of a check, and why, in sentences.

use super::MAX_STATES;
use super::sweep::DETAILED_RUNS;
use super::trace::MAX_PRINTTRACES;
use crate::report::words::{count, counted};
use crate::verdict::{Check, CheckKind, Counts, Verdict};

/// Of a check that is shown in detail.
pub fn of_detailed(check: &Check) -> Vec<String> {
    let graph = why_no_graph(check).map(|why| format!("The state graph is left out: {why}."));
    printtraces(check).into_iter().chain(graph).collect()
}

/// Of a check in a late run of a sweep, whose constants are `setting`.
pub fn of_late_run(check: &Check, setting: &str) -> Vec<String> {
    let failure = if let Verdict::Fails(failure) = &check.verdict { Some(failure) } else { None };
    let has_counterexample = failure.is_some_and(|it| it.trace.is_some());
    let parts = [
        ("the trace", has_counterexample || check.found.is_some() || !check.traces.is_empty()),
        ("the steps of the call", failure.is_some_and(|it| it.execution.is_some())),
        ("the table of results", check.validation.as_ref().is_some_and(|it| it.table.is_some())),
        ("the state graph", check.graph.as_ref().is_some_and(|graph| graph.states.len() <= MAX_STATES)),
    ];
    let parts: Vec<_> = parts.into_iter().filter_map(|(name, is_there)| is_there.then_some(name)).collect();
    if parts.is_empty() {
        return of_detailed(check);
    }
    vec![format!(
        "After the first {DETAILED_RUNS} runs, the page has details only where a result changes. To see {}, make a \
         page for {setting} alone.",
        parts.join(" and ")
    )]
}

fn printtraces(check: &Check) -> Option<String> {
    let shown = check.traces.len().min(MAX_PRINTTRACES) as u64;
    let all = counted(check.printtraces, "printtrace");
    (shown < check.printtraces).then(|| match shown {
        0 => format!("The search ended before it had found the way to its {all} again."),
        _ => format!("Of {all}, only the first {shown} have their traces here."),
    })
}

/// `None` if there is one, or if nobody would look for one.
fn why_no_graph(check: &Check) -> Option<String> {
    let Counts::Search(counts) = &check.counts else { return None };
    let too_large = || format!("it has more than {} states", count(MAX_STATES as u64));
    Some(match (&check.graph, &check.verdict) {
        (Some(graph), _) => (graph.states.len() > MAX_STATES).then(too_large)?,
        _ if counts.states.is_zero() => return None,
        _ if counts.states.saturated() > MAX_STATES as u128 => too_large(),
        _ if counts.is_symmetric => "with `--symmetry`, the search sees only one of all states that are alike".into(),
        _ if check.stats.search == Some("symbolic") => "only `--search explicit` lists the states".into(),
        (_, Verdict::Incomplete(_)) => "the search did not finish".into(),
        (_, Verdict::Fails(_)) if check.kind == CheckKind::Game => "the search stopped at the failure".into(),
        _ if counts.is_reduced => too_large() + " without `--reduce`",
        _ => return None,
    })
}
