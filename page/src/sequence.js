// A sequence diagram of the steps around the current one: a lane for each instance, an arrow for each message.

import { around, classes, html, picture, svg } from "./dom.js";
import { arrowhead } from "./graph.js";

const SEQUENCE = { lane: 150, row: 30, numbers: 50, letter: 7.3, top: 48, rows: 24 };

/**
 * @param {Trace} trace
 * @param {Sequence} sequence
 * @param {(step: number) => void} go
 * @returns {StepView}
 */
export function sequenceView(trace, sequence, go) {
  const element = html("div", { class: "sequence" });
  return { element, show: (step) => element.replaceChildren(diagram(trace, sequence, step, go)) };
}

/**
 * @param {Trace} trace
 * @param {Sequence} sequence
 * @param {number} current
 * @param {(step: number) => void} go
 */
function diagram(trace, { lanes, actors, messages }, current, go) {
  const steps = around(current, SEQUENCE.rows, trace.steps.length);
  const [first, last] = [steps[0], steps[steps.length - 1]];
  const left = SEQUENCE.numbers + SEQUENCE.letter * Math.max(...steps.map((step) => trace.steps[step].action.length));
  const width = left + (lanes.length + 0.4) * SEQUENCE.lane;
  const height = SEQUENCE.top + (steps.length + 0.6) * SEQUENCE.row;
  const x = (/** @type {number} */ lane) => left + (lane + 0.5) * SEQUENCE.lane;
  const y = (/** @type {number} */ step) =>
    SEQUENCE.top + (Math.max(first - 0.6, Math.min(step, last + 1)) - first) * SEQUENCE.row;
  const lifelines = lanes.flatMap((name, lane) => [
    svg("text", { class: "lane", x: x(lane), y: 16 }, name),
    svg("line", { class: "rule", x1: x(lane), x2: x(lane), y1: 24, y2: height }),
  ]);
  const bands = steps.map((step) => {
    const band = { x: 0, y: y(step) - SEQUENCE.row / 2, width, height: SEQUENCE.row, click: () => go(step) };
    return svg("rect", { ...band, class: classes({ band: true, current: step === current }) });
  });
  const visible = messages.filter(({ sent, received }) => sent <= last && (received ?? Infinity) >= first);
  const arrows = visible.map(({ sent, received, to, text }) => {
    const from = { x: x(actors[sent] ?? to), y: y(sent) };
    const state = { waiting: received === null, current: sent === current || received === current };
    return messageArrow(from, { x: x(to), y: y(received ?? last + 1) }, text, state);
  });
  const events = steps.flatMap((step) => {
    const [actor, action] = [actors[step], trace.steps[step].action];
    return [
      svg("text", { class: "end", x: SEQUENCE.numbers - 14, y: y(step) + 4 }, String(step)),
      actor !== null && svg("circle", { class: "node taken", cx: x(actor), cy: y(step), r: 4.5 }),
      svg("text", { class: "event start", x: SEQUENCE.numbers, y: y(step) + 4 }, action),
    ];
  });
  return picture(
    "Messages between components",
    width,
    height,
    arrowhead("message-head", 9),
    bands,
    lifelines,
    arrows,
    events,
  );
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
  return svg(
    "g",
    { class: classes({ message: true, ...state }) },
    svg("path", { d: `M${from.x} ${from.y}${way}` }, svg("title", {}, text)),
    state.waiting && svg("text", { class: "start", x: to.x + 6, y: to.y + 4 }, `${text} waits`),
  );
}
