//! The gate in a WannaBuild project.

use serde_json::{Value, json};

use super::{Bench, assert_says, review};
use crate::trace::SPEC;

fn project() -> Bench {
    let bench = Bench::new();
    let sandbox = &bench.sandbox;
    let config =
        json!({"integration_test_command": "cat ../results.xml", "max_review_iterations": 2});
    let checkpoint = |task| {
        format!(
            "Task: {task}\nStep: 1\nChanged Files: fees.py\nVerify: pytest\nResult: ok\nNext: review\n"
        )
    };
    for (file, text) in [
        ("spec/requirements.md", SPEC.to_owned()),
        ("spec/design.md", "# Design\n\nOne function.\n".to_owned()),
        ("spec/tasks.md", "# Tasks\n\n1. Charge fees.\n".to_owned()),
        ("config.json", config.to_string()),
        ("state.json", json!({"project": "fees", "later_key": 7}).to_string()),
        ("checkpoints/task-2-step-1.md", checkpoint("early")),
        ("checkpoints/task-10-step-1.md", checkpoint("latest")),
    ] {
        sandbox.write(&format!(".wannabuild/{file}"), text);
    }
    sandbox.git(&["rm", "-q", "spec.md", "specrev.toml"]);
    sandbox.git(&["add", ".wannabuild"]);
    sandbox.git(&["commit", "-q", "-m", "Plan"]);
    bench
}

fn record(bench: &Bench, name: &str) -> Value {
    serde_json::from_str(&bench.sandbox.read(&format!(".wannabuild/{name}"))).unwrap()
}

#[track_caller]
fn is_valid(bench: &Bench) {
    assert_eq!(
        bench.sandbox.run_json(&["check"]).ended("clean", 0)["specs"][0]["dialect"],
        "wannabuild"
    );
}

#[test]
fn takes_the_handoff_and_writes_valid_records() {
    let bench = project();
    let artifacts = ["requirements", "design", "tasks"]
        .map(|name| (name.to_owned(), json!(format!(".wannabuild/spec/{name}.md"))));
    let artifacts = Value::Object(artifacts.into_iter().collect());
    let implementation =
        json!({"tasks_completed": 1, "changed_files_from_last_checkpoint_window": ["hint.py"]});
    let mut handoff = json!({"phase": "ship", "from": "implement", "artifacts": artifacts, "implementation": implementation});
    bench.sandbox.write("../handoff.json", handoff.to_string());
    bench.gate(&["--handoff", "../handoff.json"]).ended("precondition-failed", 2);
    handoff["phase"] = "review".into();
    bench.sandbox.write("../handoff.json", handoff.to_string());

    bench.script.answer("security-1", review("pass", "critical"));
    let flags =
        ["--handoff", "../handoff.json", "--fix", "--fix-command", "echo '# safe' >> fees.py"];
    let report = bench.gate(&flags).ended("approved", 0);
    let approval =
        json!({"iterations": 2, "final_verdict": "APPROVED", "all_active_reviewers_passed": true});
    assert_eq!(
        report["handoff"],
        json!({"phase": "ship", "from": "review", "artifacts": artifacts, "review": approval})
    );
    assert_says(&report["still_needed"], "wb-integration-tester-iter-2.evidence.json");
    let prompt = bench.script.prompt("simplifier-1");
    assert!(
        prompt.contains("Task: latest")
            && prompt.contains("hint.py")
            && !prompt.contains("Task: early")
    );

    is_valid(&bench);
    let (state, rounds) = (record(&bench, "state.json"), record(&bench, "loop-state.json"));
    assert_eq!([&state["later_key"], &state["phase_status"]], [&json!(7), &json!("complete")]);
    assert_eq!(
        [&rounds["status"], &rounds["iterations"][0]["pass_count"]],
        [&json!("approved"), &json!(5)]
    );
    assert_eq!(record(&bench, "review/wb-security-reviewer-iter-1.json")["status"], "FAIL");
    assert_eq!(
        record(&bench, "review/wb-integration-tester-iter-2.json")["test_execution"]["passed"],
        2
    );
    assert!(
        bench
            .sandbox
            .read(".wannabuild/decisions.md")
            .contains("confirmed the 2 acceptance criteria")
    );
    bench.sandbox.run_json(&["gate", "--verify"]).ended("approved", 0);
}

#[test]
fn a_broken_loop_state_is_rebuilt_and_no_verdict_is_written_over() {
    let bench = project();
    bench.script.answer("security", review("fail", "low"));
    bench.gate(&[]).ended("failed", 1);
    bench.sandbox.write(".wannabuild/loop-state.json", "{ cut off");
    let report = bench.gate(&["--fix", "--fix-command", "echo >> fees.py"]).ended("escalated", 1);
    assert_says(&report["repairs"], "Rebuilt `loop-state.json`");
    assert_eq!(bench.sandbox.read(".wannabuild/loop-state.json.broken-1"), "{ cut off");

    bench.sandbox.run_json(&["gate", "--override", "Minor."]).ended("approved", 0);
    let rounds = record(&bench, "loop-state.json");
    let numbers: Vec<_> =
        rounds["iterations"].as_array().unwrap().iter().map(|round| &round["iteration"]).collect();
    assert_eq!(numbers, [1, 2, 3]);
    is_valid(&bench);
}

#[test]
fn what_cannot_be_rebuilt_is_shown_with_options() {
    let bench = project();
    bench.sandbox.write(".wannabuild/checkpoints/task-1-step-1.md", "Did some work.\n");
    let report = bench.gate(&[]).ended("precondition-failed", 2);
    assert_eq!(report["findings"][0]["rule"], "invalid-artifact");
    assert_says(&report["help"], "(recommended)");
    let checked = bench.sandbox.run_json(&["check"]).ended("findings", 1);
    assert_eq!(checked["findings"][0]["file"], ".wannabuild/checkpoints/task-1-step-1.md");
    assert_eq!(bench.script.calls(), [""; 0]);
}

/// The statuses in the state's two histories.
fn past_statuses(bench: &Bench) -> [Vec<String>; 2] {
    let state = record(bench, "state.json");
    ["phase_history", "public_stage_history"]
        .map(|key| super::each(&state[key], "status").into_iter().map(str::to_owned).collect())
}

#[test]
fn a_blocked_gate_keeps_blocked_out_of_the_histories() {
    let bench = project();
    bench.sandbox.write("specrev.toml", "[[gate.setup]]\nname = 'database'\nrun = 'exit 1'\n");
    bench.gate(&["--test-command", "exit 1"]).ended("blocked", 1);
    let state = record(&bench, "state.json");
    assert_eq!([&state["phase_status"], &state["workflow_status"]], ["blocked", "blocked"]);
    assert_eq!(past_statuses(&bench), [["in_progress"], ["in_progress"]]);
    is_valid(&bench);
}

#[test]
fn blocked_in_a_history_is_reported_and_repaired() {
    let bench = project();
    bench.gate(&[]).ended("approved", 0);
    let mut state = record(&bench, "state.json");
    for key in ["phase_history", "public_stage_history"] {
        state[key][0]["status"] = "blocked".into();
    }
    bench.sandbox.write(".wannabuild/state.json", state.to_string());
    let checked = bench.sandbox.run_json(&["check"]).ended("findings", 1);
    assert_eq!(super::each(&checked["findings"], "rule"), ["invalid-artifact"; 2]);

    assert_says(&bench.gate(&[]).ended("approved", 0)["repairs"], "`blocked` to `in_progress`");
    assert_eq!(past_statuses(&bench), [["in_progress", "complete"], ["in_progress", "complete"]]);
    is_valid(&bench);
}
