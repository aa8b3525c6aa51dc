// Starts the browsers on the PATH, or those that `CHROMIUM` and `FIREFOX` name.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import puppeteer from "puppeteer-core";

export const repository = fileURLToPath(new URL("../..", import.meta.url));
export const binary = process.env.RISCAL_BINARY ?? "target/release/riscal-rs";

export const DESKTOP = { width: 1160, height: 800 };

/** @param {string[]} names */
function onPath(...names) {
  const directories = (process.env.PATH ?? "").split(delimiter);
  return names.flatMap((name) => directories.map((directory) => join(directory, name))).find(existsSync);
}

export function launchFirefox() {
  const executablePath = process.env.FIREFOX ?? onPath("firefox-esr", "firefox");
  return puppeteer.launch({ browser: "firefox", executablePath, defaultViewport: DESKTOP });
}

/** Chromium. */
export function launch() {
  // As root, Chromium does not start with its sandbox.
  const asRoot = process.getuid?.() === 0 ? ["--no-sandbox"] : [];
  return puppeteer.launch({
    executablePath: process.env.CHROMIUM ?? onPath("chromium"),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      ...asRoot,
    ],
    pipe: true,
    defaultViewport: DESKTOP,
  });
}
