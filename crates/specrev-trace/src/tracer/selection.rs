//! From what the user typed to the specs that are traced together.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use specrev_core::{Dialect, path};
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::load::{self, Disk, Target};
use specrev_project::store::lockfile::Lockfile;
use specrev_project::{Failure, Status};

use super::{Tracer, criteria_of};
use crate::criteria::archive::ArchivedDelta;
use crate::criteria::pins::Pins;
use crate::execution::settings::Flags;
use crate::execution::tree;

/// At least one spec, all of one project. Journals store it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Selection {
    /// The first.
    pub target: Target,
    #[serde(default)]
    others: Vec<Target>,
    /// The documents that a search of a folder found, and that have no criteria.
    #[serde(default)]
    pub without_criteria: Vec<String>,
    /// The folders that were named, as paths in the project.
    #[serde(default)]
    folders: Vec<String>,
}

impl Selection {
    /// Each of `paths` is a spec or a folder of specs. With none, it is the evident spec below the
    /// current folder, or all of them if none is evident.
    pub fn of(
        paths: &[PathBuf],
        dialect: Option<Dialect>,
        choice: &ConfigChoice,
        flags: &Flags,
    ) -> Result<Self, Failure> {
        let arguments: Vec<Option<&Path>> = if paths.is_empty() {
            vec![None]
        } else {
            paths.iter().map(|it| Some(&**it)).collect()
        };
        let (mut targets, mut without_criteria) = (Vec::<Target>::new(), Vec::new());
        let named_folders = paths.iter().filter(|path| path.is_dir());
        let mut folders: Vec<_> =
            named_folders.filter_map(|it| Some(load::locate(it).ok()?.1)).collect();
        for argument in arguments {
            let found = match load::resolve(argument, dialect) {
                Ok(target) => vec![target],
                Err(failure) => {
                    let folder = argument.unwrap_or(Path::new("."));
                    let found = if folder.is_dir() {
                        search(folder, dialect, choice, flags)?
                    } else {
                        Vec::new()
                    };
                    if found.is_empty() {
                        return Err(failure);
                    }
                    folders.push(load::locate(folder)?.1);
                    let (with, without): (Vec<_>, Vec<_>) = found.into_iter().partition(|it| it.1);
                    without_criteria.extend(without.into_iter().map(|(target, _)| target.path));
                    with.into_iter().map(|(target, _)| target).collect()
                }
            };
            for target in found {
                if targets.first().is_some_and(|first| first.root != target.root) {
                    let message = format!("`{}` is in another project", target.shown(&target.path));
                    return Err(Failure::new(
                        Status::ResolveFailed,
                        message,
                        "trace each project by itself",
                    ));
                } else if targets.iter().all(|earlier| earlier.path != target.path) {
                    targets.push(target);
                }
            }
        }
        if targets.is_empty() {
            let message = format!(
                "none of the {} documents there has acceptance criteria",
                without_criteria.len()
            );
            let help = "list them under a heading `Acceptance criteria`, or name an ID family with `--family`";
            return Err(Failure::new(Status::Fail, message, help));
        }
        without_criteria.retain(|path| targets.iter().all(|target| target.path != *path));
        Ok(Self { target: targets.remove(0), others: targets, without_criteria, folders })
    }

    /// They are all in the project of the first, even if that has moved.
    pub fn targets(&self) -> Vec<Target> {
        let moved = |other: &Target| Target { root: self.target.root.clone(), ..other.clone() };
        std::iter::once(self.target.clone()).chain(self.others.iter().map(moved)).collect()
    }

    pub fn load(&self, choice: &ConfigChoice, flags: &Flags) -> Result<Vec<Tracer>, Failure> {
        load_all(self.targets(), &Config::load(&self.target.root, choice)?, flags)
    }

    /// A problem for each spec in the named folders that has pins and is gone. With `accept`, its
    /// pins are dropped instead.
    pub(crate) fn deleted_specs(
        &self,
        tracers: &[Tracer],
        accept: bool,
    ) -> Result<Vec<String>, Failure> {
        let (root, mut problems) = (&self.target.root, Vec::new());
        let lock = Lockfile::read(root)?;
        let is_gone = |spec: &&str| {
            self.folders.iter().any(|folder| path::is_within(spec, folder))
                && !root.join(spec).exists()
        };
        let gone: Vec<&str> = Pins::specs(&lock).filter(is_gone).collect();
        if gone.is_empty() {
            return Ok(problems);
        }
        let deltas = ArchivedDelta::all(root, &tree::paths(root, &[])?);
        let hashes = criteria_of(tracers).map(|(_, criterion)| criterion.hash.as_str()).collect();
        for spec in gone.into_iter().filter(|spec| deltas.iter().all(|it| it.change != *spec)) {
            if accept {
                Pins::drop_all(root, spec)?;
            } else if !Pins::read(&lock, spec, &[])?.are_all_among(&hashes) {
                problems.push(format!(
                    "`{}` has pinned criteria, and is gone; put it back, or trace its folder with `--accept`",
                    self.target.shown(spec)
                ));
            }
        }
        Ok(problems)
    }

    /// Says which spec was taken, if the user named none.
    pub fn notice(&self) -> Option<String> {
        chosen_spec_notice(&self.target)
    }
}

/// Says which spec was taken, if the user named none.
pub fn chosen_spec_notice(target: &Target) -> Option<String> {
    (target.chosen != load::Chosen::Named).then(|| format!("Using {}", target.introduced()))
}

fn load_all(targets: Vec<Target>, config: &Config, flags: &Flags) -> Result<Vec<Tracer>, Failure> {
    let load = |target: Target| {
        let spec = target.load(config)?;
        Ok(Tracer::of(target, config.clone(), flags, spec))
    };
    targets.into_par_iter().map(load).collect()
}

/// The specs in a folder, each with whether it has anything to trace.
fn search(
    folder: &Path,
    dialect: Option<Dialect>,
    choice: &ConfigChoice,
    flags: &Flags,
) -> Result<Vec<(Target, bool)>, Failure> {
    let (root, folder) = load::locate(folder)?;
    let (disk, config) = (Disk::new(&root), Config::load(&root, choice)?);
    let targets = load::whole_specs(&disk, &folder, dialect, &config)?;
    let lock = Lockfile::read(&root)?;
    let judged = |tracer: Tracer| {
        // A spec that has lost all its pinned criteria, or was not read, must not drop out unnoticed.
        let has_pins = !Pins::read(&lock, &tracer.target.path, &[])?.is_empty();
        Ok((tracer.target, has_pins || !tracer.criteria.is_empty() || !tracer.unread.is_empty()))
    };
    load_all(targets, &config, flags)?.into_iter().map(judged).collect()
}
