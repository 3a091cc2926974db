//! The debate: the author may dispute a finding, and the reviewer may answer back.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;
use specrev_core::{Severity, Source};
use specrev_project::{Failure, Status};
use specrev_run::prompt;

use super::author::{Agenda, Decided, Item, Outcome};
use super::desk::{Desk, Tally};
use super::rounds::{Policy, Reading};
use super::{Entry, questions};
use crate::judge::{Claim, Verdict, render};

/// From here on, only a finding of medium or worse earns another round.
const SOFT_CAP: u32 = 5;
pub(super) const HARD_CAP: u32 = 20;

#[derive(Debug, Default)]
pub(super) struct Debate {
    /// The text as each round began.
    texts: Vec<Vec<Source>>,
    has_had_offline_round: bool,
    has_crossed_soft_cap: bool,
    round: Round,
}

#[derive(Debug, Default)]
struct Round {
    /// The reviewer had nothing for the author.
    is_clean: bool,
    worst: Option<Severity>,
    /// By the finding's number.
    rebuttals: BTreeMap<usize, Rebuttal>,
    weak_rebuttals: usize,
    asked: usize,
}

#[derive(Debug, Clone, Default)]
struct Rebuttal {
    /// Indexes into the disputes as the round began.
    answers: BTreeSet<usize>,
    is_marked: bool,
}

/// The disputes that `d1, d3` names.
fn named(text: &str, disputes: usize) -> impl Iterator<Item = usize> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric());
    let numbers = words.filter_map(|word| word.strip_prefix(['d', 'D'])?.parse::<usize>().ok());
    numbers.filter_map(|number| number.checked_sub(1)).filter(move |&index| index < disputes)
}

/// Models fill in a field that they were told to leave empty.
fn is_mark(rebuts: &str) -> bool {
    rebuts.contains(char::is_alphanumeric)
        && !["none", "no", "n/a", "null", "false"].contains(&&*rebuts.to_lowercase())
}

impl Policy for Debate {
    fn task(&self, desk: &Desk<'_, '_>, round: u32, limits: &str) -> Result<String, Failure> {
        let has_disputes = !desk.detail.disputed.is_empty();
        let facts = json!({"round": round, "ledger": self.memory(desk)?, "has_disputes": has_disputes, "limits": limits});
        render(include_str!("../../prompts/revise/debate-reviewer.md"), &facts)
    }

    fn memory(&self, desk: &Desk<'_, '_>) -> Result<String, Failure> {
        let shown = |entries: &[Entry]| -> Vec<_> {
            let show = |entry: &Entry| json!({"title": entry.title, "summary": entry.summary, "reason": entry.reason, "anchor": entry.anchor});
            entries.iter().map(show).collect()
        };
        let detail = &desk.detail;
        let facts = json!({"applied": shown(&detail.applied), "disputed": shown(&detail.disputed), "stale": shown(&detail.stale)});
        Ok(render(include_str!("../../prompts/revise/ledger.md"), &facts)?.trim_end().to_owned())
    }

