//! The crate as another crate uses it.

use std::time::Duration;

use riscal_rs::{Checker, Outcome, lint};

const COUNTER: &str = "val N:ℕ;
    shared system Counter { var x:ℕ[N]; invariant x < 3; action up() with x < N; { x ≔ x+1; } }
    fun pick():ℕ[1] ensures result = 0; = choose x:ℕ[1];";

#[test]
fn each_option_changes_the_outcome() {
    let outcome = |checker: Checker| checker.check("counter.txt", COUNTER).outcome();
    let small = || Checker::new().define("N", [2]).memory(1 << 30);
    assert_eq!(outcome(small()), Outcome::Holds);
    assert_eq!(outcome(small().deadlock()), Outcome::Fails);
    assert_eq!(outcome(small().nondet()), Outcome::Fails);
    assert_eq!(outcome(small().nondet().only("Counter")), Outcome::Holds);
    assert_eq!(outcome(small().timeout(Duration::ZERO)), Outcome::Incomplete);
    assert_eq!(outcome(Checker::new()), Outcome::Error);
    assert_eq!(outcome(Checker::new().define("N", [])), Outcome::Error);
}

#[test]
fn a_report_has_every_form() {
    let report = Checker::new().define("N", 2..=3).check("counter.txt", COUNTER);
    assert!(report.to_string().contains("Counter first fails at N = 3"));
    assert!(report.to_json().contains(r#""length":3"#));
    assert!(report.to_html().contains("<title>counter.txt: fails</title>"));
}

#[test]
fn lint_needs_no_constants() {
    assert_eq!(lint("counter.txt", COUNTER).outcome(), Outcome::Holds);
    assert_eq!(lint("counter.txt", b"// caf\xE9").outcome(), Outcome::Error);
}
