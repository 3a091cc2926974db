//! Sends a finding back to a stage, or makes it a blocking or a non-blocking question.

use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};
use specrev_core::{Finding, Severity, Stage};
use specrev_run::prompt::one_line;

use super::Question;
use crate::judge::{Claim, Extras};

const CONTRADICTION: &str = "contradiction";
/// Whether a question of this category blocks depends on its finding's severity.
const UNDEFINED: &str = "undefined-detail";

/// The categories that a reviewer may give, each with whether it blocks.
const CATEGORIES: [(&str, bool); 10] = [
    (CONTRADICTION, true),
    ("scope", true),
    ("missing-usecase", true),
    ("unmet-usecase", true),
    ("missing-acceptance", true),
    ("forward-reference", true),
    ("missing-authorization", true),
    ("existing-assets", true),
    ("spec-assumption", false),
    ("spec-proposal", false),
];

pub(super) fn offered() -> Vec<&'static str> {
    CATEGORIES.iter().map(|(name, _)| *name).chain([UNDEFINED]).collect()
}

// The fields that a reviewer adds to each finding. A doc comment would enter its schema.
#[derive(Debug, Default, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Routing {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[schemars(with = "u8")]
    stage: Option<u8>,
    #[serde(default, deserialize_with = "on_one_line", skip_serializing_if = "String::is_empty")]
    category: String,
}

fn on_one_line<'de, D: Deserializer<'de>>(text: D) -> Result<String, D::Error> {
    Ok(one_line(&String::deserialize(text)?))
}

impl Routing {
    /// An offline finding has no extras.
    pub(super) fn read(extras: Option<&Extras>) -> Self {
        extras.and_then(|extras| Self::deserialize(extras).ok()).unwrap_or_default()
    }

    pub(super) fn stage(&self) -> Option<Stage> {
        Stage::numbered(self.stage?.into())
    }

    pub(super) fn question(&self, finding: &Finding) -> Question {
        let named = CATEGORIES.iter().find(|(name, _)| self.category.eq_ignore_ascii_case(name));
        let (category, blocking) = match (finding.rule.as_str(), named) {
            ("hora-id", _) => (None, true),
            ("hora-orphan", _) => (Some("orphan"), false),
            ("hora-feature", _) => (Some("inferred-annotation"), false),
            ("hora-version" | "hora-frozen", _) => (Some("versioning"), true),
            ("hora-listed", _) => (Some(CONTRADICTION), true),
            (CONTRADICTION, _) if Claim::from(finding).places.len() > 1 => {
                (Some(CONTRADICTION), true)
            }
            (_, Some(&(name, blocks))) => {
                (Some(name), blocks || finding.severity == Severity::Critical)
            }
            _ => (Some(UNDEFINED), finding.severity >= Severity::High),
        };
        Question { finding: finding.id.clone(), number: None, blocking, category }
    }
}
