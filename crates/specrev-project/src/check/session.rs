//! A project's settings and baseline, read once for many checks.

use std::collections::BTreeSet;
use std::path::Path;

use specrev_core::{Checked, Project, Settings, Spec, check_against};

use super::Options;
use super::baseline::Baseline;
use super::plan::{self, Plan};
use crate::Failure;
use crate::config::ConfigChoice;
use crate::load::{Disk, Filter, Overlay, Target};

/// It remembers the files that it has seen, so make a new one after they change.
pub(crate) struct CheckSession {
    plan: Plan,
    baseline: Baseline,
    filter: Filter,
}

impl CheckSession {
    pub(crate) fn open(root: &Path, config: &ConfigChoice) -> Result<Self, Failure> {
        let options = Options { config: config.clone(), ..Options::default() };
        let plan = plan::plan(root, &[], &options)?;
        Ok(Self {
            baseline: Baseline::open(&plan, &options)?,
            filter: Filter::new(&plan.config)?,
            plan,
        })
    }

    pub(crate) fn disk(&self) -> &Disk {
        &self.plan.disk
    }

    pub(crate) fn settings(&self) -> &Settings {
        &self.plan.settings
    }

    /// Whether `specrev check` at the project's root would take this file.
    pub(crate) fn takes(&self, file: &str, target: &Target) -> bool {
        self.filter.reason_to_skip("", file, target.dialect, &target.path).is_none()
    }

    pub(crate) fn check(&self, spec: &Spec, settings: &Settings) -> Checked {
        let project = Overlay { spec, below: self.disk() };
        let mut checked = check_against(spec, None, &project, settings);
        if !self.baseline.is_empty() {
            let files: BTreeSet<&String> =
                checked.findings.iter().map(|finding| &finding.location.file).collect();
            let sources: Vec<_> = files.iter().filter_map(|file| project.source(file)).collect();
            self.baseline.sift(&mut checked.findings, &sources);
        }
        checked
    }
}
