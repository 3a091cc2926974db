//! What earlier reviews of a spec found, and what is new, fixed and still open since the last.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use specrev_core::quote::Matcher;
use specrev_core::{Finding, Location, Rule, Settings, Source, Suppression};
use specrev_project::{Failure, Status, files, outbound};
use specrev_run::{Run, Workflow};

use super::{Detail, Review, ReviewInput};
use crate::judge::{Briefing, Claim};

/// The key under which a review of the whole spec stores its findings.
const WHOLE: &str = "outcome";
/// The key for a review of a change, which says nothing of the rest and so is never compared.
const PARTIAL: &str = "outcome-of-change";

#[derive(Debug, Clone, Default, Serialize)]
pub struct Since {
    /// IDs of this review's findings.
    pub new: Vec<String>,
    pub open: Vec<String>,
    /// The last review's findings, as they stood then.
    pub fixed: Vec<Finding>,
    /// Not found again, though nothing shows them fixed: their text is unchanged, or their reading
    /// or rule did not run.
    pub not_repeated: Vec<Finding>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
struct StoredFindings {
    text_hash: String,
    findings: Vec<Finding>,
    dismissed: Vec<Finding>,
}

/// Stores this review's findings and, if it is of the whole spec, compares them with the last.
pub(super) fn compare(
    run: &mut Run<'_>,
    input: &ReviewInput<'_>,
    findings: &[Finding],
    detail: &Detail,
) -> Result<Option<Since>, Failure> {
    let (briefing, is_whole) = (&input.briefing, input.change.is_none());
    let now = StoredFindings {
        text_hash: briefing.text_hash(),
        findings: findings.to_vec(),
        dismissed: detail.dismissed.iter().map(|aside| aside.finding.clone()).collect(),
    };
    run.step(if is_whole { WHOLE } else { PARTIAL }, || Ok(now.clone()))?;
    let latest: Option<StoredFindings> = if is_whole { run.earlier(WHOLE) } else { None };
    let Some(last) = run.step("last-outcome", || Ok(latest))? else { return Ok(None) };

    let matcher = Matcher::new(briefing.quotable());
    let settings = input.config.settings();
    let documents = briefing.documents().into_iter();
    let comments = documents.map(|(file, document)| (file, document.suppressions())).collect();
    let mut since = Since::default();
    for old in last.findings {
        let carried = Claim::from(&old).carried_into(&matcher);
        let is_repeat = |new: &&Finding| {
            new.id == old.id && new.severity <= old.severity
                || carried.is_same_defect(&Claim::from(*new))
        };
        let again: Vec<String> =
            now.findings.iter().filter(is_repeat).map(|new| new.id.clone()).collect();
        let is_in_scope = briefing.focus.as_ref().is_none_or(|focus| *focus == old.location.file);
        if !again.is_empty() {
            since.open.extend(again);
        } else if !is_in_scope || now.dismissed.iter().any(|new| is_repeat(&new)) {
            continue;
        } else if last.text_hash != now.text_hash
            && detail.has_checked(&old.rule)
            && is_fixed(&old, &carried, &settings, &comments)
            && !detail.unverified.iter().any(|claim| claim.is_same_defect(&carried))
        {
            since.fixed.push(old);
        } else {
            since.not_repeated.push(old);
        }
    }
    let ids = || now.findings.iter().map(|finding| finding.id.clone());
    since.new = ids().filter(|id| !since.open.contains(id)).collect();
    since.open = ids().filter(|id| since.open.contains(id)).collect();
    Ok(Some(since))
}

/// Whether there is evidence that a finding which was not repeated is fixed. A model may simply not
/// say a thing twice, so some text that it quoted must have changed. A rule always reports a defect
/// again, unless it is switched off or a comment suppresses it.
fn is_fixed(
    old: &Finding,
    carried: &Claim,
    settings: &Settings,
    comments: &HashMap<&str, Vec<Suppression>>,
) -> bool {
    let is_suppressed = |place: &Location| {
        let mut comments = comments.get(place.file.as_str()).into_iter().flatten();
        comments.any(|one| one.rules.contains(&old.rule) && one.covers.contains(&place.span.start))
    };
    let is_rule_on = Rule::named(&old.rule).is_some_and(|rule| settings.is_enabled(rule));
    carried.places.len() < Claim::from(old).places.len()
        || is_rule_on && !carried.places.iter().any(is_suppressed)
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
    let mut outcomes = specrev_run::recorded(cwd, Review::COMMAND, &[WHOLE, PARTIAL])?;
    let found = outcomes.find_map(|(root, spec, outcome): (_, _, StoredFindings)| {
        let mut findings = outcome.findings.into_iter().chain(outcome.dismissed);
        let finding = findings.find(|finding| finding.id == id)?;
        // The same text has other offline findings under another config.
        let briefing = briefings(&root, &spec)
            .filter(|read| read.text_hash() == outcome.text_hash)
            .min_by_key(|read| read.survey.findings.iter().all(|offline| offline.id != id))?;
        Some(Reported { root, spec, briefing, finding })
    });
    found.ok_or_else(|| {
        let help = "run `specrev review` in this project, and take the ID from its report";
        Failure::new(Status::Error, format!("no review here has reported a finding `{id}`"), help)
    })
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
    let outcome: StoredFindings = recorded(root, spec, &[WHOLE]).next()?;
    let briefing = briefings.find(|read| read.text_hash() == outcome.text_hash)?;
    Some(Reviewed { sources: briefing.sources, findings: outcome.findings })
}

/// The spec as each review read it, newest first. Journals hold secrets masked, so the spec's files
/// are read first to learn what the masks stand for.
fn briefings(root: &Path, spec: &str) -> impl Iterator<Item = Briefing> {
    let latest: Option<Briefing> = recorded(root, spec, &["spec"]).next();
    let files = latest.iter().flat_map(|briefing| &briefing.sources);
    for now in files.flat_map(|file| files::read(root, file.path())) {
        outbound::remember(now.text());
    }
    recorded(root, spec, &["spec"])
}

/// What a spec's reviews recorded under a key, newest first.
fn recorded<T: DeserializeOwned>(
    root: &Path,
    spec: &str,
    keys: &[&str],
) -> impl Iterator<Item = T> {
    let all = specrev_run::recorded(root, Review::COMMAND, keys).into_iter().flatten();
    all.filter(move |(project, subject, _)| project == root && subject == spec)
        .map(|(_, _, value)| value)
}
