// The page: a summary, and below it all that is known of the chosen check.
//
// The modules are joined into one and their imports dropped. So each import takes one line, and top-level names differ.

import { actionChart, depthChart, settingOf, sweepChart } from "./charts.js";
import { badge, card, classes, grouped, html, prose } from "./dom.js";
import { ExecutionStepper } from "./execution.js";
import { graphView } from "./graph.js";
import { listings, toned } from "./source.js";
import { Stepper } from "./stepper.js";
import { contractCards } from "./validation.js";

const MOST_DIAGNOSTICS = 50;

/** @type {PageData} */
const data = JSON.parse(document.getElementById("data")?.textContent ?? "");
const varying = (data.runs[0]?.constants ?? [])
  .filter(([, value], position) => data.runs.some((run) => run.constants[position]?.[1] !== value))
  .map(([name]) => name);
const chosen = mostTelling();
/** @type {Stepper | ExecutionStepper | undefined} */
let stepper;

/** The first failure, or else the first check with the most to show. */
function mostTelling() {
  const all = data.runs.flatMap((run, number) => run.checks.map((check, position) => ({ check, number, position })));
  const best =
    all.find(({ check }) => check.failure) ??
    all.find(({ check }) => check.traces.length > 0) ??
    all.find(({ check }) => check.status === "incomplete") ??
    all.find(({ check }) => check.status !== "skipped");
  return { run: best?.number ?? 0, check: best?.position ?? 0, trace: 0 };
}

/**
 * Draws the page again, and leaves the focus where it was.
 * @param {Partial<typeof chosen>} change
 */
