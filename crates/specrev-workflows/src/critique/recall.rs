//! All that earlier critiques and reviews have left behind, read once at the start of a run.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use specrev_core::path;
use specrev_core::product_tree::{self, Frontmatter};
use specrev_project::load::Target;

use super::citation::citations;
use super::memory::{self, Reader};
use super::remark::Remark;
use super::research::{self, Page};
use super::reuse::Record;
use super::scope::Scope;
use super::subject::digest;
use super::{decisions, register};
use crate::review;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Recalled {
    second: i64,
    /// By scope.
    pub state: Value,
    pub snapshot: Value,
    pub index: Vec<Entry>,
    /// Oldest first.
    pub reports: Vec<PriorReport>,
    /// The last critique of this scope, if specrev made it.
    pub record: Option<Record>,
    /// What the lenses found in the last critique of this scope.
    pub remarks: Option<Vec<Remark>>,
    pub verdicts: Vec<Verdict>,
    /// Whether the verdicts cover the targets as they are now.
    pub is_reviewed: bool,
    pub pages: Vec<Page>,
    /// The titles of the active decisions, by ID.
    pub decisions: BTreeMap<String, String>,
    /// The fingerprints of findings on which the user has said yes or no.
    pub answered: Vec<String>,
    pub notes: Vec<String>,
}

/// A blocker or decision-worthy item in the index.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Entry {
    pub evidence_id: String,
    pub report_ts: String,
    pub scope: String,
    pub severity: String,
    pub why: String,
    pub fix: String,
    pub dec_worthy: bool,
    pub finding_fingerprint: Option<String>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct PriorReport {
    pub path: String,
    /// `null` in an old report.
    pub frontmatter: Value,
    /// The citations in a report that another tool wrote.
    pub cited: Vec<String>,
}

/// An earlier judgement on text that has not changed since.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Verdict {
    pub id: String,
    pub check: String,
    pub verdict: Value,
}

impl PriorReport {
    pub(super) fn is_about(&self, scope: &str) -> bool {
        match self.frontmatter["critique_scope"].as_str() {
            Some(stated) => stated == scope,
            None => path::name(&self.path)
                .split_once('-')
                .is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(&format!("{scope}.md"))),
        }
    }
}

impl Recalled {
    pub(super) fn read(target: &Target, scope: &Scope<'_>, mut reader: Reader<'_>) -> Self {
        let now = jiff::Timestamp::now();
        let state = reader.object(memory::STATE);
        let entries =
            reader.object(memory::INDEX)["entries"].as_object().cloned().unwrap_or_default();
        let entry = |(_, mut entry): (String, Value)| {
            entry.as_object_mut()?.retain(|_, value| !value.is_null());
            serde_json::from_value(entry).ok()
        };
        let mut recalled = Self {
            second: now.as_second(),
            snapshot: reader.object(memory::SNAPSHOT),
            index: entries.into_iter().filter_map(entry).collect(),
            reports: reports(&reader, scope),
            record: Record::read(&mut reader, &scope.id, &state[&scope.id]),
            remarks: None,
            verdicts: Vec::new(),
            is_reviewed: false,
            pages: research::cached(&mut reader, scope.subject, now),
            decisions: register::active(&reader),
            answered: decisions::answered(&mut reader),
            notes: Vec::new(),
            state,
        };
        let named = recalled
            .last_report(&scope.id)
            .and_then(|report| report.frontmatter["lens_findings_hash"].as_str());
        let hash = recalled.record.as_ref().map(|record| &*record.lens_findings_hash).or(named);
        recalled.remarks = hash.and_then(|hash| remarks(&mut reader, hash));
        recalled.read_verdicts(target, scope, &mut reader);
        Self { notes: reader.notes, ..recalled }
    }

    pub(super) fn now(&self) -> jiff::Timestamp {
        jiff::Timestamp::from_second(self.second).unwrap_or_default()
    }

    /// The report that the state names for a scope, or else the newest about it.
    pub(super) fn last_report(&self, scope: &str) -> Option<&PriorReport> {
        let named = self.state[scope]["report"].as_str().map(path::name);
        let about = || self.reports.iter().filter(|report| report.is_about(scope));
        about()
            .find(|report| Some(path::name(&report.path)) == named)
            .or_else(|| about().next_back())
    }

