//! `specrev dismiss`.

use specrev_project::{Failure, Report};
use specrev_workflows::dismiss::{self, Detail};

use crate::options::Global;
use crate::render::{self, Block, Outline};
use crate::running;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The IDs that `review` printed
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
    /// Why the spec needs no change
    #[arg(long, value_name = "TEXT", required_unless_present = "undo")]
    reason: Option<String>,
    /// Take the dismissal back
    #[arg(long, conflicts_with = "reason")]
    undo: bool,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let report = dismiss::set(&running::current_folder()?, &args.ids, args.reason.as_deref())?;
    Ok(render::emit(report, global))
}

impl Outline for Report<Detail> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        let done = if self.detail.reason.is_some() { "Dismissed" } else { "No longer dismissed" };
        let lines = self.detail.ids.iter().map(|id| Block::Field(done, id.clone()));
        lines.chain([Block::Paragraph("Commit `specrev.lock` to share this.".to_owned())]).collect()
    }
}
