//! The one walk over a project's folders.

use std::path::Path;
use std::sync::{Mutex, PoisonError};

use ignore::{DirEntry, WalkBuilder, WalkState};

use super::paths::with_slashes;

#[derive(Debug, Default)]
pub(super) struct Walked {
    /// Relative to the project's root, sorted.
    pub paths: Vec<String>,
    /// Why some folders could not be read.
    pub errors: Vec<String>,
}

pub(super) struct Walk {
    /// Whether to stay out of a folder, or pass over a file, of this name.
    pub is_closed: fn(&str) -> bool,
    pub is_wanted: fn(&DirEntry) -> bool,
    /// Whether the `.gitignore` files above the folder count.
    pub looks_above: bool,
    pub most: usize,
}

impl Walk {
    /// What is below `folder` and not ignored by git.
    pub(super) fn run(self, root: &Path, folder: &str) -> Walked {
        let Self { is_closed, is_wanted, looks_above, most } = self;
        let mut walk = WalkBuilder::new(root.join(folder));
        walk.hidden(false).require_git(false).parents(looks_above);
        walk.filter_entry(move |entry| {
            entry.depth() == 0 || !is_closed(&entry.file_name().to_string_lossy())
        });
        let walked = Mutex::new(Walked::default());
        let lock = || walked.lock().unwrap_or_else(PoisonError::into_inner);
        // The parallel walker also spares four calls to the system in each folder.
        walk.build_parallel().run(|| {
            Box::new(|entry| {
                match entry {
                    Ok(entry) if is_wanted(&entry) => {
                        let path = entry.path().strip_prefix(root).map(with_slashes);
                        lock().paths.extend(path);
                    }
                    Err(error) if error.is_io() => lock().errors.push(error.to_string()),
                    _ => {}
                }
                if lock().paths.len() < most { WalkState::Continue } else { WalkState::Quit }
            })
        });
        let mut walked = std::mem::take(&mut *lock());
        walked.paths.sort_unstable();
        walked.errors.sort_unstable();
        walked
    }
}
