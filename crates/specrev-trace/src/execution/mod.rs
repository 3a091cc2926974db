//! One run of the test commands, and the reports that this very run wrote.

mod choice;
pub(crate) mod copy;
mod plan;
mod reporting;
pub mod runner;
mod scripts;
pub(crate) mod settings;
pub mod shell;
pub mod tree;
mod watch;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use specrev_project::{Failure, files};

pub(crate) use self::choice::Choice;
pub use self::plan::Plan;
use self::reporting::{Invocation, REPORT_PLACEHOLDER};
use self::scripts::Scripts;
use self::shell::CommandOutput;
use self::watch::{Found, Watch};
use crate::results::{Case, Outcome, Results, without_colour};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Counts {
    pub total: usize,
    pub passed: usize,
    pub failed: usize,
    pub errored: usize,
    pub skipped: usize,
    /// Of those that passed, how many needed a retry.
    #[serde(default)]
    pub flaky: usize,
    pub duration_ms: u64,
}

/// How one run differs from an ordinary one.
#[derive(Debug, Default)]
pub(crate) struct Variation {
    pub choice: Choice,
    pub variables: Vec<(&'static str, OsString)>,
    /// For each suite, if it is shorter than the suite's own.
    pub time_limit: Option<Duration>,
}

/// What all the suites did.
#[derive(Debug, Default)]
pub(crate) struct Execution {
    pub cases: Vec<Case>,
    /// Everything about the run itself that keeps it from passing.
    pub problems: Vec<String>,
    /// Whether every suite ended by itself, and gave whole reports of some tests.
    pub is_complete: bool,
    /// That of the first suite that did not succeed. `None` if that one was stopped.
    pub exit_code: Option<i32>,
    pub has_timed_out: bool,
    pub output: String,
    /// The end of the output of the first suite that had a problem.
    pub tail: String,
    pub counts: Counts,
    pub started_at: Timestamp,
    pub finished_at: Timestamp,
}

impl Plan {
    /// Runs the suites one after another. `paths` are the files of the project at `root`.
    pub(crate) fn execute(
        &self,
        root: &Path,
        paths: &[String],
        variation: &Variation,
    ) -> Result<Execution, Failure> {
        let (started_at, started) = (Timestamp::now(), Instant::now());
        let mut all =
            Execution { exit_code: Some(0), is_complete: true, started_at, ..Execution::default() };
        let has_several = self.suites().len() > 1;
        for suite in self.suites().iter().filter(|suite| variation.choice.reaches(&suite.folder)) {
            let (finished, mut results) = suite.execute_one(root, paths, variation)?;
            let mut problems = suite.problems(&finished, &results);
            if has_several {
                let name = match suite.folder.as_str() {
                    "" => format!("`{}`", suite.command),
                    folder => format!("`{}` in `{folder}`", suite.command),
                };
                problems.iter_mut().for_each(|problem| *problem = format!("{name}: {problem}"));
                all.output += &format!("--- {name} ---\n");
            }
            if all.exit_code == Some(0) {
                all.exit_code = finished.exit_code;
            }
            if all.problems.is_empty() && !problems.is_empty() {
                all.tail = finished.tail();
            }
            all.has_timed_out |= finished.has_timed_out;
            all.is_complete &= finished.exit_code.is_some()
                && results.faults.is_empty()
                && !results.cases.is_empty();
            all.output += &finished.output;
            all.problems.append(&mut problems);
            results.cases.iter_mut().for_each(|case| case.folder.clone_from(&suite.folder));
            all.cases.append(&mut results.cases);
        }
        all.finished_at = Timestamp::now();
        all.counts = Counts::of(&all.cases, started.elapsed());
        let Counts { total, passed, failed, errored, .. } = all.counts;
        if failed + errored > 0 {
            all.problems.push(format!("{} of {total} tests did not pass", failed + errored));
        } else if total > 0 && passed == 0 {
            all.problems.push("no test ran: every one was skipped".to_owned());
        }
        Ok(all)
    }

