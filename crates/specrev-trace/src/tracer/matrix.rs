//! Each criterion against what its tests did. Journals and evidence records store these rows.

use std::fmt;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Severity};

use super::prove::Proof;
use crate::criteria::Criterion;
use crate::suite::evidence::{TestEvidence, TestResult};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Coverage {
    Covered,
    Partial,
    Missing,
    Exempt,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Row {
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
    pub proof: Option<Proof>,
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
            (Coverage::Partial, None) if self.accepted_text.is_some() => {
                Some("if the tests still show it, run `specrev trace --accept`")
            }
            (Coverage::Partial, None) => None,
        }
    }

    /// The finding for a criterion that is not covered.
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
