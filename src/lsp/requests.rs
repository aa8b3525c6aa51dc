//! The requests that ask about one document and change nothing.

use gen_lsp_types::{Position, Range, TextEdit};
use lsp_server::ErrorCode;
use serde::de::DeserializeOwned;
use serde_json::{Value as Json, json};

use super::document::Document;
use super::positions::Encoding;
use super::settings::Settings;
use super::{checking, completion, diagnostics, hover, navigation, symbols};
use crate::syntax::format::{Spelling, format};

pub type Answer = Result<Json, Refusal>;
pub type Refusal = (ErrorCode, String);

type Handler = fn(&Document, &Json, &Settings) -> Answer;

pub fn capabilities(encoding: Encoding) -> Json {
    json!({
        "positionEncoding": encoding.name(),
        "textDocumentSync": { "openClose": true, "change": 2, "save": { "includeText": false } },
        "hoverProvider": true,
        "definitionProvider": true,
        "referencesProvider": true,
        "documentHighlightProvider": true,
        "renameProvider": { "prepareProvider": true },
        "documentSymbolProvider": true,
        "completionProvider": { "triggerCharacters": ["\\", "!", "."] },
        "signatureHelpProvider": { "triggerCharacters": ["(", ","] },
        "semanticTokensProvider": {
            "legend": { "tokenTypes": symbols::TOKEN_TYPES, "tokenModifiers": symbols::TOKEN_MODIFIERS },
            "full": true,
        },
        "documentFormattingProvider": true,
        "codeActionProvider": { "codeActionKinds": ["quickfix"] },
        "codeLensProvider": { "resolveProvider": false },
        "executeCommandProvider": { "commands": checking::Mode::ALL.map(checking::Mode::command) },
    })
}

pub fn handler(method: &str) -> Option<Handler> {
    Some(match method.strip_prefix("textDocument/")? {
        "hover" => |document, params, settings| Ok(json!(hover::hover(document, offset(document, params)?, settings))),
        "signatureHelp" => |document, params, _| Ok(json!(hover::signature_help(document, offset(document, params)?))),
        "completion" => |document, params, _| Ok(json!(completion::complete(document, offset(document, params)?))),
        "definition" => |document, params, _| Ok(json!(navigation::definition(document, offset(document, params)?))),
        "references" => |document, params, _| {
            let with_declaration = params["context"]["includeDeclaration"] != false;
            Ok(json!(navigation::references(document, offset(document, params)?, with_declaration)))
        },
        "documentHighlight" => {
            |document, params, _| Ok(json!(navigation::highlights(document, offset(document, params)?)))
        }
        "prepareRename" => {
            |document, params, _| Ok(json!(navigation::prepare_rename(document, offset(document, params)?)))
        }
        "rename" => |document, params, _| {
            let edit = navigation::rename(document, offset(document, params)?, &field::<String>(params, "newName")?);
            Ok(json!(edit.map_err(|why| (ErrorCode::RequestFailed, why))?))
        },
        "codeAction" => {
            |document, params, _| Ok(json!(diagnostics::quick_fixes(document, field::<Range>(params, "range")?)))
        }
        "documentSymbol" => |document, _, _| Ok(json!(symbols::outline(document))),
        "semanticTokens/full" => |document, _, _| Ok(json!(symbols::semantic_tokens(document))),
        "codeLens" => |document, _, _| Ok(json!(checking::lenses(document))),
        "formatting" => |document, _, _| Ok(json!(formatting(document))),
        _ => return None,
    })
}

pub fn field<T: DeserializeOwned>(params: &Json, name: &str) -> Result<T, Refusal> {
    T::deserialize(&params[name]).map_err(|error| (ErrorCode::InvalidParams, format!("`{name}`: {error}")))
}

fn offset(document: &Document, params: &Json) -> Result<u32, Refusal> {
    Ok(document.offset(field::<Position>(params, "position")?))
}

/// `None` leaves a rulesheet, or a file with a syntax error, alone.
fn formatting(document: &Document) -> Option<Vec<TextEdit>> {
    let formatted =
        document.analysis().is_specification.then(|| format(&document.source, Spelling::AsWritten))?.ok()?;
    let edit = (formatted != document.text()).then(|| document.replacement(document.source.file().span, &formatted));
    Some(edit.into_iter().collect())
}
