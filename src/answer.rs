//! The results of the commands that give no report, as JSON and as text. The command line and the playground share them.

use serde_json::{Value as Json, json};

use crate::base::control::{Control, Cutoff, Progress};
use crate::check::{Request, crash};
use crate::game::{self, Dialect, FaultKind, Game, Limits, Opening, QueryError, Session, Stop};
use crate::host::clock::Instant;
use crate::report::json;
use crate::report::text::{self, escape_controls};
use crate::report::words::{self, count};
use crate::source::{Code, Diagnostic, Source};
use crate::verdict::{Engine, Status, Verdict};

pub struct Answer {
    pub status: Status,
    pub source: Source,
    pub diagnostics: Vec<Diagnostic>,
    /// Those of the JSON document.
    pub fields: Json,
    pub text: String,
}

impl Answer {
    pub fn refusal(source: Source, diagnostics: Vec<Diagnostic>) -> Self {
        Self { status: Status::Error, source, diagnostics, fields: json!({}), text: String::new() }
    }
}

/// A command's fields and its text, or why it has none.
pub type GameResult = Result<(Json, String), Stop>;

/// A game that is ready to run.
pub struct LoadedGame {
    pub source: Source,
    pub diagnostics: Vec<Diagnostic>,
    pub game: Game,
    /// The user has been told why the game is not grounded.
    pub is_fallback_noted: bool,
    started: Instant,
}

impl LoadedGame {
    pub fn new(
        source: Source,
        dialect: Dialect,
        engine: Engine,
        memory: Option<u64>,
        control: &Control,
    ) -> Result<Self, Box<Answer>> {
        let (sheet, diagnostics) = game::load(&source, dialect);
        let Some(sheet) = sheet else { return Err(Answer::refusal(source, diagnostics).into()) };
        let game = Game::new(sheet, engine, memory, control);
        Ok(Self { source, diagnostics, game, is_fallback_noted: false, started: Instant::now() })
    }

    /// `eval` on a rulesheet: the answers to a query in the initial state.
    pub fn query(
        mut source: Source,
        dialect: Dialect,
        query: &str,
        control: &Control,
        is_for_json: bool,
    ) -> Result<Answer, Box<Answer>> {
        let span = source.append("<query>", query);
        // Only the interpreter answers queries.
        let mut loaded = Self::new(source, dialect, Engine::Tree, None, control)?;
        let node = match game::parse_phrase(&loaded.source, span, dialect) {
            Ok(node) => node,
            Err(error) => return Err(Answer::refusal(loaded.source, vec![error]).into()),
        };
        loaded.diagnostics.extend(loaded.game.sheet.unknown_relations(&node));
        let session = Session::new(loaded.game.clone(), control).map_err(QueryError::Stopped);
        let result = match session.and_then(|session| session.instances(node, control)) {
            Ok(values) => Ok((json!({"values": values}), text::answers(&values))),
            Err(QueryError::Stopped(stop)) => Err(stop),
            Err(QueryError::Refused(diagnostics)) => return Err(Answer::refusal(loaded.source, diagnostics).into()),
        };
        Ok(loaded.answer(result, is_for_json))
    }

    pub fn perft(&mut self, depth: usize, threads: usize, control: &Control) -> GameResult {
        let counts = self.game.run(control, |game, control| game::perft(game, depth, threads, control))?;
        let lines = counts.iter().zip(1..).map(|(&sequences, depth)| format!("{depth:>5}  {:>15}\n", count(sequences)));
        Ok((json!({"perft": counts}), format!("depth  {:>15}\n{}", "sequences", lines.collect::<String>())))
    }

