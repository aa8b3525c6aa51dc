// The editor: CodeMirror, with the checker's analysis behind it.

import { defaultKeymap, history, historyKeymap, isolateHistory } from "@codemirror/commands";
import { bracketMatching } from "@codemirror/language";
import { linter, lintGutter, lintKeymap } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { Compartment, EditorState, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLine, highlightSpecialChars, keymap, lineNumbers } from "@codemirror/view";
import type { ViewUpdate } from "@codemirror/view";

import type { Checker } from "../checker/client";
import type { Analysis, Language } from "../checker/protocol";
import { attempting, messageOf } from "../dom";
import { type Ask, completion, hover, problems } from "./assistance";
import { highlighting, LANGUAGES } from "./languages";
import { Speller } from "./symbols";

export interface Surroundings {
  /** As `-D` takes them. */
  constants(): string[];
  wantsSymbols(): boolean;
  onEdit(): void;
  /** Of the text as it is now. */
  onAnalysis(analysis: Analysis): void;
}

export class Editor {
  private readonly view: EditorView;
  private readonly speller = new Speller(VOCABULARY);
  private readonly languageSlot = new Compartment();
  private language: Language = "riscal";
  private latest: { doc: Text; analysis: Promise<Analysis> } | undefined;

  constructor(
    parent: HTMLElement,
    private readonly checker: Checker,
    private readonly surroundings: Surroundings,
  ) {
    this.view = new EditorView({ parent });
  }

  get text() {
    return this.view.state.doc.toString();
  }

  /** It starts a new history, so that Undo cannot bring another sheet's text into this one. */
  set text(doc: string) {
    this.view.setState(EditorState.create({ doc, extensions: this.extensions() }));
    void this.analysed();
  }

  focus() {
    this.view.focus();
  }

  /** Waits until the surroundings have heard of the text as it is now, or its analysis has failed. */
  async analysed() {
    for (let doc; doc !== this.view.state.doc;) {
      doc = this.view.state.doc;
      await this.analyse(doc).catch(() => undefined);
    }
  }

  async format() {
    await this.analysed();
    if (this.language !== "riscal") return;
    const { doc, selection } = this.view.state;
    const insert = await this.checker.ask("format", { text: this.text, symbols: this.surroundings.wantsSymbols() });
    if (this.view.state.doc !== doc || insert === this.text) return;
    const changed = this.view.state.toText(insert);
    const anchor = changed.line(Math.min(doc.lineAt(selection.main.head).number, changed.lines)).to;
    const { scrollTop } = this.view.scrollDOM;
    this.view.dispatch({ changes: { from: 0, to: doc.length, insert }, selection: { anchor } });
    this.view.scrollDOM.scrollTop = scrollTop;
  }

  private extensions() {
    const ask: Ask = (method, text, position) =>
      this.checker.ask("lsp", { method, text, params: { position }, constants: this.surroundings.constants() });
    const lint = ({ state: { doc } }: EditorView) =>
      this.analyse(doc).then(
        (analysis) => problems(doc, analysis),
        (error: unknown) => [{ from: 0, to: 0, severity: "error" as const, message: messageOf(error) }],
      );
    const format = { key: "Shift-Alt-f", run: attempting(() => this.format()) };
    return [
      this.languageSlot.of(LANGUAGES[this.language]),
      [lintGutter(), lineNumbers(), highlightActiveLine(), highlightSpecialChars(), highlighting, bracketMatching()],
      [history(), linter(lint, { delay: 250 }), hover(ask), completion(ask)],
      // Tab is left to the browser, so that the keyboard can leave the editor.
      keymap.of([format, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
      EditorView.lineWrapping,
      EditorView.contentAttributes.of({ "aria-label": "The specification or rulesheet" }),
      EditorView.updateListener.of((update) => {
        if (!update.docChanged) return;
        this.surroundings.onEdit();
        this.respell(update);
      }),
    ];
  }

  private analyse(doc: Text) {
    if (this.latest?.doc !== doc) {
      const analysis = this.checker.ask("analyse", { text: doc.toString() }).then((analysis) => {
        if (this.view.state.doc === doc) this.adopt(analysis);
        return analysis;
      });
      this.latest = { doc, analysis };
    }
    return this.latest.analysis;
  }

  private adopt(analysis: Analysis) {
    if (analysis.language !== this.language) {
      this.language = analysis.language;
      this.view.dispatch({ effects: this.languageSlot.reconfigure(LANGUAGES[this.language]) });
    }
    this.surroundings.onAnalysis(analysis);
  }

  /** It is a step of its own in the history, so Undo brings the ASCII back. */
  private respell({ transactions, startState, state }: ViewUpdate) {
    const isOf = (event: string) => transactions.some((transaction) => transaction.isUserEvent(event));
    const isTyped = isOf("input") && !["input.paste", "input.drop", "input.type.compose", "input.complete"].some(isOf);
    if (!isTyped || this.language !== "riscal" || !this.surroundings.wantsSymbols()) return;
    const changes = this.speller.replacements(
      state.sliceDoc(0, state.selection.main.head),
      startState.selection.main.from,
    );
    if (changes.length > 0) this.view.dispatch({ changes, annotations: isolateHistory.of("full") });
  }
}
