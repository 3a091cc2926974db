//! The passes: each reads everything afresh, and the program keeps the fixes from going in circles.

use std::cmp::Reverse;
use std::collections::HashSet;

use serde_json::json;
use specrev_core::quote::Matcher;
use specrev_core::{Severity, Source};
use specrev_project::{Failure, Status};

use super::author::{Agenda, Decided, Item, Outcome};
use super::desk::{Desk, Tally};
use super::rounds::{Policy, Reading};
use super::{Advice, Entry, FixFailure, PassCounts, questions, review_note};
use crate::judge::{Claim, render};

pub(super) const DEFAULT_PASSES: u32 = 5;
/// In characters, so that it holds for scripts without spaces too.
const HALF_A_PAGE: usize = 1200;

#[derive(Debug, Default)]
pub(super) struct Passes {
    /// The text as this pass began.
    before: Vec<Source>,
    /// Each sentence that a pass has written: the pass, the file and the words.
    written: Vec<(u32, String, String)>,
    /// Findings whose edit failed in the last pass, with the error.
    failed: Vec<(Claim, String)>,
    /// What drove this pass, and whether each was fixed.
    driving: Vec<(Claim, bool)>,
}

impl Policy for Passes {
    fn task(&self, _: &Desk<'_, '_>, _: u32, limits: &str) -> Result<String, Failure> {
        render(include_str!("../../prompts/revise/passes-reviewer.md"), &json!({"limits": limits}))
    }

    fn agenda(
        &mut self,
        desk: &mut Desk<'_, '_>,
        pass: u32,
        reading: Reading,
    ) -> Result<Agenda, Failure> {
        self.remember_what_was_written(desk, pass);
        let (claims, counts) = self.gather(desk, pass, reading);
        let is_rising =
            desk.detail.passes.last().is_some_and(|last| serious(&counts) > serious(last));
        desk.detail.passes.push(counts);

        let Triage { items, returned, remaining } = self.triage(desk, claims);
        remaining.iter().for_each(|claim| desk.book_if_unverified(claim));
        desk.remaining = remaining;
        for (claim, fixed_in) in returned {
            mark(desk, pass, &claim, fixed_in)?;
        }
        self.before.clone_from(&desk.draft.sources);
        Ok(Agenda { items, is_rising, ..Agenda::default() })
    }

    fn book(
        &mut self,
        desk: &mut Desk<'_, '_>,
        pass: u32,
        decided: Vec<Decided>,
    ) -> Result<(), Failure> {
        let failed_before = std::mem::take(&mut self.failed);
        let matcher = Matcher::new(&self.before);
        self.driving.clear();
        for Decided { item: Item { claim, .. }, outcome, .. } in decided {
            let is_it = |entry: &Entry| {
                entry.round < pass && entry.claim.carried_into(&matcher).is_same_defect(&claim)
            };
            let was_disputed = desk.detail.disputed.iter().any(is_it);
            desk.detail.disputed.retain(|entry| !is_it(entry));
            let mut escalation = None;
            match &outcome {
                Outcome::Applied { summary } => desk.book_applied(pass, &claim, summary.clone()),
                Outcome::Asked { .. } => continue,
                Outcome::Disputed { reason } => {
                    desk.detail
                        .disputed
                        .push(Entry { reason: reason.clone(), ..Entry::new(pass, &claim) });
                    desk.tally.disputed += 1;
                    escalation =
                        was_disputed.then(|| format!("raised twice, and disputed twice: {reason}"));
                }
                failure => {
                    let error = failure.error().unwrap_or_default().to_owned();
                    let is_second =
                        failed_before.iter().any(|(failed, _)| failed.is_same_defect(&claim));
                    let (finding, attempt) = (claim.message.clone(), 1 + u32::from(is_second));
                    desk.detail.fix_failures.push(FixFailure {
                        pass,
                        finding,
                        attempt,
                        error: error.clone(),
                    });
                    desk.book_if_unverified(&claim);
                    desk.tally.stale += 1;
                    if is_second {
                        escalation = Some(format!("its fix failed twice running: {error}"));
                    } else {
                        self.failed.push((claim.clone(), error));
                    }
                }
            }
            match escalation {
                Some(reason) => {
                    desk.detail.for_stakeholders.push(Entry { reason, ..Entry::new(pass, &claim) })
                }
                None if claim.matters() => {
                    self.driving.push((claim, matches!(outcome, Outcome::Applied { .. })))
                }
                None => {}
            }
        }
        Ok(())
    }

