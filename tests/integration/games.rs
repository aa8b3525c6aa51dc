//! Rulesheets: their diagnostics, the `game` commands, and the player.

use std::fs::File;

use serde_json::{Value as Json, json};

use crate::support::{Finished, Scratch, repository, riscal};

const HUNTER: &str = "specs/hunter.hrf";
const TICTACTOE: &str = "specs/tictactoe.kif";
const CONNECT_FOUR: &str = "specs/connect-four.hrf";
/// A whole game, to which a test adds its own rules.
const EPILOG: &str = "role(a) init(control(a)) legal(go) go :: over terminal :- over goal(a,100)\n";
const KIF: &str = "(role a) (legal a go) (<= (next over) (does a go)) (<= terminal (true over)) (goal a 100)\n";

fn run(command: &str) -> Json {
    Finished::of(riscal().args(command.split(' ')).arg("--json")).json()
}

fn run_on(text: &str, command: &str) -> Json {
    Scratch::with_spec(text).run(command.split(' ').chain(["spec.txt", "--json"])).json()
}

fn answers(rules: &str, query: &str) -> Json {
    Scratch::with_spec(rules).run(["eval", "spec.txt", query, "--json"]).json()["values"].take()
}

#[test]
fn lint_names_each_mistake_at_its_line() {
    let deep = format!("p({}a{})", "f(".repeat(300), ")".repeat(300));
    let alternatives: String = (0..20).map(|n| format!("(base(X{n}) | over) & ")).collect();
    let multiplied =
        format!("p({}) :- {alternatives}true", (0..20).map(|n| format!("X{n}")).collect::<Vec<_>>().join(","));
    let cases = [
        (EPILOG, "p(a\nq(b)", "syntax"),
        (EPILOG, "p :- q(_X)", "syntax"),
        (EPILOG, "p(\"a)\nq", "syntax"),
        (EPILOG, "p :-\u{a0}over", "syntax"),
        (EPILOG, &deep, "too-large"),
        (EPILOG, &multiplied, "too-large"),
        (EPILOG, "terminal :- distinct(X,a) & role(X)", "unsafe-rule"),
        (EPILOG, "go :: mark(X)", "unsafe-rule"),
        (EPILOG, "p(N) :- countofall(X,p(X),N)", "unstratified"),
        (EPILOG, "q :- p(X,X)  p(1,2) :- ~q  p(3,3) :- role(_)", "unstratified"),
        (EPILOG, "p(S) :- stringappend(a,b,S)", "unsupported-rule"),
        (EPILOG, "terminal :- ovre", "undefined-relation"),
        (EPILOG, "edge(a,b) edge(c)", "mixed-arity"),
        (EPILOG, "go :: lamp lamp :- over", "hidden-fact"),
        (EPILOG, "base(over) init(lamp)", "outside-base"),
        (EPILOG, "terminal :- ~role(X)", "free-in-negation"),
        (EPILOG, "go :: done.", "full-stop"),
        (EPILOG, "less(1,2)", "reserved-name"),
        (KIF, "(<= p (q a)\n(<= r p)", "syntax"),
        (KIF, "(legal go)", "syntax"),
        (KIF, "(<= (p ?x) (or (role ?x) (true over)))", "unsafe-rule"),
        (KIF, "(n 0) (<= (n (s ?x)) (n ?x))", "growing-recursion"),
        (KIF, "(<= (true over) (role a))", "misplaced-keyword"),
        (KIF, "(<= (init x) seen) (<= seen (true over))", "misplaced-keyword"),
        (KIF, "(<= (sees a over) (true over))", "unsupported-rule"),
        (KIF, "(<= (next over) (does a og))", "undefined-relation"),
    ];
    for (game, mistake, code) in cases {
        let found = run_on(&format!("{game}{mistake}"), "lint")["diagnostics"].take();
        assert_eq!((&found[0]["code"], &found[0]["line"]), (&json!(code), &json!(2)), "{mistake}: {found}");
    }
    assert_eq!(run(&format!("lint {HUNTER} {TICTACTOE} {CONNECT_FOUR}"))["diagnostics"], json!([]));
}

