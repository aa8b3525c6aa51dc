//! `game solve` against plain minimax on generated games, and its flags.

use std::collections::HashMap;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde_json::{Value as Json, json};

use crate::support::{Finished, Scratch, repository, riscal};

const CELLS: usize = 11;
const NAMES: [&str; 3] = ["p", "q", "r"];

/// The cells that each colour has.
type Board = [u16; 3];

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kind {
    Puzzle,
    ConstantSum,
    /// Only one end, deep in the tree, has another sum.
    NearlyConstantSum,
    AnySum,
    ThreeRoles,
    /// A constant sum, but in some states no move is legal, or one changes nothing.
    IllFormed,
}

/// Colours take turns to claim cells, until the board has one of some patterns or is full.
struct Game {
    is_kif: bool,
    roles: usize,
    /// The first that fits gives the scores. The last is empty, and fits only a full board.
    endings: Vec<(Board, Vec<u8>)>,
    /// Who claims one of these cells moves again.
    extra_turns: u16,
    /// So many moves claim each cell.
    spellings: usize,
    stuck: Option<Board>,
    idle: Option<Board>,
}

fn fits(pattern: &Board, board: &Board) -> bool {
    pattern.iter().zip(board).all(|(wanted, held)| wanted & !held == 0)
}

fn cell_name(cell: usize) -> char {
    char::from(b'a' + cell as u8)
}

fn cells(set: u16) -> impl Iterator<Item = char> {
    (0..CELLS).filter(move |cell| set >> cell & 1 == 1).map(cell_name)
}

impl Game {
    fn new(kind: Kind, seed: u64) -> Self {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut below = |bound: usize| random.next_u32() as usize % bound;
        let roles = if kind == Kind::Puzzle { 1 } else { 2 + usize::from(kind == Kind::ThreeRoles) };
        let (sum, grain) = ([100, 100, 60, 140][below(4)], [50, 20, 1][below(3)]);
        let mut ending = |size: usize| {
            let mut pattern = Board::default();
            for _ in 0..size {
                let cell = 1 << below(CELLS);
                pattern[below(roles.max(2))] |= cell & !(pattern[0] | pattern[1] | pattern[2]);
            }
            let mut scores: Vec<usize> = (0..roles).map(|_| below(100 / grain + 1) * grain).collect();
            // A puzzle that gives 100 easily is over too soon.
            scores[0] -= usize::from(kind == Kind::Puzzle && scores[0] == 100);
            if roles == 2 && kind != Kind::AnySum {
                scores[0] = scores[0].clamp(sum.max(100) - 100, sum.min(100));
                scores[1] = sum - scores[0];
            }
            (pattern, scores.into_iter().map(|score| score as u8).collect::<Vec<_>>())
        };
        let mut endings =
            Vec::from_iter((0..24).map(|number| ending(5 + number % 3)).chain([(Board::default(), vec![])]));
        endings[24].1 = ending(0).1;
        if kind == Kind::NearlyConstantSum {
            endings[0] = (ending(9).0, vec![100, 100]);
        }
        if kind == Kind::Puzzle && seed % 4 < 2 {
            endings[0] = (ending(9).0, vec![100]);
        }
        let mut flaw = |parity| (kind == Kind::IllFormed && seed / 2 % 2 == parity).then(|| ending(9).0);
        let (stuck, idle) = (flaw(0), flaw(1));
        let (extra_turns, spellings) = (1 << below(CELLS) | 1 << below(CELLS), if seed % 5 == 4 { 7 } else { 1 });
        Self { is_kif: seed % 2 == 1, roles, endings, extra_turns, spellings, stuck, idle }
    }

    fn colours(&self) -> usize {
        self.roles.max(2)
    }

