// The buttons, the slider and the list that move through numbered steps. Only the steps near the current one are in
// the document, so a long run stays quick.

import { around, grouped, html } from "./dom.js";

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
    this.list = html("ol", { class: "steps" });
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
    const hadFocus = this.list.contains(document.activeElement);
    this.list.replaceChildren(...around(step, subject.listed, subject.last + 1).map((listed) => subject.row(listed)));
    const button = this.list.querySelector("[aria-current]");
    if (hadFocus && button instanceof HTMLElement) button.focus();
    subject.show(step);
  }

  /**
   * The button of a step in the list.
   * @param {number} step
   * @param {string} title
   * @param {HTMLElement[]} parts
   */
  button(step, title, parts) {
    const current = step === this.current && "step";
    return html("button", { type: "button", "aria-current": current, title, click: () => this.go(step) }, parts);
  }
}
