//! Cuts text into words, and says how alike words and sets of words are.

use super::{is_unspaced, is_word_char};

/// The candidate within a few typing mistakes of `wanted`.
pub(crate) fn nearest<'a>(
    wanted: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Option<&'a str> {
    // The limits keep the time spent on suggestions from growing with the square of a spec's size.
    const MOST_CANDIDATES: usize = 500;
    const LONGEST: usize = 120;
    let near = |candidate: &&str| candidate.len().max(wanted.len()) <= LONGEST;
    let scored = candidates.take(MOST_CANDIDATES).filter(near);
    let (distance, best) = scored.map(|c| (strsim::levenshtein(wanted, c), c)).min()?;
    (distance <= wanted.chars().count().div_ceil(3)).then_some(best)
}

/// The words of a text. A run without spaces gives each pair of neighbouring characters.
pub(crate) fn tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start_matches(|c| !is_alphanumeric(c));
            let mut chars = rest.chars();
            let first = chars.next()?;
            if !is_unspaced(first) {
                let length = rest.find(|c| !is_word_char(c)).unwrap_or(rest.len());
                let (word, after) = rest.split_at(length);
                rest = after;
                return Some(word);
            }
            let second = chars.next().filter(|&c| is_unspaced(c) && is_alphanumeric(c));
            let pair = second.map(|second| &rest[..first.len_utf8() + second.len_utf8()]);
            rest = &rest[first.len_utf8()..];
            if pair.is_some() {
                return pair;
            }
        }
    })
}

/// As [`char::is_alphanumeric`], whose tables are slow to search for kana and Han.
fn is_alphanumeric(c: char) -> bool {
    matches!(c, 'ぁ'..='ゖ' | 'ァ'..='ヺ' | '\u{4e00}'..='\u{9fff}') || c.is_alphanumeric()
}

/// A lower-case word without the endings of plural and tense, so that its forms compare equal.
pub(crate) fn stem(word: &str) -> &str {
    const SHORTEST: usize = 3;
    let endings: &[&str] = match word.as_bytes() {
        [.., b's', b's'] => &[],
        [.., b's'] => &["ations", "ies", "es", "s"],
        [.., b'd'] => &["ied", "ed"],
        [.., b'n'] => &["ation"],
        [.., b'g'] => &["ing"],
        [.., b'e'] => &["e"],
        [.., b'y'] => &["y"],
        _ => &[],
    };
    let mut stems = endings.iter().filter_map(|ending| word.strip_suffix(ending));
    let stem = stems.find(|stem| stem.len() >= SHORTEST).unwrap_or(word);
    match stem.as_bytes() {
        [_, _, .., a, b] if a == b && a.is_ascii_lowercase() => &stem[..stem.len() - 1],
        _ => stem,
    }
}

/// How much two sorted sets of words share, from 0 to 1.
pub(crate) fn likeness<T: Ord>(one: &[T], other: &[T]) -> f64 {
    let shared = one.iter().filter(|word| other.binary_search(word).is_ok()).count();
    shared as f64 / (one.len() + other.len() - shared).max(1) as f64
}

pub(crate) fn sorted_set<T: Ord>(words: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut words = Vec::from_iter(words);
    words.sort_unstable();
    words.dedup();
    words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cut_for_kana_and_han_agrees_with_unicode() {
        for c in '\u{3000}'..='\u{a000}' {
            assert_eq!(is_alphanumeric(c), c.is_alphanumeric(), "{c}");
        }
    }
}
