#!/usr/bin/env python3
"""Times `ltl` clauses: beside safety alone, on two threads, for growing lassos, and beside Spin.

Our figures are of the whole process. Each is the median of runs that take turns. Safety alone is the same file
without its clause. Spin's verifier is compiled at -O3 for this CPU, without checks that the question does not need, and
is told the size of its table and stack. Its search is timed apart from its compilation.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median_low
from typing import NamedTuple

MODELS = Path(__file__).resolve().parent / "liveness"
COMPILE = ["gcc", "-O3", "-march=native", "-w", "-DNOREDUCE", "-DNOBOUNDCHECK", "-DNFAIR=3", "-DMEMLIM=65536"]


class Run(NamedTuple):
    output: str
    seconds: float
    cpu_seconds: float
    mebibytes: float


class Job(NamedTuple):
    model: str
    constants: str
    threads: int = 1
    has_clause: bool = True


def run(command: list[str], directory: Path, expected: int = 0) -> Run:
    start = time.perf_counter()
    with subprocess.Popen(command, cwd=directory, stdout=subprocess.PIPE, encoding="utf-8") as process:
        output = process.stdout.read() if process.stdout else ""
        _, status, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) != expected:
        sys.exit(f"{' '.join(command)} failed:\n{output}")
    return Run(output, time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def ours(product: Path, job: Job, expected: int) -> Run:
    text = (MODELS / f"{job.model}.txt").read_text(encoding="utf-8")
    flags = [*(f"-D{constant}" for constant in job.constants.split()), f"--threads={job.threads}", "--search=explicit"]
    with tempfile.TemporaryDirectory() as name:
        kept = text if job.has_clause else re.sub(r"ltl\[[^;]*;", "", text)
        Path(name, "spec.txt").write_text(kept, encoding="utf-8")
        return run([str(product), "check", "spec.txt", "--json", *flags], Path(name), expected)


def typical(product: Path, jobs: list[Job], repeats: int, expected: int = 0) -> list[Run]:
    rounds = [[ours(product, job, expected) for job in jobs] for _ in range(repeats)]
    return [Run(*map(median_low, zip(*runs, strict=True))) for runs in zip(*rounds, strict=True)]


def states_of(done: Run) -> int:
    return int(json.loads(done.output)["runs"][0]["checks"][0]["states"])


def row(name: str, done: Run, remark: str = "") -> None:
    print(f"  {name:24}{done.seconds:8.2f}{done.cpu_seconds:8.2f}{done.mebibytes:8.0f}  {remark}")


def beside_safety(product: Path, model: str, constants: str, repeats: int) -> Run:
    jobs = [Job(model, constants, has_clause=False), Job(model, constants), Job(model, constants, threads=2)]
    safety, one, two = typical(product, jobs, repeats)
    print(f"{model} {constants}, {states_of(one):,} states")
    row("safety alone", safety)
    time_ratio, memory_ratio = one.cpu_seconds / safety.cpu_seconds, one.mebibytes / safety.mebibytes
    row("with ltl", one, f"{time_ratio:.1f} times the CPU time and {memory_ratio:.1f} times the memory")
    row("with ltl, two threads", two, f"{one.seconds / two.seconds:.2f} times as fast")
    return one


def spins(processes: int, states: int) -> tuple[Run, float]:
    """The search, and the seconds that it took to build the verifier."""
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        shutil.copy(MODELS / "filter.pml", work)
        generated = run(["spin", f"-DN={processes}", "-a", "filter.pml"], work)
        compiled = run([*COMPILE, "pan.c", "-o", "pan"], work)
        search = run(["./pan", "-a", "-f", "-n", f"-w{(4 * states).bit_length()}", f"-m{max(states, 10**5)}"], work)
    if "errors: 0" not in search.output or re.search("too small|not completed|out of memory", search.output):
        sys.exit(f"Spin did not prove it:\n{search.output}")
    return search, generated.seconds + compiled.seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--product", type=Path, default=Path("target/release/riscal-rs"))
    parser.add_argument("--processes", type=int, default=6, choices=range(2, 9))
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--no-spin", action="store_true")
    options = parser.parse_args()
    product, processes, repeats = options.product.resolve(), options.processes, options.repeats
    print(f"{'':26}{'seconds':>8}{'CPU':>8}{'MiB':>8}")
    beside_safety(product, "ewd998", "K=4", repeats)
    beside_safety(product, "filter", f"N={processes} Watched={processes}", repeats)
    one = beside_safety(product, "filter", f"N={processes} Watched=1", repeats)
    if not options.no_spin:
        spin, building = spins(processes, states_of(one))
        row("Spin's search", spin, f"{spin.seconds / one.seconds:.1f} times ours, after {building:.1f} s of compiling")
    print("petals, a lasso of 2N+1 steps")
    jobs = [Job("petals", f"N={size}") for size in (3_000, 30_000)]
    for job, done in zip(jobs, typical(product, jobs, repeats, expected=1), strict=True):
        row(job.constants, done)


if __name__ == "__main__":
    main()
