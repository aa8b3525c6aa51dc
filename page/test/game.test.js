// Plays games in Chromium. `SCREENSHOTS=DIR` also saves pictures, and `HUNTER=STEM` plays STEM.hrf with STEM.js too.

import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { after, test } from "node:test";
import { binary, launch, repository } from "./browser.js";

/** @typedef {import("puppeteer-core").Page} Page */

const PHONE = { width: 390, height: 844 };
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
 * @param {(page: Page, url: string, server: import("node:child_process").ChildProcess) => Promise<void>} use
 */
function serverTest(name, command, use, path = "") {
  test(name, async () => {
    const server = spawn(binary, ["game", ...command.split(" "), "--json"], { cwd: repository });
    const page = await browser.newPage();
    try {
      const [line] = await once(createInterface(server.stdout), "line");
      const { url } = JSON.parse(line);
      /** @type {unknown[]} */
      const errors = [];
      page.on("pageerror", (error) => errors.push(error));
      await page.goto(url + path);
      await use(page, url, server);
      // Those of a stylesheet are heard here too.
      if (!command.includes(`--stylesheet ${scratch}`)) assert.deepEqual(errors, []);
      if (process.env.SCREENSHOTS) await page.screenshot({ path: `${join(process.env.SCREENSHOTS, name)}.png` });
    } finally {
      server.kill();
      await page.close();
    }
  });
}

/** Waits until `selector` has `text` and the page is idle. @param {Page} page @param {string} selector @param {string} text */
const shows = (page, selector, text) =>
  page.waitForFunction(
    (selector, text) =>
      document.querySelector(selector)?.textContent?.includes(text) && document.body.ariaBusy !== "true",
    { polling: 20 },
    selector,
    text,
  );

/** @param {Page} page @param {string} selector */
const texts = (page, selector) => page.$$eval(selector, (elements) => elements.map((element) => element.textContent));

/** Waits until the page is idle after so many steps. @param {Page} page @param {number} count */
const hasSteps = (page, count) =>
  page.waitForFunction(
    (count) => document.querySelectorAll("#history li").length === count && document.body.ariaBusy === "false",
    { polling: 20 },
    count,
  );

/** Counted from 1, from the top left. @param {number} row @param {number} column */
const square = (row, column) => `#board tr:nth-child(${row + 1}) td:nth-child(${column + 1}) button`;

/** Where each control is. @param {Page} page */
const layout = (page) =>
  page.$$eval("#commands button, #moves, #board", (all) => all.map((it) => JSON.stringify(it.getBoundingClientRect())));

/** Gives the path of a new file. @param {string} name @param {string} text */
function file(name, text) {
  writeFileSync(join(scratch, name), text);
  return join(scratch, name);
}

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
    const solved = spawnSync(binary, ["game", "solve", `${stem}.hrf`, "--json"], { cwd: repository });
    const [line, before] = [JSON.parse(solved.stdout.toString()).line, await layout(page)];
    for (const move of line.slice(0, -1)) await play(page, move);
    await shows(page, "#scores", "robot (you) ");
    await page.locator(`#moves button::-p-text("${line.at(-1)}")`).click({ count: 2, delay: 50 });
    await shows(page, "#status", "You won: robot scores 100");
    assert.deepEqual(await layout(page), before);
    await drawn(page, `${".".repeat(13)}${knight}.`);
  });
}

hunterTest("hunter", "specs/hunter", "♞", "♙");
if (process.env.HUNTER) hunterTest("gamemasters-hunter", process.env.HUNTER, "K", "p");

serverTest("a-click-on-the-board-moves", "play specs/hunter.hrf --web --stylesheet specs/hunter.js", async (page) => {
  const frame = await drawn(page, `♞${"♙".repeat(14)}`);
  await frame.locator("tr:nth-child(2) td:nth-child(3)").click({ count: 2 });
  await shows(page, "#history", "move(1,1,2,3)");
  await drawn(page, `.♙♙♙♙♞${"♙".repeat(9)}`);
});

