//! A spec-kit feature: `spec.md`, `plan.md`, `tasks.md` and their companions in one folder.

pub(crate) mod rules;

use foldhash::HashMap;

use crate::spec::index::{Index, ItemKey, WrittenId, number_after};
use crate::spec::{Grammar, ItemKind, Project};
use crate::syntax::{Block, BlockKind, Document};
use crate::text::words::{self, List};
use crate::text::{self, path};

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "spec-kit",
    claim,
    is_folder: true,
    main_files: &["spec.md", "plan.md", "tasks.md"],
    principles: &[".specify/memory/constitution.md", "memory/constitution.md"],
    neighbours: |spec, _| vec![path::join(spec.path(), "contracts")],
    is_active,
    ids_have_gaps: true,
    read,
    ..Grammar::BASE
};

const STORY: &str = "US";

fn claim(file: &str, project: &dyn Project) -> Option<String> {
    let is_feature = |folder: &&str| {
        let has = |name| project.exists(&path::join(folder, name));
        let name = path::name(folder);
        let is_numbered = text::digits(name) >= 3 && name[text::digits(name)..].starts_with('-');
        let is_in_specs = path::name(path::parent(folder)) == "specs";
        has("spec.md")
            && (is_in_specs && is_numbered || has("plan.md") && has("tasks.md") || {
                let spec = project.source(&path::join(folder, "spec.md"));
                spec.is_some_and(|spec| spec.text().contains("# Feature Specification"))
            })
    };
    let mut folders = path::ancestors(file).take(3);
    let folder = folders.find(is_feature)?;
    // A `spec.md` at the top of a project does not make the whole project its feature.
    let is_own = GRAMMAR.main_files.contains(&file);
    (!folder.is_empty() || is_own).then(|| folder.to_owned())
}

fn is_active(spec: &str, project: &dyn Project) -> bool {
    path::ancestors(spec).any(|top| {
        let marker = project.source(&path::join(top, ".specify/feature.json"));
        let marker =
            marker.and_then(|file| serde_json::from_str::<serde_json::Value>(file.text()).ok());
        let folder = marker.as_ref().and_then(|marker| marker["feature_directory"].as_str());
        folder.is_some_and(|folder| path::name(folder.trim_end_matches('/')) == path::name(spec))
    })
}

fn read(index: &mut Index<'_>) {
    let spec = index.named("spec.md").or((index.documents.len() == 1).then_some(0));
    if let Some(spec) = spec {
        read_stories(index, spec);
    }
    let tasks = index.named("tasks.md");
    if let Some(tasks) = tasks {
        read_tasks(index, tasks);
    }
    let others = (0..index.documents.len()).filter(|&other| Some(other) != spec);
    index.read_definitions(spec.into_iter().chain(others));
    if let Some(spec) = spec {
        index.read_criteria(spec, 0..index.documents[spec].blocks.len());
    }
    if let Some(tasks) = tasks.filter(|&tasks| {
        !index.items.iter().any(|item| item.document == tasks && item.kind == ItemKind::Task)
    }) {
        index.read_numbered_tasks(tasks);
        index.read_unnumbered_tasks(tasks);
        index.read_task_file(tasks);
    }
    if index.items.iter().any(|item| item.kind == ItemKind::Story) {
        for document in 0..index.documents.len() {
            index.read_labelled(document, List::Story, STORY);
        }
    }
    index.read_mentions();
}

/// Where the number stands in `User Story 2` or `US2`.
fn story_number(title: &str) -> Option<std::ops::Range<usize>> {
    let short = || {
        WrittenId::read(title)
            .filter(|id| id.family() == STORY)
            .map(|id| id.prefix.len()..id.whole.len())
    };
    number_after(words::list(List::Story), title).or_else(short)
}

