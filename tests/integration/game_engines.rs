//! Random rulesheets, on which the circuit must agree with the interpreter.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value as Json;

use crate::support::Scratch;

const VALUES: [&str; 5] = ["X", "Y", "Z", "1", "2"];
/// A rule of a view may ask those up to itself, and may negate or count those before it.
const RELATIONS: [&str; 5] = ["s", "t", "u", "v", "w"];
const STATE_RELATIONS: usize = 2;

#[derive(Clone, Debug)]
enum Condition {
    Holds(usize, [usize; 2]),
    Lacks(usize, [usize; 2]),
    Either(Box<[Condition; 2]>),
    Distinct([usize; 2]),
    Count(usize, usize),
}

type Rule = ([usize; 2], Vec<Condition>);

fn rule() -> impl Strategy<Value = Rule> {
    let (relation, pair) = (|| 0..60usize, || [0..VALUES.len(), 0..VALUES.len()]);
    let simple = prop_oneof![
        6 => (relation(), pair()).prop_map(|(relation, pair)| Condition::Holds(relation, pair)),
        2 => (relation(), pair()).prop_map(|(relation, pair)| Condition::Lacks(relation, pair)),
        1 => pair().prop_map(Condition::Distinct),
        1 => (relation(), 0..3usize).prop_map(|(relation, count)| Condition::Count(relation, count)),
    ];
    let condition = prop_oneof![4 => simple.clone(), 1 => [simple.clone(), simple].prop_map(|both| Condition::Either(Box::new(both)))];
    (pair(), prop::collection::vec(condition, 1..3))
}

#[derive(Clone, Copy)]
struct Writer {
    is_kif: bool,
}

impl Writer {
    fn atom(self, name: &str, arguments: &[&str]) -> String {
        let kif = |argument: &&str| {
            if VALUES[..3].contains(argument) { format!(" ?{argument}") } else { format!(" {argument}") }
        };
        if self.is_kif {
            format!("({name}{})", arguments.iter().map(kif).collect::<String>())
        } else {
            format!("{name}({})", arguments.join(","))
        }
    }

    fn lookup(self, relation: usize, pair: [usize; 2]) -> String {
        let atom = self.atom(RELATIONS[relation], &pair.map(|value| VALUES[value]));
        if self.is_kif && relation < STATE_RELATIONS { format!("(true {atom})") } else { atom }
    }

    fn condition(self, condition: &Condition, stratum: usize) -> String {
        match (condition, self.is_kif) {
            (Condition::Holds(relation, pair), _) => self.lookup(relation % RELATIONS.len().min(stratum + 1), *pair),
            (Condition::Lacks(relation, pair), true) => format!("(not {})", self.lookup(relation % stratum, *pair)),
            (Condition::Lacks(relation, pair), false) => format!("~{}", self.lookup(relation % stratum, *pair)),
            (Condition::Either(both), true) => {
                format!("(or {} {})", self.condition(&both[0], stratum), self.condition(&both[1], stratum))
            }
            (Condition::Either(both), false) => {
                format!("({} | {})", self.condition(&both[0], stratum), self.condition(&both[1], stratum))
            }
            (Condition::Distinct(pair), _) => self.atom("distinct", &pair.map(|value| VALUES[value])),
            (Condition::Count(relation, _), true) => self.lookup(relation % stratum, [0, 1]),
            (Condition::Count(relation, count), false) => {
                format!("countofall(C,{}(X,C),{count})", RELATIONS[relation % stratum])
            }
        }
    }

    /// The conditions, after those that give every variable a value.
    fn body(self, conditions: &[Condition], stratum: usize) -> String {
        let domains = VALUES[..3].iter().map(|variable| self.atom("d", &[variable]));
        let all: Vec<_> =
            domains.chain(conditions.iter().map(|condition| self.condition(condition, stratum))).collect();
        all.join(if self.is_kif { " " } else { " & " })
    }

