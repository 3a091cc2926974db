//! Finds the acceptance criteria that stand under a heading or label which announces them.

use std::ops::Range;

use super::Index;
use crate::spec::ItemKind;
use crate::syntax::{BlockKind, Document};
use crate::text;
use crate::text::words::{self, List, Words};

impl Index<'_> {
    /// Marks or adds the criteria among `blocks`, and returns their items in order.
    pub(crate) fn read_criteria(&mut self, document: usize, blocks: Range<usize>) -> Vec<usize> {
        let file = &self.documents[document];
        let announcing = words::list(List::Criteria);
        let mut found = Vec::new();
        let mut at = blocks.start;
        while at < blocks.end {
            let Some(range) = announced(file, at, announcing) else {
                at += 1;
                continue;
            };
            for block in entries(file, range.clone()) {
                let item = match self.opened_by(document, block) {
                    Some(item) => item,
                    None => {
                        self.add(ItemKind::Criterion, document, block, 0);
                        self.items.len() - 1
                    }
                };
                if self.items[item].kind == ItemKind::Other {
                    self.items[item].kind = ItemKind::Criterion;
                }
                if self.items[item].kind == ItemKind::Criterion {
                    found.push(item);
                }
            }
            at = range.end.max(at + 1);
        }
        found
    }
}

/// The blocks that the block at `index` announces as criteria.
fn announced(file: &Document, index: usize, announcing: Words) -> Option<Range<usize>> {
    const LONGEST_LABEL: usize = 60;
    let block = &file.blocks[index];
    let names_criteria = |label: &str| {
        let label = text::label(label);
        announcing.has(&label)
            || announcing.find_in(&label).into_iter().any(|name| &label[name] != "acceptance")
    };
    let last_line = file.all_prose()[file.lines(block).last()?].trim_end();
    if block.is_quoted || block.is_row() || last_line.len() > LONGEST_LABEL {
        return None;
    }
    if block.kind == BlockKind::Heading {
        let is_title = block.heading == Some(0) && file.headings()[0].level == 1;
        let is_match = if is_title {
            announcing.has(&text::label(last_line))
        } else {
            names_criteria(last_line)
        };
        return is_match.then(|| index + 1..file.extent(index).end);
    }
    announcing.strip(last_line.trim_start_matches(|c: char| !c.is_alphabetic()))?;
    if !announcing.has(&text::label(last_line)) {
        return None;
    }
    if block.is_item() {
        return Some(index + 1..file.extent(index).end);
    }
    let rest = file.blocks[index + 1..].iter();
    let listed =
        rest.take_while(|next| next.is_row() || next.is_item() || next.parent > block.parent);
    let listed = listed.take_while(|next| next.parent >= block.parent);
    Some(index + 1..index + 1 + listed.count())
}

/// The outermost list items, table rows and scenario headings; failing those, the paragraphs.
pub(crate) fn entries(file: &Document, blocks: Range<usize>) -> Vec<usize> {
    let mut found = Vec::new();
    let mut at = blocks.start;
    while at < blocks.end {
        let block = &file.blocks[at];
        let is_entry = match block.kind {
            BlockKind::Item { .. } => !block.is_quoted,
            BlockKind::Row { header } => header != at,
            BlockKind::Heading => {
                let title = file.text(block);
                words::list(List::Scenario).strip(title).is_some()
                    || super::WrittenId::read(title).is_some_and(|id| id.family() == "AC")
            }
            _ => false,
        };
        if is_entry {
            found.push(at);
        }
        at = if is_entry { file.extent(at).end } else { at + 1 };
    }
    if found.is_empty() {
        let is_text = |&at: &usize| {
            file.blocks[at].kind == BlockKind::Paragraph && !file.blocks[at].text.is_empty()
        };
        found.extend(blocks.filter(is_text));
    }
    found
}
