//! Each criterion against what its tests did.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Severity};

use super::claims::{Claimant, Tests};
use super::criteria::Criterion;
use super::prove::Proof;
use super::results::{Case, Outcome};
use super::suite::Doubt;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coverage {
    Covered,
    Partial,
    Missing,
    Exempt,
}

/// What one test is worth as evidence. Only `Passed` is any.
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

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    pub id: String,
    pub criterion: String,
    pub status: Coverage,
    /// The test that decides the status: the first that is no evidence, else the first.
    pub test_file: Option<String>,
    pub test_name: Option<String>,
    /// Why it is not covered, or why it is exempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    pub tests: Vec<TestEvidence>,
    /// What it said when its claims were accepted, if that was something else.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted_text: Option<String>,
}

impl Row {
    pub fn new(
        criterion: &Criterion,
        tests: Vec<TestEvidence>,
        accepted_text: Option<String>,
    ) -> Self {
        let faulty = tests.iter().find(|test| test.result != TestResult::Passed);
        let (status, reason) = match (faulty, &criterion.exemption) {
            (Some(test), _) => {
                (Coverage::Partial, Some(format!("`{}` {}", test.test_name, test.result)))
            }
            (None, Some(reason)) if tests.is_empty() => (Coverage::Exempt, Some(reason.clone())),
            (None, None) if tests.is_empty() => {
                (Coverage::Missing, Some("no test claims it".to_owned()))
            }
            _ if accepted_text.is_some() => (
                Coverage::Partial,
                Some("its text changed since its tests were accepted".to_owned()),
            ),
            _ => (Coverage::Covered, None),
        };
        let decisive = faulty.or(tests.first());
        Self {
            id: criterion.id.clone(),
            criterion: criterion.text.clone(),
            status,
            test_file: decisive.map(|test| test.test_file.clone()),
            test_name: decisive.map(|test| test.test_name.clone()),
            reason,
            proof: None,
            tests,
            accepted_text,
        }
    }

    /// What to do about a criterion that is not covered.
    pub fn help(&self) -> Option<&'static str> {
        let faulty = self.tests.iter().find(|test| test.result != TestResult::Passed);
        match (self.status, faulty) {
            (Coverage::Covered | Coverage::Exempt, _) => None,
            (Coverage::Missing, _) => Some("write a test, with the comment `covers: ID` above it"),
            (Coverage::Partial, Some(test)) => Some(test.result.help()),
            (Coverage::Partial, None) => self
                .accepted_text
                .as_ref()
                .map(|_| "if the tests still show it, run `specrev trace --accept`"),
        }
    }

    /// The finding for a criterion that is not covered.
    pub fn finding(&self, criterion: &Criterion) -> Option<Finding> {
        let help = self.help()?.replace("covers: ID", &format!("covers: {}", self.id));
        let rule =
            if self.status == Coverage::Missing { "missing-test" } else { "partial-coverage" };
        let message = format!(
            "`{}` is {}: {}",
            self.id,
            self.status,
            self.reason.as_deref().unwrap_or_default()
        );
        Some(Finding {
            help,
            ..Finding::new(rule, Severity::High, criterion.location.clone(), message)
        })
    }
}

impl TestEvidence {
    /// `FILE::GROUP::NAME`.
    pub fn id(&self) -> String {
        if self.test_file.is_empty() {
            self.test_name.clone()
        } else {
            format!("{}::{}", self.test_file, self.test_name)
        }
    }
}

impl Tests<'_> {
    pub(super) fn evidence_of(
        &self,
        claimants: &BTreeSet<Claimant>,
        trusts_unread: bool,
    ) -> Vec<TestEvidence> {
        claimants.iter().map(|claimant| self.evidence(claimant, trusts_unread)).collect()
    }

    pub(super) fn evidence(&self, claimant: &Claimant, trusts_unread: bool) -> TestEvidence {
        let sourceless = |test_name, (result, message)| TestEvidence {
            test_file: String::new(),
            test_name,
            line: None,
            result,
            message,
        };
        let test = match *claimant {
            Claimant::Test(test) => test,
            Claimant::Case(case) => {
                let case = &self.cases[case];
                let if_passed = if trusts_unread { TestResult::Passed } else { TestResult::Unread };
                return sourceless(case.label(), judge(Some(case), if_passed));
            }
            Claimant::Unknown(ref id) => {
                return sourceless(
                    id.clone(),
                    (TestResult::NeverRan, "no test has this name".to_owned()),
                );
            }
        };
        let worst = self.matches.cases[test]
            .iter()
            .map(|&case| &self.cases[case])
            .max_by_key(|case| case.outcome);
        let if_passed = if self.suite.tests[test].asserts {
            TestResult::Passed
        } else {
            TestResult::NoAssertion
        };
        let (result, message) = match (self.matches.doubts[test], judge(worst, if_passed)) {
            (None, judged) => judged,
            (Some(Doubt::AllRan), judged) if judged.0 == if_passed => judged,
            (Some(_), _) => (TestResult::Ambiguous, String::new()),
        };
        let (test_file, test_name) =
            (self.suite.path(test).to_owned(), self.suite.tests[test].name.clone());
        TestEvidence {
            test_file,
            test_name,
            line: Some(self.suite.location(test).line),
            result,
            message,
        }
    }
}

fn judge(worst: Option<&Case>, if_passed: TestResult) -> (TestResult, String) {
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
    fn help(self) -> &'static str {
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

impl fmt::Display for Coverage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Covered => "covered",
            Self::Partial => "partial",
            Self::Missing => "missing",
            Self::Exempt => "exempt",
        })
    }
}
