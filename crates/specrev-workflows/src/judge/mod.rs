//! Having a model read a spec: what it is shown, what it answers, and tying that to real text.
//! `review` and both loops of `revise` read through this.

mod briefing;
mod claim;
pub(crate) mod dismissal;
mod excerpt;
mod likeness;
pub(crate) mod parts;
mod requote;
mod reviewer;
mod test_sources;

use specrev_project::Failure;
use specrev_run::prompt;

pub(crate) use self::briefing::{Briefing, Room, Survey};
pub use self::claim::Claim;
pub(crate) use self::claim::{Evidence, Shown, locate, overlap};
pub(crate) use self::likeness::similarity;
pub(crate) use self::requote::ground;
pub(crate) use self::reviewer::{REVIEWER, Remark, Review, Verdict, with_ids};
pub(crate) use self::test_sources::with_sources;

/// What a template about findings may `{% include %}`.
const SHARED: &[(&str, &str)] = &[
    ("bar", include_str!("../../prompts/reading/bar.md")),
    ("categories", include_str!("../../prompts/reading/categories.md")),
    ("finding", include_str!("../../prompts/reading/finding.md")),
    ("form", include_str!("../../prompts/reading/form.md")),
];

pub(crate) fn render(template: &str, facts: &impl serde::Serialize) -> Result<String, Failure> {
    prompt::render_with(SHARED, template, facts)
}
