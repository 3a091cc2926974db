//! The `[trace]` table of `specrev.toml`.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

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
