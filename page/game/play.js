// The page on which a person plays. The server holds the game, and the page asks it for one step at a time.

import { classes, html, prose } from "../src/dom.js";
import { Grid } from "./board.js";
import { Drawing } from "./drawing.js";
import { MoveList } from "./moves.js";
import { Pieces } from "./pieces.js";
import { send, Unreachable } from "./server.js";

/** @typedef {import("./view.js").View} View */
/** @typedef {import("./view.js").Action} Action */

// In milliseconds: between steps that follow each other unasked, so that they can be watched; between looks for what
// another tab has done; and before a wait is worth a word.
const PACE = 120;
const POLLING = 1000;
const MOMENT = 200;

const THINKING = "The computer is thinking…";
const GONE =
  "The server has stopped, so the game cannot go on. Run `riscal-rs game play --web` again, and open the address that it prints.";

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {View | undefined} */
let view;
/** @type {Pieces | undefined} */
let pieces;
/** @type {Grid | undefined} */
let grid;
/** @type {Drawing | undefined} */
let drawing;
/** Counts the person's actions, of which only the latest goes on to ask for the computer's steps. */
let actions = 0;
let isBusy = false;
/** What the page is waiting for, once that has taken a moment. */
let waiting = "";
const problems = { server: "", action: "", stylesheet: "" };

const moveList = new MoveList(
  { box: byId("moves"), count: byId("count"), filter: /** @type {HTMLInputElement} */ (byId("filter")) },
  { play: playNumber, preview: (move) => grid?.preview(move) },
);

/** @param {View} view */
const isComputersTurn = ({ moves, ending, fault }) => !moves && !ending && !fault;

/** @param {number} milliseconds */
const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** The second click of a double click would land on a move that the person has not seen. @param {number} move @param {UIEvent} event */
function playNumber(move, { detail }) {
  if (detail <= 1 && view?.moves) play(view.moves[move]);
}

/** @param {string} text */
function play(text) {
  if (view?.moves && !isBusy) act({ action: "move", text, version: view.version });
}

/** Does `action`, and then lets the computer move until it is the person's turn. @param {Action} action */
async function act(action) {
  const number = ++actions;
  const isLatest = () => number === actions;
  const slow = setTimeout(() => {
    if (isLatest()) waiting = action.action === "hint" ? "Looking for a hint…" : THINKING;
    showState();
  }, MOMENT);
  [isBusy, waiting] = [true, ""];
  if (action.action !== "look") problems.action = "";
  showState();
  try {
    await show(await send(action));
    for (let steps = 0; view && isComputersTurn(view) && !view.isStopped; steps++) {
      if (steps > 0) await sleep(PACE);
      if (!isLatest()) break;
      await show(await send({ action: "advance", version: view.version }));
    }
  } catch (error) {
    if (error instanceof Unreachable) problems.server = GONE;
    else problems.action = `That cannot be done: ${error instanceof Error ? error.message : error}`;
    // As on the server, a step that has failed is not tried again unasked.
    if (view && isComputersTurn(view)) view = { ...view, isStopped: true };
  }
  clearTimeout(slow);
  if (isLatest()) [isBusy, waiting] = [false, ""];
  showState();
}

/** Follows what other tabs do, and notices when the server goes or comes back. */
async function poll() {
  const [wasBusy, before] = [isBusy, actions];
  try {
    const latest = await send({ action: "look" });
    if (wasBusy || before !== actions) return;
    const isNewServer = problems.server || !view || latest.title !== view.title || latest.version < view.version;
    if (isNewServer) location.reload();
    else if (JSON.stringify(latest) !== JSON.stringify(view)) act({ action: "look" });
  } catch {
    problems.server = GONE;
    showState();
  }
}

/** @param {View} next */
async function show(next) {
  // Answers can overtake each other.
  if (view && next.version < view.version) return;
  view = next;
  const { title, role, roles, goals, facts, added, board, moves, hint, history, hasStylesheet } = next;
  document.title = byId("title").textContent = title;
  pieces ??= new Pieces(roles);
  const score = (/** @type {string} */ name, /** @type {number} */ at) =>
    html("li", {}, pieces?.draw(name), name === role ? `${name} (you) ` : `${name} `, html("b", {}, goals[at] ?? "–"));
  byId("scores").replaceChildren(...roles.map(score));
  if (board) {
    grid ??= new Grid(byId("board"), board, pieces, { play: playNumber, narrow: (moves) => moveList.narrow(moves) });
    grid.show(board, hint);
  }
  const fact = (/** @type {string} */ text) => html("li", { class: classes({ changed: added.includes(text) }) }, text);
  byId("facts").replaceChildren(...(board?.others ?? facts).map(fact));
  moveList.show(moves ?? [], hint);
  showHistory(history);
  showState();
  if (hasStylesheet) drawing ??= startDrawing();
  else byId("plain").hidden = false;
  await drawing?.draw(facts);
}

