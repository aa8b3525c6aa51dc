// Steps through a trace.

import { columnsView } from "./columns.js";
import { Controls } from "./controls.js";
import { card, classes, html, prose } from "./dom.js";
import { graphView } from "./graph.js";
import { SequenceView } from "./sequence.js";
import { drawState } from "./values.js";

/**
 * The whole state after each step. Values that a step leaves alone are shared.
 * @param {Step[]} steps
 */
function statesOf(steps) {
  /** @type {Map<string, Drawn>} */
  let state = new Map();
  return steps.map((step) => {
    state = new Map([...state, ...step.updates]);
    return state;
  });
}

export class Stepper {
  /**
   * @param {Trace} trace
   * @param {Graph | undefined} graph
   * @param {Node | false} chooser Picks another trace of the same check.
   */
  constructor(trace, graph, chooser) {
    this.trace = trace;
    this.states = statesOf(trace.steps);
    this.last = trace.steps.length - 1;
    this.loop = trace.loop;
    this.listed = 15;
    /** @type {Controls} */
    this.controls = new Controls(this, chooser);
    this.state = html("div", { class: "stage" });
    const go = (/** @type {number} */ step) => this.controls.go(step);
    const sequence = trace.sequence && new SequenceView(trace, trace.sequence, go);
    const map = graph && graphView(graph, trace.path ?? [], go);
    const columns = trace.columns.length > 0 && columnsView(trace, go);
    /** @type {StepView[]} */
    this.views = [columns, sequence, map].flatMap((view) => (view ? [view] : []));
    const goal = trace.goal && html("p", { class: "goal" }, prose(`In this run, ${trace.goal}.`));
    const lasso = trace.continuation && html("p", { class: "lasso" }, `↻ This run never ends: ${trace.continuation}.`);
    this.elements = [
      card(
        chooser ? "Traces" : trace.title,
        this.controls.element,
        lasso,
        goal,
        html(
          "div",
          { class: classes({ stepper: !columns, tabled: !!columns }) },
          columns ? columns.element : this.controls.list,
          this.state,
        ),
      ),
      sequence && card("Messages", sequence.element),
      map && card("State graph", map.element),
    ];
    go(0);
  }

  /** @param {number} step */
  show(step) {
    const { steps, fault, valueNames } = this.trace;
    const { action, changes, isUnfinished } = steps[step];
    const name = html("code", {}, action);
    const when = step === 0 ? " fails, so there is no state" : " fails. It starts in this state";
    const listed = changes.map((change) => html("li", {}, change));
    const parts = [
      isUnfinished ? html("h3", {}, name, when) : html("h3", {}, "After ", name),
      fault && step === this.last && html("p", { class: "headline" }, "✗ ", prose(fault)),
      drawState(this.states[step], this.states[Math.max(0, step - 1)], valueNames),
      changes.length > 0 && html("ul", { class: "changes" }, listed),
    ];
    this.state.replaceChildren(...parts.flatMap((part) => (part ? [part] : [])));
    for (const view of this.views) view.show(step);
  }

  /**
   * @param {number} step
   * @returns {HTMLElement}
   */
  row(step) {
    const { steps, loop, fault } = this.trace;
    const { action, changes, isUnfinished } = steps[step];
    const title = [action, ...changes].join("\n");
    const button = this.controls.button(step, title, [
      html("span", { class: "faint number" }, String(step)),
      fault !== undefined && step === this.last && html("strong", { class: "fails" }, isUnfinished ? "✗ fails" : "✗"),
      html("code", {}, action),
      html(
        "span",
        { class: "faint changes" },
        changes.map((change) => html("span", {}, change)),
      ),
    ]);
    const cycle = loop !== null && step >= loop;
    return html("li", { class: classes({ cycle, opens: step === loop, closes: cycle && step === this.last }) }, button);
  }
}
