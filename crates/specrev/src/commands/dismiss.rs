//! `specrev dismiss`.

use specrev_project::{Failure, NextStep, Report};
use specrev_workflows::dismiss::{self, Detail, Listed, Listing};

use super::review::list;
use crate::options::Global;
use crate::render::{self, Block, Outline, next_step};
use crate::running;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The IDs that `review` printed
    #[arg(required_unless_present = "list", value_name = "ID")]
    ids: Vec<String>,
    /// Why the spec needs no change
    #[arg(long, value_name = "TEXT", required_unless_present_any = ["undo", "list"])]
    reason: Option<String>,
    /// Take the dismissal back
    #[arg(long, conflicts_with = "reason")]
    undo: bool,
    /// List the project's dismissals
    #[arg(long, conflicts_with_all = ["ids", "reason", "undo"])]
    list: bool,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    if args.list {
        return Ok(render::emit(dismiss::list(&running::current_folder()?)?, global));
    }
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

impl Outline for Report<Listing> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        let line = |Listed { id, severity, message, reason, in_force, .. }: &Listed| {
            let severity = severity.map(|it| format!("[{it}] ")).unwrap_or_default();
            let lapsed =
                if *in_force { "" } else { "\nIt hides nothing now, as its text has changed." };
            format!("{id} {severity}{message}\nReason: {reason}{lapsed}")
        };
        let by_spec = self.detail.dismissals.chunk_by(|one, next| one.spec == next.spec);
        let mut blocks: Vec<_> =
            by_spec.flat_map(|it| list(&it[0].spec, it.iter().map(line))).collect();
        if blocks.is_empty() {
            blocks.push(Block::Paragraph("Nothing is dismissed here.".to_owned()));
        }
        blocks
    }

    fn next_steps(&self) -> Vec<NextStep> {
        let any = self.detail.dismissals.first();
        Vec::from_iter(any.map(|_| next_step("Take one back", &["dismiss", "ID", "--undo"])))
    }
}
