//! Offers each decision-worthy finding to the user, and records it only on a yes.

use serde::{Deserialize, Serialize};
use specrev_project::{Failure, paths};
use specrev_run::{Halt, Question, Response, Run};

use super::consent;
use super::markdown::inert;
use super::memory::{self, Home, Reader};
use super::opinion::{Point, Proposal};
use super::register::Record;
use super::remark::Remark;
use super::voice::Lang;

#[derive(Debug, Clone, Serialize, Deserialize)]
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

pub(super) fn answered(reader: &mut Reader<'_>) -> Vec<String> {
    reader.object(memory::ANSWERED)["answered"]
        .as_object()
        .into_iter()
        .flat_map(|answers| answers.keys().cloned())
        .collect()
}

pub(super) struct Offering<'a> {
    pub home: &'a Home,
    pub remarks: &'a [Remark],
    pub report: &'a str,
    pub lang: Lang,
}

impl Offering<'_> {
    pub(super) fn run(
        &self,
        run: &mut Run<'_>,
        points: &[&Point],
        offers: &mut Vec<Offer>,
    ) -> Result<(), Halt> {
        // The register is for colleagues, so it gets the lenses' words at any level.
        let proposed: Vec<(Point, &Proposal)> = points
            .iter()
            .filter_map(|point| Some((point.neutral(self.remarks), point.decision.as_ref()?)))
            .collect();
        let mut questions: Vec<Question> = proposed
            .iter()
            .zip(1..)
            .map(|((point, proposal), number)| self.question(number, point, proposal))
            .collect();
        offers.extend(proposed.iter().zip(&questions).map(|((point, proposal), question)| Offer {
            id: question.id.clone(),
            title: proposal.title.clone(),
            evidence: point.evidence.clone(),
            options: question.options.clone(),
            outcome: OPEN.to_owned(),
        }));
        let ids = questions.iter().map(|question| question.id.clone());
        let mut responses: Vec<(String, Response)> = ids.zip(run.consult(&questions)?).collect();
        for batch in 1.. {
            for (id, response) in
                responses.iter().filter(|(_, response)| *response != Response::Unanswered)
            {
                let Some(index) = offers.iter().position(|offer| offer.id == *id) else { continue };
                let (point, proposal) = &proposed[index];
                offers[index].outcome =
                    run.effect(&format!("{id}-record"), response, |was_begun| {
                        self.settle(point, proposal, response, was_begun)
                    })?;
                questions.retain(|question| question.id != *id);
            }
            responses = run.late_responses(&format!("late-decisions-{batch}"), &questions)?;
            if responses.is_empty() {
                break;
            }
        }
        Ok(())
    }

    fn question(&self, number: usize, point: &Point, proposal: &Proposal) -> Question {
        let [register, report] = [&*self.home.decisions, self.report]
            .map(|file| paths::shown(&self.home.root.join(file)));
        let replaces = proposal
            .supersedes
            .as_ref()
            .map(|id| format!(" It would supersede {id}."))
            .unwrap_or_default();
        let mut options = vec!["No, record nothing".to_owned()];
        let against = match &proposal.contradicts {
            Some(id) => {
                options.extend([
                    format!("Keep {id} as approved"),
                    format!("Change {id} and approve it again"),
                    "Mix the two".to_owned(),
                ]);
                format!(" It goes against {id}, which is approved and will not be edited.")
            }
            None => {
                options.push("Yes, record it".to_owned());
                String::new()
            }
        };
        Question {
            id: format!("decision-{number}"),
            question: format!(
                "Record this decision in `{register}`? \"{}\"{against}{replaces}",
                proposal.title
            ),
            reason: format!("{} (See {} in `{report}`.)", point.words.why_it_dies, point.evidence),
            options,
        }
    }

    fn settle(
        &self,
        point: &Point,
        proposal: &Proposal,
        response: &Response,
        was_begun: bool,
    ) -> Result<String, Failure> {
        let (lang, title) = (self.lang, inert(&proposal.title));
        let id = inert(proposal.contradicts.as_deref().unwrap_or_default());
        let word = consent::first_word(response).filter(|_| !id.is_empty());
        let is_yes = consent::yes_or_no(response) == Some(true);
        let is_kept = word.as_deref() == Some("keep");
        let ruling = match word.as_deref() {
            Some("keep") => Some(lang.pick(
                format!("{id} stays as approved; this was not taken up:"),
                format!("{id} giữ nguyên như đã duyệt; không làm theo đề xuất:"),
            )),
            Some("mix") => Some(lang.pick(
                format!("{id} is kept in part, and in part is to change:"),
                format!("{id} giữ một phần, phần còn lại sẽ sửa theo đề xuất:"),
            )),
            Some(word) if word == "change" || is_yes => Some(lang.pick(
                format!("{id} is to be changed and approved again:"),
                format!("{id} sẽ được sửa và duyệt lại:"),
            )),
            _ => is_yes.then(|| lang.pick("Agreed:", "Đã chốt:").to_owned()),
        };
        let outcome = match (ruling, response) {
            (Some(ruling), Response::Answered(words)) => {
                let (source, answer) =
                    lang.pick(("[source: critique]", "Answer"), ("[nguồn: critique]", "Trả lời"));
                let [critique, fix, evidence, words] =
                    [&point.words.critique, &point.words.fix, &point.evidence, words]
                        .map(|text| inert(text));
                let rationale = format!(
                    "{source} {evidence}: {critique}\n\n{ruling} {fix}\n\n{answer}: {words}\n"
                );
                let title = if is_kept {
                    format!("{}: {title}", lang.pick("Rejected", "Bác bỏ"))
                } else {
                    title
                };
                let supersedes = proposal.supersedes.as_deref().filter(|_| !is_kept);
                let affects = proposal.contradicts.as_deref().unwrap_or(point.artifact());
                Record { title, rationale, affects, supersedes }.append(self.home, was_begun)?
            }
            _ => "declined".to_owned(),
        };
        self.home.update(memory::ANSWERED, |file| {
            file.insert("version".to_owned(), memory::VERSION.into());
            memory::inside(file, "answered")
                .insert(point.fingerprint.clone(), outcome.as_str().into());
        })?;
        Ok(outcome)
    }
}
