//! From the command line's paths to the specs to check, project by project.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use specrev_core::Settings;

use super::{Options, Skipped};
use crate::Failure;
use crate::config::Config;
use crate::load::{self, Disk, Filter, Target};
use crate::snapshot::Change;

/// One project's share of a run.
pub(super) struct Plan {
    pub disk: Disk,
    pub config: Config,
    pub settings: Settings,
    pub jobs: Vec<SpecToCheck>,
    pub skipped: Vec<Skipped>,
    /// The folders that could not be searched.
    pub errors: Vec<Failure>,
    /// What `--changed` and `--base` name.
    pub changed: Option<Change>,
    pub base: Option<Change>,
}

pub(super) struct SpecToCheck {
    pub target: Target,
    /// The files to report on. The spec's others are only context.
    pub focus: BTreeSet<String>,
}

/// Also returns why each path that leads nowhere does so.
pub(super) fn make(options: &Options) -> Result<(Vec<Plan>, Vec<Failure>), Failure> {
    let mut errors = Vec::new();
    let mut projects: BTreeMap<PathBuf, Vec<String>> = BTreeMap::new();
    let located: Vec<_> = match &options.input {
        Some((name, _)) => vec![Ok(load::locate_unsaved(name))],
        None => options.paths.iter().map(|path| load::locate(path)).collect(),
    };
    for place in located {
        match place {
            Ok((root, path)) => projects.entry(root).or_default().push(path),
            Err(failure) => errors.push(failure),
        }
    }
    let plans = projects.iter().map(|(root, paths)| plan(root, paths, options));
    Ok((plans.collect::<Result<_, _>>()?, errors))
}

pub(super) fn plan(root: &Path, paths: &[String], options: &Options) -> Result<Plan, Failure> {
    let (disk, config) = (Disk::new(root), Config::load(root, &options.config)?);
    let filter = Filter::new(&config)?;
    let mut jobs: BTreeMap<String, SpecToCheck> = BTreeMap::new();
    let mut skipped = Vec::new();
    let mut errors = Vec::new();
    for path in paths {
        let mut found = Vec::new();
        if options.input.is_none() && root.join(path).is_dir() {
            let search = load::search(&disk, path, options.dialect, &filter);
            skipped.extend(search.skipped);
            errors.extend(search.failures);
            for target in search.targets {
                let mut files = target.files.clone();
                if target.dialect.has_loose_parts() {
                    files.retain(|file| specrev_core::path::below(file, path).is_some());
                }
                found.push((files, target.whole(&disk, path, options.dialect)));
            }
        } else {
            let target = load::target_of(&disk, path, options.dialect);
            if options.force_exclude
                && let Some(reason) = filter.reason_to_skip("", path, target.dialect, &target.path)
            {
                skipped.push((path.clone(), reason));
            } else {
                found.push((vec![path.clone()], target));
            }
        }
        for (files, target) in found {
            // Two parts of one spec that are each named are checked together.
            let last = target.files.last().filter(|_| target.dialect.has_loose_parts());
            let job = jobs
                .entry(last.unwrap_or(&target.path).clone())
                .or_insert_with(|| SpecToCheck { target, focus: BTreeSet::new() });
            job.focus.extend(files);
        }
    }
    let skipped = skipped.into_iter().map(|(file, reason)| Skipped { file, reason }).collect();
    let since = |revision: &Option<String>| {
        revision.as_ref().map(|revision| Change::of_branch(root, revision)).transpose()
    };
    let (changed, base) = (since(&options.changed)?, since(&options.base)?);
    let settings = settings(&config, options);
    let jobs = jobs.into_values().collect();
    Ok(Plan { disk, config, settings, jobs, skipped, errors, changed, base })
}

/// A rule that the command line selects runs even if the configuration ignores it.
fn settings(config: &Config, options: &Options) -> Settings {
    let mut settings = config.settings();
    if let Some(select) = &options.select {
        settings.select = Some(select.clone());
        settings.extend_select.clear();
        settings.ignore.clear();
    }
    settings.ignore.retain(|rule| !options.extend_select.contains(rule));
    settings.extend_select.extend_from_slice(&options.extend_select);
    settings.ignore.extend_from_slice(&options.ignore);
    settings
}