    fn rulesheet(&self) -> String {
        let state = |fact: &str| format!("true({fact})");
        let pattern = |board: &Board| {
            let owned = (0..3).flat_map(|colour| cells(board[colour]).map(move |cell| (cell, NAMES[colour])));
            owned.map(|(cell, colour)| state(&format!("owns({colour},{cell})"))).collect::<Vec<_>>().join(" & ")
        };
        let mut rules = vec![format!("init(turn({}))", NAMES[0])];
        for colour in 0..self.colours() {
            rules.extend((colour < self.roles).then(|| format!("role({})", NAMES[colour])));
            rules.push(format!("plays({},{})", NAMES[colour % self.roles], NAMES[colour]));
            rules.push(format!("follows({},{})", NAMES[colour], NAMES[(colour + 1) % self.colours()]));
        }
        rules.extend(cells(u16::MAX).map(|cell| format!("cell({cell})")));
        rules.extend(cells(self.extra_turns).map(|cell| format!("again({cell})")));
        rules.extend((0..self.spellings).map(|spelling| format!("spelling({spelling})")));
        for (number, (board, scores)) in self.endings.iter().enumerate() {
            let condition = if number + 1 == self.endings.len() { "~open".to_owned() } else { pattern(board) };
            let is_first = if number == 0 { String::new() } else { format!(" & ~by{}", number - 1) };
            rules.push(format!("by{number} :- {condition}"));
            rules.extend((number > 0).then(|| format!("by{number} :- by{}", number - 1)));
            let goal = |(name, score)| format!("goal({name},{score}) :- by{number}{is_first}");
            rules.extend(NAMES.iter().zip(scores).map(goal));
        }
        rules.push(format!("terminal :- by{}", self.endings.len() - 1));
        rules.push(format!("stuck :- {}", self.stuck.as_ref().map_or("cell(none)".to_owned(), pattern)));
        rules.extend(self.idle.map(|board| format!("may(wait(z,0)) :- {}", pattern(&board))));
        rules.extend(
            (COMMON_RULES.lines().chain(if self.is_kif { KIF_RULES } else { EPILOG_RULES }.lines())).map(Into::into),
        );
        let write = |rule: &String| if self.is_kif { in_kif(rule) } else { without_true(rule) };
        rules.iter().map(write).collect::<Vec<_>>().join("\n")
    }

    /// The best play, by the tie rule. `None` if that meets a fault.
    fn minimax(&self, board: Board, colour: usize, known: &mut Known) -> Option<Play> {
        if let Some(scores) = self.scores(&board) {
            return Some((scores.clone(), Vec::new()));
        }
        if let Some(result) = known.get(&(board, colour)) {
            return Some(result.clone());
        }
        if self.stuck.is_some_and(|pattern| fits(&pattern, &board)) {
            return None;
        }
        let (role, mut steps) = (colour % self.roles, self.steps(board, colour));
        steps.sort_by_key(|(_, next, _)| self.scores(next).is_none_or(|scores| scores[role] < 100));
        let mut best: Option<Play> = None;
        for (cell, next, turn) in steps {
            if best.as_ref().is_none_or(|best| best.0[role] < 100) {
                let (scores, line) = self.minimax(next, turn, known)?;
                if best.as_ref().is_none_or(|best| scores[role] > best.0[role]) {
                    best = Some((scores, [vec![(role, cell)], line].concat()));
                }
            }
        }
        // To wait is the last move, and brings the state back.
        let best =
            best.filter(|best| best.0[role] == 100 || !self.idle.is_some_and(|pattern| fits(&pattern, &board)))?;
        known.insert((board, colour), best.clone());
        Some(best)
    }

    fn scores(&self, board: &Board) -> Option<&Vec<u8>> {
        let is_full = (board[0] | board[1] | board[2]).count_ones() as usize == CELLS;
        let endings = &self.endings[..self.endings.len() - usize::from(!is_full)];
        endings.iter().find(|(pattern, _)| fits(pattern, board)).map(|(_, scores)| scores)
    }

    fn steps(&self, board: Board, colour: usize) -> Vec<(usize, Board, usize)> {
        let claim = |cell: usize| {
            let mut next = board;
            next[colour] |= 1 << cell;
            (cell, next, (colour + usize::from(self.extra_turns >> cell & 1 == 0)) % self.colours())
        };
        (0..CELLS).filter(|cell| (board[0] | board[1] | board[2]) >> cell & 1 == 0).map(claim).collect()
    }

    fn by_role(scores: &[u8]) -> Json {
        NAMES.iter().zip(scores).map(|(&name, &score)| (name, score)).collect()
    }

    fn step(&self, &(role, cell): &(usize, usize)) -> Json {
        let cell = cell_name(cell);
        let kif = |seat| if seat == role { format!("(claim {cell} 0)") } else { "noop".to_owned() };
        if self.is_kif { (0..self.roles).map(kif).collect() } else { json!(format!("claim({cell},0)")) }
    }
}

/// The scores, and the role and the cell of each move.
type Play = (Vec<u8>, Vec<(usize, usize)>);
type Known = HashMap<(Board, usize), Play>;

