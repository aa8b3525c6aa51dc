//! Source text, places in it, and diagnostics about those places.

mod code;
mod diagnostic;
mod text;

pub use code::Code;
pub use diagnostic::{Diagnostic, Fix, Label, Severity, has_errors, nearest};
pub use text::{Piece, Position, Source, Span};
