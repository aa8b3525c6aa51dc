// The expressions of `--show`, as a table of steps.

import { classes, html } from "./dom.js";
import { Excerpt } from "./excerpt.js";

const TABLED_STEPS = 15;

/**
 * @param {Trace} trace
 * @param {(step: number) => void} go
 * @returns {StepView}
 */
export function columnsView({ columns, steps }, go) {
  const headings = ["", "action", ...columns].map((heading) => html("th", { scope: "col" }, heading));
  const body = html("tbody");
  let current = 0;
  const row = (/** @type {number} */ step) => {
    const { action, shown, isUnfinished } = steps[step];
    const before = steps[Math.max(0, step - 1)].shown;
    const cells = isUnfinished
      ? [html("td", { class: "fails", colspan: columns.length }, "✗ fails")]
      : shown.map((text, column) => html("td", { class: classes({ touched: text !== before[column] }) }, text));
    const attributes = { class: classes({ current: step === current }), click: () => go(step) };
    return html("tr", attributes, html("td", { class: "faint number" }, String(step)), html("td", {}, action), cells);
  };
  /** @type {Excerpt} */
  const excerpt = new Excerpt(steps.length, TABLED_STEPS, () => body.replaceChildren(...excerpt.steps.map(row)));
  const table = html("table", { class: "shown" }, html("thead", {}, html("tr", {}, headings)), body);
  return {
    element: excerpt.around(html("div", { class: "wide" }, table)),
    show(step) {
      current = step;
      excerpt.reveal(step);
    },
  };
}
