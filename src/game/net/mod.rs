//! Games over HTTP: our player as a server, a manager for matches, and a page to play on.

mod bot;
mod http;
mod manager;
mod protocol;
mod web;

pub use bot::Bot;
pub use manager::{Contestant, Manager, Record, Timing};
pub use web::serve_page;
