// The page on a narrow screen.

import assert from "node:assert/strict";
import { PHONE, press, scene, texts } from "./scenes.js";

scene("narrow run", "tests/fixtures/runs.txt count endless", async (page) => {
  await page.setViewport(PHONE);
  const overflow = () => page.$eval(".execution", (panes) => panes.scrollWidth - panes.clientWidth);
  assert.match((await texts(page, ".execution + p"))[0] ?? "", /^At most 1,000 steps are shown/);
  assert.match((await texts(page, ".execution h3"))[0] ?? "", /^At depth 20,000/);
  assert.equal(await overflow(), 0);
  await page.click(".checks tr:last-child");
  assert.ok((await texts(page, ".execution code")).includes("round 9,999: i < n"));
  assert.equal(await overflow(), 0);
  await assertFits(page);
});

/**
 * No card is wider than its frame, and no text is scaled down.
 * @param {import("puppeteer-core").Page} page
 */
async function assertFits(page) {
  // The pictures are drawn again before the next frame.
  await page.evaluate(() => new Promise(requestAnimationFrame));
  const faults = await page.evaluate(() => {
    const tooWide = [document.documentElement, ...document.querySelectorAll(".card")].filter(
      (element) => element.scrollWidth > element.clientWidth,
    );
    const tooSmall = [...document.querySelectorAll("text")].filter((text) => {
      const { a = 0, b = 0 } = text.getScreenCTM() ?? {};
      return Math.hypot(a, b) * Number.parseFloat(getComputedStyle(text).fontSize) < 11.9;
    });
    return [...tooWide, ...tooSmall].map((element) => element.textContent?.slice(0, 40));
  });
  assert.deepEqual(faults, []);
}

for (const [name, command] of Object.entries({
  sweep: "specs/frogs.txt -D L=10..24",
  checks: "tests/fixtures/sort.txt",
  table: "tests/fixtures/mail.txt --show role --show net",
  proof: "prove tests/fixtures/lock.txt -D N=2 --solver none",
  contract: "validate tests/fixtures/sort.txt --table sort",
})) {
  scene(`narrow ${name}`, command, async (page) => {
    await page.setViewport(PHONE);
    await press(page, "End");
    assert.ok((await texts(page, ".checks tr")).length > 0);
    await assertFits(page);
  });
}

scene("narrow diagram", ["specs/leader-election.txt", "--find", "∀i:Id. Node[i].knows"], async (page) => {
  await page.setViewport(PHONE);
  await assertFits(page);
  assert.equal(await page.$eval(".sequence", (frame) => frame.scrollWidth - frame.clientWidth), 0, "four lanes fit");
});
