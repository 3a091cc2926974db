//! Converts between bytes, and lines and columns, in whichever unit the editor counts.

use lsp_types::PositionEncodingKind::{UTF8, UTF32};
use lsp_types::{Position, PositionEncodingKind, Range};
use specrev_core::{Source, Span};

/// The unit of a column. Any kind but UTF-8 and UTF-32 counts as UTF-16, the protocol's default.
pub(super) struct Encoding(pub PositionEncodingKind);

impl Encoding {
    fn width(&self, c: char) -> usize {
        match self.0 {
            UTF8 => c.len_utf8(),
            UTF32 => 1,
            _ => c.len_utf16(),
        }
    }

    fn position(&self, source: &Source, offset: usize) -> Position {
        let line = source.line_of(offset);
        let span = source.line_span(line);
        let end = source.text().floor_char_boundary(offset.clamp(span.start, span.end));
        let character = match self.0 {
            UTF8 => end - span.start,
            UTF32 => source.chars_in(span.start..end),
            _ => source.utf16_in(span.start..end),
        };
        Position { line: line as u32 - 1, character: character as u32 }
    }

    pub(super) fn range(&self, source: &Source, span: &Span) -> Range {
        Range { start: self.position(source, span.start), end: self.position(source, span.end) }
    }

    /// A position past the end of a line, or of the text, means that end.
    pub(super) fn offset(&self, source: &Source, position: Position) -> usize {
        let line = source.line_span((position.line as usize).saturating_add(1));
        let mut column = 0;
        for (at, c) in source.text()[line.clone()].char_indices() {
            column += self.width(c);
            if column > position.character as usize {
                return line.start + at;
            }
        }
        line.end
    }

    pub(super) fn span(&self, source: &Source, range: Range) -> Span {
        let start = self.offset(source, range.start);
        start..self.offset(source, range.end).max(start)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_in_each_unit_and_back() {
        let source = Source::new("a.md", "one\r\n貸𠮷x\r\n");
        let x = source.text().find('x').unwrap();
        for (kind, character) in [(UTF8, 7), (PositionEncodingKind::UTF16, 3), (UTF32, 2)] {
            let encoding = Encoding(kind);
            assert_eq!(encoding.position(&source, x), Position { line: 1, character });
            assert_eq!(encoding.offset(&source, Position { line: 1, character }), x);
            assert_eq!(encoding.offset(&source, Position { line: 1, character: 99 }), x + 1);
            assert_eq!(encoding.offset(&source, Position { line: u32::MAX, character: 0 }), x + 3);
        }
    }
}
