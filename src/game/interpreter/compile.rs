//! From rules to clauses. The shape of a call says which variables are bound at each point, so no step has to ask.

use std::ops::Range;
use std::sync::Arc;

use super::clause::{Action, Callee, Clause, Code, Reading, Register, Registers, Step};
use super::order::Body;
use super::program::{Indexed, Program, Source};
use super::rows::{Places, padded};
use super::shape::{Leaves, Shape};
use crate::game::rules::{Atom, Builtin, Origin, Pattern, Rules, Test};
use crate::game::term::{Term, Terms};

impl Program {
    /// The code of a procedure that reads rules, which is compiled if need be.
    #[cold]
    pub fn code(&mut self, rules: &Rules, terms: &Terms, procedure: usize) -> Arc<Code> {
        if let Some(Some(code)) = self.codes.get(procedure) {
            return Arc::clone(code);
        }
        let relation = self.procedures[procedure].relation().expect("an index has no code");
        let first = self.registers.len();
        let inputs = first..first + padded(self.procedures[procedure].shape.count(&Shape::Input));
        self.registers.resize(inputs.end, Term::HOLE);
        let mut numbers = rules.relations[relation].rules.clone();
        if rules.is_plain(relation) {
            // A recursive rule then has answers to start from, which saves a round.
            crate::base::sort::by_key(&mut numbers, |&rule| rules.is_recursive(&rules.rules[rule]));
        }
        let mut clauses = Vec::new();
        if !rules.relations[relation].facts.is_empty() {
            clauses.push(Compiler::new(self, rules, terms, procedure, &inputs).facts());
        }
        clauses.extend(numbers.into_iter().filter_map(|rule| self.clause(rules, terms, procedure, &inputs, rule)));
        let opens = rules.relations[relation].is_pure && rules.relations[relation].opens_deep_calls;
        let when_deep = opens.then(|| Compiler::new(self, rules, terms, procedure, &inputs).open_call_filter());
        let span = rules.rules[rules.relations[relation].rules[0]].span;
        let code = Arc::new(Code { inputs, clauses, when_deep, span });
        self.set_code(procedure, Some(Arc::clone(&code)));
        code
    }

    /// There is none if the rule's head cannot have the procedure's shape.
    pub fn clause(
        &mut self,
        rules: &Rules,
        terms: &Terms,
        procedure: usize,
        inputs: &Range<usize>,
        rule: usize,
    ) -> Option<Arc<Clause>> {
        Compiler::new(self, rules, terms, procedure, inputs).rule(rule)
    }
}

/// The life of one of a clause's registers.
struct Life {
    /// The steps from the one after that which sets it, to the last that reads it.
    steps: Range<usize>,
    /// The latest step that gives one value after another, and on which this one's value depends.
    choice: Option<usize>,
}

/// A [`Callee`] whose inputs are still a plain list.
struct Site {
    procedure: usize,
    inputs: Registers,
    is_recursive: bool,
}

impl From<Site> for Callee {
    fn from(Site { procedure, inputs, is_recursive }: Site) -> Self {
        Self { procedure, inputs: Places::new(&inputs), is_recursive }
    }
}

struct Compiler<'a> {
    program: &'a mut Program,
    rules: &'a Rules,
    terms: &'a Terms,
    procedure: usize,
    relation: usize,
    shape: Shape,
    inputs: Range<usize>,
    /// The register of each variable that is bound by now.
    homes: Vec<Option<Register>>,
    actions: Vec<Action>,
    first_register: usize,
    lives: Vec<Life>,
}

impl<'a> Compiler<'a> {
    fn new(program: &'a mut Program, rules: &'a Rules, terms: &'a Terms, number: usize, inputs: &Range<usize>) -> Self {
        let procedure = &program.procedures[number];
        let mut compiler = Self {
            rules,
            terms,
            procedure: number,
            relation: procedure.relation().expect("an index has no clauses"),
            shape: procedure.shape.clone(),
            inputs: inputs.clone(),
            homes: Vec::new(),
            actions: Vec::new(),
            first_register: program.registers.len(),
            lives: Vec::new(),
            program,
        };
        // The first register is for the number of the table.
        compiler.registers(1, None);
        compiler
    }

