//! Puts the parser's errors into words, and leaves out those that only follow from an earlier one.

use std::convert::Infallible;

use lalrpop_util::{ErrorRecovery, ParseError};

use super::MAX_NESTING;
use super::ast::{BinaryOperator as Op, TemporalUnary};
use super::token::{Kind, Token};
use crate::source::{Code, Diagnostic, LINE_BREAKS, Source, Span, nearest};

/// Locations are places in the list of marked tokens.
pub type Recovery = ErrorRecovery<usize, Token, Infallible>;

/// Advice, and perhaps an edit.
type Hint = (String, Option<(Span, &'static str)>);

pub struct Failure {
    /// The first token that cannot continue the text; past the last if the text ends early.
    pub at: usize,
    /// The names of the grammar's terminals.
    expected: Vec<String>,
    /// Errors up to this token follow from this one.
    quiet_until: usize,
    /// How many tokens recovery passed over.
    pub dropped: usize,
}

impl Failure {
    pub fn new(recovery: Recovery, tokens: &[Token]) -> Self {
        let (at, expected) = match recovery.error {
            ParseError::UnrecognizedToken { token: (at, ..), expected } => (at, expected),
            ParseError::UnrecognizedEof { location, expected } => (location, expected),
            ParseError::ExtraToken { token: (at, ..) } | ParseError::InvalidToken { location: at } => (at, Vec::new()),
        };
        let next = |from: usize, wanted: &dyn Fn(Kind) -> bool| {
            (from..tokens.len()).find(|&at| wanted(tokens[at].kind)).unwrap_or(tokens.len())
        };
        let at = next(at, &|kind| kind != Kind::End);
        let resumed = recovery.dropped_tokens.last().map_or(at, |dropped| dropped.2);
        let is_brace = |kind| matches!(kind, Kind::LeftBlock | Kind::LeftBrace | Kind::RightBrace);
        // Once a brace is dropped, the parser is out of step until the next member of a system.
        let quiet_until = if recovery.dropped_tokens.iter().any(|dropped| is_brace(dropped.1.kind)) {
            tokens.len()
        } else {
            next(resumed, &|kind| kind == Kind::Semicolon) + 1
        };
        let next_member =
            next(resumed, &|kind| matches!(kind, Kind::Action | Kind::Init | Kind::Ltl | Kind::Component));
        let expected = expected.iter().map(|name| name.trim_matches('"').to_owned()).collect();
        Self { at, expected, quiet_until: quiet_until.min(next_member), dropped: recovery.dropped_tokens.len() }
    }

    fn expects(&self, terminal: &str) -> bool {
        self.expected.iter().any(|expected| expected == terminal)
    }

    /// What could have come, with whole classes of token named as such.
    fn expectation(&self) -> String {
        const PUNCTUATION: &[&str] = &[";", ")", "]", "}", "⟩", "⟧", ",", ":", "then", "else", "in", "do"];
        const CLASSES: &[(&str, &str, &[&str])] = &[
            ("while", "a command", &["}"]),
            ("action", "a variable, invariant, action or other member", &["}"]),
            ("theorem", "a declaration", &[]),
            ("Bool", "a type", &[]),
            ("⟦", "a temporal formula", &[]),
            ("truth", "an expression", &[")"]),
            ("connective", "an operator", PUNCTUATION),
        ];
        let quoted = |terminal: &str| format!("`{terminal}`");
        let is_class = |witness: &str| self.expects(witness) && (witness != "while" || self.expects("var"));
        let Some(&(_, class, beside)) = CLASSES.iter().find(|(witness, ..)| is_class(witness)) else {
            let word = |terminal: &String| match terminal.as_str() {
                "name" | "number" | "string" => Some(format!("a {terminal}")),
                "block" => Some(quoted("{")),
                "dot" => Some(quoted(".")),
                "map >" => Some(quoted(">")),
                "end" | "constructor !" | "open .." => None,
                other => Some(quoted(other)),
            };
            let words: Vec<String> = self.expected.iter().filter_map(word).collect();
            return if words.is_empty() { "a declaration".into() } else { alternatives(words) };
        };
        // A `:` could make a name the label of an argument, but that is hardly ever what is missing.
        let is_likely = |word: &&str| self.expects(word) && !(*word == ":" && self.expects(")"));
        let mut words: Vec<String> = beside.iter().copied().filter(is_likely).map(quoted).collect();
        if class == "an operator" {
            let marked = [("dot", "the `.` that ends the binding"), ("|", "`|`")];
            words.extend(marked.iter().filter(|(terminal, _)| self.expects(terminal)).map(|(_, word)| (*word).into()));
            words.push(class.into());
        } else {
            words.insert(0, class.into());
        }
        alternatives(words)
    }
}

pub fn alternatives(mut words: Vec<String>) -> String {
    let last = words.pop().unwrap_or_default();
    if words.is_empty() { last } else { format!("{} or {last}", words.join(", ")) }
}

pub fn too_deep(span: Span) -> Diagnostic {
    Diagnostic::error(Code::TooLarge, format!("this is nested more than {MAX_NESTING} levels deep"))
        .label(Span { start: span.end, ..span }, "the limit is passed here")
        .help("each operator of a chain counts as a level; move parts into operations of their own")
}

/// The tokens of one declaration or expression, and what comes after them.
pub struct Context<'a> {
    pub source: &'a Source,
    pub tokens: &'a [Token],
    pub next: Option<Token>,
}

impl Context<'_> {
    pub fn describe(&self, failures: &[Failure], diagnostics: &mut Vec<Diagnostic>) {
        let mut quiet_until = None;
        for failure in failures {
            let follows = quiet_until.is_some_and(|until| failure.at <= until || failure.at >= self.tokens.len());
            let reported = self.tokens.get(failure.at).is_some_and(|token| token.kind == Kind::Invalid);
            if !follows && !reported {
                diagnostics.push(self.diagnostic(failure));
            }
            quiet_until = quiet_until.max(Some(failure.quiet_until));
        }
    }

    fn diagnostic(&self, failure: &Failure) -> Diagnostic {
        let before = &self.tokens[..failure.at];
        // Without its colon, the name that starts an `ltl` clause is more likely a variable outside `⟦…⟧`.
        if let [.., word, name] = before
            && matches!((word.kind, name.kind), (Kind::Ltl | Kind::RightBracket, Kind::Name))
            && failure.expected == [":"]
        {
            return self.diagnostic(&Failure { at: failure.at - 1, expected: vec!["⟦".into()], ..*failure });
        }
        let previous = *before.iter().rfind(|token| token.kind != Kind::End).unwrap_or(&self.tokens[0]);
        let gap = Span { start: previous.span.end, ..previous.span };
        let expectation = failure.expectation();
        let found = self.tokens.get(failure.at).copied().or(self.next);
        let shown = match found {
            None => "the end of the text".into(),
            Some(Token { kind: Kind::String, .. }) => "a string".into(),
            Some(token) => format!("`{}`", self.source.text(token.span).split_whitespace().collect::<String>()),
        };
        let error = Diagnostic::error(Code::Syntax, format!("expected {expectation}, found {shown}"))
            .label(found.map_or(gap, |token| token.span), format!("expected {expectation}"));
        let hint = |found| self.lost_symbol(failure, previous, found).or_else(|| self.hint(failure, previous, found));
        if let Some((help, fix)) = found.and_then(hint) {
            let error = error.help(help);
            return match fix {
                Some((span, replacement)) => error.fix(span, replacement),
                None => error,
            };
        }
        let ends_line = |found: Token| self.source.text(gap.to(found.span)).contains(LINE_BREAKS);
        if failure.expects(";") && !failure.expects("truth") && found.is_none_or(ends_line) {
            let error = if found.is_some() { error.label(previous.span, "no `;` after this") } else { error };
            return error.help("add the missing `;`").fix(gap, ";");
        }
        match unclosed(before).filter(|_| [")", "]", "}", "⟩", "⟧", "|"].iter().any(|closer| failure.expects(closer)))
        {
            Some(opener) if opener.kind != Kind::LeftBlock || failure.at >= self.tokens.len() => {
                error.label(opener.span, "this is still open")
            }
            _ => error,
        }
    }

    /// Recognises a symbol that copying from a PDF has turned into other tokens.
    fn lost_symbol(&self, failure: &Failure, previous: Token, found: Token) -> Option<Hint> {
        let next = self.tokens.get(failure.at + 1).map_or(found.span, |next| next.span);
        let (with_previous, with_next) = (previous.span.to(found.span), found.span.to(next));
        let (span, meant) = match (self.source.text(previous.span), self.source.text(found.span)) {
            ("N" | "IN", "[") => (previous.span, "ℕ"),
            ("Z" | "ZZ", "[") => (previous.span, "ℤ"),
            ("N" | "IN", ";") if failure.expects("=") && self.tokens[failure.at - 2].kind == Kind::Colon => {
                (previous.span, "ℕ")
            }
            _ => match (self.source.text(with_previous), self.source.text(with_next)) {
                ("∈/" | "/∈", _) => (with_previous, "∉"),
                ("=⇒", _) => (with_previous, "⇒"),
                (_, "6=") if failure.expects("operator") => (with_next, "≠"),
                _ => return None,
            },
        };
        let help = format!("did you mean `{meant}`? Copying from a PDF can turn it into `{}`", self.source.text(span));
        Some((help, Some((span, meant))))
    }

    /// For the mistakes that people often make.
    fn hint(&self, failure: &Failure, previous: Token, found: Token) -> Option<Hint> {
        use Kind::*;
        const STARTERS: [&str; 18] = [
            "import",
            "constraint",
            "transition",
            "refines",
            "val",
            "type",
            "enumtype",
            "rectype",
            "fun",
            "pred",
            "theorem",
            "proc",
            "axiom",
            "shared",
            "distributed",
            "invariant",
            "action",
            "component",
        ];
        let advise = |help: &str| Some((help.to_owned(), None));
        let replace = |span, meant: &'static str| Some((format!("did you mean `{meant}`?"), Some((span, meant))));
        let (text, both) = (self.source.text(found.span), previous.span.to(found.span));
        let adjacent = previous.span.end == found.span.start;
        let is_word = text.starts_with(|first: char| first.is_ascii_alphabetic());
        let in_declaration = failure.at < self.tokens.len();
        let starts_something = failure.expects("theorem") || failure.expects("action") || failure.expected.is_empty();
        let after_operand = previous.kind.ends_operand() && in_declaration;
        match (previous.kind, found.kind) {
            (_, Return) => advise("`return` can only be the last thing in a procedure; keep the result in a variable"),
            (Name, LeftBracket) if self.source.text(previous.span) == "Seq" => {
                advise("every type is finite: write `Seq[n,T]` for the sequences of at most n elements")
            }
            (_, UpdateWith) if failure.expects("with") => {
                advise("`with [` starts an update: put the condition in parentheses")
            }
            (_, MapsTo) => advise("a map is written `[x:T ↦ e]`, with one variable that goes through a type"),
            (_, LeadsTo) if failure.expects("operator") => advise("`↝` joins temporal formulas, as in `⟦F⟧ ↝ ⟦G⟧`"),
            (Operator(Op::Concatenate), Semicolon) => advise("`++` joins two sequences; to count up, write `i ≔ i+1`"),
            (LeftBracket, Operator(Op::Range)) => advise("a slice needs its first index, as in `s[0..n]`"),
            (Name, Name) if self.source.text(previous.span) == "not" && failure.expects("is") => {
                advise("a negation is written in front, as in `¬F` or `¬(m is ask)`")
            }
            (_, Type | Enumtype | Rectype) if failure.expects("action") => advise("declare types before the system"),
            (_, Val) if failure.expects("action") => {
                advise("declare a constant before the system, or use a `fun` with no parameters")
            }
            (Name, Iff) if failure.expects("(") && !failure.expects("⇔") => {
                advise("this operation needs its parentheses, as in `p()`")
            }
            (Name, LeftParen) if failure.expects(":") && failure.expects(")") && !failure.expects("operator") => {
                advise("patterns do not nest: name this argument, and `match` it in turn")
            }
            (Nat, _) => advise("every type is finite: write `ℕ[n]` for the numbers from 0 to n"),
            (Int, _) => advise("every type is finite: write `ℤ[a,b]` for the numbers from a to b"),
            (Equal | Assign, Equal) if adjacent => replace(both, "="),
            (RightBrace, Semicolon) if starts_something => {
                Some(("no `;` follows this `}`".into(), Some((found.span, ""))))
            }
            (_, Else) if failure.expects(";") => advise("a command keeps its `;` before `else`"),
            (_, Semicolon) if failure.expects("else") => advise("an `if` that gives a value needs an `else`"),
            (_, Assign) if failure.expects("=") && !failure.expects("operator") => replace(found.span, "="),
            (_, Equal | Assign) if failure.expects("⇔") && !failure.expects("connective") => replace(found.span, "⇔"),
            (_, Iff) if failure.expects("=") => replace(found.span, "="),
            (_, In) if after_operand => replace(found.span, "∈"),
            (_, And) if failure.expects("connective") => replace(found.span, "∧"),
            (_, Name) if failure.expects("connective") && text == "or" => replace(found.span, "∨"),
            (_, Arrow) if failure.expects("connective") => replace(found.span, "⇒"),
            (_, Bar) if after_operand && self.source.text(self.rest(found)).starts_with("||") => {
                replace(Span { end: found.span.end + 1, ..found.span }, "∨")
            }
            (_, Bang) if failure.expects("¬") => replace(found.span, "¬"),
            (_, Modality(TemporalUnary::Eventually)) if failure.expects("operator") => replace(found.span, "≠"),
            (Equal, Operator(Op::Less)) if adjacent => replace(both, "≤"),
            (_, Modality(_) | LeftState) if failure.expects("truth") => {
                advise("this can stand only in an `ltl` clause")
            }
            _ if failure.expects("⟦") => {
                advise("in an `ltl` clause, a formula of the state stands in `⟦…⟧` or `[[…]]`")
            }
            (_, LeftBlock) if failure.expects("do") => advise("a loop has `do` before its body"),
            (_, Name) if starts_something && text == "import" => {
                advise("write `import \"path\";` before all declarations")
            }
            (_, Name) if starts_something => replace(found.span, nearest(text, STARTERS)?),
            (_, Name) => None,
            _ if is_word && in_declaration && failure.expects("name") && self.is_used_as_name(failure) => {
                Some((format!("`{text}` is a reserved word, and cannot be a name"), None))
            }
            _ => None,
        }
    }

    fn is_used_as_name(&self, failure: &Failure) -> bool {
        let next = self.tokens.get(failure.at + 1).map(|token| token.kind);
        !failure.expects("truth") || next.is_some_and(|kind| kind.is_closer() || kind.binary_operator().is_some())
    }

    fn rest(&self, from: Token) -> Span {
        from.span.to(self.tokens[self.tokens.len() - 1].span)
    }
}

fn unclosed(tokens: &[Token]) -> Option<Token> {
    let mut closed = 0_usize;
    tokens.iter().copied().rfind(|token| {
        closed += usize::from(token.kind.is_closer());
        token.kind.closer().is_some() && closed.checked_sub(1).map(|fewer| closed = fewer).is_none()
    })
}
