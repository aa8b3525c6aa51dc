#!/usr/bin/env python3
"""Runs damaged copies of sample files through every command of riscal-rs, under a cap on memory and time.

It looks for a crash, an `internal` error, a hang, and answers that contradict each other. Each seed gives one copy and
its commands, so `--seed N --count 1` repeats a finding.
"""

import argparse
import json
import os
import random
import re
import resource
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

MEMORY_BYTES = 4 << 30
TIMEOUT = ["--timeout", "0.5"]
# A check that fails stops wherever it finds the failure.
COUNTS = {"states", "transitions", "depth", "deadlocks", "cut", "actions", "terminals", "checked"}
# Failures of which `prove` says nothing.
UNPROVED = ("ltl", "deadlock", "recursion")
# A failure may be found just before the time is up.
UNTRACED = "cut short before it had found the way"
TOKEN = re.compile(r"\s+|[A-Za-z_?][A-Za-z0-9_]*|\d+|:=|\.\.|<=>|=>|[<>~]=|/\\|\\/|.", re.DOTALL)
SWAPS = [
    group.split()
    for group in (
        "< ≤ > ≥ = ≠ <= >= ~=",
        "+ - ⋅ * / % ^",
        "∧ ∨ ⇒ ⇔ /\\ \\/ => <=>",
        "∀ ∃ forall exists",
        "∑ ∏ min max",
        "∪ ∩ \\",
        "∈ ∉",
        "true false ⊤ ⊥",
        "requires ensures",
        "□ ◇ ○",
        "weak strong weak_all strong_all",
        "true next init legal does",
        "distinct same",
        "& |",
    )
]
HUGE = [63, 64, 65, 255, 256, 65536, 2**24 + 1, 2**31, 2**32, 2**62, 2**63 - 1, 2**63, 10**30]
NESTS = [("(", ")"), ("-", ""), ("¬", ""), ("{", "}"), ("f(", ")"), ("(not ", ")"), ("0+", ""), ("let z = 0 in ", "")]
LSP_REQUESTS = ["hover", "definition", "references", "completion", "documentSymbol", "formatting", "rename"]


class Finding(Exception):
    pass


@dataclass
class Sample:
    path: Path
    tokens: list[str]
    is_game: bool
    # The `-D` flags of each of its `run:` lines.
    defines: list[list[str]]


def read_samples(paths: list[Path]) -> Iterator[Sample]:
    for file in sorted(file for path in paths for file in (path.rglob("*") if path.is_dir() else [path])):
        if file.suffix in (".txt", ".hrf", ".kif"):
            text = file.read_text("utf-8-sig", "replace")
            side = file.with_name(file.name + ".expect")
            runs = re.findall(r"run:(.*)", side.read_text("utf-8") if side.exists() else text)
            defines = [[f"-D{value}" for value in re.findall(r"-D (\w+=\d+)", run)] for run in runs]
            is_game = file.suffix != ".txt"
            code = re.sub(r"(?m)^\s*[%;].*\n" if is_game else r"(?m)^\s*//.*\n", "", text)
            yield Sample(file, TOKEN.findall(code) or [" "], is_game, defines or [[]])


