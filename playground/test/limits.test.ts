// What ends an instance gives a message, and never a verdict.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { Instance } from "../src/checker/instance";
import type { Job, Reply } from "../src/checker/protocol";
import { ask, builtModule } from "./built";

const module = await builtModule();
const small = () => Instance.create(module, () => undefined, 192 << 20);
const check = (text: string): Job => ({ command: "check", name: "spec.txt", text, flags: { json: true } });

function assertSpent(reply: Reply | undefined, message: RegExp) {
  assert.ok(reply && "error" in reply && reply.isSpent, JSON.stringify(reply));
  assert.match(reply.error, message);
}

await test("the site has at most 2 MB, compressed", () => {
  const bytes = readdirSync("dist").reduce((sum, name) => sum + gzipSync(readFileSync(`dist/${name}`)).length, 0);
  assert.ok(bytes <= 2e6, `it has ${String(bytes)} bytes`);
});

await test("a recursion that the stack cannot hold", { skip: "promising" in WebAssembly }, async () => {
  const text = "fun f(n:ℕ[19000]):ℕ[1] = if n = 0 then 0 else 0+f(n-1); theorem t ⇔ f(19000) = 0;";
  assertSpent(await (await small()).ask({ kind: "job", ...check(text) }), /recursion is too deep/);
});

await test("a value that the memory cannot hold", async () => {
  const text = "theorem t ⇔ |{ ⟨i,j⟩ | i:ℕ[3999], j:ℕ[3999] }| > 0;";
  const reply = await (await small()).ask({ kind: "job", ...check(text) });
  assert.match(JSON.stringify(reply), /Memory ran out|"status":"incomplete".*memory/);
});

await test("a search that the memory cannot hold is incomplete", async () => {
  const text = `shared system S {
    var a:Array[400,ℕ[2^60]] = Array[400,ℕ[2^60]](0);
    action step(i:ℕ[399]) { a[i] ≔ (a[i]+1)%1000; }
    ltl □⟦a[0] ≥ 0⟧;
  }`;
  const { status, json = "" } = await ask(await small(), "job", check(text));
  assert.equal(status, "incomplete");
  assert.match(json, /"kind":"memory"/);
});

await test("a map with more keys than 32 bits can count is not cut down", async () => {
  const text = "type M = Map[ℕ[2^32],Bool]; theorem t(m:M) ⇔ ∀k:ℕ[0]. m[k] ∨ ¬m[k];";
  assert.notEqual((await ask(await small(), "job", check(text))).status, "holds");
});

await test("a panic is reported as a bug, with its place", async () => {
  // To ask in the middle of a job is a misuse that is sure to panic.
  let reply: Promise<Reply> | undefined;
  const instance = await Instance.create(module, () => void (reply ??= instance.ask({ kind: "vocabulary" })));
  await instance.ask({ kind: "job", ...check("theorem t ⇔ ⊤;") });
  assertSpent(await reply, /has a bug, and gives no result: panicked at .*\.rs:\d+/);
});
