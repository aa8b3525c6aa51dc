//! `prove` by enumeration against `check`, and what it makes of solvers that misbehave.
//!
//! The real solvers are held to the same properties by `scripts/compare-provers.py`.

use std::fs;

use serde_json::Value as Json;

use crate::generator::specification;
use crate::support::{Scratch, repository};

/// Each example, its constants, and the condition that fails first without each of its invariants in turn.
const EXAMPLES: [(&str, &[&str], &[&str]); 6] = [
    ("linear-search", &["-DN=2", "-DM=1"], &["postcondition", "postcondition"]),
    ("binary-search", &["-DN=2", "-DM=1"], &["postcondition", "postcondition"]),
    ("maximum", &["-DN=2", "-DM=1"], &["postcondition", "postcondition"]),
    ("insertion-sort", &["-DN=3", "-DM=1"], &["loop-invariant", "postcondition", "loop-invariant", "loop-invariant"]),
    ("gcd", &["-DN=3"], &["precondition", "postcondition"]),
    ("filter-lock", &["-DN=2"], &[]),
];

const MUTATIONS: [(&str, &str); 8] = [
    (" < ", " ≤ "),
    (" ≤ ", " < "),
    (" > ", " ≥ "),
    ("+1", "+0"),
    ("-1", "-0"),
    (" ∧ ", " ∨ "),
    (" ≠ ", " = "),
    ("≔ 0", "≔ 1"),
];

fn example(name: &str) -> String {
    fs::read_to_string(repository().join(format!("specs/{name}.txt"))).unwrap()
}

fn checks(scratch: &Scratch, arguments: &[&str], flags: &[&str]) -> Vec<Json> {
    let report = scratch.run(arguments.iter().chain(&["spec.txt", "--json", "--threads=1"]).chain(flags)).json();
    assert!(!report["diagnostics"].to_string().contains("\"internal\""), "{report}\n{}", scratch.read("spec.txt"));
    report["runs"][0]["checks"].as_array().cloned().unwrap_or_default()
}

fn proofs(scratch: &Scratch, flags: &[&str]) -> Vec<Json> {
    checks(scratch, &["prove", "--solver=none"], flags)
}

/// Gives how many operations and systems were proved with all that they lean on, and how many were refuted.
pub fn proofs_pass_their_checks(text: &str, flags: &[&str]) -> (usize, usize) {
    let scratch = Scratch::with_spec(text);
    let proofs = proofs(&scratch, flags);
    let mut proved: Vec<&Json> = proofs.iter().filter(|proof| proof["status"] == "holds").collect();
    for _ in 0..proofs.len() {
        let is_open = |name: &Json| proofs.iter().any(|proof| proof["name"] == *name && !proved.contains(&proof));
        proved =
            proved.iter().copied().filter(|proof| !proof["leans_on"].as_array().unwrap().iter().any(is_open)).collect();
    }
    let commands: &[&[&str]] = if proved.is_empty() { &[] } else { &[&["check"], &["check", "--nondet"]] };
    for command in commands {
        for (proof, check) in proofs.iter().zip(checks(&scratch, command, flags)) {
            let is_out_of_scope = ["recursion", "ltl"].iter().any(|kind| check["failure"]["kind"] == *kind);
            let is_refuted = check["status"] == "fails" && !is_out_of_scope;
            assert!(!(is_refuted && proved.contains(&proof)), "proved, but {command:?} gives {check}\n{text}");
        }
    }
    (proved.len(), proofs.iter().filter(|proof| proof["status"] == "fails").count())
}

fn assert_both_occur(tallies: impl Iterator<Item = (usize, usize)>) {
    let (proved, refuted) = tallies.fold((0, 0), |sum, tally| (sum.0 + tally.0, sum.1 + tally.1));
    assert!(proved >= 10 && refuted >= 10, "only {proved} proved and {refuted} refuted");
}

