//! Where rounds are saved: nowhere in a dry run, else the spec's files, and git unless told not to.

mod commit;
pub(super) mod diffs;
mod hook;
pub(super) mod merge;
pub(super) mod message;
pub(super) mod repository;

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use specrev_core::Source;
use specrev_project::files::{self, Rewrite};
use specrev_project::{Failure, Status, paths};
use specrev_run::Run;

use self::commit::PendingCommit;
use self::repository::Repository;
use super::stored::{Commit, CommitAttempt, GitPosition, Reread};
use super::{Revise, Start};

/// What follows a round's key in the keys that `undo` reads.
pub(super) const WRITE: &str = "-write";
pub(super) const COMMIT: &str = "-commit";
pub(super) const REREAD: &str = "-reread-spec";

const DEFAULT_GROWTH_PERCENT: u64 = 200;
/// Under the default budget a short spec may always grow by this much, as a sketch will.
const FREE_GROWTH_BYTES: u64 = 20_000;

/// What was saved, for the report.
#[derive(Debug, Clone, Default, Serialize)]
pub struct SaveSummary {
    /// Oldest first.
    pub commits: Vec<Commit>,
    /// How much longer the spec is than it was. Negative if it is shorter.
    pub growth_percent: i64,
    /// The folder that holds the spec as it was, when git does not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub original: Option<String>,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// What was changed, or would have been.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

pub(super) struct Workspace<'a> {
    revise: &'a Revise,
    root: &'a Path,
    is_dry: bool,
    /// The spec before the run, or as it was last read again.
    pub original: Vec<Source>,
    /// The spec as the last round left it.
    pub saved: Vec<Source>,
    git: Option<(Repository, GitPosition)>,
    summary: SaveSummary,
}

impl<'a> Workspace<'a> {
    pub(super) fn new(run: &Run<'_>, revise: &'a Revise, sources: &[Source]) -> Self {
        Self {
            revise,
            root: &revise.target.root,
            is_dry: revise.options.dry_run || run.is_estimate(),
            original: sources.to_vec(),
            saved: sources.to_vec(),
            git: None,
            summary: SaveSummary::default(),
        }
    }

    /// Makes sure that the spec as it stands can be restored, from git or from the run's folder.
    /// Returns a note if git is left alone although that was not asked for.
    pub(super) fn keep_original(&mut self, run: &mut Run<'_>) -> Result<Option<String>, Failure> {
        let Revise { target, options } = self.revise;
        if self.is_dry {
            return Ok(None);
        }
        // A review takes a spec in any state, so its fixes must too.
        let mut obstacle = None;
        if options.commits() && options.commit.is_none() && !matches!(options.start, Start::Reading)
        {
            obstacle = run.step("obstacle-to-commits", || {
                Ok(match Repository::holding(target).and_then(|it| it.check()) {
                    Ok((_, is_new)) => is_new.then(|| "git does not track the spec".to_owned()),
                    Err(failure) => Some(failure.message),
                })
            })?;
        }
        if options.commits() && obstacle.is_none() {
            let repository = Repository::holding(target)?;
            let (position, is_untracked) = run.step("repository", || repository.check())?;
            self.git = Some((repository, position));
            if is_untracked {
                self.commit(run, "first", &message::of_new_spec(target))?;
            }
        } else {
            let folder = run.folder()?.join("original");
            run.effect("keep-original", &target.files, |_| {
                files::verify(self.root, &self.original)?;
                target.files.iter().try_for_each(|file| {
                    let path = self.root.join(file);
                    let bytes = fs::read(&path).map_err(|error| Failure::io("read", &path, &error));
                    files::write(&folder.join(file), &bytes?)
                })
            })?;
            self.summary.original = Some(paths::shown(&folder));
        }
        self.watch(run);
        Ok(obstacle.map(uncommitted))
    }

    /// Takes the spec as it is on disk now. Returns a note if git is left alone from here on.
    pub(super) fn reread(
        &mut self,
        run: &mut Run<'_>,
        key: &str,
    ) -> Result<Option<String>, Failure> {
        if self.is_dry {
            return Ok(None);
        }
        let Reread { sources, uncommittable } = run.step(&format!("{key}{REREAD}"), || {
            let sources = self.saved.iter().map(|file| files::read(self.root, file.path()));
            let sources = sources.collect::<Result<Vec<_>, _>>()?;
            let mut uncommittable = None;
            if sources != self.saved
                && let Some((repository, _)) = &self.git
            {
                uncommittable = repository.check().err().map(|failure| failure.message);
            }
            Ok(Reread { sources, uncommittable })
        })?;
        if uncommittable.is_some() {
            self.git = None;
        }
        if sources != self.saved {
            // The user's own edits are no part of the run's diff.
            self.summary.diff = Some(self.diff());
            self.original.clone_from(&sources);
            self.saved = sources;
        }
        Ok(uncommittable.map(uncommitted))
    }

    /// Lets a finished run go on from wherever git now is, as a late answer may come days later.
    pub(super) fn reopen(&mut self, run: &mut Run<'_>, key: &str) -> Result<(), Failure> {
        if let Some((repository, position)) = &mut self.git {
            let look = || files::verify(self.root, &self.saved).and_then(|()| repository.check());
            *position = run.step(&format!("{key}-repository"), look)?.0;
        }
        self.watch(run);
        Ok(())
    }

