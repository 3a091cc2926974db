//! `specrev gate`, with a scripted model and scripted fix commands.

mod approval;
mod context;
mod criteria;
mod fixing;
mod merging;
mod setup;
mod unseen;
mod verdicts;
mod wannabuild;

use serde_json::{Value, json};

use crate::example::{self, CEILING};
use crate::sandbox::{Outcome, Sandbox};
use crate::script::Script;
use crate::shed::{assert_says, each};
use crate::trace::{self, matrix};

pub(crate) const REVIEWERS: [&str; 5] =
    ["security", "performance", "architecture", "testing", "simplifier"];

/// A project with one changed file, and six reviewers who pass it until told otherwise.
struct Bench {
    sandbox: Sandbox,
    script: Script,
}

impl Bench {
    fn new() -> Self {
        let sandbox = trace::project();
        sandbox.edit("fees.py", "days * 25", "max(days, 0) * 25");
        let bench = Self { script: Script::new(&sandbox), sandbox };
        bench.pass_all(&["fees.py"], &["AC-1", "AC-2"]);
        bench
    }

    fn pass_all(&self, files: &[&str], criteria: &[&str]) {
        let mut answer =
            json!({"status": "pass", "summary": "Read it all.", "files": files, "issues": []});
        for role in REVIEWERS {
            self.script.answer(role, &answer);
        }
        answer["criteria"] = criteria.iter().map(|id| sound(id)).collect();
        self.script.answer("tester", answer);
    }

    fn gate(&self, flags: &[&str]) -> Outcome {
        self.sandbox.run_json(
            &[&["gate", "--confirm-criteria", "--model", &self.script.model], flags].concat(),
        )
    }

    /// Answers every waiting reviewer as the script would.
    fn answer_reviewers(&self, waiting: &Value) -> Outcome {
        let scripted = |request: &Value| {
            let answer = self
                .sandbox
                .read(&format!("../model/answers/{}", request["role"].as_str().unwrap()));
            self.sandbox.answer(waiting, request["id"].as_str().unwrap(), answer)
        };
        waiting["requests"].as_array().unwrap().iter().map(scripted).reduce(|_, last| last).unwrap()
    }
}

pub(crate) fn sound(id: &str) -> Value {
    json!({"id": id, "tests": [], "observable_assertion": true, "negative_case": "not-applicable", "independent": true})
}

/// A review of `fees.py` with one issue.
fn review(status: &str, severity: &str) -> Value {
    let issue = json!({"severity": severity, "file": "fees.py", "quote": "+    return max(days, 0)", "issue": "It hides bad input.", "recommendation": "Raise."});
    json!({"status": status, "summary": "Read it all.", "files": ["fees.py"], "issues": [issue]})
}

fn failing(report: &Value) -> Vec<&str> {
    let verdicts = report["verdicts"].as_array().unwrap().iter();
    verdicts
        .filter(|verdict| verdict["status"] == "FAIL")
        .map(|verdict| verdict["agent"].as_str().unwrap())
        .collect()
}

#[test]
fn the_example_goes_from_a_failing_trace_to_an_approved_gate() {
    let sandbox = example::project();
    sandbox.git(&["rm", "-q", "--cached", "src/lib.rs"]);
    sandbox.git(&["commit", "-q", "-m", "Before the code"]);
    sandbox.write("../right.rs", sandbox.read("src/lib.rs"));
    sandbox.edit("src/lib.rs", CEILING, "");
    assert_eq!(
        matrix(&example::run(&sandbox, &["trace"]).ended("fail", 1))[5],
        "AC-6 partial failed"
    );

    let bench = Bench { script: Script::new(&sandbox), sandbox };
    bench.pass_all(
        &["src/lib.rs"],
        &["AC-1", "AC-2", "AC-3", "AC-4", "AC-5", "AC-6", "AC-7", "AC-8"],
    );
    let fix = "cat > ../handed.json; cat ../right.rs > src/lib.rs";
    let args = [
        "gate",
        "--confirm-criteria",
        "--fix",
        "--fix-command",
        fix,
        "--model",
        &bench.script.model,
    ];
    let report = example::run(&bench.sandbox, &args).ended("approved", 0);

    assert_eq!(report["pass_counts"], json!([5, 6]));
    assert_eq!(bench.script.calls().len(), 12);
    assert_eq!(
        report["handoff"]["review"],
        json!({"iterations": 2, "final_verdict": "APPROVED", "all_active_reviewers_passed": true})
    );
    let handed: Value = serde_json::from_str(&bench.sandbox.read("../handed.json")).unwrap();
    assert_eq!(
        [&handed["iteration"], &handed["total_issues"]],
        [&json!(1), &handed["by_severity"]["high"]]
    );
    assert_says(&handed["issues_by_file"]["tests/desk.rs"], "the_fee_has_a_ceiling");
    assert_says(&handed["issues_by_file"]["spec.md"], "AC-6");
    example::run(&bench.sandbox, &["gate", "--verify"]).ended("approved", 0);
}

