//! Files, flags, streams and exit codes.

use std::fs::File;
use std::io::{BufRead, BufReader};
use std::process::Stdio;

use serde_json::json;

use crate::support::{Finished, Scratch, riscal};

const HOLDS: &str = "theorem t(n:ℕ[3]) ⇔ n < 4;\n";
const FAILS: &str = "// Größe\ntheorem t(n:ℕ[3]) ⇔ n < 3;\n";
const ENDLESS: &str = "proc p():Bool ensures result; { while ⊤ do {} return ⊤; }\n";

fn first_error(finished: &Finished) -> String {
    let document = finished.json();
    assert_eq!(
        (finished.exit, &document["status"], &document["format"]),
        (2, &json!("error"), &json!(1)),
        "{document}"
    );
    format!("{}: {}", document["diagnostics"][0]["code"].as_str().unwrap(), document["diagnostics"][0]["message"])
}

#[test]
fn every_way_of_saving_a_file_gives_the_same_failure() {
    let marked = format!("\u{FEFF}{FAILS}");
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<_>>();
    let variants = [
        marked.clone().into_bytes(),
        FAILS.replace('\n', "\r\n").into_bytes(),
        FAILS.replace('\n', "\r").into_bytes(),
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        utf16(FAILS, u16::to_le_bytes),
        utf16(FAILS, u16::to_be_bytes),
        marked.chars().flat_map(|character| u32::from(character).to_le_bytes()).collect(),
    ];
    let failure = |bytes: &[u8]| {
        Scratch::with_spec(bytes).run(["check", "spec.txt", "--json"]).json()["runs"][0]["checks"][0]["failure"].take()
    };
    let clean = failure(FAILS.as_bytes());
    assert_eq!((&clean["inputs"], &clean["line"]), (&json!({"n": 3}), &json!(2)));
    for bytes in variants {
        assert_eq!(failure(&bytes), clean, "{bytes:?}");
    }
}

#[test]
fn what_is_not_text_is_named() {
    let cases: [(&[u8], &str, &str); 6] = [
        (b"\x1b[32mval a = 1;\x1b[0m\n", "not-text", "colour codes"),
        (b"val a = 1;\0\n", "not-text", "zero byte"),
        (b"val a = 1;\n// Gr\xF6\xDFe\n", "encoding", "Windows-1252"),
        (b"\xFF\xFEv\0a\0l", "encoding", "UTF-16"),
        (b"\x7FELF\x02\x01\x01\0\0\0\0\0", "not-text", "binary"),
        (b"%PDF-1.7\n", "not-text", "PDF"),
    ];
    for (bytes, code, cause) in cases {
        let error = first_error(&Scratch::with_spec(bytes).run(["check", "spec.txt", "--json"]));
        assert!(error.starts_with(code) && error.contains(cause), "{error}");
    }
}

#[test]
fn an_empty_file_is_called_empty() {
    assert!(first_error(&Scratch::with_spec("\n").run(["check", "spec.txt", "-DN=1", "--json"])).contains("is empty"));
}

#[test]
fn a_file_past_the_size_limit_is_refused() {
    let scratch = Scratch::new();
    File::create(scratch.path("spec.txt")).unwrap().set_len((64 << 20) + 1).unwrap();
    assert!(first_error(&scratch.run(["lint", "spec.txt", "--json"])).starts_with("too-large"));
}

#[test]
fn a_usage_error_is_one_document() {
    let scratch = Scratch::with_spec(HOLDS);
    let flags = [
        "--bogus",
        "-D N",
        "--threads 0",
        "--timeout soon",
        "--timeout=-1",
        "--memory 3X",
        "--max-states 1.5",
        "--watch",
    ];
    for flags in flags {
        let error = first_error(&scratch.run(["check", "spec.txt", "--json"].into_iter().chain(flags.split(' '))));
        assert!(error.starts_with("usage"), "{flags}: {error}");
    }
    assert!(first_error(&scratch.run(["--json"])).starts_with("usage"));
    assert!(first_error(&scratch.run(["eval", ".", "1", "--json"])).contains("directory"));
}

#[test]
fn standard_input_is_a_file() {
    let scratch = Scratch::with_spec("val a = 1;");
    let finished = Finished::of(
        scratch.command(["eval", "-", "-Da=6", "-a⋅7"]).stdin(File::open(scratch.path("spec.txt")).unwrap()),
    );
    assert_eq!((finished.exit, finished.stdout.as_str()), (0, "-42\n"));
}

