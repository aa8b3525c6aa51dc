//! An open document. An edit makes a new one, so nothing here is ever out of date.

use std::cell::OnceCell;
use std::collections::HashMap;

use gen_lsp_types::{
    Location, Position, Range, TextDocumentContentChangeEvent as Change, TextEdit, Uri, WorkspaceEdit,
};

use super::analysis::Analysis;
use super::checking::{Findings, Job};
use super::positions::{Encoding, Positions};
use crate::source::{Source, Span};

pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub source: Source,
    positions: Positions,
    analysis: OnceCell<Analysis>,
    pub job: Option<Job>,
    pub findings: Findings,
}

impl Document {
    pub fn new(uri: Uri, version: i32, text: &str, encoding: Encoding) -> Self {
        Self {
            source: Source::new(uri.as_ref().rsplit('/').next().unwrap_or_default(), text),
            positions: Positions::new(text, encoding),
            uri,
            version,
            analysis: OnceCell::new(),
            job: None,
            findings: Findings::default(),
        }
    }

    pub fn edited(&self, version: i32, changes: Vec<Change>, encoding: Encoding) -> Self {
        let mut text = self.text().to_owned();
        for change in changes {
            match change {
                Change::TextDocumentContentChangeWholeDocument(whole) => text = whole.text,
                Change::TextDocumentContentChangePartial(part) => {
                    let span = Positions::new(&text, encoding).span(&text, part.range);
                    text.replace_range(span.range(), &part.text);
                }
            }
        }
        Self::new(self.uri.clone(), version, &text, encoding)
    }

    pub fn text(&self) -> &str {
        self.source.text(self.source.file().span)
    }

    pub fn analysis(&self) -> &Analysis {
        self.analysis.get_or_init(|| Analysis::new(&self.source))
    }

    pub fn offset(&self, position: Position) -> u32 {
        self.positions.offset(self.text(), position)
    }

    pub fn span(&self, range: Range) -> Span {
        self.positions.span(self.text(), range)
    }

    pub fn range(&self, span: Span) -> Range {
        self.positions.range(span)
    }

    pub fn location(&self, span: Span) -> Location {
        Location::new(self.uri.clone(), self.range(span))
    }

    pub fn replacement(&self, span: Span, text: &str) -> TextEdit {
        TextEdit::new(self.range(span), text.to_owned())
    }

    pub fn workspace_edit(&self, edits: Vec<TextEdit>) -> WorkspaceEdit {
        WorkspaceEdit { changes: Some(HashMap::from([(self.uri.clone(), edits)])), ..WorkspaceEdit::default() }
    }
}
