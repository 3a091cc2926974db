//! What one run of the tests showed. Journals and evidence records store these types.

use serde::{Deserialize, Serialize};
use specrev_core::Finding;
use specrev_project::paths::{HasPaths, Visit};

use super::evidence::Evidence;
use super::matrix::{Coverage, Row};
use crate::execution::Counts;
use crate::suite::evidence::{TestEvidence, TestResult};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Traced {
    pub detail: TraceDetail,
    /// The findings about claims and exemptions. Those about coverage come from its rows.
    pub findings: Vec<Finding>,
    /// Every test, whether or not it claims anything.
    pub tests: Vec<TestEvidence>,
}

impl Traced {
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
    /// `None` if no test command was run.
    pub evidence: Option<Evidence>,
    /// How the command's output ended, when the results do not explain its failure.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub output_tail: String,
}

impl TraceDetail {
    pub fn passes(&self) -> bool {
        let is_settled = |row: &Row| matches!(row.status, Coverage::Covered | Coverage::Exempt);
        self.problems.is_empty() && self.coverage_map.iter().all(is_settled)
    }
}

impl HasPaths for TraceDetail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        let mut paths: Vec<&mut String> = Vec::new();
        for row in &mut self.coverage_map {
            paths.extend(&mut row.test_file);
            paths.extend(row.tests.iter_mut().map(|test| &mut test.test_file));
        }
        paths.extend(self.failed_tests.iter_mut().map(|test| &mut test.test_file));
        paths.extend(self.evidence.iter_mut().map(|evidence| &mut evidence.output_file));
        // A test whose source was not found has no path.
        paths.into_iter().filter(|path| !path.is_empty()).for_each(visit);
    }
}
