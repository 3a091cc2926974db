//! A revision that is given its work: a review's findings, the owner's answers, or a dry run's edits.
//! The author goes first, and then one reading checks what was changed.

use std::cmp::Reverse;

use specrev_core::quote::Matcher;
use specrev_core::{Finding, Rule, Source};
use specrev_project::{Failure, Status};
use specrev_run::{Halt, Question, Response};

use super::{RevisionState, questions};
use crate::judge::{Claim, RECHECK, Recheck, Rechecked, SpecEdit, assign_claim_ids};
use crate::review::with_earlier;
use crate::revise::author::{self, Agenda, AgendaItem, DecidedItem};
use crate::revise::draft::Draft;
use crate::revise::ledger::claims_in;
use crate::revise::save::merge;
use crate::revise::start::{self, Answers};
use crate::revise::stored::{AuthorOutcome, Standing, StoredQuestion};
use crate::revise::{
    ChosenEntry, ChosenOutcome, Ledger, LedgerEntry, QuestionEntry, QuestionStatus, Start,
};

const KEY: &str = "r1";

impl RevisionState<'_, '_> {
    pub(super) fn fix_chosen(&mut self, start: &Start) -> Result<Status, Halt> {
        self.begin()?;
        self.ledger.round = 1;
        self.ledger.rounds = 1;
        let mut checked = self.draft.sources().to_vec();
        let mut has_unread_answers = false;
        match start {
            Start::Reading => {}
            Start::Findings { run, ids, is_interactive } => {
                self.take_findings(run, ids, *is_interactive)?;
            }
            Start::Answers(answers) => has_unread_answers = !self.take_answers(answers)?,
            Start::DryRun { run } => return Ok(self.apply_dry_run(run)?),
        }
        self.save(KEY)?;
        loop {
            self.check(&checked)?;
            checked = self.draft.sources().to_vec();
            self.ledger.round += 1;
            if !self.save_late_answers()? {
                break;
            }
            self.ledger.rounds = self.ledger.round;
        }
        let status = status(&mut self.ledger);
        Ok(if has_unread_answers { Status::NeedsInput } else { status })
    }

    fn take_findings(
        &mut self,
        review: &str,
        ids: &[String],
        is_interactive: bool,
    ) -> Result<(), Halt> {
        let target = &self.draft.revise.target;
        let findings: Vec<Finding> =
            self.run.step("chosen", || start::findings(target, review, ids))?;
        let mut agenda = Agenda::default();
        {
            let (matcher, dismissed) = (self.draft.matcher(), self.draft.dismissed());
            for (finding, number) in findings.iter().zip(1..) {
                let claim = Claim::from(finding).carried_into(&matcher);
                let mut outcome = ChosenOutcome::Pending;
                if claim.places.is_empty() {
                    outcome = ChosenOutcome::Outdated;
                } else if let Some(reason) = self.draft.why_skip(&finding.id, &claim, &dismissed) {
                    self.ledger
                        .notes
                        .push(format!("{} {reason}, and was passed over.", finding.id));
                    outcome = ChosenOutcome::Dismissed;
                    if dismissed.reason(&finding.id, &claim).is_none() {
                        outcome = ChosenOutcome::Skipped;
                    }
                } else {
                    agenda.items.push(AgendaItem::new(number, claim.clone()));
                }
                let (id, title) = (finding.id.clone(), finding.message.clone());
                let severity = finding.severity;
                self.ledger.chosen.push(ChosenEntry { id, severity, title, outcome, claim });
            }
        }
        let unedited = self.draft.briefing.clone();
        self.run.stage("drafting the fixes");
        let id = format!("{KEY}-author");
        let decided = author::decide(self.run, &mut self.draft, &mut self.ledger, &id, agenda)?;
        if is_interactive {
            self.draft.briefing = unedited;
            let responses = self.go_through(&findings, decided)?;
            self.run.stage("writing in answers");
            return self.write_in(KEY, responses);
        }
        questions::record(&mut self.ledger, &decided);
        decided.into_iter().for_each(|item| self.record(item));
        self.run.stage("writing in answers");
        self.ask_questions(KEY, usize::MAX)
    }

