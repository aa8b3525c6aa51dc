//! What a report says of an operation's check that a time-out has ended.

use serde_json::{Value as Json, json};

use crate::support::Scratch;

fn cutoff(text: &str, flags: &[&str]) -> (Json, Json) {
    let arguments = ["check", "spec.txt", "--json", "--timeout=0.5"].iter().chain(flags);
    let report = Scratch::with_spec(text).run(arguments).json();
    let checks = report["runs"][0]["checks"].as_array().unwrap();
    (checks.last().unwrap()["cutoff"].clone(), report["diagnostics"].clone())
}

#[test]
fn the_first_endless_input_and_its_endless_loop_are_named() {
    let text = "proc spin(x:ℕ[9]):ℕ[9] {
          var y:ℕ[9] ≔ x;
          while y > 4 do {
            for var i:ℕ[3] ≔ 0; i < 3; i ≔ i+1 do y ≔ 9;
          }
          return y;
        }
        theorem ends(x:ℕ[9], b:Bool) ⇔ spin(x) < 5;";
    for flags in [["--engine=tree", "--threads=1"], ["--engine=jit", "--threads=1"], ["--engine=jit", "--threads=3"]] {
        let (cutoff, diagnostics) = cutoff(text, &flags);
        assert_eq!(
            (&cutoff["inputs"], &cutoff["loop"]["line"]),
            (&json!({"x": 5, "b": false}), &json!(3)),
            "{flags:?}"
        );
        assert_eq!(diagnostics[0]["code"], "long-loop");
    }
}

#[test]
fn no_loop_is_blamed_where_the_inputs_are_just_many() {
    let text = "proc low(x:ℕ[10^15]):ℕ[3] ensures result = 0; {
          var y:ℕ[3] ≔ x%4;
          while y > 0 do y ≔ y-1;
          return y;
        }";
    let (cutoff, diagnostics) = cutoff(text, &["--threads=1"]);
    assert!(cutoff["inputs"]["x"].is_u64() && cutoff["loop"].is_null(), "{cutoff}");
    assert_eq!(diagnostics, json!([]));
}