    fn execute_one(
        &self,
        root: &Path,
        paths: &[String],
        variation: &Variation,
    ) -> Result<(CommandOutput, Results), Failure> {
        let (scratch, place) = (files::scratch_folder()?, root.join(&self.folder));
        let scripts = Scripts::behind(root, &self.folder, &self.command, paths);
        let invocation = Invocation::of(self, &scripts, &place, scratch.path(), &variation.choice)?;
        let mut command = invocation.command(&place);
        command.envs(variation.variables.iter().cloned());
        let Invocation { placeholders, requested, .. } = invocation;

        let named = self.all_reports().into_iter().map(|report| root.join(report));
        let places = named.chain(placeholders.clone()).chain(requested.clone()).collect();
        let mut watch = Watch::before_run(places, scratch.path());
        let limit =
            variation.time_limit.map_or(self.time_limit, |limit| limit.min(self.time_limit));
        let finished = thread::scope(|scope| {
            let (_while_running, run) = mpsc::channel();
            let watch = &mut watch;
            scope.spawn(move || watch.keep_watch(&run));
            shell::run(command, Vec::new(), limit)
        })?;
        let announced =
            if self.names_reports() { Vec::new() } else { reports_in(&finished.output) };
        watch.finish(announced.clone());

        let mut results = Results::default();
        let in_project =
            |file: &Path| file.strip_prefix(root).unwrap_or(file).display().to_string();
        for report in &self.all_reports() {
            let fault = match watch.read(&root.join(report), in_project, &mut results) {
                Found::Nothing => format!("the test command did not write the report `{report}`"),
                Found::Old => {
                    format!("the report `{report}` is refused: it is older than this run")
                }
                Found::Written => continue,
            };
            results.faults.extend(self.reports.contains(report).then_some(fault));
        }
        let is_written = |report: &&PathBuf| {
            watch.read(report, |_| REPORT_PLACEHOLDER.to_owned(), &mut results) == Found::Written
        };
        if placeholders.iter().filter(is_written).count() == 0 && !placeholders.is_empty() {
            results
                .faults
                .push(format!("the test command wrote nothing to `{REPORT_PLACEHOLDER}`"));
        }
        for report in &requested {
            watch.read(report, |_| "of the runner".to_owned(), &mut results);
        }
        for report in &announced {
            watch.read(report, in_project, &mut results);
        }
        // If the user named a report, the output would only repeat its results.
        if !self.names_reports() {
            results.read_output(&finished.output);
        }
        results.compare_with_summaries(&finished.output);
        Ok((finished, results))
    }

    fn problems(&self, finished: &CommandOutput, results: &Results) -> Vec<String> {
        let mut problems: Vec<_> =
            finished.complaint.iter().map(|end| format!("the test command {end}")).collect();
        problems.extend(results.faults.iter().cloned());
        if results.cases.is_empty() && problems.is_empty() {
            let usual = "if it writes JUnit XML, name the file with `--junit`";
            let advice = self.warnings.first().map_or(usual, String::as_str);
            problems.push(format!("no test ran, or the command reported none; {advice}"));
        }
        problems
    }
}

/// The reports that pytest says it wrote. A script may work out their names as it runs.
fn reports_in(output: &str) -> Vec<PathBuf> {
    let output = without_colour(output);
    let lines = output.lines().filter_map(|line| line.strip_prefix('-'));
    let named =
        lines.filter_map(|line| line.trim_matches(['-', ' ']).strip_prefix("generated xml file: "));
    named.map(PathBuf::from).collect()
}

impl Counts {
    fn of(cases: &[Case], duration: Duration) -> Self {
        let count = |outcome| cases.iter().filter(|case| case.outcome == outcome).count();
        Self {
            total: cases.len(),
            passed: count(Outcome::Passed) + count(Outcome::Flaky),
            failed: count(Outcome::Failed),
            errored: count(Outcome::Errored),
            skipped: count(Outcome::Skipped) + count(Outcome::ExpectedFailure),
            flaky: count(Outcome::Flaky),
            duration_ms: duration.as_millis().try_into().unwrap_or(u64::MAX),
        }
    }
}
