//! The conditions of a proof: the causes of its failing, or all of them with `--show` or `--full`.

use super::check::status_label;
use super::layout::Table;
use super::style::{Style, Tone, escape_controls};
use crate::report::proof::{lines, reason};
use crate::report::values::Notation;
use crate::report::words::counted;
use crate::source::Source;
use crate::verdict::{Check, Condition, Status, Verdict};

pub fn conditions(source: &Source, check: &Check, style: Style) -> String {
    let Some(proof) = &check.proof else { return String::new() };
    let has_formulas = proof.conditions.iter().any(|condition| !condition.formulas.is_empty());
    // Conditions that share a formula must stay together.
    let mut shown = if has_formulas { proof.conditions.iter().collect() } else { proof.causes_first() };
    let mut left_out = 0;
    if !has_formulas && !style.full {
        left_out = shown.iter().filter(|condition| condition.is_consequence).count() as u64;
        shown.retain(|condition| condition.status() != Status::Holds && !condition.is_consequence);
    }
    if shown.is_empty() {
        return String::new();
    }
    let mut table = Table::new(2);
    let faint = |line: &str| format!("      {}", style.paint(Tone::Faint, escape_controls(line)));
    for (position, condition) in shown.iter().enumerate() {
        let name = match (reason(condition), condition.status()) {
            (Some(why), Status::Incomplete) => format!("{}: {why}", condition.name),
            _ => condition.name.clone() + &counterexample(condition, style),
        };
        table.push([
            format!("  {}", status_label(condition.status(), style)),
            lines(source, condition),
            escape_controls(&name).into(),
        ]);
        let next = shown.get(position + 1).map_or(&[][..], |next| &next.formulas);
        for formula in condition.formulas.iter().filter(|formula| !next.contains(formula)) {
            formula.lines().for_each(|line| table.push([faint(line)]));
        }
    }
    if left_out > 0 {
        let rest = format!(
            "… and {} that cannot be decided before these hold; --full lists them",
            counted(left_out, "condition")
        );
        table.push([format!("  {}", style.paint(Tone::Faint, rest))]);
    }
    format!("Conditions of {}:\n{}", style.paint(Tone::Strong, escape_controls(&check.name)), table.render())
}

/// `: not for a = [0,1], i = 3`, if the condition fails for such values.
fn counterexample(condition: &Condition, style: Style) -> String {
    let Verdict::Fails(failure) = &condition.verdict else { return String::new() };
    let named = failure.inputs.iter().chain(&failure.assumed);
    let values: Vec<String> = named.flat_map(|named| Notation::new(style.full).bindings(named)).collect();
    if values.is_empty() { String::new() } else { format!(": not for {}", values.join(", ")) }
}