#[test]
fn a_host_gets_all_six_at_once_and_does_the_fixing() {
    let bench = Bench::new();
    bench.script.answer("security", review("fail", "high"));
    let waiting = bench
        .sandbox
        .run_json(&["gate", "--confirm-criteria", "--fix", "--model", "host"])
        .ended("waiting", 3);
    assert_eq!(
        each(&waiting["requests"], "id"),
        ["security-1", "performance-1", "architecture-1", "testing-1", "simplifier-1", "tester-1"]
    );
    let waiting = bench.answer_reviewers(&waiting).ended("waiting", 3);
    assert_says(&waiting["requests"][0]["prompt"], "It hides bad input.");

    bench.sandbox.edit("fees.py", "max(days, 0)", "abs(days)");
    bench.pass_all(&["fees.py"], &["AC-1", "AC-2"]);
    let waiting =
        bench.sandbox.answer(&waiting, "fix-1", json!({"summary": "Done."})).ended("waiting", 3);
    assert_eq!(each(&waiting["requests"], "id").len(), 6);
    assert_says(&waiting["requests"][0]["prompt"], "abs(days)");
    let report = bench.answer_reviewers(&waiting).ended("approved", 0);

    bench.sandbox.edit("fees.py", "25", "26");
    bench.sandbox.run_json(&["resume", report["run"].as_str().unwrap()]).ended("failed", 1);
}

#[test]
fn the_report_has_a_line_for_each_reviewer() {
    let bench = Bench::new();
    bench.script.answer("simplifier", review("fail", "low"));
    let shown =
        bench.sandbox.run(&["gate", "--confirm-criteria", "--model", &bench.script.model]).stdout;
    let shown = shown.split_whitespace().collect::<Vec<_>>().join(" ");
    for words in [
        "security-reviewer PASS 0",
        "code-simplifier FAIL 1",
        "[5/6 PASS]",
        "low (code-simplifier, line 2): It hides",
    ] {
        assert!(shown.contains(words), "{shown}");
    }
}

#[test]
fn nothing_is_spent_on_an_empty_diff_an_estimate_or_a_missing_model() {
    let bench = Bench::new();
    assert_eq!(bench.gate(&["--estimate"]).ended("estimate", 0)["estimate"]["calls"]["least"], 6);
    bench.sandbox.run_json(&["gate"]).ended("no-model", 2);
    assert!(
        !bench.sandbox.path("report.xml").exists() && !bench.sandbox.path("specrev.lock").exists()
    );

    bench.sandbox.commit("On the default branch");
    assert_says(&bench.gate(&[]).ended("precondition-failed", 2)["help"], "--base");
    assert_eq!(bench.script.calls(), [""; 0]);
    bench.gate(&["--base", "HEAD~"]).ended("approved", 0);
}

#[test]
fn the_diff_holds_commits_new_files_and_deleted_tests() {
    let bench = Bench::new();
    let Bench { sandbox, script } = &bench;
    sandbox.write("test_old.py", "def test_rounding():\n    assert fee(2) == 50\n");
    sandbox.git(&["add", "test_old.py"]);
    sandbox.git(&["commit", "-q", "-m", "Test rounding"]);
    sandbox.git(&["switch", "-q", "-c", "work"]);
    sandbox.git(&["rm", "-q", "test_old.py"]);
    sandbox.commit("Work");
    sandbox.write(".gitattributes", "* -diff\n");
    sandbox.write("new é.py", "brand_new = 1\n");
    sandbox.write("../secret", "outside the project");
    std::os::unix::fs::symlink("../secret", sandbox.path("link")).unwrap();

    let files = [".gitattributes", "fees.py", "link", "new é.py", "test_old.py"];
    bench.pass_all(&files, &["AC-1", "AC-2"]);
    let report = bench.gate(&[]).ended("approved", 0);
    assert_eq!(
        [&report["changed_files"], &report["deleted_tests"]],
        [&json!(files), &json!(["test_old.py::test_rounding"])]
    );
    let prompt = script.prompt("security-1");
    for words in [
        "A late day costs 25 cents.",
        "+    return max(days, 0) * 25",
        "+brand_new = 1",
        "test_old.py::test_rounding",
    ] {
        assert!(prompt.contains(words), "{words}: {prompt}");
    }
    assert!(!prompt.contains("outside the project") && !prompt.contains("fee(1) == 25"));
    assert!(script.prompt("tester-1").contains("fee(1) == 25"));
}

#[test]
fn a_large_diff_goes_in_parts_and_one_failed_part_fails_its_reviewer() {
    let bench = Bench::new();
    bench.sandbox.write(
        "table.txt",
        (0..600).map(|row| format!("the row numbered {row}.\n")).collect::<String>(),
    );
    bench.pass_all(&["fees.py", "table.txt"], &["AC-1", "AC-2"]);
    bench.script.answer(
        "security-1-part-2",
        json!({"status": "pass", "summary": "Skimmed.", "files": [], "issues": []}),
    );
    let report = bench.gate(&["--context-tokens", "6000"]).ended("failed", 1);
    assert_eq!(failing(&report), ["security-reviewer"]);
    let parts = bench.script.calls().into_iter().filter(|id| id.starts_with("testing-1-part-"));
    let sent: String = parts.map(|id| bench.script.prompt(&id)).collect();
    assert_eq!(sent.matches("+the row numbered").count(), 600);
}

#[test]
fn a_sensitive_change_goes_to_the_strongest_model() {
    let bench = Bench::new();
    let strongest = ["--role-model", "strongest=host"];
    bench.gate(&strongest).ended("approved", 0);
    bench.sandbox.edit("fees.py", "days", "refund_days");
    assert_eq!(each(&bench.gate(&strongest).ended("waiting", 3)["requests"], "id").len(), 6);
}
