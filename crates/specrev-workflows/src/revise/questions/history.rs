//! What the runs of a project have asked, and which of that is still open.

use std::collections::BTreeMap;
use std::path::Path;
use std::rc::Rc;

use specrev_core::quote::Matcher;
use specrev_project::Failure;
use specrev_project::config::Config;
use specrev_project::load::{self, Target};
use specrev_run::prompt::one_line;
use specrev_run::{Closure, PastRun, Question, Workflow};

use super::format::{Entry, Quote};
use crate::judge::dismissal::Dismissals;
use crate::judge::{Briefing, Claim, similarity};
use crate::review::{PastReview, Review};
use crate::revise::stored::{Standing, StoredQuestion};
use crate::revise::{QuestionStatus, Revise, start};

pub(crate) struct History {
    /// By the spec's path.
    specs: BTreeMap<String, SpecHistory>,
}

struct SpecHistory {
    target: Target,
    /// Newest first.
    events: Vec<StoredQuestion>,
    /// An older review's findings are replaced by those of a later reading of the whole spec.
    has_whole_review: bool,
}

/// A question that is open, with its places in the spec as it is now.
pub(super) struct OpenQuestion {
    pub entry: Entry,
    pub claim: Claim,
}

impl History {
    pub(crate) fn of(root: &Path) -> Result<Self, Failure> {
        let mut history = Self { specs: BTreeMap::new() };
        let runs = PastRun::all(root, &[Review::COMMAND, Revise::COMMAND])?;
        for run in runs.into_iter().filter(|run| run.root() == root) {
            if run.command() == Review::COMMAND {
                PastReview::in_run(Rc::new(run)).iter().for_each(|it| history.add_review(it));
            } else if let Some(target) = start::target_of(&run) {
                history.add_revision(&run, &target);
            }
        }
        Ok(history)
    }

    fn spec(&mut self, target: &Target) -> &mut SpecHistory {
        let new =
            || SpecHistory { target: target.clone(), events: Vec::new(), has_whole_review: false };
        self.specs.entry(target.path.clone()).or_insert_with(new)
    }

    fn add_review(&mut self, review: &PastReview) {
        let spec = self.spec(&review.target);
        if spec.has_whole_review {
            return;
        }
        spec.has_whole_review = review.outcome_of_whole().is_some();
        for finding in review.outcome().into_iter().flat_map(|outcome| outcome.findings) {
            let claim = Claim::from(&finding);
            if let Some(question) = finding.question {
                let reason = finding.problem.unwrap_or(finding.message);
                let question = Question { question, reason, ..Question::default() };
                spec.events.push(StoredQuestion {
                    question,
                    status: QuestionStatus::Open,
                    answer: None,
                    claim,
                });
            }
        }
    }

    fn add_revision(&mut self, run: &PastRun, target: &Target) {
        let Some(Standing { questions, fixes, .. }) = run.result(Standing::KEY) else { return };
        let is_dry = run.inputs::<Revise>().is_some_and(|revise| revise.options.dry_run);
        let is_in_force = !is_dry && run.closure() != Some(Closure::Undone);
        let events = &mut self.spec(target).events;
        for mut asked in questions {
            let is_settled =
                matches!(asked.status, QuestionStatus::Answered | QuestionStatus::Declined);
            if !is_settled || !is_in_force {
                asked.status = QuestionStatus::Open;
            }
            if asked.status != QuestionStatus::Open || run.closure() != Some(Closure::Cancelled) {
                events.push(asked);
            }
        }
        for (claim, _) in fixes.into_iter().filter(|_| is_in_force) {
            let question = Question { question: claim.question.clone(), ..Question::default() };
            events.push(StoredQuestion {
                question,
                status: QuestionStatus::Answered,
                answer: None,
                claim,
            });
        }
    }

    pub(crate) fn has_spec(&self, spec: &str) -> bool {
        self.specs.contains_key(spec)
    }

    /// Whether a revision that still stands wrote in this very answer.
    pub(crate) fn has_written(&self, spec: &str, id: &str, answer: &str) -> bool {
        let mut events = self.specs.get(spec).into_iter().flat_map(|it| &it.events);
        let latest =
            events.find(|it| it.question.id == id && it.status == QuestionStatus::Answered);
        latest.is_some_and(|it| it.answer.as_deref() == Some(answer))
    }

    pub(super) fn specs(&self) -> impl Iterator<Item = &str> {
        self.specs.keys().map(String::as_str)
    }

    /// A spec's questions whose words all still stand: those that are open, worst first, and those
    /// that are settled or dismissed. There are none for a spec that has gone.
    pub(super) fn questions(
        &self,
        spec: &str,
        config: &Config,
    ) -> Result<(Vec<OpenQuestion>, Vec<Claim>), Failure> {
        let (mut open, mut settled) = (Vec::<OpenQuestion>::new(), Vec::<Claim>::new());
        let Some(SpecHistory { target: then, events, .. }) = self.specs.get(spec) else {
            return Ok((open, settled));
        };
        let place = then.root.join(spec);
        if events.is_empty() || !place.exists() {
            return Ok((open, settled));
        }
        let briefing = Briefing::read(&load::resolve(Some(&place), Some(then.dialect))?, config)?;
        let (matcher, documents) = (Matcher::new(briefing.quotable()), briefing.documents());
        let dismissals = Dismissals::read(&then.root, spec)?;
        let dismissals = dismissals.over(&briefing);
        for StoredQuestion { question, status, claim: stored, .. } in events {
            let claim =
                Claim { question: question.question.clone(), ..stored.carried_into(&matcher) };
            if let Some(newer) = open.iter_mut().find(|it| is_same_question(&it.claim, &claim)) {
                if newer.entry.options.is_empty() {
                    newer.entry.options.clone_from(&question.options);
                }
            } else if *status != QuestionStatus::Open || dismissals.reason("", &claim).is_some() {
                settled.push(claim);
            } else if !claim.places.is_empty()
                && claim.places.len() == stored.places.len()
                && !settled.iter().any(|it| is_same_question(it, &claim))
            {
                let quote = |place: &specrev_core::Location| {
                    let document = documents.get(&*place.file);
                    let section = document.and_then(|it| it.part_at(place.span.start));
                    let file = if place.file == spec { String::new() } else { place.file.clone() };
                    Quote {
                        file,
                        section: section.unwrap_or_default(),
                        words: one_line(&place.quote),
                    }
                };
                let entry = Entry {
                    spec: spec.to_owned(),
                    severity: claim.severity,
                    question: question.question.clone(),
                    reason: question.reason.clone(),
                    quotes: claim.places.iter().map(quote).collect(),
                    options: question.options.clone(),
                };
                open.push(OpenQuestion { entry, claim });
            }
        }
        open.sort_by_key(|it| std::cmp::Reverse(it.entry.severity));
        Ok((open, settled))
    }
}

/// Both have their places in the same text.
pub(super) fn is_same_question(one: &Claim, other: &Claim) -> bool {
    one.is_same_defect(other)
        || !one.question.is_empty() && similarity(&one.question, &other.question) >= 0.9
}
