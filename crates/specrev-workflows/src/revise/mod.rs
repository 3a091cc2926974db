//! `revise`: review, fix and look again, until there is a reason to stop.
//!
//! [`rounds`] is the loop, with its two policies. In each round the [`author`] edits a [`draft`],
//! which [`save`] then writes and commits. The [`ledger`] records what became of each finding.
//!
//! A run may also [`start`] from a review, a dry run or the answers in a file of [`questions`].
//! [`undo`] takes one back.

mod author;
mod draft;
mod elsewhere;
mod ledger;
pub(crate) mod own_prompt;
pub mod questions;
mod rounds;
mod save;
mod start;
mod stored;
pub mod undo;

use serde::{Deserialize, Serialize};
use specrev_core::Finding;
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::Target;
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Failure, Report, Status};
use specrev_run::model::Effort;
use specrev_run::{Audience, Ending, Halt, Run, Site, Workflow};

use self::draft::Draft;
pub use self::elsewhere::OtherFile;
pub use self::ledger::{
    ChosenEntry, ChosenOutcome, Ledger, LedgerEntry, QuestionEntry, QuestionStatus,
};
use self::save::SaveSummary;
pub use self::start::Start;
pub use self::stored::Commit;
use crate::judge::{Briefing, Extent, REVIEWER, WhatWasRead};

/// The inputs of a run, which its journal stores under these field names.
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
    pub extent: Extent,
    pub start: Start,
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

impl LoopKind {
    /// What one turn of this loop is called.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Debate => "round",
            Self::Passes => "pass",
        }
    }

    fn effort(self) -> Option<Effort> {
        (self == Self::Passes).then_some(Effort::High)
    }
}

impl Options {
    fn commits(&self) -> bool {
        !self.dry_run && self.commit.unwrap_or(self.kind == LoopKind::Debate)
    }

    /// The round after which the loop stops, whatever it finds.
    pub(crate) fn last_round(&self) -> u32 {
        match self.kind {
            LoopKind::Debate => self.max_rounds.unwrap_or(u32::MAX).min(rounds::HARD_CAP),
            LoopKind::Passes => self.max_rounds.unwrap_or(rounds::DEFAULT_PASSES),
        }
    }
}

/// The fields that `revise` adds to a report.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Detail {
    /// The absolute path.
    pub spec: String,
    /// Whether the run was given its work, and did not read the whole spec.
    #[serde(skip)]
    pub is_chosen: bool,
    /// The files that open findings quote, and that this run could not edit.
    #[serde(skip)]
    pub other_files: Vec<OtherFile>,
    #[serde(flatten)]
    pub ledger: Ledger,
    #[serde(flatten)]
    pub saved: SaveSummary,
    #[serde(flatten)]
    pub read: WhatWasRead,
}

impl HasPaths for Detail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.read.visit_paths(visit);
        self.other_files.iter_mut().for_each(|other| visit(&mut other.file));
        self.ledger.entries_mut().flat_map(|entry| &mut entry.file).for_each(visit);
    }
}

/// What a run has to report, however far it got.
struct Results {
    /// The spec as it stands, if it could be read.
    briefing: Option<Briefing>,
    findings: Vec<Finding>,
    ledger: Ledger,
    saved: SaveSummary,
    read: WhatWasRead,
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
        if !matches!(self.options.start, Start::Reading) {
            // The author's turn for the answers, and the check.
            return 2;
        }
        // Each round is the reviewer's calls and the author's.
        (first + 1) * u64::from(self.options.last_round()) - first
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Detail> {
        let Self { target, options } = self;
        run.announce(&format!("Revising {}", target.introduced()));
        let unrevised = |failure: Failure, briefing: Option<&Briefing>, findings: &[Finding]| {
            let results = Results {
                briefing: briefing.cloned(),
                findings: findings.to_vec(),
                ledger: Ledger::new(options.kind),
                saved: SaveSummary::default(),
                read: WhatWasRead::default(),
            };
            Halt::from(failure).with(self.report(Status::Error, results))
        };
        let (config, mut briefing) =
            self.read(run).map_err(|failure| unrevised(failure, None, &[]))?;
        let (mut extent, mut roles) = (options.extent.clone(), &[REVIEWER, author::ROLE][..]);
        extent.sweep &= matches!(options.start, Start::Reading);
        match options.start {
            Start::DryRun { .. } => (extent, roles) = (Extent::default(), &[]),
            Start::Findings { is_interactive: true, .. } => {
                require_audience(run)
                    .map_err(|failure| unrevised(failure, Some(&briefing), &[]))?;
            }
            _ => {}
        }
        run.require_models(roles)
            .map_err(|failure| unrevised(failure, Some(&briefing), &briefing.survey.findings))?;
        let (code, sweep) = extent
            .prepare(run, target, &config, &mut briefing)
            .map_err(|failure| unrevised(failure, Some(&briefing), &[]))?;
        let draft = Draft::new(run, self, config, briefing.clone())
            .map_err(|failure| unrevised(failure, Some(&briefing), &[]))?;

        match rounds::run(run, draft, code, sweep) {
            (Ok(status), results) => Ok(self.report(status, results)),
            (Err(halt), results) => Err(halt.with(self.report(Status::Error, results))),
        }
    }
}

/// Fails before any call is paid for, if there is nobody to choose among the fixes.
fn require_audience(run: &mut Run<'_>) -> Result<(), Failure> {
    let was_attended = run.attend(true);
    let is_heard = run.is_person_here() || run.audience() == Audience::Host;
    run.attend(was_attended);
    if is_heard || run.is_estimate() || run.is_continued() {
        return Ok(());
    }
    let help = "name the findings with `--only`, and preview their edits with `--dry-run`";
    Err(Failure::new(Status::Error, "`--interactive` needs a terminal", help))
}

impl Revise {
    fn read(&self, run: &mut Run<'_>) -> Result<(Config, Briefing), Failure> {
        let Self { target, options } = self;
        let config = Config::load(&target.root, &options.config)?;
        run.step("writable", || target.require_writable())?;
        target.admit(&options.config)?;
        let briefing = run.step("spec", || Briefing::read(target, &config))?;
        run.withhold(&briefing.withheld);
        Ok((config, briefing))
    }

    fn report(&self, status: Status, results: Results) -> Report<Detail> {
        let Results { briefing, findings, ledger, saved, read } = results;
        let spec = self.target.absolute().display().to_string();
        let is_chosen = !matches!(self.options.start, Start::Reading);
        let other_files = elsewhere::open_in(self, &ledger, &findings);
        let detail = Detail { spec, is_chosen, other_files, ledger, saved, read };
        let mut report = Report::new(Self::COMMAND, status, detail);
        report.findings = findings;
        if let Some(briefing) = briefing {
            briefing.describe(&mut report);
        }
        report
    }
}
