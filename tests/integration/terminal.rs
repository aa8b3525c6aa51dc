//! What a person sees. Review a changed snapshot as prose: `INSTA_UPDATE=always` rewrites them.

use crate::support::{Finished, Scratch, repository, riscal};

/// Both streams and the exit status of a command run among the fixtures, without the times.
fn transcript(command: &str) -> String {
    let words = shlex::split(command).unwrap();
    let finished = Finished::of(riscal().current_dir(repository().join("tests/fixtures")).args(words));
    let timeless = |line: &str| {
        let kept = line.rsplit_once("  [").filter(|(_, time)| time.ends_with("s]")).map_or(line, |(kept, _)| kept);
        format!("{kept}\n")
    };
    let text: String = finished.stderr.lines().chain(finished.stdout.lines()).map(timeless).collect();
    format!("$ riscal-rs {command}\n{text}exit {}", finished.exit)
}

macro_rules! snapshots {
    ($($name:ident: $command:literal,)*) => {$(
        #[test]
        fn $name() {
            insta::assert_snapshot!(transcript($command));
        }
    )*};
}

snapshots! {
    false_invariant: "check lock.txt -D N=2",
    failed_operations: "check sort.txt",
    distributed_trace: "check protocol.txt",
    long_messages: "check mail.txt",
    chosen_columns: "check mail.txt --show role --show net --show '1/|net|'",
    starving_process: "check ../../specs/mutex.txt -D Patient=1 Semaphore",
    sequences: "check queues.txt",
    false_refinement: "check ../../specs/two-phase-commit.txt -D Bug=1 TwoPhase --show member --show heard",
    lasso: "check lasso.txt",
    long_trace: "check shapes.txt -D N=1000",
    sweep_to_a_failure: "check lock.txt -D N=1..3",
    sweep_to_a_printtrace: "check ../../specs/frogs.txt -D L=18..23 ToadsAndFrogsPuzzle",
    long_sweep: "check ../../specs/frogs.txt -D L=0..60 -D T=1 -D F=1 ToadsAndFrogsPuzzle",
    sweep_of_two_constants: "check ../../specs/frogs.txt -D L=9 -D T=2..3 -D S=1..3 ToadsAndFrogsGame",
    endless_game: "check ../cases/games/endless.hrf",
    found_state: "check lock.txt -D N=1 --find busy",
    cut_short: "check shapes.txt -D N=1000 --max-states 10 --threads 1",
    missing_constant: "check lock.txt",
    misspelt_file: "check lokc.txt",
    failed_evaluation: "eval sort.txt 'half(3)'",
    traced_call: "eval runs.txt --trace 'gcd(12, 8)'",
    traced_failure: "eval sort.txt --trace 'sort([1,0,0])'",
    traced_formula: "eval runs.txt --trace '¬prime(9) ∧ prime(7)'",
    traced_recursion: "eval runs.txt --trace 'total(cons(fibonacci(4), nil))'",
    traced_choices: "eval runs.txt --trace --nondet 'pick({1,3})'",
    control_characters: "check hostile.txt",
}

#[test]
fn colour_only_adds_to_the_text() {
    let coloured = transcript("check lock.txt -D N=1..2 --color always");
    let mut pieces = coloured.split('\x1b');
    let first = pieces.next().unwrap().replace(" --color always", "");
    let stripped = first + &pieces.map(|piece| piece.split_once('m').unwrap().1).collect::<String>();
    assert!(coloured.contains('\x1b'));
    assert_eq!(stripped, transcript("check lock.txt -D N=1..2"));
}

#[test]
fn a_trace_keeps_within_a_narrow_terminal_and_loses_nothing() {
    for flags in [&[][..], &["--show", "net", "--show", "role"], &["--show=net"; 9]] {
        let finished =
            Finished::of(riscal().env("COLUMNS", "60").args(["check", "tests/fixtures/mail.txt"]).args(flags));
        let narrow = finished.stdout.split("\n\n").nth(1).unwrap();
        assert!(narrow.lines().all(|line| line.chars().count() <= 60), "{narrow}");
        assert!(narrow.contains("isUrgent:false⟩") && !narrow.contains('…'), "{narrow}");
    }
}

#[test]
fn an_explanation_calls_integers_what_the_trace_calls_them() {
    let expected = [
        (0, "Lamp[i].mode is lit"),
        (0, "inside  m = lit"),
        (1, "false for m = dim"),
        (1, "Lamp[1].mode+0 is 1,"),
        (1, "Lamp.mode = [dim,dim]"),
        (2, "mode is lit, count is 2,"),
    ];
    for (bug, words) in expected {
        let shown = transcript(&format!("check lamps.txt -D Bug={bug}"));
        assert!(shown.contains(words), "{shown}");
    }
    for command in ["prove lock.txt -D N=2 --solver none", "simulate lock.txt -D N=2 --seed 1"] {
        let shown = transcript(command);
        assert!(shown.contains("pc[i] is inside"), "{shown}");
    }
    let shown = transcript("check lock.txt -D N=2 --show pc[0] --show pc[0]+1");
    assert!(shown.contains("*inside *3"), "{shown}");
    let report = Finished::of(riscal().args(["check", "tests/fixtures/lock.txt", "-DN=2", "--json"])).json();
    assert_eq!(report["runs"][0]["checks"][0]["failure"]["because"]["operands"]["pc[i]"], 2);
}

#[test]
fn full_shows_every_step() {
    assert_eq!(transcript("check shapes.txt -D N=200 --full").matches(" step ").count(), 200);
}

#[test]
fn an_error_on_a_huge_line_shows_only_its_surroundings() {
    let padding = "val a = 1; ".repeat(5000);
    let finished = Scratch::with_spec(format!("/*{padding}*/ val b = missing; //{padding}")).run(["lint", "spec.txt"]);
    assert!(
        finished.stderr.contains("spec.txt:1:55014") && finished.stderr.contains("val b = missing;"),
        "{finished:?}"
    );
    assert!(finished.stderr.len() < 1500, "{finished:?}");
}
