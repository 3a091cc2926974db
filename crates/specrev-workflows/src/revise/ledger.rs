//! What a run of `revise` has done, as it is reported.

use serde::Serialize;
use specrev_core::Severity;
use specrev_project::paths::{HasPaths, Visit};

use super::{LoopKind, QuestionEntry};
use crate::judge::Claim;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Detail {
    /// The absolute path.
    pub spec: String,
    #[serde(rename = "loop")]
    pub kind: LoopKind,
    /// The last round, or pass, that ran.
    pub rounds: u32,
    pub applied: Vec<Entry>,
    pub disputed: Vec<Entry>,
    pub stale: Vec<Entry>,
    pub unverified: Vec<Claim>,
    pub notes: Vec<String>,
    pub questions: Vec<QuestionEntry>,
    /// Oldest first.
    pub commits: Vec<Commit>,
    /// How much longer the spec is than it was. Negative if it is shorter.
    pub growth_percent: i64,
    /// The folder that holds the spec as it was, when git does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    /// What a dry run would have changed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,

    pub passes: Vec<PassCounts>,
    pub fix_failures: Vec<FixFailure>,
    /// Review notes and escalated fixes, which people must settle.
    pub for_stakeholders: Vec<Entry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<Advice>,
}

/// A finding, and what became of it. Its line is that of the text as the reviewer read it.
#[derive(Debug, Clone, Serialize)]
pub struct Entry {
    pub round: u32,
    pub severity: Severity,
    pub title: String,
    pub file: Option<String>,
    pub line: Option<usize>,
    /// What changed, or was meant to.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    /// The text that an edit was meant to replace, in the words of the spec as the round began.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub anchor: String,
    /// The author accepted it, but the edit could not be made.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub unplaced: bool,
    /// It came back after its fix, and got a review note instead of another.
    #[serde(skip)]
    pub(super) is_review_note: bool,
    #[serde(skip)]
    pub(crate) claim: Claim,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, serde::Deserialize)]
pub struct Commit {
    pub hash: String,
    pub subject: String,
}

#[derive(Debug, Clone, Copy, Serialize)]
pub struct PassCounts {
    pub pass: u32,
    pub critical: usize,
    pub high: usize,
    pub medium: usize,
    pub low: usize,
    pub info: usize,
    /// How many findings were fixed in it.
    pub fixed: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct FixFailure {
    pub pass: u32,
    pub finding: String,
    pub attempt: u32,
    pub error: String,
}

/// Why the passes did not converge, and what to do.
#[derive(Debug, Clone, Serialize)]
pub struct Advice {
    /// `structure`, `scope` or `pending-decisions`.
    pub cause: &'static str,
    pub explanation: &'static str,
    pub worst: Vec<Entry>,
    pub ways_on: Vec<String>,
}

impl Entry {
    pub(super) fn new(round: u32, claim: &Claim) -> Self {
        Self {
            round,
            severity: claim.severity,
            title: claim.message.clone(),
            file: claim.places.first().map(|place| place.file.clone()),
            line: claim.places.first().map(|place| place.line),
            summary: String::new(),
            reason: String::new(),
            anchor: String::new(),
            unplaced: false,
            is_review_note: false,
            claim: claim.clone(),
        }
    }
}

impl Detail {
    /// Whether something stands that only a person can settle.
    pub(super) fn needs_input(&self) -> bool {
        let blocks = |entry: &Entry| {
            entry.severity >= if entry.unplaced { Severity::High } else { Severity::Critical }
        };
        self.questions.iter().any(QuestionEntry::blocks)
            || self.disputed.iter().chain(&self.stale).any(blocks)
            || self.for_stakeholders.iter().any(|entry| entry.claim.matters())
    }
}

impl HasPaths for Detail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        let worst = self.advice.iter_mut().flat_map(|advice| &mut advice.worst);
        let lists =
            [&mut self.applied, &mut self.disputed, &mut self.stale, &mut self.for_stakeholders];
        lists.into_iter().flatten().chain(worst).flat_map(|entry| &mut entry.file).for_each(visit);
    }
}
