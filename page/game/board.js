// The board that is drawn without a stylesheet, on which a move is made by picking its squares.

import { classes, html, range } from "../src/dom.js";

/** @typedef {import("./view.js").Board} Board */

/** How far each arrow key goes, down and to the right. @type {Record<string, number[] | undefined>} */
const ARROWS = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] };

export class Grid {
  /** The squares picked so far for a move. @type {number[]} */
  picked = [];
  /** The squares of the move that is pointed at. @type {number[]} */
  previewed = [];
  /** @type {number | null} */
  hint = null;

  /**
   * The squares stay for the whole game, so that the focus does.
   * @param {HTMLElement} table
   * @param {Board} board
   * @param {import("./pieces.js").Pieces} pieces
   * @param {{play: (move: number, click: MouseEvent) => void, narrow: (moves: number[] | null) => void}} listener
   */
  constructor(table, board, pieces, listener) {
    this.board = board;
    this.pieces = pieces;
    this.listener = listener;
    this.buttons = board.squares.map((_, square) => this.button(square));
    const width = board.columns.length;
    const row = (/** @type {string} */ label, /** @type {number} */ at) => {
      const squares = this.buttons.slice(at * width, (at + 1) * width).map((button) => html("td", {}, button));
      return html("tr", {}, html("th", { scope: "row" }, label), squares);
    };
    const heading = ["", ...board.columns].map((label) => html("th", { scope: "col" }, label));
    table.replaceChildren(html("tr", {}, heading), ...board.rows.map(row));
    table.style.setProperty("--rows", String(board.rows.length));
    table.style.setProperty("--columns", String(width));
  }

  /** @param {number} square */
  button(square) {
    const button = html("button", { type: "button", tabindex: square ? -1 : 0 });
    const point = () => this.preview(this.outcome(square).move);
    button.onclick = (click) => this.pick(square, click);
    button.onmouseenter = point;
    button.onmouseleave = button.onblur = () => this.preview(undefined);
    button.onfocus = () => {
      for (const other of this.buttons) other.tabIndex = other === button ? 0 : -1;
      if (button.matches(":focus-visible")) point();
    };
    button.onkeydown = (event) => {
      const [down, right] = ARROWS[event.key] ?? [];
      if (down === undefined) return;
      event.preventDefault();
      const width = this.board.columns.length;
      const column = (square % width) + right;
      if (column >= 0 && column < width) this.buttons[square + down * width + right]?.focus();
    };
    return button;
  }

  /** @param {Board} board @param {number | null} hint */
  show(board, hint) {
    this.board = board;
    this.hint = hint;
    this.picked = [];
    this.previewed = [];
    this.pieces.notice(board.squares.flat());
    for (const [square, pieces] of board.squares.entries()) {
      const names = pieces.filter((piece) => !this.pieces.isBlank(piece)).join(", ");
      const [row, column] = this.place(square);
      const button = this.buttons[square];
      button.title = names;
      button.style.setProperty("--side", String(Math.ceil(Math.sqrt(pieces.length)) || 1));
      const words = `${names || "empty"}, row ${board.rows[row]}, column ${board.columns[column]}`;
      button.replaceChildren(
        ...pieces.map((piece) => this.pieces.draw(piece)),
        html("span", { class: "unseen" }, words),
      );
    }
    this.paint();
  }

  /** @param {number} square */
  place(square) {
    const width = this.board.columns.length;
    return [Math.floor(square / width), square % width];
  }

  /**
   * The moves that these squares could be picked for. Those that start with them come before those that only have them.
   * @param {number[]} squares
   */
  candidates(squares) {
    /** @type {((footprint: import("./view.js").Footprint) => boolean)[]} */
    const tests = [
      ({ path }) => squares.every((square, at) => path[at] === square),
      ({ path }) => squares.every((square) => path.includes(square)),
      ({ line }) => squares.every((square) => line.includes(square)),
    ];
    const { footprints } = this.board;
    for (const test of tests) {
      const moves = range(0, footprints.length).filter((move) => test(footprints[move]));
      if (moves.length > 0) return moves;
    }
    return [];
  }

  /**
   * What a click on a square does: it names one move, or leaves these squares picked. No move is made before the square
   * that it goes to has been picked.
   * @param {number} square
   * @returns {{move?: number, picked: number[]}}
   */
  outcome(square) {
    if (this.picked.includes(square)) return { picked: [] };
    for (const picked of [[...this.picked, square], [square]]) {
      const moves = this.candidates(picked);
      if (moves.length === 0) continue;
      const { path, line } = this.board.footprints[moves[0]];
      const hasArrived = line.length > 0 || picked.includes(path[path.length - 1]);
      // A click that misses the picked piece's moves must not move another piece.
      const isMeant = picked.length > this.picked.length;
      return moves.length === 1 && hasArrived && isMeant ? { move: moves[0], picked: [] } : { picked };
    }
    return { picked: [] };
  }

  /** @param {number} square @param {MouseEvent} click */
  pick(square, click) {
    const { move, picked } = this.outcome(square);
    if (move !== undefined) this.listener.play(move, click);
    else if (click.detail <= 1) this.setPicked(picked);
  }

  /** @param {number[]} squares */
  setPicked(squares) {
    this.picked = squares;
    this.listener.narrow(squares.length > 0 ? this.candidates(squares) : null);
    this.preview(undefined);
  }

  /** @param {number | undefined} move */
  preview(move) {
    const footprint = move === undefined ? undefined : this.board.footprints[move];
    this.previewed = footprint ? [...footprint.path, ...footprint.line] : [];
    this.paint();
  }

  /** The squares that a move could go on to from what is picked, and else the pieces that could move. */
  offers() {
    const paths = this.candidates(this.picked).map((move) => this.board.footprints[move].path);
    if (this.picked.length > 0) return { targets: new Set(paths.flat()), sources: new Set() };
    const sources = new Set(paths.filter((path) => path.length > 1).map((path) => path[0]));
    // The destinations of several pieces at once would crowd the board.
    const shown = paths.filter((path) => path.length === 1 || sources.size === 1);
    return { targets: new Set(shown.flatMap((path) => path.slice(-1))), sources };
  }

  paint() {
    const { targets, sources } = this.offers();
    const { footprints, changed, squares } = this.board;
    const clickable = new Set(footprints.flatMap(({ path, line }) => [...path, ...line]));
    const hinted = this.hint === null ? undefined : footprints[this.hint];
    for (const [square, button] of this.buttons.entries()) {
      const [row, column] = this.place(square);
      const isPicked = this.picked.includes(square);
      button.className = classes({
        shaded: (row + column) % 2 === 1,
        occupied: squares[square].length > 1 || squares[square].some((piece) => !this.pieces.isBlank(piece)),
        changed: changed.includes(square),
        source: sources.has(square),
        target: targets.has(square) && !isPicked,
        picked: isPicked,
        previewed: this.previewed.includes(square),
        hinted: (hinted?.path.length ? hinted.path : (hinted?.line ?? [])).includes(square),
      });
      button.ariaDisabled = String(!clickable.has(square));
    }
  }
}
