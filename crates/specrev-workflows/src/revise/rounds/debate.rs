//! The debate: the author may dispute a finding, and the reviewer may answer back.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use specrev_core::{Severity, Source};
use specrev_project::{Failure, Status};
use specrev_run::prompt::one_line;

use super::{Policy, RoundReview};
use crate::judge::{Claim, render};
use crate::revise::author::{Agenda, AgendaItem, DecidedItem};
use crate::revise::draft::Draft;
use crate::revise::ledger::{Ledger, LedgerEntry, RoundChanges, claims_in};
use crate::revise::stored::AuthorOutcome;

/// From here on, only a finding of medium or worse earns another round.
const SOFT_CAP: u32 = 5;
pub(crate) const HARD_CAP: u32 = 20;

#[derive(Debug, Default)]
pub(super) struct Debate {
    /// The text as each round began.
    texts: Vec<Vec<Source>>,
    /// Offline findings get one round of their own after the reviewer has found nothing.
    has_had_offline_round: bool,
    has_crossed_soft_cap: bool,
    /// This round's rebuttals, by the finding's number.
    rebuttals: BTreeMap<usize, Rebuttal>,
    round: RoundFacts,
}

#[derive(Debug, Default)]
struct Rebuttal {
    /// The disputes that it answers, as indexes into the list as the round began.
    answers: BTreeSet<usize>,
    /// Whether the reviewer called it a rebuttal.
    is_marked: bool,
}

/// What the stop rule knows of a round.
#[derive(Debug, Clone, Copy, Default)]
struct RoundFacts {
    number: u32,
    /// The reviewer had nothing for the author.
    is_clean: bool,
    /// The worst severity that the author was given.
    worst: Option<Severity>,
    applied: usize,
    disputed: usize,
    stale: usize,
    weak_rebuttals: usize,
    asked: usize,
    offline_highs: usize,
    has_blocking_question: bool,
    /// The first round that began with the text that this one left.
    repeats: Option<usize>,
}

#[derive(Debug, PartialEq)]
enum Next {
    Continue,
    Stop(Status),
    /// Stop as `stuck`, for this reason.
    Stuck(String),
}

/// The debate's stop rule.
fn decide(round: RoundFacts, last_round: u32) -> Next {
    let RoundFacts { number, is_clean, weak_rebuttals: weak, disputed, offline_highs, .. } = round;
    if round.applied == 0 && round.stale == 0 {
        let stuck = |why: &str| Next::Stuck(format!("nothing was applied; {why}."));
        if is_clean && offline_highs == 0 {
            return Next::Stop(Status::Clean);
        } else if round.has_blocking_question && (is_clean || round.asked > 0) {
            return Next::Stop(Status::NeedsInput);
        } else if is_clean {
            let why = "the reviewer found nothing, but high offline findings remain";
            return stuck(&format!("{why}: {offline_highs}"));
        }
        match (weak, disputed) {
            // Only questions on low findings: the reviewer may yet call the spec clean.
            (0, 0) if round.asked > 0 => {}
            (_, 0) => return stuck("all findings were weak rebuttals"),
            (0, _) => return stuck("all findings were freshly disputed"),
            _ => return stuck(&format!("{weak} weak rebuttal(s) and {disputed} freshly disputed")),
        }
    } else if round.applied > 0
        && let Some(earlier) = round.repeats
    {
        return Next::Stuck(format!("the text is again as it was before round {earlier}."));
    }
    // A round with no findings gets here by writing in an answer, which must still be reviewed.
    let has_only_low_findings = round.worst.is_some_and(|worst| worst < Severity::Medium);
    if number >= HARD_CAP {
        Next::Stop(Status::HardCap)
    } else if number >= last_round || number >= SOFT_CAP && has_only_low_findings {
        Next::Stop(Status::CapHit)
    } else {
        Next::Continue
    }
}

impl Policy for Debate {
    fn task(&self, ledger: &Ledger, limits: &str, asks_for_all: bool) -> Result<String, Failure> {
        let has_disputes = !ledger.disputed.is_empty();
        let facts = json!({"round": ledger.round, "ledger": self.history(ledger)?, "has_disputes": has_disputes, "limits": limits, "asks_for_all": asks_for_all});
        render(include_str!("../../../prompts/revise/debate-reviewer.md"), &facts)
    }

    fn history(&self, ledger: &Ledger) -> Result<String, Failure> {
        let show = |entry: &LedgerEntry| json!({"title": entry.title, "summary": entry.summary, "reason": entry.reason, "anchor": entry.anchor});
        let shown = |entries: &[LedgerEntry]| entries.iter().map(show).collect::<Vec<_>>();
        let facts = json!({"applied": shown(&ledger.applied), "disputed": shown(&ledger.disputed), "stale": shown(&ledger.stale)});
        Ok(render(include_str!("../../../prompts/revise/ledger.md"), &facts)?.trim_end().to_owned())
    }

