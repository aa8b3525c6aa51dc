//! Where a command keeps its checkpoints, and what ties each to its search.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use super::Context;
use crate::model::System;
use crate::search::{CheckpointPlan, Identity};
use crate::source::Source;

#[derive(Clone, Debug)]
pub struct Saving {
    directory: PathBuf,
    resume: bool,
    interval: Duration,
    /// How many systems the command has come to.
    systems: Arc<AtomicUsize>,
}

impl Saving {
    pub fn new(directory: PathBuf, resume: bool, interval: Duration) -> Self {
        Self { directory, resume, interval, systems: Arc::default() }
    }

    /// Called at each system of each run, also one that is not searched, so that every sitting numbers them alike.
    pub fn next_system(&self) {
        self.systems.fetch_add(1, Ordering::Relaxed);
    }

    /// The plan for the system at hand. The names in its identity are part of the stored format.
    pub fn plan(&self, context: Context, system: &System) -> CheckpointPlan {
        let mut identity = Identity::default();
        identity.set("specification", fingerprint(context.source));
        identity.set("system", &system.name);
        for (name, value) in context.constants {
            identity.set(&format!("constant {name}"), value);
        }
        if let Some(formula) = &context.request.find {
            identity.set("formula of --find", formula);
        }
        if let Some(name) = &context.request.symmetry {
            identity.set("type of --symmetry", name);
        }
        for (flag, is_given) in [("--deadlock", context.request.deadlock), ("--coverage", context.request.coverage)] {
            if is_given {
                identity.set(&format!("flag {flag}"), "given");
            }
        }
        let Self { directory, resume, interval, systems } = self.clone();
        CheckpointPlan { directory, number: systems.load(Ordering::Relaxed) - 1, resume, interval, identity }
    }
}

/// Names a file's text, whatever its line ends. It is 64-bit FNV-1a, which checkpoints rely on.
pub fn fingerprint(source: &Source) -> String {
    let bytes = source.text(source.file().span).bytes().filter(|&byte| byte != b'\r');
    let hash =
        bytes.fold(0xCBF2_9CE4_8422_2325_u64, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3));
    format!("the text with checksum {hash:016x}")
}
