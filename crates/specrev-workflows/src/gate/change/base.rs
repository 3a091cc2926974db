//! The commit that the gate measures the change from.

use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_project::process::Git;
use specrev_project::snapshot::{Change, Snapshot};
use specrev_project::{Failure, Status};
use specrev_trace::tree;

const DEFAULT_BRANCHES: [&str; 7] =
    ["origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop"];
const HELP: &str = "name the commit before the work began with `--base REF`";

/// Where the work began. Journals store it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct BaseCommit {
    /// A commit, or the empty tree in a repository that has none.
    pub id: String,
    /// Whether HEAD descended from it when the run began.
    is_ancestor: bool,
}

impl BaseCommit {
    pub(crate) fn find(root: &Path, named: Option<&str>) -> Result<Self, Failure> {
        let unmet = |message, help| Failure::new(Status::PreconditionFailed, message, help);
        let git = Git::at(root);
        if git.query(&["rev-parse", "--is-inside-work-tree"])?.is_none() {
            let help = "run `git init`: the gate reviews what changed since a commit";
            return Err(unmet("the project is not in a git repository", help));
        }
        let id = match named {
            Some(revision) => git.base_commit(revision)?,
            None if git.commit_id("HEAD")?.is_none() => {
                git.text(&["hash-object", "-t", "tree", "--stdin"])?
            }
            None => {
                let fork_from = |branch| git.query(&["merge-base", "HEAD", branch]).transpose();
                let fork = DEFAULT_BRANCHES.into_iter().find_map(fork_from).transpose()?;
                fork.ok_or_else(|| unmet("there is no default branch to compare with", HELP))?
            }
        };
        Ok(Self { is_ancestor: git.is_ancestor(&id, "HEAD")?, id })
    }

    /// Whether history was rewritten, so that HEAD no longer descends from it.
    pub(crate) fn is_lost(&self, root: &Path) -> Result<bool, Failure> {
        Ok(self.is_ancestor && !Git::at(root).is_ancestor(&self.id, "HEAD")?)
    }

    /// The change since the base, and the files in it that need a review. Fails if there are none.
    pub(crate) fn change(
        &self,
        root: &Path,
        reports: &[String],
    ) -> Result<(Change, Vec<String>), Failure> {
        let change = Change::since(root, &self.id)?;
        let files = files_to_review(&change, root, reports);
        let is_local = |path: &String| {
            change.before.get(path).is_none()
                && change.after.get(path).is_some_and(|file| tree::is_local_secret(path, file))
        };
        if files.iter().all(is_local) {
            let message =
                format!("nothing has changed since {:.10}, so there is nothing to review", self.id);
            return Err(Failure::new(Status::PreconditionFailed, message, HELP));
        }
        Ok((change, files))
    }

    /// Whether a review of all that changed since `reviewed` covers all that changed since this
    /// base. `None` if the repository lacks that commit, as a shallow clone may.
    pub(crate) fn is_covered_from(
        &self,
        root: &Path,
        reviewed: &str,
        reports: &[String],
    ) -> Result<Option<bool>, Failure> {
        let git = Git::at(root);
        let tree = format!("{reviewed}^{{tree}}");
        let Some(tree) =
            git.query(&["rev-parse", "--verify", "--quiet", "--end-of-options", &tree])?
        else {
            return Ok(None);
        };
        let (start, base) = (Snapshot::at(root, &tree)?, Snapshot::at(root, &self.id)?);
        if !start.holds("") || git.is_ancestor(reviewed, &self.id)? {
            return Ok(Some(true));
        }
        Ok(Some(files_to_review(&Change::between(base, start)?, root, reports).is_empty()))
    }
}

fn files_to_review(change: &Change, root: &Path, reports: &[String]) -> Vec<String> {
    let is_work = |path: &&str| {
        let file = change.after.get(path).or(change.before.get(path));
        file.is_some_and(|file| tree::is_work(root, reports, path, file))
    };
    change.files().filter(is_work).map(str::to_owned).collect()
}
