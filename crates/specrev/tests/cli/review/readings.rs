//! From six answers to one ranked list.

use serde_json::{Value, json};

use crate::shed::*;

pub(super) const READINGS: [&str; 6] =
    ["walk", "observable", "scope", "contradiction", "outsider", "gaps"];

/// Every reading is clean, and the skeptic silent, unless scripted otherwise.
pub(super) fn quiet() -> Shed {
    let shed = Shed::new();
    shed.then_clean().model.answer("skeptic", json!({"rulings": [], "ranking": []}));
    shed
}

fn ruling(finding: &str, ruling: &str, quote: &str) -> Value {
    json!({"finding": finding, "ruling": ruling, "reason": "It is said.", "evidence": [{"quote": quote}]})
}

#[test]
fn six_readings_share_a_prefix_and_a_clean_spec_needs_no_skeptic() {
    let shed = quiet();
    let report = shed.thorough(&[]).ended("clean", 0);
    assert_eq!(each(&report["readings"], "name"), READINGS);
    assert_eq!(
        (shed.model.calls().len(), &report["specs"][0]["counts"]["requirements"]),
        (6, &json!(3))
    );
    let (walk, gaps) = (shed.model.prompt("walk"), shed.model.prompt("gaps"));
    assert_eq!(
        walk.split_once("## Your question").unwrap().0,
        gaps.split_once("## Your question").unwrap().0
    );
    assert!(
        walk.contains(SPEC.trim_end())
            && walk.contains("IDs: FR-1; FR-2; FR-3")
            && !walk.contains("What would the builder have to guess")
    );
    assert_eq!(shed.sandbox.git(&["status", "--porcelain"]), "");
}

#[test]
fn findings_are_merged_ranked_and_quoted_in_the_files_words() {
    let shed = quiet();
    let renewal =
        finding("medium", "Renewal has no length", &["FR-2: A loan lasts ... can be renewed once"]);
    let question = with(retention("high"), "question", "Which holds?");
    shed.model
        .answer("walk", issues(&[fee("medium"), renewal]))
        .answer("contradiction", issues(&[question]))
        .answer("gaps", issues(&[with(retention("critical"), "title", "Two rules of retention")]))
        .answer("skeptic", json!({"rulings": [], "ranking": ["f2", "f1", "f3"]}));
    let report = shed.thorough(&[]).ended("findings", 1);
    let findings = &report["findings"];
    assert_eq!(
        each(findings, "message"),
        ["Deposits outlive erasure", "Renewal has no length", "The fee has no amount"]
    );
    assert_eq!(
        (&findings[0]["severity"], &findings[0]["question"], &findings[0]["owner"]),
        (&json!("critical"), &json!("Which holds?"), &Value::Null)
    );
    assert_eq!(findings[0]["related"][0]["line"], 18);
    assert_says(&findings[1]["quote"], "and can be\n  renewed once");
    assert_eq!(
        (&findings[1]["line"], &findings[1]["end_line"], &findings[2]["owner"]),
        (&json!(6), &json!(7), &json!(format!("{PATH} § Fees")))
    );
    assert_eq!(shed.spec(), SPEC);
    shed.thorough(&["--fail-on", "critical", "--reading", "walk"]).ended("findings", 0);
}

#[test]
fn the_skeptic_refutes_or_softens_only_with_a_real_quotation() {
    let shed = quiet();
    let tools = finding("high", "Which tools", &["three tools"]);
    let days = finding("high", "Which days", &["seven days"]);
    let rulings = [
        ruling("f1", "refuted", "the fee is one euro"),
        ruling("f2", "refuted", "All records"),
        with(ruling("f3", "stands", "not in the spec"), "severity", "low"),
        with(ruling("f4", "stands", "renewed once"), "severity", "low"),
    ];
    shed.model
        .answer("walk", issues(&[fee("high"), retention("critical"), tools, days]))
        .answer("skeptic", json!({"rulings": rulings}));
    let report = shed.thorough(&[]).ended("findings", 1);
    assert_eq!(each(&report["findings"], "severity"), ["high", "high", "low"]);
    assert_eq!(report["refuted"][0]["refuted_by"][0]["line"], 18);
    let text = shed.sandbox.run(&shed.args("review", &["--thorough"])).stdout;
    assert!(text.contains("Refuted by the skeptic") && text.contains("1 refuted"), "{text}");
}

