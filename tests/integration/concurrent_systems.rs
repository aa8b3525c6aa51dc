//! Seeded systems of a few processes, for `--reduce`.
//!
//! Most steps touch only what is the process's own, so there is much to leave out. The others share variables, sets and
//! queues. What is asked speaks of two processes at once, so a verdict often hangs on one order of their steps.

use crate::generator::Generator;

/// The text, and the flags to check it with.
pub fn concurrent_system(seed: u64) -> (String, Vec<String>) {
    let mut dice = Generator::new(seed);
    let (count, is_distributed, has_fairness) = (2 + dice.below(2), dice.chance(40), dice.chance(15));
    let mut writer = Writer { dice, count, is_distributed, has_fairness };
    let (kind, members) =
        if is_distributed { ("distributed", writer.components()) } else { ("shared", writer.processes()) };
    let (clauses, flags) = writer.questions();
    let declarations = format!(
        "// Generated from the seed {seed}.\nval N = {count}; type P = ℕ[N-1]; enumtype Tone = low | mid | high;\n\
         rectype(1) Note = ask(P) | tell(P, Bool);\nfun after(i:P):P = (i+1)%N;\n"
    );
    let (variables, actions) = members;
    (format!("{declarations}{kind} system S\n{{\n{variables}{clauses}{actions}}}\n"), flags)
}

const VARIABLES: &str = "var pc:Array[N,ℕ[3]]; var own:Array[N,ℕ[2]]; var up:Array[N,Bool];
var card:Array[N,Record[on:Bool, tone:Tone]]; var turn:P; var g:ℕ[2]; var n:ℕ[3] = 1; var wide:ℕ[999];
var s:Set[P]; var net:Set[Note]; var q:Seq[2,ℕ[2]]; var r:Seq[2,ℕ[2]];
pred idle(i:P) ⇔ pc[i] = 0 ∧ ¬up[i];
proc pass(i:P):() { turn ≔ after(i); }
";

/// Each is a guard and a command. `@` is the process.
const PRIVATE: [(&str, &str); 9] = [
    ("⊤", ""),
    ("⊤", ""),
    ("⊤", "own[@] ≔ (own[@]+1)%3;"),
    ("own[@] < 2", "own[@] ≔ own[@]+1;"),
    ("⊤", "own ≔ own with [@] = 0;"),
    ("⊤", "choose k:ℕ[2] with k ≠ own[@]; own[@] ≔ k;"),
    ("⊤", "card[@] ≔ card[@] with .on = ¬card[@].on;"),
    ("⊤", "match card[@].tone with { low -> card[@].tone ≔ high; _ -> card[@].tone ≔ mid; }"),
    ("⊤", "while own[@] > 0 do own[@] ≔ own[@]-1;"),
];

const PUBLIC: [(&str, &str); 42] = [
    ("⊤", "up[@] ≔ ⊤;"),
    ("⊤", "up[@] ≔ ⊥;"),
    ("¬up[after(@)]", "up[@] ≔ ⊤;"),
    ("¬up[after(@)] ∨ turn = @", ""),
    ("∀j:P with j ≠ @. pc[j] ≠ 2", ""),
    ("∃j:P. up[j]", ""),
    ("idle(after(@))", ""),
    ("(#j:P with pc[j] = 1) < 2", ""),
    ("⊤", "await g ≠ 1;"),
    ("turn = @", "pass(@);"),
    ("⊤", "up[turn] ≔ ¬up[turn];"),
    ("⊤", "g ≔ 1;"),
    ("⊤", "g ≔ own[@];"),
    ("g = 0", "g ≔ 2;"),
    ("⊤", "own[@] ≔ g;"),
    ("⊤", "if g > 0 then own[@] ≔ 1; else up[@] ≔ ⊤;"),
    ("g = 0 ∨ 2/(2-g) > 0", ""),
    ("n < 3", "n ≔ n+1;"),
    ("n > 0", "n ≔ n-1;"),
    ("⊤", "n ≔ n+1;"),
    ("⊤", "n ≔ n-1;"),
    ("⊤", "n ≔ n+1; await up[@];"),
    ("wide < 2", "wide ≔ wide+1;"),
    ("wide > 0", "wide ≔ wide-1;"),
    ("⊤", "s ≔ s ∪ {@};"),
    ("⊤", "s ≔ s \\ {after(@)};"),
    ("@ ∈ s", "s ≔ s \\ {@};"),
    ("|s| < 2", ""),
    ("⊤", "choose j∈s; own[j] ≔ 2;"),
    ("⊤", "for j:P with up[j] do g ≔ j;"),
    ("⊤", "net ≔ net ∪ {tell(after(@), up[@])};"),
    ("∃m∈net. m = tell(@, ⊥)", "net ≔ net \\ {tell(@, ⊥)};"),
    ("|q| < 2", "q ≔ q ++ [own[@]];"),
    ("⊤", "q ≔ q ++ [@];"),
    ("|q| > 0", "own[@] ≔ q[0]; q ≔ q[1..];"),
    ("|q| > 0 ∧ q[0] = 0", "q ≔ q[1..];"),
    ("⊤", "q ≔ q[1..];"),
    ("|q| > 0", "r ≔ r ++ [q[0]]; q ≔ q[1..];"),
    ("|r| > 0", "own[@] ≔ r[0]; r ≔ r[1..];"),
    ("|q| = 0", ""),
    ("⊤", "val before = own; own[@] ≔ 1; g ≔ before[after(@)];"),
    ("⊤", "assert pc[after(@)] ≠ 2 ∨ own[@] ≠ 1;"),
];

