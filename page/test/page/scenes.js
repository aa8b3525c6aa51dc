// A scene is a report, and what a reader does with it and sees. `../page.test.js` plays each in every browser.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { binary, repository } from "../browser.js";

/** @typedef {import("puppeteer-core").Page} Page */
/** @typedef {(page: Page, file: string) => Promise<void>} Inspection */

export const PHONE = { width: 390, height: 800 };

/** @type {{name: string, command: string | string[], inspect: Inspection}[]} */
export const scenes = [];
export const scratch = mkdtempSync(join(tmpdir(), "riscal-page-"));
/** @type {Map<string, string>} */
const reports = new Map();

/**
 * @param {string} name
 * @param {string | string[]} command As for `report`.
 * @param {Inspection} inspect
 */
export function scene(name, command, inspect) {
  scenes.push({ name, command, inspect });
}

/**
 * The page that a command writes.
 * @param {string | string[]} command What follows `check`, unless it starts with `prove` or `validate`.
 */
export function report(command) {
  const words = typeof command === "string" ? command.split(" ") : command;
  const known = reports.get(String(words));
  if (known) return known;
  const file = join(scratch, "report.html");
  const check = ["prove", "validate"].includes(words[0]) ? [] : ["check"];
  const { stderr } = spawnSync(binary, [...check, ...words, "--html", file], { cwd: repository });
  if (!existsSync(file)) throw new Error(`no page was written: ${stderr}`);
  const text = readFileSync(file, "utf8");
  rmSync(file);
  reports.set(String(words), text);
  return text;
}

/**
 * @param {Page} page
 * @param {string} selector
 */
export function texts(page, selector) {
  return page.$$eval(selector, (elements) => elements.map((element) => element.textContent));
}

/**
 * @param {Page} page
 * @param {import("puppeteer-core").KeyInput[]} keys
 */
export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/**
 * Scrolls to the `position`th element that `selector` picks, and tells where it is in the window.
 * @param {Page} page
 * @param {string} selector
 * @param {number} position
 */
export function centre(page, selector, position) {
  return page.$$eval(
    selector,
    (elements, wanted) => {
      elements[wanted].scrollIntoView({ block: "nearest" });
      const { left, right, top, bottom } = elements[wanted].getBoundingClientRect();
      return { x: (left + right) / 2, y: (top + bottom) / 2, top, bottom };
    },
    position,
  );
}
