//! What a model says is wrong, with the places where the program found its quotations.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::quote::Matcher;
use specrev_core::{Finding, Location, Severity, assign_ids};
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::one_line;

use super::{CodeEvidence, Remark};

/// A remark's further fields, by name. Only the export that asked for them knows their type.
pub(crate) type Extras = serde_json::Map<String, serde_json::Value>;

// A quotation as a model gives it. Stored in `specrev.lock`. A doc comment would enter the schemas.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Evidence {
    #[serde(default)]
    pub file: String,
    pub quote: String,
}

/// Becomes a [`Finding`] once it has a place. Without one it is reported as `unverified`, and the
/// quotation that was not found is never shown. Stored in journals, and printed as JSON.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Claim {
    pub rule: String,
    pub severity: Severity,
    pub message: String,
    pub problem: String,
    pub help: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub question: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) places: Vec<Location>,
    /// In a debate, the disputed findings that the reviewer says this one answers, as written.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) rebuts: String,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) from_change: bool,
    #[serde(flatten)]
    pub(crate) outside: CodeEvidence,
    #[serde(flatten)]
    pub(crate) extras: Extras,
}

/// A claim as the templates see it. Its size as JSON decides how claims are batched.
#[derive(Debug, Serialize)]
pub(crate) struct ShownClaim<'a> {
    id: String,
    severity: Severity,
    pub(super) title: &'a str,
    pub(super) problem: &'a str,
    fix: &'a str,
    question: &'a str,
    pub(super) places: &'a [Location],
    notes: &'a [String],
    #[serde(flatten)]
    outside: &'a CodeEvidence,
}

impl Claim {
    pub(crate) fn new(rule: &str, remark: Remark<impl Serialize>, matcher: &Matcher<'_>) -> Self {
        let has_title = remark.title.contains(char::is_alphanumeric);
        Self {
            rule: rule.to_owned(),
            severity: remark.severity,
            message: one_line(if has_title { &remark.title } else { &remark.problem }),
            problem: remark.problem.trim().to_owned(),
            help: remark.fix.trim().to_owned(),
            question: one_line(&remark.question),
            places: locate(matcher, &remark.evidence),
            rebuts: one_line(&remark.rebuts),
            from_change: remark.from_change,
            outside: CodeEvidence::default(),
            extras: json!(remark.extras).as_object().cloned().unwrap_or_default(),
        }
    }

    /// How the code contradicts it, if it does.
    pub fn doubt(&self) -> Option<&str> {
        self.outside.doubt.as_deref()
    }

    /// Whether it is medium or worse.
    pub(crate) fn matters(&self) -> bool {
        self.severity >= Severity::Medium
    }

    pub(crate) fn to_finding(&self) -> Option<Finding> {
        let (place, related) = self.places.split_first()?;
        let CodeEvidence { cited, searches, .. } = &self.outside;
        let cited_files: BTreeSet<String> = cited.iter().map(|it| it.file.clone()).collect();
        let given = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        Some(Finding {
            help: self.help.clone(),
            related: [related, cited].concat(),
            cited_files: cited_files.into_iter().collect(),
            searches: searches.clone(),
            problem: given(&self.problem),
            question: given(&self.question),
            ..Finding::new(&self.rule, self.severity, place.clone(), &self.message)
        })
    }

    /// Merges a duplicate in. The higher severity holds, and a claim with one place gains the
    /// duplicate's other places.
    pub(crate) fn absorb(&mut self, duplicate: Self) {
        self.severity = self.severity.max(duplicate.severity);
        self.from_change |= duplicate.from_change;
        if self.outside == CodeEvidence::default() {
            self.outside = duplicate.outside;
        }
        if self.places.len() == 1 {
            let is_new = |place: &Location| !overlap(&self.places[0], place);
            self.places.extend(duplicate.places.into_iter().filter(is_new).collect::<Vec<_>>());
        }
    }

