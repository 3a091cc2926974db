//! Where rounds are saved: nowhere in a dry run, else the spec's files, and git unless told not to.

use std::fs;
use std::path::PathBuf;

use specrev_core::Source;
use specrev_project::files::{self, Rewrite};
use specrev_project::load::Target;
use specrev_project::snapshot::diff;
use specrev_project::{Failure, Status, paths};
use specrev_run::Run;

use super::committing::{self, Attempt, Committing};
use super::desk::Tally;
use super::repository::{Position, Repository};
use super::{Detail, Revise, topic};

const DEFAULT_GROWTH_PERCENT: u64 = 200;
/// Under the default budget a short spec may always grow by this much, as a sketch will.
const FREE_GROWTH_BYTES: u64 = 20_000;

pub(super) struct Workspace {
    root: PathBuf,
    is_dry: bool,
    topic: String,
    unit: &'static str,
    original: Vec<Source>,
    saved: Vec<Source>,
    has_uncommitted_round: bool,
    git: Option<(Repository, Position)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Watched {
    FilesAndGit,
    /// Once the loop has ended, git is the user's again.
    Files,
}

impl Workspace {
    /// Makes sure that the spec as it stands can be got back, from git or from the run's folder.
    pub(super) fn open(
        run: &mut Run<'_>,
        revise: &Revise,
        sources: &[Source],
        detail: &mut Detail,
    ) -> Result<Self, Failure> {
        let Revise { target, options } = revise;
        let mut workspace = Self {
            root: target.root.clone(),
            is_dry: options.dry_run || run.is_estimate(),
            topic: topic::of(target),
            unit: options.kind.unit(),
            original: sources.to_vec(),
            saved: sources.to_vec(),
            has_uncommitted_round: false,
            git: None,
        };
        if workspace.is_dry {
            return Ok(workspace);
        } else if options.commits() {
            let repository = Repository::holding(target)?;
            let (position, is_untracked) = run.step("repository", || repository.check())?;
            workspace.git = Some((repository, position));
            if is_untracked {
                let message = format!("spec({}): add the spec as it stands\n", workspace.topic);
                workspace.commit_as(run, "first", &message, detail)?;
            }
        } else {
            let folder = run.folder()?.join("original");
            run.effect("keep-original", &target.files, |_| {
                files::verify(&target.root, sources)?;
                target.files.iter().try_for_each(|file| {
                    let path = target.root.join(file);
                    files::write(
                        &folder.join(file),
                        &fs::read(&path).map_err(|error| Failure::io("read", &path, &error))?,
                    )
                })
            })?;
            detail.original = Some(paths::shown(&folder));
        }
        workspace.watch(run, Watched::FilesAndGit);
        Ok(workspace)
    }

    pub(super) fn saved(&self) -> &[Source] {
        &self.saved
    }

    /// Lets a finished run go on from wherever git now is, as a late answer may come days later.
    pub(super) fn take_up_again(&mut self, run: &mut Run<'_>, key: &str) -> Result<(), Failure> {
        if let Some((repository, position)) = &mut self.git {
            let look = || files::verify(&self.root, &self.saved).and_then(|()| repository.check());
            (*position, _) = run.step(&format!("{key}-repository"), look)?;
        }
        self.watch(run, Watched::FilesAndGit);
        Ok(())
    }

