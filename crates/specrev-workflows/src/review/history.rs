//! What is new, fixed and still open since the last review of a spec.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use specrev_core::quote::Matcher;
use specrev_core::{Document, Finding, Location, Rule, Settings, Source, Suppression, hash};
use specrev_project::config::Config;
use specrev_project::{Failure, Report, Status, files, outbound};
use specrev_run::{Run, Workflow};

use super::{Detail, Review};
use crate::judge::{Briefing, Claim};

const WHOLE: &str = "outcome";
/// A review of a change says nothing of the rest, so it is no ground for comparison.
const PARTIAL: &str = "outcome-of-change";

#[derive(Debug, Clone, Default, Serialize)]
pub struct Since {
    /// IDs of this review's findings.
    pub new: Vec<String>,
    pub open: Vec<String>,
    /// The last review's findings, as they stood then.
    pub fixed: Vec<Finding>,
    /// Not found again, though nothing shows them fixed: their text still stands, or their reading
    /// or rule did not run.
    pub not_repeated: Vec<Finding>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Outcome {
    text_hash: String,
    findings: Vec<Finding>,
    dismissed: Vec<Finding>,
}

/// Records this review's outcome and, for one of the whole spec, sets `since_last`.
pub(super) fn compare(
    run: &mut Run<'_>,
    briefing: &Briefing,
    config: &Config,
    is_whole: bool,
    report: &mut Report<Detail>,
) -> Result<(), Failure> {
    let detail = &mut report.detail;
    let now = Outcome {
        text_hash: text_hash(briefing),
        findings: report.findings.clone(),
        dismissed: detail.dismissed.iter().map(|aside| aside.finding.clone()).collect(),
    };
    run.step(if is_whole { WHOLE } else { PARTIAL }, || Ok(now.clone()))?;
    let latest: Option<Outcome> = run.earlier(WHOLE).filter(|_| is_whole);
    let Some(last) = run.step("last-outcome", || Ok(latest))? else { return Ok(()) };

    let matcher = Matcher::new(briefing.quotable());
    let (settings, waivers) = (config.settings(), waivers(briefing));
    let mut since = Since::default();
    for old in last.findings {
        let carried = Claim::from(&old).carried_into(&matcher);
        let is_it = |new: &&Finding| {
            new.id == old.id && new.severity <= old.severity
                || carried.is_same_defect(&Claim::from(*new))
        };
        let again: Vec<String> =
            now.findings.iter().filter(is_it).map(|new| new.id.clone()).collect();
        let is_in_scope = briefing.focus.as_ref().is_none_or(|focus| *focus == old.location.file);
        if !again.is_empty() {
            since.open.extend(again);
        } else if !is_in_scope || now.dismissed.iter().any(|new| is_it(&new)) {
            continue;
        } else if last.text_hash != now.text_hash
            && detail.has_sought(&old.rule)
            && is_gone(&old, &carried, &settings, &waivers)
            && !detail.unverified.iter().any(|claim| claim.is_same_defect(&carried))
        {
            since.fixed.push(old);
        } else {
            since.not_repeated.push(old);
        }
    }
    let ids = now.findings.into_iter().map(|finding| finding.id);
    (since.open, since.new) = ids.partition(|id| since.open.contains(id));
    detail.since_last = Some(since);
    Ok(())
}

/// Whether there is more than silence to show that a finding is fixed. A model may simply not say
/// it twice, so some text that it quoted must have changed. A rule would, unless it is switched off.
fn is_gone(old: &Finding, carried: &Claim, settings: &Settings, waivers: &Waivers) -> bool {
    let is_waived = |place: &Location| {
        let mut comments = waivers.get(&place.file).into_iter().flatten();
        comments.any(|one| one.rules.contains(&old.rule) && one.covers.contains(&place.span.start))
    };
    carried.places.len() < old.locations().count()
        || Rule::named(&old.rule)
            .is_some_and(|rule| settings.is_enabled(rule) && !carried.places.iter().any(is_waived))
}

/// The comments that suppress findings, by file.
type Waivers = HashMap<String, Vec<Suppression>>;

fn waivers(briefing: &Briefing) -> Waivers {
    let documents = briefing.quotable().cloned().flat_map(Document::parse);
    documents.map(|document| (document.path().to_owned(), document.suppressions())).collect()
}

/// A finding, with the spec as the review that reported it read it.
pub(crate) struct Reported {
    pub root: PathBuf,
    pub spec: String,
    pub briefing: Briefing,
    pub finding: Finding,
}

/// What the latest review to use this ID reported under it.
pub(crate) fn reported(cwd: &Path, id: &str) -> Result<Reported, Failure> {
    let mut outcomes = specrev_run::recorded::<Outcome>(cwd, Review::COMMAND, &[WHOLE, PARTIAL])?;
    let found = outcomes.find_map(|(root, spec, outcome)| {
        let mut findings = outcome.findings.into_iter().chain(outcome.dismissed);
        let finding = findings.find(|finding| finding.id == id)?;
        // The same text has other offline findings under another config.
        let briefing = briefings(&root, &spec)
            .filter(|read| text_hash(read) == outcome.text_hash)
            .min_by_key(|read| read.survey.findings.iter().all(|offline| offline.id != id))?;
        Some(Reported { root, spec, briefing, finding })
    });
    found.ok_or_else(|| {
        let help = "run `specrev review` in this project, and take the ID from its report";
        Failure::new(Status::Error, format!("no review here has reported a finding `{id}`"), help)
    })
}

fn text_hash(briefing: &Briefing) -> String {
    hash::of_fields(&briefing.sources.iter().map(Source::text).collect::<Vec<_>>())
}

/// A spec as a review read it, and what that review found.
#[derive(Debug, Default)]
pub(crate) struct Reviewed {
    pub sources: Vec<Source>,
    pub findings: Vec<Finding>,
}

/// The last review of a spec that ran to its end.
pub(crate) fn last(root: &Path, spec: &str) -> Option<Reviewed> {
    let mut briefings = briefings(root, spec);
    let outcome: Outcome = recorded(root, spec, &[WHOLE]).next()?;
    let briefing = briefings.find(|read| text_hash(read) == outcome.text_hash)?;
    Some(Reviewed { sources: briefing.sources, findings: outcome.findings })
}

/// The spec as each review read it, newest first. Its secrets come from its files as they are now.
fn briefings(root: &Path, spec: &str) -> impl Iterator<Item = Briefing> {
    let latest: Option<Briefing> = recorded(root, spec, &["spec"]).next();
    let files = latest.iter().flat_map(|briefing| &briefing.sources);
    files
        .flat_map(|file| files::read(root, file.path()))
        .for_each(|now| outbound::remember(now.text()));
    recorded(root, spec, &["spec"])
}

/// What a spec's reviews recorded under a key, newest first.
fn recorded<T: serde::de::DeserializeOwned>(
    root: &Path,
    spec: &str,
    key: &'static [&'static str],
) -> impl Iterator<Item = T> {
    let all = specrev_run::recorded(root, Review::COMMAND, key).into_iter().flatten();
    all.filter(move |(project, subject, _)| project == root && subject == spec)
        .map(|(_, _, value)| value)
}
