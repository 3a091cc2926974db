//! Searches a whole document once for all the lists that rules look for throughout it.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind};

use super::{List, Words, list, without_overlaps};
use crate::text;

/// Any other list can be looked for too, at the cost of another pass over the document.
const SEARCHED_TOGETHER: [List; 17] = [
    List::Depends,
    List::Forbid,
    List::Glossary,
    List::IdLabel,
    List::Number,
    List::Oblige,
    List::OpenEnded,
    List::Placeholder,
    List::Requirement,
    List::Section,
    List::Story,
    List::Task,
    List::TaskTotal,
    List::Template,
    List::Total,
    List::Trailing,
    List::Vague,
];

/// A DFA is three times as fast as an NFA but slow to build, and most of its size would come from
/// the phrases with letters beyond ASCII. So those get an NFA, which most lines never need.
static ASCII: LazyLock<Searcher> =
    LazyLock::new(|| Searcher::new(AhoCorasickKind::DFA, |phrase| !has_foreign_letter(phrase)));
static FOREIGN: LazyLock<Searcher> =
    LazyLock::new(|| Searcher::new(AhoCorasickKind::ContiguousNFA, has_foreign_letter));

fn has_foreign_letter(text: &str) -> bool {
    text::beyond_ascii(text).any(|(_, c)| c.is_alphabetic())
}

pub(super) fn automaton(kind: AhoCorasickKind, phrases: &[&str]) -> AhoCorasick {
    let built = AhoCorasick::builder().kind(Some(kind)).prefilter(false).build(phrases);
    built.expect("the word lists are small")
}

/// Every match that is whole words. Matches may overlap, because a longer one may split a word.
pub(super) fn whole_matches<'a>(
    automaton: &'a AhoCorasick,
    text: &'a str,
) -> impl Iterator<Item = aho_corasick::Match> {
    automaton.find_overlapping_iter(text).filter(|found| text::is_whole(text, found.range()))
}

struct Searcher {
    automaton: AhoCorasick,
    /// The list that each of the automaton's patterns comes from.
    lists: Vec<List>,
}

impl Searcher {
    fn new(kind: AhoCorasickKind, is_wanted: fn(&str) -> bool) -> Self {
        let (lists, phrases): (Vec<List>, Vec<&str>) = SEARCHED_TOGETHER
            .into_iter()
            .flat_map(|name| list(name).phrases.all.iter().map(move |&phrase| (name, phrase)))
            .filter(|(_, phrase)| is_wanted(phrase))
            .unzip();
        Self { automaton: automaton(kind, &phrases), lists }
    }

    fn find<'a>(&'a self, text: &'a str) -> impl Iterator<Item = (List, Range<usize>)> {
        whole_matches(&self.automaton, text)
            .map(|found| (self.lists[found.pattern()], found.range()))
    }
}

/// Where the phrases of those lists stand in one lower-case text, in any language.
#[derive(Debug, Clone)]
pub(crate) struct Matches(Vec<(List, Range<usize>)>);

impl Matches {
    pub(crate) fn in_text(text: &str) -> Self {
        let mut all: Vec<_> = ASCII.find(text).collect();
        if !has_foreign_letter(text) {
            return Self(all);
        }
        let mut start = 0;
        for line in text.split_inclusive('\n') {
            if has_foreign_letter(line) {
                let moved = |range: Range<usize>| start + range.start..start + range.end;
                all.extend(FOREIGN.find(line).map(|(list, range)| (list, moved(range))));
            }
            start += line.len();
        }
        Self(all)
    }

    /// The same as [`Words::find_in`], given the text that was searched.
    pub(crate) fn of(&self, words: Words, text: &str) -> Vec<Range<usize>> {
        if !SEARCHED_TOGETHER.contains(&words.name) {
            return words.find_in(text);
        }
        let own = self
            .0
            .iter()
            .filter(|(name, range)| *name == words.name && words.has(&text[range.clone()]));
        without_overlaps(own.map(|(_, range)| range.clone()).collect())
    }
}
