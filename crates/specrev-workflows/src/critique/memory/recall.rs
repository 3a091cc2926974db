//! All that earlier critiques and reviews have left behind, read once at the start of a run.
//!
//! Every type here is stored in the journal or in `.memory/`, so its fields keep their names.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use specrev_core::product_tree::{self, Frontmatter};
use specrev_core::{Finding, Source, path};
use specrev_project::load::Target;

use super::store::{self, CritiqueStore, MemoryReader, digest};
use super::web_cache::{self, WebPage};
use crate::critique::findings::{LensOutcome, LensRemark, Opinion};
use crate::critique::spec::{DECISIONS, Scope};
use crate::critique::voice::Voice;
use crate::review;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Recalled {
    /// When it was read, as Unix time.
    second: i64,
    /// What `critique-state.json` holds for each scope.
    pub state: Value,
    pub snapshot: Value,
    pub index: Vec<IndexEntry>,
    /// Oldest first.
    pub reports: Vec<PriorReport>,
    /// The last critique of this scope, if specrev made it.
    pub record: Option<CritiqueRecord>,
    /// What the lenses found in the last critique of this scope.
    pub remarks: Option<Vec<LensRemark>>,
    pub verdicts: Vec<PriorVerdict>,
    /// Whether the verdicts cover the targets as they are now.
    pub is_reviewed: bool,
    pub pages: Vec<WebPage>,
    /// The titles of the active decisions, by ID.
    pub decisions: BTreeMap<String, String>,
    /// The fingerprints of findings on which the user has said yes or no.
    pub answered: Vec<String>,
    pub notes: Vec<String>,
}

/// A critique, with all that it rested on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct CritiqueRecord {
    pub version: u64,
    pub report: String,
    pub lens_findings_hash: String,
    pub text_hashes: BTreeMap<String, String>,
    /// The digest of the inherited and rolled-up sections.
    pub context_hash: String,
    /// Of the code that the tech lens could read. Empty if it read none.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub code_hash: String,
    pub lenses: Vec<LensOutcome>,
    pub voice: Voice,
    pub opinion: Opinion,
    /// What the report says of how the lenses read.
    pub caveats: Vec<String>,
}

/// A blocker or decision-worthy item in the index.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct IndexEntry {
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
pub(crate) struct PriorReport {
    pub path: String,
    /// `null` in an old report.
    pub frontmatter: Value,
    /// The citations in a report that another tool wrote.
    pub cited: Vec<String>,
}

/// An earlier judgement on text that has not changed since.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct PriorVerdict {
    pub id: String,
    pub check: String,
    pub verdict: Value,
}

impl PriorReport {
    pub(crate) fn is_about(&self, scope: &str) -> bool {
        match self.frontmatter["critique_scope"].as_str() {
            Some(stated) => stated == scope,
            None => path::name(&self.path)
                .split_once('-')
                .is_some_and(|(_, rest)| rest.eq_ignore_ascii_case(&format!("{scope}.md"))),
        }
    }
}

impl Recalled {
    pub(crate) fn read(target: &Target, scope: &Scope<'_>, store: &CritiqueStore) -> Self {
        let mut reader = MemoryReader::new(store);
        let now = Timestamp::now();
        let state = reader.object(store::STATE);
        let mut recalled = Self {
            second: now.as_second(),
            index: index(&mut reader),
            snapshot: reader.object(store::SNAPSHOT),
            reports: reports(store, scope),
            record: record(&mut reader, &scope.id, &state[&scope.id]),
            remarks: None,
            verdicts: Vec::new(),
            is_reviewed: false,
            pages: web_cache::read(&mut reader, scope.spec, now),
            decisions: active_decisions(store),
            answered: answered(&mut reader),
            notes: Vec::new(),
            state,
        };
        let named = recalled
            .last_report(&scope.id)
            .and_then(|report| report.frontmatter["lens_findings_hash"].as_str());
        if let Some(hash) =
            recalled.record.as_ref().map(|record| &*record.lens_findings_hash).or(named)
        {
            recalled.remarks = remarks(&mut reader, hash);
        }
        recalled.read_verdicts(target, scope, &mut reader);
        Self { notes: reader.notes, ..recalled }
    }

    pub(crate) fn now(&self) -> Timestamp {
        Timestamp::from_second(self.second).unwrap_or_default()
    }

    /// The report that the state names for a scope, or else the newest about it.
    pub(crate) fn last_report(&self, scope: &str) -> Option<&PriorReport> {
        let named = self.state[scope]["report"].as_str().map(path::name);
        let about = || self.reports.iter().filter(|report| report.is_about(scope));
        about()
            .find(|report| Some(path::name(&report.path)) == named)
            .or_else(|| about().next_back())
    }

