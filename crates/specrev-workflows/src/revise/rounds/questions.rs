//! What only the spec's owner can settle: asking it, and writing the answer in.

use std::cmp::Reverse;
use std::collections::HashMap;

use serde::de::IgnoredAny;
use specrev_run::{Halt, Question, Response};

use super::RevisionState;
use crate::judge::{Claim, similarity};
use crate::revise::author::{self, Agenda, AgendaItem, DecidedItem};
use crate::revise::stored::AuthorOutcome;
use crate::revise::{Ledger, QuestionEntry, QuestionStatus};

pub(super) const MOST_PER_ROUND: usize = 4;
const MOST_OPTIONS: usize = 4;

/// Records the author's questions. One that repeats another is merged into it.
pub(super) fn record(ledger: &mut Ledger, decided: &[DecidedItem]) {
    let questions = &mut ledger.questions;
    let mut index_by_finding = HashMap::new();
    for DecidedItem { claim, number, outcome, .. } in decided {
        let AuthorOutcome::Asked { question, reason, options, same_as } = outcome else { continue };
        let text = or(question, or(&claim.question, &claim.message));
        let is_repeated = |entry: &QuestionEntry| {
            let is_reworded =
                !question.is_empty() && similarity(&entry.question.question, text) >= 0.9;
            entry.is_unanswered() && (entry.question.id == *same_as || is_reworded)
        };
        let index = author::number_of(same_as)
            .and_then(|other| index_by_finding.get(&other).copied())
            .or_else(|| questions.iter().position(is_repeated))
            .unwrap_or(questions.len());
        if index == questions.len() {
            let options = options.iter().filter(|option| !option.is_empty());
            let question = Question {
                id: format!("q{}", index + 1),
                question: text.to_owned(),
                reason: or(reason, &claim.problem).to_owned(),
                options: options.take(MOST_OPTIONS).cloned().collect(),
            };
            questions.push(QuestionEntry::new(question, claim, ledger.round));
        } else {
            let entry = &mut questions[index];
            entry.severity = entry.severity.max(claim.severity);
            entry.claims.push(claim.clone());
        }
        index_by_finding.insert(*number, index);
    }
}

fn or<'a>(text: &'a str, fallback: &'a str) -> &'a str {
    if text.is_empty() { fallback } else { text }
}

impl RevisionState<'_, '_> {
    /// Asks the user the most severe of the new questions, and puts the answers into the draft.
    pub(super) fn ask_questions(&mut self, key: &str, most: usize) -> Result<(), Halt> {
        let mut new: Vec<_> =
            self.ledger.questions.iter().filter(|entry| !entry.was_asked).collect();
        new.sort_by_key(|entry| Reverse(entry.severity));
        let questions: Vec<Question> =
            new.iter().take(most).map(|entry| entry.question.clone()).collect();
        let responses = self.run.consult(&questions)?;
        let ids = questions.into_iter().map(|question| question.id);
        self.write_in(key, ids.zip(responses).collect())
    }

    /// Writes in and saves what the user has answered since the loop stopped. Returns whether that
    /// changed the spec.
    pub(super) fn save_late_answers(&mut self) -> Result<bool, Halt> {
        loop {
            self.late_turns += 1;
            let key = format!("late{}", self.late_turns);
            let entries = self.ledger.questions.iter();
            let open = entries.filter(|entry| entry.status == QuestionStatus::Open);
            let open: Vec<Question> = open.map(|entry| entry.question.clone()).collect();
            // A question belongs to its text, so the user may edit the rest meanwhile.
            self.run.require(|| Ok(()));
            let is_new = self.run.recall::<IgnoredAny>(&key)?.is_none();
            let responses = self.run.late_responses(&key, &open)?;
            if responses.is_empty() {
                return Ok(false);
            }
            // Answers that an earlier release recorded went into the text as the run had left it.
            if self.run.step(&format!("{key}-rereads"), || Ok(is_new))? {
                self.ledger.notes.extend(self.workspace.reread(self.run, &key)?);
                self.draft.set(self.run, &format!("{key}-reread"), &self.workspace.saved)?;
            }
            self.workspace.reopen(self.run, &key)?;
            self.write_in(&key, responses)?;
            if !self.save(&key)?.applied.is_empty() {
                return Ok(true);
            }
        }
    }

    /// Records the response to each question's ID, and has the author write the answers in.
    pub(super) fn write_in(
        &mut self,
        key: &str,
        responses: Vec<(String, Response)>,
    ) -> Result<(), Halt> {
        let Self { run, draft, ledger, workspace, .. } = self;
        let matcher = draft.matcher();
        let (mut agenda, mut answered) =
            (Agenda { has_answers: true, ..Agenda::default() }, Vec::new());
        for (id, response) in responses {
            let Some(index) = ledger.questions.iter().position(|entry| entry.question.id == id)
            else {
                continue;
            };
            let entry = &mut ledger.questions[index];
            entry.was_asked = true;
            match (response, entry.claims.first()) {
                (Response::Declined, _) => entry.status = QuestionStatus::Declined,
                (Response::Answered(answer), Some(claim)) => {
                    let notes = vec![
                        format!("You asked the owner: {}", entry.question.question),
                        format!("The owner answered: {answer}"),
                    ];
                    let claim = Claim { question: String::new(), ..claim.carried_into(&matcher) };
                    agenda.items.push(AgendaItem { number: agenda.items.len() + 1, claim, notes });
                    entry.status = QuestionStatus::NotWritten;
                    entry.answer = Some(answer);
                    answered.push((index, id));
                }
                _ => {}
            }
        }
        let decided = author::decide(run, draft, ledger, &format!("{key}-answers"), agenda)?;
        for (DecidedItem { claim, outcome, .. }, (index, id)) in decided.into_iter().zip(answered) {
            match outcome {
                AuthorOutcome::Applied { summary } => {
                    let answer = ledger.questions[index].answer.as_deref().unwrap_or_default();
                    let claim = Claim { help: format!("The owner decided: {answer}"), ..claim };
                    ledger.record_applied(&workspace.saved, &claim, summary);
                    ledger.questions[index].is_unsaved = true;
                }
                // An answer may be that the text is right as it stands.
                AuthorOutcome::Disputed { reason } => {
                    ledger.note(&format!("the answer to {id} needed no edit: {reason}"));
                }
                AuthorOutcome::Asked { .. } => {
                    let entry = &mut ledger.questions[index];
                    entry.status = QuestionStatus::Open;
                    let reply = entry.answer.take().unwrap_or_default();
                    ledger.note(&format!(
                        "the reply to {id} decides nothing, so the question stays open: {reply}"
                    ));
                    run.reopen_question(&format!("{key}-{id}-reopened"), &id)?;
                    continue;
                }
                _ => {
                    let why = outcome.error().unwrap_or_default();
                    ledger.note(&format!("the answer to {id} is not in the spec: {why}"));
                    continue;
                }
            }
            ledger.questions[index].status = QuestionStatus::Answered;
        }
        Ok(())
    }
}
