// What a Gamemaster stylesheet expects to find. It runs beside one, in a frame with no origin and no network.
//
// A stylesheet asks its queries synchronously, but only the server knows the rules. So a query that has no answer yet
// counts as false and is noted; the noted ones are sent, and the state is drawn again until none is new.

/**
 * @typedef {string | TermList} Term a symbol, a variable, or a functor and its arguments
 * @typedef {Term[]} TermList
 * @typedef {Record<string, Term>} Bindings
 */

{
  const MAX_ROUNDS = 200;
  const library = ["rules"];
  /** @type {Term[]} */
  let state = [];
  /** The answers in this state, by query. @type {Map<string, Bindings[]>} */
  let answers = new Map();
  /** @type {Set<string>} */
  let unanswered = new Set();
  /** @type {string[]} */
  let asked = [];
  let drawing = 0;
  let rounds = 0;
  /** Why the stylesheet's own code did not run to its end. */
  let loadingError = "";
  let isLoading = false;
  /** The clicks of a double click make one move between them. */
  let isRepeatedClick = false;
  let hasMoved = false;

  /** @param {object} message */
  const tellPage = (message) => parent.postMessage(message, "*");

  /** @param {Term} term @returns {term is string & {}} */
  const isVariable = (term) => typeof term === "string" && /^[A-Z]/.test(term);

  /** @param {Term} term @returns {string} */
  const grind = (term) => {
    if (!Array.isArray(term)) return String(term);
    const [functor, ...parts] = term.map(grind);
    if (functor === "not") return `~${parts[0]}`;
    if (functor === "and" || functor === "or") return `(${parts.join(functor === "and" ? " & " : " | ")})`;
    return `${functor}(${parts.join(",")})`;
  };

  /** @param {string} text */
  const read = (text) => {
    const tokens = [...(text.match(/"[^"]*"|[()[\],!]|[^\s()[\],!"]+/g) ?? [])];
    /** @param {string} token */
    const take = (token) => tokens[0] === token && tokens.shift();
    /** @param {string} close */
    const sequence = (close) => {
      const parts = [];
      for (; tokens.length > 0 && !take(close); take(",")) parts.push(term());
      return parts;
    };
    /** @returns {Term} */
    const term = () => {
      /** @type {Term} */
      let first = tokens.shift() ?? "error";
      if (first === "[") first = sequence("]").reduceRight((tail, head) => ["cons", head, tail], "nil");
      else if (take("(")) first = [first, ...sequence(")")];
      return take("!") ? ["cons", first, term()] : first;
    };
    return term();
  };

  /** @param {Term} pattern @param {Term} fact @param {Bindings} bindings @returns {boolean} */
  const matches = (pattern, fact, bindings) => {
    if (Array.isArray(pattern)) {
      const fits = Array.isArray(fact) && fact.length === pattern.length;
      return fits && pattern.every((part, at) => matches(part, fact[at], bindings));
    }
    if (!isVariable(pattern)) return pattern === "_" || String(pattern) === fact;
    bindings[pattern] ??= fact;
    return grind(bindings[pattern]) === grind(fact);
  };

  /** @param {Term} pattern @param {Bindings} bindings @returns {Term} */
  const fill = (pattern, bindings) =>
    Array.isArray(pattern)
      ? pattern.map((part) => fill(part, bindings))
      : isVariable(pattern)
        ? (bindings[pattern] ?? pattern)
        : pattern;

  /** @param {Term} query @param {Term[]} facts @param {Term[]} [rules] @returns {Bindings[]} */
  const solve = (query, facts, rules) => {
    const isCompound = Array.isArray(query) && ["and", "or", "not"].includes(String(query[0]));
    if (rules?.length || isCompound) {
      const known = answers.get(grind(query));
      if (!known) unanswered.add(grind(query));
      return known ?? [];
    }
    return facts.flatMap((fact) => {
      /** @type {Bindings} */
      const bindings = {};
      return matches(query, fact, bindings) ? [bindings] : [];
    });
  };

  /** @param {Term} pattern @param {Term} query @param {Term[]} facts @param {Term[]} [rules] */
  const compfinds = (pattern, query, facts, rules) => {
    const instances = solve(query, facts, rules).map((bindings) => fill(pattern, bindings));
    return [...new Map(instances.map((instance) => [grind(instance), instance])).values()];
  };

  /** @param {Parameters<typeof compfinds>} question */
  const compfindx = (...question) => compfinds(...question)[0] ?? false;

  /** @param {Parameters<typeof solve>} question */
  const compfindp = (...question) => solve(...question).length > 0;

  /** @param {Term} move */
  const perform = (move) => {
    if (!(isRepeatedClick && hasMoved)) tellPage({ move: grind(move) });
    hasMoved = true;
  };

  Object.assign(globalThis, {
    library,
    perform,
    grind,
    read,
    compfinds,
    compfindx,
    compfindp,
    seq: (/** @type {Term[]} */ ...parts) => parts,
    stringize: String,
    grindem: (/** @type {Term[]} */ terms) => terms.map((term) => `${grind(term)}\n`).join(""),
    findcontrol: (/** @type {Term[]} */ facts) => compfindx("X", ["control", "X"], facts, library),
    findterminalp: (/** @type {Term[]} */ facts) => compfindp("terminal", facts, library),
    findlegalp: (/** @type {Term} */ move) => legalMoves().some((legal) => grind(legal) === grind(move)),
  });

  /** These are always fetched, since a click handler may ask for them when no drawing is under way. */
  const legalMoves = () => compfinds("X", ["legal", "X"], state, library);

  /** The stylesheet's picture of the state. */
  const render = () => {
    // A function that is declared with `const` is no property of the window.
    const renderstate = new Function("return typeof renderstate === 'function' && renderstate")();
    if (!renderstate) throw loadingError || "it has no function `renderstate`";
    const picture = renderstate(state);
    if (picture instanceof Node || typeof picture === "string") return picture;
    throw "its `renderstate` returns no element";
  };

  const draw = () => {
    unanswered = new Set();
    let failure = "it asks for ever more answers";
    let picture;
    try {
      legalMoves();
      compfindp("terminal", state, library);
      compfindp(["control", "X"], state, library);
      Object.assign(globalThis, { state });
      picture = render();
    } catch (error) {
      const line = error instanceof Error && /stylesheet\.js:(\d+)/.exec(error.stack ?? "")?.[1];
      failure = line ? `${error} (line ${line})` : String(error);
    }
    asked = [...unanswered];
    if (asked.length > 0 && ++rounds < MAX_ROUNDS) return tellPage({ drawing, queries: asked });
    if (asked.length > 0 || picture === undefined) return tellPage({ failure });
    document.body.replaceChildren(picture);
    // A hidden frame has no layout, so the size follows once the page shows it.
    tellPage({});
  };

  addEventListener("message", ({ source, data }) => {
    if (source !== parent) return;
    if (data.stylesheet !== undefined) {
      // The name tells its lines from ours in an error's stack.
      const text = `${data.stylesheet}\n//# sourceURL=stylesheet.js`;
      isLoading = true;
      document.head.append(Object.assign(document.createElement("script"), { text }));
      isLoading = false;
    }
    if (data.facts) {
      [state, answers, rounds] = [data.facts.map(read), new Map(), 0];
      drawing = data.drawing;
    } else if (!data.answers) {
      return tellPage({ failure: `one of its queries fails: ${data.error}` });
    } else {
      /** @param {Record<string, string>} found */
      const bindings = (found) => Object.fromEntries(Object.entries(found).map(([name, text]) => [name, read(text)]));
      for (const [at, query] of asked.entries()) answers.set(query, data.answers[at].map(bindings));
    }
    draw();
  });

  /** @param {ErrorEvent} event */
  const onError = ({ target, error, message, lineno }) => {
    const described = `${error ?? message} (line ${lineno})`;
    if (target instanceof HTMLImageElement) tellPage({ failure: "an image is missing" });
    else if (isLoading) loadingError = described;
    else if (target === window) tellPage({ mishap: described });
  };

  /** @param {UIEvent} event */
  const onPress = ({ detail }) => {
    isRepeatedClick = detail > 1;
    hasMoved &&= isRepeatedClick;
  };

  addEventListener("error", onError, true);
  addEventListener("mousedown", onPress, true);
  addEventListener("keydown", onPress, true);

  addEventListener("load", () => {
    const report = () => {
      const { scrollWidth: width, scrollHeight: height } = document.body;
      if (width > 0) tellPage({ width, height });
    };
    new ResizeObserver(report).observe(document.body);
    tellPage({ ready: true });
  });
}
