// Several runs.

import assert from "node:assert/strict";
import { centre, scene, texts } from "./scenes.js";

scene("sweep", "specs/frogs.txt -D L=15..24 ToadsAndFrogsPuzzle", async (page) => {
  assert.equal((await texts(page, "figure .bar")).length, 10);
  assert.equal((await texts(page, "figure .bar.reached")).length, 4);
  assert.ok((await texts(page, "h2")).includes("Checks with L = 21"));
  await page.click("figure .bar");
  assert.match((await texts(page, ".checks"))[0] ?? "", /366 states/);
});

/** @param {import("puppeteer-core").Page} page */
async function subject(page) {
  const title = (await texts(page, "h2")).find((heading) => heading?.startsWith("Checks"));
  return `${await texts(page, ".checks .current button")}: ${title}`;
}

scene("sweep of two systems", "specs/frogs.txt -D L=10..24", async (page) => {
  assert.equal(await subject(page), "ToadsAndFrogsPuzzle: Checks with L = 21");
  assert.deepEqual(await texts(page, ".turning-points li"), [
    "ToadsAndFrogsPuzzle first reaches a printtrace at L = 21.",
  ]);
  const column = await centre(page, "figure .column", 1);
  await page.mouse.click(column.x, column.top + 5);
  assert.equal(await subject(page), "ToadsAndFrogsPuzzle: Checks with L = 11", "above the bar");
  await page.mouse.click((await centre(page, "figure .column", 2)).x, column.bottom - 8);
  assert.equal(await subject(page), "ToadsAndFrogsPuzzle: Checks with L = 12", "on its label");
  await page.click(".turning-points button");
  assert.equal(await subject(page), "ToadsAndFrogsPuzzle: Checks with L = 21");
});

scene("long sweep", "tests/fixtures/late.txt -D N=1..70 --engine tree", async (page) => {
  assert.equal(await subject(page), "Early: Checks with N = 3");
  await page.click("#point-1");
  assert.equal(await subject(page), "Reaches: Checks with N = 55");
  assert.deepEqual(await texts(page, "output"), ["step 0 of 55"]);
  await page.click("#point-2");
  assert.equal(await subject(page), "Late: Checks with N = 62");
  assert.deepEqual(await texts(page, "output"), ["step 0 of 62"]);
  await page.select("#run", "N = 63: fails");
  assert.match(
    (await texts(page, ".omission"))[0] ?? "",
    /the trace and the state graph, make a page for N = 63 alone/,
  );

  // Each mark is in the row of its result, so no colour is needed to read it.
  const results = await page.$$eval("figure:last-child .result", (marks) => {
    const captions = [...document.querySelectorAll("figure:last-child .end")];
    const y = (/** @type {Element} */ element) => element.getBoundingClientRect().y;
    return marks.map((mark) => captions.find((caption) => Math.abs(y(caption) - y(mark)) < 6)?.textContent);
  });
  assert.deepEqual(results, [...Array(61).fill("✓ holds"), ...Array(9).fill("✗ fails")]);
});
