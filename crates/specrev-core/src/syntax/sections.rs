//! Headings, and the blocks under them.

use std::ops::Range;

use super::{Block, BlockKind, Document};
use crate::text::Span;
use crate::text::words::{self, List, Words};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Heading {
    pub level: u8,
    pub title: String,
    pub span: Span,
    /// From the heading to the next one of its level or above.
    pub section: Span,
    pub(crate) parent: Option<usize>,
    /// The blocks of the section, starting with the heading's own.
    pub(crate) blocks: Range<usize>,
}

impl Document {
    pub fn headings(&self) -> &[Heading] {
        &self.headings
    }

    /// The innermost section that holds the byte at `offset`.
    pub fn section_at(&self, offset: usize) -> Option<&Heading> {
        Some(&self.headings[self.heading_at(offset)?])
    }

    /// The index of the heading of that section.
    pub(crate) fn heading_at(&self, offset: usize) -> Option<usize> {
        self.headings.partition_point(|heading| heading.span.start <= offset).checked_sub(1)
    }

    /// The headings over a block, innermost first.
    pub(crate) fn headings_over(&self, block: &Block) -> impl Iterator<Item = &Heading> {
        let at = |index: Option<usize>| index.map(|index| &self.headings[index]);
        std::iter::successors(at(block.heading), move |heading| at(heading.parent))
    }

    /// Where to point at the document as a whole: its first heading, or else its first line.
    pub(crate) fn opening(&self) -> Span {
        self.headings.first().map_or(self.source.line_span(1), |heading| heading.span.clone())
    }

    /// The headings directly under one, with their indexes.
    pub(crate) fn children(&self, heading: usize) -> impl Iterator<Item = (usize, &Heading)> {
        let level = self.headings[heading].level;
        let later = self.headings.iter().enumerate().skip(heading + 1);
        later
            .take_while(move |(_, inner)| inner.level > level)
            .filter(move |(_, inner)| inner.parent == Some(heading))
    }

    /// Whether a section that holds a block has one of these words in its title. The document's
    /// own title does not count.
    pub(crate) fn is_under(&self, block: usize, titles: Words) -> bool {
        let mut over = self
            .headings_over(&self.blocks[block])
            .filter(|heading| heading.level > 1 || heading.blocks.start > 0);
        over.any(|heading| self.holds(&self.blocks[heading.blocks.start].text, titles))
    }

    /// Whether a block stands in a summary, a review or the like, which lists again what is defined
    /// elsewhere. A heading with a number or an ID names a part of the spec, whatever its words.
    pub(crate) fn is_restating(&self, block: usize) -> bool {
        let over = self.headings_over(&self.blocks[block]).filter(|heading| heading.level > 1);
        let names_a_part = |title: &str| {
            title.split(' ').take(2).any(|word| word.contains(|c: char| c.is_ascii_digit()))
                && title.starts_with(char::is_alphabetic)
        };
        over.filter(|heading| !names_a_part(&heading.title))
            .any(|it| self.holds(&self.blocks[it.blocks.start].text, words::list(List::Restating)))
    }

    /// A heading's section, a list item's nested blocks, or the block alone.
    pub(crate) fn extent(&self, index: usize) -> Range<usize> {
        let block = &self.blocks[index];
        match (block.kind, block.heading) {
            (BlockKind::Heading, Some(heading)) => self.headings[heading].blocks.clone(),
            (BlockKind::Item { .. }, _) => {
                let rest = &self.blocks[index + 1..];
                index..index + 1 + rest.partition_point(|next| next.span.start < block.span.end)
            }
            _ => index..index + 1,
        }
    }

    /// The blocks between a heading and the next one of any level.
    pub(crate) fn body(&self, heading: &Heading) -> &[Block] {
        let inside = &self.blocks[heading.blocks.start + 1..heading.blocks.end];
        &inside[..inside.iter().take_while(|block| block.kind != BlockKind::Heading).count()]
    }
}
