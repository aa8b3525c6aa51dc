//! The prompt, as a script and through a real terminal.

use std::fs::File;

use crate::support::{Finished, Scratch, repository};

const COUNTER: &str = "
    val Top:ℕ;
    fun twice(n:ℕ[9]):ℕ[18] = 2⋅n;
    shared system Counter {
      var x:ℕ[Top];
      invariant x < 5;
      init(start:ℕ[1]) { x ≔ start; }
      action add(d:ℤ[1,2]) with x+d ≤ Top; { x ≔ x+d; }
    }";

fn script(lines: impl AsRef<[u8]>) -> Finished {
    let scratch = Scratch::with_spec(COUNTER);
    scratch.write("other.txt", "val thrice = 3;");
    scratch.write("script", lines);
    Finished::of(scratch.command(["repl", "spec.txt"]).stdin(File::open(scratch.path("script")).unwrap()))
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts
        .iter()
        .fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no `{part}` in turn in\n{text}")).1);
}

#[test]
fn a_step_can_be_written_as_the_prompt_or_as_print_writes_it() {
    let system = "enumtype E = a | b;\nshared system S { var s:Set[E]; action add(e:E) { s ≔ s ∪ {e}; } }\n";
    let done = script(format!("{system}:system S\n:step add(e=b)\n:actions\n:step add(E!a)\n"));
    assert!(done.stdout.contains("add(e=a)  s: +a\n") && done.stdout.ends_with("s = {a,b}\n"), "{done:?}");
}

#[test]
fn a_false_formula_is_explained_with_the_names_of_the_walk() {
    let system = "shared system S { var m:Array[2,ℕ[1]]; action set() with m[0] = off; { m[0] ≔ on; } }";
    let done = script(format!("val off = 0;\nval on = 1;\n{system}\n:system S\n:step set\nm[0] = m[1]\n"));
    assert_in_order(&done.stdout, &["m = [on,off]", "m[0] is on, m[1] is off, m = [on,off]"]);
}

#[test]
fn a_script_prints_only_results() {
    let lines =
        "twice(4)\n// a comment\nfun next(n:ℕ[9])\n  :ℕ[10]\n\n  = n+1;\nnext(\n2);\n:all choose n:ℕ[2]\n:type next\n";
    let utf16: Vec<u8> = format!("\u{FEFF}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [lines.into(), format!("\u{FEFF}{}", lines.replace('\n', "\r\n")).into_bytes(), utf16] {
        let done = script(bytes);
        assert_eq!((done.exit, &*done.stdout, &*done.stderr), (0, "8\n3\n0\n1\n2\nnext(n:ℕ[9]):ℕ[10]\n", ""));
    }
}

#[test]
fn a_walk_over_terms_outlives_a_new_declaration() {
    let system = "enumtype E = a | b;\nshared system Two { var e:E; action go() { e ≔ E!b; } }\n";
    let done = script(format!("{system}:system Two\n:step\nval one = 1;\ne\n"));
    assert!(done.stdout.ends_with("\nE!b\n") && !done.stdout.contains("no longer"), "{}", done.stdout);
}

#[test]
fn errors_lose_nothing() {
    let done = script(
        "val a = 2;\nval b = 1/0;\nval c = nothing;\n:sett\n:set Top=-1\nTop\n1 +\n:load nowhere\nval b = a+1;\nb\n",
    );
    assert_eq!((done.exit, &*done.stdout), (2, "3\n"));
    assert_in_order(
        &done.stderr,
        &["constant-fails", "nothing", "`:set`", "cannot be -1", ":set Top=3", "syntax", "nowhere"],
    );
}

#[test]
fn a_declaration_can_be_replaced_and_outlives_its_file() {
    let done = script("val a = 1;\nval b = twice(a);\nval a = 4;\nb\n:load other.txt\na+thrice\n:load spec.txt\nb\n");
    assert_eq!((done.exit, &*done.stdout), (0, "8\n7\n8\n"));
    assert_in_order(&done.stderr, &["`b` is set aside"]);
}