#[test]
fn a_damaged_copy_is_refused_for_its_cause() {
    let [hunter, tictactoe] = [HUNTER, TICTACTOE].map(|file| std::fs::read_to_string(repository().join(file)).unwrap());
    let page =
        format!("Gamemaster\nDescription\nTake them all.\nRulesheet\n{hunter}Stylesheet\nfunction renderstate(s) {{}}");
    let cases = [
        (hunter.replace('\n', " "), "rules-in-comment"),
        (tictactoe.replace('\n', " "), "rules-in-comment"),
        // What stands before the comment is a game, but not the one that was meant.
        (format!("{} % more legal(stay) :- true", EPILOG.trim()), "rules-in-comment"),
        (page.replace('\n', " "), "pasted-page"),
        (page, "pasted-page"),
    ];
    for (text, code) in cases {
        assert_eq!(run_on(&text, "check")["diagnostics"][0]["code"], code);
    }
    let saved_on_windows = format!("\u{feff}{}", tictactoe.replace('\n', "\r\n"));
    assert_eq!(run_on(&saved_on_windows, "game perft --depth 2")["perft"], json!([9, 72]));
}

#[test]
fn queries_are_answered_in_the_initial_state() {
    let rules = format!(
        "{EPILOG} fact(0) := 1 fact(N) := times(N,fact(minus(N,1))) n(2) n(1) pair(1,2)
        large(Z) :- same(X,Y) & n(X) & leq(2,Y) & same(Y,Z)"
    );
    let cases = [
        ("n(X) & ~pair(X,_)", json!(["n(2) & ~pair(2,_)"])),
        ("terminal", json!([])),
        ("quotient(7,2,X)", json!(["quotient(7,2,3.5)"])),
        ("remainder(-7,2,X)", json!(["remainder(-7,2,-1)"])),
        ("plus(1,1,2.0) | quotient(1,0,_)", json!([])),
        ("evaluate(fact(5),X)", json!(["evaluate(fact(5),120)"])),
        ("evaluate(if(n(3),a,true,f(plus(1,1))),X)", json!(["evaluate(if(n(3),a,true,f(plus(1,1))),f(2))"])),
        ("setofall(Y,n(Y),L) & reverse(L,R)", json!(["setofall(Y,n(Y),[2,1]) & reverse([2,1],[1,2])"])),
        ("large(Z)", json!(["large(2)"])),
        ("same(f(X,b),f(a,Y))", json!(["same(f(a,b),f(a,b))"])),
        ("~pair(X,X)", json!(["~pair(X,X)"])),
    ];
    for (query, expected) in cases {
        assert_eq!(answers(&rules, query), expected, "{query}");
    }
    assert_eq!(answers(KIF, "(LEGAL ?r ?m)"), json!(["(LEGAL a go)"]));
    assert_eq!(run(&format!("eval {HUNTER} distinct(X,a)"))["diagnostics"][0]["code"], "unsafe-rule");
}

#[test]
fn reordering_a_body_makes_no_recursion_endless() {
    let counting = format!("{EPILOG} limit(5) up(5) up(N) :- limit(L) & less(N,L) & plus(N,1,M) & up(M)");
    assert_eq!(answers(&counting, "up(0)"), json!(["up(0)"]));
    let unwrapping = format!("{KIF} (p (f (f z))) (d z 1) (d (f z) 1) (<= (p ?x) (d ?x ?y) (p (f ?x)))");
    assert_eq!(answers(&unwrapping, "(p z)"), json!(["(p z)"]));
    assert_eq!(answers(&unwrapping, "(p y)"), json!([]));
}

