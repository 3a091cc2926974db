//! What each test is worth as evidence, given its source and its results.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::Suite;
use super::matching::{Doubt, Matches};
use crate::results::{Case, Outcome};

/// How one test ended. Only `Passed` counts as evidence.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum TestResult {
    Passed,
    Failed,
    Errored,
    Skipped,
    NeverRan,
    NoAssertion,
    /// The report does not tell it from a test of the same name.
    Ambiguous,
    /// It passed, but its source was not found, so it is not known to assert anything.
    Unread,
    /// It passed only when it was tried again.
    Flaky,
    /// The runner was told to pass it when it fails.
    ExpectedFailure,
}

/// One test and its result. Journals and evidence records store it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct TestEvidence {
    /// Empty if its source was not found.
    pub test_file: String,
    pub test_name: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    pub result: TestResult,
    /// The runner's own words on a failure or a skip.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// Whether it did not run only because it is meant for another platform or set-up.
    #[serde(default, rename = "conditional", skip_serializing_if = "std::ops::Not::not")]
    pub is_conditional: bool,
}

/// Refers to a test, whether or not its source was found.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum TestRef {
    /// An index into [`Suite::tests`].
    Test(usize),
    /// A result for which no source was found, as an index into the run's cases.
    Case(usize),
    /// A name in the map file that is neither.
    Unknown(String),
}

/// The tests in the source, the results of a run, and which belong together.
#[derive(Clone, Copy)]
pub(crate) struct MatchedTests<'a> {
    pub suite: &'a Suite,
    pub cases: &'a [Case],
    pub matches: &'a Matches,
    /// Whether a passing result counts though its source was not found.
    pub trusts_unread: bool,
}

impl TestEvidence {
    /// Its result in words, with the reason if that is specrev's own.
    pub fn outcome(&self) -> String {
        match self.result {
            TestResult::NoAssertion if !self.message.is_empty() => {
                format!("{}: {}", self.result, self.message)
            }
            TestResult::Skipped if self.is_scenario() && !self.message.is_empty() => {
                format!("is unfinished: {}", self.message)
            }
            _ if self.is_conditional => format!("{} here", self.result),
            result => result.to_string(),
        }
    }

    fn is_scenario(&self) -> bool {
        specrev_core::path::is_feature(&self.test_file)
    }

    pub(crate) fn help(&self) -> &'static str {
        match self.result {
            TestResult::Skipped if self.is_scenario() => {
                "define every step, and let the scenario run"
            }
            TestResult::NoAssertion if self.is_scenario() => "give the scenario steps",
            TestResult::NeverRan if self.is_scenario() => {
                "make the test command run the scenario and report it; godog needs the format `cucumber:FILE`, with that file named in `junit`"
            }
            result => result.help(),
        }
    }

    /// `FILE::GROUP::NAME`.
    pub fn id(&self) -> String {
        let Self { test_file, test_name, .. } = self;
        if test_file.is_empty() { test_name.clone() } else { format!("{test_file}::{test_name}") }
    }
}

