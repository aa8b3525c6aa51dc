// The person's moves as buttons, which can be narrowed by typing or by picking squares.

import { classes, html, range } from "../src/dom.js";

/** Fewer are taken in at a glance. */
const WORTH_FILTERING = 13;
const MOST_BUTTONS = 1000;

/** Its words, each after a blank. So `2 3` is found in both `move(2,3)` and `(move 2 3)`. @param {string} text */
const words = (text) => ` ${text.toLowerCase()}`.replace(/[\s(),]+/g, " ");

export class MoveList {
  /** @type {string[]} */
  moves = [];
  /** @type {number | null} */
  hint = null;
  /** The moves that the picked squares leave. @type {number[] | null} */
  allowed = null;
  /** The move that had the focus before the computer's turn. */
  lastFocused = "";

  /**
   * @param {{box: HTMLElement, count: HTMLElement, filter: HTMLInputElement}} parts
   * @param {{play: (move: number, event: UIEvent) => void, preview: (move?: number) => void}} listener
   */
  constructor(parts, listener) {
    this.parts = parts;
    this.listener = listener;
    parts.filter.oninput = () => this.draw();
    parts.filter.onkeydown = (event) => {
      const shown = this.shown();
      const typed = shown.filter((move) => words(this.moves[move]).trim() === words(parts.filter.value).trim());
      const meant = typed.length > 0 ? typed : shown;
      if (event.key === "Enter" && meant.length === 1) listener.play(meant[0], event);
    };
  }

  /** @param {string[]} moves @param {number | null} hint */
  show(moves, hint) {
    this.moves = moves;
    this.hint = hint;
    this.allowed = null;
    const { filter, box } = this.parts;
    filter.value = "";
    // Once it has been needed it stays, and so does the focus in it.
    if (moves.length >= WORTH_FILTERING) filter.classList.add("needed");
    this.draw();
    reveal(box, box.querySelector(".hinted"));
  }

  /** @param {number[] | null} allowed */
  narrow(allowed) {
    this.allowed = allowed;
    this.draw();
  }

  shown() {
    const wanted = words(this.parts.filter.value).trimEnd();
    return (this.allowed ?? range(0, this.moves.length)).filter((move) => words(this.moves[move]).includes(wanted));
  }

  draw() {
    const { box, count } = this.parts;
    const [shown, all] = [this.shown(), this.moves.length];
    const focused = document.activeElement;
    const hadFocus = box.contains(focused);
    if (hadFocus && focused !== box) this.lastFocused = focused?.textContent ?? "";
    const buttons = shown.slice(0, MOST_BUTTONS).map((move) => this.button(move));
    const rest = shown.length - buttons.length;
    box.replaceChildren(...buttons, rest > 0 ? `and ${rest} more, which the filter finds` : "");
    count.textContent = shown.length < all ? `${shown.length} of ${all}` : String(all || "");
    if (!hadFocus) return;
    // Otherwise the keyboard would have to start from the top of the page after each move.
    const next = buttons.find((button) => button.textContent === this.lastFocused) ?? buttons[0];
    (next ?? box).focus({ preventScroll: true });
    reveal(box, next);
  }

  /** @param {number} move */
  button(move) {
    const button = html("button", { type: "button", class: classes({ hinted: move === this.hint }) }, this.moves[move]);
    button.onclick = (click) => this.listener.play(move, click);
    button.onmouseenter = () => this.listener.preview(move);
    button.onfocus = () => button.matches(":focus-visible") && this.listener.preview(move);
    button.onmouseleave = button.onblur = () => this.listener.preview();
    return button;
  }
}

/** Scrolls the box alone: the page must not move under the pointer. @param {HTMLElement} box @param {Element | null} [button] */
function reveal(box, button) {
  if (!button) return;
  const [outer, inner] = [box.getBoundingClientRect(), button.getBoundingClientRect()];
  if (inner.top < outer.top || inner.bottom > outer.bottom) box.scrollTop += inner.top - outer.top - 4;
}
