//! Token marking: a filter between the lexer and the parser.
//!
//! RISCAL is not LR(1): what `.`, `|`, `=` or `if` means can depend on tokens far to its right, and some forms have no
//! last token. Marking looks as far as it must, and gives each such token a [`Kind`] for its one meaning. The grammar is
//! written for those kinds, and has no conflict.
//!
//! | source | marked tokens | why | pass |
//! | --- | --- | --- | --- |
//! | `m = <0->1>` | `m = LeftMap 0 -> 1 RightMap` | No operand ends before the `<`, and a `->` follows. | `maps` |
//! | `{x \| x∈S}` | `{ x SuchThat x ∈ S }` | A binding follows the bar. | `brackets` |
//! | `\|S\|` | `LeftBar S \|` | No operand ends before the first bar. | `brackets` |
//! | `L!nil = n!` | `L ConstructorBang nil = n !` | The first `!` stands between two names. | `brackets` |
//! | `[[1]] ++ s[1..]` | `[ [ 1 ] ] ++ s [ 1 OpenRange ]` | `[[` is temporal only in an `ltl` clause. | `setting` |
//! | `∀x∈r.s. x > 0` | `∀ x ∈ r . s BinderDot x > 0` | A selection has no blank after its dot. | `dots` |
//! | `(#x∈S) > 1` | `( # x ∈ S End ) > 1` | Only an outer form can take `)`, so the count ends. | `forms` |
//! | `proc p():() { x = 1; }` | `proc p ( ) : ( ) LeftBlock x Assign 1 ; }` | A variable and `=` start a command. | `forms` |
//! | `axiom a ⇔ axiom;` | `Axiom a ⇔ axiom ;` | The word is special only where it starts a declaration. | `words` |
//!
//! The technique is known as lexical filtering. The F# Language Specification describes it (chapter 15): a stack of
//! contexts decides which tokens to insert, as the stack of forms does here. PostgreSQL's `base_yylex` replaces tokens
//! by what follows them, to keep its grammar LALR(1). A new form in the grammar needs its twin in `forms` if it has
//! commands inside it, waits for `in`, `else` or `,`, or has no last token.
//!
//! Invariant: marking only changes kinds, joins or parts neighbours and inserts `End`. It reports nothing: on wrong text it
//! makes a guess, and the parser finds the error. Each pass takes linear time.

mod brackets;
mod dots;
mod forms;
mod maps;
mod setting;
mod split;
mod words;

pub use setting::await_is_value;
pub use split::{split_declarations, starts_declaration};

use super::token::{Kind, Token};
use crate::source::{Source, Span};

/// Marks one declaration or expression, given without comments. Fails at the token where it nests too deeply.
pub fn mark(source: &Source, tokens: &[Token], await_is_value: bool) -> Result<Vec<Token>, Span> {
    let mut tokens = brackets::pair(source, &maps::mark(source, tokens), setting::Setting::new(await_is_value));
    dots::mark(&mut tokens);
    forms::mark(source, tokens)
}

/// Tokens whose brackets are paired.
struct Paired {
    tokens: Vec<Token>,
    /// For an opening bracket the place of its closer; for any other token its own.
    last: Vec<usize>,
}

impl Paired {
    /// `Invalid` past either end; an index before the start may have wrapped.
    fn kind(&self, at: usize) -> Kind {
        self.tokens.get(at).map_or(Kind::Invalid, |token| token.kind)
    }

    fn kind_before(&self, at: usize) -> Kind {
        self.kind(at.wrapping_sub(1))
    }

    /// The place after the token at `at` and all that it encloses.
    fn after(&self, at: usize) -> usize {
        self.last.get(at).unwrap_or(&at) + 1
    }

    fn after_type(&self, start: usize) -> usize {
        let next = self.after(start);
        if self.kind(next) == Kind::LeftBracket { self.after(next) } else { next }
    }
}

/// Whether the tokens start with a name and then `:`, `∈` or `in`.
fn starts_binding(tokens: &[Token]) -> bool {
    matches!(tokens, [name, next, ..]
        if name.kind == Kind::Name && matches!(next.kind, Kind::Colon | Kind::Element | Kind::In))
}

#[cfg(test)]
mod tests {
    use crate::source::Source;
    use crate::syntax::{lex, tokens};

    #[test]
    fn the_table_in_the_header_is_true() {
        let rows: Vec<&str> = include_str!("mod.rs").lines().filter_map(|line| line.strip_prefix("//! | `")).collect();
        assert!(!rows.is_empty());
        for row in rows {
            let cells: Vec<String> = row.split('`').map(|cell| cell.replace("\\|", "|")).collect();
            let source = Source::new("row", &cells[0]);
            let unmarked = lex(&source, source.file().span, &mut Vec::new());
            let shown = tokens(&source, source.file().span).into_iter().map(|token| match unmarked.contains(&token) {
                true => source.text(token.span).to_owned(),
                false => format!("{:?}", token.kind),
            });
            assert_eq!(shown.collect::<Vec<_>>().join(" "), cells[2]);
        }
    }
}
