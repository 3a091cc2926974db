//! Host mode, budgets, and how far a journal is trusted.

use std::fs;

use serde_json::{Value, json};

use super::readings::{READINGS, quiet};
use crate::sandbox::Outcome;
use crate::shed::*;

fn start(shed: &Shed, flags: &[&str]) -> (String, Value) {
    let report = shed
        .sandbox
        .run_json(&[&["review", PATH, "--model", "host"], flags].concat())
        .ended("waiting", 3);
    (report["run"].as_str().unwrap().to_owned(), report)
}

fn answer(shed: &Shed, run: &str, id: &str, answer: impl ToString) -> Outcome {
    shed.sandbox
        .run_with_input(&["answer", run, id, "-", "--output-format", "json"], &answer.to_string())
}

#[test]
fn a_host_gets_every_request_at_once_and_may_answer_them_in_parallel() {
    let shed = Shed::new();
    let (run, report) = start(&shed, &["--thorough"]);
    assert_eq!(each(&report["requests"], "id"), READINGS);
    let request = &report["requests"][0];
    assert_eq!(request["schema"]["required"], json!(["findings", "verdict"]));
    assert!(
        shed.sandbox
            .read(request["file"].as_str().unwrap())
            .contains(request["prompt"].as_str().unwrap())
    );

    std::thread::scope(|scope| {
        for id in READINGS {
            let (shed, run) = (&shed, &run);
            scope.spawn(move || {
                answer(shed, run, id, if id == "gaps" { issues(&[fee("high")]) } else { clean() })
                    .ended("waiting", 3)
            });
        }
    });
    assert_eq!(
        each(&shed.sandbox.run_json(&["resume"]).ended("waiting", 3)["requests"], "id"),
        ["skeptic"]
    );
    for _ in 0..2 {
        assert_eq!(
            answer(&shed, &run, "skeptic", "rulings: []").ended("findings", 1)["usage"]["calls"],
            7
        );
    }
    assert_says(
        &answer(&shed, &run, "gaps", clean()).ended("error", 2)["error"],
        "already has a different answer",
    );
    assert_says(
        &shed.sandbox.run_json(&["resume"]).ended("error", 2)["error"],
        "no unfinished run",
    );
}

#[test]
fn several_answers_can_be_given_at_once() {
    let shed = Shed::new();
    let (run, _) = start(&shed, &["--thorough", "--reading", "walk,gaps"]);
    shed.sandbox.write("a.json", clean().to_string());
    shed.sandbox.run_json(&["answer", &run, "walk", "a.json", "gaps"]).ended("error", 2);
    shed.sandbox.run_json(&["answer", &run, "walk", "a.json", "gaps", "a.json"]).ended("clean", 0);
}

#[test]
fn a_hosts_bad_answer_gets_one_retry() {
    let shed = Shed::new();
    let (run, _) = start(&shed, &[]);
    assert_says(&answer(&shed, &run, "walk", clean()).ended("error", 2)["help"], "quick");
    for _ in 0..2 {
        assert_eq!(
            each(&answer(&shed, &run, "quick", "{").ended("waiting", 3)["requests"], "id"),
            ["quick-retry"]
        );
    }
    answer(&shed, &run, "quick", clean()).ended("clean", 0);

    let (run, _) = start(&shed, &["--fresh"]);
    assert_says(
        &answer(&shed, &run, "quick", "x".repeat(5 << 20)).ended("error", 2)["error"],
        "4 MB",
    );
    answer(&shed, &run, "quick", "{").ended("waiting", 3);
    answer(&shed, &run, "quick-retry", "{").ended("malformed", 2);
}

#[test]
fn a_review_is_not_continued_on_a_changed_spec() {
    let cases = [(&[][..], "quick", ("clean", 0)), (&["--thorough"], "walk", ("waiting", 3))];
    for (flags, id, (status, code)) in cases {
        let shed = Shed::new();
        let (run, _) = start(&shed, flags);
        shed.sandbox.write(PATH, "# Other\n");
        answer(&shed, &run, id, clean()).ended("spec-changed", 2);
        shed.sandbox.write(PATH, SPEC);
        shed.sandbox.run_json(&["resume", &run]).ended(status, code);
    }
}

