//! Each criterion against what its tests did. Journals and evidence records store these rows.

use std::fmt;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Severity};

use crate::criteria::Criterion;
use crate::mutation::Trial;
use crate::suite::evidence::{TestEvidence, TestResult};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coverage {
    Covered,
    Partial,
    Missing,
    Exempt,
}

/// Why a gap does not fail the run.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Acceptance {
    Baseline,
    /// It was there before this branch.
    Unchanged,
}

/// Whether a criterion's tests were seen to fail on code that does not meet it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Proof {
    Proven,
    /// They passed on such code.
    Unproven,
    /// They could not be tried on any.
    Unknown,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
    #[serde(default)]
    pub spec: String,
    pub id: String,
    pub criterion: String,
    pub status: Coverage,
    /// The test that decides the status: the first that did not pass, or else the first of all.
    pub test_file: Option<String>,
    pub test_name: Option<String>,
    /// Why it is not covered, or why it is exempt.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted: Option<Acceptance>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof: Option<Proof>,
    /// Why the proof is `unknown`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proof_reason: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub mutants: Vec<Trial>,
    pub tests: Vec<TestEvidence>,
    /// How the criterion began when its claims were accepted, if it has changed since.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub accepted_text: Option<String>,
}

impl Row {
    pub fn new(
        criterion: &Criterion,
        tests: Vec<TestEvidence>,
        accepted_text: Option<String>,
    ) -> Self {
        let faulty = first_faulty(&tests);
        let (status, reason) = match (faulty, &criterion.exemption) {
            (Some(test), _) => {
                (Coverage::Partial, Some(format!("`{}` {}", test.test_name, test.outcome())))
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
        let decisive = faulty.or(tests.iter().find(|test| test.result == TestResult::Passed));
        Self {
            spec: String::new(),
            id: criterion.id.clone(),
            criterion: criterion.text.clone(),
            status,
            test_file: decisive.map(|test| test.test_file.clone()),
            test_name: decisive.map(|test| test.test_name.clone()),
            reason,
            accepted: None,
            proof: None,
            proof_reason: None,
            mutants: Vec::new(),
            tests,
            accepted_text,
        }
    }

    pub fn is_gap(&self) -> bool {
        matches!(self.status, Coverage::Partial | Coverage::Missing)
    }

    /// Whether it is a gap that nothing accepts.
    pub fn fails(&self) -> bool {
        self.is_gap() && self.accepted.is_none()
    }

    /// What to do about a gap that is not accepted.
    pub fn help(&self) -> Option<&'static str> {
        match (self.status, first_faulty(&self.tests)) {
            _ if self.accepted.is_some() => None,
            (Coverage::Covered | Coverage::Exempt, _) => None,
            (Coverage::Missing, _) => Some("write a test, with the comment `covers: ID` above it"),
            (Coverage::Partial, Some(test)) => Some(test.help()),
            (Coverage::Partial, None) if self.accepted_text.is_some() => {
                Some("if the tests still show it, run `specrev trace --accept`")
            }
            (Coverage::Partial, None) => None,
        }
    }

    /// The finding for a gap that is not accepted.
    pub fn finding(&self, criterion: &Criterion) -> Option<Finding> {
        let help = self.help()?.replace("covers: ID", &format!("covers: {}", self.id));
        let rule =
            if self.status == Coverage::Missing { "missing-test" } else { "partial-coverage" };
        let reason = self.reason.as_deref().unwrap_or_default();
        let message = format!("`{}` is {}: {reason}", self.id, self.status);
        let finding = Finding::new(rule, Severity::High, criterion.location.clone(), message);
        Some(Finding { help, ..finding })
    }
}

/// A test that is meant for another platform does not undo one that passed.
fn first_faulty(tests: &[TestEvidence]) -> Option<&TestEvidence> {
    let has_passed = |test: &TestEvidence| test.result == TestResult::Passed;
    let has_pass = tests.iter().any(has_passed);
    let is_fine = |test: &TestEvidence| has_passed(test) || has_pass && test.is_conditional;
    tests.iter().find(|test| !is_fine(test))
}

impl Coverage {
    /// Whether a gap has lost the tests that it had.
    pub(super) fn is_worse_than(self, earlier: Self) -> bool {
        self == Self::Missing && earlier == Self::Partial
    }
}

impl fmt::Display for Proof {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Proven => "proven",
            Self::Unproven => "unproven",
            Self::Unknown => "unknown",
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
