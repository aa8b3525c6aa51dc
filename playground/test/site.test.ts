// The built site, as readers use it. `BROWSERS=firefox` leaves Chromium out.

import assert from "node:assert/strict";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";

import { readSheet, toFragment } from "../src/sheet";
import { LAUNCHERS, serve, Visitor } from "./visitor";

const site = await serve();

const SCENES: Record<string, (visitor: Visitor, isChromium: boolean) => Promise<void>> = {
  async "it opens on the frogs, whose constants have fields"(visitor) {
    const { page } = visitor;
    await visitor.frameWith("ToadsAndFrogsPuzzle");
    await visitor.picture("frogs");
    const fields = await page.$$eval("#constants input", (all) => all.map((it) => it.name + it.placeholder + it.value));
    assert.deepEqual(fields.slice(0, 4), ["T3", "S2", "F3", "L?21"]);
    await visitor.fill("[name=L]", "15");
    assert.ok(await page.$("#status.outdated"));
    await page.keyboard.press("Enter");
    await page.waitForSelector("#status[data-status=holds]:not(.outdated)");
    await visitor.frameWith("366 states");
    await visitor.fill("#expression", "forall i:Pos. i < L\n");
    await visitor.sees("#value", "true");
    await page.click("#trace");
    await visitor.fill("#expression", "lineUp()\n");
    await visitor.sees("#value", "round 8");
    await visitor.fill("[name=L]", "many\n");
    await visitor.sees("#result", "many is not an integer");
  },

  async "typing gives symbols, errors, fixes, hover and formatting"(visitor) {
    const { page } = visitor;
    await page.click("#new");
    await page.type(".cm-content", "val Size:Nat; theorem t<=>forall x:Nat[Sise].x>=0/\\true;");
    await visitor.sees(".cm-content", "val Size:ℕ; theorem t⇔∀ x:ℕ[Sise].x≥0∧⊤;");
    await page.waitForFunction(() => document.querySelector(".cm-lintRange-error")?.textContent === "Sise");
    await page.hover(".cm-lintRange-error");
    await visitor.sees(".cm-diagnosticAction", "Change to Size");
    await visitor.picture("error");
    await page.click(".cm-diagnosticAction");
    await page.click("#format");
    await visitor.sees(".cm-content", "theorem t ⇔ ∀x:ℕ[Size]. x ≥ 0 ∧ ⊤;");
    await visitor.fill("[name=Size]", "4");
    await page.focus(".cm-content");
    await visitor.control("End");
    await page.keyboard.type("val y = Size");
    await page.keyboard.press("F1");
    await visitor.sees(".hover", "Size is 4");
    await page.keyboard.type(" \\subs");
    await visitor.sees(".cm-tooltip-autocomplete", "⊆");
  },

  async "a contract is validated and proved"(visitor) {
    await visitor.page.select("#sheets", "linear-search.txt");
    await visitor.frameWith("linear-search.txt");
    await visitor.page.click("#validate");
    await visitor.sees("#status", "validate: holds");
    await visitor.frameWith("precondition");
    await visitor.picture("validate");
    await visitor.page.click("#prove");
    await visitor.sees("#status", "prove: holds");
    await visitor.frameWith("Conditions of");
    await visitor.picture("prove");
  },

  async "a rulesheet is checked, solved and played"(visitor) {
    const { page } = visitor;
    await page.select("#sheets", "tictactoe.kif");
    await visitor.frameWith("5,478");
    await page.click("#solve");
    await visitor.sees("#result", "Under best play");
    await visitor.fill("#expression", "(role ?r)\n");
    await visitor.sees("#value", "(role ");
    await page.click("#play");
    const game = await visitor.frameWith("It is your turn");
    await game.click("#moves button:enabled");
    await game.waitForFunction(() => document.querySelectorAll("#moves button:enabled").length === 7);
    assert.ok(await game.$("#moves button:focus"));
    await visitor.picture("game");
  },

  async "a game is played on its board, and Stop ends it"(visitor) {
    const { page } = visitor;
    await page.select("#sheets", "connect-four.hrf");
    await page.waitForSelector("#play", { visible: true });
    assert.equal(await visitor.read("#status"), "", "a game this large is not checked unasked");
    await page.click("#play");
    const game = await visitor.frameWith("It is your turn");
    await game.click("#board td button");
    await visitor.frameWith("yellow plays drop");
    await game.click("#restart");
    await game.waitForFunction(() => !document.querySelector("#history li") && document.body.ariaBusy === "false");
    await game.click("#undo");
    await visitor.frameWith("red plays drop(1)");
    // The page presses Stop itself, since a click from here could come after the hint's one second.
    await page.evaluate(() => {
      addEventListener("message", () => document.getElementById("stop")?.click());
    });
    await game.$eval("button#hint", (hint) => {
      hint.click();
    });
    await visitor.sees("#result", "Stop has ended the game");
  },

  async "long work shows its progress, and stops"(visitor) {
    await visitor.write("theorem long(a:ℕ[99999], b:ℕ[99999]) ⇔ a+b ≥ a;");
    await visitor.control("Enter");
    await visitor.sees("#progress", "of 10,000,000,000 inputs");
    await visitor.fill("#expression", "6*7\n");
    await visitor.sees("#value", "42");
    await visitor.picture("progress");
    await visitor.page.click("#stop");
    await visitor.sees("#status", "check: stopped");
    await visitor.write("theorem short ⇔ 1 = 2;");
    await visitor.control("Enter");
    await visitor.sees("#status", "check: fails");
  },

  async "a deep recursion gives its value or a message"(visitor, isChromium) {
    await visitor.write("fun down(n:Nat[30000]):Nat[30000] = if n = 0 then 0 else 1+down(n-1);");
    await visitor.fill("#expression", "down(19999)\n");
    await visitor.page.waitForSelector("#value:not(:empty)");
    assert.match(await visitor.read("#value"), isChromium ? /^19999/ : /^19999|too deep/);
    await visitor.fill("#expression", "down(321)\n");
    await visitor.sees("#value", "321");
  },

  async "the reader's text outlives a reload, an example, a link and another tab"(visitor) {
    const { page } = visitor;
    await visitor.write("// mine");
    const key = await page.$eval("select#sheets", (list) => list.value);
    await page.reload();
    await visitor.sees(".cm-content", "// mine");

    const markup = "</script><img src=x onerror=alert(1)>";
    const settings = { constants: [["N", markup]], find: markup };
    const link = await toFragment(readSheet({ name: markup, text: `// ${markup}\ntheorem t ⇔ ⊥;`, settings }));
    await page.evaluate((fragment) => (location.hash = fragment), link);
    await visitor.sees(".cm-content", markup);
    await visitor.fill("#find", " \n");
    assert.equal(await (await visitor.frameWith(markup)).$("img"), null);
    assert.equal(await page.$("img[src=x]"), null);
    await page.type(".cm-content", "// theirs, edited\n");
    await page.reload();
    await visitor.sees(".cm-content", "// theirs, edited");

    await page.select("#sheets", "gcd.txt");
    await page.select("#sheets", key);
    const otherTab = (name: string) => {
      localStorage.setItem(name, JSON.stringify({ name: "untitled.txt", text: "// from another tab" }));
    };
    await page.evaluate(otherTab, key);
    await page.type(".cm-content", "x");
    await visitor.sees(".cm-content", "x// mine");
    await page.select("#sheets", key);
    await visitor.sees(".cm-content", "// from another tab");

    await page.evaluate((fragment) => (location.hash = fragment), link.slice(0, -20));
    await visitor.sees("#notice", "cut short");
  },

  async "a file is opened and saved, and a link carries it"(visitor, isChromium) {
    const { page } = visitor;
    const folder = mkdtempSync(join(tmpdir(), "playground-"));
    const text = "val N:ℕ; theorem big ⇔ N > 1;";
    writeFileSync(join(folder, "notepad.txt"), Buffer.from(`\uFEFF${text}`, "utf16le"));
    await (await page.$("input#file"))?.uploadFile(join(folder, "notepad.txt"));
    await visitor.sees(".cm-content", text);
    await page.waitForSelector("[name=N]");
    await visitor.fill("[name=N]", "2..3");
    await page.click("#link");
    const link = await (await page.waitForSelector("#notice input"))?.evaluate((field) => field.value);
    if (isChromium) {
      const session = await page.browser().target().createCDPSession();
      const browserContextId = page.browserContext().id;
      const saved = new Promise((done) =>
        session.on("Browser.downloadProgress", ({ state }) => state === "completed" && (done(state), true)),
      );
      const downloadPath = join(folder, "saved");
      await session.send("Browser.setDownloadBehavior", {
        behavior: "allow",
        downloadPath,
        browserContextId,
        eventsEnabled: true,
      });
      await page.click("#save");
      await saved;
      assert.equal(readFileSync(join(downloadPath, "notepad.txt"), "utf8"), text);
    }
    rmSync(folder, { recursive: true });
    await page.goto("about:blank");
    await page.goto(link ?? "");
    await visitor.sees("#notice", "comes from a link");
    await page.click("#check");
    await visitor.frameWith("big");
  },

  async "Tab reaches every control, and leaves the editor"({ page }) {
    const reached = new Set<string>();
    await page.focus("#sheets");
    for (let presses = 0; presses < 40 && !reached.has("IFRAME"); presses++) {
      await page.keyboard.press("Tab");
      reached.add(await page.evaluate(() => document.activeElement?.id || (document.activeElement?.tagName ?? "")));
    }
    const wanted = ["new", "open", "save", "link", "name", "format", "symbols", "DIV", "expression", "check", "stop"];
    for (const control of [...wanted, "validate", "prove", "INPUT", "save-report", "IFRAME"])
      assert.ok(reached.has(control), control);
  },

  async "it fits a tablet, also in the dark"(visitor, isChromium) {
    const { page } = visitor;
    if (isChromium) await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
    for (const [width, height] of [
      [768, 1024],
      [1024, 768],
    ] as const) {
      await page.setViewport({ width, height, hasTouch: isChromium });
      await visitor.frameWith("ToadsAndFrogsPuzzle");
      assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      await visitor.picture(`tablet-${String(width)}`);
    }
    const background = await page.$eval("body", (body) => getComputedStyle(body).backgroundColor);
    assert.equal(background, isChromium ? "rgb(20, 22, 26)" : "rgb(244, 245, 247)");
  },

  async "it works from a disk, with no server"(visitor) {
    await visitor.page.goto(pathToFileURL(resolve("dist/index.html")).href);
    await visitor.frameWith("ToadsAndFrogsPuzzle");
  },
};

for (const [name, launch] of Object.entries(LAUNCHERS)) {
  if (process.env.BROWSERS?.includes(name) === false) continue;
  const browser = await launch();
  for (const [title, scene] of Object.entries(SCENES)) {
    await test(`${name}: ${title}`, async (context) => {
      const visitor = await Visitor.arrive(browser, name, site);
      context.after(() => visitor.leave());
      await scene(visitor, name === "chromium");
    });
  }
  await browser.close();
}
