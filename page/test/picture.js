// Remakes the manual's picture of the page from a real run.

import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { binary, launch, repository } from "./browser.js";

async function remakePicture() {
  const scratch = mkdtempSync(join(tmpdir(), "riscal-sample-"));
  const file = join(scratch, "page.html");
  execFileSync(binary, ["check", "specs/frogs.txt", "-D", "L=21", "--html", file], { cwd: repository });
  const browser = await launch();
  const page = await browser.newPage();
  await page.goto(pathToFileURL(file).href);
  for (let step = 0; step < 9; step += 1) await page.keyboard.press("ArrowRight");
  const height = await page.$eval(".graph", (graph) => graph.getBoundingClientRect().bottom + 22);
  await page.screenshot({
    path: `${repository}/docs/images/page.webp`,
    quality: 75,
    clip: { x: 0, y: 0, width: 1160, height },
  });
  await browser.close();
  rmSync(scratch, { recursive: true });
}

await remakePicture();
