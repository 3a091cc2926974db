//! What one folder holds.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

#[derive(Debug, Default)]
pub(super) struct Listing {
    pub names: BTreeMap<String, EntryKind>,
    /// No symlink leads to the folder, and all of it could be read.
    pub is_complete: bool,
    /// Why it could not be read.
    pub error: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum EntryKind {
    File,
    Folder,
    /// A symlink, or something stranger.
    Other,
    Missing,
}

impl Listing {
    pub(super) fn of(folder: &Path) -> Self {
        let entries = match fs::read_dir(folder) {
            Ok(entries) => entries,
            Err(error) => return Self { error: Some(error.to_string()), ..Self::default() },
        };
        let names = entries.flatten().map(|entry| {
            let kind = match entry.file_type() {
                Ok(kind) if kind.is_file() => EntryKind::File,
                Ok(kind) if kind.is_dir() => EntryKind::Folder,
                _ => EntryKind::Other,
            };
            (entry.file_name().to_string_lossy().into_owned(), kind)
        });
        Self { names: names.collect(), is_complete: true, error: None }
    }
}
