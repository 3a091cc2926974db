//! Several specs from one run of the tests.

use super::{SPEC, matrix, project};
use crate::sandbox::Sandbox;
use crate::shed::{assert_says, each};

/// A spec for each of the two tests, and a document that is none. Each run adds a line to `../runs`.
fn two_specs() -> Sandbox {
    let sandbox = project();
    sandbox.git(&["rm", "-q", "spec.md"]);
    sandbox
        .write("specs/late.md", "## Acceptance criteria\n\n- AC-1: A late day costs 25 cents.\n");
    sandbox.write("specs/prompt.md", "## Acceptance criteria\n\n- AC-2: On time is free.\n");
    sandbox.write("specs/notes.md", "# Notes\n\nNothing to test.\n");
    sandbox.edit("specrev.toml", "cat ../", "echo >> ../runs; cat ../");
    sandbox
}

#[test]
fn a_folder_or_a_list_runs_the_tests_once_and_leaves_evidence_for_each() {
    for specs in [&["specs"][..], &["specs/late.md", "specs/prompt.md", "specs/late.md"], &[]] {
        let sandbox = two_specs();
        let report = sandbox.run_json(&[&["trace"], specs].concat()).ended("pass", 0);
        assert_eq!(each(&report["coverage_map"], "spec"), ["specs/late.md", "specs/prompt.md"]);
        assert_eq!(sandbox.read("../runs"), "\n");
        sandbox.run_json(&["trace", "specs/prompt.md", "--verify"]).ended("pass", 0);
        sandbox.run_json(&["trace", "specs", "--verify"]).ended("pass", 0);
    }
}

#[test]
fn a_document_without_criteria_is_listed_if_found_and_fails_if_named() {
    let sandbox = two_specs();
    assert_eq!(
        sandbox.run_json(&["trace", "specs"]).ended("pass", 0)["without_criteria"][0],
        "specs/notes.md"
    );
    let report = sandbox.run_json(&["trace", "specs/late.md", "specs/notes.md"]).ended("fail", 1);
    assert_says(&report["problems"], "specs/notes.md: the spec has no acceptance criteria");
    sandbox.run_json(&["trace", "specs/notes.md", "--verify"]).ended("fail", 1);

    sandbox.run_json(&["trace", "specs", "--accept"]).ended("pass", 0);
    sandbox.write("specs/late.md", "# Gone\n");
    assert_says(&sandbox.run_json(&["trace", "specs"]).ended("fail", 1)["problems"], "`AC-1`");
}

#[test]
fn a_pinned_spec_may_be_moved_but_not_deleted_unnoticed() {
    let sandbox = two_specs();
    sandbox.run_json(&["trace", "specs", "--accept"]).ended("pass", 0);
    sandbox.commit("Pin");
    sandbox.git(&["mv", "specs/late.md", "specs/overdue.md"]);
    sandbox.run_json(&["trace", "specs"]).ended("pass", 0);
    sandbox.git(&["rm", "-q", "-f", "specs/overdue.md"]);
    for flags in [&["trace", "specs"][..], &["trace", "specs", "--verify"]] {
        assert_says(
            &sandbox.run_json(flags).ended("fail", 1)["problems"],
            "`specs/late.md` has pinned",
        );
    }
    sandbox.run_json(&["trace", "specs", "--accept"]).ended("pass", 0);
    sandbox.run_json(&["trace", "specs"]).ended("pass", 0);
}

#[test]
fn one_specs_gap_does_not_fail_anothers_record() {
    let sandbox = two_specs();
    sandbox.edit("test_fees.py", "covers: AC-2", "");
    sandbox.run_json(&["trace", "specs"]).ended("fail", 1);
    sandbox.run_json(&["trace", "specs/late.md", "--verify"]).ended("pass", 0);
    let problems =
        sandbox.run_json(&["trace", "specs", "--verify"]).ended("fail", 1)["problems"].clone();
    assert_eq!(problems, serde_json::json!(["specs/prompt.md: the run on record did not pass"]));
}

#[test]
fn claims_that_name_no_spec_are_one_finding() {
    let sandbox = project();
    sandbox.write("holds.md", SPEC.replace("A late day", "A hold"));
    sandbox.write("test_more.py", "import a\n# covers: AC-1\ndef test_more():\n    assert a.b\n");
    let report = sandbox.run_json(&["trace", "."]).ended("fail", 1);
    let findings = report["findings"].as_array().unwrap();
    let ambiguous: Vec<_> = findings.iter().filter(|it| it["rule"] == "ambiguous-claim").collect();
    assert_eq!(ambiguous.len(), 1);
    assert_says(&ambiguous[0]["message"], "3 claims in 2 files");
    assert_eq!(each(&ambiguous[0]["related"], "file"), ["test_more.py"]);
}

#[test]
fn claims_pins_and_gaps_follow_an_archived_change_into_its_spec() {
    let requirement = |name: &str, scenarios: &[&str]| {
        let scenario =
            |title: &&str| format!("#### Scenario: {title}\n- **THEN** {name} is {title}\n\n");
        format!(
            "### Requirement: {name}\nIt SHALL.\n\n{}",
            scenarios.iter().map(scenario).collect::<String>()
        )
    };
    let cap = requirement("Cap", &["Success", "Very late", "Untested"]);
    let sandbox = project();
    sandbox.git(&["rm", "-q", "spec.md"]);
    sandbox.write("openspec/changes/add-cap/proposal.md", "## Why\nFees grow.\n");
    sandbox.write(
        "openspec/changes/add-cap/specs/fees/spec.md",
        format!("## ADDED Requirements\n\n{cap}"),
    );
    sandbox.edit("test_fees.py", "covers: AC-1", "covers: add-cap#Success");
    let map = "version = 1\n[specs.'openspec/changes/add-cap']\n'Very late' = ['test_fees.py::test_on_time']\n";
    sandbox.write("specrev.map.toml", map);
    sandbox.run_json(&["trace", "--accept", "--write-baseline"]).ended("pass", 0);
    sandbox.commit("Propose");

    std::fs::create_dir(sandbox.path("openspec/changes/archive")).unwrap();
    sandbox.git(&["mv", "openspec/changes/add-cap", "openspec/changes/archive/2026-01-01-add-cap"]);
    let main = "openspec/specs/fees/spec.md";
    sandbox.write(main, format!("## Requirements\n\n{cap}"));
    let expected = ["Success covered", "Very late covered", "Untested missing"];
    assert_eq!(matrix(&sandbox.run_json(&["trace", main]).ended("pass", 0)), expected);
    sandbox.run_json(&["trace", main, "--no-baseline", "--changed", "HEAD"]).ended("pass", 0);

    let with_namesake = format!("## Requirements\n\n{}{cap}", requirement("Lend", &["Success"]));
    sandbox.write(main, with_namesake.replace("is Very late", "is free"));
    let rows = matrix(&sandbox.run_json(&["trace", main]).ended("fail", 1));
    assert_eq!(rows[..3], ["Lend/Success missing", "Cap/Success covered", "Very late partial"]);
}

#[test]
fn one_run_is_written_in_further_formats() {
    let sandbox = two_specs();
    sandbox
        .run_json(&["trace", "--also", "html=../m.html", "--also", "full=../m.txt"])
        .ended("pass", 0);
    assert!(sandbox.read("../m.html").contains("prompt.md</h2>"));
    assert!(sandbox.read("../m.txt").contains("Criteria: 2 of 2 covered"));
    assert_eq!(sandbox.read("../runs"), "\n");
}
