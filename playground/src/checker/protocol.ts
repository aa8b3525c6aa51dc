// What is asked of the checker, and what it answers. `src/playground/` of the crate is the other side.

/** Each is the flag or the argument of that name on the command line. */
export interface Flags {
  /** As in `L=3..5`. */
  constants?: string[];
  names?: string[];
  expression?: string;
  find?: string;
  all?: boolean;
  nondet?: boolean;
  deadlock?: boolean;
  symbolic?: boolean;
  table?: boolean;
  trace?: boolean;
  maxStates?: number;
  depth?: number;
  json?: boolean;
}

export interface Job {
  command: "lint" | "check" | "validate" | "prove" | "eval" | "solve" | "perft";
  name: string;
  text: string;
  flags: Flags;
}

/** It has one of the page of `--html`, the terminal's text, and the document of `--json`. */
export interface Outcome {
  status: "holds" | "fails" | "error" | "incomplete";
  page?: string;
  text?: string;
  json?: string;
}

export interface Vocabulary {
  words: string[];
  types: string[];
  symbols: [symbol: string, ascii: string][];
}

export type Language = "riscal" | "epilog" | "kif";

// These are the parts of the Language Server Protocol that are used.
export interface Position {
  line: number;
  character: number;
}
export interface Range {
  start: Position;
  end: Position;
}
export interface TextEdit {
  range: Range;
  newText: string;
}
export interface Diagnostic {
  range: Range;
  severity: 1 | 2 | 3;
  code: string;
  message: string;
}
export interface CodeAction {
  title: string;
  diagnostics: Diagnostic[];
  edit: { changes: Record<string, TextEdit[]> };
}
export interface Hover {
  contents: { value: string };
  range: Range;
}
export interface CompletionItem {
  label: string;
  detail?: string;
  filterText?: string;
  textEdit?: TextEdit;
}

export interface Analysis {
  language: Language;
  diagnostics: Diagnostic[];
  fixes: CodeAction[];
  /** Each with what it is if it is given no value. */
  constants: [name: string, values: string | null][];
  roles: string[];
}

/** For each kind of request, its fields and its result. */
export interface Requests {
  vocabulary: [object, Vocabulary];
  decode: [{ name: string; bytes: number[] }, string];
  analyse: [{ text: string }, Analysis];
  format: [{ text: string; symbols: boolean }, string];
  lsp: [{ text: string; constants: string[]; method: string; params: object }, unknown];
  job: [Job, Outcome];
  play: [{ name: string; text: string; role: number }, null];
  act: [{ action: string }, unknown];
}

export type Kind = keyof Requests;

export interface Progress {
  /** Of the check under way. */
  name: string;
  words: string;
  fraction: number | null;
}

/** After a reply with `isSpent`, the instance must be asked no more. */
export type Reply = ({ result: unknown } | { error: string }) & { isSpent?: boolean };
