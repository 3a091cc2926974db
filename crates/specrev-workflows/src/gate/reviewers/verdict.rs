//! A reviewer's verdict, in WannaBuild's shape, and the issues of all six merged. Journals,
//! records and reports store these types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Location, Severity};

/// Stands in for the file of an issue that names none.
const NO_FILE: &str = "(general)";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Grade {
    Pass,
    Fail,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Verdict {
    pub agent: String,
    pub status: Grade,
    pub summary: String,
    pub issues: Vec<Issue>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Issue {
    pub severity: Severity,
    pub issue: String,
    pub recommendation: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Set if the reviewer's quotation was found in the file.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<usize>,
    #[serde(skip)]
    pub(super) location: Option<Location>,
}

/// What the fixer is handed.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Feedback {
    pub iteration: usize,
    pub total_issues: usize,
    pub by_severity: BTreeMap<String, usize>,
    pub issues_by_file: BTreeMap<String, Vec<AttributedIssue>>,
}

/// An issue with its reviewer. Its file is left out, as it is listed under that file.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct AttributedIssue {
    pub agent: String,
    #[serde(flatten)]
    pub issue: Issue,
}

impl Verdict {
    /// A critical or high issue fails it, whatever the reviewer said.
    pub(super) fn new(
        agent: String,
        said_pass: bool,
        summary: String,
        mut issues: Vec<Issue>,
    ) -> Self {
        issues.sort_by_key(|issue| std::cmp::Reverse(issue.severity));
        issues.dedup();
        let passes = said_pass && issues.iter().all(|issue| issue.severity < Severity::High);
        Self { agent, status: if passes { Grade::Pass } else { Grade::Fail }, summary, issues }
    }

    pub fn passes(&self) -> bool {
        self.status == Grade::Pass
    }

    pub(crate) fn is_from_tester(&self) -> bool {
        self.agent.ends_with(super::TESTER)
    }

    /// The issues that point at real text, as findings of `rule`.
    pub(super) fn findings(&self, rule: &'static str) -> impl Iterator<Item = Finding> {
        self.issues.iter().filter_map(move |issue| {
            let finding = Finding::new(rule, issue.severity, issue.location.clone()?, &issue.issue);
            Some(Finding { help: issue.recommendation.clone(), ..finding })
        })
    }
}

impl Issue {
    /// An issue that the program raises. It always fails the reviewer.
    pub(super) fn high(issue: impl Into<String>, recommendation: impl Into<String>) -> Self {
        Self {
            severity: Severity::High,
            issue: issue.into(),
            recommendation: recommendation.into(),
            file: None,
            line: None,
            location: None,
        }
    }

    pub(super) fn at(self, location: Location) -> Self {
        Self {
            file: Some(location.file.clone()),
            line: Some(location.line),
            location: Some(location),
            ..self
        }
    }
}

impl Feedback {
    pub(crate) fn of(iteration: usize, verdicts: &[Verdict]) -> Self {
        let by_severity =
            Severity::WORST_FIRST[..4].iter().map(|severity| (severity.to_string(), 0)).collect();
        let mut feedback = Self { iteration, by_severity, ..Self::default() };
        for Verdict { agent, issues, .. } in verdicts {
            for mut issue in issues.iter().cloned() {
                feedback.total_issues += 1;
                *feedback.by_severity.entry(issue.severity.to_string()).or_default() += 1;
                let file = issue.file.take().unwrap_or_else(|| NO_FILE.to_owned());
                let attributed = AttributedIssue { agent: agent.clone(), issue };
                feedback.issues_by_file.entry(file).or_default().push(attributed);
            }
        }
        feedback
    }
}
