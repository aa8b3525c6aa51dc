//! The page on which a person plays.
//!
//! Invariant: a stylesheet is a stranger's code. It runs in a frame with no origin and no network, and reaches the game
//! only through the page. Requests from any other origin or for any other host are refused.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value as Json, json};

use super::{HTML, page_with_script};
use crate::base::control::Control;
use crate::game::duel::Duel;
use crate::game::machine::Standing;
use crate::game::rulesheet::Answer;
use crate::game::syntax::parse_text;
use crate::host::http::{Request, Response, Server, Status};

const FRAME: &str = include_str!("../../../page/game/frame.html");
const FRAME_SCRIPT: &str = include_str!("../../../page/game/frame.js");
const SCRIPT: &str = "text/javascript; charset=utf-8";
const PAGE_POLICY: &str = "default-src 'self'; img-src data:; frame-ancestors 'none'";
const FRAME_POLICY: &str = "sandbox allow-scripts; default-src 'none'; img-src data:; style-src 'unsafe-inline'; \
                            script-src 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'";
const QUERY_TIME: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "lowercase")]
enum Action {
    Look,
    Move {
        text: String,
    },
    /// The computer makes the next step, for the person too.
    Advance,
    Undo,
    Restart,
    Ask {
        queries: Vec<String>,
    },
}

/// Serves the page for ever. `server` is on loopback.
pub fn serve_page(server: &Server, duel: Duel, title: &str, stylesheet: Option<&str>) -> ! {
    let duel = Mutex::new(duel);
    server.serve(&[("Cache-Control", "no-store")], &|request| {
        if !is_from_here(request) {
            return Response::error(Status::Forbidden, "this page answers only itself");
        }
        let policy = |policy| [("Content-Security-Policy", policy)];
        match (request.method.as_str(), request.path.as_str()) {
            ("GET", "/") => Response::ok(HTML, include_str!("../../../page/game/play.html")).with(&policy(PAGE_POLICY)),
            ("GET", "/frame.html") => page_with_script(FRAME, FRAME_SCRIPT).with(&policy(FRAME_POLICY)),
            ("GET", "/play.css") => Response::ok("text/css", include_str!("../../../page/game/play.css")),
            ("GET", "/play.js") => Response::ok(SCRIPT, include_str!("../../../page/game/play.js")),
            ("GET", "/stylesheet.js") => Response::ok(SCRIPT, stylesheet.unwrap_or_default()),
            ("POST", "/game") => {
                let duel = &mut duel.lock().unwrap_or_else(PoisonError::into_inner);
                match answer_page(duel, &request.body, title, stylesheet.is_some()) {
                    Ok(answer) => Response::ok("application/json", answer.to_string()),
                    Err(reason) => Response::error(Status::BadRequest, reason),
                }
            }
            _ => Response::error(Status::NotFound, "there is no such page"),
        }
    })
}

/// Does the action that the page has sent, and gives what the page shows then, or the answers to its queries.
pub fn answer_page(duel: &mut Duel, action: &str, title: &str, has_stylesheet: bool) -> Result<Json, String> {
    let action = serde_json::from_str(action).map_err(|error| error.to_string())?;
    Ok(act(duel, action)?.unwrap_or_else(|| view(duel, title, has_stylesheet)))
}

/// Another site can make a browser send requests here, and can even point its own name at loopback.
fn is_from_here(request: &Request) -> bool {
    let host = request.header("host").unwrap_or_default();
    let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost"].contains(&name)
        && request.header("origin").is_none_or(|origin| origin == format!("http://{host}"))
}

/// The answers, if the action is a question.
fn act(duel: &mut Duel, action: Action) -> Result<Option<Json>, String> {
    let dialect = duel.session.sheet().dialect();
    match action {
        Action::Look => {}
        Action::Move { text } => {
            let seat = duel.waiting_seat().ok_or("it is not your turn")?;
            let choice = parse_text(&text, dialect).ok().and_then(|node| duel.session.find_move(seat, &node));
            duel.step(Some(choice.ok_or_else(|| format!("`{text:.80}` is not legal here"))?))
                .map_err(|stop| stop.to_string())?;
        }
        Action::Advance if duel.session.is_terminal() => {}
        Action::Advance => duel.step(None).map_err(|stop| stop.to_string())?,
        Action::Undo => duel.undo(),
        Action::Restart => duel.session.restart(),
        Action::Ask { queries } => {
            let queries = queries.iter().map(|text| parse_text(text, dialect).map_err(|error| error.message));
            let queries = queries.collect::<Result<Vec<_>, _>>()?;
            let answers = duel.session.ask(&queries, &Control::default().with_timeout(Some(QUERY_TIME)));
            let bindings = |answers: Vec<Answer>| {
                answers.into_iter().map(|answer| Json::from_iter(answer.values)).collect::<Json>()
            };
            return Ok(Some(
                answers
                    .map_err(|_| "a query of the stylesheet cannot be answered")?
                    .into_iter()
                    .map(bindings)
                    .collect(),
            ));
        }
    }
    Ok(None)
}

fn view(duel: &Duel, title: &str, has_stylesheet: bool) -> Json {
    let session = &duel.session;
    let (names, facts, standing) = (session.sheet().role_names(), session.facts(), session.standing());
    let board = session.board().map(|board| {
        let (cells, others) = board.place(&facts);
        json!({"rows": board.rows, "columns": board.columns, "cells": cells, "others": others})
    });
    let scores = match &standing {
        Ok(Standing::Over(scores)) => {
            Some(names.iter().zip(scores).map(|(name, score)| format!("{name} scores {score}")).collect::<Vec<_>>())
        }
        _ => None,
    };
    json!({
        "title": title,
        "hasStylesheet": has_stylesheet,
        "role": names[duel.role],
        "facts": facts,
        "board": board,
        "moves": duel.waiting_seat().map(|seat| session.moves(seat)),
        "history": (0..session.length()).map(|step| session.describe_step(step)).collect::<Vec<_>>(),
        "scores": scores,
        "fault": standing.err().map(|fault| fault.message),
    })
}
