//! Puts the parser's errors into words, and leaves out those that only follow from an earlier one.

use std::convert::Infallible;
use std::ops::Range;

use lalrpop_util::{ErrorRecovery, ParseError};

use super::MAX_NESTING;
use super::advice::{Advice, Scene};
use super::token::{Kind, Token};
use crate::source::{Code, Diagnostic, LINE_BREAKS, Severity, Source, Span, nearest};

/// Locations are places in the list of marked tokens.
pub type Recovery = ErrorRecovery<usize, Token, Infallible>;

#[derive(Clone)]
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
        let next_member = next(resumed, &starts_member);
        let expected = expected.iter().map(|name| name.trim_matches('"').to_owned()).collect();
        Self { at, expected, quiet_until: quiet_until.min(next_member), dropped: recovery.dropped_tokens.len() }
    }

    /// A terminal of the grammar, or `declaration`.
    fn expects(&self, terminal: &str) -> bool {
        match terminal {
            "declaration" => self.expected.is_empty() || self.expects("import"),
            _ => self.expected.iter().any(|expected| expected == terminal),
        }
    }

    /// Whether it is what a loop or an `if` causes once recovery has dropped its head: the rest of `while F do { … }`
    /// reads as a `do` with no `while`, and an `else` has no `if`.
    fn lacks_its_head(&self, found: Option<&Token>) -> bool {
        match found.map(|token| token.kind) {
            Some(Kind::Do) => true,
            Some(Kind::Else) => self.expects("while"),
            _ => self.expects("while") && !self.expects("var"),
        }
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
    /// Looking for advice is slow, so it is not done for errors that will not be shown.
    pub may_advise: bool,
}

