//! `game play` in the terminal.

use std::fs::File;

use serde_json::json;

use crate::support::{Finished, Scratch};

/// The person picks their own score, and the other role has 50.
const PICK: &str = "(role a) (role b) (legal b noop) (legal a 0) (legal a 50) (legal a 100)
    (<= (next (got ?n)) (does a ?n)) (<= terminal (true (got ?n))) (<= (goal a ?n) (true (got ?n))) (goal b 50)";

fn play(rules: &str, typed: &str, flags: &[&str]) -> Finished {
    let scratch = Scratch::with_spec(rules);
    scratch.write("typed", typed);
    let mut command = scratch.command(["game", "play", "spec.txt"].iter().chain(flags));
    Finished::of(command.stdin(File::open(scratch.path("typed")).unwrap()))
}

#[test]
fn the_end_is_told_as_won_drawn_or_lost() {
    for (typed, sentence, outcome) in
        [("100", "You won.", "won"), ("50", "The game is drawn.", "drawn"), ("0", "You lost.", "lost")]
    {
        assert!(play(PICK, typed, &[]).stdout.ends_with(&format!("a {typed}, b 50\n{sentence}\n")), "{typed}");
        assert_eq!(play(PICK, typed, &["--json"]).json()["outcome"], outcome);
    }
    assert_eq!(play(PICK, "quit", &["--json"]).json()["outcome"], json!(null));
}

#[test]
fn an_endless_game_of_forced_moves_asks_whether_to_go_on() {
    let played = play("(role a) (legal a wait) (<= terminal (true over)) (goal a 0)", "\nquit\n", &[]);
    assert!(played.stdout.contains("no choice for 2000 steps"), "{played:?}");
    assert_eq!((played.stdout.matches("a plays wait").count(), played.exit), (2000, 0));
}

#[test]
fn a_restart_can_be_undone() {
    let rules = "role(a) init(control(a)) legal(left) legal(right) terminal :- false";
    let moves = |typed: &str| play(rules, &typed.replace(' ', "\n"), &["--json"]).json()["moves"].take();
    assert_eq!(moves("left right restart restart undo"), json!(["left", "right"]));
    assert_eq!(moves("left restart right restart undo undo undo"), json!(["left"]));
    assert_eq!(moves("undo left restart undo undo undo"), json!([]));
}
