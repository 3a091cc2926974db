//! How a folder differs from a point in git's history.

use std::path::Path;

use specrev_core::{Changed, Since};

use crate::Failure;
use crate::git::{Git, with_paths};

pub(super) fn changed(
    root: &Path,
    since: Since<'_>,
    folder: &str,
) -> Result<Option<Vec<Changed>>, Failure> {
    // Starting git takes longer than checking a spec.
    if !root.ancestors().any(|folder| folder.join(".git").exists()) {
        return Ok(None);
    }
    let git = Git::at(root);
    let commit = match since {
        Since::Tag(name) => git.commit_id(&format!("refs/tags/{name}"))?,
        // A shallow clone shows every file as added by its one commit.
        Since::Creation(_) if git.text(&["rev-parse", "--is-shallow-repository"])? == "true" => {
            None
        }
        Since::Creation(file) => {
            let additions =
                git.text(&with_paths(&["log", "--diff-filter=A", "--format=%H"], &[file]))?;
            git.commit_id(additions.lines().last().unwrap_or("HEAD"))?
        }
    };
    let Some(commit) = commit else { return Ok(None) };
    if git.paths(&["ls-tree", "--name-only", "-z", &commit, "--", folder])?.is_empty() {
        return Ok(None);
    }
    let differing =
        ["diff", "--name-only", "--no-renames", "--no-ext-diff", "--relative", "-z", &commit];
    let mut files = git.paths(&with_paths(&differing, &[folder]))?;
    files.extend(
        git.paths(&with_paths(&["ls-files", "--others", "--exclude-standard", "-z"], &[folder]))?,
    );
    let then = |file: String| {
        let earlier = git
            .file_at(&commit, &file)?
            .and_then(|bytes| super::decode(&file, &bytes).ok())
            .map(|it| it.0);
        Ok(Changed { file, earlier })
    };
    files.into_iter().map(then).collect::<Result<_, _>>().map(Some)
}
