//! The match protocols and the page's server, over loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::{Child, Command, Stdio};

use serde_json::Value as Json;

use crate::support::{Finished, SWITCH_AFTER, riscal};

const KIF_RULES: &str = "(ROLE a) (ROLE b) (LEGAL a good) (LEGAL a bad) (LEGAL b noop) (<= (NEXT (did ?m)) (DOES a ?m))
    (<= TERMINAL (TRUE (did ?m))) (<= (GOAL a 100) (TRUE (did good))) (<= (GOAL a 0) (TRUE (did bad))) (GOAL b 0)";
const EPILOG_RULES: &str = "ruleset(role(a),role(b),init(control(a)),legal(pass) :- control(a),legal(pick(X)) :- control(b) & \
    member(X,[0,100]),pass :: ~control(a) & control(b),terminal :- pick(X),goal(b,X) :- pick(X))";

struct Server {
    process: Child,
    address: String,
}

impl Server {
    fn start(command: &str) -> Self {
        Self::of(&mut riscal(), command)
    }

    fn of(binary: &mut Command, command: &str) -> Self {
        let mut process =
            binary.args(command.split(' ')).arg("--json").stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let line = BufReader::new(process.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let url = serde_json::from_str::<Json>(&line).unwrap()["url"].take();
        Self { process, address: url.as_str().unwrap().trim_start_matches("http://").trim_end_matches('/').to_owned() }
    }

    fn player() -> Self {
        Self::start("game serve --port 0")
    }

    /// The whole response.
    fn send(&self, request: &str) -> String {
        let mut stream = TcpStream::connect(&self.address).unwrap();
        stream.write_all(request.as_bytes()).unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        let mut response = String::new();
        stream.read_to_string(&mut response).unwrap();
        response
    }

    /// The body of the response, or its status if it is an error.
    fn say(&self, message: &str) -> String {
        let response = self.send(&format!("POST / HTTP/1.0\r\nContent-Length: {}\r\n\r\n{message}", message.len()));
        assert!(response.contains("Access-Control-Allow-Origin: *\r\n"), "{response}");
        if status(&response) == "200" { response.split_once("\r\n\r\n").unwrap().1 } else { status(&response) }
            .to_owned()
    }

    fn converse(&self, dialogue: &[(&str, &str)]) {
        for (message, reply) in dialogue {
            assert_eq!(self.say(message), *reply, "{message}");
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}

fn status(response: &str) -> &str {
    response.split(' ').nth(1).unwrap()
}

fn play_match(game: &str, players: [&str; 2]) -> Json {
    let arguments = ["game", "match", game, "--player", players[0], "--player", players[1], "--json"];
    Finished::of(riscal().args(arguments).args(["--clock", "60", "--start-clock", "60", "--games", "2", "--rotate"]))
        .json()
}

#[test]
fn a_classic_match_survives_bad_messages() {
    let start = format!("(START m1 A ({KIF_RULES}) 60 60 extra)");
    Server::player().converse(&[
        ("(INFO)", "((name riscal-rs) (status available))"),
        ("(START m0 a ((role a) (<= (legal a ?x))) 60 60)", "400"),
        (&format!("(PREVIEW ({KIF_RULES}) 10)"), "ready"),
        (&format!("(PREVIEW ({KIF_RULES}))"), "400"),
        (&start, "ready"),
        (&format!("(PREVIEW ({KIF_RULES}) 10)"), "busy"),
        ("( info )", "((name riscal-rs) (status busy))"),
        (&start.replace("m1", "m2"), "busy"),
        ("(PLAY m2 NIL)", "busy"),
        ("(PLAY m1", "400"),
        ("(PLAY m1 (good))", "400"),
        ("(PLAY m1 (worse noop))", "400"),
        (&"(".repeat(100_000), "400"),
        ("(play M1 nil)", "good"),
        ("(STOP m1 (bad noop))", "done"),
        (&start, "ready"),
        ("(ABORT m1)", "aborted"),
        ("(PING)", "ready"),
    ]);
}

#[test]
fn a_move_goes_back_as_it_was_written() {
    let rules = KIF_RULES.replace("good", "(good)");
    Server::player().converse(&[
        (&format!("(START m1 a ({rules}) 60 60)"), "ready"),
        ("(PLAY m1 NIL)", "(good)"),
        ("(STOP m1 ((good) noop))", "done"),
        (&format!("(START m2 b ({rules}) 60 60)"), "ready"),
        ("(PLAY m2 NIL)", "noop"),
        ("(PLAY m2 ((good) noop))", ""),
    ]);
}

#[test]
fn gamemaster_is_answered_in_the_form_that_it_asks_in() {
    Server::player().converse(&[
        ("message(1,manager,me,ping())", "message(1,me,manager,ready)"),
        (&format!("message(2,manager,me,start(b,{EPILOG_RULES},60,60))"), "message(2,me,manager,ready)"),
        ("message(3,manager,me,play([]))", ""),
        ("message(4,manager,me,play(cheat))", "400"),
        ("message(5,manager,me,play(pass))", "message(5,me,manager,pick(100))"),
        ("message(6,manager,me,stop(pick(0)))", ""),
        (&format!("start(7,a,{EPILOG_RULES},60,60)"), "reply(7,ready)"),
        ("play(8,nil)", "reply(8,pass)"),
        ("abort(9)", ""),
    ]);
}

#[test]
fn a_body_may_come_in_chunks() {
    let server = Server::player();
    let post = |coding: &str, body: &str| {
        server.send(&format!("POST / HTTP/1.1\r\nHost: here\r\nTransfer-Encoding: {coding}\r\n\r\n{body}"))
    };
    let blanks = "1\r\n \r\n".repeat(100_000);
    for body in
        ["3;note=x\r\n(PI\r\nA\r\nNG       )\r\n0\r\nTrailer: x\r\n\r\n", &format!("{blanks}6\r\n(PING)\r\n0\r\n\r\n")]
    {
        assert!(post("Chunked", body).ends_with("\r\n\r\nready"));
    }
    let endless_line = format!("1;{}", "x".repeat(10_000));
    for body in ["6\r\n(PING)\r\n", "5\r\n(PING)\r\n0\r\n\r\n", "six\r\n(PING)\r\n0\r\n\r\n", &endless_line] {
        assert_eq!(status(&post("chunked", body)), "400", "{body}");
    }
    assert_eq!(status(&post("chunked", "1\r\n(\r\n400000\r\n")), "413");
    assert_eq!(status(&post("gzip, chunked", "0\r\n\r\n")), "501");
}

#[test]
fn bad_requests_are_refused_and_the_server_goes_on() {
    let server = Server::player();
    assert!(server.address.starts_with("127.0.0.1:"));
    let _silent = TcpStream::connect(&server.address).unwrap();
    let cases = [
        ("POST / HTTP/1.0\r\nContent-Length: 99999999999\r\n\r\n".to_owned(), "413"),
        (format!("GET /{} HTTP/1.0\r\n\r\n", "a".repeat(400_000)), "413"),
        ("POST / HTTP/1.0\r\n\r\n".to_owned(), "411"),
        ("POST / HTTP/1.0\r\nContent-Length: 9\r\n\r\n(".to_owned(), "400"),
        ("\u{1}\r\n\r\n".to_owned(), "400"),
    ];
    for (request, expected) in cases {
        assert_eq!(status(&server.send(&request)), expected);
    }
    assert!(server.send("GET /%28+PING%29 HTTP/1.0\r\n\r\n").ends_with("\r\n\r\nready"));
    assert!(server.send("OPTIONS / HTTP/1.1\r\n\r\n").contains("Access-Control-Allow-Methods: POST, GET, OPTIONS\r\n"));
}

#[test]
fn whole_matches_are_played_in_each_protocol() {
    let servers = [Server::player(), Server::player()];
    let [first, second] = servers.each_ref().map(|server| format!("http://{}", server.address));
    for (game, role, goal) in [("specs/tictactoe.kif", "x", 50), ("tests/cases/games/extra-turn.hrf", "bob", 100)] {
        let report = play_match(game, [&first, &second]);
        for index in 0..2 {
            assert_eq!(report["games"][index]["goals"][role], goal, "{report}");
            assert_eq!(report["players"][index]["replaced_moves"], 0, "{report}");
        }
    }
}

#[test]
fn a_match_goes_on_whenever_the_circuit_is_ready() {
    // While the player prepares, between two moves, and never.
    for (polls, flags) in [("10", ""), ("12", " --clock 0"), ("1000000000", "")] {
        let server = Server::of(riscal().env(SWITCH_AFTER, polls), &format!("game serve --port 0{flags}"));
        let report = play_match("specs/tictactoe.kif", [&format!("http://{}", server.address), "random"]);
        assert_eq!((&report["status"], &report["players"][0]["replaced_moves"]), (&"holds".into(), &0.into()));
        assert!(!flags.is_empty() || report["players"][0]["losses"] == 0, "{report}");
    }
}

#[test]
fn an_illegal_move_is_replaced() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            stream.write_all(b"HTTP/1.0 200 OK\r\nContent-Length: 5\r\n\r\nready").unwrap();
            std::io::copy(&mut stream, &mut std::io::sink()).unwrap();
        }
    });
    let report = play_match("specs/tictactoe.kif", [&url, "random"]);
    let steps: usize = (0..2).map(|game| report["games"][game]["moves"].as_array().unwrap().len()).sum();
    assert_eq!(report["players"][0]["replaced_moves"], steps);
}