#[test]
fn each_invariant_of_the_examples_is_needed() {
    for (name, constants, expected) in EXAMPLES.into_iter().filter(|(.., expected)| !expected.is_empty()) {
        let text = example(name);
        let kinds: Vec<Json> = (text.lines().filter(|line| line.trim_start().starts_with("invariant ")))
            .map(|invariant| {
                let scratch = Scratch::with_spec(text.replace(invariant, ""));
                assert!(checks(&scratch, &["check"], constants).iter().all(|check| check["status"] != "fails"));
                let failed = proofs(&scratch, constants).into_iter().find(|proof| proof["status"] == "fails");
                failed.unwrap_or_default()["failure"]["kind"].clone()
            })
            .collect();
        assert_eq!(kinds, expected, "{name}");
    }
}

#[test]
fn proofs_of_mutants_pass_their_checks() {
    assert_both_occur(EXAMPLES.into_iter().flat_map(|(name, constants, _)| {
        let text = example(name);
        let body = text.find("\n{").unwrap();
        // The last place of each kind is in the code or next to it.
        MUTATIONS.into_iter().filter_map(move |(old, new)| {
            let at = text.rfind(old).filter(|at| *at > body)?;
            let mutant = [&text[..at], new, &text[at + old.len()..]].concat();
            Some(proofs_pass_their_checks(&mutant, &[constants, &["--engine=tree"]].concat()))
        })
    }));
}

#[test]
fn proofs_of_generated_specifications_pass_their_checks() {
    let flags = ["--all", "--timeout=0.2", "--engine=tree"];
    assert_both_occur((0..16).map(|seed| proofs_pass_their_checks(&specification(seed), &flags)));
}

#[test]
fn shown_conditions_are_theorems_with_the_same_verdict() {
    let cases = ["weak-invariant", "contracts", "run-time-errors", "division"];
    for text in
        cases.map(|name| fs::read_to_string(repository().join(format!("tests/cases/prove/{name}.txt"))).unwrap())
    {
        let proofs = proofs(&Scratch::with_spec(&text), &["--show", "--all", "--engine=tree"]);
        let mut expected = Vec::new();
        for proof in &proofs {
            let conditions = proof["conditions"].as_array().unwrap().iter();
            let formulas = conditions.flat_map(|condition| condition["formulas"].as_array().unwrap());
            let formulas =
                formulas.map(|formula| formula.as_str().unwrap()).filter(|formula| formula.starts_with("theorem"));
            expected.push((proof, formulas.collect::<std::collections::BTreeSet<_>>()));
        }
        let theorems: Vec<&str> = expected.iter().flat_map(|(_, formulas)| formulas.iter().copied()).collect();
        let scratch = Scratch::with_spec(text + &theorems.join("\n"));
        let checked = [&["check", "--engine=tree"][..], &["check", "--engine=tree", "--nondet"]]
            .map(|command| checks(&scratch, command, &[]))
            .concat();
        for (proof, formulas) in expected.iter().filter(|(proof, _)| proof["name"] != "nobody") {
            let prefix = format!("{}_", proof["name"].as_str().unwrap());
            let own: Vec<&Json> =
                checked.iter().filter(|check| check["name"].as_str().unwrap().starts_with(&prefix)).collect();
            assert_eq!(own.len(), 2 * formulas.len(), "{formulas:#?}");
            assert_eq!(own.iter().all(|check| check["status"] == "holds"), proof["status"] == "holds", "{formulas:#?}");
        }
    }
}

#[test]
fn shown_conditions_have_no_scaffolding() {
    let proofs = proofs(&Scratch::with_spec(example("binary-search")), &["--show", "-DN=2", "-DM=1", "--engine=tree"]);
    let shown = proofs.last().unwrap()["conditions"].to_string();
    assert!(shown.contains("a[middle] < x ⇒\\n  middle+1 ∈ 0..2;") && shown.contains("low ≥ high ⇒"), "{shown}");
    assert!(!shown.contains("assert") && !shown.contains("let t"), "{shown}");
}

