//! `specrev eval`, with a scripted model or as a host.

mod plant;

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
use crate::script::Script;

const SPEC: &str = "# Holds\n\n## Placing\n\nA hold is placed by the member.\n\n## Staff\n\nOnly staff place holds.\n\n## Fees\n\nSee [the rates](#rates).\n";
const SECRETS: [&str; 4] = ["who-places", "dead-link", "LABEL", "CREDIT"];

fn cases() -> Sandbox {
    let sandbox = Sandbox::new();
    let defect = |kind, line| json!({"file": "holds.md", "lines": [line, line], "kind": kind, "note": "LABEL"});
    for (name, defect) in
        [("01-who-places", defect("contradiction", 5)), ("02-dead-link", defect("broken-link", 13))]
    {
        let labels = json!({"target": "holds.md", "defects": [defect]});
        sandbox.write(&format!("cases/{name}/case.json"), labels.to_string());
        sandbox.write(&format!("cases/{name}/SOURCE.txt"), "CREDIT");
        sandbox
            .write(&format!("cases/{name}/holds.md"), format!("{SPEC}\nDraft {}.\n", &name[..2]));
    }
    sandbox
}

fn finding(title: &str, severity: &str, quote: &str) -> Value {
    json!({"title": title, "problem": title, "severity": severity, "evidence": [{"quote": quote}]})
}

fn review() -> Value {
    json!({"verdict": "issues", "findings": [finding("Two parties place holds", "critical", "Only staff place holds.")]})
}

fn matching(findings: &[&str]) -> Value {
    json!({"defects": [{"defect": "d1", "reason": "because", "findings": findings}]})
}

fn requests(report: &Value) -> &Vec<Value> {
    report["requests"].as_array().unwrap()
}

fn key(sandbox: &Sandbox, case: usize) -> String {
    let report = sandbox.run_json(&["eval", "check", "cases"]).json();
    report["cases"][case]["key"].as_str().unwrap().to_owned()
}

#[test]
fn check_is_judged_by_rule_and_place() {
    let sandbox = cases();
    // On the dead link's line, but a defect of another kind.
    sandbox.write(
        "cases/01-who-places/case.json",
        sandbox.read("cases/01-who-places/case.json").replace("5,5", "13,13"),
    );
    let report = sandbox.run_json(&["eval", "check", "cases"]).ended("measured", 0);
    assert_eq!(report["judged_by"], "rule-and-place");
    assert_eq!(report["cases"][0]["defects"][0]["rank"], Value::Null);
    assert_eq!(report["cases"][1]["defects"][0]["rank"], 1);
    assert_eq!(report["total"]["recall"], 0.5);
    let text = sandbox.run(&["eval", "check", "cases", "--case", "02"]).stdout;
    assert!(text.contains("1 of 1 (100%)") && text.contains("without a model"), "{text}");
}

#[test]
fn a_host_gets_all_cases_at_once_and_no_label_before_the_judge() {
    let sandbox = cases();
    let mut report = sandbox
        .run_json(&["eval", "review", "--thorough", "cases", "--model", "host"])
        .ended("waiting", 3);
    let run = report["run"].as_str().unwrap().to_owned();
    let mut waves = Vec::new();
    while report["status"] == "waiting" {
        let wave = requests(&report).clone();
        let role = wave[0]["role"].as_str().unwrap().to_owned();
        let journal = sandbox.read(&format!(".specrev/runs/{run}/journal.jsonl"));
        for request in &wave {
            let file = sandbox.read(request["file"].as_str().unwrap());
            let seen = format!("{report}{file}{journal}");
            assert_eq!(SECRETS.iter().any(|secret| seen.contains(secret)), role == "judge");
        }
        for request in &wave {
            let answer = match &*role {
                "reviewer" => review(),
                "skeptic" => json!({"rulings": [], "ranking": []}),
                _ => matching(&["f2"]),
            };
            let args =
                ["answer", &run, request["id"].as_str().unwrap(), "-", "--output-format", "json"];
            report = sandbox.run_with_input(&args, &answer.to_string()).json();
        }
        waves.push((role, wave.len()));
    }
    let waves: Vec<(&str, usize)> = waves.iter().map(|(role, size)| (&**role, *size)).collect();
    assert_eq!(waves[1..], [("skeptic", 2), ("judge", 2)]);
    assert!(waves[0].0 == "reviewer" && waves[0].1 > 2);
    assert_eq!(report["status"], "measured");
    assert_eq!(report["total"]["usage"]["calls"], waves[0].1 + 2);
    assert_eq!(report["total"]["judge_usage"]["calls"], 2);
    assert_eq!(report["cases"][0]["defects"][0]["rank"], 2);
    assert_eq!(report["cases"][0]["findings"][0]["message"], "Two parties place holds");
}

