// Stepping through a trace or a call.

import assert from "node:assert/strict";
import { centre, press, scene, texts } from "./scenes.js";

scene("sort", "tests/fixtures/sort.txt --coverage", async (page) => {
  assert.ok((await texts(page, "mark.error")).includes("sorted(b, i)"));
  assert.ok((await texts(page, ".details dd")).includes("a = [1,0,0]"));
  await page.focus("#check-4");
  await press(page, "Enter");
  assert.ok((await texts(page, "mark.error")).includes("n⋅n < 50"));
  assert.equal(await page.evaluate(() => document.activeElement?.id), "check-4");
  await page.click("#check-1");
});

scene("run", "tests/fixtures/sort.txt", async (page) => {
  const current = async () => (await texts(page, "[aria-current] > code"))[0];
  const variables = async () => (await texts(page, ".execution .state dt")).join(" ");
  assert.equal(await current(), "✗ fails", "it opens where the run fails");
  assert.ok((await page.$eval("[aria-current]", (row) => row.getBoundingClientRect().bottom)) < 800);
  assert.ok((await texts(page, ".execution .outcome")).includes("false: a[i] is 1, a[i+1] is 0"));
  await press(page, "Home");
  assert.deepEqual([await current(), await variables()], ["sort(a=[1,0,0])", "a"]);
  await press(page, "ArrowRight", "ArrowRight");
  assert.deepEqual([await current(), await variables()], ["var i:ℕ[N] ≔ 1", "a b i"]);
  await page.focus(".execution li:nth-child(8) button");
  await press(page, "Enter");
  assert.deepEqual(await texts(page, ".execution mark"), ["i ≔ i+1"]);
  assert.deepEqual(await texts(page, ".execution .changed"), ["2"]);
  assert.deepEqual(await texts(page, ".execution h3"), ["sort(a=[1,0,0]) › round 1: i < N"]);
  await press(page, "ArrowLeft");
  assert.equal(await page.evaluate(() => document.activeElement?.getAttribute("aria-current")), "step");
});

scene("lasso", "tests/fixtures/lasso.txt", async (page) => {
  assert.equal((await texts(page, ".cycle")).length, 4);
  await press(page, "End");
  const [last] = await texts(page, "output");
  await press(page, "ArrowRight", "ArrowRight", "ArrowRight");
  assert.deepEqual(await texts(page, "output"), [last], "three steps on, the cycle is where it was");
});

scene("columns", "tests/fixtures/mail.txt --show role[1] --show 1/|net|", async (page) => {
  assert.deepEqual(await texts(page, ".shown th"), ["", "action", "role[1]", "1/|net|"]);
  assert.match((await texts(page, ".shown .current td"))[3] ?? "", /^✗ /);
  await page.click(".shown tbody tr:nth-child(3)");
  assert.deepEqual(await texts(page, "output"), ["step 2 of 4"]);
  assert.deepEqual(await texts(page, ".shown .current .touched"), ["Role!answer"]);
});

/**
 * Clicks twice where the `position`th of `selector` is at first, and gives the step that this leads to.
 * @param {import("puppeteer-core").Page} page
 * @param {string} selector
 * @param {number} position
 */
async function doubleClick(page, selector, position) {
  const { x, y } = await centre(page, selector, position);
  await page.mouse.click(x, y, { count: 2 });
  return (await texts(page, "output"))[0];
}

scene("double click", "specs/frogs.txt -D L=21", async (page) => {
  for (const step of [10, 14, 2]) assert.equal(await doubleClick(page, ".steps li", step), `step ${step} of 21`);
  assert.deepEqual(await texts(page, ".more"), ["No earlier steps", "▼ 7 later steps"]);
  await page.click(".more.later");
  assert.deepEqual(await texts(page, ".more"), ["▲ 7 earlier steps", "No later steps"]);
  assert.equal(await doubleClick(page, ".steps li", 0), "step 7 of 21");
  await press(page, "ArrowLeft");
  assert.deepEqual(await texts(page, "[aria-current] .number"), ["6"], "the list follows a key");
});

scene("double click in a table", "specs/frogs.txt -D L=21 --show s[0] ToadsAndFrogsPuzzle", async (page) => {
  assert.equal(await doubleClick(page, ".shown tbody tr", 12), "step 12 of 21");
  assert.deepEqual(await texts(page, ".more"), ["No earlier steps", "▼ 7 later steps"]);
  assert.equal((await texts(page, ".shown td"))[2], "toad");
});

scene("double click in a call", "tests/fixtures/runs.txt count", async (page) => {
  await press(page, "Home");
  assert.match((await doubleClick(page, ".steps li", 15)) ?? "", /^step 15 of/);
});

scene("double click in a diagram", "tests/fixtures/rally.txt", async (page) => {
  for (const step of [20, 3]) assert.equal(await doubleClick(page, ".band", step), `step ${step} of 31`);
  assert.equal((await texts(page, ".sequence + .more"))[0], "▼ 8 later steps");
});

scene("failing action", "tests/fixtures/late.txt -D N=62 Late", async (page) => {
  await press(page, "End");
  assert.deepEqual(await texts(page, "output"), ["step 62 of 62"]);
  assert.deepEqual(await texts(page, "[aria-current] > :is(.fails, code)"), ["✗ fails", "up"]);
  assert.deepEqual(await texts(page, ".stage h3"), ["up fails. It starts in this state"]);
  assert.match((await texts(page, ".stage .headline"))[0] ?? "", /62/);
  assert.deepEqual(await texts(page, ".stage .cell"), ["61"]);
  assert.equal((await texts(page, ".graph .edge.taken")).length, 61);
});

scene("failing action in a table", "tests/fixtures/late.txt -D N=62 Late --show x+1", async (page) => {
  await press(page, "End");
  assert.deepEqual(await texts(page, ".shown .current td"), ["62", "up", "✗ fails"]);
});

scene("failing init", "tests/fixtures/lamps.txt -D Bug=3", async (page) => {
  assert.deepEqual(await texts(page, ".stage h3"), ["init fails, so there is no state"]);
});

scene("found", "tests/fixtures/lock.txt -D N=1 --find pc[0]=inside", async (page) => {
  assert.deepEqual(await texts(page, ".goal code"), ["pc[0]=inside"]);
});
