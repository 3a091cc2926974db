//! How much has changed since the last critique, counted offline.

use std::collections::BTreeSet;

use jiff::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};
use specrev_core::product_tree::Kind;
use specrev_core::{Document, hash};
use specrev_project::load::Target;
use specrev_project::paths::HasPaths;
use specrev_project::store::state::State;
use specrev_project::store::{records, version};
use specrev_project::{Failure, Report, Status};

use super::memory::{self, Home, Reader};
use super::preferences::Preferences;
use super::subject::{self, Artifact};
use super::{COMMAND, reuse, save, scope};
use crate::review;

#[derive(Debug, Clone, Default, Serialize)]
pub struct Drift {
    /// When the snapshot was taken. `None` if there is none, and so nothing to count from.
    pub critiqued_at: Option<String>,
    pub changed_count: usize,
    pub changed_ids: Vec<String>,
    pub threshold: usize,
    pub is_due: bool,
    pub notes: Vec<String>,
}

/// The format's hash is blind to criteria and goals, so the content hashes are kept beside it.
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

pub(super) fn keep_snapshot(
    home: &Home,
    artifacts: &[Artifact],
    scope: &str,
    time: Timestamp,
) -> Result<(), Failure> {
    home.update(memory::SNAPSHOT, |snapshot| {
        memory::merge(snapshot, hashes(artifacts));
        memory::merge(snapshot, json!({"critiqued_at": save::moment(time), "scope": scope}));
    })
}

/// Counts from now on.
pub fn snapshot(target: &Target) -> Result<Report<Drift>, Failure> {
    let artifacts = subject::artifacts(target, &subject::documents(target).0);
    keep_snapshot(&Home::of(target), &artifacts, scope::ALL, Timestamp::now())?;
    drift(target, false)
}

/// With `as_reviewed`, the spec is taken as it stood at the last `review`.
pub fn drift(target: &Target, as_reviewed: bool) -> Result<Report<Drift>, Failure> {
    let documents = if as_reviewed {
        let reviewed = review::last(&target.root, &target.path).ok_or_else(|| {
            let message = format!(
                "`{}` has not been reviewed in this working copy",
                target.shown(&target.path)
            );
            Failure::new(
                Status::PreconditionFailed,
                message,
                "run `specrev review`, or leave out `--vs-validated`",
            )
        })?;
        reviewed.sources.into_iter().flat_map(Document::parse).collect()
    } else {
        subject::documents(target).0
    };
    let home = Home::of(target);
    home.vet()?;
    home.stored(memory::SNAPSHOT)?;
    let mut reader = Reader::new(&home);
    let threshold = Preferences::read(&mut reader, true).drift_threshold;
    let (then, now) =
        (reader.object(memory::SNAPSHOT), hashes(&subject::artifacts(target, &documents)));
    let kinds = ["body_hash", "content_hash"].into_iter().filter(|kind| then[kind].is_object());
    let changed: BTreeSet<String> = kinds
        .flat_map(|kind| reuse::changed(&reuse::hashes(&then[kind]), &reuse::hashes(&now[kind])))
        .collect();
    let drift = Drift {
        critiqued_at: then["body_hash"]
            .is_object()
            .then(|| then["critiqued_at"].as_str().unwrap_or_default().to_owned()),
        changed_count: changed.len(),
        is_due: changed.len() >= threshold,
        changed_ids: changed.into_iter().collect(),
        threshold,
        notes: reader.notes,
    };
    let status = if drift.is_due { Status::Findings } else { Status::Clean };
    let mut report = Report::new(COMMAND, status, drift);
    report.exit_code = 0;
    Ok(report)
}

/// What to tell the user, once in each of their agent's sessions, if a critique is due.
pub fn reminder(target: &Target, session: &str) -> Result<Option<String>, Failure> {
    const VERSION: u64 = 1;
    const SESSIONS_REMEMBERED: usize = 50;
    let Drift { is_due: true, changed_count, .. } = drift(target, false)?.detail else {
        return Ok(None);
    };
    let file = State::open(&target.root)?.path("drift-reminded.json");
    let reminded = version::read_json::<Value>(&file, VERSION)?.unwrap_or_default();
    let mut sessions = reminded["sessions"].as_array().cloned().unwrap_or_default();
    // Without a session's name, a working spell is a day.
    let session = if session.is_empty() { save::today() } else { session.to_owned() };
    let session = json!(hash::of_bytes(session)[..16]);
    if sessions.contains(&session) {
        return Ok(None);
    }
    sessions.insert(0, session);
    sessions.truncate(SESSIONS_REMEMBERED);
    records::write_json(&file, &json!({"version": VERSION, "sessions": sessions}))?;
    Ok(Some(format!(
        "Changed in `{}` since the last critique: {changed_count}. Run `specrev critique` when it suits you, or `specrev critique --snapshot` to count afresh.",
        target.shown(&target.path)
    )))
}

impl HasPaths for Drift {}
