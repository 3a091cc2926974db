//! Finds words, numbers and sentences in plain text. Regular expressions are not used, because
//! compiling them would take longer than checking a typical spec.

use std::ops::Range;

/// Whether a character is of a script that puts no spaces between words.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3001}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}')
}

/// Whether a character continues a word in a script that separates its words.
pub(crate) fn is_word_char(c: char) -> bool {
    c.is_ascii_alphanumeric()
        || c == '_'
        || (!c.is_ascii() && !is_unspaced(c) && c.is_alphanumeric())
}

/// Whether `range` neither starts nor ends in the middle of a word.
pub(crate) fn is_whole(text: &str, range: Range<usize>) -> bool {
    let splits =
        |at: usize| text[..at].ends_with(is_word_char) && text[at..].starts_with(is_word_char);
    !splits(range.start) && !splits(range.end)
}

/// Where `needle` stands, be it whole words or not.
pub(crate) fn occurrences<'a>(
    text: &'a str,
    needle: &'a str,
) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text.as_bytes(), needle).map(|at| at..at + needle.len())
}

/// Where `phrase` stands as whole words, in the same case.
pub(crate) fn find_words<'a>(text: &'a str, phrase: &'a str) -> impl Iterator<Item = Range<usize>> {
    occurrences(text, phrase).filter(|range| is_whole(text, range.clone()))
}

pub(crate) fn has_word(text: &str, phrase: &str) -> bool {
    // Most texts here are a line long, so `memmem` would take longer to set up than to run.
    let Some(&first) = phrase.as_bytes().first() else { return true };
    let last_start = (text.len() + 1).saturating_sub(phrase.len());
    memchr::memchr_iter(first, &text.as_bytes()[..last_start])
        .any(|at| text[at..].starts_with(phrase) && is_whole(text, at..at + phrase.len()))
}

pub(crate) fn has_any_word(text: &str, phrases: &[&str]) -> bool {
    phrases.iter().any(|phrase| has_word(text, phrase))
}

pub(crate) fn contains_any(text: &str, parts: &[&str]) -> bool {
    parts.iter().any(|part| text.contains(part))
}

pub(crate) fn starts_with_any(text: &str, starts: &[&str]) -> bool {
    starts.iter().any(|start| text.starts_with(start))
}

pub(crate) fn ends_with_any(text: &str, endings: &[&str]) -> bool {
    endings.iter().any(|ending| text.ends_with(ending))
}

/// The characters that are not ASCII, with their offsets.
pub(crate) fn beyond_ascii(text: &str) -> impl Iterator<Item = (usize, char)> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = done + encoding_rs::Encoding::ascii_valid_up_to(&text.as_bytes()[done..]);
        let c = text[at..].chars().next()?;
        done = at + c.len_utf8();
        Some((at, c))
    })
}

/// Lower case at the same byte offsets. The rare letter whose length would change is kept.
pub(crate) fn lower(text: &str) -> String {
    let mut lower = text.to_ascii_lowercase();
    for (at, c) in beyond_ascii(text) {
        if !is_unspaced(c)
            && let Some(small) = c.to_lowercase().next()
            && small != c
            && small.len_utf8() == c.len_utf8()
        {
            lower.replace_range(at..at + c.len_utf8(), small.encode_utf8(&mut [0; 4]));
        }
    }
    lower
}

/// What follows the lower-case `phrase`, if `text` starts with it as whole words in any case.
pub(crate) fn after_words<'a>(text: &'a str, phrase: &str) -> Option<&'a str> {
    let head = text.get(..phrase.len())?;
    let is_same = head.eq_ignore_ascii_case(phrase)
        || (!phrase.is_ascii() && !head.is_ascii() && lower(head) == phrase);
    (is_same && is_whole(text, 0..phrase.len())).then(|| &text[phrase.len()..])
}

/// The length of the run of digits that `text` starts with.
pub(crate) fn digits(text: &str) -> usize {
    text.bytes().take_while(u8::is_ascii_digit).count()
}

