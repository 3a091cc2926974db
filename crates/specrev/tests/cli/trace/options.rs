//! Addresses, pins, exemptions, freshness and suggestions.

use serde_json::json;

use super::{SPEC, matrix, project, set_results};
use crate::sandbox::Sandbox;
use crate::script::Script;

#[test]
fn every_dialect_gives_its_criteria_an_address() {
    let story =
        "### User Story 1 - Lend\n\n**Acceptance Scenarios**:\n\n1. **Given** a, **Then** b\n";
    let kiro = "### Requirement 2\n\n#### Acceptance Criteria\n\n1. WHEN a THEN b\n";
    let scenario = "### Requirement: Lend\nIt SHALL lend.\n\n#### Scenario: Free tool\n- **THEN** it is lent\n";
    let list = "## Acceptance Criteria\n\n- [ ] A tool already on loan cannot be borrowed\n";
    for (file, text, address) in [
        ("specs/001-loans/spec.md", story, "US1/AC1"),
        (".kiro/specs/loans/requirements.md", kiro, "2.1"),
        ("openspec/specs/loans/spec.md", scenario, "Free tool"),
        (".wannabuild/spec/requirements.md", list, "a-tool-already-on-loan-cannot"),
        ("docs/loans.md", list, "a-tool-already-on-loan-cannot"),
    ] {
        let test = format!("import a\n# covers: {address}\ndef test_late():\n    assert a.b()\n");
        let sandbox = project();
        sandbox.git(&["rm", "-q", "spec.md"]);
        sandbox.write(file, text);
        sandbox.write("test_fees.py", test);
        assert_eq!(
            sandbox.run_json(&["trace", "--list"]).ended("pass", 0)["criteria"][0]["id"],
            address
        );
        assert_eq!(
            matrix(&sandbox.run_json(&["trace"]).ended("pass", 0)),
            [format!("{address} covered")]
        );
    }
}

#[test]
fn a_family_adds_criteria() {
    let sandbox = project();
    sandbox
        .write("spec.md", format!("{SPEC}\n## Requirements\n\n- FR-003: Fees shall be charged.\n"));
    assert_eq!(
        matrix(&sandbox.run_json(&["trace", "--family", "FR"]).ended("fail", 1))[2],
        "FR-003 missing"
    );
    sandbox.edit("test_fees.py", "AC-1", "AC-1, FR-3, FR-9");
    let report = sandbox.run_json(&["trace", "--family", "FR"]).ended("pass", 0);
    assert_eq!(
        [&report["findings"][0]["rule"], &report["findings"][0]["quote"]],
        ["unknown-criterion", "FR-9"]
    );
}

#[test]
fn a_pinned_claim_lapses_when_its_text_changes() {
    let sandbox = project();
    sandbox.run_json(&["trace", "--accept"]).ended("pass", 0);
    sandbox.edit("spec.md", "- AC-1: A late day costs", "* [x] **AC-1**: A late day\n  costs");
    sandbox.run_json(&["trace"]).ended("pass", 0);

    sandbox.edit("spec.md", "25 cents", "30 cents");
    let report = sandbox.run_json(&["trace"]).ended("fail", 1);
    assert_eq!(matrix(&report), ["AC-1 partial", "AC-2 covered"]);
    assert_eq!(report["coverage_map"][0]["accepted_text"], "A late day costs 25 cents.");
    sandbox.run_json(&["trace", "--accept"]).ended("pass", 0);
}

#[test]
fn a_pinned_claim_lapses_when_its_criterion_shifts() {
    let sandbox = project();
    sandbox.git(&["rm", "-q", "spec.md"]);
    let file = ".kiro/specs/fees/requirements.md";
    sandbox.write(file, "### Requirement 1\n\n#### Acceptance Criteria\n\n1. Late\n1. On time\n");
    sandbox.edit("test_fees.py", "AC-", "1.");
    sandbox.run_json(&["trace", "--accept"]).ended("pass", 0);
    sandbox.edit(file, "1. Late\n1. On time", "1. On time\n1. Late");
    assert_eq!(
        matrix(&sandbox.run_json(&["trace"]).ended("fail", 1)),
        ["1.1 partial", "1.2 partial"]
    );
}

