//! Experiments can be repeated: budgets of playouts, confidence intervals, and the playout that meets a fault.

use serde_json::{Value as Json, json};

use crate::support::{Finished, Scratch, riscal};

/// One move of ten. Two give 100 and eight give 35.
const LOTTERY: &str = "role(a) init(control(a)) legal(pick(X)) :- member(X,[0,1,2,3,4,5,6,7,8,9]) pick(X) :: got(X)
    terminal :- got(X) goal(a,100) :- got(X) & less(X,2) goal(a,35) :- got(X) & leq(2,X)";

fn run(command: &str) -> Json {
    Finished::of(riscal().args(command.split(' ')).arg("--json")).json()
}

fn numbers(interval: &Json) -> [f64; 2] {
    [0, 1].map(|end| interval[end].as_f64().unwrap())
}

#[track_caller]
fn assert_near(found: [f64; 2], expected: [f64; 2]) {
    assert!((0..2).all(|end| (found[end] - expected[end]).abs() < 0.01), "{found:?} is not {expected:?}");
}

#[test]
fn a_seed_fixes_a_match_of_budgeted_players() {
    let matches = [
        "specs/tictactoe.kif --player mcts:100 --player mcts:20",
        "tests/cases/games/counter.hrf --player mcts:2000",
        "tests/cases/games/joint-moves.kif --player mcts:40 --player random --player mcts:1",
    ];
    for players in matches {
        let games = |flags: &str| run(&format!("game match {players} --games 3 --rotate {flags}"))["games"].take();
        let expected = games("--seed 1");
        assert!(expected[2]["moves"].is_array(), "{players}");
        for flags in ["--engine tree", "--threads 1", "--threads 3 --clock 0 --start-clock 0"] {
            assert_eq!(games(&format!("--seed 1 {flags}")), expected, "{players} {flags}");
        }
    }
    let games = |seed| run(&format!("game match {} --games 3 --seed {seed}", matches[0]))["games"].take();
    assert_ne!(games(1), games(2));
}

#[test]
fn more_playouts_make_a_stronger_player() {
    let report = run("game match specs/connect-four.hrf --player mcts:500 --player mcts:10 --games 2 --rotate");
    assert_eq!((&report["players"][0]["name"], &report["players"][0]["wins"]), (&json!("mcts:500"), &json!(2)));
}

#[test]
fn a_budget_is_a_count_within_bounds() {
    for player in ["mcts:", "mcts:0", "mcts:-1", "mcts:many", "mcts:1e9"] {
        let error = run(&format!("game match specs/hunter.hrf --player {player}"))["diagnostics"][0].take();
        assert!(error["message"].as_str().unwrap().contains("from 1 to 100,000,000 playouts"), "{error}");
    }
    assert_eq!(run("game match specs/hunter.hrf --player mcts:1e2")["status"], "holds");
}

#[test]
fn a_run_of_wins_has_the_interval_of_agresti_and_coull() {
    let scratch = Scratch::with_spec(LOTTERY);
    let command = "game match spec.txt --player mcts:100 --games 10";
    let report = scratch.run(command.split(' ').chain(["--json"])).json();
    // For 10 of 10: p = 11.92 / 13.84, less 1.96 times the root of p (1 - p) / 13.84.
    assert_near(numbers(&report["players"][0]["mean_goal_interval"]), [67.91, 100.0]);
    assert_eq!(report["confidence"], 0.95);
    let text = scratch.run(command.split(' ')).stdout;
    assert!(text.contains("10 won, 0 drawn, 0 lost, mean goal 100.0 (95% CI 67.9 to 100.0)\n"), "{text}");
}

#[test]
fn playouts_give_intervals_from_the_spread_of_their_results() {
    let scratch = Scratch::with_spec(LOTTERY);
    let playouts = |count| scratch.run(["game", "playouts", "spec.txt", "--json", "--count", count]).json();
    // The standard deviation is 65 times the root of 0.2 × 0.8, which is 26.
    let report = playouts("1000000");
    let (mean, margin) = (report["mean_goal"]["a"].as_f64().unwrap(), 1.96 * 26.0 / 1000.0);
    assert_near(numbers(&report["mean_goal_interval"]["a"]), [mean - margin, mean + margin]);
    assert_near(numbers(&report["mean_length_interval"]), [1.0, 1.0]);
    assert_eq!(playouts("29")["mean_length_interval"], Json::Null);
    assert!(scratch.run(["game", "playouts", "spec.txt", "--count", "1"]).stdout.starts_with("1 playout in "));

    // The circuit counts bits where the interpreter adds numbers.
    let intervals = |engine| {
        let mut report = run(&format!("game playouts specs/tictactoe.kif --count 500 --engine {engine}"));
        [numbers(&report["mean_goal_interval"]["x"]), numbers(&report["mean_length_interval"].take())]
    };
    assert_eq!(intervals("jit"), intervals("tree"));
}

#[test]
fn the_first_faulty_playout_is_shown_everywhere() {
    // One play in 2,048 gets to the end by `up` alone, where there is no move.
    let scratch = Scratch::with_spec(
        "role(a) init(control(a)) init(n(0)) legal(up) :- n(N) & less(N,11) legal(stop) :- legal(up)
        up :: n(N) & plus(N,1,M) ==> ~n(N) & n(M) stop :: over terminal :- over goal(a,100)",
    );
    let playouts = |flags: &str| scratch.run(format!("game playouts spec.txt {flags}").split(' '));
    let shown = |flags: &str| {
        let mut report = playouts(&format!("--json {flags}")).json();
        ["playout", "moves", "failure"].map(|field| report[field].take())
    };
    let expected = shown("--engine tree --threads 1");
    let [number, moves, failure] = &expected;
    assert_eq!((moves, &failure["length"]), (&json!(vec!["up"; 11]), &json!(11)));
    assert_eq!(failure["trace"]["steps"][11]["action"], "up");
    for flags in ["--engine tree --threads 3", "--threads 1", "--threads 4", "--width 1", "--width 64 --threads 3"] {
        assert_eq!(shown(flags), expected, "{flags}");
    }
    let number = number.as_u64().unwrap();
    assert_eq!([number - 1, number].map(|count| playouts(&format!("--count {count}")).exit), [0, 1]);

    let text = playouts("--seed 0");
    assert!(text.stderr.contains("has no legal move") && text.stdout.contains("after 11 steps"), "{text:?}");
    assert_eq!(text.stdout.matches(" up ").count(), 11, "{}", text.stdout);
    scratch.write("play.json", playouts("--json").stdout);
    let replayed = scratch.run(["game", "replay", "spec.txt", "play.json", "--json"]).json();
    assert_eq!(replayed["failure"]["message"], failure["message"]);
}