#[test]
fn a_false_predicate_says_why() {
    let done = script("∀n:ℕ[9]. n ≥ 0 ∧ twice(n) < 7\n");
    assert_in_order(&done.stdout, &["false\n", "false for n = 4", "twice(n) is 8"]);
}

#[test]
fn a_false_formula_is_not_called_an_assertion() {
    let shown = script("(1 < 2 ∧\n1+1 > 3)\n").stdout;
    assert!(shown.contains("1+1 is 2") && !shown.contains("assertion"), "{shown}");
}

#[test]
fn a_system_can_be_walked() {
    let done = script(
        ":set Top=4\n:system Counter\n:init 2\n:actions\n:step 2\nx\n:back\n:step add(1)\n:find x = 4\n:trace\n:actions\n",
    );
    let parts = [
        "first of 2",
        "x = 1",
        "[2]  add(d=2)  x: 1 → 3",
        "\n3\n",
        "x = 2",
        "Found after 1 step",
        "add(d=1)",
        "No action",
    ];
    assert_in_order(&done.stdout, &parts);
    assert_eq!((done.exit, &*done.stderr), (0, ""));
}

#[test]
fn a_proof_uses_the_constants_that_are_set() {
    let done = script(":set Top=4\n:prove Counter\n:set Top=9\n:prove Counter --show\n");
    assert_in_order(&done.stdout, &["conditions proved", "only: Top = 4", "not inductive", "theorem Counter_"]);
}

#[test]
fn a_failed_check_can_be_stepped_through() {
    let done = script(":set Top=9\n:check Counter\nx\n:init\nx\n:step\nx\n:set Top=3\n:find x = 0\n");
    assert_in_order(
        &done.stdout,
        &["at step 2", "\n5\n", "\n1\n", "\n3\n", "Step 2 of the trace is no longer", "No state"],
    );
    assert_eq!(done.exit, 1);
}

#[cfg(target_os = "linux")]
mod terminal {
    use std::io::{Read, Write};
    use std::os::fd::FromRawFd;
    use std::os::unix::process::CommandExt;
    use std::process::Child;
    use std::ptr::{null, null_mut};
    use std::sync::mpsc::{self, Receiver};
    use std::time::Duration;

    use super::*;

    /// The prompt, on the far side of a pseudo-terminal that is its controlling one.
    struct Terminal {
        child: Child,
        keyboard: File,
        screen: Receiver<Vec<u8>>,
        unread: Vec<u8>,
    }

    impl Terminal {
        fn start(home: &Scratch) -> Self {
            let (mut near, mut far) = (0, 0);
            let size = libc::winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
            // SAFETY: the pointers are valid or null, and each new descriptor gets one owner.
            let (keyboard, far) = unsafe {
                assert_eq!(libc::openpty(&mut near, &mut far, null_mut(), null(), &size), 0);
                (File::from_raw_fd(near), File::from_raw_fd(far))
            };
            let mut command = home.command(["repl"]);
            command.current_dir(repository()).env("TERM", "xterm").env_remove("NO_COLOR");
            command.env("XDG_STATE_HOME", home.path("state"));
            command.stdin(far.try_clone().unwrap()).stdout(far.try_clone().unwrap()).stderr(far);
            // SAFETY: these calls may be made between fork and exec.
            unsafe {
                command.pre_exec(|| {
                    // Tests that a script runs in the background inherit an ignored Ctrl-C.
                    libc::signal(libc::SIGINT, libc::SIG_DFL);
                    match libc::setsid() < 0 || libc::ioctl(0, libc::TIOCSCTTY, 0) < 0 {
                        true => Err(std::io::Error::last_os_error()),
                        false => Ok(()),
                    }
                })
            };
            let (sender, screen) = mpsc::channel();
            let (mut reader, mut buffer) = (keyboard.try_clone().unwrap(), [0; 4096]);
            std::thread::spawn(move || {
                while reader
                    .read(&mut buffer)
                    .is_ok_and(|size| size > 0 && sender.send(buffer[..size].to_vec()).is_ok())
                {}
            });
            let mut terminal = Self { child: command.spawn().unwrap(), keyboard, screen, unread: Vec::new() };
            terminal.expect("riscal> ");
            terminal
        }

