//! What a model command is to a run: its inputs, its options, and how it can end.

use std::path::PathBuf;

use serde::Serialize;
use serde::de::DeserializeOwned;
use specrev_project::outbound::Withheld;
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Failure, Report, Status, load};

use super::{Estimate, Run, Waiting};
use crate::model::{Request, Usage};

/// A command that calls a model. The value is its inputs, and is kept in the journal: a field
/// added later needs a default, and a key once recorded keeps its meaning.
pub trait Workflow: Serialize + DeserializeOwned {
    const COMMAND: &'static str;
    /// Whether an answer from another run may stand in for a call.
    const REUSES_ANSWERS: bool = false;

    /// The command's own fields in the report.
    type Detail: Default + Serialize + HasPaths;

    fn site(&mut self) -> Site<'_>;

    /// Whether it may change the work tree, which only one run does at a time.
    fn writes(&self) -> bool;

    /// The most calls that can follow a first batch of this size, retries aside.
    fn most_calls_after(&self, first: u64) -> u64;

    /// Does the work, and builds the report from its results.
    fn drive(&self, run: &mut Run<'_>) -> Ending<Self::Detail>;
}

/// Where a run works, and on what.
pub struct Site<'a> {
    /// The project's absolute path. It is set anew when a run is continued, as projects move.
    pub root: &'a mut PathBuf,
    /// Usually a spec's path within the project. Runs on one subject may share answers.
    pub subject: &'a str,
}

impl<'a> Site<'a> {
    pub fn of(target: &'a mut load::Target) -> Self {
        Self { root: &mut target.root, subject: &target.path }
    }
}

/// Why a workflow stopped short of its end.
#[derive(Debug)]
pub enum Halt {
    Failed(Failure),
    Waiting(Vec<Request>),
    /// The first batch of an estimate: each request that would be sent, and how many are reused.
    Estimated(Vec<Request>, u64),
}

impl From<Failure> for Halt {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

/// How [`Workflow::drive`] ends: with its report, or halted.
pub type Ending<Detail> = Result<Report<Detail>, Halted<Detail>>;

/// A workflow that stopped short of its end, and what it had to report by then.
pub struct Halted<Detail> {
    pub(super) halt: Halt,
    pub(super) so_far: Option<Box<Report<Detail>>>,
}

impl Halt {
    /// Keeps what was found before the halt. The run sets the report's status.
    pub fn with<Detail>(self, so_far: Report<Detail>) -> Halted<Detail> {
        Halted { halt: self, so_far: Some(Box::new(so_far)) }
    }
}

impl<Detail> From<Halt> for Halted<Detail> {
    fn from(halt: Halt) -> Self {
        Self { halt, so_far: None }
    }
}

impl<Detail> From<Failure> for Halted<Detail> {
    fn from(failure: Failure) -> Self {
        Halt::Failed(failure).into()
    }
}

/// A workflow's report as far as it got, and why it got no further.
pub(super) fn drive<W: Workflow>(
    workflow: &W,
    run: &mut Run<'_>,
) -> (Report<W::Detail>, Option<Halt>) {
    match workflow.drive(run) {
        Ok(report) => (report, None),
        Err(Halted { halt, so_far: Some(report) }) => (*report, Some(halt)),
        Err(Halted { halt, so_far: None }) => {
            (Report::new(W::COMMAND, Status::Error, W::Detail::default()), Some(halt))
        }
    }
}

pub type RunReport<Detail> = Report<Detail, RunInfo>;

/// The fields that every model command adds to its report.
#[derive(Debug, Clone, Default, Serialize)]
pub struct RunInfo {
    /// What `answer` and `resume` take. `None` if it ended before there was anything to keep.
    #[serde(rename = "run")]
    pub name: Option<String>,
    pub usage: Usage,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<Withheld>,
    /// What the models could not be given as asked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub model_notes: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Waiting>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
}

impl HasPaths for RunInfo {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.withheld.visit_paths(visit);
    }
}
