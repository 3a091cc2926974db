//! The author's turn: a decision on each finding, with one more try where an edit was refused.

mod guard;
mod placing;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use specrev_core::Source;
use specrev_project::Failure;
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::draft::Draft;
use super::stored::{AuthorOutcome, Placement};
use super::{Ledger, LoopKind, Revise, elsewhere};
use crate::judge::{Claim, Room, ShownClaim, render};

pub(super) const ROLE: &str = "author";

/// The findings that the author is to decide.
#[derive(Debug, Clone, Default)]
pub(super) struct Agenda {
    pub items: Vec<AgendaItem>,
    /// Whether the author is shown the disputes, so as to weigh rebuttals.
    pub shows_disputes: bool,
    /// Whether this pass found more than the last one, which calls for smaller fixes.
    pub is_rising: bool,
    /// Whether each item comes with the owner's answer.
    pub has_answers: bool,
}

#[derive(Debug, Clone)]
pub(super) struct AgendaItem {
    /// The `3` of `f3`.
    pub number: usize,
    pub claim: Claim,
    /// What else the author should know of it.
    pub notes: Vec<String>,
}

impl AgendaItem {
    pub(super) fn new(number: usize, claim: Claim) -> Self {
        Self { number, claim, notes: Vec::new() }
    }
}

#[derive(Debug, Clone)]
pub(super) struct DecidedItem {
    pub number: usize,
    pub claim: Claim,
    pub outcome: AuthorOutcome,
    /// The disputes that the author takes it to answer, as written.
    pub answers: Vec<String>,
    /// The edits that settle it, if there are any.
    pub proposal: Option<Proposal>,
}

