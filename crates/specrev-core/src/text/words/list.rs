//! The word lists, and how they are read from their files.

use std::sync::OnceLock;

use aho_corasick::AhoCorasick;
use foldhash::HashMap;
use serde::Deserialize;
use serde::de::value::{self, StrDeserializer};

use super::Language;

/// The name of a word list. The files write it in kebab case, and `en.txt` shows what each holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum List {
    Actors,
    Advise,
    All,
    And,
    AsA,
    AtLeast,
    AtMost,
    Attribute,
    BeforeValue,
    Blocks,
    Changed,
    Condition,
    Conditional,
    Continued,
    Counter,
    Create,
    Criteria,
    Denial,
    Depends,
    Displaying,
    Done,
    Essential,
    Example,
    Forbid,
    Given,
    Glossary,
    Gone,
    IdLabel,
    Idle,
    Inexact,
    Naming,
    NotCurrent,
    Number,
    Oblige,
    Open,
    OpenEnded,
    Order,
    Partial,
    Past,
    Placeholder,
    Property,
    Relation,
    Requirement,
    Restating,
    Same,
    Sample,
    Scenario,
    Section,
    See,
    Slot,
    Stop,
    Story,
    Task,
    TaskTotal,
    Template,
    Then,
    Total,
    Trailing,
    Unit,
    Vague,
    When,
}

/// One list in some languages.
#[derive(Debug, Default)]
pub(super) struct Phrases {
    /// Longest first, so that "must not" is tried before "must".
    pub all: Vec<&'static str>,
    /// The first byte of each phrase, for `memchr` to pick out those worth trying.
    pub first_bytes: Vec<u8>,
    pub last_bytes: Vec<u8>,
    /// For `number.3 = three`, the list `number` maps `three` to `3`.
    pub values: HashMap<&'static str, &'static str>,
    /// Built when the list is first searched for, as many lists never are.
    pub automaton: OnceLock<AhoCorasick>,
}

/// Each line of a file is `list = phrase | phrase`, and a list may take several lines.
pub(super) fn read(languages: &[Language]) -> HashMap<List, Phrases> {
    let mut lists: HashMap<List, Phrases> = HashMap::default();
    let lines = languages.iter().flat_map(|language| language.file().lines());
    for line in lines.filter(|line| !line.starts_with('#')) {
        let Some((name, phrases)) = line.split_once(" = ") else { continue };
        let (name, value) = name.split_once('.').unwrap_or((name, ""));
        let name = List::deserialize(StrDeserializer::<value::Error>::new(name));
        let list = lists.entry(name.expect("every list has a variant")).or_default();
        list.values.extend(phrases.split('|').map(|phrase| (phrase.trim(), value)));
    }
    for list in lists.values_mut() {
        list.all = list.values.keys().copied().collect();
        list.all.sort_unstable_by_key(|phrase| std::cmp::Reverse(phrase.len()));
        list.first_bytes = list.all.iter().filter_map(|phrase| phrase.bytes().next()).collect();
        list.last_bytes = list.all.iter().filter_map(|phrase| phrase.bytes().next_back()).collect();
    }
    lists
}
