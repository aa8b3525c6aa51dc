// Steps through the run of a failing input: its events as a tree, and for each the place and the variables.

import { Controls } from "./controls.js";
import { card, grouped, html, prose } from "./dom.js";
import { listings, toned } from "./source.js";
import { drawState } from "./values.js";

/** In the list, relative to its shallowest event. */
const DEEPEST_INDENT = 10;
const MOST_ANCESTORS = 4;

export class ExecutionStepper {
  /**
   * It starts at the end, where the run fails.
   * @param {PageData} texts
   * @param {Execution} execution
   */
  constructor(texts, execution) {
    this.texts = texts;
    this.execution = execution;
    this.last = execution.events.length - 1;
    /** @type {number | null} */
    this.loop = null;
    this.listed = 17;
    /** @type {Controls} */
    this.controls = new Controls(this, false);
    this.stage = html("div", { class: "stage" });
    const notes = execution.notes.map((note) => html("p", { class: "faint" }, prose(note)));
    const panes = html("div", { class: "stepper execution" }, this.controls.list, this.stage);
    this.elements = [card("The run, step by step", this.controls.element, panes, notes)];
    this.controls.go(this.last);
  }

  /**
   * @param {number} step
   * @returns {HTMLElement}
   */
  row(step) {
    const { events } = this.execution;
    const { kind, depth, action, outcome, mark } = events[step];
    const near = this.controls.excerpt.steps.map((listed) => events[listed]);
    const base = Math.max(0, Math.max(...near.map((event) => event.depth)) - DEEPEST_INDENT);
    const button = this.controls.button(step, `${action}\n${outcome}`, [
      html("span", { class: "faint number" }, mark && kind !== "gap" && String(mark.line)),
      html("span", { class: "guides", style: `--depth: ${Math.max(0, depth - base)}` }),
      html("code", {}, action),
      html("span", { class: "outcome" }, prose(outcome)),
    ]);
    return html("li", { "data-kind": kind }, button);
  }

  /** @param {number} step */
  show(step) {
    const { events, values } = this.execution;
    const { kind, depth, action, outcome, mark, variables, before } = events[step];
    const drawn = (/** @type {Held[]} */ held) => new Map(held.map(([name, number]) => [name, values[number]]));
    const within = this.ancestors(step).flatMap(({ action }) => [" › ", html("code", {}, action)]);
    const place = mark ? listings(this.texts, toned([mark], kind === "failure" ? "error" : "note"), 2) : [];
    const heading = html("h3", {}, depth > DEEPEST_INDENT && `At depth ${grouped(depth)}: `, within.slice(1));
    // The list cuts a long step short.
    const whole = html(
      "p",
      { class: "whole" },
      html("code", {}, action),
      " ",
      html("span", { class: kind === "failure" ? "fails" : "note" }, prose(outcome)),
    );
    const parts = [heading, whole, drawState(drawn(variables), drawn(before), []), ...place];
    this.stage.replaceChildren(...parts.flatMap((part) => (part ? [part] : [])));
  }

  /**
   * The innermost calls and rounds that a step is in, or is itself. Those before a gap may have ended in it.
   * @param {number} step
   */
  ancestors(step) {
    const found = [];
    let limit = Number.POSITIVE_INFINITY;
    for (const event of this.execution.events.slice(0, step + 1).reverse()) {
      if (event.kind === "gap") limit = Math.min(limit, event.depth, 1);
      if (event.depth >= limit) continue;
      limit = event.depth;
      if (event.kind === "call" || event.kind === "round") found.push(event);
    }
    return found.slice(0, MOST_ANCESTORS).reverse();
  }
}
