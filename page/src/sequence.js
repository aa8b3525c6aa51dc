// A sequence diagram: a lane for each instance of a component, and an arrow for each message.

import { classes, html, picture, svg } from "./dom.js";
import { Excerpt } from "./excerpt.js";
import { arrowhead } from "./graph.js";
import { bringIntoSight, fitted, keepingStill } from "./layout.js";

const SEQUENCE = { widestLane: 150, roomyLane: 90, numbers: 46, letter: 7.3, laneLetter: 7.6, top: 26, rows: 24 };
const MOST_WAITING = 30;

/**
 * The actions stand in a column of their own where there is room, and otherwise each over its dot.
 * @param {string[]} lanes
 * @param {Step[]} steps
 * @param {number} room
 */
function measure(lanes, steps, room) {
  const { widestLane, roomyLane, letter, laneLetter } = SEQUENCE;
  const narrowest = 10 + laneLetter * lanes.reduce((most, name) => Math.max(most, name.length), 4);
  const column = SEQUENCE.numbers + letter * steps.reduce((most, { action }) => Math.max(most, action.length), 0);
  const hasColumn = column + lanes.length * Math.max(narrowest, roomyLane) <= room;
  const numbers = 6 + letter * String(steps.length - 1).length;
  const left = hasColumn ? column : numbers;
  const lane = Math.max(narrowest, Math.min(widestLane, (room - left) / lanes.length));
  const width = Math.max(hasColumn ? 0 : room, Math.floor(left + lanes.length * lane));
  const x = (/** @type {number} */ number) => left + (number + 0.5) * lane;
  return { hasColumn, left, width, x, row: hasColumn ? 30 : 42, letters: Math.floor((room - left - 4) / letter) };
}

export class SequenceView {
  /**
   * @param {Trace} trace
   * @param {Sequence} sequence
   * @param {(step: number) => void} go
   */
  constructor(trace, sequence, go) {
    this.steps = trace.steps;
    this.sequence = sequence;
    this.go = go;
    this.current = 0;
    /** @type {ReturnType<typeof measure> | undefined} */
    this.measures = undefined;
    this.excerpt = new Excerpt(trace.steps.length, SEQUENCE.rows, () => this.draw());
    this.frame = fitted("sequence", (room) => {
      this.measures = measure(sequence.lanes, this.steps, room);
      this.show(this.current);
    });
    this.element = html("div", {}, this.excerpt.around(this.frame), waitingNote(sequence));
  }

  /** @param {number} step */
  show(step) {
    this.current = step;
    this.excerpt.reveal(step);
    const actor = this.sequence.actors[step];
    if (this.measures && actor !== null && !this.frame.matches(":hover")) {
      bringIntoSight(this.frame, this.measures.x(actor));
    }
  }

  draw() {
    if (!this.measures) return;
    const { measures, current } = this;
    const { hasColumn, left, width, x, row } = measures;
    const { lanes, actors, messages } = this.sequence;
    const shown = this.excerpt.steps;
    const [first, last] = [shown[0], shown[shown.length - 1]];
    const height = SEQUENCE.top + (shown.length + 0.6) * row;
    const top = (/** @type {number} */ step) => SEQUENCE.top + (step - first) * row;
    const y = (/** @type {number} */ step) => Math.max(SEQUENCE.top, Math.min(top(step) + row - 15, height - 2));
    const bands = shown.map((step) => {
      const click = () => keepingStill(this.frame, () => this.go(step));
      const names = classes({ band: true, current: step === current });
      const title = svg("title", {}, this.steps[step].action);
      return svg("rect", { class: names, x: 0, y: top(step), width, height: row, click }, title);
    });
    const lifelines = lanes.flatMap((name, lane) => [
      svg("text", { class: "lane", x: x(lane), y: 16 }, name),
      svg("line", { class: "rule", x1: x(lane), x2: x(lane), y1: 24, y2: height }),
    ]);
    const visible = messages.filter(({ sent, received }) => sent <= last && (received ?? Infinity) >= first);
    const arrows = visible.map(({ sent, received, from, to, text }) => {
      const start = { x: from === null ? left : x(from), y: y(sent) };
      const state = { waiting: received === null, current: sent === current || received === current };
      return messageArrow(start, { x: x(to), y: y(received ?? Infinity) }, text, state);
    });
    // All `init`s share the first step, so each that sends has a dot there.
    const starters = new Set(messages.flatMap(({ sent, from }) => (sent === 0 && from !== null ? [from] : [])));
    const events = shown.flatMap((step) => {
      const [actor, { action, isUnfinished }] = [actors[step], this.steps[step]];
      const active = actor === null ? [...(step === 0 ? starters : [])] : [actor];
      const label = actionLabel(isUnfinished ? `✗ ${action}` : action, active[0], measures);
      const names = classes({ event: true, start: true, fails: isUnfinished === true });
      return [
        svg("text", { class: "end", x: hasColumn ? SEQUENCE.numbers - 12 : left - 4, y: y(step) + 4 }, String(step)),
        ...active.map((lane) => svg("circle", { class: "node taken", cx: x(lane), cy: y(step), r: 4.5 })),
        svg("text", { class: names, x: label.x, y: y(step) + (hasColumn ? 4 : -11) }, label.text),
      ];
    });
    const head = arrowhead("message-head", 9);
    const drawing = picture("Messages between components", width, height, head, bands, lifelines, arrows, events);
    this.frame.replaceChildren(drawing);
  }
}

/**
 * @param {string} action
 * @param {number | undefined} lane
 * @param {ReturnType<typeof measure>} measures
 */
function actionLabel(action, lane, { hasColumn, left, width, x, letters }) {
  if (hasColumn) return { text: action, x: SEQUENCE.numbers };
  const characters = [...action];
  const text = characters.length > letters ? `${characters.slice(0, letters - 1).join("")}…` : action;
  const length = Math.min(characters.length, letters) * SEQUENCE.letter;
  return { text, x: Math.max(left, Math.min(x(lane ?? 0) - length / 2, width - length - 2)) };
}

/**
 * A message to the sender's own lane makes a bow.
 * @param {{x: number, y: number}} from
 * @param {{x: number, y: number}} to
 * @param {string} text
 * @param {{waiting: boolean, current: boolean}} state
 */
function messageArrow(from, to, text, state) {
  const end = `${to.x + (from.x > to.x ? 6 : -6)} ${to.y}`;
  const way = from.x === to.x ? `C${from.x - 36} ${from.y} ${from.x - 36} ${to.y} ${end}` : `L${end}`;
  const path = svg("path", { d: `M${from.x} ${from.y}${way}` }, svg("title", {}, text));
  return svg("g", { class: classes({ message: true, ...state }) }, path);
}

/** @param {Sequence} sequence */
function waitingNote({ lanes, messages }) {
  const waiting = messages.filter(({ received }) => received === null);
  const listed = waiting
    .slice(0, MOST_WAITING)
    .flatMap(({ to, text }) => [", ", html("code", {}, `${lanes[to]}.${text}`)]);
  const rest = waiting.length > MOST_WAITING && ", …";
  const caption = "A dashed arrow is a message that still waits at the end: ";
  return waiting.length > 0 && html("p", { class: "faint" }, caption, listed.slice(1), rest);
}
