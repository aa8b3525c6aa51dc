//! A proof and its conditions in words, the same in every format.

use std::collections::BTreeSet;

use super::explanation::headline;
use super::words::{self, counted};
use crate::source::Source;
use crate::verdict::{Condition, Proof, Report, Run, Status, Verdict};

/// `12 conditions by z3, leaning on the contract of `gcd``.
pub fn summary(proof: &Proof) -> String {
    let with = |status| proof.conditions.iter().filter(|condition| condition.status() == status).count() as u64;
    let mut methods: Vec<&str> =
        proof.conditions.iter().flat_map(|condition| condition.methods.iter().copied()).collect();
    methods.retain(|method| *method != Condition::IMPLIED);
    methods.sort_unstable();
    methods.dedup();
    let mut text = counted(with(Status::Holds), "condition") + " proved";
    if !methods.is_empty() {
        text += &format!(" by {}", methods.join(" and "));
    }
    if with(Status::Skipped) > 0 {
        text += &format!(", {} skipped", with(Status::Skipped));
    }
    let names: Vec<String> = proof.leans_on.iter().map(|name| format!("`{name}`")).collect();
    match names.as_slice() {
        [] => text,
        [only] => format!("{text}, leaning on the contract of {only}"),
        several => format!("{text}, leaning on the contracts of {}", several.join(", ")),
    }
}

/// `line 7`, or `lines 12, 7` for a call and the clause that it must meet.
pub fn lines(source: &Source, condition: &Condition) -> String {
    if let Some(at) =
        condition.at.filter(|at| source.piece_at(at.start).span != source.piece_at(condition.span.start).span)
    {
        return format!("{}, {}", source.line_name(at), source.line_name(condition.span));
    }
    let line = source.position(condition.span.start).line;
    match condition.at.map(|at| source.position(at.start).line).filter(|at| *at != line) {
        Some(at) => source.line_name(condition.span).replacen("line", &format!("lines {at},"), 1),
        None => source.line_name(condition.span),
    }
}

/// Why a condition does not hold.
pub fn reason(condition: &Condition) -> Option<String> {
    match &condition.verdict {
        Verdict::Fails(failure) => Some(headline(failure)),
        Verdict::Incomplete(why) => Some(words::cutoff(why).to_owned()),
        Verdict::Holds | Verdict::Skipped => None,
    }
}

/// What a run's proofs are good for, if it has any.
pub fn scope(run: &Run) -> Option<String> {
    let constants = match run.constants.as_slice() {
        [] => "those written in the file".to_owned(),
        given => words::constants(given),
    };
    let has_proof = run.checks.iter().any(|check| check.proof.is_some());
    has_proof.then(|| format!("A proof is for these constants only: {constants}."))
}

/// The operations whose contracts the proofs that hold have taken on trust.
pub fn trusted(report: &Report) -> BTreeSet<&str> {
    let holding = report.runs.iter().flat_map(|run| &run.checks).filter(|check| check.status() == Status::Holds);
    holding.flat_map(|check| &check.proof).flat_map(|proof| &proof.unproved).map(String::as_str).collect()
}

/// Which contracts are [`trusted`], and how to prove them too. `command` is given the names.
pub fn unproved(report: &Report, command: impl FnOnce(&str) -> String) -> Option<String> {
    let checks = || report.runs.iter().flat_map(|run| &run.checks);
    let trusted = trusted(report);
    let contracts = if trusted.len() == 1 { "contract" } else { "contracts" };
    let quoted = trusted.iter().map(|name| format!("`{name}`")).reduce(|list, name| format!("{list}, {name}"))?;
    let all: BTreeSet<&str> = checks().map(|check| check.name.as_str()).chain(trusted).collect();
    let command = command(&Vec::from_iter(all).join(" "));
    Some(format!(
        "Not proved, but taken on trust: the {contracts} of {quoted}. For the whole proof, run\n  {command}\n"
    ))
}
