//! Runs the built binary.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value as Json;
use tempfile::TempDir;

/// The variable that says how many polls after it is made a game's circuit counts as ready.
pub const SWITCH_AFTER: &str = "RISCAL_SWITCH_AFTER";

/// The binary, started in the repository's root, with nothing on standard input. It waits for a game's circuit, so
/// that a slow build cannot leave a test comparing the interpreter with itself.
pub fn riscal() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_riscal-rs"));
    command.current_dir(repository()).stdin(Stdio::null()).env_remove("RUST_BACKTRACE").env_remove("COLUMNS");
    command.env(SWITCH_AFTER, "0");
    command
}

pub fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

#[derive(Debug)]
pub struct Finished {
    pub exit: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Finished {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().expect("the binary starts");
        let text = |bytes| String::from_utf8(bytes).expect("the output is UTF-8");
        Self { exit: output.status.code().unwrap_or(-1), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// The one document on standard output.
    #[track_caller]
    pub fn json(&self) -> Json {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in {self:?}"))
    }
}

/// The values of `--tier`.
pub const TIERS: [&str; 2] = ["quick", "optimised"];

/// A sentence for each check of the report that did not run on `tier`, which was asked for. Such a check would agree
/// with the evaluator and prove nothing about that tier.
pub fn tier_faults(report: &Json, tier: &str) -> Vec<String> {
    let runs = report["runs"].as_array().into_iter().flatten();
    let checks = runs.flat_map(|run| run["checks"].as_array().into_iter().flatten());
    let is_off = |check: &&Json| match check["stats"]["tier"].as_str() {
        Some(ran) => ran != tier || check["engine"] != "jit",
        // A check may end before it needs any code, but it cannot hold.
        None => check["status"] == "holds" || !check["stats"]["fallback"].is_null(),
    };
    let fault = |check: &Json| format!("{} did not run on the {tier} tier: {}", check["name"], check["stats"]);
    checks.filter(is_off).map(fault).collect()
}

/// A temporary directory to run commands in.
pub struct Scratch(TempDir);

impl Scratch {
    pub fn new() -> Self {
        Self(TempDir::new().expect("a temporary directory"))
    }

    /// One that has `contents` in `spec.txt`.
    pub fn with_spec(contents: impl AsRef<[u8]>) -> Self {
        let scratch = Self::new();
        scratch.write("spec.txt", contents);
        scratch
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn command(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Command {
        let mut command = riscal();
        command.current_dir(self.0.path()).args(arguments);
        command
    }

    pub fn run(&self, arguments: impl IntoIterator<Item: AsRef<OsStr>>) -> Finished {
        Finished::of(&mut self.command(arguments))
    }
}
