//! Walks a folder and groups its Markdown into specs.

use std::collections::BTreeMap;

use ignore::gitignore::Gitignore;
use specrev_core::{Dialect, path};

use super::listing::EntryKind;
use super::resolve::assign;
use super::skip::{self, is_passed_over};
use super::walk::{Walk, map_each};
use super::{Chosen, Disk, Target, convert};
use crate::config::{self, Config};
use crate::paths::shown;
use crate::{Failure, Status};

/// The team's own say in what a search takes.
#[derive(Debug, Default)]
pub struct Filter {
    include: Option<Gitignore>,
    exclude: Option<Gitignore>,
}

impl Filter {
    pub fn new(config: &Config) -> Result<Self, Failure> {
        let build = |patterns: &[String]| {
            config::patterns(patterns).map(|set| (!set.is_empty()).then_some(set))
        };
        Ok(Self { include: build(&config.check.include)?, exclude: build(&config.check.exclude)? })
    }

    /// Why a search of `folder` passes over a file of `spec`, if it does.
    pub(crate) fn reason_to_skip(
        &self,
        folder: &str,
        file: &str,
        dialect: Dialect,
        spec: &str,
    ) -> Option<&'static str> {
        let mut folders = path::ancestors(file).take_while(|above| above.len() > folder.len());
        let is_closed = |above: &str| is_passed_over(path::parent(above), path::name(above));
        match self.takes(file) {
            _ if !path::is_spec_text(file) => Some("not Markdown"),
            Some(is_taken) => (!is_taken).then_some("left out by the configuration"),
            None if folders.any(is_closed) => Some("in a hidden or vendored folder"),
            None => skip::usual_reason(folder, file, dialect, spec),
        }
    }

    /// `None` where the team has not said.
    fn takes(&self, file: &str) -> Option<bool> {
        let matches = |set: &Gitignore| set.matched_path_or_any_parents(file, false).is_ignore();
        if self.exclude.as_ref().is_some_and(matches) {
            Some(false)
        } else {
            self.include.as_ref().map(matches)
        }
    }
}

#[derive(Debug, Default)]
pub struct Found {
    pub targets: Vec<Target>,
    /// Documents that were passed over, each with the reason.
    pub skipped: Vec<(String, &'static str)>,
    pub failures: Vec<Failure>,
}

/// The Markdown files below `folder` that git does not ignore.
pub(super) fn markdown_below(disk: &Disk, folder: &str) -> Vec<String> {
    let mut files = files_below(disk, folder, &mut Vec::new());
    files.retain(|file| path::is_spec_text(file));
    files
}

/// The same, with the documents in other formats.
fn files_below(disk: &Disk, folder: &str, failures: &mut Vec<Failure>) -> Vec<String> {
    let mut walked = Walk { is_passed_over, most: usize::MAX, is_parallel: true }.run(disk, folder);
    walked.unreadable.sort_unstable();
    failures.extend(walked.unreadable.iter().map(|(folder, cause)| {
        let message = format!("cannot search `{}`: {cause}", shown(&disk.root().join(folder)));
        Failure::new(Status::Error, message, "check the folder's permissions")
    }));
    let is_document = |file: &str| path::is_spec_text(file) || convert::may_be_spec(file);
    walked.found.retain(|(file, entry)| *entry != EntryKind::Folder && is_document(file));
    let mut files: Vec<String> = walked.found.into_iter().map(|(file, _)| file).collect();
    files.sort_unstable();
    files
}

/// As [`search`], for a command that takes each spec whole and cannot go on without one of them.
pub fn whole_specs(
    disk: &Disk,
    folder: &str,
    dialect: Option<Dialect>,
    config: &Config,
) -> Result<Vec<Target>, Failure> {
    let found = search(disk, folder, dialect, &Filter::new(config)?);
    match found.failures.into_iter().next() {
        Some(failure) => Err(failure),
        None => Ok(found.targets.into_iter().map(|it| it.whole(disk, folder, dialect)).collect()),
    }
}

/// The specs below `folder`. The folder was asked for, so its own name never rules it out.
pub fn search(disk: &Disk, folder: &str, dialect: Option<Dialect>, filter: &Filter) -> Found {
    let mut found = Found::default();
    let mut specs: BTreeMap<String, (Dialect, Vec<String>)> = BTreeMap::new();
    let files = files_below(disk, folder, &mut found.failures);
    let place = |file: String| {
        let (dialect, spec) = assign(disk, &file, dialect);
        (filter.reason_to_skip(folder, &file, dialect, &spec), file, dialect, spec)
    };
    for (reason, file, dialect, spec) in map_each(files, place) {
        match reason {
            Some(reason) => found.skipped.push((file, reason)),
            None => specs.entry(spec).or_insert((dialect, Vec::new())).1.push(file),
        }
    }
    let gather = |(path, (dialect, mut files)): (String, (Dialect, Vec<String>))| {
        let is_named = path::is_within(folder, &path);
        if !is_named && let Some(reason) = dialect.reason_to_skip(&path, disk) {
            return Err((files, reason));
        } else if is_named && path != folder {
            dialect.sort_files(&path, &mut files);
        } else {
            dialect.gather(&path, &mut files, disk);
            files.retain(|file| !dialect.has_loose_parts() || filter.takes(file) != Some(false));
        }
        let (root, principles) = (disk.root().to_owned(), dialect.principles(&path, disk));
        Ok(Target { root, path, dialect, files, named: None, chosen: Chosen::Named, principles })
    };
    for spec in map_each(specs.into_iter().collect(), gather) {
        match spec {
            Ok(target) => found.targets.push(target),
            Err((files, reason)) => {
                found.skipped.extend(files.into_iter().map(|file| (file, reason)))
            }
        }
    }
    found
}
