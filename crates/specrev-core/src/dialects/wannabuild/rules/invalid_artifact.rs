use crate::dialects::wannabuild::records::{self, Record};
use crate::dialects::wannabuild::shape;
use crate::lint::{Context, Rule, Severity};
use crate::text::path;

pub(super) const RULE: Rule = Rule {
    name: "invalid-artifact",
    severity: Severity::High,
    summary: "A WannaBuild state file, verdict or checkpoint that is missing or off its shape",
    explanation: "WannaBuild's gates fail closed on a record that they cannot read. This checks \
        `state.json`, `loop-state.json`, `config.json`, `workspace.json`, the plan options, every \
        verdict, and the labels of checkpoints and advisor reports. Unknown keys are left alone.",
    bad: "=== .wannabuild/spec/requirements.md\n# Loans\n=== .wannabuild/state.json\n{\"project\": \"loans\"}\n",
    good: concat!(
        "=== .wannabuild/spec/requirements.md\n# Loans\n=== .wannabuild/state.json\n",
        r#"{"project": "loans", "current_phase": "design", "phase_status": "pending",
 "public_stage": "plan", "workflow_status": "in_progress", "control_mode": "guided",
 "started_at": "2026-01-31T09:00:00Z", "updated_at": "2026-01-31T09:00:00Z",
 "artifacts": {}, "phase_history": [], "public_stage_history": []}
"#
    ),
    run,
    ..super::BASE
};

const CHECKPOINT_LABELS: [&str; 6] =
    ["Task:", "Step:", "Changed Files:", "Verify:", "Result:", "Next:"];
const CHECKPOINT_LINES: usize = 40;
const ADVISOR_LABELS: [&str; 9] = [
    "# Advisor Escalation",
    "Phase:",
    "Trigger:",
    "Question:",
    "Context Provided:",
    "Recommendation:",
    "Stop Signal:",
    "Decision Impact:",
    "Record In Decisions:",
];

fn run(context: &mut Context<'_>) {
    let top = context.spec.path();
    let records = records::of(context);
    if let Some((_, first)) = context.documents().next()
        && records.iter().all(|record| record.name != "state.json")
    {
        let message = format!("`{}` is missing", path::join(top, "state.json"));
        context
            .report(0, first.source().line_span(1), message)
            .help("restore it; `specrev gate` rebuilds one from the files that are there");
    }
    for record in records.iter() {
        check_record(context, record);
    }

    let has_label = |text: &str, label: &str| {
        text.lines().take(CHECKPOINT_LINES).any(|l| l.trim_start().starts_with(label))
    };
    let help = format!(
        "start a line with each label, without bullet or bold, in the first {CHECKPOINT_LINES} lines"
    );
    check_labels(context, "checkpoints", "task-", &CHECKPOINT_LABELS, has_label, &help);
    let has_label = |text: &str, label: &str| text.contains(label);
    check_labels(context, "outputs/advisor", "", &ADVISOR_LABELS, has_label, "add them");
}

fn check_record(context: &mut Context<'_>, record: &Record) {
    let Record { name, source, .. } = record;
    if let Err(error) = &record.value {
        let line =
            source.line_span(error.line().min(source.line_of(source.text().trim_end().len())));
        context
            .report_in(source, line, format!("`{name}` is not JSON: {error}"))
            .help("correct it, or restore it from git");
    }
    for (pointer, complaint) in record.faults() {
        let subject = pointer
            .strip_prefix('/')
            .map_or_else(|| name.clone(), |inside| inside.replace('/', "."));
        let message = format!("`{subject}` {complaint}");
        context
            .report_in(source, shape::locate(source.text(), &pointer), message)
            .help("correct it: WannaBuild's validator rejects the file as it is");
    }
}

fn check_labels(
    context: &mut Context<'_>,
    folder: &str,
    prefix: &str,
    labels: &[&str],
    has_label: impl Fn(&str, &str) -> bool,
    help: &str,
) {
    let folder = path::join(context.spec.path(), folder);
    let names = context.project.list(&folder);
    for name in names.iter().filter(|name| name.starts_with(prefix) && path::is_markdown(name)) {
        let Some(source) = context.project.source(&path::join(&folder, name)) else { continue };
        let missing: Vec<_> =
            labels.iter().copied().filter(|label| !has_label(source.text(), label)).collect();
        if !missing.is_empty() {
            let message = format!("`{name}` lacks `{}`", missing.join("`, `"));
            context.report_in(&source, source.line_span(1), message).help(help);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::RULE;
    use crate::testing::check;

    fn with(name: &str, text: &str) -> Vec<String> {
        let found = check(&RULE, &format!("{}=== .wannabuild/{name}\n{text}\n", RULE.good));
        found.into_iter().map(|finding| finding.message).collect()
    }

    #[test]
    fn points_at_the_value_that_is_off() {
        let verdict = r#"{"agent": "a", "summary": "Read é.", "status": «"pass"», "extra": [1, {"line": 2}],
            "issues": [{"severity": "low", "issue": "x", "recommendation": "y", "line": «null»}]}"#;
        let expected = [
            "`status` must be one of `PASS`, `FAIL`",
            "`issues.0.line` must be a whole number of at least 0",
        ];
        assert_eq!(with("review/a-iter-1.json", verdict), expected);
        with("review/a-iter-1.evidence.json", "{}");
        with("config.json", r#"{"max_review_iterations": «0», "review_rerun_policy": "any"}"#);
        with("config.json", "«{\"on_limit\":»");
    }

    #[test]
    fn the_tester_owes_its_counts_in_the_loop_state_too() {
        let state = r#"{"current_iteration": 1, "max_iterations": 3, "base_reviewer_count": 6, "status": "blocked",
            "iterations": [{"iteration": 1, "timestamp": "2026-01-31T09:00:00Z", "active_reviewers": [],
            "pass_count": 0, "fail_count": 1, "verdicts": {"wb-integration-tester": {"status": "FAIL", "summary": "s",
            "issues": [], "hard_gate": true, "coverage_map": [{"criterion": "c", "status": «"MISSING"»}],
            "test_execution": «{"total": 1, "passed": 1, "failed": 0, "duration_ms": 5}»}}}]}"#;
        assert!(with("loop-state.json", state)[1].ends_with("lacks `errored`"));
    }

    #[test]
    fn a_checkpoint_needs_its_plain_labels() {
        let checkpoint =
            "«Task: 1»\n  Step: 1\nChanged Files: a\n- Verify: b\n**Result:** c\nNext: d";
        assert_eq!(
            with("checkpoints/task-1-step-1.md", checkpoint),
            ["`task-1-step-1.md` lacks `Verify:`, `Result:`"]
        );
    }

    #[test]
    fn the_state_is_required() {
        check(&RULE, "=== .wannabuild/spec/requirements.md\n«# Loans»\n");
    }
}
