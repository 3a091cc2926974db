//! The records that WannaBuild keeps, and the shapes that its validator demands of them.

use std::sync::Arc;

use serde_json::Value;

use super::shape::Fault;
use super::shape::Shape::{self, AnyText, Count, Flag, List, Map, Object, OneOf, Text, Time, True};
use crate::lint::Context;
use crate::spec::Project;
use crate::text::{Source, path};

pub(super) const TESTER: &str = "wb-integration-tester";
pub(super) const REVIEWERS: [&str; 6] = [
    "wb-security-reviewer",
    "wb-performance-reviewer",
    "wb-architecture-reviewer",
    "wb-testing-reviewer",
    "wb-code-simplifier",
    TESTER,
];
pub(super) const PHASES: &[&str] =
    &["requirements", "design", "tasks", "implement", "review", "ship", "document"];

const STAGE: Shape =
    OneOf(&["discover", "research", "plan", "implement", "review", "qa", "summary"]);
const PHASE_STATUS: Shape = OneOf(&["pending", "in_progress", "complete", "blocked", "failed"]);
const WORKFLOW_STATUS: Shape = OneOf(&["in_progress", "complete", "blocked", "failed"]);
/// The histories allow fewer statuses than the fields whose past they record.
const PAST_PHASE_STATUS: Shape = OneOf(&["pending", "in_progress", "complete"]);
const PAST_STAGE_STATUS: Shape = OneOf(&["in_progress", "complete"]);

const STATE: Shape = Object(&[
    ("project", Text),
    ("current_phase", AnyText),
    ("phase_status", PHASE_STATUS),
    ("public_stage", STAGE),
    ("workflow_status", WORKFLOW_STATUS),
    ("control_mode", OneOf(&["guided", "autonomous"])),
    ("mode?", OneOf(&["standard"])),
    ("artifacts", Map(&Text)),
    ("started_at", Time),
    ("updated_at", Time),
    (
        "phase_history",
        List(&Object(&[("phase", Text), ("status", PAST_PHASE_STATUS), ("timestamp", Time)]), 0),
    ),
    (
        "public_stage_history",
        List(&Object(&[("stage", STAGE), ("status", PAST_STAGE_STATUS), ("timestamp", Time)]), 0),
    ),
]);

const ROUTING: Shape = OneOf(&[
    "full_set",
    "base_set",
    "impacted",
    "fallback",
    "fast_track_fallback",
    "ambiguous_impact",
]);
const ITERATION: Shape = Object(&[
    ("iteration", Count(1)),
    ("timestamp", Time),
    ("active_reviewers", List(&Text, 0)),
    ("verdicts", Map(&Object(&[]))),
    ("pass_count", Count(0)),
    ("fail_count", Count(0)),
    ("routing_reason?", ROUTING),
]);
const LOOP_STATE: Shape = Object(&[
    ("current_iteration", Count(0)),
    ("max_iterations", Count(0)),
    ("base_reviewer_count", Count(0)),
    ("status", OneOf(&["in_progress", "approved", "escalated", "blocked"])),
    ("iterations", List(&ITERATION, 0)),
    ("mode?", OneOf(&["standard"])),
]);

const CONFIG: Shape = Object(&[
    ("integration_test_command?", AnyText),
    ("max_review_iterations?", Count(1)),
    ("max_agent_runs_per_phase?", Count(1)),
    ("max_total_review_runs?", Count(1)),
    ("max_prompt_chars_per_reviewer?", Count(1000)),
    ("skip_phases?", List(&OneOf(PHASES), 0)),
    ("on_limit?", OneOf(&["pause-and-ask", "error", "strict-block"])),
]);

const WORKSPACE: Shape = Object(&[
    ("workspace_id", Text),
    ("source_repo", Text),
    ("source_branch", Text),
    ("workspace_path", Text),
    ("branch_name", Text),
    ("dirty_snapshot", Flag),
]);

const PLAN: Shape = Object(&[
    ("id", Text),
    ("title", Text),
    ("stance", Text),
    ("summary", Text),
    ("slices", List(&Text, 0)),
    ("impacted_surfaces", List(&Text, 0)),
    ("verification", List(&Text, 0)),
    ("critique_of_others", Text),
]);
const PLAN_OPTIONS: Shape = Object(&[
    ("goal", Text),
    ("recommended_id", Text),
    ("chosen_id?", Text),
    ("plans", List(&PLAN, 2)),
]);

