// The `run:` comments of examples and cases, whose format is in `tests/cases/README.md`.

import type { Flags, Job } from "../src/checker/protocol";

const COMMENT = String.raw`^[ \t\uFEFF]*(?://|%+|;+)`;

/** The words after each `run:`. */
export function runsOf(text: string) {
  const words = (line: string) =>
    Array.from(line.matchAll(/'([^']*)'|"([^"]*)"|\S+/g), ([word, single, double]) => single ?? double ?? word);
  return Array.from(text.matchAll(new RegExp(`${COMMENT} *run:(.*)`, "gm")), ([, line = ""]) => words(line));
}

/** From the first `run:` to the end of its comment, which is for the tests and not for a reader. */
export function withoutRuns(text: string) {
  const runs = new RegExp(`(?:${COMMENT} *\\n)?${COMMENT} *run:.*\\n(?:${COMMENT}.*\\n)*`, "gm");
  return text.replace(runs, "").trim() + "\n";
}

/** The job that a command line stands for. It throws at a flag that the playground lacks. */
export function jobOf(commandLine: string[]): Pick<Job, "command" | "flags"> {
  const [command, ...words] = commandLine.slice(commandLine[0] === "game" ? 1 : 0);
  const flags: Flags = {};
  for (let word; (word = words.shift()) !== undefined;) {
    const value = () => words.shift() ?? "";
    if (word.startsWith("-D")) (flags.constants ??= []).push(word.slice(2) || value());
    else if (["--nondet", "--deadlock", "--all", "--table", "--trace"].includes(word))
      Object.assign(flags, { [word.slice(2)]: true });
    else if (word === "--find") flags.find = value();
    else if (word === "--depth") flags.depth = Number(value());
    else if (word === "--max-states") flags.maxStates = Number(value());
    else if (word === "--search") flags.symbolic = value() === "symbolic";
    // No report depends on these.
    else if (word === "--threads" || word === "--engine") value();
    else if (word.startsWith("--")) throw new Error(`the playground has no ${word}`);
    else if (command === "eval") flags.expression = word;
    else (flags.names ??= []).push(word);
  }
  return { command: command as Job["command"], flags };
}
