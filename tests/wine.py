#!/usr/bin/env python3
"""What the cases do not reach on Windows. Usage: tests/wine.py "$(scripts/emulated TARGET riscal-rs.exe)" [TEST...]"""

import json
import os
import pty
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

SPECS = Path(__file__).resolve().parent.parent / "specs"
ENDLESS = "shared system S { var n:ℕ[2^60] = 0; action up() { n ≔ n+1; } }"
THEOREM = "theorem t(x:ℕ[3]) ⇔ x < 4;"
# Its set outgrows its first layout late, so that a checkpoint is rewritten while it is open. It has 600 + 2^12 states.
LATE = """shared system S { var t:ℕ[600]; var s:Set[ℕ[99999]];
  action wait() with t < 600; { t ≔ t+1; }
  action add(i:ℕ[11]) with t = 600; { s ≔ s ∪ {i⋅7000}; } }"""
CUBE = """shared system S { var a:Array[3,ℕ[59]];
  action up(i:ℕ[2]) with a[i] < 59; { a[i] ≔ a[i]+1; } }"""


class Windows(unittest.TestCase):
    program: str

    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(suffix=" ℕ")))

    def write(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text, "utf-8", newline="\r\n")
        return self.folder / name

    def start(self, line: str) -> "subprocess.Popen[bytes]":
        environment = os.environ | {"WINEPATH": f"Z:{self.folder}"}
        command = [self.program, *line.split()]
        child = subprocess.Popen(command, cwd=self.folder, env=environment, stdin=-1, stdout=-1)
        self.enterContext(child)
        self.addCleanup(child.kill)
        return child

    def report(self, line: str) -> Any:
        return json.loads(self.start(line + " --json").communicate(timeout=200)[0])

    def check(self, line: str) -> Any:
        return self.report(line)["runs"][0]["checks"][0]

    def wait_until(self, holds: Callable[[], bool]) -> None:
        deadline = time.monotonic() + 60
        while not holds():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.02)

    def test_a_search_goes_on_from_disk_and_over_processes(self) -> None:
        self.write("cube.txt", CUBE)
        for flags in ("--memory 256K --threads 3", "--processes 2"):
            check = self.check(f"check cube.txt --search explicit {flags}")
            self.assertEqual((check["status"], check["states"]), ("holds", 60**3), flags)

    def test_a_checkpoint_is_rewritten_and_resumed(self) -> None:
        self.write("late.txt", LATE)
        self.assertEqual(self.check("check late.txt --checkpoint saved --max-states 4690")["status"], "incomplete")
        check = self.check("check late.txt --checkpoint saved --resume")
        self.assertEqual((check["status"], check["states"]), ("holds", 600 + 2**12))

    def test_ctrl_c_leaves_a_report_and_a_checkpoint(self) -> None:
        self.write("endless.txt", ENDLESS)
        child = self.start("check endless.txt --json --checkpoint saved")
        self.wait_until((self.folder / "saved/search-0-0.states").exists)
        child.send_signal(signal.SIGINT)
        check = json.loads(child.communicate(timeout=60)[0])["runs"][0]["checks"][0]
        self.assertEqual((child.returncode, check["cutoff"]["kind"]), (3, "interrupt"))
        self.assertTrue((self.folder / "saved/search-0-0.manifest").exists())

    def test_a_solver_is_found_and_heard(self) -> None:
        self.write("t.txt", THEOREM)
        self.write("z3.cmd", "@echo unsat\n")
        self.assertEqual(self.check("prove t.txt --solver z3")["status"], "holds")

    def test_a_solvers_children_end_at_a_time_out_and_with_us(self) -> None:
        self.write("t.txt", THEOREM)
        self.write("z3.bat", "@cmd /c beat.bat\n")
        self.write("beat.bat", "@echo off\n:again\necho.>>pulse\ngoto again\n")
        pulse = self.folder / "pulse"

        def is_still() -> bool:
            before = pulse.stat().st_size
            time.sleep(0.5)
            return pulse.stat().st_size == before

        child = self.start("prove t.txt --solver z3")
        self.wait_until(pulse.exists)
        child.kill()
        self.wait_until(is_still)
        pulse.unlink()
        self.assertEqual(self.check("prove t.txt --solver z3 --timeout 3")["cutoff"]["kind"], "timeout")
        self.wait_until(is_still)

    def test_files_are_named_as_windows_names_them(self) -> None:
        spec = self.write("t.txt", THEOREM)
        self.write("u.txt", THEOREM.replace(" ⇔", "⇔"))
        os.link(spec, self.folder / "link.html")
        for line, words in [
            ("lint .", "it is a directory"),
            ("check t.txt --html new\\", "it is a directory"),
            ("check t.txt --html link.html", "cannot write"),
            ("check t.txt --html T.TXT", "cannot write"),
        ]:
            self.assertIn(words, self.report(line)["diagnostics"][0]["message"], line)
        self.assertEqual(self.check("check t.txt --html NUL")["status"], "holds")
        self.assertEqual(self.report("fmt *.txt")["changed"], ["t.txt", "u.txt"])
        self.assertEqual(spec.read_text("utf-8"), (self.folder / "u.txt").read_text("utf-8"))

    def test_the_editor_follows_an_import_by_uris_with_drives(self) -> None:
        library = self.write("library.txt", "val N = 3;")
        document = {"uri": (self.folder / "main.txt").as_uri().replace("///", "///z%3A/")}
        text = 'import "library.txt";\nval M = N;'
        server = self.start("lsp")
        assert server.stdin and server.stdout
        messages: list[dict[str, Any]] = [
            {"id": 1, "method": "initialize", "params": {"capabilities": {}}},
            {"method": "textDocument/didOpen",
             "params": {"textDocument": document | {"languageId": "riscal", "version": 1, "text": text}}},
            {"id": 2, "method": "textDocument/definition",
             "params": {"textDocument": document, "position": {"line": 1, "character": 8}}},
        ]
        for message in messages:
            body = json.dumps({"jsonrpc": "2.0"} | message).encode()
            server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        server.stdin.flush()
        reply: Any = {}
        while reply.get("id") != 2:
            length = int(server.stdout.readline().split()[1])
            reply = json.loads(server.stdout.read(2 + length))
        self.assertEqual(reply["result"]["uri"], library.as_uri().replace("///", "///Z:/"))

    def test_a_console_gets_unicode(self) -> None:
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        command = [self.program, "check", str(SPECS / "frogs.txt"), "-D", "L=3", "--color", "never"]
        with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs):
            os.close(theirs)
            seen = b""
            while "✓".encode() not in seen:
                seen += os.read(ours, 4096)


if __name__ == "__main__":
    Windows.program = sys.argv.pop(1)
    unittest.main()
