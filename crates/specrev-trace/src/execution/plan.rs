//! Which commands run the tests, where, and what is known of them beforehand.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use specrev_core::path;
use specrev_project::config::{SuiteTable, TraceTable};
use specrev_project::{Failure, Status, outbound};

use super::reporting::{self, REPORT_PLACEHOLDER};
use super::scripts::Scripts;
use super::{runner, shell, tree};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30 * 60);

/// How the tests are run. Journals store it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    /// With several suites, or one in a folder, this is how a shell would run them all.
    pub command: String,
    /// Reports that must be written.
    pub reports: Vec<String>,
    /// Folders in which the runner may write reports.
    pub usual_reports: Vec<String>,
    pub time_limit: Duration,
    /// Says why this command was chosen, if the user named none.
    pub announcement: Option<String>,
    /// Why results may not be readable, and what to set.
    #[serde(default)]
    pub warnings: Vec<String>,
    /// Where one of `suites` runs.
    #[serde(default)]
    pub folder: String,
    /// Empty if `command` is the only one, and runs at the root.
    #[serde(default)]
    suites: Vec<Plan>,
}

impl Plan {
    pub(crate) fn of(root: &Path, settings: &TraceTable) -> Result<Self, Failure> {
        let paths = tree::paths(root, &[])?;
        let at_root = |command: &str| SuiteTable {
            command: command.to_owned(),
            junit: settings.junit.clone(),
            ..SuiteTable::default()
        };
        let (suites, announcement) = match &settings.test_command {
            Some(command) => (vec![at_root(command)], None),
            None if !settings.suites.is_empty() && !settings.junit.is_empty() => {
                let message = "`--junit` does not say which suite writes the report";
                let help = "set `junit` in that suite's entry, or pass `--test-command` too";
                return Err(Failure::new(Status::Error, message, help));
            }
            None if !settings.suites.is_empty() => (settings.suites.clone(), None),
            None => {
                let (found, announcement) = runner::obvious(root, &paths)?;
                let up = "../".repeat(path::ancestors(&found.folder).count());
                let from_there =
                    |report: &String| Path::new(&up).join(report).display().to_string();
                let suite =
                    SuiteTable { junit: settings.junit.iter().map(from_there).collect(), ..found };
                (vec![suite], Some(announcement))
            }
        };
        let plan = |suite| Self::of_suite(root, suite, settings, &paths);
        let mut suites = suites.iter().map(plan).collect::<Result<Vec<_>, _>>()?;
        if matches!(&suites[..], [only] if only.folder.is_empty()) {
            return Ok(Self { announcement, ..suites.remove(0) });
        }
        let all =
            |field: fn(&Self) -> &Vec<String>| suites.iter().flat_map(field).cloned().collect();
        let step = |suite: &Self| format!("({})", shell::in_folder(&suite.folder, &suite.command));
        Ok(Self {
            command: suites.iter().map(step).collect::<Vec<_>>().join("; "),
            reports: all(|suite| &suite.reports),
            usual_reports: all(|suite| &suite.usual_reports),
            warnings: all(|suite| &suite.warnings),
            time_limit: DEFAULT_TIME_LIMIT,
            announcement,
            folder: String::new(),
            suites,
        })
    }

    fn of_suite(
        root: &Path,
        suite: &SuiteTable,
        settings: &TraceTable,
        paths: &[String],
    ) -> Result<Self, Failure> {
        let SuiteTable { command, junit, .. } = suite;
        outbound::remember(command);
        let folder = suite.folder_in_project().filter(|folder| root.join(folder).is_dir());
        let folder = folder.ok_or_else(|| {
            let message =
                format!("a suite is to run in `{}`, and there is no such folder", suite.folder);
            Failure::new(
                Status::PreconditionFailed,
                message,
                "correct its `folder` under `[[trace.suites]]`",
            )
        })?;
        let in_project = |report: &String| match path::resolve(&folder, report) {
            Some(inside) if !Path::new(report).is_absolute() => inside,
            _ => root.join(&folder).join(report).display().to_string(),
        };
        let seconds = suite.timeout_seconds.or(settings.timeout_seconds);
        let mut plan = Self {
            command: command.clone(),
            reports: junit.iter().map(in_project).collect(),
            time_limit: seconds.map_or(DEFAULT_TIME_LIMIT, Duration::from_secs),
            folder: folder.clone(),
            ..Self::default()
        };
        if !plan.names_reports() {
            let scripts = Scripts::behind(root, &folder, command, paths);
            plan.usual_reports = reporting::usual_reports(&scripts, &folder, paths);
            plan.warnings.extend(reporting::warning(command, &scripts));
        }
        Ok(plan)
    }

    /// Each has one command.
    pub fn suites(&self) -> &[Self] {
        if self.suites.is_empty() { std::slice::from_ref(self) } else { &self.suites }
    }

    pub fn all_reports(&self) -> Vec<String> {
        [&self.reports[..], &self.usual_reports].concat()
    }

    /// The recipes and shell scripts through which the commands run the tests.
    pub fn script_files(&self, root: &Path, paths: &[String]) -> Vec<String> {
        let behind =
            |suite: &Self| Scripts::behind(root, &suite.folder, &suite.command, paths).files;
        self.suites().iter().flat_map(behind).collect()
    }

    /// Those, and the scripts of packages, each with its text, under the words that name it.
    pub fn scripts(&self, root: &Path, paths: &[String]) -> BTreeMap<String, String> {
        let behind =
            |suite: &Self| Scripts::behind(root, &suite.folder, &suite.command, paths).named;
        self.suites().iter().flat_map(behind).collect()
    }

    /// What the user is told before the tests start.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let warnings = self.warnings.iter().map(|warning| format!("Warning: {warning}"));
        self.announcement.iter().cloned().chain(warnings)
    }

    /// Whether the user has arranged for the reports.
    pub(super) fn names_reports(&self) -> bool {
        !self.reports.is_empty() || self.command.contains(REPORT_PLACEHOLDER)
    }
}
