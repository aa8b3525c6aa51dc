//! Reading and writing the files that a command names, with errors in the user's words.

use std::fs;
use std::io::{self, Read};
use std::path::Path;

use super::Refusal;
use crate::host::atomic::write_output;
use crate::host::file::{cause, open};
use crate::source::{self, Code, Diagnostic, MAX_FILE_BYTES, Source, nearest};
use crate::specification::Importer;

pub fn is_standard_input(path: &Path) -> bool {
    path == Path::new("-")
}

/// The text of a file, or of standard input for `-`.
pub fn load(path: &Path) -> Result<Source, Refusal> {
    let bytes = read(path).map_err(|error| unreadable(path, &error))?;
    Ok(source::decode(&name(path), &bytes)?)
}

/// As [`load`], with the files that it imports. They must lie inside `directory`, if there is one.
pub fn load_with_imports(path: &Path, directory: Option<&Path>) -> Result<Source, Refusal> {
    let mut source = load(path)?;
    Importer { directory, unsaved: &|_| None }.follow(&mut source, path);
    Ok(source)
}

/// What reports call the file.
pub fn name(path: &Path) -> String {
    if is_standard_input(path) { source::STANDARD_INPUT.to_owned() } else { path.display().to_string() }
}

/// Reads one byte past the limit at most, so that an endless file is refused too.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    let input: Box<dyn Read> = if is_standard_input(path) { Box::new(io::stdin()) } else { Box::new(open(path)?) };
    let mut bytes = Vec::new();
    input.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Writes a report, or another result that the user has named a file for.
pub fn write(path: &Path, contents: &str) -> Result<(), Diagnostic> {
    write_output(path, contents.as_bytes()).map_err(|error| unwritable(path, &error))
}

pub fn unreadable(path: &Path, error: &io::Error) -> Diagnostic {
    let diagnostic = Diagnostic::error(Code::Unreadable, format!("cannot read `{}`: {}", path.display(), cause(error)));
    match error.kind() {
        io::ErrorKind::IsADirectory => {
            diagnostic.help("name a file in it; only `check`, `prove` and `mark` take a directory")
        }
        io::ErrorKind::NotFound if let Some(similar) = similar_file(path) => {
            diagnostic.help(format!("did you mean `{similar}`?"))
        }
        _ => diagnostic,
    }
}

pub fn unwritable(path: &Path, error: &io::Error) -> Diagnostic {
    let cause =
        if error.kind() == io::ErrorKind::NotFound { "its directory does not exist".into() } else { cause(error) };
    Diagnostic::error(Code::Unwritable, format!("cannot write `{}`: {cause}", path.display()))
}

/// A file beside `path` with nearly its name, or its name and an extension.
fn similar_file(path: &Path) -> Option<String> {
    let name = path.file_name()?.to_str()?;
    let entries = fs::read_dir(std::path::absolute(path).ok()?.parent()?).ok()?.take(10_000);
    let names: Vec<String> = entries.filter_map(|entry| entry.ok()?.file_name().into_string().ok()).collect();
    let names = || names.iter().map(String::as_str);
    let extended = names().filter(|other| Path::new(other).file_stem().is_some_and(|stem| stem == name)).min();
    Some(path.with_file_name(extended.or_else(|| nearest(name, names()))?).display().to_string())
}
