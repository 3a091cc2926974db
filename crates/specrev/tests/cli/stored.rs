//! What format 1 stored must open whole in every later version. Never regenerate these files.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::shed::{assert_says, clean, each, finding, issues};
use crate::trace::matrix;

const EVIDENCE: &str = ".specrev/evidence/spec-bc6661.json";
const LAST_GATE: &str = ".specrev/gate/spec-bc6661/last.json";
const MEMORY: &str = "docs/product/.memory";
const REMINDED: &str = ".specrev/drift-reminded.json";

fn project() -> Sandbox {
    let sandbox = Sandbox::repository(&[("spec.md", include_str!("../stored/1/spec.txt"))]);
    sandbox.write("specrev.lock", include_str!("../stored/1/lock.toml"));
    sandbox.write(".specrev/runs/review/journal.jsonl", include_str!("../stored/1/review.jsonl"));
    sandbox.write(".specrev/runs/revise/journal.jsonl", include_str!("../stored/1/revise.jsonl"));
    sandbox
}

#[test]
fn a_finished_review_is_replayed_and_its_dismissal_still_holds() {
    let sandbox = project();
    let report = sandbox.run_json(&["resume", "review"]).ended("findings", 1);
    assert_eq!(each(&report["findings"], "quote"), ["costs a fee", "kept for ever"]);

    let waiting = sandbox.run_json(&["review", "--model", "host"]).ended("waiting", 3);
    let again = "{verdict: issues, findings: [{severity: high, title: Deposits are not returned, evidence: [{quote: kept for ever}]}]}";
    let report = sandbox.answer(&waiting, "quick", again).ended("clean", 0);
    assert_eq!(each(&report["dismissed"], "reason"), ["The rules of the club say so"]);
    assert_eq!(each(&report["since_last"]["fixed"], "message"), ["The fee has no amount"]);
}

#[test]
fn a_dismissal_without_a_severity_holds_for_its_own_defect_alone() {
    for (severity, title, dismissed) in [
        ("critical", "Deposits are never returned", 1),
        ("critical", "Deposits are not returned", 0),
        ("high", "No limit on liability", 0),
    ] {
        let sandbox = project();
        let waiting = sandbox.run_json(&["review", "--model", "host"]).ended("waiting", 3);
        let found = issues(&[finding(severity, title, &["kept for ever"])]);
        let report = sandbox.answer(&waiting, "quick", found).json();
        assert_eq!(each(&report["dismissed"], "id").len(), dismissed, "{title}");
    }
}

#[test]
fn a_dismissal_without_a_fingerprint_holds_for_its_own_placeholder_alone() {
    let sandbox = restored("fees");
    let entry = r#"dismissed."spec.md"."5f63e2be" = { message = "`TBD` stands where content belongs", quotes = [{ file = "spec.md", quote = "TBD" }], reason = "Later" }"#;
    sandbox.write("specrev.lock", format!("version = 1\n{entry}\n"));
    sandbox.edit("spec.md", "fee: TBD", "fee: TBD\n\nWho may read loans: TBD");
    let waiting = sandbox.run_json(&["review", "--model", "host"]).ended("waiting", 3);
    let report = sandbox.answer(&waiting, "quick", clean()).ended("findings", 1);
    assert_eq!([&report["dismissed"][0]["line"], &report["findings"][0]["line"]], [3, 5]);
}

#[test]
fn a_run_is_replayed_with_the_dismissals_as_it_matched_them() {
    let found = issues(&[finding("critical", "Deposits are not returned", &["kept for ever"])]);
    let report = project().answer(&json!({"run": "revise"}), "r2-reviewer", found);
    assert_says(&report.ended("clean", 0)["notes"], "was dismissed");
}

#[test]
fn a_waiting_revision_goes_on_from_its_second_round() {
    let args = ["answer", "revise", "r2-reviewer", "-", "--output-format", "json"];
    let report = project().run_with_input(&args, &clean().to_string()).ended("clean", 0);
    assert_eq!(each(&report["applied"], "summary"), ["Set the fee"]);
}

#[test]
fn a_thorough_review_waiting_passes_and_a_waiting_eval_go_on() {
    let sandbox = project();
    sandbox.write(".specrev/runs/a/journal.jsonl", include_str!("../stored/1/thorough.jsonl"));
    sandbox.write(".specrev/runs/b/journal.jsonl", include_str!("../stored/1/passes.jsonl"));
    sandbox.write(".specrev/runs/c/journal.jsonl", include_str!("../stored/1/eval.jsonl"));
    let review = sandbox.run_json(&["resume", "a"]).ended("findings", 1);
    assert_eq!(each(&review["findings"], "message"), ["Deposits never come back"]);
    assert_eq!(review["usage"]["calls"], 2);

    let passes = sandbox.answer(&json!({"run": "b"}), "r2-reviewer", clean()).ended("pass", 0);
    assert_eq!(each(&passes["applied"], "summary"), ["Set the fee"]);

    sandbox.write("cases/case/case.json", include_str!("../stored/1/eval/case/case.json"));
    sandbox.write("cases/case/spec.md", include_str!("../stored/1/eval/case/spec.md"));
    let matches = json!({"defects": [{"defect": "d1", "findings": ["f1"]}]});
    let eval = sandbox.answer(&json!({"run": "c"}), "judge-cbbfcd416-matches", matches);
    assert_eq!(eval.ended("measured", 0)["total"]["found"], 1);
}

