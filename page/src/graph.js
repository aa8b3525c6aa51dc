// The state graph, with a column for each depth and the trace drawn on it.

import { classes, html, picture, range, svg } from "./dom.js";
import { bringIntoSight, keepingStill } from "./layout.js";

const GRAPH = { width: 1080, margin: 26, widestColumn: 130, tallestRow: 44, height: 420, radius: 7 };
/** A narrow window scrolls the graph rather than shrink it further. */
const SMALLEST_SCALE = 0.7;

/**
 * The states at each depth. Each is put near those that lead to it, which keeps most edges from crossing.
 * @param {Graph} graph
 */
function layers(graph) {
  /** @type {number[][]} */
  const successors = graph.states.map(() => []);
  for (const [from, , to] of graph.edges) successors[from].push(to);
  const result = [];
  let layer = range(0, graph.initial);
  const placed = new Set(layer);
  while (layer.length > 0) {
    result.push(layer);
    /** @type {Map<number, number[]>} */
    const parents = new Map();
    layer.forEach((from, row) => {
      for (const to of successors[from].filter((node) => !placed.has(node))) {
        parents.set(to, [...(parents.get(to) ?? []), row]);
      }
    });
    const mean = (/** @type {number[]} */ rows) => rows.reduce((sum, row) => sum + row, 0) / rows.length;
    layer = [...parents].sort((left, right) => mean(left[1]) - mean(right[1])).map(([node]) => node);
    for (const node of layer) placed.add(node);
  }
  return result;
}

/** @param {Graph} graph */
function layOut(graph) {
  const columns = layers(graph);
  const tallest = Math.max(...columns.map((column) => column.length));
  const across = Math.min(GRAPH.widestColumn, (GRAPH.width - 2 * GRAPH.margin) / Math.max(1, columns.length - 1));
  const down = Math.min(GRAPH.tallestRow, Math.max(7, GRAPH.height / tallest));
  const places = graph.states.map(() => ({ x: 0, y: 0 }));
  const height = (tallest - 1) * down + 4 * GRAPH.margin;
  columns.forEach((column, depth) => {
    column.forEach((node, row) => {
      places[node] = { x: GRAPH.margin + depth * across, y: height / 2 + (row - (column.length - 1) / 2) * down };
    });
  });
  const radius = Math.max(1.5, Math.min(GRAPH.radius, down * 0.3, across * 0.3));
  return { places, radius, height, width: (columns.length - 1) * across + 2 * GRAPH.margin };
}

/**
 * Straight towards a greater depth, and otherwise bent.
 * @param {{x: number, y: number}} from
 * @param {{x: number, y: number}} to
 * @param {number} radius
 */
function curve(from, to, radius) {
  if (from === to) return `M${from.x - 3} ${from.y - radius}c-12 -20 18 -20 6 0`;
  const [dx, dy] = [to.x - from.x, to.y - from.y];
  const bend = dx > 0 ? 0 : Math.min(0.3, 70 / Math.hypot(dx, dy));
  const via = { x: from.x + dx / 2 - dy * bend, y: from.y + dy / 2 + dx * bend };
  const short = (radius + 1) / Math.hypot(to.x - via.x, to.y - via.y);
  return `M${from.x} ${from.y}Q${via.x} ${via.y} ${to.x - (to.x - via.x) * short} ${to.y - (to.y - via.y) * short}`;
}

/**
 * @param {string} id
 * @param {number} size
 */
export function arrowhead(id, size) {
  const shape = { viewBox: "0 0 10 10", refX: 9, refY: 5, orient: "auto", markerUnits: "userSpaceOnUse" };
  return svg("marker", { id, ...shape, markerWidth: size, markerHeight: size }, svg("path", { d: "M0 1L10 5L0 9z" }));
}

/**
 * @param {Graph} graph
 * @param {number[]} path The node of each step of the trace.
 * @param {(step: number) => void} go
 * @returns {StepView}
 */
export function graphView(graph, path, go) {
  const { places, radius, width, height } = layOut(graph);
  const taken = new Set(path.slice(1).map((to, step) => `${path[step]}>${to}`));
  /** @type {Map<string, {from: number, to: number, actions: string[]}>} */
  const links = new Map();
  for (const [from, action, to] of graph.edges) {
    const link = links.get(`${from}>${to}`) ?? { from, to, actions: [] };
    link.actions.push(action);
    links.set(`${from}>${to}`, link);
  }
  const edges = [...links]
    .sort(([left], [right]) => Number(taken.has(left)) - Number(taken.has(right)))
    .map(([key, { from, to, actions }]) => {
      const d = curve(places[from], places[to], radius);
      return svg(
        "path",
        { d, class: classes({ edge: true, taken: taken.has(key) }) },
        svg("title", {}, actions.join("\n")),
      );
    });
  const frame = html("div", { class: "wide" });
  // A finger cannot point without clicking.
  const reading = html("pre", { class: "reading" });
  const hasSuccessor = new Set(graph.edges.map(([from]) => from));
  const nodes = graph.states.map((label, node) => {
    const step = path.indexOf(node);
    const names = classes({ node: true, taken: step >= 0, final: !hasSuccessor.has(node) });
    const circle = { cx: places[node].x, cy: places[node].y, r: radius, class: names };
    const click = () => {
      reading.textContent = label;
      if (step >= 0) keepingStill(frame, () => go(step));
    };
    return svg("circle", { ...circle, click }, svg("title", {}, label));
  });
  const cursor = svg("circle", { class: "cursor", r: 0 });
  const heads = [arrowhead("edge-head", radius + 2), arrowhead("taken-head", radius + 4)];
  const drawing = picture("The state graph", width, height, heads, edges, nodes, cursor);
  drawing.style.minWidth = `${width * SMALLEST_SCALE}px`;
  frame.append(drawing);
  const legend =
    "Depth grows to the right. A hollow state has no successor, or the search ended there. Click a state, or point at an edge, to read it.";
  return {
    element: html("div", { class: "graph" }, frame, html("p", { class: "faint" }, legend), reading),
    show(step) {
      // A step that fails has no state in the graph.
      const place = places[path[Math.min(step, path.length - 1)]];
      cursor.setAttribute("r", String(place ? radius + 4 : 0));
      if (!place) return;
      cursor.setAttribute("transform", `translate(${place.x} ${place.y})`);
      bringIntoSight(frame, (place.x * drawing.getBoundingClientRect().width) / width);
    },
  };
}