    /// The claim in a later text, with those of its quotations that are still there.
    pub(crate) fn carried_into(&self, matcher: &Matcher<'_>) -> Self {
        let nearest = |place: &Location| {
            let hits = matcher.find(&place.file, &place.quote).into_iter();
            let hit = hits.min_by_key(|hit| hit.span.start.abs_diff(place.span.start))?;
            Some(hit.source.location(hit.span))
        };
        Self { places: self.places.iter().filter_map(nearest).collect(), ..self.clone() }
    }

    /// As [`Self::carried_into`], if all that it quotes is still there.
    pub(crate) fn standing_in(&self, matcher: &Matcher<'_>) -> Option<Self> {
        Some(self.carried_into(matcher)).filter(|it| it.places.len() == self.places.len())
    }

    /// `number` counts from 1.
    pub(crate) fn shown(&self, number: usize) -> ShownClaim<'_> {
        ShownClaim {
            id: format!("f{number}"),
            severity: self.severity,
            title: &self.message,
            problem: &self.problem,
            fix: &self.help,
            question: &self.question,
            places: &self.places,
            notes: &[],
            outside: &self.outside,
        }
    }
}

impl From<&Finding> for Claim {
    fn from(finding: &Finding) -> Self {
        let is_cited = |place: &Location| finding.cited_files.contains(&place.file);
        let (cited, places) = finding.locations().cloned().partition(is_cited);
        Self {
            rule: finding.rule.clone(),
            severity: finding.severity,
            message: finding.message.clone(),
            problem: finding.problem.clone().unwrap_or_default(),
            help: finding.help.clone(),
            question: finding.question.clone().unwrap_or_default(),
            places,
            outside: CodeEvidence { cited, searches: finding.searches.clone(), doubt: None },
            rebuts: String::new(),
            from_change: false,
            extras: Extras::new(),
        }
    }
}

impl<'a> ShownClaim<'a> {
    pub(crate) fn with_notes(self, notes: &'a [String]) -> Self {
        Self { notes, ..self }
    }

    /// The index, from 0, of the claim that a model names as `f3`.
    pub(crate) fn index_of(id: &str) -> Option<usize> {
        id.trim().trim_start_matches(['f', 'F']).parse::<usize>().ok()?.checked_sub(1)
    }

    /// An upper bound on the tokens that it takes in a prompt.
    pub(crate) fn tokens(&self) -> u64 {
        estimate_tokens(&json!(self).to_string())
    }
}

/// Gives IDs to a model's findings. A model quotes the sides of a conflict in any order, so an ID
/// comes from the side that stands first in the spec.
pub(crate) fn assign_claim_ids(findings: &mut [Finding]) {
    let mut sorted = Vec::new();
    for (index, finding) in findings.iter().enumerate() {
        let mut places = Claim::from(finding).places;
        places.sort_by(|a, b| (&a.file, a.span.start).cmp(&(&b.file, b.span.start)));
        let starts: Vec<usize> = places.iter().map(|place| place.span.start).collect();
        let first = places.into_iter().next().unwrap_or_else(|| finding.location.clone());
        sorted.push(((starts, index), Finding::new(&finding.rule, finding.severity, first, "")));
    }
    sorted.sort_by(|a, b| a.0.cmp(&b.0));
    let (keys, mut stand_ins): (Vec<_>, Vec<_>) = sorted.into_iter().unzip();
    assign_ids(&mut stand_ins);
    for ((_, index), stand_in) in keys.into_iter().zip(stand_ins) {
        findings[index].id = stand_in.id;
    }
}

/// The places of the quotations that are in the text. The same words quoted twice mean two places.
pub(crate) fn locate(matcher: &Matcher<'_>, evidence: &[Evidence]) -> Vec<Location> {
    const MOST_PLACES: usize = 12;
    let mut places: Vec<Location> = Vec::new();
    for Evidence { file, quote } in evidence.iter().take(MOST_PLACES) {
        let mut found =
            matcher.find(file, quote).into_iter().map(|hit| hit.source.location(hit.span));
        places.extend(found.find(|place| !places.iter().any(|taken| overlap(taken, place))));
    }
    places
}

pub(crate) fn overlap(one: &Location, other: &Location) -> bool {
    one.file == other.file && one.span.start < other.span.end && other.span.start < one.span.end
}
