// ASCII that turns into symbols as it is typed: `forall x:Nat[N]. x <= N` becomes `∀ x:ℕ[N]. x ≤ N`.
//
// Invariant: the text means what it meant. So only whole tokens change, outside comments and strings, and only once no
// further key can make them longer: `<=` waits, as it may become `<=>`.

import type { Vocabulary } from "../checker/protocol";

export interface Replacement {
  from: number;
  to: number;
  insert: string;
}

/** Only a parser can tell whether these stand for a symbol, as with `]]` in `a[b[i]]`. Format turns them. */
const DOUBTFUL = ["[[", "]]", "[]", "<>", "{}", "*..*", "Next", "notin"];
/** The longer tokens that have no symbol, but end like one. */
const OTHERS = ["->", "!="];
const PROSE = String.raw`//.*|/\*[^]*?(?:\*/|$)|"(?:\\.|[^"\n])*"?|[“„”][^"“”\n]*["“”]?`;
/** Here `∈` would start a binding, where `isin` is a test. */
const BINDING = /(?:,|\bfor)\s*\w+\s*$/;

export class Speller {
  private readonly symbols: Map<string, string>;
  private readonly operators: string[];
  private readonly token: RegExp;

  constructor({ symbols }: Vocabulary) {
    const plain = symbols.filter(([, ascii]) => !DOUBTFUL.includes(ascii));
    this.symbols = new Map(plain.map(([symbol, ascii]) => [ascii, symbol]));
    this.operators = [...this.symbols.keys(), ...OTHERS].filter((ascii) => /^\W/.test(ascii));
    const longestFirst = this.operators.toSorted((one, other) => other.length - one.length);
    const escaped = longestFirst.map((operator) => operator.replace(/./g, "\\$&"));
    this.token = new RegExp([PROSE, "[A-Za-z]\\w*", ...escaped].join("|"), "g");
  }

  /** What to replace in `text`, which ends at the cursor and whose part from `typedAt` has just been typed. */
  replacements(text: string, typedAt: number): Replacement[] {
    const found = [];
    for (const { 0: token, index: from } of text.matchAll(this.token)) {
      const [to, insert] = [from + token.length, this.symbols.get(token)];
      if (to < typedAt || !insert || this.mayGrow(token, text.slice(from))) continue;
      if (token !== "isin" || !BINDING.test(text.slice(Math.max(0, from - 200), from)))
        found.push({ from, to, insert });
    }
    return found;
  }

  /** `rest` runs from the token's start to the cursor. */
  private mayGrow(token: string, rest: string) {
    const isLonger = (operator: string) => operator.length > rest.length && operator.startsWith(rest);
    return /^\w/.test(token) ? rest === token : this.operators.some(isLonger);
  }
}
