//! The ways in which a coverage gate gets fooled. None of them passes.

use serde_json::Value;

use super::{BOTH_PASS, SPEC, junit, matrix, project, set_results};
use crate::sandbox::Sandbox;

#[track_caller]
fn fails(sandbox: &Sandbox, flags: &[&str]) -> Value {
    sandbox.run_json(&[&["trace", "spec.md"], flags].concat()).ended("fail", 1)
}

#[track_caller]
fn fails_because(sandbox: &Sandbox, flags: &[&str], problem: &str) {
    let problems = fails(sandbox, flags)["problems"].to_string();
    assert!(problems.contains(problem), "{problems}");
}

#[test]
fn zero_criteria() {
    let sandbox = project();
    sandbox.write("spec.md", "# Fees\n\n- FR-1: Fees shall be charged.\n");
    fails_because(&sandbox, &[], "no acceptance criteria");
    fails_because(&sandbox, &["--list"], "`--family FR`");
}

#[test]
fn zero_tests() {
    let sandbox = project();
    set_results(&sandbox, &[]);
    fails_because(&sandbox, &[], "no test ran");
    fails_because(&sandbox, &["--isolated", "--test-command", "echo all is well"], "no test ran");
}

#[test]
fn a_skipped_never_run_or_failing_test() {
    let sandbox = project();
    for (case, result) in [
        (("test_late", "<skipped/>"), "skipped"),
        (("test_other", ""), "never-ran"),
        (("test_late", "<failure/>"), "failed"),
        (("test_late", "<error/>"), "errored"),
    ] {
        set_results(&sandbox, &[case, ("test_on_time", "")]);
        assert_eq!(
            matrix(&fails(&sandbox, &[])),
            [&format!("AC-1 partial {result}"), "AC-2 covered"]
        );
    }
}

#[test]
fn a_test_without_an_assertion() {
    let sandbox = project();
    sandbox.edit("test_fees.py", "assert fee(1) == 25", "fee(1)\n    assert True");
    assert_eq!(matrix(&fails(&sandbox, &[]))[0], "AC-1 partial no-assertion");
}

#[test]
fn one_good_test_beside_a_skipped_one() {
    let sandbox = project();
    sandbox.edit("test_fees.py", "covers: AC-2", "covers: AC-1, AC-2");
    set_results(&sandbox, &[("test_late", ""), ("test_on_time", "<skipped/>")]);
    assert_eq!(matrix(&fails(&sandbox, &[]))[0], "AC-1 partial skipped");
}

#[test]
fn a_failing_test_that_claims_nothing() {
    let sandbox = project();
    set_results(&sandbox, &[BOTH_PASS, &[("test_other", "<failure/>")]].concat());
    fails_because(&sandbox, &[], "1 of 3 tests did not pass");
}

#[test]
fn a_green_report_from_a_command_that_failed() {
    let command = "cat ../results.xml > report.xml; exit 3";
    fails_because(&project(), &["--test-command", command], "exited with code 3");
}

#[test]
fn an_old_missing_or_truncated_report() {
    let sandbox = project();
    fails_because(&sandbox, &["--test-command", "true"], "did not write the report");
    sandbox.write("report.xml", junit(BOTH_PASS));
    fails_because(&sandbox, &["--test-command", "true"], "older than this run");
    assert_eq!(sandbox.read("report.xml"), junit(BOTH_PASS));
    sandbox.write("../results.xml", junit(BOTH_PASS).replace("</testsuite>", ""));
    fails_because(&sandbox, &[], "cut off");
}

#[test]
fn another_features_id() {
    let sandbox = project();
    sandbox.write("holds.md", SPEC.replace("A late day", "A hold"));
    let report = fails(&sandbox, &[]);
    assert_eq!(matrix(&report), ["AC-1 missing", "AC-2 missing"]);
    assert_eq!(report["findings"][0]["rule"], "ambiguous-claim");

    sandbox.edit("test_fees.py", "covers: ", "covers: holds#");
    assert_eq!(matrix(&fails(&sandbox, &[])), ["AC-1 missing", "AC-2 missing"]);
    sandbox.run_json(&["trace", "holds.md"]).ended("pass", 0);
}

#[test]
fn a_result_without_a_source_unless_trusted() {
    let sandbox = project();
    sandbox.write("test_fees.py", "");
    let flags = ["--test-command", "printf '1..2\\nok 1 AC-1 late\\nok 2 AC-2 on time\\n'"];
    sandbox.write("specrev.toml", "");
    assert_eq!(matrix(&fails(&sandbox, &flags))[0], "AC-1 partial unread");
    sandbox.write("specrev.toml", "[trace]\ntrust-unread-tests = true\n");
    sandbox.run_json(&[&["trace"], &flags[..]].concat()).ended("pass", 0);
}

