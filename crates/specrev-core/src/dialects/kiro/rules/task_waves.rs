use foldhash::HashMap;
use serde_json::Value;

use crate::lint::{Context, Rule, Severity};
use crate::spec::dependency;
use crate::spec::index::{ItemKey, TASK};
use crate::syntax::BlockKind;
use crate::text::{Span, path};

pub(super) const RULE: Rule = Rule {
    name: "task-waves",
    severity: Severity::High,
    summary: "A task dependency graph that cannot be run",
    explanation: "Kiro runs the waves in order. The graph must be valid JSON, name only tasks that \
        exist, name each once, and put a task in a later wave than what it depends on. Tasks that \
        it leaves out are not reported.",
    bad: "=== .kiro/specs/holds/tasks.md\n- [ ] 1.1 Add the table\n\n```json\n{\"waves\": [{\"id\": 0, \"tasks\": [\"1.1\", \"1.2\"]}]}\n```\n",
    good: "=== .kiro/specs/holds/tasks.md\n- [ ] 1.1 Add the table\n\n```json\n{\"waves\": [{\"id\": 0, \"tasks\": [\"1.1\"]}]}\n```\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    for (index, file) in
        context.documents().filter(|(_, file)| path::name(file.path()) == "tasks.md")
    {
        for block in file.blocks.iter().filter(|block| block.kind == BlockKind::Code) {
            let fenced = &file.source().text()[block.span.clone()];
            let Some(key) = fenced.find("\"waves\"") else { continue };
            let json = fenced.trim_matches(['`', '~']).trim_start_matches(char::is_alphabetic);
            match serde_json::from_str::<Value>(json) {
                Ok(graph) => check_graph(context, index, block.span.clone(), &graph),
                Err(_) => {
                    let at = block.span.start + key;
                    let message = "the task graph is not valid JSON";
                    context
                        .report(index, at..at + "\"waves\"".len(), message)
                        .help("look for a missing bracket or a stray comma");
                }
            }
        }
    }
}

fn check_graph(context: &mut Context<'_>, index: usize, fence: Span, graph: &Value) {
    let spec = context.spec;
    let text = spec.documents()[index].source().text();
    let mut waves = HashMap::default();
    let mut from = fence.start;
    for (position, wave) in graph["waves"].as_array().into_iter().flatten().enumerate() {
        for task in wave.get("tasks").unwrap_or(wave).as_array().into_iter().flatten() {
            let typed = task.to_string();
            let span = text[from..fence.end]
                .find(&typed)
                .map_or(fence.clone(), |at| from + at..from + at + typed.len());
            from = if span == fence { from } else { span.end };
            let number = typed.trim_matches(['"', '*']);
            match spec.find(&ItemKey::numbered(TASK, number)) {
                None => {
                    let message = format!("the graph names task `{number}`, which is not defined");
                    context.report(index, span, message).help("name a task of the list");
                }
                Some(item) if waves.contains_key(&item) => {
                    let message = format!("task `{number}` is in the graph twice");
                    context.report(index, span, message).help("keep it in one wave");
                }
                Some(item) => {
                    waves.insert(item, (position, span));
                }
            }
        }
    }
    for edge in spec.dependencies() {
        if let (Some((wave, span)), Some((needed, _))) =
            (waves.get(&edge.item), waves.get(&edge.needs))
            && wave <= needed
        {
            let [name, other] = [edge.item, edge.needs].map(|item| dependency::name(spec, item));
            let related = context.location(edge.document, edge.span.clone());
            let message = format!("task `{name}` needs `{other}`, which is not in an earlier wave");
            context
                .report(index, span.clone(), message)
                .help(format!("move `{name}` to a later wave"))
                .severity(Severity::Medium)
                .related([related]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn checks_each_form_of_graph() {
        let graph = |json: &str| {
            check(
                &RULE,
                &format!(
                    "=== .kiro/specs/a/tasks.md\n- [ ] 1.1 A\n- [ ] 1.2 B\n  - _Depends: 1.1_\n\n```json\n{json}\n```\n"
                ),
            )
        };
        graph(r#"{"waves": [["1.1"], ["1.2", «"1.1"»]]}"#);
        graph(r#"{"waves": [{"wave": 1, "tasks": ["1.1", «"1.2"»]}]}"#);
        graph(r#"{«"waves"»: [["1.1"],]}"#);
    }
}
