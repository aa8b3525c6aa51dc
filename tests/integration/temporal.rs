//! LTL through the binary. The random cases are judged by the meaning of the operators on explicit lassos, which
//! shares no code with the product.

use std::fmt::Write;

use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use serde_json::{Value as Json, json};

use crate::support::Scratch;

const CASES: usize = 600;
const ACTIONS: usize = 2;
const FAIRNESS: [&str; 7] = ["", "weak", "weak_some", "weak_all", "strong", "strong_some", "strong_all"];
/// A clause that is said to hold is tried on every lasso of at most so many steps.
const LONGEST_LASSO: usize = 6;

struct Dice(Xoshiro256PlusPlus);

impl Dice {
    fn below(&mut self, bound: usize) -> usize {
        (self.0.next_u64() % bound as u64) as usize
    }
}

enum Formula {
    /// True in the states whose bits are set.
    Atom(usize),
    Prefix(&'static str, Box<Formula>),
    Infix(Box<Formula>, &'static str, Box<Formula>),
}

impl Formula {
    fn random(dice: &mut Dice, depth: usize) -> Self {
        let kind = if depth == 0 { 0 } else { dice.below(8) };
        let (mask, prefix, infix) = (dice.below(16), dice.below(7), dice.below(9));
        let mut operand = || Box::new(Self::random(dice, depth - 1));
        match kind {
            0 => Self::Atom(mask),
            1..=3 => Self::Prefix(["¬", "○", "□", "◇", "◇", "□◇", "◇□"][prefix], operand()),
            _ => Self::Infix(operand(), ["∧", "∨", "∨", "⇒", "⇒", "⇔", "U", "W", "R"][infix], operand()),
        }
    }

    fn text(&self) -> String {
        match self {
            Self::Atom(mask) => format!("⟦({mask} / 2^x) % 2 = 1⟧"),
            Self::Prefix(operator, operand) => format!("{operator}({})", operand.text()),
            Self::Infix(left, operator, right) => format!("({}) {operator} ({})", left.text(), right.text()),
        }
    }

    fn holds(&self, run: &Run, at: usize) -> bool {
        let future = || std::iter::successors(Some(at), |&now| Some(run.after(now))).take(run.states.len());
        let cycle = || run.loop_start..run.states.len();
        match self {
            Self::Atom(mask) => mask >> run.states[at] & 1 == 1,
            Self::Prefix(operator, operand) => match (*operator, |at| operand.holds(run, at)) {
                ("¬", holds) => !holds(at),
                ("○", holds) => holds(run.after(at)),
                ("□", holds) => future().all(holds),
                ("◇", holds) => future().any(holds),
                ("□◇", holds) => cycle().any(holds),
                (_, holds) => cycle().all(holds),
            },
            Self::Infix(left, operator, right) => {
                let (left, right) = (|at| left.holds(run, at), |at| right.holds(run, at));
                match *operator {
                    "∧" => left(at) && right(at),
                    "∨" => left(at) || right(at),
                    "⇒" => !left(at) || right(at),
                    "⇔" => left(at) == right(at),
                    "U" => future().find(|&at| right(at) || !left(at)).is_some_and(right),
                    "W" => future().find(|&at| right(at) || !left(at)).is_none_or(right),
                    _ => future().find(|&at| left(at) || !right(at)).is_none_or(right),
                }
            }
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Edge {
    from: usize,
    action: usize,
    argument: usize,
    to: usize,
}

/// After the last state comes the one at `loop_start`.
struct Run<'a> {
    states: Vec<usize>,
    cycle: &'a [Edge],
    loop_start: usize,
}

impl Run<'_> {
    fn after(&self, position: usize) -> usize {
        if position + 1 < self.states.len() { position + 1 } else { self.loop_start }
    }
}

struct Case {
    /// The states below this are the initial ones.
    initial: usize,
    edges: Vec<Edge>,
    fairness: [&'static str; ACTIONS],
    is_fair: bool,
    formula: Formula,
}

impl Case {
    fn random(dice: &mut Dice) -> Self {
        let states = 2 + dice.below(3);
        let edge = |number| Edge {
            from: number % states,
            action: dice.below(ACTIONS),
            argument: dice.below(2),
            to: dice.below(states),
        };
        let mut edges: Vec<Edge> = (0..2 * states + 1).map(edge).collect();
        edges.retain(|_| dice.below(5) > 0);
        let depth = 1 + dice.below(3);
        Self {
            initial: 1 + dice.below(2),
            edges,
            fairness: [(); ACTIONS].map(|()| FAIRNESS[dice.below(FAIRNESS.len())]),
            is_fair: dice.below(5) > 0,
            formula: Formula::random(dice, depth),
        }
    }

    fn text(&self, number: usize) -> String {
        let mut text = format!("shared system S{number} {{\n  var x:ℕ[3];\n");
        writeln!(text, "  init(s:ℕ[{}]) {{ x ≔ s; }}", self.initial - 1).unwrap();
        writeln!(text, "  ltl{} {};", if self.is_fair { "[fairness]" } else { "" }, self.formula.text()).unwrap();
        for (action, fairness) in self.fairness.iter().enumerate() {
            let own = self.edges.iter().filter(|edge| edge.action == action);
            let ways: String =
                own.map(|edge| format!(" ∨ ⟨x,i,y⟩ = ⟨{},{},{}⟩", edge.from, edge.argument, edge.to)).collect();
            let clause = if fairness.is_empty() { String::new() } else { format!("fairness {fairness};") };
            writeln!(text, "  action a{action}(i:ℕ[1]) {clause} {{ x ≔ choose y:ℕ[3] with ⊥{ways}; }}").unwrap();
        }
        text + "}\n"
    }

    fn edges_from(&self, state: usize) -> impl Iterator<Item = &Edge> {
        self.edges.iter().filter(move |edge| edge.from == state)
    }

    fn meets_fairness(&self, run: &Run) -> bool {
        let subjects = (0..ACTIONS).flat_map(|action| [(action, 0), (action, 1)]);
        subjects.into_iter().all(|(action, argument)| {
            let kind = self.fairness[action];
            let counts = |edge: &Edge| edge.action == action && (!kind.ends_with("_all") || edge.argument == argument);
            let mut enabled = run.states[run.loop_start..].iter().map(|&state| self.edges_from(state).any(counts));
            let is_owed = if kind.starts_with("weak") { enabled.all(|is| is) } else { enabled.any(|is| is) };
            kind.is_empty() || !is_owed || run.cycle.iter().any(counts)
        })
    }

    /// Whether the path from `start`, closed at `loop_start`, is a run that breaks the clause.
    fn is_counterexample(&self, start: usize, path: &[Edge], loop_start: usize) -> bool {
        let mut states: Vec<usize> = std::iter::once(start).chain(path.iter().map(|edge| edge.to)).collect();
        let is_endless = match loop_start == path.len() {
            true => self.edges_from(states[loop_start]).next().is_none(),
            false => states.pop() == Some(states[loop_start]),
        };
        let run = Run { states, cycle: &path[loop_start..], loop_start };
        is_endless && (!self.is_fair || self.meets_fairness(&run)) && !self.formula.holds(&run, 0)
    }

    fn has_short_counterexample(&self, start: usize, path: &[Edge]) -> bool {
        let mut next = self.edges_from(path.last().map_or(start, |edge| edge.to));
        (0..=path.len()).any(|loop_start| self.is_counterexample(start, path, loop_start))
            || path.len() < LONGEST_LASSO
                && next.any(|&edge| self.has_short_counterexample(start, &[path, &[edge]].concat()))
    }

    fn is_broken_by(&self, trace: &Json) -> bool {
        let number = |json: &Json| json.as_u64().unwrap() as usize;
        let steps = trace["steps"].as_array().unwrap();
        let edge = |pair: &[Json]| Edge {
            from: number(&pair[0]["state"]["x"]),
            action: pair[1]["action"].as_str().unwrap()[1..].parse().unwrap(),
            argument: number(&pair[1]["args"]["i"]),
            to: number(&pair[1]["state"]["x"]),
        };
        let (start, path) = (number(&steps[0]["state"]["x"]), steps.windows(2).map(edge).collect::<Vec<_>>());
        start < self.initial
            && path.iter().all(|edge| self.edges.contains(edge))
            && self.is_counterexample(start, &path, number(&trace["loop"]))
    }
}

fn checks(spec: &str, flags: &[&str]) -> Vec<Json> {
    let report = Scratch::with_spec(spec).run([&["check", "spec.txt", "--json"], flags].concat()).json();
    report["runs"][0]["checks"].as_array().unwrap_or_else(|| panic!("{report}")).clone()
}

#[test]
fn random_verdicts_agree_with_direct_evaluation() {
    let mut dice = Dice(Xoshiro256PlusPlus::seed_from_u64(1));
    let cases: Vec<Case> = (0..CASES).map(|_| Case::random(&mut dice)).collect();
    let spec: String = cases.iter().enumerate().map(|(number, case)| case.text(number)).collect();
    let on_tree = checks(&spec, &["--engine", "tree", "--threads", "1"]);
    let mut holding = 0;
    for (number, ((case, check), other)) in
        cases.iter().zip(&on_tree).zip(checks(&spec, &["--threads", "3"])).enumerate()
    {
        let text = case.text(number);
        assert_eq!((&check["status"], &check["failure"]), (&other["status"], &other["failure"]), "{text}");
        if check["status"] == "holds" {
            holding += 1;
            assert!(!(0..case.initial).any(|start| case.has_short_counterexample(start, &[])), "{text}");
        } else {
            assert!(check["status"] == "fails" && case.is_broken_by(&check["failure"]["trace"]), "{text}{check}");
        }
    }
    assert!((CASES / 5..CASES * 4 / 5).contains(&holding), "{holding} hold, so the cases are one-sided");
}

#[test]
fn a_path_of_a_million_steps_needs_no_stack() {
    let spec = "shared system Ring { var x:ℕ[999999]; ltl[fairness] □◇⟦x = 0⟧; ltl ¬□◇⟦x = 1⟧ ∨ □◇⟦x = 2⟧;
                action turn() fairness weak; { x ≔ (x+1) % 1000000; } }";
    let check = &checks(spec, &[])[0];
    assert_eq!((&check["status"], &check["depth"]), (&json!("holds"), &json!(999_999)));
}

#[test]
fn hints_name_the_fairness_that_is_missing() {
    let hints = |clause: &str, go: &str| {
        let spec = format!(
            "shared system S {{ var on:Bool; var done:Bool; {clause}; action {go} action flip() {{ on ≔ ¬on; }} }}"
        );
        checks(&spec, &[])[0]["failure"]["hints"][0].as_str().unwrap_or_default().to_owned()
    };
    let stays = "stays enabled in the loop and is never taken; to rule out such runs,";
    assert_eq!(
        hints("ltl ◇⟦done⟧", "go() { done ≔ ⊤; }"),
        format!("`go` {stays} give the action `fairness weak;` and write `ltl[fairness]`")
    );
    assert_eq!(
        hints("ltl ◇⟦done⟧", "go() fairness weak; { done ≔ ⊤; }"),
        format!("`go` {stays} write `ltl[fairness]`")
    );
    assert!(
        hints("ltl[fairness] ◇⟦done⟧", "go() with on; fairness weak; { done ≔ ⊤; }").ends_with("`fairness strong;`")
    );
    assert!(
        hints("ltl[fairness] ◇⟦done⟧", "go(b:Bool) fairness weak; { done ≔ b; on ≔ ¬on; }")
            .contains("`fairness weak_all;`")
    );
    assert_eq!(hints("ltl □⟦¬on⟧", "go() { done ≔ ⊤; }"), "");
}

#[test]
fn limits_leave_a_clause_incomplete() {
    let system = |clause: &str| {
        format!("shared system S {{ var x:ℕ[39999]; ltl {clause}; action go(d:ℕ[3]) {{ x ≔ (4⋅x+d) % 40000; }} }}")
    };
    let many_choices = system("∃i:ℕ[19]. (○◇⟦x = i⟧ ∧ ○◇⟦x = i+20⟧)");
    assert!(checks(&many_choices, &[])[0]["cutoff"]["message"].as_str().unwrap().contains("automaton"));
    let many_atoms = system("∀i:ℕ[9999]. ◇⟦x ≠ i⟧");
    let check = &checks(&many_atoms, &["--memory", "64M"])[0];
    assert_eq!((&check["cutoff"]["kind"], &check["states"]), (&json!("memory"), &json!(40_000)));
}

#[test]
fn hundreds_of_fair_instances_leave_the_automaton_alone() {
    let spec = "type Id = ℕ[299];
        shared system Turns { var last:Id; var free:Bool;
          ltl[fairness] ∀i:Id with i < 3. □◇⟦last = i⟧;
          ltl[fairness] ◇□⟦last ≠ 7⟧;
          action take(i:Id) with free; fairness strong_all; { last ≔ i; free ≔ ⊥; }
          action give() with ¬free; { last ≔ 0; free ≔ ⊤; } }";
    let failure = &checks(spec, &[])[0]["failure"];
    // A fair loop takes each instance, in 600 steps. The way into it may add a round.
    assert_eq!(failure["line"], 4);
    assert!((600..=602).contains(&failure["length"].as_u64().unwrap()), "{}", failure["length"]);
}

#[test]
fn an_error_in_an_atom_is_that_of_the_least_state() {
    let spec = "shared system S { var x:ℕ[9]; ltl □⟦1/(x%2-1) < 9⟧; action go(d:ℕ[4]) with x = 0; { x ≔ 9-2⋅d; } }";
    let failure = &checks(spec, &[])[0]["failure"];
    assert_eq!((&failure["kind"], &failure["trace"]["steps"][1]["state"]), (&json!("arithmetic"), &json!({"x": 1})));
}
