//! How much of the last critique of a scope still holds.
//!
//! The journal's reuse of answers cannot do this. Journals stay in one working copy, whereas a
//! critique is committed and may come from another tool.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;
use serde_json::{Value, json};

use super::recall::{PriorReport, Recalled};
use super::store;
use crate::critique::findings::Lens;
use crate::critique::spec::{Artifact, Scope};
use crate::critique::voice::Voice;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Reuse {
    /// A first run, or one asked to be fresh.
    #[default]
    None,
    /// The lenses must read the spec again.
    Relens,
    /// Only the voice has changed.
    ConsolidateOnly,
    Full,
}

impl Reuse {
    pub(crate) fn needs_lenses(self) -> bool {
        matches!(self, Self::None | Self::Relens)
    }
}

/// Printed as the `provenance` of a bundle.
#[derive(Debug, Clone, Default, Serialize)]
pub(crate) struct ReuseDecision {
    #[serde(rename = "reuse")]
    pub extent: Reuse,
    pub changed_ids: Vec<String>,
    pub report: Option<String>,
}

pub(crate) fn decide(
    scope: &Scope<'_>,
    recalled: &Recalled,
    lenses: &[Lens],
    voice: &Voice,
    code_hash: &str,
) -> ReuseDecision {
    let decision = |report: &str, changed_ids: Vec<String>, has_same_lenses, has_same_voice| {
        let has_same_findings = changed_ids.is_empty() && has_same_lenses;
        let extent = if has_same_findings && has_same_voice {
            Reuse::Full
        } else if has_same_findings && recalled.remarks.is_some() {
            Reuse::ConsolidateOnly
        } else {
            Reuse::Relens
        };
        ReuseDecision { extent, changed_ids, report: Some(report.to_owned()) }
    };
    if let Some(record) = &recalled.record {
        let succeeded = record.lenses.iter().filter(|outcome| outcome.error.is_none());
        let has_same_lenses = succeeded.map(|outcome| &outcome.lens).eq(lenses) && record.voice.lang == voice.lang
            // A critique that saw the code still holds for a run that would not look at it.
            && (code_hash.is_empty() || record.code_hash == code_hash);
        let has_same_voice = record.voice == *voice && record.opinion.is_voiced;
        let changed_ids = changed(&record.text_hashes, &scope.text_hashes());
        decision(&record.report, changed_ids, has_same_lenses, has_same_voice)
    } else if let Some(PriorReport { path, frontmatter, .. }) = recalled.last_report(&scope.id)
        && !frontmatter.is_null()
    {
        // A report of ours is not reused without its record, as its own hashes miss some edits.
        let has_same_lenses = frontmatter["generator"] != store::OWN
            && lenses == Lens::ALL
            && frontmatter["lang"] == json!(voice.lang)
            && recalled.remarks.is_some();
        let has_same_voice =
            frontmatter["level"] == voice.level && frontmatter["register"] == json!(voice.register);
        let changed_ids = changed_since(frontmatter, scope, recalled);
        decision(path, changed_ids, has_same_lenses, has_same_voice)
    } else {
        ReuseDecision::default()
    }
}

/// Another tool's report has the targets' hashes. For their ancestors there is only the snapshot.
fn changed_since(frontmatter: &Value, scope: &Scope<'_>, recalled: &Recalled) -> Vec<String> {
    let mut ids = changed(&hashes(&frontmatter["body_hash"]), &scope.content_hashes());
    let then = hashes(&recalled.snapshot["body_hash"]);
    for Artifact { id, hashes, .. } in &scope.context {
        if then.contains_key(id) && then.get(id) != hashes.body.as_ref() {
            ids.push(id.clone());
        }
    }
    ids
}

type HashById = BTreeMap<String, String>;

/// The entries of a JSON object that are text.
pub(crate) fn hashes(object: &Value) -> HashById {
    let entries = object.as_object().into_iter().flatten();
    entries.filter_map(|(id, hash)| Some((id.clone(), hash.as_str()?.to_owned()))).collect()
}

/// The IDs that were added, removed or changed.
pub(crate) fn changed(then: &HashById, now: &HashById) -> Vec<String> {
    let ids: BTreeSet<&String> = then.keys().chain(now.keys()).collect();
    ids.into_iter().filter(|id| then.get(*id) != now.get(*id)).cloned().collect()
}
