//! What only the spec's owner can settle: asking it, and writing the answer in.

use std::cmp::Reverse;

use serde::Serialize;
use specrev_core::Severity;
use specrev_core::quote::Matcher;
use specrev_run::{Halt, Question, Response};

use super::author::{self, Agenda, Decided, Item, Outcome};
use super::desk::Desk;
use super::workspace::Watched;
use crate::judge::{Claim, Shown, similarity};

const MOST_A_ROUND: usize = 4;
const MOST_OPTIONS: usize = 4;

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
    #[serde(skip)]
    was_put: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum QuestionStatus {
    Open,
    Declined,
    /// And the answer is in the spec.
    Answered,
    /// Answered, but the author did not get the answer into the spec.
    NotWritten,
}

impl QuestionEntry {
    pub(super) fn blocks(&self) -> bool {
        self.status != QuestionStatus::Answered && self.severity >= Severity::Medium
    }

    fn is_with_the_user(&self) -> bool {
        matches!(self.status, QuestionStatus::Open | QuestionStatus::Declined)
    }
}

/// The open and declined questions, which nobody is to raise again.
pub(super) fn standing(desk: &Desk<'_, '_>) -> Vec<Question> {
    let standing = desk.detail.questions.iter().filter(|entry| entry.is_with_the_user());
    standing.map(|entry| entry.question.clone()).collect()
}

/// Whether an open or declined question is about this. One on a low finding cannot stand for a
/// worse one, as it would not keep the run from being clean.
pub(super) fn cover(desk: &Desk<'_, '_>, claim: &Claim, matcher: &Matcher<'_>) -> bool {
    let standing = desk
        .detail
        .questions
        .iter()
        .filter(|entry| entry.is_with_the_user() && (entry.blocks() || !claim.matters()));
    standing
        .flat_map(|entry| &entry.claims)
        .any(|asked| asked.carried_into(matcher).is_same_defect(claim))
}

/// Books the author's questions. One that repeats another joins it.
pub(super) fn book(desk: &mut Desk<'_, '_>, round: u32, decided: &[Decided]) {
    let mut raised_by: Vec<(usize, usize)> = Vec::new();
    for Decided { item: Item { claim, number, .. }, outcome, .. } in decided {
        let Outcome::Asked { question, reason, options, same_as } = outcome else { continue };
        let first_given = |texts: &[&String]| {
            texts
                .iter()
                .find(|text| !text.is_empty())
                .map(|text| (*text).clone())
                .unwrap_or_default()
        };
        let text = first_given(&[question, &claim.question, &claim.message]);
        let questions = &mut desk.detail.questions;
        let sibling = Shown::index_of(same_as)
            .and_then(|index| raised_by.iter().find(|(number, _)| *number == index + 1));
        let is_it = |entry: &QuestionEntry| {
            let is_reworded =
                !question.is_empty() && similarity(&entry.question.question, &text) >= 0.9;
            entry.is_with_the_user() && (entry.question.id == *same_as || is_reworded)
        };
        let index = sibling
            .map(|(_, index)| *index)
            .or(questions.iter().position(is_it))
            .unwrap_or_else(|| {
                let options = options
                    .iter()
                    .filter(|option| !option.is_empty())
                    .take(MOST_OPTIONS)
                    .cloned()
                    .collect();
                let reason = first_given(&[reason, &claim.problem]);
                questions.push(QuestionEntry {
                    question: Question {
                        id: format!("q{}", questions.len() + 1),
                        question: text.clone(),
                        reason,
                        options,
                    },
                    round,
                    severity: claim.severity,
                    finding: claim.message.clone(),
                    status: QuestionStatus::Open,
                    answer: None,
                    claims: Vec::new(),
                    was_put: false,
                });
                questions.len() - 1
            });
        let entry = &mut questions[index];
        entry.severity = entry.severity.max(claim.severity);
        entry.claims.push(claim.clone());
        raised_by.push((*number, index));
    }
}

/// Puts this round's share of the questions to the user, and the answers into the draft.
pub(super) fn ask(desk: &mut Desk<'_, '_>, key: &str, round: u32) -> Result<(), Halt> {
    let mut unput: Vec<&mut QuestionEntry> =
        desk.detail.questions.iter_mut().filter(|entry| !entry.was_put).collect();
    unput.sort_by_key(|entry| Reverse(entry.severity));
    let put = |entry: &mut QuestionEntry| {
        entry.was_put = true;
        entry.question.clone()
    };
    let questions: Vec<Question> = unput.into_iter().take(MOST_A_ROUND).map(put).collect();
    let responses = desk.run.consult(&questions)?;
    write_in(
        desk,
        key,
        round,
        questions.into_iter().map(|question| question.id).zip(responses).collect(),
    )
}

/// Takes what the user has said since the run ended. Returns whether there was anything.
pub(super) fn take_late_answers(
    desk: &mut Desk<'_, '_>,
    key: &str,
    round: u32,
) -> Result<bool, Halt> {
    let open = desk.detail.questions.iter().filter(|entry| entry.status == QuestionStatus::Open);
    let open: Vec<Question> = open.map(|entry| entry.question.clone()).collect();
    desk.workspace.watch(desk.run, Watched::Files);
    let responses = desk.run.late_responses(key, &open)?;
    if responses.is_empty() {
        return Ok(false);
    }
    desk.workspace.take_up_again(desk.run, key)?;
    write_in(desk, key, round, responses)?;
    Ok(true)
}

fn write_in(
    desk: &mut Desk<'_, '_>,
    key: &str,
    round: u32,
    responses: Vec<(String, Response)>,
) -> Result<(), Halt> {
    let matcher = Matcher::new(desk.draft.quotable());
    let (mut agenda, mut answered) = (Agenda::default(), Vec::new());
    for (id, response) in responses {
        let Some(index) = desk.detail.questions.iter().position(|entry| entry.question.id == id)
        else {
            continue;
        };
        let entry = &mut desk.detail.questions[index];
        entry.was_put = true;
        match (response, entry.claims.first()) {
            (Response::Declined, _) => entry.status = QuestionStatus::Declined,
            (Response::Answered(answer), Some(claim)) => {
                let notes = vec![
                    format!("You asked the owner: {}", entry.question.question),
                    format!("The owner answered: {answer}"),
                    "That is settled. Choose `apply`, and write it in wherever it belongs, adding nothing to it.".to_owned(),
                ];
                let claim = Claim { question: String::new(), ..claim.carried_into(&matcher) };
                agenda.items.push(Item { number: agenda.items.len() + 1, claim, notes });
                (entry.status, entry.answer) = (QuestionStatus::NotWritten, Some(answer));
                answered.push(index);
            }
            _ => {}
        }
    }
    let decided = author::decide(desk, &format!("{key}-answers"), round, agenda)?;
    for (Decided { item, outcome, .. }, index) in decided.iter().zip(answered) {
        let id = desk.detail.questions[index].question.id.clone();
        match outcome {
            Outcome::Applied { summary } => desk.book_applied(round, &item.claim, summary.clone()),
            // An answer may be that the text is right as it stands.
            Outcome::Disputed { reason } => {
                desk.note(round, format_args!("the answer to {id} needed no edit: {reason}"))
            }
            unwritten => {
                let why = unwritten
                    .error()
                    .unwrap_or("the author found that it does not settle the matter");
                desk.note(round, format_args!("the answer to {id} is not in the spec: {why}"));
                continue;
            }
        }
        desk.detail.questions[index].status = QuestionStatus::Answered;
    }
    Ok(())
}
