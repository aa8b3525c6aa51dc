//! Asks one contract its questions, and gives its check a verdict.

use super::contract::{Contract, is_false_claim};
use super::results::{Results, Undefined};
use super::unbreakable::{unbreakable, unbreakable_postconditions};
use crate::base::control::{Control, Cutoff};
use crate::base::sort;
use crate::check::{Context, Request, operation};
use crate::eval::{Choices, Evaluator, Outcome, Stop, brief};
use crate::model::{Clause, FailureKind, Model, OperationId};
use crate::source::{Code, Diagnostic, Span};
use crate::verdict::{Answer, Check, Engine, Failure, Fault, Named, Question, Validation, Verdict, Witness};

/// Those that an early input is likely to decide come first, so that a timeout leaves few open.
const ORDER: [Question; 6] = {
    use Question::*;
    [Satisfiable, SometimesFalse, Restrictive, AlwaysFalse, Solvable, Unique]
};

/// With so many pairs of an input and a result no enumeration ends, so each question gets only a few steps.
const HOPELESS: u128 = 10u128.pow(16);
const STEPS_WHEN_HOPELESS: u64 = 1 << 22;

/// `extended` is the context's model, to which the questions are added.
pub fn validate(
    context: Context,
    extended: &mut Model,
    id: OperationId,
    with_table: bool,
    listed: Check,
    diagnostics: &mut Vec<Diagnostic>,
) -> Check {
    let operation = context.model.operation(id);
    let contract = Contract::add(extended, operation);
    let types = operation.parameters().iter().map(|parameter| &parameter.ty).chain([contract.result_type()]);
    // A subtype counts as its base, which need not be listed.
    let pairs = context.evaluator(Choices::First).size_of_all(types.map(|ty| ty.base()));
    let mut validator = Validator {
        context,
        is_hopeless: pairs.is_ok_and(|pairs| pairs >= HOPELESS),
        chooses: extended.effects(contract.postcondition).chooses,
        model: extended,
        contract,
        undefined: None,
        example: None,
        engine: context.request.engine,
    };
    let mut validation = Validation::default();
    let error = validator.ask_all(&mut validation.answers).err();
    if with_table && error.is_none() && validation.answer(Question::Satisfiable) != Some(false) {
        let control = validator.control();
        let mut table = validator.results(&control).table();
        table.cutoff = table.cutoff.map(|cutoff| validator.reason(cutoff));
        validation.table = Some(table);
    }
    sort::by_key(&mut validation.answers, |answer| answer.question);
    let verdict = error.map_or_else(|| validator.verdict(&validation), Verdict::Fails);

    diagnostics.extend(validator.undefined.map(|undefined| undefined_warning(&operation.name, undefined)));
    if validation.answer(Question::Satisfiable) == Some(true) {
        let mut warnings = unbreakable_postconditions(context, operation);
        if warnings.is_empty() && validation.answer(Question::SometimesFalse) == Some(false) {
            warnings.extend(span_of(&operation.ensures).map(|span| unbreakable(operation, span)));
        }
        diagnostics.extend(warnings);
    }
    Check { verdict, engine: validator.engine, validation: Some(validation), ..listed }
}

struct Validator<'v> {
    context: Context<'v>,
    model: &'v mut Model,
    contract: Contract<'v>,
    is_hopeless: bool,
    /// Whether the postcondition may choose.
    chooses: bool,
    undefined: Option<Undefined>,
    /// The first input that meets the precondition.
    example: Option<Named>,
    /// The one that decided the last question.
    engine: Engine,
}

/// Why a question has no answer.
enum Unanswered {
    Open(Cutoff),
    /// The precondition, or the condition of a type, has a run-time error.
    Error(Box<Failure>),
}

impl From<Stop> for Unanswered {
    fn from(stop: Stop) -> Self {
        match stop {
            Stop::Cut(cutoff) => Self::Open(*cutoff),
            Stop::Fault(fault) => Self::Error(Box::new((*fault).into())),
            Stop::NoOutcome => unreachable!("the evaluator ends such a branch itself"),
        }
    }
}

