//! `undo`: takes back what a revision wrote, and keeps whatever was written after it.

use std::path::{Path, PathBuf};

use serde::Serialize;
use serde::de::IgnoredAny;
use specrev_core::Source;
use specrev_project::files::{self, Rewrite};
use specrev_project::load::Target;
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::store::state::State;
use specrev_project::{Failure, Report, Status};
use specrev_run::{Closure, PastRun, Saved, Workflow};

use super::save::repository::Repository;
use super::save::{COMMIT, REREAD, WRITE, diffs, merge, message};
use super::stored::{Commit, CommitAttempt, Reread};
use super::{Revise, start};
use crate::judge::Briefing;

#[derive(Debug, Clone, Serialize)]
pub struct Undone {
    /// The revision's run.
    pub undone: String,
    pub spec: String,
    pub diff: String,
    /// The revert, if the revision had committed.
    pub commits: Vec<Commit>,
}

impl HasPaths for Undone {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        visit(&mut self.spec);
    }
}

/// What a run wrote.
#[derive(Default)]
struct Written {
    /// The spec before and after each stretch of the run that the user's own edits did not break.
    stretches: Vec<(Vec<Source>, Vec<Source>)>,
    commits: Vec<Commit>,
}

/// Takes back the named revision, or else the latest that wrote anything. It must be a run of a
/// project inside `within`.
pub fn undo(cwd: &Path, name: Option<&str>, within: &Path) -> Result<Report<Undone>, Failure> {
    let refusal =
        |message: String| Failure::new(Status::Error, message, "`specrev runs` lists the runs");
    let run = match name {
        Some(name) => PastRun::named(cwd, name)?,
        None => {
            let mut runs = PastRun::all(cwd, &[Revise::COMMAND])?.into_iter();
            let has_written = |run: &PastRun| {
                run.closure() != Some(Closure::Undone)
                    && start::target_of(run)
                        .is_some_and(|it| !Written::by(run, &it).stretches.is_empty())
            };
            runs.find(has_written)
                .ok_or_else(|| refusal("there is no revision here to undo".to_owned()))?
        }
    };
    let (root, id) = (run.root(), run.id());
    if !root.starts_with(within) {
        return Err(refusal(format!("run {id} is outside the project")));
    }
    let _tree = State::open(root)?.lock_tree()?;
    let saved = Saved::take_turn(root, id, cwd)?;
    // It may have gone on until the locks were taken.
    let run = PastRun::named(root, id)?;
    let target =
        start::target_of(&run).ok_or_else(|| refusal(format!("run {id} is not a revision")))?;
    let written = Written::by(&run, &target);
    if run.closure() == Some(Closure::Undone) {
        return Err(refusal(format!("run {id} has already been undone")));
    } else if written.stretches.is_empty() {
        return Err(refusal(format!("run {id} wrote nothing")));
    }

    let now = target.read()?;
    let restored = written.taken_from(&now, &target, id)?;
    let commits = if written.commits.is_empty() {
        rewrite(root, &now, &restored)?;
        Vec::new()
    } else {
        vec![revert(&target, &now, &restored, &written.commits)?]
    };
    saved.close(Closure::Undone)?;
    let diff = diffs::patch(&target, &now, &restored);
    let undone = Undone { undone: id.to_owned(), spec: target.path, diff, commits };
    let mut report = Report::new("undo", Status::Clean, undone);
    report.root = target.root;
    Ok(report)
}

impl Written {
    fn by(run: &PastRun, target: &Target) -> Self {
        let mut written = Self::default();
        let Some(Briefing { sources: mut start, .. }) = run.result("spec") else { return written };
        let mut text = start.clone();
        for key in run.keys() {
            if key.ends_with(WRITE)
                && let Some(draft) = run.intent::<Vec<Source>>(key)
            {
                // A write that was cut off counts if it reached the disk.
                if run.result::<IgnoredAny>(key).is_some()
                    || files::verify(&target.root, &draft).is_ok()
                {
                    text = draft;
                }
            } else if key.ends_with(REREAD)
                && let Some(Reread { sources, .. }) = run.result(key)
            {
                if sources != text {
                    written.stretches.push((start, text));
                    start = sources.clone();
                    text = sources;
                }
            } else if key.contains(COMMIT)
                && let Some(attempt) = run.result(key)
            {
                let (commit, by_hook) = match attempt {
                    CommitAttempt::Committed { commit, changed_by_hook, .. } => {
                        (Some(commit), changed_by_hook)
                    }
                    CommitAttempt::Fixed { fixed_by_hook } => (None, Some(fixed_by_hook)),
                };
                text = by_hook.unwrap_or(text);
                // The commit that added a new spec as it stood is no revision of it.
                if key.starts_with("first") {
                    start.clone_from(&text);
                } else {
                    written.commits.extend(commit);
                }
            }
        }
        written.stretches.push((start, text));
        written.stretches.retain(|(before, after)| before != after);
        written
    }

    fn taken_from(
        &self,
        now: &[Source],
        target: &Target,
        id: &str,
    ) -> Result<Vec<Source>, Failure> {
        let mut text = now.to_vec();
        for (before, after) in self.stretches.iter().rev() {
            text = merge::three_ways(after, before, &text)?.map_err(|file| {
                let message = format!(
                    "`{}` has since been changed where run {id} edited it, so nothing was undone",
                    target.shown(&file)
                );
                let help = format!("undo the later revision first, or take the edits back by hand; `specrev resume {id}` shows them");
                Failure::new(Status::SpecChanged, message, help)
            })?;
        }
        if text == now {
            let message = format!("the spec does not hold the edits of run {id}");
            let help = "they were taken back already, or are on another branch";
            return Err(Failure::new(Status::PreconditionFailed, message, help));
        }
        Ok(text)
    }
}

fn revert(
    target: &Target,
    now: &[Source],
    restored: &[Source],
    commits: &[Commit],
) -> Result<Commit, Failure> {
    let repository = Repository::holding(target)?;
    let (position, _) = repository.check().map_err(|failure| Failure {
        help: "the revision was committed, so it is reverted by a commit; commit or stash your own work on a branch first".to_owned(),
        ..failure
    })?;
    rewrite(&target.root, now, restored)?;
    if let Err(failure) = repository.run_commit(&message::of_revert(target, commits)) {
        if repository.message_after(&position)?.is_none()
            && rewrite(&target.root, restored, now).is_err()
        {
            let help =
                "a hook changed the spec, which now holds the undone text; commit it yourself";
            return Err(Failure { help: help.to_owned(), ..failure });
        }
        return Err(failure);
    }
    repository.commit_after(&position)
}

fn rewrite(root: &Path, before: &[Source], after: &[Source]) -> Result<(), Failure> {
    let paths: Vec<PathBuf> = before.iter().map(|file| root.join(file.path())).collect();
    let pairs = paths.iter().zip(before.iter().zip(after));
    let rewrites: Vec<Rewrite<'_>> = pairs
        .map(|(path, (old, new))| Rewrite { path, before: old.text(), after: new.text() })
        .collect();
    files::rewrite_all(&rewrites)
}