function choose(change) {
  const focused = document.activeElement?.id;
  Object.assign(chosen, { trace: 0 }, change);
  render();
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

function render() {
  /** @type {Run | undefined} */
  const run = data.runs[chosen.run];
  const check = run?.checks[chosen.check];
  const trace = check?.traces[chosen.trace];
  const states = trace && new Stepper(trace, check.graph, check.traces.length > 1 && traceChooser(check));
  const call = check?.execution ? new ExecutionStepper(data, check.execution) : undefined;
  stepper = call ?? states;
  const cards = [
    data.runs.length > 1 && sweepCard(),
    run && checksCard(run),
    data.diagnostics.length > 0 && diagnosticsCard(),
    ...(call?.elements ?? []),
    check?.failure && failureCard(check, check.failure),
    ...(states?.elements ?? [check?.graph && card("State graph", graphView(check.graph, [], () => {}).element)]),
    check?.conditions && conditionsCard(check.name, check.conditions, run.scope),
    ...(check?.contract ? contractCards(check.name, check.contract) : []),
    check && figures(check),
    check?.output.length > 0 && outputCard(check),
    data.source !== "" && sourceCard(run, check),
  ];
  document.body.replaceChildren(pageHeader(run), html("main", {}, cards));
}

/** @param {Run | undefined} run */
function pageHeader(run) {
  const fixed = (run?.constants ?? []).filter(([name]) => !varying.includes(name));
  const constants = html("span", { class: "faint" }, fixed.map(([name, value]) => `${name} = ${value}`).join(", "));
  const theme = html("button", { type: "button", id: "theme", click: switchTheme }, "◐ Theme");
  return html("header", {}, html("h1", {}, data.file), badge(data.status), constants, theme);
}

function switchTheme() {
  const { style } = document.documentElement;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
}

/**
 * @param {string} id
 * @param {string[]} options
 * @param {number} selected
 * @param {(position: number) => void} select
 */
function dropdown(id, options, selected, select) {
  const items = options.map((text, position) => html("option", { selected: position === selected }, text));
  /** @type {HTMLSelectElement} */
  const element = html("select", { id, "aria-label": id, change: () => select(element.selectedIndex) }, items);
  return element;
}

/** @param {Check} check */
function traceChooser(check) {
  const titles = check.traces.map((trace) => `${trace.title}: ${trace.steps.length - 1} steps`);
  return dropdown("trace", titles, chosen.trace, (trace) => choose({ trace }));
}

function sweepCard() {
  const checks = data.runs.find((run) => run.checks.length > 0)?.checks ?? [];
  const charts = checks.map((check, position) => {
    if (check.status === "skipped") return null;
    const current = position === chosen.check ? chosen.run : -1;
    const chart = sweepChart(data.runs, position, varying, current, (run) => choose({ run, check: position }));
    return html("figure", {}, html("figcaption", {}, check.name), chart);
  });
  const runs = data.runs.map((run) => `${varying} = ${settingOf(run, varying)}: ${run.status}`);
  const legend = html("span", { class: "faint" }, "★ reaches a printtrace · ✗ fails · ? incomplete · – excluded");
  const chooser = dropdown("run", runs, chosen.run, (run) => choose({ run }));
  return card("Sweep", html("div", { class: "columns" }, charts), html("div", { class: "controls" }, chooser, legend));
}

/** @param {Run} run */
function checksCard(run) {
  const title = varying.length > 0 ? `Checks with ${varying} = ${settingOf(run, varying)}` : "Checks";
  if (run.reason !== null) return card(title, html("p", {}, badge(run.status), " ", prose(run.reason)));
  const rows = run.checks.map((check, position) => {
    if (check.status === "skipped") return null;
    const current = position === chosen.check;
    const name = html(
      "button",
      { type: "button", id: `check-${position}`, "aria-pressed": String(current) },
      check.name,
    );
    const fallback =
      check.fallback && html("div", { class: "faint" }, "On the tree evaluator: ", prose(check.fallback));
    return html(
      "tr",
      { class: classes({ current }), click: () => choose({ check: position }) },
      html("td", {}, badge(check.status)),
      html("th", { scope: "row" }, name, " ", check.kind !== check.name && html("small", {}, check.kind)),
      html("td", {}, prose(check.findings), fallback),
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
function conditionsCard(subject, conditions, scope) {
  const rows = conditions.map(({ name, status, lines, reason, methods, formulas }) => {
    const why = reason && html("div", { class: "faint" }, prose(reason));
    const shown = formulas.map((formula) => html("pre", { tabindex: 0 }, formula));
    return html(
      "tr",
      {},
      html("td", {}, badge(status)),
      html("td", { class: "faint" }, lines),
      html("td", {}, prose(name), why, shown),
      html("td", { class: "faint" }, methods),
    );
  });
  const note = html("p", { class: "faint" }, scope);
  return card(`Conditions of ${subject}`, html("table", { class: "conditions" }, rows), note);
}

function diagnosticsCard() {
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
 * @param {Check} check
 * @param {Failure} failure
 */
function failureCard(check, failure) {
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
function figures({ statesByDepth = [], actions = [], status }) {
  const extent = status === "holds" ? "" : ", as far as the search came";
  const cards = [
    statesByDepth.length > 0 && card(`States by depth${extent}`, depthChart(statesByDepth)),
    actions.length > 0 && card(`Transitions by action${extent}`, actionChart(actions)),
  ];
  return cards.some(Boolean) && html("div", { class: "columns" }, cards);
}

/** @param {Check} check */
function outputCard({ output, outputLeftOut }) {
  const rest = outputLeftOut > 0 && html("p", { class: "faint" }, `… and ${grouped(outputLeftOut)} more lines`);
  return card("Output", html("pre", { tabindex: 0 }, output.join("\n")), rest);
}

/**
 * @param {Run | undefined} run
 * @param {Check | undefined} check
 */
function sourceCard(run, check) {
  const marks = [
    ...failureMarks(check?.failure),
    ...data.diagnostics.slice(0, MOST_DIAGNOSTICS).flatMap(({ marks, severity }) => toned(marks, severity)),
    ...toned(run?.neverRan ?? [], "unused"),
  ];
  const covered = run?.coverage && html("p", { class: "faint" }, run.coverage);
  return card("Source", covered, listings(data, marks));
}

document.addEventListener("keydown", (event) => {
  const ownsKeys = event.target instanceof Element && event.target.matches("select, input, pre, .listing");
  const modified = event.altKey || event.ctrlKey || event.metaKey;
  if (!ownsKeys && !modified && stepper?.controls.press(event.key)) event.preventDefault();
});

render();
