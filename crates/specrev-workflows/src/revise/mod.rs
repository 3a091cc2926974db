//! `revise`: review, fix and look again, until there is a reason to stop.
//!
//! [`rounds`] is the one loop. [`debate`] and [`passes`] each say what the reviewer is told, what
//! goes to the author, and when to stop.

mod author;
mod committing;
mod debate;
mod desk;
mod guard;
mod ledger;
pub(crate) mod own_prompt;
mod passes;
mod placing;
mod questions;
mod rehearsal;
mod repository;
mod review_note;
mod rounds;
mod section;
mod topic;
mod workspace;

use serde::{Deserialize, Serialize};
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::Target;
use specrev_project::{Report, Status};
use specrev_run::{Ending, Halt, Run, Site, Workflow};

use self::desk::Desk;
pub(crate) use self::ledger::{Advice, Commit, FixFailure, PassCounts};
pub use self::ledger::{Detail, Entry};
pub use self::questions::{QuestionEntry, QuestionStatus};
use crate::judge::{Briefing, REVIEWER};

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Revise {
    pub target: Target,
    pub options: Options,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub config: ConfigChoice,
    pub kind: LoopKind,
    pub max_rounds: Option<u32>,
    pub dry_run: bool,
    /// `None` leaves it to the loop: the debate commits, and the passes do not.
    pub commit: Option<bool>,
    /// The title of the only section that may change.
    pub section: Option<String>,
    /// The text of a team's own prompt for the reviewer.
    pub reviewer_prompt: Option<String>,
}

#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
pub enum LoopKind {
    #[default]
    Debate,
    Passes,
}

impl Options {
    fn commits(&self) -> bool {
        !self.dry_run && self.commit.unwrap_or(self.kind == LoopKind::Debate)
    }

    /// The round after which the loop stops, whatever it finds.
    pub(crate) fn last_round(&self) -> u32 {
        match self.kind {
            LoopKind::Debate => self.max_rounds.unwrap_or(u32::MAX).min(debate::HARD_CAP),
            LoopKind::Passes => self.max_rounds.unwrap_or(passes::DEFAULT_PASSES),
        }
    }
}

impl Workflow for Revise {
    const COMMAND: &'static str = "revise";
    type Detail = Detail;

    fn site(&mut self) -> Site<'_> {
        Site::of(&mut self.target)
    }

    fn writes(&self) -> bool {
        !self.options.dry_run
    }

    fn most_calls_after(&self, first: u64) -> u64 {
        // Each round is the reviewer's calls and the author's.
        (first + 1) * u64::from(self.options.last_round()) - first
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Detail> {
        let mut report = Report::new(Self::COMMAND, Status::Error, Detail::default());
        match self.fill(run, &mut report) {
            Ok(()) => Ok(report),
            Err(halt) => Err(halt.with(report)),
        }
    }
}

impl Revise {
    fn fill(&self, run: &mut Run<'_>, report: &mut Report<Detail>) -> Result<(), Halt> {
        let Self { target, options } = self;
        let spec = target.absolute().display().to_string();
        run.announce(&format!("Revising {spec}{}", target.chosen.aside()));
        report.detail = Detail { spec, kind: options.kind, ..Detail::default() };

        let config = Config::load(&target.root, &options.config)?;
        run.step("writable", || target.require_writable())?;
        target.admit(&options.config)?;
        let briefing = run.step("spec", || Briefing::read(target, &config))?;
        run.withhold(&briefing.withheld);
        briefing.describe(report);
        report.findings.clone_from(&briefing.survey.findings);
        run.require_models(&[REVIEWER, author::ROLE])?;
        report.findings.clear();

        let mut desk = Desk::new(run, self, &config, briefing, &mut report.detail)?;
        let ending = match options.kind {
            LoopKind::Debate => rounds::run(&mut desk, debate::Debate::default()),
            LoopKind::Passes => rounds::run(&mut desk, passes::Passes::default()),
        };
        let (briefing, findings) = desk.close();
        briefing.describe(report);
        report.findings = findings;
        report.set_status(ending?);
        Ok(())
    }
}
