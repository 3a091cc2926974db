//! The passes: each reads everything afresh, and the program keeps the fixes from going in circles.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde_json::json;
use specrev_core::quote::Matcher;
use specrev_core::{Severity, Source};
use specrev_project::{Failure, Status};
use specrev_run::Run;

use super::{Policy, RoundReview};
use crate::judge::{Claim, render};
use crate::revise::author::{Agenda, AgendaItem, DecidedItem};
use crate::revise::draft::{Draft, review_note, sentences};
use crate::revise::ledger::{
    self, Advice, FixFailure, Ledger, LedgerEntry, PassCounts, RoundChanges,
};
use crate::revise::stored::AuthorOutcome;

pub(crate) const DEFAULT_PASSES: u32 = 5;
/// In characters, so that it holds for scripts without spaces too.
const HALF_A_PAGE: usize = 1200;

#[derive(Debug, Default)]
pub(super) struct Passes {
    /// The text that the author was given in this pass.
    before: Vec<Source>,
    /// Each sentence that a pass has written: the pass, the file and the words.
    written: Vec<(u32, String, String)>,
    /// Findings whose edit failed in the last pass, with the error.
    failed: Vec<(Claim, String)>,
    /// Findings that came back in this pass, each with the pass that had fixed it.
    returned: Vec<(Claim, u32)>,
    /// This pass's findings that call for another pass, and whether each was edited.
    open: Vec<(Claim, bool)>,
}

/// The passes' stop rule. `open` counts the findings that call for another pass.
fn decide(counts: &PassCounts, open: usize, last_pass: u32) -> Option<Status> {
    if open == 0 && counts.fixed == 0 {
        Some(if serious(counts) == 0 { Status::Pass } else { Status::NeedsInput })
    } else if counts.pass >= last_pass {
        Some(Status::Incomplete)
    } else {
        None
    }
}

impl Policy for Passes {
    fn task(&self, _: &Ledger, limits: &str, _: bool) -> Result<String, Failure> {
        let facts = json!({"limits": limits});
        render(include_str!("../../../prompts/revise/passes-reviewer.md"), &facts)
    }

    fn agenda(&mut self, draft: &Draft<'_>, ledger: &mut Ledger, review: RoundReview) -> Agenda {
        let length: usize = draft.sources().iter().map(|file| file.text().chars().count()).sum();
        if ledger.round == 1 && length < HALF_A_PAGE {
            let note = "The document is under half a page; one `specrev review` would do.";
            ledger.notes.push(note.to_owned());
        }
        self.remember_written(draft.sources(), ledger.round - 1);

        let RoundReview { mut items, offline, already_asked, next_number, .. } = review;
        let first_retry_number = next_number + offline.len();
        let numbered = (next_number..).zip(offline);
        items.extend(numbered.map(|(number, claim)| AgendaItem::new(number, claim)));
        let counts =
            count(ledger.round, items.iter().map(|item| &item.claim).chain(&already_asked));
        let is_rising = ledger.passes.last().is_some_and(|last| serious(&counts) > serious(last));
        ledger.passes.push(counts);

        // A failed edit is tried again even if the reviewer does not repeat its finding.
        let matcher = draft.matcher();
        for (number, (failed, _)) in (first_retry_number..).zip(&mut self.failed) {
            *failed = failed.carried_into(&matcher);
            if !items.iter().any(|item| item.claim.is_same_defect(failed)) {
                items.push(AgendaItem::new(number, failed.clone()));
            }
        }
        for escalated in ledger::claims_in(&ledger.for_stakeholders, &matcher) {
            items.retain(|item| !(escalated.matters() && escalated.is_same_defect(&item.claim)));
        }
        Agenda { items: self.triage(draft, ledger, items), is_rising, ..Agenda::default() }
    }

    /// Stops work on each finding that came back: a note goes into the text, and people settle it.
    fn annotate(
        &mut self,
        run: &mut Run<'_>,
        draft: &mut Draft<'_>,
        ledger: &mut Ledger,
    ) -> Result<(), Failure> {
        let pass = ledger.round;
        for (claim, fixed_in) in self.returned.drain(..) {
            let reason = format!("flagged again after its fix in pass {fixed_in}");
            let entry = LedgerEntry { is_review_note: true, ..ledger.entry(&claim, &reason) };
            ledger.for_stakeholders.push(entry.clone());
            let title = claim.message.trim_end_matches('.');
            let words = format!(
                "pass {pass}: {title}. Edited in pass {fixed_in} and flagged again; it needs a decision."
            );
            if let Some(noted) = with_review_note(draft, &claim, &words) {
                let summary = format!("Add a review note: {}", claim.message);
                ledger.unsaved.applied.push(LedgerEntry { summary, ..entry });
                draft.set(
                    run,
                    &format!("r{pass}-note{}", ledger.for_stakeholders.len()),
                    &noted,
                )?;
            }
        }
        self.before = draft.sources().to_vec();
        Ok(())
    }

