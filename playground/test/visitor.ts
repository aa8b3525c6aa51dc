// A reader at the built site, in a real browser. `SCREENSHOTS` names a folder for pictures of what they see.

import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { delimiter, extname, join } from "node:path";
import puppeteer, { type Browser, type Page } from "puppeteer-core";

const TYPES: Record<string, string> = { ".html": "text/html", ".css": "text/css", ".js": "text/javascript" };

/** The plainest web space: `dist/` in a folder, with no header of note. */
export async function serve() {
  const server = createServer(({ url = "" }, response) => {
    const file = join("dist", /^\/course\/([\w.]+)$/.exec(url)?.[1] ?? "index.html");
    response.setHeader("Content-Type", TYPES[extname(file)] ?? "text/plain").end(readFileSync(file));
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${String((server.address() as AddressInfo).port)}/course/`;
}

function find(setting: string, ...names: string[]) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = process.env[setting] ?? names.flatMap((name) => folders.map((at) => join(at, name))).find(existsSync);
  assert.ok(found, `${names.join(" or ")} is not on the PATH, and ${setting} is not set`);
  return found;
}

export const LAUNCHERS = {
  chromium: () =>
    puppeteer.launch({
      executablePath: find("CHROMIUM", "chromium"),
      // As root, Chromium does not start with its sandbox.
      args: ["--disable-gpu", "--disable-quic", "--disable-component-update"].concat(
        process.getuid?.() === 0 ? ["--no-sandbox"] : [],
      ),
      pipe: true,
    }),
  firefox: () => puppeteer.launch({ browser: "firefox", executablePath: find("FIREFOX", "firefox-esr", "firefox") }),
};

export class Visitor {
  /** What the page has thrown, and what it has asked of anywhere but the site. */
  readonly faults: string[] = [];

  private constructor(
    readonly page: Page,
    private readonly name: string,
  ) {}

  /** One who has never been here. */
  static async arrive(browser: Browser, name: string, site: string) {
    const visitor = new Visitor(await (await browser.createBrowserContext()).newPage(), name);
    const { page, faults } = visitor;
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("request", (request) => {
      if (/^(https?|wss?):/.test(request.url()) && !request.url().startsWith(site)) faults.push(request.url());
    });
    await page.setViewport({ width: 1360, height: 860 });
    await page.goto(site);
    await visitor.sees("#status", "check: holds");
    return visitor;
  }

  async leave() {
    await this.page.browserContext().close();
    // Firefox logs this of a worker that is ended in the middle of its work.
    assert.deepEqual(
      this.faults.filter((fault) => fault !== "Error: uncaught exception: undefined"),
      [],
    );
  }

  async sees(selector: string, words: string) {
    const isThere = (at: string, text: string) => document.querySelector(at)?.textContent.includes(text);
    await this.page.waitForFunction(isThere, { polling: 20 }, selector, words).catch(async () => {
      assert.fail(`${selector} lacks “${words}”: ${String(await this.read(selector).catch(() => null))}`);
    });
  }

  read(selector: string) {
    return this.page.$eval(selector, (found) => (found as HTMLElement).innerText);
  }

  /** The frame of the report or the game, once it shows these words. */
  async frameWith(words: string) {
    const frame = await (await this.page.waitForSelector("#result:not([inert]) iframe"))?.contentFrame();
    assert.ok(frame);
    await frame.waitForFunction((text) => document.querySelector("body")?.innerText.includes(text), {}, words);
    return frame;
  }

  /** Starts a new text. */
  async write(text: string) {
    await this.page.click("#new");
    await this.page.keyboard.type(text);
  }

  async fill(selector: string, text: string) {
    await this.page.focus(selector);
    await this.control("a");
    await this.page.keyboard.type(text);
  }

  async control(key: "a" | "z" | "." | "End" | "Enter") {
    await this.page.keyboard.down("Control");
    await this.page.keyboard.press(key);
    await this.page.keyboard.up("Control");
  }

  async picture(scene: string) {
    const folder = process.env.SCREENSHOTS;
    if (folder) await this.page.screenshot({ path: `${folder}/${this.name}-${scene}.png` });
  }
}
