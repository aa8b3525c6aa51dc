// One instance of the checker's WebAssembly, on the thread that calls it. `src/host/web/` of the crate says what the
// imports are for.

import type { Progress, Reply } from "./protocol";

const PAGE_BYTES = 1 << 16;
/** The stack that `playground/build` asks the linker for, and the module's data. */
const INITIAL_BYTES = 136 << 20;
/** Memory cannot be given back, so an instance that has grown past this part of its cap is replaced. */
const SPENT = 1 / 3;

const INSTALLED = "The installed riscal-rs has more room.";
const TOO_DEEP = `The recursion is too deep for this browser's stack. ${INSTALLED}`;
const TOO_LARGE = `Memory ran out. Make the constants smaller. ${INSTALLED}`;

interface Exports {
  answer: (length: number) => void;
  resume: (work: number) => void;
}

/** JavaScript Promise Integration, where the browser has it: such a function runs at once, on a stack of its own. */
const { promising } = WebAssembly as { promising?: (run: (work: number) => void) => (work: number) => Promise<void> };

export class Instance {
  private exports!: Exports;
  private resume!: (work: number) => Promise<void> | void;
  private readonly memory: WebAssembly.Memory;
  private request = new Uint8Array();
  private reply: Reply | undefined;
  private panic: string | undefined;
  private hasSegmentEnded = false;
  /** The stacks that have failed, the innermost first. A promise hides what was thrown until the next microtask. */
  private readonly failed: (Promise<void> | void)[] = [];

  private constructor(
    private readonly capBytes: number,
    private readonly onProgress: (progress: Progress) => void,
  ) {
    this.memory = new WebAssembly.Memory({ initial: INITIAL_BYTES / PAGE_BYTES, maximum: capBytes / PAGE_BYTES });
  }

  static async create(module: WebAssembly.Module, onProgress: (progress: Progress) => void, capBytes = 1 << 30) {
    const instance = new Instance(capBytes, onProgress);
    const imports = { env: { memory: instance.memory }, host: instance.host() };
    instance.exports = (await WebAssembly.instantiate(module, imports)).exports as unknown as Exports;
    instance.resume = promising?.(instance.exports.resume) ?? instance.exports.resume;
    return instance;
  }

  async ask(request: object): Promise<Reply> {
    this.request = new TextEncoder().encode(JSON.stringify(request, wellFormed));
    try {
      this.exports.answer(this.request.length);
    } catch (thrown) {
      const [innermost] = await Promise.allSettled(this.failed.map((running) => Promise.resolve(running)));
      return { error: this.explain(innermost?.status === "rejected" ? innermost.reason : thrown), isSpent: true };
    }
    const isSpent = this.memory.buffer.byteLength > SPENT * this.capBytes;
    return { ...(this.reply ?? { error: "The checker gave no answer." }), isSpent };
  }

  private host() {
    // Addresses and lengths arrive as signed numbers, which is right below 2 GiB.
    const bytes = (start: number, length: number) => new Uint8Array(this.memory.buffer, start, length);
    return {
      now: () => performance.now(),
      memory_cap: () => this.capBytes,
      copy_request: (start: number) => {
        bytes(start, this.request.length).set(this.request);
      },
      take_message: (start: number, length: number) => {
        this.take(JSON.parse(new TextDecoder().decode(bytes(start, length))) as Parameters<typeof this.take>[0]);
      },
      on_new_stack: (work: number) => {
        const running = this.resume(work);
        if (!this.hasSegmentEnded) {
          // There may be no room here for any call, such as one that would handle the promise.
          this.failed[this.failed.length] = running;
          throw new Error("a segment of the stack has failed");
        }
        this.hasSegmentEnded = false;
      },
      segment_ended: () => {
        this.hasSegmentEnded = true;
      },
    };
  }

  private take(message: Reply | { progress: Progress } | { panic: string }) {
    if ("progress" in message) this.onProgress(message.progress);
    else if ("panic" in message) this.panic ??= message.panic;
    else this.reply = message;
  }

  private explain(thrown: unknown) {
    const cause = this.panic ?? String(thrown);
    // The words of Chromium and Safari, and those of Firefox.
    if (/call stack size|too much recursion/.test(cause)) return TOO_DEEP;
    // The allocator gives up with a bare `unreachable`.
    if (this.panic ? cause.includes("capacity overflow") : /unreachable/i.test(cause)) return TOO_LARGE;
    return `riscal-rs has a bug, and gives no result: ${cause}. Please report it, with the text.`;
  }
}

/** Half of a surrogate pair is no text to Rust. */
function wellFormed(_key: string, value: unknown) {
  return typeof value === "string" ? value.toWellFormed() : value;
}
