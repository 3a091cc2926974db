//! Taking a revision back.

use super::chosen::{edits, review};
use crate::sandbox::Outcome;
use crate::shed::*;

/// Makes one edit in a run of its own, and returns the run.
fn revise(shed: &Shed, old: &str, new: &str, flags: &[&str]) -> String {
    shed.round(1, &[finding("high", "Wrong", &[old])], &[apply("f1", old, new)]).then_clean();
    shed.run("revise", flags).ended("clean", 0)["run"].as_str().unwrap().to_owned()
}

fn undo(shed: &Shed, run: &[&str]) -> Outcome {
    shed.sandbox.run_json(&[&["undo"], run].concat())
}

#[test]
fn a_commit_is_reverted_and_later_work_stays() {
    let shed = Shed::new();
    let [id, _] = review(&shed);
    edits(&shed, "a fee", "one euro");
    let fixed = shed.run("revise", &["--only", &id]).ended("applied", 0);
    shed.sandbox.edit(PATH, "# Tool loans", "# Loans");
    assert_says(&undo(&shed, &[]).ended("precondition-failed", 2)["error"], "uncommitted");
    shed.sandbox.commit("Retitle");
    undo(&shed, &[]).ended("clean", 0);
    assert_eq!(shed.spec(), SPEC.replace("# Tool loans", "# Loans"));
    let reverts = format!("This reverts commit {}.", each(&fixed["commits"], "hash")[0]);
    assert_eq!(shed.sandbox.git(&["log", "-1", "--format=%b"]), reverts);
    assert_eq!(shed.sandbox.git(&["status", "--porcelain"]), "");
    assert_says(
        &undo(&shed, &[fixed["run"].as_str().unwrap()]).ended("error", 2)["error"],
        "already",
    );
}

#[test]
fn revisions_are_taken_back_newest_first_and_none_over_later_work() {
    let shed = Shed::with(&SPEC.replace('\n', "\r\n"));
    let first = revise(&shed, "a fee", "one euro", &["--no-commit"]);
    revise(&shed, "one euro", "two euros", &["--no-commit"]);
    revise(&shed, "two euros", "ten euros", &["--dry-run"]);
    undo(&shed, &[&first]).ended("spec-changed", 2);
    assert!(shed.spec().contains("two euros"));
    for _ in 0..2 {
        undo(&shed, &[]).ended("clean", 0);
    }
    assert_eq!((shed.spec(), shed.log().len()), (SPEC.replace('\n', "\r\n"), 0));
    undo(&shed, &[]).ended("error", 2);
}

#[test]
fn a_hook_that_refuses_leaves_everything_as_it_was() {
    let shed = Shed::new();
    revise(&shed, "a fee", "one euro", &[]);
    shed.hook("pre-commit", "exit 1");
    undo(&shed, &[]).ended("commit-failed", 2);
    assert_eq!(
        (shed.sandbox.git(&["status", "--porcelain"]), shed.log().len()),
        (String::new(), 1)
    );
    shed.hook("pre-commit", "exit 0");
    undo(&shed, &[]).ended("clean", 0);
}

#[test]
fn a_new_spec_stays_and_an_undone_run_does_not_go_on() {
    let shed = Shed::new();
    shed.sandbox.git(&["rm", "-q", "--cached", PATH]);
    shed.sandbox.git(&["commit", "-q", "-m", "Forget"]);
    shed.round(1, &[fee("high")], &[apply("f1", "a fee", "one euro")]);
    let failed = shed.run("revise", &[]).ended("dispatch-error", 2);
    undo(&shed, &[]).ended("clean", 0);
    assert_eq!(shed.spec(), SPEC);
    let resumed = shed.sandbox.run_json(&["resume", failed["run"].as_str().unwrap()]);
    assert_says(&resumed.ended("error", 2)["error"], "was undone");
}
