//! The symbolic search against the explicit one, and against closed forms where no explicit search ends.
//!
//! The case runner compares the two on every case. `SEEDS=1000..5000` compares them on other generated systems.

use std::collections::BTreeMap;
use std::fs;

use serde_json::{Value as Json, json};

use crate::generator::specification;
use crate::support::{Finished, Scratch, repository};

fn check(text: &str, flags: &str) -> Finished {
    Scratch::with_spec(text).run(["check", "spec.txt", "--threads", "1"].into_iter().chain(flags.split_whitespace()))
}

fn benchmark(name: &str) -> String {
    fs::read_to_string(repository().join(format!("benches/symbolic/{name}.txt"))).unwrap()
}

fn system(report: &Json) -> &Json {
    report["runs"][0]["checks"].as_array().unwrap().iter().find(|check| check["kind"] == "system").unwrap()
}

/// Each check's ending, once both searches have given the same report. A refusal is an ending too, and so is a
/// time-out: about one generated system in 300 unrolls to far too much.
#[track_caller]
fn both_searches(text: &str, flags: &str) -> Vec<String> {
    let [explicit, symbolic] = ["explicit --engine tree", "symbolic --timeout 5"].map(|search| {
        let mut report = check(text, &format!("{flags} --json --search {search}")).json();
        for check in report["runs"][0]["checks"].as_array_mut().unwrap() {
            check.as_object_mut().unwrap().retain(|key, _| !["engine", "seconds", "stats"].contains(&key.as_str()));
        }
        report
    });
    let checks = |report: &Json| report["runs"][0]["checks"].as_array().unwrap().clone();
    let ending = |(explicit, symbolic): (Json, Json)| {
        if matches!(symbolic["cutoff"]["cause"].as_str(), Some("unsupported" | "timeout")) {
            return format!("refused: {}", symbolic["cutoff"]["message"]);
        }
        assert_eq!(explicit, symbolic, "{flags}\n{text}");
        explicit["failure"]["kind"].as_str().or(explicit["status"].as_str()).unwrap().to_owned()
    };
    let endings: Vec<String> = checks(&explicit).into_iter().zip(checks(&symbolic)).map(ending).collect();
    assert!(
        explicit == symbolic || endings.iter().any(|it| it.starts_with("refused")),
        "{explicit}\n{symbolic}\n{text}"
    );
    endings
}

#[test]
fn both_searches_agree_on_generated_systems() {
    let seeds = if std::env::var_os("SEEDS").is_some() { crate::generated::seeds() } else { 0..200 };
    let mut endings = BTreeMap::<String, usize>::new();
    for seed in seeds {
        let text = specification(seed);
        let names = text.lines().filter_map(|line| line.split_once(" system ")).map(|(_, name)| name);
        let flags: Vec<&str> = names.chain((seed % 3 == 0).then_some("--deadlock")).collect();
        both_searches(&text, &flags.join(" ")).into_iter().for_each(|ending| *endings.entry(ending).or_default() += 1);
    }
    println!("{endings:#?}");
    for ending in ["holds", "invariant", "range", "index", "deadlock"] {
        assert!(endings.contains_key(ending), "no check ended in `{ending}`: {endings:?}");
    }
    let refused: usize = endings.iter().filter(|(ending, _)| ending.starts_with("refused")).map(|it| it.1).sum();
    assert!(3 * refused < endings.values().sum(), "{endings:?}");
}

/// Each benchmark with a line changed, a small size, a size with more than 10^10 states, and the kind of its failure.
const BUGS: [(&str, &str, &str, u32, u32, &str); 5] = [
    ("philosophers", "{ free[right(i)] ≔ ⊥; pc[i]", "{ free[right(i)] ≔ i = 2; pc[i]", 5, 30, "invariant"),
    ("kanban", "action leave() with done[3] > 0;", "action leave() with done[3] > 0 ∨ back[3] = N;", 2, 14, "range"),
    ("fms", "{ cReady ≔ cReady-1; cRaw", "{ assert abReady < N; cReady ≔ cReady-1; cRaw", 2, 12, "assertion"),
    ("slotted", "  action take(", "  invariant ∃i:Id. inbox[i] ≠ sendUsed;\n  action take(", 3, 12, "invariant"),
    ("twophase", "tmAbort() with tm = working;", "tmAbort() with tm ≠ aborted;", 4, 20, "invariant"),
];

#[test]
fn a_planted_bug_is_found_at_any_size_with_a_trace_that_replays() {
    for (name, sound, broken, small, large, kind) in BUGS {
        let text = benchmark(name).replace(sound, broken);
        assert!(both_searches(&text, &format!("-D N={small}")).contains(&kind.to_owned()), "{name}");
        let scratch = Scratch::with_spec(&text);
        let found = scratch.run(["check", "spec.txt", "--json", "--search", "symbolic", &format!("-DN={large}")]);
        assert_eq!(system(&found.json())["failure"]["kind"], kind, "{name}");
        scratch.write("report.json", &found.stdout);
        let replayed = scratch.run(["check", "spec.txt", "--json", "--replay", "report.json"]).json();
        assert_eq!(system(&replayed)["failure"]["trace"], system(&found.json())["failure"]["trace"], "{name}");
    }
}

