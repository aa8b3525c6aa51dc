//! `ltl` clauses give one report however their graph is recorded: on any threads, under a limit, after a checkpoint, in a
//! cluster, and from a stream of initial states.

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde_json::{Value as Json, json};

use crate::support::Scratch;

/// Each of three counters may starve, unless it is one of the first `Fair`. `Pad` makes the state wide.
const COUNTERS: &str = "
val N = 15;
val Fair = 2;
val Pad = 1;
val Bad = 0;
shared system S {
  var c:Array[3,ℕ[N]];
  var pad:Array[3,ℕ[N⋅Pad]];
  invariant Bad = 0 ∨ c[0]+c[1]+c[2] < Bad;
  ltl[fairness] ∀i:ℕ[2]. ⟦c[i] = 2⟧ ↝ ⟦c[i] = N⟧;
  action late(i:ℕ[2]) with i ≥ Fair; { c[i] ≔ (c[i]+1) % (N+1); pad[i] ≔ c[i]⋅Pad; }
  action tick(i:ℕ[2]) with i < Fair; fairness weak_all; { c[i] ≔ (c[i]+1) % (N+1); pad[i] ≔ c[i]⋅Pad; }
}";

/// The one check, without what varies from run to run.
fn check(scratch: &Scratch, flags: &str) -> Json {
    let report = scratch.run(["check", "spec.txt", "--json"].into_iter().chain(flags.split_whitespace())).json();
    let mut check = report["runs"][0]["checks"][0].clone();
    let fields = check.as_object_mut().unwrap_or_else(|| panic!("{report}"));
    fields.retain(|name, _| !["seconds", "stats", "engine"].contains(&name.as_str()));
    check
}

#[test]
fn the_report_is_the_same_however_the_graph_is_recorded() {
    for (constants, status) in [("-DFair=2", "fails"), ("-DFair=3", "holds"), ("-DPad=1000000000", "fails")] {
        let scratch = Scratch::with_spec(COUNTERS);
        let plain = check(&scratch, &format!("{constants} --threads 1"));
        assert_eq!(plain["status"], status);
        let stopped = check(&scratch, &format!("{constants} --checkpoint saved --max-states 2000"));
        assert_eq!(stopped["cutoff"]["kind"], "max-states");
        for flags in
            ["--threads 4", "--engine tree", "--checkpoint saved --resume", "--checkpoint new", "--processes 2"]
        {
            assert_eq!(check(&scratch, &format!("{constants} {flags}")), plain, "{constants} {flags}");
        }
    }
}

#[test]
fn the_first_value_that_starves_is_reported() {
    let scratch = Scratch::with_spec(COUNTERS);
    for fair in 0..3 {
        let check = check(&scratch, &format!("-DN=23 -DFair={fair} --threads 3"));
        assert_eq!(check["failure"]["because"]["values"]["i"], fair, "{check}");
    }
}

#[test]
fn past_the_memory_limit_safety_is_decided_and_the_need_is_told() {
    let scratch = Scratch::with_spec(COUNTERS);
    let short = check(&scratch, "-DN=47 -DFair=3 --memory 1M");
    assert_eq!((&short["cutoff"]["kind"], &short["states"]), (&json!("memory"), &json!(48 * 48 * 48)));
    let message = short["cutoff"]["message"].as_str().unwrap();
    assert!(message.starts_with("safety holds"), "{message}");
    let advice = message.rsplit('`').nth(1).unwrap();
    assert_eq!(check(&scratch, &format!("-DN=47 -DFair=3 {advice}"))["status"], "holds", "{advice}");
    // The search has left its graph long before it gets here.
    let unsafe_at = check(&scratch, "-DN=47 -DBad=130 --memory 1M");
    assert_eq!((&unsafe_at["failure"]["kind"], &unsafe_at["failure"]["length"]), (&json!("invariant"), &json!(130)));
}

#[test]
fn a_lasso_starts_in_the_first_of_many_initial_states_that_will_do() {
    let scratch = Scratch::with_spec(
        "shared system S { var x:ℕ[19999]; init(v:ℕ[19999]) { x ≔ 19999-v; }
           ltl ◇⟦x % 1000 ≠ 7⟧; action stay() { x ≔ x; } }",
    );
    for flags in ["--threads 3", "--engine tree"] {
        let check = check(&scratch, flags);
        assert_eq!(
            (&check["states"], &check["failure"]["trace"]["steps"][0]["state"]["x"]),
            (&json!(20_000), &json!(19_007))
        );
    }
}

