#!/usr/bin/env python3
"""For each rulesheet in some folders: the time from starting to the first playout, and the rate under way."""

import argparse
import statistics
import subprocess
import time
from pathlib import Path

from playouts import measure


def first_playout(binary: str, rulesheet: Path) -> float:
    """The seconds that a whole command takes for one playout."""
    started = time.perf_counter()
    subprocess.run([binary, "game", "playouts", rulesheet, "--count", "1"], capture_output=True, check=True)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--bin", default="target/release/riscal-rs")
    parser.add_argument("--runs", type=int, default=3, help="of the first playout, for the median")
    parser.add_argument("--seconds", type=float, default=2, help="roughly, for measuring the rate")
    options = parser.parse_args()
    print("| game | first playout, s | grounding, s | then runs on | playouts/s on one thread |")
    print("| --- | ---: | ---: | --- | ---: |")
    files = (path for folder in options.folders for path in sorted(folder.rglob("*")))
    for rulesheet in (path for path in files if path.suffix in (".kif", ".hrf")):
        try:
            first = statistics.median(first_playout(options.bin, rulesheet) for _ in range(options.runs))
            report = measure(options.bin, str(rulesheet), [], options.seconds)
        except subprocess.CalledProcessError as error:
            print(f"| {rulesheet.name} | | | exits with {error.returncode} | |", flush=True)
            continue
        grounding, rate = report["stats"]["compile_seconds"], report["playouts"] / report["seconds"]
        engine = "the circuit" if report["engine"] == "jit" else "the interpreter"
        print(f"| {rulesheet.name} | {first:.2f} | {grounding:.2f} | {engine} | {rate:,.0f} |", flush=True)


if __name__ == "__main__":
    main()
