//! One attempt to commit a round, so that the commit holds only our edits and a hook's.

use std::path::Path;

use specrev_core::Source;
use specrev_project::process::interrupt;
use specrev_project::{Failure, Status, files};

use super::hook::HookRerun;
use super::repository::Repository;
use crate::revise::stored::{Commit, CommitAttempt, GitPosition};

pub(super) struct PendingCommit<'a> {
    pub repository: &'a Repository,
    pub from: &'a GitPosition,
    pub root: &'a Path,
    /// The spec as the run left it on disk.
    pub ours: &'a [Source],
    pub message: &'a str,
}

impl PendingCommit<'_> {
    /// If `is_continued`, an earlier attempt failed or was cut off, and a hook or a person may have
    /// been at work since. `refusal` is set when a hook has fixed the spec and failed just now.
    pub(super) fn attempt(
        &self,
        is_continued: bool,
        refusal: &mut Option<Failure>,
    ) -> Result<CommitAttempt, Failure> {
        let Self { repository, from, ours, .. } = *self;
        if is_continued && let Some(message) = repository.message_after(from)? {
            if message.contains(self.message.lines().next().unwrap_or_default()) {
                return self.examine(false);
            } else if repository.is_same_in(&["HEAD"])? {
                // The user has committed the round, with whatever they chose to add.
                return Ok(self.committed(repository.commit_after(from)?, self.on_disk()?));
            }
        }
        repository.check_still_at(from)?;
        repository.check_index(ours)?;
        let on_disk = self.on_disk()?;
        if on_disk != ours {
            return if is_continued && self.is_left_by_hook(&on_disk)? {
                Ok(CommitAttempt::Fixed { fixed_by_hook: on_disk })
            } else {
                Err(saved_meanwhile())
            };
        }
        let Err(failure) = repository.run_commit(self.message) else { return self.examine(true) };
        let on_disk = self.on_disk()?;
        if on_disk == ours {
            Err(failure)
        } else if self.is_left_by_hook(&on_disk)? {
            let help = "the hook changed the spec, and that text is committed next; put right anything else that it reports";
            *refusal = Some(Failure { help: help.to_owned(), ..failure });
            Ok(CommitAttempt::Fixed { fixed_by_hook: on_disk })
        } else {
            let help = "the spec was also saved meanwhile, so look it over and commit it yourself";
            Err(Failure { help: help.to_owned(), ..failure })
        }
    }

    /// Looks at what git committed. Only a commit that this process made is taken back, as the user
    /// may have amended any other.
    fn examine(&self, is_new: bool) -> Result<CommitAttempt, Failure> {
        let Self { repository, from, ours, .. } = *self;
        let commit = repository.commit_after(from)?;
        let accept = || {
            repository.unstage_own(ours)?;
            repository.check_spec_alone(from, &commit.hash)
        };
        let on_disk = self.on_disk()?;
        let is_committed = repository.is_same_in(&[&commit.hash])?;
        if is_committed && (!is_new || self.is_ours(&on_disk)) {
            accept()?;
            return Ok(self.committed(commit, on_disk));
        }

        let rerun = HookRerun::of(repository, from, ours);
        let is_staged_by_hook = match &rerun {
            Some(rerun) => repository.is_same_in(&[&rerun.staged, &commit.hash])?,
            None => false,
        };
        if is_new
            && !is_staged_by_hook
            && !repository.holds_all(&commit.hash, ours)?
            && repository.message_after(from)?.is_some()
        {
            repository.take_back(from, &commit.hash)?;
            repository.unstage_own(ours)?;
            return Err(saved_meanwhile());
        }
        accept()?;
        if self.is_ours(&on_disk) || self.is_result_of(rerun, &on_disk)? {
            Ok(self.committed(commit, on_disk))
        } else {
            Ok(CommitAttempt::Committed { commit, changed_by_hook: None, is_saved_meanwhile: true })
        }
    }

    fn committed(&self, commit: Commit, on_disk: Vec<Source>) -> CommitAttempt {
        let changed_by_hook = (on_disk != self.ours).then_some(on_disk);
        CommitAttempt::Committed { commit, changed_by_hook, is_saved_meanwhile: false }
    }

    fn on_disk(&self) -> Result<Vec<Source>, Failure> {
        self.ours.iter().map(|source| files::read(self.root, source.path())).collect()
    }

    /// Files that are only read for context do not count, as they are never committed.
    fn is_ours(&self, on_disk: &[Source]) -> bool {
        self.repository.texts(on_disk) == self.repository.texts(self.ours)
    }

    fn is_left_by_hook(&self, on_disk: &[Source]) -> Result<bool, Failure> {
        Ok(self.is_ours(on_disk)
            || self.is_result_of(HookRerun::of(self.repository, self.from, self.ours), on_disk)?)
    }

    fn is_result_of(&self, rerun: Option<HookRerun>, on_disk: &[Source]) -> Result<bool, Failure> {
        // If Ctrl-C cut the hook short, its result proves nothing.
        if interrupt::is_requested() {
            return Err(Failure::new(Status::Interrupted, "interrupted", "nothing was lost"));
        }
        let texts = self.repository.texts(on_disk).into_iter().map(|(_, text)| text);
        Ok(rerun.is_some_and(|rerun| texts.eq(&rerun.texts)))
    }
}

pub(super) fn saved_meanwhile() -> Failure {
    Failure::new(
        Status::SpecChanged,
        "the spec holds a change that neither this run nor a commit hook is known to have made; it is on disk, and was not committed",
        "look it over with `git diff`, commit the spec yourself, and run the command again",
    )
}
