//! Random rulesheets, on which the circuit must agree with the interpreter.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::Value as Json;

use crate::support::Scratch;

const VARIABLES: [&str; 8] = ["X", "Y", "Z", "U", "V", "W", "A", "B"];
/// Names and arities. A rule of a view may ask those up to itself, and may negate or count those before it. `k` is
/// static. `big` and `w` can have too many atoms to be grounded whole.
const RELATIONS: [(&str, usize); 9] =
    [("e", 2), ("big", 8), ("k", 2), ("s", 2), ("t", 2), ("u", 1), ("v", 3), ("w", 8), ("x", 2)];
const STATIC_VIEW: usize = 2;
const STATE: [usize; 2] = [3, 4];
const VIEWS: [usize; 5] = [STATIC_VIEW, 5, 6, 7, 8];
/// In Epilog its rules leave the head's variables to the caller.
const BOUND_BY_CALLER: usize = 8;

#[derive(Clone, Copy, Debug)]
enum Value {
    Variable(usize),
    Number(usize),
    /// `f` of a variable.
    Wrapped(usize),
}

/// A relation takes as many as it needs.
type Values = [Value; 8];

#[derive(Clone, Debug)]
enum Condition {
    Holds(usize, Values),
    Lacks(usize, Values),
    /// Only in Epilog is the last argument left free.
    LacksAny(usize, Values),
    Either(Box<[Condition; 2]>),
    /// KIF has only `distinct`.
    Builtin(usize, Values),
    Count(usize, Values),
}

type Rule = (Values, Vec<Condition>);

fn values() -> impl Strategy<Value = Values> {
    prop::array::uniform8(prop_oneof![
        10 => (0..3usize).prop_map(Value::Variable),
        3 => (3..5usize).prop_map(Value::Variable),
        3 => (1..4usize).prop_map(Value::Number),
        1 => (0..3usize).prop_map(Value::Wrapped),
    ])
}

fn rule() -> impl Strategy<Value = Rule> {
    let with = |make: fn(usize, Values) -> Condition| (0..2520usize, values()).prop_map(move |(n, it)| make(n, it));
    let simple = prop_oneof![
        10 => with(Condition::Holds),
        3 => with(Condition::Lacks),
        1 => with(Condition::LacksAny),
        2 => with(Condition::Builtin),
        1 => with(Condition::Count),
    ]
    .boxed();
    let either = [simple.clone(), simple.clone()].prop_map(|both| Condition::Either(Box::new(both)));
    (values(), prop::collection::vec(prop_oneof![5 => simple, 1 => either], 1..5))
}

fn variables(values: &[Value]) -> impl Iterator<Item = usize> {
    values.iter().filter_map(|value| match value {
        Value::Variable(variable) | Value::Wrapped(variable) => Some(*variable),
        Value::Number(_) => None,
    })
}

/// Writes one body. A variable gets a value from `d` only where it needs one and has none.
#[derive(Clone)]
struct Body {
    is_kif: bool,
    /// The relations before this one may be negated.
    stratum: usize,
    bound: [bool; 8],
    conditions: Vec<String>,
}

impl Body {
    fn new(is_kif: bool, stratum: usize) -> Self {
        Self { is_kif, stratum, bound: [false; 8], conditions: Vec::new() }
    }

    fn term(&self, name: &str, arguments: &[String]) -> String {
        if self.is_kif {
            format!("({name} {})", arguments.join(" "))
        } else {
            format!("{name}({})", arguments.join(","))
        }
    }

    fn value(&self, value: Value) -> String {
        match value {
            Value::Variable(variable) => format!("{}{}", if self.is_kif { "?" } else { "" }, VARIABLES[variable]),
            Value::Number(number) => number.to_string(),
            Value::Wrapped(variable) => self.atom("f", &[Value::Variable(variable)]),
        }
    }

    fn atom(&self, name: &str, values: &[Value]) -> String {
        self.term(name, &values.iter().map(|&value| self.value(value)).collect::<Vec<_>>())
    }

    fn lookup(&self, relation: usize, values: &[Value]) -> String {
        let atom = self.atom(RELATIONS[relation].0, values);
        if self.is_kif && STATE.contains(&relation) { format!("(true {atom})") } else { atom }
    }

    fn restrict(&mut self, variable: usize) {
        self.bound[variable] = true;
        self.conditions.push(self.atom("d", &[Value::Variable(variable)]));
    }

    fn need(&mut self, values: &[Value]) {
        for variable in variables(values) {
            if !self.bound[variable] {
                self.restrict(variable);
            }
        }
    }