#[test]
fn endless_growth_meets_a_limit() {
    let start = "role(a) init(control(a)) init(n(z)) terminal :- false legal(go)\n";
    for growth in [
        "go :: n(X) ==> ~n(X) & n(s(X))",
        "go :: n(X) ==> ~n(X) & n(p(X,X))",
        "go :: call(z) call(X) :: call(s(X))",
        "terminal :- up(0) up(N) :- plus(N,1,M) & up(M)",
    ] {
        let check = run_on(&format!("{start}{growth}"), "check")["runs"][0]["checks"][0].take();
        assert_eq!(check["failure"]["kind"], "recursion", "{growth}");
        assert!(check["stats"]["fallback"].is_string(), "{growth}");
    }
}

/// A game but for its end.
const COUNTER: &str =
    "role(a) init(control(a)) init(n(0)) legal(up) up :: n(N) & plus(N,1,M) ==> ~n(N) & n(M) goal(a,100)";

#[test]
fn play_past_the_horizon_goes_on_as_on_the_interpreter() {
    let mostly_short = format!("{COUNTER} legal(stop) stop :: over terminal :- over");
    let means = |engine: &str| {
        let report = run_on(&mostly_short, &format!("game playouts --count 3000 --engine {engine}"));
        assert_eq!(report["engine"], engine);
        report["mean_length"].as_f64().unwrap()
    };
    assert_eq!(means("jit"), means("tree"));

    let scratch = Scratch::with_spec(format!("{COUNTER} terminal :- n(1200)"));
    let check = scratch.run(["check", "spec.txt", "--json"]).json()["runs"][0]["checks"][0].take();
    assert_eq!((&check["status"], &check["states"], &check["engine"]), (&json!("holds"), &json!(1201), &json!("tree")));
    scratch.write("plays.json", json!({"moves": vec!["up"; 1200]}).to_string());
    let replayed = scratch.run(["game", "replay", "spec.txt", "plays.json", "--json"]).json();
    assert_eq!(replayed["plays"][0]["goals"], json!({"a": 100}));
}

#[test]
fn the_player_sees_past_the_horizon() {
    // Random plays are short, and only a long one beats taking half at once.
    let alone = "role(a) init(control(a)) init(n(0)) legal(half) :- n(0) legal(up) legal(abort) :- ~n(0)
        half :: halved abort :: lost up :: n(N) & plus(N,1,M) ==> ~n(N) & n(M)
        terminal :- halved | lost | n(40) goal(a,50) :- halved goal(a,0) :- lost goal(a,100) :- n(40)";
    let report = run_on(alone, "game match --player mcts --clock 60 --games 2");
    assert_eq!(report["players"][0]["mean_goal"].as_f64(), Some(100.0), "{report}");
}

#[test]
fn a_game_has_a_horizon_only_if_facts_lie_beyond_it() {
    let stats = |rules: &str| run_on(rules, "check")["runs"][0]["checks"][0]["stats"].take();
    let endless = format!("{COUNTER} terminal :- n(3)");
    assert!(stats(&endless)["horizon"].as_f64().is_some_and(|steps| (3.0..=32.0).contains(&steps)));
    let bounded = stats(&endless.replace("plus(N,1,M)", "less(N,3) & plus(N,1,M)"));
    assert!(bounded["horizon"].is_null() && bounded["fallback"].is_null(), "{bounded}");
}

#[test]
fn evaluate_nests_arithmetic() {
    let rules = format!("{EPILOG} coins(4) coins(12) worth(G) :- coins(N) & evaluate(min(100,times(N,10)),G)");
    assert_eq!(answers(&rules, "worth(G)"), json!(["worth(100)", "worth(40)"]));
}

#[test]
fn a_long_play_meets_a_limit_and_proves_nothing() {
    let may_idle = "role(a) init(control(a)) legal(wait) terminal :- false";
    for (command, limit) in [("game playouts --count 1", "100000 steps"), ("game match --player random", "10000 steps")]
    {
        let report = run_on(may_idle, command);
        assert_eq!(report["status"], "incomplete", "{report}");
        assert!(report["cutoff"]["message"].as_str().unwrap().contains(limit), "{report}");
    }
}

