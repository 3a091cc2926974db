//! Records of what was found or decided. Other tools and people may write them too, and they may
//! have come with a clone. So no write follows a link, and only the secrets that it adds are masked.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;
use specrev_core::{Source, path};

use super::state::{self, State};
use crate::files::{self, Rewrite};
use crate::{Failure, Status, outbound, paths};

/// One folder of records. Files are named by their path below it.
#[derive(Debug, Clone)]
pub struct RecordFolder {
    root: PathBuf,
    folder: String,
}

impl RecordFolder {
    /// `folder` is a path of the project at `root`, and need not exist yet.
    pub fn new(root: &Path, folder: &str) -> Self {
        Self { root: root.to_owned(), folder: folder.to_owned() }
    }

    /// A file's path in the project.
    pub fn path(&self, name: &str) -> String {
        path::join(&self.folder, name)
    }

    pub fn has(&self, name: &str) -> bool {
        fs::symlink_metadata(self.root.join(self.path(name))).is_ok()
    }

    /// The names in a folder below this one, sorted.
    pub fn list(&self, folder: &str) -> Vec<String> {
        let place = fs::canonicalize(self.root.join(self.path(folder)));
        let inside = place.into_iter().filter(|place| place.starts_with(&self.root));
        let entries = inside.flat_map(fs::read_dir).flatten().flatten();
        let mut names: Vec<_> = entries.flat_map(|entry| entry.file_name().into_string()).collect();
        names.sort();
        names
    }

    pub fn read(&self, name: &str) -> Result<Source, Failure> {
        files::read(&self.root, &self.path(name))
    }

    /// `None` if the file is missing or is not JSON.
    pub fn read_json(&self, name: &str) -> Option<Value> {
        serde_json::from_str(self.read(name).ok()?.text()).ok()
    }

    pub fn write(&self, name: &str, text: &str) -> Result<(), Failure> {
        write(&self.writable(name)?, text)
    }

    pub fn write_json(&self, name: &str, value: &impl Serialize) -> Result<(), Failure> {
        write_json(&self.writable(name)?, value)
    }

    /// Saves an edit in the file's own encoding, unless the file no longer holds `before`, which is
    /// `None` if it was not there.
    pub fn update(&self, name: &str, before: Option<&str>, after: &str) -> Result<(), Failure> {
        let path = &self.writable(name)?;
        // Unlike a write, which replaces a link, an edit would land in the file that it leads to.
        if path.is_symlink() {
            return Err(is_a_link(path));
        }
        if before.is_none() && !path.exists() {
            return write(path, after);
        }
        let before = before.unwrap_or_default();
        let after = &outbound::mask_additions(before, after);
        files::rewrite_all(&[Rewrite { path, before, after }])
    }

    /// Moves a file that cannot be used out of the way.
    pub fn set_aside(&self, name: &str, new_name: &str) -> Result<(), Failure> {
        let from = self.writable(name)?;
        fs::rename(&from, self.writable(new_name)?)
            .map_err(|error| Failure::io("set aside", &from, &error))
    }

    fn writable(&self, name: &str) -> Result<PathBuf, Failure> {
        let file = self.path(name);
        if path::is_within(&file, state::FOLDER) {
            State::open(&self.root)?;
        }
        let mut folders = path::ancestors(&file).filter(|folder| !folder.is_empty());
        match folders.find(|folder| self.root.join(folder).is_symlink()) {
            Some(link) => Err(is_a_link(&self.root.join(link))),
            None => Ok(self.root.join(&file)),
        }
    }
}

fn is_a_link(path: &Path) -> Failure {
    let message = format!("`{}` is a link, so nothing is written there", paths::shown(path));
    Failure::new(Status::Error, message, "replace the link with what it leads to")
}

pub fn write(path: &Path, text: &str) -> Result<(), Failure> {
    files::write(path, outbound::mask_additions(&shared_text(path), text).as_bytes())
}

/// As [`write`].
pub fn write_json(path: &Path, value: &impl serde::Serialize) -> Result<(), Failure> {
    let value =
        serde_json::to_value(value).map_err(|error| Failure::io("write", path, &error.into()))?;
    let masked = outbound::mask_json_additions(&shared_text(path), value);
    files::write(path, format!("{masked:#}\n").as_bytes())
}

/// What other tools, or people, may have put in a record.
fn shared_text(path: &Path) -> String {
    if files::is_private(path) { String::new() } else { files::read_text(path).unwrap_or_default() }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn no_write_lands_in_a_file_that_a_link_leads_to() {
        let project = tempfile::tempdir().unwrap();
        let (root, spec) = (project.path(), project.path().join("spec.md"));
        fs::write(&spec, "old").unwrap();
        std::os::unix::fs::symlink(&spec, root.join("log.md")).unwrap();
        std::os::unix::fs::symlink(root, root.join("records")).unwrap();

        let folder = RecordFolder::new(root, "");
        assert!(folder.update("log.md", Some("old"), "new").is_err());
        assert!(folder.write("records/spec.md", "new").is_err());
        folder.write("log.md", "new").unwrap();
        assert_eq!(fs::read_to_string(&spec).unwrap(), "old");
    }
}