#[test]
fn findings_that_name_each_other_as_duplicates_leave_one() {
    let shed = quiet();
    let duplicate = |finding, of| with(ruling(finding, "duplicate", ""), "duplicate_of", of);
    shed.model
        .answer(
            "walk",
            issues(&[fee("medium"), finding("high", "Lateness is free", &["Overdue tools"])]),
        )
        .answer("skeptic", json!({"rulings": [duplicate("f1", "f2"), duplicate("f2", "f1")]}));
    assert_eq!(each(&shed.thorough(&[]).ended("findings", 1)["findings"], "severity"), ["high"]);
}

#[test]
fn a_failed_skeptic_leaves_every_finding_standing() {
    let shed = quiet();
    shed.model.answer("walk", issues(&[fee("high")])).answer("skeptic", "nonsense");
    assert_says(&shed.thorough(&[]).ended("findings", 1)["notes"], "skeptic failed");
}

#[test]
fn a_lost_quotation_gets_one_chance_and_is_then_listed_apart() {
    let shed = quiet();
    shed.model.answer("walk", issues(&[finding("high", "No amount", &["a penalty applies"])]));
    let requote = |quote| json!({"quotes": [{"finding": "f1", "evidence": [{"quote": quote}]}]});
    shed.model.answer("quoter", requote("a penalty is due"));
    let outcome = shed.thorough(&[]);
    assert_eq!(each(&outcome.ended("inconclusive", 1)["unverified"], "message"), ["No amount"]);
    assert!(!outcome.stdout.contains("penalty"));

    shed.model.answer("quoter", requote("costs a fee"));
    assert_eq!(
        each(&shed.thorough(&["--fresh"]).ended("findings", 1)["findings"], "quote"),
        ["costs a fee"]
    );
}

#[test]
fn one_failed_reading_prevents_clean_and_only_it_is_asked_again() {
    let shed = quiet();
    shed.model.during("scope", "exit 1");
    assert_eq!(
        each(&shed.thorough(&[]).ended("inconclusive", 1)["readings"], "status")[2],
        "failed"
    );
    shed.model.during("scope", "");
    assert_eq!(shed.thorough(&[]).ended("clean", 0)["usage"]["calls"], 1);
}

#[test]
fn the_default_is_one_call_and_left_out_readings_are_named() {
    let shed = quiet();
    shed.model.answer("quick", issues(&[with(fee("high"), "reading", "gaps")]));
    let report = shed.run("review", &["--reading", "gaps,walk"]).ended("findings", 1);
    assert_eq!(
        (shed.model.calls(), each(&report["findings"], "rule")),
        (vec!["quick".to_owned()], vec!["gaps"])
    );
    assert_eq!(
        each(&report["readings"], "status").iter().filter(|status| **status == "left-out").count(),
        4
    );
    assert_says(
        &shed.run("review", &["--reading", "vibes"]).ended("error", 2)["help"],
        "walk, observable",
    );
}

#[test]
fn offline_findings_are_reported_and_told_to_the_readers() {
    let shed = quiet();
    shed.sandbox.write(PATH, SPEC.replace("follow FR-2", "follow FR-9"));
    for (outcome, status, code) in [
        (shed.sandbox.run_json(&["review", PATH]), "no-model", 2),
        (shed.run("review", &[]), "findings", 1),
    ] {
        assert_eq!(each(&outcome.ended(status, code)["findings"], "rule"), ["dangling-reference"]);
    }
    assert!(shed.model.prompt("quick").contains("has already reported"));
}

