//! Finds the runs that a project has kept.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::DeserializeOwned;
use specrev_project::store::state::{self, Lock, State};
use specrev_project::{Failure, Status};

use super::Journal;
use super::event::Header;
use crate::model::Usage;

/// How many earlier runs on one spec are searched for an answer to reuse.
const RUNS_REMEMBERED: usize = 20;

/// One line of `specrev runs`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Summary {
    pub run: String,
    pub command: String,
    pub spec: String,
    pub started: String,
    /// A status, or `running`, `killed` or `unreadable`.
    pub status: String,
    pub resumable: bool,
    pub usage: Usage,
    /// The IDs of the requests and questions that have no answer.
    pub unanswered: Vec<String>,
}

pub(crate) fn folder(root: &Path, id: &str) -> PathBuf {
    root.join(state::FOLDER).join("runs").join(id)
}

/// The named run, or else the runs of the projects that hold `cwd`, newest first.
pub fn list(cwd: &Path, name: Option<&str>) -> Result<Vec<Summary>, Failure> {
    if name.is_some() {
        return find(cwd, name).map(|(root, id)| vec![summarise(&root, &id)]);
    }
    let mut summaries = Vec::new();
    for root in roots(cwd)? {
        summaries.extend(ids(root).iter().map(|id| summarise(root, id)));
    }
    summaries.sort_by(|a, b| b.started.cmp(&a.started));
    Ok(summaries)
}

/// The project and ID that `name` means: an ID, a run's folder, or the latest unfinished run.
pub(crate) fn find(cwd: &Path, name: Option<&str>) -> Result<(PathBuf, String), Failure> {
    let missing = |message: String| {
        let help = "`specrev runs`, in the project that holds the spec, lists its runs";
        Failure::new(Status::Error, message, help)
    };
    let name = match name {
        Some(name) => name.trim().to_owned(),
        None => {
            let latest = list(cwd, None)?.into_iter().find(|summary| summary.resumable);
            latest.ok_or_else(|| missing("there is no unfinished run here".to_owned()))?.run
        }
    };
    if let Some(root) = roots(cwd)?.into_iter().find(|root| ids(root).contains(&name)) {
        return Ok((root.to_owned(), name));
    }
    let by_path = fs::canonicalize(cwd.join(&name)).ok().and_then(|path| {
        let (root, id) = (path.ancestors().nth(3)?, path.file_name()?.to_str()?);
        ids(root).iter().any(|known| known == id).then(|| (root.to_owned(), id.to_owned()))
    });
    let (root, id) = by_path.ok_or_else(|| missing(format!("there is no run `{name}`")))?;
    State::existing(&root)?;
    Ok((root, id))
}

/// The ID, or the run's folder where the ID could not be found from `cwd`.
pub(crate) fn name_from(journal: &Journal, cwd: &Path) -> String {
    if cwd.starts_with(&journal.root) {
        journal.header.id.clone()
    } else {
        journal.folder().display().to_string()
    }
}

/// Other runs of the same command on the same spec, newest first. Damaged ones are passed over.
pub(crate) fn on_the_same_subject(own: &Journal) -> Vec<Journal> {
    if !matches!(State::existing(&own.root), Ok(Some(_))) {
        return Vec::new();
    }
    let is_kin = |header: &Header| {
        header.id != own.header.id
            && (&header.command, &header.subject) == (&own.header.command, &own.header.subject)
    };
    let headers = ids(&own.root).into_iter().map(|id| Journal::read_header(&own.root, &id));
    let mut headers: Vec<Header> = headers.flatten().filter(is_kin).collect();
    headers.sort_by(|a, b| b.started.cmp(&a.started));
    let journals = headers.iter().flat_map(|header| Journal::read(&own.root, &header.id));
    journals.take(RUNS_REMEMBERED).collect()
}

/// What the runs of a command recorded under any of `keys`, newest first, each with its project
/// and subject.
pub fn recorded<T: DeserializeOwned>(
    cwd: &Path,
    command: &str,
    keys: &[&str],
) -> Result<impl Iterator<Item = (PathBuf, String, T)>, Failure> {
    let mut runs = Vec::new();
    for root in roots(cwd)? {
        let headers = ids(root).into_iter().flat_map(|id| Journal::read_header(root, &id));
        runs.extend(
            headers.filter(|header| header.command == command).map(|header| (root, header)),
        );
    }
    runs.sort_by(|(_, a), (_, b)| b.started.cmp(&a.started));
    Ok(runs.into_iter().filter_map(|(root, header)| {
        let journal = Journal::read(root, &header.id).ok()?;
        let value = keys.iter().find_map(|key| journal.result(key).ok().flatten())?;
        Some((root.to_owned(), header.subject, value))
    }))
}

fn roots(cwd: &Path) -> Result<Vec<&Path>, Failure> {
    let mut roots = Vec::new();
    for root in cwd.ancestors() {
        roots.extend(State::existing(root)?.map(|_| root));
    }
    Ok(roots)
}

fn ids(root: &Path) -> Vec<String> {
    let entries = fs::read_dir(folder(root, "")).into_iter().flatten().flatten();
    let runs = entries.filter(|entry| entry.path().join(super::FILE).is_file());
    runs.filter_map(|entry| entry.file_name().into_string().ok()).collect()
}

fn summarise(root: &Path, id: &str) -> Summary {
    let run = id.to_owned();
    let Ok(journal) = Journal::read(root, id) else {
        return Summary { run, status: "unreadable".to_owned(), ..Summary::default() };
    };
    let is_running = matches!(Lock::attempt(&journal.folder().join("turn")), Ok(None));
    let is_open =
        |id: &String| !journal.replies.contains_key(id) && !journal.skipped.contains_key(id);
    let asked = journal.requests.iter().map(|asked| asked.request.id.clone());
    let unanswered: Vec<String> = asked.filter(is_open).collect();
    let (status, resumable) = match journal.status {
        _ if is_running => ("running".to_owned(), false),
        None => ("killed".to_owned(), true),
        Some(status) => {
            let awaits_user = status == Status::NeedsInput && !unanswered.is_empty();
            let is_unfinished = status.is_resumable() || status == Status::Waiting;
            (status.to_string(), is_unfinished || awaits_user)
        }
    };
    let Header { command, subject, started, .. } = journal.header;
    Summary {
        run,
        command,
        spec: subject,
        started,
        status,
        resumable,
        usage: journal.usage,
        unanswered,
    }
}
