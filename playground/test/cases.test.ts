// The built WebAssembly gives the reports of the native binary. `CASES` lists files and folders, with colons between.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { test } from "node:test";
import { Worker } from "node:worker_threads";

import type { Reply } from "../src/checker/protocol";
import { jobOf, runsOf } from "../tools/runs";
import { ask } from "./built";

const binary = process.env.RISCAL_BINARY ?? "../target/release/riscal-rs";
const paths = (process.env.CASES ?? "../specs/frogs.txt:../specs/hunter.hrf:test/cases").split(":");

/** How many `positions` a solver searches depends on its threads. */
const UNSTABLE = ["engine", "seconds", "stats", "positions"];
/** A check that fails or is cut short stops wherever it is. */
const COUNTS = ["states", "transitions", "depth", "deadlocks", "cut", "actions", "terminals", "checked"];

const worker = new Worker(new URL("deep-worker.js", import.meta.url), { resourceLimits: { stackSizeMb: 128 } });
const checker = {
  async ask(request: object) {
    worker.postMessage(request);
    return (await once(worker, "message"))[0] as Reply;
  },
};

function files(path: string): string[] {
  if (statSync(path).isDirectory()) return readdirSync(path).flatMap((name) => files(`${path}/${name}`));
  return /\.(expect|md)$/.test(path) ? [] : [path];
}

/** The part of a document that no engine may change. */
function stable(json: string): unknown {
  return JSON.parse(json, function (this: { status?: string }, key, value: unknown) {
    const hasStopped = this.status === "fails" || this.status === "incomplete";
    return UNSTABLE.includes(key) || (hasStopped && COUNTS.includes(key)) ? undefined : value;
  });
}

function native(file: string, words: string[]) {
  const command = words.toSpliced(words[0] === "game" ? 2 : 1, 0, file, "--json");
  return new Promise<string>((resolve, reject) => {
    execFile(binary, command, { maxBuffer: 1 << 28 }, (error, output) => {
      if (output) resolve(output);
      else reject(new Error(`${binary} gave no report`, { cause: error }));
    });
  });
}

const runs = paths.flatMap(files).flatMap((file) => {
  const holder = existsSync(`${file}.expect`) ? `${file}.expect` : file;
  return runsOf(readFileSync(holder, "utf8")).map((words) => ({ file, words }));
});
assert.ok(runs.length > 0, "there is no case");

for (const { file, words } of runs) {
  await test(`${file}: ${words.join(" ")}`, async () => {
    const { command, flags } = jobOf(words);
    const text = await ask(checker, "decode", { name: file, bytes: [...readFileSync(file)] });
    const job = { command, name: file, text, flags: { ...flags, json: true } };
    const [theirs, ours] = await Promise.all([native(file, words), ask(checker, "job", job)]);
    assert.deepEqual(stable(ours.json ?? ""), stable(theirs));
  });
}
await worker.terminate();
