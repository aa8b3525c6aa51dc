#!/usr/bin/env python3
"""Prints the licences of the crates in a target's binary, and of the packages in the directories that follow it."""

import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

NOTICE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)
HEADING = """riscal-rs contains the packages below. It also contains Rust's standard library (MIT OR Apache-2.0) and, on
Windows, the start-up code of MinGW-w64 (ZPL-2.1) and LLVM's libunwind (Apache-2.0 WITH LLVM-exception)."""


def cargo(*arguments: str) -> str:
    return subprocess.run(["cargo", *arguments, "--locked"], check=True, stdout=subprocess.PIPE, text=True).stdout


def crates(target: str) -> dict[str, Path]:
    """Each crate's name, version and licence, with its directory."""
    tree = cargo("tree", "--target", target, "--edges", "normal,no-proc-macro", "--prefix", "none")
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()[1:]}
    metadata = json.loads(cargo("metadata", "--format-version", "1", "--filter-platform", target))
    return {
        f"{crate['name']} {crate['version']} ({crate['license']})": Path(crate["manifest_path"]).parent
        for crate in metadata["packages"]
        if (crate["name"], f"v{crate['version']}") in linked
    }


def main() -> None:
    target, *directories = sys.argv[1:]
    packages = crates(target) | {Path(directory).name: Path(directory) for directory in directories}
    holders: dict[str, list[str]] = defaultdict(list)
    for name, directory in sorted(packages.items()):
        files = [file for file in sorted(directory.iterdir()) if NOTICE.match(file.name) and file.is_file()]
        texts = [file.read_text("utf-8", "replace").strip() for file in files]
        for text in texts or ["These come with no text of their licence."]:
            holders[text].append(name)
    print(HEADING)
    for text, names in holders.items():
        print("", "=" * 80, *names, "", text, sep="\n")


if __name__ == "__main__":
    main()
