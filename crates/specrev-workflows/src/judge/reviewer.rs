//! A reviewer's answer. These types make the schema that it is sent, and a doc comment on one
//! would become part of that schema.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use specrev_core::Severity;
use specrev_run::Ask;
use specrev_run::prompt::Prompt;

use super::sweep::SweepReport;
use super::{Absence, Evidence};

pub(crate) const REVIEWER: &str = "reviewer";

/// Fields that only some requests explain, and that the others leave out of the schema.
const OPTIONAL_FIELDS: [&str; 3] = ["reading", "from_change", "absent"];

pub(super) fn unused_fields<'a>(used: &'a [&str]) -> impl Iterator<Item = &'a str> {
    OPTIONAL_FIELDS.into_iter().filter(|field| !used.contains(field))
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(crate) struct ReviewerAnswer<Extra = ()> {
    pub findings: Vec<Remark<Extra>>,
    pub verdict: Verdict,
    // Set if this is the sweep's answer.
    #[serde(skip)]
    pub sweep: Option<SweepReport>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Verdict {
    Clean,
    Issues,
}

// The quotations come first and the grade last, as a model writes the fields in this order.
#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(crate) struct Remark<Extra = ()> {
    #[serde(default)]
    pub evidence: Vec<Evidence>,
    #[serde(default)]
    pub absent: Vec<Absence>,
    pub title: String,
    #[serde(default)]
    pub problem: String,
    #[serde(default)]
    pub fix: String,
    #[serde(default)]
    pub question: String,
    pub severity: Severity,
    #[serde(default)]
    pub rebuts: String,
    #[serde(default)]
    pub reading: String,
    #[serde(default)]
    pub from_change: bool,
    // The further fields that an export asks for.
    #[serde(flatten)]
    pub extras: Extra,
}

impl<Extra: DeserializeOwned + JsonSchema + 'static> ReviewerAnswer<Extra> {
    /// A request for each part of the spec, which asks for these of the optional fields.
    pub(crate) fn ask_each_part<'a>(
        id: &str,
        prompts: Vec<Prompt>,
        fields: &[&str],
    ) -> Vec<Ask<'a, Self>> {
        let ask = |(id, prompt)| {
            let ask =
                Ask::json(id, REVIEWER, prompt).without_fields("findings", unused_fields(fields));
            ask.and_then(Self::checked)
        };
        with_ids(id, prompts).map(ask).collect()
    }

    /// The findings decide the verdict: `clean` cannot hide one that matters.
    pub(crate) fn checked(mut self) -> Result<Self, String> {
        if self.verdict == Verdict::Issues && self.findings.is_empty() {
            let complaint = "the verdict says that there are issues, but no finding is given";
            return Err(complaint.to_owned());
        }
        let has_words = |text: &str| text.contains(char::is_alphanumeric);
        let says_nothing = |it: &Remark<Extra>| !has_words(&it.title) && !has_words(&it.problem);
        if self.findings.iter().any(says_nothing) {
            return Err("a finding has neither a title nor a problem".to_owned());
        }
        if self.findings.iter().any(|remark| remark.severity >= Severity::Medium) {
            self.verdict = Verdict::Issues;
        }
        Ok(self)
    }
}

/// The prompts for the parts of a spec, each with its request's ID.
pub(crate) fn with_ids(id: &str, prompts: Vec<Prompt>) -> impl Iterator<Item = (String, Prompt)> {
    let is_whole = prompts.len() == 1;
    let ids =
        (1..).map(move |part| if is_whole { id.to_owned() } else { format!("{id}-part{part}") });
    ids.zip(prompts)
}