#[test]
fn a_failed_proof_lists_its_causes_and_counts_their_consequences() {
    let scratch =
        Scratch::with_spec(example("insertion-sort").replace("invariant j ≤ i ∧", "invariant").replace("j > 0 ∧ ", ""));
    let prove = |flags: &[&str]| {
        scratch.run(["prove", "spec.txt", "-DN=2", "-DM=1", "--solver=none"].iter().chain(flags)).stdout
    };
    let (short, full) = (prove(&[]), prove(&["--full"]));
    assert!(short.contains("that cannot be decided before these hold") && !short.contains("? incomplete"), "{short}");
    assert!(full.rfind("  ✗ fails").unwrap() < full.find("  ? incomplete").unwrap(), "{full}");
}

const THEOREM: &str = "theorem square(x:ℕ[9]) ⇔ x⋅x ≥ x;";

#[test]
fn contracts_that_are_left_unproved_are_named_with_the_command_that_proves_them() {
    let scratch = Scratch::with_spec(
        "val N:ℕ;
        fun a(x:ℕ[N]):ℕ[N] ensures result = x; = x;
        fun b(x:ℕ[N]):ℕ[N] ensures result = x; = a(x);
        fun c(x:ℕ[N]):ℕ[N] ensures result = x; = b(x);",
    );
    let partial = scratch.run(["prove", "spec.txt", "c", "-D", "N=1..3,7"]).stdout;
    assert!(partial.contains("taken on trust: the contracts of `a`, `b`"), "{partial}");
    let command = partial.lines().last().unwrap().trim();
    assert_eq!(command, "riscal-rs prove spec.txt -DN=1..3,7 a b c");
    let whole = scratch.run(command.split(' ').skip(1));
    assert!(whole.exit == 0 && !whole.stdout.contains("on trust"), "{whole:?}");
}

#[test]
fn too_many_cases_are_told_of_in_the_report_alone() {
    let scratch = Scratch::with_spec("fun f(x:ℕ[2^40], y:ℕ[2^40]):ℕ[1] ensures result ≤ x+y; = (x+y)%2;");
    let finished = scratch.run(["prove", "spec.txt", "--solver", "none"]);
    assert_eq!((finished.exit, finished.stderr.as_str()), (3, ""));
    assert!(finished.stdout.contains("too many cases to enumerate"), "{finished:?}");
}

#[test]
fn whether_a_loop_without_a_measure_ends_is_judged_by_its_rounds() {
    let proof = |step: &str| {
        let text = format!(
            "proc f(n:ℕ[3]):ℕ[3] ensures result = n;
            {{ var i:ℕ[3] ≔ 0; while i < n do invariant i ≤ n; {{ i ≔ {step}; }} return i; }}"
        );
        proofs(&Scratch::with_spec(text), &[]).remove(0)
    };
    assert_eq!(proof("i+1")["status"], "holds");
    let endless = proof("i");
    assert_eq!((&endless["status"], &endless["cutoff"]["cause"]), (&"incomplete".into(), &"limit".into()));
}

#[test]
fn queries_are_written_without_a_solver() {
    let scratch = Scratch::with_spec(THEOREM);
    assert_eq!(scratch.run(["prove", "spec.txt", "--solver=none", "--emit-smt", "out/smt"]).exit, 0);
    let query = scratch.read("out/smt/001-square.smt2");
    assert!(
        query.starts_with("(set-logic QF_BV)") && query.contains("bvmul") && query.ends_with("(check-sat)\n"),
        "{query}"
    );
}

#[test]
fn reports_list_the_conditions() {
    let scratch = Scratch::with_spec(example("maximum").replace("invariant ∃k:Index. a[k] = m;", ""));
    let finished = scratch.run(["prove", "spec.txt", "-DN=2", "-DM=1", "--html=page.html", "--junit=tests.xml"]);
    for expected in ["maximum fails with N = 2, M = 1", "too weak", "for these constants only: N = 2, M = 1"] {
        assert!(finished.stdout.contains(expected), "{finished:?}");
    }
    assert!(scratch.read("page.html").contains("a round keeps the invariant"));
    let xml = scratch.read("tests.xml");
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failures = document.descendants().filter(|node| node.has_tag_name("failure"));
    let failed: Vec<_> = failures.filter_map(|failure| failure.parent()?.attribute("name")).collect();
    assert_eq!(failed, ["maximum", "maximum: the result meets the postcondition (line 19)"]);
}