    fn rule(self, head: &str, conditions: &[Condition], stratum: usize) -> String {
        let body = self.body(conditions, stratum);
        if self.is_kif { format!("(<= {head} {body})\n") } else { format!("{head} :- {body}\n") }
    }

    fn sheet(self, views: &[Rule], legal: &Rule, changes: &[Rule], goal: &Rule) -> String {
        let mut text = String::from(if self.is_kif { KIF_FRAME } else { EPILOG_FRAME });
        let (top, values) = (RELATIONS.len(), |pair: &[usize; 2]| pair.map(|value| VALUES[value]));
        for ((pair, conditions), stratum) in views.iter().zip((STATE_RELATIONS..top).cycle()) {
            text += &self.rule(&self.atom(RELATIONS[stratum], &values(pair)), conditions, stratum);
        }
        text += &self.rule(&self.atom("may", &values(&legal.0)), &legal.1, top);
        text += &self.rule("won", &goal.1, top);
        for (number, (pair, conditions)) in changes.iter().enumerate() {
            let (fact, body) =
                (self.atom(RELATIONS[number % STATE_RELATIONS], &values(pair)), self.body(conditions, top));
            text += &match (self.is_kif, number % 3 == 2) {
                (true, false) => format!("(<= (next {fact}) (does ?role (m ?X ?Y)) {body})\n"),
                (true, true) => format!("(<= (next {fact}) (true {fact}) (not (does a (m ?X ?Y))) {body})\n"),
                (false, deletes) => format!("m(X,Y) :: {body} ==> {}{fact}\n", if deletes { "~" } else { "" }),
            };
        }
        text
    }
}

const EPILOG_FRAME: &str =
    "role(a) init(control(a)) d(1) d(2) d(3) init(s(1,2)) init(s(2,3)) init(t(3,1)) init(step(0))
    legal(m(X,Y)) :- may(X,Y) legal(m(3,1)) legal(m(1,1))
    m(X,Y) :: t(Y,X) & ~s(X,Y) & (step(N) & less(N,3) & plus(N,1,M) ==> ~step(N) & step(M))
    terminal :- step(3) goal(a,100) :- won\n";
const KIF_FRAME: &str =
    "(role a) (role b) (d 1) (d 2) (d 3) (init (s 1 2)) (init (s 2 3)) (init (t 3 1)) (init (step 0))
    (<= (legal a (m ?x ?y)) (may ?x ?y)) (legal a (m 3 1)) (legal b (m 1 1)) (legal b (m 2 3))
    (<= (next (t ?y ?x)) (does ?role (m ?x ?y)))
    (succ 0 1) (succ 1 2) (succ 2 3) (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m)) (<= terminal (true (step 3)))
    (<= (goal ?role 100) (role ?role) won) (<= (goal ?role 0) (role ?role) (not won))\n";

/// What no engine may change.
fn outcome(scratch: &Scratch, engine: &str) -> Vec<Json> {
    let run = |command: &str| scratch.run(command.split(' ').chain(["spec.txt", "--json", "--engine", engine])).json();
    let (check, playouts) = (run("check")["runs"][0]["checks"][0].take(), run("game playouts --count 20"));
    assert_eq!(
        (check["status"].as_str(), check["engine"].as_str()),
        (Some("holds"), Some(engine)),
        "{}",
        scratch.read("spec.txt")
    );
    [&check["states"], &check["transitions"], &check["terminals"], &playouts["mean_goal"]].map(Json::clone).into()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_circuit_agrees_with_the_interpreter(
        is_kif: bool,
        views in prop::collection::vec(rule(), 6..12),
        legal in rule(),
        changes in prop::collection::vec(rule(), 2..6),
        goal in rule(),
    ) {
        let text = Writer { is_kif }.sheet(&views, &legal, &changes, &goal);
        let scratch = Scratch::with_spec(&text);
        prop_assert_eq!(outcome(&scratch, "jit"), outcome(&scratch, "tree"), "{}", text);
    }
}