    /// Writes a round: all of its files, or none.
    pub(super) fn write(
        &mut self,
        run: &mut Run<'_>,
        key: &str,
        draft: &[Source],
    ) -> Result<(), Failure> {
        let key = format!("{key}-write");
        if draft == self.saved {
            // A verdict on text that has since changed is no verdict on the spec.
            return if self.is_dry {
                Ok(())
            } else {
                run.step(&key, || files::verify(&self.root, &self.saved))
            };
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
                files::verify(&self.root, &untouched)?;
                if let Some((repository, position)) = &self.git {
                    repository.check_still_at(position)?;
                    repository.check_index(&self.saved)?;
                }
                files::rewrite_all(&rewrites)
            })?;
        }
        (self.saved, self.has_uncommitted_round) = (draft.to_vec(), true);
        self.watch(run, Watched::FilesAndGit);
        Ok(())
    }

    /// Commits the round that was written, if any. Returns whether a hook changed the spec.
    pub(super) fn commit(
        &mut self,
        run: &mut Run<'_>,
        key: &str,
        round: u32,
        tally: &Tally,
        detail: &mut Detail,
    ) -> Result<bool, Failure> {
        if !std::mem::take(&mut self.has_uncommitted_round) {
            return Ok(false);
        }
        let unit = self.unit;
        let message = topic::commit_message(&self.topic, unit, round, tally);
        let outcome = self.commit_as(run, key, &message, detail);
        if outcome.as_ref().is_err_and(|failure| failure.status == Status::CommitFailed) {
            detail.notes.push(format!("The edits of {unit} {round} are on disk and counted as applied, but not committed as a {unit} of their own."));
        }
        outcome
    }

    pub(super) fn describe(&self, target: &Target, detail: &mut Detail) {
        let (before, after) = (length(&self.original) as f64, length(&self.saved) as f64);
        detail.growth_percent = ((after - before) * 100.0 / before.max(1.0)).round() as i64;
        let of_file = |(old, new): (&Source, &Source)| {
            diff::unified(&target.shown(old.path()), old.text(), new.text())
        };
        detail.diff =
            self.is_dry.then(|| self.original.iter().zip(&self.saved).map(of_file).collect());
    }

    fn commit_as(
        &mut self,
        run: &mut Run<'_>,
        key: &str,
        message: &str,
        detail: &mut Detail,
    ) -> Result<bool, Failure> {
        let Some((repository, position)) = &mut self.git else { return Ok(false) };
        let mut has_changed = false;
        for attempt in 1.. {
            let suffix = if attempt == 1 { String::new() } else { format!("-{attempt}") };
            let (root, ours) = (&self.root, &self.saved);
            let committing = Committing { repository, from: position, root, ours, message };
            // It is not recorded, so that `resume` goes on to the next attempt.
            let mut refusal = None;
            let outcome = run.effect(&format!("{key}-commit{suffix}"), &message, |was_begun| {
                committing.attempt(was_begun || attempt > 1, &mut refusal)
            })?;
            match outcome {
                Attempt::Fixed { fixed_by_hook } => {
                    (self.saved, has_changed) = (fixed_by_hook, true);
                    refusal.map_or(Ok(()), Err)?;
                }
                Attempt::Committed { commit, changed_by_hook, is_saved_meanwhile } => {
                    *position = position.after(&commit);
                    detail.commits.push(commit);
                    has_changed |= changed_by_hook.map(|on_disk| self.saved = on_disk).is_some();
                    if is_saved_meanwhile {
                        run.step(&format!("{key}-saved-meanwhile"), || {
                            files::verify(&self.root, &self.saved)
                                .map_err(|_| committing::saved_meanwhile())
                        })?;
                    }
                    break;
                }
            }
        }
        self.watch(run, Watched::FilesAndGit);
        Ok(has_changed)
    }

    /// No call is spent on a spec that is no longer the one on disk.
    pub(super) fn watch(&self, run: &mut Run<'_>, watched: Watched) {
        if !self.is_dry {
            let (root, saved) = (self.root.clone(), self.saved.clone());
            let git = self.git.clone().filter(|_| watched == Watched::FilesAndGit);
            run.require(move || {
                files::verify(&root, &saved)?;
                git.iter()
                    .try_for_each(|(repository, position)| repository.check_still_at(position))
            });
        }
    }

    fn check_growth(&self, draft: &[Source], percent: Option<u64>) -> Result<(), Failure> {
        let original = length(&self.original);
        let limit = percent.unwrap_or(DEFAULT_GROWTH_PERCENT);
        let allowed = (original.saturating_mul(limit) / 100).max(if percent.is_some() {
            0
        } else {
            FREE_GROWTH_BYTES
        });
        let growth = length(draft).saturating_sub(original);
        if growth > allowed {
            let grown = (growth * 100).div_ceil(original.max(1));
            let message = format!(
                "this {} would make the spec {grown}% longer than it was, and the budget is {limit}%",
                self.unit
            );
            return Err(Failure::new(Status::Budget, message, "give a higher `--max-growth`"));
        }
        Ok(())
    }
}

fn length(sources: &[Source]) -> u64 {
    sources.iter().map(|source| source.text().len() as u64).sum()
}
