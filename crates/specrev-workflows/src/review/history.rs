//! What is new, fixed and still open since the last review of a spec.

use std::collections::HashMap;

use serde::Serialize;
use specrev_core::quote::Matcher;
use specrev_core::{Finding, Location, Rule, Settings, Suppression};
use specrev_project::Failure;
use specrev_project::load::Target;
use specrev_run::Run;

use super::past::{PARTIAL, PastReview, StoredFindings, WHOLE};
use super::{Detail, ReviewInput};
use crate::judge::Claim;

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

/// Stores this review's findings and, if it is of the whole spec, compares them with the last.
/// `fixed` has the IDs of those that a small review found fixed.
pub(super) fn compare(
    run: &mut Run<'_>,
    input: &ReviewInput<'_>,
    findings: &mut [Finding],
    detail: &Detail,
    fixed: &[String],
) -> Result<Option<Since>, Failure> {
    let (briefing, is_whole) = (&input.briefing, input.change.is_none());
    let last: Option<StoredFindings> = run.step("last-outcome", || {
        let Target { root, path, .. } = input.target;
        let earlier = PastReview::of_spec(root, path).filter(|_| is_whole);
        Ok(earlier.filter_map(|review| review.outcome_of_whole()).next())
    })?;
    let now = StoredFindings {
        text_hash: briefing.text_hash(),
        findings: findings.to_vec(),
        dismissed: detail.dismissed.iter().map(|aside| aside.finding.clone()).collect(),
        coverage: input.coverage.clone().filter(|_| !detail.is_in_doubt()),
    };
    let now = run.step(if is_whole { WHOLE } else { PARTIAL }, || Ok(now))?;
    // A replay shows the IDs that were stored, as those are the ones that other commands take.
    for finding in findings {
        let is_it =
            |it: &&Finding| it.location == finding.location && it.message == finding.message;
        if now.findings.iter().all(|stored| stored.id != finding.id)
            && let Some(stored) = now.findings.iter().find(is_it)
        {
            finding.id.clone_from(&stored.id);
        }
    }
    let Some(last) = last else { return Ok(None) };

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
        let is_in_scope = old.locations().any(|place| input.target.is_in_focus(&place.file));
        if !again.is_empty() {
            since.open.extend(again);
        } else if !is_in_scope || now.dismissed.iter().any(|new| is_repeat(&new)) {
            continue;
        } else if fixed.contains(&old.id)
            || last.text_hash != now.text_hash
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
