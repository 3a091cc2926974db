//! As much of a spec's project as a case needs, so that its copy reads and checks as it does.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use specrev_core::{Dialect, Project, Source, path};
use specrev_project::config::{self, Config};
use specrev_project::load::{Disk, Target};
use specrev_project::{Failure, files};

/// A project that notes which of its paths are looked at.
struct RecordingProject {
    disk: Disk,
    /// Each path, with whether its text was read.
    seen: Mutex<BTreeSet<(String, bool)>>,
}

impl RecordingProject {
    fn note(&self, path: &str, was_read: bool) {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        seen.insert((path.to_owned(), was_read));
    }
}

impl Project for RecordingProject {
    fn exists(&self, path: &str) -> bool {
        self.note(path, false);
        self.disk.exists(path)
    }

    fn source(&self, path: &str) -> Option<Source> {
        self.note(path, true);
        self.disk.source(path)
    }

    fn list(&self, folder: &str) -> Vec<String> {
        self.disk.list(folder)
    }

    fn paths(&self) -> Vec<String> {
        self.disk.paths()
    }

    fn named(&self, name: &str) -> Vec<String> {
        let files = self.disk.named(name);
        files.iter().for_each(|file| self.note(file, false));
        files
    }

    fn is_ignored(&self, path: &str) -> bool {
        self.disk.is_ignored(path)
    }
}

/// Copies the files that the offline pass reads. Those it only looks for, such as the code that a
/// spec links to, become empty files.
pub(super) fn copy(target: &Target, config: &Config, to: &Path) -> Result<(), Failure> {
    let project = RecordingProject { disk: Disk::new(&target.root), seen: Mutex::default() };
    for file in &target.files {
        Dialect::detect(file, &project);
    }
    specrev_core::check(&target.load(config)?, &project, &config.settings());
    for file in target.principles.iter().chain(config.review.readings.values()) {
        project.note(file, true);
    }
    project.note(config::FILE, true);

    let RecordingProject { disk, seen } = project;
    for (file, was_read) in seen.into_inner().unwrap_or_else(PoisonError::into_inner) {
        let Some(file) = path::resolve("", &file) else { continue };
        let (from, copy) = (target.root.join(&file), to.join(&file));
        if file.split('/').any(|part| part == ".git") || file == crate::eval::case::LABELS {
            continue;
        } else if from.is_dir() {
            fs::create_dir_all(&copy).map_err(|error| Failure::io("create", &copy, &error))?;
        } else if was_read && let Ok(source) = files::read(&target.root, &file) {
            files::write(&copy, source.text().as_bytes())?;
        } else if disk.exists(&file) {
            files::write(&copy, b"")?;
        }
    }
    Ok(())
}