    fn facts(mut self) -> Arc<Clause> {
        let source = Source::Index(Indexed::Facts(self.relation));
        let procedure = self.program.procedure(self.rules, source, self.shape.clone());
        let callee = Site { procedure, inputs: self.input_registers().collect(), is_recursive: false };
        let outputs = self.answers(callee, self.shape.count(&Shape::Output));
        self.finish(outputs.collect(), None)
    }

    fn open_call_filter(mut self) -> Arc<Clause> {
        let procedure = self.program.procedure(self.rules, Source::Rules(self.relation), Shape::Output);
        let atom = self.answers(Site { procedure, inputs: Registers::default(), is_recursive: true }, 1).start;
        let mut outputs = Vec::new();
        self.take_apart(atom, &self.shape.clone(), &mut self.input_registers(), &mut outputs);
        self.finish(outputs, None)
    }

    fn rule(mut self, number: usize) -> Option<Arc<Clause>> {
        let (rule, shape) = (&self.rules.rules[number], self.shape.clone());
        self.homes = vec![None; rule.variables.len()];
        if !self.enter(&rule.head, &shape, &mut self.input_registers()) {
            self.program.registers.truncate(self.first_register);
            return None;
        }
        let bound: Vec<bool> = self.homes.iter().map(Option::is_some).collect();
        let tuned = self.program.orders.get(&(self.procedure, number)).cloned();
        let written: Vec<usize> = (0..rule.body.len()).collect();
        let order = tuned.unwrap_or_else(|| {
            Body::new(self.rules, self.terms, rule, &bound).order(self.program.guess, &[], &written)
        });
        let mut mentions = vec![0; rule.variables.len()];
        let needs_head = self.has_outputs() || shape.arguments().iter().any(|part| matches!(part, Shape::Compound(..)));
        let in_head = if needs_head { rule.head.variables() } else { Vec::new() };
        let in_body = rule.body.iter().flat_map(|literal| literal.test.variables());
        in_body.chain(in_head).for_each(|variable| mentions[variable] += 1);
        order.iter().for_each(|&literal| self.literal(&rule.body[literal].test, &mentions));
        let mut outputs = Vec::new();
        if needs_head {
            self.leave(&rule.head, &shape, &mut self.input_registers(), &mut outputs);
        }
        Some(self.finish(outputs, Some(Reading { rule: number, bound, order })))
    }

    /// Matches the head with the inputs, and says whether it can match at all.
    fn enter(&mut self, head: &Pattern, shape: &Shape, inputs: &mut Range<Register>) -> bool {
        match (shape, head.signature(self.terms)) {
            (Shape::Input, _) => self.unify(head, take(inputs)),
            (Shape::Compound(functor, parts), Some(signature)) => {
                return (signature.name, signature.arity) == (*functor, Some(parts.len()))
                    && (head.arguments(self.terms).iter().zip(parts))
                        .all(|(head, part)| self.enter(head, part, inputs));
            }
            // A variable is bound only to a ground term. `leave` compares it with the parts that the call has given.
            _ => inputs.start += shape.count(&Shape::Input) as Register,
        }
        true
    }

    /// Makes the outputs from the head.
    fn leave(&mut self, head: &Pattern, shape: &Shape, inputs: &mut Range<Register>, outputs: &mut Vec<Register>) {
        match (shape, head) {
            (Shape::Input, _) => inputs.start += 1,
            (Shape::Output, _) | (_, Pattern::Variable(_)) => {
                let value = self.value(head);
                self.take_apart(value, shape, inputs, outputs);
            }
            (Shape::Compound(_, parts), _) => {
                let heads = head.arguments(self.terms);
                heads.iter().zip(parts).for_each(|(head, part)| self.leave(head, part, inputs, outputs));
            }
        }
    }

    fn take_apart(&mut self, value: Register, shape: &Shape, inputs: &mut Range<Register>, out: &mut Vec<Register>) {
        match shape {
            Shape::Input => self.equal(value, take(inputs)),
            Shape::Output => out.push(value),
            Shape::Compound(functor, parts) => {
                let arguments = self.split(value, *functor, parts.len());
                arguments.zip(parts).for_each(|(argument, part)| self.take_apart(argument, part, inputs, out));
            }
        }
    }