const OF_COMPONENTS: [&str; 5] = ["", "", "own ≔ (own+1)%3;", "up ≔ ¬up;", "choose k:ℕ[1]; own ≔ k;"];

const OF_RECEIVERS: [&str; 10] = [
    "own ≔ v;",
    "up ≔ own = v;",
    "if v > 0 then send C[after(this)].take(v-1);",
    "if v > 0 then send C[after(this)].take(v-1); else up ≔ ⊤;",
    "send C[after(this)].take(v);",
    "if ¬up then { up ≔ ⊤; send C[after(this)].take(v); }",
    "if v ≠ own then send Hub.ask(this);",
    "if v = 1 then send C[own%N].take(0);",
    "if v = 0 then send Hub.ring(); else own ≔ v;",
    "if v > 0 then { send C[after(this)].take(0); await own ≠ 1; }",
];

struct Writer {
    dice: Generator,
    count: u64,
    is_distributed: bool,
    has_fairness: bool,
}

impl Writer {
    fn fairness(&mut self) -> String {
        let kind = self.dice.pick(&["weak", "weak_all", "strong", "strong_all"]);
        if self.has_fairness && self.dice.chance(70) { format!(" fairness {kind};") } else { String::new() }
    }

    /// Mostly the next one, but it may go back.
    fn target(&mut self, from: u64) -> u64 {
        if from == 3 || self.dice.chance(8) { self.dice.below(from + 1) } else { from + 1 }
    }

    fn processes(&mut self) -> (String, String) {
        // A few kinds of shared step, so that they meet.
        let first = self.dice.below(PUBLIC.len() as u64) as usize;
        let mut public = Vec::from_iter((0..5).map(|step| PUBLIC[(first + step) % PUBLIC.len()]));
        public.push(self.dice.pick(&PUBLIC));
        let processes = match self.dice.chance(35) {
            true => vec![("i:P", "i".to_owned())],
            false => (0..self.count).map(|process| ("", process.to_string())).collect(),
        };
        let mut actions = String::new();
        for (parameter, process) in processes {
            let (is_one_action, mut cases) = (self.dice.chance(25), Vec::new());
            for from in 0..3 + u64::from(self.dice.chance(30)) {
                let (guard, command) =
                    if self.dice.chance(55) { self.dice.pick(&PRIVATE) } else { self.dice.pick(&public) };
                let command = format!("{command} pc[@] ≔ {};", self.target(from));
                let guard = match self.dice.chance(85) {
                    _ if is_one_action => {
                        cases.push(format!("if pc[@] = {from} then {{ await {guard}; {command} }} else "));
                        continue;
                    }
                    true => format!("pc[@] = {from} ∧ ({guard})"),
                    false => format!("({guard}) ∧ pc[@] = {from}"),
                };
                let (name, fairness) = (self.dice.fresh("a"), self.fairness());
                actions += &format!("action {name}({parameter}) with {guard};{fairness} {{ {command} }}\n");
            }
            if is_one_action {
                actions += &format!("action {}({parameter}) {{ {} await ⊥; }}\n", self.dice.fresh("a"), cases.concat());
            }
            actions = actions.replace('@', &process);
        }
        (VARIABLES.to_owned(), actions)
    }

