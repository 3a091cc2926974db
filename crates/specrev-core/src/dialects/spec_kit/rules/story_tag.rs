use crate::lint::{Context, Rule, Severity};
use crate::spec::ItemKind;
use crate::spec::index::number_after;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "story-tag",
    severity: Severity::Low,
    summary: "A task tagged with one story in the phase of another",
    explanation: "Each story's phase is meant to be built and shipped by itself, so either the tag or \
        the task's place is wrong.",
    bad: "=== specs/001-holds/tasks.md\n## Phase 3: User Story 1\n- [ ] T001 [US2] Add the record\n=== specs/001-holds/spec.md\n",
    good: "=== specs/001-holds/tasks.md\n## Phase 3: User Story 1\n- [ ] T001 [US1] Add the record\n=== specs/001-holds/spec.md\n",
    yields_to: &["dangling-reference"],
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    for (_, task) in spec.of_kind(ItemKind::Task) {
        let file = &spec.documents()[task.document];
        let Some(story) = file
            .headings_over(&file.blocks[task.blocks.start])
            .find_map(|phase| story_of(&phase.title))
        else {
            continue;
        };
        let tags =
            task.statement.split_inclusive(']').map_while(|tag| tag.trim_start().strip_prefix('['));
        let tags: Vec<&str> = tags
            .flat_map(|tag| tag.split([',', '/', '+', ' ', ']']))
            .filter_map(|tag| tag.strip_prefix("US"))
            .collect();
        if !tags.is_empty()
            && !tags.contains(&story)
            && tags.iter().all(|tag| tag.parse::<u32>().is_ok())
        {
            let tag = format!("US{}", tags[0]);
            let head = spec.head(task);
            let at = head.start + file.source().text()[head.clone()].find(&tag).unwrap_or(0);
            let message = format!("this task is tagged `{tag}`, in the phase of story {story}");
            context
                .report(task.document, head, message)
                .about(at..at + tag.len())
                .help("correct the tag, or move the task");
        }
    }
}

/// The number in `Phase 3: User Story 1 - Title`, if the phase has just one story.
fn story_of(title: &str) -> Option<&str> {
    let title = title.split_once(':').map_or(title, |(_, rest)| rest);
    let number = number_after(words::list(List::Story), title)?;
    let rest = title[number.end..].split('(').next()?;
    (!rest.contains(|c: char| c.is_ascii_digit())).then(|| &title[number])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn an_undefined_id_hides_a_wrong_tag_only_if_it_is_that_tag() {
        let tasks = "## Phase 3: User Story 1\n«- [ ] T001 [US2] Lend, after T009»\n- [ ] T002 [US7] Renew\n";
        let spec = "### User Story 1 - Lend\nA\n### User Story 2 - Renew\nB\n";
        check(&RULE, &format!("=== specs/001-a/tasks.md\n{tasks}=== specs/001-a/spec.md\n{spec}"));
    }

    #[test]
    fn a_shared_task_or_phase_is_fine() {
        let tasks = "## Phase 3: User Story 1\n- [ ] T001 [P] [US2,US1] A\n- [ ] T002 B\n## Phase 4: User Story 2 and 3\n- [ ] T003 [US3] C\n";
        check(&RULE, &format!("=== specs/001-a/tasks.md\n{tasks}=== specs/001-a/spec.md\n"));
    }
}
