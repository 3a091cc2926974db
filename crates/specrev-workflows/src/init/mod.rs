//! `init`: a project's config, and what its coding agents need.
//!
//! Every file is worked out before any is written, so one that cannot be merged leaves all as they were.

mod agent;
mod hook;
mod plan;
mod project;
mod settings;
mod skills;

use std::path::Path;

use serde::Serialize;
use specrev_project::paths::HasPaths;
use specrev_project::{Failure, Report, Status, load};

pub use self::agent::{Agent, passed_variables};
use self::plan::Plan;
pub use self::plan::{Action, FileChange};
pub use self::project::Detected;

#[derive(Debug, Clone, Default)]
pub struct Options {
    pub agents: Vec<Agent>,
    pub dry_run: bool,
    /// Replace skills that someone has edited.
    pub force: bool,
    /// Have Claude Code say when a critique is due.
    pub drift_hook: bool,
    /// Put the hook in the settings that the team shares.
    pub shared: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Detail {
    pub dialects: Vec<Detected>,
    pub files: Vec<FileChange>,
    pub dry_run: bool,
    /// What is left for the user to do.
    pub next: Vec<String>,
}

/// Sets up the project that holds `cwd`, which is absolute.
pub fn run(cwd: &Path, options: &Options) -> Result<Report<Detail>, Failure> {
    let root = load::project_root(cwd);
    let mut plan = Plan::new(&root);
    let dialects = project::detect(&root);
    project::add_config(&mut plan, &dialects)?;
    let mut next = Vec::new();
    for agent in Agent::ALL.into_iter().filter(|agent| options.agents.contains(agent)) {
        skills::add(&mut plan, agent, options.force)?;
        agent.add_server(&mut plan)?;
        agent.allow_reading_requests(&mut plan)?;
        next.push(agent.next_step().to_owned());
    }
    if options.drift_hook {
        next.push(hook::add(&mut plan, options.shared)?);
    }
    if !options.dry_run {
        plan.write()?;
    }
    let detail = Detail { dialects, files: plan.into_changes(), dry_run: options.dry_run, next };
    Ok(Report::new("init", Status::Clean, detail))
}

impl HasPaths for Detail {}
