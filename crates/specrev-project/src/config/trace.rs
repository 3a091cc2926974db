//! The `[trace]` table of `specrev.toml`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_core::path;

use crate::{Failure, Status};

// A gate's journal holds this table too.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct TraceTable {
    /// A shell command, run at the project's root.
    pub test_command: Option<String>,
    /// The reports that the command writes: files, or folders of XML files.
    #[serde(deserialize_with = "one_or_many")]
    #[schemars(with = "Paths")]
    pub junit: Vec<String>,
    /// When to stop the tests.
    pub timeout_seconds: Option<u64>,
    /// ID families, such as `FR`, whose items are criteria too.
    pub families: Vec<String>,
    /// Functions and macros that assert, beyond those that are recognised.
    pub assertions: Vec<String>,
    /// Takes on trust that a test asserts something when its source cannot be found.
    pub trust_unread_tests: bool,
    /// Several commands, each with its own folder, in place of `test-command`.
    pub suites: Vec<SuiteTable>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
pub struct SuiteTable {
    /// Where the command runs. The default is the project's root.
    #[serde(default)]
    pub folder: String,
    /// A shell command.
    pub command: String,
    /// The reports that the command writes, relative to `folder`.
    #[serde(default, deserialize_with = "one_or_many")]
    #[schemars(with = "Paths")]
    pub junit: Vec<String>,
    /// When to stop this suite.
    #[serde(default)]
    pub timeout_seconds: Option<u64>,
}

impl SuiteTable {
    /// `None` if the folder is outside the project.
    pub fn folder_in_project(&self) -> Option<String> {
        let folder = self.folder.trim().replace('\\', "/");
        if std::path::Path::new(&folder).has_root() { None } else { path::resolve("", &folder) }
    }
}

impl TraceTable {
    pub(super) fn validate(&self) -> Result<(), Failure> {
        let invalid = |message: &str, help| Err(Failure::new(Status::Error, message, help));
        if !self.suites.is_empty() && (self.test_command.is_some() || !self.junit.is_empty()) {
            let help = "make them one more entry under `[[trace.suites]]`";
            return invalid("`test-command` and `junit` cannot stand beside `suites`", help);
        }
        for suite in &self.suites {
            if suite.command.trim().is_empty() {
                return invalid(
                    "a suite's `command` is empty",
                    "give the command that runs its tests",
                );
            } else if suite.folder_in_project().is_none() {
                let message =
                    format!("the suite's folder `{}` is outside the project", suite.folder);
                return invalid(&message, "give its path from the project's root");
            }
        }
        Ok(())
    }
}

/// Most projects have one report.
#[derive(Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a path or a list of paths")]
enum Paths {
    One(String),
    Many(Vec<String>),
}

fn one_or_many<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Vec<String>, D::Error> {
    Ok(match Paths::deserialize(from)? {
        Paths::One(path) => vec![path],
        Paths::Many(paths) => paths,
    })
}
