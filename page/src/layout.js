// What depends on the size and the scrolling of the window.

import { html } from "./dom.js";

/** For a window that is not shown yet. */
const USUAL_WIDTH = 520;

/** @type {WeakMap<Element, {draw: (width: number) => void, width?: number}>} */
const drawers = new WeakMap();

/**
 * The place for a picture that is drawn for the width it gets. Scaling it would shrink its text.
 * @param {string} name Its class.
 * @param {(width: number) => void} draw
 */
export function fitted(name, draw) {
  const element = html("div", { class: `fitted ${name}` });
  drawers.set(element, { draw });
  return element;
}

/** Draws those pictures that are new, or whose width is. */
export function fit() {
  const elements = [...document.querySelectorAll(".fitted")];
  const widths = elements.map((element) => element.clientWidth || USUAL_WIDTH);
  for (const [position, element] of elements.entries()) {
    const drawer = drawers.get(element);
    if (!drawer || drawer.width === widths[position]) continue;
    drawer.width = widths[position];
    drawer.draw(drawer.width);
  }
}

/**
 * Makes a change that may push `element` up or down, and scrolls by as much, so that it stays under the pointer.
 * @param {Element} element
 * @param {() => void} change
 */
export function keepingStill(element, change) {
  const before = element.getBoundingClientRect().top;
  change();
  scrollBy(0, element.getBoundingClientRect().top - before);
}

/**
 * Scrolls a wide picture sideways, if the point at `x` is out of sight.
 * @param {Element} frame
 * @param {number} x
 */
export function bringIntoSight(frame, x) {
  if (x < frame.scrollLeft || x > frame.scrollLeft + frame.clientWidth) frame.scrollLeft = x - frame.clientWidth / 2;
}
