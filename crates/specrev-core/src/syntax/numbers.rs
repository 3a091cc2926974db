//! The numbers in a document's prose, with their units.

use super::{BlockKind, Document, TextRange};
use crate::text::words::{List, Words};
use crate::text::{self, is_unspaced};

#[derive(Debug, Clone)]
pub(crate) struct Number {
    /// The numeral, with its unit if it has one.
    pub text: TextRange,
    /// In the dimension's base unit, so that 60 s is 1 min.
    pub value: f64,
    /// `time`, `size` and so on. `None` for a count of things.
    pub dimension: Option<&'static str>,
    pub is_spelt: bool,
}

impl Number {
    /// The words after a number that name what it counts, ending with a plural.
    pub(crate) fn counted(&self, file: &Document) -> Option<TextRange> {
        let rest = file.lower()[self.text.end..].strip_prefix(' ')?;
        let stop = file.words(List::Stop);
        let mut end = 0;
        for word in rest.split(' ').take(3) {
            let letters =
                &word[..word.find(|c: char| !c.is_alphabetic() && c != '-').unwrap_or(word.len())];
            if !letters.starts_with(char::is_alphabetic) || stop.has(letters) {
                return None;
            } else if letters.len() > 3
                && letters.ends_with('s')
                && !letters.ends_with("ss")
                && !letters.ends_with("us")
            {
                return Some(self.text.end + 1..self.text.end + 1 + end + letters.len());
            } else if letters.len() < word.len() {
                return None;
            }
            end += word.len() + 1;
        }
        None
    }
}

pub(super) fn read(document: &Document) -> Vec<Number> {
    let text = document.lower();
    let prose = document.all_prose();
    let [spelt, units, counters] =
        [List::Number, List::Unit, List::Counter].map(|name| document.words(name));
    let mut numerals: Vec<(TextRange, f64, bool)> = Vec::new();
    let mut at = 0;
    for start in text::digit_runs(prose) {
        if start < at {
            continue;
        }
        at = start
            + text[start..].bytes().take_while(|b| b.is_ascii_digit() || b".,".contains(b)).count();
        let numeral = text[start..at].trim_end_matches(['.', ',']);
        let is_attached = text[..start].ends_with(|c| {
            text::is_word_char(c)
                || matches!(c, '#' | '§' | '-' | '–' | '/' | '.' | '$' | '€' | '£' | '^' | '第')
        });
        // The number of a section measures nothing.
        let numbers_a_heading = || {
            let block = &document.blocks[document.block_at(start)];
            block.kind == BlockKind::Heading && block.text.start == start && numeral.contains('.')
        };
        if !is_attached
            && !numbers_a_heading()
            && let Some(value) = value_of(numeral)
        {
            numerals.push((start..start + numeral.len(), value, false));
        }
    }
    for range in document.find(spelt) {
        let value = spelt.value(&text[range.clone()]).and_then(|value| value.parse().ok());
        let before = &text[..range.start];
        let after = &text[range.end..];
        // A Chinese numeral is also a part of many words; a counter or unit shows that it counts.
        let is_alone = !text[range.clone()].starts_with(is_unspaced)
            || (counters.strip(after).or(units.strip(after)).is_some()
                && !before.ends_with(['十', '第', '百']));
        if is_alone && !document.is_code(range.start) && !before.ends_with('-') {
            numerals.extend(value.map(|value| (range, value, true)));
        }
    }
    numerals.sort_unstable_by_key(|(range, ..)| range.start);
    let number = |(range, value, is_spelt): (TextRange, f64, bool)| {
        let rest = &text[range.end..];
        let (length, dimension, factor) =
            match rate_after(rest, units).or_else(|| unit_after(rest, units)) {
                Some((length, dimension, factor)) => (length, Some(dimension), factor),
                None if text::is_whole(text, range.clone()) => (0, None, 1.0),
                None => return None,
            };
        Some(Number {
            text: range.start..range.end + length,
            value: value * factor,
            dimension,
            is_spelt,
        })
    };
    numerals.into_iter().filter_map(number).collect()
}

/// `1,000` is a thousand and `1,5` one and a half. A version or an ID has no value.
fn value_of(numeral: &str) -> Option<f64> {
    if numeral.starts_with('0') && text::digits(numeral) > 1 {
        return None;
    }
    numeral.parse().ok().or_else(|| {
        let is_grouped = numeral.split(',').skip(1).all(|group| text::digits(group) == 3);
        numeral.replace(',', if is_grouped { "" } else { "." }).parse().ok()
    })
}

/// "per minute" or "requests per minute", as so many a second.
fn rate_after(text: &str, units: Words) -> Option<(usize, &'static str, f64)> {
    let rest = text.strip_prefix(' ')?;
    let noun = rest.bytes().take_while(u8::is_ascii_alphabetic).count();
    let period = rest.strip_prefix("per ").or_else(|| rest[noun..].strip_prefix(" per "))?;
    if units.strip(rest).is_some() {
        return None;
    }
    let (length, dimension, seconds) = unit_after(period, units)?;
    (dimension == "time").then(|| (text.len() - period.len() + length, "rate", 1.0 / seconds))
}

fn unit_after(text: &str, units: Words) -> Option<(usize, &'static str, f64)> {
    let start = text.strip_prefix([' ', '-']).unwrap_or(text);
    let rest = units.strip(start)?;
    let (dimension, factor) = units.value(&start[..start.len() - rest.len()])?.split_once('.')?;
    Some((text.len() - rest.len(), dimension, factor.parse().ok()?))
}

#[cfg(test)]
mod tests {
    use crate::syntax::Document;
    use crate::text::Source;

    #[test]
    fn reads_values_in_their_base_unit() {
        let text =
            "Wait 60s, one minute or a 1.5-hour 1,000 holds; v2, FR-003, 1.2.3, `7 s`, 2 KB.";
        let document = Document::parse(Source::new("a.md", text)).unwrap();
        let values: Vec<_> = document.numbers().iter().map(|number| number.value).collect();
        assert_eq!(values, [60.0, 60.0, 5400.0, 1000.0, 2048.0]);
    }
}
