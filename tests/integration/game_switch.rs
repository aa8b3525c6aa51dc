//! A game starts on the interpreter and switches to its circuit. No result may depend on when.

use std::fs::{self, File};

use serde_json::{Value as Json, json};

use crate::support::{Finished, SWITCH_AFTER, Scratch, repository};

const NEVER: u64 = u64::MAX;
/// A command polls at most twice before it begins its work, so all but the first of these come in the middle of it.
const MOMENTS: [u64; 4] = [0, 3, 7, 20];

fn scratch_with(file: &str) -> Scratch {
    Scratch::with_spec(fs::read(repository().join(file)).unwrap())
}

/// The engine that a command ends on, and the part of its report that no engine may change.
fn run(scratch: &Scratch, command: &str, polls: u64) -> (Json, Json) {
    let mut binary = scratch.command(command.split(' ').chain(["--json"]));
    let mut report = Finished::of(binary.env(SWITCH_AFTER, polls.to_string())).json();
    let result = if command.starts_with("check") { &mut report["runs"][0]["checks"][0] } else { &mut report };
    let [engine, ..] = ["engine", "seconds", "stats"].map(|field| result[field].take());
    (engine, report)
}

/// What the command reports, which must be the same whenever it switches, and if it never does.
#[track_caller]
fn report_at_any_switch(scratch: &Scratch, command: &str) -> Json {
    let (engine, expected) = run(scratch, command, NEVER);
    assert_eq!(engine, "tree", "{command}: {expected}");
    for polls in MOMENTS {
        let (engine, report) = run(scratch, command, polls);
        assert_eq!(report, expected, "{command} after {polls} polls");
        assert!(polls > MOMENTS[1] || engine == "jit", "{command} has not switched after {polls} polls");
    }
    expected
}

#[test]
fn counts_values_and_traces_are_those_of_either_engine() {
    let scratch = scratch_with("specs/tictactoe.kif");
    let report = |command| report_at_any_switch(&scratch, command);
    assert_eq!(report("game perft spec.txt --depth 6")["perft"], json!([9, 72, 504, 3024, 15120, 54720]));
    assert_eq!(report("check spec.txt --find terminal")["runs"][0]["checks"][0]["found"]["length"], 5);
    for polls in MOMENTS.into_iter().chain([NEVER]) {
        assert_eq!(run(&scratch, "game solve spec.txt", polls).1["value"], json!({"x": 50, "o": 50}));
        for (limit, status) in [(5477, "incomplete"), (5478, "holds")] {
            assert_eq!(run(&scratch, &format!("check spec.txt --max-states {limit}"), polls).1["status"], status);
        }
    }
}

#[test]
fn each_playout_counts_once() {
    // A few of the counter's plays go past its first horizon.
    for (file, count) in [("specs/tictactoe.kif", 401), ("tests/cases/games/counter.hrf", 3001)] {
        let (scratch, command) = (scratch_with(file), format!("game playouts spec.txt --count {count} --seed 5"));
        let expected = run(&scratch, &command, NEVER).1;
        assert_eq!(expected["playouts"], count);
        for flags in ["--threads 1", "--threads 3", "--threads 1 --width 1", "--threads 2 --width 64"] {
            for polls in MOMENTS {
                let found = run(&scratch, &format!("{command} {flags}"), polls).1;
                assert_eq!(found, expected, "{file} {flags} after {polls} polls");
            }
        }
    }
}

#[test]
fn a_play_goes_on_from_the_same_state() {
    let scratch = scratch_with("specs/connect-four.hrf");
    let played = report_at_any_switch(&scratch, "game match spec.txt --player mcts:50 --player random --games 2");
    scratch.write("plays.json", format!("{} {}", played["games"][0], played["games"][1]));
    let replayed = report_at_any_switch(&scratch, "game replay spec.txt plays.json");
    assert_eq!(replayed["plays"][1]["goals"], played["games"][1]["goals"]);
}

#[test]
fn a_wider_circuit_is_awaited_on_the_interpreter_too() {
    let scratch = scratch_with("tests/cases/games/counter.hrf");
    scratch.write("plays.json", json!({"moves": vec!["up"; 40]}).to_string());
    for polls in MOMENTS {
        assert_eq!(run(&scratch, "game replay spec.txt plays.json", polls).1["plays"][0]["goals"]["a"], 100);
        assert_eq!(run(&scratch, "check spec.txt", polls).1["runs"][0]["checks"][0]["states"], 81);
    }
}

#[test]
fn the_board_is_the_same_before_the_circuit_is_ready() {
    // The board is empty at first, and the rules have no `base`.
    let scratch = Scratch::with_spec(
        "role(a) init(control(a)) n(1) n(2) n(3) legal(put(X,Y)) :- n(X) & n(Y) & ~cell(X,Y,o)
        put(X,Y) :: cell(X,Y,o) terminal :- cell(X,X,o) goal(a,100)",
    );
    scratch.write("typed", "put(1,2)\nput(2,1)\nundo\nput(2,3)\nput(3,3)\n");
    let [first, rest @ ..] = [0, 3, NEVER].map(|polls| {
        let mut binary = scratch.command(["game", "play", "spec.txt"]);
        binary.env(SWITCH_AFTER, polls.to_string()).stdin(File::open(scratch.path("typed")).unwrap());
        Finished::of(&mut binary).stdout
    });
    assert!(first.contains("  3  ·  o  o\n  2  o  ·  ·\n  1  ·  ·  ·\n"), "{first}");
    assert_eq!(rest, [first.clone(), first]);
}

#[test]
fn a_search_that_fits_only_as_a_circuit_waits_for_it() {
    let scratch = scratch_with("specs/tictactoe.kif");
    assert_eq!(run(&scratch, "check spec.txt --memory 300K --engine tree", 0).1["status"], "incomplete");
    let (engine, report) = run(&scratch, "check spec.txt --memory 300K", 400);
    assert_eq!((engine, &report["status"]), (json!("jit"), &json!("holds")));
}

#[test]
fn a_command_that_ends_first_does_not_wait_for_grounding() {
    // Play holds one `at`, but to grounding any of them may hold together, and each joins the head.
    let numbers: String = (0..60).map(|number| format!("n({number}) ")).collect();
    let scratch = Scratch::with_spec(format!(
        "role(a) init(control(a)) {numbers} legal(go(X)) :- n(X) go(X) :: at(X)
        all(A,B,C,D) :- at(A) & at(B) & at(C) & at(D) terminal :- all(A,B,C,D) & mutex(A,B,C,f(D)) | at(X) goal(a,100)"
    ));
    let mut binary = scratch.command("game perft spec.txt --depth 2 --json".split(' '));
    let report = Finished::of(binary.env_remove(SWITCH_AFTER)).json();
    assert_eq!((&report["perft"], &report["engine"]), (&json!([60, 0]), &json!("tree")));
    assert_eq!(report["stats"]["fallback"], "the game was still being grounded");
}

#[test]
fn a_small_game_is_compiled_before_it_starts() {
    let scratch = Scratch::with_spec("role(a) init(control(a)) legal(go) go :: over terminal :- over goal(a,100)");
    let mut binary = scratch.command("game perft spec.txt --depth 1 --json".split(' '));
    assert_eq!(Finished::of(binary.env_remove(SWITCH_AFTER)).json()["engine"], "jit");
}
