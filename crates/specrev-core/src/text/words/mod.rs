//! The word lists in the crate's `words/` folder, which has one file for each language.

mod language;
mod list;
mod search;

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasickKind;
use foldhash::HashMap;

pub(crate) use self::language::Language;
pub(crate) use self::list::List;
use self::list::Phrases;
pub(crate) use self::search::Matches;
use crate::text;

/// A word list in one language or in all of them.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Words {
    name: List,
    phrases: &'static Phrases,
}

impl PartialEq for Words {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.phrases, other.phrases)
    }
}

impl Eq for Words {}

impl std::hash::Hash for Words {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// A list in every language at once, for structure that must be found in any of them.
pub(crate) fn list(name: List) -> Words {
    static ALL: LazyLock<HashMap<List, Phrases>> = LazyLock::new(|| list::read(&Language::ALL));
    Words::pick(&ALL, name)
}

impl Words {
    fn pick(lists: &'static HashMap<List, Phrases>, name: List) -> Self {
        static EMPTY: LazyLock<Phrases> = LazyLock::new(Phrases::default);
        Self { name, phrases: lists.get(&name).unwrap_or(&EMPTY) }
    }

    /// Whether the lower-case `phrase` is in the list.
    pub(crate) fn has(self, phrase: &str) -> bool {
        self.phrases.values.contains_key(phrase)
    }

    pub(crate) fn value(self, phrase: &str) -> Option<&'static str> {
        self.phrases.values.get(phrase).copied()
    }

    /// What follows, if `text` starts with one of the phrases in any case. The longest counts.
    pub(crate) fn strip(self, text: &str) -> Option<&str> {
        let first = text.chars().next()?.to_lowercase().next()?;
        let first_byte = first.encode_utf8(&mut [0; 4]).as_bytes()[0];
        memchr::memchr_iter(first_byte, &self.phrases.first_bytes)
            .find_map(|index| text::after_words(text, self.phrases.all[index]))
    }

    /// What comes before the longest of the phrases that the lower-case `text` ends with.
    pub(crate) fn strip_end(self, text: &str) -> Option<&str> {
        memchr::memchr_iter(*text.as_bytes().last()?, &self.phrases.last_bytes)
            .filter_map(|index| text.strip_suffix(self.phrases.all[index]))
            .find(|rest| text::is_whole(text, rest.len()..text.len()))
    }

    /// Where the phrases stand in the lower-case `text` as whole words, in order. Of those that
    /// overlap, the first and longest is kept. For a whole document, [`Matches`] is quicker.
    pub(crate) fn find_in(self, text: &str) -> Vec<Range<usize>> {
        without_overlaps(self.matches(text).collect())
    }

    /// Whether the lower-case `text` holds one of the phrases.
    pub(crate) fn occurs_in(self, text: &str) -> bool {
        self.matches(text).next().is_some()
    }

    fn matches(self, text: &str) -> impl Iterator<Item = Range<usize>> {
        // The texts are short, so a DFA would not repay the time that it takes to build.
        let build = || search::automaton(AhoCorasickKind::ContiguousNFA, &self.phrases.all);
        search::whole_matches(self.phrases.automaton.get_or_init(build), text)
            .map(|found| found.range())
    }

    /// The words of the lower-case `text` that are not in this list, without their endings.
    /// Text without spaces gives its pairs of characters.
    pub(crate) fn stems(self, text: &str) -> Vec<&str> {
        text::tokens(text).filter(|word| !self.has(word)).map(text::stem).collect()
    }
}

fn without_overlaps(mut ranges: Vec<Range<usize>>) -> Vec<Range<usize>> {
    ranges.sort_unstable_by_key(|range| (range.start, Reverse(range.end)));
    ranges.dedup_by(|later, earlier| later.start < earlier.end);
    ranges
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_the_longest_whole_phrases_up_to_the_very_end() {
        let text = "overdue, no more than 3 最多 <= 4, max <";
        let found: Vec<_> =
            list(List::AtMost).find_in(text).into_iter().map(|range| &text[range]).collect();
        assert_eq!(found, ["no more than", "最多", "<=", "max", "<"]);
    }

    #[test]
    fn every_language_has_every_wording_list() {
        use List::{AtMost, Forbid, Number, Oblige, OpenEnded, Unit, Vague};
        for language in Language::ALL.into_iter().filter(|language| language.has_wording()) {
            let lists = list::read(&[language]);
            for name in [Oblige, Forbid, Vague, OpenEnded, AtMost, Unit, Number] {
                assert!(lists.contains_key(&name), "{language:?} lacks {name:?}");
            }
            for phrase in lists.values().flat_map(|list| &list.all) {
                assert_eq!(*phrase, text::lower(phrase));
            }
        }
    }

    #[test]
    fn every_phrase_is_found_wherever_it_stands() {
        for words in list::read(&Language::ALL).into_keys().map(list) {
            for &phrase in &words.phrases.all {
                for (before, after) in [("", ""), ("漢(", ")漢"), ("0000 0000\t", "\n0000 0000")]
                {
                    let text = format!("{before}{phrase}{after}");
                    let found = words.find_in(&text);
                    assert!(found.contains(&(before.len()..text.len() - after.len())), "{text}");
                    assert_eq!(Matches::in_text(&text).of(words, &text), found);
                }
                assert_eq!(words.strip(&phrase.to_ascii_uppercase()), Some(""), "{phrase}");
            }
        }
    }
}