impl MatchedTests<'_> {
    /// Every name that the map file or a model may use: `FILE::GROUP::NAME`.
    pub(crate) fn by_id(&self) -> HashMap<String, Vec<TestRef>> {
        let mut all: HashMap<_, Vec<_>> = HashMap::new();
        for test_ref in self.all() {
            all.entry(self.evidence(&test_ref).id()).or_default().push(test_ref);
        }
        all
    }

    /// The tests in the source, and the results that belong to none of them.
    pub(crate) fn all(&self) -> BTreeSet<TestRef> {
        let unread = (0..self.cases.len()).filter(|&case| self.matches.tests[case].is_empty());
        (0..self.suite.tests.len()).map(TestRef::Test).chain(unread.map(TestRef::Case)).collect()
    }

    /// The tests with these IDs. One that the run does not know never ran.
    pub(crate) fn named(&self, ids: &[String]) -> Vec<TestEvidence> {
        let known = self.by_id();
        let refs = |id: &String| {
            known.get(id).cloned().unwrap_or_else(|| vec![TestRef::Unknown(id.clone())])
        };
        self.evidence_of(&ids.iter().flat_map(refs).collect())
    }

    pub(crate) fn failed(&self) -> Vec<TestEvidence> {
        self.with_outcome(|outcome| outcome >= Outcome::Errored)
    }

    pub(crate) fn flaky(&self) -> Vec<TestEvidence> {
        self.with_outcome(|outcome| outcome == Outcome::Flaky)
    }

    fn with_outcome(&self, is_wanted: impl Fn(Outcome) -> bool) -> Vec<TestEvidence> {
        let wanted = (0..self.cases.len()).filter(|&case| is_wanted(self.cases[case].outcome));
        let test_of = |case: usize| match self.matches.tests[case][..] {
            [test] => TestRef::Test(test),
            _ => TestRef::Case(case),
        };
        self.evidence_of(&wanted.map(test_of).collect())
    }

    pub(crate) fn evidence_of(&self, test_refs: &BTreeSet<TestRef>) -> Vec<TestEvidence> {
        test_refs.iter().map(|test_ref| self.evidence(test_ref)).collect()
    }

    fn evidence(&self, test_ref: &TestRef) -> TestEvidence {
        let sourceless = |test_name, (result, message)| TestEvidence {
            test_file: String::new(),
            test_name,
            line: None,
            result,
            message,
            is_conditional: false,
        };
        let test = match *test_ref {
            TestRef::Test(test) => test,
            TestRef::Case(case) => {
                let (case, is_trusted) = (&self.cases[case], self.trusts_unread);
                let if_passed = if is_trusted { TestResult::Passed } else { TestResult::Unread };
                return sourceless(case.label(), result_of(Some(case), if_passed));
            }
            TestRef::Unknown(ref id) => {
                let message = "no test has this name".to_owned();
                return sourceless(id.clone(), (TestResult::NeverRan, message));
            }
        };
        let (suite, found) = (self.suite, &self.matches.cases[test]);
        let cases = || found.iter().map(|&case| &self.cases[case]);
        let is_excused = |case: &&Case| {
            case.outcome == Outcome::Skipped && suite.is_skip_conditional(test, &case.message)
        };
        // A case that is meant for another platform does not undo the test's other cases. A Go test
        // has a passing result of its own even if all its cases were skipped.
        let least_cases = if suite.path(test).ends_with(".go") { 2 } else { 1 };
        let applicable: Vec<&Case> = cases().filter(|case| !is_excused(case)).collect();
        let worst = if applicable.len() >= least_cases {
            applicable.into_iter().max_by_key(|case| case.outcome)
        } else {
            cases().max_by_key(|case| case.outcome)
        };
        let if_passed = self.at_best(test);
        let (result, mut message) = match (self.matches.doubts[test], result_of(worst, if_passed)) {
            (None, judged) => judged,
            (Some(Doubt::AllRan), judged) if judged.0 == if_passed => judged,
            (Some(_), _) => (TestResult::Ambiguous, String::new()),
        };
        if result == TestResult::NoAssertion {
            message = suite.flaw(test).unwrap_or_default().to_owned();
        }
        let is_conditional = match result {
            TestResult::Skipped => worst.as_ref().is_some_and(is_excused),
            TestResult::NeverRan => suite.is_for_another_platform(test),
            _ => false,
        };
        TestEvidence {
            test_file: suite.path(test).to_owned(),
            test_name: suite.tests[test].name.clone(),
            line: Some(suite.location(test).line),
            result,
            message,
            is_conditional,
        }
    }

    /// What a test of the source is worth if the runner passes it.
    pub(crate) fn at_best(&self, test: usize) -> TestResult {
        if self.suite.expects_failure(test) {
            TestResult::ExpectedFailure
        } else if self.suite.tests[test].asserts {
            TestResult::Passed
        } else {
            TestResult::NoAssertion
        }
    }
}

fn result_of(worst: Option<&Case>, if_passed: TestResult) -> (TestResult, String) {
    let Some(case) = worst else { return (TestResult::NeverRan, String::new()) };
    let result = match case.outcome {
        Outcome::Passed => if_passed,
        Outcome::Flaky => TestResult::Flaky,
        Outcome::Skipped => TestResult::Skipped,
        Outcome::ExpectedFailure => TestResult::ExpectedFailure,
        Outcome::Errored => TestResult::Errored,
        Outcome::Failed => TestResult::Failed,
    };
    (result, case.message.clone())
}

impl TestResult {
    fn help(self) -> &'static str {
        match self {
            Self::Passed | Self::Failed | Self::Errored => "make the test pass",
            Self::Skipped => "let the test run, or take its claim away",
            Self::NeverRan => {
                "make the test command run it, give its suite an entry under `[[trace.suites]]`, or take its claim away"
            }
            Self::Flaky => "make the test pass at the first attempt",
            Self::ExpectedFailure => {
                "make the code meet the test, and take away the mark that expects a failure"
            }
            Self::NoAssertion => {
                "assert the outcome; if a function of yours does, name it in `assertions` under `[trace]`"
            }
            Self::Ambiguous => "give the test a name of its own",
            Self::Unread => {
                "give the test a literal name; for a language that is not read, set `trust-unread-tests` under `[trace]`"
            }
        }
    }
}

impl fmt::Display for TestResult {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Passed => "passed",
            Self::Failed => "failed",
            Self::Errored => "ended in an error",
            Self::Skipped => "was skipped",
            Self::NeverRan => "never ran",
            Self::NoAssertion => "asserts nothing",
            Self::Ambiguous => "cannot be told from a test of the same name",
            Self::Unread => "passed, but its source was not found",
            Self::Flaky => "is flaky: it passed only on a retry",
            Self::ExpectedFailure => "is expected to fail",
        })
    }
}
