//! Tries mutants, one at a time, in a copy of the work tree.

use std::collections::HashMap;
use std::fs;
use std::path::Path;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use regex::Regex;
use specrev_project::config::TraceTable;
use specrev_project::snapshot::diff;
use specrev_project::{Failure, Status, pattern};

use super::mutant::text_of;
use super::{Mutant, Trial, TrialOutcome};
use crate::execution::copy::ProjectCopy;
use crate::execution::{Choice, Execution, Plan, Variation, tree};
use crate::suite::evidence::{MatchedTests, TestEvidence, TestResult};
use crate::suite::{Suite, has_syntax_error};

/// A mutant may take this many times as long as the unchanged code did, and [`GRACE`] more.
const SLOWDOWN: u32 = 3;
const GRACE: Duration = Duration::from_secs(20);

pub struct Lab<'a> {
    plan: &'a Plan,
    copy: ProjectCopy,
    paths: Vec<String>,
    suite: Suite,
    trusts_unread: bool,
    /// How each list of tests passes without a mutant, or why it does not.
    controls: HashMap<Vec<String>, Result<Control, String>>,
}

#[derive(Clone, Copy)]
struct Control {
    /// Whether the runners can be asked for these tests alone.
    is_narrow: bool,
    time: Duration,
}

impl<'a> Lab<'a> {
    pub fn new(root: &Path, plan: &'a Plan, settings: &TraceTable) -> Result<Self, Failure> {
        let (copy, paths) = (ProjectCopy::of_work_tree(root)?, tree::paths(root, &[])?);
        copy.borrow_packages(root, &paths);
        let suite = Suite::read(&copy.root, &paths, &settings.assertions);
        let trusts_unread = settings.trust_unread_tests;
        Ok(Self { plan, copy, paths, suite, trusts_unread, controls: HashMap::new() })
    }

    /// Runs the tests with these IDs on the mutant.
    pub fn try_mutant(&mut self, mutant: &Mutant, tests: &[String]) -> Result<Trial, Failure> {
        let (started, file) = (Instant::now(), &mutant.file);
        let changed = |why| Failure::new(Status::SpecChanged, why, "start a new run");
        if !mutant.still_applies(&self.copy.root) {
            return Err(changed(format!("`{file}` has changed since its mutant was made")));
        }
        let before = text_of(&self.copy.root, file).map_err(changed)?;
        let span = mutant.span_in(&before).map_err(changed)?;
        let after = [&before[..span.start], &mutant.new, &before[span.end..]].concat();
        let (outcome, note) = if has_syntax_error(file, &after) && !has_syntax_error(file, &before)
        {
            (TrialOutcome::NotBuilt, "it has a syntax error".to_owned())
        } else {
            match self.control(tests)? {
                Ok(control) => self.run_on(file, &after, tests, control)?,
                Err(why) => (TrialOutcome::NotTried, why),
            }
        };
        Ok(Trial {
            file: file.clone(),
            line: before[..span.start].matches('\n').count() + 1,
            diff: diff::hunks(&before, &after, 2),
            outcome,
            note,
            duration_ms: started.elapsed().as_millis().try_into().unwrap_or(u64::MAX),
        })
    }

    /// A failure under a mutant shows something only if the same run passes without it.
    fn control(&mut self, tests: &[String]) -> Result<Result<Control, String>, Failure> {
        if let Some(known) = self.controls.get(tests) {
            return Ok(known.clone());
        }
        let mut found = Err(String::new());
        for is_narrow in [true, false] {
            let started = Instant::now();
            let (execution, results) = self.run(tests, is_narrow, None)?;
            let Some(faulty) = results.iter().find(|test| test.result != TestResult::Passed) else {
                found = Ok(Control { is_narrow, time: started.elapsed() });
                break;
            };
            let cause =
                [&faulty.message].into_iter().chain(&execution.problems).find(|it| !it.is_empty());
            let cause = cause.map(|cause| format!(" ({cause})")).unwrap_or_default();
            let (name, result) = (&faulty.test_name, faulty.result);
            found = Err(format!(
                "in a copy of the project, `{name}` {result} without any mutant{cause}"
            ));
        }
        self.controls.insert(tests.to_vec(), found.clone());
        Ok(found)
    }

    fn run_on(
        &self,
        file: &str,
        text: &str,
        tests: &[String],
        control: Control,
    ) -> Result<(TrialOutcome, String), Failure> {
        /// How the languages without a compiler say that code does not build.
        static UNBUILT: LazyLock<Regex> = LazyLock::new(|| {
            pattern(
                r"^(failed on setup with .)?(Syntax|Indentation|Import|ModuleNotFound|Name|Reference)Error\b",
            )
        });
        let place = self.copy.root.join(file);
        let original = fs::read(&place).map_err(|error| Failure::io("read", &place, &error))?;
        fs::write(&place, text).map_err(|error| Failure::io("write", &place, &error))?;
        let ran = self.run(tests, control.is_narrow, Some(control.time * SLOWDOWN + GRACE));
        fs::write(&place, original).map_err(|error| Failure::io("restore", &place, &error))?;
        let (execution, results) = ran?;

        let has_failed =
            |test: &&TestEvidence| matches!(test.result, TestResult::Failed | TestResult::Errored);
        let failed: Vec<_> = results.iter().filter(has_failed).collect();
        // A test that the mutant only causes to be skipped has not noticed it.
        let has_let_pass = |test: &TestEvidence| {
            matches!(test.result, TestResult::Passed | TestResult::Flaky | TestResult::Skipped)
        };
        Ok(if let Some(test) = failed.iter().find(|test| !UNBUILT.is_match(&test.message)) {
            (TrialOutcome::Killed, format!("`{}` {}", test.test_name, test.result))
        } else if results.iter().all(has_let_pass) {
            (TrialOutcome::Survived, String::new())
        } else if execution.has_timed_out {
            (TrialOutcome::TimedOut, "the tests did not end in time".to_owned())
        } else {
            let message = failed.first().map(|test| test.message.clone());
            (
                TrialOutcome::NotBuilt,
                message.unwrap_or_else(|| "the tests did not build or load".to_owned()),
            )
        })
    }

    /// There is a result for each of `ids`.
    fn run(
        &self,
        ids: &[String],
        is_narrow: bool,
        time_limit: Option<Duration>,
    ) -> Result<(Execution, Vec<TestEvidence>), Failure> {
        let Self { suite, copy, paths, plan, trusts_unread, .. } = self;
        let id_of = |test: usize| format!("{}::{}", suite.path(test), suite.tests[test].name);
        let chosen = (0..suite.tests.len()).filter(|&test| is_narrow && ids.contains(&id_of(test)));
        let variation = Variation {
            choice: Choice::of(suite, chosen),
            variables: copy.variables(plan, paths),
            time_limit,
        };
        let execution = plan.execute(&copy.root, paths, &variation)?;
        let (cases, trusts_unread) = (&execution.cases, *trusts_unread);
        let tests = MatchedTests {
            suite,
            cases,
            matches: &suite.matches(&copy.root, cases),
            trusts_unread,
        };
        let results = tests.named(ids);
        Ok((execution, results))
    }
}
