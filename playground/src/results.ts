// Where a job's result, or a game in play, is shown.
//
// Invariant: a page with a reader's text in it runs in a frame with no origin, so it cannot reach the stored texts.
// A result that is not of the present text and settings says so.

import { WatchedChecker } from "./activity";
import { Stopped } from "./checker/client";
import type { Job, Outcome } from "./checker/protocol";
import { byId, download, element, messageOf, onClick, prose } from "./dom";

export class Results {
  private readonly checker: WatchedChecker;
  private readonly pane = byId("result", HTMLElement);
  private readonly status = byId("status", HTMLElement);
  /** Counts what was shown or asked for, so that a late answer does not replace a newer one. */
  private turn = 0;
  private page: { name: string; html: string } | undefined;
  private game: HTMLIFrameElement | undefined;

  constructor(module: Promise<WebAssembly.Module>) {
    this.checker = new WatchedChecker(module);
    onClick("save-report", () => {
      if (this.page) download(`${this.page.name.replace(/\.[^.]*$/, "")}.html`, this.page.html, "text/html");
    });
    addEventListener("message", ({ source, data, ports: [port] }: MessageEvent<unknown>) => {
      if (source && source === this.game?.contentWindow && port) void this.act(String(data), port);
    });
  }

  clear(advice: string) {
    this.begin("");
    this.pane.replaceChildren(element("p", { className: "advice" }, advice));
  }

  markOutdated() {
    this.status.classList.toggle("outdated", this.status.textContent !== "");
  }

  run(job: Job) {
    return this.show(job.command, async () => {
      const started = performance.now();
      const outcome = await this.checker.ask("job", job);
      return () => {
        const seconds = ((performance.now() - started) / 1000).toFixed(2);
        this.say(`${job.command}: ${statusWord(job, outcome)} (${seconds} s)`, outcome.status);
        this.setPage(outcome.page === undefined ? undefined : { name: job.name, html: outcome.page });
        return outcome.page ? frame("The report", outcome.page) : element("pre", { tabIndex: 0 }, outcome.text ?? "");
      };
    });
  }

  play(name: string, text: string, role: number) {
    return this.show("play", async () => {
      await this.checker.ask("play", { name, text, role });
      return () => {
        this.say("play: the game is on", "playing");
        return (this.game = frame("The game", GAME_PAGE));
      };
    });
  }

  /** `work` gives a function that draws its result, which is called unless something else has been asked for since. */
  private async show(command: string, work: () => Promise<() => HTMLElement>) {
    const turn = this.begin(`${command}: running…`);
    const draw = await work().catch((error: unknown) => () => {
      const isStopped = error instanceof Stopped;
      this.say(`${command}: ${isStopped ? "stopped" : "no result"}`, "incomplete");
      const reached = this.checker.progress && ` It had come to ${this.checker.progress}.`;
      return element("p", { className: "advice" }, ...prose(messageOf(error)), isStopped ? reached : "");
    });
    if (turn === this.turn) this.pane.replaceChildren(draw());
  }

  private begin(status: string) {
    this.checker.stop();
    this.game = undefined;
    this.setPage(undefined);
    this.status.classList.remove("outdated");
    this.say(status, "running");
    return ++this.turn;
  }

  private say(words: string, status: string) {
    this.status.textContent = words;
    this.status.dataset.status = status;
    this.pane.inert = status === "running";
  }

  private setPage(page: typeof this.page) {
    this.page = page;
    byId("save-report", HTMLButtonElement).hidden = !page;
  }

  /** Stands in for the server of `game play --web`. */
  private async act(action: string, port: MessagePort) {
    const turn = this.turn;
    try {
      port.postMessage({ status: 200, body: JSON.stringify(await this.checker.ask("act", { action })) });
    } catch (error) {
      if (!(error instanceof Stopped)) port.postMessage({ status: 400, body: messageOf(error) });
      // The game went with its worker, so its page could only offer buttons that do nothing.
      else if (turn === this.turn) this.clear("Stop has ended the game. Press Play for another.");
    }
  }
}

/** A game that is solved has no property that could hold. */
function statusWord({ command }: Job, { status }: Outcome) {
  return command === "solve" && status === "holds" ? "done" : status;
}

function frame(title: string, srcdoc: string) {
  const made = element("iframe", { title, srcdoc });
  made.sandbox.add("allow-scripts");
  return made;
}