    /// `mentions` says how often each variable occurs in what the clause reads.
    fn literal(&mut self, test: &Test, mentions: &[usize]) {
        match test {
            Test::Holds(atom) | Test::Lacks(atom) if atom.origin == Origin::State && self.is_bound(&atom.pattern) => {
                self.is_true(&atom.pattern, matches!(test, Test::Holds(_)));
            }
            Test::Holds(atom) => {
                let is_unread = |part: &Pattern| matches!(part, Pattern::Variable(it) if mentions[*it] == 1);
                let (callee, outputs) = self.callee(atom, &|outputs| outputs.iter().all(is_unread));
                if outputs.iter().all(is_unread) {
                    return self.test(callee, true);
                }
                let values = self.answers(callee, outputs.len());
                outputs.iter().zip(values).for_each(|(output, value)| self.unify(output, value));
            }
            Test::Lacks(atom) => {
                let (callee, _) = self.callee(atom, &|_| true);
                self.test(callee, false);
            }
            Test::Gathers(gathering, atom, pattern) => {
                let (callee, _) = self.callee(atom, &|_| false);
                let result = self.results(&callee.inputs, 1).start;
                self.actions.push(Action::Gather { gathering: *gathering, callee: callee.into(), result });
                self.unify(pattern, result);
            }
            Test::Builtin(builtin, arguments) => self.builtin(*builtin, arguments),
        }
    }

    fn is_true(&mut self, fact: &Pattern, expected: bool) {
        let action = if let Pattern::Compound(functor, parts) = fact {
            let arguments = self.values(parts);
            self.read(&arguments);
            Action::IsTrueOf { functor: *functor, arguments, expected }
        } else {
            let fact = self.value(fact);
            self.read(&[fact]);
            Action::IsTrue { fact, expected }
        };
        self.actions.push(action);
    }

    fn is_bound(&self, pattern: &Pattern) -> bool {
        pattern.variables().into_iter().all(|variable| self.homes[variable].is_some())
    }

    fn builtin(&mut self, builtin: Builtin, arguments: &[Pattern]) {
        let (inputs, pattern) = builtin.split(arguments, |variable| self.homes[variable].is_some());
        let inputs = self.values(inputs);
        if let Builtin::Distinct = builtin {
            self.read(&inputs);
            return self.actions.push(Action::Differ(inputs));
        }
        let mut result = self.results(&inputs, 1).start;
        self.actions.push(Action::Apply { builtin, inputs, result });
        if let Builtin::Member = builtin {
            let rest = result;
            result = self.choices(rest, 1).start;
            self.actions.push(Action::NextMember { rest });
        }
        pattern.into_iter().for_each(|pattern| self.unify(pattern, result));
    }

    /// The call of an atom, and the patterns for its outputs. `is_test` says of those that nobody needs them.
    fn callee(&mut self, atom: &Atom, is_test: &dyn Fn(&[Pattern]) -> bool) -> (Site, Vec<Pattern>) {
        let relation = if let Origin::Relation(it) = atom.origin { Some(&self.rules.relations[it]) } else { None };
        let (shape, leaves) = match relation.is_some_and(|relation| relation.ignores_call) {
            true => (Shape::Output, Leaves { inputs: Vec::new(), outputs: vec![atom.pattern.clone()] }),
            false => Shape::of_atom(&atom.pattern, self.terms, &|part| self.is_bound(part)),
        };
        let is_recursive = relation.is_some_and(|it| it.cycle == self.rules.relations[self.relation].cycle);
        let procedure = self.program.callee(self.rules, atom.origin, shape, is_test(&leaves.outputs), !is_recursive);
        (Site { procedure, inputs: self.values(&leaves.inputs), is_recursive }, leaves.outputs)
    }

    fn test(&mut self, callee: Site, expected: bool) {
        self.read(&callee.inputs);
        self.actions.push(Action::Test { callee: callee.into(), expected });
    }

    /// The registers in which the steps that follow find the outputs of each answer in turn.
    fn answers(&mut self, callee: Site, outputs: usize) -> Range<Register> {
        let (procedure, cursor) = (callee.procedure, self.results(&callee.inputs, 2).start);
        self.actions.push(Action::Open { callee: callee.into(), cursor });
        let first = self.choices(cursor, padded(1 + outputs) - 1).start;
        self.actions.push(Action::Next { procedure, cursor });
        first..first + outputs as Register
    }

