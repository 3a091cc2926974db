//! Fixing a review's findings, and applying a dry run.

use serde_json::json;

use crate::review::small::rulings;
use crate::shed::*;

/// Reviews the spec, and returns the IDs of the findings on the fee and on deposits.
pub(super) fn review(shed: &Shed) -> [String; 2] {
    shed.model.answer("quick", issues(&[fee("high"), retention("high")]));
    let report = shed.run("review", &[]).ended("findings", 1);
    [0, 1].map(|at| report["findings"][at]["id"].as_str().unwrap().to_owned())
}

/// Scripts the author to make one edit, which the check then passes.
pub(super) fn edits(shed: &Shed, old: &str, new: &str) {
    shed.model.answer("r1-author", decide(&[apply("f1", old, new)]));
    shed.model.answer("r1-recheck", rulings(&["f1"], &[], &[]));
}

#[test]
fn the_author_gets_only_what_was_chosen_and_one_reading_checks_it() {
    let shed = Shed::new();
    let [_, id] = review(&shed);
    edits(&shed, "for ever", "for a year");
    let report = shed
        .sandbox
        .run_json(&["revise", "--only", &id, "--model", &shed.model.model])
        .ended("applied", 0);
    assert_eq!(shed.model.calls(), ["quick", "r1-author", "r1-recheck"]);
    assert!(!shed.model.prompt("r1-author").contains("The fee has no amount"));
    assert_eq!(
        (each(&report["chosen"], "id"), each(&report["chosen"], "outcome")),
        (vec![&*id], vec!["fixed"])
    );
    assert_says(&report["diff"], "+Deposits are kept for a year.");
    assert_eq!(
        shed.log(),
        ["spec(tool-loans-v2): round 1 revisions (applied 1, disputed 0, stale 0)"]
    );
}

#[test]
fn a_fix_that_fails_its_check_or_breaks_something_is_reported() {
    let shed = Shed::new();
    let [fee_id, retention_id] = review(&shed);
    shed.model.answer(
        "r1-author",
        decide(&[apply("f1", "each day", "each day, or so"), dispute("f2", "By law")]),
    );
    let broken = finding("medium", "Days are now unclear", &["or so"]);
    shed.model.answer("r1-recheck", rulings(&[], &["f1"], &[broken]));
    let report = shed.run("revise", &["--from", "last"]).ended("findings", 1);
    assert_eq!(each(&report["chosen"], "outcome"), ["not-fixed", "disputed"]);
    assert_eq!(each(&report["findings"], "id")[..2], [fee_id, retention_id]);
    assert_eq!(report["findings"][2]["message"], "Days are now unclear");
}

#[test]
fn a_spec_that_was_edited_since_is_fixed_without_committing_that_edit() {
    let shed = Shed::new();
    review(&shed);
    shed.sandbox.edit(PATH, "A late tool costs a fee each day.", "Fees are gone.");
    shed.model.answer("r1-author", decide(&[apply("f2", "for ever", "for a year")]));
    shed.model.answer("r1-recheck", rulings(&["f1"], &[], &[]));
    let report = shed.run("revise", &["--from", "last"]).ended("applied", 0);
    assert_eq!(each(&report["chosen"], "outcome"), ["outdated", "fixed"]);
    assert_says(&report["notes"], "not committed, as");
    assert!(
        shed.log().is_empty()
            && shed.spec().contains("Fees are gone.\n\nDeposits are kept for a year.")
    );
    shed.run("revise", &["--from", "last", "--commit"]).ended("precondition-failed", 2);
}

#[test]
fn a_rules_name_takes_all_of_its_findings_and_the_rules_check_their_own() {
    let shed = Shed::with(&format!("{SPEC}\nOwner: TBD\n\nBudget: TBD\n"));
    review(&shed);
    shed.model.answer(
        "r1-author",
        decide(&[
            apply("f1", "Owner: TBD", "Owner: Ops"),
            apply("f2", "Budget: TBD", "Budget: none"),
        ]),
    );
    shed.model.answer("r1-recheck", rulings(&[], &[], &[]));
    let report = shed.run("revise", &["--only", "placeholder"]).ended("applied", 0);
    assert_eq!(each(&report["chosen"], "outcome"), ["fixed", "fixed"]);
}

#[test]
fn a_host_that_is_told_where_the_code_is_counts_as_having_its_own_tools() {
    let shed = Shed::new();
    shed.sandbox.write("src/desk.rs", "fn lend() {}\n");
    let [_, id] = review(&shed);
    let started = shed.sandbox.run_json(&["revise", "--only", &id, "--model", "host"]);
    let edit = decide(&[apply("f1", "for ever", "for a year")]);
    let waiting = shed.sandbox.answer(&started.ended("waiting", 3), "r1-author", edit);
    let ruling = rulings(&["f1"], &[], &[]);
    let ended = shed.sandbox.answer(&waiting.ended("waiting", 3), "r1-recheck", ruling);
    assert_eq!(ended.ended("applied", 0)["code"]["access"], "own-tools");
}

#[test]
fn a_mistake_in_the_choice_costs_no_call() {
    let shed = Shed::new();
    let error = |flags: &[&str]| shed.run("revise", flags).ended("error", 2)["error"].clone();
    assert_says(error(&["--from", "last"]), "no finished review");
    review(&shed);
    assert_says(error(&["--only", "0000"]), "has no finding `0000`");
    assert_says(error(&["--interactive"]), "needs a terminal");
    assert_says(error(&["--from", "last", "--loop", "passes"]), "cannot be used with");
    assert_eq!(shed.model.calls(), ["quick"]);
}

#[test]
fn a_dry_run_is_applied_later_without_a_model_even_after_an_unrelated_edit() {
    let shed = Shed::new();
    shed.round(1, &[fee("high")], &[apply("f1", "a fee", "one euro")]).then_clean();
    let dry = shed.run("revise", &["--dry-run"]).ended("clean", 0);
    let apply = || shed.sandbox.run_json(&["revise", "--apply", dry["run"].as_str().unwrap()]);
    shed.sandbox.edit(PATH, "each day", "each week");
    apply().ended("spec-changed", 2);

    shed.sandbox.write(PATH, SPEC.replace("# Tool loans", "# Loans of tools"));
    shed.sandbox.commit("Retitle");
    let report = apply().ended("applied", 0);
    assert_eq!(
        shed.spec(),
        SPEC.replace("# Tool loans", "# Loans of tools").replace("a fee", "one euro")
    );
    assert_eq!((&report["usage"]["calls"], shed.log().len()), (&json!(0), 2));
    apply().ended("empty", 0);
}

#[test]
fn what_a_dry_run_prints_is_taken_by_git_apply() {
    for (start, ending) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let spec = format!("{start}{}", SPEC.trim_end().replace('\n', ending));
        let shed = Shed::with(&spec);
        let decisions =
            [apply("f1", "# Tool loans", "# Loans"), apply("f2", "after a year", "after a day")];
        shed.round(1, &[fee("high"), retention("high")], &decisions).then_clean();
        shed.sandbox
            .write("fix.patch", shed.sandbox.run(&shed.args("revise", &["--dry-run"])).stdout);
        shed.sandbox.git(&["apply", "fix.patch"]);
        assert_eq!(
            shed.spec(),
            spec.replace("# Tool loans", "# Loans").replace("after a year", "after a day")
        );
    }
}
