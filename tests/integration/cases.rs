//! The case runner. It holds each case to its expectations, and both engines, both searches, each tier of native code
//! and several thread counts to one report.
//!
//! `tests/cases/README.md` has the format. `CASES=ltl/` runs only the cases whose path has that text in it.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use std::{env, fs, thread};

use serde_json::{Value as Json, json};

use crate::manual::page::{Page, Part};
use crate::support::{Finished, SWITCH_AFTER, Scratch, TIERS, repository, tier_faults};

const UNSTABLE: [&str; 3] = ["engine", "seconds", "stats"];
/// A failed check stops wherever it finds the failure.
const COUNTS: [&str; 8] = ["states", "transitions", "depth", "deadlocks", "cut", "actions", "terminals", "checked"];
/// The interpreter of rulesheets repeats a `perft` only while it counts this few.
const SHALLOW_PERFT: u64 = 2000;

/// A few cases have shapes on which the symbolic search is slow.
const SYMBOLIC_SECONDS: &str = "1";

/// A run that takes longer has hung.
const TIMEOUT: Duration = Duration::from_secs(300);
const BUILT_BINARY: &str = env!("CARGO_BIN_EXE_riscal-rs");

#[test]
fn cases_and_examples_pass() {
    let manual = examples_of_the_manual();
    let paths = [repository().join("tests/cases"), repository().join("specs"), manual.path("manual")];
    let runs = select(&paths, &env::var("CASES").unwrap_or_default());
    Runner { binary: BUILT_BINARY.into(), compares: true }.run_all(&runs);
}

#[test]
#[ignore = "`scripts/conform` runs it, on the cases and the binary that it is given"]
fn given_cases_pass() {
    let paths: Vec<_> = env::split_paths(&env::var_os("CONFORM_PATHS").expect("CONFORM_PATHS lists cases")).collect();
    let binary = env::var_os("CONFORM_BINARY").unwrap_or(BUILT_BINARY.into()).into();
    Runner { binary, compares: env::var_os("CONFORM_AGREE").is_some() }.run_all(&select(&paths, ""));
}

#[test]
#[should_panic(expected = "no case has `no such case` in its path")]
fn a_filter_that_selects_no_case_fails() {
    select(&[repository().join("specs")], "no such case");
}

#[test]
fn a_wrong_value_and_an_unexpected_fall_back_each_fail_a_case() {
    let faults = |header: &str| {
        let scratch = Scratch::with_spec(format!("{header}\ntheorem t(x:ℕ[9]) ⇔ x < 10;"));
        Runner { binary: BUILT_BINARY.into(), compares: true }.faults(&read_runs(&scratch.path("spec.txt"))[0]).unwrap()
    };
    assert_eq!(faults("// run: check\n// expect: t.checked = 9"), ["t.checked: expected 9, got 10"]);
    let fell_back = json!({"runs": [{"checks": [{"name": "t", "status": "holds", "engine": "tree"}]}]});
    assert_eq!(tier_faults(&fell_back, "quick").len(), 1);
    let stayed_quick =
        json!({"runs": [{"checks": [{"status": "holds", "engine": "jit", "stats": {"tier": "quick"}}]}]});
    assert_eq!(TIERS.map(|tier| tier_faults(&stayed_quick, tier).len()), [0, 1]);
}

/// Each example is written out as a case.
fn examples_of_the_manual() -> Scratch {
    let scratch = Scratch::new();
    for page in Page::all() {
        for (number, part) in page.parts().into_iter().enumerate() {
            if let Part::Example { text, case, .. } = part {
                scratch.write(&format!("manual/{}-{number}.txt", page.path.with_extension("").display()), text + &case);
            }
        }
    }
    scratch
}

