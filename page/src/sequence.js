// A sequence diagram of the steps around the current one: a lane for each instance, an arrow for each message.

import { around, classes, html, picture, svg } from "./dom.js";
import { arrowhead } from "./graph.js";

const SEQUENCE = { lane: 190, row: 30, left: 50, top: 48, rows: 24 };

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
  const width = SEQUENCE.left + (lanes.length + 0.3) * SEQUENCE.lane;
  const height = SEQUENCE.top + (steps.length + 0.5) * SEQUENCE.row;
  const x = (/** @type {number} */ lane) => SEQUENCE.left + (lane + 0.4) * SEQUENCE.lane;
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
    const [x1, y1, x2, y2] = [x(actors[sent] ?? to), y(sent), x(to), y(received ?? last + 1)];
    const end = x2 + (x1 > x2 ? 6 : -6);
    const d = x1 === x2 ? `M${x1} ${y1}C${x1 - 36} ${y1} ${x1 - 36} ${y2} ${end} ${y2}` : `M${x1} ${y1}L${end} ${y2}`;
    const names = classes({
      message: true,
      waiting: received === null,
      current: sent === current || received === current,
    });
    return svg(
      "g",
      { class: names },
      svg("path", { d }, svg("title", {}, text)),
      received === null && svg("text", { class: "start", x: x2 + 6, y: y2 + 4 }, `${text} waits`),
    );
  });
  const events = steps.flatMap((step) => {
    const [actor, action] = [actors[step], trace.steps[step].action];
    const place = actor === null ? SEQUENCE.left : x(actor) + 10;
    return [
      svg("text", { class: "end", x: SEQUENCE.left - 14, y: y(step) + 4 }, String(step)),
      actor !== null && svg("circle", { class: "node taken", cx: x(actor), cy: y(step), r: 4.5 }),
      svg("text", { class: "event start", x: place, y: y(step) + 4 }, action.slice(action.indexOf(".") + 1)),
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
