//! Reads a Markdown page: its prose, its examples and its samples.

use std::fs;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::support::repository;

pub struct Page {
    /// From the repository's root.
    pub path: PathBuf,
    pub text: String,
}

pub enum Part {
    /// A whole specification, with the `run:` and `expect:` lines that make it a case.
    Example { file: Option<String>, text: String, case: String },
    /// A shell command, and the place of its output in the page.
    Sample { command: String, output: Range<usize> },
}

/// A fenced block of code.
struct Block<'a> {
    language: &'a str,
    body: Range<usize>,
    /// With the fences.
    whole: Range<usize>,
}

impl Page {
    pub fn all() -> Vec<Self> {
        let is_page = |path: &PathBuf| path.extension().is_some_and(|extension| extension == "md");
        let below = ["docs", "benches", "tests"].into_iter().flat_map(files_under).filter(is_page);
        ["README.md", "ARCHITECTURE.md"].map(PathBuf::from).into_iter().chain(below).map(Self::read).collect()
    }

    pub fn read(path: PathBuf) -> Self {
        Self { text: fs::read_to_string(repository().join(&path)).unwrap().replace('\r', ""), path }
    }

    /// The text outside blocks of code.
    pub fn prose(&self) -> String {
        let mut prose = self.text.clone();
        self.blocks().into_iter().rev().for_each(|block| prose.replace_range(block.whole, ""));
        prose
    }

    pub fn parts(&self) -> Vec<Part> {
        let (mut file, mut text, mut parts) = (None, String::new(), Vec::new());
        for Block { language, body, whole } in self.blocks() {
            let line_before = self.text[..whole.start].lines().last().unwrap_or_default();
            let mark = comment(line_before).unwrap_or_default();
            match language {
                "riscal" => (file, text) = (mark.strip_prefix("file: "), self.text[body].to_owned()),
                "diff" if mark == "edit" => text = edited(&text, &self.text[body]),
                "console" if mark == "sample" => {
                    let line = self.text[body.clone()].lines().next().unwrap_or_default();
                    let command = line.strip_prefix("$ ").expect("a sample starts with its command").to_owned();
                    parts.push(Part::Sample { command, output: body.start + line.len() + 1..body.end });
                    continue;
                }
                _ => continue,
            }
            let hidden = comment(&self.text[whole.end..]).filter(|comment| comment.starts_with("run:"));
            let lines = hidden.unwrap_or("run: check\nexpect: exit = 0").lines();
            let case = lines.map(|line| format!("// {}\n", line.trim())).collect();
            parts.push(Part::Example { file: file.map(str::to_owned), text: text.clone(), case });
        }
        parts
    }

    fn blocks(&self) -> Vec<Block<'_>> {
        let (mut blocks, mut open, mut start) = (Vec::new(), None, 0);
        for line in self.text.split_inclusive('\n') {
            let end = start + line.len();
            if let Some(language) = line.strip_prefix("```") {
                match open.take() {
                    None => open = Some((language.trim(), start, end)),
                    Some((language, fence, body)) => {
                        blocks.push(Block { language, body: body..start, whole: fence..end })
                    }
                }
            }
            start = end;
        }
        assert!(open.is_none(), "{}: a block of code does not end", self.path.display());
        blocks
    }
}

/// The content of the HTML comment that starts the text.
fn comment(text: &str) -> Option<&str> {
    Some(text.strip_prefix("<!--")?.split_once("-->")?.0.trim())
}

/// Applies a diff of one hunk, which must fit in exactly one place.
fn edited(text: &str, diff: &str) -> String {
    let without = |sign| -> String {
        diff.lines()
            .filter(|line| !line.starts_with(sign))
            .map(|line| format!("{}\n", line.get(1..).unwrap_or("")))
            .collect()
    };
    let (old, new) = (without('+'), without('-'));
    assert_eq!(text.matches(&old).count(), 1, "this must fit the example before it in one place:\n{diff}");
    text.replace(&old, &new)
}

/// The files under a directory of the repository, by their paths from its root.
pub fn files_under(directory: impl AsRef<Path>) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(repository().join(&directory)).unwrap().map(Result::unwrap) {
        let path = directory.as_ref().join(entry.file_name());
        if entry.path().is_file() {
            files.push(path);
        } else if !["target", "__pycache__"].iter().any(|built| path.ends_with(built)) {
            files.extend(files_under(path));
        }
    }
    files.sort();
    files
}
