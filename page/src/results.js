// The cards that only tell: the checks of a run, a failure, a proof, and the source.

import { badge, card, classes, grouped, html, prose } from "./dom.js";
import { listings, toned } from "./source.js";

const MOST_DIAGNOSTICS = 50;

/**
 * @param {Run} run
 * @param {number} chosen
 * @param {(position: number) => void} select
 */
export function checksCard(run, chosen, select) {
  const title = run.setting ? `Checks with ${run.setting}` : "Checks";
  if (run.reason !== null) return card(title, html("p", {}, badge(run.status), " ", prose(run.reason)));
  const rows = run.checks.map((check, position) => {
    if (check.status === "skipped") return null;
    const current = position === chosen;
    const name = html(
      "button",
      { type: "button", id: `check-${position}`, "aria-pressed": String(current) },
      check.name,
    );
    const fallback =
      check.fallback && html("div", { class: "faint" }, "On the tree evaluator: ", prose(check.fallback));
    return html(
      "tr",
      { class: classes({ current }), click: () => select(position) },
      html("td", {}, badge(check.status)),
      html("th", { scope: "row" }, name, " ", check.kind !== check.name && html("small", {}, check.kind)),
      html("td", { class: "findings" }, prose(check.findings), fallback),
      html("td", { class: "faint number" }, check.time),
    );
  });
  const skipped = run.checks
    .filter((check) => check.status === "skipped" && !check.isHelper)
    .map((check) => check.name);
  const note =
    skipped.length > 0 && html("p", { class: "faint" }, prose(`No \`ensures\`, so not checked: ${skipped.join(", ")}`));
  return card(title, html("table", { class: "checks" }, rows), note);
}

/**
 * @param {string} subject
 * @param {Condition[]} conditions
 * @param {string | null} scope
 */
export function conditionsCard(subject, conditions, scope) {
  const rows = conditions.map(({ name, status, lines, reason, methods, formulas }) => {
    const why = reason && html("div", { class: "faint" }, prose(reason));
    const shown = formulas.map((formula) => html("pre", { tabindex: 0 }, formula));
    return html(
      "tr",
      {},
      html("td", {}, badge(status)),
      html("td", { class: "faint" }, lines),
      html("td", { class: "findings" }, prose(name), why, shown),
      html("td", { class: "faint" }, methods),
    );
  });
  const note = html("p", { class: "faint" }, scope);
  return card(`Conditions of ${subject}`, html("table", { class: "conditions" }, rows), note);
}

/** @param {PageData} data */
export function diagnosticsCard(data) {
  const entries = data.diagnostics
    .slice(0, MOST_DIAGNOSTICS)
    .flatMap(({ severity, code, message, marks, help }) => [
      html("p", {}, html("strong", { class: severity }, `${severity}[${code}] `), prose(message)),
      ...(marks.length > 0 ? listings(data, toned(marks, severity), 0) : []),
      help && html("p", { class: "faint" }, prose(help)),
    ]);
  const rest = data.diagnostics.length - MOST_DIAGNOSTICS;
  return card("Diagnostics", entries, rest > 0 && html("p", { class: "faint" }, `… and ${grouped(rest)} more`));
}

/** @param {Failure | undefined} failure */
function failureMarks(failure) {
  return (failure?.marks ?? []).flatMap((mark, position) => toned([mark], position === 0 ? "error" : "note"));
}

/**
 * @param {PageData} data
 * @param {Check} check
 * @param {Failure} failure
 */
export function failureCard(data, check, failure) {
  const details = failure.rerun
    ? [...failure.details, /** @type {const} */ (["rerun", [failure.rerun]])]
    : failure.details;
  const rows = details.flatMap(([caption, items]) => [html("dt", {}, caption), html("dd", {}, items.join(",  "))]);
  return card(
    `Why ${check.name} fails`,
    html("p", { class: "headline" }, prose(failure.headline)),
    failure.marks.length > 0 && listings(data, failureMarks(failure), 1),
    html("dl", { class: "details" }, rows),
    failure.hints.map((hint) => html("p", {}, prose(hint))),
  );
}

/** @param {Check} check */
export function omissionsCard({ omissions }) {
  const sentences = omissions.map((sentence) => html("p", { class: "omission" }, prose(sentence)));
  return sentences.length > 0 && card("Not on this page", sentences);
}

/**
 * @param {PageData} data
 * @param {Run | undefined} run
 * @param {Check | undefined} check
 */
export function sourceCard(data, run, check) {
  const marks = [
    ...failureMarks(check?.failure),
    ...data.diagnostics.slice(0, MOST_DIAGNOSTICS).flatMap(({ marks, severity }) => toned(marks, severity)),
    ...toned(run?.neverRan ?? [], "unused"),
  ];
  const covered = run?.coverage && html("p", { class: "faint" }, run.coverage);
  return card("Source", covered, listings(data, marks));
}
