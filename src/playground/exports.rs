//! The functions that the script calls. All that goes back is a message: progress, a crash, or the answer.

#![allow(unsafe_code)]

use std::cell::RefCell;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde_json::json;

use super::Playground;
use crate::base::control::{Control, Progress};
use crate::host::clock::Instant;
use crate::host::{memory, web};
use crate::report::words;

const REFRESH: Duration = Duration::from_millis(100);

#[global_allocator]
static ALLOCATOR: memory::Allocator = memory::Allocator;

thread_local! {
    static PLAYGROUND: RefCell<Playground> = RefCell::new(start());
}

/// # Safety
/// `length` must be that of the request which `copy_request` will write.
#[unsafe(no_mangle)]
unsafe extern "C" fn answer(length: usize) {
    PLAYGROUND.with_borrow_mut(|playground| {
        // SAFETY: the caller's duty.
        let request = unsafe { web::request(length) };
        web::send(&playground.answer(&request));
    });
}

fn start() -> Playground {
    std::panic::set_hook(Box::new(|panic| web::send(&json!({"panic": panic.to_string()}).to_string())));
    memory::guard();
    let line = Mutex::new(ProgressLine::new(String::new()));
    let show = move |progress| line.lock().unwrap_or_else(PoisonError::into_inner).show(progress);
    Playground { control: Control::default().with_listener(show), game: None }
}

struct ProgressLine {
    name: String,
    started: Instant,
    next_refresh: Instant,
}

impl ProgressLine {
    fn new(name: String) -> Self {
        Self { name, started: Instant::now(), next_refresh: Instant::now() + REFRESH }
    }

    fn show(&mut self, progress: Progress) {
        let now = Instant::now();
        let (words, fraction) = match progress {
            Progress::Started { name } => {
                *self = Self::new(name);
                (String::new(), None)
            }
            Progress::Notice(notice) => (notice, None),
            _ if now < self.next_refresh => return,
            _ => words::progress(&progress, (now - self.started).as_secs_f64()).unwrap_or_default(),
        };
        self.next_refresh = now + REFRESH;
        web::send(&json!({"progress": {"name": self.name, "words": words, "fraction": fraction}}).to_string());
    }
}
