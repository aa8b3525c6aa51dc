//! Several runs as one table, with the places where a result changes marked and put into words.

use rustc_hash::FxHashSet;

use super::check::{self, status_label};
use super::layout::{Table, fits, pad_left, width, wrap};
use super::profile::{profile, slow_paths};
use super::style::{Style, Tone, escape_controls};
use crate::report::sweep::{Series, series, setting, short_output, varying};
use crate::report::words::{self, counted};
use crate::source::{Source, Span};
use crate::verdict::{Check, Counts, Run, Status, Verdict};

/// Of more runs, only those next to a change have a row.
const MAX_ROWS: usize = 40;

/// Paragraphs, some of them empty.
pub fn sweep(source: &Source, runs: &[Run], style: Style) -> Vec<String> {
    let sweep = Sweep::new(runs, style);
    let series = series(runs);
    let mut paragraphs: Vec<String> = if style.full {
        runs.iter().flat_map(|run| check::details(source, run, style)).collect()
    } else {
        series.iter().flat_map(|each| sweep.details(source, each)).collect()
    };
    let worst = runs.iter().find(|run| run.rejected.is_none() && run.status() != Status::Holds);
    let worst = worst.or(runs.iter().find(|run| run.status() == Status::Incomplete));
    let worst = worst.or(runs.iter().find(|run| run.rejected.is_none())).unwrap_or(&runs[0]);
    paragraphs.extend(never_ran(runs).map(|spans| check::coverage(source, worst, &spans, style)));
    paragraphs.extend(runs.iter().flat_map(|run| run.checks.iter().map(|check| profile(check, &run.constants, style))));
    paragraphs.push(slow_paths(source, runs.iter().flat_map(|run| &run.checks), style));
    paragraphs.push(sweep.tables(&series));
    let sentences: String = series.iter().flat_map(|each| sweep.turning_points(each)).collect();
    paragraphs.push(sentences + &check::fallbacks(runs.iter().flat_map(|run| &run.checks), style));
    paragraphs
}

fn always_plainly_holds(series: &Series) -> bool {
    series.checks().all(|(_, check)| {
        check.status() == Status::Holds && words::sightings(check).next().is_none() && check.output.is_empty()
    })
}

/// What ran in none of the runs.
fn never_ran(runs: &[Run]) -> Option<Vec<Span>> {
    runs.iter().filter_map(|run| run.never_ran.clone()).reduce(|mut common, next| {
        let next: FxHashSet<Span> = next.into_iter().collect();
        common.retain(|span| next.contains(span));
        common
    })
}

struct Sweep<'a> {
    runs: &'a [Run],
    style: Style,
    /// The constants that take several values.
    varying: Vec<&'a str>,
    /// So many runs in a row differ only in the last of them.
    period: usize,
}

impl<'a> Sweep<'a> {
    fn new(runs: &'a [Run], style: Style) -> Self {
        let varying = varying(runs);
        let is_fastest = |name: &String| varying.last() == Some(&name.as_str());
        let like_first =
            |run: &&Run| run.constants.iter().all(|each| is_fastest(&each.0) || runs[0].constants.contains(each));
        Self { runs, style, period: runs.iter().take_while(like_first).count(), varying }
    }

    /// Only a step of the last constant counts, not its return to its first value.
    fn changes_at(&self, series: &Series, run: usize) -> bool {
        series.changes_at(run - run % self.period, run)
    }

    fn setting(&self, run: usize) -> Vec<(String, i64)> {
        setting(&self.runs[run], &self.varying)
    }

    /// The first of each thing worth seeing in full.
    fn details(&self, source: &Source, series: &Series) -> Vec<String> {
        let constants = |run: usize| &self.runs[run].constants;
        let reached = series.first_change_to(|check| check.printtraces > 0);
        let found = series.first(|check| check.found.is_some());
        let failed = series.first(|check| check.status() == Status::Fails);
        let reached = reached.map(|(run, check)| check::printtraces(check, constants(run), self.style));
        let found = found.map(|(run, check)| check::found(check, constants(run), self.style));
        let failed = failed.map(|(run, check)| check::failure(source, check, constants(run), self.style));
        let has_news = |&(run, check): &(usize, &Check)| {
            let has_table = check.validation.as_ref().is_some_and(|validation| validation.table.is_some());
            has_table || series.has_news_at(run)
        };
        let contracts = series.checks().filter(|(_, check)| check.validation.is_some()).filter(has_news);
        let contracts = contracts.map(|(run, check)| super::validation::contract(check, constants(run), self.style));
        contracts.chain([reached, found, failed].into_iter().flatten()).collect()
    }

