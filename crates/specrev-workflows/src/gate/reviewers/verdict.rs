//! A reviewer's verdict, in WannaBuild's shape, and the issues of all six merged. Journals,
//! records and reports store these types.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, Location, Severity};

use crate::judge::similarity;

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
    /// The same issue in the words of other reviewers.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also: Vec<AttributedIssue>,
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
}

/// Each issue once, as the reviewer who took it most seriously raised it, with that reviewer's place.
fn merged(verdicts: &[Verdict]) -> Vec<(usize, AttributedIssue)> {
    let mut all: Vec<(usize, AttributedIssue)> = Vec::new();
    for (reviewer, Verdict { agent, issues, .. }) in verdicts.iter().enumerate() {
        for issue in issues {
            let mut new =
                AttributedIssue { agent: agent.clone(), issue: issue.clone(), also: Vec::new() };
            let is_same = |(_, known): &&mut (usize, AttributedIssue)| {
                let raised = || std::iter::once(&*known).chain(&known.also);
                raised().all(|one| one.agent != *agent)
                    && raised().any(|one| one.issue.is_same_as(issue))
            };
            let Some((first, known)) = all.iter_mut().find(is_same) else {
                all.push((reviewer, new));
                continue;
            };
            if (issue.severity, issue.line.is_some())
                > (known.issue.severity, known.issue.line.is_some())
            {
                new.also = std::mem::take(&mut known.also);
                std::mem::swap(known, &mut new);
                *first = reviewer;
            }
            known.also.push(new);
        }
    }
    all
}

/// The issues that point at real text. `rules` has a name for each verdict's reviewer.
pub(super) fn findings(verdicts: &[Verdict], rules: &[&str]) -> Vec<Finding> {
    let finding = |(reviewer, AttributedIssue { issue, .. }): (usize, AttributedIssue)| {
        let finding = Finding::new(rules[reviewer], issue.severity, issue.location?, issue.issue);
        Some(Finding { help: issue.recommendation, ..finding })
    };
    merged(verdicts).into_iter().filter_map(finding).collect()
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

    /// The nearer their places, the less alike their words need be. One line can have two faults.
    fn is_same_as(&self, other: &Self) -> bool {
        const NEAR_LINES: usize = 5;
        let least = match self.line.zip(other.line).map(|(one, other)| one.abs_diff(other)) {
            _ if self.file != other.file => return false,
            Some(0) => 0.18,
            Some(1..=NEAR_LINES) => 0.3,
            Some(_) => return false,
            None => 0.6,
        };
        let whole = |one: &Self| format!("{} {}", one.issue, one.recommendation);
        similarity(&self.issue, &other.issue).max(similarity(&whole(self), &whole(other))) >= least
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
        for (_, mut merged) in merged(verdicts) {
            feedback.total_issues += 1;
            *feedback.by_severity.entry(merged.issue.severity.to_string()).or_default() += 1;
            let file = merged.issue.file.take().unwrap_or_else(|| NO_FILE.to_owned());
            merged.also.iter_mut().for_each(|other| other.issue.file = None);
            feedback.issues_by_file.entry(file).or_default().push(merged);
        }
        feedback
    }
}
