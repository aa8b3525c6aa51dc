// Builds elements. Strings always become text nodes, so nothing from a specification is ever read as markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | (() => void)>} Attributes */

/**
 * A function among the attributes listens for the event of that name.
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 * @returns {E}
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== undefined) element.setAttribute(name, String(value));
  }
  for (const child of children.flat()) {
    if (child) element.append(child);
  }
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/**
 * @template {keyof SVGElementTagNameMap} K
 * @param {K} tag
 * @param {Attributes} attributes
 * @param {(Child | Child[])[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * A picture that never grows.
 * @param {string} label
 * @param {number} width
 * @param {number} height
 * @param {(Child | Child[])[]} children
 */
export function picture(label, width, height, ...children) {
  return svg("svg", { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": label }, ...children);
}

/**
 * @param {string} title
 * @param {(Child | Child[])[]} children
 */
export function card(title, ...children) {
  return html("section", { class: "card" }, html("h2", {}, title), ...children);
}

/**
 * The names of the classes that apply.
 * @param {Record<string, boolean>} conditions
 */
export function classes(conditions) {
  return Object.keys(conditions)
    .filter((name) => conditions[name])
    .join(" ");
}

/**
 * @param {string} id
 * @param {string[]} options
 * @param {number} selected
 * @param {(position: number) => void} select
 */
export function dropdown(id, options, selected, select) {
  const items = options.map((text, position) => html("option", { selected: position === selected }, text));
  /** @type {HTMLSelectElement} */
  const element = html("select", { id, "aria-label": id, change: () => select(element.selectedIndex) }, items);
  return element;
}

export const SIGNS = { holds: "✓", fails: "✗", error: "✗", incomplete: "?", skipped: "–", excluded: "–" };

/** @param {Status} status */
export function badge(status) {
  return html("span", { class: `badge ${status}` }, `${SIGNS[status]} ${status}`);
}

/**
 * A message, with what it has in backticks set as code.
 * @param {string} message
 */
export function prose(message) {
  return message.split("`").map((part, position) => (position % 2 ? html("code", {}, part) : part));
}

/** @param {number} number */
export function grouped(number) {
  return number.toLocaleString("en-US");
}

/**
 * `1 step`, `2,000 steps`.
 * @param {number} number
 * @param {string} noun
 */
export function counted(number, noun) {
  return `${grouped(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * The whole numbers from `start`, up to but without `end`.
 * @param {number} start
 * @param {number} end
 */
export function range(start, end) {
  return Array.from({ length: Math.max(0, end - start) }, (_, offset) => start + offset);
}
