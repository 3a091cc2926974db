//! `specrev runs`: what has been run here, and how each run stands.

use serde::Serialize;
use specrev_project::paths::HasPaths;
use specrev_project::{Failure, Report, Status};
use specrev_run::Summary;

use crate::options::Global;
use crate::render::{self, Block, Outline};
use crate::running;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Show only this run
    run: Option<String>,
}

#[derive(Debug, Serialize)]
struct Runs {
    runs: Vec<Summary>,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let runs = specrev_run::list(&running::current_folder()?, args.run.as_deref())?;
    Ok(render::emit(Report::new("runs", Status::Clean, Runs { runs }), global))
}

impl Outline for Report<Runs> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        if self.detail.runs.is_empty() {
            return vec![Block::Paragraph("There are no runs here.".to_owned())];
        }
        let row = |run: &Summary| {
            let Summary { run: id, command, spec, status, unanswered, usage, .. } = run.clone();
            vec![id, command, spec, status, unanswered.join(", "), running::spend(&usage)]
        };
        let header = vec!["Run", "Command", "Spec", "Status", "Unanswered", "Spent"];
        vec![Block::Table { header, rows: self.detail.runs.iter().map(row).collect() }]
    }
}

impl HasPaths for Runs {}