    /// As [`Self::need`], for values that are passed on, and so must not grow without end.
    fn build(&mut self, values: &[Value]) {
        for value in values {
            if let Value::Wrapped(variable) = value {
                self.restrict(*variable);
            }
        }
        self.need(values);
    }

    /// The text of `condition`, after adding what must come before it.
    fn condition(&mut self, condition: &Condition) -> String {
        let earlier = |number: usize| (number % self.stratum, RELATIONS[number % self.stratum].1);
        match (condition, self.is_kif) {
            (Condition::Holds(number, values), _) | (Condition::Count(number, values), true) => {
                let relation = number % RELATIONS.len().min(self.stratum + 1);
                let values = &values[..RELATIONS[relation].1];
                if relation == BOUND_BY_CALLER && !self.is_kif {
                    self.need(values);
                }
                variables(values).for_each(|variable| self.bound[variable] = true);
                self.lookup(relation, values)
            }
            (Condition::LacksAny(number, values), false) if earlier(*number).0 != BOUND_BY_CALLER => {
                let (relation, arity) = earlier(*number);
                self.need(&values[..arity - 1]);
                let known = values[..arity - 1].iter().map(|&value| self.value(value));
                format!("~{}", self.term(RELATIONS[relation].0, &known.chain(["_".to_owned()]).collect::<Vec<_>>()))
            }
            (Condition::Lacks(number, values) | Condition::LacksAny(number, values), _) => {
                let (relation, arity) = earlier(*number);
                self.need(&values[..arity]);
                let atom = self.lookup(relation, &values[..arity]);
                if self.is_kif { format!("(not {atom})") } else { format!("~{atom}") }
            }
            (Condition::Either(both), _) => {
                // What the branches need stands before both.
                let mut trial = Self { conditions: Vec::new(), ..self.clone() };
                both.iter().for_each(|branch| drop(trial.condition(branch)));
                let binds_all = both.iter().all(|branch| matches!(branch, Condition::Holds(..)));
                if !(binds_all && self.is_kif) {
                    self.need(&(0..8).filter(|&it| trial.bound[it]).map(Value::Variable).collect::<Vec<_>>());
                }
                let [left, right] = [0, 1].map(|side| self.clone().condition(&both[side]));
                if self.is_kif { format!("(or {left} {right})") } else { format!("({left} | {right})") }
            }
            (Condition::Builtin(number, values), _) => self.builtin(if self.is_kif { 0 } else { number % 5 }, values),
            (Condition::Count(number, values), false) => {
                let (relation, arity) = earlier(*number);
                self.need(&values[..arity - 1]);
                let known = values[..arity - 1].iter().map(|&value| self.value(value));
                let atom = self.term(RELATIONS[relation].0, &known.chain(["C".to_owned()]).collect::<Vec<_>>());
                variables(&values[7..]).for_each(|variable| self.bound[variable] = true);
                format!("countofall(C,d(C) & {atom},{})", self.value(values[7]))
            }
        }
    }

    fn builtin(&mut self, kind: usize, values: &Values) -> String {
        self.build(&values[..2]);
        let [left, right, result] = [0, 1, 2].map(|at| self.value(values[at]));
        if kind >= 2 {
            variables(&values[2..3]).for_each(|variable| self.bound[variable] = true);
        }
        match kind {
            0 => self.atom("distinct", &values[..2]),
            1 => format!("leq({left},{right})"),
            2 => format!("same({left},{result})"),
            3 => format!("member({result},[{left},{right}])"),
            _ => format!("plus({left},{right},{result}) & less({result},5)"),
        }
    }

    /// The conditions, and then those that `head` needs.
    fn finish(mut self, conditions: &[Condition], head: &[Value]) -> String {
        for condition in conditions {
            let text = self.condition(condition);
            self.conditions.push(text);
        }
        self.build(head);
        self.conditions.join(if self.is_kif { " " } else { " & " })
    }

    fn rule(self, head: &str, values: &[Value], conditions: &[Condition]) -> String {
        let (is_kif, body) = (self.is_kif, self.finish(conditions, values));
        if is_kif { format!("(<= {head} {body})\n") } else { format!("{head} :- {body}\n") }
    }
}

