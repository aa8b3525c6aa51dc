//! The interpreter gives the same answers however a rulesheet is ordered, and however it orders the rules itself.

use std::collections::BTreeSet;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value as Json, json};

use crate::support::Scratch;

const VARIABLES: [&str; 3] = ["?x", "?y", "?z"];
/// One is a compound, so that calls and heads must be taken apart.
const CONSTANTS: [&str; 4] = ["1", "2", "3", "(f 1)"];
/// `e` has only facts, and `s` is the state. Each of the others may ask those up to the end of its stratum, and may
/// negate those before its stratum.
const RELATIONS: [&str; 6] = ["e", "s", "p", "q", "r", "t"];
const STATE: usize = 1;
const STRATUM: usize = 2;

/// A variable, or after those a constant.
type Argument = usize;
type Fact = (usize, [usize; 2]);

#[derive(Clone, Copy, Debug)]
enum Literal {
    Holds(usize, [Argument; 2]),
    Lacks(usize, [Argument; 2]),
    Distinct([Argument; 2]),
}

#[derive(Clone, Debug)]
struct Rule {
    relation: usize,
    head: [Argument; 2],
    body: Vec<Literal>,
}

fn rule() -> impl Strategy<Value = Rule> {
    let pair = || [(); 2].map(|()| prop_oneof![4 => 0..VARIABLES.len(), 1 => 0..VARIABLES.len() + CONSTANTS.len()]);
    let literals = prop::collection::vec((0..8, 0..12usize, pair()), 1..4);
    (STRATUM..RELATIONS.len(), pair(), literals).prop_map(|(relation, head, literals)| {
        let below = relation / STRATUM * STRATUM;
        let literal = |(kind, asked, pair)| match kind {
            0 => Literal::Distinct(pair),
            1 => Literal::Lacks(asked % below, pair),
            _ => Literal::Holds(asked % (below + STRATUM), pair),
        };
        Rule { relation, head, body: literals.into_iter().map(literal).collect() }
    })
}

fn facts() -> impl Strategy<Value = BTreeSet<Fact>> {
    prop::collection::btree_set((0..=STRATUM, [0..CONSTANTS.len(), 0..CONSTANTS.len()]), 6..14)
}

/// The least model, by trying every value of every variable until nothing is new.
fn model(rules: &[Rule], mut facts: BTreeSet<Fact>) -> BTreeSet<Fact> {
    for stratum in 1..RELATIONS.len() / STRATUM {
        let mut known = 0;
        while std::mem::replace(&mut known, facts.len()) != facts.len() {
            for rule in rules.iter().filter(|rule| rule.relation / STRATUM == stratum) {
                for values in 0..CONSTANTS.len().pow(VARIABLES.len() as u32) {
                    let value = |argument: Argument| match argument.checked_sub(VARIABLES.len()) {
                        Some(constant) => constant,
                        None => values / CONSTANTS.len().pow(argument as u32) % CONSTANTS.len(),
                    };
                    let holds = |literal: &Literal| match *literal {
                        Literal::Holds(relation, pair) => facts.contains(&(relation, pair.map(value))),
                        Literal::Lacks(relation, pair) => !facts.contains(&(relation, pair.map(value))),
                        Literal::Distinct([left, right]) => value(left) != value(right),
                    };
                    if rule.body.iter().all(holds) {
                        facts.insert((rule.relation, rule.head.map(value)));
                    }
                }
            }
        }
    }
    facts
}

fn spell(argument: Argument) -> &'static str {
    VARIABLES.get(argument).unwrap_or_else(|| &CONSTANTS[argument - VARIABLES.len()])
}

/// The second argument is wrapped, so that a call can bind a part of a term.
fn atom(relation: usize, [first, second]: [&str; 2]) -> String {
    format!("({} {first} (w {second} 0))", RELATIONS[relation])
}

fn condition(relation: usize, pair: [Argument; 2]) -> String {
    let atom = atom(relation, pair.map(spell));
    if relation == STATE { format!("(true {atom})") } else { atom }
}

fn shuffle<T>(items: &mut [T], seed: &mut u64) {
    for last in 1..items.len() {
        *seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        items.swap(last, (*seed >> 33) as usize % (last + 1));
    }
}

/// A game of six steps, whose moves, states and scores all depend on the views.
const FRAME: &str = "(role a) (d 1) (d 2) (d 3) (d (f 1)) (init (step 0))
    (succ 0 1) (succ 1 2) (succ 2 3) (succ 3 4) (succ 4 5) (succ 5 6)
    (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m)) (<= terminal (true (step 6)))
    (<= (legal a (flip ?x ?y)) (d ?x) (d ?y) (not (r ?x (w ?y 0)))) (legal a wait)
    (<= (legal a (also ?x ?y)) (t ?x ?y)) (<= (legal a (also ?x ?x)) (q ?x ?y) (p ?z ?y))
    (<= (next (s ?x (w ?y 0))) (does a (flip ?x ?y)) (not (true (s ?x (w ?y 0)))))
    (<= (next (s ?x (w ?y 0))) (true (s ?x (w ?y 0))) (not (does a (flip ?x ?y))))
    (<= won (t ?x (w ?y 0)) (q ?y ?z)) (<= (goal a 100) won) (<= (goal a 0) (not won))\n";