    fn record(&mut self, ledger: &mut Ledger, saved: &[Source], decided: Vec<DecidedItem>) {
        let pass = ledger.round;
        let failed_before = std::mem::take(&mut self.failed);
        let matcher = Matcher::new(&self.before);
        self.open.clear();
        for DecidedItem { claim, outcome, .. } in decided {
            let is_earlier_dispute = |entry: &LedgerEntry| {
                entry.round < pass && entry.claim.carried_into(&matcher).is_same_defect(&claim)
            };
            let was_disputed = ledger.disputed.iter().any(is_earlier_dispute);
            ledger.disputed.retain(|entry| !is_earlier_dispute(entry));
            let escalation = match &outcome {
                AuthorOutcome::Asked { .. } => continue,
                AuthorOutcome::Applied { summary } => {
                    ledger.record_applied(saved, &claim, summary.clone());
                    None
                }
                AuthorOutcome::Disputed { reason } => {
                    ledger.record_dispute(ledger.entry(&claim, reason));
                    was_disputed.then(|| format!("raised twice, and disputed twice: {reason}"))
                }
                _ => {
                    let error = outcome.error().unwrap_or_default();
                    let is_second = failed_before.iter().any(|(old, _)| old.is_same_defect(&claim));
                    ledger.fix_failures.push(FixFailure {
                        pass,
                        finding: claim.message.clone(),
                        attempt: if is_second { 2 } else { 1 },
                        error: error.to_owned(),
                    });
                    ledger.record_if_unverified(&claim);
                    ledger.unsaved.stale += 1;
                    if !is_second {
                        self.failed.push((claim.clone(), error.to_owned()));
                    }
                    is_second.then(|| format!("its fix failed twice running: {error}"))
                }
            };
            if let Some(reason) = escalation {
                ledger.for_stakeholders.push(ledger.entry(&claim, &reason));
            } else if claim.matters() {
                self.open.push((claim, matches!(outcome, AuthorOutcome::Applied { .. })));
            }
        }
    }

    fn stop(
        &mut self,
        draft: &Draft<'_>,
        ledger: &mut Ledger,
        changes: &RoundChanges,
    ) -> Option<Status> {
        let counts = ledger.passes.last_mut().expect("`agenda` counts every pass");
        counts.fixed = changes.applied.iter().filter(|entry| !entry.is_review_note).count();
        decide(counts, self.open.len(), draft.revise.options.last_round())
    }

    fn conclude(&self, ledger: &mut Ledger, status: Status) {
        if status == Status::Incomplete {
            ledger.advice = Some(self.advice(ledger));
        }
    }
}

impl Passes {
    /// Returns the findings for the author. The others get a review note, or are only reported.
    fn triage(
        &mut self,
        draft: &Draft<'_>,
        ledger: &mut Ledger,
        all: Vec<AgendaItem>,
    ) -> Vec<AgendaItem> {
        let applied = ledger::claims_in(&ledger.applied, &draft.matcher());
        let (mut for_author, mut remaining) = (Vec::new(), Vec::new());
        for mut item in all {
            let claim = &item.claim;
            if let Some((_, error)) = self.failed.iter().find(|(old, _)| old.is_same_defect(claim))
            {
                item.notes.push(format!("Your edit for this failed in the last pass: {error}."));
            } else if let Some(pass) =
                fixed_in(ledger, &applied, claim).or_else(|| self.written_in(draft, claim))
            {
                if claim.matters() {
                    self.returned.push((item.claim, pass));
                } else {
                    remaining.push(item.claim);
                }
                continue;
            }
            if item.claim.severity > Severity::Info {
                for_author.push(item);
            } else {
                remaining.push(item.claim);
            }
        }
        // Low findings are fixed only in a pass that has worse ones.
        if !for_author.iter().any(|item| item.claim.matters()) {
            remaining.extend(for_author.drain(..).map(|item| item.claim));
        }
        remaining.iter().for_each(|claim| ledger.record_if_unverified(claim));
        ledger.remaining = remaining;
        for_author
    }