#[test]
fn a_state_with_too_many_edges_for_a_batch_gets_them_all() {
    let scratch = Scratch::with_spec(
        "shared system S { var x:ℕ[2]; ltl □◇⟦x = 0⟧;
           action out(i:ℕ[199999]) with x = 0; { x ≔ if i = 199999 then 2 else 1; }
           action back() with x = 1; { x ≔ 0; } }",
    );
    assert_eq!(check(&scratch, "")["failure"]["trace"]["steps"][1]["args"]["i"], 199_999);
}

#[test]
fn a_fair_loop_takes_each_of_thousands_of_instances_once() {
    let scratch = Scratch::with_spec(include_str!("../../benches/liveness/petals.txt"));
    assert_eq!(check(&scratch, "-DN=10000")["failure"]["length"], 20_001);
}

/// Two processes that mostly move forward, with a random guard and fairness for each step.
fn random_processes(dice: &mut Xoshiro256PlusPlus) -> (String, String) {
    let mut pick = |choices: &[&'static str]| choices[dice.next_u64() as usize % choices.len()];
    let mut actions = String::new();
    for place in 0..4 {
        let guard = pick(&["⊤", "⊤", "⊤", "turn = i", "turn ≠ i", "pc[1-i] ≠ 2", "pc[1-i] = 0 ∨ turn = i"]);
        let fairness = pick(&["weak_all", "weak_all", "weak_all", "strong_all", "weak", "strong"]);
        let fairness = if pick(&["", "", "", "", "", "unfair"]).is_empty() {
            format!("fairness {fairness};")
        } else {
            String::new()
        };
        let (effect, step) = (pick(&["", "turn ≔ i;", "turn ≔ 1-i;"]), pick(&["1", "1", "1", "1", "1", "1", "2", "3"]));
        actions += &format!(
            "action a{place}(i:ℕ[1]) with pc[i] = {place} ∧ ({guard}); {fairness} {{ {effect} pc[i] ≔ ({place}+{step}) % 4; }}"
        );
    }
    actions += pick(&["", "", "action idle() { turn ≔ turn; }", "action flip() fairness weak; { turn ≔ 1-turn; }"]);
    let waits =
        format!("⟦{}⟧ ↝ ⟦{}⟧", pick(&["pc[i] = 1", "pc[i] = 2", "pc[i] ≠ 0", "⊤"]), pick(&["pc[i] = 3", "pc[i] = 0"]));
    (actions, waits)
}

/// Sweeps decide `p ↝ q`. Written with a `○`, the same claim goes to the depth-first search alone.
#[test]
fn sweeps_agree_with_the_search_for_components() {
    let (mut dice, mut spec) = (Xoshiro256PlusPlus::seed_from_u64(1), String::new());
    for number in 0..500 {
        let (actions, waits) = random_processes(&mut dice);
        let (begins, goal) = waits.split_once(" ↝ ").unwrap();
        for (name, claim) in [("A", waits.clone()), ("B", format!("□({begins} ⇒ {goal} ∨ ○◇{goal})"))] {
            spec += &format!(
                "shared system {name}{number} {{ var pc:Array[2,ℕ[3]]; var turn:ℕ[1]; ltl[fairness] ∀i:ℕ[1]. {claim}; {actions} }}\n"
            );
        }
    }
    let report = Scratch::with_spec(spec).run(["check", "spec.txt", "--json", "--engine=tree", "--threads=1"]).json();
    let pairs = report["runs"][0]["checks"].as_array().unwrap().chunks(2);
    let verdicts = pairs.inspect(|pair| assert_eq!(pair[0]["status"], pair[1]["status"], "{}", pair[0]["name"]));
    let holding = verdicts.filter(|pair| pair[0]["status"] == "holds").count();
    assert!((50..450).contains(&holding), "{holding} hold, so the cases are one-sided");
}

#[test]
fn the_filter_lock_starves_nobody_unless_a_step_is_unfair() {
    let fair = include_str!("../../benches/liveness/filter.txt");
    let unfair = fair.replace("pc[i] = arrived; fairness weak_all;", "pc[i] = arrived; fairness weak;");
    for (spec, status) in [(fair, "holds"), (&unfair, "fails")] {
        assert_eq!(check(&Scratch::with_spec(spec), "-DN=5 -DWatched=5 --threads 3")["status"], status);
    }
}