#[test]
fn the_budget_holds_across_cases() {
    let sandbox = cases();
    let report = sandbox
        .run_json(&["eval", "bare", "cases", "--model", "host", "--max-calls", "1"])
        .ended("waiting", 3);
    let [request] = &requests(&report)[..] else { panic!("{report}") };
    let (run, id) = (report["run"].as_str().unwrap(), request["id"].as_str().unwrap());
    sandbox
        .run_with_input(&["answer", run, id, "-", "--output-format", "json"], &review().to_string())
        .ended("budget", 1);
    sandbox.run_json(&["resume", "--max-calls", "9"]).ended("waiting", 3);
}

#[test]
fn bare_keeps_the_models_order_and_its_answers_are_reused() {
    let sandbox = cases();
    let script = Script::new(&sandbox);
    let mut findings = vec![finding("Invented", "low", "words that are nowhere"); 5];
    findings.push(review()["findings"][0].clone());
    script.answer("reviewer", json!({"verdict": "issues", "findings": findings}));
    script.answer("judge", matching(&["f6"]));
    let args = ["eval", "bare", "cases", "--model", &script.model];
    let total = &sandbox.run_json(&args).ended("measured", 0)["total"];
    let figures = [
        "recall",
        "recall_in_5",
        "recall_in_10",
        "findings_per_spec",
        "medium_or_worse_per_spec",
        "unverified",
    ];
    assert_eq!(figures.map(|name| total[name].as_f64().unwrap()), [1.0, 0.0, 1.0, 6.0, 1.0, 10.0]);
    assert!(!script.prompt(&script.calls()[0]).contains("already reported"));

    let again = sandbox.run_json(&[&args[..], &["--case", "02"]].concat()).ended("measured", 0);
    assert_eq!((script.calls().len(), &again["total"]["usage"]["reused"]), (4, &json!(1)));
}

#[test]
fn a_refuted_finding_earns_nothing_but_is_kept() {
    let sandbox = cases();
    let script = Script::new(&sandbox);
    let ruling = json!({"finding": "f1", "ruling": "refuted", "evidence": [{"quote": "placed by the member"}]});
    script.answer("reviewer", review()).answer("skeptic", json!({"rulings": [ruling]}));
    script.answer("judge", matching(&["f2"]));
    let args = ["eval", "review", "--thorough", "cases/01-who-places", "--model", &script.model];
    let case = &sandbox.run_json(&args).ended("measured", 0)["cases"][0];
    assert_eq!(
        (&case["defects"][0]["rank"], &case["defects"][0]["matches"]),
        (&Value::Null, &json!([2]))
    );
    assert_eq!(case["set_aside"][0]["places"][0]["file"], "holds.md");
}

#[test]
fn a_failed_case_is_named_and_counts_as_nothing_found() {
    let sandbox = cases();
    let script = Script::new(&sandbox);
    script.answer(&format!("{}-quick", key(&sandbox, 0)), review());
    script.answer("judge", matching(&["f1"]));
    let args = ["eval", "review", "cases", "--model", &script.model];
    let report = sandbox.run_json(&args).ended("incomplete", 1);
    assert_eq!(
        (&report["failed"], &report["total"]["recall"]),
        (&json!(["02-dead-link"]), &json!(0.5))
    );

    script.answer("reviewer", review());
    let report =
        sandbox.run_json(&["resume", report["run"].as_str().unwrap()]).ended("measured", 0);
    assert_eq!(report["total"]["recall"], 1.0);
}

#[test]
fn a_judge_who_names_no_real_finding_fails_the_case() {
    let sandbox = cases();
    let script = Script::new(&sandbox);
    script.answer("reviewer", review()).answer("judge", matching(&["f9"]));
    let report = sandbox
        .run_json(&["eval", "bare", "cases", "--model", &script.model])
        .ended("malformed", 2);
    assert_eq!(report["total"]["found"], 0);
}

