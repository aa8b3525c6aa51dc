//! The declarations that wait for a constant to get a value. A prompt works with the others meanwhile.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Specification;
use crate::lower::given;
use crate::source::Span;
use crate::syntax::ast::{Declaration, DeclarationKind, File};

/// By the start of each such declaration: its span, and a constant that it needs.
#[derive(Debug, Default)]
pub struct Waiting(BTreeMap<u32, (Span, String)>);

impl Waiting {
    /// The constant that the declaration around `place` waits for.
    pub fn constant_for(&self, place: Span) -> Option<&str> {
        let (_, (declaration, constant)) = self.0.range(..=place.start).next_back()?;
        declaration.contains(place).then_some(constant)
    }
}

impl Specification {
    pub fn waiting(&self, constants: &[(String, i64)]) -> Waiting {
        let lacking = |declaration: &Declaration| match &declaration.kind {
            DeclarationKind::Constant { name } if given(constants, &name.text).is_none() => Some(name.text.clone()),
            _ => None,
        };
        let entry = |(declaration, constant): (&Declaration, _)| (declaration.span.start, (declaration.span, constant));
        Waiting(self.dependents(lacking).map(entry).collect())
    }

    pub fn without(&self, waiting: &Waiting) -> Self {
        if waiting.0.is_empty() {
            return self.clone();
        }
        let ready = self.declarations().filter(|declaration| waiting.constant_for(declaration.span).is_none());
        Self {
            pieces: vec![Arc::new(File { declarations: ready.cloned().collect(), ..File::default() })],
            ..self.clone()
        }
    }

    /// A name in `piece` whose declaration waits, and the constant that it waits for.
    pub fn awaited_in<'w>(&self, piece: Span, waiting: &'w Waiting) -> Option<(Span, &'w str)> {
        let mut names = self.typing.references().iter().filter(|(place, _)| piece.contains(*place));
        names.find_map(|&(place, id)| Some((place, waiting.constant_for(self.typing.definition(id).span)?)))
    }
}
