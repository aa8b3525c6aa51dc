//! Operations and their contracts.

use super::types::{Ty, list};
use super::{Cost, Generator, Operation};

impl Generator {
    pub fn operation(&mut self) {
        self.cost = Cost::NONE;
        let (count, name) = (self.pick(&[0, 1, 2, 2, 3, 3]), self.fresh("op"));
        let mut parameters = self.small_types(count, 40);
        let word = self.pick(&["fun", "fun", "pred", "theorem", "proc", "proc", "proc"]);
        let result = if matches!(word, "fun" | "proc") { self.any_type() } else { Ty::Bool };
        let recursive = word == "fun" && self.chance(50);
        if recursive {
            parameters.truncate(1);
            parameters.push(Ty::Int(0, 3));
        }
        let text = self.nested(if recursive { 4 } else { 1 }, |inner| {
            let (head, names) = inner.parameters(&parameters);
            let contract = inner.contract(&result);
            match word {
                "fun" if recursive => {
                    format!("fun {name}({head}):{result}\n{contract}{}", inner.recursion(&name, &names, &result))
                }
                "fun" => format!("fun {name}({head}):{result}\n{contract}= {};", inner.expr(&result, 3)),
                "pred" => format!("pred {name}({head})\n{contract}⇔ {};", inner.formula(3)),
                "theorem" => format!("theorem {name}({head})\n{contract}⇔ {};", inner.claim(3)),
                _ => format!("proc {name}({head}):{result}\n{contract}{}", inner.procedure(&result)),
            }
        });
        self.line(&text);
        let operation = Operation { name, parameters, result, cost: self.cost };
        self.observer(&operation);
        self.operations.push(operation);
    }

    /// Declares them, and gives their list and their names.
    pub fn parameters(&mut self, types: &[Ty]) -> (String, Vec<String>) {
        let names: Vec<String> = types.iter().map(|ty| self.declare("p", ty, false)).collect();
        (list(names.iter().zip(types).map(|(name, ty)| format!("{name}:{ty}"))), names)
    }

    fn contract(&mut self, result: &Ty) -> String {
        let requires = if self.chance(50) { format!("requires {};\n", self.claim(2)) } else { String::new() };
        self.nested(1, |inner| {
            inner.name("result", result, false);
            format!("{requires}ensures {};\n", inner.claim(2))
        })
    }

    /// The last parameter counts down.
    fn recursion(&mut self, name: &str, parameters: &[String], result: &Ty) -> String {
        let (counter, others) = parameters.split_last().expect("a recursive function has a counter");
        let measure = if (0..4).any(|_| self.risky()) { self.integer(1) } else { counter.clone() };
        let arguments = list(others.iter().cloned().chain([format!("{counter}-1")]));
        let base = self.expr(result, 1);
        let before = self.declare("r", result, false);
        let step = self.expr(result, 2);
        format!(
            "decreases {measure};\n= if {counter} = 0 then {base}\nelse let {before} = {name}({arguments}) in {step};"
        )
    }

    fn procedure(&mut self, result: &Ty) -> String {
        let start = self.variable_of("v", result);
        let name = self.scope.last().expect("a variable was just declared").name.clone();
        let commands = self.commands(2) + &self.commands(1);
        let value = if self.chance(70) { name } else { self.expr(result, 2) };
        format!("{{\n{start}\n{commands}return {value};\n}}")
    }

    /// A check whose count of admitted inputs depends on the operation's results.
    fn observer(&mut self, operation: &Operation) {
        let Operation { name, parameters, result, cost } = operation;
        let (head, names) = self.nested(1, |inner| inner.parameters(parameters));
        let (digest, modulus) = (self.digest("seen", result), self.between(2, 3));
        let call = format!("{name}({})", list(names));
        self.line(&format!("theorem {name}Seen({head})\nrequires let seen = {call} in {digest}%{modulus} = 0;\n⇔ ⊤;"));
        if cost.steps < 50 && self.chance(15) {
            self.line(&format!("theorem {name}Passes ⇔ check {name};"));
        }
    }
}
