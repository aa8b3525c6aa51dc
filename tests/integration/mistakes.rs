//! What beginners write: each mistake gets one diagnostic, with advice, and each fix leaves a file without one.

use std::fs;

use serde_json::Value as Json;

use crate::support::{Scratch, repository};

const PRELUDE: &str = "val N = 3; type T = ℕ[N]; type Row = Array[N,T]; pred odd(x:T) ⇔ x%2 = 1; fun f(x:T):T = x;";
const FORMULA: &str = "pred p(x:T, y:T, b:Bool, a:Row, S:Set[T], m:Array[2,Row]) ⇔";
const COMMANDS: &str =
    "proc p(x:T, a:Row, S:Set[T], n:Array[2,Row]):T { var y:T ≔ x; var z:T ≔ x; var c:Row ≔ a; var m:Array[2,Row] ≔ n;";

/// What stands before and after the texts of a section of the fixture.
fn surroundings(section: &str) -> (&'static str, &'static str) {
    match section {
        "declarations" => ("", ""),
        "formulas" => (FORMULA, ";"),
        "commands" => (COMMANDS, "\nreturn y; }"),
        _ => panic!("there is no section `{section}`"),
    }
}

/// The text starts on line 2.
fn lint(section: &str, text: &str) -> Vec<Json> {
    let (before, after) = surroundings(section);
    let scratch = Scratch::with_spec(format!("{PRELUDE} {before}\n{text}{after}\ntheorem last ⇔ ⊤;\n"));
    scratch.run(["lint", "spec.txt", "--json"]).json()["diagnostics"].as_array().unwrap().clone()
}

fn mended(text: &str, fix: &Json) -> String {
    let offset = |line: &str, column: &str| {
        let [line, column] = [line, column].map(|key| fix[key].as_u64().unwrap() as usize);
        let start: usize = text.split_inclusive('\n').take(line - 2).map(str::len).sum();
        start + text[start..].chars().take(column - 1).map(char::len_utf8).sum::<usize>()
    };
    let (start, end) = (offset("line", "column"), offset("end_line", "end_column"));
    [&text[..start], fix["replacement"].as_str().unwrap(), &text[end..]].concat()
}

/// The texts of a fixture, each with its section. `⏎` is a line break.
fn texts(fixture: &str) -> Vec<(String, String)> {
    let all = fs::read_to_string(repository().join("tests/fixtures").join(fixture)).unwrap();
    let sections = all.split("\n== ").skip(1).filter_map(|section| section.split_once('\n'));
    let texts = sections.flat_map(|(name, texts)| texts.lines().map(move |text| (name, text)));
    texts.filter(|(_, text)| !text.is_empty()).map(|(name, text)| (name.into(), text.replace('⏎', "\n"))).collect()
}

#[test]
fn each_mistake_gets_one_piece_of_advice() {
    let (mut report, mut wrong) = (String::new(), Vec::new());
    for (section, text) in texts("mistakes.txt") {
        let found = lint(&section, &text);
        let [only] = &found[..] else {
            wrong.push(format!("{text}\n  {}", Json::from(found)));
            continue;
        };
        let [severity, code, help] = ["severity", "code", "help"].map(|key| only[key].as_str().unwrap_or_default());
        report += &format!("{}\n    {severity}[{code}]: {help}\n", text.replace('\n', "⏎"));
        wrong.extend(help.is_empty().then(|| format!("{text}\n  has no help")));
        if let Some(fix) = only.get("fix") {
            let text = mended(&text, fix);
            report += &format!("    fixed: {}\n", text.replace('\n', "⏎"));
            wrong.extend(lint(&section, &text).iter().map(|left| format!("{text}\n  was fixed, but has {left}")));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    insta::assert_snapshot!(report);
}

#[test]
fn a_slip_is_not_reported_again_by_what_follows_it() {
    let commands = [
        ("while y < 3 && z > 0 do { y ≔ y+1; }", "`∧`"),
        ("while y == 0 do decreases 3-y; { y ≔ y+1; z ≔ y; }", "`=`"),
        ("while z > 0 do { while y < 3 and z > 0 do { y ≔ y+1; } }", "`∧`"),
        ("for var i:T ≔ 0; i < 3; i++ do { y ≔ i; }", "no `++`"),
        ("for var i:T ≔ 0; i =< 2; i ≔ i+1 do { y ≔ i; }", "`≤`"),
        ("if y == 0 then { y ≔ 1; } else { y ≔ 2; }", "`=`"),
        ("assert 0 ≤ x ≤ y < 3;", "do not chain"),
        ("while y < 3 do { y++ }", "no `++`"),
        ("y-- z ≔ y;", "no `++`"),
        ("c[0]--;", "count down"),
        ("assert ∀i:T, ∀j:T. i = j;", "one quantifier"),
    ];
    let systems = [
        ("shared system S { var n:T; assume n < 3; }", "`constraint F;`"),
        ("shared system S { var n:T; action up() when n < 3 { n ≔ n+1; } }", "follows `with`"),
    ];
    let all = commands.map(|it| ("commands", it)).into_iter().chain(systems.map(|it| ("declarations", it)));
    for (section, (text, advice)) in all {
        let found = lint(section, text);
        let [only] = &found[..] else { panic!("{text}\n{found:?}") };
        assert!(only["line"] == 2 && only["help"].as_str().is_some_and(|help| help.contains(advice)), "{text}\n{only}");
    }
}

#[test]
fn what_may_be_a_factorial_is_not_fixed_to_a_negation() {
    let found = lint("formulas", "x! in S");
    assert!(found.len() == 1 && found[0].get("fix").is_none(), "{found:?}");
}

#[test]
fn what_only_looks_like_a_mistake_gets_no_word() {
    for (section, text) in texts("no-mistakes.txt") {
        assert_eq!(lint(&section, &text), Vec::<Json>::new(), "{text}");
    }
}