        #[track_caller]
        fn expect(&mut self, text: &str) {
            loop {
                if let Some(at) = self.unread.windows(text.len()).position(|window| window == text.as_bytes()) {
                    self.unread.drain(..at + text.len());
                    return;
                }
                match self.screen.recv_timeout(Duration::from_secs(60)) {
                    Ok(bytes) => self.unread.extend(bytes),
                    Err(_) => panic!("no `{text}` in {:?}", String::from_utf8_lossy(&self.unread)),
                }
            }
        }

        fn press(&mut self, keys: &str) {
            self.keyboard.write_all(keys.as_bytes()).unwrap();
        }

        /// Types `keys`, and waits for the next prompt, which turns on bracketed paste.
        #[track_caller]
        fn enter(&mut self, keys: &str) {
            self.press(keys);
            self.expect("\x1b[?2004h");
        }

        #[track_caller]
        fn ask(&mut self, keys: &str, answer: &str) {
            self.press(keys);
            self.expect(answer);
            self.enter("");
        }
    }

    impl Drop for Terminal {
        fn drop(&mut self) {
            let _ = self.child.kill();
            let _ = self.child.wait();
        }
    }

    #[test]
    fn a_session_with_the_frogs() {
        let home = Scratch::new();
        let mut terminal = Terminal::start(&home);
        terminal.enter(":lo\t specs/fro\t\r");
        terminal.enter("val start = Array[N,Player](none) with [0] = toad\r");
        terminal.enter("  with [7] = frog;\r");
        terminal.ask("goal(start)\r", "false for i = 0");
        terminal.ask("winna\t(Array[N,Player](none) with [6] = toad, toad)\r", "\ntrue");
        terminal.press("\\forall\t");
        terminal.expect("\x1b[1;33m∀");
        terminal.ask("i \\in\t 0..2. i < 3\r", "\ntrue");
        terminal.ask(":system ToadsAndFrogsPuzzle\r", "`L` has no value");
        terminal.enter(":set L=21\r");
        terminal.ask(":system ToadsAndFrogsPuzzle\r", "len = 0");
        terminal.ask(":find goal(s)\r", "Found after 21 steps");
        terminal.ask("len\r", "\n21");

        terminal.press("∀a:ℕ[10^9], b:ℕ[10^9]. a+b ≥ 0\r");
        terminal.expect("\x1b[?2004l");
        // Nothing shows when the evaluation has begun, and a Ctrl-C before that is for the line alone.
        while terminal
            .screen
            .recv_timeout(Duration::from_millis(300))
            .map(|bytes| terminal.unread.extend(bytes))
            .is_ok()
        {}
        terminal.ask("\x03\x03", "interrupted");
        terminal.enter("half typed\x03");
        terminal.ask("start[7] + len\r", "\n23");
        terminal.press("\x04");
        assert!(terminal.child.wait().unwrap().success());

        let mut terminal = Terminal::start(&home);
        terminal.ask("\x1b[A\r", "`start`");
    }
}

#[test]
fn find_goes_to_a_state_of_a_game() {
    let scratch = Scratch::with_spec(
        "role(a) init(control(a)) init(n(0)) legal(add(1)) legal(add(2)) goal(a,100)
        add(D) :: n(N) & plus(N,D,M) ==> ~n(N) & n(M) terminal :- n(N) & less(4,N)",
    );
    scratch.write("script", ":find n(4)\n:back\nn(N)\n:find n(9)\nn(N)\n");
    let run = Finished::of(scratch.command(["repl", "spec.txt"]).stdin(File::open(scratch.path("script")).unwrap()));
    assert_in_order(&run.stdout, &["n(4)", "\nn(2)\n", "no reachable state meets `n(9)`", "\nn(2)\n"]);
    assert_eq!(run.exit, 1);
}
