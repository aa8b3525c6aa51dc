// Plays games in Chromium. `SCREENSHOTS=DIR` also saves pictures, and `HUNTER=STEM` plays STEM.hrf with STEM.js too.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { launch, repository } from "./browser.js";

/** @typedef {import("puppeteer-core").Page} Page */

const BINARY = "target/release/riscal-rs";
const scratch = mkdtempSync(join(tmpdir(), "riscal-game-"));
const browser = await launch();

after(async () => {
  await browser.close();
  rmSync(scratch, { recursive: true });
});

/**
 * Starts a server, and opens its page at `path` for `use`.
 * @param {string} name
 * @param {string} command What follows `game`.
 * @param {(page: Page, url: string) => Promise<void>} use
 */
function serverTest(name, command, use, path = "") {
  test(name, async () => {
    const server = spawn(BINARY, ["game", ...command.split(" "), "--json"], { cwd: repository });
    try {
      const [line] = await once(createInterface(server.stdout), "line");
      const { url } = JSON.parse(line);
      const page = await browser.newPage();
      await page.goto(url + path);
      await use(page, url);
      if (process.env.SCREENSHOTS) await page.screenshot({ path: `${join(process.env.SCREENSHOTS, name)}.png` });
      await page.close();
    } finally {
      server.kill();
    }
  });
}

/** Waits until `selector` has `text` and the page is idle. @param {Page} page @param {string} selector @param {string} text */
const shows = (page, selector, text) =>
  page.waitForFunction(
    (selector, text) =>
      document.querySelector(selector)?.textContent?.includes(text) && document.body.ariaBusy !== "true",
    {},
    selector,
    text,
  );

/** @param {Page} page @param {string} move */
async function play(page, move) {
  const steps = (await page.$$("#history li")).length;
  await page.locator(`#moves button::-p-text("${move}")`).click();
  await shows(page, `#history li:nth-child(${steps + 1})`, move);
}

/** The frame, once its squares read `squares`. @param {Page} page @param {string} squares */
async function drawn(page, squares) {
  const frame = await (await page.waitForSelector("#frame:not([hidden])"))?.contentFrame();
  assert.ok(frame);
  const reads = (/** @type {string} */ squares) =>
    [...document.querySelectorAll("td")].map((square) => square.textContent?.trim() || ".").join("") === squares;
  await frame.waitForFunction(reads, {}, squares);
  return frame;
}

/** @param {string} name @param {string} stem @param {string} knight @param {string} pawn */
function hunterTest(name, stem, knight, pawn) {
  serverTest(name, `play ${stem}.hrf --web --stylesheet ${stem}.js`, async (page) => {
    await drawn(page, knight + pawn.repeat(14));
    const solved = spawnSync(BINARY, ["game", "solve", `${stem}.hrf`, "--json"], { cwd: repository });
    for (const move of JSON.parse(solved.stdout.toString()).line) await play(page, move);
    await shows(page, "#status", "robot scores 100");
    await drawn(page, `${".".repeat(13)}${knight}.`);
  });
}

hunterTest("hunter", "specs/hunter", "♞", "♙");
if (process.env.HUNTER) hunterTest("gamemasters-hunter", process.env.HUNTER, "K", "p");

serverTest("a-click-on-the-board-moves", "play specs/hunter.hrf --web --stylesheet specs/hunter.js", async (page) => {
  const frame = await drawn(page, `♞${"♙".repeat(14)}`);
  await frame.locator("tr:nth-child(2) td:nth-child(3)").click();
  await shows(page, "#history", "move(1,1,2,3)");
  await drawn(page, `.♙♙♙♙♞${"♙".repeat(9)}`);
});

serverTest("the-computer-replies-on-a-plain-grid", "play specs/connect-four.hrf --web --clock 0.05", async (page) => {
  await shows(page, "#status", "your turn");
  await play(page, "drop(4)");
  await shows(page, "#history", "yellow plays drop");
  await shows(page, "#board tr:last-child td:nth-child(5)", "red");
});

const prying = join(scratch, "prying.js");
writeFileSync(
  prying,
  `function renderstate() {
    const attempts = [() => parent.document.title, () => localStorage.length, () => {
      const request = new XMLHttpRequest();
      request.open("POST", "game", false);
      request.send('{"action":"advance"}');
    }];
    throw attempts.map((attempt) => { try { attempt(); return "allowed"; } catch { return "<b>refused</b>"; } }).join();
  }`,
);

serverTest("a-stylesheet-is-confined", `play specs/hunter.hrf --web --stylesheet ${prying}`, async (page) => {
  await shows(page, "#problem", "<b>refused</b>,<b>refused</b>,<b>refused</b>");
  await shows(page, "#plain:not([hidden]) #board", "knight");
});

/** @param {Page} page @param {string} url */
async function talkThroughBridge(page, url) {
  await page.locator("#url").fill(url);
  const manager = await browser.newPage();
  await manager.goto(`${url}bridge.html`);
  const reply = await manager.evaluate(() => {
    localStorage.setItem("riscal", "message(1,manager,riscal,ping())");
    return new Promise((resolve) => addEventListener("storage", ({ key, newValue }) => resolve([key, newValue])));
  });
  assert.deepEqual(reply, ["manager", "message(1,riscal,manager,ready)"]);
  await manager.close();
}

serverTest("the-bridge-relays-messages", "serve --port 0", talkThroughBridge, "bridge.html");
