//! Bytes to lines and columns, in whichever unit the editor counts.

use serde::{Deserialize, Serialize};
use specrev_core::{Source, Span};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Position {
    line: usize,
    character: usize,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Range {
    start: Position,
    end: Position,
}

#[derive(Debug, PartialEq, Serialize)]
pub(super) struct Link {
    pub uri: String,
    pub range: Range,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Encoding {
    #[serde(rename = "utf-8")]
    Utf8,
    #[default]
    #[serde(rename = "utf-16")]
    Utf16,
    #[serde(rename = "utf-32")]
    Utf32,
}

impl Encoding {
    fn width(self, c: char) -> usize {
        match self {
            Self::Utf8 => c.len_utf8(),
            Self::Utf16 => c.len_utf16(),
            Self::Utf32 => 1,
        }
    }

    fn position(self, source: &Source, offset: usize) -> Position {
        let line = source.line_of(offset);
        let span = source.line_span(line);
        let end = source.text().floor_char_boundary(offset.clamp(span.start, span.end));
        let character = match self {
            Self::Utf8 => end - span.start,
            Self::Utf16 => source.utf16_in(span.start..end),
            Self::Utf32 => source.chars_in(span.start..end),
        };
        Position { line: line - 1, character }
    }

    pub(super) fn range(self, source: &Source, span: &Span) -> Range {
        Range { start: self.position(source, span.start), end: self.position(source, span.end) }
    }

    /// A position past the end of a line, or of the text, means that end.
    pub(super) fn offset(self, source: &Source, position: Position) -> usize {
        let line = source.line_span(position.line.saturating_add(1));
        let mut column = 0;
        let mut characters = source.text()[line.clone()].char_indices();
        let found = characters.find(|&(_, c)| {
            column += self.width(c);
            column > position.character
        });
        found.map_or(line.end, |(at, _)| line.start + at)
    }

    pub(super) fn span(self, source: &Source, range: Range) -> Span {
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
        for (encoding, character) in
            [(Encoding::Utf8, 7), (Encoding::Utf16, 3), (Encoding::Utf32, 2)]
        {
            assert_eq!(encoding.position(&source, x), Position { line: 1, character });
            assert_eq!(encoding.offset(&source, Position { line: 1, character }), x);
            assert_eq!(encoding.offset(&source, Position { line: 1, character: 99 }), x + 1);
            assert_eq!(
                encoding.offset(&source, Position { line: usize::MAX, character: 0 }),
                x + 3
            );
        }
    }
}
