//! The passes loop.

use serde_json::{Value, json};

use super::edits::refusal;
use super::questions::hosted;
use crate::sandbox::Sandbox;
use crate::shed::*;

const PASSES: [&str; 2] = ["--loop", "passes"];

fn counts(report: &Value) -> Vec<[u64; 5]> {
    let of = |pass: &Value| {
        ["critical", "high", "medium", "low", "info"].map(|name| pass[name].as_u64().unwrap())
    };
    report["passes"].as_array().unwrap().iter().map(of).collect()
}

#[test]
fn it_passes_outside_git_by_the_programs_own_count() {
    let sandbox = Sandbox::new();
    sandbox.write(PATH, SPEC);
    let shed = Shed::around(sandbox);
    let (low, info) = (
        finding("low", "Which tools", &["three tools"]),
        finding("info", "Short", &["# Tool loans"]),
    );
    let decisions =
        [apply("f1", "a fee", "one euro"), apply("f2", "three tools", "three hand tools")];
    shed.round(1, &[fee("critical"), low, info.clone()], &decisions);
    shed.round(2, &[finding("low", "Which year", &["a year"]), info], &[]);
    let report = shed.run("revise", &PASSES).ended("pass", 0);

    assert_eq!(counts(&report), [[1, 0, 0, 1, 1], [0, 0, 0, 1, 1]]);
    assert_eq!(shed.model.calls(), ["r1-reviewer", "r1-author", "r2-reviewer"]);
    assert!(!shed.model.prompt("r1-author").contains("Short"));
    assert!(!shed.model.prompt("r2-reviewer").contains("The fee has no amount"));
    assert_eq!(each(&report["findings"], "message"), ["Which year", "Short"]);
    assert_says(&report["notes"], "under half a page");
    assert_eq!(
        shed.sandbox.read(&format!("{}/{PATH}", report["original"].as_str().unwrap())),
        SPEC
    );
    assert!(shed.spec().contains("three hand tools"));
}

#[test]
fn it_commits_only_when_told_to() {
    for (flags, commits) in [(&PASSES[..], 0), (&["--loop", "passes", "--commit"], 1)] {
        let shed = Shed::new();
        shed.round(1, &[fee("high")], &[apply("f1", "a fee", "one euro")]).then_clean();
        shed.run("revise", flags).ended("pass", 0);
        assert_eq!(shed.log().len(), commits);
    }
}

#[test]
fn a_critical_finding_that_keeps_returning_gets_a_note_and_never_passes() {
    let shed = Shed::new();
    let again = finding("critical", "Still no amount", &["costs a small fee"]);
    shed.round(1, &[fee("critical")], &[apply("f1", "a fee", "a small fee")]);
    shed.round(
        2,
        &[again, retention("high")],
        &[apply("f1", "a small fee", "a fee"), apply("f2", "for ever", "for a year")],
    )
    .then_clean();
    let report = shed.run("revise", &PASSES).ended("needs-input", 1);
    assert!(shed.spec().contains(
        "costs a small fee each day. [REVIEW NOTE: pass 2: Still no amount. Edited in pass 1"
    ));
    assert!(!shed.model.prompt("r2-author").contains("f1 (critical)"));
    assert_eq!(each(&report["for_stakeholders"], "title"), ["Still no amount"]);

    // The note stands in a later run too.
    shed.model.answer("r1-reviewer", clean());
    shed.run("revise", &PASSES).ended("needs-input", 1);
}

#[test]
fn a_finding_that_returns_after_a_fix_elsewhere_is_not_edited_again() {
    let shed = Shed::new();
    shed.model
        .answer("reviewer", issues(&[fee("critical")]))
        .answer("author", decide(&[apply("f1", "a year", "one year")]));
    assert_eq!(counts(&shed.run("revise", &PASSES).ended("needs-input", 1)).len(), 2);
    assert_eq!(shed.spec().matches("[REVIEW NOTE:").count(), 1);
}