    fn stop(&mut self, desk: &mut Desk<'_, '_>, pass: u32, tally: &Tally) -> Option<Status> {
        let fixed = tally.applied.iter().filter(|entry| !entry.is_review_note).count();
        if let Some(counts) = desk.detail.passes.last_mut() {
            counts.fixed = fixed;
        }
        if self.driving.is_empty() && fixed == 0 {
            let is_clear = desk.detail.passes.last().is_none_or(|counts| serious(counts) == 0);
            return Some(if is_clear { Status::Pass } else { Status::NeedsInput });
        }
        (pass >= desk.revise.options.last_round()).then_some(Status::Incomplete)
    }

    fn conclude(&self, desk: &mut Desk<'_, '_>, status: Status) {
        if status == Status::Incomplete {
            desk.detail.advice = Some(self.advice(desk));
        }
    }
}

/// Where a pass's findings go.
#[derive(Default)]
struct Triage {
    /// To the author.
    items: Vec<Item>,
    /// To people, each with the pass that had fixed it.
    returned: Vec<(Claim, u32)>,
    /// Only into the report.
    remaining: Vec<Claim>,
}

impl Passes {
    /// The reviewer's findings, the offline ones and those whose edit failed, less any that is with
    /// people already; and the count of what this pass has found.
    fn gather(
        &mut self,
        desk: &Desk<'_, '_>,
        pass: u32,
        reading: Reading,
    ) -> (Vec<(usize, Claim)>, PassCounts) {
        let Reading { mut claims, with_the_user, next_number, .. } = reading;
        let matcher = desk.matcher();
        let offline = desk.offline_highs().into_iter().map(Claim::from);
        let offline = offline.filter(|claim| !questions::cover(desk, claim, &matcher));
        let mut numbers = next_number..;
        claims.extend(offline.zip(numbers.by_ref()).map(|(claim, number)| (number, claim)));
        let counts = count(pass, claims.iter().map(|(_, claim)| claim).chain(&with_the_user));

        for ((failed, _), number) in self.failed.iter_mut().zip(numbers) {
            *failed = failed.carried_into(&matcher);
            if !claims.iter().any(|(_, claim)| claim.is_same_defect(failed)) {
                claims.push((number, failed.clone()));
            }
        }
        let stopped = carried(&desk.detail.for_stakeholders, &matcher);
        claims.retain(|(_, claim)| {
            !stopped.iter().any(|stopped| stopped.matters() && stopped.is_same_defect(claim))
        });
        (claims, counts)
    }

    fn triage(&self, desk: &Desk<'_, '_>, claims: Vec<(usize, Claim)>) -> Triage {
        let applied = carried(&desk.detail.applied, &desk.matcher());
        let mut triage = Triage::default();
        for (number, claim) in claims {
            let failure = self.failed.iter().find(|(failed, _)| failed.is_same_defect(&claim));
            let fixed_in =
                failure.is_none().then(|| self.fixed_in(desk, &claim, &applied)).flatten();
            match fixed_in {
                Some(fixed_in) if claim.matters() => triage.returned.push((claim, fixed_in)),
                None if claim.severity > Severity::Info => {
                    let notes = failure.map(|(_, error)| {
                        format!("Your edit for this failed in the last pass: {error}.")
                    });
                    triage.items.push(Item { number, claim, notes: notes.into_iter().collect() });
                }
                _ => triage.remaining.push(claim),
            }
        }
        // Low findings are fixed only in a pass that has worse ones.
        if !triage.items.iter().any(|item| item.claim.matters()) {
            triage.remaining.extend(triage.items.drain(..).map(|item| item.claim));
        }
        triage
    }

    fn remember_what_was_written(&mut self, desk: &mut Desk<'_, '_>, pass: u32) {
        let sources = &desk.draft.sources;
        for (old, new) in self.before.iter().zip(sources) {
            let known: HashSet<&str> = review_note::sentences(old.text()).collect();
            let added =
                review_note::sentences(new.text()).filter(|sentence| !known.contains(sentence));
            self.written.extend(
                added.map(|sentence| (pass - 1, new.path().to_owned(), sentence.to_owned())),
            );
        }
        if pass == 1
            && sources.iter().map(|source| source.text().chars().count()).sum::<usize>()
                < HALF_A_PAGE
        {
            desk.detail.notes.push(
                "The document is under half a page; one `specrev review` would do.".to_owned(),
            );
        }
    }