serverTest("the-computer-replies-on-a-plain-grid", "play specs/connect-four.hrf --web --clock 0.05", async (page) => {
  await shows(page, "#status", "your turn");
  await play(page, "drop(4)");
  await shows(page, "#history", "yellow plays drop");
  await shows(page, square(6, 4), "red");
  const fills = await page.$$eval("#board circle", (discs) => discs.map((disc) => disc.getAttribute("fill")));
  assert.equal(new Set(fills).size, 2);
  const column = /\d/.exec((await texts(page, "#history li"))[1] ?? "");
  assert.match(String(await texts(page, "#board .changed")), new RegExp(`^yellow, row \\d, column ${column}$`));
  assert.equal((await texts(page, "#board th")).join(""), "1234567654321");
});

serverTest("a-phone-plays-by-columns", "play specs/connect-four.hrf --web --clock 0.02 --engine tree", async (page) => {
  await page.setViewport(PHONE);
  await shows(page, "#status", "your turn");
  const before = await layout(page);
  // The second click comes when the computer has replied.
  await page.click(square(1, 2));
  await hasSteps(page, 2);
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  await page.click("#hint");
  await shows(page, "#status", "Hint: drop");
  assert.deepEqual((await texts(page, "#history li")).toSpliced(1, 1), ["red plays drop(2)"]);
  assert.deepEqual(await layout(page), before);
  const widths = await page.$$eval("html, #state", (all) => all.map((it) => it.scrollWidth - it.clientWidth));
  assert.deepEqual(widths, [0, 0]);
});

serverTest("undo-and-restart-keep-still-and-can-be-undone", "play specs/hunter.hrf --web", async (page) => {
  await page.setViewport(PHONE);
  await shows(page, "#scores", "robot (you) 0");
  const before = await layout(page);
  for (const move of ["move(1,1,2,3)", "move(2,3,3,1)", "move(3,1,5,2)"]) await play(page, move);
  await shows(page, "#scores", "robot (you) 7");
  assert.deepEqual(await layout(page), before);
  await page.click("#restart", { count: 2 });
  await hasSteps(page, 0);
  await page.click("#undo");
  await hasSteps(page, 3);
  await page.click("#undo", { count: 2 });
  await hasSteps(page, 1);
});

serverTest("hints-lead-to-a-draw", "play specs/tictactoe.kif --web --clock 60", async (page) => {
  // The fifth move is forced, and so is made for the person.
  for (const steps of [0, 2, 4, 6]) {
    await hasSteps(page, steps);
    await page.click("#hint");
    await shows(page, "#status", "Hint: (mark");
    assert.equal(`You are x. Hint: ${await texts(page, "#moves .hinted")}`, String(await texts(page, "#status")));
    await page.click(steps < 6 ? "#board .hinted" : "#advance");
  }
  await shows(page, "#status", "The game is drawn: x scores 50, o scores 50.");
});

const rooks = file(
  "rooks.hrf",
  `role(white) init(control(white)) init(at(a,1,whiterook)) init(at(c,3,whiterook)) init(at(b,3,blackpawn))
  file(a) file(b) file(c) rank(1) rank(2) rank(3)
  legal(move(X,Y,U,V)) :- at(X,Y,whiterook) & file(U) & rank(V) & (same(X,U) | same(Y,V)) & ~at(U,V,whiterook)
  move(X,Y,U,V) :: ~at(X,Y,whiterook) & ~at(U,V,blackpawn) & at(U,V,whiterook)
  terminal :- ~at(b,3,blackpawn) goal(white,100)`,
);

serverTest("a-move-goes-from-square-to-square", `play ${rooks} --web`, async (page) => {
  await shows(page, square(3, 1), "♜");
  // Both rooks can go there.
  await page.click(square(3, 3));
  assert.deepEqual(await texts(page, "#moves button"), ["move(a,1,c,1)", "move(c,3,c,1)"]);
  await page.keyboard.press("Escape");
  await page.click(square(3, 1));
  assert.equal((await page.$$("#board .target")).length, 4);
  await page.click(square(3, 3));
  await shows(page, "#history", "move(a,1,c,1)");
  assert.equal((await page.$$("#board .changed")).length, 2);
  for (const key of /** @type {const} */ (["ArrowUp", "ArrowUp", "Enter", "ArrowLeft", "Enter"])) {
    await page.keyboard.press(key);
  }
  await shows(page, "#status", "You won");
});

