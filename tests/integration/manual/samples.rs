//! Each report that the manual shows is what its command prints. `UPDATE_SAMPLES=1` rewrites those that are not.

use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{env, fs};

use super::page::{Page, Part};
use crate::support::{Finished, Scratch, repository};

#[test]
fn samples_show_what_their_commands_print() {
    let updates = env::var_os("UPDATE_SAMPLES").is_some();
    let mut stale = Vec::new();
    for page in Page::all() {
        let (remade, differences) = remake(&page);
        if updates && !differences.is_empty() {
            fs::write(repository().join(&page.path), remade).unwrap();
        } else {
            stale.extend(differences);
        }
    }
    assert!(stale.is_empty(), "{}\nUPDATE_SAMPLES=1 rewrites these samples.", stale.join("\n"));
}

#[test]
fn a_sample_sees_the_edits_before_it_and_a_stale_one_is_noticed() {
    let page = |value| Page {
        path: "page.md".into(),
        text: format!(
            "<!-- file: a.txt -->\n```riscal\nval N = 1;\n```\n<!-- edit -->\n```diff\n-val N = 1;\n+val N = 2;\n```\n\
             <!-- sample -->\n```console\n$ riscal-rs eval a.txt N\n{value}\n```\n"
        ),
    };
    let (remade, differences) = remake(&page(1));
    assert_eq!((remade, differences.len()), (page(2).text, 1));
}

/// The page with fresh samples, and a message for each that has changed.
fn remake(page: &Page) -> (String, Vec<String>) {
    let scratch = Scratch::new();
    for directory in ["benches", "specs", "tests"] {
        symlink(repository().join(directory), scratch.path(directory)).unwrap();
    }
    let (mut remade, mut copied, mut differences) = (String::new(), 0, Vec::new());
    for part in page.parts() {
        match part {
            Part::Example { file: Some(file), text, .. } => scratch.write(&file, text),
            Part::Example { .. } => {}
            Part::Sample { command, output } => {
                let printed = printed_by(&command, &scratch.path(""));
                if printed != page.text[output.clone()] {
                    differences.push(format!("{}: `{command}` prints\n{printed}", page.path.display()));
                }
                remade.extend([&page.text[copied..output.start], &printed]);
                copied = output.end;
            }
        }
    }
    (remade + &page.text[copied..], differences)
}

/// Both streams of a shell command, as a terminal mixes them.
fn printed_by(command: &str, directory: &Path) -> String {
    let script = format!("exec 2>&1; PATH=\"$1:$PATH\"; {command}");
    let binaries = Path::new(env!("CARGO_BIN_EXE_riscal-rs")).parent().unwrap();
    let mut shell = Command::new("sh");
    shell.args(["-c", &script, "sh"]).arg(binaries).current_dir(directory).stdin(Stdio::null()).env_remove("COLUMNS");
    Finished::of(&mut shell).stdout.lines().map(|line| format!("{}\n", without_time(line))).collect()
}

/// A line of results may end in a time, such as `  [<1 ms]`.
fn without_time(line: &str) -> &str {
    let is_time = |text: &str| text.ends_with(" ms]") || text.ends_with(" s]");
    line.rsplit_once("  [").filter(|(_, rest)| is_time(rest)).map_or(line, |(results, _)| results)
}
