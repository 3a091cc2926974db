//! A WannaBuild project: three files under `.wannabuild/spec/`, and JSON records beside them.

mod records;
pub(crate) mod rules;
mod shape;

use crate::spec::index::{Index, ItemKey, TASK, number_after};
use crate::spec::{Grammar, ItemKind};
use crate::syntax::BlockKind;
use crate::text::path;
use crate::text::words::{self, List};

const FOLDER: &str = ".wannabuild";

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "wannabuild",
    claim: |file, _| {
        let top = path::parent(path::parent(file));
        (path::name(top) == FOLDER && path::name(path::parent(file)) == "spec")
            .then(|| top.to_owned())
    },
    is_folder: true,
    main_files: &["spec/requirements.md", "spec/design.md", "spec/tasks.md"],
    hidden_folders: &[FOLDER],
    is_by_product: |file| path::ancestors(file).any(|folder| path::name(folder) == FOLDER),
    is_active: |_, _| true,
    read,
    ..Grammar::BASE
};

fn read(index: &mut Index<'_>) {
    if let Some(tasks) = index.named("spec/tasks.md") {
        read_tasks(index, tasks);
    }
    index.read_definitions(0..index.documents.len());
    let only = (index.documents.len() == 1).then_some(0);
    if let Some(requirements) = index.named("spec/requirements.md").or(only) {
        index.read_criteria(requirements, 0..index.documents[requirements].blocks.len());
    }
    index.read_mentions();
}

/// `### Task 1: Title`, or failing those a bare numbered list.
fn read_tasks(index: &mut Index<'_>, document: usize) {
    let file = &index.documents[document];
    let before = index.items.len();
    for heading in file.headings() {
        if let Some(range) = number_after(words::list(List::Task), &heading.title) {
            let key = ItemKey::numbered(TASK, &heading.title[range.clone()]);
            index.define(ItemKind::Task, (document, heading.blocks.start), range, key);
        }
    }
    if index.items.len() == before {
        for (at, block) in file.blocks.iter().enumerate() {
            if block.parent.is_none() && (block.number().is_some() || block.checkbox().is_some()) {
                index.add(ItemKind::Task, document, at, 0);
            }
        }
        return;
    }
    for block in file.blocks.iter().filter(|block| block.kind != BlockKind::Heading) {
        let line = file.prose(block);
        if !line.starts_with("Dependencies") {
            continue;
        }
        for (at, word) in line.match_indices("Task ").chain(line.match_indices("Tasks ")) {
            index.read_numbers(document, block.text.start + at + word.len(), TASK);
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::parse;

    #[test]
    fn reads_criteria_and_both_kinds_of_task_list() {
        let requirements =
            "=== .wannabuild/spec/requirements.md\n## Acceptance Criteria\n- [ ] One\n- Two\n";
        for tasks in
            ["### Task 1: A\n1. step\n### Task 2: B\n- **Dependencies:** Task 1\n", "1. A\n2. B\n"]
        {
            let (spec, _) = parse(&format!("{requirements}=== .wannabuild/spec/tasks.md\n{tasks}"));
            assert_eq!((spec.path(), spec.dialect().name()), (".wannabuild", "wannabuild"));
            assert_eq!((spec.counts()["criteria"], spec.counts()["tasks"]), (2, 2));
            assert_eq!(spec.mentions().len(), usize::from(tasks.contains("Dependencies")));
        }
    }
}
