//! The author's turn: a decision on each finding, with one more try where an edit was refused.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_core::Source;
use specrev_run::{Ask, Halt, OnFailure};

use super::desk::Desk;
use super::guard::Guard;
use super::{LoopKind, placing, questions};
use crate::judge::{Claim, Room, Shown, render};

pub(super) const ROLE: &str = "author";

#[derive(Debug, Clone, Default)]
pub(super) struct Agenda {
    pub items: Vec<Item>,
    /// Whether the author is shown the disputes, so as to weigh rebuttals.
    pub shows_disputes: bool,
    pub is_rising: bool,
}

#[derive(Debug, Clone)]
pub(super) struct Item {
    /// The `3` of `f3`.
    pub number: usize,
    pub claim: Claim,
    /// What else the author should know of it.
    pub notes: Vec<String>,
}

#[derive(Debug, Clone)]
pub(super) struct Decided {
    pub item: Item,
    pub outcome: Outcome,
    /// The disputes that the author takes it to answer, as written.
    pub answers: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "outcome", rename_all = "kebab-case")]
pub(super) enum Outcome {
    Applied {
        summary: String,
    },
    Disputed {
        reason: String,
    },
    Asked {
        question: String,
        reason: String,
        options: Vec<String>,
        same_as: String,
    },
    /// An earlier edit of the round took its text.
    Stale {
        anchor: String,
        summary: String,
    },
    /// Its text was never there.
    NotLocatable {
        summary: String,
    },
    Refused {
        reason: String,
        summary: String,
    },
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Decisions {
    decisions: Vec<Decision>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(super) struct Decision {
    pub finding: String,
    #[serde(default)]
    pub reason: String,
    pub action: Action,
    #[serde(default)]
    pub edits: Vec<Edit>,
    #[serde(default)]
    pub summary: String,
    #[serde(default)]
    pub question: String,
    #[serde(default)]
    pub options: Vec<String>,
    #[serde(default)]
    pub same_as: String,
    #[serde(default)]
    pub answers: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Action {
    Apply,
    Dispute,
    Ask,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
pub(super) struct Edit {
    #[serde(default)]
    pub file: String,
    pub old: String,
    pub new: String,
}

impl Outcome {
    /// Why an edit that the author meant to make was not made.
    pub(super) fn error(&self) -> Option<&str> {
        match self {
            Self::Stale { .. } => Some("an earlier edit took its text"),
            Self::NotLocatable { .. } => {
                Some("not locatable: the text to replace is not in the spec")
            }
            Self::Refused { reason, .. } => Some(reason),
            _ => None,
        }
    }
}

/// Has the agenda decided, and puts the edits into the draft.
pub(super) fn decide(
    desk: &mut Desk<'_, '_>,
    id: &str,
    round: u32,
    agenda: Agenda,
) -> Result<Vec<Decided>, Halt> {
    if agenda.items.is_empty() {
        return Ok(Vec::new());
    }
    let start = desk.draft.sources.clone();
    let asks = requests(desk, id, &agenda)?;
    let decisions = desk.run.ask(&asks, OnFailure::Halt)?.into_iter().flatten().flatten().collect();
    let mut decided = place(desk, id, &start, &agenda.items, &decisions)?;

    let matcher = desk.matcher();
    let again = |Decided { item, outcome, .. }: &Decided| {
        let Outcome::Refused { reason, .. } = outcome else { return None };
        let note =
            format!("Your last decision on this was refused: {reason}. This is the last try.");
        let notes = item.notes.iter().cloned().chain([note]).collect();
        Some(Item { number: item.number, claim: item.claim.carried_into(&matcher), notes })
    };
    let second = Agenda { items: decided.iter().filter_map(again).collect(), ..agenda };
    if second.items.is_empty() {
        return Ok(decided);
    }
    let id = format!("{id}-again");
    let asks = requests(desk, &id, &second)?;
    let mut decisions = Vec::new();
    for answer in desk.run.ask(&asks, OnFailure::Continue)? {
        match answer {
            Ok(answer) => decisions.extend(answer),
            Err(failure) => {
                desk.note(round, format_args!("the author's second try failed: {failure}"))
            }
        }
    }
    let was_decided = |item: &Item| decisions.iter().any(|(number, _)| *number == item.number);
    let retried: Vec<Item> = second.items.into_iter().filter(was_decided).collect();
    for Decided { item, outcome, .. } in place(desk, &id, &start, &retried, &decisions)? {
        if let Some(first) = decided.iter_mut().find(|first| first.item.number == item.number) {
            first.outcome = outcome;
        }
    }
    Ok(decided)
}

type Numbered = Vec<(usize, Decision)>;

fn requests<'a>(
    desk: &mut Desk<'_, '_>,
    id: &str,
    agenda: &Agenda,
) -> Result<Vec<Ask<'a, Numbered>>, Halt> {
    let options = &desk.revise.options;
    let disputes = if agenda.shows_disputes { &desk.detail.disputed[..] } else { &[] };
    let standing = questions::standing(desk);
    let task = |findings: &[Shown<'_>]| {
        let facts = json!({
            "findings": findings,
            "disputes": disputes,
            "questions": standing,
            "section": options.section,
            "keeps_everything": options.kind == LoopKind::Passes,
            "is_rising": agenda.is_rising,
        });
        render(include_str!("../../prompts/revise/author.md"), &facts)
    };
    let shown: Vec<Shown<'_>> = agenda
        .items
        .iter()
        .map(|item| item.claim.shown(item.number).with_notes(&item.notes))
        .collect();
    let prompts = desk.draft.about(Room::of(desk.run, ROLE)?, id, &shown, task)?;
    let ask = |(id, prompt, batch): (String, _, std::ops::Range<usize>)| {
        let numbers: Vec<usize> = agenda.items[batch].iter().map(|item| item.number).collect();
        Ask::json(id, ROLE, prompt)
            .without_fields("decisions", disputes.is_empty().then_some("answers"))
            .effort(options.kind.effort())
            .and_then(move |answer| numbered(answer, &numbers))
    };
    Ok(prompts.into_iter().map(ask).collect())
}

/// The decisions on the findings that were shown, each with its finding's number.
fn numbered(answer: Decisions, numbers: &[usize]) -> Result<Numbered, String> {
    let mut kept: Numbered = Vec::new();
    for decision in answer.decisions {
        let Some(number) = Shown::index_of(&decision.finding)
            .map(|index| index + 1)
            .filter(|number| numbers.contains(number))
        else {
            continue;
        };
        match kept.iter_mut().find(|(known, _)| *known == number) {
            Some((_, first)) if first.action == decision.action => {
                first.edits.extend(decision.edits)
            }
            Some(_) => return Err(format!("f{number} is decided in two ways")),
            None => kept.push((number, decision)),
        }
    }
    if kept.is_empty() {
        let ids: Vec<String> = numbers.iter().map(|number| format!("f{number}")).collect();
        return Err(format!("no decision names one of the findings: {}", ids.join(", ")));
    }
    Ok(kept)
}

fn place(
    desk: &mut Desk<'_, '_>,
    key: &str,
    start: &[Source],
    items: &[Item],
    decisions: &Numbered,
) -> Result<Vec<Decided>, Halt> {
    // Recorded, so that a later release with other rules still replays the round as it went.
    let placed = desk.run.step(&format!("{key}-edits"), || {
        let draft = desk.draft.sources.clone();
        placing::all(
            Guard::new(desk.revise, desk.config, desk.section.as_ref(), draft),
            start,
            decisions,
        )
    })?;
    desk.redraft(key, placed.sources)?;
    let decided = |item: &Item| {
        let outcome = placed
            .outcomes
            .iter()
            .find(|(number, _)| *number == item.number)
            .map(|(_, outcome)| outcome.clone());
        let undecided = || Outcome::Refused {
            reason: "no decision was given".to_owned(),
            summary: item.claim.help.clone(),
        };
        let mut outcome = outcome.unwrap_or_else(undecided);
        if let Outcome::Applied { summary } | Outcome::Stale { summary, .. } = &mut outcome
            && summary.is_empty()
        {
            summary.clone_from(&item.claim.message);
        }
        let decision = decisions.iter().find(|(number, _)| *number == item.number);
        let answers = decision.map(|(_, decision)| decision.answers.clone()).unwrap_or_default();
        Decided { item: item.clone(), outcome, answers }
    };
    Ok(items.iter().map(decided).collect())
}
