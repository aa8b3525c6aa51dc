// The sequence diagram of a distributed system.

import assert from "node:assert/strict";
import { press, scene, texts } from "./scenes.js";

scene("protocol", "tests/fixtures/protocol.txt", async (page) => {
  assert.deepEqual(await texts(page, ".lane"), ["Server", "Client[0]", "Client[1]"]);
  assert.deepEqual((await texts(page, ".message title")).sort(), ["grant()", "grant()", "request(0)", "request(1)"]);
  await press(page, "ArrowRight");
  assert.equal((await texts(page, ".queue .changed")).length, 1);
});

/**
 * `Sender → Receiver: text` for each arrow, by the lanes nearest to its ends.
 * @param {import("puppeteer-core").Page} page
 */
function arrows(page) {
  return page.$$eval(".message path", (paths) => {
    const lanes = [...document.querySelectorAll(".lane")];
    const laneAt = (/** @type {DOMPoint} */ { x }) =>
      lanes.find((lane) => Math.abs(Number(lane.getAttribute("x")) - x) < 10)?.textContent;
    return paths.map((path) => {
      const [from, to] = [0, path.getTotalLength()].map((length) => laneAt(path.getPointAtLength(length)));
      return `${from} → ${to}: ${path.textContent}`;
    });
  });
}

scene("election", ["specs/leader-election.txt", "--find", "∀i:Id. Node[i].knows"], async (page) => {
  assert.deepEqual(await texts(page, ".lane"), ["Dealer", "Node[0]", "Node[1]", "Node[2]"]);
  const dealt = (await arrows(page)).filter((arrow) => arrow.includes("start"));
  assert.deepEqual(
    dealt.map((arrow) => arrow.split(":")[0]),
    ["Dealer → Node[0]", "Dealer → Node[1]", "Dealer → Node[2]"],
  );
});

scene("several inits", "tests/fixtures/relay.txt", async (page) => {
  assert.deepEqual(await arrows(page), [
    "Source[0] → Sink: add(1)",
    "Source[1] → Sink: add(2)",
    "Source[1] → Sink: add(2)",
    "Sink → Sink: wake()",
  ]);
  assert.deepEqual(await texts(page, ".message.waiting"), ["wake()"], "the action that fails takes its message");
  assert.deepEqual(await texts(page, ".event.fails"), ["✗ Sink.add(n=2)"]);
});
