//! One module per command: its flags, its call into the libraries, and the outline of its report.

mod check;
mod critique;
mod dismiss;
mod doctor;
mod eval;
mod gate;
mod generate;
mod init;
mod mcp;
mod questions;
mod reading;
mod resume;
mod review;
mod revise;
mod rule;
mod runs;
mod server;
mod trace;
mod undo;
pub(crate) mod usage;

use clap::{Parser, Subcommand};
use specrev_project::Failure;

use crate::options::Global;

/// Review a software spec before anyone builds from it, and check what was built against it.
#[derive(Debug, Parser)]
#[command(name = "specrev", version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Find what can be proved wrong in specs, offline
    Check(check::Args),
    /// Have a model test whether a spec's parts agree and suffice
    Review(review::Args),
    /// Fix the findings that you choose, or review and fix round after round
    Revise(revise::Args),
    /// Write the open questions to a file that the spec's owner can fill in
    Questions(questions::Args),
    /// Take back a revision
    Undo(undo::Args),
    /// Get an opinion on whether a spec is worth building
    Critique(critique::Args),
    /// Run the tests, and tie each acceptance criterion to one that ran and passed
    Trace(trace::Args),
    /// Trace, then have six reviewers read the change; all must pass
    Gate(gate::Args),
    /// Record that a finding needs no change, and why
    Dismiss(dismiss::Args),
    /// Give a waiting run the answer to one request, and carry on
    Answer(resume::AnswerArgs),
    /// Carry on a run that was stopped, or that has questions open
    Resume(resume::Args),
    /// End an unfinished run for good
    Cancel(runs::CancelArgs),
    /// List the runs kept in this project, or clear old ones away
    Runs(runs::Args),
    /// Say which models are named, and whether they answer
    Doctor(doctor::Args),
    /// Score check, review or revise on labelled cases, or plant defects to make such cases
    Eval(eval::Args),
    /// Explain a rule, or list them all
    Rule(rule::Args),
    /// Write a config for this project, and set up coding agents
    Init(init::Args),
    /// Serve the workflows to a coding agent, over MCP
    Mcp(mcp::Args),
    /// Serve findings and navigation to an editor, over LSP
    Server(server::Args),
    /// Print a shell's completion script
    Completions(generate::CompletionsArgs),
    /// Make the man pages, or the config's JSON Schema
    #[command(subcommand)]
    Generate(generate::Args),
}

impl Command {
    /// Prints the command's report and returns its exit code.
    pub(crate) fn run(self, global: &Global) -> Result<u8, Failure> {
        match self {
            Self::Check(args) => check::run(args, global),
            Self::Review(args) => review::run(args, global),
            Self::Revise(args) => revise::run(args, global),
            Self::Questions(args) => questions::run(args, global),
            Self::Undo(args) => undo::run(args, global),
            Self::Cancel(args) => runs::cancel(args, global),
            Self::Critique(args) => critique::run(args, global),
            Self::Dismiss(args) => dismiss::run(args, global),
            Self::Trace(args) => trace::run(args, global),
            Self::Gate(args) => gate::run(args, global),
            Self::Answer(args) => resume::answer(args, global),
            Self::Resume(args) => resume::run(args, global),
            Self::Runs(args) => runs::run(args, global),
            Self::Doctor(args) => doctor::run(args, global),
            Self::Eval(args) => eval::run(args, global),
            Self::Rule(args) => rule::run(args, global),
            Self::Init(args) => init::run(args, global),
            Self::Mcp(args) => mcp::run(args, global),
            Self::Server(args) => server::run(args, global),
            Self::Completions(args) => generate::completions(args),
            Self::Generate(args) => generate::run(args),
        }
    }
}
