//! Which language a file is in.

use crate::game::{self, Dialect};
use crate::source::Source;

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Language {
    Riscal,
    Epilog,
    Kif,
}

/// The dialect of a rulesheet, or `None` for RISCAL: as `--lang` says, or else as the content shows.
pub fn dialect(chosen: Option<Language>, source: &Source) -> Option<Dialect> {
    match chosen {
        None => game::detect(source.text(source.file().span)),
        Some(Language::Riscal) => None,
        Some(Language::Epilog) => Some(Dialect::Epilog),
        Some(Language::Kif) => Some(Dialect::Kif),
    }
}
