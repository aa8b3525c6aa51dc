// Bar charts: states by depth, transitions by action, and a sweep against its constant.

import { grouped, html, picture, range, svg } from "./dom.js";

const CHART = { width: 520, height: 190, left: 64, right: 8, top: 18, bottom: 36 };
const MOST_BARS = 200;
const MOST_TICKS = 16;

/**
 * @typedef {object} Bar
 * @property {string} label
 * @property {number} value
 * @property {string} title
 * @property {string} [tone]
 * @property {string} [sign] Stands over the bar, so that colour is not the only cue.
 * @property {() => void} [select]
 */

/**
 * @param {Bar[]} bars
 * @param {string} across
 * @param {string} up
 */
function barChart(bars, across, up) {
  const { width, height, left, right, top, bottom } = CHART;
  const highest = bars.reduce((most, bar) => Math.max(most, bar.value), 1);
  const [slot, base] = [(width - left - right) / bars.length, height - bottom];
  const level = (/** @type {number} */ value) => base - (value / highest) * (base - top);
  const longestLabel = bars.reduce((most, bar) => Math.max(most, bar.label.length), 3);
  const tickEvery = Math.ceil((bars.length / MOST_TICKS) * (longestLabel / 3));
  const rules = [...new Set([0, Math.round(highest / 2), highest])].flatMap((value) => [
    svg("line", { class: "rule", x1: left, x2: width - right, y1: level(value), y2: level(value) }),
    svg("text", { class: "end", x: left - 6, y: level(value) + 4 }, axisNumber(value)),
  ]);
  const drawn = bars.map((bar, position) => {
    const [x, y, thickness] = [left + (position + 0.5) * slot, level(bar.value), Math.min(slot * 0.8, 40)];
    return svg(
      "g",
      { class: `bar ${bar.tone ?? ""}`, click: bar.select },
      svg("title", {}, bar.title),
      svg("rect", { x: x - thickness / 2, y, width: thickness, height: Math.max(base - y, 1) }),
      slot >= 10 && svg("text", { x, y: y - 4 }, bar.sign),
      position % tickEvery === 0 && svg("text", { x, y: base + 15 }, bar.label),
    );
  });
  const captions = [
    svg("text", { x: (left + width) / 2, y: height - 3 }, across),
    svg("text", { transform: `translate(11 ${base / 2 + top / 2}) rotate(-90)` }, up),
  ];
  return picture(`${up} by ${across}`, width, height, rules, drawn, captions);
}

/** @param {number} value */
function axisNumber(value) {
  return value < 100_000 ? grouped(value) : value.toLocaleString("en-US", { notation: "compact" });
}

/**
 * Of very many depths, each bar has the largest of several.
 * @param {number[]} statesByDepth
 */
export function depthChart(statesByDepth) {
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
export function actionChart(actions) {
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

/**
 * The size and result of one check in each run.
 * @param {Run[]} runs
 * @param {number} position The check's place in a run.
 * @param {string[]} varying
 * @param {number} current
 * @param {(run: number) => void} select
 */
export function sweepChart(runs, position, varying, current, select) {
  const bars = runs.map((run, number) => {
    /** @type {Check | undefined} */
    const check = run.checks[position];
    const status = check?.status ?? run.status;
    const reached = status === "holds" && check?.printtraces > 0;
    const signs = { holds: reached ? "★" : "", fails: "✗", error: "✗", incomplete: "?", skipped: "", excluded: "–" };
    const label = settingOf(run, varying);
    return {
      label,
      value: check?.size?.count ?? 0,
      title: `${varying} = ${label}: ${status}; ${check?.findings ?? run.reason}`,
      tone: `${reached ? "reached" : status} ${number === current ? "current" : ""}`,
      sign: signs[status],
      select: () => select(number),
    };
  });
  const unit = runs.map((run) => run.checks[position]?.size?.unit).find(Boolean) ?? "size";
  return barChart(bars, varying.join(", "), unit);
}

/**
 * @param {Run} run
 * @param {string[]} varying
 */
export function settingOf(run, varying) {
  return run.constants.flatMap(([name, value]) => (varying.includes(name) ? [value] : [])).join(",");
}
