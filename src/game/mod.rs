//! General Game Playing rulesheets: reading them, running their rules, and playing them.
//!
//! ```text
//! syntax ─ rules ─ rulesheet ─┬─ interpreter ──────┬─ machine ─┬─ verify ─ check, solve
//!                             └─ ground ─ circuit ─┘           ├─ perft, playout ─ board
//!                                                              └─ session ─ player ─ duel, net
//! ```

mod board;
mod check;
mod circuit;
mod duel;
mod ground;
mod interpreter;
mod machine;
mod net;
mod perft;
mod player;
mod playout;
mod rules;
mod rulesheet;
mod session;
mod solve;
mod statistics;
mod stop;
pub(crate) mod syntax;
mod term;
mod verify;

pub use board::find_board;
pub use check::{CHECK_NAME, CheckOptions, check};
pub use duel::{Duel, Ending};
pub use machine::{Game, Standing};
pub use net::{Action, Bot, Contestant, Manager, Record, Table, Timing, serve_page};
pub use perft::perft;
pub use player::MAX_PLAYOUTS;
pub use playout::{FaultyPlay, Playouts, Width};
pub use rulesheet::{QueryError, Rulesheet, load};
pub use session::Session;
pub use solve::{Limits, Opening, OpeningError, solve};
pub use statistics::{CONFIDENCE, Sample};
pub use stop::{FaultKind, Stop};
pub use syntax::{Dialect, detect, parse_phrase, parse_text, split_moves};
