//! The playground's requests, as its script sends them. `playground/test/` runs the WebAssembly and the site.

use riscal_rs::Playground;
use serde_json::{Value as Json, json};

use crate::support::repository;

fn ask(playground: &mut Playground, request: Json) -> Json {
    serde_json::from_str(&playground.answer(request.to_string().as_bytes())).unwrap()
}

fn answer(request: Json) -> Json {
    ask(&mut Playground::default(), request)
}

fn job(command: &str, text: &str, flags: Json) -> Json {
    answer(json!({"kind": "job", "command": command, "name": "spec.txt", "text": text, "flags": flags}))
}

#[test]
fn an_analysis_has_each_constant_and_counts_places_in_utf_16() {
    let text = "// check: -D K=2..4\nval N:ℕ; val K:ℕ; val M = -3; val Sum = N+M;\ntheorem t ⇔ ∀x:ℕ[Sun]. ⊤;";
    let analysis = &answer(json!({"kind": "analyse", "text": text}))["result"];
    assert_eq!(analysis["constants"], json!([["N", null], ["K", "2..4"], ["M", "-3"]]));
    assert_eq!(analysis["diagnostics"][0]["range"]["start"], json!({"line": 2, "character": 17}));
    assert_eq!(analysis["fixes"][0]["title"], "Change to `Sum`");
}

#[test]
fn a_hover_uses_the_fields_that_can_be_read() {
    let (text, params) = ("val N:ℕ; type T = ℕ[N];", json!({"position": {"line": 0, "character": 14}}));
    let method = "textDocument/hover";
    let hover =
        answer(json!({"kind": "lsp", "text": text, "constants": ["M=", "N=4"], "method": method, "params": params}));
    assert!(hover["result"]["contents"]["value"].as_str().unwrap().contains("has 5 values"), "{hover}");
}

#[test]
fn a_job_gives_a_page_or_a_text_and_refuses_what_it_cannot_read() {
    let text = "val N:ℕ; theorem small(n:ℕ[N]) ⇔ n < 3;";
    let failed = &job("check", text, json!({"constants": ["N=3"]}))["result"];
    assert_eq!(failed["status"], "fails");
    assert!(failed["page"].as_str().unwrap().starts_with("<!doctype html>"));
    assert_eq!(job("prove", text, json!({"constants": ["N=2"]}))["result"]["status"], "holds");
    assert_eq!(job("eval", text, json!({"constants": ["N=3"], "expression": "N⋅N"}))["result"]["text"], "9\n");
    assert_eq!(job("solve", text, json!({}))["result"]["status"], "error");
    for flags in [json!({"constants": ["N=x"]}), json!({"coverage": true})] {
        assert!(job("check", text, flags)["error"].is_string());
    }
}

#[test]
fn a_game_is_played_only_after_it_has_begun() {
    let text = std::fs::read_to_string(repository().join("specs/tictactoe.kif")).unwrap();
    let playground = &mut Playground::default();
    let play = |role| json!({"kind": "play", "name": "game", "text": text, "role": role});
    let act = json!({"kind": "act", "action": r#"{"action": "move", "text": "(mark 2 2)"}"#});
    assert!(ask(playground, act.clone())["error"].is_string());
    assert!(ask(playground, play(2))["error"].is_string());
    assert_eq!(ask(playground, play(0)), json!({"result": null}));
    assert_eq!(ask(playground, act)["result"]["history"], json!(["x plays (mark 2 2)"]));
}
