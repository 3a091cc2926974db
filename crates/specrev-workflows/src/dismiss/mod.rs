//! `dismiss`: records that a finding needs no change, or takes that back.

use std::path::Path;

use serde::Serialize;
use specrev_project::paths::HasPaths;
use specrev_project::store::lockfile::Lockfile;
use specrev_project::{Failure, Report, Status};
use specrev_run::prompt::one_line;

use crate::judge::dismissal::{Dismissal, add, take_back};
use crate::review;

#[derive(Debug, Clone, Serialize)]
pub struct Detail {
    pub ids: Vec<String>,
    /// `None` when dismissals were taken back.
    pub reason: Option<String>,
}

/// Dismisses findings of an earlier review by their IDs, or with no `reason` takes that back.
pub fn set(cwd: &Path, ids: &[String], reason: Option<&str>) -> Result<Report<Detail>, Failure> {
    let reason = reason.map(one_line);
    if reason.as_ref().is_some_and(String::is_empty) {
        let help = "say why it needs no change";
        return Err(Failure::new(Status::Error, "the reason is empty", help));
    }
    let found: Result<Vec<_>, _> = ids.iter().map(|id| review::reported(cwd, id.trim())).collect();
    let mut ids = Vec::new();
    for reported in found? {
        let (finding, briefing) = (reported.finding, &reported.briefing);
        Lockfile::update(&reported.root, &reported.spec, |entries| match &reason {
            Some(reason) => add(entries, &finding.id, Dismissal::of(&finding, briefing, reason)),
            None => take_back(entries, &finding, briefing),
        })?;
        ids.push(finding.id);
    }
    Ok(Report::new("dismiss", Status::Clean, Detail { ids, reason }))
}

impl HasPaths for Detail {}
