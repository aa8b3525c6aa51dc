//! Holds the source to what `ARCHITECTURE.md` says of it.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::repository;

struct File {
    /// Its module's path from the crate's root.
    module: Vec<String>,
    /// Without comments and tests.
    code: String,
}

fn files_under(directory: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_under(&path) } else { vec![path] }).collect()
}

fn sources() -> Vec<File> {
    let root = repository().join("src");
    let read = |path: PathBuf| {
        let relative = path.strip_prefix(&root).unwrap().with_extension("");
        let parts = relative.iter().map(|part| part.to_string_lossy().into_owned());
        let text = fs::read_to_string(&path).unwrap();
        let lines = text.split("#[cfg(test)]\nmod tests {").next().unwrap().lines();
        let code = lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
        File { module: parts.filter(|part| part != "mod").collect(), code }
    };
    let is_product = |file: &File| !file.module.iter().any(|part| ["tests", "lib", "main"].contains(&part.as_str()));
    files_under(&root).into_iter().map(read).filter(is_product).collect()
}

impl File {
    fn name(&self) -> String {
        self.module.join("::")
    }

    /// The paths that it names through `crate` or `super`, each from the crate's root.
    fn imports(&self) -> Vec<Vec<String>> {
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        let starts = ["crate::", "super::"].into_iter().flat_map(|root| self.code.match_indices(root));
        let mut imports = Vec::new();
        for (start, _) in starts.filter(|(start, _)| !self.code[..*start].ends_with("::")) {
            let rest = &self.code[start..];
            let (path, rest) = rest.split_at(rest.find(|c| !is_word(c) && c != ':').unwrap());
            let mut base = if path.starts_with("crate") { Vec::new() } else { self.module.clone() };
            for part in path.split("::").filter(|part| !["crate", ""].contains(part)) {
                if part == "super" { drop(base.pop()) } else { base.push(part.to_owned()) }
            }
            let listed = rest.strip_prefix('{').map_or("", |list| list.split('}').next().unwrap());
            imports.extend(listed.split(',').map(|item| [&base[..], &[item.trim().to_owned()]].concat()));
        }
        imports
    }
}

#[test]
fn a_module_imports_only_from_those_above_it_in_the_table() {
    let page = fs::read_to_string(repository().join("ARCHITECTURE.md")).unwrap();
    let table = page.split("## Modules").nth(1).unwrap().split("\n## ").next().unwrap();
    let order: Vec<&str> = table.lines().filter_map(|line| line.strip_prefix("| `")?.split('`').next()).collect();
    let sources = sources();
    let modules: BTreeSet<&str> = sources.iter().map(|file| file.module[0].as_str()).collect();
    assert_eq!(modules, order.iter().copied().collect());
    let rank = |module: &str| order.iter().position(|known| *known == module);
    for file in &sources {
        for import in file.imports() {
            assert!(rank(&import[0]) <= rank(&file.module[0]), "{} imports {}", file.name(), import.join("::"));
        }
    }
}

#[test]
fn reports_need_no_engine() {
    for file in sources().iter().filter(|file| ["verdict", "report"].contains(&file.module[0].as_str())) {
        for import in file.imports() {
            let is_data = ["base", "source", "syntax", "model", "verdict", "report"].contains(&import[0].as_str());
            assert!(is_data, "{} imports {}", file.name(), import.join("::"));
        }
    }
}

#[test]
fn the_files_of_the_driver_import_each_other_in_no_circle() {
    let sources = sources();
    let driver: Vec<&File> =
        sources.iter().filter(|file| ["check", "trace"].contains(&file.module[0].as_str())).collect();
    let file_of = |path: Vec<String>| {
        driver
            .iter()
            .filter(|file| path.starts_with(&file.module))
            .max_by_key(|file| file.module.len())
            .map(|file| file.name())
    };
    let imports = |file: &File| -> BTreeSet<String> {
        // A folder's `mod.rs` counts as importing all that is in the folder.
        let children = driver.iter().filter(|other| other.module.starts_with(&file.module)).map(|other| other.name());
        file.imports().into_iter().filter_map(file_of).chain(children).filter(|name| *name != file.name()).collect()
    };
    let mut left: BTreeMap<String, BTreeSet<String>> = driver.iter().map(|file| (file.name(), imports(file))).collect();
    assert!(left["check::run"].contains("check::selection"));
    while let Some(leaf) = left.keys().find(|name| left[*name].iter().all(|import| !left.contains_key(import))) {
        left.remove(&leaf.clone());
    }
    assert!(left.is_empty(), "{left:#?}");
}

#[test]
fn each_means_has_its_one_home() {
    let shells = ["host", "cli", "repl", "lsp"];
    let system = [
        "std::fs",
        "std::net",
        "std::os",
        "std::process",
        "std::env",
        "std::thread::spawn",
        "std::thread::Builder",
        "std::thread::sleep",
        "time::Instant",
        "Duration, Instant",
        "SystemTime",
        "libc::",
        "windows_sys",
        "memmap2",
        "tempfile",
    ];
    let homes: [(&[&str], &[&str]); 4] = [
        (&system, &shells),
        (&["println!", "io::stdout", "io::stderr"], &shells),
        (&["stacker::"], &["base::stack", "host"]),
        (&["cranelift_"], &["engine::native", "game::circuit::codegen"]),
    ];
    for file in sources() {
        for (words, homes) in homes {
            let used = words.iter().find(|word| file.code.contains(**word));
            let is_home = homes.iter().any(|home| file.name().starts_with(home));
            assert!(used.is_none() || is_home, "{} uses {used:?}, which belongs in {homes:?}", file.name());
        }
    }
}