function startDrawing() {
  return new Drawing(byId("drawing"), /** @type {HTMLIFrameElement} */ (byId("frame")), {
    play,
    settle(failure) {
      byId("plain").hidden = !failure;
      problems.stylesheet = failure && `The stylesheet cannot draw this state: ${failure}`;
      showState();
    },
    complain(error) {
      problems.action = `The stylesheet has failed: ${error}`;
      showState();
    },
  });
}

/** Only new steps are added, as a screen reader says those. @param {string[]} history */
function showHistory(history) {
  const list = byId("history");
  const items = [...list.children];
  const differing = items.findIndex((item, step) => item.textContent !== history[step]);
  const kept = differing < 0 ? items.length : differing;
  for (const item of items.slice(kept)) item.remove();
  for (const step of history.slice(kept)) list.append(html("li", {}, step));
  list.scrollTop = list.scrollHeight;
}

/** @param {View} view */
function statusOf({ role, roles, goals, moves, hint, ending, fault, isStopped }) {
  if (problems.server) return "The game is out of reach.";
  if (fault) return `The rules have a fault: ${fault}.`;
  if (ending) {
    const scores = roles.map((name, at) => `${name} scores ${goals[at]}`).join(", ");
    return `${ending.sentence.replace(".", ":")} ${scores}${roles.length === 1 ? " of 100" : ""}.`;
  }
  if (!moves) return `You are ${role}. ${isStopped ? "The computer has stopped, and waits to go on." : THINKING}`;
  return `You are ${role}. ${waiting || (hint === null ? "It is your turn." : `Hint: ${moves[hint]}`)}`;
}

/** Shows all that can change without a new view. */
function showState() {
  const problem = problems.server || problems.action || problems.stylesheet;
  setText(byId("problem"), problem);
  document.body.ariaBusy = String(isBusy);
  if (!view) return;
  setText(byId("status"), statusOf(view));
  document.body.dataset.state = problems.server ? "gone" : view.fault ? "fault" : (view.ending?.name ?? "");
  const isStopped = isComputersTurn(view) && view.isStopped;
  const canChoose = view.moves !== null && !isBusy;
  const enabled = {
    hint: canChoose,
    advance: canChoose,
    undo: view.canUndo,
    restart: view.history.length > 0,
    stop: isComputersTurn(view) || waiting !== "",
  };
  // A button that is really disabled would lose the focus.
  for (const [id, is] of Object.entries(enabled)) byId(id).ariaDisabled = String(!is || problems.server !== "");
  setText(byId("stop"), isStopped ? "Go on" : "Stop");
}

/** A screen reader would say the same text again. @param {HTMLElement} element @param {string} text */
function setText(element, text) {
  if (element.dataset.text !== text) element.replaceChildren(text && html("span", {}, prose(text)));
  element.dataset.text = text;
}

/** @type {Record<string, (view: View, click: MouseEvent) => Action | false>} */
const COMMANDS = {
  hint: ({ version }) => ({ action: "hint", version }),
  // A double click makes one move, but clicks that go on make more.
  advance: ({ version }, { detail }) => detail !== 2 && { action: "advance", version },
  undo: () => ({ action: "undo" }),
  restart: () => ({ action: "restart" }),
  stop: (view, { detail }) => detail <= 1 && { action: isComputersTurn(view) && view.isStopped ? "resume" : "stop" },
};

for (const [id, command] of Object.entries(COMMANDS)) {
  byId(id).onclick = (click) => {
    const action = view && byId(id).ariaDisabled !== "true" && command(view, click);
    if (action) act(action);
  };
}

addEventListener("keydown", (event) => {
  if (event.key === "Escape") grid?.setPicked([]);
  // A key that is held down would play a whole game.
  if (event.key === "Enter" && event.repeat) event.preventDefault();
});

// Only the playground shows this page in a frame, and nobody else plays its game.
if (parent === window) {
  setInterval(poll, POLLING);
  addEventListener("focus", poll);
}
act({ action: "look" });
