//! Tests that drive the built binary. They share one executable, which keeps linking short.

mod architecture;
#[cfg(target_os = "linux")]
mod boxed_variables;
mod caps;
mod cases;
mod clauses;
mod command_line;
mod commuting_loops;
mod concurrent_systems;
mod cut_short;
mod epilog_library;
mod fmt;
mod game_engines;
mod game_interpreter;
mod game_server;
mod game_solver;
mod games;
mod generated;
mod generator;
mod imports;
mod large;
mod layouts;
mod liveness;
mod long_texts;
mod lsp;
mod manual;
mod many_files;
mod marking;
mod mistakes;
mod mutations;
mod pasted;
mod playground;
mod profile;
mod prove;
mod reduction;
mod repl;
mod report_readers;
mod reports;
mod runs;
mod search_limits;
#[cfg(unix)]
mod signals;
mod simulation;
mod support;
mod symbolic;
mod symmetric_protocols;
mod symmetric_systems;
mod symmetry;
mod temporal;
mod terminal;
mod typed_values;
mod typing;
mod validate;
mod verdicts;
#[cfg(unix)]
mod writing;
