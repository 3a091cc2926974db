//! `specrev questions`.

use std::path::PathBuf;

use specrev_project::{Failure, NextStep, load};
use specrev_run::RunReport;
use specrev_workflows::revise::questions::{Detail, Listed, Questions};

use super::review::list;
use crate::options::Global;
use crate::render::{Block, counted, next_step};
use crate::running::{self, Body, StartArgs};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Take only the questions about these specs [default: all of the project's]
    #[arg(value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// Where to write them [default: `specrev-questions.md` at the project's root]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,
    #[command(flatten)]
    start: StartArgs,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let specs = args.specs.iter().map(|spec| load::resolve(Some(spec), None));
    let (specs, cwd) = (specs.collect::<Result<Vec<_>, _>>()?, running::current_folder()?);
    let workflow = Questions::new(&cwd, &specs, args.file.as_deref(), global.config_choice());
    args.start.start(workflow, None, global)
}

impl Body for Detail {
    fn body(report: &RunReport<Self>, _: bool) -> Vec<Block<'_>> {
        let Self { file, questions, removed, notes } = &report.detail;
        if report.error.is_some() {
            return Vec::new();
        }
        let line = |Listed { severity, question, answer, .. }: &Listed| {
            let answer =
                answer.as_ref().map(|it| format!("\nAnswer, which is not in the spec yet: {it}"));
            format!("[{severity}] {question}{}", answer.unwrap_or_default())
        };
        let mut blocks = Vec::new();
        for of_spec in questions.chunk_by(|one, next| one.spec == next.spec) {
            blocks.extend(list(&of_spec[0].spec, of_spec.iter().map(line)));
        }
        blocks.extend(list("Notes", notes.iter().cloned()));
        if !blocks.is_empty() {
            blocks.push(Block::Paragraph(String::new()));
        }
        let mut summary = match file {
            Some(file) => format!("`{file}` holds {}.", counted(questions.len(), "questions")),
            None => "No question is open, so no file was written.".to_owned(),
        };
        if *removed > 0 {
            summary +=
                &format!(" Taken out, as they are settled or their text has gone: {removed}.");
        }
        blocks.push(Block::Summary(summary));
        blocks
    }

    fn next_steps(report: &RunReport<Self>, _: &str) -> Vec<NextStep> {
        let Self { file: Some(file), questions, .. } = &report.detail else { return Vec::new() };
        if questions.is_empty() {
            return Vec::new();
        }
        let purpose =
            "Commit or mail the file. Once it is filled in, write the answers into the spec";
        vec![next_step(purpose, &["revise", "--answers", file])]
    }
}
