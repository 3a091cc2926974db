//! `specrev server`.

use specrev_project::Failure;

use crate::options::Global;
use crate::servers::lsp;

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Some editors pass this. Standard input and output are always used
    #[arg(long, hide = true)]
    stdio: bool,
}

pub(crate) fn run(_: Args, global: &Global) -> Result<u8, Failure> {
    Ok(lsp::serve(global.config_choice()))
}