impl Validator<'_> {
    fn ask_all(&mut self, answers: &mut Vec<Answer>) -> Result<(), Box<Failure>> {
        let has_ensures = !self.contract.operation.ensures.is_empty();
        for question in ORDER.into_iter().filter(|question| has_ensures || !question.is_about_results()) {
            let (is_yes, witness) = match self.ask(question) {
                Ok((is_yes, witness)) => (Ok(is_yes), witness),
                Err(Unanswered::Open(cutoff)) => (Err(self.reason(cutoff)), None),
                Err(Unanswered::Error(failure)) => return Err(failure),
            };
            let has_no_input = question == Question::Satisfiable && is_yes == Ok(false);
            answers.push(Answer { question, is_yes, witness });
            if has_no_input {
                break;
            }
        }
        Ok(())
    }

    fn ask(&mut self, question: Question) -> Result<(bool, Option<Witness>), Unanswered> {
        if question == Question::Restrictive && self.contract.operation.requires.is_empty() {
            return Ok((false, None));
        }
        let Some(inputs) = self.deciding_input(question)? else {
            // An example is an extra, so the answer stands without one.
            let example = self.example.clone().filter(|_| question.is_universal());
            let example = example.and_then(|inputs| self.witness(question, true, inputs).ok());
            return Ok((question.is_universal(), example));
        };
        if question == Question::Satisfiable {
            self.example = Some(inputs.clone());
        }
        let is_yes = !question.is_universal();
        Ok((is_yes, Some(self.witness(question, is_yes, inputs)?)))
    }

    /// The first input that breaks the question's claim.
    fn deciding_input(&mut self, question: Question) -> Result<Option<Named>, Unanswered> {
        let is_guarded = self.chooses || self.undefined.is_some();
        let id = self.contract.add_question(self.model, question, is_guarded);
        let (control, request) = (self.control(), self.context.request);
        // Only the evaluator counts its steps, and only one thread does so alike each time.
        let counting = self.is_hopeless.then(|| Request { engine: Engine::Tree, threads: Some(1), ..request.clone() });
        let request = counting.as_ref().unwrap_or(request);
        let context = Context { model: self.model, control: &control, request, ..self.context };
        let check = operation::decide(context, id);
        self.engine = check.engine;
        let mut failure = match check.verdict {
            Verdict::Holds => return Ok(None),
            Verdict::Fails(failure) => failure,
            Verdict::Incomplete(cutoff) => return Err(Unanswered::Open(cutoff)),
            Verdict::Skipped => unreachable!("the check has run"),
        };
        // The command would call the operation, and not the question.
        failure.reproduce = None;
        let Some(inputs) = &failure.inputs else { return Err(Unanswered::Error(failure)) };
        if is_false_claim(&failure.fault) {
            return Ok(failure.inputs);
        }
        if question.is_about_results() && !is_guarded {
            match self.results(&self.control()).finds_undefined(inputs) {
                Ok(true) => return self.deciding_input(question),
                Err(Stop::Cut(cutoff)) => return Err(Unanswered::Open(*cutoff)),
                Ok(false) | Err(_) => {}
            }
        }
        Err(Unanswered::Error(failure))
    }

    fn witness(&mut self, question: Question, is_yes: bool, inputs: Named) -> Outcome<Witness> {
        let (admitted, rejected) = match (question, is_yes) {
            (Question::Solvable | Question::Unique, true) => (1, 0),
            (Question::Unique, false) => (2, 0),
            (Question::SometimesFalse | Question::AlwaysFalse, true) => (0, 1),
            _ => (0, 0),
        };
        self.results(&self.control()).witness(inputs, admitted, rejected)
    }

    fn results(&mut self, control: &Control) -> Results<'_> {
        let evaluator = Evaluator::new(self.model, Choices::Every, control).terse();
        Results { contract: self.contract, evaluator, undefined: &mut self.undefined }
    }

    fn control(&self) -> Control {
        let control = self.context.control;
        if self.is_hopeless { control.with_budget(STEPS_WHEN_HOPELESS) } else { control.clone() }
    }

    /// Says so where it is the steps that ran out, and not the user's time.
    fn reason(&self, cutoff: Cutoff) -> Cutoff {
        match cutoff {
            Cutoff::Timeout | Cutoff::Inconclusive(_)
                if self.is_hopeless && self.context.control.cutoff().is_none() =>
            {
                Cutoff::Limit("there are too many inputs and results to try them all; use smaller types".into())
            }
            cutoff => cutoff,
        }
    }

    fn verdict(&self, validation: &Validation) -> Verdict {
        let operation = self.contract.operation;
        for Answer { question, witness, .. } in validation.answers.iter().filter(|it| it.is_yes == Ok(false)) {
            let (kind, clauses, message, hint) = match question {
                Question::Satisfiable => (
                    FailureKind::Precondition,
                    &operation.requires,
                    "no input meets the precondition",
                    "correct the `requires`, or try other constants",
                ),
                Question::Solvable => (
                    FailureKind::Postcondition,
                    &operation.ensures,
                    "an input has no result that meets the postcondition",
                    "no body can be right: exclude that input with `requires`, weaken `ensures`, or widen the result's type",
                ),
                _ => continue,
            };
            let fault = Fault::new(kind, span_of(clauses).unwrap_or(operation.span), message);
            let inputs = witness.as_ref().map(|witness| witness.inputs.clone());
            return Verdict::Fails(Box::new(Failure { inputs, hints: vec![hint.into()], ..fault.into() }));
        }
        let open = validation.answers.iter().filter_map(|answer| answer.is_yes.as_ref().err());
        let cut = validation.table.iter().filter_map(|table| table.cutoff.as_ref());
        let worst = open.chain(cut).min_by_key(|cutoff| !matches!(cutoff, Cutoff::Bug(_)));
        worst.cloned().map_or(Verdict::Holds, Verdict::Incomplete)
    }
}

fn span_of(clauses: &[Clause]) -> Option<Span> {
    clauses.iter().map(|clause| clause.formula.span).reduce(Span::to)
}

fn undefined_warning(name: &str, Undefined { inputs, result, fault }: Undefined) -> Diagnostic {
    let values = inputs.iter().map(|(name, value)| (name.as_str(), value)).chain([("result", &result)]);
    let values: Vec<String> = values.map(|(name, value)| format!("{name} = {}", brief(value))).collect();
    let message = format!("the postcondition of `{name}` has no value for {}", values.join(", "));
    Diagnostic::warning(Code::UndefinedPostcondition, message).label(fault.span, fault.message).help(
        "such a result counts as breaking it; to say so, test the result first, as in `result < N ∧ a[result] = x`",
    )
}