#[test]
fn revise_works_on_a_copy_and_asks_the_user_nothing() {
    let sandbox = cases();
    let before = sandbox.read("cases/01-who-places/holds.md");
    let script = Script::new(&sandbox);
    let findings =
        [review()["findings"][0].clone(), finding("No fee is set", "high", "See [the rates]")];
    script.answer("reviewer", json!({"verdict": "issues", "findings": findings}));
    let edit =
        json!({"old": "Only staff place holds.", "new": "Staff may also place holds, for a year."});
    script.answer(
        "author",
        json!({"decisions": [
            {"finding": "f1", "action": "apply", "summary": "Let both", "edits": [edit]},
            {"finding": "f2", "action": "ask", "reason": "What is the fee?"},
            {"finding": "f3", "action": "dispute", "reason": "It will come"},
        ]}),
    );
    let args = [
        "eval",
        "revise",
        "cases",
        "--case",
        "01",
        "--max-rounds",
        "1",
        "--model",
        &script.model,
        "--role-model",
        "judge=host",
    ];
    let report = sandbox.run_json(&args).ended("waiting", 3);
    let [request] = &requests(&report)[..] else { panic!("{report}") };
    assert!(request["prompt"].as_str().unwrap().contains("+Staff may also place holds"));

    let verdict = json!({
        "defects": [{"defect": "d1", "findings": ["f1"], "fate": "fixed"}],
        "added": [{"problem": "A year is invented", "evidence": [{"quote": "for a year"}]}],
    });
    let args = [
        "answer",
        report["run"].as_str().unwrap(),
        request["id"].as_str().unwrap(),
        "-",
        "--output-format",
        "json",
    ];
    let report = sandbox.run_with_input(&args, &verdict.to_string()).ended("measured", 0);
    let figures = ["defects_left", "defects_added", "rounds", "growth_percent"];
    assert_eq!(figures.map(|name| report["total"][name].as_f64().unwrap()), [0.0, 1.0, 1.0, 12.0]);
    assert_eq!(report["cases"][0]["questions"].as_array().unwrap().len(), 1);
    assert_eq!(sandbox.read("cases/01-who-places/holds.md"), before);
    assert_eq!(fs::read_dir(sandbox.path("cases/01-who-places")).unwrap().count(), 3);
}

#[test]
fn the_passes_loop_is_scored_too() {
    let sandbox = cases();
    let script = Script::new(&sandbox);
    let edit = json!({"old": "[the rates](#rates)", "new": "[the fees](#fees)"});
    let decision = json!({"finding": "f1", "action": "apply", "summary": "Mend", "edits": [edit]});
    let fixed = json!({"defect": "d1", "findings": ["f1"], "fate": "fixed"});
    script
        .answer("reviewer", json!({"verdict": "clean", "findings": []}))
        .answer("author", json!({"decisions": [decision]}))
        .answer("judge", json!({"defects": [fixed], "added": []}));
    let args =
        ["eval", "revise", "cases", "--case", "02", "--loop", "passes", "--model", &script.model];
    let report = sandbox.run_json(&args).ended("measured", 0);
    assert_eq!(report["cases"][0]["status"], "pass");
    let figures = ["found", "defects_left", "rounds"];
    assert_eq!(figures.map(|name| report["total"][name].as_f64().unwrap()), [1.0, 0.0, 2.0]);
}

#[test]
fn bad_input_is_refused_before_any_call() {
    let sandbox = cases();
    let refusal = |args: &[&str]| sandbox.run_json(args).ended("error", 2)["error"].to_string();
    assert!(refusal(&["eval", "check", "cases", "--case", "0"]).contains("no case `0`"));
    assert!(refusal(&["eval", "check", "."]).contains("no case in"));
    sandbox.run_json(&["eval", "review", "cases"]).ended("no-model", 2);
    let inside =
        sandbox.specrev(&["eval", "check", "."]).current_dir(sandbox.path("cases")).output();
    assert!(String::from_utf8_lossy(&inside.unwrap().stderr).contains("beside their labels"));
    sandbox.write("cases/02-dead-link/case.json", r#"{"target": "../..", "defects": []}"#);
    assert!(refusal(&["eval", "bare", "cases", "--model", "host"]).contains("outside the case"));
}