#[test]
fn the_arguments_of_a_wide_init_are_not_listed() {
    let ring = |member: &str, guard: &str| {
        format!(
            "val N:ℕ; shared system Ring {{
              var x:Array[N,ℕ[2]]; var copy:Array[N,ℕ[2]]; var seen:Set[ℕ[1]]; var low:Bool;
              {member}
              init(a:Array[N,ℕ[2]], k:ℕ[3], s:Set[ℕ[1]]) with {guard};
              {{ x ≔ a; seen ≔ s; copy[0] ≔ a[N-1]; x[1] ≔ x[1]/2; choose b:Bool with b ⇒ k < 2; low ≔ b; }}
              action follow(i∈1..N-1) with x[i] ≠ x[i-1]; {{ x[i] ≔ x[i-1]; }}
            }}"
        )
    };
    let broken = "invariant copy[0] = 2 ∧ low ∧ 1 ∈ seen ⇒ ∃i:ℕ[N-1]. x[i] ≠ 1;";
    for (member, guard, ending) in [
        ("", "a[0] ≠ k", "holds"),
        ("constraint x[0] < 2 ∨ low;", "⊤", "holds"),
        (broken, "k > 0", "invariant"),
        ("", "a[k] > 0", "index"),
        ("", "a[0] > 2", "no-initial-state"),
    ] {
        assert_eq!(both_searches(&ring(member, guard), "-D N=3"), [ending]);
    }
    let large = check(&ring(broken, "k > 0"), "-D N=40 --search symbolic --json").json();
    assert_eq!(system(&large)["failure"]["kind"], "invariant");
}

#[test]
fn constraints_clauses_on_steps_and_loops_that_commute_are_decided() {
    let counters = |member: &str| {
        format!(
            "shared system S {{
              var a:Array[3,ℕ[4]]; var log:Seq[3,ℕ[2]];
              {member}
              action up(i:ℕ[2]) with a[i] < 4; {{ a[i] ≔ a[i]+1; if |log| < 2 then log ≔ log ++ [i]; }}
              action drain() {{ for i:ℕ[2] with a[i] > 1 do a[i] ≔ a[i]-1; log ≔ log[1..]; }}
            }}"
        )
    };
    for (member, flags, ending) in [
        ("constraint a[0]+a[1] < 5; constraint a[2] < 4;", "--find a[0]=4", "holds"),
        ("constraint a[2] < 3;", "--find a[2]=3", "incomplete"),
        ("transition ∀i:ℕ[2]. a[i] ≤ old_a[i]+1;", "", "holds"),
        ("transition a[0]+a[1] ≥ old_a[0]+old_a[1]-1;", "--find a[2]=1", "transition"),
    ] {
        assert_eq!(both_searches(&counters(member), flags), [ending]);
    }
}

const BITS: &str =
    "val N:ℕ; shared system Bits { var a:Array[N,Bool]; action set(i:ℕ[N-1]) with ¬a[i]; { a[i] ≔ ⊤; } }";

