//! The copy of a case that a workflow runs on. A host reads the code between two processes of a
//! run, so its copy stays until the attempt has ended.

use std::fs;
use std::path::{Path, PathBuf};

use specrev_project::Failure;
use specrev_project::codebase::{self, Codebase};
use specrev_run::Run;
use tempfile::TempDir;

use super::case::Case;

pub(super) enum CaseCopy {
    Passing(TempDir),
    Kept(PathBuf),
}

impl CaseCopy {
    pub(super) fn of(run: &mut Run<'_>, case: &Case, is_for_host: bool) -> Result<Self, Failure> {
        let key = format!("{}-copy", case.key());
        // A journal may have come from anywhere, so it names only a scratch folder, never a path.
        let is_scratch = |name: &String| {
            name.strip_prefix("specrev-")
                .is_some_and(|rest| rest.chars().all(char::is_alphanumeric))
        };
        let recorded = run.recall::<String>(&key)?;
        let kept = recorded.clone().filter(is_scratch).map(|name| std::env::temp_dir().join(name));
        if let Some(folder) = kept.filter(|folder| folder.is_dir() && !folder.is_symlink()) {
            return Ok(Self::Kept(folder));
        }
        let copy = case.copy()?;
        let may_keep = is_for_host && recorded.is_none() && !run.is_estimate();
        if !may_keep || !Codebase::open(copy.path(), &[])?.paths().any(codebase::is_code) {
            return Ok(Self::Passing(copy));
        }
        run.step(&key, || Ok(copy.path().file_name().unwrap_or_default().display().to_string()))?;
        Ok(Self::Kept(copy.keep()))
    }

    pub(super) fn path(&self) -> &Path {
        match self {
            Self::Passing(folder) => folder.path(),
            Self::Kept(folder) => folder,
        }
    }

    pub(super) fn remove(self) {
        if let Self::Kept(folder) = self {
            // It is only a copy, in the folder for temporary files.
            let _ = fs::remove_dir_all(folder);
        }
    }
}
