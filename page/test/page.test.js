// Opens real reports from `file://`, in Chromium and in Firefox. The scenes are in `page/`, by subject.
//
// `BROWSERS=firefox` leaves Chromium out, and `SCREENSHOTS=DIR` saves a picture of each scene.

import assert from "node:assert/strict";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, describe, test } from "node:test";
import { pathToFileURL } from "node:url";
import { DESKTOP, launch, launchFirefox } from "./browser.js";
import "./page/keeping.js";
import "./page/messages.js";
import "./page/phone.js";
import { report, scenes, scratch } from "./page/scenes.js";
import "./page/states.js";
import "./page/steps.js";
import "./page/sweeps.js";

const LAUNCHERS = Object.entries({ chromium: launch, firefox: launchFirefox });

after(() => rmSync(scratch, { recursive: true }));

describe("the page", { concurrency: true }, () => {
  for (const [browser, start] of LAUNCHERS.filter(([name]) => process.env.BROWSERS?.includes(name) ?? true)) {
    describe(browser, { concurrency: false }, () => playScenes(browser, start));
  }
});

/**
 * One tab serves all scenes, as a new one takes longer than most of them. Any error, log line or request is a fault.
 * @param {string} browser
 * @param {typeof launch} start
 */
function playScenes(browser, start) {
  /** @type {import("puppeteer-core").Page} */
  let page;
  /** @type {string[]} */
  const faults = [];
  before(async () => {
    page = await (await start()).newPage();
    page.on("console", (message) => faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(String(error)));
    page.on("request", (request) => {
      const isOwn =
        request.url().startsWith(pathToFileURL(scratch).href) || /^(data:,|about:srcdoc)$/.test(request.url());
      if (!isOwn) faults.push(request.url());
    });
  });
  after(() => page.browser().close());
  for (const { name, command, inspect } of scenes) {
    test(name, async () => {
      const file = join(scratch, `${browser}-${name}.html`);
      writeFileSync(file, report(command));
      faults.length = 0;
      await page.setViewport(DESKTOP);
      await page.goto(pathToFileURL(file).href);
      assert.deepEqual(faults, []);
      await inspect(page, file);
      if (process.env.SCREENSHOTS) {
        await page.screenshot({ path: `${process.env.SCREENSHOTS}/${browser}-${name}.png`, fullPage: true });
      }
      assert.deepEqual(faults, []);
    });
  }
}