const COMMON_RULES: &str = "taken(C) :- true(owns(P,C))
open :- cell(C) & ~taken(C)
may(claim(C,S)) :- cell(C) & ~taken(C) & spelling(S) & ~stuck
after(C,P) :- true(turn(P)) & again(C)
after(C,Q) :- true(turn(P)) & follows(P,Q) & cell(C) & ~again(C)";
const EPILOG_RULES: &str = "init(control(p))
legal(M) :- may(M)
wait(C,S) :: turn(P) ==> turn(P)
claim(C,S) :: turn(P) & control(R) & after(C,Q) & plays(T,Q) ==> owns(P,C) & ~turn(P) & turn(Q) & ~control(R) & control(T)";
const KIF_RULES: &str = "moves(R) :- true(turn(P)) & plays(R,P)
legal(R,M) :- moves(R) & may(M)
legal(R,noop) :- role(R) & ~moves(R)
next(owns(P,C)) :- true(owns(P,C))
next(owns(P,C)) :- does(R,claim(C,S)) & true(turn(P))
next(turn(Q)) :- does(R,claim(C,S)) & after(C,Q)
next(turn(P)) :- does(R,wait(C,S)) & true(turn(P))";

fn without_true(rule: &str) -> String {
    let words = rule.split(' ').map(|word| word.strip_prefix("true(").map_or(word, |rest| &rest[..rest.len() - 1]));
    words.collect::<Vec<_>>().join(" ")
}

fn in_kif(rule: &str) -> String {
    let atom = |atom: &str| {
        let word = |part: &str| {
            let part = if part.starts_with(char::is_uppercase) { format!("?{part}") } else { part.to_owned() };
            part.strip_suffix('(').map_or(part.replace(',', " "), |name| format!("({name} "))
        };
        atom.split_inclusive(['(', ',']).map(word).collect::<String>()
    };
    let literal = |text: &str| text.strip_prefix('~').map_or(atom(text), |negated| format!("(not {})", atom(negated)));
    let literals: Vec<_> = rule.split(' ').filter(|word| ![":-", "&"].contains(word)).map(literal).collect();
    if literals.len() == 1 { literals.concat() } else { format!("(<= {})", literals.join(" ")) }
}

fn solve(rules: &str, flags: &[&str]) -> Json {
    Scratch::with_spec(rules).run([&["game", "solve", "spec.txt", "--json"], flags].concat()).json()
}

/// The methods that the runs with enough memory have used.
fn agrees_with_minimax(kind: Kind, seeds: u64) -> Vec<Json> {
    let mut methods = Vec::new();
    for seed in 0..seeds {
        let (game, mut known) = (Game::new(kind, seed), Known::new());
        let rules = game.rulesheet();
        let [one, several] = ["1", "3"].map(|threads| solve(&rules, &["--threads", threads, "--all-moves"]));
        let results = |report: &Json| ["status", "value", "line", "failure"].map(|field| report[field].clone());
        assert_eq!(results(&one), results(&several), "{kind:?} {seed}");
        let Some((scores, line)) = game.minimax(Board::default(), 0, &mut known) else {
            assert!(one["method"] == "alpha-beta" || one["failure"]["kind"] == "game", "{kind:?} {seed}: {one}");
            continue;
        };
        let expected =
            [json!("holds"), Game::by_role(&scores), line.iter().map(|it| game.step(it)).collect(), Json::Null];
        assert_eq!(results(&one), expected, "{kind:?} {seed}");
        for (cell, next, turn) in game.steps(Board::default(), 0) {
            let Some((scores, _)) = game.minimax(next, turn, &mut known) else { continue };
            let first = json!({"move": game.step(&(0, cell)), "value": Game::by_role(&scores)});
            assert_eq!(
                [&one, &several].map(|report| &report["first_moves"][cell * game.spellings]),
                [&first; 2],
                "{kind:?} {seed}"
            );
        }
        if matches!(kind, Kind::Puzzle | Kind::ConstantSum) {
            let memory = if kind == Kind::Puzzle { "512K" } else { "32K" };
            for threads in ["1", "3"] {
                let cramped = solve(&rules, &["--threads", threads, "--memory", memory]);
                assert_eq!(results(&cramped), expected, "{kind:?} {seed}");
            }
        }
        methods.push(one["method"].clone());
    }
    methods
}

#[test]
fn puzzles_have_the_value_and_line_of_minimax() {
    assert!(agrees_with_minimax(Kind::Puzzle, 4).contains(&json!("alpha-beta")));
}

#[test]
fn games_with_a_constant_sum_have_the_value_and_line_of_minimax() {
    let methods = agrees_with_minimax(Kind::ConstantSum, 12);
    assert!(methods.iter().filter(|&method| method == "alpha-beta").count() >= 6, "{methods:?}");
}

#[test]
fn games_without_a_constant_sum_are_not_pruned() {
    for (kind, seeds) in [(Kind::NearlyConstantSum, 4), (Kind::AnySum, 2), (Kind::ThreeRoles, 2)] {
        assert_eq!(agrees_with_minimax(kind, seeds), vec!["backward-induction"; seeds as usize], "{kind:?}");
    }
}

