//! Stage 7: routing, the table and the question log.

use serde_json::{Value, json};

use super::{FIRST, NEWEST, edit, findings, project};
use crate::sandbox::Sandbox;
use crate::script::Script;

const STAGES: &str = ".hora/spec/1.2.0/_stages.md";
const LOG: &str = ".hora/questions/1.2.0/open.md";
const PLAN: &str = ".hora/tasks/1.2.0/_plan.md";

fn answer(findings: &[Value]) -> Value {
    json!({"verdict": if findings.is_empty() { "clean" } else { "issues" }, "findings": findings})
}

fn remark(title: &str, quote: &str) -> Value {
    json!({"reading": "walk", "severity": "high", "title": title, "problem": title, "evidence": [{"quote": quote}]})
}

fn conflict() -> Value {
    let mut conflict = remark("One notice or many", "gets one notice");
    conflict["evidence"].as_array_mut().unwrap().push(json!({"quote": "under two seconds"}));
    conflict["question"] = json!("Which is meant?");
    conflict["reading"] = json!("contradiction");
    conflict
}

/// One finding with a stage, one without, and one question.
fn scripted(sandbox: &Sandbox) -> Script {
    let script = Script::new(sandbox);
    let mut staged = remark("Nothing cancels a hold | ever <!-- x", "a member queues for a saw");
    staged["stage"] = json!(4);
    script.answer("reviewer", answer(&[])).answer("skeptic", json!({"rulings": [], "ranking": []}));
    script.answer(
        "quick",
        answer(&[staged, remark("The button is unnamed", "on pressing the button"), conflict()]),
    );
    script
}

fn review(sandbox: &Sandbox, script: &Script, flags: &[&str]) -> Value {
    sandbox.run_json(&[&["review", "--fresh", "--model", &script.model], flags].concat()).json()
}

/// The destination and result of each row.
fn rows(sandbox: &Sandbox) -> Vec<String> {
    let last_two = |line: &str| {
        let cells: Vec<&str> = line.trim_end_matches(" |").rsplitn(3, " | ").collect();
        format!("{}: {}", cells[1], cells[0])
    };
    sandbox
        .read(STAGES)
        .lines()
        .filter(|line| line.starts_with("| "))
        .skip(1)
        .map(last_two)
        .collect()
}

#[test]
fn readers_see_the_resolved_version_and_no_record() {
    let sandbox = project("shed");
    sandbox.write(LOG, "## Q1. Is a trebuchet a tool?\n");
    let script = scripted(&sandbox);
    review(&sandbox, &script, &[]);
    review(&sandbox, &script, &["--thorough"]);
    for id in script.calls() {
        let prompt = script.prompt(&id);
        for words in [
            "due after two weeks",
            "adds 25 cents",
            "`BorrowInput(toolId)`",
            "Project name",
            "queues for a saw",
        ] {
            assert!(prompt.contains(words), "{id} lacks {words}");
        }
        for words in ["after one week", "seldom used", "jukebox", "trebuchet", "Could we have"] {
            assert!(!prompt.contains(words), "{id} shows {words}");
        }
    }
    for id in ["quick", "scope"] {
        assert!(script.prompt(id).contains("a seam kept for a permanent exclusion"));
        assert!(script.request(id)["schema"].to_string().contains("\"stage\""));
    }
}

