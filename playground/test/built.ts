// What `playground/build` has left in `dist/`. The tests run in `playground/`.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";

import type { Instance } from "../src/checker/instance";
import type { Kind, Requests } from "../src/checker/protocol";
import { unpack } from "../src/packing";

export async function builtModule() {
  return WebAssembly.compile(await unpack(readFileSync("dist/checker.js", "utf8").split('"')[1] ?? ""));
}

/** The result of a request that must succeed. */
export async function ask<K extends Kind>(checker: Pick<Instance, "ask">, kind: K, fields: Requests[K][0]) {
  const reply = await checker.ask({ kind, ...fields });
  assert.ok("result" in reply, JSON.stringify(reply));
  return reply.result as Requests[K][1];
}
