//! What one review knows of another: reuse, new and fixed, dismissals, and `--base`.

use serde_json::json;

use super::readings::quiet;
use crate::shed::*;

#[test]
fn an_unchanged_review_costs_no_call() {
    let shed = quiet();
    shed.model.answer("walk", "nonsense").answer("walk-retry", issues(&[fee("high")]));
    let first = shed.thorough(&[]).ended("findings", 1);
    let second = shed.thorough(&[]).ended("findings", 1);
    assert_eq!(
        (&second["usage"]["calls"], &second["usage"]["reused"], shed.model.calls().len()),
        (&json!(0), &json!(7), 8)
    );
    assert_eq!(first["findings"], second["findings"]);
    assert_eq!(shed.thorough(&["--fresh"]).json()["usage"]["calls"], 8);

    let other_model = format!("{} other", shed.model.model);
    assert_eq!(
        shed.sandbox.run_json(&["review", PATH, "--thorough", "--model", &other_model]).json()["usage"]
            ["reused"],
        0
    );
}

#[test]
fn revise_never_reuses_an_answer() {
    let shed = quiet();
    for _ in 0..2 {
        assert_eq!(shed.run("revise", &[]).ended("clean", 0)["usage"]["calls"], 1);
    }
}

#[test]
fn an_estimate_spends_and_keeps_nothing() {
    let shed = quiet();
    let estimate = shed.thorough(&["--estimate"]).ended("estimate", 0)["estimate"].clone();
    assert_eq!(estimate["calls"], json!({"least": 6, "most": 8}));
    shed.sandbox.write("new.md", SPEC);
    shed.sandbox.run_json(&["revise", "new.md", "--estimate"]).ended("estimate", 0);
    assert!(
        shed.model.calls().is_empty()
            && shed.log().is_empty()
            && !shed.sandbox.path(".specrev").exists()
    );

    assert_eq!(shed.thorough(&[]).json()["usage"]["tokens_in"], estimate["tokens_in"]["least"]);
    assert_eq!(shed.thorough(&["--estimate"]).ended("estimate", 0)["estimate"]["calls"]["most"], 0);
}

#[test]
fn a_finding_of_no_reading_is_not_fixed_by_a_review_that_left_some_out() {
    for (flags, list) in [(&["--reading", "scope"][..], "not_repeated"), (&["--fresh"], "fixed")] {
        let shed = quiet();
        shed.model.answer("quick", issues(&[fee("high")]));
        shed.run("review", &[]).ended("findings", 1);
        shed.model.answer("quick", clean());
        shed.sandbox.edit(PATH, "a fee", "one euro");
        let report = shed.run("review", flags).ended("clean", 0);
        assert_eq!(each(&report["since_last"][list], "rule"), ["quick"]);
    }
}

#[test]
fn a_second_review_says_what_is_new_fixed_and_open() {
    let shed = quiet();
    shed.model.answer("walk", issues(&[fee("high"), retention("high")]));
    assert!(shed.thorough(&[]).json()["since_last"].is_null());

    shed.sandbox.write(PATH, format!("Preface.\n\n{}", SPEC.replace("a fee", "one euro")));
    let reworded =
        finding("high", "Erasure and deposits clash", &["are erased after", "kept for ever"]);
    shed.model.answer("walk", issues(&[reworded, finding("low", "Which days", &["seven days"])]));
    let report = shed.thorough(&[]).json();
    let (since, ids) = (&report["since_last"], each(&report["findings"], "id"));
    assert_eq!((&since["open"], &since["new"]), (&json!([ids[0]]), &json!([ids[1]])));
    assert_eq!(each(&since["fixed"], "message"), ["The fee has no amount"]);

    shed.model.answer("walk", clean());
    let since = shed.thorough(&["--fresh"]).json()["since_last"].clone();
    assert_eq!((&since["fixed"], each(&since["not_repeated"], "id")), (&json!([]), ids));
}

