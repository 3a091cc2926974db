//! Finds the runs that a project has kept.

use std::fs;
use std::path::{Path, PathBuf};

use specrev_project::store::state::{self, State};
use specrev_project::{Failure, Status};

use super::Journal;
use super::event::Header;

/// How many earlier runs on one spec are searched for an answer to reuse.
const RUNS_REMEMBERED: usize = 20;

pub(crate) fn folder(root: &Path, id: &str) -> PathBuf {
    root.join(state::FOLDER).join("runs").join(id)
}

/// The project and ID that `name` means: an ID, or a run's folder.
pub(crate) fn find(cwd: &Path, name: &str) -> Result<(PathBuf, String), Failure> {
    let name = name.trim().to_owned();
    if let Some(root) = roots(cwd)?.into_iter().find(|root| ids(root).contains(&name)) {
        return Ok((root.to_owned(), name));
    }
    let by_path = fs::canonicalize(cwd.join(&name)).ok().and_then(|path| {
        let (root, id) = (path.ancestors().nth(3)?, path.file_name()?.to_str()?);
        ids(root).iter().any(|known| known == id).then(|| (root.to_owned(), id.to_owned()))
    });
    let (root, id) = by_path.ok_or_else(|| missing(&format!("there is no run `{name}`")))?;
    State::existing(&root)?;
    Ok((root, id))
}

pub(crate) fn missing(message: &str) -> Failure {
    let help = "`specrev runs`, in the project that holds the spec, lists its runs";
    Failure::new(Status::Error, message, help)
}

/// The ID, or the run's folder where the ID could not be found from `cwd`.
pub(crate) fn name_from(journal: &Journal, cwd: &Path) -> String {
    if cwd.starts_with(&journal.root) {
        journal.header.id.clone()
    } else {
        journal.folder().display().to_string()
    }
}

/// Other runs of the same command on any of the same specs, newest first. Damaged ones are passed over.
pub(crate) fn on_the_same_subject(own: &Journal) -> Vec<Journal> {
    if !matches!(State::existing(&own.root), Ok(Some(_))) {
        return Vec::new();
    }
    let is_kin = |header: &Header| {
        header.id != own.header.id
            && header.command == own.header.command
            && header.subjects().any(|theirs| own.header.subjects().any(|ours| ours == theirs))
    };
    let headers = ids(&own.root).into_iter().map(|id| Journal::read_header(&own.root, &id));
    let mut headers: Vec<Header> = headers.flatten().filter(is_kin).collect();
    headers.sort_by(|a, b| b.started.cmp(&a.started));
    let journals = headers.iter().flat_map(|header| Journal::read(&own.root, &header.id));
    journals.take(RUNS_REMEMBERED).collect()
}

pub(crate) fn roots(cwd: &Path) -> Result<Vec<&Path>, Failure> {
    let mut roots = Vec::new();
    for root in cwd.ancestors() {
        roots.extend(State::existing(root)?.map(|_| root));
    }
    Ok(roots)
}

pub(crate) fn ids(root: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder(root, "")).into_iter().flatten().flatten();
    let runs = entries.filter(|entry| entry.path().join(super::FILE).is_file());
    runs.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}
