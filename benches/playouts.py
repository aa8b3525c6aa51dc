#!/usr/bin/env python3
"""Random playouts a second on one thread: sliced, one at a time on the compiled circuit, and on the interpreter."""

import argparse
import json
import os
import subprocess
from typing import Any

VARIANTS = {"sliced": [], "scalar": ["--width", "1"], "interpreter": ["--engine", "tree"]}
# The circuit plays so many at once, and takes as long for fewer.
LANES = 1024
# A rate should be that of one engine, so the plays wait for grounding to end.
WAITING = {**os.environ, "RISCAL_SWITCH_AFTER": "0"}


def measure(binary: str, rulesheet: str, flags: list[str], seconds: float) -> dict[str, Any]:
    """The report of the first run, of ever more playouts, that takes at least half of `seconds`."""
    count = 16
    while True:
        command = [binary, "game", "playouts", rulesheet, "--count", str(count), "--threads", "1", "--json", *flags]
        finished = subprocess.run(command, capture_output=True, check=True, env=WAITING)
        report: dict[str, Any] = json.loads(finished.stdout)
        least = LANES if report["engine"] == "jit" and "--width" not in flags else 1
        if report["seconds"] >= seconds / 2 and count >= least:
            return report
        count = max(least, int(count * min(30, seconds / report["seconds"])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rulesheets", nargs="+")
    parser.add_argument("--bin", default="target/release/riscal-rs")
    parser.add_argument("--seconds", type=float, default=2, help="roughly, for each measurement")
    options = parser.parse_args()
    print("| game | playouts/s | ratio to scalar | ratio to interpreter | mean length | mean goal of the first role |")
    print("| --- | ---: | ---: | ---: | ---: | ---: |")
    for rulesheet in options.rulesheets:
        reports = [measure(options.bin, rulesheet, flags, options.seconds) for flags in VARIANTS.values()]
        sliced, scalar, interpreter = (report["playouts"] / report["seconds"] for report in reports)
        length, goal = reports[0]["mean_length"], next(iter(reports[0]["mean_goal"].values()))
        ratios = f"{sliced / scalar:,.0f} | {sliced / interpreter:,.0f}"
        print(f"| {rulesheet.rsplit('/', 1)[-1]} | {sliced:,.0f} | {ratios} | {length:.2f} | {goal:.2f} |", flush=True)


if __name__ == "__main__":
    main()
