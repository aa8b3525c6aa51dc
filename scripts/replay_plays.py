#!/usr/bin/env python3
"""Replays the recorded plays of a corpus of rulesheets on both engines, and compares legal moves and goals."""

import argparse
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

Play = dict[str, Any]


def plays_by_rulesheet(corpus: Path) -> dict[Path, list[Play]]:
    """The plays in `DIALECT-plays.jsonl` are of the rulesheets in `DIALECT/`."""
    found: dict[Path, list[Play]] = {}
    for record in sorted(corpus.glob("*-plays.jsonl")):
        for line in record.read_text().splitlines():
            play = json.loads(line)
            found.setdefault(corpus / record.name.removesuffix("-plays.jsonl") / play["game"], []).append(play)
    return found


def differences(binary: str, rulesheet: Path, plays: list[Play], engine: str) -> list[str]:
    command = [binary, "game", "replay", str(rulesheet), "-", "--engine", engine, "--json"]
    text = "\n".join(json.dumps(play) for play in plays)
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False, timeout=300)
    if done.returncode != 0:
        return [f"{rulesheet} on {engine}: exit {done.returncode}: {done.stdout[-400:]}"]
    report = json.loads(done.stdout)
    found = []
    for number, (play, replayed) in enumerate(zip(plays, report["plays"], strict=True), 1):
        for what in ("legal", "goals"):
            if (got := replayed[what]) != play[what]:
                found.append(f"{rulesheet} on {engine}, play {number}: {what} is {got}, not {play[what]}")
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--bin", default="target/release/riscal-rs")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    options = parser.parse_args()
    plays = plays_by_rulesheet(options.corpus)
    jobs = [(rulesheet, engine) for rulesheet in plays for engine in ("tree", "jit")]
    with ThreadPoolExecutor(options.jobs) as pool:
        results = pool.map(lambda job: differences(options.bin, job[0], plays[job[0]], job[1]), jobs)
        found = [difference for result in results for difference in result]
    count = sum(map(len, plays.values()))
    print(*found, f"{count} plays of {len(plays)} games on both engines: {len(found)} differences", sep="\n")
    return 1 if found or not plays else 0


if __name__ == "__main__":
    sys.exit(main())
