//! Runs every case in `tests/cases` and `specs`, and holds both engines and several thread counts to one report.
//!
//! A case says in comments how to run it (`run:`) and what must come out (`expect:`), as `scripts/conform` reads them.
//! `CASES=ltl/` runs only those whose path has that text in it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use serde_json::{Value as Json, json};

use crate::support::{Finished, Scratch, repository, riscal};

const VARIATIONS: [[&str; 4]; 2] = [["--engine", "tree", "--threads", "1"], ["--engine", "jit", "--threads", "3"]];
const UNSTABLE: [&str; 3] = ["engine", "seconds", "stats"];
/// A failed check stops wherever it finds the failure.
const COUNTS: [&str; 7] = ["states", "transitions", "depth", "deadlocks", "actions", "terminals", "checked"];
/// The interpreter of rulesheets repeats a `perft` only while it counts this few.
const SHALLOW_PERFT: u64 = 2000;

#[test]
fn conformance_cases_pass() {
    run_all("tests/cases");
}

#[test]
fn examples_pass() {
    run_all("specs");
}

/// Each `riscal` block of these pages is a case. One that does not say how to run it must hold.
#[test]
fn documented_examples_pass() {
    let scratch = Scratch::new();
    for page in ["language", "systems", "tutorial", "proving", "symmetry"] {
        let text = fs::read_to_string(repository().join(format!("docs/{page}.md"))).unwrap();
        for (number, rest) in text.split("```riscal\n").enumerate().skip(1) {
            let block = rest.split("```").next().unwrap();
            let default = if block.contains("// run:") { "" } else { "// run: check\n// expect: exit = 0\n" };
            scratch.write(&format!("docs/{page}-{number}.txt"), format!("{block}{default}"));
        }
    }
    run_all(scratch.path("docs").to_str().unwrap());
}

fn run_all(directory: &str) {
    let runs: Vec<Run> = files(&repository().join(directory)).iter().flat_map(|file| read_runs(file)).collect();
    assert!(!runs.is_empty(), "there are no cases in {directory}");
    let wanted = std::env::var("CASES").unwrap_or_default();
    let waiting = Mutex::new(runs.iter().filter(|run| run.file.to_string_lossy().contains(&wanted)));
    let next = || waiting.lock().unwrap().next();
    let failures: Vec<String> = std::thread::scope(|scope| {
        let work = || std::iter::from_fn(next).filter_map(Run::failure).collect::<Vec<_>>();
        let workers: Vec<_> =
            (0..std::thread::available_parallelism().map_or(1, usize::from)).map(|_| scope.spawn(work)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });
    assert!(failures.is_empty(), "{}\n{} of {} runs fail", failures.join("\n"), failures.len(), runs.len());
}

pub fn files(path: &Path) -> Vec<PathBuf> {
    if path.is_file() {
        let is_case = path.extension().is_none_or(|extension| extension != "expect" && extension != "md");
        return Vec::from_iter(is_case.then(|| path.to_owned()));
    }
    let mut entries: Vec<_> = fs::read_dir(path).unwrap().map(|entry| entry.unwrap().path()).collect();
    entries.sort();
    entries.iter().flat_map(|entry| files(entry)).collect()
}

struct Run {
    file: PathBuf,
    words: Vec<String>,
    expectations: Vec<Expectation>,
}

struct Expectation {
    path: String,
    /// Otherwise a substring is enough.
    exact: bool,
    wanted: Json,
}

fn read_runs(file: &Path) -> Vec<Run> {
    let bytes = fs::read(file.with_added_extension("expect")).or_else(|_| fs::read(file)).unwrap();
    let mut runs: Vec<Run> = Vec::new();
    for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{FEFF}').lines().map(str::trim) {
        let comment = line
            .strip_prefix("//")
            .or_else(|| line.starts_with(['%', ';']).then(|| line.trim_start_matches(['%', ';'])));
        let malformed = || -> ! { panic!("{}: cannot read `{line}`", file.display()) };
        match comment.and_then(|comment| comment.trim_start().split_once(':')) {
            Some(("run", words)) => {
                let words = shlex::split(words).unwrap_or_else(|| malformed());
                runs.push(Run { file: file.to_owned(), words, expectations: Vec::new() });
            }
            Some(("expect", text)) => match (runs.last_mut(), Expectation::parse(text)) {
                (Some(run), Some(expectation)) => run.expectations.push(expectation),
                _ => malformed(),
            },
            _ => {}
        }
    }
    assert!(runs.iter().all(|run| !run.expectations.is_empty()), "{}: a run expects nothing", file.display());
    runs
}

impl Run {
    fn failure(&self) -> Option<String> {
        let faults = self.faults().unwrap_or_else(|fault| vec![fault]);
        (!faults.is_empty())
            .then(|| format!("{}: {}\n    {}", self.file.display(), self.words.join(" "), faults.join("\n    ")))
    }

