//! `--interactive`: each finding is shown with its proposed edit, and the user decides.

use std::collections::BTreeSet;

use specrev_core::{Finding, Source};
use specrev_project::Failure;
use specrev_project::store::lockfile::Lockfile;
use specrev_run::prompt::one_line;
use specrev_run::{Halt, Question, Response};

use super::{RevisionState, questions};
use crate::judge::Briefing;
use crate::judge::dismissal::{self, Dismissal};
use crate::judge::sweep::SLIP;
use crate::revise::ChosenOutcome;
use crate::revise::author::{self, DecidedItem, Proposal};
use crate::revise::save::diffs;
use crate::revise::stored::{AuthorOutcome, Placement};

const APPLY: &str = "Apply";
const ANSWER: &str = "Answer its question";
const DISMISS: &str = "Dismiss, with a reason";
const STOP: &str = "Stop here, and keep what is applied";
const ONE_BY_ONE: &str = "Go through them one by one";
const REASONS: [&str; 3] =
    ["It is meant as written", "It is out of scope", "The finding is mistaken"];

struct Progress<'a> {
    findings: &'a [Finding],
    /// The spec before any edit.
    briefing: Briefing,
    /// The [`Proposal::number`] of each set of edits that is in the draft.
    applied: BTreeSet<usize>,
    responses: Vec<(String, Response)>,
    has_stopped: bool,
}

impl RevisionState<'_, '_> {
    /// Puts the edits that the user takes into the draft, and returns their answers to questions.
    pub(super) fn go_through(
        &mut self,
        findings: &[Finding],
        decided: Vec<DecidedItem>,
    ) -> Result<Vec<(String, Response)>, Halt> {
        let was_attended = self.run.attend(true);
        let mut progress = Progress {
            findings,
            briefing: self.draft.briefing.clone(),
            applied: BTreeSet::new(),
            responses: Vec::new(),
            has_stopped: false,
        };
        let is_slip = |item: &DecidedItem| item.claim.rule == SLIP && proposal_of(item).is_some();
        let (slips, others): (Vec<_>, Vec<_>) = decided.into_iter().partition(is_slip);
        self.offer_each(&mut progress, others, "Finding")?;
        if slips.len() < 2 || progress.has_stopped || !self.offer_all(&mut progress, &slips)? {
            self.offer_each(&mut progress, slips, "Slip")?;
        }
        self.run.attend(was_attended);
        Ok(progress.responses)
    }

    fn offer_each(
        &mut self,
        progress: &mut Progress<'_>,
        items: Vec<DecidedItem>,
        kind: &str,
    ) -> Result<(), Halt> {
        let count = items.len();
        for (item, position) in items.into_iter().zip(1..) {
            if proposal_of(&item).is_some_and(|it| progress.applied.contains(&it.number)) {
                self.record(item);
            } else if progress.has_stopped {
                self.skip(item);
            } else {
                self.offer(progress, item, &format!("{kind} {position} of {count}"))?;
            }
        }
        Ok(())
    }

    fn offer(
        &mut self,
        progress: &mut Progress<'_>,
        mut item: DecidedItem,
        position: &str,
    ) -> Result<(), Halt> {
        let finding = &progress.findings[item.number - 1];
        let id = format!("fix-{}", finding.id);
        let mut edited = Vec::new();
        if let Some(proposal) = proposal_of(&item) {
            let Placement { sources, outcomes } =
                author::try_out(self.run, &self.draft, &format!("{id}-edits"), &[proposal])?;
            edited = sources;
            // It may have been written on top of an edit that the user has skipped.
            if let Some((_, failed)) = outcomes.into_iter().find(|(_, it)| it.error().is_some()) {
                item.outcome = failed;
            }
        }
        let (action, proposed) = match &item.outcome {
            AuthorOutcome::Applied { summary } => {
                (Some(APPLY), format!("Proposed: {summary}\n{}", self.preview(&edited)))
            }
            AuthorOutcome::Asked { question, .. } => {
                (Some(ANSWER), format!("Only the owner can settle it: {question}"))
            }
            AuthorOutcome::Disputed { reason } => {
                (None, format!("The author would not change it: {reason}"))
            }
            failed => {
                (None, format!("No edit could be made: {}", failed.error().unwrap_or_default()))
            }
        };
        let mut text = format!(
            "{position}: {} [{}] {}\n",
            finding.id,
            finding.severity,
            one_line(&finding.message)
        );
        for place in &item.claim.places {
            let file = self.draft.revise.target.shown(&place.file);
            text +=
                &format!("{}\n", one_line(&format!("At {file}:{}: “{}”", place.line, place.quote)));
        }
        if !item.claim.problem.is_empty() {
            text += &format!("Problem: {}\n", one_line(&item.claim.problem));
        }
        let dismiss = (!self.draft.revise.options.dry_run).then_some(DISMISS);
        let options: Vec<&str> = [action, dismiss, Some(STOP)].into_iter().flatten().collect();
        match self.pick(&id, text + &proposed, &options)? {
            Some(APPLY) => {
                self.draft.set(self.run, &id, &edited)?;
                progress.applied.extend(proposal_of(&item).map(|it| it.number));
                self.record(item);
            }
            Some(ANSWER) => {
                questions::record(&mut self.ledger, std::slice::from_ref(&item));
                let mut entries = self.ledger.questions.iter();
                let question = entries
                    .find(|it| it.claims.contains(&item.claim))
                    .map(|it| it.question.clone());
                self.record(item);
                if let Some(question) = question
                    && progress.responses.iter().all(|(id, _)| *id != question.id)
                {
                    let responses = self.run.consult(std::slice::from_ref(&question))?;
                    progress
                        .responses
                        .extend(responses.into_iter().map(|it| (question.id.clone(), it)));
                }
            }
            Some(DISMISS) if self.dismiss(&id, finding, &progress.briefing)? => {
                self.ledger.chosen[item.number - 1].outcome = ChosenOutcome::Dismissed;
            }
            other => {
                progress.has_stopped = other == Some(STOP);
                self.skip(item);
            }
        }
        Ok(())
    }

