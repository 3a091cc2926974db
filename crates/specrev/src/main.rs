//! The `specrev` program: arguments in, one report out.

mod commands;
mod options;
mod render;
mod running;
mod servers;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches};
use specrev_project::Report;

use crate::commands::{Cli, usage};

/// `check` makes many small allocations on several threads, which this allocator does far more
/// quickly than the system's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let matches = Cli::command().try_get_matches().unwrap_or_else(|error| usage::exit(&error));
    let Cli { command, global } =
        Cli::from_arg_matches(&matches).unwrap_or_else(|error| usage::exit(&error));
    global.apply_color();
    let name = matches.subcommand_name().unwrap_or_default();
    let code = command
        .run(&global)
        .unwrap_or_else(|failure| render::emit(Report::failed(name, failure), &global));
    ExitCode::from(code)
}
