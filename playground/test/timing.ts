// `npm run bench`: how long a first visit takes up to the frogs' report, and how long the same check takes after that.

import { LAUNCHERS, serve, Visitor } from "./visitor";

const VISITS = 5;
const site = await serve();

for (const [name, launch] of Object.entries(LAUNCHERS)) {
  const browser = await launch();
  for (let visit = 0; visit < VISITS; visit++) {
    const visitor = await Visitor.arrive(browser, name, site);
    const seconds = await visitor.page.evaluate(() => (performance.now() / 1000).toFixed(2));
    await visitor.frameWith("ToadsAndFrogsPuzzle");
    await visitor.fill("[name=L]", "21\n");
    await visitor.page.waitForSelector("#status[data-status=holds]:not(.outdated)");
    console.log(`${name}: first result after ${seconds} s, then ${await visitor.read("#status")}`);
    await visitor.leave();
  }
  await browser.close();
}
