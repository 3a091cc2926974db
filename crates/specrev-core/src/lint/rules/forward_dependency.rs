use foldhash::HashSet;

use crate::lint::{Context, Rule};
use crate::spec::{ItemKind, dependency};
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "forward-dependency",
    summary: "A task that is listed before one that it needs",
    explanation: "People and agents work a task list from the top, and will reach this task too \
        early. A task that is done, or that waits for its own subtasks, is left alone.",
    bad: "- [ ] T001 Add the query (depends on T002)\n- [ ] T002 Add the table\n",
    good: "- [ ] T001 Add the table\n- [ ] T002 Add the query (depends on T001)\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let all = context.spec.dependencies();
    let in_cycles: HashSet<usize> =
        dependency::cycles(spec.items().len(), all).into_iter().flatten().collect();
    let mut reported = HashSet::default();
    for (_, edge) in all.iter().enumerate().filter(|(index, _)| !in_cycles.contains(index)) {
        let task = &spec.items()[edge.item];
        let needed = &spec.items()[edge.needs];
        let is_later = task.document == needed.document
            && needed.span.start >= task.span.end
            && needed.parent != Some(edge.item);
        if task.kind == ItemKind::Task
            && is_later
            && !(task.is_done && needed.is_done)
            && reported.insert(edge.item)
        {
            let [name, other] = [edge.item, edge.needs].map(|item| dependency::name(spec, item));
            // In the body of a long task, "after Task 7" may only say what will happen then.
            let file = &spec.documents()[edge.document];
            let is_stated = edge.document != task.document
                || !task.span.contains(&edge.span.start)
                || spec.head(task).contains(&edge.span.start)
                || file.block_from(edge.span.start).is_some_and(|block| {
                    let label = |line| {
                        words::list(List::Depends)
                            .strip(&file.all_text()[line])
                            .is_some_and(|it| it.starts_with(':'))
                    };
                    file.lines(block).any(label)
                });
            let related = context.item_location(needed);
            let message = format!("`{name}` needs `{other}`, which comes after it");
            context
                .report(edge.document, edge.span.clone(), message)
                .help(format!("move `{other}` before `{name}`"))
                .related([related])
                .proved_if(is_stated);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn a_ring_or_a_subtask_is_not_a_forward_dependency() {
        check(&RULE, "- [ ] T001 A (depends on T002)\n- [ ] T002 B (depends on T001)\n");
        check(
            &RULE,
            "- [ ] 1. A\n  - _Depends: 1.1_\n- [ ] 1.1 B\n  - _Depends: «2»_\n- [ ] 2. C\n",
        );
        check(&RULE, "- [x] T001 A (depends on T002)\n- [x] T002 B\n");
    }
}