#[cfg(unix)]
mod broken_solvers {
    use std::os::unix::fs::PermissionsExt;
    use std::process::{Command, Stdio};
    use std::time::Duration;

    use super::*;
    use crate::support::Finished;

    /// Makes a shell script the solver of that name.
    fn install(scratch: &Scratch, name: &str, script: &str) {
        // Written by another process: a file that is open for writing while a thread here forks cannot be run.
        scratch.write("script", format!("#!/bin/sh\nPATH=/usr/bin:/bin\n{script}\n"));
        assert!(Command::new("cp").arg(scratch.path("script")).arg(scratch.path(name)).status().unwrap().success());
        fs::set_permissions(scratch.path(name), fs::Permissions::from_mode(0o755)).unwrap();
    }

    fn with_solver(scratch: &Scratch, script: &str, timeout: &str) -> Finished {
        install(scratch, "z3", script);
        let arguments = ["prove", "spec.txt", "--json", "--solver=z3", "--timeout", timeout];
        Finished::of(scratch.command(arguments).env("PATH", scratch.path("")))
    }

    #[test]
    fn no_answer_and_wrong_answers_are_incomplete() {
        let scratch = Scratch::with_spec(THEOREM);
        for (script, reason) in [
            ("echo unknown", "z3 answered `unknown`"),
            ("echo unsat; kill -9 $$", "z3 crashed"),
            ("echo '(error \"no\")'; echo unsat", "z3 gave no answer"),
            ("echo 'no libz3' >&2; exit 127", "z3 crashed (exit status: 127): no libz3"),
            ("echo '(error \"out of memory\")'; exit 101", "--memory"),
            ("exit 0", "z3 gave no answer"),
            ("echo sat", "the evaluator does not confirm"),
        ] {
            let finished = with_solver(&scratch, script, "60");
            assert!(finished.exit == 3 && finished.stdout.contains(reason), "{script}: {finished:?}");
        }
    }

    fn automatic(scratch: &Scratch) -> Json {
        let mut command = scratch.command(["prove", "spec.txt", "t", "--json", "--timeout=300"]);
        let report = Finished::of(command.env("PATH", scratch.path("")).env("TMPDIR", "/no/such/place")).json();
        report["runs"][0]["checks"][0].clone()
    }

    #[test]
    fn a_slow_or_broken_solver_costs_no_answer() {
        for (claim, status) in [("a+b ≥ a", "holds"), ("a+b ≠ 7", "fails")] {
            let scratch = Scratch::with_spec(format!("theorem t(a:ℕ[15000], b:ℕ[15000]) ⇔ {claim};"));
            for script in ["exec sleep 1000", "exit 127", "echo unknown", "echo sat"] {
                install(&scratch, "z3", script);
                assert_eq!(automatic(&scratch)["status"], status, "{script}");
            }
        }
    }

    #[test]
    fn a_long_enumeration_or_a_broken_solver_does_not_block_one_that_works() {
        let scratch = Scratch::with_spec("theorem t(a:ℕ[2^25], b:ℕ[2^25]) ⇔ a+b ≥ a;");
        install(&scratch, "cvc5", "sleep 0.4; echo unsat");
        install(&scratch, "z3", "exit 127");
        assert_eq!(automatic(&scratch)["status"], "holds");
        scratch.write("z3", "not a program");
        fs::set_permissions(scratch.path("z3"), fs::Permissions::from_mode(0o644)).unwrap();
        assert_eq!(automatic(&scratch)["status"], "holds");
    }

    #[test]
    fn an_enumeration_that_only_looks_short_does_not_block_the_solver() {
        let scratch = Scratch::with_spec(
            "pred big(a:ℕ[10000]) ⇔ ∀b:ℕ[1000]. (a⋅b)%7 ≠ 7-b-a-8;
             theorem t(a:ℕ[10000], c:ℕ[10000]) ⇔ big((a+c)/2) ∨ c = 0;",
        );
        install(&scratch, "z3", "echo unsat");
        let conditions = automatic(&scratch)["conditions"].to_string();
        assert!(conditions.contains("z3") && !conditions.contains("incomplete"), "{conditions}");
    }

