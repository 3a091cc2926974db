//! Finds the workflow of a saved run. A new workflow needs a line here, or its runs cannot resume.

use specrev_project::{Failure, Status};
use specrev_run::{Frontend, RunOptions, Saved, Workflow};
use specrev_workflows::critique::Critique;
use specrev_workflows::eval::{Eval, Plant};
use specrev_workflows::gate::Gate;
use specrev_workflows::mutate::Mutate;
use specrev_workflows::review::Review;
use specrev_workflows::revise::Revise;
use specrev_workflows::revise::questions::Questions;
use specrev_workflows::suggest::Suggest;

use super::Body;
use crate::render::AnyReport;

/// Continues a run as the workflow that began it.
pub(crate) fn resume(
    saved: Saved,
    options: RunOptions,
    frontend: &dyn Frontend,
) -> Result<Box<dyn AnyReport>, Failure> {
    match saved.command() {
        Review::COMMAND => Ok(resume_as::<Review>(saved, options, frontend)),
        Critique::COMMAND => Ok(resume_as::<Critique>(saved, options, frontend)),
        Revise::COMMAND => Ok(resume_as::<Revise>(saved, options, frontend)),
        Questions::COMMAND => Ok(resume_as::<Questions>(saved, options, frontend)),
        Suggest::COMMAND => Ok(resume_as::<Suggest>(saved, options, frontend)),
        Mutate::COMMAND => Ok(resume_as::<Mutate>(saved, options, frontend)),
        Gate::COMMAND => Ok(resume_as::<Gate>(saved, options, frontend)),
        Eval::COMMAND => Ok(resume_as::<Eval>(saved, options, frontend)),
        Plant::COMMAND => Ok(resume_as::<Plant>(saved, options, frontend)),
        other => {
            let message = format!("this specrev cannot continue a `{other}` run");
            Err(Failure::new(Status::Error, message, "upgrade specrev"))
        }
    }
}

fn resume_as<W: Workflow<Detail: Body + 'static>>(
    saved: Saved,
    options: RunOptions,
    frontend: &dyn Frontend,
) -> Box<dyn AnyReport> {
    Box::new(saved.carry_on::<W>(options, frontend))
}
