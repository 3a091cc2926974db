//! `dismiss`: records that a finding needs no change, takes that back, or lists those records.

use std::path::Path;

use serde::Serialize;
use specrev_core::Severity;
use specrev_core::quote::Matcher;
use specrev_project::load::{self, Target};
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::store::lockfile::Lockfile;
use specrev_project::{Failure, Report, Status, files};
use specrev_run::prompt::one_line;

use crate::judge::Evidence;
use crate::judge::dismissal::{Dismissal, add, id_in, take_back};
use crate::review::{self, Reported};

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
    let root = load::project_root(cwd);
    let (mut found, mut listed) = (Vec::new(), Vec::new());
    for id in ids.iter().map(|id| id.trim()) {
        match review::reported(cwd, id) {
            Ok(reported) => found.push(reported),
            // A colleague's dismissal has no review here.
            Err(failure) if reason.is_none() => {
                listed.push(all(&root)?.into_iter().find(|it| it.id == id).ok_or(failure)?);
            }
            Err(failure) => return Err(failure),
        }
    }
    let mut ids = Vec::new();
    for Listed { id, spec, .. } in listed {
        Lockfile::update::<Dismissal>(&root, &spec, |all| all.retain(|(key, _)| id_in(key) != id))?;
        ids.push(id);
    }
    for Reported { review, briefing, finding } in found {
        let Target { root, path, .. } = &review.target;
        Lockfile::update(root, path, |entries| match &reason {
            Some(reason) => add(entries, &finding.id, Dismissal::of(&finding, &briefing, reason)),
            None => take_back(entries, &finding, &briefing),
        })?;
        ids.push(finding.id);
    }
    Ok(Report::new("dismiss", Status::Clean, Detail { ids, reason }))
}

impl HasPaths for Detail {}

#[derive(Debug, Clone, Serialize)]
pub struct Listing {
    pub dismissals: Vec<Listed>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Listed {
    pub id: String,
    pub spec: String,
    pub severity: Option<Severity>,
    pub message: String,
    pub reason: String,
    /// Whether all that it quotes is still there. If not, it hides nothing.
    pub in_force: bool,
}

/// The dismissals of the project that holds `cwd`.
pub fn list(cwd: &Path) -> Result<Report<Listing>, Failure> {
    let root = load::project_root(cwd);
    let mut report = Report::new("dismiss", Status::Clean, Listing { dismissals: all(&root)? });
    report.root = root;
    Ok(report)
}

fn all(root: &Path) -> Result<Vec<Listed>, Failure> {
    let stands = |Evidence { file, quote }: &Evidence| {
        files::read(root, file).is_ok_and(|text| !Matcher::new([&text]).find("", quote).is_empty())
    };
    let (lockfile, mut listed) = (Lockfile::read(root)?, Vec::new());
    for spec in lockfile.specs::<Dismissal>() {
        for (key, dismissals) in lockfile.entries::<Dismissal>(spec)? {
            listed.extend(dismissals.into_iter().map(|it| Listed {
                id: id_in(&key).to_owned(),
                spec: spec.to_owned(),
                in_force: it.quotes.iter().all(stands),
                severity: it.severity,
                message: it.message,
                reason: it.reason,
            }));
        }
    }
    Ok(listed)
}

impl HasPaths for Listing {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.dismissals.iter_mut().for_each(|it| visit(&mut it.spec));
    }
}
