//! `specrev mcp`.

use std::path::PathBuf;

use specrev_project::{Failure, process};
use specrev_workflows::init;

use crate::options::Global;
use crate::running::RunArgs;
use crate::servers::mcp::{self, Session};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// The project to serve; no tool reaches outside it [default: the one that holds the current folder]
    project: Option<PathBuf>,
    #[command(flatten)]
    run_args: RunArgs,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let config = global.config_choice();
    if let Some(folder) = &args.project {
        std::env::set_current_dir(folder).map_err(|error| Failure::io("open", folder, &error))?;
    }
    process::treat_empty_as_unset(init::passed_variables());
    mcp::serve(Session::new(config, args.run_args)?)?;
    Ok(0)
}
