//! Source text, places in it, and diagnostics about those places.

mod code;
mod decode;
mod diagnostic;
mod imports;
mod lines;
mod misleading;
mod pasted;
mod text;

pub use code::Code;
pub use decode::{MAX_FILE_BYTES, Undecodable, decode};
pub use diagnostic::{Diagnostic, Fix, Label, Severity, has_errors, nearest};
pub use imports::{ImportedFile, Imports};
pub use lines::{LINE_BREAKS, first_line, line_starts, lines};
pub use misleading::misleading;
pub use pasted::{Damage, code_point, fence_length, invisible, is_word_character};
pub use text::{STANDARD_INPUT, Source, Span};
