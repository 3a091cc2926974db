use crate::dialects::openspec;
use crate::lint::{Context, Rule};
use crate::spec::ItemKind;
use crate::text::{self, path};

pub(super) const RULE: Rule = Rule {
    name: "openspec-tasks",
    summary: "A task list that OpenSpec cannot track",
    explanation: "Progress is counted in checkboxes, so a list without any shows none. A task's number \
        starts with its group's. An archived change, which is checked only when named, has no task \
        left unticked.",
    bad: "=== openspec/changes/expiry/tasks.md\n## 1. Sweep\n- [ ] 2.1 Add the job\n",
    good: "=== openspec/changes/expiry/tasks.md\n## 1. Sweep\n- [ ] 1.1 Add the job\n",
    yields_to: &["duplicate-id"],
    overrides: &["numbering"],
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    for (index, file) in
        context.documents().filter(|(_, file)| path::name(file.path()) == "tasks.md")
    {
        let first_item = file.blocks.iter().find(|block| block.is_item());
        if let Some(item) = first_item
            && file.blocks.iter().all(|block| block.checkbox().is_none())
        {
            context
                .report(index, file.own_span(item), "the task list has no checkbox")
                .help("write each task as `- [ ] 1.1 Text`");
        }
    }
    let tasks = || spec.of_kind(ItemKind::Task).map(|(_, task)| task);
    for task in tasks() {
        let file = &spec.documents()[task.document];
        let group =
            file.headings_over(&file.blocks[task.blocks.start]).find(|heading| heading.level == 2);
        let group = group.and_then(|heading| {
            text::dotted_number(&heading.title)
                .filter(|number| heading.title[number.len()..].starts_with('.'))
        });
        let (Some(Ok(group)), Some(id)) = (group.map(str::parse::<u32>), &task.id) else {
            continue;
        };
        if id.split_once('.').is_some_and(|(own, _)| own.parse() != Ok(group)) {
            let message = format!("task `{id}` stands in group {group}");
            context.report_item(task, message).help("renumber it, or move it");
        }
    }
    let mut open = tasks().filter(|task| {
        openspec::is_archived(spec)
            && !task.is_done
            && spec.documents()[task.document].blocks[task.blocks.start].checkbox().is_some()
    });
    if let Some(first) = open.next() {
        let message = match open.count() {
            0 => "the change was archived with this task unticked".to_owned(),
            more => format!("the change was archived with this task and {more} more unticked"),
        };
        context
            .report_item(first, message)
            .help("tick what was done, and move the rest to a new change");
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn needs_checkboxes_and_ticks_before_archiving() {
        check(&RULE, "=== openspec/changes/c/tasks.md\n«- Draw»\n- Paint\n");
        check(
            &RULE,
            "=== openspec/changes/archive/2027-01-09-c/tasks.md\n* [X] 1.1 Draw\n«* [ ] 1.2 Paint»\n* [~] 1.3 Hang\n",
        );
    }
}
