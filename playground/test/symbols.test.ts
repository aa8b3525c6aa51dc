import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { test } from "node:test";

import { Instance } from "../src/checker/instance";
import { Speller } from "../src/editor/symbols";
import { ask, builtModule } from "./built";

const checker = await Instance.create(await builtModule(), () => undefined);
const vocabulary = await ask(checker, "vocabulary", {});
const speller = new Speller(vocabulary);

/** What is in the editor after these keys. */
function typed(keys: string) {
  let text = "";
  for (const key of keys) {
    const replacements = speller.replacements(text + key, text.length);
    text += key;
    for (const { from, to, insert } of replacements.reverse()) text = text.slice(0, from) + insert + text.slice(to);
  }
  return text;
}

await test("a token turns once it is whole", () => {
  assert.equal(typed("forall x:Nat[N]. x<=N /\\ ~(x ~= 1) <=> true;"), "∀ x:ℕ[N]. x≤N ∧ ¬(x ≠ 1) ⇔ ⊤;");
  assert.equal(typed("p =>"), "p ⇒");
  assert.equal(typed("p <="), "p <=");
  assert.equal(typed("x isin <<1*2>>.1 "), "x ∈ ⟨1⋅2⟩.1 ");
});

await test("names, comments, strings and doubtful spellings stay", () => {
  const texts = ["summary Natural my_sum Next ", "// forall <= \n", "/* a *\n sum */ ", '"\\" sum " ', "a[b[i]] {} "];
  for (const text of [...texts, "for x isin S do", "nil->x ", "n!=>"]) assert.equal(typed(text), text);
});

await test("each example, typed in ASCII, means what it meant", async () => {
  const names = readdirSync("../specs").filter((name) => name.endsWith(".txt"));
  const toAscii = new Map(vocabulary.symbols.filter(([symbol]) => symbol !== "∈"));
  assert.ok(names.length > 20);
  for (const name of names) {
    const original = readFileSync(`../specs/${name}`, "utf8");
    const ascii = original.replace(/[^\0-~]/g, (symbol) => ` ${toAscii.get(symbol) ?? symbol} `);
    const format = async (text: string) => (await ask(checker, "format", { text, symbols: true })).replace(/\s/g, "");
    assert.notEqual(typed(ascii), ascii, name);
    assert.equal(await format(typed(ascii)), await format(ascii), name);
  }
});
