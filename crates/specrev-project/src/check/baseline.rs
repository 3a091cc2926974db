//! The findings that a project has accepted, so that only new ones are reported.
//!
//! One sorted line for each, `ID RULE FILE`, so that two branches' baselines merge. The ID is the
//! finding's fingerprint. A shorter one is the ID that reports show, and is matched as that.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use specrev_core::{Finding, Project, Rule, Settings, Source, fingerprints, path};

use super::one::SpecResult;
use super::plan::Plan;
use super::{BaselineMode, Options};
use crate::load::Disk;
use crate::{Failure, Status, files, paths};

const FILE: &str = "specrev.baseline";
const HEADER: &str = "# Findings accepted by `specrev check --write-baseline`. Commit this file.";
const VERSION: u64 = 1;

pub(super) struct Baseline {
    path: PathBuf,
    /// Rule and ID, by file.
    files: BTreeMap<String, BTreeSet<(String, String)>>,
}

impl Baseline {
    pub(super) fn open(plan: &Plan, options: &Options) -> Result<Self, Failure> {
        let root = plan.disk.root();
        let configured = plan.config.check.baseline.as_deref().unwrap_or(FILE);
        // A cloned project must not choose a file elsewhere to be written.
        let inside = path::resolve("", configured).filter(|file| {
            let mut folders =
                path::ancestors(file).filter_map(|folder| root.join(folder).canonicalize().ok());
            !configured.starts_with('/') && folders.all(|folder| folder.starts_with(root))
        });
        let inside = inside.ok_or_else(|| {
            let message = format!("the baseline `{configured}` is outside the project");
            Failure::new(
                Status::Error,
                message,
                "in specrev.toml, give a path below the project's root",
            )
        })?;
        let named = options
            .baseline_file
            .as_ref()
            .map(|file| std::path::absolute(file).unwrap_or(file.clone()));
        let mut baseline = Self {
            path: named.clone().unwrap_or_else(|| root.join(&inside)),
            files: BTreeMap::new(),
        };
        let is_required = named.is_some() && options.baseline == BaselineMode::Read;
        if options.baseline != BaselineMode::Ignore && (is_required || baseline.path.exists()) {
            match named {
                Some(path) => baseline.parse(&files::read_text(&path)?)?,
                None => baseline.parse(files::read(root, &inside)?.text())?,
            }
        }
        Ok(baseline)
    }

    fn parse(&mut self, text: &str) -> Result<(), Failure> {
        let invalid = |cause: &str| {
            let message =
                format!("cannot use the baseline `{}`: {cause}", paths::shown(&self.path));
            Failure::new(
                Status::Error,
                message,
                "correct it, or remove it and run with `--write-baseline`",
            )
        };
        let mut lines = (1..)
            .zip(text.lines())
            .filter(|(_, line)| !line.trim().is_empty() && !line.starts_with('#'));
        if let Some((_, first)) = lines.next() {
            let version =
                first.trim().strip_prefix("version ").and_then(|number| number.parse().ok());
            let name = format!("the baseline `{}`", paths::shown(&self.path));
            crate::store::version::refuse_later(name, version, VERSION)?;
            if version != Some(VERSION) {
                return Err(invalid(&format!("it does not start with `version {VERSION}`")));
            }
        }
        for (number, line) in lines {
            match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
                [id, rule, file] if id.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
                    self.files
                        .entry(file.to_owned())
                        .or_default()
                        .insert((rule.to_owned(), id.to_owned()));
                }
                _ => return Err(invalid(&format!("line {number} is not `ID RULE FILE`"))),
            }
        }
        Ok(())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.files.is_empty()
    }

    /// Drops those of one spec's findings that it accepts, and counts them. `sources` are the files
    /// that the findings point into.
    pub(super) fn sift<'a>(
        &self,
        findings: &mut Vec<Finding>,
        sources: impl IntoIterator<Item = &'a Source>,
    ) -> usize {
        let entries = |finding: &Finding| self.files.get(&name(&finding.location.file));
        if findings.iter().all(|finding| entries(finding).is_none()) {
            return 0;
        }
        let mut fingerprints = fingerprints(findings, sources).into_iter();
        let is_accepted = |finding: &mut Finding| {
            let mut ids = fingerprints.next().into_iter().chain([finding.id.clone()]);
            entries(finding)
                .is_some_and(|entries| ids.any(|id| entries.contains(&(finding.rule.clone(), id))))
        };
        findings.extract_if(.., is_accepted).count()
    }

    /// Entries for files and rules that this run did not cover are kept.
    pub(super) fn replace(&mut self, outcomes: &[SpecResult], settings: &Settings) {
        for file in outcomes.iter().flat_map(|outcome| &outcome.files) {
            let was_not_run =
                |rule: &str| Rule::named(rule).is_some_and(|rule| !settings.is_enabled(rule));
            self.files.entry(name(file)).or_default().retain(|(rule, _)| was_not_run(rule));
        }
        for SpecResult { findings, sources, .. } in outcomes {
            for (finding, id) in findings.iter().zip(fingerprints(findings, sources)) {
                let entries = self.files.entry(name(&finding.location.file)).or_default();
                // A record beside a spec is not among the files that were cleared above.
                entries.remove(&(finding.rule.clone(), finding.id.clone()));
                entries.insert((finding.rule.clone(), id));
            }
        }
    }

    /// Returns the path to show.
    pub(super) fn save(&self, disk: &Disk) -> Result<String, Failure> {
        let mut text = format!("{HEADER}\nversion {VERSION}\n");
        for (file, entries) in self.files.iter().filter(|(file, _)| disk.exists(file)) {
            text.extend(entries.iter().map(|(rule, id)| format!("{id} {rule} {file}\n")));
        }
        files::write(&self.path, text.as_bytes())?;
        Ok(paths::shown(&self.path))
    }
}

/// A line break in a file's name must not break the format.
fn name(file: &str) -> String {
    file.replace(['\n', '\r'], " ")
}
