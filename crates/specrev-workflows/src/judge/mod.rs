//! What the workflows share when a model judges a text.
//!
//! A [`Briefing`] makes the prompts, which [`parts`] fits into the model's context. The model
//! answers with [`Remark`]s. Each becomes a [`Claim`] when [`locate`] has looked up its quotations,
//! and a claim whose quotations were found becomes a `Finding`. [`Code`] shows the model the
//! project's code, the [`sweep`] is a second reader, and a [`Recheck`] reads only an edit.

mod briefing;
mod claim;
mod code;
pub(crate) mod dismissal;
mod edit;
mod excerpt;
mod extent;
mod likeness;
mod neighbours;
pub(crate) mod parts;
mod prompts;
mod recheck;
mod requote;
mod reviewer;
pub(crate) mod sweep;
mod test_sources;

use specrev_project::Failure;
use specrev_run::prompt;

pub(crate) use self::briefing::{Briefing, OfflinePass};
pub use self::claim::Claim;
pub(crate) use self::claim::{Evidence, Extras, ShownClaim, assign_claim_ids, locate, overlap};
pub(crate) use self::code::{Absence, Code, CodeEvidence, CodeSurvey, Inquiry};
pub use self::code::{Access, CodeReport, CodeStatus};
pub(crate) use self::edit::SpecEdit;
pub use self::extent::{Extent, WhatWasRead};
pub(crate) use self::likeness::similarity;
pub(crate) use self::parts::Room;
pub(crate) use self::prompts::ask_about;
pub(crate) use self::recheck::{RECHECK, Recheck, Rechecked};
pub(crate) use self::requote::ground;
pub(crate) use self::reviewer::{REVIEWER, Remark, ReviewerAnswer, Verdict, with_ids};
pub(crate) use self::test_sources::with_sources;

/// The question of the reading `code`, which `revise` puts to its reviewer too.
pub(crate) const CODE_READING: &str = include_str!("../../prompts/review/readings/code.md");

/// What a template about findings may `{% include %}`.
const SHARED: &[(&str, &str)] = &[
    ("bar", include_str!("../../prompts/judge/bar.md")),
    ("categories", include_str!("../../prompts/judge/categories.md")),
    ("finding", include_str!("../../prompts/judge/finding.md")),
    ("severity", include_str!("../../prompts/judge/severity.md")),
    ("thoroughness", include_str!("../../prompts/judge/thoroughness.md")),
    ("form", include_str!("../../prompts/judge/form.md")),
];

pub(crate) fn render(template: &str, facts: &impl serde::Serialize) -> Result<String, Failure> {
    prompt::render_with(SHARED, template, facts)
}