    fn read_verdicts(&mut self, target: &Target, scope: &Scope<'_>, reader: &mut Reader<'_>) {
        // Another tool's, and only ever read, so one in a later format is just passed over.
        let judgments = reader.parsed("judgments.json", |source| {
            let file: Value = serde_json::from_str(source.text()).map_err(|e| e.to_string())?;
            match file["cache_version"].as_str() {
                None | Some("1") => Ok(file),
                Some(other) => Err(format!("it has format {other}; this specrev reads 1")),
            }
        });
        let judgments = judgments.unwrap_or_default();
        for (key, entry) in judgments["entries"].as_object().into_iter().flatten() {
            let [check, id, hash, ..] = key.split('|').collect::<Vec<_>>()[..] else { continue };
            let judged = scope.targets.iter().find(|artifact| artifact.id == id);
            if judged
                .is_some_and(|artifact| artifact.hashes.body.as_deref().unwrap_or("none") == hash)
            {
                self.verdicts.push(Verdict {
                    id: id.to_owned(),
                    check: check.to_owned(),
                    verdict: entry["verdict"].clone(),
                });
            }
        }
        let reviewed = review::last(&target.root, &target.path).unwrap_or_default();
        let mut is_reviewed = true;
        for artifact in &scope.targets {
            let now = scope.subject.source(artifact).map(|source| source.text());
            let is_current = reviewed
                .sources
                .iter()
                .any(|then| then.path() == artifact.file && Some(then.text()) == now);
            is_reviewed &= is_current
                || artifact.body.is_none()
                || self.verdicts.iter().any(|verdict| verdict.id == artifact.id);
            let judged = reviewed.findings.iter().filter(|finding| {
                is_current
                    && artifact.body.is_some()
                    && finding.location.file == artifact.file
                    && finding.problem.is_some()
            });
            self.verdicts.extend(judged.map(|finding| Verdict {
                id: artifact.id.clone(),
                check: finding.rule.clone(),
                verdict: serde_json::json!({"severity": finding.severity, "line": finding.location.line, "note": finding.message}),
            }));
        }
        self.is_reviewed = is_reviewed;
    }
}

fn reports(reader: &Reader<'_>, scope: &Scope<'_>) -> Vec<PriorReport> {
    let names =
        reader.home.list(&reader.home.reports).into_iter().filter(|name| path::is_markdown(name));
    let read = |name: String| {
        let source = reader.source(&path::join(&reader.home.reports, &name)).ok()?;
        let frontmatter = Frontmatter::read(&source).map(|front| front.fields).ok();
        let mut json = frontmatter.as_ref().map(product_tree::Yaml::to_json).unwrap_or_default();
        // Unquoted, a hash such as `12345678` or `1234e567` would pass for a number.
        if let Some(fields) = &frontmatter {
            let hashes = fields.get("body_hash").into_iter().flat_map(|hashes| hashes.entries());
            json["body_hash"] =
                hashes.filter_map(|(id, hash)| Some((id.scalar()?, hash.scalar()?))).collect();
            json["lens_findings_hash"] = fields.word("lens_findings_hash").into();
        }
        let is_ours = json["generator"] == memory::OWN;
        let cited =
            citations(if is_ours { "" } else { source.text() }, scope).map(str::to_owned).collect();
        Some(PriorReport { path: source.path().to_owned(), frontmatter: json, cited })
    };
    names.filter_map(read).collect()
}

pub(super) fn lens_cache(hash: &str) -> String {
    format!("{}/{}.json", memory::LENS_CACHE, memory::file_name(hash))
}

fn remarks(reader: &mut Reader<'_>, hash: &str) -> Option<Vec<Remark>> {
    reader.parsed(&lens_cache(hash), |source| {
        let findings: Value =
            serde_json::from_str(source.text()).map_err(|error| error.to_string())?;
        if digest(&findings) != hash {
            return Err("it does not match the hash in its name".to_owned());
        }
        serde_json::from_value(findings).map_err(|error| error.to_string())
    })
}
