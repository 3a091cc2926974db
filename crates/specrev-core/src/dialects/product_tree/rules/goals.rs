//! The goals in the BRD.

use super::{ERROR, WARNING};
use crate::dialects::product_tree::{Kind, Yaml};
use crate::lint::{Context, Rule, Severity};

const SOUND: &str = artifact!("brd.md": "id: BRD", "goals:", "  - id: BRD-G1", "    status: draft", "    metrics: [loans-a-week]");

pub(super) const RULES: &[Rule] = &[
    Rule {
        name: "goal-without-metric",
        summary: "A goal with no metric",
        explanation: "Nobody can tell whether it was reached.",
        bad: artifact!("brd.md": "id: BRD", "goals:", "  - id: BRD-G1", "    status: draft"),
        good: SOUND,
        run: goal_without_metric,
        ..ERROR
    },
    Rule {
        name: "legacy-metric-key",
        summary: "A goal with `metric` for `metrics`",
        explanation: "The older key is no longer read.",
        bad: artifact!("brd.md": "id: BRD", "goals:", "  - id: BRD-G1", "    status: draft", "    metric: loans-a-week"),
        good: SOUND,
        run: legacy_metric_key,
        ..WARNING
    },
    Rule {
        name: "unknown-goal-key",
        summary: "A key that a goal does not have",
        explanation: "It is ignored. A goal has `id`, `title`, `metrics`, `status`, `owner` and `moscow`.",
        bad: artifact!("brd.md": "id: BRD", "goals:", "  - id: BRD-G1", "    state: draft", "    metrics: [loans-a-week]"),
        good: SOUND,
        run: unknown_goal_key,
        ..WARNING
    },
    Rule {
        name: "goal-without-status",
        summary: "A goal with no status",
        explanation: "Its PRDs cannot be compared with it. This is low, and high once the BRD's `schema_version` is 2 or more.",
        bad: artifact!("brd.md": "id: BRD", "goals:", "  - id: BRD-G1", "    metrics: [loans-a-week]"),
        good: SOUND,
        run: goal_without_status,
        ..ERROR
    },
];

fn goal_without_metric(context: &mut Context<'_>) {
    for goal in context.tree().of_kind(Kind::Goal) {
        if goal.fields.get("metrics").is_none_or(Yaml::is_empty)
            && goal.fields.get("metric").is_none()
        {
            context
                .at_key(goal, "metrics", format!("`{}` has no metric", goal.name()))
                .help("list at least one under `metrics`");
        }
    }
}

fn legacy_metric_key(context: &mut Context<'_>) {
    for goal in
        context.tree().of_kind(Kind::Goal).filter(|goal| goal.fields.get("metric").is_some())
    {
        context
            .at_key(goal, "metric", format!("`{}` uses the old key `metric`", goal.name()))
            .help("rename it `metrics`, and make it a list");
    }
}

fn unknown_goal_key(context: &mut Context<'_>) {
    const KNOWN: [&str; 8] =
        ["id", "title", "metrics", "status", "owner", "moscow", "metric", "<<"];
    for goal in context.tree().of_kind(Kind::Goal).filter(|goal| goal.body.is_none()) {
        for (key, _) in goal.fields.entries() {
            if let Some(name) = key.scalar().filter(|name| !KNOWN.contains(name)) {
                context
                    .at_value(goal, key, format!("a goal has no key `{name}`"))
                    .help("correct its spelling, or move what it says into the body");
            }
        }
    }
}

fn goal_without_status(context: &mut Context<'_>) {
    for goal in context
        .tree()
        .of_kind(Kind::Goal)
        .filter(|goal| goal.fields.get("status").is_none_or(Yaml::is_empty))
    {
        let schema =
            goal.file.fields().ok().and_then(|brd| brd.fields.word("schema_version")?.parse().ok());
        context
            .at_key(goal, "status", format!("`{}` has no status", goal.name()))
            .severity(if schema >= Some(2.0) { Severity::High } else { Severity::Low })
            .help("set `status` to `draft`, `review` or `approved`");
    }
}

#[cfg(test)]
mod tests {
    use crate::dialects::product_tree::rules::check;
    use crate::lint::Severity;

    #[test]
    fn the_old_key_replaces_the_error() {
        check(
            "goal-without-metric",
            artifact!("brd.md": "id: BRD", "goals: [{id: BRD-G1, metric: a}, {«id: BRD-G2»}, {id: BRD-G3, «metrics: []»}]"),
        );
    }

    #[test]
    fn a_missing_status_is_an_error_from_the_second_schema() {
        let severity = |text| check("goal-without-status", text)[0].severity;
        assert_eq!(
            severity(artifact!("brd.md": "id: BRD", "goals: [{«id: BRD-G1»}]")),
            Severity::Low
        );
        assert_eq!(
            severity(
                artifact!("brd.md": "id: BRD", "schema_version: 2", "goals: [{«id: BRD-G1»}]")
            ),
            Severity::High
        );
    }
}
