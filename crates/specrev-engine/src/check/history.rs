//! What has changed since `--changed REF` or `--base REF`.

use std::collections::BTreeSet;
use std::path::Path;

use specrev_core::{Settings, Source, Spec};

use crate::Failure;
use crate::git::Git;
use crate::load::{self, Target};

pub(super) struct History {
    git: Git,
    commit: String,
    changed: BTreeSet<String>,
}

impl History {
    /// From where this branch left `revision`, so that other people's later work is not counted.
    pub(super) fn since(root: &Path, revision: &str) -> Result<Self, Failure> {
        let git = Git::at(root);
        let named = git.base_commit(revision)?;
        let commit = git.query(&["merge-base", &named, "HEAD"])?.unwrap_or(named);
        let edited =
            git.paths(&["diff", "--name-only", "--no-renames", "--relative", "-z", &commit, "--"])?;
        let added = git.paths(&["ls-files", "--others", "--exclude-standard", "-z"])?;
        Ok(Self { changed: edited.into_iter().chain(added).collect(), git, commit })
    }

    pub(super) fn changed(&self) -> impl Iterator<Item = &str> {
        self.changed.iter().map(String::as_str)
    }

    /// The spec as it was. `None` if it has not changed, or could not be read then.
    pub(super) fn earlier(&self, target: &Target, now: &Spec, settings: &Settings) -> Option<Spec> {
        target.files.iter().find(|file| self.changed.contains(*file))?;
        let then = |source: &Source| {
            if !self.changed.contains(source.path()) {
                return Some(source.clone());
            }
            let bytes = self.git.file_at(&self.commit, source.path()).ok()??;
            Some(Source::new(source.path(), load::decode(source.path(), &bytes).ok()?.0))
        };
        let sources = now.documents().iter().filter_map(|document| then(document.source()));
        target.parse(sources.collect(), settings).ok()
    }
}