/// The runs of the cases under `paths` whose path has `filter` in it. Every path must have a case, and so must the result.
fn select(paths: &[PathBuf], filter: &str) -> Vec<Run> {
    let mut runs = Vec::new();
    for path in paths {
        let before = runs.len();
        runs.extend(files(path).iter().flat_map(|file| read_runs(file)));
        assert!(runs.len() > before, "there is no case in {}", path.display());
    }
    runs.retain(|run| run.file.to_string_lossy().contains(filter));
    assert!(!runs.is_empty(), "no case has `{filter}` in its path");
    runs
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
    fn has(&self, flag: &str) -> bool {
        self.words.iter().any(|word| word == flag)
    }

    /// Whether the evaluator may stand in for native code: it draws samples, and a case may be about a fall-back.
    fn may_fall_back(&self) -> bool {
        let is_about_it = |path: &str| path.ends_with(".fallback");
        self.has("--sample") || self.expectations.iter().any(|expectation| is_about_it(&expectation.path))
    }
}

struct Runner {
    binary: PathBuf,
    /// Each run is repeated on the other engine, on each tier and on other thread counts.
    compares: bool,
}

impl Runner {
    fn run_all(&self, runs: &[Run]) {
        let waiting = Mutex::new(runs.iter());
        let next = || waiting.lock().unwrap().next();
        let failures: Vec<String> = thread::scope(|scope| {
            let work = || std::iter::from_fn(next).filter_map(|run| self.failure(run)).collect::<Vec<_>>();
            let workers: Vec<_> =
                (0..thread::available_parallelism().map_or(1, usize::from)).map(|_| scope.spawn(work)).collect();
            workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
        });
        let summary = format!("{} of {} runs pass", runs.len() - failures.len(), runs.len());
        assert!(failures.is_empty(), "{}\n{summary}", failures.join("\n"));
        println!("{summary}");
    }

    fn failure(&self, run: &Run) -> Option<String> {
        let faults = self.faults(run).unwrap_or_else(|fault| vec![fault]);
        (!faults.is_empty())
            .then(|| format!("{}: {}\n    {}", run.file.display(), run.words.join(" "), faults.join("\n    ")))
    }

    fn faults(&self, run: &Run) -> Result<Vec<String>, String> {
        let words: Vec<&str> = run.words.iter().map(String::as_str).collect();
        let report = self.execute(&run.file, &words)?;
        let mut faults: Vec<_> = run.expectations.iter().filter_map(|expectation| expectation.fault(&report)).collect();
        match words[..] {
            _ if !self.compares => {}
            ["game", "perft", ..] => faults.extend(self.perft_fault(run, &report)?),
            ["check" | "simulate", ..] => faults.extend(self.disagreements(run, &words, &report)?),
            _ => {}
        }
        Ok(faults)
    }

    fn perft_fault(&self, run: &Run, report: &Json) -> Result<Option<String>, String> {
        let counts = report["perft"].as_array().into_iter().flatten();
        let counts: Vec<_> = counts.take_while(|count| count.as_u64() <= Some(SHALLOW_PERFT)).collect();
        let shallow = ["game", "perft", "--depth", &counts.len().to_string(), "--engine", "tree"];
        let differs = !counts.is_empty() && self.execute(&run.file, &shallow)?["perft"] != json!(counts);
        Ok(differs.then(|| "perft differs with --engine tree".to_owned()))
    }

    /// A run that names its engine or its threads keeps them, and is only repeated on each tier.
    fn disagreements(&self, run: &Run, words: &[&str], report: &Json) -> Result<Vec<String>, String> {
        let is_free = words[0] == "check" && !run.has("--engine") && !run.has("--threads");
        let mut variations = Vec::from_iter(is_free.then_some((vec!["--engine", "tree", "--threads", "1"], None)));
        if report["runs"][0]["checks"][0]["kind"] == "game" {
            variations.extend(is_free.then_some((vec!["--threads", "3"], None)));
        } else if !words.windows(2).any(|pair| pair == ["--engine", "tree"]) && !run.has("--tier") {
            let threads: &[&str] = if is_free { &["--threads", "3"] } else { &[] };
            variations.extend(TIERS.map(|tier| ([&["--tier", tier], threads].concat(), Some(tier))));
        }
        let mut faults = Vec::new();
        if words[0] == "check"
            && !words.iter().any(|word| word.starts_with("--search") || word.starts_with("--timeout"))
        {
            faults.extend(self.symbolic_fault(run, words, report)?);
        }
        for (flags, tier) in variations {
            let other = self.execute(&run.file, &[words, &flags].concat())?;
            if stable(&other) != stable(report) {
                faults.push(format!("the report differs with {}", flags.join(" ")));
            }
            faults.extend(tier.filter(|_| !run.may_fall_back()).iter().flat_map(|tier| tier_faults(&other, tier)));
        }
        Ok(faults)
    }

