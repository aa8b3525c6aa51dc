// Opens real reports in Chromium. `SCREENSHOTS=DIR` also saves a picture of each.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { pathToFileURL } from "node:url";
import { binary, launch, repository } from "./browser.js";

/** @typedef {import("puppeteer-core").Page} Page */

const scratch = mkdtempSync(join(tmpdir(), "riscal-page-"));
const browser = await launch();

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/**
 * Checks a file, opens its page for `inspect`, and fails on any error or request.
 * @param {string} name
 * @param {string} command What follows `check`.
 * @param {(page: Page) => Promise<void>} inspect
 */
function pageTest(name, command, inspect) {
  test(name, async () => {
    const file = join(scratch, `${name}.html`);
    spawnSync(binary, ["check", ...command.split(" "), "--html", file], { cwd: repository });
    const address = pathToFileURL(file).href;
    const page = await browser.newPage();
    /** @type {string[]} */
    const problems = [];
    page.on("console", (message) => problems.push(message.text()));
    page.on("pageerror", (error) => problems.push(String(error)));
    page.on("request", (request) => {
      if (request.url() !== address && request.url() !== "data:,") problems.push(request.url());
    });
    await page.goto(address);
    assert.deepEqual(problems, []);
    await inspect(page);
    if (process.env.SCREENSHOTS) {
      await page.screenshot({ path: `${process.env.SCREENSHOTS}/${name}.png`, fullPage: true });
    }
    assert.deepEqual(problems, []);
    await page.close();
  });
}

/**
 * @param {Page} page
 * @param {string} selector
 */
function texts(page, selector) {
  return page.$$eval(selector, (elements) => elements.map((element) => element.textContent));
}

/**
 * @param {Page} page
 * @param {import("puppeteer-core").KeyInput[]} keys
 */
async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

pageTest("frogs", "specs/frogs.txt -D L=21", async (page) => {
  const strip = async () => (await texts(page, ".strip .cell")).join(" ");
  assert.equal(await strip(), "toad toad toad none none frog frog frog");
  await press(page, "End");
  assert.equal(await strip(), "frog frog frog none none toad toad toad");
  await press(page, "Home", "ArrowRight", "ArrowRight", "ArrowLeft");
  assert.deepEqual(await texts(page, "output"), ["step 1 of 21"]);
  assert.equal((await texts(page, ".strip .changed")).length, 2);
  assert.equal((await texts(page, ".graph .node")).length, 413);
  assert.equal((await texts(page, ".graph .edge.taken")).length, 21);
});

pageTest("sort", "tests/fixtures/sort.txt --coverage", async (page) => {
  assert.ok((await texts(page, "mark.error")).includes("sorted(b, i)"));
  assert.ok((await texts(page, ".details dd")).includes("a = [1,0,0]"));
  await page.focus("#check-4");
  await press(page, "Enter");
  assert.ok((await texts(page, "mark.error")).includes("n⋅n < 50"));
  assert.equal(await page.evaluate(() => document.activeElement?.id), "check-4");
  await page.click("#check-1");
});

pageTest("run", "tests/fixtures/sort.txt", async (page) => {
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

pageTest("narrow run", "tests/fixtures/runs.txt count endless", async (page) => {
  await page.setViewport({ width: 390, height: 800 });
  const overflow = () => page.$eval(".execution", (panes) => panes.scrollWidth - panes.clientWidth);
  assert.match((await texts(page, ".execution + p"))[0] ?? "", /^At most 1,000 steps are shown/);
  assert.match((await texts(page, ".execution h3"))[0] ?? "", /^At depth 20,000/);
  assert.equal(await overflow(), 0);
  await page.click(".checks tr:last-child");
  assert.ok((await texts(page, ".execution code")).includes("round 9,999: i < n"));
  assert.equal(await overflow(), 0);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), 390);
});

pageTest("coverage", "specs/frogs.txt -D L=1 --coverage ToadsAndFrogsPuzzle", async (page) => {
  assert.equal((await texts(page, ".graph .node")).length, 3);
  assert.ok((await texts(page, "mark.unused")).length > 0);
});

