//! The numbers that headings carry.

use std::collections::BTreeMap;

use super::{Document, Heading};
use crate::text;

pub(crate) struct Numbered<'a> {
    pub heading: &'a Heading,
    /// `Phase` in `Phase 3: Rollout`; empty in `3. Rollout`.
    pub word: &'a str,
    pub number: &'a str,
    /// An unnumbered heading stands between it and the one before.
    pub follows_a_break: bool,
}

/// The word and the number that a title starts with. `404 errors` and `2024 plans` have none.
pub(crate) fn section_number(title: &str) -> Option<(&str, &str)> {
    let title = title.trim_start_matches(|c: char| !c.is_alphanumeric() && c != '`');
    let word = &title[..title.bytes().take_while(u8::is_ascii_alphabetic).count()];
    let rest = if word.is_empty() { title } else { title[word.len()..].strip_prefix(' ')? };
    let number = text::dotted_number(rest).filter(|number| text::digits(number) <= 2)?;
    let after = &rest[number.len()..];
    let is_set_off = match word {
        "" => {
            after.starts_with(['.', ')', '、'])
                || after.strip_prefix(' ').is_some_and(|words| {
                    number.contains('.') || !words.starts_with(char::is_lowercase)
                })
        }
        _ => after.starts_with([':', '.']) || text::starts_with_any(after, &[" -", " –", " —"]),
    };
    is_set_off.then_some((word, number))
}

/// The numbered headings, in runs of those that share a parent, a level and a word.
pub(crate) fn runs(file: &Document) -> impl Iterator<Item = Vec<Numbered<'_>>> {
    let mut runs: BTreeMap<_, (Vec<Numbered<'_>>, usize)> = BTreeMap::new();
    // The unnumbered headings so far under each parent. The first is the document itself.
    let mut breaks = vec![0; file.headings().len() + 1];
    for heading in
        file.headings().iter().filter(|heading| !file.blocks[heading.blocks.start].is_quoted)
    {
        let breaks = &mut breaks[heading.parent.map_or(0, |parent| parent + 1)];
        let Some((word, number)) = section_number(&heading.title) else {
            *breaks += 1;
            continue;
        };
        let (run, seen) =
            runs.entry((heading.parent, heading.level, word)).or_insert((Vec::new(), *breaks));
        run.push(Numbered { heading, word, number, follows_a_break: *seen < *breaks });
        *seen = *breaks;
    }
    runs.into_values().map(|(run, _)| run)
}