    fn agenda(&mut self, draft: &Draft<'_>, ledger: &mut Ledger, review: RoundReview) -> Agenda {
        self.texts.push(draft.sources().to_vec());
        let RoundReview { mut items, mut offline, .. } = review;
        if review.is_clean && !items.is_empty() {
            let titles =
                items.drain(..).map(|item| item.claim.message).collect::<Vec<_>>().join("; ");
            ledger.note(&format!("discarded, as they came with a clean verdict: {titles}."));
        }
        let is_clean = items.is_empty();
        let disputes = claims_in(&ledger.disputed, &draft.matcher());
        if !is_clean {
            offline.retain(|claim| !disputes.iter().any(|dispute| dispute.is_same_defect(claim)));
        } else if self.has_had_offline_round {
            offline.clear();
        } else {
            self.has_had_offline_round = !offline.is_empty();
        }
        let numbered = (review.next_number..).zip(offline);
        items.extend(numbered.map(|(number, claim)| AgendaItem::new(number, claim)));
        let worst = items.iter().map(|item| item.claim.severity).max();
        self.round = RoundFacts { number: ledger.round, is_clean, worst, ..RoundFacts::default() };

        for AgendaItem { number, claim, notes } in &mut items {
            let mut answers = disputes_named(&claim.rebuts, disputes.len());
            answers.extend((0..disputes.len()).filter(|&at| disputes[at].is_same_defect(claim)));
            let is_marked = is_rebuttal_mark(&claim.rebuts);
            if is_marked && disputes.is_empty() {
                ledger.note(&format!(
                    "\"{}\" is marked as a rebuttal, but nothing is disputed; it was taken as new.",
                    claim.message
                ));
            } else if is_marked || !answers.is_empty() {
                let ids: String = answers.iter().map(|index| format!(" d{}", index + 1)).collect();
                let of = if ids.is_empty() { "" } else { " of" };
                notes.push(format!("This is a rebuttal{of}{ids}."));
                self.rebuttals.insert(*number, Rebuttal { answers, is_marked });
            }
        }
        Agenda { items, shows_disputes: true, ..Agenda::default() }
    }

    fn record(&mut self, ledger: &mut Ledger, saved: &[Source], decided: Vec<DecidedItem>) {
        // New disputes go after these and none is removed until the end, so the indexes hold.
        let disputes = ledger.disputed.len();
        let (mut settled, mut applied) = (BTreeSet::new(), Vec::new());
        for DecidedItem { number, claim, outcome, answers, .. } in decided {
            let mut rebuttal = self.rebuttals.remove(&number);
            for index in disputes_named(&answers.join(" "), disputes) {
                rebuttal.get_or_insert_default().answers.insert(index);
            }
            let title = &claim.message;
            if let Some(rebuttal) = &rebuttal {
                if matches!(outcome, AuthorOutcome::Disputed { .. }) {
                    self.round.weak_rebuttals += 1;
                    record_weak_rebuttal(ledger, &claim, rebuttal);
                    continue;
                } else if rebuttal.answers.is_empty() {
                    ledger.note(&format!(
                        "the rebuttal \"{title}\" was accepted, but matches no dispute."
                    ));
                }
                settled.extend(&rebuttal.answers);
            }
            let mut entry = ledger.entry(&claim, outcome.error().unwrap_or_default());
            if outcome.error().is_some() {
                entry.unplaced = true;
                ledger.record_if_unverified(&claim);
            }
            match outcome {
                AuthorOutcome::Applied { summary } => applied.push((claim, summary)),
                AuthorOutcome::Asked { .. } => self.round.asked += 1,
                AuthorOutcome::Disputed { reason } => {
                    ledger.record_dispute(LedgerEntry { reason, ..entry });
                }
                AuthorOutcome::Stale { anchor, summary } => {
                    record_stale(ledger, LedgerEntry { anchor, summary, ..entry });
                }
                AuthorOutcome::NotLocatable { summary }
                | AuthorOutcome::Refused { summary, .. } => {
                    if rebuttal.is_none() {
                        ledger.record_dispute(LedgerEntry { summary, ..entry });
                    } else {
                        ledger.note(&format!("the rebuttal \"{title}\" was accepted, but its edit could not be placed; it is listed as stale."));
                        let anchor = one_line(claim.places.first().map_or("", |at| &at.quote));
                        record_stale(ledger, LedgerEntry { anchor, summary, ..entry });
                    }
                }
            }
        }
        for index in settled.into_iter().rev() {
            ledger.disputed.remove(index);
        }
        for (claim, summary) in applied {
            ledger.record_applied(saved, &claim, summary);
        }
    }

