//! Checks a rulesheet.

use super::attempt::attempt;
use super::request::Request;
use crate::base::control::Control;
use crate::game::{self, CHECK_NAME, CheckOptions, Dialect, Rulesheet};
use crate::source::{Code, Diagnostic, Source};
use crate::verdict::{Check, CheckKind, Report, Run, Verdict};

/// The query of `--find` is appended to `source`.
pub fn check(source: &mut Source, dialect: Dialect, request: &Request, control: &Control) -> Report {
    let (sheet, mut diagnostics) = game::load(source, dialect);
    let Some(sheet) = sheet else { return Report::of_diagnostics(diagnostics) };
    if let Some(error) = misuse(request) {
        return Report::of_diagnostics(vec![error]);
    }
    let (sheet, said) = seeking(source, sheet, request.find.as_deref());
    diagnostics.extend(said);
    let Some(sheet) = sheet else { return Report::of_diagnostics(diagnostics) };
    let options = CheckOptions {
        engine: request.engine,
        search: request.search_options(),
        graph_limit: request.graph_limit,
        find: request.find.as_deref(),
    };
    let listed = Check::new(CHECK_NAME, sheet.start(), CheckKind::Game, Verdict::Skipped);
    let (check, warnings) = attempt(request, control, Check { engine: request.engine, ..listed }, |control, said| {
        let (check, warnings) = game::check(sheet, &options, control);
        said.extend(warnings);
        Check { goal: request.find.clone(), ..check }
    });
    diagnostics.extend(warnings);
    Report { diagnostics, runs: vec![Run { checks: vec![check], ..Run::default() }] }
}

fn seeking(source: &mut Source, sheet: Rulesheet, query: Option<&str>) -> (Option<Rulesheet>, Vec<Diagnostic>) {
    let Some(query) = query else { return (Some(sheet), Vec::new()) };
    let span = source.append("--find", query);
    match game::parse_phrase(source, span, sheet.dialect()) {
        Ok(query) => sheet.seeking(query),
        Err(error) => (None, vec![error]),
    }
}

/// A flag that would be ignored, where the user may then take "holds" to cover it.
fn misuse(request: &Request) -> Option<Diagnostic> {
    let flags = [
        (request.names.iter().any(|name| name != CHECK_NAME), "a NAME other than `game`"),
        (!request.defines.is_empty(), "`-D`"),
        (request.sample.is_some(), "`--sample`"),
        (!request.show.is_empty(), "`--show`"),
        (request.profile, "`--profile`"),
        (request.reduce, "`--reduce`"),
        (request.coverage, "`--coverage`"),
        (request.checkpoints.is_some(), "`--checkpoint`"),
    ];
    let (_, flag) = flags.into_iter().find(|&(is_given, _)| is_given)?;
    Some(Diagnostic::error(Code::Usage, format!("{flag} does not apply to a rulesheet")))
}