#[test]
fn an_exemption_needs_a_reason_and_cannot_cover_everything() {
    let sandbox = project();
    sandbox
        .write("spec.md", format!("{SPEC}- AC-3: Late returns halve. <!-- specrev: exempt -->\n"));
    assert_eq!(
        sandbox.run_json(&["trace"]).ended("fail", 1)["findings"][0]["rule"],
        "unused-exemption"
    );
    sandbox.edit("spec.md", "exempt", "exempt -- measured after launch");
    let row = &sandbox.run_json(&["trace"]).ended("pass", 0)["coverage_map"][2];
    assert_eq!([&row["status"], &row["reason"]], ["exempt", "measured after launch"]);

    sandbox.edit(
        "spec.md",
        "- AC-1: A late day costs 25 cents.\n- AC-2: A return on time is free.\n",
        "",
    );
    sandbox.run_json(&["trace"]).ended("fail", 1);
}

#[test]
fn evidence_survives_a_commit_and_no_edit() {
    let sandbox = project();
    let verify = || sandbox.run_json(&["trace", "--verify"]);
    verify().ended("fail", 1);
    for file in ["fees.py", "spec.md", "new.txt"] {
        sandbox.run_json(&["trace", "--accept"]).ended("pass", 0);
        sandbox.commit("Keep");
        verify().ended("pass", 0);
        sandbox.write(
            file,
            if file == "spec.md" { format!("{SPEC}\nMore.\n") } else { "x = 1\n".into() },
        );
        assert!(verify().ended("fail", 1)["problems"].to_string().contains("stale"));
    }
    set_results(&sandbox, &[]);
    sandbox.run_json(&["trace"]).ended("fail", 1);
    verify().ended("fail", 1);
}

#[test]
fn the_obvious_command_is_announced_and_never_one_of_two() {
    let sandbox = Sandbox::repository(&[("spec.md", SPEC)]);
    let help = sandbox.run_json(&["trace"]).ended("precondition-failed", 2)["help"].to_string();
    assert!(help.contains("--test-command"));
    sandbox.write("go.mod", "module a\n");
    assert!(sandbox.run(&["trace"]).stderr.contains("running `go test ./...`"));
    sandbox.write("Cargo.toml", "");
    assert!(sandbox.run(&["trace"]).stderr.contains("several would do"));
}

#[test]
fn suggestions_are_checked_against_the_run_and_work_as_a_map() {
    let sandbox = project();
    sandbox.edit("test_fees.py", "covers: AC-", "case ");
    let script = Script::new(&sandbox);
    let claims = json!([
        {"criterion": "AC-1", "tests": ["test_fees.py::test_late"]},
        {"criterion": "AC-2", "tests": ["test_fees.py::test_invented"]},
        {"criterion": "AC-7", "tests": ["test_fees.py::test_on_time"]},
    ]);
    script.answer("mapper", json!({"claims": claims}));
    let report =
        sandbox.run_json(&["trace", "--suggest", "--model", &script.model]).ended("findings", 1);
    assert_eq!(report["suggestions"], json!({"AC-1": ["test_fees.py::test_late"]}));
    assert_eq!(report["unmapped"], json!(["AC-2"]));
    assert_eq!(report["rejected"].as_array().unwrap().len(), 2);
    assert!(script.prompt("map-1").contains("assert fee(0) == 0"));

    let map = report["map"].as_str().unwrap();
    sandbox.write("specrev.map.toml", format!("{map}AC-2 = ['test_fees.py::test_gone']\n"));
    assert_eq!(
        matrix(&sandbox.run_json(&["trace"]).ended("fail", 1)),
        ["AC-1 covered", "AC-2 partial never-ran"]
    );
}
