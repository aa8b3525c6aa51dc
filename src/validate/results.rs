//! The results that a contract admits for one input, on the evaluator: the witnesses and the table.

use super::contract::{Contract, is_false_claim};
use crate::base::control::Cutoff;
use crate::eval::{Evaluator, Outcome, Stop};
use crate::model::Value;
use crate::verdict::{Fault, Named, ResultRow, ResultTable, Witness};

/// A table has at most so many rows, so many results in one row, and so many in all.
const MAX_ROWS: usize = 100_000;
const MAX_RESULTS_IN_A_ROW: usize = 10_000;
const MAX_RESULTS: usize = 1_000_000;

/// An input and a result for which the postcondition has a run-time error.
pub struct Undefined {
    pub inputs: Named,
    pub result: Value,
    pub fault: Box<Fault>,
}

pub struct Results<'r> {
    pub contract: Contract<'r>,
    pub evaluator: Evaluator<'r>,
    /// The first that was met.
    pub undefined: &'r mut Option<Undefined>,
}

impl Results<'_> {
    /// The input with its first `admitted` results that meet the postcondition and its first `rejected` that do not.
    pub fn witness(&mut self, inputs: Named, admitted: usize, rejected: usize) -> Outcome<Witness> {
        let ty = self.contract.result_type();
        let mut witness = Witness { inputs, admitted: Vec::new(), rejected: Vec::new() };
        let count = if admitted + rejected == 0 { 0 } else { self.evaluator.size(ty)? };
        for index in 0..u64::try_from(count).unwrap_or(u64::MAX) {
            let result = self.evaluator.nth(ty, index)?;
            match self.admits(&witness.inputs, &result)? {
                true if witness.admitted.len() < admitted => witness.admitted.push(result),
                false if witness.rejected.len() < rejected => witness.rejected.push(result),
                _ => {}
            }
            if (witness.admitted.len(), witness.rejected.len()) == (admitted, rejected) {
                break;
            }
        }
        Ok(witness)
    }

    /// Whether the precondition has no run-time error for this input, and the postcondition has one for some result.
    pub fn finds_undefined(&mut self, inputs: &Named) -> Outcome<bool> {
        let ty = self.contract.result_type();
        let arguments: Vec<Value> = inputs.iter().map(|(_, value)| value.clone()).collect();
        self.evaluator.check_input(self.contract.precondition, &arguments)?;
        let mut indices = 0..u64::try_from(self.evaluator.size(ty)?).unwrap_or(u64::MAX);
        while let Some(index) = indices.next().filter(|_| self.undefined.is_none()) {
            let result = self.evaluator.nth(ty, index)?;
            self.admits(inputs, &result)?;
        }
        Ok(self.undefined.is_some())
    }

    fn admits(&mut self, inputs: &Named, result: &Value) -> Outcome<bool> {
        let arguments: Vec<Value> = inputs.iter().map(|(_, value)| value).chain([result]).cloned().collect();
        let outcome = self.evaluator.check_input(self.contract.postcondition, &arguments);
        self.evaluator.take_output();
        match outcome {
            Err(Stop::Fault(fault)) if is_false_claim(&fault) => Ok(false),
            Err(Stop::Fault(fault)) => {
                self.undefined.get_or_insert(Undefined { inputs: inputs.clone(), result: result.clone(), fault });
                Ok(false)
            }
            outcome => outcome,
        }
    }

    pub fn table(&mut self) -> ResultTable {
        let mut rows = Vec::new();
        let cutoff = self.add_rows(&mut rows).err().map(|stop| match stop {
            Stop::Cut(cutoff) => *cutoff,
            _ => Cutoff::Inconclusive("the next input has a run-time error".into()),
        });
        ResultTable { rows, cutoff }
    }

    fn add_rows(&mut self, rows: &mut Vec<ResultRow>) -> Outcome<()> {
        let parameters = self.contract.operation.parameters();
        let types = || parameters.iter().map(|parameter| &parameter.ty);
        let mut listed = 0;
        for index in 0..u64::try_from(self.evaluator.size_of_all(types())?).unwrap_or(u64::MAX) {
            let arguments = self.evaluator.nth_of_all(types(), index)?;
            let is_admitted = self.evaluator.check_input(self.contract.precondition, &arguments)?;
            self.evaluator.take_output();
            if !is_admitted {
                continue;
            }
            if rows.len() == MAX_ROWS || listed >= MAX_RESULTS {
                let limit = format!("a table has at most {MAX_ROWS} rows and about {MAX_RESULTS} results");
                return Err(Cutoff::Limit(limit).into());
            }
            let inputs = parameters.iter().map(|parameter| parameter.name.clone()).zip(arguments).collect();
            let Witness { inputs, admitted: mut results, .. } = self.witness(inputs, MAX_RESULTS_IN_A_ROW + 1, 0)?;
            let has_more = results.len() > MAX_RESULTS_IN_A_ROW;
            results.truncate(MAX_RESULTS_IN_A_ROW);
            listed += results.len();
            rows.push(ResultRow { inputs, results, has_more });
        }
        Ok(())
    }
}