/// A folder of `stored/1` as an uncommitted change. Its `state` is the project's `.specrev`.
fn restored(name: &str) -> Sandbox {
    let sandbox = Sandbox::repository(&[]);
    sandbox.copy_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/stored/1").join(name));
    if sandbox.path("state").exists() {
        fs::rename(sandbox.path("state"), sandbox.path(".specrev")).unwrap();
        sandbox.write(".specrev/.gitignore", "*\n");
    }
    sandbox.allow("cat");
    sandbox
}

#[test]
fn a_baseline_still_accepts_its_finding() {
    let sandbox = restored("fees");
    let all = sandbox.run_json(&["check", "--no-baseline"]).ended("findings", 1);
    assert_eq!(each(&all["findings"], "rule"), ["placeholder"]);
    assert_eq!(sandbox.run_json(&["check"]).ended("clean", 0)["findings"], json!([]));
}

#[test]
fn a_baseline_of_fingerprints_still_accepts_its_findings() {
    let sandbox = Sandbox::new();
    sandbox.write("spec.md", include_str!("../stored/1/fingerprints/spec.txt"));
    sandbox.write("specrev.baseline", include_str!("../stored/1/fingerprints/baseline.txt"));
    let report = sandbox.run_json(&["check"]).ended("clean", 0);
    assert_eq!((&report["findings"], &report["baselined"]), (&json!([]), &json!(6)));
}

#[test]
fn test_evidence_a_map_and_accepted_claims_still_hold() {
    let sandbox = restored("fees");
    sandbox.run_json(&["trace", "--verify"]).ended("pass", 0);
    let traced = sandbox.run_json(&["trace"]).ended("pass", 0);
    assert_eq!(each(&traced["coverage_map"], "test_name"), ["test_late", "test_on_time"]);
    sandbox.edit("spec.md", "25 cents", "30 cents");
    let traced = sandbox.run_json(&["trace"]).ended("fail", 1);
    assert_eq!(matrix(&traced), ["AC-1 partial", "AC-2 covered"]);
    assert_says(&traced["coverage_map"][0], "A late day costs 25 cents.");
}

#[test]
fn an_approval_confirmed_criteria_and_the_gates_books_still_hold() {
    let sandbox = restored("fees");
    sandbox.run_json(&["gate", "--verify"]).ended("approved", 0);
    let overridden = sandbox.run_json(&["gate", "--override", "Still fine"]).ended("approved", 0);
    assert_eq!(overridden["verdicts"].as_array().unwrap().len(), 6);
    assert_eq!(each(&overridden["issues_by_file"]["fees.py"], "issue"), ["The rate has no name."]);

    let next = sandbox.run_json(&["gate", "--model", "host"]).ended("waiting", 3);
    assert_eq!((&next["requests"][0]["role"], &next["iteration"]), (&json!("security"), &json!(2)));
}

#[test]
fn runs_of_gate_suggest_and_critique_are_replayed() {
    let fees = restored("fees");
    let gate = fees.run_json(&["resume", "gate"]).ended("escalated", 1);
    assert_eq!((&gate["pass_counts"], &gate["usage"]["calls"]), (&json!([5]), &json!(6)));
    assert_eq!(each(&gate["findings"], "quote"), ["days * 25"]);
    let suggested = fees.run_json(&["resume", "suggest"]).ended("clean", 0);
    assert_eq!(suggested["map"], fees.read("specrev.map.toml"));

    let critique = restored("tree").run_json(&["resume", "critique"]).ended("findings", 0);
    assert_eq!(each(&critique["critique"], "title"), ["The metric rewards hoarding"]);
    assert_eq!(each(&critique["decisions"], "outcome"), ["declined"]);
}

#[test]
fn a_critique_is_reused_inherited_and_said_anew() {
    let sandbox = restored("tree");
    let reused = sandbox.run_json(&["critique", "PRD-HOLDS", "--market"]).ended("findings", 0);
    assert_eq!([&reused["reuse"], &reused["verdict"]], ["full", "Not yet."]);
    assert_eq!(reused["critique"][0]["sources"], json!(["https://barn.example/prices"]));
    assert!(!reused["notes"].to_string().contains("cannot be read"), "{}", reused["notes"]);
    let below = sandbox.run_json(&["critique", "PRD-HOLDS-E1", "--bundle"]).json();
    assert_eq!(each(&below["inherited_context"], "why"), ["It rises when nobody collects."]);

    let warm = ["critique", "PRD-HOLDS", "--market", "--warm", "--model", "host"];
    let waiting = sandbox.run_json(&warm).ended("waiting", 3);
    assert_says(&waiting["requests"][0]["prompt"], "The metric counts holds.");
    sandbox.answer(&waiting, "revoice", json!({"findings": []})).ended("waiting", 3);
    let said = sandbox.answer(&waiting, "polish", json!({"findings": []})).ended("findings", 0);
    assert_eq!(said["decisions"], json!([]), "its decision was declined already");
}

