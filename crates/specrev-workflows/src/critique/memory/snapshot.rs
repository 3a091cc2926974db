//! The hashes of the artifacts at the last critique, from which drift is counted.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde_json::{Value, json};
use specrev_core::product_tree::Kind;
use specrev_project::Failure;

use super::reuse;
use super::store::{self, CritiqueStore};
use crate::critique::spec::Artifact;

/// The shared `body_hash` leaves out criteria and goals, so content hashes are kept beside it.
fn hashes(artifacts: &[Artifact]) -> Value {
    let mut hashes = json!({"body_hash": {}, "content_hash": {}});
    // Backwards, so that the first to have an ID stands for it.
    for artifact in artifacts.iter().rev().filter(|artifact| artifact.kind != Kind::Brd) {
        hashes["content_hash"][&artifact.id] = json!(artifact.hashes.content);
        if let Some(body) = &artifact.hashes.body {
            hashes["body_hash"][&artifact.id] = json!(body);
        }
    }
    hashes
}

pub(crate) fn write(
    store: &CritiqueStore,
    artifacts: &[Artifact],
    scope: &str,
    time: Timestamp,
) -> Result<(), Failure> {
    store.update(store::SNAPSHOT, |snapshot| {
        store::merge(snapshot, hashes(artifacts));
        store::merge(snapshot, json!({"critiqued_at": store::iso_time(time), "scope": scope}));
    })
}

/// The IDs of the artifacts that were added, removed or changed since a snapshot.
pub(crate) fn changed_since(then: &Value, artifacts: &[Artifact]) -> BTreeSet<String> {
    let now = hashes(artifacts);
    let kinds = ["body_hash", "content_hash"].into_iter().filter(|kind| then[kind].is_object());
    kinds
        .flat_map(|kind| reuse::changed(&reuse::hashes(&then[kind]), &reuse::hashes(&now[kind])))
        .collect()
}