#[test]
fn counts_have_all_their_digits_in_json_and_few_in_the_terminal() {
    let states = "1606938044258990275541962092341162602522202993782792835301376";
    let json = check(BITS, "-D N=200 --search symbolic --json").stdout;
    assert!(json.contains(&format!(r#""states":{states},"transitions":{states}00,"depth":"#)), "{json}");
    assert!(json.contains(&format!(r#""deadlocks":1,"cut":0,"actions":{{"set":{states}00}}"#)), "{json}");
    let text = check(BITS, "-D N=200 --search symbolic").stdout;
    assert!(text.contains("1.6·10^60 states, 1.6·10^62 transitions"), "{text}");
}

#[test]
fn with_no_flag_the_search_that_can_finish_reports() {
    let search = |text: &str, flags| system(&check(text, flags).json())["stats"]["search"].clone();
    let large = check(&benchmark("philosophers"), "-D N=40 --json").json();
    assert_eq!(system(&large)["states"], 3u64.pow(40));
    assert_eq!((&system(&large)["deadlocks"], &system(&large)["stats"]["search"]), (&json!(2), &json!("symbolic")));
    let deep = "shared system S { var n:ℕ[10^6]; action up() with n < 10^6; { n ≔ n+1; } }";
    assert_eq!(search(deep, "--json"), "explicit");
    assert_eq!(search(BITS, "-D N=60 --json --html page.html"), "symbolic");
    assert_eq!(search(BITS, "-D N=60 --json --max-states 1000"), "explicit");
    assert_eq!(search(BITS, "-D N=60 --json --engine tree --timeout 0.5"), "explicit");
}

#[test]
fn a_page_that_cannot_be_drawn_costs_no_verdict() {
    let text = "shared system S {
          var a:Array[70,Bool];
          init(b:Array[70,Bool]) with ∀i:ℕ[69]. ¬b[i]; { a ≔ b; }
          action set() { a[0] ≔ ⊤; }
        }";
    let report = check(text, "--json --html page.html").json();
    assert_eq!([&system(&report)["status"], &system(&report)["states"]], [&json!("holds"), &json!(2)]);
}

#[test]
fn a_constraint_that_cuts_every_start_gives_one_report() {
    for init in ["", "init(z:ℕ[99]) { x ≔ z; }"] {
        let text = format!("shared system S {{ var x:ℕ[99]; constraint x > 99; {init} action wait() {{ }} }}");
        assert_eq!(both_searches(&text, ""), ["no-initial-state"]);
    }
}

#[test]
fn a_trace_that_may_not_be_shortest_says_so() {
    let text = "shared system S {
          var a:Array[6,ℕ[200]];
          invariant (∑i:ℕ[5]. a[i]) < 1190;
          action up(i:ℕ[5]) with a[i] < 200; { a[i] ≔ a[i]+1; }
        }";
    let report = check(text, "--search symbolic --json").json();
    let found = system(&report);
    assert_eq!(
        [&found["shortest"], &found["depth"], &found["failure"]["length"]],
        [&json!(false), &json!(null), &json!(1190)]
    );
}

#[test]
fn a_refusal_names_its_cause() {
    let counter =
        |member: &str| format!("shared system S {{ var x:ℕ[3]; {member} action a() with x < 3; {{ x ≔ x+1; }} }}");
    for (member, flag, cause) in [
        ("ltl ◇⟦x = 3⟧;", "", "it has an `ltl` clause"),
        ("action b() { print x; }", "", "it has a `print`"),
        ("action b(i:ℕ[2^22]) with i = x; { x ≔ 0; }", "", "`b` has too many instances"),
        ("", "--coverage", "--coverage needs the explicit search"),
    ] {
        let refused = check(&counter(member), &format!("--search symbolic {flag}"));
        let said = refused.stdout + &refused.stderr;
        assert!(refused.exit == 2 && said.contains(cause), "{said}");
    }
}

#[test]
fn limits_cut_it_short() {
    let endless = "shared system S { var n:ℕ[2^60]; action up() { n ≔ n+1; } }";
    for (limit, kind) in [("--timeout 0.2", "timeout"), ("--memory 1M", "memory")] {
        let report = check(endless, &format!("--search symbolic --json {limit}")).json();
        assert_eq!([&report["status"], &system(&report)["cutoff"]["kind"]], ["incomplete", kind]);
    }
}

#[test]
fn garbage_is_collected_to_stay_within_memory() {
    let [free, limited] = ["", "--memory 2M"].map(|limit| {
        system(&check(&benchmark("kanban"), &format!("-D N=11 --search symbolic --json {limit}")).json()).clone()
    });
    assert_eq!([&limited["states"], &limited["depth"]], [2_435_541_472u64, 154]);
    let bytes = |check: &Json| check["stats"]["diagram_bytes"].as_u64().unwrap();
    assert!(bytes(&limited) <= 2 << 20 && bytes(&free) > 2 << 20, "{free}\n{limited}");
}

#[test]
fn a_value_that_is_swapped_under_many_conditions_is_translated_at_once() {
    let text = "enumtype C = r|g|b;
        shared system S {
          var f:Array[40,Bool]; var s:Set[C];
          action t() {
            var c:C = C!r; var d:C = C!g;
            for var i:ℕ[40] = 0; i < 40; i ≔ i+1 do { if f[i] then { val t = c; c ≔ d; d ≔ t; } }
            s ≔ {c};
          }
        }";
    assert_eq!(both_searches(text, ""), ["holds"]);
}

#[test]
fn with_no_flag_an_init_that_cannot_be_listed_is_left_to_the_symbolic_search() {
    let text = "shared system S {
          var a:Array[70,Bool];
          init(b:Array[70,Bool]) { a ≔ b; }
          action set(i:ℕ[69]) { a[i] ≔ ⊤; }
        }";
    let report = check(text, "--json").json();
    assert_eq!([&report["status"], &system(&report)["stats"]["search"]], ["holds", "symbolic"]);
}

#[test]
fn memory_also_limits_a_quantifier_that_runs_against_the_order_of_the_cells() {
    let text = "shared system S {
          var a:Array[8000,Bool]; var x:ℕ[3] = 1;
          action t() with ∃i:ℕ[7999]. (a[7999-i] ∨ i = 7999 ∧ 1/x = 1); { x ≔ 2; }
        }";
    let report = check(text, "--search symbolic --json --memory 30M --timeout 20").json();
    assert_eq!(system(&report)["cutoff"]["kind"], "memory");
}

#[test]
fn a_type_of_terms_that_were_just_built_is_not_listed() {
    for set in ["⋃{{a(x)}, s}", "Set({a(x)})", "{a(x)}×{1}"] {
        let text = format!(
            "enumtype M = a(Bool) | b;
            shared system S {{ var x:Bool; var s:Set[M]; action t() with ∃m∈{set}. ⊤; {{ x ≔ ¬x; s ≔ {{b}}; }} }}"
        );
        let ending = &both_searches(&text, "")[0];
        assert!(ending == "holds" || ending.starts_with("refused"), "{set}: {ending}");
    }
}
