// The buttons, the slider and the list that move through numbered steps.

import { grouped, html } from "./dom.js";
import { Excerpt } from "./excerpt.js";

/** @type {[sign: string, name: string, key: string][]} */
const MOVES = [
  ["«", "First step", "Home"],
  ["‹", "Previous step", "ArrowLeft"],
  ["›", "Next step", "ArrowRight"],
  ["»", "Last step", "End"],
];

export class Controls {
  /**
   * @param {Stepped} subject
   * @param {Node | false} chooser Picks something else to step through.
   */
  constructor(subject, chooser) {
    this.subject = subject;
    this.current = 0;
    const slide = () => this.go(this.slider.valueAsNumber);
    /** @type {HTMLInputElement} */
    this.slider = html("input", { type: "range", min: 0, max: subject.last, "aria-label": "Step", input: slide });
    this.position = html("output", { "aria-live": "polite" });
    this.rows = html("ol", { class: "steps" });
    /** @type {Excerpt} */
    this.excerpt = new Excerpt(subject.last + 1, subject.listed, () => this.drawList());
    this.list = this.excerpt.around(this.rows);
    /** @type {(step: number) => void} */
    this.listener = () => {};
    const buttons = MOVES.map(([sign, name, key]) => {
      const title = `${name} (${key.replace("Arrow", "")} key)`;
      return html("button", { type: "button", "aria-label": name, title, click: () => this.press(key) }, sign);
    });
    this.element = html("div", { class: "controls" }, chooser, buttons, this.slider, this.position);
  }

  /**
   * Says whether the key means anything here.
   * @param {string} key
   */
  press(key) {
    const { last, loop } = this.subject;
    const next = this.current === last && loop !== null ? loop + 1 : this.current + 1;
    const target = { Home: 0, ArrowLeft: this.current - 1, ArrowRight: next, End: last }[key];
    if (target !== undefined) this.go(target);
    return target !== undefined;
  }

  /** @param {number} target */
  go(target) {
    const { subject } = this;
    const step = Math.max(0, Math.min(target, subject.last));
    this.current = step;
    this.slider.value = String(step);
    this.position.textContent = `step ${grouped(step)} of ${grouped(subject.last)}`;
    this.excerpt.reveal(step);
    subject.show(step);
    this.listener(step);
  }

  /** @param {(step: number) => void} listener */
  onStep(listener) {
    this.listener = listener;
  }

  drawList() {
    const hadFocus = this.rows.contains(document.activeElement);
    this.rows.replaceChildren(...this.excerpt.steps.map((step) => this.subject.row(step)));
    const button = this.rows.querySelector("[aria-current]");
    if (hadFocus && button instanceof HTMLElement) button.focus({ preventScroll: true });
  }

  /**
   * The button of a step in the list.
   * @param {number} step
   * @param {string} title
   * @param {(HTMLElement | false)[]} parts
   */
  button(step, title, parts) {
    const current = step === this.current && "step";
    return html("button", { type: "button", "aria-current": current, title, click: () => this.go(step) }, parts);
  }
}
