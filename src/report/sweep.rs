//! Where the results of several runs change, the same on a terminal and on a page.

use super::words;
use crate::verdict::{Check, Run, Status, Verdict};

const LONGEST_OUTPUT: usize = 16;

/// The constants that take several values.
pub fn varying(runs: &[Run]) -> Vec<&str> {
    let constants = runs.iter().take(1).flat_map(|run| &run.constants);
    let varying = constants.filter(|constant| runs.iter().any(|run| !run.constants.contains(constant)));
    varying.map(|(name, _)| name.as_str()).collect()
}

/// The run's values of the `varying` constants.
pub fn setting(run: &Run, varying: &[&str]) -> Vec<(String, i64)> {
    run.constants.iter().filter(|(name, _)| varying.contains(&name.as_str())).cloned().collect()
}

/// The first run in which a check has some result.
pub struct TurningPoint<'a> {
    pub run: usize,
    pub check: &'a Check,
    /// `first fails`.
    event: &'static str,
}

impl TurningPoint<'_> {
    /// What stands before the setting of its run, and what after it.
    pub fn sentence(&self) -> [String; 2] {
        let ending = match &self.check.verdict {
            Verdict::Incomplete(why) => format!(": {}.", words::cutoff(why)),
            _ => ".".to_owned(),
        };
        [format!("{} {} at ", self.check.name, self.event), ending]
    }
}

/// One check through all runs. It has no result in a run that was rejected.
pub struct Series<'a> {
    pub name: &'a str,
    /// Among the checks of a run.
    pub position: usize,
    pub results: Vec<Option<&'a Check>>,
}

pub fn series(runs: &[Run]) -> Vec<Series<'_>> {
    let checks = runs.iter().map(|run| &run.checks).max_by_key(|checks| checks.len()).into_iter().flatten();
    let all = checks.enumerate().map(|(position, check)| Series {
        name: &check.name,
        position,
        results: runs.iter().map(|run| run.checks.get(position).filter(|same| same.span == check.span)).collect(),
    });
    all.filter(|series| series.checks().any(|(_, check)| check.status() != Status::Skipped)).collect()
}

/// What must differ for a result to count as changed.
fn signature(check: &Check) -> impl PartialEq {
    let kind = if let Verdict::Fails(failure) = &check.verdict { Some(failure.fault.kind) } else { None };
    let answers: Vec<_> =
        check.validation.iter().flat_map(|it| &it.answers).map(|it| it.is_yes.as_ref().ok()).collect();
    (check.status(), kind, check.printtraces > 0, short_output(check), answers)
}

/// The one line that a check printed, if it fits in a cell.
pub fn short_output(check: &Check) -> Option<&str> {
    let [line] = check.output.as_slice() else { return None };
    (line.chars().count() <= LONGEST_OUTPUT).then_some(line)
}

impl<'a> Series<'a> {
    /// With the number of each one's run.
    pub fn checks(&self) -> impl Iterator<Item = (usize, &'a Check)> {
        self.results.iter().enumerate().filter_map(|(run, check)| Some((run, (*check)?)))
    }

    pub fn first(&self, wanted: impl Fn(&Check) -> bool) -> Option<(usize, &'a Check)> {
        self.checks().find(|(_, check)| wanted(check))
    }

    /// As [`Self::first`], unless every result is one that is wanted.
    pub fn first_change_to(&self, wanted: impl Fn(&Check) -> bool) -> Option<(usize, &'a Check)> {
        self.first(|check| !wanted(check)).and(self.first(wanted))
    }

    /// Whether the result of `run` differs from the last one since the run `first`.
    pub fn changes_at(&self, first: usize, run: usize) -> bool {
        let before = || self.results[first..run].iter().rev().flatten().next();
        self.results[run].is_some_and(|now| before().is_some_and(|before| signature(before) != signature(now)))
    }

    /// Whether `run` has its first result, or another than the one before.
    pub fn has_news_at(&self, run: usize) -> bool {
        self.results[run].is_some() && (self.changes_at(0, run) || self.results[..run].iter().all(Option::is_none))
    }

    pub fn turning_points(&self) -> impl Iterator<Item = TurningPoint<'a>> {
        let has = |status| move |check: &Check| check.status() == status;
        let starts_well = self.checks().next().is_some_and(|(_, check)| check.status() == Status::Holds);
        let events = [
            ("first reaches a printtrace", self.first_change_to(|check| check.printtraces > 0)),
            ("first holds", self.first_change_to(has(Status::Holds)).filter(|_| !starts_well)),
            ("first fails", self.first_change_to(has(Status::Fails))),
            ("is first incomplete", self.first(|check| check.standing() == Status::Incomplete)),
        ];
        events.into_iter().filter_map(|(event, first)| first.map(|(run, check)| TurningPoint { run, check, event }))
    }
}