#[test]
fn repeats_of_one_offline_rule_do_not_bury_a_readers_finding() {
    let links = "\nSee [fees](a.md), [hours](b.md) and [rules](c.md).\n\nOwner: TBD\n";
    let shed = Shed::with(&format!("{SPEC}{links}"));
    shed.model.answer("quick", issues(&[with(fee("high"), "reading", "gaps")]));
    let findings = &shed.run("review", &[]).ended("findings", 1)["findings"];
    assert_eq!(
        each(findings, "rule"),
        ["missing-file", "placeholder", "gaps", "missing-file", "missing-file"]
    );
    assert_eq!(each(findings, "severity"), ["high"; 5]);
}

#[test]
fn a_private_address_is_shown_to_no_reader() {
    let shed = quiet();
    shed.sandbox.write(PATH, format!("{SPEC}\nRival url: private:https://deck.example/q3\n"));
    shed.run("review", &[]).ended("clean", 0);
    assert!(shed.model.prompt("quick").contains("Rival url: withheld"));
}

#[test]
fn a_team_adds_readings_from_inside_its_project_only() {
    let shed = quiet();
    shed.sandbox.write("safety.md", "Could a tool hurt someone?");
    shed.sandbox
        .write("specrev.toml", "[review.readings]\nsafety = 'safety.md'\ngaps = 'safety.md'\n");
    shed.thorough(&[]).ended("clean", 0);
    assert!(
        shed.model.prompt("safety").contains("hurt someone")
            && shed.model.prompt("gaps").contains("This team adds:\nCould a tool")
    );

    std::fs::write(shed.sandbox.outside("secret.md"), "secret").unwrap();
    shed.sandbox.write("specrev.toml", "[review.readings]\nsafety = '../secret.md'\n");
    assert_says(&shed.thorough(&[]).ended("error", 2)["error"], "inside the project");
}

#[test]
fn a_long_spec_is_read_in_parts_and_its_ends_meet() {
    let shelves: String = (1..=400)
        .map(|n| format!("## Shelf {n}\n\nShelf {n} holds the tools of aisle {n}.\n\n"))
        .collect();
    let spec = format!(
        "# Shed\n\nDeposits are refunded within 3 days.\n\n{shelves}## Money\n\nA deposit is never refunded.\n"
    );
    let shed = quiet();
    shed.sandbox.write(PATH, &spec);
    let conflict =
        finding("critical", "Refunds conflict", &["refunded within 3 days", "never refunded"]);
    shed.model.answer("contradiction-part1", issues(&[conflict]));
    let flags = ["--reading", "contradiction", "--context-tokens", "4096"];
    let report = shed.thorough(&flags).ended("findings", 1);
    assert!(report["parts"].as_u64().unwrap() > 3);
    let prompts: Vec<String> = shed.model.calls().iter().map(|id| shed.model.prompt(id)).collect();
    assert!(prompts.iter().all(|prompt| prompt.len() < 3072 * 7 / 2));
    assert!(spec.lines().all(|line| prompts.iter().any(|prompt| prompt.contains(line))));
    assert!(shed.model.prompt("contradiction-part1").contains("never refunded"));

    shed.model.during("contradiction", "exit 1");
    shed.thorough(&["--reading", "contradiction", "--fresh"]).ended("dispatch-error", 2);
    let resumed = shed.sandbox.run_json(&["resume", "--context-tokens", "4096"]);
    assert_eq!(resumed.ended("findings", 1)["parts"], report["parts"]);

    shed.model.answer("contradiction-part1", clean()).during("contradiction-part2", "exit 1");
    shed.thorough(&[&flags[..], &["--fresh"]].concat()).ended("inconclusive", 1);
    assert_says(
        &shed.thorough(&["--context-tokens", "900"]).ended("dispatch-error", 2)["help"],
        "longer context",
    );
}
