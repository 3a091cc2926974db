//! After a small edit, one call reads the change and the open findings.

use serde_json::{Value, json};

use crate::shed::*;

pub(crate) fn rulings(fixed: &[&str], open: &[&str], findings: &[Value]) -> Value {
    let list =
        |ids: &[&str]| Vec::from_iter(ids.iter().map(|id| json!({"finding": id, "quote": ""})));
    json!({"fixed": list(fixed), "open": list(open), "findings": findings})
}

/// A long spec that has been reviewed, and the IDs of the findings on the fee and on deposits.
fn reviewed() -> (Shed, [String; 2]) {
    let shelf =
        |n| format!("\n## Shelf {n}\n\nAisle {n} holds crate {n}, which is checked on day {n}.\n");
    let shed = Shed::with(&(SPEC.to_owned() + &(1..200).map(shelf).collect::<String>()));
    shed.model.answer("quick", issues(&[fee("high"), retention("high")]));
    let report = shed.run("review", &[]).ended("findings", 1);
    (shed, [0, 1].map(|at| report["findings"][at]["id"].as_str().unwrap().to_owned()))
}

#[test]
fn one_short_call_says_what_is_fixed_and_the_rest_keep_their_ids() {
    let (shed, [fee_id, retention_id]) = reviewed();
    shed.sandbox.edit(PATH, "a fee", "one euro");
    let new = finding("medium", "Euros are not the club's money", &["one euro"]);
    shed.model.answer("recheck", rulings(&["f1"], &["f2"], &[new]));
    let report = shed.run("review", &[]).ended("findings", 1);
    assert_eq!(shed.model.calls(), ["quick", "recheck"]);
    let since = &report["since_last"];
    assert_eq!(
        (each(&since["fixed"], "id"), &since["open"]),
        (vec![&*fee_id], &json!([retention_id]))
    );
    assert_eq!(each(&report["findings"], "rule"), ["quick", "recheck"]);
    assert_says(&report["notes"], "only the change");
    let prompt = shed.model.prompt("recheck");
    assert_says(&prompt, "+A late tool costs one euro each day.");
    assert_says(&prompt, "f2 (high): Deposits outlive erasure");
    assert!(prompt.len() * 3 < shed.model.prompt("quick").len());

    let again = shed.run("review", &[]).ended("findings", 1);
    assert_eq!((&again["findings"], &again["usage"]["calls"]), (&report["findings"], &json!(0)));

    shed.sandbox.edit(PATH, "one euro", "a fee");
    let undone = shed.run("review", &[]).ended("findings", 1);
    assert_eq!(
        (each(&undone["findings"], "id"), shed.model.calls().len()),
        (vec![&*fee_id, &retention_id], 2)
    );
}

#[test]
fn a_finding_that_the_edit_did_not_reach_is_not_fixed_on_the_models_word() {
    let (shed, ids) = reviewed();
    shed.sandbox.edit(PATH, "Aisle 90 holds", "Fees are one euro. Aisle 90 holds");
    shed.model.answer("recheck", rulings(&["f1", "f2"], &[], &[]));
    assert_eq!(each(&shed.run("review", &[]).ended("findings", 1)["findings"], "id"), ids);

    shed.sandbox.edit(PATH, "Fees are one", "Fees are just one");
    let answer = with(
        rulings(&[], &["f2"], &[]),
        "fixed",
        json!([{"finding": "f1", "quote": "just one euro"}]),
    );
    shed.model.answer("recheck", answer);
    assert_eq!(each(&shed.run("review", &[]).json()["findings"], "id"), [&ids[1]]);
}

#[test]
fn an_open_finding_follows_its_reworded_text_or_is_unverified() {
    for (quote, status, placed) in
        [("costs a charge", "findings", 1), ("no such words", "inconclusive", 0)]
    {
        let (shed, [fee_id, _]) = reviewed();
        shed.sandbox.edit(PATH, "a fee", "a charge");
        shed.sandbox.edit(PATH, "for ever", "for a year");
        let answer =
            with(rulings(&["f2"], &[], &[]), "open", json!([{"finding": "f1", "quote": quote}]));
        shed.model.answer("recheck", answer);
        let report = shed.run("review", &[]).ended(status, 1);
        assert_eq!(each(&report["findings"], "id"), vec![&fee_id; placed]);
    }
}

#[test]
fn a_finding_that_gets_no_ruling_is_asked_about_again() {
    let (shed, _) = reviewed();
    shed.sandbox.edit(PATH, "a fee", "one euro");
    shed.model.answer("reviewer", rulings(&["f1"], &[], &[]));
    assert_says(&shed.run("review", &[]).ended("malformed", 2)["error"], "lists f2");
}

#[test]
fn anything_but_a_small_edit_is_read_in_full() {
    type Change = fn(&Shed);
    let changes: [(Change, &[&str]); 4] = [
        (|_| (), &["--fresh"]),
        (|shed| shed.sandbox.edit(PATH, "holds crate", "stores box"), &[]),
        (|shed| shed.sandbox.write("fees.py", "FEE = 2\n"), &[]),
        (|_| (), &["--context", "notes.txt"]),
    ];
    for (change, flags) in changes {
        let (shed, _) = reviewed();
        shed.sandbox.edit(PATH, "three tools", "four tools");
        change(&shed);
        shed.run("review", flags).ended("findings", 1);
        assert_eq!(shed.model.calls(), ["quick", "quick"]);
    }
}

#[test]
fn small_edits_add_up_to_a_full_reading() {
    let (shed, _) = reviewed();
    shed.model.answer("recheck", rulings(&[], &["f1", "f2"], &[]));
    for shelves in [100..130, 130..160] {
        shelves.for_each(|n| shed.sandbox.edit(PATH, &format!("holds crate {n},"), "is empty,"));
        shed.run("review", &[]).ended("findings", 1);
    }
    assert_eq!(shed.model.calls(), ["quick", "recheck", "quick"]);
}

#[test]
fn an_id_is_the_same_whichever_side_is_quoted_first() {
    let id = |quotes: [&str; 2]| {
        let shed = Shed::new();
        shed.model.answer("quick", issues(&[finding("high", "They clash", &quotes)]));
        shed.run("review", &[]).json()["findings"][0]["id"].as_str().unwrap().to_owned()
    };
    assert_eq!(id(["kept for ever", "after a year"]), id(["after a year", "kept for ever"]));
}
