//! The report of `jest --json`. Jest ships no JUnit reporter.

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
            let outcome = match test.status.as_str() {
                "passed" => Outcome::Passed,
                "failed" => Outcome::Failed,
                _ => Outcome::Skipped,
            };
            let mut case = Case::new(origin.clone(), test.title, outcome);
            case.suites = test.ancestor_titles;
            let message = test.failure_messages.unwrap_or_default().concat();
            case.explain(message.split("\n    at ").next().unwrap_or_default());
            cases.push(case);
        }
    }
    Ok(cases)
}
