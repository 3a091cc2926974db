//! One module per command: its flags, its call into the engine, and the outline of its report.

mod check;
mod completions;
mod critique;
mod dismiss;
mod doctor;
mod eval;
mod gate;
mod init;
mod mcp;
pub(crate) mod resume;
mod review;
mod revise;
pub(crate) mod rule;
mod runs;
mod server;
mod trace;

use clap::Subcommand;
use specrev_project::Failure;

use crate::options::Global;

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    /// Find what can be proved wrong in specs, offline
    Check(check::Args),
    /// Have a model test whether a spec's parts agree and suffice
    Review(review::Args),
    /// Review a spec and fix it, round after round
    Revise(revise::Args),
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
    /// List the runs kept in this project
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
    Completions(completions::Args),
    /// Make the man pages, or the config's JSON Schema
    #[command(subcommand)]
    Generate(completions::Generate),
}

impl Command {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Check(_) => "check",
            Self::Review(_) => "review",
            Self::Revise(_) => "revise",
            Self::Critique(_) => "critique",
            Self::Dismiss(_) => "dismiss",
            Self::Trace(_) => "trace",
            Self::Gate(_) => "gate",
            Self::Answer(_) => "answer",
            Self::Resume(_) => "resume",
            Self::Runs(_) => "runs",
            Self::Doctor(_) => "doctor",
            Self::Eval(_) => "eval",
            Self::Rule(_) => "rule",
            Self::Init(_) => "init",
            Self::Mcp(_) => "mcp",
            Self::Server(_) => "server",
            Self::Completions(_) => "completions",
            Self::Generate(_) => "generate",
        }
    }

    /// Prints the command's report and returns its exit code.
    pub(crate) fn run(self, global: &Global) -> Result<u8, Failure> {
        match self {
            Self::Check(args) => check::run(args, global),
            Self::Review(args) => review::run(args, global),
            Self::Revise(args) => revise::run(args, global),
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
            Self::Completions(args) => completions::run(args),
            Self::Generate(what) => completions::generate(what),
        }
    }
}
