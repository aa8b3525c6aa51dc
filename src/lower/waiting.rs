//! The declarations that wait for a constant to get a value. A prompt works with the others meanwhile.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::Specification;
use super::constants::given;
use crate::source::Span;
use crate::syntax::ast::{DeclarationKind, File};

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
        let mut waiting = Waiting::default();
        for declaration in self.declarations() {
            if let DeclarationKind::Constant { name } = &declaration.kind
                && given(constants, &name.text).is_none()
            {
                waiting.0.insert(declaration.span.start, (declaration.span, name.text.clone()));
            }
        }
        let spans: Vec<Span> = self.declarations().map(|declaration| declaration.span).collect();
        let around = |place: Span| spans[..spans.partition_point(|span| span.start <= place.start)].last().copied();
        // A forward declaration waits with its definition, which a later round finds.
        let mut known = 0;
        while known < waiting.0.len() {
            known = waiting.0.len();
            for &(place, id) in self.typing.references() {
                if let Some(constant) = waiting.constant_for(self.typing.definition(id).span).map(str::to_owned)
                    && let Some(user) = around(place).filter(|declaration| declaration.contains(place))
                {
                    waiting.0.entry(user.start).or_insert((user, constant));
                }
            }
        }
        waiting
    }

    pub fn without(&self, waiting: &Waiting) -> Self {
        if waiting.0.is_empty() {
            return self.clone();
        }
        let ready = self.declarations().filter(|declaration| waiting.constant_for(declaration.span).is_none());
        Self { pieces: vec![Arc::new(File { declarations: ready.cloned().collect() })], ..self.clone() }
    }

    /// A name in `piece` whose declaration waits, and the constant that it waits for.
    pub fn awaited_in<'w>(&self, piece: Span, waiting: &'w Waiting) -> Option<(Span, &'w str)> {
        let mut names = self.typing.references().iter().filter(|(place, _)| piece.contains(*place));
        names.find_map(|&(place, id)| Some((place, waiting.constant_for(self.typing.definition(id).span)?)))
    }
}
