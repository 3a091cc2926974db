//! Reads a PRD, its epics and its architecture.

use std::ops::Range;

use super::layout::Role;
use crate::spec::ItemKind;
use crate::spec::index::{Index, ItemKey, entries};
use crate::syntax::{BlockKind, Document, Heading};
use crate::text;
use crate::text::words::{self, List};

/// Where the number stands in `Story 2.6a: Title`. A story that is struck out has none.
pub(super) fn story_number(file: &Document, heading: &Heading) -> Option<Range<usize>> {
    let title = &heading.title;
    let untagged =
        title.strip_prefix('[').and_then(|it| it.split_once(']')).map_or(&**title, |it| it.1);
    let rest = words::list(List::Story)
        .strip(untagged.trim_start_matches(|c: char| !c.is_alphabetic()))?
        .trim_start();
    let number = rest.split([' ', ':']).next()?.trim_end_matches('.');
    let start = title.len() - rest.len();
    let is_number = number.contains('.')
        && number.ends_with(char::is_alphanumeric)
        && number.contains(char::is_numeric);
    let is_struck = file.is_struck(file.blocks[heading.blocks.start].text.start + start);
    (is_number && !is_struck).then_some(start..start + number.len())
}

/// Whether a file lists stories under its title, as a file of epics does.
pub(super) fn has_stories(file: &Document) -> bool {
    Role::of(file.path()).is_none()
        && file.headings().iter().filter(|it| story_number(file, it).is_some()).count() > 1
}

pub(super) fn read(index: &mut Index<'_>) {
    let documents = 0..index.documents.len();
    index.read_definitions(documents.clone());
    for item in &mut index.items {
        if item.key.as_ref().is_some_and(|key| key.family() == "CAP") {
            item.kind = ItemKind::Requirement;
        }
    }
    for document in documents {
        if Role::of(index.documents[document].path()) != Some(Role::Architecture) {
            read_stories(index, document);
            read_consequences(index, document);
        }
    }
    index.read_mentions();
}

fn read_stories(index: &mut Index<'_>, document: usize) {
    let file = &index.documents[document];
    let mut done = 0;
    for heading in file.headings().iter().filter(|heading| heading.level > 1) {
        let Some(range) = story_number(file, heading).filter(|_| heading.blocks.start >= done)
        else {
            continue;
        };
        index.read_criteria(document, done..heading.blocks.start);
        done = heading.blocks.end;
        let mut criteria = index.read_criteria(document, heading.blocks.clone());
        if criteria.is_empty() {
            criteria = index.read_scenarios(document, heading.blocks.start + 1..done);
        }
        // An overview may have a heading for a story that is spelt out further on.
        if criteria.is_empty() && file.is_restating(heading.blocks.start) {
            continue;
        }
        let number = &heading.title[range.clone()];
        let key = ItemKey::named(&format!("story in {document}"), number);
        index.define(ItemKind::Story, (document, heading.blocks.start), range, key);
        for (position, criterion) in (1..).zip(criteria) {
            let item = &mut index.items[criterion];
            item.id = Some(format!("{number}/AC{position}"));
            item.key = None;
        }
    }
    index.read_criteria(document, done..file.blocks.len());
}

/// The newest templates give a requirement's criteria as its consequences, or as its `success`.
fn read_consequences(index: &mut Index<'_>, document: usize) {
    let file = &index.documents[document];
    for (at, block) in file.blocks.iter().enumerate() {
        let words = file.lower_of(block);
        let listed =
            if block.kind == BlockKind::Paragraph && words.ends_with("consequences (testable):") {
                let length = file.blocks[at + 1..]
                    .iter()
                    .take_while(|it| it.is_item() || it.parent.is_some())
                    .count();
                entries(file, at + 1..at + 1 + length)
            } else if text::after_words(words, "success:").is_some()
                && block.parent.is_some_and(|it| file.text(&file.blocks[it]).starts_with("CAP-"))
            {
                vec![at]
            } else {
                continue;
            };
        for block in listed {
            if index.opened_by(document, block).is_none() {
                index.add(ItemKind::Criterion, document, block, 0);
            }
        }
    }
}
