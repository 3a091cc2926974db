//! A lens's finding, and its grade.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_core::Severity;

use super::Lens;
use crate::judge::{Absence, Evidence};

/// The product tree's words for severity, mildest first.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
pub enum Grade {
    Minor,
    Major,
    Blocker,
}

impl Grade {
    pub(crate) const ALL: [Self; 3] = [Self::Blocker, Self::Major, Self::Minor];

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Blocker => "blocker",
            Self::Major => "major",
            Self::Minor => "minor",
        }
    }

    /// The grade's name for a severity, so that a report uses one set of words.
    pub fn name_of(severity: Severity) -> &'static str {
        let grade = Self::ALL.into_iter().find(|grade| grade.severity() == severity);
        grade.map_or(severity.name(), Self::name)
    }

    pub(crate) fn severity(self) -> Severity {
        match self {
            Self::Blocker => Severity::Critical,
            Self::Major => Severity::High,
            Self::Minor => Severity::Low,
        }
    }
}

// One lens's finding, as it is answered and as it is cached. Doc comments here go to the model.
#[derive(Debug, Clone, Serialize, Deserialize, JsonSchema)]
pub(crate) struct LensRemark {
    #[serde(default, deserialize_with = "any_lens")]
    #[schemars(skip)]
    pub lens: Lens,
    /// One ID and one line number, as `ID:line`.
    #[serde(default)]
    pub evidence: String,
    /// A few words copied exactly from that line, without its number.
    #[serde(default, skip_serializing)]
    #[schemars(with = "String")]
    pub quote: String,
    #[serde(default, skip_serializing)]
    #[schemars(with = "Vec<Evidence>")]
    pub code: Vec<Evidence>,
    #[serde(default, skip_serializing)]
    #[schemars(with = "Vec<Absence>")]
    pub absent: Vec<Absence>,
    #[serde(default)]
    pub critique: String,
    #[serde(default)]
    pub why_it_dies: String,
    #[serde(default)]
    pub fix: String,
    pub severity: Grade,
    /// The address of the page that a claim about the market rests on. Otherwise empty.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub source: String,
}

/// Accepts any value, as the program knows which lens it asked and sets the field itself.
fn any_lens<'de, D: serde::Deserializer<'de>>(from: D) -> Result<Lens, D::Error> {
    Ok(serde_json::from_value(serde_json::Value::deserialize(from)?).unwrap_or_default())
}

/// A finding that did not reach the report.
#[derive(Debug, Clone, Serialize)]
pub struct Dropped {
    pub lens: Lens,
    pub evidence: String,
    pub critique: String,
    pub reason: &'static str,
}

impl LensRemark {
    pub(crate) fn dropped(&self, reason: &'static str) -> Dropped {
        let Self { lens, evidence, critique, .. } = self.clone();
        Dropped { lens, evidence, critique, reason }
    }
}
