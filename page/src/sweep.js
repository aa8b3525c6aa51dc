// Several runs: where their results change in words, and a chart for each check.

import { barChart } from "./charts.js";
import { card, dropdown, html, prose, SIGNS } from "./dom.js";

/**
 * @param {PageData} data
 * @param {Place} place
 * @param {(change: Partial<Place>) => void} choose
 */
export function sweepCard({ runs, sweep }, place, choose) {
  const points = sweep.turningPoints.map(({ run, check, sentence }, number) => {
    const pressed = String(run === place.run && check === place.check);
    const attributes = { type: "button", id: `point-${number}`, "aria-pressed": pressed };
    return html("li", {}, html("button", { ...attributes, click: () => choose({ run, check }) }, prose(sentence)));
  });
  const checks = runs.find((run) => run.checks.length > 0)?.checks ?? [];
  const charts = checks.map(({ name, status }, check) => {
    if (status === "skipped") return null;
    const bars = runs.map((each, run) => ({
      ...resultBar(each, each.checks[check], sweep.varying),
      isCurrent: run === place.run && check === place.check,
      select: () => choose({ run, check }),
    }));
    const unit = runs.map((run) => run.checks[check]?.size?.unit).find(Boolean) ?? "size";
    return html("figure", {}, html("figcaption", {}, name), barChart(bars, sweep.varying.join(", "), unit));
  });
  const options = runs.map(({ setting, status }) => `${setting}: ${status}`);
  const chooser = dropdown("run", options, place.run, (run) => choose({ run }));
  return card(
    "Sweep",
    points.length > 0 && html("ul", { class: "turning-points" }, points),
    html("div", { class: "columns" }, charts),
    html("div", { class: "controls" }, chooser, html("span", { class: "faint" }, "Or click a run's column.")),
  );
}

/**
 * @param {Run} run
 * @param {Check | undefined} check A run that was rejected has none.
 * @param {string[]} varying
 */
function resultBar(run, check, varying) {
  const status = check?.status ?? run.status;
  const isReached = status === "holds" && check !== undefined && check.printtraces > 0;
  return {
    label: run.constants.flatMap(([name, value]) => (varying.includes(name) ? [value] : [])).join(","),
    value: check?.size?.count ?? 0,
    title: `${run.setting}: ${status}; ${check?.findings ?? run.reason}`,
    tone: isReached ? "reached" : status,
    result: isReached ? "★ printtrace" : `${SIGNS[status]} ${status}`,
  };
}