    fn stop(
        &mut self,
        draft: &Draft<'_>,
        ledger: &mut Ledger,
        changes: &RoundChanges,
    ) -> Option<Status> {
        let round = RoundFacts {
            applied: changes.applied.len(),
            disputed: changes.disputed,
            stale: changes.stale,
            offline_highs: draft.offline_highs().len(),
            has_blocking_question: ledger.questions.iter().any(|question| question.blocks()),
            repeats: self.texts.iter().position(|text| text == draft.sources()).map(|at| at + 1),
            ..self.round
        };
        match decide(round, draft.revise.options.last_round()) {
            Next::Stop(status) => Some(status),
            Next::Stuck(why) => {
                ledger.note(&why);
                Some(Status::Stuck)
            }
            Next::Continue => {
                if round.number >= SOFT_CAP && !self.has_crossed_soft_cap {
                    self.has_crossed_soft_cap = true;
                    ledger.note(&format!("going past the soft cap of {SOFT_CAP} rounds, as findings of medium or worse remain."));
                }
                None
            }
        }
    }
}

/// The indexes of the disputes that a text such as `d1, d3` names.
fn disputes_named(text: &str, disputes: usize) -> BTreeSet<usize> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let numbers = words.filter_map(|word| word.strip_prefix(['d', 'D'])?.parse::<usize>().ok());
    numbers.filter_map(|number| number.checked_sub(1)).filter(|&index| index < disputes).collect()
}

/// Models often write "none" or the like in a field that they were told to leave empty.
fn is_rebuttal_mark(rebuts: &str) -> bool {
    rebuts.contains(char::is_alphanumeric)
        && !["none", "no", "n/a", "null", "false"].contains(&&*rebuts.to_lowercase())
}

/// The disputes that a rejected rebuttal answers stand, at the worst severity yet given to them.
fn record_weak_rebuttal(ledger: &mut Ledger, claim: &Claim, rebuttal: &Rebuttal) {
    let how = if rebuttal.is_marked { "marked" } else { "implied" };
    ledger.note(&format!("a weak rebuttal ({how}) was rejected: \"{}\".", claim.message));
    for &index in &rebuttal.answers {
        let dispute = &mut ledger.disputed[index];
        dispute.severity = dispute.severity.max(claim.severity);
    }
    if rebuttal.answers.is_empty() && claim.severity == Severity::Critical {
        ledger.record_dispute(ledger.entry(claim, "rejected as a weak rebuttal"));
    }
}

/// A finding that goes stale again keeps one entry.
fn record_stale(ledger: &mut Ledger, new: LedgerEntry) {
    let is_replaced = |old: &LedgerEntry| {
        old.round < new.round && old.title == new.title && old.severity <= new.severity
    };
    ledger.stale.retain(|old| !is_replaced(old));
    ledger.stale.push(new);
    ledger.unsaved.stale += 1;
}

#[cfg(test)]
mod tests {
    use super::Next::{Continue, Stop};
    use super::*;

    #[test]
    fn every_stop_has_a_reason() {
        let idle = RoundFacts { number: 2, worst: Some(Severity::High), ..RoundFacts::default() };
        let clean = RoundFacts { is_clean: true, worst: None, ..idle };
        let edited = RoundFacts { applied: 1, ..idle };
        let low = RoundFacts { worst: Some(Severity::Low), ..edited };
        for (round, next) in [
            (edited, Continue),
            (clean, Stop(Status::Clean)),
            (RoundFacts { stale: 1, repeats: Some(2), ..idle }, Continue),
            (RoundFacts { asked: 1, ..idle }, Continue),
            (
                RoundFacts { asked: 1, has_blocking_question: true, ..idle },
                Stop(Status::NeedsInput),
            ),
            (RoundFacts { number: 4, ..low }, Continue),
            (RoundFacts { number: 5, ..low }, Stop(Status::CapHit)),
            (RoundFacts { number: 5, applied: 1, ..clean }, Continue),
            (RoundFacts { number: 9, ..edited }, Stop(Status::CapHit)),
            (RoundFacts { number: 20, ..edited }, Stop(Status::HardCap)),
        ] {
            assert_eq!(decide(round, 9), next, "{round:?}");
        }
        for (round, reason) in [
            (RoundFacts { repeats: Some(1), ..edited }, "as it was before round 1"),
            (RoundFacts { offline_highs: 2, ..clean }, "offline findings remain: 2"),
            (RoundFacts { weak_rebuttals: 1, ..idle }, "were weak rebuttals"),
            (RoundFacts { disputed: 1, ..idle }, "were freshly disputed"),
        ] {
            assert!(
                matches!(decide(round, 9), Next::Stuck(why) if why.contains(reason)),
                "{reason}"
            );
        }
    }
}
