//! Breaks text into rows that fit a terminal.

use std::io::{self, IsTerminal};
use std::ops::Range;

use dialoguer::console::{Term, measure_text_width};

/// Below this, wrapping would do more harm than good.
const NARROWEST: usize = 20;

/// How many columns a row may take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Width(pub usize);

impl Width {
    pub(super) const UNLIMITED: Self = Self(usize::MAX);

    pub(super) fn of_stdout() -> Self {
        Self::of(io::stdout().is_terminal(), &Term::stdout())
    }

    pub(crate) fn of_stderr() -> Self {
        Self::of(io::stderr().is_terminal(), &Term::stderr())
    }

    /// The terminal's own, or else what `COLUMNS` says.
    fn of(is_terminal: bool, term: &Term) -> Self {
        let measured = if is_terminal { term.size_checked() } else { None };
        let stated = || std::env::var("COLUMNS").ok()?.trim().parse().ok();
        let columns = measured.map(|(_, columns)| usize::from(columns)).or_else(stated);
        columns.filter(|&columns| columns >= NARROWEST).map_or(Self::UNLIMITED, Self)
    }

    pub(crate) fn less(self, columns: usize) -> Self {
        if self == Self::UNLIMITED { self } else { Self(self.0.saturating_sub(columns).max(1)) }
    }

    /// Cuts one line after spaces. Only a word that is wider than a whole row is cut inside.
    pub(super) fn rows(self, line: &str) -> Vec<Range<usize>> {
        self.cut(line, |_| true)
    }

    /// As [`Self::rows`], but a long path or address stays whole, so that it can be copied.
    fn prose_rows(self, line: &str) -> Vec<Range<usize>> {
        self.cut(line, |word| !word.contains('/'))
    }

    fn cut(self, line: &str, may_cut: fn(&str) -> bool) -> Vec<Range<usize>> {
        let (mut rows, mut start, mut used, mut at) = (Vec::new(), 0, 0, 0);
        if line.len() > self.0 {
            for word in line.split_inclusive(' ') {
                let is_too_wide = columns(word.trim_end()) > self.0 && may_cut(word);
                for piece in word.split_inclusive(|_| is_too_wide) {
                    let needed = columns(piece.trim_end());
                    if used > 0 && needed > 0 && used + needed > self.0 {
                        rows.push(start..at);
                        (start, used) = (at, 0);
                    }
                    used += columns(piece);
                    at += piece.len();
                }
            }
        }
        rows.push(start..line.len());
        rows
    }

    /// Text that starts `taken` columns in. Its later rows start with `indent`.
    pub(crate) fn fill(self, text: &str, taken: usize, indent: &str) -> String {
        let mut rows = Vec::new();
        for line in text.split('\n') {
            let mut rest = line;
            if rows.is_empty() {
                let first_word = columns(line.split(' ').next().unwrap_or_default());
                let room = self.less(taken);
                let fits = first_word <= room.0 || first_word > self.less(indent.len()).0;
                let end = if fits { room.prose_rows(line)[0].end } else { 0 };
                rows.push(&line[..end]);
                rest = &line[end..];
                if rest.is_empty() {
                    continue;
                }
            }
            rows.extend(
                self.less(columns(indent)).prose_rows(rest).into_iter().map(|row| &rest[row]),
            );
        }
        let rows: Vec<&str> = rows.into_iter().map(str::trim_end).collect();
        rows.join(&format!("\n{indent}"))
    }
}

pub(super) fn columns(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { measure_text_width(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_fit_and_only_an_overlong_word_is_cut() {
        assert_eq!(
            Width(12).fill("one two three four\nfive", 4, "  "),
            "one two\n  three four\n  five"
        );
        assert_eq!(Width(12).fill("elephants go", 6, "  "), "\n  elephants\n  go");
        assert_eq!(Width(4).fill("abcdefghij", 0, ""), "abcd\nefgh\nij");
        assert_eq!(Width(4).fill("a docs/b.md c", 0, ""), "a\ndocs/b.md\nc");
        assert_eq!(Width(5).fill("期限は七日", 0, ""), "期限\nは七\n日");
        assert_eq!(Width::UNLIMITED.fill("a  b\nc", 9, " "), "a  b\n c");
    }
}
