//! Where the fields of records are named. Records agree by their shapes, so no one declaration owns a field.

use super::Typing;
use super::checker::Checker;
use super::shapes::{Kind, Ty};
use crate::source::Span;
use crate::syntax::ast::Name;

#[derive(Clone, Debug)]
pub struct FieldMention {
    pub span: Span,
    record: Ty,
    position: usize,
}

impl Typing {
    /// The field's name that holds `offset`, or ends there.
    pub fn field_at(&self, offset: u32) -> Option<&FieldMention> {
        self.fields.iter().find(|field| (field.span.start..=field.span.end).contains(&offset))
    }

    /// The places of the same field in all records of that shape, in order.
    pub fn places_of_field(&self, field: &FieldMention) -> Vec<Span> {
        let is_same = |it: &&FieldMention| it.position == field.position && self.types.agree(it.record, field.record);
        let mut places: Vec<Span> = self.fields.iter().filter(is_same).map(|it| it.span).collect();
        places.sort_unstable();
        places.dedup();
        places
    }

    /// The field as `x:T`, and the type of its record.
    pub fn field_texts(&self, field: &FieldMention) -> (String, String) {
        let Kind::Record(fields) = &*self.types.kind(field.record) else { unreachable!("only a record has fields") };
        let (name, ty) = &fields[field.position];
        (format!("{name}:{}", self.types.text(*ty)), self.types.text(field.record))
    }
}

impl Checker<'_> {
    /// Notes the names that are fields of `record`, and gives it back.
    pub fn mention_fields<'n>(&mut self, record: Ty, names: impl IntoIterator<Item = &'n Name>) -> Ty {
        let Kind::Record(fields) = &*self.kind(record) else { return record };
        // Names come in the order of the fields, so one pass serves.
        let mut fields = fields.iter().enumerate();
        let mention = |name: &Name| {
            let (position, _) = fields.find(|(_, field)| *field.0 == name.text)?;
            Some(FieldMention { span: name.span, record, position })
        };
        self.typing.fields.extend(names.into_iter().filter_map(mention));
        record
    }
}
