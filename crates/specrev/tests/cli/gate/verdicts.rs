//! What a model says never outweighs what the program knows.

use serde_json::{Value, json};

use super::{Bench, assert_says, failing, review, sound};
use crate::trace::{SPEC, matrix, set_results};

fn tester(bench: &Bench, first: Value) {
    let criteria = [first, sound("AC-2")];
    bench.script.answer("tester", json!({"status": "pass", "summary": "Fine.", "files": ["fees.py"], "issues": [], "criteria": criteria}));
}

fn with(key: &str, value: Value) -> Value {
    let mut judgement = sound("AC-1");
    judgement[key] = value;
    judgement
}

#[track_caller]
fn only_fails(bench: &Bench, agent: &str, words: &str) -> Value {
    let report = bench.gate(&[]).ended("failed", 1);
    assert_eq!(failing(&report), [agent]);
    assert_says(&report["issues_by_file"], words);
    report
}

#[test]
fn a_pass_that_holds_a_grave_finding_fails() {
    let bench = Bench::new();
    for severity in ["critical", "high"] {
        bench.script.answer("security", review("PASS", severity));
        let finding = &only_fails(&bench, "security-reviewer", severity)["findings"][0];
        assert_eq!([&finding["file"], &finding["quote"]], ["fees.py", "return max(days, 0)"]);
    }
    bench.script.answer("security", review("pass", "medium"));
    assert_eq!(bench.gate(&[]).ended("approved", 0)["by_severity"]["medium"], 1);
}

#[test]
fn a_reviewer_that_skips_a_file_fails() {
    let bench = Bench::new();
    bench.script.answer(
        "testing",
        json!({"status": "pass", "summary": "Fine.", "files": ["other.py"], "issues": []}),
    );
    only_fails(&bench, "testing-reviewer", "left out `fees.py`");
}

#[test]
fn nonsense_is_retried_once_and_then_fails() {
    let bench = Bench::new();
    bench.script.answer("performance-1", "Looks good to me!");
    bench.gate(&[]).ended("approved", 0);
    bench.script.answer("performance-1-retry", json!({"status": "pass"}));
    only_fails(&bench, "performance-reviewer", "missing field");
    bench.sandbox.run_json(&["gate", "--verify"]).ended("failed", 1);
}

#[test]
fn a_call_that_fails_is_no_verdict_and_is_resumed_alone() {
    let bench = Bench::new();
    bench.script.during("security-1", "exit 1");
    bench.gate(&[]).ended("dispatch-error", 2);
    bench.script.during("security-1", "");
    bench.sandbox.run_json(&["resume"]).ended("approved", 0);
    assert_eq!(bench.script.calls().len(), 7);
}

#[test]
fn the_run_fails_the_tester_whatever_it_says() {
    let bench = Bench::new();
    for (inside, words) in [("<skipped/>", "was skipped"), ("<failure/>", "did not pass")] {
        set_results(&bench.sandbox, &[("test_late", inside), ("test_on_time", "")]);
        only_fails(&bench, "integration-tester", words);
    }
    set_results(&bench.sandbox, &[]);
    only_fails(&bench, "integration-tester", "no test ran");
}

#[test]
fn the_tester_may_map_a_real_test_and_no_other() {
    let bench = Bench::new();
    tester(&bench, with("tests", json!(["test_fees.py::test_invented"])));
    only_fails(&bench, "integration-tester", "there is no test `test_fees.py::test_invented`");

    bench.sandbox.edit("test_fees.py", "# covers: AC-1\n", "");
    bench.sandbox.git(&["commit", "-q", "-m", "Unmark", "test_fees.py"]);
    assert_eq!(
        matrix(&only_fails(&bench, "integration-tester", "no test claims it"))[0],
        "AC-1 missing"
    );
    tester(&bench, with("tests", json!(["test_fees.py::test_late"])));
    assert_eq!(matrix(&bench.gate(&[]).ended("approved", 0))[0], "AC-1 covered");
    set_results(&bench.sandbox, &[("test_on_time", "")]);
    only_fails(&bench, "integration-tester", "never ran");
}

#[test]
fn the_tester_must_find_every_criterion_well_tested() {
    let bench = Bench::new();
    for (judgement, words) in [
        (with("observable_assertion", json!(false)), "lacks an assertion"),
        (with("negative_case", json!("absent")), "lacks a negative case"),
        (with("independent", json!(false)), "lacks independent tests"),
        (sound("AC-2"), "no entry for `AC-1`"),
    ] {
        tester(&bench, judgement);
        assert_eq!(matrix(&only_fails(&bench, "integration-tester", words))[0], "AC-1 partial");
    }
}

#[test]
fn no_exemption_is_honoured() {
    let bench = Bench::new();
    bench.sandbox.write(
        "spec.md",
        format!("{SPEC}- AC-3: Late returns halve. <!-- specrev: exempt -- a metric -->\n"),
    );
    bench.pass_all(&["fees.py", "spec.md"], &["AC-1", "AC-2", "AC-3"]);
    only_fails(&bench, "integration-tester", "`AC-3` is missing");
}

#[test]
fn an_approval_survives_a_commit_and_no_edit() {
    let bench = Bench::new();
    let verify = || bench.sandbox.run_json(&["gate", "--verify"]);
    verify().ended("failed", 1);
    bench.gate(&[]).ended("approved", 0);
    bench.sandbox.commit("Ship");
    std::fs::remove_dir_all(bench.sandbox.path(".specrev")).unwrap();
    for file in ["fees.py", "spec.md"] {
        verify().ended("approved", 0);
        bench.sandbox.edit(file, "25", "30");
        assert_says(&verify().ended("failed", 1)["problems"], "stale");
        bench.sandbox.git(&["checkout", "-q", "."]);
    }
}

#[test]
fn code_edited_during_the_review_is_not_approved() {
    let bench = Bench::new();
    bench.script.during("tester-1", "echo 'fee = None' >> fees.py");
    assert_says(&bench.gate(&[]).ended("failed", 1)["error"], "changed after its tests ran");
    bench.sandbox.run_json(&["gate", "--verify"]).ended("failed", 1);
}