#[test]
fn grounding_keeps_to_the_memory_limit() {
    let numbers: String = (0..240).map(|n| format!("d({n}) ")).collect();
    let wide = format!("{EPILOG} {numbers} never :: d(X) & d(Y) ==> p(X,Y) legal(never) :- over");
    let check = run_on(&wide, "check --memory 1M")["runs"][0]["checks"][0].take();
    assert_eq!((&check["status"], &check["engine"]), (&json!("holds"), &json!("tree")));
    assert!(check["stats"]["fallback"].as_str().unwrap().contains("--memory"), "{check}");
}

#[test]
fn a_bad_goal_is_shown_at_its_own_line() {
    let start = "role(a) role(b) init(control(a)) legal(go) go :: over terminal :- over\ngoal(a,100)\n";
    for goals in ["goal(b,0) goal(b,50)", "goal(b,1e2)", "goal(b,100.0) :- over", "goal(b,-0)", "goal(b,101)"] {
        let failure = run_on(&format!("{start}{goals}"), "check")["runs"][0]["checks"][0]["failure"].take();
        assert_eq!((&failure["kind"], &failure["line"]), (&json!("game"), &json!(3)), "{goals}");
    }
}

#[test]
fn a_query_is_told_of_what_cannot_hold() {
    let warning = run(&format!("eval {HUNTER} cel(X,Y,Z)"))["diagnostics"][0].take();
    assert_eq!((&warning["code"], &warning["help"]), (&json!("undefined-relation"), &json!("did you mean `cell`?")));
    assert_eq!(run(&format!("eval {HUNTER} cell(X,Y,Z)"))["diagnostics"], json!([]));
    let of_a_move = Scratch::with_spec(KIF).run(["check", "spec.txt", "--find", "(does a go)"]);
    assert!(of_a_move.exit == 2 && of_a_move.stderr.contains("cannot ask for moves"), "{of_a_move:?}");
}

#[test]
fn a_cycle_is_shown_as_a_lasso() {
    let failure = run("check tests/cases/games/endless.hrf")["runs"][0]["checks"][0]["failure"].take();
    let actions: Vec<_> =
        failure["trace"]["steps"].as_array().unwrap().iter().map(|step| step["action"].clone()).collect();
    assert_eq!((json!(actions), &failure["trace"]["loop"]), (json!(["init", "go(2)", "go(3)", "go(2)"]), &json!(1)));
}

#[test]
fn a_role_that_cannot_win_is_named() {
    let report = run_on(&format!("{EPILOG} role(b) goal(b,99)"), "check");
    assert_eq!((&report["status"], &report["diagnostics"][0]["code"]), (&json!("holds"), &json!("never-wins")));
    assert_eq!(report["diagnostics"].as_array().unwrap().len(), 1);
}

#[test]
fn solve_refuses_or_stops_where_it_has_no_exact_value() {
    assert_eq!(run("game solve tests/cases/games/joint-moves.kif")["diagnostics"][0]["code"], "no-pure-value");
    assert_eq!(
        run_on("role(a) init(control(a)) legal(wait) terminal :- false", "game solve")["failure"]["kind"],
        "game"
    );
    let cut = run(&format!("game solve {CONNECT_FOUR} --max-states 100"));
    assert_eq!((&cut["status"], &cut["value"]), (&json!("incomplete"), &Json::Null));
}

#[test]
fn the_line_of_a_solution_replays_to_its_value() {
    for game in [HUNTER, TICTACTOE] {
        let (solution, scratch) = (run(&format!("game solve {game}")), Scratch::new());
        scratch.write("line.json", solution.to_string());
        let replayed = run(&format!("game replay {game} {}", scratch.path("line.json").display()));
        assert_eq!(replayed["plays"][0]["goals"], solution["value"]);
    }
}

