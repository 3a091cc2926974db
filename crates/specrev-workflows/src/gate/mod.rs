//! `gate`: the tests, then six reviewers, all of whom must pass. The program computes the status.
//!
//! `rounds` drives a run. It has the user confirm the `criteria`, notes what is `pinned`, shows the
//! `change` to the `reviewers`, and writes the `records` and the `approval`.

mod approval;
mod change;
mod criteria;
mod pinned;
mod records;
mod report;
mod reviewers;
mod rounds;

use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_core::Dialect;
use specrev_project::config::ConfigChoice;
use specrev_project::load::{self, Disk, Target};
use specrev_project::{Failure, Status};
use specrev_run::{Ending, Run, Site, Workflow};

pub use self::approval::{override_findings, verify};
use self::report::Progress;
pub use self::report::{GateDetail, SetupAttempt};
pub use self::reviewers::verdict::Verdict;
use crate::exports::wannabuild::handoff::Handoff;

const DEFAULT_ROUNDS: usize = 3;
/// Where the interview writes a spec for a project that has none.
const NEW_SPEC: &str = "spec.md";

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub config: ConfigChoice,
    pub flags: specrev_trace::Flags,
    pub base: Option<String>,
    pub fix: bool,
    pub fix_command: Option<String>,
    pub max_rounds: Option<usize>,
    /// The user states that the criteria are right as they stand.
    pub confirm_criteria: bool,
    /// The setup steps to which the user consents.
    pub allowed_setup: Vec<String>,
}

/// The inputs of a run. Journals store them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Gate {
    target: Target,
    options: Options,
    handoff: Option<Handoff>,
}

impl Gate {
    /// `handoff` is the text of WannaBuild's hand-off from its implement phase.
    pub fn new(
        spec: Option<&Path>,
        dialect: Option<Dialect>,
        handoff: Option<&str>,
        options: Options,
    ) -> Result<Self, Failure> {
        let handoff = handoff.map(Handoff::read).transpose()?;
        let named = spec.or(handoff.as_ref().map(Handoff::requirements));
        let target = if named.is_some() {
            load::resolve(named, dialect)?
        } else if let Some(found) = load::resolve_if_any(None, dialect)? {
            found
        } else {
            let (root, folder) = load::locate(Path::new("."))?;
            let file = specrev_core::path::join(&folder, NEW_SPEC);
            load::target_of(&Disk::new(&root), &file, Some(Dialect::PLAIN))
        };
        Ok(Self { target: Target { named: None, ..target }, options, handoff })
    }
}

impl Workflow for Gate {
    const COMMAND: &'static str = "gate";
    type Detail = GateDetail;

    fn site(&mut self) -> Site<'_> {
        Site::of(&mut self.target)
    }

    fn writes(&self) -> bool {
        true
    }

    fn most_calls_after(&self, first: u64) -> u64 {
        let rounds =
            if self.options.fix { self.options.max_rounds.unwrap_or(DEFAULT_ROUNDS) } else { 1 };
        first * rounds.saturating_sub(1) as u64
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<GateDetail> {
        let mut progress = Progress::default();
        match rounds::drive(self, run, &mut progress) {
            Ok(status) => Ok(progress.report(&self.target, status)),
            Err(halt) => Err(halt.with(progress.report(&self.target, Status::Error))),
        }
    }
}
