//! `eval --trace` and `:trace`. What they look like is among the snapshots of `terminal`.

use serde_json::{Value as Json, json};

use crate::generated::{checks, report, seeds};
use crate::generator::specification;
use crate::support::{Finished, Scratch, riscal};

const FILE: &str = "tests/fixtures/runs.txt";

fn trace(arguments: &[&str]) -> Vec<Json> {
    let answer = Finished::of(riscal().args(["eval", FILE, "--json", "--trace"]).args(arguments)).json();
    answer["trace"].as_array().unwrap().clone()
}

fn of_kind<'a>(events: &'a [Json], kind: &str) -> Vec<&'a Json> {
    events.iter().filter(|event| event["kind"] == kind).collect()
}

#[test]
fn a_call_has_its_rounds_and_assignments_with_the_variables_in_scope() {
    let events = trace(&["gcd(12, 8)"]);
    assert_eq!((&events[0]["name"], &events[0]["value"]), (&json!("gcd"), &json!(4)));
    let assigned: Vec<_> = of_kind(&events, "assignment").iter().map(|event| event["bound"].clone()).collect();
    assert_eq!(assigned, [json!({"a": 12}), json!({"b": 8}), json!({"a": 4}), json!({"b": 0})]);
    assert_eq!(of_kind(&events, "assignment")[0]["variables"], json!({"m": 12, "n": 8, "a": 12}));
    assert_eq!(of_kind(&events, "round")[1]["variables"], json!({"m": 12, "n": 8, "a": 4, "b": 8}));
    assert_eq!(of_kind(&events, "return")[0]["variables"], json!({"m": 12, "n": 8, "a": 4, "b": 0, "result": 4}));
    assert_eq!(of_kind(&events, "call").len(), 1, "a true clause is folded");
    assert_eq!(of_kind(&trace(&["--full", "gcd(12, 8)"]), "call").len(), 3);
}

#[test]
fn a_formula_keeps_the_parts_that_decide_it() {
    let parts = |formula: &str| -> Vec<String> {
        let shown = |event: &Json| format!("{} {} {}", event["depth"], event["text"].as_str().unwrap(), event["value"]);
        trace(&[formula]).iter().skip(1).map(shown).collect()
    };
    assert_eq!(parts("1 < 2 ∧ 2 < 3 ∧ 3 < 3 ∧ 4 < 3"), ["1 3 < 3 false"]);
    assert_eq!(parts("1 < 2 ∧ 2 < 3"), ["1 1 < 2 true", "1 2 < 3 true"]);
    assert_eq!(parts("2 < 1 ∨ ⊤"), ["1 ⊤ true"]);
    assert_eq!(parts("2 < 1 ⇒ 3 < 1"), ["1 2 < 1 false"]);
    assert_eq!(parts("1 < 2 ⇒ 3 ∉ {3}"), ["1 1 < 2 true", "1 3 ∉ {3} false"]);
    assert_eq!(trace(&["∃x:ℕ[9], y:ℕ[9] with x < y. x⋅y = 12"])[0]["bound"], json!({"x": 2, "y": 6}));
    assert_eq!(trace(&["∀x:Even. x < 7"])[0]["bound"], json!({"x": 8}));
    assert_eq!(parts("check fibonacci with {0}")[0], "1 check fibonacci with {0} 0");
    let all = trace(&["∀x:ℕ[9]. ∃y:ℕ[9]. x+y = 9"]);
    assert_eq!((&all[0]["candidates"], &all.last().unwrap()["left_out"]), (&json!(10), &json!(6)));
    assert_eq!((&all[3]["given"], &all[3]["bound"]), (&json!({"x": 1}), &json!({"y": 8})));
}

#[test]
fn a_long_or_deep_run_keeps_both_ends_and_counts_the_rest() {
    let size = |events: &[Json]| events.iter().map(|event| event["left_out"].as_u64().unwrap_or(1)).sum::<u64>();
    let (short, whole) = (trace(&["count(9999)"]), trace(&["--full", "count(9999)"]));
    assert!(short.len() <= 200 && of_kind(&whole, "gap").is_empty());
    assert_eq!(size(&short), size(&whole));
    assert_eq!(of_kind(&short, "round").last().unwrap()["number"], 9999);
    let deep = trace(&["endless(2)"]);
    assert!(deep.len() <= 200);
    assert_eq!((size(&deep), &deep.last().unwrap()["kind"]), (20_001, &json!("failure")));
}

#[test]
fn each_branch_is_shown_unless_one_fails() {
    let events = trace(&["--nondet", "choose x:ℕ[2] in 2⋅x"]);
    assert_eq!((of_kind(&events, "branch").len(), of_kind(&events, "choice").len()), (3, 3));
    let events = trace(&["--nondet", "pick({1,3})"]);
    assert_eq!(of_kind(&events, "choice").iter().map(|event| &event["bound"]["d"]).collect::<Vec<_>>(), [3]);
}

#[test]
fn the_prompt_shows_what_eval_does() {
    let scratch = Scratch::new();
    scratch.write("script", ":trace prime(9)\n:trace --nondet pick({0,1})\n");
    let script = std::fs::File::open(scratch.path("script")).unwrap();
    let eval = |arguments: &[&str]| Finished::of(riscal().args(["eval", FILE, "--trace"]).args(arguments)).stdout;
    let prompt = Finished::of(riscal().args(["repl", FILE]).stdin(script));
    assert_eq!(prompt.stdout, eval(&["prime(9)"]) + &eval(&["--nondet", "pick({0,1})"]));
}

#[test]
fn a_rulesheet_has_no_trace() {
    let refused = Finished::of(riscal().args(["eval", "specs/hunter.hrf", "--trace", "terminal"]));
    assert!(refused.exit == 2 && refused.stderr.contains("--trace"), "{refused:?}");
}

#[test]
fn recording_changes_no_result_and_ends_at_the_failure() {
    let mut failures = 0;
    for seed in seeds() {
        let scratch = Scratch::with_spec(specification(seed));
        let flags = ["--engine=tree", "--html=page.html", "--nondet"];
        let report = report(&scratch, &flags[..2 + seed as usize % 2]);
        for arguments in checks(&report).iter().filter_map(|check| check["failure"]["reproduce"].as_array()) {
            let arguments: Vec<&str> = arguments.iter().map(|argument| argument.as_str().unwrap()).collect();
            let eval =
                |flags: &[&str]| scratch.run([&["eval", "spec.txt", "--json"], flags, &arguments].concat()).json();
            let mut traced = eval(&["--trace"]);
            let events = traced.as_object_mut().unwrap().remove("trace").unwrap();
            assert_eq!(traced, eval(&[]), "seed {seed}");
            let last = events.as_array().unwrap().last().unwrap();
            assert_eq!(last["message"], traced["failure"]["message"], "seed {seed}");
            failures += 1;
        }
    }
    assert!(failures > 0);
}
