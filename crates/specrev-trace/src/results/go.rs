//! The event stream of `go test -json`.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Case, Origin, Outcome, Results};

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Event {
    action: String,
    package: String,
    test: Option<String>,
    #[serde(default)]
    output: String,
}

#[derive(Default)]
struct Package {
    /// Tests that started and have no result yet, with what they logged.
    running: BTreeMap<String, String>,
    has_failure: bool,
}

pub(super) fn read(output: &str, results: &mut Results) {
    let mut open: BTreeMap<String, Package> = BTreeMap::new();
    let lines = output.lines().filter(|line| line.starts_with("{\""));
    for event in lines.filter_map(|line| serde_json::from_str::<Event>(line).ok()) {
        let case = |name: String, outcome, message: &str| {
            let mut case = Case::new(Origin::Package(event.package.clone()), name, outcome);
            case.explain(message);
            case
        };
        let outcome = match event.action.as_str() {
            "pass" => Some(Outcome::Passed),
            "fail" => Some(Outcome::Failed),
            "skip" => Some(Outcome::Skipped),
            "start" | "run" | "output" => None,
            _ => continue,
        };
        let package = open.entry(event.package.clone()).or_default();
        match (event.test, outcome) {
            (Some(test), Some(outcome)) => {
                let log = package.running.remove(&test).unwrap_or_default();
                package.has_failure |= outcome == Outcome::Failed;
                let message = if outcome == Outcome::Passed { "" } else { &log };
                results.cases.push(case(test, outcome, message));
            }
            (Some(test), None) if event.action == "run" => {
                package.running.insert(test, String::new());
            }
            (Some(test), None) => {
                let is_frame = ["===", "---"].iter().any(|f| event.output.trim().starts_with(f));
                if let Some(log) = package.running.get_mut(&test)
                    && !is_frame
                {
                    log.push_str(&event.output);
                }
            }
            (None, Some(outcome)) => {
                let Package { mut running, has_failure } =
                    open.remove(&event.package).unwrap_or_default();
                // Benchmarks start like tests and never report a result.
                running.retain(|test, _| !test.starts_with("Benchmark"));
                if outcome == Outcome::Failed && !has_failure && running.is_empty() {
                    let message = "it did not build, or failed outside any test";
                    results.cases.push(case("(the package)".into(), Outcome::Errored, message));
                }
                for test in running.into_keys() {
                    results.cases.push(case(test, Outcome::Errored, "it never ended"));
                }
            }
            (None, None) if event.output.trim_end().ends_with("\t(cached)") => {
                let package = &event.package;
                results.faults.push(format!(
                    "Go replayed old results for `{package}`; add `-count=1` to the test command"
                ));
            }
            (None, None) => {}
        }
    }
    for package in open.into_keys() {
        results.faults.push(format!("the output of `go test` stops before `{package}` ends"));
    }
}

#[cfg(test)]
mod tests {
    use super::Results;

    fn read(events: &[&str]) -> Vec<String> {
        let line = |event: &&str| format!("{{\"Package\":\"p\",{}}}\n", event.replace('\'', "\""));
        Results::of_output(&events.iter().map(line).collect::<String>()).lines()
    }

    #[test]
    fn a_package_without_an_end_is_cut_off() {
        let lines = read(&["'Action':'run','Test':'TestA'", "'Action':'pass','Test':'TestA'"]);
        assert_eq!(lines, ["TestA Passed", "the output of `go test` stops before `p` ends"]);
    }

    #[test]
    fn a_broken_build_and_a_crash_are_errors() {
        assert_eq!(read(&["'Action':'start'", "'Action':'fail'"]), ["(the package) Errored"]);
        assert_eq!(read(&["'Action':'run','Test':'TestA'", "'Action':'fail'"]), ["TestA Errored"]);
    }

    #[test]
    fn cached_results_are_refused() {
        let lines = read(&[r"'Action':'output','Output':'ok  \tp\t(cached)\n'", "'Action':'pass'"]);
        assert!(lines[0].contains("-count=1"));
    }
}
