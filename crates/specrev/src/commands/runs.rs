//! `specrev runs` and `specrev cancel`: what has been run here, and how each run stands.

use specrev_project::{Failure, Report, Status};

use crate::options::Global;
use crate::render::runs::Runs;
use crate::{render, running};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Show only this run
    run: Option<String>,
    /// Delete old runs that have ended, but for the latest of each command on each spec
    #[arg(long, conflicts_with = "run")]
    prune: bool,
    /// With `--prune`: how many days ago a run must have begun
    #[arg(long, value_name = "DAYS", default_value_t = 30, requires = "prune")]
    older_than: u32,
}

#[derive(Debug, clap::Args)]
pub(crate) struct CancelArgs {
    /// A run's ID, or its folder [default: the latest unfinished run]
    run: Option<String>,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let cwd = running::current_folder()?;
    let runs = if args.prune {
        specrev_run::prune(&cwd, args.older_than)?
    } else {
        specrev_run::list(&cwd, args.run.as_deref())?
    };
    Ok(render::emit(Report::new("runs", Status::Clean, Runs { runs, pruned: args.prune }), global))
}

pub(crate) fn cancel(args: CancelArgs, global: &Global) -> Result<u8, Failure> {
    let runs = vec![specrev_run::cancel(&running::current_folder()?, args.run.as_deref())?];
    Ok(render::emit(Report::new("cancel", Status::Clean, Runs { runs, pruned: false }), global))
}
