// Highlighting. The words come from the checker's lexer.

import { HighlightStyle, StreamLanguage, syntaxHighlighting, type StringStream } from "@codemirror/language";
import { tags } from "@lezer/highlight";

import type { Language } from "../checker/protocol";

interface State {
  isInComment: boolean;
  /** The word before declares the next name. */
  isDeclaring: boolean;
}

const DECLARING = ["fun", "pred", "proc", "theorem", "axiom", "action", "type", "enumtype", "system", "component"];
const GAME_WORDS = "role base action input init legal next does true control goal terminal distinct not and or";

/** A symbol has the colour of the word that it stands for. */
const spellings = new Map(VOCABULARY.symbols);

function classOf(word: string) {
  if (word === "true" || word === "false") return "number";
  if (VOCABULARY.types.includes(word)) return "typeName";
  return VOCABULARY.words.includes(word) ? "keyword" : null;
}

function riscalToken(stream: StringStream, state: State) {
  if (state.isInComment || stream.match("/*")) {
    state.isInComment = !stream.match(/.*?\*\//);
    if (state.isInComment) stream.skipToEnd();
    return "comment";
  }
  if (stream.eatSpace()) return null;
  if (stream.match(/\/\/.*/)) return "comment";
  const { isDeclaring } = state;
  state.isDeclaring = false;
  if (stream.match(/"(\\.|[^"])*"?/)) return "string";
  if (stream.match(/\d+/)) return "number";
  if (stream.match(/[A-Za-z]\w*/)) {
    state.isDeclaring = DECLARING.includes(stream.current());
    return isDeclaring ? "variableName.definition" : classOf(stream.current());
  }
  const symbol = stream.next() ?? "";
  return classOf(spellings.get(symbol) ?? "") ?? ("()[]{},;:.".includes(symbol) ? null : "operator");
}

function rulesheet(comment: string, variable: RegExp) {
  const words = GAME_WORDS.split(" ");
  return StreamLanguage.define({
    languageData: { commentTokens: { line: comment } },
    token(stream) {
      if (stream.match(new RegExp(`${comment}.*`))) return "comment";
      if (stream.match(/"[^"]*"?/)) return "string";
      if (stream.match(variable)) return "typeName";
      if (stream.match(/\d+\b/)) return "number";
      if (stream.match(/\w+/)) return words.includes(stream.current()) ? "keyword" : null;
      if (stream.match(/::|:-|:=|==>|<=|[&|~]/)) return "operator";
      stream.next();
      return null;
    },
  });
}

export const LANGUAGES: Record<Language, StreamLanguage<unknown>> = {
  riscal: StreamLanguage.define<State>({
    languageData: { commentTokens: { line: "//", block: { open: "/*", close: "*/" } } },
    startState: () => ({ isInComment: false, isDeclaring: false }),
    token: riscalToken,
  }),
  epilog: rulesheet("%", /[A-Z_]\w*/),
  kif: rulesheet(";", /\?\w+/),
};

/** `style.css` has the colours, for both themes. */
export const highlighting = syntaxHighlighting(
  HighlightStyle.define([
    { tag: tags.comment, class: "comment" },
    { tag: tags.keyword, class: "keyword" },
    { tag: tags.typeName, class: "type" },
    { tag: [tags.number, tags.string], class: "literal" },
    { tag: tags.operator, class: "operator" },
    { tag: tags.definition(tags.variableName), class: "declared" },
  ]),
);
