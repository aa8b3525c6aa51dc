// What the page shows. `src/game/net/table.rs` writes it.

/** Where a move is made. Squares are numbered row by row, from the top left. */
export interface Footprint {
  /** The squares that the move names, in order, or else the only one that it changes. */
  path: number[];
  /** The column or row that it names instead. */
  line: number[];
}

export interface Board {
  rows: string[];
  columns: string[];
  /** The pieces on each. */
  squares: string[][];
  /** The facts that are not on the board. */
  others: string[];
  /** The squares that the last step has changed. */
  changed: number[];
  /** One for each of the view's moves. */
  footprints: Footprint[];
}

export interface View {
  /** A step is asked for with this, and is not made if the game has changed since. */
  version: number;
  title: string;
  hasStylesheet: boolean;
  /** The person's. */
  role: string;
  roles: string[];
  facts: string[];
  /** The facts that the last step has brought. */
  added: string[];
  board: Board | null;
  /** Those of the person, if the game waits for one. */
  moves: string[] | null;
  /** A place among the moves. */
  hint: number | null;
  history: string[];
  /** Each role's score, where the rules give one in this state. */
  goals: (string | null)[];
  ending: { name: "won" | "drawn" | "lost"; sentence: string } | null;
  fault: string | null;
  canUndo: boolean;
  /** The computer is not to move until it is told to. */
  isStopped: boolean;
}

export type Action =
  | { action: "look" | "undo" | "restart" | "stop" | "resume" }
  | { action: "advance" | "hint"; version: number }
  | { action: "move"; text: string; version: number }
  | { action: "ask"; queries: unknown };
