//! The kinds of token, and their spellings.

use logos::{Lexer, Logos};

use super::ast::{BinaryOperator as Op, Quantifier, TemporalBinary, TemporalUnary, UnaryOperator};
use crate::source::{Span, first_line};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Token {
    pub kind: Kind,
    pub span: Span,
}

#[rustfmt::skip]
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0B\x0C\u{85}\u{2028}\u{2029}]+")]
pub enum Kind {
    #[regex("[A-Za-z][A-Za-z0-9_]*")] Name,
    #[regex("[0-9]+")] Number,
    #[token("\"", string)] #[token("“", string)] #[token("„", string)] #[token("”", string)] String,
    #[token("//", line_comment)] #[token("/*", block_comment)] Comment,

    #[token("ℕ")] #[token("Nat")] Nat,
    #[token("ℤ")] #[token("Int")] Int,
    #[token("Array")] Array,
    #[token("Bool")] Bool,
    #[token("Map")] Map,
    #[token("Record")] Record,
    #[token("Set")] Set,
    #[token("Tuple")] Tuple,
    #[token("Unit")] Unit,

    #[token("and")] And,
    #[token("assert")] Assert,
    #[token("check")] Check,
    #[token("choose")] Choose,
    #[token("decreases")] Decreases,
    #[token("do")] Do,
    #[token("else")] Else,
    #[token("ensures")] Ensures,
    #[token("enumtype")] Enumtype,
    #[token("for")] For,
    #[token("fun")] Fun,
    #[token("if")] If,
    #[token("in")] In,
    #[token("invariant")] Invariant,
    #[token("let", |_| false)] #[token("letpar", |_| true)] Let(bool),
    #[token("match")] Match,
    #[token("modular")] Modular,
    #[token("multiple")] Multiple,
    #[token("pred")] Pred,
    #[token("print")] Print,
    #[token("proc")] Proc,
    #[token("rectype")] Rectype,
    #[token("requires")] Requires,
    #[token("return")] Return,
    #[token("then")] Then,
    #[token("theorem")] Theorem,
    #[token("type")] Type,
    #[token("val")] Val,
    #[token("var")] Var,
    #[token("while")] While,
    #[token("with")] With,

    #[token("⊤", |_| true)] #[token("true", |_| true)]
    #[token("⊥", |_| false)] #[token("false", |_| false)]
    Truth(bool),

    #[token("∀", |_| Quantifier::Forall)] #[token("forall", |_| Quantifier::Forall)]
    #[token("∃", |_| Quantifier::Exists)] #[token("exists", |_| Quantifier::Exists)]
    #[token("∑", |_| Quantifier::Sum)] #[token("Σ", |_| Quantifier::Sum)] #[token("sum", |_| Quantifier::Sum)]
    #[token("∏", |_| Quantifier::Product)] #[token("Π", |_| Quantifier::Product)]
    #[token("product", |_| Quantifier::Product)]
    #[token("min", |_| Quantifier::Min)] #[token("max", |_| Quantifier::Max)]
    Quantifier(Quantifier),

    #[token("∧", |_| Op::And)] #[token("/\\", |_| Op::And)]
    #[token("∨", |_| Op::Or)] #[token("\\/", |_| Op::Or)]
    #[token("⇒", |_| Op::Implies)] #[token("=>", |_| Op::Implies)]
    Connective(Op),

    /// The binary operators that have no other use.
    #[token("^", |_| Op::Power)] #[token("⋅", |_| Op::Multiply)] #[token("*", |_| Op::Multiply)]
    #[token("/", |_| Op::Divide)] #[token("%", |_| Op::Remainder)] #[token("+", |_| Op::Add)]
    #[token("++", |_| Op::Concatenate)] #[token("..", |_| Op::Range)] #[token("\\", |_| Op::Difference)]
    #[token("∩", |_| Op::Intersection)] #[token("intersect", |_| Op::Intersection)]
    #[token("∪", |_| Op::Union)] #[token("union", |_| Op::Union)]
    #[token("≠", |_| Op::NotEqual)] #[token("~=", |_| Op::NotEqual)] #[token("!=", |_| Op::NotEqual)]
    #[token("<", |_| Op::Less)] #[token("≤", |_| Op::LessOrEqual)] #[token("<=", |_| Op::LessOrEqual)]
    #[token(">", |_| Op::Greater)] #[token("≥", |_| Op::GreaterOrEqual)] #[token(">=", |_| Op::GreaterOrEqual)]
    #[token("isin", |_| Op::In)] #[token("∉", |_| Op::NotIn)]
    // Unicode counts these as the same text as `≠` and `∉`.
    #[token("=\u{338}", |_| Op::NotEqual)] #[token("∈\u{338}", |_| Op::NotIn)]
    #[token("⊆", |_| Op::Subset)] #[token("subseteq", |_| Op::Subset)]
    Operator(Op),

    #[token("⋃", |_| UnaryOperator::BigUnion)] #[token("Union", |_| UnaryOperator::BigUnion)]
    #[token("⋂", |_| UnaryOperator::BigIntersection)] #[token("Intersect", |_| UnaryOperator::BigIntersection)]
    BigOperator(UnaryOperator),

    #[token("□", |_| TemporalUnary::Always)] #[token("◇", |_| TemporalUnary::Eventually)]
    #[token("○", |_| TemporalUnary::Next)]
    Modality(TemporalUnary),

