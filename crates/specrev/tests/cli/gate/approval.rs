//! What an approval holds for, and what ends it.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use super::{Bench, assert_says};
use crate::sandbox::Outcome;

fn verify(bench: &Bench, flags: &[&str]) -> Outcome {
    bench.sandbox.run_json(&[&["gate", "--verify"], flags].concat())
}

#[test]
fn it_holds_only_for_the_change_that_was_reviewed() {
    let bench = Bench::new();
    let sandbox = &bench.sandbox;
    sandbox.git(&["switch", "-q", "-c", "work"]);
    sandbox.commit("Code that nobody reviews");
    sandbox.write("NOTES.txt", "Notes.\n");
    bench.pass_all(&["NOTES.txt", "fees.py"], &["AC-1", "AC-2"]);
    bench.gate(&["--base", "HEAD"]).ended("approved", 0);

    verify(&bench, &["--base", "HEAD"]).ended("approved", 0);
    for flags in [&["--base", "main"][..], &[]] {
        assert_says(&verify(&bench, flags).ended("failed", 1)["problems"], "not all of that since");
    }

    bench.gate(&[]).ended("approved", 0);
    sandbox.commit("Notes");
    for flags in [&["--base", "main"][..], &["--base", "HEAD"], &[]] {
        verify(&bench, flags).ended("approved", 0);
    }
}

#[test]
fn it_holds_only_for_the_tests_that_earned_it() {
    let bench = Bench::new();
    let narrower = ["--test-command", ": one file; cat ../results.xml > report.xml"];
    bench.gate(&narrower).ended("approved", 0);
    assert_says(bench.script.prompt("testing-1"), narrower[1]);
    assert_says(&verify(&bench, &[]).ended("failed", 1)["problems"], narrower[1]);
    verify(&bench, &narrower).ended("approved", 0);
    bench.sandbox.run_json(&["trace", "--verify"]).ended("fail", 1);

    bench.gate(&[]).ended("approved", 0);
    assert_says(&verify(&bench, &["--family", "FR"]).ended("failed", 1)["problems"], "`families`");
}

#[test]
fn a_new_mode_or_line_ending_ends_it() {
    let bench = Bench::new();
    bench.gate(&[]).ended("approved", 0);
    let set_mode = |mode| {
        fs::set_permissions(bench.sandbox.path("fees.py"), fs::Permissions::from_mode(mode))
            .unwrap()
    };
    set_mode(0o755);
    verify(&bench, &[]).ended("failed", 1);
    set_mode(0o644);
    verify(&bench, &[]).ended("approved", 0);
    bench.sandbox.edit("fees.py", "\n", "\r\n");
    verify(&bench, &[]).ended("failed", 1);
}

#[test]
fn a_checkout_with_other_line_endings_keeps_it() {
    let bench = Bench::new();
    let sandbox = &bench.sandbox;
    bench.gate(&[]).ended("approved", 0);
    sandbox.commit("Approved");
    sandbox.git(&["clone", "-q", "-c", "core.autocrlf=true", ".", "../windows"]);
    assert!(sandbox.read("../windows/spec.md").contains("\r\n"));

    let in_clone = || {
        let mut command = sandbox.specrev(&["gate", "--verify", "--output-format", "json"]);
        Outcome::of(command.current_dir(sandbox.outside("windows")))
    };
    in_clone().ended("approved", 0);
    // Saved again, so that git has to read it.
    sandbox.write("../windows/fees.py", sandbox.read("../windows/fees.py"));
    in_clone().ended("approved", 0);
    sandbox.edit("../windows/fees.py", "25", "26");
    in_clone().ended("failed", 1);
}

#[test]
fn committing_a_withheld_file_ends_it() {
    let bench = Bench::new();
    bench.sandbox.write(".env", "PIN=1\n");
    bench.gate(&[]).ended("approved", 0);
    bench.sandbox.write(".env", "PIN=2\n");
    verify(&bench, &[]).ended("approved", 0);
    bench.sandbox.commit("Everything");
    verify(&bench, &[]).ended("failed", 1);
}

#[test]
fn after_a_merge_either_of_two_approvals_may_hold() {
    let bench = Bench::new();
    let sandbox = &bench.sandbox;
    bench.gate(&[]).ended("approved", 0);
    let ours = sandbox.read("specrev.lock");
    sandbox.edit("fees.py", "25", "26");
    bench.gate(&[]).ended("approved", 0);
    let theirs = sandbox.read("specrev.lock");
    let approval = theirs.lines().find(|line| line.starts_with("approval.")).unwrap();
    sandbox.write("specrev.lock", format!("{ours}{approval}\n"));

    for (old, new, code) in [("26", "26", 0), ("26", "25", 0), ("25", "27", 1)] {
        sandbox.edit("fees.py", old, new);
        assert_eq!(verify(&bench, &[]).code, code, "{new}");
    }
}
