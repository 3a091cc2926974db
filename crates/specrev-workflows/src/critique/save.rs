//! Writes the report, and what later critiques need to know of it.

use jiff::Timestamp;
use serde_json::json;
use specrev_core::path;
use specrev_project::Failure;
use specrev_project::store::records;

use super::drift;
use super::memory::{self, Home};
use super::recall::{self, Entry};
use super::remark::{Grade, Remark};
use super::reuse::Record;
use super::scope::Scope;
use super::subject::digest;

pub(super) fn moment(time: Timestamp) -> String {
    time.strftime("%Y-%m-%dT%H:%M:%S+00:00").to_string()
}

pub(super) fn today() -> String {
    jiff::ZonedDateTime::now().date().to_string()
}

fn stamp(time: Timestamp) -> String {
    time.strftime("%Y%m%dT%H%M%SZ").to_string()
}

/// The second of a new report. The index knows a report by it, so no two share one.
pub(super) fn free_second(home: &Home) -> i64 {
    let (names, now) = (home.list(&home.reports), Timestamp::now());
    let mut times = (now.as_second()..).map_while(|second| Timestamp::from_second(second).ok());
    times
        .find(|time| !names.iter().any(|name| name.starts_with(&stamp(*time))))
        .unwrap_or(now)
        .as_second()
}

pub(super) fn report_path(home: &Home, time: Timestamp, scope: &str) -> String {
    path::join(&home.reports, &format!("{}-{}.md", stamp(time), memory::file_name(scope)))
}

pub(super) struct Saving<'a> {
    pub home: &'a Home,
    pub scope: &'a Scope<'a>,
    pub record: &'a Record,
    pub remarks: &'a [Remark],
    /// Whether the lenses have just read the spec, which is what drift counts from.
    pub is_new_reading: bool,
    pub time: Timestamp,
}

impl Saving<'_> {
    /// Doing it twice changes nothing. The state comes last, as it is what makes a report current.
    pub(super) fn write(&self, page: &str) -> Result<(), Failure> {
        let Self { home, scope, record, time, .. } = *self;
        records::write(&home.writable(&record.report)?, page)?;
        if digest(&self.remarks) == record.lens_findings_hash {
            home.write(&recall::lens_cache(&record.lens_findings_hash), &self.remarks)?;
        }
        home.update(memory::INDEX, |index| {
            index.entry("version").or_insert(memory::VERSION.into());
            memory::inside(index, "entries").extend(self.entries());
        })?;
        if self.is_new_reading {
            drift::keep_snapshot(home, &scope.subject.artifacts, &scope.id, time)?;
        }
        home.write(&memory::record_file(&scope.id), record)?;
        let state = json!({
            "last_ts": moment(time),
            "provenance_hash": digest(&scope.content_hashes()),
            "blocker_count": record.opinion.points.iter().filter(|point| point.severity == Grade::Blocker).count(),
            "drift_since": 0,
            "level": record.voice.level,
            "lang": record.voice.lang,
            "register": record.voice.register,
            "lens_findings_hash": record.lens_findings_hash,
            "report": record.report,
        });
        home.update(memory::STATE, |scopes| memory::merge(memory::inside(scopes, &scope.id), state))
    }

    /// In the lenses' words, as they may be shown in a report with another voice. Of two points on
    /// one line the worse comes last, and so stays.
    fn entries(&self) -> impl Iterator<Item = (String, serde_json::Value)> {
        let points = self.record.opinion.points.iter().rev();
        points.filter(|point| point.severity == Grade::Blocker || point.decision.is_some()).map(
            |point| {
                let point = point.neutral(self.remarks);
                let entry = Entry {
                    evidence_id: point.evidence,
                    report_ts: stamp(self.time),
                    scope: self.scope.id.clone(),
                    severity: point.severity.name().to_owned(),
                    why: point.words.why_it_dies,
                    fix: point.words.fix,
                    dec_worthy: point.decision.is_some(),
                    finding_fingerprint: Some(point.fingerprint),
                };
                (format!("{}@{}", entry.evidence_id, entry.report_ts), json!(entry))
            },
        )
    }
}
