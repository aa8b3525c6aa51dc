// The checker in a worker, as the page sees it.
//
// A busy worker hears no message, and shared memory needs headers that plain web space does not send. So the one way to
// stop work is to end the worker. The next request starts another.

import type { Kind, Progress, Reply, Requests } from "./protocol";

/** What a request is rejected with after `stop`. */
export class Stopped extends Error {}

// A page opened from a disk may not load a worker's script from there.
const script = URL.createObjectURL(new Blob([WORKER_SCRIPT], { type: "text/javascript" }));

export class Checker {
  private worker: Worker | undefined;
  /** Requests go one at a time, so that a crash costs only its own. */
  private queue: Promise<unknown> = Promise.resolve();
  private stopping = new AbortController();

  constructor(
    private readonly module: Promise<WebAssembly.Module>,
    private readonly onProgress?: (progress: Progress) => void,
  ) {}

  /** If it is rejected, that is with a message for the reader. */
  ask<K extends Kind>(kind: K, fields: Requests[K][0]): Promise<Requests[K][1]> {
    const { signal } = this.stopping;
    const answer = this.queue.then(async () => {
      const reply = await this.send({ kind, ...fields }, await this.module, signal);
      // A game lives in its instance, which therefore stays as long as it works.
      const isInPlay = (kind === "play" || kind === "act") && "result" in reply;
      if (reply.isSpent && !isInPlay) this.endWorker();
      if ("error" in reply) throw new Error(reply.error);
      return reply.result;
    });
    this.queue = answer.catch(() => undefined);
    return answer;
  }

  /** Rejects all requests that are under way or waiting. */
  stop() {
    this.stopping.abort();
    this.stopping = new AbortController();
  }

  private send(request: object, module: WebAssembly.Module, signal: AbortSignal) {
    if (signal.aborted) throw new Stopped("Stopped.");
    if (!this.worker) {
      this.worker = new Worker(script);
      this.worker.postMessage(module);
    }
    const worker = this.worker;
    return new Promise<Reply>((resolve, reject) => {
      const finish = (reply: Reply) => {
        signal.onabort = null;
        resolve(reply);
      };
      signal.onabort = () => {
        this.endWorker();
        reject(new Stopped("Stopped."));
      };
      worker.onmessage = ({ data }: MessageEvent<Reply | { progress: Progress }>) => {
        if ("progress" in data) this.onProgress?.(data.progress);
        else finish(data);
      };
      worker.onerror = worker.onmessageerror = () => {
        finish({ error: "The checker's worker has failed.", isSpent: true });
      };
      worker.postMessage(request);
    });
  }

  private endWorker() {
    if (this.worker) this.worker.onmessage = null;
    this.worker?.terminate();
    this.worker = undefined;
  }
}
