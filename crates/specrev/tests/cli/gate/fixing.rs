//! The fix loop, its limits and the override.

use serde_json::json;

use super::{Bench, assert_says, review};
use crate::sandbox::Outcome;
use crate::trace::{BOTH_PASS, TESTS, junit, set_results};

const TOUCH: &str = "echo '# tried' >> fees.py";

fn objecting(severity: &str) -> Bench {
    let bench = Bench::new();
    bench.script.answer("architecture", review("fail", severity));
    bench
}

fn fix(bench: &Bench, command: &str) -> Outcome {
    bench.gate(&["--fix", "--fix-command", command])
}

fn overridden(bench: &Bench) -> Outcome {
    bench.sandbox.run_json(&["gate", "--override", "Callers validate."])
}

#[test]
fn all_six_run_in_each_of_three_iterations_and_then_it_escalates() {
    let bench = objecting("medium");
    let report = fix(&bench, TOUCH).ended("escalated", 1);
    assert_eq!((bench.script.calls().len(), &report["pass_counts"]), (18, &json!([5, 5, 5])));
    assert_eq!(report["issues_by_file"]["fees.py"][0]["agent"], "architecture-reviewer");
    assert_eq!(bench.sandbox.read("fees.py").matches("tried").count(), 2);
}

#[test]
fn unchanged_code_is_not_put_to_the_reviewers_again() {
    let bench = objecting("high");
    assert_says(&fix(&bench, "true").ended("escalated", 1)["problems"], "changed nothing");
    assert_eq!(bench.script.calls().len(), 6);
}

#[test]
fn a_fix_that_changes_the_question_stops_for_the_user() {
    for (command, words) in [
        ("echo '# Fees' > spec.md", "`spec.md`"),
        ("echo '[trace]\ntest-command = \"true\"' > specrev.toml", "`specrev.toml`"),
        ("echo 'not toml' > specrev.toml", "`specrev.toml`"),
        ("echo >> run-tests", "`run-tests`"),
        ("echo '[pytest]\naddopts = -k late' > pytest.ini", "`pytest.ini`"),
        (
            "echo '[tool.pytest.ini_options]\naddopts = \"-k late\"' > pyproject.toml",
            "`pyproject.toml`",
        ),
        ("echo '[tool:pytest]\naddopts = -k late' > setup.cfg", "`setup.cfg`"),
        (
            "echo 'def pytest_collection_modifyitems(items): items.pop()' > conftest.py",
            "`conftest.py`",
        ),
        ("echo '{\"jest\": {\"testMatch\": []}}' > package.json", "`package.json`"),
        ("git commit -q --amend -m Other", "history"),
        ("echo 'May I drop the table?'; exit 3", "May I drop the table?"),
    ] {
        let bench = Bench::new();
        bench.sandbox.write("run-tests", "cat ../results.xml > report.xml\n");
        bench.pass_all(&["fees.py", "run-tests"], &["AC-1", "AC-2"]);
        bench.script.answer("architecture-1", review("fail", "high"));
        let flags = ["--fix", "--fix-command", command, "--test-command", ". ./run-tests"];
        assert_says(&bench.gate(&flags).ended("needs-input", 1)["error"], words);
        assert_eq!(bench.script.calls().len(), 6, "{command}");
    }
}

#[test]
fn a_fix_may_add_a_dependency_or_a_fixture() {
    let bench = Bench::new();
    bench.pass_all(&["conftest.py", "fees.py", "pyproject.toml"], &["AC-1", "AC-2"]);
    bench.script.answer("architecture-1", review("fail", "high"));
    let command = "echo '[project]\ndependencies = []' > pyproject.toml; echo 'def desk(): pass' > conftest.py";
    fix(&bench, command).ended("approved", 0);
}

#[test]
fn a_fix_that_keeps_a_failing_test_from_running_stops_for_the_user() {
    for afterwards in [None, Some(("test_cap", "<skipped/>"))] {
        let bench = Bench::new();
        bench.sandbox.write(
            "test_fees.py",
            format!("{TESTS}\ndef test_cap():\n    assert fee(99) == 500\n"),
        );
        bench.pass_all(&["fees.py", "test_fees.py"], &["AC-1", "AC-2"]);
        set_results(&bench.sandbox, &[BOTH_PASS, &[("test_cap", "<failure/>")]].concat());
        bench.sandbox.write("../quiet.xml", junit(&[BOTH_PASS, afterwards.as_slice()].concat()));
        let report = fix(&bench, "cat ../quiet.xml > ../results.xml").ended("needs-input", 1);
        assert_says(&report["error"], "`test_fees.py::test_cap`");
        assert_eq!(bench.script.calls().len(), 6);
    }
}

#[test]
fn a_fix_that_undoes_the_change_or_breaks_is_no_pass() {
    let bench = objecting("high");
    assert_says(&bench.gate(&["--fix"]).ended("precondition-failed", 2)["help"], "fix-command");
    assert_says(
        &fix(&bench, "echo out of credit; exit 1").ended("error", 2)["error"],
        "out of credit",
    );
    fix(&bench, "git checkout -q fees.py").ended("precondition-failed", 2);
}

#[test]
fn an_override_accepts_minor_findings_after_escalation() {
    let bench = objecting("medium");
    bench.gate(&[]).ended("failed", 1);
    overridden(&bench).ended("precondition-failed", 2);

    bench.gate(&["--max-rounds", "1"]).ended("escalated", 1);
    bench.sandbox.edit("fees.py", "25", "26");
    assert_says(&overridden(&bench).ended("escalated", 1)["error"], "stale");
    bench.sandbox.edit("fees.py", "26", "25");
    let report = overridden(&bench).ended("approved", 0);
    assert_eq!(report["handoff"]["review"]["all_active_reviewers_passed"], false);
    assert!(bench.sandbox.read("specrev.lock").contains("Callers validate."));
    bench.sandbox.run_json(&["gate", "--verify"]).ended("approved", 0);
}

#[test]
fn nothing_overrides_the_tester_or_a_high_finding() {
    let refused = |bench: &Bench, words: &str| {
        bench.gate(&["--max-rounds", "1"]).ended("escalated", 1);
        assert_says(&overridden(bench).ended("escalated", 1)["error"], words);
        bench.sandbox.run_json(&["gate", "--verify"]).ended("failed", 1);
    };
    refused(&objecting("high"), "a high finding");

    let bench = Bench::new();
    let mut objection = review("fail", "low");
    objection["criteria"] = json!([super::sound("AC-1"), super::sound("AC-2")]);
    bench.script.answer("tester", objection);
    refused(&bench, "integration tester");
    bench.pass_all(&["fees.py"], &["AC-1", "AC-2"]);
    set_results(&bench.sandbox, &[("test_late", "")]);
    refused(&bench, "integration tester");
}
