//! A document's words without their typography, and where each byte came from in the source.

use unicode_normalization::char::compose;

use super::TextRange;
use crate::text::{Span, is_unspaced};

/// Stand for the characters of a code span in the prose: one for each length in UTF-8, so that an
/// offset which starts a character in the prose starts one in the text too.
pub(super) const CODE_MASKS: [char; 4] = ['`', '\u{80}', '\u{e000}', '\u{f0000}'];

#[derive(Debug, Clone, Default)]
pub(super) struct PlainText {
    pub text: String,
    /// The text with its code spans masked. Empty until [`Self::mask_code`].
    pub prose: String,
    /// Each code span, after its opening mark.
    pub code: Vec<TextRange>,
    /// Where a wrapped line starts.
    pub breaks: Vec<usize>,
    pub bold: Vec<TextRange>,
    pub struck: Vec<TextRange>,
    /// Pairs of plain and source offsets. Between two pairs, both advance together.
    offset_pairs: Vec<(u32, u32)>,
    /// The source offset of white space that is written once a word follows it.
    pending_space: Option<usize>,
    pending_break: bool,
}

fn fold(c: char) -> Option<char> {
    Some(match c {
        '\u{200b}' | '\u{2060}' | '\u{feff}' | '\u{ad}' | '\u{200e}' | '\u{200f}' => return None,
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '\u{2010}' | '\u{2011}' => '-',
        '\u{ff01}'..='\u{ff5e}' => char::from_u32(c as u32 - 0xfee0)?,
        _ if c.is_whitespace() => ' ',
        _ => c,
    })
}

/// The length of the start of `text` that can be copied whole: printable ASCII with single spaces
/// between, or Chinese and Japanese letters.
fn unfolded(text: &str) -> usize {
    let bytes = text.as_bytes();
    if !bytes.first().is_some_and(u8::is_ascii_graphic) {
        let is_letter = |c| is_unspaced(c) && !matches!(c, '\u{3099}' | '\u{309a}');
        return text.find(|c| !is_letter(c)).unwrap_or(text.len());
    }
    let needs_folding = |pair: &[u8]| !matches!(pair[1], b' '..=b'~') || pair == b"  ";
    let end = bytes.windows(2).position(needs_folding).map_or(bytes.len(), |at| at + 1);
    end - usize::from(bytes[end - 1] == b' ')
}

impl PlainText {
    pub(super) fn with_capacity(bytes: usize) -> Self {
        Self {
            text: String::with_capacity(bytes),
            offset_pairs: Vec::with_capacity(bytes / 24),
            ..Self::default()
        }
    }

    pub(super) fn len(&self) -> usize {
        self.text.len()
    }

    /// Adds text that stands at `at` in the source.
    pub(super) fn push(&mut self, text: &str, at: usize) {
        let mut done = 0;
        while let Some(c) = text[done..].chars().next() {
            let run = &text[done..done + unfolded(&text[done..])];
            if !run.is_empty() {
                self.write(run, at + done);
                done += run.len();
                continue;
            }
            match fold(c) {
                Some(' ') => self.pending_space = self.pending_space.or(Some(at + done)),
                Some(folded) => {
                    let is_combined = self.combine(folded, at + done);
                    if !is_combined {
                        self.write(folded.encode_utf8(&mut [0; 4]), at + done);
                    }
                }
                None => {}
            }
            done += c.len_utf8();
        }
    }

    /// Joins a combining accent to the letter before it, and returns whether it did.
    fn combine(&mut self, accent: char, at: usize) -> bool {
        if !matches!(accent, '\u{300}'..='\u{36f}' | '\u{3099}' | '\u{309a}') {
            return false;
        }
        if self.pending_space.is_some() {
            return false;
        }
        let letter = self.text.chars().next_back();
        let Some(whole) = letter.and_then(|letter| compose(letter, accent)) else { return false };
        self.text.pop();
        self.text.push(whole);
        self.record_offset(self.len() - 1, at);
        true
    }

    pub(super) fn push_code(&mut self, code: &str, span: Span) {
        self.write("`", span.start);
        let start = self.len();
        self.push(code, span.start + span.len().saturating_sub(code.len()) / 2);
        self.write("`", span.end.saturating_sub(1));
        self.code.push(start..self.len());
    }

    /// Makes the prose, once all the text is there.
    pub(super) fn mask_code(&mut self) {
        let mut prose = String::with_capacity(self.len());
        let mut done = 0;
        for code in self.code.iter().cloned() {
            prose.push_str(&self.text[done..code.start]);
            done = code.end;
            prose.extend(self.text[code].chars().map(|c| CODE_MASKS[c.len_utf8() - 1]));
        }
        self.prose = prose + &self.text[done..];
    }

    pub(super) fn push_break(&mut self, at: usize) {
        self.pending_space = self.pending_space.or(Some(at));
        self.pending_break = true;
    }

    /// Ends a block with `\n` or a table cell with `\t`.
    pub(super) fn end_with(&mut self, separator: char) {
        self.pending_space = None;
        self.pending_break = false;
        self.text.push(separator);
    }

    /// Moves `at` past a space that was written after it was taken.
    pub(super) fn word_start(&self, at: usize) -> usize {
        at + usize::from(self.text.as_bytes().get(at) == Some(&b' '))
    }

    fn write(&mut self, text: &str, at: usize) {
        if let Some(space) = self.pending_space.take() {
            let before = self.text.chars().next_back().filter(|c| !matches!(c, '\n' | '\t'));
            // Scripts without spaces are wrapped anywhere, so a line break in them is no space.
            let is_seam = self.pending_break
                && before.is_some_and(is_unspaced)
                && text.starts_with(is_unspaced);
            if before.is_some() && !is_seam {
                self.record_offset(self.len(), space);
                self.text.push(' ');
            }
            if self.pending_break {
                self.pending_break = false;
                self.breaks.push(self.len());
            }
        }
        self.record_offset(self.len(), at);
        self.text.push_str(text);
    }

    fn record_offset(&mut self, plain: usize, source: usize) {
        let plain = plain as u32;
        let source = source as u32;
        let is_in_step = |&(p, s): &(u32, u32)| plain.wrapping_sub(p) == source.wrapping_sub(s);
        if !self.offset_pairs.last().is_some_and(is_in_step) {
            self.offset_pairs.push((plain, source));
        }
    }

    pub(super) fn source_span(&self, range: TextRange) -> Span {
        let source = |at: usize| {
            let after = self.offset_pairs.partition_point(|&(plain, _)| plain as usize <= at);
            let (plain, source) =
                after.checked_sub(1).map_or((0, 0), |index| self.offset_pairs[index]);
            source as usize + (at - plain as usize)
        };
        let start = source(range.start);
        start..if range.is_empty() { start } else { source(range.end - 1) + 1 }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
            #![proptest_config(crate::testing::seeded())]
            #[test]
            fn copying_runs_is_the_same_as_folding_each_character(
                text in "([a~!]{0,12}[  \\t\\x7f\\x1fé’か\u{3099}本，]?){0,12}"
            ) {
    let mut whole = PlainText::default();
    let mut singly = PlainText::default();
                whole.push(&text, 0);
                for (at, c) in text.char_indices() {
                    singly.push(c.encode_utf8(&mut [0; 4]), at);
                }
                prop_assert_eq!((whole.text, whole.offset_pairs), (singly.text, singly.offset_pairs));
            }
        }
}
