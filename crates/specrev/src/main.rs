//! The `specrev` program: arguments in, one report out.

mod commands;
mod jsonrpc;
mod lsp;
mod mcp;
mod models;
mod options;
mod render;
mod running;
mod signals;
mod terminal;
mod usage;

use std::process::ExitCode;

use clap::Parser;
use specrev_project::Report;

use crate::commands::Command;
use crate::options::Global;

/// `check` makes many small allocations on several threads, which this one does far more quickly.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Review a software spec before anyone builds from it, and check what was built against it.
#[derive(Debug, Parser)]
#[command(name = "specrev", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    global: Global,
}

fn main() -> ExitCode {
    let Cli { command, global } = match Cli::try_parse() {
        Ok(cli) => cli,
        Err(error) => return usage::report(&error),
    };
    global.apply_color();
    let name = command.name();
    let code = command
        .run(&global)
        .unwrap_or_else(|failure| render::emit(Report::failed(name, failure), &global));
    ExitCode::from(code)
}