    /// Each system that the symbolic search takes must get the same report from it, and so must the file if it takes all.
    fn symbolic_fault(&self, run: &Run, words: &[&str], report: &Json) -> Result<Option<String>, String> {
        let is_decided = |check: &&Json| matches!(check["status"].as_str(), Some("holds" | "fails"));
        if !all_checks(report).filter(is_decided).any(|check| check["kind"] == "system") {
            return Ok(None);
        }
        let other =
            self.execute(&run.file, &[words, &["--search", "symbolic", "--timeout", SYMBOLIC_SECONDS]].concat())?;
        let (comparable, left_out): (Vec<_>, Vec<_>) =
            all_checks(report).zip(all_checks(&other)).partition(|(ours, theirs)| {
                // The explicit search counts the orders of loops only so far.
                ours["status"] != "incomplete"
                    && ours["transitions"] != i64::MAX
                    && !matches!(theirs["cutoff"]["cause"].as_str(), Some("unsupported" | "timeout"))
            });
        let differs = match left_out[..] {
            [] => stable(&other) != stable(report),
            _ => comparable.iter().any(|(ours, theirs)| stable(ours) != stable(theirs)),
        };
        Ok(differs.then(|| "the report differs with --search symbolic".to_owned()))
    }

    /// The document, with the exit status added as `exit`.
    fn execute(&self, file: &Path, words: &[&str]) -> Result<Json, String> {
        let (subcommand, flags) = words.split_at(if words[0] == "game" { 2 } else { 1 });
        let mut command = Command::new(&self.binary);
        command.current_dir(repository()).env_remove("RUST_BACKTRACE");
        // A game that ended before its circuit was ready would compare the interpreter with itself.
        command.envs(self.compares.then_some((SWITCH_AFTER, "0")));
        let finished = finish_in_time(command.args(subcommand).arg(file).args(flags).arg("--json"))
            .ok_or_else(|| format!("no answer in {TIMEOUT:?} to {}", words.join(" ")))?;
        let mut report: Json = serde_json::from_str(&finished.stdout).map_err(|error| {
            format!("exit {} and no JSON document ({error}): {:.200}", finished.exit, finished.stderr)
        })?;
        report["exit"] = json!(finished.exit);
        Ok(report)
    }
}

/// Kills a command that has not closed its output by the time-out.
fn finish_in_time(command: &mut Command) -> Option<Finished> {
    fn read(mut pipe: impl Read) -> String {
        let mut text = String::new();
        pipe.read_to_string(&mut text).expect("the output is UTF-8");
        text
    }
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().unwrap_or_else(|error| panic!("{command:?} does not start: {error}"));
    let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || sender.send(read(stdout)));
    let stderr = thread::spawn(move || read(stderr));
    let stdout = receiver.recv_timeout(TIMEOUT).inspect_err(|_| child.kill().unwrap());
    let exit = child.wait().unwrap().code().unwrap_or(-1);
    Some(Finished { exit, stdout: stdout.ok()?, stderr: stderr.join().unwrap() })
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

fn all_checks(report: &Json) -> impl Iterator<Item = &Json> {
    report["runs"].as_array().into_iter().flatten().flat_map(|run| run["checks"].as_array().into_iter().flatten())
}

/// The part of a report that no engine, tier or thread count may change.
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
