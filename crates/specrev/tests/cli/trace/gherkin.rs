//! Scenarios as their own tests, with reports recorded from cucumber-js, behave and godog.

use std::fs;
use std::path::Path;

use super::{SPEC, TESTS, junit, matrix, project};
use crate::sandbox::Sandbox;
use crate::shed::each;

const FEATURE: &str = "Feature: Fees\n  @AC-1\n  Scenario: A late day\n    Then it costs 25\n\n\
    \x20 Scenario: Paper receipts\n    Then one is printed\n";

#[test]
fn each_runners_report_is_matched_to_the_scenarios() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/runners");
    let expected = fs::read_to_string(fixtures.join("gherkin/expected.txt")).unwrap();
    for runner in ["cucumber", "behave", "godog"] {
        for format in ["json", "xml"] {
            let sandbox = Sandbox::new();
            sandbox.allow("cat");
            sandbox.copy_in(&fixtures.join("gherkin"));
            let recorded = fixtures.join(format!("recorded/{runner}.{format}"));
            sandbox.write("../report", fs::read(recorded).unwrap());
            let flags = ["trace", "features", "--test-command", "cat ../report > {junit}"];
            let report = sandbox.run_json(&flags).ended("fail", 1);
            let rows = report["coverage_map"].as_array().unwrap().iter();
            let covered = rows.filter(|row| row["status"] == "covered");
            let covered: Vec<_> = covered.map(|row| row["id"].as_str().unwrap()).collect();
            // JUnit has only names, and one of the twins fails.
            let is_told_apart = |id: &&str| format == "json" || *id != "Late fees/Twin";
            let expected: Vec<_> = expected.lines().filter(is_told_apart).collect();
            assert_eq!(covered, expected, "{runner}.{format}");
        }
    }
}

#[test]
fn a_step_that_the_runner_lets_through_unfinished_is_no_pass() {
    let sandbox = project();
    sandbox.write("fees.feature", FEATURE);
    let element = |line, status| serde_json::json!({"line": line, "steps": [{"name": "it is", "result": {"status": status}}]});
    for status in ["pending", "undefined", "skipped"] {
        let elements = [element(3, "passed"), element(6, status)];
        let report = serde_json::json!([{"uri": "fees.feature", "elements": elements}]);
        sandbox.write("../results.xml", report.to_string());
        let report = sandbox.run_json(&["trace", "fees.feature"]).ended("fail", 1);
        assert_eq!(matrix(&report), ["A late day covered", "Paper receipts partial skipped"]);
    }
    sandbox.edit(
        "fees.feature",
        "    Then one",
        "    # specrev: exempt -- needs a printer\n    Then one",
    );
    sandbox.run_json(&["trace", "fees.feature"]).ended("pass", 0);

    // Its tag claims a criterion of another spec.
    sandbox.git(&["rm", "-q", "test_fees.py"]);
    let report = sandbox.run_json(&["trace", "spec.md"]).ended("fail", 1);
    assert_eq!(matrix(&report), ["AC-1 covered", "AC-2 missing"]);
}

#[test]
fn an_outline_needs_no_name_and_a_features_may_have_two_spaces() {
    let sandbox = project();
    let examples = |name| format!("    Examples: {name}\n      | days |\n      | 1 |\n");
    let outline = "Feature: Late  fees\n  Scenario Outline:\n    Then <days> cost\n";
    sandbox.write("fees.feature", format!("{outline}{}{}", examples(""), examples("Late")));
    let cases =
        ["#1.1", "Late - #2.1"].map(|it| format!("<testcase classname='Late  fees' name='{it}'/>"));
    sandbox.write("../results.xml", format!("<testsuite>{}</testsuite>", cases.concat()));
    sandbox.run_json(&["trace", "fees.feature"]).ended("pass", 0);
}

#[test]
fn a_feature_that_no_runner_runs_is_claimed_like_any_spec() {
    let sandbox = project();
    sandbox.write("fees.feature", FEATURE);
    sandbox.write("test_fees.py", TESTS.replace("covers: AC-2", "Scenario: Paper receipts"));
    sandbox.write("../results.xml", junit(super::BOTH_PASS));
    let report = sandbox.run_json(&["trace", "fees.feature"]).ended("fail", 1);
    assert_eq!(matrix(&report), ["A late day partial never-ran", "Paper receipts covered"]);

    // Its tag does not spoil the claim of a test that ran.
    sandbox.write("spec.md", SPEC.replace("- AC-2: A return on time is free.\n", ""));
    let report = sandbox.run_json(&["trace", "spec.md"]).ended("pass", 0);
    assert_eq!(each(&report["coverage_map"][0]["tests"], "test_name"), ["test_late"]);
}
