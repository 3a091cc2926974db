use foldhash::HashMap;

use crate::lint::{Context, Rule, history, paths};
use crate::spec::{Item, ItemKind, dependency};
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "parallel-conflict",
    summary: "Tasks marked `[P]` that cannot run at the same time",
    explanation: "`[P]` claims that neighbouring tasks touch different files and do not wait for each \
        other. Agents that believe it overwrite each other's work. Tasks that are done are left alone, \
        and in a feature that a later one has followed the finding is only a lead.",
    bad: "=== specs/001-holds/tasks.md\n- [ ] T001 [P] Add the record in src/hold.rs\n- [ ] T002 [P] Add expiry in src/hold.rs\n=== specs/001-holds/spec.md\n",
    good: "=== specs/001-holds/tasks.md\n- [ ] T001 [P] Add the record in src/hold.rs\n- [ ] T002 Add expiry in src/hold.rs\n=== specs/001-holds/spec.md\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let is_parallel = |task: &Item| task.statement.contains("[P]") && !task.is_done;
    let section = |task: &Item| spec.documents()[task.document].blocks[task.blocks.start].heading;
    let tasks: Vec<(usize, &Item)> = spec.of_kind(ItemKind::Task).collect();
    let is_current = !history::is_past_work(context);
    let mut group_of = HashMap::default();
    for (group, together) in tasks
        .chunk_by(|(_, a), (_, b)| is_parallel(a) && is_parallel(b) && section(a) == section(b))
        .enumerate()
    {
        if together.len() < 2 {
            continue;
        }
        let mut writers: HashMap<&str, (&Item, bool)> = HashMap::default();
        for &(index, task) in together {
            group_of.insert(index, group);
            let Some(file) = written_file(&task.statement) else { continue };
            let (first, is_reported) = writers.entry(file).or_insert((task, false));
            if first.span != task.span && !*is_reported {
                *is_reported = true;
                let related = context.item_location(first);
                let message = format!(
                    "this task and `{}` are both `[P]`, but both work on `{file}`",
                    first.id.as_deref().unwrap_or_default()
                );
                context
                    .report_item(task, message)
                    .help("drop `[P]` from the later ones, or split the file")
                    .related([related])
                    .proved_if(is_current);
            }
        }
    }
    for edge in spec.dependencies().iter().filter(|edge| {
        group_of.get(&edge.item).is_some_and(|group| group_of.get(&edge.needs) == Some(group))
    }) {
        let [name, other] = [edge.item, edge.needs].map(|item| dependency::name(spec, item));
        let message = format!("`{name}` is `[P]` beside `{other}`, but waits for it");
        context
            .report(edge.document, edge.span.clone(), message)
            .help(format!("drop `[P]` from `{name}`"))
            .proved_if(is_current);
    }
}

/// The first file that a task names, unless it only reads that one.
fn written_file(statement: &str) -> Option<&str> {
    let file = paths::named_in(statement).next()?;
    let before = statement[..statement.find(file)?].trim_end_matches([' ', '`']);
    text::ends_with_any(before, &[" in", " to", "Create", "Update", "Extend", "Edit"])
        .then_some(file)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn only_neighbours_run_together() {
        let tasks = "- [ ] T001 [P] A in src/a.rs\n- [ ] T002 [P] B per src/a.rs (depends on «T001»)\n- [ ] T003 C\n- [ ] T004 [P] D in src/a.rs (depends on T003)\n";
        check(&RULE, &format!("=== specs/001-a/tasks.md\n{tasks}=== specs/001-a/spec.md\n"));
    }
}
