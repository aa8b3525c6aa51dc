//! Games over HTTP: our player as a server, a manager for matches, and a page to play on.

mod bot;
mod manager;
mod protocol;
mod table;
mod web;

pub use bot::Bot;
pub use manager::{Contestant, Manager, Record, Timing};
pub use table::{Action, Table};
pub use web::serve_page;

use crate::host::http::Response;

const HTML: &str = "text/html; charset=utf-8";
/// The content type of the messages of a match.
const MATCH_TYPE: &str = "text/acl";

/// A page that stands alone: `script` takes the place of the one that `html` links to.
fn page_with_script(html: &str, script: &str) -> Response {
    let (before, after) = html.split_once("<script ").unwrap_or((html, ""));
    let after = after.split_once('>').unwrap_or_default().1;
    Response::ok(HTML, format!("{before}<script>{script}{after}"))
}
