//! `fmt` and the files that it rewrites.

use std::fs::File;

use serde_json::json;

use crate::cases::files;
use crate::generated::seeds;
use crate::generator::specification;
use crate::support::{Finished, Scratch, repository, riscal};

const UNTIDY: &str = "val N : Nat;  pred p(x:Nat[N])<=>x<=N;";
const TIDY: &str = "val N:Nat;\npred p(x:Nat[N]) <=> x <= N;\n";

#[test]
fn check_reports_what_formatting_then_mends() {
    let scratch = Scratch::with_spec(UNTIDY);
    let checked = scratch.run(["fmt", "--check", "--json", "spec.txt"]);
    assert_eq!((checked.exit, &checked.json()["changed"]), (1, &json!(["spec.txt"])));
    assert_eq!(scratch.read("spec.txt"), UNTIDY);

    assert_eq!(scratch.run(["fmt", "spec.txt"]).stdout, "spec.txt: formatted\n");
    assert_eq!(scratch.read("spec.txt"), TIDY);
    assert_eq!(scratch.run(["fmt", "--check", "spec.txt"]).exit, 0);
}

#[test]
fn the_examples_are_formatted() {
    let examples =
        files(&repository().join("specs")).into_iter().filter(|it| it.extension().is_some_and(|it| it == "txt"));
    let finished = Finished::of(riscal().args(["fmt", "--check"]).args(examples));
    assert_eq!(finished.exit, 0, "{finished:?}");
}

#[test]
fn standard_input_goes_to_standard_output() {
    let scratch = Scratch::with_spec(UNTIDY);
    let input = File::open(scratch.path("spec.txt")).unwrap();
    let finished = Finished::of(scratch.command(["fmt", "--unicode", "-"]).stdin(input));
    assert_eq!((finished.exit, finished.stdout.as_str()), (0, "val N:ℕ;\npred p(x:ℕ[N]) ⇔ x ≤ N;\n"));
}

#[test]
fn what_cannot_be_formatted_is_left_alone_and_stops_no_other_file() {
    let scratch = Scratch::with_spec(UNTIDY);
    let others = [("broken.txt", "val  a = ;"), ("game.kif", "(role  robot)\n(init (at 1))")];
    others.iter().for_each(|(name, text)| scratch.write(name, text));
    let finished = scratch.run(["fmt", "broken.txt", "game.kif", "missing.txt", "spec.txt"]);
    assert_eq!(finished.exit, 2);
    for cause in ["expected an expression", "is a rulesheet", "no such file"] {
        assert!(finished.stderr.contains(cause), "{finished:?}");
    }
    others.iter().for_each(|(name, text)| assert_eq!(scratch.read(name), *text));
    assert_eq!(scratch.read("spec.txt"), TIDY);
}

/// `fmt` itself refuses to write a text that has another tree.
#[test]
fn generated_specifications_keep_their_comments_and_settle_at_once() {
    let scratch = Scratch::new();
    let names: Vec<String> = seeds().map(|seed| format!("{seed}.txt")).collect();
    let commented = |seed| specification(seed).replace(", ", ", /* a */ ").replace(" else ", " // b\n else ");
    seeds().zip(&names).for_each(|(seed, name)| scratch.write(name, commented(seed)));
    let comments = |name: &String| ["/* a */", "// b\n"].map(|comment| scratch.read(name).matches(comment).count());
    let before: Vec<_> = names.iter().map(comments).collect();
    for spelling in [&[][..], &["--ascii"], &["--unicode"]] {
        for command in [&["fmt"][..], &["fmt", "--check"]] {
            let finished = scratch.run(command.iter().chain(spelling).copied().chain(names.iter().map(String::as_str)));
            assert_eq!(finished.exit, 0, "{command:?} {spelling:?}: {finished:?}");
        }
        assert_eq!(names.iter().map(comments).collect::<Vec<_>>(), before);
    }
}
