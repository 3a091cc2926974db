//! `--mutate`, with a scripted model and the real `cargo test`.

use serde_json::{Value, json};

use crate::example;
use crate::sandbox::Sandbox;
use crate::script::Script;
use crate::shed::{assert_says, each};

const CODE: &str = r#"pub fn fee(days: u32) -> u32 {
    (days * 25).min(500)
}

#[cfg(test)]
mod tests {
    const KEPT_FROM_THE_MODEL: u32 = 50;

    // covers: AC-1
    #[test]
    fn two_days() {
        assert_eq!(super::fee(2), KEPT_FROM_THE_MODEL);
    }

    // covers: AC-2
    #[test]
    fn ceiling() {
        assert!(super::fee(99) > 0);
    }

    #[test]
    fn claims_nothing() {
        assert_eq!(super::fee(99), 500);
    }
}
"#;

fn project() -> (Sandbox, Script) {
    let sandbox = example::project();
    sandbox.git(&["rm", "-q", "-r", "tests"]);
    sandbox.write(
        "spec.md",
        "## Acceptance criteria\n\n- AC-1: Two days cost 50.\n- AC-2: No fee is over 500.\n",
    );
    sandbox.write("src/lib.rs", CODE);
    sandbox.commit("Fees");
    let script = Script::new(&sandbox);
    (sandbox, script)
}

fn mutant(criterion: &str, old: &str, new: &str) -> Value {
    json!({"criterion": criterion, "file": "src/lib.rs", "old": old, "new": new})
}

#[test]
fn a_weak_test_is_shown_with_its_surviving_diff_and_a_rerun_needs_no_model() {
    let (sandbox, script) = project();
    let mutants = [
        mutant("AC-1", "days * 25", "days * 26"),
        mutant("AC-1", "days * 25", "dayz * 25"),
        mutant("AC-1", "u32 = 50", "u32 = 51"),
        mutant("AC-2", ".min(500)", ".min(501)"),
    ];
    let search = json!({"kind": "search", "pattern": "KEPT_FROM|fn fee"});
    script.answer("mutants-1", json!({"look_ups": [search], "mutants": []}));
    script.answer("mutants-1_turn2", json!({"mutants": mutants}));
    let report =
        example::run(&sandbox, &["trace", "--mutate", "--model", &script.model]).ended("pass", 0);

    let rows = &report["coverage_map"];
    assert_eq!(each(rows, "proof"), ["proven", "unproven"]);
    assert_eq!(each(&rows[0]["mutants"], "outcome"), ["killed", "not-built"]);
    assert_says(&rows[1]["mutants"][0]["diff"], "+    (days * 25).min(501)");
    assert_eq!(each(&report["findings"], "rule"), ["unproven-criterion"]);
    let sent = script.prompt("mutants-1_turn2");
    assert!(sent.contains("src/lib.rs:1: pub fn fee") && !sent.contains("THE_MODEL"), "{sent}");
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "");

    let required = ["trace", "--mutate", "--require-proof"];
    assert_says(&example::run(&sandbox, &required).ended("fail", 1)["problems"], "none of `AC-2`");
    sandbox.edit("src/lib.rs", "assert!(super::fee(99) > 0)", "assert_eq!(super::fee(99), 500)");
    example::run(&sandbox, &required).ended("pass", 0);
    sandbox.edit("src/lib.rs", "    (days", "    // Capped.\n    (days");
    example::run(&sandbox, &required).ended("no-model", 2);
}

#[test]
fn a_host_is_not_told_where_the_tests_are_and_a_finished_run_is_replayed() {
    let (sandbox, _) = project();
    let waiting =
        example::run(&sandbox, &["trace", "--mutate", "--model", "host"]).ended("waiting", 3);
    let request = &waiting["requests"][0];
    assert_eq!(request["role"], "mutator");
    assert!(
        !request["prompt"]
            .as_str()
            .unwrap()
            .contains(sandbox.path("").to_str().unwrap().trim_end_matches('/'))
    );

    let name = waiting["run"].as_str().unwrap();
    sandbox.write("answer.json", json!({"mutants": [mutant("AC-1", "* 25", "* 24")]}).to_string());
    let report =
        example::run(&sandbox, &["answer", name, "mutants-1", "answer.json"]).ended("pass", 0);
    assert_eq!(each(&report["coverage_map"], "proof"), ["proven", "unknown"]);
    sandbox.write("src/lib.rs", "");
    assert_eq!(
        sandbox.run_json(&["resume", name]).ended("pass", 0)["coverage_map"],
        report["coverage_map"]
    );
}

#[test]
fn only_a_small_edit_of_the_logic_under_test_is_ever_made() {
    let sandbox = super::project();
    sandbox.write("pytest.ini", "[pytest]\n");
    sandbox.write("../outside.py", "days * 25");
    let script = Script::new(&sandbox);
    for (file, old, new, reason) in [
        ("test_fees.py", "== 25", "== 26", "not a file of the code under test"),
        ("../outside.py", "days * 25", "0", "not a file of the code under test"),
        ("pytest.ini", "[pytest]", "", "is not code under test"),
        ("spec.md", "25", "26", "is not code under test"),
        ("fees.py", "days", "weeks", "more than once"),
        ("fees.py", "days * 26", "0", "is not in"),
        ("fees.py", "days * 25", "__import__('os').getpid()", "may only change logic"),
        ("fees.py", "days * 25", &"0\n".repeat(21), "over 20 lines"),
    ] {
        script.answer(
            "mutator",
            json!({"mutants": [{"criterion": "AC-1", "file": file, "old": old, "new": new}]}),
        );
        let args = ["trace", "--mutate", "--require-proof", "--model", &script.model];
        let report = sandbox.run_json(&args).ended("fail", 1);
        assert_says(&report["coverage_map"][0]["proof_reason"], reason);
    }
}

#[test]
fn nothing_is_proven_by_tests_that_do_not_pass_in_the_copy_and_time_is_budgeted() {
    // This project's command reads a file beside the project, which a copy lacks.
    let sandbox = super::project();
    let script = Script::new(&sandbox);
    let mutant = json!({"criterion": "AC-1", "file": "fees.py", "old": "25", "new": "26"});
    script.answer("mutator", json!({"mutants": [mutant]}));
    let report =
        sandbox.run_json(&["trace", "--mutate", "--model", &script.model]).ended("pass", 0);
    assert_eq!(each(&report["coverage_map"], "proof"), ["unknown", "unknown"]);
    assert_says(&report["coverage_map"][0]["proof_reason"], "without any mutant");

    let stopped = sandbox.run_json(&["trace", "--mutate", "--max-time", "0"]).ended("budget", 1);
    sandbox
        .run_json(&["resume", stopped["run"].as_str().unwrap(), "--max-time", "1h"])
        .ended("pass", 0);
    assert_eq!(script.calls().len(), 1);
}
