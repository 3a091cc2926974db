//! What every command returns, and what `--output-format json` prints.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Source};

use crate::{Failure, Status};

const JSON_VERSION: u32 = 1;

/// The fields that all commands share, and the command's own in `detail`.
/// Paths in it are relative to the current folder.
#[derive(Debug, Clone, Serialize)]
pub struct Report<Detail = ()> {
    version: u32,
    pub command: String,
    pub status: Status,
    pub specs: Vec<SpecSummary>,
    pub findings: Vec<Finding>,
    #[serde(flatten)]
    pub detail: Detail,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The way out of `error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The status's own code, unless `--fail-on` or the like says otherwise.
    #[serde(skip)]
    pub exit_code: u8,
    /// The files that findings point into, under the same paths, for renderers that show them.
    #[serde(skip)]
    pub sources: Vec<Source>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct SpecSummary {
    pub path: String,
    pub dialect: String,
    pub counts: BTreeMap<String, usize>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub milestones: Vec<specrev_core::Milestone>,
    /// What the offline pass skipped or did not recognise.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
}

impl<Detail> Report<Detail> {
    pub fn new(command: &str, status: Status, detail: Detail) -> Self {
        Self {
            version: JSON_VERSION,
            command: command.to_owned(),
            status,
            specs: Vec::new(),
            findings: Vec::new(),
            detail,
            error: None,
            help: None,
            exit_code: status.exit_code(),
            sources: Vec::new(),
        }
    }

    /// The same report with other detail.
    pub fn map<Other>(self, change: impl FnOnce(Detail) -> Other) -> Report<Other> {
        let Self {
            version,
            command,
            status,
            specs,
            findings,
            detail,
            error,
            help,
            exit_code,
            sources,
        } = self;
        Report {
            version,
            command,
            status,
            specs,
            findings,
            detail: change(detail),
            error,
            help,
            exit_code,
            sources,
        }
    }

    pub(crate) fn set_status(&mut self, status: Status) {
        self.status = status;
        self.exit_code = status.exit_code();
    }

    /// Marks the report as failed, keeping whatever was found before the failure.
    pub(crate) fn fail(&mut self, failure: Failure) {
        self.set_status(failure.status);
        self.error = Some(failure.message);
        self.help = Some(failure.help);
    }
}

impl Report {
    pub fn failed(command: &str, failure: Failure) -> Self {
        let mut report = Self::new(command, failure.status, ());
        report.fail(failure);
        report
    }
}
