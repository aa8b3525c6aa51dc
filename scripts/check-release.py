#!/usr/bin/env python3
"""Unpacks or installs each package of `scripts/release` that can run here, and has it check the frogs and Hunter."""

import argparse
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent

# Each target, with the ending of its wheel's name.
TARGETS = {
    "x86_64-unknown-linux-gnu": "manylinux_2_17_x86_64.whl",
    "aarch64-unknown-linux-gnu": "manylinux_2_17_aarch64.whl",
    "x86_64-pc-windows-gnullvm": "win_amd64.whl",
    "aarch64-apple-darwin": "macosx_11_0_arm64.whl",
    "x86_64-apple-darwin": "macosx_11_0_x86_64.whl",
}


def own_target() -> str:
    processor = "aarch64" if platform.machine().lower() in ("arm64", "aarch64") else "x86_64"
    system = {"Linux": "unknown-linux-gnu", "Windows": "pc-windows-gnullvm", "Darwin": "apple-darwin"}
    return f"{processor}-{system[platform.system()]}"


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, encoding="utf-8", timeout=600).stdout


def require(holds: object, fault: str) -> None:
    if not holds:
        sys.exit(fault)


def verify_checksums(dist: Path) -> list[Path]:
    listed = {name: digest for digest, name in map(str.split, (dist / "SHA256SUMS").read_text().splitlines())}
    packages = sorted(file for file in dist.iterdir() if file.name != "SHA256SUMS")
    found = {file.name: hashlib.sha256(file.read_bytes()).hexdigest() for file in packages}
    require(found == listed, f"SHA256SUMS is wrong about {sorted(dict(found.items() ^ listed.items()))}")
    return packages


def unpack(package: Path, folder: Path) -> Path:
    """Gives the binary, once it has seen that the rest is there."""
    shutil.unpack_archive(package, folder, "gztar" if package.suffix == ".gz" else "zip")
    wanted = ["LICENSE-MIT", "LICENSE-APACHE", "LICENSE-THIRD-PARTY"]
    wanted += {".whl": [], ".vsix": ["extension.js"]}.get(package.suffix, ["frogs.txt", "lock.txt", "riscal-rs.bash"])
    files = {file.name: file for file in folder.rglob("*") if file.is_file()}
    require(files.keys() >= set(wanted), f"{package.name} lacks one of {wanted}")
    binary = files.get("riscal-rs") or files["riscal-rs.exe"]
    if package.suffix != ".gz":  # Python does not restore the modes in a zip file.
        binary.chmod(0o755)
    return binary


def install(wheel: Path, folder: Path) -> Path:
    venv.create(folder, with_pip=True)
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    output_of(programs / "python", "-m", "pip", "install", "--disable-pip-version-check", "--no-index", wheel)
    return programs / "riscal-rs"


def check_examples(binary: Path, examples: Path) -> None:
    def checks(file: str, *flags: str) -> list[Any]:
        report = json.loads(output_of(binary, "check", examples / file, "--json", "--threads", "2", *flags))
        return [(it["status"], it["engine"], it["states"]) for it in report["runs"][0]["checks"] if "states" in it]

    found = checks("frogs.txt", "-D", "L=15") + checks("hunter.hrf")
    require(found == [("holds", "jit", states) for states in (366, 29, 56351)], f"{binary} gives {found}")


def try_package(package: Path, target: str, folder: Path, examples: Path, emulate: bool) -> str:
    binary = unpack(package, folder / "unpacked")
    ways: dict[str, Path] = {}
    if target == own_target() and package.suffix == ".whl":
        ways["in a fresh environment"] = install(package, folder / "environment")
    elif target == own_target():
        ways["as it is"] = binary
    if emulate and "darwin" not in target:
        ways["through scripts/emulated"] = Path(output_of(ROOT / "scripts/emulated", target, binary).strip())
    for program in ways.values():
        check_examples(program, examples)
    return "passes " + " and ".join(ways) if ways else "is whole, but was not run"


def try_playground(package: Path, folder: Path, examples: Path) -> str:
    """Has the playground's own test compare the reports of the site's checker with those of this machine's archive."""
    native = next(package.parent.glob(f"*-{own_target()}.tar.gz"), None)
    if native is None or not (ROOT / "playground/node_modules").is_dir():
        return "was not run: that needs this machine's archive, and the checkout in which it was built"
    shutil.unpack_archive(package, folder)
    (folder / package.stem).rename(folder / "dist")
    output_of("npm", "run", "--prefix", ROOT / "playground", "compile")
    cases = ":".join(str(examples.resolve() / name) for name in ("frogs.txt", "hunter.hrf"))
    environment = os.environ | {"CASES": cases, "RISCAL_BINARY": str(unpack(native, folder / "native"))}
    test = ["node", "--test", "--test-reporter=dot", str(ROOT / "playground/out/cases.test.js")]
    subprocess.run(test, check=True, cwd=folder, env=environment)
    return "passes in Node"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("dist", type=Path)
    parser.add_argument("--examples", type=Path, default=ROOT / "specs", help="the folder of frogs.txt and hunter.hrf")
    parser.add_argument("--emulate", action="store_true", help="also run under Wine, qemu and an old C library")
    options = parser.parse_args()
    has_run = False
    for package in verify_checksums(options.dist):
        named = (target for target, wheel in TARGETS.items() if target in package.name or package.name.endswith(wheel))
        # On Windows a virus scanner may still hold a program that has just run.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            if package.name.endswith("-playground.zip"):
                result = try_playground(package, Path(folder), options.examples)
            else:
                result = try_package(package, next(named), Path(folder), options.examples, options.emulate)
        print(package.name, result, flush=True)
        has_run |= result.startswith("passes")
    require(has_run, "no package can run here")


if __name__ == "__main__":
    main()
