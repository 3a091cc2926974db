//! What became of each finding. Its serialised fields are part of the report's JSON.

use serde::{Deserialize, Serialize};
use specrev_core::quote::Matcher;
use specrev_core::{Severity, Source};
use specrev_run::Question;

use super::LoopKind;
use crate::judge::Claim;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Ledger {
    #[serde(rename = "loop")]
    pub kind: LoopKind,
    /// The last round, or pass, in which the reviewer was asked.
    pub rounds: u32,
    pub applied: Vec<LedgerEntry>,
    pub disputed: Vec<LedgerEntry>,
    pub stale: Vec<LedgerEntry>,
    pub unverified: Vec<Claim>,
    pub notes: Vec<String>,
    /// The sweep failed, so the run cannot end clean.
    #[serde(skip)]
    pub(super) has_failed_reading: bool,
    pub questions: Vec<QuestionEntry>,

    /// The findings that the run was given, if it did not look for its own.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub chosen: Vec<ChosenEntry>,

    pub passes: Vec<PassCounts>,
    pub fix_failures: Vec<FixFailure>,
    /// Review notes and escalated fixes, which people must settle.
    pub for_stakeholders: Vec<LedgerEntry>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<Advice>,

    /// The round under way, which new entries and notes belong to.
    #[serde(skip)]
    pub(super) round: u32,
    #[serde(skip)]
    pub(super) unsaved: RoundChanges,
    /// The claims that the loop leaves unfixed, which become the report's findings.
    #[serde(skip)]
    pub(super) remaining: Vec<Claim>,
}

/// What has happened since the last save.
#[derive(Debug, Clone, Default)]
pub(super) struct RoundChanges {
    /// These join [`Ledger::applied`] only once they are written.
    pub applied: Vec<LedgerEntry>,
    pub disputed: usize,
    pub stale: usize,
}

/// A finding, and what became of it. Its line is that of the text as the reviewer read it.
#[derive(Debug, Clone, Serialize)]
pub struct LedgerEntry {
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

#[derive(Debug, Clone, Serialize)]
pub struct ChosenEntry {
    /// Its ID in the review.
    pub id: String,
    pub severity: Severity,
    pub title: String,
    pub outcome: ChosenOutcome,
    #[serde(skip)]
    pub(super) claim: Claim,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum ChosenOutcome {
    /// The run stopped before it was settled, or before its fix was checked.
    Pending,
    Fixed,
    /// It was edited, but the check found that it still holds.
    NotFixed,
    Disputed,
    /// The author's edit could not be made.
    Unplaced,
    Asked,
    Skipped,
    Dismissed,
    /// None of the words that it quotes are in the spec any more.
    Outdated,
}

impl ChosenOutcome {
    pub fn describe(self) -> &'static str {
        match self {
            Self::Pending => "pending",
            Self::Fixed => "fixed",
            Self::NotFixed => "not fixed",
            Self::Disputed => "disputed",
            Self::Unplaced => "unplaced",
            Self::Asked => "asked",
            Self::Skipped => "skipped",
            Self::Dismissed => "dismissed",
            Self::Outdated => "outdated",
        }
    }
}

#[derive(Debug, Clone, Serialize)]
pub struct QuestionEntry {
    #[serde(flatten)]
    pub question: Question,
    pub round: u32,
    pub severity: Severity,
    /// The title of the finding that raised it.
    pub finding: String,
    pub status: QuestionStatus,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
    #[serde(skip)]
    pub(crate) claims: Vec<Claim>,
    /// Whether the user has been shown it.
    #[serde(skip)]
    pub(super) was_asked: bool,
    /// Whether its answer is in the draft, but not yet on disk.
    #[serde(skip)]
    pub(super) is_unsaved: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum QuestionStatus {
    Open,
    Declined,
    /// Answered, and the answer is in the spec.
    Answered,
    /// Answered, but the author did not get the answer into the spec.
    NotWritten,
}

#[derive(Debug, Clone, Copy, Default, Serialize)]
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
    pub worst: Vec<LedgerEntry>,
    pub ways_on: [&'static str; 3],
}

impl QuestionEntry {
    pub(super) fn new(question: Question, claim: &Claim, round: u32) -> Self {
        Self {
            question,
            round,
            severity: claim.severity,
            finding: claim.message.clone(),
            status: QuestionStatus::Open,
            answer: None,
            claims: vec![claim.clone()],
            was_asked: false,
            is_unsaved: false,
        }
    }

