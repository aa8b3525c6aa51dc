//! The small file of a checkpoint. `docs/internals/checkpoints.md` has the format, which later releases must read.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::search::frontier::Counts;
use crate::search::{Identity, MarkedState};

const MAGIC: &str = "riscal-rs checkpoint";
const VERSION: &str = "1";

/// The past of a search, apart from its states. It only grows.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SearchLog {
    /// Where each level ends among this process's states.
    pub level_ends: Vec<u64>,
    /// Over all processes. A last entry of 0 says that the search is finished.
    pub states_by_depth: Vec<u64>,
    /// The marked states that were reported to the observer, by depth.
    pub calls: Vec<(u64, Vec<MarkedState>)>,
    /// [`Observer::probes`](crate::search::Observer::probes) at the last save.
    pub probes: Vec<u32>,
}

/// A moment at which the search can go on: its last level is whole, and not yet expanded.
#[derive(Clone, Serialize, Deserialize)]
pub struct Point {
    /// How much of the log's lists there was.
    pub levels: usize,
    pub calls: usize,
    /// Of the states of those levels.
    pub checksum: u32,
    pub counts: Counts,
}

#[derive(Serialize, Deserialize)]
pub struct Manifest<'a> {
    pub identity: Cow<'a, Identity>,
    #[serde(rename = "ledger")]
    pub log: Cow<'a, SearchLog>,
    /// The last two, since a process of a cluster may be one behind.
    pub points: Vec<Point>,
}

impl Manifest<'_> {
    pub fn encode(&self) -> Vec<u8> {
        let body = serde_json::to_string(self).expect("plain data has a JSON form");
        format!("{MAGIC} {VERSION} {:08x}\n{body}", crc32fast::hash(body.as_bytes())).into_bytes()
    }

    /// An error completes the sentence "the file …".
    pub fn decode(bytes: &[u8]) -> Result<Self, String> {
        let damaged = || "is damaged".to_owned();
        let (header, body) = str::from_utf8(bytes).ok().and_then(|text| text.split_once('\n')).ok_or_else(damaged)?;
        let fields = header.strip_prefix(MAGIC).ok_or("is damaged, or is not a checkpoint")?;
        let (version, checksum) = fields.trim_start().split_once(' ').ok_or_else(damaged)?;
        if version != VERSION {
            let version = version.parse::<u32>().map_err(|_| damaged())?;
            return Err(format!("has format {version}, and this release reads only format {VERSION}"));
        }
        if checksum != format!("{:08x}", crc32fast::hash(body.as_bytes())) {
            return Err("is damaged: its checksum is wrong".into());
        }
        serde_json::from_str(body).map_err(|_| damaged())
    }

    /// Whether the lists have the lengths that a search relies on.
    pub fn is_consistent(&self, words: usize, actions: usize) -> bool {
        let SearchLog { level_ends, states_by_depth, calls, .. } = &*self.log;
        let fits = |point: &Point| {
            (1..=level_ends.len()).contains(&point.levels)
                && point.calls <= calls.len()
                && point.counts.transitions.len() == actions
        };
        level_ends.len() == states_by_depth.len()
            && level_ends.is_sorted()
            && calls.iter().flat_map(|(_, marked)| marked).all(|entry| entry.state.len() == words)
            && self.points.iter().all(fits)
    }
}