    /// Offers the slips in one step. Returns whether that settled them.
    fn offer_all(
        &mut self,
        progress: &mut Progress<'_>,
        slips: &[DecidedItem],
    ) -> Result<bool, Halt> {
        const ID: &str = "fix-slips";
        let mut seen = progress.applied.clone();
        let proposals: Vec<_> =
            slips.iter().filter_map(proposal_of).filter(|it| seen.insert(it.number)).collect();
        let Placement { sources, outcomes } =
            author::try_out(self.run, &self.draft, &format!("{ID}-edits"), &proposals)?;
        let mut text = format!("{} slips can be fixed together:\n", slips.len());
        for item in slips {
            let Finding { id, message, .. } = &progress.findings[item.number - 1];
            text += &format!("{id} {}\n", one_line(message));
        }
        match self.pick(ID, text + &self.preview(&sources), &[APPLY, ONE_BY_ONE])? {
            Some(ONE_BY_ONE) => return Ok(false),
            None => slips.iter().for_each(|item| self.skip(item.clone())),
            Some(_) => {
                self.draft.set(self.run, ID, &sources)?;
                for mut item in slips.iter().cloned() {
                    let own = outcomes
                        .iter()
                        .find(|(at, _)| Some(*at) == proposal_of(&item).map(|it| it.number));
                    if let Some((_, failed)) = own.filter(|(_, it)| it.error().is_some()) {
                        item.outcome = failed.clone();
                    }
                    self.record(item);
                }
            }
        }
        Ok(true)
    }

    /// The option that the user picks, by its text, its number or its first word. `None` skips.
    fn pick(
        &mut self,
        id: &str,
        text: String,
        options: &[&'static str],
    ) -> Result<Option<&'static str>, Halt> {
        let all = options.iter().chain(&[Question::SKIP]).map(|&option| option.to_owned());
        let menu = Question {
            id: id.to_owned(),
            question: text,
            reason: String::new(),
            options: all.collect(),
        };
        let Some(Response::Answered(reply)) = self.run.consult(&[menu])?.pop() else {
            return Ok(None);
        };
        let first_word = |text: &str| {
            text.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default().to_lowercase()
        };
        let word = if first_word(&reply) == "yes" { first_word(APPLY) } else { first_word(&reply) };
        // "Apply, but keep the old limit" is no plain yes.
        let is_plain = !reply.trim().contains(' ');
        let picked = options.iter().find(|&&it| it == reply || is_plain && first_word(it) == word);
        if picked.is_none() && word != first_word(Question::SKIP) {
            self.ledger.notes.push(format!(
                "The reply to {id} is none of its options, so it was skipped: {reply}"
            ));
        }
        Ok(picked.copied())
    }

    /// A question that is skipped stays open.
    fn skip(&mut self, item: DecidedItem) {
        questions::record(&mut self.ledger, std::slice::from_ref(&item));
        let is_asked = matches!(item.outcome, AuthorOutcome::Asked { .. });
        self.ledger.chosen[item.number - 1].outcome =
            if is_asked { ChosenOutcome::Asked } else { ChosenOutcome::Skipped };
    }

    /// Only a person at a terminal may dismiss a finding. Returns whether they did.
    fn dismiss(
        &mut self,
        key: &str,
        finding: &Finding,
        briefing: &Briefing,
    ) -> Result<bool, Failure> {
        let question = Question {
            id: format!("{key}-reason"),
            question: "Why does it need no change?".to_owned(),
            reason: String::new(),
            options: REASONS.map(str::to_owned).into(),
        };
        let Some(Response::Answered(reason)) = self.run.consult_in_person(&question)? else {
            let id = &finding.id;
            self.ledger.notes.push(format!(
                "To dismiss {id}, run `specrev dismiss {id} --reason TEXT` yourself."
            ));
            return Ok(false);
        };
        let (target, reason) = (&self.draft.revise.target, one_line(&reason));
        self.run.effect(&format!("{key}-dismissal"), &reason, |_| {
            Lockfile::update(&target.root, &target.path, |entries| {
                dismissal::add(entries, &finding.id, Dismissal::of(finding, briefing, &reason));
            })
        })?;
        Ok(true)
    }

    fn preview(&self, edited: &[Source]) -> String {
        format!("```diff\n{}```", diffs::brief(self.draft.sources(), edited))
    }
}

fn proposal_of(item: &DecidedItem) -> Option<&Proposal> {
    item.proposal.as_ref().filter(|_| matches!(item.outcome, AuthorOutcome::Applied { .. }))
}
