//! The files that `init` would write.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use specrev_project::files::{self, Rewrite};
use specrev_project::snapshot::diff;
use specrev_project::{Failure, Status, paths};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Action {
    Create,
    Update,
    Unchanged,
    /// It differs from what `init` writes, because someone edited it.
    Keep,
}

#[derive(Debug, Clone, Serialize)]
pub struct FileChange {
    pub file: String,
    pub action: Action,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

pub(super) struct Plan<'a> {
    root: &'a Path,
    files: Vec<PlannedFile>,
}

struct PlannedFile {
    path: PathBuf,
    before: Option<String>,
    /// `None` if someone has edited the file, so that it must be kept.
    after: Option<String>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(root: &'a Path) -> Self {
        Self { root, files: Vec::new() }
    }

    pub(super) fn root(&self) -> &'a Path {
        self.root
    }

    /// `change` gets the file's text, if it has any, and returns the new text or `None` to keep it.
    pub(super) fn edit(
        &mut self,
        file: &str,
        change: impl FnOnce(Option<&str>) -> Result<Option<String>, Failure>,
    ) -> Result<(), Failure> {
        let path = self.root.join(file);
        if let Some(planned) = self.files.iter_mut().find(|planned| planned.path == path) {
            let text = planned.after.as_deref().or(planned.before.as_deref());
            if let Some(after) = change(text)? {
                planned.after = Some(after);
            }
            return Ok(());
        }
        self.require_inside_project(&path)?;
        let before = if path.exists() { Some(files::read_text(&path)?) } else { None };
        let after = change(before.as_deref())?;
        self.files.push(PlannedFile { path, before, after });
        Ok(())
    }

    /// A cloned project's links must not choose a file elsewhere to be written.
    fn require_inside_project(&self, path: &Path) -> Result<(), Failure> {
        let nearest = path.ancestors().find(|part| fs::symlink_metadata(part).is_ok());
        let nearest = nearest.unwrap_or(self.root);
        let (problem, help) = match fs::canonicalize(nearest) {
            Ok(real) if !real.starts_with(self.root) => {
                ("is a link that leaves the project", "replace the link with a copy")
            }
            Ok(real) if nearest != path && !real.is_dir() => ("is not a folder", "move it away"),
            Ok(_) => return Ok(()),
            Err(_) => ("is a broken link", "remove it"),
        };
        let message = format!("`{}` {problem}, so nothing was written", paths::shown(nearest));
        Err(Failure::new(Status::Error, message, help))
    }

    pub(super) fn write(&self) -> Result<(), Failure> {
        let mut rewrites = Vec::new();
        for PlannedFile { path, before, after } in &self.files {
            match (before, after) {
                (None, Some(after)) => files::write(path, after.as_bytes())?,
                (Some(before), Some(after)) => rewrites.push(Rewrite { path, before, after }),
                (_, None) => {}
            }
        }
        files::rewrite_all(&rewrites)
    }

    pub(super) fn into_changes(self) -> Vec<FileChange> {
        let describe = |PlannedFile { path, before, after }: PlannedFile| {
            let action = match (&before, &after) {
                (_, None) => Action::Keep,
                (None, _) => Action::Create,
                _ if before == after => Action::Unchanged,
                _ => Action::Update,
            };
            let (file, before) = (paths::shown(&path), before.unwrap_or_default());
            let diff = after.map(|after| diff::unified(&file, &before, &after));
            FileChange { file, action, diff: diff.unwrap_or_default() }
        };
        self.files.into_iter().map(describe).collect()
    }
}
