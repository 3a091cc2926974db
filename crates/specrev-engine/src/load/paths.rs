//! Where a project starts, and how its paths are shown.

use std::path::{Component, Path, PathBuf};

use specrev_core::{Dialect, Finding, Source};

use crate::{Report, config};

pub(crate) fn current_folder() -> PathBuf {
    // Asked for at every finding, and the program never changes folder.
    static CURRENT: std::sync::LazyLock<PathBuf> = std::sync::LazyLock::new(|| {
        std::env::current_dir().and_then(std::fs::canonicalize).unwrap_or_default()
    });
    CURRENT.clone()
}

/// The project that holds an absolute path: the nearest folder with `specrev.toml` or `.git`.
/// Without either it is the current folder if that holds the path, and otherwise the path's own;
/// but never a folder inside a dialect's layout, which has to be seen whole.
pub fn project_root(path: &Path) -> PathBuf {
    const LAYOUT_DEPTH: usize = 6;
    let folder = if path.is_dir() { path } else { path.parent().unwrap_or(path) };
    let is_marked =
        |folder: &&Path| [config::FILE, ".git"].iter().any(|name| folder.join(name).exists());
    if let Some(root) = folder.ancestors().find(is_marked) {
        return root.to_owned();
    }
    let current = current_folder();
    let start = if folder.starts_with(&current) { &current } else { folder };
    let is_layout = |folder: &&Path| {
        let name = folder.file_name().unwrap_or_default().to_string_lossy();
        matches!(&*name, "specs" | "openspec" | "superpowers")
            || Dialect::uses_hidden_folder(&name)
            || name == "docs" && path.starts_with(folder.join("product"))
    };
    let top = start.ancestors().take(LAYOUT_DEPTH).filter(is_layout).last();
    top.and_then(Path::parent).unwrap_or(start).to_owned()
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

/// For findings that a report keeps in its own detail.
pub(crate) fn shown_findings<'a>(root: &Path, findings: impl IntoIterator<Item = &'a mut Finding>) {
    for location in findings.into_iter().flat_map(Finding::locations_mut) {
        location.file = shown(&root.join(&location.file));
    }
}

/// Turns the paths of a report's specs, findings and sources from the project's to the user's.
pub(crate) fn make_relative<Detail>(report: &mut Report<Detail>, root: &Path) {
    for spec in &mut report.specs {
        spec.path = shown(&root.join(&spec.path));
    }
    shown_findings(root, &mut report.findings);
    let rename = |source: Source| {
        let path = shown(&root.join(source.path()));
        source.renamed(path)
    };
    report.sources = std::mem::take(&mut report.sources).into_iter().map(rename).collect();
}
