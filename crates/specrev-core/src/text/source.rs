//! One file's text, with the means to turn byte offsets into lines.

use std::ops::Range;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

/// A range of bytes in a [`Source`]'s text.
pub type Span = Range<usize>;

/// A passage of a file. Made by [`Source::location`], so `quote` is the file's own words.
///
/// It is stored in journals and reports, so its field names must not change.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Location {
    pub file: String,
    pub line: usize,
    pub end_line: usize,
    pub quote: String,
    /// Bytes in the decoded text.
    pub span: Span,
}

/// A decoded file. Its line endings are as they were saved.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(from = "Stored")]
pub struct Source {
    path: String,
    text: String,
    #[serde(skip)]
    line_starts: Vec<usize>,
    /// The length of the text before each [`STRIDE`], so that a long line is counted only once.
    #[serde(skip)]
    lengths: OnceLock<Vec<Length>>,
}

const STRIDE: usize = 1024;

#[derive(Debug, Clone, Copy, Default)]
struct Length {
    chars: usize,
    utf16: usize,
}

impl Length {
    fn plus(self, text: &str) -> Self {
        Self {
            chars: self.chars + text.chars().count(),
            utf16: self.utf16 + text.encode_utf16().count(),
        }
    }
}

impl PartialEq for Source {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path && self.text == other.text
    }
}

impl Eq for Source {}

/// What journals hold of a source. Its field names must not change.
#[derive(Deserialize)]
struct Stored {
    path: String,
    text: String,
}

impl From<Stored> for Source {
    fn from(Stored { path, text }: Stored) -> Self {
        Self::new(path, text)
    }
}

impl Source {
    /// `path` is relative to the project's root and separated by `/`.
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        let text = text.into();
        let ends = memchr::memchr2_iter(b'\n', b'\r', text.as_bytes())
            .filter(|&at| !text[at..].starts_with("\r\n"));
        let line_starts = std::iter::once(0).chain(ends.map(|at| at + 1)).collect();
        Self { path: path.into(), text, line_starts, lengths: OnceLock::new() }
    }

    /// The same text under another path.
    pub fn renamed(self, path: String) -> Self {
        Self { path, ..self }
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    pub fn line_count(&self) -> usize {
        self.line_starts.len()
    }

    /// The line, counted from 1, that holds the byte at `offset`.
    pub fn line_of(&self, offset: usize) -> usize {
        self.line_starts.partition_point(|&start| start <= offset)
    }

    /// The column, in characters counted from 1, of the byte at `offset`.
    pub fn column_of(&self, offset: usize) -> usize {
        let start = self.line_starts[self.line_of(offset) - 1];
        self.chars_in(start..self.text.floor_char_boundary(offset)) + 1
    }

    /// How many characters a span holds.
    pub fn chars_in(&self, span: Span) -> usize {
        self.length_of(span).chars
    }

    /// How many UTF-16 code units a span holds.
    pub fn utf16_in(&self, span: Span) -> usize {
        self.length_of(span).utf16
    }

    fn length_of(&self, span: Span) -> Length {
        if span.len() <= STRIDE {
            return Length::default().plus(&self.text[span]);
        }
        let start_of = |stride: usize| self.text.floor_char_boundary(stride * STRIDE);
        let lengths = self.lengths.get_or_init(|| {
            let mut lengths = vec![Length::default()];
            for stride in 0..self.text.len() / STRIDE {
                lengths
                    .push(lengths[stride].plus(&self.text[start_of(stride)..start_of(stride + 1)]));
            }
            lengths
        });
        let [start, end] = [span.start, span.end]
            .map(|at| lengths[at / STRIDE].plus(&self.text[start_of(at / STRIDE)..at]));
        Length { chars: end.chars - start.chars, utf16: end.utf16 - start.utf16 }
    }

    /// The bytes of a line counted from 1, without its ending. Empty past the last line.
    pub fn line_span(&self, line: usize) -> Span {
        let start_of = |index: usize| *self.line_starts.get(index).unwrap_or(&self.text.len());
        let start = start_of(line.saturating_sub(1));
        start..start + self.text[start..start_of(line)].trim_end_matches(['\n', '\r']).len()
    }

    /// The line ending in use at `offset`, for text that is written there.
    pub fn line_ending_at(&self, offset: usize) -> &'static str {
        let last_break = self.line_starts.len() - 1;
        let before_next = &self.text[..self.line_starts[self.line_of(offset).min(last_break)]];
        if before_next.ends_with("\r\n") {
            "\r\n"
        } else if before_next.ends_with('\r') {
            "\r"
        } else {
            "\n"
        }
    }

    /// `text` with its line endings changed to the one in use at `offset`.
    pub fn with_line_endings_at(&self, offset: usize, text: &str) -> String {
        text.replace("\r\n", "\n").replace(['\r', '\n'], self.line_ending_at(offset))
    }

    /// Describes `span` in the file's own words.
    pub fn location(&self, span: Span) -> Location {
        let start = self.text.floor_char_boundary(span.start);
        let end = self.text.ceil_char_boundary(span.end).max(start);
        let quote = self.text[start..end].trim_end();
        let end = start + quote.len();
        let line = self.line_of(start);
        Location {
            file: self.path.clone(),
            line,
            end_line: self.line_of(end.saturating_sub(1).max(start)),
            quote: quote.to_owned(),
            span: start..end,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_lines_under_every_ending() {
        let source = Source::new("a.md", "one\r\ntwo\rthree\nfour");
        let lines: Vec<_> = (1..=5).map(|line| &source.text()[source.line_span(line)]).collect();
        assert_eq!(lines, ["one", "two", "three", "four", ""]);
        assert_eq!([0, 5, 9, 16].map(|at| source.line_ending_at(at)), ["\r\n", "\r", "\n", "\n"]);
    }

    #[test]
    fn columns_hold_all_along_a_long_line() {
        let line = "aé貸𠮷 ".repeat(400);
        let source = Source::new("a.md", format!("見\n{line}"));
        let start = "見\n".len();
        let mut units = 0;
        for (column, (at, c)) in (1..).zip(line.char_indices()) {
            assert_eq!(source.column_of(start + at), column);
            units += c.len_utf16();
            assert_eq!(source.utf16_in(start..start + at + c.len_utf8()), units);
        }
        assert_eq!(source, Source::new("a.md", source.text()));
    }

    #[test]
    fn a_location_ends_on_its_last_word() {
        let location = Source::new("a.md", "one\ntwo\nthree\n\nfour").location(4..15);
        assert_eq!((location.line, location.end_line, &*location.quote), (2, 3, "two\nthree"));
    }
}
