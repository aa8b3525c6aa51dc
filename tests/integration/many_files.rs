//! `check` and `prove` on several files.

use serde_json::{Value as Json, json};

use crate::support::Scratch;

fn folder() -> Scratch {
    let scratch = Scratch::new();
    scratch.write("all/a.txt", "import \"lib.txt\"; theorem t(x:ℕ[N]) ⇔ x > N ⇒ ⊥; theorem u ⇔ ⊤;");
    scratch.write("all/b.txt", "theorem t(x:ℕ[3]) ⇔ x < 3; theorem u ⇔ ⊤;");
    scratch.write("all/lib.txt", "val N = 2;");
    scratch
}

fn statuses(scratch: &Scratch, arguments: &str) -> Vec<Json> {
    let document = scratch.run(arguments.split(' ').chain(["--json"])).json();
    let files = document["files"].as_array().unwrap_or_else(|| panic!("no files in {document}"));
    files.iter().map(|file| file["status"].clone()).collect()
}

#[test]
fn both_commands_take_a_directory_or_several_files_and_keep_the_note() {
    let scratch = folder();
    for command in ["check", "prove --solver none"] {
        for inputs in ["all", "all/a.txt all/b.txt all/lib.txt"] {
            assert_eq!(statuses(&scratch, &format!("{command} {inputs}")), ["holds", "fails"]);
        }
        assert_eq!(statuses(&scratch, &format!("{command} all/a.txt u all/b.txt")), ["holds", "holds"]);
        let finished = scratch.run(command.split(' ').chain(["all"]));
        let rows: Vec<&str> = finished.stdout.lines().collect();
        assert!(
            rows[0].contains("vacuous: `t` holds, but says nothing") && rows[1].ends_with("input x = 3"),
            "{finished:?}"
        );
        assert_eq!(finished.exit, 1);
    }
}

#[test]
fn a_name_stays_a_name_and_a_missing_file_is_one() {
    let scratch = folder();
    for name in ["u", "other", "first.txt"] {
        scratch.write(name, "theorem u ⇔ ⊤;");
    }
    assert_eq!(scratch.run(["check", "all/b.txt", "u", "--json"]).json()["runs"][0]["status"], "holds");
    assert_eq!(statuses(&scratch, "check all/b.txt other"), ["fails", "holds"]);
    assert_eq!(statuses(&scratch, "check first.txt gone.txt"), ["holds", "error"]);
}

#[test]
fn a_flag_for_one_file_is_refused() {
    let scratch = folder();
    for arguments in
        ["check all/a.txt all/b.txt --html x.html", "prove all --dot x.dot", "prove all --emit-smt queries"]
    {
        let document = scratch.run(arguments.split(' ').chain(["--json"])).json();
        assert_eq!(document["diagnostics"][0]["code"], json!("usage"), "{arguments}");
    }
}
