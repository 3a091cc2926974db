//! The documents that go to the model with a spec.

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::shed::{PATH, SPEC, Shed, assert_says, each, finding, issues, with};

fn documents(spec: &str, files: &[(&str, &str)]) -> Value {
    let shed = Shed::around(Sandbox::repository(files));
    shed.then_clean();
    let report = shed.sandbox.run_json(&["review", spec, "--model", &shed.model.model]).json();
    assert_eq!(report["code"]["status"], "absent", "{report}");
    report["documents"].clone()
}

#[test]
fn each_dialect_brings_its_own_and_no_unfilled_template() {
    let template = "# [PROJECT_NAME]\n### [PRINCIPLE_1_NAME]\n### [PRINCIPLE_2_NAME]\n";
    let contract = "specs/001-loans/contracts/api.yaml";
    let files = [
        ("specs/001-loans/spec.md", SPEC),
        (contract, "paths: {}\n"),
        (".specify/memory/constitution.md", template),
    ];
    assert_eq!(documents("specs/001-loans", &files), json!([contract]));

    let files = [
        ("openspec/config.yaml", "context: A tool library\n"),
        ("openspec/specs/loans/spec.md", SPEC),
        ("openspec/specs/repairs/spec.md", SPEC),
        ("openspec/changes/longer/specs/loans/spec.md", "## MODIFIED Requirements\n"),
    ];
    assert_eq!(documents("openspec/changes/longer", &files), json!([files[0].0, files[1].0]));

    let files = [
        ("docs/plans/2027-01-09-loans.md", "# Plan\n\nBuild it.\n"),
        ("docs/specs/2027-01-09-loans-design.md", SPEC),
        ("docs/specs/2027-01-09-repairs-design.md", SPEC),
    ];
    // A plan's design is sent as a part of its spec.
    let waiting = Sandbox::repository(&files).run_json(&["review", files[0].0, "--model", "host"]);
    let prompt = waiting.ended("waiting", 3)["requests"][0]["prompt"].to_string();
    assert!(prompt.contains(files[1].0) && !prompt.contains(files[2].0), "{prompt}");
    assert!(prompt.contains("that no task builds") && !prompt.contains("inherits"), "{prompt}");
}

#[test]
fn a_named_document_is_sent_and_cited_like_code() {
    let shed = Shed::new();
    shed.sandbox.write("docs/rules.md", "# Rules\n\nLoans last five days.\n");
    let evidence = json!([{"quote": "A loan lasts seven days"}, {"file": "docs/rules.md", "quote": "last five days"}]);
    shed.model.answer(
        "quick",
        issues(&[with(finding("high", "Two lengths", &[]), "evidence", evidence)]),
    );
    let report = shed.run("review", &["--no-code", "--context", "docs"]).ended("findings", 1);
    assert_eq!(report["documents"], json!(["docs/rules.md"]));
    assert_eq!(each(&report["findings"][0]["related"], "file"), ["docs/rules.md"]);
}

#[test]
fn a_named_file_that_may_not_be_sent_is_refused_before_any_call() {
    let shed = Shed::new();
    shed.sandbox.write(".gitignore", "private.md\n");
    for file in ["private.md", ".env", "../home/notes.md"] {
        shed.sandbox.write(file, "Not for models.\n");
        shed.run("review", &["--context", file]).ended("precondition-failed", 2);
    }
    assert_eq!(shed.model.calls(), [""; 0]);
}

#[test]
fn an_embedded_picture_is_left_out_whether_or_not_the_spec_is_read_in_parts() {
    let shed = Shed::new();
    let prose: String =
        (0..400).map(|at| format!("Shelf {at} holds its own kind of tool.\n\n")).collect();
    shed.sandbox.write(
        PATH,
        format!("{SPEC}\n![Map](data:image/png;base64,{})\n\n{prose}", "iVBO".repeat(100_000)),
    );
    for (flags, most_parts) in [(&[][..], 1), (&["--context-tokens", "6000"], 9)] {
        let report = shed.then_clean().run("review", flags).ended("clean", 0);
        assert!(report["parts"].as_u64().unwrap() <= most_parts, "{}", report["parts"]);
    }
    assert_says(shed.model.prompt("quick"), "![Map](data:image/png;base64,…)");
    assert!(shed.model.calls().iter().all(|id| !shed.model.prompt(id).contains("iVBO")));
}