    /// Writes a round: all of its files, or none. Returns whether the text differed.
    pub(super) fn write(
        &mut self,
        run: &mut Run<'_>,
        key: &str,
        draft: &[Source],
    ) -> Result<bool, Failure> {
        let key = format!("{key}{WRITE}");
        if draft == self.saved {
            // The round's verdict holds only if the user has not changed the spec meanwhile.
            if !self.is_dry {
                run.step(&key, || files::verify(self.root, &self.saved))?;
            }
            return Ok(false);
        }
        let growth = run.options().budget.growth_percent;
        run.step(&format!("{key}-growth"), || self.check_growth(draft, growth))?;
        if !self.is_dry {
            let paths: Vec<PathBuf> =
                draft.iter().map(|source| self.root.join(source.path())).collect();
            let pairs = paths.iter().zip(self.saved.iter().zip(draft));
            let rewrites: Vec<Rewrite<'_>> = pairs
                .map(|(path, (old, new))| Rewrite { path, before: old.text(), after: new.text() })
                .collect();
            let untouched: Vec<Source> =
                draft.iter().filter(|source| self.saved.contains(source)).cloned().collect();
            run.effect(&key, &draft, |_| {
                files::verify(self.root, &untouched)?;
                if let Some((repository, position)) = &self.git {
                    repository.check_still_at(position)?;
                    repository.check_index(&self.saved)?;
                }
                files::rewrite_all(&rewrites)
            })?;
        }
        self.saved = draft.to_vec();
        self.watch(run);
        Ok(true)
    }

    /// Commits what was written, if the run uses git. A hook may change [`Self::saved`].
    pub(super) fn commit(
        &mut self,
        run: &mut Run<'_>,
        key: &str,
        message: &str,
    ) -> Result<(), Failure> {
        let Some((repository, position)) = &mut self.git else { return Ok(()) };
        for attempt in 1.. {
            let suffix = if attempt == 1 { String::new() } else { format!("-{attempt}") };
            let (root, ours) = (self.root, &self.saved);
            let pending = PendingCommit { repository, from: position, root, ours, message };
            // The hook's refusal is not recorded, so that `resume` goes on to the next attempt.
            let mut refusal = None;
            let outcome = run.effect(&format!("{key}{COMMIT}{suffix}"), &message, |was_begun| {
                pending.attempt(was_begun || attempt > 1, &mut refusal)
            })?;
            match outcome {
                CommitAttempt::Fixed { fixed_by_hook } => {
                    self.saved = fixed_by_hook;
                    if let Some(refusal) = refusal {
                        return Err(refusal);
                    }
                }
                CommitAttempt::Committed { commit, changed_by_hook, is_saved_meanwhile } => {
                    position.head = Some(commit.hash.clone());
                    self.summary.commits.push(commit);
                    if let Some(on_disk) = changed_by_hook {
                        self.saved = on_disk;
                    }
                    if is_saved_meanwhile {
                        run.step(&format!("{key}-saved-meanwhile"), || {
                            files::verify(root, &self.saved).map_err(|_| commit::saved_meanwhile())
                        })?;
                    }
                    break;
                }
            }
        }
        self.watch(run);
        Ok(())
    }

    pub(super) fn into_summary(self) -> SaveSummary {
        let (before, after) = (length(&self.original) as f64, length(&self.saved) as f64);
        let growth_percent = ((after - before) * 100.0 / before.max(1.0)).round() as i64;
        let diff = Some(self.diff()).filter(|diff| self.is_dry || !diff.is_empty());
        SaveSummary { growth_percent, diff, dry_run: self.is_dry, ..self.summary }
    }

    fn diff(&self) -> String {
        let earlier = self.summary.diff.clone().unwrap_or_default();
        earlier + &diffs::patch(&self.revise.target, &self.original, &self.saved)
    }

    /// Has the run stop before its next call to a model if the spec has changed or git has moved.
    fn watch(&self, run: &mut Run<'_>) {
        if !self.is_dry {
            let (root, saved, git) = (self.root.to_owned(), self.saved.clone(), self.git.clone());
            run.require(move || {
                files::verify(&root, &saved)?;
                git.as_ref().map_or(Ok(()), |(repository, at)| repository.check_still_at(at))
            });
        }
    }

    fn check_growth(&self, draft: &[Source], percent: Option<u64>) -> Result<(), Failure> {
        let original = length(&self.original);
        let limit = percent.unwrap_or(DEFAULT_GROWTH_PERCENT);
        let free = if percent.is_none() { FREE_GROWTH_BYTES } else { 0 };
        let allowed = (original.saturating_mul(limit) / 100).max(free);
        let growth = length(draft).saturating_sub(original);
        if growth > allowed {
            let grown = (growth * 100).div_ceil(original.max(1));
            let message = format!(
                "this {} would make the spec {grown}% longer than it was, and the budget is {limit}%",
                self.revise.options.kind.unit()
            );
            return Err(Failure::new(Status::Budget, message, "give a higher `--max-growth`"));
        }
        Ok(())
    }
}

fn uncommitted(reason: String) -> String {
    format!("The edits are not committed, as {reason}.")
}

fn length(sources: &[Source]) -> u64 {
    sources.iter().map(|source| source.text().len() as u64).sum()
}
