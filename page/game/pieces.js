// Draws a piece from the words that a fact has for it: a colour or a role gives its paint, a chessman's name or `x` and
// `o` its shape, and what is left over its label.

import { svg } from "../src/dom.js";

/** @typedef {[fill: string, ink: string]} Paint */

const [DARK, LIGHT] = ["#1b1e24", "#ffffff"];

/** Roles that are not named after one take them in this order. @type {Map<string, Paint>} */
const COLOURS = new Map([
  ["blue", ["#3478e5", LIGHT]],
  ["red", ["#dd3b36", LIGHT]],
  ["green", ["#26924b", LIGHT]],
  ["orange", ["#f08c1e", DARK]],
  ["purple", ["#8d54d8", LIGHT]],
  ["teal", ["#0f8f8f", LIGHT]],
  ["yellow", ["#f7c928", DARK]],
  ["pink", ["#f08fc0", DARK]],
  ["cyan", ["#4ccbe8", DARK]],
  ["magenta", ["#cb35b4", LIGHT]],
  ["brown", ["#8a5a32", LIGHT]],
  ["grey", ["#737c89", LIGHT]],
  ["gray", ["#737c89", LIGHT]],
  ["white", [LIGHT, DARK]],
  ["black", [DARK, LIGHT]],
]);

/** Each with its letter in chess notation. */
const FIGURES = [
  { name: "king", letter: "k", glyph: "♚" },
  { name: "queen", letter: "q", glyph: "♛" },
  { name: "rook", letter: "r", glyph: "♜" },
  { name: "bishop", letter: "b", glyph: "♝" },
  { name: "knight", letter: "n", glyph: "♞" },
  { name: "pawn", letter: "p", glyph: "♟\uFE0E" },
];

/** The strokes of the two marks, and their colours. */
const MARKS = new Map([
  ["x", { d: "M25 25 75 75M75 25 25 75", colour: "blue" }],
  ["o", { d: "M50 21a29 29 0 1 0 .01 0", colour: "red" }],
]);

const BLANKS = ["blank", "empty", "none", "nil"];
const LONGEST_LABEL = 7;
const KNOWN_START = new RegExp(`^(${[...COLOURS.keys(), ...FIGURES.map(({ name }) => name)].join("|")})[_-]?(.+)`);

/** The pieces of one game. */
export class Pieces {
  /** @param {string[]} roles */
  constructor(roles) {
    this.roles = roles.map((role) => role.toLowerCase());
    const free = [...COLOURS].filter(([name]) => !this.roles.includes(name)).map(([, paint]) => paint);
    this.paints = new Map(COLOURS);
    for (const [at, role] of this.roles.filter((role) => !COLOURS.has(role)).entries()) {
      this.paints.set(role, free[at % free.length]);
    }
    this.blanks = new Set([...BLANKS, "b"].filter((word) => !this.roles.includes(word)));
  }

  /** `b` stands for a blank, unless it is among other letters or has `w` against it. @param {string[]} pieces */
  notice(pieces) {
    if (pieces.some((piece) => ["a", "c", "w"].includes(piece))) this.blanks.delete("b");
  }

  /** Further coordinates may come before the word. @param {string} piece */
  isBlank(piece) {
    const words = piece.toLowerCase().split(" ");
    return this.blanks.has(words.pop() ?? "") && words.every((word) => /^\d+$/.test(word));
  }

  /** @param {string} piece */
  draw(piece) {
    const shapes = this.isBlank(piece) ? [] : this.shapes(piece.split(" ").flatMap((word) => this.spellOut(word)));
    return svg("svg", { viewBox: "0 0 100 100", class: "piece", "aria-hidden": "true" }, shapes);
  }

  /** The words that are run together or cut short in one, as in `whiteknight` and `wn`. @param {string} word @returns {string[]} */
  spellOut(word) {
    if (this.roles.includes(word.toLowerCase())) return [word];
    const figure = /^[wb].$/.test(word) && FIGURES.find(({ letter }) => letter === word[1]);
    if (figure) return [word[0] === "w" ? "white" : "black", figure.name];
    const [, start, rest] = KNOWN_START.exec(word.toLowerCase()) ?? [];
    return start ? [start, ...this.spellOut(rest)] : [word];
  }

  /** @param {string[]} words */
  shapes(words) {
    /** What `meaning` makes of the first word that it knows, which is used up. @template T @param {(word: string) => T} meaning */
    const take = (meaning) => {
      const at = words.findIndex((word) => meaning(word.toLowerCase()));
      return at < 0 ? undefined : meaning(words.splice(at, 1)[0].toLowerCase());
    };
    const mark = take((word) => MARKS.get(word));
    const paint = take((word) => this.paints.get(word));
    if (mark) return [svg("path", { class: "mark", d: mark.d, stroke: (paint ?? COLOURS.get(mark.colour))?.[0] })];
    const figure = take((word) => FIGURES.find(({ name }) => name === word));
    const label = words.join(" ");
    if (figure) {
      const look = paint ? { fill: paint[0], class: "figure" } : { class: "figure plain" };
      const glyph = svg("text", { x: 50, y: 80, ...look }, figure.glyph);
      return [glyph, svg("text", { x: 98, y: 24, class: "corner" }, shorten(label))];
    }
    if (paint) return [svg("circle", { cx: 50, cy: 50, r: 39, fill: paint[0] }), caption(label, paint[1])];
    if (label === "●") return [svg("circle", { cx: 50, cy: 50, r: 30, class: "plain" })];
    return [svg("rect", { x: 9, y: 9, width: 82, height: 82, rx: 14, fill: tint(label) }), caption(label, DARK)];
  }
}

/** @param {string} label */
const shorten = (label) => (label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label);

/** @param {string} label @param {string} fill */
function caption(label, fill) {
  const text = shorten(label);
  return svg("text", { x: 50, y: 50, dy: "0.35em", fill, "font-size": Math.min(46, 120 / text.length) }, text);
}

/** Numbers are read at a glance; other labels get a colour each. @param {string} label */
function tint(label) {
  const hue = [...label].reduce((hue, letter) => (hue * 31 + letter.charCodeAt(0) * 47) % 360, 0);
  return /^\d+$/.test(label) ? "#fbf7ec" : `hsl(${hue} 60% 82%)`;
}
