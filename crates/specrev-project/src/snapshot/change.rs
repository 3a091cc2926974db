//! The difference between two snapshots.

use std::collections::BTreeSet;
use std::path::Path;

use super::Snapshot;
use crate::Failure;
use crate::process::Git;

#[derive(Debug)]
pub struct Change {
    pub before: Snapshot,
    pub after: Snapshot,
    files: BTreeSet<String>,
}

impl Change {
    pub fn between(mut before: Snapshot, mut after: Snapshot) -> Result<Self, Failure> {
        // A file that is only on one side differs whatever it holds.
        before.hash_files(|file| after.get(file).is_some())?;
        after.hash_files(|file| before.get(file).is_some())?;
        let differs = |file: &&String| match (before.get(file), after.get(file)) {
            (Some(old), Some(new)) => (old.mode, &old.id) != (new.mode, &new.id),
            _ => true,
        };
        let files =
            before.files.keys().chain(after.files.keys()).filter(differs).cloned().collect();
        Ok(Self { before, after, files })
    }

    /// From a commit to the work tree.
    pub fn since(root: &Path, commit: &str) -> Result<Self, Failure> {
        Self::between(Snapshot::at(root, commit)?, Snapshot::work_tree(root)?)
    }

    /// From where this branch left `revision`, so that other people's later work is not counted.
    pub fn of_branch(root: &Path, revision: &str) -> Result<Self, Failure> {
        let git = Git::at(root);
        let named = git.base_commit(revision)?;
        Self::since(root, &git.query(&["merge-base", &named, "HEAD"])?.unwrap_or(named))
    }

    /// The files that were added, edited or deleted, in order.
    pub fn files(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(String::as_str)
    }

    pub fn has(&self, file: &str) -> bool {
        self.files.contains(file)
    }

    /// Whether this file changed, or any below this folder.
    pub fn touches(&self, path: &str) -> bool {
        self.has(path) || self.below(path).next().is_some()
    }

    /// The changed files below a folder.
    pub fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let start = specrev_core::path::join(folder, "");
        let later = self.files.range(start.clone()..).map(String::as_str);
        later.take_while(move |file| file.starts_with(&start))
    }
}
