//! `--reduce` keeps every verdict, and its report depends on neither the engine nor the threads.
//!
//! `SEEDS=0..5000` widens the generated test. The cases in `tests/cases/reduction/` have one system for each condition.

use std::fs;

use serde_json::Value as Json;

use crate::concurrent_systems::concurrent_system;
use crate::support::{Scratch, repository};

/// The system's check, and the codes of the diagnostics.
fn check(scratch: &Scratch, flags: &[&str]) -> (Json, Vec<String>) {
    let finished = scratch.run(["check", "spec.txt", "--json", "--search=explicit"].iter().chain(flags));
    assert!(matches!(finished.exit, 0 | 1 | 3), "{flags:?}: {finished:?}\n{}", scratch.read("spec.txt"));
    let report = finished.json();
    let codes = report["diagnostics"].as_array().unwrap().iter().map(|it| it["code"].as_str().unwrap().to_owned());
    let mut checks = report["runs"][0]["checks"].as_array().unwrap().iter();
    (checks.rfind(|check| check["kind"] == "system").unwrap().clone(), codes.collect())
}

/// Without what may differ between engines and runs.
fn stable(mut check: Json) -> Json {
    ["stats", "seconds", "engine"].iter().for_each(|field| drop(check.as_object_mut().unwrap().remove(*field)));
    check
}

fn benchmark(name: &str) -> Scratch {
    Scratch::with_spec(fs::read(repository().join(format!("benches/reduction/{name}.txt"))).unwrap())
}

#[test]
fn generated_systems_keep_their_verdicts() {
    let seeds = if std::env::var_os("SEEDS").is_some() { crate::generated::seeds() } else { 0..300 };
    let (mut finished, mut smaller, mut failing) = (0, 0, 0);
    for seed in seeds.clone() {
        let (text, flags) = concurrent_system(seed);
        let (scratch, mut flags) = (Scratch::with_spec(&text), Vec::from_iter(flags.iter().map(String::as_str)));
        flags.extend(["--threads=1", "--max-states=30000"]);
        let (full, warnings) = check(&scratch, &flags);
        flags.push("--reduce");
        let (reduced, reduced_warnings) = check(&scratch, &flags);
        let context = format!("{flags:?}\n{text}\n{full}\n{reduced}");
        if full["states"].as_u64().unwrap() >= 30_000 {
            continue;
        }
        assert_eq!(full["status"], reduced["status"], "{context}");
        failing += usize::from(full["status"] == "fails");
        let is_whole = |check: &Json| {
            check["failure"].is_null() || ["ltl", "unreachable"].iter().any(|kind| check["failure"]["kind"] == *kind)
        };
        assert_eq!(is_whole(&full), is_whole(&reduced), "{context}");
        if is_whole(&full) {
            let idle = |codes: &[String]| codes.iter().filter(|code| *code == "never-enabled").count();
            assert_eq!(full["deadlocks"], reduced["deadlocks"], "{context}");
            assert_eq!(full["cut"] == 0, reduced["cut"] == 0, "{context}");
            assert_eq!(full["failure"]["kind"], reduced["failure"]["kind"], "{context}");
            assert_eq!(idle(&warnings), idle(&reduced_warnings), "{context}");
            finished += 1;
            smaller += usize::from(reduced["states"].as_u64() < full["states"].as_u64());
            if seed % 4 == 0 {
                flags.retain(|flag| !flag.starts_with("--threads"));
                flags.extend(["--threads=3", if seed % 8 == 0 { "--engine=tree" } else { "--tier=optimised" }]);
                assert_eq!(stable(check(&scratch, &flags).0), stable(reduced), "{context}");
            }
        }
    }
    let (all, summary) =
        (seeds.count(), format!("{finished} searched to the end, {smaller} of them reduced, {failing} fail"));
    println!("{summary}");
    assert!(3 * finished > all && 2 * smaller > finished && 5 * failing > all, "{summary}");
}

#[test]
fn a_ring_and_a_pipeline_become_single_runs() {
    for name in ["election", "sort"] {
        let (check, _) = check(&benchmark(name), &["-D", "N=12", "--reduce"]);
        assert_eq!((&check["status"], &check["deadlocks"]), (&"holds".into(), &1.into()), "{check}");
        assert_eq!(check["states"].as_u64(), check["depth"].as_u64().map(|depth| depth + 1), "{check}");
    }
}

#[test]
fn the_planted_bugs_are_found_by_real_traces() {
    for (name, size, kind) in [
        ("election", "N=6", "invariant"),
        ("sort", "N=6", "invariant"),
        ("diners", "N=4", "deadlock"),
        ("window", "N=3", "invariant"),
    ] {
        let (scratch, mut flags) = (benchmark(name), vec!["check", "spec.txt", "--json", "-D", size, "-D", "Bug=1"]);
        flags.extend((kind == "deadlock").then_some("--deadlock"));
        let reduced = scratch.run(flags.iter().chain(&["--reduce"]));
        let check = &reduced.json()["runs"][0]["checks"];
        let check = check.as_array().unwrap().last().unwrap();
        assert_eq!((&check["failure"]["kind"], &check["reduced"]), (&kind.into(), &true.into()), "{check}");
        scratch.write("report.json", &reduced.stdout);
        assert_eq!(scratch.run(flags.iter().chain(&["--replay", "report.json"])).exit, 1, "{name}");
    }
}

#[test]
fn the_report_says_what_its_counts_and_traces_are() {
    let scratch = benchmark("sort");
    let text = |flags: &[&str]| scratch.run(["check", "spec.txt", "-D", "N=6", "--reduce"].iter().chain(flags)).stdout;
    assert!(text(&[]).contains("of the reduced graph"));
    assert!(text(&["-D", "Bug=1"]).contains("it is real, but without --reduce it may be shorter"));
    assert!(text(&["--find", "Stage[1].seen = 1"]).contains("and without --reduce perhaps sooner"));
}

#[test]
fn threads_checkpoints_and_clusters_give_the_same_report() {
    let late = fs::read(repository().join("tests/cases/reduction/pool-refuted-late.txt")).unwrap();
    for (scratch, size) in
        [(benchmark("diners"), "N=6"), (benchmark("window"), "N=3"), (Scratch::with_spec(late), "N=2")]
    {
        let run = |flags: &[&str]| stable(check(&scratch, &[&["-D", size, "--reduce"], flags].concat()).0);
        let alone = run(&["--threads=1"]);
        assert_eq!(alone["reduced"], true);
        assert_eq!(run(&["--threads=4"]), alone);
        assert_eq!(run(&["--checkpoint", "saved"]), alone);
        assert_eq!(run(&["--checkpoint", "saved", "--resume"]), alone);
        assert_eq!(run(&["--processes", "2"]), alone);
        let other = scratch.run(["check", "spec.txt", "-D", size, "--checkpoint", "saved", "--resume"]);
        assert!(other.exit == 2 && (other.stdout + &other.stderr).contains("flag --reduce"));
    }
}

#[test]
fn a_long_search_that_would_gain_says_so() {
    let scratch = Scratch::with_spec(
        "shared system S { var n:Array[2,ℕ[10^6]]; action count(i:ℕ[1]) with n[i] < 10^6; { n[i] ≔ n[i]+1; } }",
    );
    let finished = scratch.run(["check", "spec.txt", "--engine=tree", "--threads=1", "--timeout=4"]);
    assert!(finished.stderr.contains("`--reduce` gives the same verdict from fewer states"), "{finished:?}");
}