/// The rules and their bodies stand in an order that depends on the seed.
fn sheet(rules: &[Rule], facts: &BTreeSet<Fact>, mut seed: u64) -> String {
    let fact = |&(relation, pair): &Fact| {
        let atom = atom(relation, pair.map(|constant| CONSTANTS[constant]));
        if relation == STATE { format!("(init {atom})") } else { atom }
    };
    let mut items: Vec<String> = facts.iter().map(fact).collect();
    for rule in rules {
        let literal = |literal: &Literal| match *literal {
            Literal::Holds(relation, pair) => condition(relation, pair),
            Literal::Lacks(relation, pair) => format!("(not {})", condition(relation, pair)),
            Literal::Distinct([left, right]) => format!("(distinct {} {})", spell(left), spell(right)),
        };
        // A recursion may not wrap a variable deeper than it finds it.
        let binds = |variable| {
            let is_wrapped = |asked| variable == rule.head[1] && asked / STRATUM == rule.relation / STRATUM;
            rule.body.iter().any(|literal| match *literal {
                Literal::Holds(asked, [first, second]) => {
                    second == variable || (first == variable && !is_wrapped(asked))
                }
                _ => false,
            })
        };
        let domains = (0..VARIABLES.len()).filter(|&it| !binds(it)).map(|it| format!("(d {})", VARIABLES[it]));
        let mut body: Vec<String> = rule.body.iter().map(literal).chain(domains).collect();
        shuffle(&mut body, &mut seed);
        items.push(format!("(<= {} {})", atom(rule.relation, rule.head.map(spell)), body.join(" ")));
    }
    shuffle(&mut items, &mut seed);
    FRAME.to_owned() + &items.join("\n")
}

fn run(text: &str, command: &str) -> Json {
    Scratch::with_spec(text).run(command.split(' ').chain(["spec.txt", "--json"])).json()
}

fn answers(text: &str, query: &str) -> BTreeSet<String> {
    let mut report = Scratch::with_spec(text).run(["eval", "spec.txt", query, "--json"]).json();
    serde_json::from_value(report["values"].take()).unwrap_or_else(|_| panic!("{report}"))
}

fn plays(text: &str, count: u32, engine: &str) -> [Json; 2] {
    let mut report = run(text, &format!("game playouts --threads 1 --count {count} --engine {engine}"));
    assert!(report["mean_length"].is_number(), "{report}");
    [report["mean_length"].take(), report["mean_goal"].take()]
}

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(11), failure_persistence: None, ..ProptestConfig::default() }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_call_has_the_answers_of_the_least_model(
        rules in prop::collection::vec(rule(), 6..14),
        facts in facts(),
        relation in STRATUM..RELATIONS.len(),
        constant in 0..CONSTANTS.len(),
        seed: u64,
    ) {
        let (text, model) = (sheet(&rules, &facts, seed), model(&rules, facts));
        for given in [[None, None], [Some(constant), None], [None, Some(constant)]] {
            let query = atom(relation, [0, 1].map(|at| given[at].map_or(VARIABLES[at], |it| CONSTANTS[it])));
            let is_given = |pair: &[usize; 2]| (0..2).all(|at| given[at].is_none_or(|it| it == pair[at]));
            let fits = |(own, pair): &&Fact| *own == relation && is_given(pair);
            let expected = model.iter().filter(fits).map(|(_, pair)| atom(relation, pair.map(|it| CONSTANTS[it])));
            prop_assert_eq!(answers(&text, &query), expected.collect::<BTreeSet<_>>(), "{} in {}", query, text);
        }
    }
}

proptest! {
    #![proptest_config(seeded(12))]

    /// The plays are enough for the interpreter to try other orders on the way.
    #[test]
    fn shuffling_rules_and_bodies_changes_no_play(
        rules in prop::collection::vec(rule(), 8..16),
        facts in facts(),
        seeds: [u64; 2],
    ) {
        let texts = seeds.map(|seed| sheet(&rules, &facts, seed));
        let expected = plays(&texts[0], 200, "jit");
        for text in &texts {
            prop_assert_eq!(&plays(text, 200, "tree"), &expected, "{}", text);
        }
    }
}

const ONE_MOVE: &str = "(role a) (legal a go) (<= (next over) (does a go)) (<= terminal (true over)) (goal a 100)\n";

fn digits() -> String {
    (0..10).map(|digit| format!("(d {digit}) ")).collect()
}

