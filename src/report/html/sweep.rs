//! What the page says of several runs together, and which of them it shows in detail.

use serde_json::{Value as Json, json};

use crate::report::sweep::{Series, series, setting, varying};
use crate::report::words;
use crate::verdict::Run;

/// Past these runs, a check has traces and a graph only where its result changes.
pub const DETAILED_RUNS: usize = 50;

pub struct Sweep<'a> {
    runs: &'a [Run],
    series: Vec<Series<'a>>,
    varying: Vec<&'a str>,
}

impl<'a> Sweep<'a> {
    pub fn new(runs: &'a [Run]) -> Self {
        Self { runs, series: series(runs), varying: varying(runs) }
    }

    fn series_at(&self, position: usize) -> Option<&Series<'a>> {
        self.series.iter().find(|series| series.position == position)
    }

    pub fn is_detailed(&self, run: usize, position: usize) -> bool {
        run < DETAILED_RUNS || self.series_at(position).is_some_and(|series| series.has_news_at(run))
    }

    pub fn changes_at(&self, run: usize, position: usize) -> bool {
        self.series_at(position).is_some_and(|series| series.changes_at(0, run))
    }

    /// `N = 2, L = 15`.
    pub fn setting(&self, run: usize) -> String {
        words::constants(&setting(&self.runs[run], &self.varying))
    }

    pub fn to_json(&self) -> Json {
        let points = self.series.iter().flat_map(|series| {
            series.turning_points().map(|point| {
                let sentence = point.sentence().join(&self.setting(point.run));
                json!({"run": point.run, "check": series.position, "sentence": sentence})
            })
        });
        json!({"varying": self.varying, "turningPoints": points.collect::<Json>()})
    }
}