    /// The pass that fixed this finding, or wrote the passage that it is about.
    fn fixed_in(&self, desk: &Desk<'_, '_>, claim: &Claim, applied: &[Claim]) -> Option<u32> {
        let is_again = |(_, fixed): &(&Entry, &Claim)| {
            (claim.places.is_empty() || !fixed.places.is_empty()) && fixed.is_same_defect(claim)
        };
        let returned = desk
            .detail
            .applied
            .iter()
            .zip(applied)
            .filter(is_again)
            .map(|(entry, _)| entry.round)
            .max();
        let place = claim.places.first();
        let source = place
            .and_then(|place| desk.draft.sources.iter().find(|source| source.path() == place.file));
        let rewritten = place.zip(source).and_then(|(place, source)| {
            let is_flagged = |(_, file, sentence): &&(u32, String, String)| {
                let mut copies = source.text().match_indices(sentence.as_str());
                *file == place.file
                    && copies.any(|(at, _)| {
                        at < place.span.end && place.span.start < at + sentence.len()
                    })
            };
            self.written.iter().filter(is_flagged).map(|(pass, ..)| *pass).max()
        });
        returned.or(rewritten)
    }

    fn advice(&self, desk: &Desk<'_, '_>) -> Advice {
        let detail = &desk.detail;
        let open_questions = detail.questions.iter().filter(|question| question.blocks()).count();
        let tangled = detail.for_stakeholders.len() + detail.fix_failures.len();
        let conflicts = self.driving.iter().filter(|(claim, _)| claim.places.len() > 1).count();
        let (cause, explanation) = if open_questions > 0 && open_questions >= self.driving.len() {
            ("pending-decisions", "Decisions are pending, and the findings keep circling them.")
        } else if (tangled + conflicts) * 2 >= self.driving.len().max(1) {
            (
                "structure",
                "The same things are said in several places, so each fix unsettles another.",
            )
        } else {
            (
                "scope",
                "The document covers more than it has settled, so each pass opens new ground.",
            )
        };
        let mut open = self.driving.clone();
        open.sort_by_key(|(claim, is_fixed)| (Reverse(claim.severity), *is_fixed));
        let entry = |(claim, is_fixed): &(Claim, bool)| {
            let reason =
                if *is_fixed { "edited in the last pass, and not read since" } else { "not fixed" };
            Entry { reason: reason.to_owned(), ..Entry::new(detail.rounds, claim) }
        };
        let ways_on = [
            "Run more passes: the same command again, or with a higher `--max-rounds`.",
            "Take it back to its author, with the findings above.",
            "Work on one part at a time, with `--section TITLE`.",
        ];
        Advice {
            cause,
            explanation,
            worst: open.iter().take(3).map(entry).collect(),
            ways_on: ways_on.map(str::to_owned).into(),
        }
    }
}

/// Stops work on a finding that came back: a note goes into the text, and people settle it.
fn mark(desk: &mut Desk<'_, '_>, pass: u32, claim: &Claim, fixed_in: u32) -> Result<(), Failure> {
    let reason = format!("flagged again after its fix in pass {fixed_in}");
    let entry = Entry { reason, is_review_note: true, ..Entry::new(pass, claim) };
    let words = format!(
        "pass {pass}: {}. Edited in pass {fixed_in} and flagged again; it needs a decision.",
        claim.message.trim_end_matches('.')
    );
    let mut sources = desk.draft.sources.clone();
    let places = claim.carried_into(&desk.matcher()).places;
    let noted = places.iter().filter(|place| desk.may_change(place)).find_map(|place| {
        let index = sources.iter().position(|source| source.path() == place.file)?;
        Some((index, review_note::add(&sources[index], place, &words)?))
    });
    if let Some((index, noted)) = noted {
        sources[index] = noted;
        let summary = format!("Add a review note: {}", claim.message);
        desk.tally.applied.push(Entry { summary, ..entry.clone() });
    }
    desk.detail.for_stakeholders.push(entry);
    desk.redraft(&format!("r{pass}-note{}", desk.detail.for_stakeholders.len()), sources)
}

fn carried(entries: &[Entry], matcher: &Matcher<'_>) -> Vec<Claim> {
    entries.iter().map(|entry| entry.claim.carried_into(matcher)).collect()
}

fn count<'a>(pass: u32, claims: impl Iterator<Item = &'a Claim> + Clone) -> PassCounts {
    let [critical, high, medium, low, info] = Severity::WORST_FIRST
        .map(|severity| claims.clone().filter(|claim| claim.severity == severity).count());
    PassCounts { pass, critical, high, medium, low, info, fixed: 0 }
}

fn serious(counts: &PassCounts) -> usize {
    counts.critical + counts.high + counts.medium
}