    fn agenda(
        &mut self,
        desk: &mut Desk<'_, '_>,
        round: u32,
        reading: Reading,
    ) -> Result<Agenda, Failure> {
        self.texts.push(desk.draft.sources.clone());
        let Reading { verdict, mut claims, next_number, .. } = reading;
        if verdict == Verdict::Clean && !claims.is_empty() {
            let titles: Vec<String> = claims.drain(..).map(|(_, claim)| claim.message).collect();
            desk.note(
                round,
                format_args!(
                    "discarded, as they came with a clean verdict: {}.",
                    titles.join("; ")
                ),
            );
        }
        self.round = Round { is_clean: claims.is_empty(), ..Round::default() };

        let matcher = desk.matcher();
        let disputes: Vec<Claim> =
            desk.detail.disputed.iter().map(|entry| entry.claim.carried_into(&matcher)).collect();
        let mut offline: Vec<Claim> = desk.offline_highs().into_iter().map(Claim::from).collect();
        offline.retain(|claim| !questions::cover(desk, claim, &matcher));
        if !self.round.is_clean {
            offline.retain(|claim| !disputes.iter().any(|dispute| dispute.is_same_defect(claim)));
        } else if !offline.is_empty() && std::mem::replace(&mut self.has_had_offline_round, true) {
            offline.clear();
        }
        claims.extend((next_number..).zip(offline));
        self.round.worst = claims.iter().map(|(_, claim)| claim.severity).max();

        let mut agenda = Agenda { shows_disputes: true, ..Agenda::default() };
        for (number, claim) in claims {
            let restated =
                (0..disputes.len()).filter(|&index| disputes[index].is_same_defect(&claim));
            let answers: BTreeSet<usize> =
                named(&claim.rebuts, disputes.len()).chain(restated).collect();
            let is_marked = is_mark(&claim.rebuts);
            let mut notes = Vec::new();
            if is_marked && disputes.is_empty() {
                desk.note(round, format_args!("\"{}\" is marked as a rebuttal, but nothing is disputed; it was taken as new.", claim.message));
            } else if is_marked || !answers.is_empty() {
                let ids: String = answers.iter().map(|index| format!(" d{}", index + 1)).collect();
                notes.push(format!(
                    "This is a rebuttal{}{ids}.",
                    if ids.is_empty() { "" } else { " of" }
                ));
                self.round.rebuttals.insert(number, Rebuttal { answers, is_marked });
            }
            agenda.items.push(Item { number, claim, notes });
        }
        Ok(agenda)
    }

    fn book(
        &mut self,
        desk: &mut Desk<'_, '_>,
        round: u32,
        decided: Vec<Decided>,
    ) -> Result<(), Failure> {
        let disputes = desk.detail.disputed.len();
        let (mut settled, mut fresh, mut applied) = (BTreeSet::new(), Vec::new(), Vec::new());
        for Decided { item: Item { number, claim, .. }, outcome, answers } in decided {
            let by_author: BTreeSet<usize> = named(&answers.join(" "), disputes).collect();
            let mut rebuttal = self.round.rebuttals.remove(&number);
            if !by_author.is_empty() {
                rebuttal.get_or_insert_default().answers.extend(by_author);
            }
            let title = &claim.message;
            if let Some(Rebuttal { answers, is_marked }) = &rebuttal {
                if matches!(outcome, Outcome::Disputed { .. }) {
                    let how = if *is_marked { "marked" } else { "implied" };
                    desk.note(
                        round,
                        format_args!("a weak rebuttal ({how}) was rejected: \"{title}\"."),
                    );
                    self.round.weak_rebuttals += 1;
                    // The dispute stands, at the worst severity that anyone has given it.
                    for &index in answers {
                        let dispute = &mut desk.detail.disputed[index];
                        dispute.severity = dispute.severity.max(claim.severity);
                    }
                    if answers.is_empty() && claim.severity == Severity::Critical {
                        fresh.push(Entry {
                            reason: "rejected as a weak rebuttal".to_owned(),
                            ..Entry::new(round, &claim)
                        });
                    }
                    continue;
                } else if answers.is_empty() {
                    desk.note(
                        round,
                        format_args!(
                            "the rebuttal \"{title}\" was accepted, but matches no dispute."
                        ),
                    );
                }
                settled.extend(answers);
            }
            let entry = Entry {
                reason: outcome.error().unwrap_or_default().to_owned(),
                unplaced: outcome.error().is_some(),
                ..Entry::new(round, &claim)
            };
            if entry.unplaced {
                desk.book_if_unverified(&claim);
            }
            match outcome {
                Outcome::Applied { summary } => applied.push((claim, summary)),
                Outcome::Asked { .. } => self.round.asked += 1,
                Outcome::Disputed { reason } => fresh.push(Entry { reason, ..entry }),
                Outcome::Stale { anchor, summary } => {
                    book_stale(desk, Entry { anchor, summary, ..entry })
                }
                Outcome::NotLocatable { summary } | Outcome::Refused { summary, .. }
                    if rebuttal.is_some() =>
                {
                    desk.note(round, format_args!("the rebuttal \"{title}\" was accepted, but its edit could not be placed; it is listed as stale."));
                    let anchor = claim
                        .places
                        .first()
                        .map(|place| prompt::one_line(&place.quote))
                        .unwrap_or_default();
                    book_stale(desk, Entry { anchor, summary, ..entry });
                }
                Outcome::NotLocatable { summary } | Outcome::Refused { summary, .. } => {
                    fresh.push(Entry { summary, ..entry })
                }
            }
        }
        for index in settled.into_iter().rev() {
            desk.detail.disputed.remove(index);
        }
        desk.tally.disputed += fresh.len();
        desk.detail.disputed.extend(fresh);
        for (claim, summary) in applied {
            desk.book_applied(round, &claim, summary);
        }
        Ok(())
    }

