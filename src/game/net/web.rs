//! Serves the page on which a person plays.
//!
//! Invariant: a stylesheet is a stranger's code. It runs in a frame with no origin and no network, and reaches the game
//! only through the page. Requests from any other origin or for any other host are refused.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::table::{Action, Table};
use super::{HTML, page_with_script};
use crate::base::control::Control;
use crate::game::duel::Duel;
use crate::host::http::{Request, Response, Server, Status};

const FRAME: &str = include_str!("../../../page/game/frame.html");
const FRAME_SCRIPT: &str = include_str!("../../../page/game/frame.js");
/// Its first rule names the colours, which the page shares.
const REPORT_STYLE: &str = include_str!("../../../page/style/base.css");
const MODULES: &[(&str, &str)] = &[
    ("/play.js", include_str!("../../../page/game/play.js")),
    ("/board.js", include_str!("../../../page/game/board.js")),
    ("/moves.js", include_str!("../../../page/game/moves.js")),
    ("/pieces.js", include_str!("../../../page/game/pieces.js")),
    ("/drawing.js", include_str!("../../../page/game/drawing.js")),
    ("/server.js", include_str!("../../../page/game/server.js")),
    ("/src/dom.js", include_str!("../../../page/src/dom.js")),
];
const SCRIPT: &str = "text/javascript; charset=utf-8";
const PAGE_POLICY: &str = "default-src 'self'; img-src data:; frame-ancestors 'none'";
const FRAME_POLICY: &str = "sandbox allow-scripts; default-src 'none'; img-src data:; style-src 'unsafe-inline'; \
                            script-src 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'self'";

/// Serves the page for ever. `server` is on loopback.
pub fn serve_page(server: &Server, duel: Duel, title: &str, stylesheet: Option<&str>) -> ! {
    let game = SharedTable::new(Table::new(duel, title, stylesheet.is_some()));
    let colours = REPORT_STYLE.split_inclusive("}\n").next().unwrap_or_default();
    let style = format!("{colours}{}", include_str!("../../../page/game/play.css"));
    server.serve(&[("Cache-Control", "no-store")], &|request| {
        if !is_from_here(request) {
            return Response::error(Status::Forbidden, "this page answers only itself");
        }
        let policy = |policy| [("Content-Security-Policy", policy)];
        match (request.method.as_str(), request.path.as_str()) {
            ("GET", "/") => Response::ok(HTML, include_str!("../../../page/game/play.html")).with(&policy(PAGE_POLICY)),
            ("GET", "/frame.html") => page_with_script(FRAME, FRAME_SCRIPT).with(&policy(FRAME_POLICY)),
            ("GET", "/play.css") => Response::ok("text/css", &style),
            ("GET", "/stylesheet.js") => Response::ok(SCRIPT, stylesheet.unwrap_or_default()),
            ("GET", path) if let Some(&(_, module)) = MODULES.iter().find(|(known, _)| *known == path) => {
                Response::ok(SCRIPT, module)
            }
            ("POST", "/game") => match game.answer(&request.body) {
                Ok(answer) => Response::ok("application/json", answer),
                Err(reason) => Response::error(Status::BadRequest, reason),
            },
            _ => Response::error(Status::NotFound, "there is no such page"),
        }
    })
}

/// Another site can make a browser send requests here, and can even point its own name at loopback.
fn is_from_here(request: &Request) -> bool {
    let host = request.header("host").unwrap_or_default();
    let name = host.rsplit_once(':').map_or(host, |(name, _)| name);
    ["127.0.0.1", "localhost"].contains(&name)
        && request.header("origin").is_none_or(|origin| origin == format!("http://{host}"))
}

/// One game for all tabs, which can look at it and stop the computer while it thinks.
struct SharedTable {
    table: Mutex<Table>,
    latest_view: Mutex<String>,
    thinking: Control,
}

impl SharedTable {
    fn new(mut table: Table) -> Self {
        Self { latest_view: table.view().to_string().into(), table: table.into(), thinking: Control::default() }
    }

    fn answer(&self, action: &str) -> Result<String, String> {
        let action = Action::parse(action)?;
        if matches!(action, Action::Look) {
            return Ok(lock(&self.latest_view).clone());
        }
        let (interrupts, is_question) = (action.interrupts(), matches!(action, Action::Ask { .. }));
        if interrupts {
            self.thinking.interrupt();
        }
        let mut table = lock(&self.table);
        if interrupts {
            self.thinking.resume();
        }
        let answer = table.answer(action, &self.thinking).map(|answer| answer.to_string());
        if !is_question {
            *lock(&self.latest_view) = answer.clone().unwrap_or_else(|_| table.view().to_string());
        }
        answer
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
