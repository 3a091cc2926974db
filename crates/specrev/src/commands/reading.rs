//! The flags and the report lines for what a review reads beyond the spec.

use std::path::PathBuf;

use specrev_project::Failure;
use specrev_project::load::Target;
use specrev_workflows::{Access, CodeReport, CodeStatus, Extent, WhatWasRead};

use crate::render::{Block, counted};

#[derive(Debug, Default, clap::Args)]
pub(super) struct ExtentArgs {
    /// Do not show the model any of the project's code
    #[arg(long)]
    no_code: bool,
    /// Leave out the second reader, who goes through the spec line by line
    #[arg(long)]
    no_sweep: bool,
}

impl ExtentArgs {
    pub(super) fn extent(&self, context: Vec<String>) -> Extent {
        Extent { code: !self.no_code, sweep: !self.no_sweep, context: Some(context) }
    }
}

#[derive(Debug, clap::Args)]
pub(super) struct ContextArgs {
    #[command(flatten)]
    extent: ExtentArgs,
    /// Send this file or folder of the project along with the spec
    #[arg(long, value_name = "PATH")]
    context: Vec<PathBuf>,
}

impl ContextArgs {
    pub(super) fn extent(&self, target: &Target) -> Result<Extent, Failure> {
        let context = self.context.iter().map(|path| target.project_path(path));
        Ok(self.extent.extent(context.collect::<Result<_, _>>()?))
    }
}

pub(super) fn what_was_read(read: &WhatWasRead, verbose: bool) -> Vec<Block<'static>> {
    let mut blocks = Vec::new();
    if !read.documents.is_empty() {
        blocks.push(Block::Field("Sent with it", read.documents.join(", ")));
    }
    blocks.push(code(&read.code, verbose));
    if let Some(sweep) = &read.sweep
        && verbose
        && !sweep.unaccounted.is_empty()
    {
        blocks.push(Block::Field("Not accounted for", sweep.unaccounted.join("\n")));
    }
    blocks
}

pub(super) fn code(code: &CodeReport, verbose: bool) -> Block<'static> {
    const MOST_LISTED: usize = 3;
    let how = match (code.status, code.access) {
        (CodeStatus::Off, _) => "not read".to_owned(),
        (CodeStatus::Absent, _) => "the project has none yet".to_owned(),
        (_, None) => "none was sent".to_owned(),
        (_, Some(Access::LeadsOnly)) => {
            "read through the program's leads, without look-ups".to_owned()
        }
        (_, Some(Access::OwnTools)) if code.look_ups == 0 => {
            "open to the host's own tools".to_owned()
        }
        (_, Some(Access::OwnTools | Access::LookUps)) => {
            format!("read, with {}", counted(code.look_ups, "look-ups"))
        }
    };
    let files = match code.files.len() {
        0 => String::new(),
        1..=MOST_LISTED => format!("; sent or quoted: {}", code.files.join(", ")),
        _ if verbose => format!("; sent or quoted:\n{}", code.files.join("\n")),
        many => format!("; sent or quoted: {many} files, which `-v` lists"),
    };
    Block::Field("Code", how + &files)
}
