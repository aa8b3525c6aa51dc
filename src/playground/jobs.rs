//! The commands that the playground has, with the results that the command line gives for them.

use serde::Deserialize;
use serde_json::{Value as Json, json};

use crate::answer::{Answer, LoadedGame};
use crate::base::control::Control;
use crate::check::{self, Language, Request, Search};
use crate::game::Dialect;
use crate::host::memory;
use crate::prove;
use crate::report::text::{self, Style};
use crate::report::{html, json};
use crate::source::{self, Code, Diagnostic, Source, has_errors};
use crate::specification::Define;
use crate::validate::validate;
use crate::verdict::{Engine, Extent, Report, Status};

#[derive(Deserialize)]
pub struct Job {
    command: Command,
    name: String,
    text: String,
    #[serde(default)]
    flags: Flags,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Command {
    Lint,
    Check,
    Validate,
    Prove,
    Eval,
    Solve,
    Perft,
}

/// Each is the flag or the argument of that name.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Flags {
    /// As in `L=3..5`.
    constants: Vec<String>,
    names: Vec<String>,
    expression: String,
    find: Option<String>,
    all: bool,
    nondet: bool,
    deadlock: bool,
    symbolic: bool,
    table: bool,
    trace: bool,
    max_states: Option<u64>,
    depth: u16,
    json: bool,
}

enum Found {
    Report(Source, Report),
    Answer(Answer),
}

impl Job {
    /// The status, and one of `page`, `text` and `json`.
    pub fn run(&self, control: &Control) -> Result<Json, String> {
        let found = match source::decode(&self.name, self.text.as_bytes()) {
            Ok(source) => self.find(source, control)?,
            Err(refused) => Found::Answer(Answer::refusal(refused.source, vec![refused.diagnostic])),
        };
        let result = |status: Status, form: &str, content: String| json!({"status": status.name(), form: content});
        Ok(match (found, self.flags.json) {
            (Found::Report(source, report), false) => result(report.status(), "page", html::render(&source, &report)),
            (Found::Report(source, report), true) => {
                result(report.status(), "json", json::report(&source, &report).to_line())
            }
            (Found::Answer(Answer { status, source, diagnostics, text, .. }), false) => {
                result(status, "text", text::diagnostics(&source, &diagnostics, Style::PLAIN) + &text)
            }
            (Found::Answer(Answer { status, source, diagnostics, fields, .. }), true) => {
                let diagnostics = json::diagnostics(&source, &diagnostics);
                result(status, "json", json::Document::new(status, diagnostics, fields).to_line())
            }
        })
    }

    fn find(&self, mut source: Source, control: &Control) -> Result<Found, String> {
        let language = Language::of(&source);
        let request = &self.flags.request(self.command, language)?;
        let refusal = |why| Report::of_diagnostics(vec![Diagnostic::error(Code::Usage, why)]);
        let report = match (self.command, language) {
            (Command::Lint, _) => {
                let said = check::lint(&source, language, false);
                let status = if has_errors(&said) { Status::Error } else { Status::Holds };
                return Ok(Found::Answer(Answer { status, ..Answer::refusal(source, said) }));
            }
            (Command::Check, Language::Rulesheet(_)) if self.flags.symbolic => {
                refusal("the symbolic search does not apply to a rulesheet")
            }
            (Command::Check, _) => check::check(&mut source, language, request, control),
            (Command::Validate, Language::Riscal) => validate(&source, request, self.flags.table, control),
            (Command::Prove, Language::Riscal) => prove::prove(&source, request, &prove::Options::default(), control),
            (Command::Eval, Language::Riscal) => return Ok(Found::Answer(self.evaluate(source, request, control))),
            (Command::Eval | Command::Solve | Command::Perft, Language::Rulesheet(dialect)) => {
                let answer = self.ask_game(source, dialect, request, &control.with_timeout(None));
                return Ok(Found::Answer(answer.unwrap_or_else(|refusal| *refusal)));
            }
            (Command::Validate | Command::Prove, _) => {
                refusal("this takes a specification, but the text is a game's rulesheet")
            }
            (Command::Solve | Command::Perft, _) => refusal("this takes a game's rulesheet, but the text is none"),
        };
        Ok(Found::Report(source, report))
    }

    fn evaluate(&self, mut source: Source, request: &Request, control: &Control) -> Answer {
        let evaluation = check::evaluate(&mut source, &self.flags.expression, request, control);
        Answer {
            status: evaluation.status(),
            fields: json::evaluation(&source, &evaluation, request.nondet),
            text: text::evaluation(&source, &evaluation, Style::PLAIN),
            diagnostics: evaluation.diagnostics,
            source,
        }
    }

    fn ask_game(
        &self,
        source: Source,
        dialect: Dialect,
        request: &Request,
        control: &Control,
    ) -> Result<Answer, Box<Answer>> {
        if self.command == Command::Eval {
            return LoadedGame::query(source, dialect, &self.flags.expression, control, self.flags.json);
        }
        let mut loaded = LoadedGame::new(source, dialect, request.engine, request.memory, control)?;
        let result = match self.command {
            Command::Solve => loaded.solve(&Default::default(), false, request, control),
            _ => loaded.perft(self.flags.depth.into(), 1, control),
        };
        Ok(loaded.answer(result, self.flags.json))
    }
}

impl Flags {
    fn request(&self, command: Command, language: Language) -> Result<Request, String> {
        let has_page = !self.json && matches!(command, Command::Check | Command::Prove);
        let define = |text: &String| Define::parse(text).map_err(|why| format!("`{text}` cannot be read: {why}"));
        Ok(Request {
            defines: self.constants.iter().map(define).collect::<Result<_, _>>()?,
            names: self.names.clone(),
            find: self.find.clone(),
            all: self.all,
            nondet: self.nondet,
            deadlock: self.deadlock,
            // The race of the two searches needs a second thread.
            search: if self.symbolic { Search::Symbolic } else { Search::Explicit },
            // There is no native code, but a game is still faster as a circuit.
            engine: if language == Language::Riscal { Engine::Tree } else { Engine::Jit },
            recorded: if has_page { Some(Extent::PAGE) } else { self.trace.then_some(Extent::SHORT) },
            graph_limit: (has_page && command == Command::Check).then_some(html::MAX_STATES),
            max_states: self.max_states,
            memory: memory::default_limit(),
            threads: Some(1),
            ..Request::default()
        })
    }
}
