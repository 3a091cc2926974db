//! From a place in the text to the item that it names, and back.

use specrev_core::{Item, Mention, Span};

use super::View;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Place {
    /// An index into [`View::sources`].
    pub document: usize,
    pub span: Span,
}

/// An ID under the cursor.
#[derive(Debug, Clone)]
pub struct Symbol<'a> {
    pub item: &'a Item,
    /// Where it is written, in the cursor's file.
    pub span: Span,
    pub(super) index: usize,
}

impl View {
    /// The item that is mentioned or defined at a byte. A cursor just after an ID counts too.
    pub fn symbol(&self, document: usize, offset: usize) -> Option<Symbol<'_>> {
        let mentions =
            self.spec.mentions().iter().filter(|m| m.document == document && !m.is_implied);
        let mentioned =
            mentions.filter_map(|mention| Some((mention.target?, mention.span.clone())));
        let items = self.spec.items().iter().enumerate();
        let items = items.filter(|(_, item)| item.document == document && item.id.is_some());
        let defined = items.map(|(index, item)| (index, self.definition(item).span));
        let (index, span) = mentioned
            .chain(defined)
            .filter(|(_, span)| span.start <= offset && offset <= span.end)
            .min_by_key(|(_, span)| (span.end == offset, span.len()))?;
        Some(Symbol { item: &self.spec.items()[index], span, index })
    }

    /// The item's ID or, where its position implies that, its first line.
    pub fn definition(&self, item: &Item) -> Place {
        let source = self.source(item.document);
        let first_line = || item.span.start..source.line_span(source.line_of(item.span.start)).end;
        Place { document: item.document, span: item.id_span.clone().unwrap_or_else(first_line) }
    }

    /// Every mention, including the ranges that the item lies in.
    pub fn references(&self, symbol: &Symbol<'_>) -> Vec<Place> {
        let place =
            |mention: &Mention| Place { document: mention.document, span: mention.span.clone() };
        let mentions = self.spec.mentions().iter();
        mentions.filter(|mention| mention.target == Some(symbol.index)).map(place).collect()
    }
}