    fn components(&mut self) -> (String, String) {
        let (mut actions, mut sends) = (String::new(), 0);
        for from in 0..2 + self.dice.below(2) {
            let send = self.dice.pick(&[
                "send C[after(this)].take(2);",
                "send C[after(this)].take(own);",
                "if this = 0 then send C[1].take(2);",
                "if this = 0 then send C[this].take(1);",
                "send Hub.ask(this);",
                "send Hub.ring();",
            ]);
            let is_sending = sends < 2 && self.dice.chance(45);
            sends += u64::from(is_sending);
            let command = if is_sending { send } else { self.dice.pick(&OF_COMPONENTS) };
            let (name, fairness, to) = (self.dice.fresh("a"), self.fairness(), self.target(from));
            actions += &format!("action {name}() with pc = {from};{fairness} {{ {command} pc ≔ {to}; }}\n");
        }
        let [room, hub_room] = [(); 2].map(|()| 1 + self.dice.below(4));
        let guard = self.dice.pick(&["⊤", "⊤", "pc > 0", "pc ≠ 1", "v ≠ own ∨ pc > 1"]);
        let (command, fairness) = (self.dice.pick(&OF_RECEIVERS), self.fairness());
        let answer =
            self.dice.pick(&["last ≔ from;", "send C[from].take(0);", "send C[last].take(0); last ≔ from;", ""]);
        let components = format!(
            "component C[N]\n{{\nvar pc:ℕ[3]; var own:ℕ[2]; var up:Bool;\n{actions}\
             action[{room}] take(v:ℕ[2]) with {guard};{fairness} {{ {command} }}\n}}\n\
             component Hub\n{{\nvar last:P; var rung:Bool;\naction[{hub_room}] ask(from:P) {{ {answer} }}\n\
             action[{hub_room}] ring() {{ rung ≔ ¬rung; }}\n}}\n"
        );
        (String::new(), components)
    }

    /// Of one process, or of what they share.
    fn atom(&mut self, process: u64) -> String {
        let (step, value) = (self.dice.below(4), self.dice.below(3));
        let of = |name: &str| match self.is_distributed {
            true => format!("C[{process}].{name}"),
            false => format!("{name}[{process}]"),
        };
        let shared: &[&str] = match self.is_distributed {
            true => &["Hub.last = 1", "Hub.rung", "(∑i:P. C[i].own) = 3"],
            false => {
                &["g = 1", "n = 2", "wide = 1", "0 ∈ s", "|q| = 1", "card[0].on", "g+n = 3", "(#j:P with up[j]) = 1"]
            }
        };
        match self.dice.below(8) {
            0..=3 => format!("{} = {step}", of("pc")),
            4 | 5 => format!("{} = {value}", of("own")),
            6 => of("up"),
            _ => self.dice.pick(shared).to_owned(),
        }
    }

    fn situation(&mut self) -> String {
        let first = self.dice.below(self.count);
        let atoms = (0..2 + self.dice.below(3)).map(|turn| self.atom((first + turn) % self.count));
        atoms.collect::<Vec<_>>().join(" ∧ ")
    }

    fn questions(&mut self) -> (String, Vec<String>) {
        let (mut clauses, mut flags) = (String::new(), Vec::new());
        match self.dice.below(10) {
            0..=2 => clauses += &format!("invariant ¬({});\n", self.situation()),
            3 | 4 => flags = vec!["--find".into(), self.situation()],
            5..=7 => {
                let formula =
                    self.dice.pick(&["◇A", "□¬(A ∧ B)", "A ↝ B", "¬A U B", "□◇A", "◇□A", "¬B W A", "□(A ⇒ ○A)"]);
                let [first, second] = [0, 1].map(|process| format!("⟦{}⟧", self.atom(process)));
                let formula: String = formula
                    .chars()
                    .map(|sign| match sign {
                        'A' => first.clone(),
                        'B' => second.clone(),
                        other => other.into(),
                    })
                    .collect();
                clauses += &format!("ltl{} {formula};\n", if self.dice.chance(40) { "[fairness]" } else { "" });
            }
            8 => flags.push("--deadlock".into()),
            _ => {}
        }
        if self.dice.chance(12) {
            clauses += &format!("constraint ¬({} ∧ {});\n", self.atom(0), self.atom(1));
        }
        if !self.is_distributed && self.dice.chance(15) {
            let clause = self.dice.pick(&[
                "∀i:P. pc[i] ≥ old_pc[i]",
                "pc[0] = old_pc[0] ∨ pc[1] ≠ 2 ∨ own[1] ≠ 1",
                "n ≥ old_n",
                "pc[1] ≠ old_pc[1] ⇒ ¬up[0]",
                "pc[0] ≠ 1 ∨ own[0] ≠ 1 ∨ old_pc[0] = 0",
            ]);
            clauses += &format!("transition {clause};\n");
        }
        (clauses, flags)
    }
}