#[test]
fn a_fault_changes_no_value_and_depends_on_no_thread() {
    agrees_with_minimax(Kind::IllFormed, 8);
}

/// Two take from three heaps, and who is in control at the end has lost.
const HEAPS: &str = "role(a) role(b) other(a,b) other(b,a) init(control(a))
    init(heap(1,20)) init(heap(2,21)) init(heap(3,23))
    legal(take(H,K)) :- heap(H,N) & member(K,[1,2,3]) & leq(K,N)
    take(H,K) :: heap(H,N) & minus(N,K,M) & leq(0,M) & control(R) & other(R,S) ==>
      ~heap(H,N) & heap(H,M) & ~control(R) & control(S)
    terminal :- ~legal(_)
    goal(R,0) :- control(R)
    goal(R,100) :- role(R) & ~control(R)\n";

#[test]
fn a_sum_that_is_constant_only_in_play_is_proved() {
    // The heaps have the Grundy values 0, 1 and 3, whose exclusive or is not 0.
    let report = solve(HEAPS, &[]);
    assert_eq!((&report["value"], &report["method"]), (&json!({"a": 100, "b": 0}), &json!("alpha-beta")));
    let one_move_breaks_it = "take(1,3) :: heap(1,3) & heap(2,21) & heap(3,23) ==> bonus
        goal(R,100) :- role(R) & bonus";
    let spoilt =
        HEAPS.replace("goal(R,0) :- control(R)", &format!("goal(R,0) :- control(R) & ~bonus {one_move_breaks_it}"));
    assert_eq!(solve(&spoilt, &[])["method"], "backward-induction");
}

#[test]
fn a_computed_counter_that_ends_the_game_does_not_stand_in_the_way_of_the_proof() {
    let board = std::fs::read_to_string(repository().join("tests/cases/games/solve-connect-four.hrf")).unwrap();
    let counter = "init(step(0))  drop(X) :: step(N) & plus(N,1,M) ==> ~step(N) & step(M)  terminal :- step(10)";
    let report = solve(&format!("{board}\n{counter}"), &[]);
    assert_eq!((&report["value"], &report["method"]), (&json!({"red": 50, "blue": 50}), &json!("alpha-beta")));
}

/// A walk on a ring of 12, on which the stops end the game.
fn ring(stops: &str) -> String {
    format!(
        "role(a) init(control(a)) init(at(0)) {stops} legal(go(1)) legal(go(11)) legal(go(0))
        go(D) :: at(N) & plus(N,D,S) & remainder(S,12,M) ==> ~at(N) & at(M)
        legal(stop) :- at(N) & worth(N,_)  stop :: over  terminal :- over  goal(a,W) :- at(N) & worth(N,W)"
    )
}

#[test]
fn a_puzzle_whose_states_come_back_gets_a_shortest_play_to_its_best_score() {
    for flags in [["--engine", "tree"], ["--threads", "1"], ["--threads", "3"]] {
        let report = solve(&ring("worth(1,20) worth(5,70) worth(9,70) worth(3,60)"), &flags);
        assert_eq!((&report["value"], &report["method"]), (&json!({"a": 70}), &json!("breadth-first")));
        assert_eq!(report["line"], json!(["go(11)", "go(11)", "go(11)", "stop"]));
        let later = solve(&ring("worth(4,100) worth(10,100)"), &[flags[0], flags[1], "--after", "go(1), go(1)"]);
        assert_eq!(later["line"], json!(["go(1)", "go(1)", "stop"]));
    }
    assert_eq!(solve(&ring("worth(12,100)"), &[])["failure"]["kind"], "game");
}

#[test]
fn a_puzzle_that_rewards_speed_keeps_its_line_and_is_not_searched_past_its_deadline() {
    let climb = |target: u32, flags: &[&str]| {
        let rules = format!(
            "role(a) init(control(a)) init(step(0)) init(x(0)) init(y(0)) legal(go(0,0)) legal(go(0,1)) legal(go(1,0))
            next(N,M) :- member(N,[{}]) & plus(N,1,M)
            go(A,B) :: step(N) & next(N,M) ==> ~step(N) & step(M)
            go(1,0) :: x(N) & next(N,M) ==> ~x(N) & x(M)
            go(0,1) :: y(N) & next(N,M) ==> ~y(N) & y(M)
            top :- x({target}) & y(2)  terminal :- top | step(36)  early :- step(N) & leq(N,8)
            goal(a,100) :- top & early  goal(a,80) :- top & ~early",
            (0..36).map(|number| number.to_string()).collect::<Vec<_>>().join(",")
        );
        solve(&rules, flags)
    };
    for (target, limit, score, length) in [(4, "1000", 100, 8), (6, "1000", 100, 8), (7, "100000", 80, 36)] {
        let (pruned, whole) = (climb(target, &["--max-states", limit]), climb(target, &["--engine", "tree"]));
        assert_eq!((&pruned["value"]["a"], &pruned["line"]), (&json!(score), &whole["line"]));
        assert_eq!((pruned["line"].as_array().unwrap().len(), &pruned["method"]), (length, &json!("alpha-beta")));
    }
}

