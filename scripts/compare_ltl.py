#!/usr/bin/env python3
"""Compares LTL verdicts with Spot's, on seeded random systems, formulas and fairness.

Spot gets each system as an automaton whose acceptance condition is the fairness, and says whether it shares a run
with the negated formula. Exit status: 0 no disagreement, 1 some, 2 a program is missing.
"""

import argparse
import json
import random
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

ATOMS = 3
ARGUMENTS = 2
FAIRNESS = ["", "weak", "weak_some", "weak_all", "strong", "strong_some", "strong_all"]
PREFIX = [("¬", "!"), ("○", "X"), ("□", "G"), ("◇", "F"), ("◇", "F"), ("□◇", "GF"), ("◇□", "FG")]
INFIX = [("∧", "&"), *[("∨", "|"), ("⇒", "->")] * 2, ("⇔", "<->"), ("U", "U"), ("W", "W"), ("R", "R")]


class Edge(NamedTuple):
    source: int
    action: int
    argument: int
    target: int


class Formula(NamedTuple):
    ours: str
    spots: str


@dataclass
class Case:
    """A system whose states are 0, 1, …, of which the first `initial` are initial."""

    letters: list[list[bool]]
    initial: int
    edges: list[Edge]
    fairness: list[str]
    is_fair: bool
    formula: Formula


def random_formula(dice: random.Random, letters: list[list[bool]], depth: int) -> Formula:
    kind = dice.randrange(8) if depth else 0
    if kind == 0:
        atom = dice.randrange(ATOMS)
        states = "".join(f" ∨ x = {state}" for state, letter in enumerate(letters) if letter[atom])
        return Formula(f"⟦⊥{states}⟧", f"p{atom}")
    left = random_formula(dice, letters, depth - 1)
    if kind < 4:
        ours, spots = dice.choice(PREFIX)
        return Formula(f"{ours}({left.ours})", f"{spots}({left.spots})")
    right = random_formula(dice, letters, depth - 1)
    ours, spots = dice.choice(INFIX)
    return Formula(f"({left.ours}) {ours} ({right.ours})", f"({left.spots}) {spots} ({right.spots})")


def random_case(dice: random.Random) -> Case:
    states, actions = dice.randint(2, 8), dice.randint(1, 4)
    letters = [[dice.random() < 0.5 for _ in range(ATOMS)] for _ in range(states)]
    edges = [
        Edge(source, dice.randrange(actions), dice.randrange(ARGUMENTS), dice.randrange(states))
        for source in range(states)
        for _ in range(dice.choice([0, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3, 4]))
    ]
    fairness = [dice.choice(FAIRNESS) for _ in range(actions)]
    formula = random_formula(dice, letters, dice.randint(1, 4))
    return Case(letters, dice.randint(1, 2), edges, fairness, dice.random() < 0.85, formula)


def as_specification(case: Case, number: int) -> str:
    state = f"ℕ[{len(case.letters) - 1}]"
    lines = [
        f"shared system S{number} {{",
        f"  var x:{state};",
        f"  init(s:ℕ[{case.initial - 1}]) {{ x ≔ s; }}",
        f"  ltl{'[fairness]' if case.is_fair else ''} {case.formula.ours};",
    ]
    for action, kind in enumerate(case.fairness):
        ways = "".join(f" ∨ ⟨x,i,y⟩ = ⟨{e.source},{e.argument},{e.target}⟩" for e in case.edges if e.action == action)
        clause = f"fairness {kind}; " if kind else ""
        lines.append(f"  action a{action}(i:ℕ[{ARGUMENTS - 1}]) {clause}{{ x ≔ choose y:{state} with ⊥{ways}; }}")
    return "\n".join([*lines, "}", ""])


def conditions(case: Case) -> Iterator[tuple[bool, list[Edge]]]:
    """For each fairness condition, whether it is strong, and the edges that take it."""
    for action, kind in enumerate(case.fairness):
        own = [edge for edge in case.edges if edge.action == action]
        groups = [[e for e in own if e.argument == i] for i in range(ARGUMENTS)] if kind.endswith("_all") else [own]
        if kind and case.is_fair:
            yield from ((kind.startswith("strong"), group) for group in groups)


def as_automaton(case: Case) -> str:
    """In the Hanoi format. Condition n has the marks 2n (it is enabled, or if weak is not) and 2n+1 (it is taken)."""
    owed = list(conditions(case))
    terms = [f"({'Fin' if strong else 'Inf'}({2 * n}) | Inf({2 * n + 1}))" for n, (strong, _) in enumerate(owed)]
    lines = ["HOA: v1", f"States: {len(case.letters)}", *(f"Start: {state}" for state in range(case.initial))]
    lines.append(f"AP: {ATOMS} " + " ".join(f'"p{atom}"' for atom in range(ATOMS)))
    lines += [f"Acceptance: {2 * len(owed)} {' & '.join(terms) or 't'}", "--BODY--"]
    for state, letter in enumerate(case.letters):
        guard = "&".join(f"{'' if holds else '!'}{atom}" for atom, holds in enumerate(letter))
        here = [2 * n for n, (strong, own) in enumerate(owed) if any(e.source == state for e in own) == strong]
        lines.append(f"State: {state}")
        for edge in [edge for edge in case.edges if edge.source == state] or [Edge(state, -1, 0, state)]:
            marks = here + [2 * n + 1 for n, (_, own) in enumerate(owed) if edge in own]
            lines.append(f"[{guard}] {edge.target} {{{' '.join(map(str, marks))}}}")
    return "\n".join([*lines, "--END--", ""])


def output(command: list[str], given: str) -> str:
    """Status 1 is an answer, for all three programs."""
    done = subprocess.run(command, input=given, capture_output=True, encoding="utf-8", check=False)
    if done.returncode not in (0, 1):
        sys.exit(f"{command[0]} ended with status {done.returncode}: {done.stderr}{done.stdout[:2000]}")
    return done.stdout


def spots_verdicts(cases: list[Case]) -> Iterator[str]:
    negations = "".join(f"!({case.formula.spots})\n" for case in cases)
    automata = output(["ltl2tgba", "--low", "--any", "-F", "-"], negations).split("--END--\n")[:-1]
    with tempfile.TemporaryDirectory() as directory:
        system = Path(directory, "system.hoa")
        for case, automaton in zip(cases, automata, strict=True):
            system.write_text(as_automaton(case), encoding="utf-8")
            shared = output(["autfilt", f"--intersect={system}", "--count"], automaton + "--END--\n")
            yield {"0": "holds", "1": "fails"}[shared.strip()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--product", default="target/release/riscal-rs")
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    for program in (options.product, "ltl2tgba", "autfilt"):
        if shutil.which(program) is None:
            print(f"{program} is missing: it needs `cargo build --release` and Spot's programs", file=sys.stderr)
            return 2
    dice = random.Random(options.seed)
    cases = [random_case(dice) for _ in range(options.cases)]
    texts = [as_specification(case, number) for number, case in enumerate(cases)]
    report = json.loads(output([options.product, "check", "-", "--json"], "".join(texts)))
    verdicts = [check["status"] for check in report["runs"][0]["checks"]]
    disagreements = 0
    for text, ours, spots in zip(texts, verdicts, spots_verdicts(cases), strict=True):
        if ours != spots:
            disagreements += 1
            print(f"// we say {ours}, Spot says {spots}\n{text}")
    print(f"{len(cases)} cases, {verdicts.count('holds')} hold, {disagreements} disagreements with Spot")
    return 1 if disagreements else 0


if __name__ == "__main__":
    sys.exit(main())