#[test]
fn a_dismissal_holds_while_its_text_stands() {
    let shed = quiet();
    shed.model.answer("walk", issues(&[retention("high")]));
    let report = shed.thorough(&[]).json();
    let id = report["findings"][0]["id"].as_str().unwrap();
    shed.sandbox.run_json(&["dismiss", "0000", "--reason", "x"]).ended("error", 2);
    shed.sandbox.run_json(&["dismiss", id, "--reason", "Money is no record."]).ended("clean", 0);
    assert!(shed.sandbox.read("specrev.lock").contains("Money is no record."));
    let report = shed.thorough(&[]).ended("clean", 0);
    assert_eq!(
        (each(&report["dismissed"], "id"), &report["usage"]["calls"]),
        (vec![id], &json!(0))
    );

    shed.sandbox.write(PATH, SPEC.replace("kept for ever", "kept\nfor ever"));
    shed.model
        .answer("walk", clean())
        .answer("gaps", issues(&[with(retention("high"), "title", "Other words")]));
    shed.thorough(&[]).ended("clean", 0);
    shed.model.answer("r1-reviewer", issues(&[retention("high")]));
    assert_says(&shed.run("revise", &["--dry-run"]).ended("clean", 0)["notes"], "was dismissed");

    shed.sandbox.write(PATH, SPEC.replace("a year", "a day"));
    shed.thorough(&[]).ended("findings", 1);

    shed.sandbox.write(PATH, SPEC);
    shed.sandbox.run_json(&["dismiss", id, "--undo"]).ended("clean", 0);
    shed.thorough(&[]).ended("findings", 1);
}

#[test]
fn base_reports_only_what_the_change_touches_or_breaks() {
    let shed = quiet();
    let old_fault = SPEC.replace("three tools", "three tools, as FR-7 says");
    shed.sandbox.write(PATH, &old_fault);
    shed.sandbox.commit("An old fault");
    shed.thorough(&["--base", "HEAD"]).ended("clean", 0);
    assert!(shed.model.calls().is_empty());

    shed.sandbox
        .write(PATH, old_fault.replace("a year", "a year at most").replace("**FR-2**", "**FR-4**"));
    let broken = with(finding("medium", "Now unclear", &["# Tool loans"]), "from_change", true);
    shed.model.answer("walk", issues(&[fee("high"), retention("critical"), broken]));
    let report = shed.thorough(&["--base", "HEAD"]).ended("findings", 1);
    let quotes = each(&report["findings"], "quote");
    assert!(
        quotes.starts_with(&["Deposits are kept for ever.", "FR-2"])
            && quotes.contains(&"# Tool loans"),
        "{quotes:?}"
    );
    assert!(!quotes.contains(&"FR-7") && !quotes.contains(&"costs a fee each day"));
    assert!(shed.model.prompt("walk").contains("+All records are erased after a year at most."));
    assert_says(&shed.thorough(&["--base", "nowhere"]).ended("error", 2)["error"], "nowhere");
}

#[test]
fn a_finding_whose_text_stands_is_not_fixed_by_silence() {
    let shed = quiet();
    shed.model.answer("quick", issues(&[fee("high"), retention("high")]));
    shed.run("review", &[]).ended("findings", 1);
    shed.model.answer("quick", clean());
    shed.sandbox.edit(PATH, "costs a fee", "costs\na *fee*");
    shed.sandbox.edit(PATH, "All records are erased after a year.", "Records stay.");
    let since = &shed.run("review", &[]).ended("clean", 0)["since_last"];
    assert_eq!(each(&since["not_repeated"], "message"), ["The fee has no amount"]);
    assert_eq!(each(&since["fixed"], "message"), ["Deposits outlive erasure"]);
}

#[test]
fn an_offline_finding_is_fixed_only_if_its_rule_still_looks() {
    let waiver = "<!-- specrev: ignore-file dangling-reference -- later -->";
    for (added, config, list) in [
        ("- **FR-4**: Staff waive fees.", "", "fixed"),
        (waiver, "", "not_repeated"),
        ("More.", "[check]\nignore = ['dangling-reference']\n", "not_repeated"),
    ] {
        let shed = quiet();
        shed.sandbox.edit(PATH, "follow FR-2", "follow FR-4");
        shed.run("review", &[]).ended("findings", 1);
        shed.sandbox.edit(PATH, "\n## Fees", &format!("{added}\n\n## Fees"));
        shed.sandbox.write("specrev.toml", config);
        let since = &shed.run("review", &[]).json()["since_last"];
        assert_eq!(each(&since[list], "rule"), ["dangling-reference"], "{added}");
    }
}
