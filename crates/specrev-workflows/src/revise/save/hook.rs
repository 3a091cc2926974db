//! What the pre-commit hook makes of a round's text when nobody else can touch it.
//!
//! A hook's change and a person's save while it runs look the same on disk. So when the spec has
//! changed during a commit, the hook is run again in a separate work tree, to compare the results.

use std::path::Path;
use std::{fs, io};

use specrev_core::Source;
use specrev_project::Failure;
use specrev_project::files::{self, Rewrite};
use specrev_project::process::{Git, with_paths};

use super::repository::Repository;
use crate::revise::stored::GitPosition;

pub(super) struct HookRerun {
    /// What the hook left in each of [`Repository::paths`].
    pub texts: Vec<String>,
    /// The tree that it left staged.
    pub staged: String,
}

impl HookRerun {
    /// `None` if the hook could not be run, in which case no change counts as the hook's.
    pub(super) fn of(repository: &Repository, from: &GitPosition, ours: &[Source]) -> Option<Self> {
        let scratch = files::scratch_folder().ok()?;
        let tree = scratch.path().join("rehearsal");
        let (git, name) = (&repository.git, tree.to_str()?);
        let start = from.head.clone().or_else(|| empty_commit(git).ok())?;
        let without_hooks = format!("core.hooksPath={}", scratch.path().display());
        git.query(&["-c", &without_hooks, "worktree", "add", "--detach", name, &start]).ok()??;
        let rerun = Self::run_in(repository, &tree, ours).ok();
        // Git prunes the entry by itself once the folder has gone.
        let _ = git.output(&["worktree", "remove", "--force", name]);
        rerun
    }

    fn run_in(repository: &Repository, tree: &Path, ours: &[Source]) -> Result<Self, Failure> {
        for (path, text) in repository.texts(ours) {
            // Copying the real file first gives the copy its encoding.
            let (real, copy) = (repository.top.join(path), tree.join(path));
            let bytes = fs::read(&real).map_err(|error| Failure::io("read", &real, &error))?;
            files::write(&copy, &bytes)?;
            let before = &files::read_text(&copy)?;
            files::rewrite_all(&[Rewrite { path: &copy, before, after: text }])?;
        }
        // A hook's tools are installed where git ignores them, as in `node_modules`.
        let ignored =
            ["ls-files", "--others", "--ignored", "--exclude-standard", "--directory", "-z"];
        for path in repository.git.paths(&ignored)? {
            let path = path.trim_end_matches('/');
            // Without the link the hook gives another text, and the change counts as the user's.
            let _ = link(&repository.top.join(path), &tree.join(path));
        }
        let git = Git::at(tree);
        git.bytes(&with_paths(&["add", "--force"], &repository.paths))?;
        // A formatter fails when it has changed something, so its exit code says nothing.
        git.output(&["hook", "run", "--ignore-missing", "pre-commit"])?;
        let texts = repository.paths.iter().map(|path| files::read_text(&tree.join(path)));
        Ok(Self { texts: texts.collect::<Result<_, _>>()?, staged: git.text(&["write-tree"])? })
    }
}

/// A work tree needs a commit, and a new repository has none.
fn empty_commit(git: &Git) -> Result<String, Failure> {
    let tree = git.text(&["mktree"])?;
    git.text(&["commit-tree", "--no-gpg-sign", "-m", "Nothing", &tree])
}

#[cfg(unix)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(original, link)
}

#[cfg(windows)]
fn link(original: &Path, link: &Path) -> io::Result<()> {
    if original.is_dir() {
        std::os::windows::fs::symlink_dir(original, link)
    } else {
        std::os::windows::fs::symlink_file(original, link)
    }
}