#[test]
fn integers_are_exact_in_json() {
    let scratch = Scratch::with_spec("theorem t(a:ℕ[2^40-1], b:ℕ[2^40-1]) ⇔ a > 0;");
    assert!(scratch.run(["check", "spec.txt", "--json"]).stdout.contains(r#""inputs":1208925819614629174706176,"#));
    assert_eq!(scratch.run(["eval", "spec.txt", "2^62+1", "--json"]).json()["value"], json!((1i64 << 62) + 1));
}

#[test]
fn a_sample_may_be_larger_than_the_inputs() {
    let finished = Scratch::with_spec("theorem t(b:Bool) ⇔ b ∨ ¬b;").run(["check", "spec.txt", "--sample", "100"]);
    assert!(finished.stdout.contains("100 draws from 2 inputs"), "{finished:?}");
}

#[test]
fn a_dot_that_may_end_a_binding_gets_one_error_and_the_cure() {
    let helps = |formula: &str| {
        let linted =
            Scratch::with_spec(format!("val r = ⟨a:1⟩; theorem t ⇔ {formula};")).run(["lint", "spec.txt", "--json"]);
        let report = linted.json();
        report["diagnostics"].as_array().unwrap().iter().map(|it| it["help"].to_string()).collect::<Vec<_>>()
    };
    for (formula, cure) in
        [("∀x∈{r}.x.a = 1", "`. x`"), ("∀x∈{r}.1 ≤ x.a", "`. 1`"), ("∀x∈{r} with x = r.x.a = 1", "`. x`")]
    {
        assert!(matches!(&helps(formula)[..], [only] if only.contains(cure)), "{formula}: {:?}", helps(formula));
    }
    for formula in ["r.a.b = 1", "∀x∈{r}.b. x = r", "(#x∈{r}.x) = 1"] {
        assert_eq!(helps(formula), ["null"], "{formula}");
    }
}

#[test]
fn lint_names_the_file_of_each_diagnostic() {
    let scratch = Scratch::with_spec(HOLDS);
    scratch.write("bad.txt", "val a = b;");
    let finished = scratch.run(["lint", "bad.txt", "spec.txt", "absent.txt", "--json"]);
    let files: Vec<_> =
        finished.json()["diagnostics"].as_array().unwrap().iter().map(|each| each["file"].clone()).collect();
    assert_eq!((finished.exit, files), (2, vec![json!("bad.txt"), json!("absent.txt")]));
}

#[test]
fn a_closed_pipe_keeps_the_exit_status() {
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let finished = Finished::of(Scratch::with_spec(FAILS).command(["check", "spec.txt"]).stdout(writer));
    assert_eq!((finished.exit, finished.stderr.as_str()), (1, ""));
}

#[test]
fn no_file_of_a_directory_stops_the_rest() {
    let scratch = Scratch::new();
    for (name, text) in
        [("a/endless.txt", ENDLESS), ("b.txt", "val ="), ("c", FAILS), ("d.txt", HOLDS), ("e.md", "#"), (".f", "")]
    {
        scratch.write(&format!("all/{name}"), text);
    }
    let finished = scratch.run(["check", "all", "--timeout", "1", "--json", "--junit", "marks.xml"]);
    let document = finished.json();
    let statuses: Vec<_> = document["files"].as_array().unwrap().iter().map(|file| &file["status"]).collect();
    assert_eq!(statuses, ["incomplete", "error", "fails", "holds"]);
    assert_eq!((finished.exit, &document["ignored"]), (1, &json!(["all/e.md"])));
    assert!(scratch.read("marks.xml").contains(r#"tests="4" failures="1" errors="2""#));
}

#[test]
fn a_save_ends_an_endless_check_and_starts_the_next() {
    let scratch = Scratch::with_spec(HOLDS);
    let mut command = scratch.command(["check", "spec.txt", "--watch", "--timeout", "600"]);
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    let held = lines.any(|line| line.contains("✓ holds"));
    scratch.write("spec.txt", ENDLESS);
    // Each round starts with an empty line.
    let restarted = lines.any(|line| line.is_empty());
    scratch.write("spec.txt", FAILS);
    let failed = lines.any(|line| line.contains("✗ fails"));
    child.kill().unwrap();
    child.wait().unwrap();
    assert!(held && restarted && failed);
}

#[test]
fn every_code_is_explained() {
    let codes = Finished::of(riscal().arg("explain")).stdout;
    let unexplained = |code: &&str| Finished::of(riscal().args(["explain", code])).stdout.lines().count() < 3;
    assert!(codes.lines().any(|code| code == "missing-constant"));
    assert_eq!(codes.lines().filter(unexplained).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn completions_and_man_pages_know_the_flags() {
    assert!(Finished::of(riscal().args(["completions", "zsh"])).stdout.contains("--max-states"));
    assert!(Finished::of(riscal().args(["man", "check"])).stdout.contains(r"\-\-max\-states"));
}
