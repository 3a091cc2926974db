use crate::lint::{Context, Rule, Severity};
use crate::spec::ItemKind;

pub(crate) const RULE: Rule = Rule {
    name: "unread-content",
    severity: Severity::High,
    summary: "A section of criteria, or a file of tasks, in which none can be read",
    explanation: "What was not read is not checked, traced or counted, so a pass would mean nothing. \
        `trace` and `gate` fail on it too. Criteria may be list items, table rows, paragraphs, or \
        scenarios in a fence. A picture, or a fence that holds anything else, is not read. Nor is \
        a Gherkin file that is not valid.",
    bad: "## Acceptance criteria\n\n![criteria](board.png)\n",
    good: "## Acceptance criteria\n\n- A held book is set aside.\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    for (index, file) in context.documents() {
        if let Some(fault) = &file.fault {
            let message = format!("{}, so nothing in the file is read", fault.reason);
            context.report(index, fault.span.clone(), message).help(
                "correct the line; a feature in another language starts with `# language: CODE`",
            );
        }
    }
    for unread in &context.spec.unread {
        let file = &context.spec.documents()[unread.document];
        let first_line = file.source().line_span(file.source().line_of(unread.content.start));
        let related = context.location(unread.document, first_line);
        let (things, place, help) = match unread.kind {
            ItemKind::Task => ("task", "file", "write each task as a checkbox: `- [ ] 1. Text`"),
            _ => (
                "criterion",
                "section",
                "write each criterion as a list item, or as Given, When and Then",
            ),
        };
        let cause =
            if file.is_fenced(unread.content.start) { ", which holds a block of code" } else { "" };
        let message = format!("no {things} can be read in this {place}{cause}");
        context.report(unread.document, unread.span.clone(), message).help(help).related([related]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn a_section_with_content_must_yield_a_criterion() {
        check(
            &RULE,
            "«## Acceptance criteria»\n```yaml\n- held: true\n```\n## Done when\n```sh\nmake\n```\n",
        );
        check(
            &RULE,
            "«**Acceptance criteria:**»\n\n```\nIt is held.\n```\n\n## Acceptance criteria\n## Next\n",
        );
        check(&RULE, "## Acceptance criteria\n> - It is held.\n");
    }

    #[test]
    fn a_task_file_with_content_must_yield_a_task() {
        check(&RULE, "=== .kiro/specs/a/tasks.md\n«# Tasks»\nFirst draw, and then paint.\n");
        check(&RULE, "=== specs/001-a/tasks.md\n«# Tasks»\nFirst draw.\n=== specs/001-a/spec.md\n");
        check(&RULE, "=== .kiro/specs/a/tasks.md\n# Tasks\n");
    }
}
