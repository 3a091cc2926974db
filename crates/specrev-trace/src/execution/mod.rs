//! One run of the test command, and the reports that this very run wrote.

pub mod runner;
pub(crate) mod settings;
pub mod shell;
pub mod tree;

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use specrev_core::encoding;
use specrev_project::config::TraceTable;
use specrev_project::{Failure, files, outbound};

use self::runner::REPORT_PLACEHOLDER;
use self::shell::CommandOutput;
use crate::results::{Outcome, Results};

const DEFAULT_TIME_LIMIT: Duration = Duration::from_secs(30 * 60);
const REPORT_LIMIT_BYTES: u64 = 256 << 20;

/// How the tests are run. Journals store it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Plan {
    pub command: String,
    /// Reports that must be written.
    pub reports: Vec<String>,
    /// Folders in which the runner may write reports.
    pub usual_reports: Vec<String>,
    pub time_limit: Duration,
    /// Says why this command was chosen, if the user named none.
    pub announcement: Option<String>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub errored: usize,
    pub skipped: usize,
    pub duration_ms: u64,
}

#[derive(Debug)]
pub(crate) struct Execution {
    pub command: CommandOutput,
    pub results: Results,
    pub counts: Counts,
    pub started_at: Timestamp,
    pub finished_at: Timestamp,
}

impl Plan {
    pub(crate) fn new(command: String, settings: &TraceTable, paths: &[String]) -> Self {
        outbound::remember(&command);
        let has_reports = !settings.junit.is_empty() || command.contains(REPORT_PLACEHOLDER);
        Self {
            usual_reports: if has_reports {
                Vec::new()
            } else {
                runner::usual_reports(&command, paths)
            },
            reports: settings.junit.clone(),
            time_limit: settings.timeout_seconds.map_or(DEFAULT_TIME_LIMIT, Duration::from_secs),
            announcement: None,
            command,
        }
    }

    pub fn all_reports(&self) -> Vec<String> {
        [&self.reports[..], &self.usual_reports].concat()
    }

    /// `adjust` may change the command's environment.
    pub(crate) fn execute(
        &self,
        root: &Path,
        adjust: impl FnOnce(&mut std::process::Command),
    ) -> Result<Execution, Failure> {
        let scratch = files::scratch_folder()?;
        let invocation =
            runner::invocation(root, &self.command, !self.reports.is_empty(), scratch.path())?;
        let mut command = shell::command(root, &invocation.script);
        for (name, addition) in &invocation.additions {
            let earlier = std::env::var(name).unwrap_or_default();
            command.env(name, format!("{earlier} {addition}").trim_start());
        }
        adjust(&mut command);

        let reports = self.all_reports();
        let earlier: HashMap<_, _> =
            reports.iter().flat_map(|report| stamped(&root.join(report))).collect();
        // File systems round times down, some by two seconds.
        let not_before = SystemTime::now() - Duration::from_secs(2);
        let (started_at, started) = (Timestamp::now(), Instant::now());
        let finished = shell::run(command, Vec::new(), self.time_limit)?;
        let (finished_at, duration) = (Timestamp::now(), started.elapsed());

        let mut results = Results::default();
        for report in &reports {
            let found = stamped(&root.join(report));
            let is_new = |(file, time): &&(PathBuf, SystemTime)| {
                earlier.get(file) != Some(time) && *time >= not_before
            };
            let new: Vec<_> = found.iter().filter(is_new).collect();
            for (file, _) in &new {
                let name = file.strip_prefix(root).unwrap_or(file).display().to_string();
                read(file, &name, &mut results);
            }
            if new.is_empty() && self.reports.contains(report) {
                results.faults.push(if found.is_empty() {
                    format!("the test command did not write the report `{report}`")
                } else {
                    format!("the report `{report}` is refused: it is older than this run")
                });
            }
        }
        let own_report = scratch.path().join("report");
        if invocation.writes_report && own_report.exists() {
            read(&own_report, REPORT_PLACEHOLDER, &mut results);
        } else if self.command.contains(REPORT_PLACEHOLDER) {
            let fault = format!("the test command wrote nothing to `{REPORT_PLACEHOLDER}`");
            results.faults.push(fault);
        }
        // If the user named a report, the output would only repeat its results.
        if self.reports.is_empty() && !self.command.contains(REPORT_PLACEHOLDER) {
            results.read_output(&finished.output);
        }
        let counts = Counts::of(&results, duration);
        Ok(Execution { command: finished, results, counts, started_at, finished_at })
    }
}

impl Counts {
    fn of(results: &Results, duration: Duration) -> Self {
        let count = |outcome| results.cases.iter().filter(|case| case.outcome == outcome).count();
        Self {
            total: results.cases.len(),
            passed: count(Outcome::Passed),
            failed: count(Outcome::Failed),
            errored: count(Outcome::Errored),
            skipped: count(Outcome::Skipped),
            duration_ms: duration.as_millis().try_into().unwrap_or(u64::MAX),
        }
    }
}

impl Execution {
    /// Everything about the run itself that keeps it from passing.
    pub(crate) fn problems(&self) -> Vec<String> {
        let Counts { total, passed, failed, errored, .. } = self.counts;
        let mut problems = Vec::new();
        problems.extend(self.command.complaint.iter().map(|end| format!("the test command {end}")));
        problems.extend(self.results.faults.iter().cloned());
        if failed + errored > 0 {
            problems.push(format!("{} of {total} tests did not pass", failed + errored));
        } else if total > 0 && passed == 0 {
            problems.push("no test ran: every one was skipped".to_owned());
        } else if total == 0 && problems.is_empty() {
            problems.push(
                "no test ran, or the command reported none; if it writes JUnit XML, name the file with `--junit`"
                    .to_owned(),
            );
        }
        problems
    }
}

/// The file, or the XML files in the folder, with the times at which they were written.
fn stamped(report: &Path) -> Vec<(PathBuf, SystemTime)> {
    let mut files: Vec<PathBuf> = match fs::read_dir(report) {
        Ok(entries) => {
            let paths = entries.flatten().map(|entry| entry.path());
            paths.filter(|file| tree::is_xml(&file.to_string_lossy())).collect()
        }
        Err(_) => vec![report.to_owned()],
    };
    files.sort();
    let stamp = |file: PathBuf| {
        let metadata = fs::metadata(&file).ok().filter(fs::Metadata::is_file)?;
        Some((file, metadata.modified().ok()?))
    };
    files.into_iter().filter_map(stamp).collect()
}

fn read(file: &Path, name: &str, results: &mut Results) {
    let refused = |reason: String| format!("the report `{name}` is refused: {reason}");
    if fs::metadata(file).is_ok_and(|metadata| metadata.len() > REPORT_LIMIT_BYTES) {
        return results.faults.push(refused(format!("it is over {} MB", REPORT_LIMIT_BYTES >> 20)));
    }
    match fs::read(file) {
        Ok(bytes) => results.read_report(name, &encoding::lossy(&bytes)),
        Err(error) => results.faults.push(refused(error.to_string())),
    }
}
