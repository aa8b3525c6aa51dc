//! `import`: finding the files, and typing each with only its own imports in scope.

use std::path::{Component, Path, PathBuf};

use super::in_order;
use crate::base::stack::deeper;
use crate::host::file::{canonicalize, cause, read_ordinary};
use crate::source::{
    self, Code, Diagnostic, ImportedFile, Imports, MAX_FILE_BYTES, Severity, Source, Span, has_errors,
};
use crate::syntax::ast::{DeclarationKind, File, NodeIds};
use crate::syntax::token::{Kind, Token};
use crate::syntax::{lex, parse_file};
use crate::typing::Typing;

/// The most files that one file may import, directly or not.
pub const MAX_IMPORTS: usize = 1000;

pub struct Importer<'i> {
    /// No file outside this is read.
    pub directory: Option<&'i Path>,
    /// The text that an editor holds for a file.
    pub unsaved: &'i dyn Fn(&Path) -> Option<String>,
}

struct Search<'s> {
    importer: &'s Importer<'s>,
    source: &'s mut Source,
    found: Imports,
    /// The files whose imports are being followed, with their names.
    open: Vec<(PathBuf, String)>,
    bytes_left: usize,
}

impl Importer<'_> {
    /// Appends the files that `source`, which was read from `path`, imports.
    pub fn follow(&self, source: &mut Source, path: &Path) {
        let piece = source.file().span;
        let open = Vec::from_iter(canonicalize(path).ok().map(|real| (real, source.file().name.clone())));
        let mut search = Search { importer: self, source, found: Imports::default(), open, bytes_left: MAX_FILE_BYTES };
        search.follow(piece, path, None);
        source.imports = Some(Box::new(search.found));
    }
}

impl Search<'_> {
    /// Gives the pieces that the file at `path` sees.
    fn follow(&mut self, piece: Span, path: &Path, through: Option<Span>) -> Vec<Span> {
        let mut sees = Vec::new();
        for (place, written) in imports_of(self.source, piece) {
            let path = beside(path, &written);
            self.found.named.push(path.clone());
            match deeper(|| self.import(&path, through.unwrap_or(place))) {
                Ok(file) => sees.extend(file.sees.iter().chain([&file.piece])),
                Err(why) => {
                    let error = Diagnostic::error(Code::Import, format!("cannot import `{}`: {why}", path.display()));
                    self.found.errors.push(error.label(place, ""));
                }
            }
            sees.sort_unstable();
            sees.dedup();
        }
        sees
    }

    fn import(&mut self, path: &Path, through: Span) -> Result<ImportedFile, String> {
        let real = self.locate(path)?;
        if let Some(known) = self.found.files.iter().find(|file| file.path == real) {
            return Ok(known.clone());
        }
        if let Some(start) = self.open.iter().position(|(open, _)| *open == real) {
            let names: Vec<&str> =
                self.open[start..].iter().chain([&self.open[start]]).map(|(_, name)| &**name).collect();
            return Err(format!("the imports form a circle, {}", names.join(" → ")));
        }
        if self.found.files.len() + self.open.len() > MAX_IMPORTS {
            return Err(format!("more than {MAX_IMPORTS} files are imported"));
        }
        let name = path.display().to_string();
        let text = self.read(&real, &name)?;
        let piece = self.source.append(&name, &text);
        self.open.push((real.clone(), name));
        let sees = self.follow(piece, path, Some(through));
        self.open.pop();
        self.found.files.push(ImportedFile { piece, path: real, through, sees });
        Ok(self.found.files[self.found.files.len() - 1].clone())
    }

    fn locate(&self, path: &Path) -> Result<PathBuf, String> {
        let real = canonicalize(path).map_err(|error| cause(&error));
        let Some(directory) = self.importer.directory else { return real };
        let inside =
            real.ok().filter(|real| canonicalize(directory).is_ok_and(|directory| real.starts_with(directory)));
        inside.ok_or_else(|| {
            format!("there is no such file inside `{}`, the directory that is checked", directory.display())
        })
    }

    fn read(&mut self, path: &Path, name: &str) -> Result<String, String> {
        let bytes = match (self.importer.unsaved)(path) {
            Some(text) => text.into_bytes(),
            None => read_ordinary(path, self.bytes_left + 1).map_err(|error| cause(&error))?,
        };
        let too_large = || format!("the imported files are larger than {} MiB together", MAX_FILE_BYTES >> 20);
        self.bytes_left = self.bytes_left.checked_sub(bytes.len()).ok_or_else(too_large)?;
        let file = source::decode(name, &bytes).map_err(|why| why.diagnostic.message)?;
        Ok(file.text(file.file().span).to_owned())
    }
}

