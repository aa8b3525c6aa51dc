//! The server's answers without the server, for an editor in the same process. Positions count UTF-16 units.

use gen_lsp_types::Uri;
use serde_json::{Value as Json, json};

use super::capabilities::Capabilities;
use super::document::{Document, Open};
use super::settings::Settings;
use super::{diagnostics, requests};
use crate::lower::settable;
use crate::specification::Define;
use crate::syntax::ast::DeclarationKind;

/// One version of a text that is no file, and so imports nothing.
pub struct Buffer(Document);

impl Buffer {
    pub fn new(text: &str) -> Self {
        Self(Document::new(Uri::from("untitled:text"), 0, text, Capabilities::default().encoding, &Open::new()))
    }

    /// The protocol's diagnostics, and its code actions for all of them.
    pub fn problems(&self) -> (Json, Json) {
        let whole = self.0.range(self.0.source.file().span);
        (json!(diagnostics::published(&self.0)), json!(diagnostics::quick_fixes(&self.0, whole)))
    }

    /// Each constant that `-D` can set, with what it is otherwise: the values in a `// check:` comment, or its own.
    pub fn constants(&self) -> Vec<(&str, Option<String>)> {
        let Self(document) = self;
        let comments = Define::with_comments(&document.source, &[]).unwrap_or_default();
        let constants = document.analysis().declarations.iter().filter_map(|declaration| {
            let name = settable(declaration)?.text.as_str();
            let values = match &declaration.kind {
                _ if let Some(define) = comments.iter().find(|define| define.name == name) => {
                    define.to_string().split_once('=').map(|(_, values)| values.to_owned())
                }
                DeclarationKind::Value { value, .. } => Some(document.source.text(value.span).to_owned()),
                _ => None,
            };
            Some((name, values))
        });
        constants.collect()
    }

    /// Answers a request of the protocol about this text, such as `textDocument/hover`.
    pub fn request(&self, method: &str, params: &Json, constants: Vec<Define>) -> Result<Json, String> {
        let handler = requests::handler(method).ok_or_else(|| format!("there is no request `{method}`"))?;
        let settings = Settings { constants, ..Settings::default() };
        handler(&self.0, params, &settings, Capabilities::default()).map_err(|(_, why)| why)
    }
}
