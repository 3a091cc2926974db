//! The lines of a journal, as they are stored: a header, then one event a line.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use specrev_project::{Failure, Status};

use super::RunOptions;
use crate::model::{Reply, Request};

pub(crate) const VERSION: u64 = 1;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Header {
    pub version: u64,
    pub id: String,
    pub command: String,
    pub subject: String,
    pub started: String,
    /// Where the project stood when the run began.
    pub root: PathBuf,
    pub inputs: Value,
}

/// What stands between the specs in the subject of a run that has several.
pub const SUBJECT_SEPARATOR: &str = ", ";

impl Header {
    pub(crate) fn subjects(&self) -> impl Iterator<Item = &str> {
        self.subject.split(SUBJECT_SEPARATOR)
    }
}

/// Why a run may not go on.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Closure {
    Cancelled,
    Undone,
}

impl Closure {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cancelled => "cancelled",
            Self::Undone => "undone",
        }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "kebab-case")]
pub(crate) enum Event {
    #[serde(rename = "terms")]
    Options {
        #[serde(rename = "terms")]
        options: RunOptions,
        root: PathBuf,
    },
    /// An effect is about to happen.
    Intent {
        key: String,
        value: Value,
    },
    /// What a step saw, or how an effect turned out.
    Result {
        key: String,
        value: Value,
    },
    Request(RecordedRequest),
    Answer {
        id: String,
        reply: Reply,
        origin: Origin,
        cost: Option<f64>,
        seconds: f64,
    },
    /// A call failed, and the workflow went on without it.
    Skipped {
        id: String,
        failure: Failure,
    },
    Stopped {
        status: Status,
        seconds: f64,
    },
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct RecordedRequest {
    pub request: Request,
    /// Equal for requests that one answer serves. A retry has that of the first attempt.
    pub fingerprint: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Origin {
    Model,
    EarlierRun,
    User,
}