    /// Remembers the sentences that `pass` added to make the text `after`.
    fn remember_written(&mut self, after: &[Source], pass: u32) {
        for (old, new) in self.before.iter().zip(after) {
            let known: HashSet<&str> = sentences(old.text()).collect();
            for added in sentences(new.text()).filter(|sentence| !known.contains(sentence)) {
                self.written.push((pass, new.path().to_owned(), added.to_owned()));
            }
        }
    }

    /// The last pass that wrote a sentence which the claim quotes.
    fn written_in(&self, draft: &Draft<'_>, claim: &Claim) -> Option<u32> {
        let place = claim.places.first()?;
        let text = draft.sources().iter().find(|source| source.path() == place.file)?.text();
        let is_quoted = |sentence: &str| {
            let mut copies = text.match_indices(sentence);
            copies.any(|(at, _)| at < place.span.end && place.span.start < at + sentence.len())
        };
        let quoted =
            self.written.iter().filter(|(_, file, words)| *file == place.file && is_quoted(words));
        quoted.map(|(pass, ..)| *pass).max()
    }

    fn advice(&self, ledger: &Ledger) -> Advice {
        let open_questions = ledger.questions.iter().filter(|question| question.blocks()).count();
        let setbacks = ledger.for_stakeholders.len() + ledger.fix_failures.len();
        let conflicts = self.open.iter().filter(|(claim, _)| claim.places.len() > 1).count();
        let (cause, explanation) = if open_questions > 0 && open_questions >= self.open.len() {
            ("pending-decisions", "Decisions are pending, and the findings keep circling them.")
        } else if (setbacks + conflicts) * 2 >= self.open.len().max(1) {
            let why = "The same things are said in several places, so each fix unsettles another.";
            ("structure", why)
        } else {
            let why =
                "The document covers more than it has settled, so each pass opens new ground.";
            ("scope", why)
        };
        let mut open = self.open.clone();
        open.sort_by_key(|(claim, was_edited)| (Reverse(claim.severity), *was_edited));
        let entry = |(claim, was_edited): &(Claim, bool)| {
            let unread = "edited in the last pass, and not read since";
            ledger.entry(claim, if *was_edited { unread } else { "not fixed" })
        };
        let ways_on = [
            "Run more passes: the same command again, or with a higher `--max-rounds`.",
            "Take it back to its author, with the findings above.",
            "Work on one part at a time, with `--section TITLE`.",
        ];
        Advice { cause, explanation, worst: open.iter().take(3).map(entry).collect(), ways_on }
    }
}

/// The last pass that fixed this finding. `applied` has the claim of each of the ledger's edits.
fn fixed_in(ledger: &Ledger, applied: &[Claim], claim: &Claim) -> Option<u32> {
    let same = ledger.applied.iter().zip(applied).filter(|(_, fixed)| {
        (claim.places.is_empty() || !fixed.places.is_empty()) && fixed.is_same_defect(claim)
    });
    same.map(|(entry, _)| entry.round).max()
}

/// The draft with a note at the first of the claim's places that can take one.
fn with_review_note(draft: &Draft<'_>, claim: &Claim, words: &str) -> Option<Vec<Source>> {
    let places = claim.carried_into(&draft.matcher()).places;
    places.iter().filter(|place| draft.may_change(place)).find_map(|place| {
        let mut sources = draft.sources().to_vec();
        let source = sources.iter_mut().find(|source| source.path() == place.file)?;
        *source = review_note::add(source, place, words)?;
        Some(sources)
    })
}

fn count<'a>(pass: u32, claims: impl Iterator<Item = &'a Claim> + Clone) -> PassCounts {
    let [critical, high, medium, low, info] = Severity::WORST_FIRST
        .map(|severity| claims.clone().filter(|claim| claim.severity == severity).count());
    PassCounts { pass, critical, high, medium, low, info, fixed: 0 }
}

fn serious(counts: &PassCounts) -> usize {
    counts.critical + counts.high + counts.medium
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_stop_has_a_reason() {
        let none = PassCounts { pass: 2, ..PassCounts::default() };
        for (counts, open, status) in [
            (PassCounts { pass: 5, low: 3, ..none }, 0, Some(Status::Pass)),
            (PassCounts { high: 1, ..none }, 0, Some(Status::NeedsInput)),
            (PassCounts { high: 1, ..none }, 1, None),
            (PassCounts { fixed: 1, ..none }, 0, None),
            (PassCounts { pass: 5, high: 1, fixed: 1, ..none }, 1, Some(Status::Incomplete)),
        ] {
            assert_eq!(decide(&counts, open, 5), status, "{counts:?}");
        }
    }
}
