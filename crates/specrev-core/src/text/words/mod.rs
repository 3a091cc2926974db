//! The word lists in `words/`, one file to a language.

mod language;
mod openings;

use std::ops::{ControlFlow, Range};
use std::sync::{LazyLock, OnceLock};

use foldhash::HashMap;

pub(crate) use self::language::Language;
pub(crate) use self::openings::Openings;
use self::openings::SLOTS;
use crate::text;

const FILES: [(&str, &str); 7] = [
    ("English", include_str!("../../../words/en.txt")),
    ("Spanish", include_str!("../../../words/es.txt")),
    ("Japanese", include_str!("../../../words/ja.txt")),
    ("Portuguese", include_str!("../../../words/pt.txt")),
    ("Vietnamese", include_str!("../../../words/vi.txt")),
    ("Chinese", include_str!("../../../words/zh.txt")),
    ("other", include_str!("../../../words/other.txt")),
];

#[derive(Debug)]
struct List {
    /// By the hash of their first word, then longest first: "must not" is found before "must".
    phrases: Vec<&'static str>,
    /// For each hash, where its phrases start and end in `phrases`.
    slots: Box<[[u16; 2]; SLOTS]>,
    used_slots: Vec<usize>,
    /// The last byte of each phrase.
    last_bytes: Vec<u8>,
    /// For `number.3 = three`, the list `number` maps `three` to `3`.
    values: HashMap<&'static str, &'static str>,
}

/// A list's lines, as pairs of a value and its phrases. A run needs only some of the lists.
#[derive(Debug, Default)]
struct LazyList {
    lines: Vec<(&'static str, &'static str)>,
    list: OnceLock<List>,
}

impl LazyList {
    fn get(&self) -> &List {
        self.list.get_or_init(|| {
            let expected = self.lines.iter().map(|(_, line)| line.len() / 8).sum();
            let mut values = HashMap::with_capacity_and_hasher(expected, Default::default());
            let mut phrases = Vec::with_capacity(expected);
            for &(value, line) in &self.lines {
                for phrase in text::split_at(line, b'|').map(str::trim) {
                    if values.insert(phrase, value).is_none() {
                        phrases.push((openings::slot(phrase), phrase));
                    }
                }
            }
            phrases.sort_by_key(|&(slot, phrase)| (slot, usize::MAX - phrase.len()));
            let (mut slots, mut start) = (Box::new([[0; 2]; SLOTS]), 0);
            for alike in phrases.chunk_by(|a, b| a.0 == b.0) {
                let end = start + alike.len() as u16;
                slots[alike[0].0] = [std::mem::replace(&mut start, end), end];
            }
            let used_slots = text::sorted_set(phrases.iter().map(|&(slot, _)| slot).collect());
            List {
                used_slots,
                last_bytes: phrases.iter().map(|(_, it)| it.bytes().last().unwrap_or(0)).collect(),
                phrases: phrases.into_iter().map(|(_, phrase)| phrase).collect(),
                slots,
                values,
            }
        })
    }
}

/// By the [`key`] of their names.
struct Lists(HashMap<u64, LazyList>);

/// A list is asked for at every turn, nearly always by a name whose key the compiler works out.
#[inline(always)]
fn key(name: &str) -> u64 {
    name.bytes().fold(0, |key: u64, byte| (key ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3))
}