#[test]
fn findings_are_routed_and_recorded_once() {
    let sandbox = project("shed");
    edit(&sandbox, NEWEST, "their addressee", "—");
    sandbox.write("specs/1.2.0/notes.md", "# Notes\n");
    sandbox.write(STAGES, sandbox.read(STAGES).replace('\n', "\r\n"));
    let earlier = "## Q4. Fees\n<!-- blocking: yes -->\n\n- [x] resolved: 25 cents";
    sandbox.write(LOG, earlier);
    let (script, untouched, stages) = (
        scripted(&sandbox),
        [FIRST, NEWEST, PLAN].map(|file| sandbox.read(file)),
        sandbox.read(STAGES),
    );

    let report = review(&sandbox, &script, &[]);
    let routes: Vec<_> =
        findings(&report).iter().map(|line| line.split(':').next().unwrap().to_owned()).collect();
    assert_eq!(
        routes,
        [
            "hora-caller high stage 6",
            "walk high stage 4",
            "walk high stage 5",
            "contradiction high question",
            "hora-orphan low question"
        ]
    );
    let asked = |number| format!("— (Q{number}): asked (see the question log)");
    assert_eq!(rows(&sandbox), ["1: fixed", "6: open", "4: open", "5: open", &asked(5), &asked(6)]);
    assert_eq!(
        report["hora"]["outstanding"],
        json!(["the offline pass is not clean", "still open: rows 2, 3, 4"])
    );
    assert_eq!(report["hora"]["open_blocking_questions"], 1);

    let (table, log) = (sandbox.read(STAGES), sandbox.read(LOG));
    assert_eq!(
        table
            .split_inclusive("\r\n")
            .filter(|line| !line.contains("specrev-review"))
            .collect::<String>(),
        stages
    );
    assert!(table.contains("a hold \\| ever &lt;!-- x"), "{table}");
    assert!(
        log.starts_with(earlier)
            && log.contains(
                "<!-- spec: notices -->\n<!-- blocking: yes -->\n<!-- category: contradiction -->"
            ),
        "{log}"
    );
    assert!(
        log.contains("gets one notice")
            && log.contains("under two seconds")
            && log.contains("<!-- blocking: no -->\n<!-- category: orphan -->"),
        "{log}"
    );

    // A fresh reader finds one of them in other words, and misses another.
    script.answer(
        "quick",
        answer(&[remark("A hold is never cancelled", "queues for a saw that is out"), conflict()]),
    );
    assert_eq!(review(&sandbox, &script, &[])["hora"]["written"], json!([]));
    assert_eq!([sandbox.read(STAGES), sandbox.read(LOG)], [table, log]);
    assert_eq!([FIRST, NEWEST, PLAN].map(|file| sandbox.read(file)), untouched);
}

#[test]
fn the_stage_completes_once_rows_are_fixed_answered_or_asked() {
    let sandbox = project("shed");
    let script = scripted(&sandbox);
    review(&sandbox, &script, &[]);
    edit(&sandbox, STAGES, "| 4 | open |", "| 2 | deferred to 1.3.0 |");
    edit(&sandbox, NEWEST, "pressing the button", "pressing Hold");
    script.answer(
        "quick",
        answer(&[
            remark("Nothing cancels a hold | ever <!-- x", "a member queues for a saw"),
            conflict(),
        ]),
    );

    let partial = review(&sandbox, &script, &["--thorough", "--reading", "scope"]);
    assert_eq!((&partial["hora"]["complete"], &*rows(&sandbox)[2]), (&json!(false), "5: open"));
    let text = sandbox.run(&["review", "--fresh", "--model", &script.model]).stdout;
    assert_eq!(
        rows(&sandbox)[1..],
        [
            "2: deferred to 1.3.0",
            "5: fixed (not found again)",
            "— (Q1): asked (see the question log)"
        ]
    );
    assert!(
        text.contains("Stage 7: complete") && text.contains("halted by 1 open blocking question"),
        "{text}"
    );
}

#[test]
fn no_write_writes_nothing_and_missing_records_are_made() {
    let sandbox = project("japanese");
    edit(&sandbox, FIRST, "| 1.0.0 |", "| 0.9.0 |");
    let script = Script::new(&sandbox);
    script.answer("reviewer", answer(&[]));
    assert_eq!(
        review(&sandbox, &script, &["--no-write"])["hora"]["questions"][0]["category"],
        "versioning"
    );
    assert!(!sandbox.path(".hora").exists());
    review(&sandbox, &script, &[]);
    assert!(
        sandbox
            .read(".hora/spec/1.0.0/_stages.md")
            .contains("## Stage 7 — review\n\n| # | Finding | Sends back to | Result |")
    );
    assert!(sandbox.read(".hora/questions/1.0.0/open.md").contains("**質問:**"));
}

#[test]
fn a_record_that_is_a_link_is_not_written_through() {
    let sandbox = project("shed");
    let (script, plan) = (scripted(&sandbox), sandbox.read(PLAN));
    std::fs::remove_file(sandbox.path(STAGES)).unwrap();
    std::os::unix::fs::symlink(sandbox.path(PLAN), sandbox.path(STAGES)).unwrap();
    let report = review(&sandbox, &script, &[]);
    assert!(report["error"].as_str().unwrap().contains("is a link"));
    assert_eq!((findings(&report).len(), sandbox.read(PLAN)), (3, plan));
}
