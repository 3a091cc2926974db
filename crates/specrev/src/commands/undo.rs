//! `specrev undo`.

use std::path::Path;

use specrev_project::{Failure, NextStep, Report};
use specrev_workflows::revise::undo::{self, Undone};

use crate::options::Global;
use crate::render::{self, Block, Outline, next_step};
use crate::running::{self, signals};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// A revision's ID, or its folder [default: the latest that wrote anything]
    run: Option<String>,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    signals::stop_gracefully();
    let report = undo::undo(&running::current_folder()?, args.run.as_deref(), Path::new(""))?;
    Ok(render::emit(report, global))
}

impl Outline for Report<Undone> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        let Undone { undone, spec, diff, commits } = &self.detail;
        let mut blocks = vec![
            Block::Diff(diff),
            Block::Paragraph(String::new()),
            Block::Field("Spec", spec.clone()),
            Block::Field("Undone", undone.clone()),
        ];
        let commit = |it: &_| Block::Field("Commit", super::revise::commit(it));
        blocks.extend(commits.iter().map(commit));
        blocks
    }

    fn next_steps(&self) -> Vec<NextStep> {
        vec![next_step("See how the spec stands now", &["review", &self.detail.spec])]
    }
}
