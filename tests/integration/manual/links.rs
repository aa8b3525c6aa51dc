//! Each link of the manual, and each mention of one of its pages, leads somewhere.

use std::fs;
use std::path::{Path, PathBuf};

use super::page::{Page, files_under};
use crate::support::repository;

#[test]
fn links_and_anchors_resolve() {
    let mut broken = Vec::new();
    for page in Page::all() {
        let dangling = links(&page).into_iter().filter(|link| !resolves(link));
        broken.extend(dangling.map(|link| format!("{}: {link}", page.path.display())));
    }
    assert!(broken.is_empty(), "these links lead nowhere:\n{}", broken.join("\n"));
}

#[test]
fn cases_and_comments_cite_pages_that_exist() {
    let files =
        ["benches", "scripts", "specs", "src", "tests/cases", "tests/solvers"].into_iter().flat_map(files_under);
    let mut broken = Vec::new();
    for file in files.filter(|file| file.extension().is_none_or(|extension| extension != "md")) {
        let bytes = fs::read(repository().join(&file)).unwrap();
        let text = String::from_utf8_lossy(&bytes);
        broken
            .extend(citations(&text).filter(|page| !resolves(page)).map(|page| format!("{}: {page}", file.display())));
    }
    assert!(broken.is_empty(), "these are no pages, from the repository's root:\n{}", broken.join("\n"));
}

#[test]
fn each_page_is_in_the_index_of_its_directory() {
    for page in Page::all().iter().filter(|page| page.path.starts_with("docs") && !page.path.ends_with("README.md")) {
        let index = Page::read(page.path.with_file_name("README.md"));
        let is_listed = links(&index).iter().any(|link| page.path == Path::new(link.split('#').next().unwrap()));
        assert!(is_listed, "{} lacks {}", index.path.display(), page.path.display());
    }
}

#[test]
fn a_missing_page_and_a_missing_heading_are_noticed() {
    let text = "[a](json.md) `[b](code)` [c](language.md#text)\n[d](language.md#nothing) [e](gone.md) [f](https://a.b)";
    let page = Page { path: "docs/page.md".into(), text: text.into() };
    assert_eq!(links(&page).iter().map(|link| resolves(link)).collect::<Vec<_>>(), [true, true, false, false]);
    assert_eq!(citations("by hand, from design/a.md. See `b.md#c`.").collect::<Vec<_>>(), ["design/a.md", "b.md#c"]);
}

/// The targets of the links that stay in the repository, as paths from its root.
fn links(page: &Page) -> Vec<String> {
    let outside_code: String = page.prose().split('`').step_by(2).collect();
    let targets = outside_code.split("](").skip(1).filter_map(|rest| Some(rest.split_once(')')?.0));
    let from_root = |target: &str| match target.starts_with('#') {
        true => format!("{}{target}", page.path.display()),
        false => page.path.parent().unwrap().join(target).display().to_string(),
    };
    targets.filter(|target| !target.contains("://")).map(from_root).collect()
}

fn citations(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"./#-_".contains(c));
    let is_page = |word: &&str| !word.starts_with('.') && (word.ends_with(".md") || word.contains(".md#"));
    words.map(|word| word.trim_end_matches('.')).filter(is_page)
}

fn resolves(link: &str) -> bool {
    match link.split_once('#') {
        Some((path, anchor)) if resolves(path) => {
            let prose = Page::read(PathBuf::from(path)).prose();
            prose.lines().filter(|line| line.starts_with('#')).any(|heading| anchor_of(heading) == anchor)
        }
        _ => repository().join(link).exists(),
    }
}

/// As GitHub makes it.
fn anchor_of(heading: &str) -> String {
    let words = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
    words.chars().filter(|c| c.is_alphanumeric() || "-_".contains(*c)).collect()
}
