//! A run that is killed at any step, or finds the disk full, loses and repeats nothing.

use std::fs;
use std::process::Command;

use super::edits::{FEATURE, feature};
use crate::sandbox::Outcome;
use crate::shed::*;

const CALLS: [&str; 5] = ["r1-reviewer", "r1-author", "r2-reviewer", "r2-author", "r3-reviewer"];

fn two_rounds() -> Shed {
    let shed = Shed::new();
    shed.round(1, &[fee("high")], &[apply("f1", "a fee", "one euro")]);
    shed.round(2, &[retention("high")], &[apply("f1", "for ever", "for a year")]).then_clean();
    shed
}

/// Carries on as a user would, and checks that all ends as if nothing had happened.
#[track_caller]
fn finish(shed: &Shed, repeated_call: Option<&str>) {
    let first = SPEC.replace("a fee", "one euro");
    let second = first.replace("for ever", "for a year");
    assert!([SPEC, &first, &second].contains(&shed.spec().as_str()));

    let runs = shed.sandbox.run_json(&["runs"]).json();
    let outcome = match runs["runs"][0]["run"].as_str() {
        Some(run) => shed.sandbox.run_json(&["resume", run]),
        None => shed.run("revise", &[]),
    };
    assert_eq!(outcome.ended("clean", 0)["commits"].as_array().unwrap().len(), 2);
    let subject = |round| {
        format!("spec(tool-loans-v2): round {round} revisions (applied 1, disputed 0, stale 0)")
    };
    assert_eq!((shed.spec(), shed.log()), (second, vec![subject(1), subject(2)]));
    assert_eq!(shed.sandbox.git(&["status", "--porcelain"]), "");
    let expected =
        CALLS.iter().flat_map(|&call| vec![call; 1 + usize::from(Some(call) == repeated_call)]);
    assert_eq!(shed.model.calls(), expected.collect::<Vec<_>>());
}

#[test]
fn killed_during_each_call() {
    for call in CALLS {
        let shed = two_rounds();
        shed.model.during(call, "kill -KILL $PPID; exit");
        assert_eq!(shed.run("revise", &[]).code, -1);
        assert_eq!(each(&shed.sandbox.run_json(&["runs"]).json()["runs"], "status"), ["killed"]);
        shed.model.during(call, "");
        finish(&shed, Some(call));
    }
}

#[test]
fn ctrl_c_during_each_call_leaves_no_child() {
    for call in CALLS {
        let shed = two_rounds();
        shed.sandbox.allow("sleep");
        shed.model.during(call, "echo $$ >../pid; kill -INT $PPID; exec sleep 600");
        shed.run("revise", &[]).ended("interrupted", 2);
        let pid = fs::read_to_string(shed.sandbox.outside("pid")).unwrap();
        assert_ne!(
            Outcome::of(Command::new("/bin/sh").args(["-c", &format!("kill -0 {pid}")])).code,
            0
        );
        shed.model.during(call, "");
        finish(&shed, Some(call));
    }
}

/// Stops the run after each git command that comes just before or after a write or a commit.
fn signal_after_each_git_command(signal: &str) {
    const STEPS: &str = "*--git-dir|add*|commit*|reset*|log*";
    for nth in 1.. {
        let shed = two_rounds();
        let git = shed.sandbox.outside("bin/git");
        let real = fs::read_link(&git).unwrap();
        let count = shed.sandbox.outside("count");
        fs::write(&count, "0\n").unwrap();
        fs::remove_file(&git).unwrap();
        let code = format!(
            "'{}' \"$@\"; code=$?\ncase \"$1 $2\" in {STEPS}) ;; *) exit $code;; esac\n\
             read n <'{1}'; n=$((n + 1)); echo $n >'{1}'\n[ $n = {nth} ] && kill -{signal} $PPID\nexit $code",
            real.display(),
            count.display()
        );
        executable(&git, &code);
        shed.run("revise", &[]);
        fs::write(&count, "1000\n").unwrap();
        let has_passed_a_round = shed.model.calls().iter().any(|call| call == "r2-reviewer");
        // Ctrl-C may be noticed only once the next call is under way, which is then made again.
        let cut_short = shed.sandbox.run_json(&["runs"]).json()["runs"][0]["unanswered"][0]
            .as_str()
            .map(str::to_owned);
        finish(
            &shed,
            cut_short.as_deref().filter(|call| shed.model.calls().iter().any(|made| made == call)),
        );
        // The second round goes as the first did.
        if has_passed_a_round {
            assert!(nth > 8, "the run was stopped at only {nth} places");
            break;
        }
    }
}

#[test]
fn killed_after_each_git_command() {
    signal_after_each_git_command("KILL");
}

#[test]
fn ctrl_c_after_each_git_command() {
    signal_after_each_git_command("INT");
}

fn journal(shed: &Shed) -> std::path::PathBuf {
    fs::read_dir(shed.sandbox.path(".specrev/runs"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path()
        .join("journal.jsonl")
}

#[test]
fn a_half_written_round_is_finished_unless_a_person_has_been_at_it() {
    let shed = feature();
    shed.hook("pre-commit", "exit 1");
    shed.sandbox
        .run_json(&["revise", "specs/001-holds", "--model", &shed.model.model])
        .ended("commit-failed", 2);
    shed.hook("pre-commit", "");
    // As a crash between the two files would leave things: the intent, a torn line, one file old.
    let text = fs::read_to_string(journal(&shed)).unwrap();
    let done = text.find(r#"{"event":"result","key":"r1-write""#).unwrap();
    fs::write(journal(&shed), &text[..done + 12]).unwrap();

    let (plan, original) = FEATURE[1];
    shed.sandbox.write(plan, "Mine.\n");
    let run = shed.sandbox.run_json(&["resume"]).ended("spec-changed", 2)["run"].clone();
    assert_eq!(shed.sandbox.read(plan), "Mine.\n");

    shed.sandbox.write(plan, original);
    shed.sandbox.run_json(&["resume", run.as_str().unwrap()]).ended("clean", 0);
    assert!(
        shed.sandbox.read(plan).contains("expired")
            && shed.sandbox.read(FEATURE[0].0).contains("4 days")
    );
    assert_eq!((shed.log().len(), shed.model.calls().len()), (1, 3));
}

#[test]
fn a_full_disk_is_a_clear_error_at_any_point() {
    // A limit on the size of files makes a write stop part-way, as a full disk does.
    for blocks in [1, 3, 12, 24, 36] {
        let shed = two_rounds();
        let limited = shed.sandbox.outside("limited");
        executable(
            &limited,
            &format!(
                "trap '' XFSZ; ulimit -f {blocks}; exec '{}' \"$@\"",
                env!("CARGO_BIN_EXE_specrev")
            ),
        );
        let mut command = shed.sandbox.command(&limited);
        let report = Outcome::of(
            command.args(shed.args("revise", &["--no-sweep", "--output-format", "json"])),
        )
        .ended("error", 2);
        assert_says(&report["error"], "cannot write");
        // An answer that could not be recorded has to be asked for again.
        let lost = shed.sandbox.run_json(&["runs"]).json()["runs"][0]["unanswered"][0]
            .as_str()
            .map(str::to_owned);
        finish(&shed, lost.as_deref());
    }
}
