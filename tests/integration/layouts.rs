//! Sparse layouts change no report, whenever they overflow, and checkpoints say which they hold.

use std::fs;

use serde_json::Value as Json;

use crate::support::{Finished, Scratch, repository};

/// Its set is empty for longer than a sample looks, and then takes 12 members: 600 + 2^12 states.
const LATE: &str = "
val Bad = 99;
shared system Late {
  var t:ℕ[600];
  var s:Set[ℕ[99999]];
  invariant |s| < Bad;
  action wait(i:ℕ[3]) with t < 600; { t ≔ t+1; }
  action add(i:ℕ[11]) with t = 600; { s ≔ s ∪ {i⋅9000}; }
}";

/// The same with a set that a sample sees in use, and that then meets a new member at each of three levels.
const STRANGERS: &str = "
shared system Strangers {
  var t:ℕ[700];
  var s:Set[ℕ[99999]] = {1, 2, 3, 4, 5};
  action wait() with t < 700; { t ≔ t+1; if t > 697 then s ≔ s ∪ {t⋅100}; }
  action flip(i:ℕ[1]) { s ≔ if i+1 ∈ s then s \\ {i+1} else s ∪ {i+1}; }
}";

fn check(scratch: &Scratch, flags: &str) -> Finished {
    scratch.run(["check", "spec.txt", "--json", "--search=explicit"].into_iter().chain(flags.split_whitespace()))
}

/// The first check, without what varies from run to run.
fn result(finished: &Finished) -> Json {
    let mut check = finished.json()["runs"][0]["checks"][0].take();
    check.as_object_mut().unwrap().retain(|name, _| !["seconds", "stats", "engine"].contains(&name.as_str()));
    check
}

#[test]
fn a_late_overflow_changes_no_report() {
    for (text, states) in [(LATE, 600 + 4096), (STRANGERS, 4 * 701)] {
        let scratch = Scratch::with_spec(text);
        let whole = result(&check(&scratch, "--threads 3"));
        assert_eq!((&whole["status"], &whole["states"]), (&"holds".into(), &states.into()));
        assert_eq!(result(&check(&scratch, "--engine tree --checkpoint saved")), whole);
        #[cfg(feature = "cluster")]
        assert_eq!(result(&check(&scratch, "--processes 2")), whole);
    }
    let failing = result(&check(&Scratch::with_spec(LATE), "-D Bad=11"));
    assert_eq!(failing["failure"]["length"], 611);
}

#[test]
fn a_member_outside_its_type_is_a_failure_only_in_the_state() {
    let text = |body| {
        format!("shared system S {{ var k:ℕ[3]; var s:Set[ℕ[99999]]; action a() with k < 3; {{ k ≔ k+1; {body} }} }}")
    };
    let passing = result(&check(&Scratch::with_spec(text("s ≔ (s ∪ {1-k}) \\ {-1, -2};")), ""));
    assert_eq!((&passing["status"], &passing["states"]), (&"holds".into(), &4.into()));
    let failing = result(&check(&Scratch::with_spec(text("s ≔ s ∪ {1-k};")), ""));
    assert_eq!(failing["failure"]["kind"], "range");
}

#[test]
fn a_checkpoint_names_its_sizing_and_resumes_past_an_overflow() {
    let scratch = Scratch::with_spec(LATE);
    let whole = result(&check(&scratch, ""));
    for most in [300, 4690] {
        let stopped = check(&scratch, &format!("--checkpoint . --resume --max-states {most}"));
        assert_eq!(stopped.exit, 3, "{stopped:?}");
        // A release without sparse layouts has no such name in its identity, and so refuses the checkpoint.
        assert!(scratch.read("search-0-0.manifest").contains("sizing of sets and maps"));
    }
    let resumed = check(&scratch, "--checkpoint . --resume");
    assert!(resumed.stderr.contains("resuming at depth"), "{resumed:?}");
    assert_eq!(result(&resumed), whole);
}

#[test]
fn a_late_overflow_keeps_the_checkpoint() {
    let symmetric = "type P = ℕ[2]; shared system S { var t:ℕ[600]; var s:Set[Tuple[P,ℕ[99999]]];
        invariant t%200 = 0 ∧ s = ∅ ⇒ (print t in ⊤);
        action wait() with t < 600; { t ≔ t+1; }
        action add(p:P) with t = 600 ∧ |s| < 9 ∧ (|s| > 6 ∨ ∀e∈s. e.1 = p); { s ≔ s ∪ {⟨p, |s|⟩}; } }";
    for (text, flags) in [(LATE, ""), (LATE, "-D Bad=11"), (symmetric, "--symmetry P")] {
        let scratch = Scratch::with_spec(text);
        let saved = check(&scratch, &format!("{flags} --checkpoint ."));
        assert!(saved.stderr.contains("resuming at depth 60"), "{saved:?}");
        assert_eq!(result(&saved), result(&check(&scratch, flags)));
        assert_eq!(result(&saved), result(&check(&scratch, &format!("{flags} --checkpoint . --resume"))));
    }
}

#[test]
fn checkpoints_of_format_1_resume_in_their_own_layouts() {
    for (sample, flags) in [("wide-set", ""), ("bag", ""), ("queues", ""), ("symmetry", "--symmetry Proc")] {
        let (scratch, stored) = (Scratch::new(), repository().join("tests/checkpoints/format-1").join(sample));
        for name in ["spec.txt", "search-0-0.manifest", "search-0-0.states"] {
            scratch.write(name, fs::read(stored.join(name)).unwrap());
        }
        let resumed = check(&scratch, &format!("{flags} --checkpoint . --resume"));
        assert!(resumed.stderr.contains("resuming at depth"), "{sample}: {resumed:?}");
        assert_eq!(result(&resumed), result(&check(&scratch, flags)), "{sample}");
    }
}
