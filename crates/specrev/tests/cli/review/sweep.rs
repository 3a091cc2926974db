//! The second reader, who accounts for each statement that the program lists.

use serde_json::{Value, json};

use crate::shed::{Shed, apply, assert_says, clean, decide, each, fee, finding, issues};

fn shed() -> Shed {
    let mut shed = Shed::new();
    shed.sandbox.sweeps = true;
    shed
}

fn swept(entries: usize, findings: &[Value]) -> Value {
    let accounts = (1..=entries).map(|at| json!({"entry": format!("e{at}"), "note": "Checked."}));
    json!({"accounts": accounts.collect::<Vec<_>>(), "findings": findings})
}

fn slip(severity: &str) -> Value {
    finding(severity, "FR-2 says nothing of overdue tools", &["Overdue tools follow FR-2."])
}

#[test]
fn slips_are_merged_with_duplicates_ranked_last_and_folded() {
    let shed = shed();
    let minor = finding("low", "Erasure has no date", &["erased after a year"]);
    shed.model.answer("quick", issues(&[minor, fee("medium")]));
    shed.model.answer("proofreader", swept(6, &[slip("low"), fee("low")]));
    let report = shed.run("review", &[]).ended("findings", 1);
    assert_eq!(each(&report["findings"], "rule"), ["quick", "quick", "slip"]);
    assert_eq!(report["sweep"], json!({"listed": 6, "unaccounted": []}));

    let (reviewer, sweep) = (shed.model.prompt("quick"), shed.model.prompt("line_by_line"));
    assert_says(&sweep, "e4 (requirement, reference) - **FR-3**: Overdue tools follow FR-2.");
    assert!(sweep.starts_with(reviewer.split("## Your questions").next().unwrap()));
    let text = shed.sandbox.run(&shed.args("review", &[])).stdout;
    assert!(!text.contains("low[slip]") && text.contains("FR-2 says nothing"), "{text}");
    assert_says(shed.sandbox.run(&shed.args("review", &["-v"])).stdout, "low[slip]");
}

#[test]
fn what_the_sweep_passes_over_is_named() {
    let shed = shed();
    shed.then_clean().model.answer("proofreader", swept(5, &[]));
    let report = shed.run("review", &[]).ended("clean", 0);
    assert_eq!(report["sweep"]["unaccounted"], json!(["(section) ## Privacy"]));
    assert_says(&report["notes"], "did not account for 1 of its 6 entries");
}

#[test]
fn a_failed_sweep_is_no_pass_and_cannot_stand_in_for_the_reviewer() {
    let shed = shed();
    shed.then_clean().run("review", &[]).ended("inconclusive", 1);
    shed.run("revise", &[]).ended("inconclusive", 1);

    let shed = self::shed();
    shed.model.answer("proofreader", swept(6, &[]));
    shed.run("review", &[]).ended("dispatch-error", 2);
}

#[test]
fn the_sweep_is_a_reading_that_can_be_chosen_or_turned_off() {
    let shed = shed();
    shed.then_clean().model.answer("proofreader", swept(6, &[]));
    shed.run("review", &["--reading", "slip"]).ended("clean", 0);
    shed.run("review", &["--reading", "walk"]).ended("clean", 0);
    shed.sandbox.write("specrev.toml", "[review]\nsweep = false\n");
    shed.run("review", &[]).ended("clean", 0);
    assert_eq!(shed.model.calls(), ["line_by_line", "quick", "quick"]);
}

#[test]
fn revise_sweeps_once_and_fixes_the_slips() {
    let shed = shed();
    shed.model.answer("reviewer", clean()).answer("proofreader", swept(6, &[slip("low")]));
    shed.model.answer("r1-author", decide(&[apply("f1", "follow FR-2", "cost a fee")]));
    shed.run("revise", &[]).ended("clean", 0);
    assert_says(shed.spec(), "Overdue tools cost a fee.");
    let mut calls = shed.model.calls();
    calls.sort();
    assert_eq!(calls, ["r1-author", "r1-reviewer", "r1-sweep", "r2-reviewer"]);
}
