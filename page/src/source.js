// The specification's text with marks on it, and the text that it has printed.

import { card, counted, grouped, html, range } from "./dom.js";

/** Of a longer file, only the lines near a mark are shown. */
const MOST_LINES = 3000;
const LONGEST_MARK = 12;

/**
 * The lines as reports number them. Characters that would reorder a line are shown, not obeyed.
 * @param {string} text
 */
function linesOf(text) {
  return text.replace(/\p{Bidi_Control}/gu, "\ufffd").split(/\r\n|[\n\r\v\u0085\u2028\u2029]/);
}

/**
 * The file's listing, and after it that of each imported file with a mark.
 * @param {Pick<PageData, "source" | "imports">} texts
 * @param {TonedMark[]} marks
 * @param {number} [context] Show only this many lines around each mark.
 */
export function listings({ source, imports }, marks, context) {
  const marksIn = (/** @type {string | undefined} */ file) => marks.filter((mark) => mark.file === file);
  const own = marksIn(undefined);
  const imported = imports
    .filter(({ file }) => marksIn(file).length > 0)
    .flatMap(({ file, source: text }) => [
      html("p", { class: "faint" }, `In ${file}`),
      listing(linesOf(text), marksIn(file), context),
    ]);
  return [(context === undefined || own.length > 0) && listing(linesOf(source), own, context), ...imported];
}

/**
 * @param {string[]} lines
 * @param {TonedMark[]} marks Where several cover a character, the first is shown.
 * @param {number} [asked] Show only this many lines around each mark.
 */
function listing(lines, marks, asked) {
  const context = asked ?? (lines.length > MOST_LINES ? 20 : undefined);
  const near = (/** @type {Mark} */ { line, end_line }) =>
    range(line - (context ?? 0), Math.min(end_line, line + LONGEST_MARK) + (context ?? 0) + 1);
  const wanted = context === undefined || marks.length === 0 ? range(1, MOST_LINES + 1) : marks.flatMap(near);
  const endsInBreak = lines.at(-1) === "" && marks.every((mark) => mark.line < lines.length);
  const lastLine = lines.length - Number(endsInBreak);
  const numbers = [...new Set(wanted)].filter((number) => number >= 1 && number <= lastLine).sort((a, b) => a - b);
  const rows = numbers.flatMap((number, position) => [
    position > 0 && numbers[position - 1] + 1 < number && html("div", { class: "line", "data-number": "⋮" }),
    sourceLine(lines[number - 1], number, marks),
  ]);
  const rest = lastLine - numbers.length;
  const note =
    asked === undefined &&
    rest > 0 &&
    html("p", { class: "omission" }, `The file is long, so the page leaves out ${counted(rest, "line")}.`);
  return html("div", { class: "listing", tabindex: 0 }, rows, note);
}

/**
 * @param {string} text
 * @param {number} number
 * @param {TonedMark[]} marks
 */
function sourceLine(text, number, marks) {
  const characters = [...text];
  const indent = Math.max(0, text.search(/\S/));
  const here = marks
    .filter((mark) => mark.line <= number && number <= mark.end_line)
    .map((mark) => ({
      mark,
      start: mark.line === number ? mark.column - 1 : indent,
      end: mark.end_line === number ? mark.end_column - 1 : characters.length,
    }));
  const cuts = [...new Set([0, characters.length, ...here.flatMap(({ start, end }) => [start, end])])];
  cuts.sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, position) => {
    const piece = characters.slice(cuts[position], end).join("");
    const cover = here.find((range) => range.start < end && end <= range.end);
    return cover ? html("mark", { class: cover.mark.tone }, piece) : piece;
  });
  const notes = here
    .filter(({ mark }) => mark.line === number && mark.message)
    .map(({ mark }) => html("span", { class: `remark ${mark.tone}` }, `◂ ${mark.message}`));
  // A form feed starts no line, but it ends a comment.
  const isComment = here.length === 0 && /^\s*(\/\/|%|;)[^\f]*$/.test(text.trimEnd());
  return html(
    "div",
    { class: isComment ? "line faint" : "line", "data-number": number },
    html("span", {}, pieces, notes),
  );
}

/**
 * @param {Mark[]} marks
 * @param {TonedMark["tone"]} tone
 * @returns {TonedMark[]}
 */
export function toned(marks, tone) {
  return marks.map((mark) => ({ ...mark, tone }));
}

/** @param {Check} check */
export function outputCard({ output, outputLeftOut }) {
  const rest = outputLeftOut > 0 && html("p", { class: "faint" }, `… and ${grouped(outputLeftOut)} more lines`);
  return card("Output", html("pre", { tabindex: 0 }, output.join("\n")), rest);
}