    /// One table, if need be without the checks that always hold; or else as few as fit the terminal.
    fn tables(&self, series: &[Series]) -> String {
        let all: Vec<_> = series.iter().collect();
        let whole = self.table(&all);
        if all.len() <= 1 || self.fits(&all) {
            return whole;
        }
        let (plain, telling): (Vec<_>, Vec<_>) = all.into_iter().partition(|each| always_plainly_holds(each));
        let mut groups: Vec<Vec<&Series>> = vec![Vec::new()];
        for each in telling {
            match groups.last_mut() {
                Some(group) if group.is_empty() || self.fits(&[group.as_slice(), &[each]].concat()) => group.push(each),
                _ => groups.push(vec![each]),
            }
        }
        let mut text = groups.iter().map(|group| self.table(group)).collect::<Vec<_>>().join("\n");
        if !plain.is_empty() {
            let names =
                wrap(plain.iter().map(|each| escape_controls(each.name)), ", ", self.style.width.saturating_sub(24));
            text += &format!("\n{} in every run: {}\n", status_label(Status::Holds, self.style), names.join("\n  "));
        }
        text
    }

    /// The reason for a rejected run is no column, and does not count.
    fn fits(&self, group: &[&Series]) -> bool {
        let checked = (0..self.runs.len()).filter(|&run| self.runs[run].rejected.is_none());
        fits(&self.rows(group, checked), self.style.width)
    }

    fn table(&self, group: &[&Series]) -> String {
        let changes_at = |run: usize| {
            run.is_multiple_of(self.period)
                || run == self.runs.len()
                || self.runs[run].status() != self.runs[run - 1].status()
                || group.iter().any(|each| self.changes_at(each, run))
        };
        let all = self.style.full || self.runs.len() <= MAX_ROWS;
        self.rows(group, (0..self.runs.len()).filter(|&run| all || changes_at(run) || changes_at(run + 1)))
    }

    fn rows(&self, group: &[&Series], shown: impl Iterator<Item = usize>) -> String {
        let mut table = Table::new(2);
        let strong = |text: &str| self.style.paint(Tone::Strong, escape_controls(text));
        let values =
            self.runs.iter().flat_map(|run| &run.constants).filter(|(name, _)| self.varying.contains(&name.as_str()));
        let digits = values.map(|(_, value)| width(&value.to_string())).max().unwrap_or(0);
        let names = self.varying.iter().map(|name| pad_left(&strong(name), digits));
        table.push(names.chain(group.iter().map(|each| format!(" {}", strong(each.name)))));
        let mut next = 0;
        for run in shown {
            if run > next {
                table.push([self.style.paint(Tone::Faint, format!("… {} alike", counted((run - next) as u64, "run")))]);
            }
            next = run + 1;
            let setting = self.setting(run).into_iter().map(|(_, value)| pad_left(&value.to_string(), digits));
            table.push(setting.chain(self.cells(group, run)));
        }
        table.render()
    }

    fn cells(&self, group: &[&Series], run: usize) -> Vec<String> {
        let label = |status| format!(" {}", status_label(status, self.style));
        if let Some((status, reason)) = &self.runs[run].rejected {
            return vec![format!("{}  {}", label(*status), escape_controls(reason))];
        }
        if group.is_empty() {
            return vec![label(self.runs[run].status())];
        }
        let cell = |series: &&Series| {
            let Some(check) = series.results[run] else { return String::new() };
            let mark = self.changes_at(series, run).then(|| format!(" {}", self.style.paint(Tone::Remark, "◀")));
            format!("{}  {}{}", label(check.standing()), brief(check), mark.unwrap_or_default())
        };
        group.iter().map(cell).collect()
    }

    fn turning_points(&self, series: &Series) -> Vec<String> {
        let sentences = series.turning_points().map(|point| {
            let place = self.style.paint(Tone::Strong, words::constants(&self.setting(point.run)));
            let [start, ending] = point.sentence();
            format!("{}{place}{}\n", escape_controls(&start), escape_controls(&ending))
        });
        sentences.collect()
    }
}

fn brief(check: &Check) -> String {
    let size = match (&check.verdict, &check.counts) {
        (Verdict::Fails(failure), _) => {
            let trace = failure.trace.as_ref().filter(|trace| trace.length() > 0);
            let steps = trace.map(|trace| format!(", {}", counted(trace.length() as u64, "step")));
            return format!("{}{}", failure.fault.kind.name(), steps.unwrap_or_default());
        }
        (_, Counts::Search(counts)) => Some(words::exactly_counted(&counts.states, "state")),
        (_, Counts::Operation { checked, .. }) => Some(counted(*checked, "input")),
        (_, Counts::Simulation { runs, .. }) => Some(counted(*runs, "run")),
        (_, Counts::None | Counts::Replay { .. }) => check.validation.as_ref().map(crate::report::validation::summary),
    };
    let output = match short_output(check) {
        Some(line) => Some(format!("prints {}", escape_controls(line))),
        None => (!check.output.is_empty()).then(|| format!("prints {}", counted(check.output.len() as u64, "line"))),
    };
    size.into_iter().chain(words::sightings(check)).chain(output).collect::<Vec<_>>().join(", ")
}