#[test]
fn deleting_and_deferring_are_refused() {
    for ((old, new), reason) in [
        (("- **FR-1**: A member may borrow up to three tools.\n", ""), "deletes `FR-1`"),
        (("## Privacy", "Privacy:"), "deletes a heading"),
        (("Deposits are kept for ever.", ""), "deletes a sentence"),
        (("a fee", "a fee (amount to be decided)"), "adds a TODO"),
    ] {
        let given = refusal(&Shed::new(), apply("f1", old, new), &PASSES);
        assert!(given.contains(reason), "{old}: {given}");
    }
}

#[test]
fn a_failed_edit_is_retried_in_the_next_pass_and_then_escalated() {
    let shed = Shed::new();
    shed.round(1, &[fee("medium")], &[apply("f1", "a charge", "one euro")]).then_clean();
    shed.model.answer("r2-author", decide(&[apply("f1", "a fee", "one euro")]));
    assert_eq!(shed.run("revise", &PASSES).ended("pass", 0)["rounds"], 3);
    assert!(
        shed.model.prompt("r2-author").contains("failed in the last pass")
            && !shed.spec().contains("REVIEW NOTE")
    );

    let shed = Shed::new();
    shed.model
        .answer("reviewer", issues(&[fee("medium")]))
        .answer("author", decide(&[apply("f1", "a charge", "one euro")]));
    let report = shed.run("revise", &PASSES).ended("needs-input", 1);
    assert_eq!(
        [0, 1].map(|index| report["fix_failures"][index]["attempt"].clone()),
        [json!(1), json!(2)]
    );
    assert_says(&report["for_stakeholders"][0]["reason"], "failed twice running");
}

#[test]
fn five_passes_without_an_end_are_incomplete_with_advice() {
    let lines: String = (1..=15).map(|n| format!("Rule n{n} is loose.\n\n")).collect();
    let shed = Shed::with(&format!("# Rules\n\n{lines}"));
    let mut rules = 1..;
    for pass in 1..=5 {
        let quotes: Vec<String> =
            rules.by_ref().take(pass as usize).map(|n| format!("n{n} is loose")).collect();
        let findings: Vec<Value> =
            quotes.iter().map(|quote| finding("medium", quote, &[quote])).collect();
        let decisions: Vec<Value> = quotes
            .iter()
            .zip(1..)
            .map(|(quote, n)| apply(&format!("f{n}"), quote, &quote.replace("loose", "firm")))
            .collect();
        shed.round(pass, &findings, &decisions);
    }
    let outcome = shed.sandbox.run(&shed.args("revise", &PASSES));
    assert_eq!(outcome.code, 1);
    for words in ["Status: incomplete", "Likely cause: scope", "Worst open findings", "--section"] {
        assert!(outcome.stdout.contains(words), "{}", outcome.stdout);
    }
    assert!(
        !shed.model.prompt("r1-author").contains("smaller fixes")
            && shed.model.prompt("r2-author").contains("smaller fixes")
    );
}

#[test]
fn a_declined_question_is_not_asked_again() {
    let shed = Shed::new();
    shed.round(
        1,
        &[fee("high"), retention("high")],
        &[ask("f1", "What is the fee?"), apply("f2", "for ever", "for a year")],
    );
    let reworded = finding("high", "Lateness is not priced", &["Overdue tools"]);
    shed.round(2, &[fee("high"), reworded], &[with(ask("f2", "How much?"), "same_as", "q1")]);
    let waiting = hosted(&shed, &PASSES);
    let report =
        shed.sandbox.answer(&waiting, "q1", r#"{"declined": true}"#).ended("needs-input", 1);
    assert_eq!(each(&report["questions"], "status"), ["declined"]);
    assert!(shed.model.prompt("r2-reviewer").contains("q1: What is the fee?"));
}

#[test]
fn a_pass_is_called_a_pass_in_the_report_and_in_its_commit() {
    let shed = Shed::new();
    shed.round(1, &[fee("high")], &[apply("f1", "a fee", "one euro")]).then_clean();
    let shown = shed.sandbox.run(&shed.args("revise", &["--loop", "passes", "--commit"])).stdout;
    assert!(shown.contains("[high, pass 1] Write one euro") && !shown.contains("round"), "{shown}");
    assert_eq!(
        shed.log(),
        ["spec(tool-loans-v2): pass 1 revisions (applied 1, disputed 0, stale 0)"]
    );
}
