//! The documents of `--json`. A field, once released, keeps its name and meaning.

mod check;
mod document;
mod stats;
mod verdict;

pub use check::{file, report};
pub use document::{Document, Verbatim};
pub use stats::stats;
pub(super) use verdict::cutoff;
pub use verdict::{add_verdict, trace};

use serde_json::{Value as Json, json};

use crate::model::Value;
use crate::source::{Diagnostic, Source, Span};
use crate::verdict::to_json as value;
use crate::verdict::{Evaluation, Named};

/// The fields of `eval`.
pub fn evaluation(source: &Source, evaluation: &Evaluation, nondet: bool) -> Json {
    let mut fields = json!({});
    if let Some(first) = evaluation.values.first() {
        fields["value"] = value(first);
    }
    if nondet {
        fields["values"] = evaluation.values.iter().map(value).collect();
    }
    fields["output"] = json!(evaluation.output);
    if let Some(execution) = &evaluation.execution {
        fields["trace"] = execution.events.iter().map(|each| super::execution::to_json(source, each)).collect();
    }
    add_verdict(source, &evaluation.verdict, &mut fields);
    fields
}

pub(super) fn operands(source: &Source, operands: &[(Span, Value)]) -> Json {
    operands.iter().map(|(span, each)| (source.text(*span), value(each))).collect()
}

/// For a document about several files.
pub fn file_diagnostics(file: &str, source: &Source, found: &[Diagnostic]) -> Vec<Json> {
    let mut list = diagnostics(source, found);
    list.iter_mut().for_each(|diagnostic| diagnostic["file"] = file.into());
    list
}

pub fn diagnostics(source: &Source, diagnostics: &[Diagnostic]) -> Vec<Json> {
    diagnostics.iter().map(|each| diagnostic(source, each)).collect()
}

fn diagnostic(source: &Source, diagnostic: &Diagnostic) -> Json {
    let mut fields = json!({
        "severity": diagnostic.severity.name(),
        "code": diagnostic.code.name(),
        "message": diagnostic.message,
    });
    if let Some(span) = diagnostic.span() {
        fields["file"] = json!(source.piece_at(span.start).name);
        fields = placed(source, span, fields);
        let labels = diagnostic.labels.iter();
        fields["labels"] = labels.map(|label| placed(source, label.span, json!({"message": label.message}))).collect();
    }
    if let Some(help) = &diagnostic.help {
        fields["help"] = json!(help);
    }
    if let Some(fix) = &diagnostic.fix {
        fields["fix"] = placed(source, fix.span, json!({"replacement": fix.replacement}));
    }
    fields
}

/// `fields`, with where `span` starts and where it has ended.
pub(super) fn placed(source: &Source, span: Span, mut fields: Json) -> Json {
    let (start, end) = (source.position(span.start), source.position(span.end));
    if source.imported_at(span).is_some() {
        fields["file"] = json!(source.piece_at(span.start).name);
    }
    fields["line"] = json!(start.line);
    fields["column"] = json!(start.column);
    fields["end_line"] = json!(end.line);
    fields["end_column"] = json!(end.column);
    fields
}

pub(super) fn named(values: &Named) -> Json {
    values.iter().map(|(name, each)| (name.as_str(), value(each))).collect()
}
