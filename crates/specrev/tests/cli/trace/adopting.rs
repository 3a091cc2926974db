//! The baseline, `--changed`, skips that depend on the platform, and `--suggest --write`.

use serde_json::json;

use super::{SPEC, junit, matrix, project, set_results};
use crate::sandbox::Sandbox;
use crate::script::Script;
use crate::shed::{assert_says, each};

/// A committed project in which nothing claims AC-3.
fn with_a_gap() -> Sandbox {
    let sandbox = project();
    sandbox.write("spec.md", format!("{SPEC}- AC-3: No fee is over 500 cents.\n"));
    sandbox.commit("Ask for a ceiling");
    sandbox
}

/// The criteria that fail the run.
#[track_caller]
fn failing(sandbox: &Sandbox, flags: &[&str]) -> Vec<String> {
    let outcome = sandbox.run_json(&[&["trace"], flags].concat());
    let report = outcome.json();
    assert_eq!(report["problems"], json!([]));
    let rows = report["coverage_map"].as_array().unwrap().iter();
    let rows = rows.filter(|row| row["status"] != "covered" && row["accepted"].is_null());
    let ids: Vec<String> = rows.map(|row| row["id"].as_str().unwrap().to_owned()).collect();
    assert_eq!(outcome.code, i32::from(!ids.is_empty()));
    ids
}

#[test]
fn only_new_and_reworded_criteria_and_lost_coverage_fail() {
    for flags in [&[][..], &["--changed", "HEAD", "--no-baseline"]] {
        let sandbox = with_a_gap();
        assert_eq!(failing(&sandbox, &[]), ["AC-3"]);
        assert!(failing(&sandbox, &["--write-baseline"]).is_empty());
        assert!(failing(&sandbox, flags).is_empty());
        assert_eq!(failing(&sandbox, &["--no-baseline"]), ["AC-3"]);

        for (file, old, new, expected) in [
            ("spec.md", "- AC-3: No fee", "- **AC-3**: No\n  fee", &[][..]),
            ("spec.md", "500", "600", &["AC-3"]),
            ("spec.md", "- AC-3", "- AC-4: Fees are paid in coins.\n- AC-3", &["AC-4"]),
            ("test_fees.py", "covers: AC-2", "", &["AC-2"]),
            ("test_fees.py", "assert fee(0) == 0", "pass", &["AC-2"]),
        ] {
            sandbox.edit(file, old, new);
            assert_eq!(failing(&sandbox, flags), expected, "{flags:?}: {new}");
            sandbox.git(&["checkout", "--", file]);
        }
    }
}

#[test]
fn a_branch_answers_for_a_test_that_it_stops_running_and_not_for_one_that_it_found_skipped() {
    let sandbox = project();
    sandbox.edit("specrev.toml", "../results.xml", "results.txt");
    sandbox.write("results.txt", junit(&[("test_late", "<skipped/>"), ("test_on_time", "")]));
    sandbox.commit("Skip a test");
    assert!(failing(&sandbox, &["--changed", "HEAD"]).is_empty());
    sandbox.run_json(&["trace", "--verify", "--changed", "HEAD"]).ended("pass", 0);
    sandbox.run_json(&["trace", "--verify"]).ended("fail", 1);

    sandbox.write("results.txt", junit(&[("test_late", "<skipped/>"), ("test_other", "")]));
    assert_eq!(failing(&sandbox, &["--changed", "HEAD"]), ["AC-2"]);
    sandbox.run_json(&["trace", "--changed", "nowhere"]).ended("error", 2);
}

#[test]
fn a_baseline_accepts_no_failing_test_and_is_not_written_from_one() {
    let sandbox = with_a_gap();
    set_results(&sandbox, &[("test_late", "<failure/>"), ("test_on_time", "")]);
    let report = sandbox.run_json(&["trace", "--write-baseline"]).ended("fail", 1);
    assert_says(&report["problems"], "the baseline was not written");
    assert!(!sandbox.path("specrev.lock").exists());
}

#[test]
fn a_closed_gap_is_pointed_out_and_a_record_holds_only_with_its_baseline() {
    let sandbox = with_a_gap();
    sandbox.run_json(&["trace", "--write-baseline"]).ended("pass", 0);
    sandbox.run_json(&["trace", "--verify"]).ended("pass", 0);
    sandbox.run_json(&["trace", "--verify", "--no-baseline"]).ended("fail", 1);

    sandbox.edit("test_fees.py", "AC-2", "AC-2, AC-3");
    assert_says(&sandbox.run_json(&["trace"]).ended("pass", 0)["notes"], "now cover 1 of");
    sandbox.run_json(&["trace", "--write-baseline"]).ended("pass", 0);
    sandbox.git(&["checkout", "--", "test_fees.py"]);
    assert_eq!(failing(&sandbox, &[]), ["AC-3"]);
}

#[test]
fn a_test_for_another_platform_neither_undoes_a_pass_nor_stands_for_one() {
    let sandbox = project();
    let marked = "# covers: AC-1, AC-2\n@pytest.mark.skipif(os.name != 'nt', reason='')\n";
    sandbox.edit("test_fees.py", "# covers: AC-2\n", marked);
    set_results(&sandbox, &[("test_late", ""), ("test_on_time", "<skipped/>")]);
    let report = sandbox.run_json(&["trace"]).ended("fail", 1);
    assert_eq!(matrix(&report), ["AC-1 covered skipped", "AC-2 partial skipped"]);
}

#[test]
fn suggestions_are_added_to_the_map_file_as_it_was_saved() {
    let sandbox = project();
    sandbox.edit("test_fees.py", "covers: AC-", "case ");
    sandbox.write("holds.md", "## Acceptance criteria\n\n- AC-1: A hold is free.\n");
    let map =
        "version = 1\r\n\r\n[specs.'spec.md'] # ours\r\nAC-2 = ['test_fees.py::test_on_time']";
    sandbox.write("specrev.map.toml", map);
    let script = Script::new(&sandbox);
    let claim = |criterion, test| json!({"criterion": criterion, "tests": [format!("test_fees.py::{test}")]});
    script.answer("mapper", json!({"claims": [claim("spec.md#AC-1", "test_late"), claim("holds.md#AC-1", "test_on_time")]}));

    sandbox.run_json(&["trace", ".", "--suggest", "--model", &script.model]).ended("clean", 0);
    assert_eq!(sandbox.read("specrev.map.toml"), map);
    sandbox
        .run_json(&["trace", ".", "--suggest", "--write", "--model", &script.model])
        .ended("clean", 0);
    let written = sandbox.read("specrev.map.toml");
    assert!(
        written.contains("# ours\r\n") && !written.replace("\r\n", "").contains('\n'),
        "{written}"
    );
    let report = sandbox.run_json(&["trace", "."]).ended("pass", 0);
    assert_eq!(
        each(&report["coverage_map"], "test_name"),
        ["test_on_time", "test_late", "test_on_time"]
    );
}
