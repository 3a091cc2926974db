//! The report that lists runs, for `specrev runs`, `specrev cancel` and the MCP tool.

use serde::Serialize;
use specrev_project::paths::HasPaths;
use specrev_project::{NextStep, Report};
use specrev_run::Summary;

use super::{Block, Outline, counted, next_step, spend};

#[derive(Debug, Serialize)]
pub(crate) struct Runs {
    pub runs: Vec<Summary>,
    /// Whether these are the runs that were deleted.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub pruned: bool,
}

impl Outline for Report<Runs> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        if self.detail.pruned {
            let count = counted(self.detail.runs.len(), "runs");
            return vec![Block::Summary(format!("Deleted {count}."))];
        } else if self.detail.runs.is_empty() {
            return vec![Block::Paragraph("There are no runs here.".to_owned())];
        }
        let row = |run: &Summary| {
            let Summary { run: id, command, spec, status, unanswered, usage, .. } = run.clone();
            vec![id, command, spec, status, unanswered.join(", "), spend(&usage)]
        };
        let header = vec!["Run", "Command", "Spec", "Status", "Unanswered", "Spent"];
        vec![Block::Table { header, rows: self.detail.runs.iter().map(row).collect() }]
    }

    fn next_steps(&self) -> Vec<NextStep> {
        let Some(Summary { run, .. }) = self.detail.runs.iter().find(|run| run.resumable) else {
            return Vec::new();
        };
        vec![
            next_step("Carry on the latest unfinished run", &["resume", run]),
            next_step("Or end it for good", &["cancel", run]),
        ]
    }
}

impl HasPaths for Runs {}
