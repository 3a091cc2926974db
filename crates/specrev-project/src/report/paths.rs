//! Paths as the user sees them. A report holds the project's own paths until it is rendered.

use std::path::{Component, Path, PathBuf};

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
    joined(path.components())
}

fn joined<'a>(parts: impl Iterator<Item = Component<'a>>) -> String {
    parts.map(|part| part.as_os_str().to_string_lossy()).collect::<Vec<_>>().join("/")
}

/// An absolute path, relative to the current folder.
pub fn shown(path: &Path) -> String {
    let current = current_folder();
    let shared = path.components().zip(current.components()).take_while(|(a, b)| a == b).count();
    if shared == 0 {
        return path.display().to_string();
    }
    let up = current.components().skip(shared).map(|_| Component::ParentDir);
    let relative = joined(up.chain(path.components().skip(shared)));
    if relative.is_empty() { ".".to_owned() } else { relative }
}
