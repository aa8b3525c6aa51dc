// How states, graphs and the text of a specification are drawn.

import assert from "node:assert/strict";
import { press, scene, texts } from "./scenes.js";

scene("frogs", "specs/frogs.txt -D L=21", async (page) => {
  const strip = async () => (await texts(page, ".strip .cell")).join(" ");
  assert.equal(await strip(), "toad toad toad none none frog frog frog");
  await press(page, "End");
  assert.equal(await strip(), "frog frog frog none none toad toad toad");
  await press(page, "Home", "ArrowRight", "ArrowRight", "ArrowLeft");
  assert.deepEqual(await texts(page, "output"), ["step 1 of 21"]);
  assert.equal((await texts(page, ".strip .changed")).length, 2);
  assert.equal((await texts(page, ".graph .node")).length, 413);
  assert.equal((await texts(page, ".graph .edge.taken")).length, 21);
});

scene("coverage", "specs/frogs.txt -D L=1 --coverage ToadsAndFrogsPuzzle", async (page) => {
  assert.equal((await texts(page, ".graph .node")).length, 3);
  assert.ok((await texts(page, "mark.unused")).length > 0);
});

scene("hunter", "specs/hunter.hrf --max-states 1000", async (page) => {
  assert.equal((await texts(page, ".grid .cell")).length, 15);
  await press(page, "ArrowRight", "ArrowRight");
  assert.deepEqual((await texts(page, ".grid .changed")).sort(), ["", "knight"]);
});

scene("shapes", "tests/fixtures/shapes.txt -D N=10000", async (page) => {
  await press(page, "End", "ArrowLeft");
  assert.deepEqual(await texts(page, "output"), ["step 9,999 of 10,000"]);
  assert.deepEqual(await texts(page, ".grid .changed"), ["9"]);
  assert.ok((await texts(page, ".cell")).includes("9007199254740993"));
  assert.ok((await texts(page, "body *")).length < 2000, "a long trace is not all in the document");
});

scene("mail", "tests/fixtures/mail.txt", async (page) => {
  const answer = "⟨kind:Kind!answer, sender:1, receiver:0, sequenceNumber:2, isUrgent:false⟩";
  await press(page, "ArrowRight", "ArrowRight");
  assert.equal((await texts(page, ".stage .changes li")).at(-1), `net: -m +${answer}`);
  assert.match((await texts(page, "del.cell"))[0] ?? "", /^⟨kind:request, sender:0/);
  await press(page, "End");
  assert.deepEqual(await texts(page, ".set .changed"), [answer], "a bag is drawn as what it holds");
  assert.ok((await texts(page, "p.faint")).includes("No ensures, so not checked: forgotten"));
});

scene("queues", "tests/fixtures/queues.txt", async (page) => {
  await press(page, "End");
  assert.deepEqual(await texts(page, "output"), ["step 5 of 5"], "the step that breaks the clause is shown too");
  assert.deepEqual(await texts(page, ".queue del"), ["1", "task(priority:2, attempts:0)"]);
});

scene("hostile", "tests/fixtures/hostile.txt", async (page) => {
  assert.match((await texts(page, "h2 + pre"))[0] ?? "", /^<\/script><!-- ]]> & <b>"q"<\/b> \\/);
  assert.deepEqual(await texts(page, "img, b"), []);
});

scene("broken", "tests/fixtures/lock.txt", async (page) => {
  assert.deepEqual(await texts(page, "strong.error"), ["error[missing-constant] "]);
  assert.ok((await texts(page, "h2 + p + .listing mark")).length > 0);
});

scene("names", "tests/fixtures/lock.txt -D N=2", async (page) => {
  assert.deepEqual(await texts(page, ".details dd"), [
    "pc[i] is inside,  pc[j] is inside,  pc = [inside,inside],  inside = 2",
  ]);
});

scene("names without a trace", "tests/fixtures/lock.txt -D N=1", async (page) => {
  await page.click(".graph .node:nth-of-type(3)");
  assert.deepEqual(await texts(page, ".reading"), ["pc = [inside]\nbusy = true"]);
  assert.deepEqual(await texts(page, ".omission"), []);
});

scene("large graph", "tests/fixtures/lock.txt -D N=9 --search explicit", async (page) => {
  assert.deepEqual(await texts(page, ".omission"), ["The state graph is left out: it has more than 500 states."]);
});

scene("symmetry", "tests/fixtures/seats.txt --symmetry Guest", async (page) => {
  assert.match((await texts(page, ".omission"))[0] ?? "", /^The state graph is left out: with --symmetry,/);
});

scene("unfinished graph", "tests/fixtures/shapes.txt -D N=1000 --max-states 10", async (page) => {
  assert.deepEqual(await texts(page, ".omission"), ["The state graph is left out: the search did not finish."]);
});

scene("many printtraces", "tests/fixtures/late.txt -D N=80 Reaches", async (page) => {
  assert.equal((await texts(page, "#trace option")).length, 20);
  assert.match((await texts(page, ".omission"))[0] ?? "", /^Of 26 printtraces, only the first 20 have their traces/);
});
