//! What a dismissal covers, and what it must not.

use serde_json::Value;

use super::readings::quiet;
use crate::shed::*;

const FEE: &[&str] = &["costs a fee each day"];

/// A review in which the model finds just this.
fn review(shed: &Shed, found: &Value) -> Value {
    shed.model.answer("quick", issues(std::slice::from_ref(found)));
    shed.run("review", &["--fresh"]).json()
}

/// Dismisses one of a report's findings, and returns its ID.
fn dismiss(shed: &Shed, report: &Value, index: usize, reason: &str) -> String {
    let id = each(&report["findings"], "id")[index];
    shed.sandbox.run_json(&["dismiss", id, "--reason", reason]).ended("clean", 0);
    id.to_owned()
}

fn is_dismissed(shed: &Shed, found: &Value) -> bool {
    each(&review(shed, found)["findings"], "id").is_empty()
}

#[test]
fn it_covers_the_same_defect_and_no_worse_one() {
    let shed = quiet();
    dismiss(&shed, &review(&shed, &fee("medium")), 0, "The board sets it");
    for (found, is_covered) in [
        (fee("low"), true),
        (finding("medium", "No amount is given for the fee", FEE), true),
        (fee("high"), false),
        (finding("medium", "The fee has no currency", FEE), false),
        (finding("critical", "Debt grows without a limit", FEE), false),
    ] {
        assert_eq!(is_dismissed(&shed, &found), is_covered, "{found}");
        shed.round(1, std::slice::from_ref(&found), &[dispute("f1", "It is fine.")]);
        let notes = shed.run("revise", &["--dry-run"]).json()["notes"].to_string();
        assert_eq!(notes.contains("was dismissed"), is_covered, "{found}");
    }
}

#[test]
fn two_quotations_in_common_do_not_make_one_defect() {
    let shed = quiet();
    dismiss(&shed, &review(&shed, &retention("high")), 0, "Money is no record");
    let quotes = ["Deposits are kept for ever.", "erased after a year"];
    assert!(!is_dismissed(&shed, &finding("high", "Nobody owns either job", &quotes)));
}

#[test]
fn findings_that_share_an_id_or_a_quotation_are_dismissed_and_undone_apart() {
    let shed = quiet();
    let (small, grave) = (fee("low"), finding("critical", "Debt grows without a limit", FEE));
    let id = dismiss(&shed, &review(&shed, &small), 0, "Small");
    assert_eq!(dismiss(&shed, &review(&shed, &grave), 0, "Capped by law"), id);
    assert!(is_dismissed(&shed, &small) && is_dismissed(&shed, &grave));
    shed.sandbox.run_json(&["dismiss", &id, "--undo"]).ended("clean", 0);
    assert!(is_dismissed(&shed, &small) && !is_dismissed(&shed, &grave));

    shed.model.answer("walk", issues(std::slice::from_ref(&grave)));
    let other = dismiss(&shed, &shed.thorough(&[]).json(), 0, "Capped by law");
    assert_ne!(other, id);
    shed.sandbox.run_json(&["dismiss", &other, "--undo"]).ended("clean", 0);
    assert!(is_dismissed(&shed, &small) && !is_dismissed(&shed, &grave));
}

#[test]
fn one_that_has_come_back_under_another_id_is_undone_by_that() {
    let shed = quiet();
    dismiss(&shed, &review(&shed, &fee("high")), 0, "The board sets it");
    let again = finding("high", "The fee has no amount", &["A late tool costs a fee"]);
    let report = review(&shed, &again);
    shed.sandbox.run(&["dismiss", each(&report["dismissed"], "id")[0], "--undo"]);
    assert!(!is_dismissed(&shed, &again));
}

#[test]
fn dismissing_one_placeholder_hides_no_other() {
    let lines = |report: &Value, list: &str| -> Vec<Value> {
        report[list].as_array().unwrap().iter().map(|found| found["line"].clone()).collect()
    };
    let spec = |sentences: &[&str]| format!("# Loans\n\n{}\n", sentences.join("\n\n"));
    let (fee, limit, readers) = ("The fee is TBD.", "The limit is TBD.", "The readers are TBD.");
    let shed = Shed::with(&spec(&[fee, limit]));
    shed.then_clean();
    let review = || shed.run("review", &[]).json();
    dismiss(&shed, &review(), 1, "The board sets it");
    assert_eq!([lines(&review(), "findings"), lines(&review(), "dismissed")], [[3], [5]]);

    shed.sandbox.write(PATH, spec(&[limit, readers]));
    assert_eq!([lines(&review(), "findings"), lines(&review(), "dismissed")], [[5], [3]]);
    shed.model.answer("author", decide(&[dispute("f1", "It is open.")]));
    assert_eq!(lines(&shed.run("revise", &["--dry-run"]).json(), "findings"), [5]);

    // It now has the ID that the first had.
    let id = dismiss(&shed, &review(), 0, "Later");
    assert_eq!(lines(&review(), "dismissed"), [3, 5]);
    shed.sandbox.run_json(&["dismiss", &id, "--undo"]).ended("clean", 0);
    assert_eq!(lines(&review(), "dismissed"), [3]);
}

#[test]
fn both_sides_of_a_merge_hold() {
    let shed = quiet();
    let found = [fee("low"), finding("high", "Debt grows without a limit", FEE)];
    let side = |found| {
        dismiss(&shed, &review(&shed, found), 0, "Fine");
        let lock = shed.sandbox.read("specrev.lock");
        std::fs::remove_file(shed.sandbox.path("specrev.lock")).unwrap();
        lock
    };
    shed.sandbox.write("specrev.lock", found.iter().map(side).collect::<String>());
    assert!(found.iter().all(|found| is_dismissed(&shed, found)));
    assert!(!is_dismissed(&shed, &fee("high")));
}
