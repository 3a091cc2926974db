//! Sends a finding back to a stage, or makes it a blocking or a non-blocking question.

use specrev_core::{Finding, Hora, Severity, Stage};

use super::Question;
use crate::judge::Claim;

const CONTRADICTION: &str = "contradiction";
/// It blocks or not by what is at stake.
const UNDEFINED: &str = "undefined-detail";

/// The categories that a reader may give, each with whether it blocks.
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

/// `claim` is what a reader said, if the finding is a reader's.
pub(super) fn route(
    hora: Hora<'_>,
    finding: &mut Finding,
    claim: Option<&Claim>,
) -> Option<Question> {
    if finding.question.is_none() {
        let named = claim.and_then(|claim| Stage::numbered(claim.stage?.into()));
        let stage = named.unwrap_or_else(|| hora.stage_of(&finding.location));
        finding.owner.get_or_insert_with(|| stage.to_string());
        return None;
    }
    let named = claim.and_then(|claim| {
        CATEGORIES.iter().find(|(name, _)| claim.category.eq_ignore_ascii_case(name))
    });
    let (category, blocking) = match (finding.rule.as_str(), named) {
        ("hora-id", _) => (None, true),
        ("hora-orphan", _) => (Some("orphan"), false),
        ("hora-feature", _) => (Some("inferred-annotation"), false),
        ("hora-version" | "hora-frozen", _) => (Some("versioning"), true),
        ("hora-listed", _) => (Some(CONTRADICTION), true),
        (CONTRADICTION, _) if !finding.related.is_empty() => (Some(CONTRADICTION), true),
        (_, Some(&(name, blocks))) => {
            (Some(name), blocks || finding.severity == Severity::Critical)
        }
        _ => (Some(UNDEFINED), finding.severity >= Severity::High),
    };
    Some(Question { finding: finding.id.clone(), number: None, blocking, category })
}
