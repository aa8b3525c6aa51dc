//! The mistakes that people often make, with their advice. The first that fits is taken.

use super::Mistake;

const fn advise(pattern: &'static str, condition: &'static str, help: &'static str) -> Mistake {
    Mistake { pattern, condition, help, fix: None }
}

const fn mend(pattern: &'static str, condition: &'static str, help: &'static str, fix: &'static str) -> Mistake {
    Mistake { pattern, condition, help, fix: Some(fix) }
}

const AFTER_BRACE: &str = "no `;` follows this `}`";
const BRANCHES: &str = "write `if F then … else if G then …`, or `match` on the constructors of a type";
const CLAUSES: &str =
    "a loop's `invariant` and `decreases` stand between `do` and its body: `while F do invariant G; { … }`";
const COMPREHENSION: &str = "the elements that meet a condition are `{x | x∈S with F}`, or `{x | x:T with F}`";
const CONDITIONAL: &str = "a value that depends on a condition is written `if F then a else b`";
const COUNT: &str = "there is no `++` or `--` that counts: write `$ ≔ $+1` or `$ ≔ $-1`";
const COUNTING: &str =
    "a loop that counts is `for var i:ℕ[N] ≔ 0; i < N; i ≔ i+1 do`, or `for i∈0..N-1 do` in any order";
const ENUMERATION: &str = "an enumeration is written `enumtype Colour = red | green;`";
const FILTERED: &str = "a condition follows `with`, and the formula follows a dot, as in `∀i:ℕ[N] with i < n. F`";
const PRINT: &str = "write `print x;` or `print \"x is {1}\", x;`";
const PRODUCT: &str = "a product needs its sign, as in `2⋅x` or `2*x`";
const QUANTIFIED: &str =
    "write `∀x:T. F` or `∀x∈S. F`: the variable has a type or a set, and a dot comes before the formula";
const RECORD: &str = "a record type is written `type R = Record[a:T, b:T];`";
const RETURN: &str = "`return` can only be the last thing in a procedure; keep the result in a variable";
const SEMICOLON: &str = "add the missing `;`";
const SUM: &str = "a sum or a product binds a variable, as in `∑i∈0..N-1. a[i]`";
const TUPLE: &str = "a tuple is written `⟨a,b⟩` or `<<a,b>>`";
const TYPES: &str =
    "types are written `ℕ[n]`, `ℤ[a,b]`, `Array[n,T]`, `Seq[n,T]`, `Set[T]`, `Map[K,T]` and `Tuple[T,U]`";
const VARIABLE: &str =
    "a variable is declared with `var` and its type, as in `var x:ℕ[N] ≔ 0;`, and a constant as `val x ≔ 0;`";

