//! The runs that a project has kept: how each stands, cancelling one, and clearing old ones away.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use serde::Serialize;
use specrev_project::store::state::Lock;
use specrev_project::{Failure, Status};

use super::consult;
use crate::journal::{Closure, Journal, store};
use crate::model::Usage;

/// One line of `specrev runs`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Summary {
    pub run: String,
    pub command: String,
    pub spec: String,
    pub started: String,
    /// A status, or `running`, `killed`, `cancelled`, `undone` or `unreadable`.
    pub status: String,
    pub resumable: bool,
    pub usage: Usage,
    /// The IDs of the requests and questions that have no answer.
    pub unanswered: Vec<String>,
}

const RUNNING: &str = "running";

/// The named run, or else the runs of the projects that hold `cwd`, newest first.
pub fn list(cwd: &Path, name: Option<&str>) -> Result<Vec<Summary>, Failure> {
    if let Some(name) = name {
        return store::find(cwd, name).map(|(root, id)| vec![summarise(&root, &id)]);
    }
    let mut summaries: Vec<Summary> = store::roots(cwd)?.into_iter().flat_map(in_project).collect();
    summaries.sort_by(|a, b| b.started.cmp(&a.started));
    Ok(summaries)
}

/// The project and ID of the named run, or else of the latest unfinished one.
pub(super) fn find(cwd: &Path, name: Option<&str>) -> Result<(PathBuf, String), Failure> {
    if let Some(name) = name {
        return store::find(cwd, name);
    }
    let latest = list(cwd, None)?.into_iter().find(|summary| summary.resumable);
    store::find(cwd, &latest.ok_or_else(|| store::missing("there is no unfinished run here"))?.run)
}

/// Ends an unfinished run for good. What it has written stays.
pub fn cancel(cwd: &Path, name: Option<&str>) -> Result<Summary, Failure> {
    let (root, id) = find(cwd, name)?;
    let Summary { status, resumable, unanswered, .. } = summarise(&root, &id);
    if status == RUNNING {
        let help = "stop it with Ctrl-C where it runs, and then cancel it";
        return Err(Failure::new(Status::Error, format!("run {id} is at work"), help));
    } else if resumable || !unanswered.is_empty() {
        Journal::take_turn(&root, &id)?.close(Closure::Cancelled)?;
    } else if status != Closure::Cancelled.name() {
        let message = format!("run {id} has already ended, as `{status}`");
        return Err(Failure::new(Status::Error, message, "`specrev undo` takes back a revision"));
    }
    Ok(summarise(&root, &id))
}

/// Deletes the nearest project's runs that began at least so many days ago, and returns them. It
/// keeps those that can go on, and the latest of each command on each spec, which the next builds on.
pub fn prune(cwd: &Path, days: u32) -> Result<Vec<Summary>, Failure> {
    const SECONDS_A_DAY: i64 = 24 * 60 * 60;
    let Some(root) = store::roots(cwd)?.first().copied() else { return Ok(Vec::new()) };
    let latest_start = Timestamp::now().as_second() - i64::from(days) * SECONDS_A_DAY;
    let (mut seen, mut removed) = (HashSet::new(), Vec::new());
    for run in in_project(root) {
        // An unreadable run has no time, and may be a later specrev's.
        let is_old = run.started.parse().is_ok_and(|at: Timestamp| at.as_second() <= latest_start);
        let is_closed =
            [Closure::Cancelled, Closure::Undone].iter().any(|it| it.name() == run.status);
        if run.resumable || run.status == RUNNING {
            continue;
        }
        let is_latest = !is_closed && seen.insert((run.command.clone(), run.spec.clone()));
        let folder = store::folder(root, &run.run);
        if is_old
            && !is_latest
            && let Some(_turn) = Lock::attempt(&folder.join("turn"))?
        {
            fs::remove_dir_all(&folder).map_err(|error| Failure::io("remove", &folder, &error))?;
            removed.push(run);
        }
    }
    Ok(removed)
}

/// Newest first.
fn in_project(root: &Path) -> Vec<Summary> {
    let mut summaries: Vec<_> = store::ids(root).iter().map(|id| summarise(root, id)).collect();
    summaries.sort_by(|a, b| b.started.cmp(&a.started));
    summaries
}

fn summarise(root: &Path, id: &str) -> Summary {
    let run = id.to_owned();
    let Ok(journal) = Journal::read(root, id) else {
        return Summary { run, status: "unreadable".to_owned(), ..Summary::default() };
    };
    let is_running = matches!(Lock::attempt(&journal.folder().join("turn")), Ok(None));
    let closure = journal.closure();
    let mut unanswered = Vec::new();
    for request in journal.requests.iter().map(|asked| &asked.request) {
        let is_dropped = closure.is_some() || journal.skipped.contains_key(&request.id);
        if !is_dropped && consult::is_open(&journal, request) {
            unanswered.push(request.id.clone());
        }
    }
    let (status, resumable) = match (closure, journal.status) {
        _ if is_running => (RUNNING.to_owned(), false),
        (Some(closure), _) => (closure.name().to_owned(), false),
        (None, None) => ("killed".to_owned(), true),
        (None, Some(status)) => {
            let awaits_user = status == Status::NeedsInput && !unanswered.is_empty();
            let is_unfinished = status.is_resumable() || status == Status::Waiting;
            (status.to_string(), is_unfinished || awaits_user)
        }
    };
    let header = journal.header;
    Summary {
        run,
        command: header.command,
        spec: header.subject,
        started: header.started,
        status,
        resumable,
        usage: journal.usage,
        unanswered,
    }
}
