//! Facts about a model that are found without running it.
//!
//! | question | answer |
//! | --- | --- |
//! | May it print, choose or recurse? | [`Model::effects_of`](crate::model::Model::effects_of) |
//! | Which variables does it read, bind and assign? | [`read_by`], [`bound_by`], [`assigned`] |
//! | Between which integers does it lie? | [`Bounds`] |
//! | Is its value the same everywhere? | [`Closed`] |
//! | Which parameters of an action go through a set? | [`drawn_parameters`] |
//! | Where may it fail? | [`Failures`] |
//! | Does the order of a loop's rounds matter? | [`mark_commuting_loops`] |
//!
//! Invariant: every answer errs on the safe side, since `prove` and `--symmetry` say "holds" on the strength of it. So
//! each question has one table that names every kind of node, with no `_ =>`: a new operator does not compile until
//! each question is answered for it.

#![deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]

mod access;
mod bounds;
mod closed;
mod drawn;
mod effects;
mod failures;
mod guards;
mod lengths;
mod orders;
mod same;
mod value_names;

pub use access::{assigned, assigned_by, bound_by, read_by};
pub use bounds::{Bounds, Precision, constant, result_bounds};
pub use closed::Closed;
pub use drawn::{Drawn, drawn_parameters, is_plain, tests_of_state};
pub use effects::called_from;
pub use failures::{Failures, Hazard, Site};
pub use lengths::longest;
pub use orders::{forks, mark_commuting_loops, skips_orders};
pub use value_names::CaseNames;
