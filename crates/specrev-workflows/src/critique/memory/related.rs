//! What earlier critiques say of a scope's parents, its children and its own findings. No model
//! is shown any of it, so it cannot sway a judgement.

use std::collections::HashSet;

use serde::Serialize;
use specrev_core::path;
use specrev_core::product_tree::{Kind, finding_fingerprint};

use super::{CritiqueRecord, IndexEntry, Inherit, Recalled};
use crate::critique::findings::{Grade, Point};
use crate::critique::spec::{ALL, Artifact, Scope, parse_citation, reachable};

/// A blocker or proposed decision from the critique of an ancestor.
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
pub struct ChildSummary {
    pub id: String,
    pub blockers: usize,
    pub dec_worthy: usize,
}

/// The index's entries from the latest critique of a scope. `None` if there never was one.
fn latest<'a>(recalled: &'a Recalled, scope: &str) -> Option<Vec<&'a IndexEntry>> {
    let state = &recalled.state[scope];
    let entries: Vec<&IndexEntry> =
        recalled.index.iter().filter(|entry| entry.scope == scope).collect();
    let report = state["report"].as_str().map(path::name).unwrap_or_default();
    let is_named = |stamp: &&String| {
        state["last_ts"] == **stamp
            || report.strip_prefix(*stamp).is_some_and(|rest| rest.starts_with(['-', '.']))
    };
    let stamps = || entries.iter().map(|entry| &entry.report_ts);
    if !state.is_object() && entries.is_empty() {
        return None;
    }
    // A critique that found no blockers may have added no entries, and the older ones are stale.
    let newest = if state["blocker_count"] == 0 { None } else { stamps().max() };
    let stamp = stamps().find(is_named).or(newest);
    Some(entries.iter().filter(|entry| Some(&entry.report_ts) == stamp).copied().collect())
}

pub(crate) fn inherited(scope: &Scope<'_>, recalled: &Recalled, depth: Inherit) -> Vec<Inherited> {
    if depth == Inherit::Off || scope.id == ALL {
        return Vec::new();
    }
    let next = |id: &str| {
        let is_nearest =
            depth == Inherit::Nearest && id != scope.id && latest(recalled, id).is_some();
        if is_nearest { Vec::new() } else { scope.spec.parents(id) }
    };
    let above = reachable(&scope.id, next);
    let ancestors =
        scope.context.iter().rev().map(|artifact| &*artifact.id).filter(|id| above.contains(id));
    let mut seen = HashSet::new();
    let mut inherited = Vec::new();
    for entry in ancestors.chain([ALL]).flat_map(|id| latest(recalled, id).unwrap_or_default()) {
        if entry.severity != "blocker" && !entry.dec_worthy {
            continue;
        }
        let Some((id, line)) = parse_citation(&entry.evidence_id) else { continue };
        // What was found in another branch is no risk to this one.
        let Some((_, source)) = scope.citable(id) else { continue };
        let is_same = |line: &usize| {
            let fingerprint =
                finding_fingerprint(id, &entry.severity, &source.text()[source.line_span(*line)]);
            entry.finding_fingerprint.as_ref().is_none_or(|known| *known == fingerprint)
        };
        let line_now =
            std::iter::once(line).chain(1..=source.line_of(source.text().len())).find(is_same);
        let evidence = format!("{id}:{}", line_now.unwrap_or(line));
        if seen.insert(evidence.clone()) {
            let IndexEntry { scope: from, severity, why, fix, dec_worthy, .. } = entry.clone();
            let has_changed = line_now.is_none();
            inherited.push(Inherited {
                from,
                evidence,
                severity,
                why,
                fix,
                dec_worthy,
                has_changed,
            });
        }
    }
    inherited
}

/// The scope's critiqued children that have blockers or proposed decisions.
pub(crate) fn rollup(scope: &Scope<'_>, recalled: &Recalled) -> Vec<ChildSummary> {
    let is_top = |artifact: &&Artifact| !matches!(artifact.kind, Kind::Epic | Kind::Story);
    let children: Vec<_> = match &*scope.id {
        ALL => scope.targets.iter().copied().filter(is_top).collect(),
        id => scope.spec.children(id).filter(|child| child.id != id).collect(),
    };
    let mut summaries = Vec::new();
    for Artifact { id, .. } in children {
        let Some(entries) = latest(recalled, id) else { continue };
        let indexed = entries.iter().filter(|entry| entry.severity == "blocker").count();
        let blockers =
            recalled.state[id]["blocker_count"].as_u64().map_or(indexed, |count| count as usize);
        let dec_worthy = entries.iter().filter(|entry| entry.dec_worthy).count();
        if blockers > 0 || dec_worthy > 0 {
            summaries.push(ChildSummary { id: id.clone(), blockers, dec_worthy });
        }
    }
    summaries
}

/// The name of an earlier critique that made this point on the same words.
pub(crate) fn repeat_of(point: &Point, scope: &Scope<'_>, recalled: &Recalled) -> Option<String> {
    let fingerprints = Grade::ALL.map(|grade| point.fingerprint_at(grade, scope));
    let stem = |report: &str| path::name(report).trim_end_matches(".md").to_owned();
    if let Some(CritiqueRecord { opinion, report, .. }) = &recalled.record
        && let Some(same) = opinion.points.iter().find(|it| fingerprints.contains(&it.fingerprint))
    {
        return same.repeat_of.clone().or_else(|| Some(stem(report)));
    }
    let is_same = |entry: &&IndexEntry| match &entry.finding_fingerprint {
        Some(fingerprint) => fingerprints.contains(fingerprint),
        None => entry.evidence_id == point.evidence,
    };
    let indexed = recalled.index.iter().filter(is_same).map(|entry| entry.report_ts.clone()).min();
    let citing = recalled.reports.iter().find(|report| report.cited.contains(&point.evidence));
    indexed.or_else(|| Some(stem(&citing?.path)))
}
