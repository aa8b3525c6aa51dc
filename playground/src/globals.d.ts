// `tools/bundle.ts` writes these into the site's script.
declare const WORKER_SCRIPT: string;
declare const GAME_PAGE: string;
declare const VOCABULARY: import("./checker/protocol").Vocabulary;
declare const EXAMPLES: (import("./sheet").Sheet & { isChecked: boolean })[];

/** The WebAssembly, packed. It is set by `checker.js`, a script, since a page opened from a disk can fetch nothing. */
declare const PACKED_CHECKER: string;
