//! A Kiro feature: `requirements.md` or `bugfix.md`, `design.md` and `tasks.md` in one folder.
//! spec-workflow lays its specs out in the same way.

pub(crate) mod rules;

use std::ops::Range;

use crate::spec::index::{Index, ItemKey, entries, number_after};
use crate::spec::{Grammar, ItemKind, Project};
use crate::syntax::{Block, BlockKind, Heading};
use crate::text::words::{self, List};
use crate::text::{self, path};

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "kiro",
    claim,
    is_folder: true,
    main_files: &["requirements.md", "bugfix.md", "design.md", "tasks.md"],
    principles: &[".kiro/steering", ".spec-workflow/steering"],
    hidden_folders: &[".kiro", ".spec-workflow"],
    is_by_product: |file| file.split('/').any(|part| GRAMMAR.hidden_folders.contains(&part)),
    is_installed: |file| {
        text::contains_any(
            file,
            &[".kiro/settings/", ".spec-workflow/approvals/", ".spec-workflow/user-templates/"],
        )
    },
    read,
    ..Grammar::BASE
};

/// Requirements and their criteria share one family: `2` and `2.1`.
const REQUIREMENT: &str = "requirement";
const PROPERTY: &str = "property";

fn claim(file: &str, project: &dyn Project) -> Option<String> {
    let folder = path::parent(file);
    let has = |name| project.exists(&path::join(folder, name));
    let is_in_place = path::ancestors(folder)
        .any(|above| text::ends_with_any(above, &[".kiro/specs", ".spec-workflow/specs"]));
    // Fix notes and summaries pile up beside the three files; they are no part of the spec.
    let is_member = GRAMMAR.main_files.contains(&path::name(file));
    let has_shape =
        || has(".config.kiro") || has("requirements.md") && has("tasks.md") && has("design.md");
    (is_member && (is_in_place || has_shape())).then(|| folder.to_owned())
}

fn read(index: &mut Index<'_>) {
    for document in 0..index.documents.len() {
        match index.name_of(document) {
            "bugfix.md" => {
                let blocks = 0..index.documents[document].blocks.len();
                read_numbered_lines(index, document, blocks, None);
            }
            "design.md" => read_properties(index, document),
            "tasks.md" => {
                index.read_numbered_tasks(document);
            }
            _ => read_requirements(index, document),
        }
    }
    for document in 0..index.documents.len() {
        read_citations(index, document);
    }
    index.read_definitions(0..index.documents.len());
    if let Some(document) = index.named("tasks.md") {
        index.read_task_file(document);
    }
    if let Some(document) = index.named("requirements.md") {
        index.read_criteria(document, 0..index.documents[document].blocks.len());
    }
    index.read_mentions();
}

fn read_requirements(index: &mut Index<'_>, document: usize) {
    let file = &index.documents[document];
    let named = |heading: &Heading| number_after(words::list(List::Requirement), &heading.title);
    let has_named = file.headings().iter().any(|heading| named(heading).is_some());
    for (position, heading) in file.headings().iter().enumerate() {
        // Some write `### 2. Hold expiry`, and only the criteria show that it is a requirement.
        let bare = || {
            let has_criteria = file
                .children(position)
                .any(|(_, child)| words::list(List::Criteria).has(&text::label(&child.title)));
            let number = text::dotted_number(&heading.title)?;
            has_criteria.then_some(0..number.len())
        };
        let Some(range) = (if has_named { named(heading) } else { bare() }) else { continue };
        let number = &heading.title[range.clone()];
        let requirement = index.items.len();
        let key = ItemKey::numbered(REQUIREMENT, number);
        index.define(ItemKind::Requirement, (document, heading.blocks.start), range, key);
        if file.children(position).any(|(_, child)| named(child).is_some())
            || read_numbered_lines(index, document, heading.blocks.clone(), Some(number))
        {
            continue;
        }
        // Some put the heading of the criteria on the requirement's own level.
        let beside = file.headings().get(position + 1).filter(|next| {
            next.level == heading.level
                && words::list(List::Criteria).has(&text::label(&next.title))
        });
        let end = beside.unwrap_or(heading).blocks.end;
        let item = &mut index.items[requirement];
        (item.blocks.end, item.span.end) = (end, item.span.end.max(file.blocks[end - 1].span.end));
        let mut criteria = index.read_criteria(document, heading.blocks.start..end);
        if criteria.is_empty() {
            let listed = entries(file, heading.blocks.start + 1..heading.blocks.end).into_iter();
            let is_criterion = |&block: &usize| {
                let block = &file.blocks[block];
                block.number().is_some()
                    || !matches!(block.kind, BlockKind::Paragraph)
                        && text::has_word(file.lower_of(block), "shall")
            };
            for block in listed.filter(is_criterion) {
                criteria.push(index.items.len());
                index.add(ItemKind::Criterion, document, block, 0);
            }
        }
        if criteria.is_empty() {
            criteria = index.read_scenarios(document, heading.blocks.start + 1..heading.blocks.end);
        }
        index.items[requirement].needs_criteria = true;
        // People cite the number that they see in the source, where that is not always `1.`.
        let written: Option<Vec<u32>> = criteria
            .iter()
            .map(|&item| file.blocks[index.items[item].blocks.start].number())
            .collect();
        let numbers = written
            .filter(|numbers| numbers.is_sorted_by(|a, b| a < b))
            .unwrap_or_else(|| (1..).take(criteria.len()).collect());
        for (position, criterion) in numbers.into_iter().zip(criteria) {
            let id = format!("{number}.{position}");
            let item = &mut index.items[criterion];
            if item.key.is_none() {
                item.key = Some(ItemKey::numbered(REQUIREMENT, &id));
                item.id = Some(id);
            }
        }
    }
}

