//! A labelled case on disk: a folder that holds a small project and its `case.json`.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use specrev_core::{hash, path};
use specrev_project::load::{self, Target};
use specrev_project::store::{state, version};
use specrev_project::{Failure, Status, config, files, paths};
use tempfile::TempDir;

pub(super) const LABELS: &str = "case.json";
pub(super) const VERSION: u32 = 1;
/// The files and folders that a copy of a case leaves out.
const NOT_COPIED: [&str; 4] = [LABELS, "SOURCE.txt", ".git", state::FOLDER];

#[derive(Debug, Clone)]
pub(super) struct Case {
    pub name: String,
    pub folder: PathBuf,
}

/// What `case.json` stores.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Labels {
    #[serde(default)]
    pub version: u32,
    /// The spec's file or folder within the case.
    pub target: String,
    pub defects: Vec<Defect>,
    /// Who made the labels, and how.
    #[serde(default)]
    pub labels: String,
}

/// Stored in `case.json` and in the journal.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Defect {
    pub file: String,
    pub lines: (usize, usize),
    /// Its other places: file, first line and last line.
    #[serde(default)]
    pub also: Vec<(String, usize, usize)>,
    pub kind: String,
    /// Whether a program could find it.
    #[serde(default)]
    pub mechanical: bool,
    /// Whether a reader must see the code to find it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub needs_code: bool,
    pub note: String,
}

impl Defect {
    pub(super) fn places(&self) -> impl Iterator<Item = (&str, usize, usize)> {
        let others = self.also.iter().map(|(file, first, last)| (file.as_str(), *first, *last));
        std::iter::once((self.file.as_str(), self.lines.0, self.lines.1)).chain(others)
    }
}

impl Case {
    /// Stands for the name wherever a model could see it.
    pub(super) fn key(&self) -> String {
        format!("c{}", &hash::of_bytes(&self.name)[..8])
    }

    pub(super) fn labels(&self) -> Result<Labels, Failure> {
        let file = self.folder.join(LABELS);
        let invalid = |cause: String| {
            let message = format!("`{}` is not valid: {cause}", paths::shown(&file));
            Failure::new(Status::Error, message, "correct it, or choose other cases with `--case`")
        };
        let text = files::read_text(&file)?;
        let json = serde_json::from_str(&text).unwrap_or_default();
        version::refuse_later_json(&file, &json, VERSION.into())?;
        let labels: Labels =
            serde_json::from_str(&text).map_err(|error| invalid(error.to_string()))?;
        let is_inside = |file: &str| !file.starts_with('/') && path::resolve("", file).is_some();
        if !is_inside(&labels.target) {
            return Err(invalid("its `target` is outside the case".to_owned()));
        }
        for (file, first, last) in labels.defects.iter().flat_map(Defect::places) {
            if !is_inside(file) || !self.folder.join(file).is_file() {
                return Err(invalid(format!("`{file}` is not a file of the case")));
            } else if first == 0 || last < first {
                return Err(invalid(format!("{first} to {last} is not a range of lines")));
            }
        }
        Ok(labels)
    }

    /// Makes a project of its own for the spec, which has neither the labels nor the case's name.
    pub(super) fn copy(&self) -> Result<TempDir, Failure> {
        let target = self.labels()?.target;
        if !self.folder.join(&target).exists() {
            let message = format!("its target `{target}` does not exist");
            return Err(Failure::new(Status::ResolveFailed, message, "correct `case.json`"));
        }
        let copy = files::scratch_folder()?;
        copy_tree(&self.folder, copy.path(), &NOT_COPIED)?;
        // Marks the project's root.
        let marker = copy.path().join(config::FILE);
        if !marker.exists() {
            fs::write(&marker, "").map_err(|error| Failure::io("write", &marker, &error))?;
        }
        Ok(copy)
    }

    /// The spec in a [copy](Self::copy).
    pub(super) fn target_in(&self, copy: &Path) -> Result<Target, Failure> {
        load::resolve(Some(&copy.join(self.labels()?.target)), None)
    }
}

/// Links are left out, as one could lead to the labels or out of the case.
fn copy_tree(from: &Path, to: &Path, except: &[&str]) -> Result<(), Failure> {
    let failure = |error| Failure::io("copy", from, &error);
    fs::create_dir_all(to).map_err(failure)?;
    for entry in fs::read_dir(from).map_err(failure)? {
        let entry = entry.map_err(failure)?;
        let (name, kind) = (entry.file_name(), entry.file_type().map_err(failure)?);
        if except.iter().any(|left| name == *left) {
            continue;
        } else if kind.is_dir() {
            copy_tree(&entry.path(), &to.join(name), &[])?;
        } else if kind.is_file() {
            fs::copy(entry.path(), to.join(name)).map_err(failure)?;
        }
    }
    Ok(())
}

fn all(folder: &Path) -> Result<Vec<Case>, Failure> {
    let entries = fs::read_dir(folder).map_err(|error| Failure::io("read", folder, &error))?;
    let case = |entry: fs::DirEntry| {
        let (name, folder) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
        folder.join(LABELS).is_file().then_some(Case { name, folder })
    };
    let mut cases: Vec<Case> = entries.flatten().filter_map(case).collect();
    cases.sort_by(|one, other| one.name.cmp(&other.name));
    Ok(cases)
}

/// The cases that are named, whole or up to a hyphen, and the folder that holds them.
pub(super) fn choose(given: &Path, names: &[String]) -> Result<(PathBuf, Vec<Case>), Failure> {
    let is_one_case = given.join(LABELS).is_file();
    let holder = if is_one_case { given.parent().unwrap_or(given) } else { given };
    let mut cases = all(holder)?;
    if is_one_case {
        cases.retain(|case| case.folder == given);
    }
    if cases.is_empty() {
        let message = format!("there is no case in `{}`", paths::shown(given));
        let help = "a case is a folder with a `case.json`; `specrev eval plant` makes some";
        return Err(Failure::new(Status::Error, message, help));
    }
    let names_case = |name: &String, case: &Case| {
        let rest = case.name.strip_prefix(name.trim_end_matches('/'));
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('-'))
    };
    if let Some(name) = names.iter().find(|name| !cases.iter().any(|case| names_case(name, case))) {
        let help = "give a case's folder name, or its start up to a hyphen";
        return Err(Failure::new(Status::Error, format!("there is no case `{name}`"), help));
    }
    cases.retain(|case| names.is_empty() || names.iter().any(|name| names_case(name, case)));
    Ok((holder.to_owned(), cases))
}

pub(super) fn with_keys(folder: &Path, keys: &[String]) -> Result<Vec<Case>, Failure> {
    let mut cases = all(folder)?;
    cases.retain(|case| keys.contains(&case.key()));
    if cases.len() != keys.len() {
        let message = format!("a case of this run is no longer in `{}`", paths::shown(folder));
        return Err(Failure::new(Status::Error, message, "put it back"));
    }
    Ok(cases)
}