    fn read_verdicts(&mut self, target: &Target, scope: &Scope<'_>, reader: &mut MemoryReader<'_>) {
        // Only another tool writes this file, so a later format is passed over and is no error.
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
            if let Some(artifact) = scope.targets.iter().find(|artifact| artifact.id == id)
                && artifact.hashes.body.as_deref().unwrap_or("none") == hash
            {
                let verdict = entry["verdict"].clone();
                self.verdicts.push(PriorVerdict { id: id.into(), check: check.into(), verdict });
            }
        }
        let reviewed = review::last(&target.root, &target.path).unwrap_or_default();
        self.is_reviewed = true;
        // A goal has no text of its own to review.
        for artifact in scope.targets.iter().filter(|artifact| artifact.body.is_some()) {
            let now = scope.spec.source(artifact).map(|source| source.text());
            let is_same = |then: &Source| then.path() == artifact.file && Some(then.text()) == now;
            if !reviewed.sources.iter().any(is_same) {
                self.is_reviewed &= self.verdicts.iter().any(|verdict| verdict.id == artifact.id);
                continue;
            }
            for Finding { rule, severity, location, message, problem, .. } in &reviewed.findings {
                if location.file == artifact.file && problem.is_some() {
                    let verdict =
                        json!({"severity": severity, "line": location.line, "note": message});
                    let (id, check) = (artifact.id.clone(), rule.clone());
                    self.verdicts.push(PriorVerdict { id, check, verdict });
                }
            }
        }
    }
}

fn index(reader: &mut MemoryReader<'_>) -> Vec<IndexEntry> {
    let index = reader.object(store::INDEX);
    let entry = |entry: &Value| {
        let mut fields = entry.as_object()?.clone();
        fields.retain(|_, value| !value.is_null());
        serde_json::from_value(fields.into()).ok()
    };
    index["entries"].as_object().into_iter().flat_map(Map::values).filter_map(entry).collect()
}

/// Also `None` if the state shows that another tool has critiqued the scope since.
fn record(reader: &mut MemoryReader<'_>, scope: &str, state: &Value) -> Option<CritiqueRecord> {
    let record: CritiqueRecord = reader.json(&store::record_file(scope))?;
    let is_latest = state["report"]
        .as_str()
        .is_none_or(|report| path::name(report) == path::name(&record.report));
    (record.version == store::VERSION && is_latest).then_some(record)
}

fn active_decisions(store: &CritiqueStore) -> BTreeMap<String, String> {
    let file = store.beside_spec.read(DECISIONS);
    let active = file.iter().flat_map(product_tree::decisions).filter(|it| it.active.is_some());
    active.map(|decision| (decision.id, decision.title)).collect()
}

fn answered(reader: &mut MemoryReader<'_>) -> Vec<String> {
    let file = reader.object(store::ANSWERED);
    file["answered"].as_object().into_iter().flat_map(Map::keys).cloned().collect()
}

fn reports(store: &CritiqueStore, scope: &Scope<'_>) -> Vec<PriorReport> {
    let names = store.reports.list("").into_iter().filter(|name| path::is_markdown(name));
    let read = |name: String| {
        let source = store.reports.read(&name).ok()?;
        let frontmatter = Frontmatter::read(&source).map(|front| front.fields).ok();
        let mut json = frontmatter.as_ref().map(product_tree::Yaml::to_json).unwrap_or_default();
        // Unquoted, a hash such as `12345678` or `1234e567` would pass for a number.
        if let Some(fields) = &frontmatter {
            let hashes = fields.get("body_hash").into_iter().flat_map(|hashes| hashes.entries());
            json["body_hash"] =
                hashes.filter_map(|(id, hash)| Some((id.scalar()?, hash.scalar()?))).collect();
            json["lens_findings_hash"] = fields.word("lens_findings_hash").into();
        }
        let mut cited = Vec::new();
        if json["generator"] != store::OWN {
            cited.extend(scope.citations_in(source.text()).map(str::to_owned));
        }
        Some(PriorReport { path: source.path().to_owned(), frontmatter: json, cited })
    };
    names.filter_map(read).collect()
}

fn remarks(reader: &mut MemoryReader<'_>, hash: &str) -> Option<Vec<LensRemark>> {
    reader.parsed(&store::lens_cache_file(hash), |source| {
        let findings: Value =
            serde_json::from_str(source.text()).map_err(|error| error.to_string())?;
        if digest(&findings) != hash {
            return Err("it does not match the hash in its name".to_owned());
        }
        serde_json::from_value(findings).map_err(|error| error.to_string())
    })
}
