//! How much of the last critique of a scope still holds.

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specrev_core::path;

use super::lenses::{Lens, LensOutcome};
use super::memory::{self, Reader};
use super::opinion::Opinion;
use super::recall::{PriorReport, Recalled};
use super::scope::Scope;
use super::voice::Voice;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reuse {
    /// A first run, or one asked to be fresh.
    #[default]
    None,
    Relens,
    /// Only the voice has changed.
    ConsolidateOnly,
    Full,
}

#[derive(Debug, Clone, Default, Serialize)]
pub(super) struct Provenance {
    pub reuse: Reuse,
    pub changed_ids: Vec<String>,
    pub report: Option<String>,
}

/// A critique, with all that it rested on.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Record {
    pub version: u64,
    pub report: String,
    pub lens_findings_hash: String,
    pub text_hashes: BTreeMap<String, String>,
    /// Of the inherited and rolled-up sections.
    pub context_hash: String,
    pub lenses: Vec<LensOutcome>,
    pub voice: Voice,
    pub opinion: Opinion,
    /// What the report says of how the lenses read.
    pub caveats: Vec<String>,
}

impl Record {
    /// `None` too if the state shows that another tool has critiqued the scope since.
    pub(super) fn read(reader: &mut Reader<'_>, scope: &str, state: &Value) -> Option<Self> {
        let record: Self = reader.json(&memory::record_file(scope))?;
        let is_latest = state["report"]
            .as_str()
            .is_none_or(|report| path::name(report) == path::name(&record.report));
        (record.version == memory::VERSION && is_latest).then_some(record)
    }
}

pub(super) fn decide(
    scope: &Scope<'_>,
    recalled: &Recalled,
    lenses: &[Lens],
    voice: &Voice,
    is_fresh: bool,
) -> Provenance {
    let (report, changed_ids, has_same_lenses, has_same_voice) =
        match (&recalled.record, recalled.last_report(&scope.id)) {
            _ if is_fresh => return Provenance::default(),
            (Some(record), _) => {
                let ran = record
                    .lenses
                    .iter()
                    .filter(|outcome| outcome.error.is_none())
                    .map(|outcome| outcome.lens);
                let has_same_lenses =
                    ran.eq(lenses.iter().copied()) && record.voice.lang == voice.lang;
                let has_same_voice = record.voice == *voice && record.opinion.is_voiced;
                (
                    &record.report,
                    changed(&record.text_hashes, &scope.text_hashes()),
                    has_same_lenses,
                    has_same_voice,
                )
            }
            (None, Some(report @ PriorReport { frontmatter, .. })) if !frontmatter.is_null() => {
                // Its text hashes are lost with its record, and the format's own do not see every edit.
                let is_ours = frontmatter["generator"] == memory::OWN;
                let has_same_lenses = !is_ours
                    && lenses == Lens::ALL
                    && frontmatter["lang"] == json!(voice.lang)
                    && recalled.remarks.is_some();
                let has_same_voice = frontmatter["level"] == voice.level
                    && frontmatter["register"] == json!(voice.register);
                (
                    &report.path,
                    changed_since_foreign(scope, recalled, frontmatter),
                    has_same_lenses,
                    has_same_voice,
                )
            }
            _ => return Provenance::default(),
        };
    let reuse = match (changed_ids.is_empty() && has_same_lenses, has_same_voice) {
        (true, true) => Reuse::Full,
        (true, false) if recalled.remarks.is_some() => Reuse::ConsolidateOnly,
        _ => Reuse::Relens,
    };
    Provenance { reuse, changed_ids, report: Some(report.clone()) }
}

/// Another tool's report has the targets' hashes. For their ancestors there is only the snapshot.
fn changed_since_foreign(
    scope: &Scope<'_>,
    recalled: &Recalled,
    frontmatter: &Value,
) -> Vec<String> {
    let mut ids = changed(&hashes(&frontmatter["body_hash"]), &scope.content_hashes());
    let then = hashes(&recalled.snapshot["body_hash"]);
    let ancestors = scope
        .context
        .iter()
        .filter(|it| then.get(&it.id).is_some_and(|hash| Some(hash) != it.hashes.body.as_ref()));
    ids.extend(ancestors.map(|artifact| artifact.id.clone()));
    ids
}

/// The entries of a JSON object that are text.
pub(super) fn hashes(object: &Value) -> BTreeMap<String, String> {
    let entries = object.as_object().into_iter().flatten();
    entries.filter_map(|(id, hash)| Some((id.clone(), hash.as_str()?.to_owned()))).collect()
}

/// The IDs that were added, removed or changed.
pub(super) fn changed(
    then: &BTreeMap<String, String>,
    now: &BTreeMap<String, String>,
) -> Vec<String> {
    let ids: BTreeSet<&String> = then.keys().chain(now.keys()).collect();
    ids.into_iter().filter(|id| then.get(*id) != now.get(*id)).cloned().collect()
}
