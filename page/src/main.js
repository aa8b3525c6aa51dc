// The page: a summary, and below it all that is known of the chosen check.
//
// The modules are joined into one and their imports dropped. So each import takes one line, and top-level names differ.
// Only `#report` is drawn. The data and this script stay in the document, so a copy saved from the browser works too.

import { figures } from "./charts.js";
import { badge, card, counted, dropdown, html } from "./dom.js";
import { ExecutionStepper } from "./execution.js";
import { graphView } from "./graph.js";
import { fit } from "./layout.js";
import { Bookmark } from "./place.js";
import { checksCard, conditionsCard, diagnosticsCard, failureCard, omissionsCard, sourceCard } from "./results.js";
import { outputCard } from "./source.js";
import { Stepper } from "./stepper.js";
import { sweepCard } from "./sweep.js";
import { restoreTheme, themeButton } from "./theme.js";
import { contractCards } from "./validation.js";

/** @type {PageData} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const bookmark = new Bookmark(data);
let chosen = bookmark.recall();
/** @type {import("./controls.js").Controls | undefined} */
let controls;

/** @param {Partial<Place>} change */
function choose(change) {
  chosen = { run: chosen.run, check: chosen.check, trace: 0, ...change };
  bookmark.keep(chosen, false);
  render();
}

/** Draws the page again, and leaves the focus and the scrolling as they were. */
function render() {
  const [focused, scrolled] = [document.activeElement?.id, scrollY];
  /** @type {Run | undefined} */
  const run = data.runs[chosen.run];
  const check = run?.checks[chosen.check];
  const trace = check?.traces[chosen.trace];
  const states = trace && new Stepper(trace, check.graph, check.traces.length > 1 && traceChooser(check));
  const call = check?.execution ? new ExecutionStepper(data, check.execution) : undefined;
  const cards = [
    data.runs.length > 1 && sweepCard(data, chosen, choose),
    run && checksCard(run, chosen.check, (position) => choose({ check: position })),
    data.diagnostics.length > 0 && diagnosticsCard(data),
    ...(call?.elements ?? []),
    check?.failure && failureCard(data, check, check.failure),
    ...(states?.elements ?? [check?.graph && card("State graph", graphView(check.graph, [], () => {}).element)]),
    check && omissionsCard(check),
    check?.conditions && conditionsCard(check.name, check.conditions, run.scope),
    ...(check?.contract ? contractCards(check.name, check.contract) : []),
    check && figures(check),
    check?.output.length > 0 && outputCard(check),
    data.source !== "" && sourceCard(data, run, check),
  ];
  document.getElementById("report")?.replaceChildren(pageHeader(run), html("main", {}, cards));
  fit();
  controls = (call ?? states)?.controls;
  if (chosen.step !== undefined) controls?.go(chosen.step);
  controls?.onStep((step) => bookmark.keep({ ...chosen, step }, true));
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  if (scrolled > 0) scrollTo(scrollX, scrolled);
}

/** @param {Run | undefined} run */
function pageHeader(run) {
  const fixed = (run?.constants ?? []).filter(([name]) => !data.sweep.varying.includes(name));
  const constants = html("span", { class: "faint" }, fixed.map(([name, value]) => `${name} = ${value}`).join(", "));
  return html("header", {}, html("h1", {}, data.file), badge(data.status), constants, themeButton());
}

/** @param {Check} check */
function traceChooser(check) {
  const titles = check.traces.map(({ title, steps }) => `${title}: ${counted(steps.length - 1, "step")}`);
  return dropdown("trace", titles, chosen.trace, (trace) => choose({ trace }));
}

document.addEventListener("keydown", (event) => {
  const ownsKeys = event.target instanceof Element && event.target.matches("select, input, pre, .listing");
  const modified = event.altKey || event.ctrlKey || event.metaKey;
  if (!ownsKeys && !modified && controls?.press(event.key)) event.preventDefault();
});
addEventListener("resize", fit);
addEventListener("hashchange", () => choose(bookmark.recall()));

restoreTheme();
render();
