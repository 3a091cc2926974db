//! `gate`: the tests, then six reviewers, all of whom must pass. The program keeps the score.

mod answers;
mod approval;
mod base;
mod books;
mod change;
mod diff;
mod fixer;
mod interview;
mod pinned;
mod reviewers;
mod rounds;
mod runner_settings;
mod setup;
mod survey;
mod tester;
mod verdict;
mod wannabuild;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use specrev_core::Dialect;
use specrev_project::config::ConfigChoice;
use specrev_project::load::{self, Disk, Target};
use specrev_project::outbound::Withheld;
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Failure, Report, Status};
use specrev_run::{Ending, Halt, Run, Site, Workflow};

pub use self::approval::{override_findings, verify};
pub use self::setup::Attempt;
pub(crate) use self::verdict::Feedback;
pub use self::verdict::Verdict;
use self::wannabuild::Handoff;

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
    /// The user's word that the criteria are right as they stand.
    pub confirm_criteria: bool,
    /// The setup steps to which the user consents.
    pub allowed_setup: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Gate {
    target: Target,
    options: Options,
    handoff: Option<Handoff>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Detail {
    /// The commit that the change is measured from.
    pub base: String,
    pub changed_files: Vec<String>,
    pub deleted_tests: Vec<String>,
    /// Changed files of which the reviewers were told only what they are.
    #[serde(default)]
    pub summarised: Vec<Withheld>,
    /// What was rebuilt before the review.
    pub repairs: Vec<String>,
    /// What was tried when the tests could not run.
    pub attempts: Vec<Attempt>,
    /// How many reviewers passed in each iteration of this run.
    pub pass_counts: Vec<usize>,
    /// Those of the last iteration, as is all below.
    pub verdicts: Vec<Verdict>,
    #[serde(flatten)]
    pub feedback: Feedback,
    #[serde(flatten)]
    pub trace: specrev_trace::Detail,
    /// The folder that holds the verdicts.
    pub records: String,
    #[serde(default, rename = "override", skip_serializing_if = "Option::is_none")]
    pub override_reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub handoff: Option<Value>,
    /// What the project's own tool needs beside this approval.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub still_needed: Option<String>,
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
        let target = match load::resolve(named, dialect) {
            Err(failure) if named.is_none() && failure.message.starts_with("there is no spec") => {
                let (root, folder) = load::locate(Path::new("."))?;
                load::target_of(
                    &Disk::new(&root),
                    &specrev_core::path::join(&folder, NEW_SPEC),
                    Some(Dialect::PLAIN),
                )
            }
            found => found?,
        };
        Ok(Self { target: Target { named: None, ..target }, options, handoff })
    }
}

impl Workflow for Gate {
    const COMMAND: &'static str = "gate";
    type Detail = Detail;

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

    fn drive(&self, run: &mut Run<'_>) -> Ending<Detail> {
        let mut report = Report::new(Self::COMMAND, Status::Error, Detail::default());
        match self.fill(run, &mut report) {
            Ok(()) => Ok(report),
            Err(halt) => Err(halt.with(report)),
        }
    }
}

impl Gate {
    fn fill(&self, run: &mut Run<'_>, report: &mut Report<Detail>) -> Result<(), Halt> {
        rounds::drive(self, run, report)
    }
}

impl HasPaths for Detail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        let issues = self.verdicts.iter_mut().flat_map(|verdict| &mut verdict.issues);
        let files = issues.filter_map(|issue| issue.file.as_mut()).chain(&mut self.changed_files);
        files.chain([&mut self.records]).filter(|path| !path.is_empty()).for_each(&mut *visit);
        self.summarised.visit_paths(visit);
        self.trace.visit_paths(visit);
        // Its keys are the issues' paths.
        self.feedback = Feedback::of(self.feedback.iteration, &self.verdicts);
    }
}
