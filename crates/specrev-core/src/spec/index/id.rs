//! What an ID looks like, and when two are the same.

use crate::text;

/// An ID within its family. `FR-001` and `fr1` have one key; task 2.1 and criterion 2.1 do not.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct ItemKey(String);

const SEPARATOR: char = '\n';

impl ItemKey {
    /// A key whose number is compared without its leading zeros.
    pub(crate) fn numbered(family: &str, number: &str) -> Self {
        let zeros = number.len() - number.trim_start_matches('0').len();
        Self::named(family, &number[zeros.min(text::digits(number).saturating_sub(1))..])
    }

    pub(crate) fn named(family: &str, name: &str) -> Self {
        let mut key = String::with_capacity(family.len() + 1 + name.len());
        key.push_str(family);
        key.push(SEPARATOR);
        key.push_str(name);
        Self(key)
    }

    /// The key of `US1/AC2`: a criterion that has only a position within another item.
    pub(crate) fn part_of(whole: &Self, position: &str) -> Self {
        Self::numbered(&format!("criterion of {} {}", whole.family(), whole.number()), position)
    }

    /// The key of `T031` for `T031-MIN`.
    pub(crate) fn without_suffix(&self) -> Option<Self> {
        let number = text::dotted_number(self.number())?;
        (suffix_length(&self.number()[number.len()..]) > 0)
            .then(|| Self::named(self.family(), number))
    }

    pub(crate) fn family(&self) -> &str {
        &self.0[..self.family_length()]
    }

    pub(crate) fn number(&self) -> &str {
        &self.0[self.family_length() + 1..]
    }

    fn family_length(&self) -> usize {
        self.0.bytes().take_while(|&byte| char::from(byte) != SEPARATOR).count()
    }
}

/// An ID that is written out: `FR-001`, `T012`, `REQ-DS-004`, `FR-006a`, `FR.01.2`,
/// `AC-1.2.E1`, `T031-MIN`.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct WrittenId<'a> {
    pub whole: &'a str,
    /// All before the number, with any hyphen.
    pub prefix: &'a str,
    /// With any suffix.
    pub number: &'a str,
}

impl<'a> WrittenId<'a> {
    /// The ID that `text` starts with.
    pub(crate) fn read(text: &'a str) -> Option<Self> {
        let bytes = text.as_bytes();
        let run = |at: usize, is: fn(&u8) -> bool| {
            bytes[at..].iter().take(16).take_while(|b| is(b)).count()
        };
        let is_segment = |byte: &u8| byte.is_ascii_uppercase() || byte.is_ascii_digit();
        let mut at = 0;
        while at < 40 {
            let letters = run(at, u8::is_ascii_uppercase);
            if letters == 0 {
                break;
            }
            let segment = run(at, is_segment);
            let after = &bytes[at + segment..];
            // In `A11Y-001` and `FR-E6-01` the digits belong to the family; in `T005-T011` they do not.
            let is_word = segment == letters
                || bytes[at + segment - 1].is_ascii_uppercase()
                || at > 0 && matches!(after, [b'-', b'0'..=b'9', ..]);
            let is_joined = match after {
                [b'-' | b'_', next, ..] => is_segment(next),
                [b'.', next, ..] => letters > 1 && is_segment(next),
                _ => false,
            };
            if is_word && is_joined {
                at += segment + 1;
            } else {
                at += letters;
                break;
            }
        }
        let number = text::dotted_number(&text[at..]).filter(|n| at > 0 && n.len() <= 12)?;
        let end = at + number.len();
        let end = end + suffix_length(&text[end..]);
        Some(Self { whole: &text[..end], prefix: &text[..at], number: &text[at..end] })
    }

    pub(crate) fn family(&self) -> &'a str {
        self.prefix.trim_end_matches(['-', '_', '.'])
    }

    pub(crate) fn key(&self) -> ItemKey {
        ItemKey::numbered(self.family(), self.number)
    }
}

/// The length of the `.E1` or `-MIN` that `text` starts with. `-T011` is the end of a range.
fn suffix_length(text: &str) -> usize {
    const LONGEST: usize = 10;
    let Some(rest) = text.strip_prefix(['.', '-']) else { return 0 };
    let letters = rest.bytes().take(LONGEST).take_while(u8::is_ascii_uppercase).count();
    let digits = text::digits(&rest[letters..]);
    let length = 1 + letters + digits;
    let goes_on =
        text[length..].strip_prefix('-').is_some_and(|it| it.starts_with(char::is_alphanumeric));
    let is_suffix = letters > 0 && text.starts_with('.') == (digits > 0) && !goes_on;
    if is_suffix && text::is_whole(text, 0..length) { length } else { 0 }
}

/// The numbers strictly between two that differ only in their last part, written like the first.
pub(crate) fn between(first: &str, last: &str) -> Vec<String> {
    const LONGEST_RANGE: u32 = 200;
    let split = |number: &'_ str| {
        let at = number.rfind('.').map_or(0, |dot| dot + 1);
        let value: u32 = number[at..at + text::digits(&number[at..])].parse().ok()?;
        Some((at, value))
    };
    let (Some((at, low)), Some((last_at, high))) = (split(first), split(last)) else {
        return Vec::new();
    };
    if first[..at] != last[..last_at] || high.saturating_sub(low) > LONGEST_RANGE {
        return Vec::new();
    }
    if low == high {
        let letter = |number: &str| number.chars().last().filter(char::is_ascii_lowercase);
        let (Some(low), Some(high)) = (letter(first), letter(last)) else { return Vec::new() };
        return (low..high).skip(1).map(|c| format!("{}{c}", &first[..first.len() - 1])).collect();
    }
    let width = text::digits(&first[at..]);
    (low..high).skip(1).map(|value| format!("{}{value:0width$}", &first[..at])).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_the_shapes_in_use() {
        let read = |text| WrittenId::read(text).map(|id| (id.family(), id.number));
        assert_eq!(read("FR-006a: x"), Some(("FR", "006a")));
        assert_eq!(read("T005-T011"), Some(("T", "005")));
        assert_eq!(read("REQ-CCR-FI-004)"), Some(("REQ-CCR-FI", "004")));
        assert_eq!(read("A11Y-2.1."), Some(("A11Y", "2.1")));
        assert_eq!(read("FR.01.2 x"), Some(("FR", "01.2")));
        assert_eq!(read("AC-1.2.E1: x"), Some(("AC", "1.2.E1")));
        assert_eq!(read("T031-MIN [P]"), Some(("T", "031-MIN")));
        assert_eq!(["FR-1-FR-3", "FR-1.The", "FR-1-Based"].map(read), [Some(("FR", "1")); 3]);
        assert_eq!(["E2E", "FR-", "K8sx", "12"].map(read), [None; 4]);
    }

    #[test]
    fn fills_ranges() {
        assert_eq!(between("008", "011"), ["009", "010"]);
        assert_eq!(between("2.9", "2.11"), ["2.10"]);
        assert_eq!(between("10a", "10d"), ["10b", "10c"]);
        assert!(between("1.1", "2.4").is_empty());
    }
}