/// Edits that can be tried apart from the rest of the author's.
#[derive(Debug, Clone)]
pub(super) struct Proposal {
    /// The finding that they were made for. Another finding may rely on them too.
    pub number: usize,
    decision: Decision,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Decisions {
    decisions: Vec<Decision>,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
struct Decision {
    finding: String,
    #[serde(default)]
    reason: String,
    action: Action,
    #[serde(default)]
    edits: Vec<Edit>,
    #[serde(default)]
    summary: String,
    #[serde(default)]
    question: String,
    #[serde(default)]
    options: Vec<String>,
    #[serde(default)]
    same_as: String,
    #[serde(default)]
    answers: Vec<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Action {
    Apply,
    Dispute,
    Ask,
}

#[derive(Debug, Clone, Deserialize, JsonSchema)]
struct Edit {
    #[serde(default)]
    file: String,
    old: String,
    new: String,
}

/// Decisions in the author's order, each with its finding's number.
type NumberedDecisions = Vec<(usize, Decision)>;

/// Has the author decide the agenda, and puts the edits into the draft.
pub(super) fn decide(
    run: &mut Run<'_>,
    draft: &mut Draft<'_>,
    ledger: &mut Ledger,
    id: &str,
    agenda: Agenda,
) -> Result<Vec<DecidedItem>, Halt> {
    if agenda.items.is_empty() {
        return Ok(Vec::new());
    }
    let start = draft.sources().to_vec();
    let asks = requests(Room::of(run, ROLE)?, draft, ledger, id, &agenda)?;
    let decisions = run.ask(&asks, OnFailure::Halt)?.into_iter().flatten().flatten().collect();
    if draft.shown_to_author.is_none() {
        draft.shown_to_author = asks.first().map(|ask| ask.prompt().to_owned());
    }
    let mut decided = place(run, draft, id, &start, &agenda, &decisions)?;

    let matcher = draft.matcher();
    let mut retry = Agenda { items: Vec::new(), ..agenda };
    for (mut item, first) in agenda.items.into_iter().zip(&decided) {
        if let AuthorOutcome::Refused { reason, .. } = &first.outcome {
            let note =
                format!("Your last decision on this was refused: {reason}. This is the last try.");
            item.notes.push(note);
            retry.items.push(AgendaItem { claim: item.claim.carried_into(&matcher), ..item });
        }
    }
    if retry.items.is_empty() {
        return Ok(decided);
    }
    let id = format!("{id}-again");
    let asks = requests(Room::of(run, ROLE)?, draft, ledger, &id, &retry)?;
    let mut decisions = Vec::new();
    for answer in run.ask(&asks, OnFailure::Continue)? {
        match answer {
            Ok(answer) => decisions.extend(answer),
            Err(failure) => ledger.note(&format!("the author's second try failed: {failure}")),
        }
    }
    retry.items.retain(|item| numbered(&decisions, item.number).is_some());
    for second in place(run, draft, &id, &start, &retry, &decisions)? {
        if let Some(first) = decided.iter_mut().find(|first| first.number == second.number) {
            first.outcome = second.outcome;
            first.proposal = second.proposal;
        }
    }
    Ok(decided)
}

/// The draft as it would be with just these edits.
pub(super) fn try_out(
    run: &mut Run<'_>,
    draft: &Draft<'_>,
    key: &str,
    proposals: &[&Proposal],
) -> Result<Placement, Failure> {
    let decisions: NumberedDecisions =
        proposals.iter().map(|it| (it.number, it.decision.clone())).collect();
    run.step(key, || placing::all(draft, draft.sources(), &decisions, false))
}

fn requests<'a>(
    room: Room,
    draft: &Draft<'_>,
    ledger: &Ledger,
    id: &str,
    agenda: &Agenda,
) -> Result<Vec<Ask<'a, NumberedDecisions>>, Halt> {
    let Revise { target, options } = draft.revise;
    let (editable, mut read_only): (Vec<_>, Vec<_>) =
        target.files.iter().partition(|file| target.is_editable(file));
    // The briefing says how inherited text is changed.
    read_only.retain(|file| elsewhere::is_revised_apart(target, file));
    let disputes = if agenda.shows_disputes { &ledger.disputed[..] } else { &[] };
    let task = |findings: &[ShownClaim<'_>]| {
        let facts = json!({
            "findings": findings,
            "editable": editable,
            "read_only": read_only,
            "disputes": disputes,
            "questions": ledger.unanswered(),
            "section": options.section,
            "keeps_everything": options.kind == LoopKind::Passes,
            "has_code": draft.briefing.has_code(),
            "is_rising": agenda.is_rising,
            "has_answers": agenda.has_answers,
        });
        render(include_str!("../../../prompts/revise/author.md"), &facts)
    };
    let shown: Vec<ShownClaim<'_>> = agenda
        .items
        .iter()
        .map(|item| item.claim.shown(item.number).with_notes(&item.notes))
        .collect();
    let prompts = draft.briefing.about(room, id, &shown, task)?;
    let ask = |(id, prompt, batch): (String, _, std::ops::Range<usize>)| {
        let numbers: Vec<usize> = agenda.items[batch].iter().map(|item| item.number).collect();
        Ask::json(id, ROLE, prompt)
            .without_fields("decisions", disputes.is_empty().then_some("answers"))
            .effort(options.kind.effort())
            .and_then(move |answer| checked(answer, &numbers))
    };
    Ok(prompts.into_iter().map(ask).collect())
}

/// Keeps the decisions on the findings that were shown, one for each.
fn checked(answer: Decisions, numbers: &[usize]) -> Result<NumberedDecisions, String> {
    let mut kept = NumberedDecisions::new();
    for decision in answer.decisions {
        let Some(number) = number_of(&decision.finding).filter(|n| numbers.contains(n)) else {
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
    run: &mut Run<'_>,
    draft: &mut Draft<'_>,
    key: &str,
    start: &[Source],
    agenda: &Agenda,
    decisions: &NumberedDecisions,
) -> Result<Vec<DecidedItem>, Halt> {
    // Recorded, so that a later release with other rules still replays the round as it went.
    let placed = run.step(&format!("{key}-edits"), || {
        placing::all(draft, start, decisions, agenda.has_answers)
    })?;
    draft.set(run, key, &placed.sources)?;
    let decided = |AgendaItem { number, claim, .. }: AgendaItem| {
        let undecided = || AuthorOutcome::Refused {
            reason: "no decision was given".to_owned(),
            summary: claim.help.clone(),
        };
        let mut outcome = numbered(&placed.outcomes, number).cloned().unwrap_or_else(undecided);
        if let AuthorOutcome::Applied { summary } | AuthorOutcome::Stale { summary, .. } =
            &mut outcome
            && summary.is_empty()
        {
            summary.clone_from(&claim.message);
        }
        let answers = numbered(decisions, number).map(|decision| decision.answers.clone());
        let proposal = proposal_for(decisions, number);
        DecidedItem { number, claim, outcome, answers: answers.unwrap_or_default(), proposal }
    };
    Ok(agenda.items.iter().cloned().map(decided).collect())
}

fn proposal_for(decisions: &NumberedDecisions, number: usize) -> Option<Proposal> {
    let own = numbered(decisions, number)?;
    let number = if own.edits.is_empty() { number_of(&own.same_as)? } else { number };
    Some(Proposal { number, decision: numbered(decisions, number)?.clone() })
}

/// The number of the finding that a model names as `f3`.
pub(super) fn number_of(id: &str) -> Option<usize> {
    ShownClaim::index_of(id).map(|index| index + 1)
}

fn numbered<T>(list: &[(usize, T)], wanted: usize) -> Option<&T> {
    list.iter().find(|(number, _)| *number == wanted).map(|(_, value)| value)
}
