//! Tests that cannot run.

use serde_json::{Value, json};

use super::{Bench, assert_says, each, failing};

/// The tests need a file that stands for a database.
fn without_database(gate_table: &str) -> Bench {
    let bench = Bench::new();
    let trace = "[trace]\ntest-command = 'cat ../database && cat ../results.xml > {junit}'\n";
    bench.sandbox.write("specrev.toml", format!("{trace}{gate_table}"));
    bench.sandbox.git(&["commit", "-q", "-m", "Need a database", "specrev.toml"]);
    bench
}

const START: &str = "[[gate.setup]]\nname = 'database'\nrun = 'echo > ../database'\n";

#[test]
fn setup_steps_are_tried_and_logged() {
    let bench = without_database(START);
    let report = bench.gate(&[]).ended("approved", 0);
    let log = bench
        .sandbox
        .read(&format!("{}/outputs/acquisition-log.json", report["records"].as_str().unwrap()));
    let entry = &serde_json::from_str::<Value>(&log).unwrap()[0];
    assert_eq!(
        [&entry["need"], &entry["tools_tried"][0], &entry["result"]],
        ["database", "echo > ../database", "it succeeded"]
    );
    assert_eq!(bench.gate(&[]).ended("approved", 0)["attempts"], json!([]));
}

#[test]
fn blocked_needs_an_attempt_and_never_resumes() {
    let report = without_database("").gate(&[]).ended("failed", 1);
    assert_eq!(failing(&report), ["integration-tester"]);

    let bench =
        without_database("[[gate.setup]]\nname = 'database'\nrun = 'echo no docker; exit 1'\n");
    let report = bench.gate(&[]).ended("blocked", 1);
    assert_says(&report["attempts"], "no docker");
    bench.sandbox.write("../database", "");
    bench.sandbox.run_json(&["resume", report["run"].as_str().unwrap()]).ended("blocked", 1);
    assert_eq!(bench.script.calls(), [""; 0]);
}

#[test]
fn a_risky_step_needs_consent_by_name() {
    let bench = without_database(&format!("{START}risk = 'destroys-data'\n"));
    assert_says(
        &bench.gate(&["--allow-setup", "other"]).ended("blocked", 1)["attempts"],
        "--allow-setup database",
    );
    let waiting = bench.sandbox.run_json(&["gate", "--model", "host"]).ended("waiting", 3);
    let waiting = bench.sandbox.answer(&waiting, "setup-1-1-consent", "yes").ended("waiting", 3);
    assert_eq!(each(&waiting["requests"], "id"), ["repair-1"]);
    bench
        .sandbox
        .answer(&waiting, "repair-1", json!({"summary": "Nothing to be done."}))
        .ended("blocked", 1);
    assert!(!bench.sandbox.outside("database").exists());
    bench.gate(&["--allow-setup", "database"]).ended("approved", 0);
}

#[test]
fn the_standard_build_comes_before_the_fix_command() {
    let bench = without_database("[gate]\nfix-command = 'echo > ../database'\n");
    bench.sandbox.write("go.mod", "module fees\n");
    bench.pass_all(&["fees.py", "go.mod"], &["AC-1", "AC-2"]);
    bench.gate(&[]).ended("blocked", 1);
    let attempts = &bench.gate(&["--fix"]).ended("approved", 0)["attempts"];
    assert_eq!(
        [&attempts[0]["tools_tried"][0], &attempts[1]["tools_tried"][0]],
        ["go build ./...", "echo > ../database"]
    );
}
