//! What a model command is to a run: its inputs, its terms, and how it can end.

use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::{Budget, Estimate, Run, Waiting};
use crate::model::{Models, Request, Usage};
use crate::outbound::Withheld;
use crate::{Failure, Report, load};

/// A command that calls a model. The value is its inputs, and is kept in the journal: a field
/// added later needs a default, and a key once recorded keeps its meaning.
pub trait Workflow: Serialize + DeserializeOwned {
    const COMMAND: &'static str;
    /// Whether an answer from another run may stand in for a call.
    const REUSES_ANSWERS: bool = false;

    /// The command's own fields in the report.
    type Detail: Default + Serialize;

    fn site(&mut self) -> Site<'_>;

    /// Whether it may change the work tree, which only one run does at a time.
    fn writes(&self) -> bool;

    /// The most calls that can follow a first batch of this size, retries aside.
    fn most_calls_after(&self, first: u64) -> u64;

    /// Does the work and sets the report's status. What it has put in the report stays there if
    /// it halts. The paths of specs, findings and sources are the project's; the driver makes
    /// them relative to the current folder.
    fn drive(&self, run: &mut Run<'_>, report: &mut RunReport<Self::Detail>) -> Result<(), Halt>;
}

/// Where a run works, and on what.
pub struct Site<'a> {
    /// The project's absolute path. It is set anew when a run is continued, as projects move.
    pub root: &'a mut PathBuf,
    /// Usually a spec's path within the project. Runs on one subject may share answers.
    pub subject: &'a str,
}

impl<'a> Site<'a> {
    pub(crate) fn of(target: &'a mut load::Target) -> Self {
        Self { root: &mut target.root, subject: &target.path }
    }
}

/// What the user may change each time a run is continued.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    pub models: Models,
    pub budget: Budget,
    /// Questions are recorded, not asked.
    pub no_input: bool,
    /// No answer is taken from another run.
    pub fresh: bool,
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

pub type RunReport<Own> = Report<Ran<Own>>;

/// The fields that every model command adds to the report, around the command's own.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Ran<Own> {
    /// What `answer` and `resume` take. `None` if it ended before there was anything to keep.
    pub run: Option<String>,
    pub usage: Usage,
    #[serde(flatten)]
    pub own: Own,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub withheld: Vec<Withheld>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub requests: Vec<Waiting>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub estimate: Option<Estimate>,
}