#[test]
fn drift_its_reminder_and_kept_pages_are_read() {
    let sandbox = restored("tree");
    sandbox.edit("docs/product/epics/desk.md", "The desk", "The counter");
    let drift = || sandbox.run_json(&["critique", "--drift"]).json();
    assert_eq!(drift()["changed_ids"], json!(["PRD-HOLDS-E1"]));
    assert_eq!(
        [remind(&sandbox, "first").is_empty(), remind(&sandbox, "second").is_empty()],
        [true, false]
    );

    // A page is kept for a fortnight, so it is given today's date.
    sandbox.run(&["critique", "--snapshot"]);
    let page = format!("{MEMORY}/web-cache/3c2d3cc42f0b5ffa.json");
    let stored: Value = serde_json::from_str(&sandbox.read(&page)).unwrap();
    sandbox.edit(&page, &stored["fetched_at"].to_string(), &drift()["critiqued_at"].to_string());
    let waiting =
        sandbox.run_json(&["critique", "--market", "--model", "host"]).ended("waiting", 3);
    assert_says(&waiting["requests"][0]["prompt"], "A drill is 9 a day.");
}

fn remind(sandbox: &Sandbox, session: &str) -> String {
    let event = json!({"session_id": session}).to_string();
    sandbox.run_with_input(&["critique", "--drift", "--hook"], &event).stdout
}

#[test]
fn a_planted_case_is_scored() {
    let report = restored("eval").run_json(&["eval", "check", "case"]).ended("measured", 0);
    assert_eq!([&report["total"]["defects"], &report["total"]["found"]], [1, 1]);
}

#[test]
fn a_later_format_is_refused_and_nothing_is_written() {
    const JSON: &str = "{\"version\": 2, \"shape\": \"new\"}\n";
    const TOML: &str = "version = 2\nshape = 'new'\n";
    let (gate, critique) = ("gate --model host", "critique PRD-HOLDS --fresh --model host");
    let remembered = |name| format!("{MEMORY}/{name}.json");
    for (fixture, file, later, commands) in [
        ("fees", "specrev.lock", TOML, &["trace --accept", "gate --verify", gate][..]),
        ("fees", "specrev.map.toml", TOML, &["trace"]),
        ("fees", EVIDENCE, JSON, &["trace", "trace --verify"]),
        ("fees", LAST_GATE, JSON, &[gate, "gate --override Fine"]),
        ("fees", ".specrev/runs/gate/journal.jsonl", JSON, &["resume gate"]),
        (
            "tree",
            &remembered("last_critique"),
            JSON,
            &[critique, "critique --drift", "critique --snapshot"],
        ),
        ("tree", &remembered("critique-state"), JSON, &[critique]),
        ("tree", &remembered("critique-findings-index"), JSON, &[critique]),
        ("tree", &remembered("humanized-cache"), JSON, &[critique]),
        ("tree", &remembered("specrev/answered"), JSON, &[critique]),
        ("tree", &remembered("specrev/critiques/PRD-HOLDS"), JSON, &[critique]),
    ] {
        for command in commands {
            let report = refusal(fixture, file, later, command);
            assert_says(&report["error"], "has format 2; this specrev reads 1");
            assert_says(&report["help"], "upgrade specrev");
        }
    }
    for command in ["check", "check --write-baseline"] {
        assert_says(
            &refusal("fees", "specrev.baseline", "version 2\n", command)["error"],
            "baseline",
        );
    }

    let sandbox = restored("tree");
    sandbox.edit("docs/product/epics/desk.md", "The desk", "The counter");
    sandbox.write(REMINDED, JSON);
    assert_eq!([remind(&sandbox, "second"), sandbox.read(REMINDED)], ["", JSON]);
}

/// The report of a command that meets a `later` file, once it is known to have changed no file.
#[track_caller]
fn refusal(fixture: &str, file: &str, later: &str, command: &str) -> Value {
    let sandbox = restored(fixture);
    sandbox.write(file, later);
    let names = sandbox.git(&["ls-files", "--others"]);
    let texts = || names.lines().map(|name| sandbox.read(name)).collect::<Vec<_>>();
    let before = texts();
    let report = sandbox.run_json(&command.split(' ').collect::<Vec<_>>()).ended("error", 2);
    assert_eq!(texts(), before, "{command}, with a later {file}");
    report
}