impl Lists {
    /// Each line is `list = phrase | phrase`, and a list may take several lines.
    fn read(files: &[(&str, &'static str)]) -> Self {
        let mut lists: HashMap<_, LazyList> = HashMap::default();
        let lines =
            files.iter().flat_map(|(_, file)| file.lines()).filter(|line| !line.starts_with('#'));
        for (name, phrases) in lines.filter_map(|line| line.split_once('=')) {
            let (name, value) = name.trim_end().split_once('.').unwrap_or((name.trim_end(), ""));
            lists.entry(key(name)).or_default().lines.push((value, phrases));
        }
        Self(lists)
    }

    fn pick(&'static self, key: u64) -> Words {
        static EMPTY: LazyLock<LazyList> = LazyLock::new(LazyList::default);
        Words(self.0.get(&key).unwrap_or_else(|| &EMPTY).get())
    }
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Words(&'static List);

impl PartialEq for Words {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl Eq for Words {}

impl std::hash::Hash for Words {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        std::ptr::hash(self.0, state);
    }
}

/// A list in every language at once, for structure that must be found in any of them.
#[inline(always)]
pub(crate) fn list(name: &str) -> Words {
    static ALL: LazyLock<Lists> = LazyLock::new(|| Lists::read(&FILES));
    debug_assert!(ALL.0.contains_key(&key(name)), "no word list `{name}`");
    ALL.pick(key(name))
}

impl Words {
    /// Whether the lower-case `phrase` is in the list.
    pub(crate) fn has(self, phrase: &str) -> bool {
        self.0.values.contains_key(phrase)
    }

    pub(crate) fn value(self, phrase: &str) -> Option<&'static str> {
        self.0.values.get(phrase).copied()
    }

    /// What follows, if `text` starts with one of the phrases in any case.
    pub(crate) fn strip(self, text: &str) -> Option<&str> {
        let first = text.chars().next()?;
        let slot = if first.is_ascii() || !first.is_uppercase() {
            openings::slot(text)
        } else {
            openings::slot(&text::lower(&text[..first.len_utf8()]))
        };
        self.in_slot(slot).iter().find_map(|phrase| text::after_words(text, phrase))
    }

    /// What comes before, if the lower-case `text` ends with one of the phrases. The longest counts.
    pub(crate) fn strip_end(self, text: &str) -> Option<&str> {
        let last = *text.as_bytes().last()?;
        let may_match = memchr::memchr_iter(last, &self.0.last_bytes).map(|at| self.0.phrases[at]);
        let rests = may_match.filter_map(|phrase| text.strip_suffix(phrase));
        rests
            .filter(|rest| text::is_whole(text, rest.len()..text.len()))
            .min_by_key(|rest| rest.len())
    }

    /// Where the phrases stand in the lower-case `text` as whole words, in order. Of those that
    /// overlap, the first and longest. For a whole document, [`crate::syntax::Document::find`] is quicker.
    pub(crate) fn find_in(self, text: &str) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        let _ = openings::each(text, |at, slot| {
            found.extend(self.phrase_at(text, at, slot));
            ControlFlow::Continue(())
        });
        without_overlaps(found)
    }

    /// As [`Self::find_in`], for a text whose openings are known.
    pub(crate) fn find_at(self, text: &str, openings: &Openings) -> Vec<Range<usize>> {
        let mut found = Vec::new();
        for &slot in &self.0.used_slots {
            openings.with(slot).for_each(|at| found.extend(self.longest_at(text, at, slot)));
        }
        found.sort_unstable_by_key(|range| range.start);
        without_overlaps(found)
    }

    /// Whether the lower-case `text` holds one of the phrases.
    pub(crate) fn occurs_in(self, text: &str) -> bool {
        let stop_at_one = |at, slot| match self.phrase_at(text, at, slot) {
            Some(_) => ControlFlow::Break(()),
            None => ControlFlow::Continue(()),
        };
        !text.is_empty() && openings::each(text, stop_at_one).is_break()
    }

    #[inline(always)]
    fn phrase_at(self, text: &str, at: usize, slot: usize) -> Option<Range<usize>> {
        (self.0.slots[slot][1] > 0).then(|| self.longest_at(text, at, slot))?
    }

    fn longest_at(self, text: &str, at: usize, slot: usize) -> Option<Range<usize>> {
        let rest = &text.as_bytes()[at..];
        // Phrases that share a first word seldom share a last letter, and that is quick to test.
        let is_here = |phrase: &&&str| {
            rest.get(phrase.len() - 1) == phrase.as_bytes().last()
                && rest.starts_with(phrase.as_bytes())
        };
        let mut here =
            self.in_slot(slot).iter().filter(is_here).map(|phrase| at..at + phrase.len());
        here.find(|range| text::is_whole(text, range.clone()))
    }

    fn in_slot(self, slot: usize) -> &'static [&'static str] {
        let [start, end] = self.0.slots[slot].map(usize::from);
        &self.0.phrases[start..end]
    }

    /// The words of the lower-case `text` that are not in this list, without their endings.
    /// Text without spaces gives its pairs of characters.
    pub(crate) fn stems(self, text: &str) -> Vec<&str> {
        let is_kept = |word: &&str| !self.has(word);
        text::tokens(text).filter(is_kept).map(text::stem).collect()
    }
}

fn without_overlaps(mut in_order: Vec<Range<usize>>) -> Vec<Range<usize>> {
    in_order.dedup_by(|later, earlier| later.start < earlier.end);
    in_order
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names() -> Vec<&'static str> {
        let lines = FILES.iter().flat_map(|(_, file)| file.lines());
        let lists = lines.filter(|line| !line.starts_with('#') && line.contains('='));
        text::sorted_set(lists.filter_map(|line| line.split([' ', '.', '=']).next()).collect())
    }

    #[test]
    fn no_two_lists_share_a_key() {
        assert_eq!(Lists::read(&FILES).0.len(), names().len());
    }

    #[test]
    fn finds_the_longest_whole_phrases_up_to_the_very_end() {
        let text = "overdue, no more than 3 最多 <= 4, max <";
        let found: Vec<_> =
            list("at-most").find_in(text).into_iter().map(|range| &text[range]).collect();
        assert_eq!(found, ["no more than", "最多", "<=", "max", "<"]);
    }

    #[test]
    fn every_language_has_every_wording_list() {
        for file in &FILES[..Language::OTHER.0] {
            let lists = Lists::read(&[*file]);
            for name in ["oblige", "forbid", "vague", "open-ended", "at-most", "unit", "number"] {
                assert!(lists.0.contains_key(&key(name)), "{} lacks `{name}`", file.0);
            }
            let phrases = lists.0.values().flat_map(|list| &list.get().phrases);
            phrases.for_each(|phrase| assert_eq!(*phrase, text::lower(phrase)));
        }
    }

    #[test]
    fn every_phrase_is_found_wherever_it_stands() {
        for name in names() {
            let words = list(name);
            for &phrase in &words.0.phrases {
                for (before, after) in [("", ""), ("漢(", ")漢"), ("0000 0000\t", "\n0000 0000")]
                {
                    let text = format!("{before}{phrase}{after}");
                    let found = words.find_in(&text);
                    assert!(found.contains(&(before.len()..text.len() - after.len())), "{text}");
                    assert_eq!(words.find_at(&text, &Openings::of(&text)), found);
                }
                assert_eq!(words.strip(&phrase.to_ascii_uppercase()), Some(""), "{phrase}");
            }
        }
    }
}
