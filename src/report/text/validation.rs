//! The questions about a contract with their answers, and its table of results.

use super::layout::Table;
use super::style::{Style, Tone, escape_controls};
use crate::report::validation::{cells, evidence, question, reply, standing};
use crate::report::values::Notation;
use crate::report::words::{self, counted, with_constants};
use crate::verdict::{Check, ResultTable};

const MAX_ROWS: usize = 100;
const MAX_RESULTS_IN_A_ROW: usize = 12;

pub fn contract(check: &Check, constants: &[(String, i64)], style: Style) -> String {
    let Some(validation) = check.validation.as_ref().filter(|it| !it.answers.is_empty()) else { return String::new() };
    let subject = style.paint(Tone::Strong, escape_controls(&check.name)) + &with_constants(constants);
    let mut answers = Table::new(2);
    for answer in &validation.answers {
        answers.push([
            format!("  {}", question(answer.question)),
            style.paint(standing(answer).into(), reply(answer)),
            escape_controls(&evidence(answer, Notation::new(style.full))).into(),
        ]);
    }
    let table = validation.table.as_ref().map(|table| format!("\nResults of {subject}:\n{}", results(table, style)));
    format!("Contract of {subject}:\n{}{}", answers.render(), table.unwrap_or_default())
}

fn results(ResultTable { rows, cutoff }: &ResultTable, style: Style) -> String {
    let (most_rows, most_results) =
        if style.full { (usize::MAX, usize::MAX) } else { (MAX_ROWS, MAX_RESULTS_IN_A_ROW) };
    let mut table = Table::new(2);
    let indented = |cells: Vec<String>| [String::new()].into_iter().chain(cells);
    if let Some(first) = rows.first() {
        let names = first.inputs.iter().map(|(name, _)| name.as_str()).chain(["admitted results"]);
        table.push(indented(names.map(|name| style.paint(Tone::Faint, name)).collect()));
    }
    for row in rows.iter().take(most_rows) {
        table.push(indented(cells(row, Notation::new(style.full), most_results)));
    }
    let rest = rows.len().checked_sub(most_rows).filter(|&rest| rest > 0);
    let rest = rest.map(|rest| format!("… {}; --full shows them", counted(rest as u64, "more input")));
    let why = cutoff.as_ref().map(|why| format!("… the table is incomplete: {}", escape_controls(words::cutoff(why))));
    rest.into_iter().chain(why).for_each(|note| table.push(indented(vec![style.paint(Tone::Faint, note)])));
    table.render()
}
