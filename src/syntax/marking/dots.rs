//! Finds the dot that ends each quantifier's binding. Every other dot is a selection.
//!
//! Inner binders choose first. A binder takes the dot after a type, or else the first dot that could not be a
//! selection, or else, when its bracket or clause ends, the last one that could.

use super::Paired;
use crate::syntax::token::Kind;

#[derive(Clone, Copy, PartialEq)]
enum Waiting {
    /// A bracket, or the condition of an `if`: no dot inside belongs to a binder outside.
    Enclosure,
    Binder {
        last_tight: Option<usize>,
    },
}

pub(super) fn mark(paired: &mut Paired) {
    let mut waiting = Vec::new();
    for at in 0..paired.tokens.len() {
        match paired.kind(at) {
            Kind::Quantifier(_) => waiting.push(Waiting::Binder { last_tight: None }),
            Kind::Colon if matches!(waiting.last(), Some(Waiting::Binder { .. })) => {
                let end = paired.after_type(at + 1);
                if paired.kind(end) == Kind::Dot {
                    paired.tokens[end].kind = Kind::BinderDot;
                    waiting.pop();
                }
            }
            Kind::Dot if paired.kind_before(at) != Kind::UpdateWith => match waiting.last_mut() {
                Some(Waiting::Binder { last_tight }) if is_tight(paired, at) => *last_tight = Some(at),
                Some(Waiting::Binder { .. }) => {
                    paired.tokens[at].kind = Kind::BinderDot;
                    waiting.pop();
                }
                _ => {}
            },
            Kind::Semicolon | Kind::Do => settle(paired, &mut waiting),
            // `choose B then` has no `if`, but as a command it has no binder around it either.
            kind if kind.is_closer() || kind == Kind::Then => {
                settle(paired, &mut waiting);
                waiting.pop();
            }
            kind if kind.closer().is_some() || kind == Kind::If => waiting.push(Waiting::Enclosure),
            _ => {}
        }
    }
    while !waiting.is_empty() {
        settle(paired, &mut waiting);
        waiting.pop();
    }
}

/// Whether a name or number follows at once, and is not called: a field cannot be.
fn is_tight(paired: &Paired, dot: usize) -> bool {
    matches!(paired.kind(dot + 1), Kind::Name | Kind::Number)
        && paired.tokens[dot].span.end == paired.tokens[dot + 1].span.start
        && paired.kind(dot + 2) != Kind::LeftParen
}

fn settle(paired: &mut Paired, waiting: &mut Vec<Waiting>) {
    while let Some(Waiting::Binder { last_tight }) = waiting.pop_if(|top| *top != Waiting::Enclosure) {
        if let Some(dot) = last_tight {
            paired.tokens[dot].kind = Kind::BinderDot;
        }
    }
}
