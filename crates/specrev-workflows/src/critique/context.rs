//! What earlier critiques say of a scope's parents, its children and its own findings. No model
//! is shown any of it, so it cannot sway a judgement.

use std::collections::HashSet;

use serde::Serialize;
use specrev_core::path;
use specrev_core::product_tree::{Kind, finding_fingerprint};

use super::citation::citation;
use super::opinion::Point;
use super::preferences::Inherit;
use super::recall::{Entry, Recalled};
use super::remark::Grade;
use super::scope::{self, ALL, Scope};

#[derive(Debug, Clone, Serialize)]
pub struct Inherited {
    /// The scope of the critique that found it.
    pub from: String,
    pub evidence: String,
    pub severity: String,
    pub why: String,
    pub fix: String,
    pub dec_worthy: bool,
    /// The cited line has been rewritten, so it may have been dealt with.
    pub has_changed: bool,
}

#[derive(Debug, Clone, Serialize)]
pub struct Child {
    pub id: String,
    pub blockers: usize,
    pub dec_worthy: usize,
}

/// The index's entries from the latest critique of a scope. `None` if there never was one.
fn latest<'a>(recalled: &'a Recalled, scope: &str) -> Option<Vec<&'a Entry>> {
    let state = &recalled.state[scope];
    let entries: Vec<&Entry> = recalled.index.iter().filter(|entry| entry.scope == scope).collect();
    let report = state["report"].as_str().map(path::name).unwrap_or_default();
    let is_named = |stamp: &&String| {
        state["last_ts"] == **stamp
            || report.strip_prefix(*stamp).is_some_and(|rest| rest.starts_with(['-', '.']))
    };
    let stamps = || entries.iter().map(|entry| &entry.report_ts);
    let stamp =
        stamps().find(is_named).or_else(|| stamps().max().filter(|_| state["blocker_count"] != 0));
    let is_known = state.is_object() || !entries.is_empty();
    is_known
        .then(|| entries.iter().filter(|entry| Some(&entry.report_ts) == stamp).copied().collect())
}

pub(super) fn inherited(scope: &Scope<'_>, recalled: &Recalled, depth: Inherit) -> Vec<Inherited> {
    if depth == Inherit::Off || scope.id == ALL {
        return Vec::new();
    }
    let ends_branch =
        |id: &str| depth == Inherit::Nearest && id != scope.id && latest(recalled, id).is_some();
    let above = scope::reach(&scope.id, |id| {
        scope::parents(scope.subject, id).filter(|_| !ends_branch(id)).collect()
    });
    let ancestors =
        scope.context.iter().rev().map(|artifact| &*artifact.id).filter(|id| above.contains(id));
    let mut seen = HashSet::new();
    let mut inherited = Vec::new();
    for entry in ancestors.chain([ALL]).flat_map(|id| latest(recalled, id).unwrap_or_default()) {
        // What was found in another branch is no risk to this one.
        let Some((id, line)) = citation(&entry.evidence_id) else { continue };
        let Some((_, source)) =
            scope.citable(id).filter(|_| entry.severity == "blocker" || entry.dec_worthy)
        else {
            continue;
        };
        let is_it = |line: &usize| {
            let print =
                finding_fingerprint(id, &entry.severity, &source.text()[source.line_span(*line)]);
            entry.finding_fingerprint.as_ref().is_none_or(|known| *known == print)
        };
        let now = std::iter::once(line).chain(1..=source.line_of(source.text().len())).find(is_it);
        let evidence = format!("{id}:{}", now.unwrap_or(line));
        if seen.insert(evidence.clone()) {
            let Entry { scope: from, severity, why, fix, dec_worthy, .. } = entry.clone();
            inherited.push(Inherited {
                from,
                evidence,
                severity,
                why,
                fix,
                dec_worthy,
                has_changed: now.is_none(),
            });
        }
    }
    inherited
}

/// The scope's critiqued children that have something standing against them.
pub(super) fn rollup(scope: &Scope<'_>, recalled: &Recalled) -> Vec<Child> {
    let children: Vec<_> = match &*scope.id {
        ALL => scope
            .targets
            .iter()
            .copied()
            .filter(|artifact| !matches!(artifact.kind, Kind::Epic | Kind::Story))
            .collect(),
        id => scope::children(scope.subject, id).filter(|child| child.id != id).collect(),
    };
    let count = |id: &String| {
        let entries = latest(recalled, id)?;
        let indexed = entries.iter().filter(|entry| entry.severity == "blocker").count();
        let blockers =
            recalled.state[id]["blocker_count"].as_u64().map_or(indexed, |count| count as usize);
        let dec_worthy = entries.iter().filter(|entry| entry.dec_worthy).count();
        (blockers > 0 || dec_worthy > 0).then(|| Child { id: id.clone(), blockers, dec_worthy })
    };
    children.iter().filter_map(|child| count(&child.id)).collect()
}

/// Marks each point that an earlier critique made on the same words.
pub(super) fn mark_repeats(points: &mut [Point], scope: &Scope<'_>, recalled: &Recalled) {
    for point in points {
        let prints = Grade::ALL.map(|grade| point.fingerprint_at(grade, scope));
        let is_it = |entry: &&Entry| match &entry.finding_fingerprint {
            Some(print) => prints.contains(print),
            None => entry.evidence_id == point.evidence,
        };
        let stem = |report: &str| path::name(report).trim_end_matches(".md").to_owned();
        let recorded = recalled.record.as_ref().and_then(|record| {
            let earlier = record
                .opinion
                .points
                .iter()
                .find(|earlier| prints.contains(&earlier.fingerprint))?;
            earlier.repeat_of.clone().or_else(|| Some(stem(&record.report)))
        });
        let indexed =
            || recalled.index.iter().filter(is_it).map(|entry| entry.report_ts.clone()).min();
        let cited = || {
            recalled
                .reports
                .iter()
                .find(|report| report.cited.contains(&point.evidence))
                .map(|report| stem(&report.path))
        };
        point.repeat_of = recorded.or_else(indexed).or_else(cited);
    }
}
