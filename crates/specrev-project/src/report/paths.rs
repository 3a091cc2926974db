//! Paths as the user sees them. A report holds the project's own paths until it is rendered.

use std::path::{Path, PathBuf};

use specrev_core::{Finding, Source};

/// What is done to each path of a report.
pub type Visit<'a> = &'a mut dyn FnMut(&mut String);

/// A part of a report that may hold paths of the project.
pub trait HasPaths {
    fn visit_paths(&mut self, _visit: Visit<'_>) {}
}

impl HasPaths for () {}

impl<T: HasPaths> HasPaths for Vec<T> {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.iter_mut().for_each(|item| item.visit_paths(visit));
    }
}

impl<T: HasPaths> HasPaths for Option<T> {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.iter_mut().for_each(|item| item.visit_paths(visit));
    }
}

impl HasPaths for Finding {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.locations_mut().for_each(|location| visit(&mut location.file));
        self.cited_files.iter_mut().for_each(visit);
    }
}

impl HasPaths for Source {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        let mut path = self.path().to_owned();
        visit(&mut path);
        *self = std::mem::replace(self, Self::new("", "")).renamed(path);
    }
}

pub fn current_folder() -> PathBuf {
    // Asked for at every finding, and the program never changes folder.
    static CURRENT: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        std::env::current_dir().and_then(std::fs::canonicalize).unwrap_or_default()
    });
    CURRENT.clone()
}

pub(crate) fn with_slashes(path: &Path) -> String {
    path.iter().map(|part| part.to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// An absolute path, relative to the current folder.
pub fn shown(path: &Path) -> String {
    match pathdiff::diff_paths(path, current_folder()) {
        Some(relative) if relative.as_os_str().is_empty() => ".".to_owned(),
        Some(relative) if path.is_absolute() && relative.is_relative() => with_slashes(&relative),
        _ => path.display().to_string(),
    }
}
