//! `<!-- specrev: ignore RULE -- reason -->` and `<!-- specrev: ignore-file RULE -- reason -->`.

use super::{BlockKind, Document};
use crate::text::Span;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Suppression {
    /// The whole comment.
    pub span: Span,
    pub rules: Vec<String>,
    pub reason: String,
    /// A finding that starts in these bytes is suppressed.
    pub covers: Span,
}

impl Document {
    pub fn suppressions(&self) -> Vec<Suppression> {
        self.comments.iter().filter_map(|comment| self.suppression(comment.clone())).collect()
    }

    fn suppression(&self, span: Span) -> Option<Suppression> {
        let text = self.source().text();
        let inside = self.comment_words(&span)?;
        let order = inside.trim_start().strip_prefix("specrev:")?.trim_start();
        let (order, reason) =
            order.split_once("--").or(order.split_once('—')).unwrap_or((order, ""));
        let mut words =
            order.split(|c: char| c == ',' || c.is_whitespace()).filter(|w| !w.is_empty());
        let covers = match words.next()? {
            "ignore" => self.covered_by(&span),
            "ignore-file" => 0..text.len() + 1,
            _ => return None,
        };
        let rules = words.map(str::to_owned).collect();
        Some(Suppression { span, rules, reason: reason.trim().to_owned(), covers })
    }

    /// The block that a comment stands in or, for a comment on a line of its own, the next one.
    fn covered_by(&self, comment: &Span) -> Span {
        let next = self.blocks.partition_point(|block| block.span.start <= comment.start);
        let holder = next.checked_sub(1).map(|index| self.own_span(&self.blocks[index]));
        if let Some(holder) = holder.filter(|holder| holder.end > comment.start) {
            return holder;
        }
        let Some(block) = self.blocks.get(next) else { return comment.clone() };
        let end = match block.kind {
            // A comment cannot stand between the rows of a table.
            BlockKind::Row { .. } => {
                let rows = self.blocks[next..].partition_point(|row| row.kind == block.kind);
                self.blocks[next + rows - 1].span.end
            }
            _ => block.span.end,
        };
        comment.start..end
    }
}