    #[token("¬")] #[token("~")] Not,
    #[token("⇔")] #[token("<=>")] Iff,
    #[token("=")] Equal,
    #[token("-")] Minus,
    #[token("∈")] Element,
    #[token("×")] #[token("times")] Times,
    #[token("≔")] #[token(":=")] Assign,
    #[token("∅")] EmptySet,
    #[token("(")] LeftParen,
    #[token(")")] RightParen,
    #[token("[")] LeftBracket,
    #[token("]")] RightBracket,
    #[token("{")] LeftBrace,
    #[token("}")] RightBrace,
    #[token("\u{27E8}")] #[token("\u{2329}")] #[token("\u{3008}")] #[token("<<")] LeftAngle,
    #[token("\u{27E9}")] #[token("\u{232A}")] #[token("\u{3009}")] #[token(">>")] RightAngle,
    #[token("⟦")] #[token("〚")] LeftState,
    #[token("⟧")] #[token("〛")] RightState,
    #[token(",")] Comma,
    #[token(";")] Semicolon,
    #[token(":")] Colon,
    #[token(".")] Dot,
    /// After marking, only the bar that closes `|S|`.
    #[token("|")] Bar,
    #[token("#")] Hash,
    #[token("!")] Bang,
    #[token("->")] Arrow,
    #[token("↦")] #[token("|->")] MapsTo,
    #[token("↝")] #[token("~>")] LeadsTo,
    #[token("_")] Underscore,

    /// Text that the lexer has reported.
    Invalid,

    // The rest are made by marking.
    StartDeclaration,
    StartExpression,
    /// Has no width, and closes a form that has no last token of its own: `#B`, `choose`, `print`, `check`.
    End,
    LeftBar,
    /// The bar of `{e | B}`.
    SuchThat,
    BinderDot,
    /// `∅` or `{}` with no `[T]` after it.
    UntypedEmptySet,
    /// The `<` and the `>` of `<k->v, …>`.
    LeftMap,
    RightMap,
    /// The `..` of `s[a..]`.
    OpenRange,
    UpdateWith,
    ConstructorBang,
    /// The brace that opens commands or the members of a system.
    LeftBlock,
    IfCommand,
    MatchCommand,
    ForEach,
    Until(TemporalBinary),
    Import,
    Seq,
    Is,
    Await,
    Constraint,
    Transition,
    Refines,
    Axiom,
    /// `distributed` if true, otherwise `shared`.
    Sharing(bool),
    System,
    Component,
    Init,
    Action,
    Ltl,
    Fairness,
    Send,
    PrintTrace,
}

impl Kind {
    /// The kind that closes this one, if it is an opening bracket.
    pub fn closer(self) -> Option<Self> {
        Some(match self {
            Self::LeftParen => Self::RightParen,
            Self::LeftBracket => Self::RightBracket,
            Self::LeftBrace | Self::LeftBlock => Self::RightBrace,
            Self::LeftAngle => Self::RightAngle,
            Self::LeftState => Self::RightState,
            Self::LeftBar => Self::Bar,
            Self::LeftMap => Self::RightMap,
            _ => return None,
        })
    }

    pub fn is_closer(self) -> bool {
        use Kind::*;
        matches!(self, RightParen | RightBracket | RightBrace | RightAngle | RightState | RightMap | Bar)
    }

    /// Whether an expression or a type can end with this token.
    pub fn ends_operand(self) -> bool {
        use Kind::*;
        self.is_closer() || matches!(self, Name | Number | Truth(_) | Bang | Bool | Unit | UntypedEmptySet | End)
    }

    /// The operator that this token is when it stands between two operands.
    pub fn binary_operator(self) -> Option<Op> {
        Some(match self {
            Self::Operator(operator) | Self::Connective(operator) => operator,
            Self::Iff => Op::Equivalent,
            Self::Equal => Op::Equal,
            Self::Minus => Op::Subtract,
            Self::Element => Op::In,
            _ => return None,
        })
    }
}

/// The words that start a type.
pub const TYPE_WORDS: &[&str] = &["Array", "Bool", "Int", "Map", "Nat", "Record", "Seq", "Set", "Tuple", "Unit"];

/// The other words of the language, reserved or not.
#[rustfmt::skip]
pub const WORDS: &[&str] = &[
    "action", "and", "assert", "await", "axiom", "check", "choose", "chooseSet", "component", "constraint", "decreases",
    "distributed", "do", "else", "ensures", "enumtype", "exists", "fairness", "false", "for", "forall", "forSet", "fun",
    "if", "import", "in", "init", "intersect", "Intersect", "invariant", "is", "isin", "let", "letpar", "ltl", "match",
    "max", "min", "modular", "multiple", "notin", "pred", "print", "printtrace", "proc", "product", "rectype",
    "refines", "requires", "result", "return", "send", "shared", "strong", "strong_all", "strong_some", "subseteq",
    "sum", "system", "then", "theorem", "this", "times", "transition", "true", "type", "union", "Union", "val", "value",
    "var", "weak", "weak_all", "weak_some", "while", "with",
];

pub const CLOSING_QUOTES: [char; 3] = ['"', '”', '“'];

/// Runs to the closing quote, or else to the end of the line. Only a curly quote is closed by a curly one.
fn string(lexer: &mut Lexer<Kind>) {
    let closers = if lexer.slice() == "\"" { &CLOSING_QUOTES[..1] } else { &CLOSING_QUOTES[..] };
    let rest = lexer.remainder();
    let mut escaped = false;
    let end = rest.char_indices().find_map(|(at, character)| {
        let closes = !escaped && closers.contains(&character);
        escaped = !escaped && character == '\\';
        if closes { Some(at + character.len_utf8()) } else { matches!(character, '\n' | '\r').then_some(at) }
    });
    lexer.bump(end.unwrap_or(rest.len()));
}

fn line_comment(lexer: &mut Lexer<Kind>) {
    lexer.bump(first_line(lexer.remainder()).len());
}

fn block_comment(lexer: &mut Lexer<Kind>) {
    let rest = lexer.remainder();
    lexer.bump(rest.find("*/").map_or(rest.len(), |at| at + 2));
}
