//! Walks a folder and groups its Markdown into specs.

use std::collections::BTreeMap;

use ignore::gitignore::Gitignore;
use specrev_core::{Dialect, path};

use super::listing::EntryKind;
use super::resolve::assign;
use super::walk::{Walk, map_each};
use super::{Chosen, Disk, Target};
use crate::config::{self, Config};
use crate::paths::shown;
use crate::{Failure, Status};

#[rustfmt::skip]
const VENDORED: &[&str] = &[
    ".git", ".specrev", ".venv", "__pycache__", "bower_components", "node_modules", "site-packages",
    "third_party", "third-party", "vendor", "vendored", "venv",
];
#[rustfmt::skip]
const NOT_LIVE: &[&str] = &[
    "_archive", "_template", "_templates", "archive", "archived", "archives", "dist", "target",
    "template", "templates",
];
#[rustfmt::skip]
const NOT_SPECS: &[&str] = &[
    "acknowledgements", "acknowledgments", "adopters", "agents", "authors", "changelog", "changes",
    "citation", "claude", "code_of_conduct", "code-of-conduct", "codeowners", "contributing",
    "contributors", "copying", "copilot-instructions", "credits", "funding", "gemini", "governance",
    "history", "issue_template", "licence", "license", "maintainers", "news", "notice", "owners",
    "pull_request_template", "release-notes", "release_notes", "releasenotes", "releases",
    "security", "skill", "support", "third_party_notices",
];
const SPEC_FOLDERS: &[&str] = &["spec", "specs", "rfcs", "design", "requirements"];
/// Of [`NOT_SPECS`], those that name a feature when they are in one of [`SPEC_FOLDERS`].
const ALSO_FEATURES: &[&str] = &["agents", "history", "security", "support"];

fn is_in(list: &[&str], name: &str) -> bool {
    list.iter().any(|word| word.eq_ignore_ascii_case(name))
}

pub(super) fn is_vendored(folder: &str) -> bool {
    is_in(VENDORED, folder)
}

/// Whether a search stays out of a folder.
fn is_passed_over(name: &str) -> bool {
    name.starts_with('.') && !Dialect::uses_hidden_folder(name) || is_vendored(name)
}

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
        let mut folders = path::below(path::parent(file), folder).unwrap_or_default().split('/');
        match self.takes(file) {
            _ if !path::is_markdown(file) => Some("not Markdown"),
            Some(is_taken) => (!is_taken).then_some("left out by the configuration"),
            None if folders.any(is_passed_over) => Some("in a hidden or vendored folder"),
            None => usual_reason_to_skip(folder, file, dialect, spec),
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
    /// Markdown files that were passed over, each with the reason.
    pub skipped: Vec<(String, &'static str)>,
    pub failures: Vec<Failure>,
}

/// The Markdown files below `folder` that git does not ignore.
pub(super) fn markdown_below(
    disk: &Disk,
    folder: &str,
    failures: &mut Vec<Failure>,
) -> Vec<String> {
    let mut walked = Walk { is_passed_over, most: usize::MAX, is_parallel: true }.run(disk, folder);
    walked.unreadable.sort_unstable();
    failures.extend(walked.unreadable.iter().map(|(folder, cause)| {
        let message = format!("cannot search `{}`: {cause}", shown(&disk.root().join(folder)));
        Failure::new(Status::Error, message, "check the folder's permissions")
    }));
    walked.found.retain(|(file, entry)| *entry != EntryKind::Folder && path::is_markdown(file));
    let mut files: Vec<String> = walked.found.into_iter().map(|(file, _)| file).collect();
    files.sort_unstable();
    files
}

/// The specs below `folder`. The folder was asked for, so its own name never rules it out.
pub fn search(disk: &Disk, folder: &str, dialect: Option<Dialect>, filter: &Filter) -> Found {
    let mut found = Found::default();
    let mut specs: BTreeMap<String, (Dialect, Vec<String>)> = BTreeMap::new();
    let files = markdown_below(disk, folder, &mut found.failures);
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

fn usual_reason_to_skip(
    folder: &str,
    file: &str,
    dialect: Dialect,
    spec: &str,
) -> Option<&'static str> {
    let is_loose = dialect == Dialect::PLAIN || dialect == Dialect::DESIGN;
    // A capability or feature may well be called `templates`; only what holds a spec counts.
    let holder = match path::name(spec) {
        "spec.md" if !is_loose => path::parent(path::parent(spec)),
        _ => path::parent(spec),
    };
    if path::below(holder, folder)
        .is_some_and(|below| below.split('/').any(|part| is_in(NOT_LIVE, part)))
    {
        return Some("in a folder of templates, archives or build output");
    }
    if !is_loose {
        return None;
    }
    let name = path::name(file).to_lowercase();
    let stem = name.split('.').next().unwrap_or_default();
    let is_in_series = |folder: &str| path::name(folder).starts_with(|c: char| c.is_ascii_digit());
    let last_word = stem.rsplit(['-', '_', ' ']).next().unwrap_or_default();
    let is_in_specs = path::parent(file).split('/').any(|part| is_in(SPEC_FOLDERS, part));
    if last_word == "template" || name.ends_with(".template.md") {
        Some("a template")
    } else if Dialect::is_by_product(file) && !Dialect::is_by_product(&path::join(folder, "_")) {
        Some("a spec tool's own file")
    } else if is_in(NOT_SPECS, stem) && !(is_in_specs && is_in(ALSO_FEATURES, stem))
        || stem.starts_with("license-")
        || stem.starts_with("changelog-")
        // A numbered proposal's folder has its text in a README.
        || stem == "readme" && !is_in_series(path::parent(file))
    {
        Some("not a spec, by its name")
    } else {
        None
    }
}
