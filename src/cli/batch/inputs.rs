//! Which files a command line names: one, several, or all under a directory.

use std::fs;
use std::path::{Path, PathBuf};

use crate::cli::files;
use crate::source::{Code, Diagnostic, Source};

/// Files that often lie beside specifications. Anything else is tried, so that no submission is overlooked.
const OTHER_EXTENSIONS: [&str; 15] =
    ["bak", "csv", "dot", "expect", "html", "jpg", "js", "json", "log", "md", "png", "py", "sh", "svg", "xml"];

/// The arguments `FILE… NAME…`, told apart.
pub struct Inputs {
    /// Files and directories; at least one.
    pub roots: Vec<PathBuf>,
    pub names: Vec<String>,
}

pub struct Entry {
    pub path: PathBuf,
    /// The directory in which it was found, unless it was named itself.
    pub directory: Option<PathBuf>,
}

#[derive(Default)]
pub struct Listing {
    /// In the order of the roots, and sorted under each.
    pub entries: Vec<Entry>,
    /// Those passed over.
    pub ignored: Vec<PathBuf>,
}

impl Inputs {
    pub fn new(first: &Path, more: &[PathBuf]) -> Self {
        let (paths, names): (Vec<_>, Vec<_>) = more.iter().partition(|argument| is_path(argument, first));
        let mut roots = vec![first.to_owned()];
        for path in paths {
            roots.extend((!roots.contains(path)).then(|| path.clone()));
        }
        Self { roots, names: names.iter().map(|name| name.to_string_lossy().into_owned()).collect() }
    }

    /// The file, unless there are several or a directory.
    pub fn single(&self) -> Option<&Path> {
        match &self.roots[..] {
            [only] if !is_directory(only) => Some(only),
            _ => None,
        }
    }

    /// Why there is no single file, if there is none.
    pub fn why_many(&self) -> Option<String> {
        self.single().is_none().then(|| match &self.roots[..] {
            [directory] => format!("`{}` is a directory", directory.display()),
            roots => format!("{} are named", roots.len()),
        })
    }

    pub fn list(&self) -> Result<Listing, Diagnostic> {
        let mut listing = Listing::default();
        for root in &self.roots {
            if !is_directory(root) {
                listing.entries.push(Entry { path: root.clone(), directory: None });
                continue;
            }
            let (ignored, paths): (Vec<_>, Vec<_>) = files_under(root).into_iter().partition(|path| is_other(path));
            listing.entries.extend(paths.into_iter().map(|path| Entry { path, directory: Some(root.clone()) }));
            listing.ignored.extend(ignored);
        }
        if listing.entries.is_empty() {
            let message = format!("the directory `{}` has no specification in it", self.roots[0].display());
            return Err(Diagnostic::error(Code::Unreadable, message).help("name a file, or a directory that has some"));
        }
        Ok(listing)
    }
}

impl Listing {
    pub fn paths(&self) -> Vec<PathBuf> {
        self.entries.iter().map(|entry| entry.path.clone()).collect()
    }
}

/// `gcd` and `Lock.Safe` are names, and `b.txt` is a file. A word that is both is a name if `first` mentions it.
fn is_path(argument: &Path, first: &Path) -> bool {
    let Some(text) = argument.to_str() else { return true };
    let is_letter = |character: char| character.is_ascii_alphanumeric() || character == '_';
    let mentions = |path: &PathBuf| {
        let has_word =
            |source: Source| source.text(source.file().span).split(|it| !is_letter(it)).any(|word| word == text);
        !path.is_file() || files::load(path).is_ok_and(has_word)
    };
    match argument.exists() {
        true if text.chars().all(is_letter) => {
            !(if is_directory(first) { files_under(first) } else { vec![first.to_owned()] }).iter().any(mentions)
        }
        true => true,
        false => {
            text.contains(std::path::is_separator)
                || argument.extension().is_some_and(|it| first.extension() == Some(it))
        }
    }
}

fn is_directory(path: &Path) -> bool {
    !files::is_standard_input(path) && path.is_dir()
}

fn is_other(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    OTHER_EXTENSIONS.iter().any(|other| extension.eq_ignore_ascii_case(other))
}

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let mut found = Vec::new();
    walk(directory, &mut found);
    found.sort();
    found
}

/// Skips what is hidden, pipes and devices, and links to directories. What cannot be read is listed, to be reported.
fn walk(directory: &Path, found: &mut Vec<PathBuf>) {
    let Ok(entries) = fs::read_dir(directory) else { return found.push(directory.to_owned()) };
    for entry in entries.flatten() {
        let (path, name) = (entry.path(), entry.file_name());
        let name = name.to_string_lossy();
        if name.starts_with('.') || name.ends_with('~') || name == "__MACOSX" {
            continue;
        }
        if entry.file_type().is_ok_and(|kind| kind.is_dir()) {
            walk(&path, found);
        } else if path.is_file() || !path.exists() {
            found.push(path);
        }
    }
}