    /// Binds the free variables of the pattern to the parts of `value`, and compares the other parts.
    fn unify(&mut self, pattern: &Pattern, value: Register) {
        match pattern {
            Pattern::Variable(variable) if self.homes[*variable].is_none() => self.homes[*variable] = Some(value),
            Pattern::Compound(functor, parts) => {
                self.split(value, *functor, parts.len()).zip(parts).for_each(|(value, part)| self.unify(part, value));
            }
            _ => {
                let known = self.value(pattern);
                self.equal(known, value);
            }
        }
    }

    fn equal(&mut self, left: Register, right: Register) {
        if left != right {
            self.read(&[left, right]);
            self.actions.push(Action::Equal(left, right));
        }
    }

    fn split(&mut self, compound: Register, functor: Term, arity: usize) -> Range<Register> {
        let arguments = self.results(&[compound], arity);
        self.actions.push(Action::Split { compound, functor, arity, first: arguments.start });
        arguments
    }

    fn values(&mut self, patterns: &[Pattern]) -> Registers {
        patterns.iter().map(|pattern| self.value(pattern)).collect()
    }

    fn value(&mut self, pattern: &Pattern) -> Register {
        match pattern {
            Pattern::Variable(variable) => self.homes[*variable].unwrap_or_else(|| {
                self.actions.push(Action::Unbound);
                self.registers(1, None).start
            }),
            Pattern::Ground(term) => {
                let constant = self.registers(1, None).start;
                self.program.registers[constant as usize] = *term;
                constant
            }
            Pattern::Compound(functor, parts) => {
                let arguments = self.values(parts);
                let result = self.results(&arguments, 1).start;
                self.actions.push(Action::Build { functor: *functor, arguments, result });
                result
            }
        }
    }

    /// Notes that the coming step reads these registers, and gives the latest choice on which they depend.
    fn read(&mut self, registers: &[Register]) -> Option<usize> {
        let own = registers.iter().filter_map(|&register| (register as usize).checked_sub(self.first_register));
        own.fold(None, |latest, at| {
            self.lives[at].steps.end = self.actions.len() + 1;
            latest.max(self.lives[at].choice)
        })
    }

    /// Registers for what the coming step computes from `sources`.
    fn results(&mut self, sources: &[Register], count: usize) -> Range<Register> {
        let choice = self.read(sources);
        self.registers(count, choice)
    }

    /// Registers that the coming step sets anew each time that it moves `cursor` on.
    fn choices(&mut self, cursor: Register, count: usize) -> Range<Register> {
        self.read(&[cursor]);
        self.registers(count, Some(self.actions.len()))
    }

    fn registers(&mut self, count: usize, choice: Option<usize>) -> Range<Register> {
        let (first, next_step) = (self.program.registers.len(), self.actions.len() + 1);
        self.program.registers.resize(first + count, Term::HOLE);
        self.lives.extend((0..count).map(|_| Life { steps: next_step..next_step, choice }));
        first as Register..(first + count) as Register
    }

    fn input_registers(&self) -> Range<Register> {
        self.inputs.start as Register..(self.inputs.start + self.shape.count(&Shape::Input)) as Register
    }

    fn has_outputs(&self) -> bool {
        self.program.procedures[self.procedure].tables.has_outputs()
    }

    fn finish(mut self, mut outputs: Vec<Register>, reading: Option<Reading>) -> Arc<Clause> {
        outputs.retain(|_| self.has_outputs());
        outputs.insert(0, self.first_register as Register);
        self.read(&outputs);
        self.actions.push(Action::Conclude(Places::new(&outputs)));
        self.program.registers.resize(self.first_register + padded(self.lives.len()), Term::HOLE);
        let mut retries = vec![None; self.actions.len()];
        for Life { steps, choice } in self.lives {
            retries[steps].iter_mut().for_each(|retry| *retry = choice.max(*retry));
        }
        let step = |(action, retry): (Action, Option<usize>)| Step { action, retry: retry.unwrap_or(usize::MAX) };
        let rule = reading.as_ref().map_or(self.rules.relations[self.relation].rules[0], |reading| reading.rule);
        Arc::new(Clause {
            steps: self.actions.into_iter().zip(retries).map(step).collect(),
            registers: [self.inputs, self.first_register..self.program.registers.len()],
            span: self.rules.rules[rule].span,
            reading,
        })
    }
}

fn take(registers: &mut Range<Register>) -> Register {
    registers.start += 1;
    registers.start - 1
}
