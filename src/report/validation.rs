//! The answers of `validate` in words, the same on a terminal and on a page, and as JSON.

use serde_json::{Value as Json, json};

use super::json::{cutoff, named};
use super::values::Notation;
use super::words;
use crate::verdict::{Answer, Named, Question, ResultRow, Status, Validation, Witness, to_json};

pub fn question(question: Question) -> &'static str {
    match question {
        Question::Satisfiable => "Is the precondition satisfiable?",
        Question::Restrictive => "Is it false for some input?",
        Question::Solvable => "Has each input a result that meets the postcondition?",
        Question::SometimesFalse => "Has some input a result that breaks it?",
        Question::AlwaysFalse => "Has each input a result that breaks it?",
        Question::Unique => "Is the result unique?",
    }
}

pub fn reply(answer: &Answer) -> &'static str {
    match answer.is_yes {
        Ok(true) => "yes",
        Ok(false) => "no",
        Err(_) => "open",
    }
}

/// What the answer counts as. A no that a right contract may well give counts as nothing.
pub fn standing(answer: &Answer) -> Status {
    match (&answer.is_yes, answer.question) {
        (Ok(true), _) => Status::Holds,
        (Ok(false), Question::Satisfiable | Question::Solvable) => Status::Fails,
        (Ok(false), Question::SometimesFalse) | (Err(_), _) => Status::Incomplete,
        (Ok(false), _) => Status::Skipped,
    }
}

/// The witness, or why there is none.
pub fn evidence(answer: &Answer, notation: Notation) -> String {
    let is_yes = match &answer.is_yes {
        Ok(is_yes) => *is_yes,
        Err(why) => return words::cutoff(why).to_owned(),
    };
    let Some(Witness { inputs, admitted, rejected }) = &answer.witness else {
        let all = match answer.question {
            Question::Satisfiable => "every input breaks it",
            Question::Restrictive => "every input meets it",
            Question::SometimesFalse => "every result meets it, for every input",
            _ => "",
        };
        return all.to_owned();
    };
    let input = input(inputs, notation);
    let results: Vec<String> = admitted.iter().chain(rejected).map(|result| notation.value(result)).collect();
    let results = results.join(" and ");
    match (answer.question, is_yes) {
        (Question::Satisfiable | Question::Restrictive, _) => input,
        (Question::Solvable, false) => format!("{input} has none"),
        (Question::AlwaysFalse, false) => format!("{input} admits every result"),
        (Question::Unique, false) => format!("{input} admits {results}"),
        (Question::SometimesFalse, _) => format!("{input} rejects {results}"),
        (Question::Unique, true) if admitted.is_empty() => "no input has two".to_owned(),
        (Question::Unique, true) => format!("for example, {input} admits only {results}"),
        (Question::Solvable, true) => format!("for example, {input} admits {results}"),
        (Question::AlwaysFalse, true) => format!("for example, {input} rejects {results}"),
    }
}

fn input(inputs: &Named, notation: Notation) -> String {
    if inputs.is_empty() { "the one input".to_owned() } else { notation.bindings(inputs).join(", ") }
}

/// The value of each parameter, and then at most `most` results.
pub fn cells(row: &ResultRow, notation: Notation, most: usize) -> Vec<String> {
    let mut results: Vec<String> = row.results.iter().take(most).map(|result| notation.value(result)).collect();
    match row.results.len().saturating_sub(most) as u64 {
        _ if row.results.is_empty() => results.push("(none)".to_owned()),
        _ if row.has_more => results.push(format!("… more than {} in all", words::count(row.results.len() as u64))),
        0 => {}
        rest => results.push(format!("… and {} more", words::count(rest))),
    }
    row.inputs.iter().map(|(_, value)| notation.value(value)).chain([results.join(", ")]).collect()
}

/// What is known of the contract, in a few words.
pub fn summary(validation: &Validation) -> String {
    let answers = [Question::Solvable, Question::SometimesFalse, Question::Unique].map(|it| validation.answer(it));
    let summary = match answers {
        [_, Some(false), _] => "every result is admitted",
        [Some(true), _, Some(true)] => "exactly one result for each input",
        [Some(true), _, Some(false)] => "a result for each input, and several for some",
        [Some(true), ..] => "a result for each input",
        _ if validation.answer(Question::Satisfiable) == Some(true) => "the precondition is satisfiable",
        _ => "no answer",
    };
    summary.to_owned()
}

/// Adds `questions`, and perhaps `table`, to the JSON object of a check.
pub fn add_fields(validation: &Validation, fields: &mut Json) {
    let values = |values: &[_]| values.iter().map(to_json).collect::<Json>();
    let answer = |answer: &Answer| {
        let mut fields = json!({"answer": answer.is_yes.as_ref().ok()});
        if let Err(why) = &answer.is_yes {
            fields["cutoff"] = cutoff(why);
        }
        if let Some(Witness { inputs, admitted, rejected }) = &answer.witness {
            fields["witness"] =
                json!({"inputs": named(inputs), "admitted": values(admitted), "rejected": values(rejected)});
        }
        (answer.question.name(), fields)
    };
    fields["questions"] = validation.answers.iter().map(answer).collect();
    let Some(table) = &validation.table else { return };
    let row =
        |row: &ResultRow| json!({"inputs": named(&row.inputs), "results": values(&row.results), "more": row.has_more});
    fields["table"] = table.rows.iter().map(row).collect();
    if let Some(why) = &table.cutoff {
        fields["table_cutoff"] = cutoff(why);
    }
}
