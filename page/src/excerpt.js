// The steps that a list, a table or a diagram shows of a run. The others are not in the document, so a long run stays
// quick.
//
// Invariant: going to a step that is shown moves nothing, so a second click lands where the first did.

import { counted, html, range } from "./dom.js";

/** So many steps are on both of two pages. */
const OVERLAP = 2;

export class Excerpt {
  /**
   * @param {number} count How many steps there are.
   * @param {number} size How many are shown at once.
   * @param {() => void} draw
   */
  constructor(count, size, draw) {
    this.count = count;
    this.size = Math.min(size, count);
    this.draw = draw;
    this.start = 0;
    const pager = (/** @type {string} */ name, /** @type {number} */ direction) =>
      html("button", { type: "button", class: `more ${name}`, click: () => this.turn(direction) });
    /** @type {HTMLElement} */
    this.earlier = pager("earlier", -1);
    /** @type {HTMLElement} */
    this.later = pager("later", 1);
  }

  get steps() {
    return range(this.start, this.start + this.size);
  }

  /**
   * The view, between two buttons that say how many steps are left out, and turn to them.
   * @param {Element} view
   */
  around(view) {
    const isCut = this.size < this.count;
    return html("div", { class: "excerpt" }, isCut && this.earlier, view, isCut && this.later);
  }

  /** @param {number} step */
  reveal(step) {
    const isShown = this.start <= step && step < this.start + this.size;
    this.moveTo(isShown ? this.start : step - Math.floor(this.size / 2));
  }

  /** @param {number} direction */
  turn(direction) {
    this.moveTo(this.start + direction * (this.size - OVERLAP));
  }

  /** @param {number} start */
  moveTo(start) {
    this.start = Math.max(0, Math.min(start, this.count - this.size));
    const rest = this.count - this.start - this.size;
    this.earlier.textContent = this.start > 0 ? `▲ ${counted(this.start, "earlier step")}` : "No earlier steps";
    this.later.textContent = rest > 0 ? `▼ ${counted(rest, "later step")}` : "No later steps";
    this.earlier.setAttribute("aria-disabled", String(this.start === 0));
    this.later.setAttribute("aria-disabled", String(rest === 0));
    this.draw();
  }
}
