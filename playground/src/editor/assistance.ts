// The language server's answers as CodeMirror's: problems with their fixes, hover, and completion.

import { autocompletion, type CompletionContext } from "@codemirror/autocomplete";
import type { Action, Diagnostic } from "@codemirror/lint";
import type { Extension, Text } from "@codemirror/state";
import {
  activateHover,
  closeHoverTooltips,
  type EditorView,
  hoverTooltip,
  type Tooltip,
  keymap,
} from "@codemirror/view";

import type * as protocol from "../checker/protocol";
import { element, prose } from "../dom";

/** Sends a request of the protocol about a place in a text. */
export type Ask = (method: string, text: string, position: protocol.Position) => Promise<unknown>;

const SEVERITIES = { 1: "error", 2: "warning", 3: "info" } as const;

function offsetOf(doc: Text, { line, character }: protocol.Position) {
  const { from, to } = doc.line(Math.min(line + 1, doc.lines));
  return Math.min(from + character, to);
}

function spanOf(doc: Text, { start, end }: protocol.Range) {
  return { from: offsetOf(doc, start), to: offsetOf(doc, end) };
}

export function problems(doc: Text, { diagnostics, fixes }: protocol.Analysis): Diagnostic[] {
  const actions = new Map(fixes.map((fix) => [JSON.stringify(fix.diagnostics[0]), [action(doc, fix)]]));
  return diagnostics.map((diagnostic) => ({
    ...spanOf(doc, diagnostic.range),
    severity: SEVERITIES[diagnostic.severity],
    message: diagnostic.message,
    renderMessage: () => element("span", {}, ...prose(diagnostic.message)),
    source: diagnostic.code,
    actions: actions.get(JSON.stringify(diagnostic)) ?? [],
  }));
}

function action(doc: Text, { title, edit }: protocol.CodeAction): Action {
  const edits = Object.values(edit.changes).flat();
  return {
    name: title.replaceAll("`", ""),
    apply(view) {
      // After an edit its places are no longer right, and a new analysis is on its way.
      if (!view.state.doc.eq(doc)) return;
      view.dispatch({ changes: edits.map(({ range, newText }) => ({ ...spanOf(doc, range), insert: newText })) });
    },
  };
}

/** A failure here is no more than a missing hint. */
function askAt<T>(ask: Ask, method: string, doc: Text, offset: number) {
  const line = doc.lineAt(offset);
  const position = { line: line.number - 1, character: offset - line.from };
  return ask(`textDocument/${method}`, doc.toString(), position).catch(() => null) as Promise<T | null>;
}

export function hover(ask: Ask): Extension {
  const describe = async (doc: Text, offset: number): Promise<Tooltip | null> => {
    const found = await askAt<protocol.Hover>(ask, "hover", doc, offset);
    if (!found) return null;
    const [code = "", ...remarks] = found.contents.value.split("\n\n");
    const paragraphs = remarks.map((remark) => element("p", {}, ...prose(remark)));
    const dom = element("div", { className: "hover", role: "status" }, element("code", {}, code), ...paragraphs);
    const { from, to } = spanOf(doc, found.range);
    return { pos: from, end: to, above: true, create: () => ({ dom }) };
  };
  let answered: Tooltip | null = null;
  const tooltip = hoverTooltip(({ state }, offset) => answered ?? describe(state.doc, offset), { hideOnChange: true });
  // CodeMirror drops a hover that it still awaits when anything updates the view, such as a new analysis. So F1 asks first.
  const explain = (view: EditorView) => {
    const [doc, offset] = [view.state.doc, view.state.selection.main.head];
    void describe(doc, offset).then((found) => {
      if (!found || view.state.doc !== doc || view.state.selection.main.head !== offset) return;
      answered = found;
      activateHover(view, offset, 1, { tooltip, until: (change) => Boolean(change.selection) });
      answered = null;
    });
    return true;
  };
  const close = (view: EditorView) => {
    view.dispatch({ effects: closeHoverTooltips });
    return false;
  };
  return [
    tooltip,
    keymap.of([
      { key: "F1", run: explain },
      { key: "Escape", run: close },
    ]),
  ];
}

/** A list opens when it is asked for, and for `\forall` and the like. At every word it would take the Enter key. */
export function completion(ask: Ask): Extension {
  const source = async (context: CompletionContext) => {
    const escape = context.matchBefore(/(?<!\/)\\[a-z]\w*/);
    if (!escape && !context.explicit) return null;
    const items = (await askAt<protocol.CompletionItem[]>(ask, "completion", context.state.doc, context.pos)) ?? [];
    const wanted = items.filter((item) => Boolean(item.textEdit) === Boolean(escape));
    return {
      from: (escape ?? context.matchBefore(/\w*/))?.from ?? context.pos,
      options: wanted.map(({ label, filterText, detail = "", textEdit }) => ({
        label: filterText ?? label,
        detail,
        apply: textEdit?.newText ?? label,
      })),
    };
  };
  return autocompletion({ override: [source], icons: false });
}