#[test]
fn a_step_is_made_only_from_the_view_that_asks_for_it() {
    let server = Server::start("game play specs/hunter.hrf --web");
    let advance = || {
        let (own, body) = (&server.address, r#"{"action":"advance","version":0}"#);
        let response =
            server.send(&format!("POST /game HTTP/1.1\r\nHost: {own}\r\nContent-Length: {}\r\n\r\n{body}", body.len()));
        serde_json::from_str::<Json>(response.split_once("\r\n\r\n").unwrap().1).unwrap()
    };
    let first = advance();
    assert_eq!(first["history"].as_array().unwrap().len(), 1);
    assert_eq!(advance(), first);
}

#[test]
fn the_page_answers_only_itself() {
    let server = Server::start("game play specs/hunter.hrf --web");
    let look = |headers: &str| {
        server.send(&format!("POST /game HTTP/1.1\r\n{headers}\r\nContent-Length: 17\r\n\r\n{{\"action\":\"look\"}}"))
    };
    let own = &server.address;
    assert!(look(&format!("Host: {own}\r\nOrigin: http://{own}")).contains("move(1,1,2,3)"));
    assert_eq!(status(&look(&format!("Host: {own}\r\nOrigin: null"))), "403");
    assert_eq!(status(&look("Host: elsewhere.invalid")), "403");
}
