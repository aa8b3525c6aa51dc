// The page on which a person plays. The server holds the game; a stylesheet draws it inside a sandboxed frame.

/**
 * @typedef {{rows: string[], columns: string[], cells: string[][], others: string[]}} Board
 * @typedef {object} View
 * @property {string} title
 * @property {boolean} hasStylesheet
 * @property {string} role
 * @property {string[]} facts
 * @property {Board | null} board
 * @property {string[] | null} moves those of the person, if the game waits for one
 * @property {string[]} history
 * @property {string[] | null} scores
 * @property {string | null} fault
 */

const MAX_FRAME_PIXELS = 2000;

/** @param {string} id */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
const frame = /** @type {HTMLIFrameElement} */ (byId("frame"));

/** @type {View | undefined} */
let view;
let busy = false;
let frameHasStylesheet = false;

/** @param {string} tag @param {...(Node | string)} children */
function element(tag, ...children) {
  const made = document.createElement(tag);
  made.append(...children);
  return made;
}

/** @param {object} action */
async function send(action) {
  const response = await fetch("game", { method: "POST", body: JSON.stringify(action) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** Does `action`, and then lets the computer move until it is the person's turn. @param {object} action */
async function act(action) {
  if (busy) return;
  const pressed = document.activeElement;
  setBusy(true);
  byId("problem").textContent = "";
  try {
    let next = action;
    do {
      view = /** @type {View} */ (await send(next));
      show(view);
      next = { action: "advance" };
    } while (!view.moves && !view.scores && !view.fault);
  } catch (error) {
    byId("problem").textContent = error instanceof Error ? error.message : String(error);
  }
  setBusy(false);
  // A button loses the focus when it is disabled or replaced, and the keyboard would have to start from the top.
  if (pressed instanceof HTMLButtonElement && document.hasFocus()) {
    (pressed.isConnected ? pressed : (byId("moves").querySelector("button") ?? byId("restart"))).focus();
  }
}

/** @param {boolean} value */
function setBusy(value) {
  busy = value;
  document.body.ariaBusy = String(value);
  for (const button of document.querySelectorAll("button")) button.disabled = value;
}

/** @param {View} view */
function show({ title, role, facts, board, moves, history, scores, fault, hasStylesheet }) {
  document.title = title;
  byId("title").textContent = title;
  const turn = `You are ${role}. ${moves ? "It is your turn." : "The computer is thinking…"}`;
  byId("status").textContent = fault ?? (scores ? `The game is over: ${scores.join(", ")}.` : turn);
  byId("board").replaceChildren(...(board ? boardRows(board) : []));
  byId("facts").replaceChildren(...(board?.others ?? facts).map((fact) => element("li", fact)));
  byId("moves").replaceChildren(...(moves ?? []).map(moveButton));
  byId("history").replaceChildren(...history.map((step) => element("li", step)));
  if (hasStylesheet && !frame.src) frame.src = "frame.html";
  else if (frameHasStylesheet) tellFrame({ facts });
}

/** @param {Board} board */
function boardRows({ rows, columns, cells }) {
  const square = (/** @type {string} */ text) => element("td", text === "blank" ? "" : text);
  const heading = element("tr", ...["", ...columns].map((label) => element("th", label)));
  return [heading, ...rows.map((label, row) => element("tr", element("th", label), ...cells[row].map(square)))];
}

/** @param {string} text */
function moveButton(text) {
  const button = element("button", text);
  button.addEventListener("click", () => act({ action: "move", text }));
  return button;
}

/** The frame has no origin to name. @param {object} message */
const tellFrame = (message) => frame.contentWindow?.postMessage(message, "*");

async function startFrame() {
  const stylesheet = await (await fetch("stylesheet.js")).text();
  frameHasStylesheet = true;
  tellFrame({ stylesheet, facts: view?.facts });
}

/** @param {unknown} size */
const pixels = (size) => String(Math.min(Number(size) || 0, MAX_FRAME_PIXELS));

/** Shows the stylesheet's drawing, or else the facts. @param {boolean} drawn */
function showDrawing(drawn) {
  frame.hidden = !drawn;
  byId("plain").hidden = drawn;
}

// Whatever the frame says is a stranger's word: it can only ask queries, offer a move and size itself.
addEventListener("message", ({ source, data }) => {
  if (source !== frame.contentWindow) return;
  if (data.ready) {
    startFrame();
  } else if (data.queries) {
    const reply = (/** @type {unknown} */ answers) => tellFrame({ drawing: data.drawing, answers });
    send({ action: "ask", queries: data.queries }).then(reply, () => reply(null));
  } else if (data.move) {
    act({ action: "move", text: String(data.move) });
  } else if (data.failure) {
    showDrawing(false);
    byId("problem").textContent = `The stylesheet cannot draw this state: ${String(data.failure).slice(0, 200)}`;
  } else if (data.width) {
    [frame.width, frame.height] = [pixels(data.width), pixels(data.height)];
  } else {
    showDrawing(true);
  }
});

for (const action of ["advance", "undo", "restart"]) byId(action).addEventListener("click", () => act({ action }));
act({ action: "look" });
