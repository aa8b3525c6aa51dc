//! What `page/src/validation.js` draws of a contract.

use serde_json::{Value as Json, json};

use crate::report::validation::{cells, evidence, question, reply, standing};
use crate::report::values::Notation;
use crate::report::words::{self, counted};
use crate::verdict::{Answer, ResultTable, Validation};

const MAX_ROWS: usize = 2000;
const MAX_RESULTS_IN_A_ROW: usize = 50;

/// Only a `detailed` run has its table.
pub fn contract(validation: &Validation, detailed: bool) -> Json {
    let answer = |answer: &Answer| {
        json!({
            "question": question(answer.question),
            "reply": reply(answer),
            "status": standing(answer).name(),
            "evidence": evidence(answer, Notation::new(false)),
        })
    };
    let table = validation.table.as_ref().filter(|_| detailed).map(results);
    json!({"answers": validation.answers.iter().map(answer).collect::<Json>(), "table": table})
}

fn results(ResultTable { rows, cutoff }: &ResultTable) -> Json {
    let parameters: Vec<&String> = rows.iter().take(1).flat_map(|row| &row.inputs).map(|(name, _)| name).collect();
    let shown = rows.iter().take(MAX_ROWS).map(|row| cells(row, Notation::new(false), MAX_RESULTS_IN_A_ROW));
    let rest = (rows.len() > MAX_ROWS).then(|| format!("… {}", counted((rows.len() - MAX_ROWS) as u64, "more input")));
    let why = cutoff.as_ref().map(|why| format!("The table is incomplete: {}", words::cutoff(why)));
    json!({"parameters": parameters, "rows": shown.collect::<Vec<_>>(), "notes": Vec::from_iter(rest.into_iter().chain(why))})
}
