//! `validate` on every contract between two inputs and two results, against the answers worked out here.

use serde_json::{Value as Json, json};

use crate::support::Scratch;

/// The contract numbered `bits` admits the input `x` if bit `x` is set, and then the result `r` if bit `2 + 2x + r` is.
fn contract(bits: u32) -> String {
    let has = |position: &str| format!("({bits}/2^({position}))%2 = 1");
    format!("fun f{bits}(x:ℕ[1]):ℕ[1] requires {}; ensures {};\n", has("x"), has("2+2⋅x+result"))
}

fn assert_answers(bits: u32, check: &Json) {
    let has = |position: u32| bits >> position & 1 == 1;
    let results = |x: u32| Vec::from_iter((0..2).filter(|result| has(2 + 2 * x + result)));
    let first = |wanted: &dyn Fn(usize) -> bool| (0..2).find(|&x| has(x) && wanted(results(x).len()));
    let deciding = [
        ("satisfiable", first(&|_| true), true),
        ("restrictive", (0..2).find(|&x| !has(x)), true),
        ("solvable", first(&|count| count == 0), false),
        ("rejects_sometimes", first(&|count| count < 2), true),
        ("rejects_always", first(&|count| count == 2), false),
        ("unique", first(&|count| count == 2), false),
    ];
    let is_satisfiable = deciding[0].1.is_some();
    assert_eq!(check["status"], if is_satisfiable && deciding[2].1.is_none() { "holds" } else { "fails" }, "{check}");
    for &(question, input, then) in &deciding[..if is_satisfiable { 6 } else { 1 }] {
        let found = &check["questions"][question];
        assert_eq!(found["answer"], input.is_some() == then, "{question}: {check}");
        assert!(input.is_none_or(|x| found["witness"]["inputs"]["x"] == x), "{question}: {check}");
    }
    let row = |x: u32| json!({"inputs": {"x": x}, "results": results(x), "more": false});
    assert_eq!(check["table"], json!(is_satisfiable.then(|| Json::from_iter((0..2).filter(|&x| has(x)).map(row)))));
}

#[test]
fn every_small_contract_gets_its_answers_on_both_engines() {
    let scratch = Scratch::with_spec((0..64).map(contract).collect::<String>());
    for engine in ["--engine=tree", "--tier=quick"] {
        let report = scratch.run(["validate", "spec.txt", "--table", "--json", "--threads=1", engine]).json();
        let checks = report["runs"][0]["checks"].as_array().unwrap();
        assert_eq!(checks.len(), 64);
        checks.iter().zip(0..).for_each(|(check, bits)| assert_answers(bits, check));
        assert!(engine == "--engine=tree" || checks.iter().all(|check| check["engine"] == "jit"));
    }
}

#[test]
fn the_terminal_and_the_page_show_the_witnesses_and_the_table() {
    let scratch = Scratch::with_spec("val N:ℕ; fun root(n:ℕ[N]):ℕ[N] requires n > 0; ensures result^2 ≤ n;");
    let shown = scratch.run(["validate", "spec.txt", "-DN=4", "--table", "--html=page.html"]).stdout;
    for text in [shown, scratch.read("page.html")] {
        assert!(text.contains("n = 1 admits 0 and 1") && text.contains("0, 1, 2"), "{text}");
    }
    // A sweep shows the questions only where an answer changes.
    let swept = scratch.run(["validate", "spec.txt", "-DN=1..4"]).stdout;
    let titles: Vec<&str> = swept.lines().filter(|line| line.starts_with("Contract")).collect();
    assert_eq!(titles, ["Contract of root with N = 1:", "Contract of root with N = 2:"]);
}
