//! Values and calls written as expressions that give them back.

use crate::model::{Model, Operation, OperationKind, Type, TypeKind, Value};
use crate::source::{Source, Span};

/// A longer array is written by its exceptions.
const LONGEST_LISTED: usize = 32;

/// A theorem that is declared without parentheses is used without them.
pub fn call(source: &Source, operation: &Operation, arguments: &str) -> String {
    let rest = Span { start: operation.span.end, ..source.piece_at(operation.span.start).span };
    let is_bare = operation.kind == OperationKind::Theorem && !source.text(rest).trim_start().starts_with('(');
    if is_bare && arguments.is_empty() { operation.name.clone() } else { format!("{}({arguments})", operation.name) }
}

/// With no element to hold, any bounds will do where the type has none.
pub fn empty_set(element: &Type) -> String {
    let text = element.to_string().replace("Seq[…", "Seq[0");
    let bounded = |piece: &str| if piece.starts_with('[') { piece.to_owned() } else { format!("[0,0]{piece}") };
    let mut pieces = text.split('ℤ');
    let first = pieces.next().unwrap_or_default().to_owned();
    format!("∅[{}]", pieces.fold(first, |written, piece| written + "ℤ" + &bounded(piece)))
}

pub fn literal(model: &Model, ty: &Type, value: &Value) -> String {
    let all = |types: &[Type], values: &crate::model::Elements| -> Vec<String> {
        types.iter().zip(values.iter()).map(|(ty, value)| literal(model, ty, value)).collect()
    };
    match (ty.base().kind(), value) {
        (_, Value::Int(i64::MIN)) => format!("({}-1)", i64::MIN + 1),
        (TypeKind::Tuple(types), Value::Tuple(parts)) if !parts.is_empty() => {
            format!("⟨{}⟩", all(types, parts).join(","))
        }
        (TypeKind::Record { names, fields }, _) => {
            let fields = names.iter().zip(all(fields, value.parts())).map(|(name, field)| format!("{name}:{field}"));
            format!("⟨{}⟩", fields.collect::<Vec<_>>().join(","))
        }
        (TypeKind::Set(element), Value::Set(set)) if set.is_empty() => empty_set(element),
        (TypeKind::Set(element), Value::Set(set)) => {
            format!("{{{}}}", set.iter().map(|value| literal(model, element, value)).collect::<Vec<_>>().join(","))
        }
        (TypeKind::Sequence { element, .. } | TypeKind::Array { element, length: 1..=LONGEST_LISTED, .. }, _) => {
            let elements = value.parts().iter().map(|value| literal(model, element, value));
            format!("[{}]", elements.collect::<Vec<_>>().join(","))
        }
        (TypeKind::Array { element, .. }, Value::Array(elements)) if elements.is_empty() => {
            format!("Array[0,{element}](choose x:{element})")
        }
        (TypeKind::Array { element, .. }, _) => updated(model, ty, element, value, &|position| position.to_string()),
        (TypeKind::Map { key, value: element }, Value::Map(map)) => {
            updated(model, ty, element, value, &|position| literal(model, key, &map.keys[position]))
        }
        (TypeKind::Term(term_type), Value::Term(term)) if !term.arguments.is_empty() => {
            let types = &model.constructors(*term_type)[term.tag.index as usize].arguments;
            format!("{}!{}({})", term.tag.type_name, term.tag.name, all(types, &term.arguments).join(","))
        }
        _ => value.to_string(),
    }
}

/// A builder filled with the last element, and an update for each element that differs.
fn updated(model: &Model, ty: &Type, element: &Type, value: &Value, key: &dyn Fn(usize) -> String) -> String {
    let parts = value.parts();
    let filler = &parts[parts.len() - 1];
    let mut text = format!("{}({})", ty.base().definition(), literal(model, element, filler));
    for (position, part) in parts.iter().enumerate().filter(|(_, part)| *part != filler) {
        let part = literal(model, element, part);
        let part = if part.contains(" with ") { format!("({part})") } else { part };
        text += &format!(" with [{}] = {part}", key(position));
    }
    text
}