    fn stop(&mut self, desk: &mut Desk<'_, '_>, round: u32, tally: &Tally) -> Option<Status> {
        if tally.applied.is_empty() && tally.stale == 0 {
            if let Some(status) = self.without_progress(desk, round, tally) {
                return Some(status);
            }
        } else if let Some(earlier) = self
            .texts
            .iter()
            .position(|text| *text == desk.draft.sources)
            .filter(|_| !tally.applied.is_empty())
        {
            desk.note(
                round,
                format_args!("the text is again as it was before round {}.", earlier + 1),
            );
            return Some(Status::Stuck);
        }
        // An answer that was written in must be read, as a finding that matters would be.
        let earns_more = self.round.worst.is_none_or(|worst| worst >= Severity::Medium);
        if round >= HARD_CAP {
            return Some(Status::HardCap);
        } else if round >= desk.revise.options.last_round() || round >= SOFT_CAP && !earns_more {
            return Some(Status::CapHit);
        } else if round >= SOFT_CAP && !std::mem::replace(&mut self.has_crossed_soft_cap, true) {
            desk.note(round, format_args!("going past the soft cap of {SOFT_CAP} rounds, as findings of medium or worse remain."));
        }
        None
    }
}

impl Debate {
    fn without_progress(
        &self,
        desk: &mut Desk<'_, '_>,
        round: u32,
        tally: &Tally,
    ) -> Option<Status> {
        let Round { is_clean, weak_rebuttals, asked, .. } = self.round;
        let offline_highs = desk.offline_highs().len();
        let has_question = desk.detail.questions.iter().any(|question| question.blocks());
        if is_clean && offline_highs == 0 {
            return Some(Status::Clean);
        } else if has_question && (is_clean || asked > 0) {
            return Some(Status::NeedsInput);
        }
        let why = match (weak_rebuttals, tally.disputed) {
            _ if is_clean => format!(
                "the reviewer found nothing, but high offline findings remain: {offline_highs}"
            ),
            // Only questions on low findings: the reviewer may yet call the spec clean.
            (0, 0) if asked > 0 => return None,
            (_, 0) => "all findings were weak rebuttals".to_owned(),
            (0, _) => "all findings were freshly disputed".to_owned(),
            (weak, disputed) => format!("{weak} weak rebuttal(s) and {disputed} freshly disputed"),
        };
        desk.note(round, format_args!("nothing was applied; {why}."));
        Some(Status::Stuck)
    }
}

/// A finding that goes stale again keeps one entry.
fn book_stale(desk: &mut Desk<'_, '_>, entry: Entry) {
    let is_earlier_one = |stale: &Entry| {
        stale.round < entry.round && stale.title == entry.title && stale.severity <= entry.severity
    };
    desk.detail.stale.retain(|stale| !is_earlier_one(stale));
    desk.detail.stale.push(entry);
    desk.tally.stale += 1;
}
