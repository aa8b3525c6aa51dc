//! A fast checker for RISCAL specifications and General Game Playing rulesheets.
//!
//! This is the library behind the `riscal-rs` command. [`lint`] finds syntax and type errors, a [`Checker`] runs the
//! checks, and both give a [`Report`]. They print nothing, and read no file.
//!
//! ```
//! use riscal_rs::{Checker, Outcome, lint};
//!
//! let text = "val N:ℕ;  theorem small(n:ℕ[N]) ⇔ n⋅n < 50;";
//! assert_eq!(lint("small.txt", text).outcome(), Outcome::Holds);
//! assert_eq!(Checker::new().define("N", [7]).check("small.txt", text).outcome(), Outcome::Holds);
//!
//! let report = Checker::new().define("N", 7..=9).check("small.txt", text);
//! assert_eq!(report.outcome(), Outcome::Fails);
//! let failing = report.checks().into_iter().find(|check| check.outcome == Outcome::Fails).unwrap();
//! assert_eq!(failing.constants, [("N".to_owned(), 8)]);
//! assert_eq!(failing.inputs, [("n".to_owned(), "8".to_owned())]);
//! println!("{report}");
//! ```
//!
//! # Features
//!
//! These are on by default. `default-features = false, features = ["native"]` gives the fast library alone.
//!
//! | feature | what it adds |
//! | --- | --- |
//! | `native` | Compiling to machine code, with Cranelift. Without it the verdicts are the same, but slower to come. |
//! | `cli` | The `riscal-rs` command, with its prompt and its language server. |
//! | `cluster` | The command's `--hosts` and `--processes`. |

#![warn(missing_docs)]
#![deny(unsafe_code)]
// Much of the core has no other caller than the command line or the compiler. The full build finds what is really dead.
#![cfg_attr(not(all(feature = "cli", feature = "native")), allow(dead_code, unused_imports))]

mod analysis;
mod answer;
mod base;
mod check;
#[cfg(feature = "cli")]
mod cli;
#[cfg(feature = "cluster")]
mod cluster;
mod diagram;
mod engine;
mod eval;
mod game;
mod host;
mod library;
mod lower;
#[cfg(any(feature = "cli", feature = "playground"))]
mod lsp;
mod mark;
mod model;
mod packing;
// It comes with `cli` too, so that the ordinary build and tests cover it.
#[cfg(any(feature = "cli", feature = "playground"))]
mod playground;
mod prove;
mod reduction;
#[cfg(feature = "cli")]
mod repl;
mod report;
mod search;
mod source;
mod specification;
mod symbolic;
mod symmetry;
mod syntax;
mod temporal;
mod trace;
mod typing;
mod validate;
mod verdict;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run_command_line;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use host::memory::Allocator;
pub use library::{Cancel, Check, Checker, Counts, Outcome, Report, Step, Trace, lint};
#[cfg(any(feature = "cli", feature = "playground"))]
#[doc(hidden)]
pub use playground::Playground;
