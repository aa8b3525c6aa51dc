// Starts the playground, and joins its parts.

import { stopAll, WatchedChecker } from "./activity";
import { Checker } from "./checker/client";
import type { Job } from "./checker/protocol";
import { Documents } from "./documents";
import { attempting, byId, messageOf, onClick } from "./dom";
import { Editor } from "./editor/editor";
import { Fields } from "./fields";
import { unpack } from "./packing";
import { Results } from "./results";

/** The editor works while the checker is still on its way. */
async function loadChecker() {
  try {
    await new Promise((onload, onerror) => {
      document.head.append(Object.assign(document.createElement("script"), { src: "checker.js", onload, onerror }));
    });
    return await WebAssembly.compile(await unpack(PACKED_CHECKER));
  } catch (error) {
    const why = error instanceof Error ? error.message : "`checker.js` cannot be loaded";
    throw new Error(`The checker cannot start: ${why}.`, { cause: error });
  }
}

const module = loadChecker();
// Each has a worker of its own, so that a long check holds up neither the editor nor the line that evaluates.
const [analyser, evaluator, results] = [new Checker(module), new WatchedChecker(module), new Results(module)];
const value = byId("value", HTMLElement);

/** They count up, so that what was asked of an earlier sheet or expression is dropped. */
let [sheets, evaluations] = [0, 0];

const fields = new Fields(() => {
  documents.keepSettings();
  outdate();
});
const editor = new Editor(byId("editor", HTMLElement), analyser, {
  constants: () => fields.constants,
  wantsSymbols: () => byId("symbols", HTMLInputElement).checked,
  onAnalysis: fields.show.bind(fields),
  onEdit: () => {
    documents.keep();
    outdate();
  },
});
const documents = new Documents(
  {
    read: () => ({ text: editor.text, settings: fields.settings }),
    show: (sheet, checksAtOnce) => {
      [sheets, evaluations] = [sheets + 1, evaluations + 1];
      stopAll();
      fields.settings = sheet.settings;
      editor.text = sheet.text;
      value.textContent = "";
      results.clear("Press Check, or Ctrl+Enter.");
      if (checksAtOnce) attempting(() => run("check"))();
    },
  },
  analyser,
);

function outdate() {
  results.markOutdated();
  value.classList.add("outdated");
}

/** The fields first catch up with the text. */
async function job(command: Job["command"]): Promise<Job> {
  await editor.analysed();
  const { name, text } = documents.sheet;
  return { command, name, text, flags: fields.flags(command) };
}

async function run(command: Job["command"]) {
  const [sheet, wanted] = [sheets, await job(command)];
  if (sheet === sheets) await results.run(wanted);
}

async function evaluate() {
  const [turn, expression] = [++evaluations, byId("expression", HTMLInputElement).value];
  evaluator.stop();
  value.textContent = "";
  if (expression.trim() === "") return;
  const { flags, ...rest } = await job("eval");
  if (turn !== evaluations) return;
  const trace = byId("trace", HTMLInputElement).checked;
  value.className = trace ? "steps" : "";
  const asked = evaluator.ask("job", { ...rest, flags: { ...flags, expression, trace } });
  const text = await asked.then((outcome) => outcome.text, messageOf);
  if (turn === evaluations) value.textContent = text || "There is no value.";
}

for (const command of ["validate", "prove", "solve"] as const) onClick(command, () => run(command));
onClick("play", () => results.play(documents.sheet.name, editor.text, fields.role));
onClick("new", editor.focus.bind(editor));
onClick("format", () => editor.format());
for (const [id, action] of Object.entries({ settings: () => run("check"), evaluate })) {
  byId(id, HTMLFormElement).addEventListener("submit", (event) => {
    event.preventDefault();
    attempting(action)();
  });
}

const SHORTCUTS = new Map<string, () => unknown>([
  ["Enter", () => run("check")],
  [".", stopAll],
  ["s", documents.save.bind(documents)],
  ["o", documents.pickFile.bind(documents)],
]);

function press(event: KeyboardEvent) {
  const isPlain = (event.ctrlKey || event.metaKey) && !event.altKey && !event.shiftKey;
  const action = isPlain && SHORTCUTS.get(event.key);
  if (!action) return;
  event.preventDefault();
  event.stopPropagation();
  attempting(action)();
}

// The editor has a meaning of its own for Ctrl+Enter, so this must come first.
addEventListener("keydown", press, { capture: true });
attempting(() => documents.start())();
