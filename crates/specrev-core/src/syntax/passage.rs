//! Cuts a document into passages, so that it can be shown to a model piece by piece.

use std::collections::BTreeSet;

use super::{BlockKind, Document};
use crate::text::Span;
use crate::text::words::{self, List};

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Passage {
    /// Whole lines, with the blank ones that follow.
    pub span: Span,
    pub is_heading: bool,
}

/// Where a remark about some text can go without breaking its markup.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Margin {
    /// The end of a line.
    pub at: usize,
    /// It may go on that line. Otherwise it needs a paragraph of its own.
    pub is_inline: bool,
}

impl Document {
    /// The headings, paragraphs, list items, table rows and code blocks. They cover every byte.
    pub fn passages(&self) -> Vec<Passage> {
        let source = self.source();
        let mut passages = vec![Passage { span: 0..source.text().len(), is_heading: false }];
        for block in &self.blocks {
            let start = source.line_span(source.line_of(block.span.start)).start;
            let is_heading = block.kind == BlockKind::Heading;
            match passages.last_mut() {
                Some(last) if last.span.start < start => {
                    let end = last.span.end;
                    last.span.end = start;
                    passages.push(Passage { span: start..end, is_heading });
                }
                Some(last) => last.is_heading |= is_heading,
                None => {}
            }
        }
        passages
    }

    /// The margin after the block, or the whole table, that holds the byte at `offset`.
    /// Gherkin has none, as any words there would change a step.
    pub fn margin_after(&self, offset: usize) -> Option<Margin> {
        if crate::text::path::is_feature(self.path()) {
            return None;
        }
        let index =
            self.blocks.partition_point(|block| block.span.start <= offset).checked_sub(1)?;
        let kind = self.blocks[index].kind;
        let rows =
            self.blocks[index..].iter().take_while(|block| block.is_row() && block.kind == kind);
        let span = self.own_span(rows.last().unwrap_or(&self.blocks[index]));
        let source = self.source();
        let at = source.line_span(source.location(span).end_line).end;
        Some(Margin {
            at,
            is_inline: matches!(kind, BlockKind::Paragraph | BlockKind::Item { .. }),
        })
    }
}

/// The words that say what a text is about, without their endings.
pub fn terms(text: &str) -> BTreeSet<String> {
    words::list(List::Stop).stems(&text.to_lowercase()).into_iter().map(str::to_owned).collect()
}
