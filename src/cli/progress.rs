//! One line on a terminal that says how long work is going. Short work shows nothing.

use std::io::{self, Write};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};

use crate::base::control::Progress;
use crate::host::clock::Instant;
use crate::report::text::escape_controls;
use crate::report::words;

const QUIET_START: Duration = Duration::from_millis(400);
const REFRESH: Duration = Duration::from_millis(100);
const BAR_STEPS: u64 = 1000;

#[derive(Clone)]
pub struct ProgressLine {
    /// `None` where standard error is no terminal.
    job: Option<Arc<Mutex<Job>>>,
}

struct Job {
    name: String,
    started: Instant,
    next_refresh: Instant,
    bar: Option<ProgressBar>,
}

impl ProgressLine {
    pub fn new(terminal: bool) -> Self {
        Self { job: terminal.then(|| Arc::new(Mutex::new(Job::new(String::new())))) }
    }

    pub fn show(&self, progress: Progress) {
        match progress {
            Progress::Started { name } => self.update(|job| *job = Job::new(name)),
            Progress::Notice(notice) => {
                self.clear();
                // A notice that cannot be written is not worth stopping for.
                let _ = writeln!(io::stderr(), "note: {}", escape_controls(&notice));
            }
            Progress::Finished => self.clear(),
            _ => self.refresh(&progress),
        }
    }

    pub fn clear(&self) {
        // A bar clears its line when it is dropped.
        self.update(|job| job.bar = None);
    }

    fn update(&self, change: impl FnOnce(&mut Job)) {
        if let Some(job) = &self.job {
            change(&mut job.lock().unwrap_or_else(PoisonError::into_inner));
        }
    }

    fn refresh(&self, progress: &Progress) {
        self.update(|job| {
            let now = Instant::now();
            if now < job.next_refresh {
                return;
            }
            job.next_refresh = now + REFRESH;
            let (words, fraction) = words::progress(progress, (now - job.started).as_secs_f64()).unwrap_or_default();
            let bar = job.bar.get_or_insert_with(|| new_bar(&job.name, fraction.is_some()));
            bar.set_position((fraction.unwrap_or(0.0) * BAR_STEPS as f64) as u64);
            bar.set_message(words);
        });
    }
}

impl Job {
    fn new(name: String) -> Self {
        let started = Instant::now();
        Self { name, started, next_refresh: started + QUIET_START, bar: None }
    }
}

fn new_bar(name: &str, measured: bool) -> ProgressBar {
    let template = if measured { "{prefix} [{bar:20}] {wide_msg}" } else { "{prefix} {spinner} {wide_msg}" };
    let style = ProgressStyle::with_template(template).expect("the template is well formed").progress_chars("=> ");
    ProgressBar::new(BAR_STEPS).with_style(style).with_prefix(escape_controls(name).into_owned())
}
