//! Finds the brackets of a map that is written as it is printed, `<k->v, …>`.
//!
//! A `<` opens one if no operand ends before it, and a `->` follows at its own level. The next `>` at that level closes
//! it. The lexer has joined some of these brackets, as in `<<0->1>-><0->1>>` and `<0->1>=m`, so they are parted again.

use crate::source::{Source, Span};
use crate::syntax::ast::BinaryOperator as Op;
use crate::syntax::token::{Kind, Token};

#[derive(Clone, Copy, PartialEq)]
enum Open {
    Bracket,
    /// The `<` at this place, until a `->` shows that it opens a map.
    Single(usize),
    /// The `<<` at this place, which opens a tuple or two maps.
    Double(usize),
    Map,
}

pub(super) fn mark(source: &Source, tokens: &[Token]) -> Vec<Token> {
    use Kind::*;
    let mut open = Vec::new();
    // What each token becomes, if it changes: a kind for each of its characters.
    let mut kinds: Vec<&[Kind]> = vec![&[]; tokens.len()];
    for (at, token) in tokens.iter().enumerate() {
        let follows_operand = at > 0 && (tokens[at - 1].kind.ends_operand() || kinds[at - 1] == [RightMap]);
        match (token.kind, source.text(token.span), &open[..]) {
            (Operator(Op::Less), "<", _) if !follows_operand => open.push(Open::Single(at)),
            (LeftAngle, "<<", _) => open.push(Open::Double(at)),
            (Arrow, _, &[.., first @ (Open::Single(place) | Open::Double(place))]) => {
                kinds[place] = if first == Open::Single(place) { &[LeftMap] } else { &[LeftMap, LeftMap] };
                open.pop();
                open.extend(kinds[place].iter().map(|_| Open::Map));
            }
            (Operator(Op::Greater), ">", [.., Open::Map]) => kinds[at] = &[RightMap],
            (Operator(Op::GreaterOrEqual), ">=", [.., Open::Map]) => kinds[at] = &[RightMap, Equal],
            (RightAngle, ">>", [.., Open::Map, Open::Map]) => kinds[at] = &[RightMap, RightMap],
            (Operator(Op::Greater) | Comma | Semicolon, _, [.., Open::Single(_)]) => _ = open.pop(),
            (Comma, _, [.., Open::Double(_)]) => _ = open.splice(open.len() - 1.., [Open::Bracket]),
            (kind, ..) if kind.closer().is_some() => open.push(Open::Bracket),
            (kind, ..) if kind.is_closer() && kind != Bar => {
                while matches!(open.pop(), Some(Open::Single(_) | Open::Map)) {}
            }
            _ => {}
        }
        open.truncate(open.len() - kinds[at].iter().filter(|&&kind| kind == RightMap).count());
    }
    let parted = |(&token, kinds): (&Token, &'static [Kind])| {
        let characters = kinds.iter().zip(token.span.start..);
        let parts = characters.map(|(&kind, start)| Token { kind, span: Span { start, end: start + 1 } });
        parts.chain(kinds.is_empty().then_some(token))
    };
    tokens.iter().zip(kinds).flat_map(parted).collect()
}
