//! The `[gate]` table of `specrev.toml`.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct GateTable {
    /// A shell command that reads the findings on stdin and changes the code.
    pub fix_command: Option<String>,
    /// For the fix command, and for each setup step.
    pub timeout_seconds: Option<u64>,
    pub max_rounds: Option<usize>,
    /// Run in order, and only when the tests cannot run without them.
    pub setup: Vec<Step>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Step {
    pub name: String,
    pub run: String,
    /// Set if the step needs the user's consent.
    pub risk: Option<Risk>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Risk {
    CostsMoney,
    ReachesOutsiders,
    DestroysData,
}

impl GateTable {
    pub fn time_limit(&self) -> std::time::Duration {
        std::time::Duration::from_secs(self.timeout_seconds.unwrap_or(60 * 60))
    }
}

impl fmt::Display for Risk {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::CostsMoney => "costs money",
            Self::ReachesOutsiders => "reaches outsiders",
            Self::DestroysData => "destroys data",
        })
    }
}