    /// Whether it keeps the run from being clean.
    pub(super) fn blocks(&self) -> bool {
        self.status != QuestionStatus::Answered && self.severity >= Severity::Medium
    }

    pub(super) fn is_unanswered(&self) -> bool {
        matches!(self.status, QuestionStatus::Open | QuestionStatus::Declined)
    }
}

impl Ledger {
    pub(super) fn new(kind: LoopKind) -> Self {
        Self { kind, ..Self::default() }
    }

    /// The round under way, as in `Round 2` or `Pass 2`.
    pub(super) fn round_name(&self) -> String {
        let (initial, rest) = self.kind.unit().split_at(1);
        format!("{}{rest} {}", initial.to_uppercase(), self.round)
    }

    pub(super) fn note(&mut self, note: &str) {
        self.notes.push(format!("{}: {note}", self.round_name()));
    }

    /// A new entry for the round under way, which is on no list yet.
    pub(super) fn entry(&self, claim: &Claim, reason: &str) -> LedgerEntry {
        LedgerEntry {
            round: self.round,
            severity: claim.severity,
            title: claim.message.clone(),
            file: claim.places.first().map(|place| place.file.clone()),
            line: claim.places.first().map(|place| place.line),
            summary: String::new(),
            reason: reason.to_owned(),
            anchor: String::new(),
            unplaced: false,
            is_review_note: false,
            claim: claim.clone(),
        }
    }

    /// Records an applied edit, and removes the unplaced and unverified findings that it settles.
    /// `saved` is the spec as the round began.
    pub(super) fn record_applied(&mut self, saved: &[Source], claim: &Claim, summary: String) {
        let matcher = Matcher::new(saved);
        let is_settled = |earlier: &Claim| earlier.carried_into(&matcher).is_same_defect(claim);
        for list in [&mut self.stale, &mut self.disputed] {
            list.retain(|old| !(old.unplaced && old.round < self.round && is_settled(&old.claim)));
        }
        self.unverified.retain(|unverified| !is_settled(unverified));
        self.unsaved.applied.push(LedgerEntry { summary, ..self.entry(claim, "") });
    }

    pub(super) fn record_dispute(&mut self, entry: LedgerEntry) {
        self.disputed.push(entry);
        self.unsaved.disputed += 1;
    }

    /// Lists a claim as unverified if its quotations are not in the spec.
    pub(super) fn record_if_unverified(&mut self, claim: &Claim) {
        let covers = |old: &Claim| old.severity >= claim.severity && old.is_same_defect(claim);
        if claim.places.is_empty() && !self.unverified.iter().any(covers) {
            self.unverified.push(claim.clone());
        }
    }

    /// The open and declined questions, which neither model is to raise again.
    pub(super) fn unanswered(&self) -> Vec<&Question> {
        let entries = self.questions.iter().filter(|entry| entry.is_unanswered());
        entries.map(|entry| &entry.question).collect()
    }

    /// Whether an open or declined question is about this claim. A question on a low finding does
    /// not count for a worse one, as it would not keep the run from being clean.
    pub(super) fn has_question_on(&self, claim: &Claim, matcher: &Matcher<'_>) -> bool {
        self.questions
            .iter()
            .filter(|entry| entry.is_unanswered() && (entry.blocks() || !claim.matters()))
            .flat_map(|entry| &entry.claims)
            .any(|asked| asked.carried_into(matcher).is_same_defect(claim))
    }

    /// Whether something remains that only a person can settle.
    pub(super) fn needs_input(&self) -> bool {
        let blocks = |entry: &LedgerEntry| {
            entry.severity >= if entry.unplaced { Severity::High } else { Severity::Critical }
        };
        self.questions.iter().any(QuestionEntry::blocks)
            || self.disputed.iter().chain(&self.stale).any(blocks)
            || self.for_stakeholders.iter().any(|entry| entry.claim.matters())
    }

    pub(super) fn entries_mut(&mut self) -> impl Iterator<Item = &mut LedgerEntry> {
        let worst = self.advice.iter_mut().flat_map(|advice| &mut advice.worst);
        let lists =
            [&mut self.applied, &mut self.disputed, &mut self.stale, &mut self.for_stakeholders];
        lists.into_iter().flatten().chain(worst)
    }
}

/// The entries' claims, with their places in the text that `matcher` searches.
pub(super) fn claims_in(entries: &[LedgerEntry], matcher: &Matcher<'_>) -> Vec<Claim> {
    entries.iter().map(|entry| entry.claim.carried_into(matcher)).collect()
}
