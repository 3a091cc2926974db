//! The one finding type that every command reports.

use std::fmt;
use std::str::FromStr;

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::text::{Location, hash, quote};

/// Ordered from mildest to worst, so `severity >= Severity::High` reads as "high or worse".
/// Journals and reports store it, so its serialised names must not change.
#[derive(
    Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
pub enum Severity {
    Info,
    Low,
    Medium,
    High,
    Critical,
}

impl Severity {
    pub const WORST_FIRST: [Self; 5] =
        [Self::Critical, Self::High, Self::Medium, Self::Low, Self::Info];

    pub fn name(self) -> &'static str {
        match self {
            Self::Info => "info",
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for Severity {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::WORST_FIRST
            .into_iter()
            .find(|severity| severity.name().eq_ignore_ascii_case(name))
            .ok_or("expected critical, high, medium, low or info")
    }
}

/// A fault in a spec. Journals and reports store it, so its field names must not change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// Empty until [`assign_ids`] has seen the whole list.
    pub id: String,
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    pub help: String,
    #[serde(flatten)]
    pub location: Location,
    pub related: Vec<Location>,
    /// A model's account of what goes wrong; `message` is its title.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    /// Where the change belongs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub owner: Option<String>,
    /// Set in place of `owner` when only a person can settle it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    /// The files outside the spec, such as code, that `related` quotes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cited_files: Vec<String>,
    /// What the program ran to confirm that something is absent from the code.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub searches: Vec<Search>,
}

/// A search that found nothing. It is stored in reports, so its field names must not change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Search {
    pub pattern: String,
    /// Empty for the whole project.
    pub path: String,
    /// How many files were searched.
    pub files: usize,
}

impl std::fmt::Display for Search {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { pattern, path, files } = self;
        let place = if path.is_empty() { "the project".to_owned() } else { format!("`{path}`") };
        write!(f, "no match for `{pattern}` in {place} (files searched: {files})")
    }
}

impl Finding {
    pub fn new(
        rule: impl Into<String>,
        severity: Severity,
        location: Location,
        message: impl Into<String>,
    ) -> Self {
        Self {
            id: String::new(),
            rule: rule.into(),
            severity,
            message: message.into(),
            help: String::new(),
            location,
            related: Vec::new(),
            problem: None,
            owner: None,
            question: None,
            cited_files: Vec::new(),
            searches: Vec::new(),
        }
    }

    /// The main place, then the related ones.
    pub fn locations(&self) -> impl Iterator<Item = &Location> {
        std::iter::once(&self.location).chain(&self.related)
    }

    pub fn locations_mut(&mut self) -> impl Iterator<Item = &mut Location> {
        std::iter::once(&mut self.location).chain(&mut self.related)
    }
}

/// How many of a spec's criteria can be checked at the end of a milestone of its plan.
///
/// It is stored in reports, so its field names must not change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Milestone {
    pub name: String,
    /// `None` if the plan does not show when one of the features is built.
    pub checkable: Option<usize>,
    pub criteria: usize,
}

/// Gives each finding an ID from its rule, file, normalised quotation and occurrence, so that the
/// ID survives moved lines, re-wrapping and a reworded message. The list's order is kept.
pub fn assign_ids(findings: &mut [Finding]) {
    let mut in_file_order: Vec<&mut Finding> = findings.iter_mut().collect();
    in_file_order.sort_by_key(|finding| finding.location.span.start);
    let mut occurrences: HashMap<String, usize> = HashMap::default();
    for finding in in_file_order {
        let words = quote::normalise(&finding.location.quote);
        let subject = hash::of_fields(&[&finding.rule, &finding.location.file, &words]);
        let occurrence = occurrences.entry(subject.clone()).or_default();
        finding.id = hash::of_fields(&[&subject, &occurrence.to_string()])[..8].to_owned();
        *occurrence += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{Source, Span};

    fn ids(text: &str, spans: &[Span]) -> Vec<String> {
        let source = Source::new("spec.md", text);
        let finding =
            |span: &Span| Finding::new("rule", Severity::Low, source.location(span.clone()), text);
        let mut findings: Vec<_> = spans.iter().map(finding).collect();
        assign_ids(&mut findings);
        findings.into_iter().map(|finding| finding.id).collect()
    }

    #[test]
    fn ids_survive_moving_and_wrapping_and_tell_repeats_apart() {
        let before = ids("keep it; keep it", &[0..7, 9..16]);
        assert_ne!(before[0], before[1]);
        assert_eq!(before, ids("# T\n\nkeep\r\nit; keep it", &[5..13, 15..22]));
    }
}