/// Reads statements that start a line with their own number, and says whether there were any.
/// Without a `requirement` this is a bugfix, whose section 1 describes the bug and obliges nothing.
fn read_numbered_lines(
    index: &mut Index<'_>,
    document: usize,
    blocks: Range<usize>,
    requirement: Option<&str>,
) -> bool {
    let file = &index.documents[document];
    let before = index.items.len();
    for block in file.blocks[blocks]
        .iter()
        .filter(|block| block.kind == BlockKind::Paragraph || block.is_item())
    {
        let numbered = file.lines(block).filter_map(|line| {
            let number = text::dotted_number(&file.all_prose()[line.clone()])?;
            let words = file.all_prose()[line.start + number.len()..block.text.end].trim_start();
            let is_own = number
                .rsplit_once('.')
                .is_some_and(|(stem, _)| requirement.is_none_or(|own| own == stem));
            (is_own && !words.starts_with(char::is_lowercase)).then_some((line.start, number))
        });
        let starts: Vec<_> = numbered.collect();
        for (position, &(start, number)) in starts.iter().enumerate() {
            let end = starts.get(position + 1).map_or(block.text.end, |next| next.0);
            let kind = if requirement.is_none() && number.starts_with("1.") {
                ItemKind::Other
            } else {
                ItemKind::Criterion
            };
            let key = ItemKey::numbered(REQUIREMENT, number);
            index.define_lines(kind, document, start..end, (number, key));
        }
    }
    index.items.len() > before
}

fn read_properties(index: &mut Index<'_>, document: usize) {
    let file = &index.documents[document];
    let property = words::list(List::Property);
    let place = |block: &Block| {
        let section = file.headings_over(block).find(|over| over.level <= 2);
        (block.kind, section.map(|section| section.span.start))
    };
    let mut shape = None;
    for (at, block) in file.blocks.iter().enumerate() {
        let title = file.prose(block);
        if matches!(block.kind, BlockKind::Heading | BlockKind::Paragraph)
            && let Some(range) = number_after(property, title)
            && title[range.end..].starts_with(':')
        {
            // A test plan lists the properties again, in another section or shape.
            let first = *shape.get_or_insert(place(block));
            if place(block) != first {
                continue;
            }
            let id = format!("Property {}", &title[range.clone()]);
            let key = ItemKey::numbered(PROPERTY, &title[range.clone()]);
            index.define(ItemKind::Property, (document, at), range, key).id = Some(id);
        }
    }
}

/// Task and criterion numbers look alike, so only a label makes a number a citation.
fn read_citations(index: &mut Index<'_>, document: usize) {
    let file = &index.documents[document];
    let prose = file.all_prose();
    let lower = file.lower();
    let requirement = words::list(List::Requirement);
    index.read_labelled(document, List::Requirement, REQUIREMENT);
    // In a traceability table the label is the column's heading.
    for (at, block) in file.blocks.iter().enumerate() {
        let BlockKind::Row { header } = block.kind else { continue };
        if header == at {
            continue;
        }
        let cells = file.cells(&file.blocks[header]).zip(file.cells(block));
        for (_, cell) in cells.filter(|(title, _)| requirement.has(&lower[title.clone()])) {
            if text::dotted_number(&prose[cell.clone()]).is_some_and(|number| number.contains('.'))
            {
                index.read_numbers(document, cell.start, REQUIREMENT);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, counts};

    #[test]
    fn the_heading_of_the_criteria_may_be_on_the_requirements_level() {
        let text = "=== .kiro/specs/a/requirements.md\n#### Requirement 1: Lend\nA story.\n\
            #### Acceptance Criteria\n1. WHEN asked THE desk SHALL lend\n";
        assert_eq!(counts(text), "kiro: 1 criteria, 1 requirements");
        check(crate::Rule::named("missing-criteria").unwrap(), text);
    }
}
