//! The baseline: one plain prompt, with no offline pass, no skeptic and no ranking of ours.

use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::Source;
use specrev_core::quote::Matcher;
use specrev_project::config::ConfigChoice;
use specrev_project::load::Target;
use specrev_project::paths::HasPaths;
use specrev_project::{Report, Status};
use specrev_run::prompt::{self, Prompt, enclose_files};
use specrev_run::{Ending, Halt, OnFailure, Run, Site, Workflow};

use crate::judge::{Claim, ReviewerAnswer};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Bare {
    pub target: Target,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct Said {
    /// In the model's own order, with those whose quotations are not in the spec.
    pub claims: Vec<Claim>,
}

impl Workflow for Bare {
    const COMMAND: &'static str = "bare";
    const REUSES_ANSWERS: bool = true;
    type Detail = Said;

    fn site(&mut self) -> Site<'_> {
        Site::of(&mut self.target)
    }

    fn writes(&self) -> bool {
        false
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        0
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Said> {
        let mut report = Report::new(Self::COMMAND, Status::Error, Said::default());
        match self.fill(run, &mut report) {
            Ok(()) => Ok(report),
            Err(halt) => Err(halt.with(report)),
        }
    }
}

impl Bare {
    fn fill(&self, run: &mut Run<'_>, report: &mut Report<Said>) -> Result<(), Halt> {
        self.target.admit(&ConfigChoice::Isolated)?;
        let sources: Vec<Source> = run.step("spec", || self.target.read())?;
        let focus = self.target.named.as_ref().filter(|_| sources.len() > 1);
        let task =
            prompt::render(include_str!("../../prompts/eval/bare.md"), &json!({"focus": focus}))?;
        let system = include_str!("../../prompts/eval/bare-system.md");
        let prompt = Prompt::new(system, &enclose_files("spec", &sources), &task);
        run.stage("reading");
        let reviews = run
            .ask(
                &ReviewerAnswer::<()>::ask_each_part(Self::COMMAND, vec![prompt], &[]),
                OnFailure::Halt,
            )?
            .into_iter()
            .flatten();
        let matcher = Matcher::new(&sources);
        let remarks = reviews.into_iter().flat_map(|review| review.findings);
        let claims: Vec<Claim> =
            remarks.map(|remark| Claim::new(Self::COMMAND, remark, &matcher)).collect();
        report.set_status(if claims.is_empty() { Status::Clean } else { Status::Findings });
        report.detail.claims = claims;
        Ok(())
    }
}

impl HasPaths for Said {}
