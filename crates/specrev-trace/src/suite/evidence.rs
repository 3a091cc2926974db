//! What each test is worth as evidence, given its source and its results.

use std::collections::{BTreeSet, HashMap};
use std::fmt;

use serde::{Deserialize, Serialize};

use super::matching::{Doubt, Matches};
use super::{Suite, Test};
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

    pub(crate) fn failed(&self) -> Vec<TestEvidence> {
        let failed =
            (0..self.cases.len()).filter(|&case| self.cases[case].outcome > Outcome::Skipped);
        let test_of = |case: usize| match self.matches.tests[case][..] {
            [test] => TestRef::Test(test),
            _ => TestRef::Case(case),
        };
        self.evidence_of(&failed.map(test_of).collect())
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
        let cases = self.matches.cases[test].iter().map(|&case| &self.cases[case]);
        let worst = cases.max_by_key(|case| case.outcome);
        let Test { asserts, name, .. } = &self.suite.tests[test];
        let if_passed = if *asserts { TestResult::Passed } else { TestResult::NoAssertion };
        let (result, message) = match (self.matches.doubts[test], result_of(worst, if_passed)) {
            (None, judged) => judged,
            (Some(Doubt::AllRan), judged) if judged.0 == if_passed => judged,
            (Some(_), _) => (TestResult::Ambiguous, String::new()),
        };
        TestEvidence {
            test_file: self.suite.path(test).to_owned(),
            test_name: name.clone(),
            line: Some(self.suite.location(test).line),
            result,
            message,
        }
    }
}

fn result_of(worst: Option<&Case>, if_passed: TestResult) -> (TestResult, String) {
    let Some(case) = worst else { return (TestResult::NeverRan, String::new()) };
    let result = match case.outcome {
        Outcome::Passed => if_passed,
        Outcome::Skipped => TestResult::Skipped,
        Outcome::Errored => TestResult::Errored,
        Outcome::Failed => TestResult::Failed,
    };
    (result, case.message.clone())
}

impl TestResult {
    pub(crate) fn help(self) -> &'static str {
        match self {
            Self::Passed | Self::Failed | Self::Errored => "make the test pass",
            Self::Skipped => "let the test run, or take its claim away",
            Self::NeverRan => "make the test command run it, or take its claim away",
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
        })
    }
}
