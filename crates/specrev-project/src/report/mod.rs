//! What every command returns, and what `--output-format json` prints.

mod failure;
pub mod markdown;
pub mod paths;
mod status;

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Source};

pub use self::failure::Failure;
use self::paths::{HasPaths, Visit};
pub use self::status::Status;

const JSON_VERSION: u32 = 1;

/// The fields that all commands share, and the command's own in `detail`. A command that asks a
/// model also has `run`. Its paths are relative to `root` until [`Self::for_current_folder`].
#[derive(Debug, Clone, Serialize)]
pub struct Report<Detail = (), Run = ()> {
    version: u32,
    pub command: String,
    pub status: Status,
    pub specs: Vec<SpecSummary>,
    pub findings: Vec<Finding>,
    #[serde(flatten)]
    pub run: Run,
    #[serde(flatten)]
    pub detail: Detail,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    /// The way out of `error`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// What the user may do next. The program that prints the report fills it in.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub next_steps: Vec<NextStep>,
    /// The status's own code, unless `--fail-on` or the like says otherwise.
    #[serde(skip)]
    pub exit_code: u8,
    /// The files that findings point into, under the same paths, for renderers that show them.
    #[serde(skip)]
    pub sources: Vec<Source>,
    /// The absolute path of the project that it is about. Empty if it is about none.
    #[serde(skip)]
    pub root: PathBuf,
}

#[derive(Debug, Clone, Serialize)]
pub struct NextStep {
    pub command: String,
    pub purpose: String,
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
            run: (),
            detail,
            error: None,
            help: None,
            next_steps: Vec::new(),
            exit_code: status.exit_code(),
            sources: Vec::new(),
            root: PathBuf::new(),
        }
    }

    /// The same report, as that of a run.
    pub fn with_run<Run>(self, run: Run) -> Report<Detail, Run> {
        Report {
            version: self.version,
            command: self.command,
            status: self.status,
            specs: self.specs,
            findings: self.findings,
            run,
            detail: self.detail,
            error: self.error,
            help: self.help,
            next_steps: self.next_steps,
            exit_code: self.exit_code,
            sources: self.sources,
            root: self.root,
        }
    }

    pub fn set_status(&mut self, status: Status) {
        self.status = status;
        self.exit_code = status.exit_code();
    }

    /// Marks the report as failed, keeping whatever was found before the failure.
    pub fn fail(&mut self, failure: Failure) {
        self.set_status(failure.status);
        self.error = Some(failure.message);
        self.help = Some(failure.help);
    }
}

impl<Detail: HasPaths, Run: HasPaths> Report<Detail, Run> {
    /// The report with every path as the user should see it.
    pub fn for_current_folder(mut self) -> Self {
        let root = std::mem::take(&mut self.root);
        if root.is_absolute() {
            self.visit_paths(&mut |path| *path = paths::shown(&root.join(&*path)));
        }
        self
    }
}

impl<Detail: HasPaths, Run: HasPaths> HasPaths for Report<Detail, Run> {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.specs.iter_mut().for_each(|spec| visit(&mut spec.path));
        self.findings.visit_paths(visit);
        self.sources.visit_paths(visit);
        self.run.visit_paths(visit);
        self.detail.visit_paths(visit);
    }
}

impl Report {
    pub fn failed(command: &str, failure: Failure) -> Self {
        let mut report = Self::new(command, failure.status, ());
        report.fail(failure);
        report
    }
}