/// The place and the path of each `import`. They come first, so the text after the last one is not parsed.
fn imports_of(source: &Source, piece: Span) -> Vec<(Span, String)> {
    if !source.text(piece).contains("import") {
        return Vec::new();
    }
    let mut tokens = lex(source, piece, &mut Vec::new());
    tokens.retain(|token| token.kind != Kind::Comment);
    let is_import = |[word, path, _]: &&[Token; 3]| path.kind == Kind::String && source.text(word.span) == "import";
    let Some([.., last]) = tokens.array_windows().rfind(is_import) else { return Vec::new() };
    imports_in(&parse_file(source, Span { end: last.span.end, ..piece }, &mut NodeIds::default()).tree).collect()
}

fn imports_in(file: &File) -> impl Iterator<Item = (Span, String)> {
    file.declarations.iter().filter_map(|declaration| match &declaration.kind {
        DeclarationKind::Import { path } => Some((path.span, path.text.clone())),
        _ => None,
    })
}

/// `written` from the directory of `file`, and without `dir/..` unless a link makes that lead elsewhere.
fn beside(file: &Path, written: &str) -> PathBuf {
    let (whole, mut short) = (file.parent().unwrap_or(file).join(written), PathBuf::new());
    for component in whole.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if short.file_name().is_some() => _ = short.pop(),
            other => short.push(other),
        }
    }
    if canonicalize(&short).ok() == canonicalize(&whole).ok() { short } else { whole }
}

/// Parses and types the imported files, and then the source's own, which comes last.
pub fn read_files(source: &Source, ids: &mut NodeIds, typing: &mut Typing) -> (Vec<File>, Vec<Diagnostic>) {
    let mut diagnostics = source.imports.as_ref().map_or(Vec::new(), |imports| imports.errors.clone());
    // What an unread file declares is missed everywhere, which is no error of its own.
    let mut is_whole = diagnostics.is_empty();
    let mut files = Vec::new();
    for imported in source.imported().iter().map(Some).chain([None]) {
        let piece = imported.map_or(source.file().span, |file| file.piece);
        let is_unseen =
            |other: &Span| *other != piece && imported.is_some_and(|it| it.sees.binary_search(other).is_err());
        typing.hide(source.imported().iter().map(|file| file.piece).filter(is_unseen).collect());
        let parsed = parse_file(source, piece, ids);
        if source.imports.is_none() {
            diagnostics.extend(refuse_imports(&parsed.tree));
            is_whole = diagnostics.is_empty();
        }
        let mut typed = typing.declare(source, &parsed.tree);
        typed.retain(|diagnostic| is_whole || diagnostic.severity != Severity::Error);
        is_whole &= !has_errors(&parsed.diagnostics);
        diagnostics.extend(in_order(parsed.diagnostics, typed));
        files.push(parsed.tree);
    }
    (files, diagnostics)
}

/// For a text that was not read from a file.
pub fn refuse_imports(file: &File) -> impl Iterator<Item = Diagnostic> {
    imports_in(file).map(|(place, _)| {
        Diagnostic::error(Code::Import, "only a file can import, since the path starts from its directory")
            .label(place, "")
    })
}
