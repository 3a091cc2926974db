//! Reads a story's file, or a build spec of the newest layout.

use super::{layout, product};
use crate::spec::ItemKind;
use crate::spec::index::{Index, ItemKey, TASK, entries};
use crate::syntax::{Document, Heading, TextRange};
use crate::text::words::{self, List};
use crate::text::{self, path};

const CRITERION: &str = "AC";
const RECORDS: &[&str] = &[
    "dev agent",
    "qa results",
    "change log",
    "code review",
    "senior developer review",
    "review",
    "completion notes",
    "file list",
    "spec change log",
];

fn is_record(heading: &Heading) -> bool {
    heading.level <= 2 && text::starts_with_any(&text::label(&heading.title), RECORDS)
}

/// Whether a byte is in one of the sections that say how a story was built and reviewed.
pub(super) fn is_in_record(file: &Document, at: usize) -> bool {
    let over = file.block_from(at).into_iter().flat_map(|block| file.headings_over(block));
    layout::Role::of(file.path()).is_none_or(|role| role == layout::Role::Story)
        && over.into_iter().any(is_record)
}

pub(super) fn read(index: &mut Index<'_>) {
    let file = &index.documents[0];
    let titled = file
        .headings()
        .first()
        .and_then(|it| Some(it.title[product::story_number(file, it)?].to_owned()));
    let number = titled.or_else(|| layout::story_number(path::name(file.path())));
    let live = |heading: &&Heading| !is_in_record(file, heading.span.start);
    let is_tasks = |heading: &&Heading| {
        let title = text::label(&heading.title);
        words::list(List::Task).strip(&title).is_some()
            && text::dotted_number(title.rsplit(' ').next().unwrap_or_default()).is_none()
            && !title.contains(':')
            || title == "implementation tasks"
    };
    let tasks = file.headings().iter().filter(live).find(is_tasks);

    let is_criteria = |heading: &&Heading| {
        heading.level > 1
            && words::list(List::Criteria).strip(&text::label(&heading.title)).is_some()
    };
    let records = file
        .headings()
        .iter()
        .find(|it| is_record(it))
        .map_or(file.blocks.len(), |it| it.blocks.start);
    let section = file.headings().iter().filter(live).find(is_criteria);
    let blocks = section.map_or(0..records, |heading| heading.blocks.clone());
    index.read_definitions_in(0, blocks.clone());
    let mut criteria = index.read_criteria(0, blocks);
    for matrix in file.headings().iter().filter(|it| it.title.contains("Edge-Case Matrix")) {
        for row in entries(file, matrix.blocks.start + 1..matrix.blocks.end) {
            if file.blocks[row].is_row() && index.opened_by(0, row).is_none() {
                criteria.push(index.items.len());
                index.add(ItemKind::Criterion, 0, row, 0);
            }
        }
    }
    // People cite the number that they see, where that is not always `1.`.
    let written: Option<Vec<u32>> =
        criteria.iter().map(|&it| file.blocks[index.items[it].blocks.start].number()).collect();
    let numbers = written.filter(|numbers| numbers.is_sorted_by(|a, b| a < b));
    let has_written_ids = criteria.iter().any(|&item| index.items[item].key.is_some());
    for (position, &criterion) in criteria.iter().enumerate().filter(|_| !has_written_ids) {
        let own = numbers.as_ref().map_or(position + 1, |numbers| numbers[position] as usize);
        let item = &mut index.items[criterion];
        item.id =
            Some(number.as_ref().map_or(format!("AC{own}"), |story| format!("{story}/AC{own}")));
        item.key = Some(ItemKey::numbered(CRITERION, &own.to_string()));
    }
    if let Some(tasks) = tasks {
        read_tasks(index, tasks);
    }
}

fn read_tasks(index: &mut Index<'_>, section: &Heading) {
    let file = &index.documents[0];
    for at in section.blocks.clone().skip(1) {
        let block = &file.blocks[at];
        if block.checkbox().is_some() && index.opened_by(0, at).is_none() {
            let words = file.prose(block);
            let unlabelled = words::list(List::Task)
                .strip(words)
                .or_else(|| text::after_words(words, "subtask"));
            let rest = unlabelled.unwrap_or(words).trim_start();
            let start = words.len() - rest.len();
            let number = text::dotted_number(rest).filter(|it| {
                (unlabelled.is_some() || it.contains('.')) && !rest[it.len()..].starts_with('-')
            });
            match number {
                Some(number) => {
                    let range = start..start + number.len();
                    index.define(ItemKind::Task, (0, at), range, ItemKey::numbered(TASK, number));
                }
                None => {
                    index.add(ItemKind::Task, 0, at, 0);
                }
            }
        }
        for opening in text::occurrences(file.prose(block), "(AC") {
            read_citation(index, block.text.start + opening.start + 1..block.text.end);
        }
    }
}

/// Reads `AC: 1, #2`, `AC #1-#4`, `AC1, AC2` or `AC: all`, up to the first word that is none of it.
fn read_citation(index: &mut Index<'_>, within: TextRange) {
    const LONGEST_RANGE: u32 = 100;
    let prose = &index.documents[0].all_prose()[..within.end];
    let mut rest = &prose[within.start..];
    let mut range_start = None;
    loop {
        let labelled = rest.strip_prefix("ACs").or_else(|| rest.strip_prefix(CRITERION));
        rest = labelled
            .map_or(rest, |rest| rest.trim_start_matches([':', '-', ' ']))
            .trim_start_matches('#');
        let at = prose.len() - rest.len();
        if text::after_words(rest, "all").is_some() {
            let keys: Vec<_> = index
                .items
                .iter()
                .filter(|it| it.kind == ItemKind::Criterion)
                .filter_map(|it| it.key.clone())
                .collect();
            for key in keys {
                index.mention(0, at..at + "all".len(), key.number().to_owned(), key).is_implied =
                    true;
            }
            return;
        }
        let Some(number) = text::dotted_number(rest) else { return };
        let value = number.parse::<u32>().ok();
        for between in range_start
            .zip(value)
            .filter(|(low, high): &(u32, u32)| high.saturating_sub(*low) <= LONGEST_RANGE)
            .into_iter()
            .flat_map(|(low, high)| low..high)
            .skip(1)
        {
            let between = between.to_string();
            let key = ItemKey::numbered(CRITERION, &between);
            index.mention(0, at..at + number.len(), between, key).is_implied = true;
        }
        index.mention(
            0,
            at..at + number.len(),
            number.to_owned(),
            ItemKey::numbered(CRITERION, number),
        );
        rest = &rest[number.len()..];
        let ranged = rest.strip_prefix(['-', '–']);
        range_start = value.filter(|_| ranged.is_some());
        match ranged.or_else(|| rest.trim_start().strip_prefix([',', '、', '&'])) {
            Some(next) => rest = next.trim_start(),
            None => return,
        }
    }
}
