use foldhash::{HashMap, HashSet};

use crate::lint::{Context, Rule, history, paths};
use crate::spec::{Item, ItemKind};
use crate::text::words::{self, List};
use crate::text::{self, path};

pub(super) const RULE: Rule = Rule {
    name: "done-task-missing-file",
    summary: "A ticked task that creates a file which does not exist",
    explanation: "The tick claims work that is not there. A file of that name elsewhere in the project \
        will do, since files move, unless another task names that one. Where the tasks name several \
        files and none exists, the code is taken to live in another repository. In a spec that a \
        later one has followed, the finding is only a lead.",
    bad: "- [x] T001 Create src/hold.rs\n",
    good: "=== tasks.md\n- [x] T001 Create src/hold.rs\n=== src/hold.rs\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    const CODE_ELSEWHERE: usize = 3;
    let spec = context.spec;
    let tasks = || spec.of_kind(ItemKind::Task).map(|(_, task)| task);
    let created: Vec<_> = tasks()
        .filter(|task| task.is_done)
        .filter_map(|task| Some((task, created_file(&task.statement)?)))
        .collect();
    let is_undoing = |statement: &&String| {
        let lower = text::lower(statement);
        text::has_any_word(&lower, &["remove", "delete", "rename", "move"])
    };
    let exists = |task: &Item, file: &str| {
        let is_anothers = |found: &str| {
            !path::ends_with(found, file)
                && created.iter().any(|(_, other)| path::ends_with(found, other))
        };
        paths::exists_near(context.project, &spec.documents()[task.document], file)
            || context.project.named(path::name(file)).iter().any(|found| !is_anothers(found))
            || context.project.is_ignored(file)
            // A module may have grown into a folder.
            || file.rsplit_once('.').is_some_and(|(stem, _)| context.project.exists(stem))
    };
    let missing: Vec<_> = created.iter().filter(|(task, file)| !exists(task, file)).collect();
    if missing.is_empty() {
        return;
    }
    let named = tasks()
        .filter(|task| task.is_done)
        .flat_map(|task| paths::named_in(&task.statement).map(move |file| (file, task)));
    let code: HashMap<&str, &Item> = named.filter(|(file, _)| !path::is_markdown(file)).collect();
    if code.len() >= CODE_ELSEWHERE && !code.iter().any(|(file, task)| exists(task, file)) {
        return;
    }
    let undoing = tasks().map(|task| &task.statement).filter(is_undoing);
    let undone: HashSet<&str> = undoing.flat_map(|statement| paths::named_in(statement)).collect();
    let is_current = !history::is_past_work(context);
    let mut reported = HashSet::default();
    for (task, file) in missing {
        if undone.contains(file) || !reported.insert(*file) {
            continue;
        }
        let message = format!("this task is ticked, but `{file}` does not exist");
        context
            .report_item(task, message)
            .help("untick it, or correct the path")
            .proved_if(is_current);
    }
}

/// A task's words after tags such as `[P]` and `[US1]`.
pub(super) fn after_tags(statement: &str) -> &str {
    let mut rest = statement.trim_start_matches("(P)").trim_start();
    while let Some((_, after)) = rest.strip_prefix('[').and_then(|tag| tag.split_once(']')) {
        rest = after.trim_start();
    }
    rest
}

/// The file in "Create src/a.rs" or "Add the record in src/a.rs".
fn created_file(statement: &str) -> Option<&str> {
    let rest = words::list(List::Create).strip(after_tags(statement))?;
    let file = paths::named_in(rest)
        .next()
        .filter(|file| file.contains('/') && !file.starts_with(['/', '~']))?;
    let before = rest[..rest.find(file)?].trim_end_matches([' ', '`']);
    let is_place = text::ends_with_any(before, &[" in", " at", " file", " new", " en", " em"]);
    (before.is_empty() || is_place && !before.contains(['(', ';'])).then_some(file)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{check, check_proved};

    #[test]
    fn another_tasks_file_will_not_do_and_past_work_is_only_a_lead() {
        let tasks = "«- [x] T001 Create a/x.rs»\n- [x] T002 Create b/x.rs\n- [x] T003 Create b/__init__.py\n";
        let project = format!(
            "=== specs/001-a/tasks.md\n{tasks}=== specs/001-a/spec.md\n=== b/x.rs\n=== b/__init__.py\n"
        );
        check_proved(&RULE, &project);
        check_proved(
            &RULE,
            &format!("{}=== specs/002-b/spec.md\n", project.replace(['«', '»'], "")),
        );
    }

    #[test]
    fn only_a_ticked_task_that_makes_a_file_counts() {
        let tasks = "«- [x] T001 [P] [US1] Add the record in `src/a.rs`»\n- [ ] T002 Create src/b.rs\n- [x] T003 Create src/c.rs\n\
            - [x] T004 Add a test like src/d.rs\n- [x] T005 Create src/e.rs\n- [x] T006 Delete src/e.rs\n";
        check(&RULE, &format!("=== tasks.md\n{tasks}=== lib/c.rs\n"));
        check(
            &RULE,
            "- [x] T001 Create src/a.rs\n- [x] T002 Create src/b.rs\n- [x] T003 Create src/c.rs\n",
        );
    }
}
