// Bar charts, and the figures of a search: states by depth, and transitions by action.

import { card, classes, grouped, html, picture, range, svg } from "./dom.js";
import { fitted } from "./layout.js";

const CHART = { widest: 640, base: 150, left: 64, leftOfResults: 90, right: 10, top: 12, bottom: 36, result: 17 };
const MOST_BARS = 200;
const DIGIT_WIDTH = 7.5;

/**
 * @typedef {object} Bar
 * @property {string} label
 * @property {number} value
 * @property {string} title
 * @property {string} [tone]
 * @property {string} [result] Each has a row of its own below the bars, so that colour is not the only cue.
 * @property {boolean} [isCurrent]
 * @property {() => void} [select]
 */

/**
 * @param {Bar[]} bars
 * @param {string} across
 * @param {string} up
 */
export function barChart(bars, across, up) {
  /** @type {HTMLElement} */
  const element = fitted("chart", (room) => {
    element.replaceChildren(drawBars(bars, across, up, Math.min(room, CHART.widest)));
  });
  return element;
}

/**
 * @param {Bar[]} bars
 * @param {string} across
 * @param {string} up
 * @param {number} width
 */
function drawBars(bars, across, up, width) {
  const { base, right, top } = CHART;
  const results = [...new Set(bars.flatMap(({ result }) => (result ? [result] : [])))];
  const rowOf = (/** @type {number} */ result) => base + 8 + result * CHART.result;
  const [left, foot] = results.length > 0 ? [CHART.leftOfResults, rowOf(results.length) - 4] : [CHART.left, base];
  const [slot, height] = [(width - left - right) / bars.length, foot + CHART.bottom];
  const highest = bars.reduce((most, bar) => Math.max(most, bar.value), 1);
  const level = (/** @type {number} */ value) => base - (value / highest) * (base - top);
  const longestLabel = bars.reduce((most, bar) => Math.max(most, bar.label.length), 1);
  const tickEvery = Math.ceil(((longestLabel + 1.5) * DIGIT_WIDTH) / slot);
  const rule = (/** @type {number} */ y, /** @type {string} */ caption) => [
    svg("line", { class: "rule", x1: left, x2: width - right, y1: y, y2: y }),
    svg("text", { class: "end", x: left - 6, y: y + 4 }, caption),
  ];
  const rules = [
    ...[...new Set([0, Math.round(highest / 2), highest])].flatMap((value) => rule(level(value), axisNumber(value))),
    ...results.flatMap((result, row) => rule(rowOf(row) + 6, result)),
  ];
  const drawn = bars.map((bar, position) => {
    const [x, y, thickness] = [left + (position + 0.5) * slot, level(bar.value), Math.min(Math.max(slot * 0.8, 1), 40)];
    const upright = { x: x - thickness / 2, width: thickness };
    return svg(
      "g",
      { class: `${classes({ bar: true, current: bar.isCurrent === true })} ${bar.tone ?? ""}`, click: bar.select },
      svg("title", {}, bar.title),
      svg("rect", { class: "column", x: x - slot / 2, y: 1, width: slot, height: foot + 19 }),
      svg("rect", { ...upright, y, height: Math.max(base - y, 1) }),
      bar.result && svg("rect", { class: "result", ...upright, y: rowOf(results.indexOf(bar.result)), height: 12 }),
    );
  });
  const captions = [
    svg("text", { x: (left + width) / 2, y: height - 3 }, across),
    svg("text", { transform: `translate(11 ${base / 2 + top / 2}) rotate(-90)` }, up),
  ];
  const ticks = bars.map(({ label }, position) => {
    const x = left + (position + 0.5) * slot;
    const fits = position % tickEvery === 0 && x + (label.length * DIGIT_WIDTH) / 2 <= width;
    return fits && svg("text", { x, y: foot + 15 }, label);
  });
  return picture(`${up} by ${across}`, width, height, rules, drawn, ticks, captions);
}

/** @param {number} value */
function axisNumber(value) {
  return value < 100_000 ? grouped(value) : value.toLocaleString("en-US", { notation: "compact" });
}

/**
 * Of very many depths, each bar has the largest of several.
 * @param {number[]} statesByDepth
 */
function depthChart(statesByDepth) {
  const span = Math.ceil(statesByDepth.length / MOST_BARS);
  const bars = range(0, Math.ceil(statesByDepth.length / span)).map((position) => {
    const depth = position * span;
    const value = Math.max(...statesByDepth.slice(depth, depth + span));
    const title = span > 1 ? `from depth ${depth}: up to ${grouped(value)}` : `depth ${depth}: ${grouped(value)}`;
    return { label: String(depth), value, title };
  });
  return barChart(bars, "depth", "states");
}

/** @param {[string, number][]} actions */
function actionChart(actions) {
  const max = actions.reduce((most, [, count]) => Math.max(most, count), 1);
  const rows = actions.map(([name, count]) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, name),
      html("td", {}, html("progress", { max, value: count, "aria-hidden": "true" })),
      html("td", { class: count ? "number" : "number incomplete" }, grouped(count)),
    ),
  );
  return html("table", { class: "actions" }, rows);
}

/** @param {Check} check */
export function figures({ statesByDepth = [], actions = [], status }) {
  const extent = status === "holds" ? "" : ", as far as the search came";
  const cards = [
    statesByDepth.length > 0 && card(`States by depth${extent}`, depthChart(statesByDepth)),
    actions.length > 0 && card(`Transitions by action${extent}`, actionChart(actions)),
  ];
  return cards.some(Boolean) && html("div", { class: "columns" }, cards);
}