def damage(tokens: list[str], rng: random.Random) -> str:
    """Most changes put like for like, so that the copy gets past the type checker."""
    tokens = list(tokens)

    def somewhere(pattern: str) -> int:
        return rng.choice([at for at, token in enumerate(tokens) if re.fullmatch(pattern, token)] or [0])

    for _ in range(rng.choice([1, 1, 2, 3])):
        kind = rng.choices(["operator", "number", "name", "huge", "line", "nest", "cut"], [8, 5, 4, 4, 2, 1, 1])[0]
        if kind == "operator":
            at = somewhere("|".join(re.escape(token) for group in SWAPS for token in group))
            tokens[at] = rng.choice(rng.choice([group for group in SWAPS if tokens[at] in group] or SWAPS))
        elif kind in ("number", "huge"):
            tokens[somewhere(r"\d+")] = str(rng.choice(HUGE) if kind == "huge" else rng.randrange(6))
        elif kind == "name":
            at = somewhere(r"\??[a-zA-Z]\w{0,2}")
            near = [token for token in tokens[max(0, at - 40) : at + 40] if re.fullmatch(r"\??\w{1,3}", token)]
            tokens[at] = rng.choice(near or ["x"])
        elif kind == "line":
            lines = "".join(tokens).splitlines(keepends=True)
            lines[rng.randrange(len(lines))] *= rng.choice([0, 2])
            tokens = TOKEN.findall("".join(lines)) or [" "]
        elif kind == "nest":
            at, (before, after), depth = somewhere(r"\d+"), rng.choice(NESTS), rng.choice([150, 2400, 50_000])
            tokens[at] = before * depth + tokens[at] + after * depth
        else:
            del tokens[rng.randrange(len(tokens)) + 1 :]
    return "".join(tokens)


def stable(value: Any) -> Any:
    """The part of a report that no engine or thread count may change."""
    if isinstance(value, list):
        return [stable(item) for item in value]
    if not isinstance(value, dict):
        return value
    loose = {"engine", "seconds", "stats"} | (COUNTS if value.get("status") == "fails" else set())
    return {key: stable(item) for key, item in value.items() if key not in loose}


def checks(report: Any) -> dict[str, Any]:
    """Those that were decided. An operation may be overloaded, so a key counts its name's uses."""
    found: dict[str, Any] = {}
    uses: Counter[str] = Counter()
    for check in (check for run in report.get("runs", []) for check in run.get("checks", [])):
        uses[check["name"]] += 1
        if check["status"] in ("holds", "fails") and UNTRACED not in str(check.get("failure")):
            found[f"{check['name']}#{uses[check['name']]}"] = stable(check)
    return found


def lsp_session(text: str, rng: random.Random) -> bytes:
    document, lines = {"uri": "file:///copy.txt"}, text.split("\n")
    messages: list[dict[str, Any]] = [
        {"id": 0, "method": "initialize", "params": {"capabilities": {}}},
        {"method": "initialized", "params": {}},
        {
            "method": "textDocument/didOpen",
            "params": {"textDocument": {**document, "languageId": "riscal", "version": 1, "text": text}},
        },
    ]
    for number, method in enumerate(LSP_REQUESTS * 3, 1):
        line = rng.randrange(len(lines))
        params = {
            "textDocument": document,
            "position": {"line": line, "character": rng.randrange(len(lines[line]) + 2)},
            "context": {"includeDeclaration": True, "triggerKind": 1},
            "options": {"tabSize": 2, "insertSpaces": True},
            "newName": "renamed",
        }
        messages.append({"id": number, "method": f"textDocument/{method}", "params": params})
    messages += [{"id": len(messages), "method": "shutdown"}, {"method": "exit"}]
    bodies = [json.dumps({"jsonrpc": "2.0", **message}).encode() for message in messages]
    return b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(body), body) for body in bodies)


