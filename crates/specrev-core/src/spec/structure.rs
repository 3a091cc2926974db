//! The parts of a spec that an edit must not lose.

use super::{ItemKind, Spec};
use crate::syntax::{BlockKind, Suppression};
use crate::text::{self, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum UnitKind {
    Heading,
    /// A requirement, criterion or story. It is also listed as the heading, item or row that it is.
    Requirement,
    ListItem,
    TableRow,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unit {
    pub kind: UnitKind,
    /// An index into [`Spec::documents`].
    pub document: usize,
    /// Without what is nested in it.
    pub span: Span,
    /// A requirement's ID if it has one. Otherwise the words, without wrapping or emphasis.
    pub name: String,
}

impl Spec {
    /// Every heading, list item, table row and requirement, in reading order.
    pub fn units(&self) -> Vec<Unit> {
        let mut units = Vec::new();
        for (document, file) in self.documents().iter().enumerate() {
            for block in &file.blocks {
                let kind = match block.kind {
                    BlockKind::Heading => UnitKind::Heading,
                    BlockKind::Item { .. } => UnitKind::ListItem,
                    BlockKind::Row { .. } => UnitKind::TableRow,
                    _ => continue,
                };
                let name = file.text(block).replace('\t', " | ");
                units.push(Unit { kind, document, span: file.own_span(block), name });
            }
        }
        for item in self.items() {
            if matches!(item.kind, ItemKind::Requirement | ItemKind::Criterion | ItemKind::Story) {
                let name = item.id.as_ref().unwrap_or(&item.statement).clone();
                units.push(Unit {
                    kind: UnitKind::Requirement,
                    document: item.document,
                    span: self.head(item),
                    name,
                });
            }
        }
        units.sort_by_key(|unit| (unit.document, unit.span.start));
        units
    }

    /// Every `specrev: ignore` comment, with the index of its document.
    pub fn suppressions(&self) -> Vec<(usize, Suppression)> {
        let documents = self.documents().iter().enumerate();
        documents
            .flat_map(|(index, file)| file.suppressions().into_iter().map(move |one| (index, one)))
            .collect()
    }

    /// The words of every comment that speaks to specrev: suppressions, exemptions and any other.
    /// An edit that adds to this list may be hiding a finding.
    pub fn directives(&self) -> Vec<String> {
        let comments = self
            .documents()
            .iter()
            .flat_map(|file| file.comments.iter().filter_map(|span| file.comment_words(span)));
        let is_ours = |words: &&str| text::after_words(words.trim_start(), "specrev").is_some();
        comments.filter(is_ours).map(text::single_spaced).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::UnitKind::*;
    use crate::testing::parse;

    #[test]
    fn lists_units_and_directives() {
        let (spec, _) = parse(
            "# T\n- **FR-001**: Lend\n  books.\n\n| A |\n|-|\n\n<!-- specrev: ignore\n numbering -->\n<!-- note -->",
        );
        let units: Vec<_> = spec.units().into_iter().map(|unit| (unit.kind, unit.name)).collect();
        let expected = [
            (Heading, "T"),
            (ListItem, "FR-001: Lend books."),
            (Requirement, "FR-001"),
            (TableRow, "A"),
        ];
        assert_eq!(units, expected.map(|(kind, name)| (kind, name.to_owned())));
        assert_eq!(spec.directives(), ["specrev: ignore numbering"]);
    }
}
