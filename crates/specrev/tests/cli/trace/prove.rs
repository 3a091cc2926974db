//! `--prove`, on the example project and with the real `cargo test`.

use crate::example::{self, CEILING};

#[test]
fn tells_a_test_that_needs_the_change_from_one_that_would_pass_anyway() {
    let sandbox = example::project();
    let (spec, code) = (sandbox.read("spec.md"), sandbox.read("src/lib.rs"));
    sandbox.write("spec.md", &spec[..spec.find("- AC-5").unwrap()]);
    sandbox.edit("src/lib.rs", CEILING, "");
    sandbox.git(&["rm", "-q", "--cached", "tests/desk.rs"]);
    sandbox.git(&["commit", "-q", "-a", "-m", "Before the ceiling"]);
    sandbox.write("spec.md", format!("{spec}- AC-9: The ceiling is 20 days' fees.\n"));
    let inline = "\n// covers: AC-9\n#[test]\nfn ceiling() {\n    assert_eq!(HIGHEST_FEE_CENTS, 20 * DAILY_FEE_CENTS);\n}\n";
    sandbox.write("src/lib.rs", code + inline);
    sandbox.git(&["add", "spec.md"]);

    let state = || {
        let commands =
            [&["status", "--porcelain"][..], &["diff"], &["worktree", "list"], &["stash", "list"]];
        commands.map(|args| sandbox.git(args))
    };
    let before = state();
    let report = example::run(&sandbox, &["trace", "--prove", "--base", "HEAD"]).ended("pass", 0);
    let proofs: Vec<_> = report["coverage_map"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["proof"].as_str())
        .collect();
    let new = ["unproven", "proven", "unproven", "unproven", "unknown"].map(Some);
    assert_eq!(proofs, [&[None; 4][..], &new].concat());
    assert_eq!(report["findings"][0]["rule"], "unproven-criterion");
    assert_eq!(state(), before);
}

#[test]
fn tests_that_did_not_build_then_prove_nothing() {
    let sandbox = example::project();
    sandbox.git(&["rm", "-q", "spec.md"]);
    sandbox.write("src/lib.rs", "");
    sandbox.commit("Nothing yet");
    sandbox.git(&["checkout", "HEAD~", "--", "."]);
    let report = example::run(&sandbox, &["trace", "--prove", "--base", "HEAD"]).ended("pass", 0);
    assert!(report["coverage_map"].as_array().unwrap().iter().all(|row| row["proof"] == "unknown"));
    example::run(&sandbox, &["trace", "--prove", "--base", "nowhere"]).ended("error", 2);
}

#[test]
fn a_required_proof_fails_the_run_and_having_nothing_to_prove_is_said() {
    let sandbox = super::project();
    let args = ["trace", "--prove", "--base", "HEAD", "--require-proof"];
    let notes = sandbox.run_json(&args).ended("pass", 0)["notes"].to_string();
    assert!(notes.contains("nothing to prove"), "{notes}");

    sandbox.edit("spec.md", "is free", "costs nothing");
    sandbox.run_json(&args[..4]).ended("pass", 0);
    let problems = sandbox.run_json(&args).ended("fail", 1)["problems"].to_string();
    assert!(problems.contains("there is none of `AC-2`"), "{problems}");
}