#[test]
fn a_seed_gives_the_same_playouts_everywhere() {
    for game in [TICTACTOE, "tests/cases/games/joint-moves.kif", "tests/cases/games/extra-turn.hrf"] {
        let means = |flags: &str| {
            let report = run(&format!("game playouts {game} --count 1100 {flags}"));
            (report["status"] == "holds").then(|| (report["mean_length"].clone(), report["mean_goal"].clone()))
        };
        let expected = means("--seed 7 --engine tree").unwrap();
        for flags in ["--width 1", "--width 64", "--width 128", "--threads 1", "--threads 3"] {
            assert_eq!(means(&format!("--seed 7 {flags}")).as_ref(), Some(&expected), "{game} {flags}");
        }
        // Not every processor has these.
        for found in ["--seed 7 --width 256", "--seed 7 --width 512"].into_iter().filter_map(means) {
            assert_eq!(found, expected, "{game}");
        }
        assert_ne!(means("--seed 8").unwrap(), expected);
    }
}

#[test]
fn playouts_draw_uniformly_and_report_a_faulty_end() {
    // Random tic-tac-toe is won by x with chance 737/1260 and drawn with 8/63. The standard error here is 0.2.
    let mean = run(&format!("game playouts {TICTACTOE} --count 50000"))["mean_goal"]["x"].as_f64().unwrap();
    assert!((mean - (100.0 * 737.0 / 1260.0 + 50.0 * 8.0 / 63.0)).abs() < 0.8, "{mean}");
    for game in ["no-goal.kif", "no-legal-move.kif", "two-goals.hrf"] {
        assert_eq!(run(&format!("game playouts tests/cases/games/{game} --count 100"))["failure"]["kind"], "game");
    }
}

#[test]
fn the_player_plays_small_games_perfectly() {
    // The clocks are only a bound: a solved game takes no time.
    let hunter = run(&format!("game match {HUNTER} --clock 60 --start-clock 600"));
    assert_eq!(hunter["games"][0]["goals"]["robot"], 100);
    let tictactoe = run(&format!("game match {TICTACTOE} --games 40 --rotate --clock 60"));
    assert_eq!(tictactoe["players"][0]["losses"], 0);
    assert!(tictactoe["players"][0]["wins"].as_u64().unwrap() > 20);
}

#[test]
fn the_tree_search_finds_a_dominant_simultaneous_move() {
    let game = "(role a) (role b) (pick 0) (pick 10) (pick 100) (<= (legal ?r ?n) (role ?r) (pick ?n))
                (<= (next (got ?r ?n)) (does ?r ?n)) (<= terminal (true (got a ?n))) (<= (goal ?r ?n) (true (got ?r ?n)))";
    assert_eq!(run_on(game, "game match --clock 0.5")["games"][0]["goals"]["a"], 100);
}

#[test]
fn a_person_plays_on_a_drawn_board() {
    let scratch = Scratch::new();
    scratch.write("typed", "mark 9 9\n(mark 1 1)\nundo\nmark 2 2\n1\n1\n1\n1\n");
    let played = Finished::of(
        riscal().args(["game", "play", TICTACTOE, "--clock", "60"]).stdin(File::open(scratch.path("typed")).unwrap()),
    );
    for expected in [
        "`mark 9 9` is not legal",
        "x plays (mark 1 1)",
        "  1  o  ·  ·\n  2  ·  x  ·\n",
        "The game is over: x 0, o 100\nYou lost.\n",
    ] {
        assert!(played.stdout.contains(expected), "{expected} in {}", played.stdout);
    }
}

#[test]
fn the_prompt_answers_queries_and_makes_moves() {
    let scratch = Scratch::new();
    let joint = ":load tests/cases/games/joint-moves.kif\n:step (show 1) 1 1\n(true (odd ?who))";
    scratch.write("typed", format!(":step move(1,1,3,2)\ncell(R,C,knight) &\ncaptures(N)\n:back\n:moves\n{joint}"));
    let typed = File::open(scratch.path("typed")).unwrap();
    let session = Finished::of(riscal().args(["repl", HUNTER]).stdin(typed));
    for expected in ["cell(3,2,knight) & captures(1)\n", "1) move(1,1,2,3)  2) move(1,1,3,2)\n", "\n(true (odd p))\n"] {
        assert!(session.stdout.contains(expected), "{expected} in {session:?}");
    }
    assert_eq!(session.exit, 0);
}