    /// Solves the position after `opening`.
    pub fn solve(
        &mut self,
        opening: &Opening,
        wants_all_moves: bool,
        request: &Request,
        control: &Control,
    ) -> GameResult {
        control.report(Progress::Started { name: "solve".to_owned() });
        let limits = Limits { threads: request.thread_count(), max_states: request.max_states, memory: request.memory };
        let solution =
            self.game.run(control, |game, control| game::solve(game, opening, wants_all_moves, limits, control))?;
        let show = |moves: &[String]| escape_controls(&moves.join("  ")).into_owned();
        let (value, positions) = (self.list_by_role(&solution.value), count(solution.positions));
        let mut text = format!("Under best play: {value} (positions searched: {positions})\n");
        for (moves, step) in solution.line.iter().zip(solution.opening.len() + 1..) {
            text += &format!("{step:>4}  {}\n", show(moves));
        }
        match solution.first_steps.as_deref() {
            None => text += "`--all-moves` gives the value of each first move.\n",
            Some([] | [_]) => {}
            Some(steps) => {
                let width = steps.iter().map(|step| show(&step.moves).chars().count()).max().unwrap_or(0);
                text += "After each first move:\n";
                for step in steps {
                    let value = step.value.as_ref().map_or("no value".to_owned(), |value| self.list_by_role(value));
                    text += &format!("      {:width$}  {value}\n", show(&step.moves));
                }
            }
        }
        let first_moves = solution.first_steps.map(|steps| {
            let fields =
                steps.into_iter().map(|step| (self.by_seat(step.moves), step.value.map(|it| self.by_role(it))));
            fields.map(|(moves, value)| json!({"move": moves, "value": value})).collect::<Json>()
        });
        let fields = json!({
            "roles": self.game.sheet.role_names(),
            "value": self.by_role(solution.value),
            "after": solution.opening.into_iter().map(|moves| self.by_seat(moves)).collect::<Json>(),
            "line": solution.line.into_iter().map(|moves| self.by_seat(moves)).collect::<Json>(),
            "first_moves": first_moves,
            "positions": solution.positions,
            "method": solution.method,
        });
        Ok((fields, text))
    }

    /// JSON has a fault of the game among its fields. Otherwise that is a diagnostic.
    pub fn answer(mut self, result: GameResult, is_for_json: bool) -> Answer {
        let seconds = self.started.elapsed().as_secs_f64();
        let (status, mut fields, text) = match result {
            Ok((fields, text)) => (Status::Holds, fields, text),
            Err(stop) if let Some(error) = self.error_of(&stop) => return Answer::refusal(self.source, vec![error]),
            Err(stop) => self.explain(stop, is_for_json),
        };
        fields["engine"] = json!(self.game.engine().name());
        fields["seconds"] = json!(seconds);
        fields["stats"] = json::stats(&self.game.stats());
        Answer { status, source: self.source, diagnostics: self.diagnostics, fields, text }
    }

    /// The error, if the stop says nothing about the game's rules.
    fn error_of(&self, stop: &Stop) -> Option<Diagnostic> {
        match stop {
            Stop::Cutoff(Cutoff::Bug(cause)) => Some(crash::internal_error(cause)),
            Stop::Fault(fault) if fault.kind == FaultKind::Unsuitable => Some(
                Diagnostic::error(Code::NoPureValue, &fault.message)
                    .label(fault.span.unwrap_or(self.game.sheet.start()), "both have several legal moves")
                    .help("`game match` and `game playouts` can still play it"),
            ),
            _ => None,
        }
    }

    fn explain(&mut self, stop: Stop, is_for_json: bool) -> (Status, Json, String) {
        let (verdict, mut fields) = (stop.into_verdict(&self.game.sheet, None), json!({}));
        json::add_verdict(&self.source, &verdict, &mut fields);
        match verdict {
            Verdict::Incomplete(cutoff) => {
                (Status::Incomplete, fields, format!("incomplete: {}\n", escape_controls(words::cutoff(&cutoff))))
            }
            Verdict::Fails(failure) if !is_for_json => {
                let error = Diagnostic::error(Code::GameFault, failure.fault.message)
                    .label(failure.fault.span, "see this rule");
                self.diagnostics.push(error.help("`riscal-rs check` shows a shortest play that leads there"));
                (Status::Fails, fields, String::new())
            }
            _ => (Status::Fails, fields, String::new()),
        }
    }

    /// An object with each role's value.
    pub fn by_role(&self, values: impl IntoIterator<Item: Into<Json>>) -> Json {
        self.game.sheet.role_names().into_iter().zip(values).collect()
    }

    /// `x 100, o 0`.
    pub fn list_by_role(&self, values: impl IntoIterator<Item: std::fmt::Display>) -> String {
        let pairs = self.game.sheet.role_names().into_iter().zip(values);
        pairs.map(|(name, value)| format!("{} {value}", escape_controls(&name))).collect::<Vec<_>>().join(", ")
    }

    /// What there is one of for each seat: a list in KIF, and the only one in Epilog.
    pub fn by_seat(&self, values: Vec<impl Into<Json>>) -> Json {
        let mut values = values.into_iter().map(Into::into);
        if self.game.sheet.dialect() == Dialect::Kif { values.collect() } else { values.next().unwrap_or_default() }
    }
}