/// Where each run of digits starts.
pub(crate) fn digit_runs(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    (0..bytes.len())
        .filter(|&at| bytes[at].is_ascii_digit() && (at == 0 || !bytes[at - 1].is_ascii_digit()))
}

/// Whether `text` starts as `pattern` does, in which each `0` stands for any digit.
pub(crate) fn starts_like(text: &str, pattern: &str) -> bool {
    let fits =
        |(found, wanted): (u8, u8)| found == wanted || wanted == b'0' && found.is_ascii_digit();
    text.len() >= pattern.len() && text.bytes().zip(pattern.bytes()).all(fits)
}

/// The three numbers of a version such as `1.20.3`.
pub(crate) fn version(text: &str) -> Option<[u64; 3]> {
    let number = |part: &str| if digits(part) == part.len() { part.parse().ok() } else { None };
    text.split('.').map(number).collect::<Option<Vec<u64>>>()?.try_into().ok()
}

/// The number such as `2`, `2.10` or `3.1a` that `text` starts with.
pub(crate) fn dotted_number(text: &str) -> Option<&str> {
    let mut end = digits(text);
    if end == 0 {
        return None;
    }
    while let Some(more) = text[end..].strip_prefix('.').map(digits).filter(|&more| more > 0) {
        end += 1 + more;
    }
    end += usize::from(text[end..].starts_with(|c: char| c.is_ascii_lowercase()));
    is_whole(text, 0..end).then(|| &text[..end])
}

/// A heading or label in lower case, without its number, emoji, colon or a note in brackets.
pub(crate) fn label(title: &str) -> String {
    let title = title.trim_start_matches(|c: char| !c.is_alphabetic());
    let title = title.split('(').next().unwrap_or(title);
    lower(title.trim_end_matches(|c: char| !c.is_alphanumeric()))
}

/// Drops the punctuation that sets an ID or label off from its statement.
pub(crate) fn after_separator(text: &str) -> &str {
    text.trim_start_matches([' ', '\t', ':', '.', ')', ']', '-', '–', '—', '、', '·', '*'])
}

/// Its words, with one space between each two.
pub fn single_spaced(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters, for a message.
pub fn excerpt(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.to_owned(),
    }
}

/// The sentence or table cell of plain text that holds `range`, without its full stop.
pub(crate) fn sentence_at(text: &str, range: Range<usize>) -> Range<usize> {
    // Without a limit, each call on a very long line with no full stops would read all of it.
    const REACH: usize = 400;
    let bytes = text.as_bytes();
    let ends_at = |&at: &usize| match bytes[at] {
        b'\n' | b'\t' => true,
        b'.' | b'?' | b'!' | b';' => {
            let short_forms = ["e.g", "i.e", " vs", " cf", " sec", " ex"];
            matches!(bytes.get(at + 1), Some(b' ' | b'\n' | b'\t'))
                && !ends_with_any(&text[..at], &short_forms)
        }
        byte => !byte.is_ascii() && bytes[at..].starts_with("。".as_bytes()),
    };
    let from = text.floor_char_boundary(range.start.saturating_sub(REACH));
    let before = (from..range.start).rfind(ends_at);
    let start = before.map_or(from, |at| text.ceil_char_boundary(at + 1));
    let to = text.floor_char_boundary(range.end + REACH);
    let start = start + usize::from(start < range.start && bytes[start] == b' ');
    start..(range.end..to).find(ends_at).unwrap_or(to)
}

/// Whether the byte at `at` of a sentence stands between quotation marks.
pub(crate) fn is_in_quotes(sentence: &str, at: usize) -> bool {
    let before = &sentence[..at];
    before.bytes().filter(|&byte| byte == b'"').count() % 2 == 1
        || !before.is_ascii() && before.rfind('「') > before.rfind('」')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn title_case_is_lowered_as_upper_case_is() {
        assert_eq!(lower("Ǆ ǅ ᾈ É"), "ǆ ǆ ᾀ é");
    }
}