const ISSUE: Shape = Object(&[
    ("severity", OneOf(&["critical", "high", "medium", "low"])),
    ("issue", Text),
    ("recommendation", Text),
    ("file?", AnyText),
    ("line?", Count(0)),
]);
/// In the loop state, the key above a verdict names its agent.
const VERDICT: Shape =
    Object(&[("status", OneOf(&["PASS", "FAIL"])), ("summary", Text), ("issues", List(&ISSUE, 0))]);
const EXECUTION: Shape = Object(&[
    ("total", Count(0)),
    ("passed", Count(0)),
    ("failed", Count(0)),
    ("errored", Count(0)),
    ("duration_ms", Count(0)),
]);
const COVERAGE: Shape =
    Object(&[("criterion", Text), ("status", OneOf(&["covered", "missing", "partial"]))]);
const TESTERS_VERDICT: Shape = Object(&[
    ("hard_gate", True),
    ("test_execution", EXECUTION),
    ("coverage_map", List(&COVERAGE, 1)),
]);

/// One JSON file.
pub(super) struct Record {
    /// Its path within `.wannabuild`.
    pub name: String,
    pub source: Source,
    pub value: Result<Value, serde_json::Error>,
    shape: Shape,
}

/// A reviewer's verdict, in a file of its own or in the loop state.
pub(super) struct Verdict<'a> {
    pub pointer: String,
    pub agent: &'a str,
    pub value: &'a Value,
}

/// The records beside the spec that is being checked, read once for all the rules.
pub(super) fn of(context: &Context<'_>) -> Arc<Vec<Record>> {
    context.memo.get("", || read(context.spec.path(), context.project))
}

fn read(top: &str, project: &dyn Project) -> Vec<Record> {
    let fixed = [
        ("state.json", STATE),
        ("loop-state.json", LOOP_STATE),
        ("config.json", CONFIG),
        ("workspace.json", WORKSPACE),
        ("outputs/plan/plan-options.json", PLAN_OPTIONS),
    ];
    let is_verdict = |name: &String| name.ends_with(".json") && !name.ends_with(".evidence.json");
    let verdicts = project.list(&path::join(top, "review")).into_iter().filter(is_verdict);
    let verdicts = verdicts.map(|name| (format!("review/{name}"), Object(&[("agent", Text)])));
    let record = |(name, shape): (String, Shape)| {
        let source = project.source(&path::join(top, &name))?;
        Some(Record { value: serde_json::from_str(source.text()), name, source, shape })
    };
    let fixed = fixed.into_iter().map(|(name, shape)| (name.to_owned(), shape));
    fixed.chain(verdicts).filter_map(record).collect()
}

/// A record's value, or null if it is missing or not JSON.
pub(super) fn value_of<'a>(records: &'a [Record], name: &str) -> &'a Value {
    let record = records.iter().find(|record| record.name == name);
    record.and_then(|record| record.value.as_ref().ok()).unwrap_or(&Value::Null)
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

impl Record {
    pub(super) fn verdicts(&self) -> Vec<Verdict<'_>> {
        let Ok(value) = &self.value else { return Vec::new() };
        if self.name.starts_with("review/") {
            let agent = value["agent"].as_str().unwrap_or_default();
            return vec![Verdict { pointer: String::new(), agent, value }];
        }
        if self.name != "loop-state.json" {
            return Vec::new();
        }
        let embedded = items(&value["iterations"]).flat_map(|(at, round)| {
            let verdicts = round["verdicts"].as_object().into_iter().flatten();
            verdicts.map(move |(agent, value)| Verdict {
                pointer: format!("/iterations/{at}/verdicts/{agent}"),
                agent,
                value,
            })
        });
        embedded.collect()
    }

    pub(super) fn faults(&self) -> Vec<Fault> {
        let mut faults = Vec::new();
        let Ok(value) = &self.value else { return faults };
        self.shape.check(value, "", &mut faults);
        for Verdict { pointer, agent, value } in
            self.verdicts().into_iter().filter(|v| v.value.is_object())
        {
            VERDICT.check(value, &pointer, &mut faults);
            if agent == TESTER {
                TESTERS_VERDICT.check(value, &pointer, &mut faults);
            }
        }
        for key in ["recommended_id", "chosen_id"] {
            if value["plans"].is_array()
                && value[key].is_string()
                && items(&value["plans"]).all(|(_, plan)| plan["id"] != value[key])
            {
                faults.push((format!("/{key}"), "must be the `id` of a plan".to_owned()));
            }
        }
        faults
    }
}
