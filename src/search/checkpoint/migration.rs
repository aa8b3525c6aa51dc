//! Rewrites a checkpoint for another packing of the same states, so that a search need not start again.
//!
//! Invariant: the old manifest is gone before the states are replaced, and the new one is written after. So whenever the
//! process dies, there is the old checkpoint, the new one or none.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use crc32fast::Hasher;

use super::manifest::Manifest;
use super::{BUFFER_BYTES, CheckpointPlan, LAYOUT, PROCESSES, layout_name};
use crate::base::control::Cutoff;
use crate::host::atomic::write_atomically;
use crate::host::file::{self, File};
use crate::search::exploration::History;
use crate::search::initial;
use crate::search::queue::LevelQueue;
use crate::search::spill::{Block, disk_failure, to_bytes};

/// The bytes in which the initial states are sorted.
const SORTING_QUOTA: usize = 16 << 20;

/// How the states change.
pub struct Repacking<'a> {
    pub old_words: usize,
    pub new_bits: usize,
    pub repack: Repack<'a>,
}

/// Gives the new form of states that lie end to end.
type Repack<'a> = &'a mut dyn FnMut(&[u64]) -> Result<Vec<u64>, Cutoff>;

impl CheckpointPlan {
    /// Turns the checkpoint that this very plan wrote, in a single process, into one of `next`. False if there is none.
    /// After an error, the old one mostly stays.
    pub fn migrate(&self, next: &Self, mut repacking: Repacking) -> Result<bool, Cutoff> {
        let [manifest_path, states_path, draft_path] = ["manifest", "states", "draft"].map(|it| self.path(None, it));
        let failure = |error: io::Error| disk_failure(&self.directory, &error);
        let is_ours = self.stored_identity(None).is_some_and(|stored| stored.difference(&self.identity).is_none());
        let manifest = file::read(&manifest_path).ok().filter(|_| is_ours).and_then(|it| Manifest::decode(&it).ok());
        let Some(mut manifest) = manifest.filter(|it| it.identity.get(PROCESSES) == Some("1")) else {
            return Ok(false);
        };
        let (Some(mut point), old) = (manifest.points.pop(), File::open_or_create(&states_path).map_err(failure)?)
        else {
            return Ok(false);
        };
        if !old.try_lock() {
            return Ok(false);
        }
        let log = manifest.log.to_mut();
        log.calls.truncate(point.calls);
        for entry in log.calls.iter_mut().flat_map(|(_, marked)| marked) {
            entry.state = (repacking.repack)(&entry.state)?.into();
        }
        let (states, words) = (log.level_ends[point.levels - 1], repacking.new_bits.div_ceil(64).max(1));
        let draft = Arc::new(File::open_or_create(&draft_path).map_err(failure)?);
        let old = Arc::new(old);
        let checksums = repacking.copy(&queue(&old, repacking.old_words, states), &draft).and_then(|checksum| {
            let history = History { queue: queue(&draft, words, states), level_ends: log.level_ends.clone() };
            Ok((checksum, initial::checksum(&history, words, SORTING_QUOTA)?))
        });
        let (checksum, initial_checksum) = checksums.inspect_err(|_| _ = file::remove(&draft_path))?;
        point.checksum = checksum;
        let mut identity = next.identity.clone();
        identity.set(PROCESSES, 1);
        identity.set(LAYOUT, layout_name(repacking.new_bits, initial_checksum));
        let manifest = Manifest { identity: Cow::Owned(identity), points: vec![point], ..manifest };
        // Not every drive under Windows can replace a file that is open.
        drop((old, draft));
        file::remove(&manifest_path).and_then(|()| file::rename(&draft_path, &states_path)).map_err(failure)?;
        write_atomically(&manifest_path, &manifest.encode()).map_err(failure)?;
        Ok(true)
    }
}

impl Repacking<'_> {
    /// Gives the checksum of what it has written.
    fn copy(&mut self, states: &LevelQueue, target: &File) -> Result<u32, Cutoff> {
        let failure = |error: io::Error| disk_failure(target.place(), &error);
        let (mut checksum, mut written) = (Hasher::new(), 0);
        let piece = self.old_words * (8 * BUFFER_BYTES / self.new_bits.max(1)).max(1);
        states.for_each(0..states.len(), |states| {
            states.chunks(piece).try_for_each(|states| {
                let bytes = to_bytes(&(self.repack)(states)?);
                checksum.update(&bytes);
                written += bytes.len() as u64;
                target.write_all_at(&bytes, written - bytes.len() as u64).map_err(failure)
            })
        })?;
        target.set_len(written).and_then(|()| target.sync()).map_err(failure)?;
        Ok(checksum.finalize())
    }
}

fn queue(file: &Arc<File>, words: usize, states: u64) -> LevelQueue {
    LevelQueue::over(words, Block::Disk { file: Arc::clone(file), offset: 0, len: words * states as usize })
}
