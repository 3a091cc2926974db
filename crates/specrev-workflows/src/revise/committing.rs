//! One attempt to commit a round, so that it holds our text and a hook's, and nobody else's.

use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_core::Source;
use specrev_project::process::interrupt;
use specrev_project::{Failure, Status, files};

use super::Commit;
use super::rehearsal::Rehearsal;
use super::repository::{Position, Repository};

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(super) enum Attempt {
    Committed {
        commit: Commit,
        /// The spec afterwards, if a hook changed it.
        changed_by_hook: Option<Vec<Source>>,
        /// The spec on disk holds a change that is not the hook's, and is not in the commit.
        #[serde(default)]
        is_saved_meanwhile: bool,
    },
    /// A hook changed the spec and no commit was made. The next attempt commits this text.
    Fixed { fixed_by_hook: Vec<Source> },
}

pub(super) struct Committing<'a> {
    pub repository: &'a Repository,
    pub from: &'a Position,
    pub root: &'a Path,
    /// The spec as the run left it on disk.
    pub ours: &'a [Source],
    pub message: &'a str,
}

impl Committing<'_> {
    /// If `is_continued`, an earlier attempt failed or was cut off, and a hook or a person may have
    /// been at work since. `refusal` is set when a hook has fixed the spec and failed just now.
    pub(super) fn attempt(
        &self,
        is_continued: bool,
        refusal: &mut Option<Failure>,
    ) -> Result<Attempt, Failure> {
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
                Ok(Attempt::Fixed { fixed_by_hook: on_disk })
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
            Ok(Attempt::Fixed { fixed_by_hook: on_disk })
        } else {
            let help = "the spec was also saved meanwhile, so look it over and commit it yourself";
            Err(Failure { help: help.to_owned(), ..failure })
        }
    }

    /// Looks at what git committed. Only a commit that this process made is taken back, as the user
    /// may have amended any other.
    fn examine(&self, is_new: bool) -> Result<Attempt, Failure> {
        let Self { repository, from, ours, .. } = *self;
        let commit = repository.commit_after(from)?;
        let keep = || {
            repository.unstage_own(ours)?;
            repository.check_spec_alone(from, &commit.hash)
        };
        let on_disk = self.on_disk()?;
        let is_committed = repository.is_same_in(&[&commit.hash])?;
        if is_committed && (!is_new || self.is_ours(&on_disk)) {
            keep()?;
            return Ok(self.committed(commit, on_disk));
        }

        let rehearsal = Rehearsal::of(repository, from, ours);
        let is_staged_by_hook = match &rehearsal {
            Some(rehearsal) => repository.is_same_in(&[&rehearsal.staged, &commit.hash])?,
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
        keep()?;
        if self.is_ours(&on_disk) || self.is_result_of(rehearsal, &on_disk)? {
            Ok(self.committed(commit, on_disk))
        } else {
            Ok(Attempt::Committed { commit, changed_by_hook: None, is_saved_meanwhile: true })
        }
    }

    fn committed(&self, commit: Commit, on_disk: Vec<Source>) -> Attempt {
        let changed_by_hook = Some(on_disk).filter(|on_disk| on_disk != self.ours);
        Attempt::Committed { commit, changed_by_hook, is_saved_meanwhile: false }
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
            || self.is_result_of(Rehearsal::of(self.repository, self.from, self.ours), on_disk)?)
    }

    fn is_result_of(
        &self,
        rehearsal: Option<Rehearsal>,
        on_disk: &[Source],
    ) -> Result<bool, Failure> {
        // A hook that Ctrl-C cut short shows nothing.
        if interrupt::is_requested() {
            return Err(Failure::new(Status::Interrupted, "interrupted", "nothing was lost"));
        }
        let texts = self.repository.texts(on_disk).into_iter().map(|(_, text)| text);
        Ok(rehearsal.is_some_and(|rehearsal| texts.eq(&rehearsal.texts)))
    }
}

pub(super) fn saved_meanwhile() -> Failure {
    Failure::new(
        Status::SpecChanged,
        "the spec holds a change that neither this run nor a commit hook is known to have made; it is on disk, and was not committed",
        "look it over with `git diff`, commit the spec yourself, and run the command again",
    )
}