/// Each of the `probes` is a kind of move that changes little, so that its answers show in the counts.
fn sheet(is_kif: bool, views: &[Rule], probes: &[Rule], changes: &[Rule], goal: &Rule) -> String {
    let mut text = String::from(if is_kif { KIF_FRAME } else { EPILOG_FRAME });
    let top = || Body::new(is_kif, RELATIONS.len());
    for ((values, conditions), &relation) in views.iter().zip(VIEWS.iter().cycle()) {
        let ((name, arity), mut body) = (RELATIONS[relation], Body::new(is_kif, relation));
        if relation == BOUND_BY_CALLER && !is_kif {
            values[..arity].iter().for_each(|value| variables(&[*value]).for_each(|it| body.bound[it] = true));
        }
        text += &body.clone().rule(&body.atom(name, &values[..arity]), &values[..arity], conditions);
    }
    for (number, (values, conditions)) in probes.iter().enumerate() {
        let name = if number == 0 { "m".to_owned() } else { format!("p{number}") };
        let made = top().atom(&name, &values[..2]);
        let head = if is_kif { format!("(legal a {made})") } else { format!("legal({made})") };
        text += &top().rule(&head, &values[..2], conditions);
        if number > 0 && !is_kif {
            text += &format!("p{number}(X,Y) :: tick\n");
        }
    }
    text += &top().rule("won", &[], &goal.1);
    for (number, (values, conditions)) in changes.iter().enumerate() {
        let mut body = top();
        let fact = body.atom(RELATIONS[STATE[number % 2]].0, &values[..2]);
        body.bound[..2].fill(true);
        let body = body.finish(conditions, &values[..2]);
        text += &match (is_kif, number % 3 == 2) {
            (true, false) => format!("(<= (next {fact}) (does ?role (m ?X ?Y)) {body})\n"),
            (true, true) => format!("(<= (next {fact}) (true {fact}) (d ?X) (d ?Y) (not (does a (m ?X ?Y))) {body})\n"),
            (false, deletes) => format!("m(X,Y) :: {body} ==> {}{fact}\n", if deletes { "~" } else { "" }),
        };
    }
    text
}

const EPILOG_FRAME: &str =
    "role(a) init(control(a)) init(s(1,2)) init(s(2,3)) init(s(2,2)) init(t(3,1)) init(t(1,f(2)))
    d(1) d(2) d(3) e(1,1) e(1,2) e(2,3) e(3,1) e(3,f(1)) k(2,1) legal(m(3,1)) legal(m(1,1))
    big(X,Y,Z,U,V,W,A,B) :- d(X) & d(Y) & d(Z) & d(U) & d(V) & d(W) & d(A) & d(B) & ~e(X,B)
    w(X,Y,Z,U,V,W,A,B) :- s(X,Y) & big(Y,Z,U,V,W,A,B,X) & ~t(U,A)
    u(X) :- t(X,Y)  v(X,Y,Z) :- s(X,Y) & e(Y,Z)
    m(X,Y) :: t(Y,X) & ~s(X,Y) & tick
    init(step(0)) tick :: step(N) & less(N,2) & plus(N,1,M) ==> ~step(N) & step(M)
    terminal :- step(2) goal(a,100) :- won\n";
const KIF_FRAME: &str =
    "(role a) (role b) (init (s 1 2)) (init (s 2 3)) (init (s 2 2)) (init (t 3 1)) (init (t 1 (f 2)))
    (d 1) (d 2) (d 3) (e 1 1) (e 1 2) (e 2 3) (e 3 1) (e 3 (f 1)) (k 2 1)
    (<= (big ?x ?y ?z ?u ?v ?w ?a ?b) (d ?x) (d ?y) (d ?z) (d ?u) (d ?v) (d ?w) (d ?a) (d ?b) (not (e ?x ?b)))
    (<= (w ?x ?y ?z ?u ?v ?w ?a ?b) (true (s ?x ?y)) (big ?y ?z ?u ?v ?w ?a ?b ?x) (not (true (t ?u ?a))))
    (<= (u ?x) (true (t ?x ?y))) (<= (v ?x ?y ?z) (true (s ?x ?y)) (e ?y ?z))
    (legal a (m 3 1)) (legal b (m 1 1)) (legal b (m 2 3)) (legal b (m 2 2))
    (<= (next (t ?y ?x)) (does ?role (m ?x ?y)))
    (<= (next (s ?x ?y)) (true (s ?x ?y)) (does ?role (m ?u ?v)) (or (distinct ?x ?u) (distinct ?y ?v)))
    (init (step 0)) (succ 0 1) (succ 1 2) (<= (next (step ?m)) (true (step ?n)) (succ ?n ?m))
    (<= terminal (true (step 2)))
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
        views in prop::collection::vec(rule(), 5..15),
        probes in prop::collection::vec(rule(), 4..9),
        changes in prop::collection::vec(rule(), 2..6),
        goal in rule(),
    ) {
        let text = sheet(is_kif, &views, &probes, &changes, &goal);
        let scratch = Scratch::with_spec(&text);
        prop_assert_eq!(outcome(&scratch, "jit"), outcome(&scratch, "tree"), "{}", text);
    }
}