#[rustfmt::skip]
pub const MISTAKES: &[Mistake] = &[
    // Quantifiers and bindings
    advise("∃ » !", "", "there is no `∃!`: exactly one value meets `F` if `(#x:T with F) = 1`"),
    advise(". » min|max", "",
        "the greater of two numbers is `if x > y then x else y`, and the less `if x < y then x else y`"),
    advise("max » (|{", "", "`max` binds a variable, as in `max k∈{x,y}. k`; or write `if x > y then x else y`"),
    advise("min » (|{", "", "`min` binds a variable, as in `min k∈{x,y}. k`; or write `if x < y then x else y`"),
    advise("∑|∏ » (|{", "", SUM),
    advise("∑|∏ NAME » =", "", SUM),
    advise("QUANTIFIER » OPERATOR|;|)|]|,|≔", "", "`sum`, `product`, `min` and `max` are reserved words, and cannot be names"),
    advise("choose NAME :|∈ … » BAR|where", "", "a condition follows `with`, as in `choose x:T with F`"),
    advise("# NAME » ANY", "∈ !operator",
        "the size of a set is `|$|`; `#` counts the values of a variable, as in `#x:T with F`"),
    advise("» \\ ∀|∃", "", "write `∀` or `forall`, and `∃` or `exists`, with no backslash"),
    advise("» for all|each|every", "truth !while", QUANTIFIED),
    advise("all|any ( … » for", "", "write `∀x∈S. F` or `∃x∈S. F`"),
    advise("exist|all|some|foral » NAME :|∈|in", "inline",
        "the quantifiers are `∀` or `forall`, and `∃` or `exists`, as in `∀x:T. F`"),
    advise("QUANTIFIER » NUMBER", "", FILTERED),
    advise("QUANTIFIER » (", "", QUANTIFIED),
    advise("QUANTIFIER|choose NAME » <|≤|>|≥|≠|=", "", FILTERED),
    advise(", NAME » OPERATOR|(|[", "∈ !operator", FILTERED),
    advise("» BAR|where|such|suchthat|st", "with dot !operator", FILTERED),
    advise("» where|such|suchthat|st", "with", FILTERED),
    advise("QUANTIFIER|choose|for|BAR|, NAME » ,", "∈ !operator",
        "each variable has its own type or set, as in `∀x:T, y:T. F`"),
    advise("QUANTIFIER NAME » ANY", "", QUANTIFIED),
    advise("QUANTIFIER NAME : » ANY", "", QUANTIFIED),
    advise("QUANTIFIER NAME ∈|in » ℕ|ℤ|Bool", "", "`∈` takes a set, and `:` a type, as in `∀$:ℕ[N]. F`"),
    advise("» ANY", "dot !operator", QUANTIFIED),
    advise("» :", "dot", QUANTIFIED),

    // Sets, tuples and arrays
    advise("{ NAME » :", "operator", COMPREHENSION),
    advise("{ NAME ∈|in … » BAR|:", "", COMPREHENSION),
    advise("{ NAME » in", "", COMPREHENSION),
    advise("[|{ … » for", "operator !;", "write `{e | x∈S with F}` for a set, and `[e | x∈S with F]` for a sequence"),
    advise(", » ..|ELLIPSIS", "", "the integers from a to b are the set `a..b`, with no braces"),
    advise("∈|in [ … » )|[", "", "the integers from a to b are the set `a..b`, which includes b"),
    advise("» ⊂|⊊", "", "write `A ⊆ B` for a subset, or `A ⊆ B ∧ A ≠ B` for a proper one"),
    advise("» ⊃|⊋|⊇", "", "write `B ⊆ A` for a superset, or `B ⊆ A ∧ A ≠ B` for a proper one"),
    advise("» ⊈|⊄", "", "write `¬(A ⊆ B)`, or `¬(A ⊆ B ∧ A ≠ B)` if it is no proper subset"),
    advise("» ∋", "", "write the element first, as in `x ∈ S`"),
    advise("ℕ [ … » ,", "]", "`ℕ[n]` has one bound; the numbers from a to b are `ℤ[a,b]`"),
    advise("ℤ [ … » ]", ",", "`ℤ[a,b]` has two bounds; the numbers from 0 to n are `ℕ[n]`"),
    advise("NAME|] [ … » ,", "]", "each index has its own brackets, as in `m[i][j]`"),
    advise("NAME [ … » :", "]", "the elements a to b are `s[a..b]`, which includes b"),
    advise("[ » ..", "", "a slice needs its first index, as in `s[0..n]`"),
    advise("assert ( … » ,", "", "an assertion has no message: write `assert F;`"),
    advise("( … » ,", ") !, !; !truth", TUPLE),
    advise("» < … ,", "truth", TUPLE),
    advise(". length|size|len|count » (", "",
        "the length of an array or a sequence is `|a|`, and the size of a set `|S|`"),
    advise(". NAME » (", "operator",
        "values have no methods: call an operation as `f(x)`, or write `x ∈ S`, `S ∪ {x}` or `s ++ [x]`"),
    advise("» ↦", "", "a map is written `[x:T ↦ e]`, with one variable that goes through a type"),
    advise("» with [|.", "with", "`with [` starts an update: put the condition in parentheses"),
    advise("new » NAME|Array", "inline", "an array is built with its first value, as in `Array[N,T](0)`"),

    // Loops
    advise("for ( … » ANY", "",
        "a `for` has no parentheses, and ends in `do`: `for var i:ℕ[N] ≔ 0; i < N; i ≔ i+1 do`"),
    advise("for NAME ≔|= … » to|downto|do", "", COUNTING),
    advise("for var … » ,", "", COUNTING),
    advise("for NAME : … » ≔|=", "", COUNTING),
    advise("» invariant|decreases", "do !while", CLAUSES),
    advise("» invariant|decreases", "var while", CLAUSES),
    mend("» ‹ ; › do", "do !;", "no `;` comes before `do`", ""),
    mend("» {", "do", "a loop has `do` before its body", " do"),
    advise("COMMAND foreach|repeat|until|loop » ANY", "",
        "the loops are `while F do c`, `do c while F;` and `for x∈S do c`"),
    advise("» until", "while !var", "the loop that tests last is `do c while F;`, and it goes on as long as `F` is true"),
    advise("COMMAND invariants|inv|variant|measure|decrease|loop_invariant » ANY", "", CLAUSES),

    // Commands
    mend("COMMAND NAME ‹ ++ › » ;|do", "", COUNT, " ≔ $+1"),
    mend("COMMAND NAME ‹ - - › » ;|do", "", COUNT, " ≔ $-1"),
    advise("COMMAND » ++ NAME", "", COUNT),
    advise("++ » ;|)|]|do", "", "`++` joins two sequences; to count up, write `i ≔ i+1` as a command of its own"),
    advise("COMMAND NAME … +|-|⋅|/|% » =", "", "there is no `+=` or its like: write the whole new value, as in `x ≔ x+e`"),
    advise("≔ » =", "", "to assign, write `x ≔ e;`; to compare, write `x = e` in a condition"),
    mend("COMMAND NAME » ‹ : = ›", "", "", "≔"),
    advise("» return OPERATOR", "truth !while", "in `ensures`, the value that is returned is called `result`"),
    advise("= » return", "", "a function's body is an expression, with no `return`; commands belong in a `proc`"),
    advise("» return", "requires", "a procedure's commands and its `return` stand in `{ … }`"),
    advise("» return", "while unclosed", "a `}` is missing above, as a `return` cannot stand in an inner block"),
    advise("» return", "!;", RETURN),
    advise("» return", "while", RETURN),
    advise("return » ;", "", "a procedure whose result is `()` needs no `return`, and none can be left early"),
    advise("return … ; » ANY", "} !while", RETURN),
    mend("» ‹ ≔ › … then", "then", "`≔` assigns, and `=` compares", "="),
    mend("» {", "then", "an `if` has `then` after its condition", " then"),
    mend("» else", "; !while", "a command keeps its `;` before `else`", ";"),
    mend("} ‹ ; › » else", "", AFTER_BRACE, ""),
    advise("» else", "while", "an `else` follows just one command: put the commands after `then` in `{ … }`"),
    advise("» ;", "else !while", "an `if` that gives a value needs an `else`"),
    advise("COMMAND elif|elsif|elseif » ANY", "", "write `else if F then`"),
    advise("COMMAND begin|end|fi|od|endif|endwhile|endfor|done » ANY", "",
        "commands are grouped by `{ … }`, and by no word"),
    advise("COMMAND switch|case » ANY", "", BRANCHES),
    advise("COMMAND switch ( … ) » {", "", BRANCHES),
    advise("COMMAND assume » ANY", "",
        "state what is assumed of the inputs as `requires F;`, before the body; `assert F;` tests a formula"),
    advise("» requires|ensures", "while", "`requires` and `ensures` stand before the procedure's `{`"),
    advise("COMMAND NAME » , … ≔|=", "", "a command assigns one variable; to swap two, keep one in a `val` first"),
    advise("≔ … » ≔", ";", "a command assigns one variable, and ends in `;`"),
    advise("var NAME » ,", "", "each variable has its own declaration, as in `var x:T; var y:T;`"),
    advise("var NAME » ANY", ":", VARIABLE),
    advise("COMMAND NAME » NAME ≔|=|;|,|:", "inline operator ;", VARIABLE),
    advise("COMMAND NAME » :", "operator ;", VARIABLE),
    advise("COMMAND » ℕ|ℤ|Bool", "while", VARIABLE),
    advise("COMMAND let … » ;", "in", "`let x = e in e` is an expression; the command is `val x ≔ e;`"),
    advise("let … » ;", "in", "a `let` is followed by `in`, as in `let x = e in F`"),
    advise("let NAME » :", "", "a `let` has no type: write `let $ = e in …`"),
    advise("print|printf|println ( » STRING", "", PRINT),
    advise("print STRING » ANY", "inline", PRINT),

    // Operators
    mend("» ‹ and ›", "connective", "", "∧"),
    mend("» ‹ or ›", "connective", "", "∨"),
    advise("» v NAME|(|¬", "connective inline", "if this is \"or\", write `∨` or `\\/`"),
    advise("» implies", "connective", "write `⇒` or `=>`; a chain of them groups to the left"),
    mend("» ‹ iff ›", "connective", "", "⇔"),
    advise("» xor|⊕|⊻", "", "of two formulas, exactly one is true if `(F) ≠ (G)`"),
    advise("» mod|rem", "operator", "the remainder is `a%b`; it is negative or 0 if `a` is negative"),
    advise("» div|÷", "operator", "write `a/b`, which rounds toward zero"),
    advise("⋅ » ⋅", "", "a power is written `a^b`"),
    advise("» ²|³", "", "a power is written `a^2`, and its negative `-(a^2)`"),
    mend("» ‹ not in|∈ ›", "operator", "", "∉"),
    mend("‹ ! » in|∈ ›", "", "", "∉"),
    advise("not » ANY", "operator inline", "a negation is written in front, as in `¬F` or `¬(m is ask)`"),
    mend("» ‹ ! ›", "¬", "", "¬"),
    mend("‹ = » = = ›", "", "", "="),
    mend("‹ = » = ›", "", "", "="),
    mend("‹ = » < ›", "", "", "≤"),
    mend("‹ = » / = ›", "", "", "≠"),
    mend("‹ < » = ›", "", "", "≤"),
    mend("‹ > » = ›", "", "", "≥"),
    mend("‹ / » = ›", "", "", "≠"),
    mend("» ‹ <> ›", "operator", "", "≠"),
    mend("‹ ≤ » ⇒ ›", "", "", "⇔"),
    mend("‹ < » -> ›", "", "", "⇔"),
    mend("‹ =|- » ⇒|-> ›", "", "", "⇒"),
    mend("» ‹ → ›", "->", "", "->"),
    advise(": NAME|Bool » →|->", "!operator", TYPES),
    advise(": ℕ|ℤ [ … ] » →|->", "!operator", TYPES),
    mend("NAME|NUMBER|)|]|BAR|⊤|⊥ » ‹ -> ›", "!: !requires", "", "⇒"),
    advise("» ⇐|⟸", "", "write the premise first, as in `F ⇒ G`"),
    advise("» ≡", "", "write `F ⇔ G` for formulas, `a = b` for values, and `(a-b)%n = 0` for a congruence"),
    mend("NAME|NUMBER|)|]|⊤|⊥ » ‹ BAR BAR ›", "", "", "∨"),
    advise("NAME|NUMBER|)|]|⊤|⊥ » BAR", "!| !,", "\"or\" is `∨` or `\\/`, and a divides b if `b%a = 0`"),
    mend("NAME|NUMBER|)|]|BAR » ‹ in ›", "!:", "", "∈"),
    advise("» ?", "", CONDITIONAL),
    advise("» if … else", "operator inline", CONDITIONAL),
    advise("» √|⌊|⌈|∞", "",
        "all numbers are integers within bounds: `a/b` rounds toward zero, and a root is `max r∈0..n with r^2 ≤ n. r`"),
    advise("NAME » '|′|’", "",
        "there are no primed names: `result` is what is returned, and `old_$` the value before a loop or a step"),
    advise("» '|‘|STRING", "truth",
        "there are no characters or strings, but in `print`: use numbers, or an `enumtype`"),
    advise("» \\ result|old", "", "write `result` with no backslash, and `old_x` in a loop's invariant"),
    advise("NUMBER » NAME|(", "operator inline !then !do !dot !;", PRODUCT),
    advise("» ↝", "operator", "`↝` joins temporal formulas, as in `⟦F⟧ ↝ ⟦G⟧`"),
    advise("» □|◇|○|⟦|<>", "truth", "this can stand only in an `ltl` clause"),
    advise("» ANY", "⟦", "in an `ltl` clause, a formula of the state stands in `⟦…⟧` or `[[…]]`"),

    // Types
    advise("Seq » [", "", "every type is finite: write `Seq[n,T]` for the sequences of at most n elements"),
    advise("ℕ » ANY", "", "every type is finite: write `ℕ[n]` for the numbers from 0 to n"),
    advise("ℤ » ANY", "", "every type is finite: write `ℤ[a,b]` for the numbers from a to b"),
    advise("Array [ … » ]|NUMBER", "!]",
        "an array has its length first, and then the type of its elements: `Array[n,T]`"),
    advise("Array|Set|Map|Tuple|Record » <|(", "", TYPES),
    advise(":|= NAME » [|<", "!operator", TYPES),
    advise("» ×", "!operator", "the type of pairs is `Tuple[T,U]`"),
    advise("» ℝ|ℚ", "", "all numbers are integers, of a type `ℕ[n]` or `ℤ[a,b]`"),
    advise("enumtype NAME … » {|,", "", ENUMERATION),
    advise("» { NAME :", "Bool", RECORD),
    advise("» NUMBER|{", "Bool", "the numbers from a to b are the type `ℤ[a,b]`, and named values make an `enumtype`"),

    // Declarations
    mend("» ‹ lemma|corollary|proposition|claim › NAME", "declaration",
        "it is written `theorem $(x:T) ⇔ F;`", "theorem"),
    advise("» function|func|def|fn|define", "declaration",
        "a function is written `fun f(x:T):T = e;`, and one with commands `proc f(x:T):T { … }`"),
    mend("» ‹ predicate › NAME", "declaration", "", "pred"),
    mend("» ‹ procedure › NAME", "declaration", "", "proc"),
    advise("» method|void|int|bool|boolean|public|static", "declaration",
        "a procedure is written `proc p(x:T):T { … }`, and a constant `val N = 3;`"),
    advise("» enum|datatype|data", "declaration", ENUMERATION),
    advise("» struct|class|record", "declaration", RECORD),
    advise("» assume|assert", "declaration",
        "write `axiom name ⇔ F;` for what the constants must meet, and `theorem name ⇔ F;` for a claim"),
    advise("» var", "declaration", "a variable belongs in a `proc` or a system; a constant is `val N = 3;`"),
    advise("» const|let|constant|final", "declaration", "a constant is written `val N = 3;`"),
    advise("» NAME ≔|=", "declaration", "a constant is written `val $ = 3;`"),
    advise("» requires|ensures|decreases", "declaration",
        "the contract stands between the head and the body, and no `;` follows the head"),
    advise("; » {|=|⇔", "declaration", "no `;` stands between an operation's head and its body"),
    advise("» import|include", "declaration", "write `import \"path\";` before all declarations"),
    advise("» #|%|-|(", "declaration", "a comment starts with `//`, or stands between `/*` and `*/`"),
    mend("} » ‹ ; ›", "declaration", AFTER_BRACE, ""),
    mend("} » ‹ ; ›", "action", AFTER_BRACE, ""),
    advise("» type|enumtype|rectype", "action", "declare types before the system"),
    advise("» val", "action", "declare a constant before the system, or use a `fun` with no parameters"),
    advise("START theorem|axiom » QUANTIFIER|¬|(|NUMBER|⇔", "", "it needs a name, as in `theorem name ⇔ F;`"),
    advise("START axiom NAME » OPERATOR", "inline", "it needs a name, as in `axiom name ⇔ F;`"),
    advise("START val NAME … » ;", "=", "give it a value, as in `val $ = 3;`, or write `val $:ℕ;` and pass `-D $=3`"),
    advise("(|, » var NAME", "name", "parameters are passed by value: return the new value, and assign it where you call"),
    advise("NAME » ⇔", "( !⇔", "this operation needs its parentheses, as in `$()`"),
    advise("NAME » (", ": ) !operator", "patterns do not nest: name this argument, and `match` it in turn"),
    advise("(|, NAME » ,|)|NAME|∈", ": !operator !∈",
        "each parameter is a name and then its own type, as in `f(x:T, y:T)`"),
    advise("( … » ; NAME :", ") ,", "parameters are parted by commas, as in `f(x:T, y:T)`"),
    advise("proc NAME ( … ) » ANY", ":",
        "a procedure has the type of its result after a `:`, which is `()` if it has none"),
    advise("fun NAME ( … ) » ANY", ":", "a function has the type of its result after a `:`, as in `fun $(x:T):T = e;`"),
    advise("» require|pre|precondition|assume|assumes", "requires", "a precondition is written `requires F;`"),
    advise("» ensure|post|postcondition", "requires", "a postcondition is written `ensures F;`"),
    mend("» ‹ ≔ ›", "= !operator", "", "="),
    mend("» ‹ =|≔ ›", "⇔ !connective", "", "⇔"),
    mend("» ‹ ⇔ ›", "=", "", "="),
    advise("» ANY", "⇔ !connective inline",
        "a predicate or a theorem has no result type, and its formula follows `⇔`: `pred p(x:T) ⇔ F;`"),
    advise("» {", "= requires", "a function's body is `= e;`; for commands in braces, write `proc` in place of `fun`"),
    advise("» NUMBER|if|let|choose|QUANTIFIER|(", "= requires", "a function's body follows `=`, after its contract"),
    advise("» =", "block requires",
        "a procedure's body is `{ … return e; }`; for `= e;`, write `fun` in place of `proc`"),

    // What is missing, where nothing above tells more
    advise("» requires|ensures", "; inline", "each clause ends in `;`, and the contract stands before the body"),
    mend("» invariant|decreases|{", "; operator inline", SEMICOLON, ";"),
    mend("» }", "; !truth", SEMICOLON, ";"),
    mend("NUMBER|)|] » NAME ≔", "; operator inline", SEMICOLON, ";"),
    advise("NUMBER » NAME|(", "; operator inline", PRODUCT),
    advise("» NAME|NUMBER|¬|QUANTIFIER", "dot", QUANTIFIED),
    advise("if … » ANY", "then", "an `if` has `then` after its condition: `if F then … else …`"),
    advise("while|for … » ANY", "do", "a loop has `do` before its body, as in `while F do { … }`"),
];