@dataclass
class Trial:
    """One damaged copy, and the commands that are run on it."""

    binary: Path
    patience: float
    file: Path
    rng: random.Random

    def run(self, *words: str, given: bytes = b"", output: int = subprocess.PIPE) -> bytes:
        def fault(what: str) -> Finding:
            return Finding(f"{what}\n     {shlex.join(words)}")

        with subprocess.Popen(
            [self.binary, *words],
            cwd=self.file.parent,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=subprocess.PIPE,
            start_new_session=True,
        ) as process:
            try:
                printed, errors = process.communicate(given, self.patience)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)  # with any solver that it started
                raise fault(f"no answer in {self.patience:g} s") from None
        said = (printed or b"") + errors
        if bug := re.search(rb'.{0,200}(panicked|has a bug|\[internal\]|"code": ?"internal").{0,300}', said):
            raise fault(bug[0].decode(errors="replace"))
        if process.returncode not in range(4):
            raise fault(f"exit {process.returncode}: {errors[-300:].decode(errors='replace')}")
        return printed

    def report(self, command: str, *flags: str) -> Any:
        words = [*command.split(), self.file.name, *flags, "--json"]
        try:
            return json.loads(self.run(*words))
        except RecursionError:
            return {}
        except ValueError:
            raise Finding(f"no JSON document\n     {shlex.join(words)}") from None

    def on_both_engines(self, command: str, *flags: str) -> Any:
        tree = self.report(command, *flags, *TIMEOUT, "--engine", "tree", "--threads", "1")
        jit = self.report(command, *flags, *TIMEOUT, "--engine", "jit", "--threads", self.rng.choice("13"))
        if "runs" in tree:
            left, right = checks(tree), checks(jit)
        elif "incomplete" not in (tree.get("status"), jit.get("status")):
            left, right = ({key: side.get(key) for key in ("status", "perft", "value")} for side in (tree, jit))
        else:
            return jit
        if differing := [key for key in left if key in right and left[key] != right[key]]:
            raise Finding(f"the engines differ on {differing}\n     {shlex.join([command, *flags])}")
        return jit

    def anything(self, text: str, defines: list[str]) -> None:
        """The commands that take any text."""
        name, rng = self.file.name, self.rng
        self.run("lsp", given=lsp_session(text, rng))
        self.run("fmt", "-", *rng.choice([[], ["--ascii"], ["--unicode"]]), given=text.encode())
        line = rng.choice(text.split("\n"))
        self.run("eval", *defines, *TIMEOUT, "--", name, re.sub(r"^.*(⇔|ensures|invariant|:-)|;", "", line)[:9999])
        script = f":actions\n:step 1\n:step 2\n:back\n:trace\n{line}\n\n:init\n:find false\n:reload\n"
        self.run("repl", name, *defines, *TIMEOUT, given=script.encode())
        reader, closed_pipe = os.pipe()
        os.close(reader)
        try:
            self.run(*rng.choice([["lint", name], ["fmt", "-"]]), given=text.encode(), output=closed_pipe)
        finally:
            os.close(closed_pipe)

    def reports(self, *flags: str) -> None:
        """Now and then the files go below a file, where not even root can write."""
        folder = self.rng.choice([".", ".", ".", self.file.name])
        files = [f"--{kind}={folder}/report.{kind}" for kind in ("html", "dot", "itf", "junit")]
        self.run("check", self.file.name, *flags, *TIMEOUT, *files)

    def other_searches(self, report: Any, flags: list[str]) -> None:
        """No way of searching changes a verdict, and a failure's trace fails again."""
        self.file.with_name("recorded.json").write_text(json.dumps(report), "utf-8")
        types = re.findall(r"\btype (\w+)", self.file.read_text("utf-8")) or ["Bool"]
        ways = ["--reduce", "--search=symbolic", "--search=explicit", "--profile", "--memory=16M", "--show=1"]
        for way in [*self.rng.sample(ways, 3), f"--symmetry={self.rng.choice(types)}", "--replay=recorded.json"]:
            other = checks(self.report("check", *flags, way, *TIMEOUT))
            for name, check in checks(report).items():
                if other.get(name, check)["status"] != check["status"]:
                    raise Finding(f"{name} {check['status']}, but not with {way}\n     {shlex.join(flags)}")

    def teaching(self, defines: list[str]) -> None:
        self.report("validate", *defines, *TIMEOUT, *self.rng.choice([[], ["--table"]]))
        submission = shutil.copy(self.file, self.file.with_name("submission.txt"))
        flags = self.rng.choice([[], ["--prove"], ["--forbid=choose"], ["--html=pages", "--csv=marks.csv"]])
        self.report("mark", str(submission), *defines, *flags, *TIMEOUT)

    def specification(self, defines: list[str]) -> str:
        flags = [flag for flag in ("--all", "--nondet", "--deadlock", "--coverage") if self.rng.random() < 0.4]
        report = self.on_both_engines("check", *defines, *flags)
        if report.get("status") in ("holds", "fails"):
            self.reports(*defines, *flags)
            self.other_searches(report, [*defines, *(flag for flag in flags if flag != "--coverage")])
            self.teaching(defines)
            simulated = checks(self.report("simulate", *defines, *TIMEOUT, "--runs", "50", "--seed", "1"))
            proved = checks(self.report("prove", *defines, *TIMEOUT))
            for name, check in checks(report).items():
                if check["status"] == "holds" and simulated.get(name, check)["status"] == "fails":
                    raise Finding(f"{name} holds, but a random run fails\n     {shlex.join(defines + flags)}")
                proof, kind = proved.get(name, check), check.get("failure", {}).get("kind")
                if proof["status"] == "holds" and not proof.get("leans_on") and kind not in (None, *UNPROVED):
                    raise Finding(f"{name} fails, but is proved\n     {shlex.join(defines + flags)}")
        return str(report.get("status"))

    def game(self) -> str:
        report = self.on_both_engines("check", "--max-states", "3000")
        self.on_both_engines("game perft", "--depth", "2")
        self.report("game playouts", "--count", "20", *TIMEOUT)
        if report.get("status") in ("holds", "fails"):
            self.reports()
            self.on_both_engines("game solve", *self.rng.choice([[], ["--all-moves"], ["--memory=1M"]]))
        if report.get("status") == "holds":
            self.report("game match", "--clock", "0.01", "--start-clock", "0.01")
        return str(report.get("status"))


