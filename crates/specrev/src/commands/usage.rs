//! Reports a mistake in the arguments. A program that asked for JSON gets JSON for this too.

use std::io::Write;

use clap::CommandFactory;
use specrev_project::{Failure, Report, Status};

use super::Cli;
use crate::render;

pub(crate) fn exit(error: &clap::Error) -> ! {
    let args: Vec<String> =
        std::env::args_os().map(|arg| arg.to_string_lossy().into_owned()).collect();
    let wants_json = args.iter().any(|arg| arg == "--output-format=json")
        || args.windows(2).any(|pair| pair == ["--output-format", "json"]);
    if !wants_json || !error.use_stderr() {
        error.exit();
    }
    let cli = Cli::command();
    let command = args.iter().skip(1).find(|arg| cli.find_subcommand(arg).is_some());
    let text = error.to_string();
    let cause = text.split("\n\n").next().unwrap_or_default().trim_start_matches("error: ");
    let help = match command {
        Some(name) => format!("see `specrev {name} --help`"),
        None => "see `specrev --help`".to_owned(),
    };
    let failure = Failure::new(Status::Error, cause, help);
    let report = Report::failed(command.map_or("", String::as_str), failure);
    let _ = std::io::stdout().write_all(render::json(&report).as_bytes());
    std::process::exit(report.exit_code.into())
}