#[test]
fn conditions_that_share_nothing_are_not_multiplied() {
    // Read naively, the last condition would fail 10^20 times.
    let pairs: String = (0..20).map(|at| format!("(some ?v{at}) (distinct ?v{at} 0) ")).collect();
    let rules = format!("{ONE_MOVE} {} (<= (some ?x) (d ?x)) (<= (none ?x) (d ?x) (true over))", digits());
    assert_eq!(answers(&format!("{rules} (<= (p ?y) {pairs} (none ?y))"), "(p ?y)").len(), 0);
    assert_eq!(answers(&format!("{rules} (<= (p ?y) {pairs} (some ?y))"), "(p ?y)").len(), 10);
}

#[test]
fn one_answer_is_enough_where_no_value_is_needed() {
    let variables: String = (0..12).map(|at| format!("?v{at} ")).collect();
    let domains: String = (0..12).map(|at| format!("(d ?v{at}) ")).collect();
    let rules = format!("{ONE_MOVE} {} (<= (wide {variables}) {domains}) (<= p (wide {variables}))", digits());
    assert_eq!(answers(&rules, "p"), BTreeSet::from(["p".to_owned()]));
}

#[test]
fn a_body_that_is_hopeless_as_written_is_read_from_its_other_end() {
    let variables: String = (0..12).map(|at| format!("?v{at} ")).collect();
    let domains: String = (0..12).map(|at| format!("(d ?v{at}) ")).collect();
    let rules = format!(
        "{ONE_MOVE} {} (init on) (<= (wide {variables}) (true on) {domains}) (<= (twelve ?x {}) (d ?x) (true on))
        (<= (p ?x) (wide {variables}) (twelve ?x {variables}))",
        digits(),
        "?x ".repeat(12)
    );
    assert_eq!(answers(&rules, "(p 7)"), BTreeSet::from(["(p 7)".to_owned()]));
}

#[test]
fn a_limit_that_only_the_written_order_meets_is_no_fault() {
    // Asked first, `below` nests 30,000 deep. `last` takes too long to win the race against it.
    let steps: String = (0..30_000).map(|step| format!("(succ {step} {}) ", step + 1)).collect();
    let rules = format!(
        "{ONE_MOVE} {steps} (init on) (below 30000) (<= (below ?x) (succ ?x ?y) (below ?y))
        (<= (number ?x) (succ ?x ?y)) (<= (inner ?x ?y) (succ ?x ?y) (distinct ?y 30000))
        (<= (last ?x k) (number ?x) (not (inner ?x ?y)) (succ ?x ?y) (true on))
        (<= (p ?k) (below ?x) (last ?x ?k))"
    );
    assert_eq!(answers(&rules, "(p k)"), BTreeSet::from(["(p k)".to_owned()]));
}

#[test]
fn an_order_that_was_good_for_early_states_is_given_up_in_time() {
    // Until the last step `late` fails at once, so it pays to ask it before `pick` has bound its arguments. After that
    // it has 10^9 answers.
    let steps: String = (0..1500).map(|step| format!("(succ {step} {}) ", step + 1)).collect();
    let text = format!(
        "(role a) (init (step 0)) (legal a go) (goal a 100) {steps} {}
        (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m))
        (<= (pick ?x ?y ?x ?y ?x ?y ?x ?y ?x) (true (step ?n)) (d ?x) (d ?y))
        (<= (late ?a ?b ?c ?d ?e ?f ?g ?h ?i)
            (true (step 1500)) (d ?a) (d ?b) (d ?c) (d ?d) (d ?e) (d ?f) (d ?g) (d ?h) (d ?i))
        (<= terminal (pick ?a ?b ?c ?d ?e ?f ?g ?h ?i) (late ?a ?b ?c ?d ?e ?f ?g ?h ?i))",
        digits()
    );
    assert_eq!(plays(&text, 2, "tree")[0].as_f64(), Some(1500.0));
}

#[test]
fn a_wide_fact_that_is_fed_back_does_not_hold_up_grounding() {
    let text = format!("{ONE_MOVE} (init on) (<= (next (f {})) (true ?x))", "?x ".repeat(600));
    let report = run(&text, "game perft --depth 1");
    assert!(report["stats"]["fallback"].as_str().is_some_and(|reason| reason.contains("terms grow")), "{report}");
}

#[test]
fn a_list_of_facts_does_not_depend_on_which_play_came_first() {
    // Both plays reach one state, and the first that is tried makes `has(y)` before `has(x)`.
    let text = "role(a) init(control(a)) init(has(z)) item(1,y) item(2,x)
        legal(take(N)) :- item(N,X) & ~has(X)
        take(N) :: item(N,X) ==> has(X)
        terminal :- has(x) & has(y)
        goal(a,100) :- setofall(X,has(X),[z,x,y])";
    assert_eq!(run(text, "game solve --engine tree")["value"], json!({"a": 100}));
}
