//! The files of a commit.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use specrev_core::path;

use super::{File, Mode, Snapshot, entries};
use crate::Failure;
use crate::process::Git;

impl Snapshot {
    /// The files below `root` in a commit or a tree.
    pub fn at(root: &Path, commit: &str) -> Result<Self, Failure> {
        let mut snapshot = Self::default();
        snapshot.add_commit("", root, commit)?;
        Ok(snapshot)
    }

    fn add_commit(&mut self, prefix: &str, root: &Path, commit: &str) -> Result<(), Failure> {
        let folder = Arc::<Path>::from(root);
        let listing = Git::at(root).bytes(&["ls-tree", "-r", "-z", commit])?;
        for ([mode, _, id], name) in entries(&listing) {
            let file = File {
                mode: Mode::from_git(mode),
                is_tracked: true,
                id: Some(id.to_owned()),
                is_stored: true,
                folder: folder.clone(),
                name: name.to_vec(),
            };
            if file.mode == Mode::Submodule && has_commit(&file.place(), id)? {
                let prefix = path::join(prefix, &String::from_utf8_lossy(name));
                self.add_commit(&prefix, &file.place(), id)?;
            } else {
                self.insert(prefix, file);
            }
        }
        Ok(())
    }
}

fn has_commit(submodule: &Path, commit: &str) -> Result<bool, Failure> {
    let git = Git::at(submodule);
    Ok(git.is_at_top() && git.commit_id(commit)?.is_some())
}

/// Writes a commit's files into `scratch`, through an index of our own, so that the repository is
/// not touched. Returns where the project's root is among them.
pub fn check_out(root: &Path, commit: &str, scratch: &Path) -> Result<PathBuf, Failure> {
    let git = Git::at(root);
    let top = git.text(&["rev-parse", "--show-toplevel"])?;
    let top = Git::at(Path::new(&top)).with_index(&scratch.join("index"));
    let copy = scratch.join("tree");
    top.bytes(&["read-tree", commit])?;
    top.bytes(&["checkout-index", "--all", &format!("--prefix={}/", copy.display())])?;

    let project = copy.join(git.text(&["rev-parse", "--show-prefix"])?);
    fs::create_dir_all(&project)
        .and_then(|()| project.canonicalize())
        .map_err(|error| Failure::io("create", &project, &error))
}
