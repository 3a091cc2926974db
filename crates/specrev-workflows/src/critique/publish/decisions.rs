//! Offers each decision-worthy finding to the user, and records it only on a yes.

use serde::Serialize;
use specrev_project::Failure;
use specrev_run::{Halt, Question, Response, Run};

use super::decision_log::Decision;
use super::markdown::escaped;
use crate::critique::findings::{Point, Proposal};
use crate::critique::judging::Judgement;
use crate::critique::memory::store;
use crate::critique::plan::CritiquePlan;
use crate::critique::spec::DECISIONS;
use crate::critique::voice::{Lang, consent};

#[derive(Debug, Clone, Serialize)]
pub struct Offer {
    /// What `specrev resume --answer` takes.
    pub id: String,
    pub title: String,
    pub evidence: String,
    pub options: Vec<String>,
    /// `open`, `declined`, or the ID under which it was recorded.
    pub outcome: String,
}

pub const OPEN: &str = "open";

/// Offers each proposed decision that has not been answered before. `offers` is kept up to date,
/// so that a run which halts can report them.
pub(crate) fn offer(
    run: &mut Run<'_>,
    plan: &CritiquePlan<'_>,
    Judgement { record, remarks }: &Judgement,
    offers: &mut Vec<Offer>,
) -> Result<(), Halt> {
    let (mut proposed, mut questions) = (Vec::new(), Vec::new());
    for point in &record.opinion.points {
        if let Some(proposal) = &point.decision
            && !plan.recalled.answered.contains(&point.fingerprint)
        {
            // Colleagues read `decisions.md`, so it gets the lenses' neutral words at any level.
            let point = point.neutral(remarks);
            let id = format!("decision-{}", offers.len() + 1);
            let question = question(plan, &record.report, id, &point, proposal);
            offers.push(Offer {
                id: question.id.clone(),
                title: proposal.title.clone(),
                evidence: point.evidence.clone(),
                options: question.options.clone(),
                outcome: OPEN.to_owned(),
            });
            questions.push(question);
            proposed.push(point);
        }
    }
    // The report never waits for a decision. Each `resume` may bring a batch of answers.
    for batch in 1.. {
        let responses = run.late_responses(&format!("late-decisions-{batch}"), &questions)?;
        if responses.is_empty() {
            break;
        }
        for (id, response) in &responses {
            if let Some(index) = offers.iter().position(|offer| offer.id == *id) {
                let record = |was_begun| record_answer(plan, &proposed[index], response, was_begun);
                offers[index].outcome = run.effect(&format!("{id}-record"), response, record)?;
                questions.retain(|question| question.id != *id);
            }
        }
    }
    Ok(())
}

fn question(
    plan: &CritiquePlan<'_>,
    report: &str,
    id: String,
    point: &Point,
    proposal: &Proposal,
) -> Question {
    let register = plan.store.shown(&plan.store.beside_spec.path(DECISIONS));
    let mut question = format!("Record this decision in `{register}`? \"{}\"", proposal.title);
    let mut options = vec!["No, record nothing".to_owned()];
    if let Some(id) = &proposal.contradicts {
        question += &format!(" It goes against {id}, which is approved and will not be edited.");
        options.push(format!("Keep {id} as approved"));
        options.push(format!("Change {id} and approve it again"));
        options.push("Mix the two".to_owned());
    } else {
        options.push("Yes, record it".to_owned());
    }
    if let Some(id) = &proposal.supersedes {
        question += &format!(" It would supersede {id}.");
    }
    let report = plan.store.shown(report);
    let reason = format!("{} (See {} in `{report}`.)", point.words.why_it_dies, point.evidence);
    Question { id, question, reason, options }
}

/// Returns the offer's outcome.
fn record_answer(
    plan: &CritiquePlan<'_>,
    point: &Point,
    response: &Response,
    was_begun: bool,
) -> Result<String, Failure> {
    let outcome = match accepted(point, response, plan.voice.lang) {
        Some(decision) => decision.append(&plan.store.beside_spec, was_begun)?,
        None => "declined".to_owned(),
    };
    plan.store.update(store::ANSWERED, |file| {
        file.insert("version".to_owned(), store::VERSION.into());
        let answered = store::object_at(file, "answered");
        answered.insert(point.fingerprint.clone(), outcome.as_str().into());
    })?;
    Ok(outcome)
}

/// The decision to record, unless the user has declined.
fn accepted<'a>(point: &'a Point, response: &Response, lang: Lang) -> Option<Decision<'a>> {
    let proposal = point.decision.as_ref()?;
    let Response::Answered(words) = response else { return None };
    let id = escaped(proposal.contradicts.as_deref().unwrap_or_default());
    let is_yes = consent::yes_or_no(response) == Some(true);
    let (mut title, mut supersedes) = (escaped(&proposal.title), proposal.supersedes.as_deref());
    let ruling = match &*consent::first_word(response)? {
        // Only a decision that goes against an approved artifact has more answers than yes and no.
        _ if id.is_empty() => is_yes.then(|| lang.pick("Agreed:", "Đã chốt:").to_owned())?,
        "keep" => {
            title = format!("{}: {title}", lang.pick("Rejected", "Bác bỏ"));
            supersedes = None;
            lang.pick(
                format!("{id} stays as approved; this was not taken up:"),
                format!("{id} giữ nguyên như đã duyệt; không làm theo đề xuất:"),
            )
        }
        "mix" => lang.pick(
            format!("{id} is kept in part, and in part is to change:"),
            format!("{id} giữ một phần, phần còn lại sẽ sửa theo đề xuất:"),
        ),
        word if word == "change" || is_yes => lang.pick(
            format!("{id} is to be changed and approved again:"),
            format!("{id} sẽ được sửa và duyệt lại:"),
        ),
        _ => return None,
    };
    let (source, answer) =
        lang.pick(("[source: critique]", "Answer"), ("[nguồn: critique]", "Trả lời"));
    let [critique, fix, evidence, words] =
        [&point.words.critique, &point.words.fix, &point.evidence, words].map(|text| escaped(text));
    let rationale =
        format!("{source} {evidence}: {critique}\n\n{ruling} {fix}\n\n{answer}: {words}\n");
    let affects = proposal.contradicts.as_deref().unwrap_or(point.artifact());
    Some(Decision { title, rationale, affects, supersedes })
}
