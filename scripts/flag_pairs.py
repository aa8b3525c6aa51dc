#!/usr/bin/env python3
"""Gives each command every pair of its flags. A pair must keep the verdict and write its files, or be refused by name.

The flags are read from `--help`, so a new one that takes a value must be given one here.
"""

import argparse
import itertools
import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent

VALUES = {
    "--after": "(mark 2 2) noop",
    "--checkpoint": "saved",
    "--checkpoint-every": "1",
    "--csv": "out.csv",
    "--depth": "2",
    "--disk": ".",
    "--dot": "out.dot",
    "--emit-smt": "out.smt",
    "--engine": "tree",
    "--find": "busy",
    "--forbid": "choose",
    "--html": "out.html",
    "--itf": "out.itf",
    "--junit": "out.xml",
    "--max-states": "100000",
    "--memory": "500M",
    "--processes": "2",
    "--replay": "../recorded.json",
    "--runs": "200",
    "--sample": "50",
    "--search": "symbolic",
    "--seed": "1",
    "--show": "busy",
    "--solver": "none",
    "--steps": "20",
    "--symmetry": "Proc",
    "--threads": "3",
    "--timeout": "60",
}
# These never end, need other machines, or are given to every run.
LEFT_OUT = {"--watch", "--hosts", "--process", "--help", "--json", "--define", "--lang", "--color"}
# A flag that means nothing without another, where the command has that one.
NEEDS = {"--resume": "--checkpoint", "--checkpoint-every": "--checkpoint", "--seed": "--sample", "--solver": "--prove"}
# These can find a failure, but never say "holds".
PARTIAL = {"--sample", "--replay"}

LOCK = """
type Proc = ℕ[2];
proc flip(b:Bool):Bool ensures result ≠ b; { return ¬b; }
shared system Lock {
  var pc:Map[Proc,ℕ[2]] = Map[Proc,ℕ[2]](0);
  var busy:Bool = false;
  invariant ∀i:Proc, j:Proc. pc[i] = 2 ∧ pc[j] = 2 ⇒ i = j ∧ busy;
  action look(i:Proc) with pc[i] = 0 ∧ ¬busy; { pc[i] ≔ 1; }
  action take(i:Proc) with pc[i] = 1 GUARD; { pc[i] ≔ 2; busy ≔ true; }
  action leave(i:Proc) with pc[i] = 2; { pc[i] ≔ 0; busy ≔ false; }
}
"""


@dataclass
class Job:
    words: str
    status: str
    values: dict[str, str] = field(default_factory=dict)


JOBS = [
    Job("check ../right.txt", "holds"),
    Job("check ../wrong.txt", "fails"),
    Job("check ../tictactoe.kif", "holds", {"--find": "(true (cell 2 2 x))"}),
    Job("prove ../wrong.txt", "fails"),
    Job("validate ../right.txt", "holds"),
    Job("simulate ../wrong.txt", "fails"),
    Job("mark ../right.txt ../wrong.txt", "fails"),
    Job("eval ../right.txt flip(true)", "holds"),
    Job("game solve ../tictactoe.kif", "holds"),
]


def flags_of(binary: Path, job: Job) -> dict[str, list[str]]:
    """Each with its value, if it takes one."""
    command = itertools.takewhile(str.isalpha, job.words.split())
    text = subprocess.run([binary, *command, "-h"], check=True, capture_output=True, encoding="utf-8").stdout
    listed = re.findall(r"(?m)^  (?:-\w,|   ) (--[\w-]+)( <)?", text)
    values = VALUES | job.values
    return {flag: [values[flag]] if takes_value else [] for flag, takes_value in listed if flag not in LEFT_OUT}


def try_flags(binary: Path, job: Job, flags: dict[str, list[str]], folder: Path) -> str:
    """Gives "works", "refused" or "wrong"."""
    words = [*job.words.split(), *(word for flag, value in flags.items() for word in [flag, *value])]
    ran = subprocess.run([binary, *words, "--json"], cwd=folder, capture_output=True, encoding="utf-8", timeout=120)
    report, said = json.loads(ran.stdout), ran.stdout + ran.stderr
    explains = any(name in json.dumps(report["diagnostics"]) for name in flags)
    missing = [word for word in words if word.startswith("out.") and not (folder / word).exists()]
    if '"internal"' in said:
        fault = "an internal error"
    elif report["status"] == job.status or report["status"] == "incomplete" and flags.keys() & PARTIAL:
        if all(name in said for name in missing):
            return "works"
        fault = f"{missing} is not written, without a word"
    elif report["status"] in ("error", "incomplete") and explains:
        return "refused"
    else:
        fault = f"{report['status']}: {[it['message'] for it in report['diagnostics']]}"
    print(f"FAIL {shlex.join(words)}: {fault}", flush=True)
    return "wrong"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path("target/release/riscal-rs"))
    binary, endings = parser.parse_args().bin.resolve(), Counter[str]()
    with tempfile.TemporaryDirectory() as name:
        top = Path(name)
        (top / "right.txt").write_text(LOCK.replace("GUARD", "∧ ¬busy"), "utf-8")
        (top / "wrong.txt").write_text(LOCK.replace("GUARD", ""), "utf-8")
        (top / "tictactoe.kif").write_bytes((ROOT / "specs/tictactoe.kif").read_bytes())
        recorded = subprocess.run([binary, "check", "wrong.txt", "--json"], cwd=top, capture_output=True)
        (top / "recorded.json").write_bytes(recorded.stdout)
        for job in JOBS:
            known = flags_of(binary, job)
            for pair in itertools.combinations(known, 2):
                flags = {flag: known[flag] for flag in [*pair, *(NEEDS.get(it, it) for it in pair)] if flag in known}
                with tempfile.TemporaryDirectory(dir=top) as folder:
                    endings[try_flags(binary, job, flags, Path(folder))] += 1
    print(f"{endings.total()} pairs:", ", ".join(f"{count} {ending}" for ending, count in endings.most_common()))
    return 1 if endings["wrong"] else 0


if __name__ == "__main__":
    sys.exit(main())
