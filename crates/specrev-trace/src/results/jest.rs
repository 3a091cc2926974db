//! The report of `jest --json`. Vitest writes the same, as do our own reporters for other runners.

use serde::Deserialize;

use super::{Case, Origin, Outcome};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Report {
    test_results: Vec<File>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct File {
    name: String,
    status: String,
    #[serde(default)]
    message: String,
    assertion_results: Vec<Test>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Test {
    ancestor_titles: Vec<String>,
    title: String,
    status: String,
    failure_messages: Option<Vec<String>>,
    /// How often it was tried.
    invocations: Option<u64>,
    /// Whether it is marked as one that fails.
    #[serde(default)]
    failing: bool,
}

pub(super) fn read(json: &str) -> Result<Vec<Case>, String> {
    let report: Report = serde_json::from_str(json)
        .map_err(|error| format!("it is cut off or not Jest's JSON ({error})"))?;
    let mut cases = Vec::new();
    for file in report.test_results {
        let origin = Origin::Named { class: String::new(), file: file.name };
        if file.status == "failed" && file.assertion_results.iter().all(|t| t.status != "failed") {
            let mut case = Case::new(origin.clone(), "(the file)", Outcome::Errored);
            case.explain(&file.message);
            cases.push(case);
        }
        for test in file.assertion_results {
            let message = test.failure_messages.unwrap_or_default().concat();
            let outcome = match test.status.as_str() {
                "passed" if test.failing => Outcome::ExpectedFailure,
                // Vitest keeps the errors of the earlier attempts.
                "passed" if test.invocations > Some(1) || !message.is_empty() => Outcome::Flaky,
                "passed" => Outcome::Passed,
                "failed" => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            let mut case = Case::new(origin.clone(), test.title, outcome);
            case.suites = test.ancestor_titles;
            case.suites.retain(|title| !title.is_empty());
            case.explain(message.split("\n    at ").next().unwrap_or_default());
            cases.push(case);
        }
    }
    Ok(cases)
}
