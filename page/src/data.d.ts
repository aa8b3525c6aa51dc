// The report as `src/report/html` writes it into the page.

type Status = "holds" | "fails" | "error" | "incomplete" | "skipped" | "excluded";

interface PageData {
  file: string;
  source: string;
  imports: { file: string; source: string }[];
  status: Status;
  diagnostics: Diagnostic[];
  sweep: Sweep;
  runs: Run[];
}

interface Sweep {
  /** The constants that take several values. */
  varying: string[];
  turningPoints: { run: number; check: number; sentence: string }[];
}

/** What the reader looks at, by positions. Without a step, it is where the trace or the call opens. */
interface Place {
  run: number;
  check: number;
  trace: number;
  step?: number;
}

/** Lines and columns start at 1, and columns count code points. The end is exclusive. */
interface Mark {
  /** Only in an imported file. */
  file?: string;
  line: number;
  column: number;
  end_line: number;
  end_column: number;
  message: string;
}

interface TonedMark extends Mark {
  tone: "error" | "warning" | "note" | "unused";
}

interface Diagnostic {
  severity: "error" | "warning" | "note";
  code: string;
  message: string;
  help: string | null;
  marks: Mark[];
}

interface Run {
  constants: [name: string, value: string][];
  /** Its values of the varying constants: `L = 21`. */
  setting: string;
  status: Status;
  reason: string | null;
  /** Says that coverage has nothing to mark. */
  coverage: string | null;
  /** What its proofs are good for. */
  scope: string | null;
  neverRan: Mark[] | null;
  checks: Check[];
}

interface Check {
  name: string;
  kind: string;
  status: Status;
  /** Another declaration uses it. */
  isHelper: boolean;
  /** In a sweep, its result is another than in the run before. */
  isChanged: boolean;
  findings: string;
  /** What the page leaves out, and why. */
  omissions: string[];
  time: string;
  fallback: string | null;
  printtraces: number;
  output: string[];
  outputLeftOut: number;
  size?: { count: number; unit: string };
  statesByDepth?: number[];
  actions?: [name: string, transitions: number][];
  conditions?: Condition[];
  contract?: Contract;
  failure?: Failure;
  /** The run of the failing input. */
  execution?: Execution | null;
  graph?: Graph;
  traces: Trace[];
}

interface Condition {
  name: string;
  status: Status;
  lines: string;
  reason: string | null;
  methods: string;
  formulas: string[];
}

interface Contract {
  answers: { question: string; reply: string; status: Status; evidence: string }[];
  table: ResultTable | null;
}

interface ResultTable {
  parameters: string[];
  rows: string[][];
  notes: string[];
}

interface Failure {
  headline: string;
  marks: Mark[];
  details: [caption: string, items: string[]][];
  hints: string[];
  rerun: string | null;
}

interface Execution {
  events: RunEvent[];
  values: Drawn[];
  notes: string[];
}

/** A variable, and the position of its value among those of the execution. */
type Held = [name: string, value: number];

interface RunEvent {
  kind: string;
  depth: number;
  action: string;
  outcome: string;
  mark: Mark | null;
  variables: Held[];
  /** What the variable held that it assigns. */
  before: Held[];
}

/** The first `initial` states are the initial ones. */
interface Graph {
  states: string[];
  initial: number;
  edges: [from: number, action: string, to: number][];
}

interface Trace {
  title: string;
  loop: number | null;
  continuation: string | null;
  /** Says which formula of `--find` the last state meets. */
  goal?: string | null;
  /** What goes wrong in the last step. */
  fault?: string;
  /** The node of each step in the check's graph. */
  path: number[] | null;
  sequence: Sequence | null;
  /** The expressions of `--show`. */
  columns: string[];
  valueNames: string[];
  steps: Step[];
}

interface Step {
  action: string;
  /** It fails before it leads to a state. */
  isUnfinished?: boolean;
  changes: string[];
  /** One for each of the trace's columns. */
  shown: string[];
  /** The entries of the state that differ from the step before. */
  updates: [name: string, value: Drawn][];
}

type Drawn = string | Compound;

interface Compound {
  shape: "array" | "record" | "set" | "queue";
  items: Drawn[];
  /** Without them, an array's items are numbered from 0. */
  keys?: string[];
}

interface Sequence {
  lanes: string[];
  /** The lane of each step; `init` has none. */
  actors: (number | null)[];
  messages: Message[];
}

interface Message {
  sent: number;
  received: number | null;
  /** Unknown for a message in a state that a proof assumes. */
  from: number | null;
  to: number;
  text: string;
}

/** A part of the page that follows the stepper. */
interface StepView {
  element: Element;
  show(step: number): void;
}

/** What controls move through: the steps from 0 to `last`. */
interface Stepped {
  last: number;
  /** The step that the last one returns to. */
  loop: number | null;
  /** How many steps the list shows at once. */
  listed: number;
  row(step: number): HTMLElement;
  show(step: number): void;
}