fn after(moves: &str) -> Json {
    Finished::of(riscal().args(["game", "solve", "specs/tictactoe.kif", "--json", "--after", moves])).json()
}

#[test]
fn an_opening_is_read_in_each_spelling_and_a_small_game_has_the_value_of_each_move() {
    for moves in ["(mark 2 2) (mark 1 2)", "(mark 2 2) noop noop (mark 1 2)", "((mark 2 2) noop), (noop (mark 1 2))"] {
        assert_eq!(after(moves)["value"], json!({"x": 100, "o": 0}), "{moves}");
    }
    // Against the centre, only the corners hold.
    let replies = after("(mark 2 2)")["first_moves"].take();
    let scores: Vec<_> = replies.as_array().unwrap().iter().map(|reply| &reply["value"]["o"]).collect();
    assert_eq!(
        (json!(scores), &replies[0]["move"]),
        (json!([50, 0, 50, 0, 0, 50, 0, 50]), &json!(["noop", "(mark 1 1)"]))
    );
    let won = "(mark 1 1) (mark 2 1) (mark 1 2) (mark 2 2) (mark 1 3)";
    assert_eq!(["value", "line"].map(|field| after(won)[field].take()), [json!({"x": 100, "o": 0}), json!([])]);
    let too_long = format!("{won} (mark 3 3)");
    for (moves, problem) in [("(mark 1 1) (mark 1 1)", "step 2"), ("(mark 1", "cannot read"), (&too_long, "over")] {
        let error = after(moves)["diagnostics"][0].take();
        assert!(error["code"] == "usage" && error["message"].as_str().unwrap().contains(problem), "{error}");
    }
}

#[test]
fn a_solution_is_replayed_from_its_opening() {
    let (scratch, solution) = (Scratch::new(), after("(mark 2 2) (mark 1 2)"));
    assert_eq!(solution["after"], json!([["(mark 2 2)", "noop"], ["noop", "(mark 1 2)"]]));
    scratch.write("solution.json", solution.to_string());
    let mut replay = riscal();
    replay.args(["game", "replay", "specs/tictactoe.kif", "--json"]).arg(scratch.path("solution.json"));
    assert_eq!(Finished::of(&mut replay).json()["plays"][0]["goals"], json!({"x": 100, "o": 0}));
}

#[test]
fn alpha_beta_keeps_to_the_limit_of_states() {
    let run = |limit| solve(HEAPS, &["--threads", "1", "--max-states", limit]);
    assert_eq!(run("50")["cutoff"]["kind"], "max-states");
    assert!(run("100000")["positions"].as_u64().is_some_and(|positions| (50..100_000).contains(&positions)));
}

#[test]
fn a_limit_of_states_that_is_enough_for_induction_is_enough() {
    // Induction takes 23,685 positions. Alpha-beta counts some of them several times.
    let command = "game solve specs/hunter.hrf --json --threads 1 --max-states 24000";
    assert_eq!(Finished::of(riscal().args(command.split(' '))).json()["value"], json!({"robot": 100}));
}

#[test]
fn first_moves_that_are_not_asked_for_stay_cheap_after_alpha_beta() {
    // The best play comes early in the order of the moves, and each other first move has 3^39 plays to refute.
    let numbers: String = (0..40).map(|number| format!("next({number},{}) ", number + 1)).collect();
    let rules = format!(
        "role(a) init(control(a)) init(step(0)) {numbers} legal(go(a)) legal(go(b)) legal(go(c))
        go(X) :: step(N) & next(N,M) ==> ~step(N) & step(M) & did(N,X)
        terminal :- step(40)  goal(a,100) :- did(0,a) & did(34,c) & did(35,c) & did(36,c)"
    );
    let report = solve(&rules, &["--threads", "1", "--memory", "20K", "--max-states", "100000"]);
    assert_eq!((&report["method"], &report["first_moves"]), (&json!("alpha-beta"), &Json::Null));
    assert!(report["positions"].as_u64().is_some_and(|positions| positions < 20_000), "{report}");
}