const bids = file(
  "bids.kif",
  `(role a) (role b) ${"0123456789".replace(/./g, "(digit $&) ")}
  (<= (legal a (bid high ?x ?y ?z)) (digit ?x) (digit ?y) (digit ?z)) (legal b left) (legal b right)
  (<= (next (made ?r ?m)) (does ?r ?m)) (<= terminal (true (made a ?m))) (goal a 30) (goal b 70)`,
);

serverTest("one-of-many-moves-is-typed", `play ${bids} --web --clock 0.02`, async (page) => {
  await shows(page, "#count", "1000");
  await page.type("#filter", "4 0 7\n");
  await shows(page, "#history", "a plays (bid high 4 0 7), b plays");
  await shows(page, "#status", "You lost");
  assert.equal((await page.$$("#facts .changed")).length, 2);
});

serverTest("a-second-tab-follows", "play specs/connect-four.hrf --web --clock 0.02", async (page, url, server) => {
  const other = await browser.newPage();
  await other.goto(url);
  await shows(other, "#status", "your turn");
  await play(other, "drop(1)");
  await other.close();
  await hasSteps(page, 2);
  server.kill();
  await shows(page, "#problem", "The server has stopped");
  assert.equal((await page.$$("#commands [aria-disabled=true]")).length, 5);
});

const endless = file("endless.kif", "(role a) (legal a wait) (<= terminal (true over)) (goal a 0)");

serverTest("an-endless-game-can-be-stopped", `play ${endless} --web`, async (page) => {
  await page.waitForSelector("#history li:nth-child(3)");
  await page.click("#stop");
  await shows(page, "#status", "has stopped");
  const steps = (await page.$$("#history li")).length;
  await page.reload();
  await hasSteps(page, steps);
  await page.click("#stop");
  await page.waitForSelector(`#history li:nth-child(${steps + 2})`);
});

serverTest("undo-ends-a-long-thought", "play specs/connect-four.hrf --web --clock 600", async (page) => {
  await page.locator(square(1, 1)).click();
  await page.waitForSelector("#history li");
  await page.reload();
  await page.waitForSelector("#history li");
  await page.click("#undo");
  await hasSteps(page, 0);
});

const BROKEN = [
  ["has-a-syntax-error", "\nfunction renderstate( {]", /SyntaxError.*line 2/],
  ["has-no-renderstate", "function render() {}", /it has no function renderstate/],
  ["returns-nothing", "const renderstate = () => {};", /renderstate returns no element/],
  ["throws", "function renderstate() {\n\n  missing();\n}", /ReferenceError: missing is not defined \(line 3\)/],
];

for (const [name, code, message] of /** @type {[string, string, RegExp][]} */ (BROKEN)) {
  const command = `play specs/hunter.hrf --web --stylesheet ${file(`${name}.js`, code)}`;
  serverTest(`a-stylesheet-that-${name}`, command, async (page) => {
    await shows(page, "#problem", "The stylesheet cannot draw");
    assert.match(String(await texts(page, "#problem")), message);
    await page.click(square(2, 3));
    await hasSteps(page, 1);
  });
}

const wide = file(
  "wide.js",
  `const renderstate = () => Object.assign(document.createElement("div"), { style: "width: 900px; height: 300px" });`,
);

serverTest("a-wide-drawing-is-shrunk", `play specs/hunter.hrf --web --stylesheet ${wide}`, async (page) => {
  await page.setViewport(PHONE);
  await page.waitForFunction(() => {
    const { width, height, right } = document.querySelector("#frame")?.getBoundingClientRect() ?? new DOMRect();
    return Math.round(width / height) === 3 && right < innerWidth;
  });
});

const prying = file(
  "prying.js",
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
