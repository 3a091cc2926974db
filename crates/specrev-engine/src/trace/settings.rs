//! How a project is traced: the `[trace]` table of `specrev.toml`, and the flags that override it.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_core::path;

use crate::load::{self, Target};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[schemars(rename = "TraceTable")]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub(crate) struct Settings {
    /// A shell command, run at the project's root.
    #[serde(alias = "test_command")]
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
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Flags {
    pub test_command: Option<String>,
    /// Absolute paths.
    pub junit: Vec<PathBuf>,
    pub timeout_seconds: Option<u64>,
    pub families: Vec<String>,
}

impl Settings {
    /// Flags come first, then these settings, then what the spec's own tool has on record.
    pub(crate) fn under(&self, flags: &Flags, target: &Target) -> Self {
        let in_project = |report: &PathBuf| {
            let whole = report.to_string_lossy().replace('\\', "/");
            let inside = report.strip_prefix(&target.root).ok().map(Path::to_string_lossy);
            inside.and_then(|inside| path::resolve("", &inside.replace('\\', "/"))).unwrap_or(whole)
        };
        let tidy = |report: &String| in_project(&target.root.join(report));
        // The configured reports are those of the configured command.
        let is_replaced = !flags.junit.is_empty()
            || flags
                .test_command
                .as_ref()
                .is_some_and(|c| c.contains(super::runner::REPORT_PLACEHOLDER));
        let stated = flags.test_command.clone().or_else(|| self.test_command.clone());
        Self {
            test_command: stated
                .or_else(|| dialects_command(target))
                .filter(|command| !command.trim().is_empty()),
            junit: match is_replaced {
                true => flags.junit.iter().map(in_project).collect(),
                false => self.junit.iter().map(tidy).collect(),
            },
            timeout_seconds: flags.timeout_seconds.or(self.timeout_seconds),
            families: [&self.families[..], &flags.families].concat(),
            ..self.clone()
        }
    }
}

fn dialects_command(target: &Target) -> Option<String> {
    let file = load::read(&target.root, ".wannabuild/config.json").ok()?;
    let config: serde_json::Value = serde_json::from_str(file.text()).ok()?;
    Some(config["integration_test_command"].as_str()?.to_owned())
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
