//! The language server.
//!
//! Invariants: only `exit` or the end of the input ends it, and every request gets exactly one response. One thread
//! owns all state; reading and checking happen on others, which send it events.

mod analysis;
mod capabilities;
mod checking;
mod completion;
mod diagnostics;
mod document;
mod embedded;
mod hover;
mod importers;
mod navigation;
mod positions;
mod requests;
mod server;
mod settings;
mod sizes;
mod symbols;
mod transport;
mod uris;

use std::io::{self, BufRead, Write};
use std::sync::mpsc;

use lsp_server::{ErrorCode, Message};

use crate::host::thread::{self, Role};
pub use embedded::Buffer;
use server::Server;

enum Event {
    Received(Message),
    /// With the id of the request, or null.
    Unreadable(serde_json::Value, ErrorCode, String),
    Checked(checking::Finished),
    EndOfInput,
}

/// Serves one client, and tells whether it asked for `shutdown` before it left. `memory` limits each check.
pub fn serve(input: impl BufRead + Send + 'static, output: impl Write, memory: Option<u64>) -> io::Result<bool> {
    let (sender, events) = mpsc::channel();
    let mut server = Server::new(output, sender.clone(), memory);
    thread::spawn(Role::Waiter, move || transport::read_all(input, &sender))?;
    loop {
        // Edits that are already waiting are applied before the text is analysed.
        let event = match events.try_recv() {
            Ok(event) => event,
            Err(_) => {
                server.publish_changes()?;
                events.recv().unwrap_or(Event::EndOfInput)
            }
        };
        if !server.handle(event)? {
            return Ok(server.was_shut_down());
        }
    }
}
