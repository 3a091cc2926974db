//! A paragraph, heading, list item, table row or code block.

use super::TextRange;
use crate::text::Span;

#[derive(Debug, Clone)]
pub(crate) struct Block {
    pub kind: BlockKind,
    /// For a list item, this takes in everything nested in it.
    pub span: Span,
    /// For a list item, its first paragraph after any checkbox.
    pub text: TextRange,
    /// The list item that holds this block.
    pub parent: Option<usize>,
    /// The nearest heading at or above this block.
    pub heading: Option<usize>,
    pub is_quoted: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum BlockKind {
    Heading,
    Paragraph,
    /// `list` is the block of the list's first item; `number` is as written.
    Item {
        list: usize,
        number: Option<u32>,
        checkbox: Option<char>,
    },
    /// `header` is the block of the table's first row. Tabs separate the cells' text.
    Row {
        header: usize,
    },
    Code,
    Html,
}

impl Block {
    pub(crate) fn is_item(&self) -> bool {
        matches!(self.kind, BlockKind::Item { .. })
    }

    pub(crate) fn is_row(&self) -> bool {
        matches!(self.kind, BlockKind::Row { .. })
    }

    pub(crate) fn checkbox(&self) -> Option<char> {
        match self.kind {
            BlockKind::Item { checkbox, .. } => checkbox,
            _ => None,
        }
    }

    pub(crate) fn is_ticked(&self) -> bool {
        matches!(self.checkbox(), Some('x' | 'X' | '✓' | '✔' | '✅'))
    }

    pub(crate) fn number(&self) -> Option<u32> {
        match self.kind {
            BlockKind::Item { number, .. } => number,
            _ => None,
        }
    }
}