    /// Records what the author decided on a chosen finding.
    pub(super) fn record(&mut self, DecidedItem { number, claim, outcome, .. }: DecidedItem) {
        let ledger = &mut self.ledger;
        let entry = ledger.entry(&claim, outcome.error().unwrap_or_default());
        ledger.chosen[number - 1].outcome = match outcome {
            AuthorOutcome::Applied { summary } => {
                ledger.record_applied(&self.workspace.saved, &claim, summary);
                ChosenOutcome::Pending
            }
            AuthorOutcome::Asked { .. } => ChosenOutcome::Asked,
            AuthorOutcome::Disputed { reason } => {
                ledger.record_dispute(LedgerEntry { reason, ..entry });
                ChosenOutcome::Disputed
            }
            _ => {
                ledger.record_dispute(LedgerEntry { unplaced: true, ..entry });
                ChosenOutcome::Unplaced
            }
        };
    }

    /// Returns whether every reply in the file could be used.
    fn take_answers(&mut self, answers: &Answers) -> Result<bool, Halt> {
        let Answers { file, replies, problems, notes } = answers;
        self.ledger.notes.extend(problems.iter().chain(notes).cloned());
        let (mut responses, mut is_whole) = (Vec::new(), problems.is_empty());
        let matcher = self.draft.matcher();
        for reply in replies {
            let (entry, line) = (&reply.entry, reply.line);
            let claim = entry.claim_in(&matcher);
            if claim.places.is_empty() {
                is_whole = false;
                self.ledger.notes.push(format!(
                    "{file}:{line}: the words that this question quotes are no longer in the spec, so its answer was not written in."
                ));
                continue;
            }
            let question = Question {
                id: reply.id.clone(),
                question: entry.question.clone(),
                reason: entry.reason.clone(),
                options: entry.options.clone(),
            };
            self.ledger.questions.push(QuestionEntry::new(question, &claim, 1));
            responses.push((reply.id.clone(), Response::Answered(reply.answer.clone())));
        }
        self.run.stage("writing in answers");
        self.write_in(KEY, responses)?;
        Ok(is_whole)
    }

    fn apply_dry_run(&mut self, name: &str) -> Result<Status, Failure> {
        let (target, now) = (&self.draft.revise.target, self.draft.sources());
        let (standing, sources): (Standing, Vec<Source>) = self.run.step("dry-run", || {
            let mut standing = start::standing(target, name)?;
            let (before, after) = standing.dry_run.take().unwrap_or_default();
            let merged = merge::three_ways(&before, &after, now)?.map_err(|file| {
                let message = format!(
                    "`{}` has since been changed where the dry run edits it",
                    target.shown(&file)
                );
                Failure::new(Status::SpecChanged, message, "run `revise` again on the new text")
            })?;
            Ok((standing, merged))
        })?;
        if sources == self.draft.sources() {
            self.ledger.notes.push("The spec already holds these edits.".to_owned());
            return Ok(Status::Empty);
        }
        self.draft.set(self.run, KEY, &sources)?;
        for (claim, summary) in standing.fixes {
            self.ledger.record_applied(&self.workspace.saved, &claim, summary);
        }
        for StoredQuestion { question, status, answer, claim } in standing.questions {
            if status == QuestionStatus::Answered {
                let entry = QuestionEntry::new(question, &claim, 1);
                self.ledger.questions.push(QuestionEntry {
                    status,
                    answer,
                    is_unsaved: true,
                    ..entry
                });
            }
        }
        self.save(KEY)?;
        Ok(Status::Applied)
    }

