//! What the site in `playground/` asks of the checker, and the answers: both JSON. `playground/src/protocol.ts` describes
//! them.
//!
//! Invariant: every request carries its whole text. So an instance can be thrown away at any time, and only a game in
//! play is lost with it.

mod editing;
#[cfg(all(target_family = "wasm", feature = "playground"))]
mod exports;
mod jobs;
mod play;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::base::control::Control;
use crate::base::stack::with_deep_stack;
use crate::source::{self, Source};
use crate::specification::Define;

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "camelCase")]
enum Request {
    Vocabulary,
    Decode { name: String, bytes: Vec<u8> },
    Analyse { text: String },
    Format { text: String, symbols: bool },
    Lsp { text: String, constants: Vec<String>, method: String, params: Json },
    Job(Box<jobs::Job>),
    Play { name: String, text: String, role: usize },
    Act { action: String },
}

/// The checker as the playground's script sees it. This is no part of the library's interface.
#[derive(Default)]
pub struct Playground {
    control: Control,
    game: Option<play::Game>,
}

impl Playground {
    /// `{"result": …}`, or `{"error": why}`.
    pub fn answer(&mut self, request: &[u8]) -> String {
        let request = serde_json::from_slice(request).map_err(|error| error.to_string());
        match with_deep_stack(|| self.serve(request?)) {
            Ok(result) => json!({"result": result}).to_string(),
            Err(why) => json!({"error": why}).to_string(),
        }
    }

    fn serve(&mut self, request: Request) -> Result<Json, String> {
        match request {
            Request::Vocabulary => Ok(editing::vocabulary()),
            Request::Decode { name, bytes } => {
                decode(&name, &bytes).map(|source| source.text(source.file().span).into())
            }
            Request::Analyse { text } => Ok(editing::analyse(&text)),
            Request::Format { text, symbols } => editing::format(&text, symbols).map(Json::from),
            Request::Lsp { text, constants, method, params } => {
                // A field that is half typed should not keep a hover from showing.
                let constants = constants.iter().filter_map(|define| Define::parse(define).ok()).collect();
                crate::lsp::Buffer::new(&text).request(&method, &params, constants)
            }
            Request::Job(job) => job.run(&self.control),
            Request::Play { name, text, role } => {
                self.game = Some(play::Game::new(decode(&name, text.as_bytes())?, role)?);
                Ok(Json::Null)
            }
            Request::Act { action } => {
                self.game.as_mut().ok_or("this game has ended; press Play for another")?.act(&action)
            }
        }
    }
}

fn decode(name: &str, bytes: &[u8]) -> Result<Source, String> {
    source::decode(name, bytes).map_err(|refused| refused.diagnostic.message)
}
