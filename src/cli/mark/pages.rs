//! Where the pages of feedback go: that of `submissions/ann/max.txt` is `DIR/ann/max.html`.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

use crate::cli::batch::{Entry, Listing};
use crate::cli::files;
use crate::host::file::canonicalize;
use crate::source::Diagnostic;

/// One for each entry of the listing.
pub struct Pages(Vec<PathBuf>);

impl Pages {
    /// Makes the directory. No two pages have one name, even where case does not count, and none is a file in `read`.
    pub fn new(directory: &Path, listing: &Listing, read: &[PathBuf]) -> Result<Self, Diagnostic> {
        fs::create_dir_all(directory).map_err(|error| files::unwritable(directory, &error))?;
        let read: HashSet<PathBuf> = read.iter().flat_map(canonicalize).collect();
        let shared = shared_folders(&listing.entries);
        let mut taken = HashSet::new();
        let mut place = |entry: &Entry| {
            let parts = entry.path.components().skip(shared).filter(|part| matches!(part, Component::Normal(_)));
            let plain = directory.join(parts.collect::<PathBuf>()).with_extension("html");
            let numbered = (2..).map(|number| plain.with_extension(format!("{number}.html")));
            let is_free = |path: &PathBuf| {
                !canonicalize(path).is_ok_and(|real| read.contains(&real))
                    && taken.insert(path.to_string_lossy().to_lowercase())
            };
            std::iter::once(plain.clone()).chain(numbered).find(is_free).expect("the numbers do not end")
        };
        Ok(Self(listing.entries.iter().map(&mut place).collect()))
    }

    pub fn write(&self, number: usize, page: &str) -> Result<(), Diagnostic> {
        let path = &self.0[number];
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(|error| files::unwritable(path, &error))?;
        files::write(path, page)
    }
}

/// How many components the directories that were named, or those of the files that were, have in common.
fn shared_folders(entries: &[Entry]) -> usize {
    fn folder(entry: &Entry) -> std::path::Components<'_> {
        entry.directory.as_deref().or(entry.path.parent()).unwrap_or(Path::new("")).components()
    }
    let shared = |entry| folder(&entries[0]).zip(folder(entry)).take_while(|(first, own)| first == own).count();
    entries.iter().map(shared).min().unwrap_or(0)
}