    /// Has one reading check this round's fixes, and what they touched.
    fn check(&mut self, before: &[Source]) -> Result<(), Halt> {
        let Self { run, draft, ledger, code, .. } = self;
        let Some(edit) = SpecEdit::between(before, draft.sources()).filter(|it| it.size > 0) else {
            return Ok(());
        };
        let first = ledger.applied.partition_point(|entry| entry.round < ledger.round);
        let fixes = claims_in(&ledger.applied[first..], &Matcher::new(before));
        // The rules themselves say whether an offline finding is fixed.
        let (offline, open): (Vec<_>, Vec<_>) =
            fixes.into_iter().partition(|claim| Rule::named(&claim.rule).is_some());
        let recheck = Recheck {
            before,
            briefing: &draft.briefing,
            edit: &edit,
            open: &open,
            has_leads: false,
        };
        let Rechecked { still_open, new } =
            recheck.ask(run, &format!("r{}-{RECHECK}", ledger.round), code)?;

        let found_again = |claim: &Claim| {
            let mut all = draft.briefing.survey.findings.iter();
            all.find(|it| it.rule == claim.rule && it.message == claim.message).map(Claim::from)
        };
        let rulings =
            offline.iter().map(|it| (it, found_again(it))).chain(open.iter().zip(still_open));
        for (fix, left) in rulings {
            let is_it = |entry: &&mut ChosenEntry| {
                matches!(entry.outcome, ChosenOutcome::Pending | ChosenOutcome::Asked)
                    && (&entry.claim.message, &entry.claim.problem) == (&fix.message, &fix.problem)
            };
            match (ledger.chosen.iter_mut().find(is_it), left) {
                (Some(entry), None) => entry.outcome = ChosenOutcome::Fixed,
                (Some(entry), Some(claim)) => {
                    entry.outcome = ChosenOutcome::NotFixed;
                    entry.claim = claim;
                }
                (None, left) => ledger.remaining.extend(left),
            }
        }
        ledger.remaining.extend(new);
        for claim in ledger.remaining.clone() {
            ledger.record_if_unverified(&claim);
        }
        Ok(())
    }
}

fn status(ledger: &mut Ledger) -> Status {
    use ChosenOutcome::{Asked, Disputed, Fixed, NotFixed, Unplaced};
    // One answer settles every finding that raised its question.
    let answered = ledger.questions.iter().filter(|it| it.status == QuestionStatus::Answered);
    for claim in answered.flat_map(|entry| &entry.claims) {
        for entry in &mut ledger.chosen {
            if entry.outcome == Asked && entry.claim == *claim {
                entry.outcome = Fixed;
            }
        }
    }
    let is_open = |entry: &QuestionEntry| entry.status == QuestionStatus::Open;
    if ledger.questions.iter().any(|entry| entry.blocks() || is_open(entry)) {
        Status::NeedsInput
    } else if ledger.chosen.iter().any(|it| matches!(it.outcome, NotFixed | Disputed | Unplaced))
        || ledger.remaining.iter().any(|claim| claim.matters() && !claim.places.is_empty())
    {
        Status::Findings
    } else if ledger.unverified.iter().any(Claim::matters) {
        Status::Inconclusive
    } else if ledger.applied.is_empty() {
        Status::Empty
    } else {
        Status::Applied
    }
}

/// The findings that a fix failed to settle, and those that it brought in, worst first.
pub(super) fn findings(draft: &Draft<'_>, ledger: &Ledger) -> Vec<Finding> {
    let matcher = draft.matcher();
    let unfixed = ledger.chosen.iter().filter(|entry| {
        use ChosenOutcome::{Disputed, NotFixed, Unplaced};
        matches!(entry.outcome, NotFixed | Disputed | Unplaced)
    });
    let unfixed: Vec<_> =
        unfixed.map(|it| (it.id.clone(), it.claim.carried_into(&matcher))).collect();
    let new = ledger.remaining.iter().filter_map(|claim| claim.carried_into(&matcher).to_finding());
    let mut new: Vec<Finding> = new.collect();
    assign_claim_ids(&mut new);
    let mut findings = with_earlier(&unfixed, new);
    findings.sort_by_key(|finding| Reverse(finding.severity));
    findings
}
