// The line that says what is running, and the button that stops it.

import { Checker } from "./checker/client";
import type { Kind, Requests } from "./checker/protocol";
import { byId, onClick } from "./dom";

const checkers: WatchedChecker[] = [];
let running = 0;

/** A checker whose work shows its progress, and can be stopped. */
export class WatchedChecker extends Checker {
  /** How far the latest request has come, in words. */
  progress = "";

  constructor(module: Promise<WebAssembly.Module>) {
    super(module, ({ name, words, fraction }) => {
      this.progress = words ? `${name}: ${words}` : name;
      show(this.progress, fraction);
    });
    checkers.push(this);
  }

  override async ask<K extends Kind>(kind: K, fields: Requests[K][0]) {
    this.progress = "";
    running += 1;
    show("", null);
    try {
      return await super.ask(kind, fields);
    } finally {
      running -= 1;
      show("", null);
    }
  }
}

export function stopAll() {
  for (const checker of checkers) checker.stop();
}

function show(words: string, fraction: number | null) {
  const bar = byId("bar", HTMLProgressElement);
  if (fraction === null) bar.removeAttribute("value");
  else bar.value = fraction;
  byId("progress", HTMLElement).textContent = words;
  byId("activity", HTMLElement).hidden = running === 0;
  // A button that is really disabled would lose the focus.
  byId("stop", HTMLButtonElement).ariaDisabled = String(running === 0);
}

onClick("stop", stopAll);
