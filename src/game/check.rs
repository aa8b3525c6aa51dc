//! The check of a game, as a [`Check`]: its verdict and counts, its warnings, and what a report needs to draw it.

use super::board::find_board;
use super::machine::Game;
use super::rulesheet::Rulesheet;
use super::session::Session;
use super::solve::BEST_SCORE;
use super::verify::{Verification, trace_step, verify};
use crate::base::control::Control;
use crate::model::FailureKind;
use crate::search;
use crate::source::{Code, Diagnostic};
use crate::verdict::{Check, CheckKind, Counts, Engine, Fault, Trace, Verdict};

/// What reports and the command line call a rulesheet's one check.
pub const CHECK_NAME: &str = "game";
const MAX_EXAMPLE_STEPS: usize = 200;

pub struct CheckOptions<'a> {
    pub engine: Engine,
    pub search: search::Options,
    /// The check has the state graph if that has at most this many states.
    pub graph_limit: Option<usize>,
    /// The text of the query that [`Rulesheet::seeking`] was given.
    pub find: Option<&'a str>,
}

/// Decides whether the game is well-formed. There are warnings only if the search has seen every state.
pub fn check(sheet: Rulesheet, options: &CheckOptions, control: &Control) -> (Check, Vec<Diagnostic>) {
    let mut game = Game::new(sheet, options.engine, options.search.memory, control);
    let mut found = Verification::default();
    let ending = game.run(control, |game, control| {
        found = verify(game, &options.search, options.graph_limit, control);
        found.stop.take().map_or(Ok(()), Err)
    });
    found.stop = ending.err();
    let warnings = if found.stop.is_none() { warnings(&game.sheet, &found) } else { Vec::new() };
    let mut check = outcome(&game, found);
    if let (Verdict::Holds, Some(query), None) = (&check.verdict, options.find, &check.found) {
        let fault = Fault::new(FailureKind::Unreachable, check.span, format!("no reachable state meets `{query}`"));
        check.verdict = Verdict::Fails(Box::new(fault.into()));
    }
    let has_trace = matches!(check.verdict, Verdict::Fails(_)) || check.found.is_some();
    if has_trace || options.graph_limit.is_some() {
        check.board = find_board(&game);
    }
    if !has_trace && options.graph_limit.is_some() {
        check.example = Session::new(game, control).ok().map(|mut session| example(&mut session));
    }
    (check, warnings)
}

fn outcome(game: &Game, found: Verification) -> Check {
    let mut stats = game.stats();
    stats.figures.push(("store_bytes", found.peak_bytes as f64));
    Check {
        verdict: found.stop.map_or(Verdict::Holds, |stop| stop.into_verdict(&game.sheet, found.counterexample)),
        engine: game.engine(),
        counts: Counts::Search(found.counts),
        found: found.witness,
        graph: found.graph,
        stats,
        ..Check::new(CHECK_NAME, game.sheet.start(), CheckKind::Game, Verdict::Skipped)
    }
}

/// One play. Its choices vary from step to step, as always taking the first move tends to shuffle to and fro.
fn example(session: &mut Session) -> Trace {
    let mut steps = vec![trace_step("init".to_owned(), session.facts())];
    while !session.is_terminal() && session.length() < MAX_EXAMPLE_STEPS {
        let step = session.length();
        let choices: Option<Vec<_>> = session.move_counts().into_iter().map(|moves| step.checked_rem(moves)).collect();
        if choices.is_none_or(|choices| session.play(&choices).is_err()) {
            break;
        }
        steps.push(trace_step(session.describe_step(step), session.facts()));
    }
    Trace { steps, loop_start: None }
}

fn warnings(sheet: &Rulesheet, found: &Verification) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (role, name) in sheet.role_names().iter().enumerate() {
        if found.lacks_goal[role] {
            warnings.push(
                Diagnostic::warning(Code::NoGoal, format!("`{name}` has no goal value in some terminal state"))
                    .label(sheet.goal_place(), "it scores 0 there")
                    .help("add a `goal` rule for the remaining cases"),
            );
        }
        if found.best_scores[role] < BEST_SCORE {
            let message = format!("`{name}` can never win: no play gives it more than {}", found.best_scores[role]);
            warnings.push(
                Diagnostic::warning(Code::NeverWins, message).label(sheet.goal_place(), "no goal of 100 is reached"),
            );
        }
    }
    warnings
}
