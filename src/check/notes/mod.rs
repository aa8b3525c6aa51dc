//! What a verdict leaves unsaid.

mod coverage;
pub mod dead_ends;
mod long_loop;
mod orders;
mod unchecked;
pub mod vacuity;

pub use coverage::Coverage;
pub use long_loop::cut_at;
pub use orders::{many_orders, too_many_to_count};
pub use unchecked::{first_choices, never_checked};