#[test]
fn a_run_started_from_outside_its_project_can_be_answered_from_there() {
    let shed = Shed::new();
    let from_home = |args: &[&str]| {
        Outcome::of(
            shed.sandbox
                .specrev(args)
                .args(["--output-format", "json"])
                .current_dir(shed.sandbox.outside("home")),
        )
    };
    let waiting = from_home(&["review", &format!("../project/{PATH}"), "--model", "host"])
        .ended("waiting", 3);
    fs::write(shed.sandbox.outside("home/answer"), issues(&[fee("high")]).to_string()).unwrap();
    let report = from_home(&["answer", waiting["run"].as_str().unwrap(), "quick", "answer"])
        .ended("findings", 1);
    assert_eq!(each(&report["findings"], "file"), [format!("../project/{PATH}")]);
}

#[test]
fn each_budget_stops_the_run_before_it_is_passed() {
    for (flags, calls) in
        [(["--max-calls", "4"], 4), (["--max-tokens", "1k"], 0), (["--max-time", "0"], 0)]
    {
        let shed = quiet();
        assert_says(&shed.thorough(&flags).ended("budget", 1)["help"], flags[0]);
        assert_eq!(shed.model.calls().len(), calls);
        shed.sandbox.run_json(&["resume", flags[0], "999999"]).ended("clean", 0);
        assert_eq!(shed.model.calls().len(), 6);
    }
    assert_eq!(
        each(&start(&Shed::new(), &["--thorough", "--max-calls", "2"]).1["requests"], "id"),
        READINGS[..2]
    );
}

#[test]
fn a_call_that_outlasts_the_time_budget_is_ended() {
    let shed = quiet();
    shed.sandbox.allow("sleep");
    shed.model.during("quick", "exec sleep 600");
    shed.run("review", &["--max-time", "1s"]).ended("budget", 1);
}

#[test]
fn a_journal_that_git_tracks_is_never_trusted() {
    let shed = quiet();
    shed.thorough(&["--max-calls", "1"]).ended("budget", 1);
    shed.sandbox.git(&["add", "-f", ".specrev"]);
    for outcome in [shed.run("review", &[]), shed.sandbox.run_json(&["resume"])] {
        assert_says(&outcome.ended("precondition-failed", 2)["error"], "tracked by git");
    }
    assert_eq!(shed.model.calls().len(), 1);
}

#[test]
fn a_journal_from_another_place_names_no_command() {
    let shed = quiet();
    shed.thorough(&["--max-calls", "1"]).ended("budget", 1);
    let moved = shed.sandbox.outside("moved");
    fs::rename(shed.sandbox.path(""), &moved).unwrap();
    let resume = |flags: &[&str]| {
        Outcome::of(
            shed.sandbox
                .specrev(&["resume", "--max-calls", "9", "--output-format", "json"])
                .args(flags)
                .current_dir(&moved),
        )
    };
    resume(&[]).ended("no-model", 2);
    resume(&["--model", &shed.model.model]).ended("clean", 0);
    assert_eq!(shed.model.calls().len(), 6);
}

#[test]
fn a_damaged_or_newer_journal_is_named_and_stops_no_other_run() {
    let shed = quiet();
    let (run, _) = start(&shed, &[]);
    let path = format!(".specrev/runs/{run}/journal.jsonl");
    let text = shed.sandbox.read(&path);
    for (damaged, help) in [
        (text.replacen("\"version\":1", "\"version\":2", 1), "upgrade"),
        (text.replacen("\"event\"", "\"x\"", 1), "new run"),
    ] {
        shed.sandbox.write(&path, damaged);
        assert_says(&shed.sandbox.run_json(&["resume", &run]).ended("error", 2)["help"], help);
        assert!(
            each(&shed.sandbox.run_json(&["runs"]).json()["runs"], "status")
                .contains(&"unreadable")
        );
        shed.run("review", &[]).ended("clean", 0);
    }
}

#[test]
fn a_mistake_in_the_arguments_is_json_too() {
    let report = Shed::new().run("review", &["--max-time", "soon"]).ended("error", 2);
    assert_eq!(report["command"], "review");
    assert_says(&report["error"], "90s, 20m or 1h");
}
