// The page's side of the sandboxed frame in which a stylesheet draws the game.
//
// Whatever the frame says is a stranger's word: it can only ask queries, offer a move and size itself.

import { send, Unreachable } from "./server.js";

const MAX_PIXELS = 2000;
/** A frame that is silent for so many milliseconds may be in an endless loop. */
const PATIENCE = 3000;

/**
 * @typedef {object} Listener
 * @property {(move: string) => void} play
 * @property {(failure: string) => void} settle The state is drawn, or else this is why not.
 * @property {(error: string) => void} complain The stylesheet has failed at something else, such as a click.
 */

export class Drawing {
  /** @type {string[]} */
  facts = [];
  /** The largest so far, so that what is below stays where it is. */
  size = { width: 0, height: 0 };
  /** Counts the states that the frame was given. Answers about an earlier one are dropped. */
  drawing = 0;
  isReady = false;
  isSilent = false;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  watchdog;
  finish = () => {};

  /** @param {HTMLElement} holder @param {HTMLIFrameElement} frame @param {Listener} listener */
  constructor(holder, frame, listener) {
    this.holder = holder;
    this.frame = frame;
    this.listener = listener;
    addEventListener("message", ({ source, data }) => source === frame.contentWindow && this.hear(Object(data)));
    addEventListener("resize", () => this.fit());
    frame.src = "frame.html";
  }

  /** Its queries are answered in the server's state, so no step is to be made until this is done. @param {string[]} facts */
  draw(facts) {
    this.finish();
    this.facts = facts;
    if (this.isSilent) return Promise.resolve();
    if (this.isReady) this.tellState();
    return /** @type {Promise<void>} */ (
      new Promise((resolve) => {
        this.finish = resolve;
      })
    );
  }

  /** @param {string} [stylesheet] */
  tellState(stylesheet) {
    this.tell(++this.drawing, { stylesheet, facts: this.facts });
  }

  /** @param {unknown} drawing @param {object} message */
  tell(drawing, message) {
    if (drawing !== this.drawing) return;
    // The frame has no origin to name.
    this.frame.contentWindow?.postMessage({ drawing, ...message }, "*");
    clearTimeout(this.watchdog);
    this.watchdog = setTimeout(() => {
      this.isSilent = true;
      this.settle("it does not finish");
    }, PATIENCE);
  }

  /** @param {Record<string, unknown>} message */
  async hear({ ready, queries, drawing, move, width, height, mishap, failure }) {
    if (ready) {
      const stylesheet = await (await fetch("stylesheet.js")).text();
      this.isReady = true;
      this.tellState(stylesheet);
    } else if (move) {
      this.listener.play(String(move));
    } else if (mishap) {
      this.listener.complain(String(mishap).slice(0, 200));
    } else if (width) {
      this.size = { width: grown(this.size.width, width), height: grown(this.size.height, height) };
      this.fit();
    } else {
      clearTimeout(this.watchdog);
      if (queries) await this.relay(drawing, queries);
      else this.settle(failure ? String(failure).slice(0, 200) : "");
      if (this.isSilent) this.catchUp();
    }
  }

  /** @param {unknown} drawing @param {unknown} queries */
  async relay(drawing, queries) {
    try {
      this.tell(drawing, { answers: await send({ action: "ask", queries }) });
    } catch (error) {
      if (error instanceof Unreachable) this.finish();
      else this.tell(drawing, { error: error instanceof Error ? error.message : "" });
    }
  }

  /** The frame was only slow, and has missed some states. */
  catchUp() {
    this.isSilent = false;
    this.tellState();
  }

  /** @param {string} failure */
  settle(failure) {
    this.frame.hidden = this.holder.hidden = failure !== "";
    this.listener.settle(failure);
    this.finish();
  }

  /** A drawing that is wider than the page is shrunk. */
  fit() {
    const { width, height } = this.size;
    const scale = Math.min(1, this.holder.clientWidth / width) || 1;
    Object.assign(this.frame.style, {
      width: `${width}px`,
      height: `${height}px`,
      scale: String(scale),
      marginLeft: `max(0px, 50% - ${width / 2}px)`,
    });
    this.holder.style.height = `${height * scale}px`;
  }
}

/** @param {number} known @param {unknown} claimed */
const grown = (known, claimed) => Math.max(known, Math.min(Number(claimed) || 0, MAX_PIXELS));
