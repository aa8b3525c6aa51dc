//! Checks a system: by a search of its states, by random runs, or by replaying a trace.

mod annotate;
mod checkpoint;
mod ends;
mod findings;
mod ltl;
mod method;
mod orbits;
mod path;
mod profile;
mod race;
mod recorded;
mod reduce;
mod replay;
mod sample;
mod search;
mod simulation;
mod sizing;
mod slowness;
mod starts;
mod subject;
mod symbolic;

pub use annotate::annotate;
pub use method::check;
pub use path::shortest_path;
pub use subject::Extras;
