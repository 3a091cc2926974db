//! What a critique leaves behind: its report, what later critiques need to know of it, and the
//! decisions that the user accepts.

mod decision_log;
pub(super) mod decisions;
mod markdown;
mod page;

use jiff::{Timestamp, ToSpan};
use serde_json::{Value, json};
use specrev_core::path;
use specrev_project::Failure;
use specrev_run::Run;

use super::findings::Grade;
use super::judging::Judgement;
use super::memory::reuse::Reuse;
use super::memory::{CritiqueStore, IndexEntry, digest, snapshot, store};
use super::plan::CritiquePlan;

/// Writes a new report and names it in the judgement's record, unless the report that the record
/// already names is still current.
pub(super) fn save(
    run: &mut Run<'_>,
    plan: &CritiquePlan<'_>,
    judgement: &mut Judgement,
    notes: &[String],
) -> Result<(), Failure> {
    let CritiquePlan { scope, recalled, store, .. } = plan;
    let record = &mut judgement.record;
    let context_hash = digest(&(&plan.inherited, &plan.rollup));
    let is_current = plan.reuse.extent == Reuse::Full
        && recalled.reports.iter().any(|report| report.path == record.report)
        && (recalled.record.is_none() || record.context_hash == context_hash);
    if is_current || run.is_estimate() {
        return Ok(());
    }
    let second = run.step("time", || Ok(unused_time(store).as_second()))?;
    let time = Timestamp::from_second(second).unwrap_or_default();
    record.report =
        store.reports.path(&format!("{}-{}.md", stamp(time), store::file_name(&scope.id)));
    record.context_hash = context_hash;
    let page = page::render(plan, record, notes)?;
    run.effect("report", &judgement.record.report, |_| write(plan, judgement, &page, time))
}

/// A time as it stands in a report's name and in the index.
fn stamp(time: Timestamp) -> String {
    time.strftime("%Y%m%dT%H%M%SZ").to_string()
}

/// The time for a new report. The index knows a report by its second, so no two may share one.
fn unused_time(store: &CritiqueStore) -> Timestamp {
    let (names, now) = (store.reports.list(""), Timestamp::now());
    let is_unused = |time: &Timestamp| !names.iter().any(|name| name.starts_with(&stamp(*time)));
    now.series(1.second()).find(is_unused).unwrap_or(now)
}

/// Doing this twice changes nothing. The state comes last, as it is what makes a report current.
fn write(
    plan: &CritiquePlan<'_>,
    judgement: &Judgement,
    page: &str,
    time: Timestamp,
) -> Result<(), Failure> {
    let CritiquePlan { scope, store, .. } = plan;
    let Judgement { record, remarks } = judgement;
    store.reports.write(path::name(&record.report), page)?;
    if digest(remarks) == record.lens_findings_hash {
        store.write(&store::lens_cache_file(&record.lens_findings_hash), remarks)?;
    }
    store.update(store::INDEX, |index| {
        index.entry("version").or_insert(store::VERSION.into());
        store::object_at(index, "entries").extend(index_entries(judgement, &scope.id, time));
    })?;
    // Drift counts from the last time that the lenses read the spec.
    if plan.reuse.extent.needs_lenses() {
        snapshot::write(store, &scope.spec.artifacts, &scope.id, time)?;
    }
    store.write(&store::record_file(&scope.id), record)?;
    let blockers = record.opinion.points.iter().filter(|point| point.severity == Grade::Blocker);
    let state = json!({
        "last_ts": store::iso_time(time),
        "provenance_hash": digest(&scope.content_hashes()),
        "blocker_count": blockers.count(),
        "drift_since": 0,
        "level": record.voice.level,
        "lang": record.voice.lang,
        "register": record.voice.register,
        "lens_findings_hash": record.lens_findings_hash,
        "report": record.report,
    });
    store.update(store::STATE, |scopes| store::merge(store::object_at(scopes, &scope.id), state))
}

/// The blockers and proposed decisions, each with its key. They are in the lenses' neutral words,
/// as a report in another voice may show them.
fn index_entries(judgement: &Judgement, scope: &str, time: Timestamp) -> Vec<(String, Value)> {
    let mut entries = Vec::new();
    // Two points on one line have the same key, so the worse must come last to be the one kept.
    for point in judgement.record.opinion.points.iter().rev() {
        if point.severity != Grade::Blocker && point.decision.is_none() {
            continue;
        }
        let point = point.neutral(&judgement.remarks);
        let entry = IndexEntry {
            evidence_id: point.evidence,
            report_ts: stamp(time),
            scope: scope.to_owned(),
            severity: point.severity.name().to_owned(),
            why: point.words.why_it_dies,
            fix: point.words.fix,
            dec_worthy: point.decision.is_some(),
            finding_fingerprint: Some(point.fingerprint),
        };
        entries.push((format!("{}@{}", entry.evidence_id, entry.report_ts), json!(entry)));
    }
    entries
}
