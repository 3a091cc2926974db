//! What one run of the tests showed. Journals and evidence records store these types.

use serde::{Deserialize, Serialize};
use specrev_core::Finding;
use specrev_project::Status;
use specrev_project::paths::{HasPaths, Visit};

use super::evidence::Evidence;
use super::matrix::{Coverage, Proof, Row};
use crate::execution::Counts;
use crate::suite::evidence::{TestEvidence, TestResult};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Traced {
    pub detail: TraceDetail,
    /// The findings about claims and exemptions. Those about coverage come from its rows.
    pub findings: Vec<Finding>,
    /// Every test, whether or not it claims anything.
    pub tests: Vec<TestEvidence>,
    /// With `--changed`, the rows whose criterion and tests the branch has left alone, in order.
    #[serde(default)]
    pub unchanged: Vec<usize>,
}

impl Traced {
    /// The rows of which a proof may be asked.
    pub fn provable(&self) -> impl Iterator<Item = usize> {
        let rows = self.detail.coverage_map.iter().enumerate();
        let wanted =
            rows.filter(|(_, row)| row.status != Coverage::Exempt && row.accepted.is_none());
        wanted.map(|(at, _)| at).filter(|at| self.unchanged.binary_search(at).is_err())
    }

    /// The test that a model named, if it ran, passed and asserts something.
    pub fn passing_test(&self, id: &str) -> Result<&TestEvidence, String> {
        let id = id.trim().trim_matches('`');
        let named = |test: &&TestEvidence| id.ends_with(&test.test_name) && test.id() == id;
        let worst =
            self.tests.iter().filter(named).max_by_key(|test| test.result != TestResult::Passed);
        match worst {
            Some(test) if test.result == TestResult::Passed => Ok(test),
            Some(test) => Err(format!("`{id}` {}", test.result)),
            None => Err(format!("there is no test `{id}`")),
        }
    }
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct TraceDetail {
    pub test_execution: Counts,
    pub coverage_map: Vec<Row>,
    /// Everything but coverage that keeps the status from being `pass`.
    pub problems: Vec<String>,
    pub failed_tests: Vec<TestEvidence>,
    /// Those that passed only on a retry.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub flaky_tests: Vec<TestEvidence>,
    /// What the user should know, and that fails nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The documents in a named folder that have no criteria.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub without_criteria: Vec<String>,
    /// The commit that `--changed` compared with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub changed_since: Option<String>,
    /// `None` if no test command was run.
    pub evidence: Option<Evidence>,
    /// How the command's output ended, when the results do not explain its failure.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output_tail: String,
}

impl TraceDetail {
    pub fn passes(&self) -> bool {
        self.problems.is_empty() && !self.coverage_map.iter().any(Row::fails)
    }

    pub fn status(&self) -> Status {
        if self.passes() { Status::Pass } else { Status::Fail }
    }

    /// Makes it a problem if one of these rows is not proven.
    pub fn require_proof(&mut self, scope: &[usize]) {
        const MOST_NAMED: usize = 5;
        let rows = scope.iter().map(|&at| &self.coverage_map[at]);
        let open: Vec<&str> =
            rows.filter(|row| row.proof != Some(Proof::Proven)).map(|row| &*row.id).collect();
        if !open.is_empty() {
            let named = open[..open.len().min(MOST_NAMED)].join("`, `");
            let more = if open.len() > MOST_NAMED {
                format!(" and {} more", open.len() - MOST_NAMED)
            } else {
                String::new()
            };
            self.problems
                .push(format!("a proof is required, and there is none of `{named}`{more}"));
        }
    }
}

impl HasPaths for TraceDetail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        let mut paths: Vec<&mut String> = Vec::new();
        for row in &mut self.coverage_map {
            paths.push(&mut row.spec);
            paths.extend(&mut row.test_file);
            paths.extend(row.mutants.iter_mut().map(|trial| &mut trial.file));
            paths.extend(row.tests.iter_mut().map(|test| &mut test.test_file));
        }
        let tests = self.failed_tests.iter_mut().chain(&mut self.flaky_tests);
        paths.extend(tests.map(|test| &mut test.test_file));
        paths.extend(&mut self.without_criteria);
        paths.extend(self.evidence.iter_mut().map(|evidence| &mut evidence.output_file));
        // A test whose source was not found has no path.
        paths.into_iter().filter(|path| !path.is_empty()).for_each(visit);
    }
}
