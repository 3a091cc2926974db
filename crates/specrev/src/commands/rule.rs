//! `specrev rule`.

use specrev_project::Failure;

use crate::options::Global;
use crate::render::{self, rules};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The rule to explain; without one, all are listed
    name: Option<String>,
    /// Explain every rule
    #[arg(long, conflicts_with = "name")]
    all: bool,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    Ok(render::emit(rules::report(args.name, args.all)?, global))
}