def try_seed(seed: int, samples: list[Sample], folder: Path, options: argparse.Namespace) -> str:
    """Gives how the copy's check ended."""
    rng, sample = random.Random(seed), samples[seed % len(samples)]
    trial = Trial(options.bin.resolve(), options.patience, folder / f"seed-{seed}{sample.path.suffix}", rng)
    defines = list(rng.choice(sample.defines))
    if defines and rng.random() < 0.15:
        at = rng.randrange(len(defines))
        defines[at] = f"{defines[at].split('=')[0]}={rng.choice([0, 1, *HUGE])}"
    try:
        for _ in range(rng.choice([1, 5, 5])):  # a copy that is well-typed gets further
            trial.file.write_text(text := damage(sample.tokens, rng), "utf-8")
            if is_well_typed := trial.report("lint").get("status") == "holds":
                break
        trial.anything(text, defines)
        if not is_well_typed:
            return "refused"
        return trial.game() if sample.is_game else trial.specification(defines)
    except Finding as finding:
        options.keep.mkdir(parents=True, exist_ok=True)
        print(f"FAIL {shutil.copy(trial.file, options.keep)}, from {sample.path}: {finding}", flush=True)
        return "finding"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path, help="samples, or folders of them")
    parser.add_argument("--bin", type=Path, default=Path("target/release/riscal-rs"))
    parser.add_argument("--seed", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, help="how many copies to try [default: one of each sample]")
    parser.add_argument("--patience", type=float, default=120, help="seconds after which a command counts as hung")
    parser.add_argument("--keep", type=Path, default=Path("target/stress"), help="where copies with a finding go")
    options = parser.parse_args()
    samples = list(read_samples(options.paths))
    if not samples or not os.access(options.bin, os.X_OK):
        parser.error(f"{options.bin} is not built" if samples else "there are no samples")
    random.Random(0).shuffle(samples)  # so that a small count meets every kind
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    endings: Counter[str] = Counter()
    for seed in range(options.seed, options.seed + (options.count or len(samples))):
        with tempfile.TemporaryDirectory() as folder:
            endings[try_seed(seed, samples, Path(folder), options)] += 1
    print(f"{endings.total()} copies:", ", ".join(f"{count} {ending}" for ending, count in endings.most_common()))
    return 1 if endings["finding"] else 0


if __name__ == "__main__":
    sys.exit(main())
