//! `specrev trace`, with stand-in runners and with reports recorded from real ones.

mod adopting;
mod gherkin;
mod mutate;
mod options;
mod prove;
mod recorded;
mod refusals;
mod several;
mod suites;

use serde_json::Value;

use crate::sandbox::Sandbox;

pub(crate) const SPEC: &str = "# Fees\n\n## Acceptance criteria\n\n\
    - AC-1: A late day costs 25 cents.\n- AC-2: A return on time is free.\n";

pub(crate) const TESTS: &str = "from fees import fee\n\n\
    # covers: AC-1\ndef test_late():\n    assert fee(1) == 25\n\n\
    # covers: AC-2\ndef test_on_time():\n    assert fee(0) == 0\n";

/// The test command copies a prepared report, from outside the work tree.
pub(crate) const CONFIG: &str =
    "[trace]\ntest-command = 'cat ../results.xml > report.xml'\njunit = 'report.xml'\n";

pub(crate) const BOTH_PASS: &[(&str, &str)] = &[("test_late", ""), ("test_on_time", "")];

/// A committed project whose trace passes.
pub(crate) fn project() -> Sandbox {
    let code = "def fee(days):\n    return days * 25\n";
    let files =
        [("spec.md", SPEC), ("test_fees.py", TESTS), ("fees.py", code), ("specrev.toml", CONFIG)];
    let sandbox = Sandbox::repository(&files);
    sandbox.allow("cat");
    set_results(&sandbox, BOTH_PASS);
    sandbox
}

/// Each test's name, and what stands inside its `testcase` element.
pub(crate) fn junit(cases: &[(&str, &str)]) -> String {
    let case = |(name, inside): &(_, _)| {
        format!("<testcase classname=\"test_fees\" name=\"{name}\">{inside}</testcase>")
    };
    format!("<testsuite name=\"all\">{}</testsuite>", cases.iter().map(case).collect::<String>())
}

pub(crate) fn set_results(sandbox: &Sandbox, cases: &[(&str, &str)]) {
    sandbox.write("../results.xml", junit(cases));
}

/// A line for each criterion: its address, its status, and what is wrong with its tests.
pub(crate) fn matrix(report: &Value) -> Vec<String> {
    let line = |row: &Value| {
        let results = row["tests"].as_array().unwrap().iter().map(|test| &test["result"]);
        let words = [&row["id"], &row["status"]]
            .into_iter()
            .chain(results.filter(|result| *result != "passed"));
        words.map(|word| word.as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    report["coverage_map"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_covered_spec_passes_and_leaves_evidence() {
    let sandbox = project();
    let report = sandbox.run_json(&["trace"]).ended("pass", 0);
    assert_eq!(matrix(&report), ["AC-1 covered", "AC-2 covered"]);
    let row = &report["coverage_map"][0];
    assert_eq!(row["criterion"], "A late day costs 25 cents.");
    assert_eq!([&row["test_file"], &row["test_name"]], ["test_fees.py", "test_late"]);
    let counts = ["total", "passed", "failed", "errored", "skipped"]
        .map(|key| &report["test_execution"][key]);
    assert_eq!(counts, [2, 2, 0, 0, 0]);
    assert_eq!(report["evidence"]["exit_code"], 0);
    assert!(sandbox.path(report["evidence"]["output_file"].as_str().unwrap()).exists());
}

#[test]
fn the_matrix_reads_well() {
    let sandbox = project();
    sandbox.write(
        "spec.md",
        format!("{SPEC}- AC-3: No fee is ever over 500 cents, however late the tool comes back.\n"),
    );
    set_results(
        &sandbox,
        &[("test_late", "<failure message=\"24 != 25\"/>"), ("test_on_time", "")],
    );
    let shown = sandbox.run(&["trace", "spec.md"]).stdout;
    let expected = "\
Criteria of spec.md
ID    Criterion                                          Status   Tests
AC-1  A late day costs 25 cents.                         partial  test_fees.py:4 test_late failed
AC-2  A return on time is free.                          covered  test_fees.py:8 test_on_time
AC-3  No fee is ever over 500 cents, however late the tool  missing  no test claims it
      comes back.
";
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(words(&shown).starts_with(&words(expected)), "{shown}");
    assert!(shown.contains("test_fees.py:4 test_late: 24 != 25"), "{shown}");
    assert!(shown.contains("1 of 3 covered, 1 partial, 1 missing"), "{shown}");
}

#[test]
fn the_page_has_one_row_for_each_criterion_and_marks_the_gaps() {
    let sandbox = project();
    sandbox.edit("test_fees.py", "covers: AC-2", "covers: AC-1");
    let page = sandbox.run(&["trace", "--output-format", "html"]).stdout;
    for markup in [
        "<h2>Criteria of spec.md</h2>",
        "<td>test_fees.py:4 test_late<br>test_fees.py:8 test_on_time</td>",
        "<td><span class=\"chip bare\">missing</span></td>",
        "<span class=\"chip done\">1 covered</span> <span class=\"chip bare\">1 missing</span>",
    ] {
        assert!(page.contains(markup), "no `{markup}` in {page}");
    }
}

#[test]
fn paths_are_relative_to_the_current_folder() {
    let sandbox = project();
    sandbox.write("docs/.keep", "");
    let mut command = sandbox.specrev(&[
        "trace",
        "../spec.md",
        "--junit",
        "../report.xml",
        "--output-format=json",
    ]);
    let report =
        crate::sandbox::Outcome::of(command.current_dir(sandbox.path("docs"))).ended("pass", 0);
    assert_eq!(report["coverage_map"][0]["test_file"], "../test_fees.py");
}
