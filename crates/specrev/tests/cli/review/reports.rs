//! What people read: the terminal's width, the page, and the lists of runs and dismissals.

use serde_json::json;

use crate::sandbox::Outcome;
use crate::shed::*;

fn asking() -> Shed {
    let long = "Whoever has kept a tool past its date, for whatever reason they may give, owes a daily charge to the club until it is back.";
    let shed = Shed::with(&format!("{SPEC}\n{long}\n"));
    shed.sandbox.write("fees.py", "DAILY_CHARGE = 25\n");
    let mut charge =
        finding("high", "The charge has no amount", &["owes a daily charge to the club"]);
    charge["evidence"]
        .as_array_mut()
        .unwrap()
        .push(json!({"file": "fees.py", "quote": "DAILY_CHARGE = 25"}));
    let charge = with(with(charge, "problem", long), "question", "How much is it?");
    shed.model.answer("quick", issues(&[charge, retention("high")]));
    shed
}

#[test]
fn text_fits_the_terminal_and_marks_stand_under_their_words() {
    let shed = asking();
    let text =
        Outcome::of(shed.sandbox.specrev(&shed.args("review", &[])).env("COLUMNS", "80")).stdout;
    assert!(text.lines().all(|line| line.chars().count() <= 80), "{text}");
    assert_says(
        &text,
        "20 | Whoever has kept a tool past its date, for whatever reason they may give,\n   \
         | owes a daily charge to the club until it is back.\n   \
         | ^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^^\n",
    );
    let report = shed.run("review", &[]).json();
    assert_says(&text, &format!("= id: {}", each(&report["findings"], "id")[0]));
    assert_says(&text, &format!("= change in: {PATH} § Fees"));
    assert!(text.ends_with("for the owner:\n  specrev questions\n"), "{text}");
}

#[test]
fn the_page_names_its_spec_and_has_each_finding_once_with_its_evidence() {
    let shed = asking();
    let page = shed.sandbox.run(&shed.args("review", &["--output-format", "html"])).stdout;
    assert_says(&page, "Tool Loans v2.md: findings</h1>");
    assert_eq!(page.matches("The charge has no amount").count(), 1);
    assert_says(&page, "class=\"outside\">DAILY_CHARGE = 25</pre>");
    assert_says(&page, "<a href=\"#finding-1\">How much is it?</a>");
}

#[test]
fn dismissals_are_listed_and_taken_back_without_their_review() {
    let shed = asking();
    let report = shed.run("review", &[]).json();
    let ids = each(&report["findings"], "id");
    shed.sandbox.run_json(&["dismiss", ids[0], ids[1], "--reason", "By law"]).ended("clean", 0);
    std::fs::remove_dir_all(shed.sandbox.path(".specrev")).unwrap();
    shed.sandbox.edit(PATH, "for ever", "for a year");
    let listed = || {
        shed.sandbox.run_json(&["dismiss", "--list"]).json()["dismissals"]
            .as_array()
            .unwrap()
            .clone()
    };
    assert_eq!(listed().len(), 2);
    assert!(
        listed()
            .iter()
            .all(|it| it["reason"] == "By law" && it["in_force"] == (it["id"] == ids[0]))
    );
    shed.sandbox.run_json(&["dismiss", ids[0], "--undo"]).ended("clean", 0);
    assert_eq!(each(&listed().into(), "id"), [ids[1]]);
}

#[test]
fn a_cancelled_run_never_goes_on_and_pruning_keeps_what_is_needed() {
    let shed = asking();
    let hosted = || shed.sandbox.run_json(&["review", PATH, "--model", "host"]).ended("waiting", 3);
    let cancelled = hosted();
    shed.sandbox.run_json(&["cancel"]).ended("clean", 0);
    assert_says(
        &shed.sandbox.answer(&cancelled, "quick", clean()).ended("error", 2)["error"],
        "was cancelled",
    );
    hosted();
    let [_, latest] = [(); 2].map(|()| shed.run("review", &[]).ended("findings", 1));
    shed.sandbox.run_json(&["cancel", latest["run"].as_str().unwrap()]).ended("error", 2);

    assert_eq!(shed.sandbox.run_json(&["runs", "--prune"]).json()["runs"], json!([]));
    let pruned = shed.sandbox.run_json(&["runs", "--prune", "--older-than", "0"]).json();
    assert_eq!(each(&pruned["runs"], "status"), ["findings", "cancelled"]);
    let left = shed.sandbox.run_json(&["runs"]).json();
    assert_eq!(
        (each(&left["runs"], "status"), &left["runs"][0]["run"]),
        (vec!["findings", "waiting"], &latest["run"])
    );
}