impl Context<'_> {
    /// Adds the errors to `diagnostics`, and amends those of the lexer. Gives the places where the tree may be misread.
    pub fn describe(
        &self,
        failures: &[Failure],
        lexical: &mut Vec<Diagnostic>,
        diagnostics: &mut Vec<Diagnostic>,
    ) -> Vec<Span> {
        let (mut quiet_until, mut doubtful) = (None, Vec::new());
        for failure in failures {
            let follows = quiet_until.is_some_and(|until| failure.at <= until || failure.at >= self.tokens.len());
            let earlier = quiet_until;
            quiet_until = quiet_until.max(Some(failure.quiet_until));
            if follows {
                continue;
            }
            let failure = &self.rewound(failure);
            let found = self.tokens.get(failure.at);
            let advice = self.may_advise.then(|| self.advice(failure)).flatten();
            let statement = self.around(failure.at, |kind| matches!(kind, Kind::Semicolon | Kind::LeftBlock));
            let member = self.around(failure.at, starts_member);
            // Where a word or two will not mend it, the parser has no way back into step.
            let is_brace = found.is_some_and(|token| matches!(token.kind, Kind::LeftBrace | Kind::LeftBlock));
            let is_echo = earlier.is_some_and(|until| until > member.start) && failure.lacks_its_head(found);
            if is_echo || advice.as_ref().is_some_and(|advice| advice.fix.is_none() || is_brace) {
                quiet_until = quiet_until.max(Some(member.end));
                let member = self.span_of(member);
                doubtful.retain(|&statement| !member.contains(statement));
                doubtful.push(member);
            } else if found.is_some() {
                doubtful.push(self.span_of(statement.clone()));
            }
            match (found.filter(|token| token.kind == Kind::Invalid), advice) {
                _ if is_echo => {}
                (None, advice) => diagnostics.push(self.diagnostic(failure, advice)),
                (Some(token), Some(advice)) => amend(lexical, token.span, self.span_of(statement), advice),
                (Some(_), None) => {}
            }
        }
        doubtful
    }

    /// The tokens from the last boundary before `at` to the first after it.
    fn around(&self, at: usize, is_boundary: fn(Kind) -> bool) -> Range<usize> {
        let start = self.tokens[..at].iter().rposition(|token| is_boundary(token.kind)).unwrap_or(0);
        start..(at..self.tokens.len()).find(|&at| is_boundary(self.tokens[at].kind)).unwrap_or(self.tokens.len())
    }

    fn span_of(&self, tokens: Range<usize>) -> Span {
        self.tokens[tokens.start].span.to(self.tokens[tokens.end - 1].span)
    }

    /// Without its colon, the name that starts an `ltl` clause is more likely a variable outside `⟦…⟧`.
    fn rewound(&self, failure: &Failure) -> Failure {
        if let [.., word, name] = &self.tokens[..failure.at]
            && matches!((word.kind, name.kind), (Kind::Ltl | Kind::RightBracket, Kind::Name))
            && failure.expected == [":"]
        {
            return Failure { at: failure.at - 1, expected: vec!["⟦".into()], ..*failure };
        }
        failure.clone()
    }

    fn diagnostic(&self, failure: &Failure, advice: Option<Advice>) -> Diagnostic {
        let before = &self.tokens[..failure.at];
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
        if let Some(Advice { help, fix }) = advice {
            return Diagnostic { fix: fix.map(Box::new), ..error.help(help) };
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
    fn lost_symbol(&self, failure: &Failure, previous: Token, found: Token) -> Option<Advice> {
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
        Some(Advice { help, ..Advice::replace(span, meant) })
    }

    fn advice(&self, failure: &Failure) -> Option<Advice> {
        let (before, after) = self.tokens.split_at(failure.at);
        let previous = *before.iter().rfind(|token| token.kind != Kind::End)?;
        let found = after.first().copied().or(self.next)?;
        let scene = Scene::new(self.source, before, after.iter().copied().chain(self.next));
        let count = |kinds: &[Kind]| self.tokens.iter().filter(|token| kinds.contains(&token.kind)).count();
        let holds = |word: &str| match word {
            "unclosed" => count(&[Kind::LeftBlock, Kind::LeftBrace]) > count(&[Kind::RightBrace]),
            terminal => failure.expects(terminal),
        };
        self.lost_symbol(failure, previous, found)
            .or_else(|| scene.advice(&holds))
            .or_else(|| self.wrong_word(failure, found))
    }

    /// A keyword that is misspelt, or that is used as a name.
    fn wrong_word(&self, failure: &Failure, found: Token) -> Option<Advice> {
        const DECLARATIONS: &str = "import val type enumtype rectype fun pred theorem proc axiom shared distributed";
        const MEMBERS: &str = "constraint transition refines fun pred proc invariant action component";
        let text = self.source.text(found.span);
        if found.kind == Kind::Name {
            let starters =
                [("declaration", DECLARATIONS), ("action", MEMBERS), ("requires", "requires ensures decreases")];
            let (_, words) = starters.into_iter().find(|(place, _)| failure.expects(place))?;
            return Some(Advice::replace(found.span, nearest(text, words.split(' '))?));
        }
        let is_word = found.kind != Kind::Invalid && text.starts_with(|first: char| first.is_ascii_alphabetic());
        let is_name =
            is_word && failure.at < self.tokens.len() && failure.expects("name") && self.is_used_as_name(failure);
        is_name.then(|| Advice { help: format!("`{text}` is a reserved word, and cannot be a name"), fix: None })
    }

    fn is_used_as_name(&self, failure: &Failure) -> bool {
        let next = self.tokens.get(failure.at + 1).map(|token| token.kind);
        !failure.expects("truth") || next.is_some_and(|kind| kind.is_closer() || kind.binary_operator().is_some())
    }
}

fn starts_member(kind: Kind) -> bool {
    matches!(kind, Kind::Action | Kind::Init | Kind::Ltl | Kind::Component)
}

/// Gives the lexer's error at `place` the advice. The foreign symbols in the rest of `statement` belong to the same mistake.
fn amend(lexical: &mut Vec<Diagnostic>, place: Span, statement: Span, Advice { help, fix }: Advice) {
    let rest = Span { start: place.end, ..statement };
    let is_foreign = |said: &Diagnostic| said.code == Code::Syntax && said.severity == Severity::Error;
    lexical.retain(|said| fix.is_some() || !is_foreign(said) || !said.span().is_some_and(|span| rest.contains(span)));
    if let Some(said) = lexical.iter_mut().find(|said| is_foreign(said) && said.span() == Some(place)) {
        (said.help, said.fix) = (Some(help), fix.map(Box::new));
    }
}

fn unclosed(tokens: &[Token]) -> Option<Token> {
    let mut closed = 0_usize;
    tokens.iter().copied().rfind(|token| {
        closed += usize::from(token.kind.is_closer());
        token.kind.closer().is_some() && closed.checked_sub(1).map(|fewer| closed = fewer).is_none()
    })
}