pageTest("protocol", "tests/fixtures/protocol.txt", async (page) => {
  assert.deepEqual(await texts(page, ".lane"), ["Server", "Client[0]", "Client[1]"]);
  assert.deepEqual((await texts(page, ".message title")).sort(), ["grant()", "grant()", "request(0)", "request(1)"]);
  await press(page, "ArrowRight");
  assert.equal((await texts(page, ".queue .changed")).length, 1);
});

pageTest("lasso", "tests/fixtures/lasso.txt", async (page) => {
  assert.equal((await texts(page, ".cycle")).length, 4);
  await press(page, "End");
  const [last] = await texts(page, "output");
  await press(page, "ArrowRight", "ArrowRight", "ArrowRight");
  assert.deepEqual(await texts(page, "output"), [last], "three steps on, the cycle is where it was");
});

pageTest("sweep", "specs/frogs.txt -D L=15..24 ToadsAndFrogsPuzzle", async (page) => {
  assert.equal((await texts(page, "figure .bar")).length, 10);
  assert.equal((await texts(page, "figure .bar.reached")).length, 4);
  assert.ok((await texts(page, "h2")).includes("Checks with L = 21"));
  await page.click("figure .bar rect");
  assert.match((await texts(page, ".checks"))[0] ?? "", /366 states/);
});

pageTest("hunter", "specs/hunter.hrf --max-states 1000", async (page) => {
  assert.equal((await texts(page, ".grid .cell")).length, 15);
  await press(page, "ArrowRight", "ArrowRight");
  assert.deepEqual((await texts(page, ".grid .changed")).sort(), ["", "knight"]);
});

pageTest("shapes", "tests/fixtures/shapes.txt -D N=10000", async (page) => {
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  await press(page, "End", "ArrowLeft");
  assert.deepEqual(await texts(page, "output"), ["step 9,999 of 10,000"]);
  assert.deepEqual(await texts(page, ".grid .changed"), ["9"]);
  assert.ok((await texts(page, ".cell")).includes("9007199254740993"));
  assert.ok((await texts(page, "body *")).length < 2000, "a long trace is not all in the document");
});

pageTest("mail", "tests/fixtures/mail.txt", async (page) => {
  const answer = "⟨kind:Kind!answer, sender:1, receiver:0, sequenceNumber:2, isUrgent:false⟩";
  await press(page, "ArrowRight", "ArrowRight");
  assert.equal((await texts(page, "[aria-current] .changes span")).at(-1), `net: -m +${answer}`);
  assert.match((await texts(page, "del.cell"))[0] ?? "", /^⟨kind:request, sender:0/);
  await press(page, "End");
  assert.ok((await page.$eval("[aria-current]", (row) => row.clientHeight)) < 200);
  assert.deepEqual(await texts(page, ".set .changed"), [answer], "a bag is drawn as what it holds");
  assert.ok((await texts(page, "p.faint")).includes("No ensures, so not checked: forgotten"));
});

pageTest("columns", "tests/fixtures/mail.txt --show role[1] --show 1/|net|", async (page) => {
  assert.deepEqual(await texts(page, ".shown th"), ["", "action", "role[1]", "1/|net|"]);
  assert.match((await texts(page, ".shown .current td"))[3] ?? "", /^✗ /);
  await page.click(".shown tbody tr:nth-child(3)");
  assert.deepEqual(await texts(page, "output"), ["step 2 of 4"]);
  assert.deepEqual(await texts(page, ".shown .current .touched"), ["Role!answer"]);
});

pageTest("queues", "tests/fixtures/queues.txt", async (page) => {
  await press(page, "End");
  assert.deepEqual(await texts(page, "output"), ["step 5 of 5"], "the step that breaks the clause is shown too");
  assert.deepEqual(await texts(page, ".queue del"), ["1", "task(priority:2, attempts:0)"]);
});

pageTest("hostile", "tests/fixtures/hostile.txt", async (page) => {
  assert.match((await texts(page, "pre"))[0] ?? "", /^<\/script><!-- ]]> & <b>"q"<\/b> \\/);
  assert.deepEqual(await texts(page, "img, b"), []);
});

pageTest("broken", "tests/fixtures/lock.txt", async (page) => {
  assert.deepEqual(await texts(page, "strong.error"), ["error[missing-constant] "]);
  assert.ok((await texts(page, "h2 + p + .listing mark")).length > 0);
});
