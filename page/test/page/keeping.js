// What outlasts a reload or a saved copy, and a frame in which nothing can be kept.

import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { press, report, scene, texts } from "./scenes.js";

/** @typedef {import("puppeteer-core").Page} Page */

const SWEEP = "specs/frogs.txt -D L=10..24";

/** @param {Page} page */
function view(page) {
  return page.evaluate(() => {
    const parts = document.querySelectorAll("#run :checked, .checks .current button, #trace :checked, output");
    return [...[...parts].map((part) => part.textContent), getComputedStyle(document.body).backgroundColor];
  });
}

/**
 * Chooses another run, trace, step and theme.
 * @param {Page} page
 */
async function wander(page) {
  const before = await view(page);
  await page.select("#run", "L = 24: holds");
  await page.click(".checks tr:last-child");
  await page.focus("#trace");
  await press(page, "ArrowDown");
  await page.click("#theme");
  await press(page, "ArrowRight", "ArrowRight");
  await page.waitForFunction(() => location.hash.endsWith("step=2"), { polling: 20 });
  const after = await view(page);
  assert.equal(after.filter((part) => !before.includes(part)).length, 5);
  return after;
}

scene("reload", SWEEP, async (page) => {
  const chosen = await wander(page);
  await page.reload();
  assert.deepEqual(await view(page), chosen);
  await page.click("#theme");
  assert.equal(await page.evaluate(() => localStorage.length), 0, "the system's theme needs no note");
});

scene("rewritten", SWEEP, async (page, file) => {
  await page.select("#run", "L = 11: holds");
  writeFileSync(file, report("specs/frogs.txt -D L=15..24 ToadsAndFrogsPuzzle"));
  await page.reload();
  assert.equal((await view(page))[0], "L = 21: holds", "a place in the old report means nothing in the new one");
});

scene("saved", SWEEP, async (page, file) => {
  const chosen = await wander(page);
  writeFileSync(`${file}.copy.html`, await page.content());
  await page.evaluate(() => localStorage.clear());
  await page.goto(pathToFileURL(`${file}.copy.html`).href);
  assert.deepEqual(await view(page), chosen);
  await press(page, "ArrowRight");
  assert.match(String(await texts(page, "output")), /^step 3 of \d+$/);
});

scene("sandboxed", SWEEP, async (page, file) => {
  // It has no origin, as in the playground, so it is tried from inside.
  const probe = `<script type="module">
    const errors = [];
    addEventListener("error", ({ message }) => errors.push(message));
    for (const selector of ["#theme", "#point-0", "[aria-label='Next step']"]) {
      document.querySelector(selector).click();
    }
    const parts = [document.querySelector("output").textContent, document.documentElement.style.colorScheme !== ""];
    parent.postMessage([...parts, errors], "*");
  </script>`;
  const answer = await page.evaluate((srcdoc) => {
    const frame = Object.assign(document.createElement("iframe"), { srcdoc });
    frame.sandbox.add("allow-scripts");
    document.body.append(frame);
    return new Promise((resolve) => addEventListener("message", ({ data }) => resolve(data)));
  }, readFileSync(file, "utf8") + probe);
  assert.deepEqual(answer, ["step 1 of 21", true, []]);
});