fn read_stories(index: &mut Index<'_>, document: usize) {
    let file = &index.documents[document];
    let stories =
        file.headings().iter().filter_map(|heading| Some((heading, story_number(&heading.title)?)));
    let mut level = None;
    // Stories are siblings. A heading elsewhere, such as "User Story 1 edge cases", only names one.
    for (heading, range) in stories {
        let first = *level.get_or_insert((heading.level, heading.parent));
        if (heading.level, heading.parent) != first {
            continue;
        }
        let number = &heading.title[range.clone()];
        let place = (document, heading.blocks.start);
        let story = index.items.len();
        index.define(ItemKind::Story, place, range, ItemKey::numbered(STORY, number)).id =
            Some(format!("US{number}"));
        let mut scenarios = index.read_criteria(document, heading.blocks.clone());
        if scenarios.is_empty() {
            // The label may be in any language; the numbered list under a story is its scenarios.
            for block in heading.blocks.clone() {
                if file.blocks[block].number().is_some() && file.blocks[block].parent.is_none() {
                    scenarios.push(index.items.len());
                    index.add(ItemKind::Criterion, document, block, 0);
                }
            }
        }
        if scenarios.is_empty() {
            scenarios =
                index.read_scenarios(document, heading.blocks.start + 1..heading.blocks.end);
        }
        index.items[story].needs_criteria = true;
        for (position, scenario) in (1..).zip(scenarios) {
            index.items[scenario].id = Some(format!("US{number}/AC{position}"));
            index.items[scenario].key =
                Some(ItemKey::part_of(&ItemKey::numbered(STORY, number), &position.to_string()));
        }
    }
}

/// A task has a checkbox or is a heading. Closing sections list tasks again without either.
fn read_tasks(index: &mut Index<'_>, document: usize) {
    let file = &index.documents[document];
    let task_at = |block: usize| {
        let prose = file.prose(&file.blocks[block]);
        let is_mark = |c: char| !c.is_alphanumeric() && c != '`';
        let rest = prose.trim_start_matches(is_mark);
        // A state may come first, as in `SKIP: T004` and `[DEFERRED] T005`.
        let after_state = || {
            let (state, rest) = rest.split_once([':', ']'])?;
            let is_state =
                state.len() <= 20 && state.chars().all(|c| c.is_alphabetic() || c == ' ');
            (is_state && !state.contains(char::is_lowercase))
                .then(|| rest.trim_start_matches(is_mark))
        };
        let rest = if WrittenId::read(rest).is_some() { rest } else { after_state()? };
        let id = WrittenId::read(rest).filter(|id| id.family() == "T")?;
        let is_range = rest[id.whole.len()..].starts_with(['-', '–', ',', '/']);
        (!is_range).then_some((prose.len() - rest.len(), id))
    };
    let boxed =
        |&block: &usize| file.blocks[block].checkbox().is_some() && task_at(block).is_some();
    let headed =
        |&block: &usize| file.blocks[block].kind == BlockKind::Heading && task_at(block).is_some();
    let boxed: Vec<_> = (0..file.blocks.len()).filter(boxed).collect();
    let headed: Vec<_> = (0..file.blocks.len()).filter(headed).collect();
    let mut firsts = HashMap::default();
    for block in if headed.len() > boxed.len() { headed } else { boxed } {
        if let Some((start, id)) = task_at(block) {
            let first = *firsts.entry(id.key()).or_insert(block);
            if !is_restated(file, first, block) {
                let range = start..start + id.whole.len();
                index.define(ItemKind::Task, (document, block), range, id.key());
            }
        }
    }
}

/// Whether a line with a task's ID only brings that task up again, in a note in another section.
fn is_restated(file: &Document, first: usize, again: usize) -> bool {
    let [one, other] = [first, again].map(|block| &file.blocks[block]);
    let is_bold = |block: &Block| file.bold_from(block.text.start).is_some();
    one.heading != other.heading
        && (is_bold(one) != is_bold(other) || file.is_restating(again) && !file.is_restating(first))
}
