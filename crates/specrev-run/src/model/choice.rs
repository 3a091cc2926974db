//! The models that the user named. Journals store these types, so they never hold a key, and their
//! serialised names must not change.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specrev_project::{Failure, Status};

/// The roles that may be given a model of their own. A workflow with a new role adds it here.
pub(super) const ROLES: &[&str] = &[
    "reviewer",
    "proofreader",
    "skeptic",
    "author",
    "quoter",
    "mapper",
    "lens",
    super::RESEARCHER,
    "consolidator",
    "polisher",
    "security",
    "performance",
    "architecture",
    "testing",
    "simplifier",
    "tester",
    "strongest",
    "interviewer",
    "fixer",
    "judge",
    "planter",
    "mutator",
];

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Models {
    pub default: Option<Model>,
    pub by_role: BTreeMap<String, Model>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Model {
    /// As `--model` takes it: `ollama:qwen3`, `command:./judge`, `host`.
    pub name: String,
    pub base_url: Option<String>,
    /// The variable that holds the key, where it is not the provider's usual one.
    pub key_variable: Option<String>,
    pub context_tokens: Option<u64>,
    pub max_output_tokens: Option<u64>,
    pub effort: Option<Effort>,
    pub parallel_calls: Option<usize>,
    pub timeout_seconds: Option<u64>,
    pub prices: Option<Prices>,
}

/// A new level goes last, because [`Model::identity`] holds their numbers.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Effort {
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

impl Effort {
    pub const ALL: [Self; 5] = [Self::Low, Self::Medium, Self::High, Self::XHigh, Self::Max];

    /// What a role asks for unless the user says otherwise. Every role judges, apart from those
    /// that only copy or reword what another has decided.
    pub(crate) fn of_role(role: &str) -> Option<Self> {
        (!matches!(role, "quoter" | "polisher")).then_some(Self::High)
    }

    /// For a model that takes a number of tokens in place of a level.
    pub(crate) fn thinking_tokens(self) -> u64 {
        match self {
            Self::Low => 1024,
            Self::Medium => 8000,
            Self::High | Self::XHigh | Self::Max => 24_000,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::XHigh => "xhigh",
            Self::Max => "max",
        }
    }
}

/// Per million tokens, in the user's own currency.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Prices {
    pub input: f64,
    pub cached: Option<f64>,
    pub output: f64,
}

impl Models {
    pub fn for_role(&self, role: &str) -> Result<&Model, Failure> {
        if let Some(model) = self.by_role.get(role).or(self.default.as_ref()) {
            return Ok(model);
        }
        // These roles only assist the reviewer, so they can share its model.
        if matches!(role, "proofreader" | "skeptic" | "quoter")
            && let Some(reviewer) = self.by_role.get("reviewer")
        {
            return Ok(reviewer);
        }
        if self.by_role.is_empty() {
            Err(Self::none_named("no model is named, so only the offline checks ran"))
        } else {
            Err(Self::none_named(&format!("no model is named for the role `{role}`")))
        }
    }

    pub(super) fn none_named(message: &str) -> Failure {
        let help = "name one with `--model`, with SPECREV_MODEL or in your user config: \
            `anthropic:NAME`, `openai:NAME`, `gemini:NAME`, `ollama:NAME`, `claude-cli`, \
            `command:PROGRAM`, or `host` to let the calling agent answer";
        Failure::new(Status::NoModel, message, help)
    }

    pub fn all(&self) -> impl Iterator<Item = &Model> {
        self.default.iter().chain(self.by_role.values())
    }
}

impl Model {
    pub fn is_host(&self) -> bool {
        self.name == "host"
    }

    /// What stands before the first colon.
    pub(super) fn provider(&self) -> &str {
        self.name.split(':').next().unwrap_or_default()
    }

    /// What follows the first colon: the provider's own name for the model, or a command line.
    pub(super) fn argument(&self) -> &str {
        self.name.split_once(':').map_or("", |(_, argument)| argument)
    }

    /// Equal for two models whose answers can stand in for each other.
    pub(crate) fn identity(&self) -> String {
        let effort = self.effort.map(|effort| effort as u8);
        serde_json::json!([self.name, self.base_url, effort]).to_string()
    }
}