    #[test]
    fn a_solver_is_held_to_the_limit_on_memory() {
        let scratch = Scratch::with_spec(THEOREM);
        install(&scratch, "z3", "ulimit -d > limit; echo unsat");
        let mut command = scratch.command(["prove", "spec.txt", "--solver=z3", "--memory=64M"]);
        assert_eq!(Finished::of(command.env("PATH", scratch.path(""))).exit, 0);
        assert_eq!(scratch.read("limit").trim(), "65536");
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn a_solver_is_stopped_and_continued_with_us() {
        use std::os::unix::process::CommandExt;
        let scratch = Scratch::with_spec(THEOREM);
        install(&scratch, "z3", "sleep 0.2; echo $$ > pid; exec sleep 1000");
        let mut command = scratch.command(["prove", "spec.txt", "--solver=z3", "--timeout=100"]);
        let mut ours = command.env("PATH", scratch.path("")).stdout(Stdio::null()).process_group(0).spawn().unwrap();
        let signal =
            |name: &str| Command::new("sh").args(["-c", &format!("kill -{name} {}", ours.id())]).status().unwrap();
        let is_stopped =
            |pid: &str| Some(fs::read_to_string(format!("/proc/{}/stat", pid.trim())).ok()?.contains(") T "));
        let solver_is_stopped =
            || is_stopped(&fs::read_to_string(scratch.path("pid")).ok().filter(|pid| !pid.is_empty())?);
        let comes_true = |test: &dyn Fn() -> bool| {
            (0..3000).any(|_| {
                std::thread::sleep(Duration::from_millis(10));
                test()
            })
        };
        assert!(comes_true(&|| solver_is_stopped() == Some(false)));
        signal("TSTP");
        let stopped =
            comes_true(&|| solver_is_stopped() == Some(true) && is_stopped(&ours.id().to_string()) == Some(true));
        signal("CONT");
        let continued = comes_true(&|| solver_is_stopped() == Some(false));
        ours.kill().and_then(|()| ours.wait()).unwrap();
        assert_eq!((stopped, continued), (true, true));
    }

    /// A solver whose child writes to a file for as long as it lives. It begins once it has its input.
    const PULSING: &str = "cat >/dev/null; while :; do echo >> pulse; sleep 0.02; done & wait";

    fn pulses(scratch: &Scratch) -> usize {
        std::thread::sleep(Duration::from_millis(200));
        fs::read(scratch.path("pulse")).unwrap_or_default().len()
    }

    #[test]
    fn a_time_out_leaves_no_process() {
        let scratch = Scratch::with_spec(THEOREM);
        let finished = with_solver(&scratch, PULSING, "1");
        assert_eq!(finished.json()["runs"][0]["checks"][0]["cutoff"]["kind"], "timeout");
        assert_eq!(pulses(&scratch), pulses(&scratch));
    }

    #[test]
    fn being_killed_leaves_no_process() {
        let scratch = Scratch::with_spec(THEOREM);
        install(&scratch, "z3", PULSING);
        let mut command = scratch.command(["prove", "spec.txt", "--solver=z3"]);
        let mut prover = command.env("PATH", scratch.path("")).spawn().unwrap();
        while pulses(&scratch) == 0 {
            assert_eq!(prover.try_wait().unwrap(), None);
        }
        prover.kill().and_then(|()| prover.wait()).unwrap();
        assert_eq!(pulses(&scratch), pulses(&scratch));
    }

    #[test]
    fn a_missing_solver_is_refused_only_if_asked_for() {
        let scratch = Scratch::with_spec(THEOREM);
        let exit = |solver| Finished::of(scratch.command(["prove", "spec.txt", solver]).env("PATH", "")).exit;
        assert_eq!((exit("--solver=cvc5"), exit("--solver=auto")), (2, 0));
    }
}