    fn faults(&self) -> Result<Vec<String>, String> {
        let words: Vec<&str> = self.words.iter().map(String::as_str).collect();
        let report = self.execute(&words)?;
        let mut faults: Vec<_> =
            self.expectations.iter().filter_map(|expectation| expectation.fault(&report)).collect();
        if words.starts_with(&["game", "perft"]) {
            let counts = report["perft"].as_array().into_iter().flatten();
            let counts: Vec<_> = counts.take_while(|count| count.as_u64() <= Some(SHALLOW_PERFT)).collect();
            let shallow = ["game", "perft", "--depth", &counts.len().to_string(), "--engine", "tree"];
            if !counts.is_empty() && self.execute(&shallow)?["perft"] != json!(counts) {
                faults.push("perft differs with --engine tree".to_owned());
            }
        } else if words[0] == "check" && !words.contains(&"--engine") && !words.contains(&"--threads") {
            for extra in VARIATIONS {
                if stable(&self.execute(&[&words, extra.as_slice()].concat())?) != stable(&report) {
                    faults.push(format!("the report differs with {}", extra.join(" ")));
                }
            }
        }
        Ok(faults)
    }

    /// The document, with the exit status added as `exit`.
    fn execute(&self, words: &[&str]) -> Result<Json, String> {
        let (command, flags) = words.split_at(if words[0] == "game" { 2 } else { 1 });
        let finished = Finished::of(riscal().args(command).arg(&self.file).args(flags).arg("--json"));
        let mut report: Json = serde_json::from_str(&finished.stdout).map_err(|error| {
            format!("exit {} and no JSON document ({error}): {:.200}", finished.exit, finished.stderr)
        })?;
        report["exit"] = json!(finished.exit);
        Ok(report)
    }
}

impl Expectation {
    fn parse(text: &str) -> Option<Self> {
        let (path, rest) = text.trim().split_once(char::is_whitespace)?;
        let rest = rest.trim_start();
        let wanted = serde_json::from_str(rest.strip_prefix(['=', '~'])?).ok()?;
        Some(Self { path: path.to_owned(), exact: rest.starts_with('='), wanted })
    }

    fn fault(&self, report: &Json) -> Option<String> {
        let text = |value: &Json| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        let got = look_up(report, &self.path);
        if got
            .as_ref()
            .is_some_and(|got| if self.exact { *got == self.wanted } else { text(got).contains(&text(&self.wanted)) })
        {
            return None;
        }
        let got = got.map_or("nothing".to_owned(), |got| got.to_string());
        Some(format!(
            "{}: expected {}{}, got {got:.300}",
            self.path,
            if self.exact { "" } else { "to hold " },
            self.wanted
        ))
    }
}

/// A path starts at a check of the first run, at the first diagnostic of a severity, or at the top.
fn look_up(report: &Json, path: &str) -> Option<Json> {
    let keys: Vec<&str> = path.split('.').collect();
    let (first, rest) = (keys[0], &keys[1..]);
    let checks = report["runs"][0]["checks"].as_array().into_iter().flatten();
    let check = checks.filter(|check| check["name"] == first).min_by_key(|check| check["status"] == "skipped");
    if let Some(check) = check.filter(|_| !rest.is_empty()) {
        return descend(check, rest);
    }
    if first == "error" || first == "warning" {
        let diagnostics = report["diagnostics"].as_array().into_iter().flatten();
        let found: Vec<_> = diagnostics.filter(|diagnostic| diagnostic["severity"] == first).collect();
        return if rest == ["#"] { Some(json!(found.len())) } else { descend(found.first()?, rest) };
    }
    descend(report, &keys)
}

fn descend(value: &Json, keys: &[&str]) -> Option<Json> {
    match (value, keys) {
        (_, []) => Some(value.clone()),
        (Json::Array(items), ["#"]) => Some(json!(items.len())),
        (Json::Object(fields), ["#"]) => Some(json!(fields.len())),
        (Json::Array(items), [index, rest @ ..]) => descend(items.get(index.parse::<usize>().ok()?)?, rest),
        // A key may hold dots, as in `actions.Server.request`.
        (Json::Object(fields), _) => {
            let (length, field) =
                (1..=keys.len()).rev().find_map(|length| Some((length, fields.get(&keys[..length].join("."))?)))?;
            descend(field, &keys[length..])
        }
        _ => None,
    }
}

/// The part of a report that no engine or thread count may change.
fn stable(value: &Json) -> Json {
    match value {
        Json::Array(items) => items.iter().map(stable).collect(),
        Json::Object(_) if value["status"] == "incomplete" => json!("incomplete"),
        Json::Object(fields) => {
            let loose = |key: &str| UNSTABLE.contains(&key) || value["status"] == "fails" && COUNTS.contains(&key);
            fields.iter().filter(|(key, _)| !loose(key)).map(|(key, field)| (key.as_str(), stable(field))).collect()
        }
        _ => value.clone(),
    }
}
