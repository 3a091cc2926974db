//! Where a project starts.

use std::path::{Path, PathBuf};

use specrev_core::Dialect;

use crate::config;
use crate::paths::current_folder;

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
