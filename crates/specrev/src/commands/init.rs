//! `specrev init`.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use specrev_project::{Failure, Report};
use specrev_workflows::init::{self, Action, Agent, Detail, Detected, FileChange, Options};

use crate::options::Global;
use crate::render::{self, Block, Outline, counted};
use crate::running;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Also install skills and the MCP server for this coding agent; may be repeated
    #[arg(long = "agent", value_name = "AGENT", value_delimiter = ',', value_parser = agent())]
    agents: Vec<Agent>,
    /// Show every change in full, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Replace skills that have been edited
    #[arg(long)]
    force: bool,
    /// Have Claude Code remind you when enough has changed to call for a new critique
    #[arg(long)]
    drift_hook: bool,
    /// Put that reminder in the team's settings, not your own
    #[arg(long, requires = "drift_hook")]
    shared: bool,
}

fn agent() -> impl TypedValueParser<Value = Agent> {
    PossibleValuesParser::new(Agent::ALL.map(Agent::name)).try_map(|name| name.parse::<Agent>())
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let Args { agents, dry_run, force, drift_hook, shared } = args;
    let report = init::run(
        &running::current_folder()?,
        &Options { agents, dry_run, force, drift_hook, shared },
    )?;
    Ok(render::emit(report, global))
}

impl Outline for Report<Detail> {
    fn outline(&self, verbose: bool) -> Vec<Block<'_>> {
        let Detail { dialects, files, dry_run, next } = &self.detail;
        let is_shown = |change: &&FileChange| {
            !change.diff.is_empty() && (verbose || *dry_run || change.action == Action::Update)
        };
        let mut blocks: Vec<_> =
            files.iter().filter(is_shown).map(|change| Block::Diff(&change.diff)).collect();
        blocks.extend(dialects.iter().map(|Detected { dialect, specs, folder }| {
            Block::Field(
                "Detected",
                format!("{dialect}, {} in `{folder}`", counted(*specs, "specs")),
            )
        }));
        blocks.extend(files.iter().map(|FileChange { file, action, .. }| {
            match (action, dry_run) {
                (Action::Create, true) => Block::Field("Would create", file.clone()),
                (Action::Create, false) => Block::Field("Created", file.clone()),
                (Action::Update, true) => Block::Field("Would update", file.clone()),
                (Action::Update, false) => Block::Field("Updated", file.clone()),
                (Action::Unchanged, _) => Block::Field("Unchanged", file.clone()),
                (Action::Keep, _) => {
                    Block::Field("Kept", format!("{file} (edited; `--force` replaces it)"))
                }
            }
        }));
        blocks.push(Block::Paragraph(match (dry_run, &next[..]) {
            (true, _) => "Nothing was written.".to_owned(),
            (_, []) => "Run `specrev check`. `specrev init --agent NAME` sets up a coding agent."
                .to_owned(),
            _ => next.join("\n"),
        }));
        blocks
    }
}
