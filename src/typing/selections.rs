//! The types of the parts of a value: elements, components, fields and slices.

use super::advice::{self, Role};
use super::checker::Checker;
use super::shapes::{Kind, Ty};
use crate::source::{Code, Diagnostic, Span};
use crate::syntax::ast::Selector;

impl Checker<'_> {
    /// The type of a slice or of a constructor's argument, if that is what the selector gives.
    pub fn derived_part(&mut self, whole: Ty, span: Span, selector: &Selector) -> Option<Ty> {
        match (selector, &*self.kind(whole)) {
            (Selector::Field(name), &Kind::Term(term)) => Some(self.argument(term, name)),
            _ => self.slice(whole, span, selector),
        }
    }

    /// The type of the part of `whole` that an update or an assignment replaces.
    pub fn place(&mut self, whole: Ty, span: Span, selector: &Selector) -> Ty {
        let (what, help) = match self.derived_part(whole, span, selector) {
            None => return self.select(whole, span, selector),
            Some(Ty::UNKNOWN) => return Ty::UNKNOWN,
            Some(_) if matches!(selector, Selector::Field(_)) => ("a constructor's argument", "build a new value"),
            Some(_) => ("a slice", "join the parts that stay and the new one with `++`"),
        };
        let at = match selector {
            Selector::Index(bound) | Selector::From(bound) => bound.span,
            Selector::Field(name) => name.span,
            Selector::Component { span, .. } => *span,
        };
        self.report(Diagnostic::error(Code::NotAssignable, format!("{what} can only be read")).label(at, "").help(help))
    }

    /// The type of a stored part of `whole`, which stands at `span`.
    pub fn select(&mut self, whole: Ty, span: Span, selector: &Selector) -> Ty {
        match (selector, &*self.kind(whole)) {
            (Selector::Index(index), &Kind::Map(key, value)) => {
                self.expect(index, key);
                value
            }
            (Selector::Index(index) | Selector::From(index), _) => {
                self.open_expr(index);
                self.mismatch(span, "an array or a map", whole)
            }
            (Selector::Component { number, span }, Kind::Tuple(parts)) => {
                let part = usize::try_from(number - 1).ok().and_then(|position| parts.get(position));
                part.copied().unwrap_or_else(|| {
                    let message = format!("{} has no component {number}", self.describe(whole));
                    let diagnostic = Diagnostic::error(Code::TypeMismatch, message).label(*span, "");
                    self.bad_selection(diagnostic.help(format!("it has {}, numbered from 1", parts.len())), number)
                })
            }
            (Selector::Component { .. } | Selector::Field(_), Kind::Unknown) => Ty::UNKNOWN,
            (Selector::Component { number, .. }, _) => {
                self.bad_selection(self.mismatch_error(span, "a tuple", whole), number)
            }
            (Selector::Field(name), Kind::Record(fields)) => match fields.iter().find(|field| *field.0 == name.text) {
                Some(&(_, ty)) => {
                    self.mention_fields(whole, [&**name]);
                    ty
                }
                None => {
                    let message = format!("{} has no field `{}`", self.describe(whole), name.text);
                    let diagnostic = self.unknown(name, message, fields.iter().map(|field| &*field.0));
                    self.bad_selection(diagnostic, &name.text)
                }
            },
            (Selector::Field(name), _) if let Some(help) = advice::of_name(Role::Field, &name.text) => {
                self.report(self.mismatch_error(span, "a record", whole).help(help))
            }
            (Selector::Field(name), _) => self.bad_selection(self.mismatch_error(span, "a record", whole), &name.text),
        }
    }
}
