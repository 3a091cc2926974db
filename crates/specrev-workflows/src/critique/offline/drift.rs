//! How much has changed since the last critique, counted offline.

use jiff::{Timestamp, ZonedDateTime};
use serde::Serialize;
use serde_json::{Value, json};
use specrev_core::{Document, hash};
use specrev_project::load::Target;
use specrev_project::paths::HasPaths;
use specrev_project::store::state::State;
use specrev_project::store::{records, version};
use specrev_project::{Failure, Report, Status};

use crate::critique::COMMAND;
use crate::critique::memory::{CritiqueStore, MemoryReader, Preferences, snapshot, store};
use crate::critique::spec;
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

/// Counts from now on.
pub fn snapshot(target: &Target) -> Result<Report<Drift>, Failure> {
    let artifacts = spec::artifacts(target, &spec::documents(target).0);
    snapshot::write(&CritiqueStore::open(target)?, &artifacts, spec::ALL, Timestamp::now())?;
    drift(target, false)
}

/// With `as_reviewed`, the spec is taken as it stood at the last `review`.
pub fn drift(target: &Target, as_reviewed: bool) -> Result<Report<Drift>, Failure> {
    let documents = if as_reviewed {
        let reviewed = review::last(&target.root, &target.path).ok_or_else(|| {
            let spec = target.shown(&target.path);
            let message = format!("`{spec}` has not been reviewed in this working copy");
            let help = "run `specrev review`, or leave out `--vs-validated`";
            Failure::new(Status::PreconditionFailed, message, help)
        })?;
        reviewed.sources.into_iter().flat_map(Document::parse).collect()
    } else {
        spec::documents(target).0
    };
    let store = CritiqueStore::open(target)?;
    // Fails if a later specrev wrote the snapshot.
    store.read_json(store::SNAPSHOT)?;
    let mut reader = MemoryReader::new(&store);
    let threshold = Preferences::read(&mut reader, true).drift_threshold;
    let then = reader.object(store::SNAPSHOT);
    let changed = snapshot::changed_since(&then, &spec::artifacts(target, &documents));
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
    // If the agent does not name its session, the user is reminded once a day.
    let session = if session.is_empty() {
        ZonedDateTime::now().date().to_string()
    } else {
        session.to_owned()
    };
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
