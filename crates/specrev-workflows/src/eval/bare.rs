//! The baseline: one plain prompt, with no offline pass, no skeptic and no ranking of ours.

use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::Source;
use specrev_core::quote::Matcher;
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::Target;
use specrev_project::paths::HasPaths;
use specrev_project::{Report, Status};
use specrev_run::prompt::{self, Prompt, enclose_files};
use specrev_run::{Ending, OnFailure, Run, Site, Workflow};

use crate::judge::{Claim, Code, REVIEWER, ReviewerAnswer};

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Bare {
    pub target: Target,
    /// Whether a host may use the repository, as an agent would that is told to review the spec.
    pub reads_code: bool,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct BareClaims {
    /// In the model's own order, with those whose quotations are not in the spec.
    pub claims: Vec<Claim>,
}

impl Workflow for Bare {
    const COMMAND: &'static str = "bare";
    const REUSES_ANSWERS: bool = true;
    type Detail = BareClaims;

    fn site(&mut self) -> Site<'_> {
        Site::of(&mut self.target)
    }

    fn writes(&self) -> bool {
        false
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        0
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<BareClaims> {
        self.target.admit(&ConfigChoice::Isolated)?;
        let sources: Vec<Source> = run.step("spec", || self.target.read())?;
        let focus = self.target.named.as_ref().filter(|_| sources.len() > 1);
        let mut host = None;
        if self.reads_code {
            let table = Config::load(&self.target.root, &ConfigChoice::Project)?.review;
            host = Code::survey(run, REVIEWER, &self.target.root, &table, &sources)?.whereabouts();
        }
        let task = prompt::render(
            include_str!("../../prompts/eval/bare.md"),
            &json!({"focus": focus, "host": host}),
        )?;
        let system = include_str!("../../prompts/eval/bare-system.md");
        let prompt = Prompt::new(system, &enclose_files("spec", &sources), &task);
        run.stage("reading");
        let asks = ReviewerAnswer::<()>::ask_each_part(Self::COMMAND, vec![prompt], &[]);
        let reviews = run.ask(&asks, OnFailure::Halt)?.into_iter().flatten();
        let matcher = Matcher::new(&sources);
        let remarks = reviews.flat_map(|review| review.findings);
        let claims: Vec<Claim> =
            remarks.map(|remark| Claim::new(Self::COMMAND, remark, &matcher)).collect();
        let status = if claims.is_empty() { Status::Clean } else { Status::Findings };
        Ok(Report::new(Self::COMMAND, status, BareClaims { claims }))
    }
}

impl HasPaths for BareClaims {}