#[test]
fn code_that_the_test_command_rewrites() {
    let command = "echo 'fee = None' > fees.py; cat ../results.xml > report.xml";
    fails_because(
        &project(),
        &["--test-command", command],
        "`fees.py` changed while the tests ran",
    );
}

#[test]
fn tests_may_change_no_file_but_their_own_output() {
    for (file, is_tracked, passes) in [
        ("fees.c", true, false),
        ("fees.c", false, false),
        ("rates.csv", true, false),
        ("run.log", true, false),
        ("run.log", false, true),
        ("coverage/index.html", false, true),
    ] {
        let sandbox = project();
        sandbox.write(file, "before\n");
        if is_tracked {
            sandbox.commit("Add a file");
        }
        let command = format!("echo after > {file}; cat ../results.xml > report.xml");
        if passes {
            sandbox.run_json(&["trace", "--test-command", &command]).ended("pass", 0);
        } else {
            fails_because(&sandbox, &["--test-command", &command], &format!("`{file}` changed"));
        }
    }
}

#[test]
fn a_time_limit_ends_the_whole_group() {
    let sandbox = project();
    sandbox.allow("sleep");
    let command = "cat ../results.xml > report.xml; (sleep 2; echo > ../survived) & sleep 60";
    fails_because(&sandbox, &["--test-command", command, "--test-timeout", "1"], "time limit");
    std::thread::sleep(std::time::Duration::from_millis(1500));
    assert!(!sandbox.outside("survived").exists());
}

#[test]
fn a_failure_in_a_report_that_a_second_run_writes_over() {
    let sandbox = project();
    sandbox.allow("sleep");
    sandbox.write("../first.xml", junit(&[("test_other", "<failure/>")]));
    let twice = |to: &str, pause: &str| {
        format!("cat ../first.xml > {to}; {pause} cat ../results.xml > {to}")
    };
    fails_because(
        &sandbox,
        &["--test-command", &twice("{junit}", "")],
        "1 of 3 tests did not pass",
    );
    fails_because(&sandbox, &["--test-command", &twice("report.xml", "sleep 1;")], "1 of 3 tests");
    let command = "echo '=== 1 failed, 4 passed in 0.2s ==='; cat ../results.xml > report.xml";
    fails_because(&sandbox, &["--test-command", command], "no report holds that failure");
}

#[test]
fn a_pass_on_a_retry() {
    let sandbox = project();
    set_results(&sandbox, &[("test_late", "<flakyFailure/>"), ("test_on_time", "")]);
    let report = fails(&sandbox, &[]);
    assert_eq!(matrix(&report), ["AC-1 partial flaky", "AC-2 covered"]);
    assert_eq!(report["flaky_tests"][0]["test_name"], "test_late");
    assert_eq!(report["test_execution"]["flaky"], 1);
}

#[test]
fn a_pinned_criterion_that_is_deleted() {
    let sandbox = project();
    sandbox.run_json(&["trace", "--accept"]).ended("pass", 0);
    sandbox.edit("spec.md", "- AC-2: A return on time is free.\n", "");
    assert_eq!(fails(&sandbox, &[])["findings"][1]["rule"], "deleted-criterion");
    sandbox.run_json(&["trace", "--accept"]).ended("pass", 0);
}

#[test]
fn a_spec_that_was_read_only_in_part_does_not_pass() {
    let sandbox = project();
    let hidden =
        "\n```json\n{}\n\n## More acceptance criteria\n\n- AC-3: A lost tool is paid for.\n";
    sandbox.write("spec.md", format!("{}{hidden}", super::SPEC));
    for flags in [&["trace", "spec.md"][..], &["trace", "spec.md", "--list"]] {
        let problems = sandbox.run_json(flags).ended("fail", 1)["problems"].to_string();
        assert!(problems.contains("was not read, at spec.md:8"), "{problems}");
    }
    sandbox.write("spec.md", super::SPEC);
    sandbox.write("specs/sound.md", super::SPEC);
    sandbox.write("specs/lost.md", format!("# Lost\n{hidden}"));
    let problems = sandbox.run_json(&["trace", "specs"]).ended("fail", 1)["problems"].to_string();
    assert!(problems.contains("was not read, at specs/lost.md:3"), "{problems}");
}
