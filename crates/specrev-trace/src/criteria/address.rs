//! Addresses as people and languages spell them: `FR-003`, `fr_3` and `FR003` are one.

use std::ops::Range;

use specrev_core::quote;

/// A word or number of an address, in lower case and without leading zeros.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Token {
    pub text: String,
    pub span: Range<usize>,
}

impl Token {
    pub(crate) fn is_number(&self) -> bool {
        self.text.starts_with(|c: char| c.is_ascii_digit())
    }
}

pub(crate) fn tokens(text: &str) -> Vec<Token> {
    let chars: Vec<(usize, char)> = text.char_indices().collect();
    let at = |index: usize| chars.get(index).map_or(' ', |&(_, c)| c);
    let continues = |index: usize| {
        let (before, this, after) = (at(index - 1), at(index), at(index + 1));
        if before.is_ascii_digit() {
            // The letter of `FR-006a`.
            this.is_ascii_digit() || this.is_ascii_lowercase() && !after.is_lowercase()
        } else {
            let starts_word =
                this.is_uppercase() && (before.is_lowercase() || after.is_lowercase());
            this.is_alphanumeric() && !this.is_ascii_digit() && !starts_word
        }
    };
    let mut found = Vec::new();
    let mut index = 0;
    while index < chars.len() {
        let start = chars[index].0;
        index += 1;
        if !at(index - 1).is_alphanumeric() {
            continue;
        }
        while continues(index) {
            index += 1;
        }
        let span = start..chars.get(index).map_or(text.len(), |&(end, _)| end);
        let mut word = &text[span.clone()];
        while word.starts_with('0') && word[1..].starts_with(|c: char| c.is_ascii_digit()) {
            word = &word[1..];
        }
        found.push(Token { text: word.to_lowercase(), span });
    }
    found
}

pub(crate) fn key_of(tokens: &[Token]) -> String {
    tokens.iter().map(|token| token.text.as_str()).collect::<Vec<_>>().join(" ")
}

/// What two spellings of an ID share.
pub(crate) fn key(address: &str) -> String {
    key_of(&tokens(address))
}

/// What two spellings of a name share. `GitHub login` is `github_login`, so the key has no spaces.
pub(crate) fn name_key(name: &str) -> String {
    let name = if name.is_ascii() { name.to_owned() } else { quote::normalise(name) };
    name.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether an address is an ID, such as `FR-003`, `US1/AC2` or `2.1`, as against a name.
pub(crate) fn is_id(address: &str) -> bool {
    let is_code = !address.contains(' ') && !address.starts_with(char::is_lowercase);
    (is_code || address.starts_with("Property "))
        && tokens(address).last().is_some_and(Token::is_number)
}

/// An address made of a statement's first `words` words.
pub(crate) fn derived(statement: &str, words: usize) -> String {
    // Scripts without spaces have no words to count.
    const CHARS_PER_WORD: usize = 12;
    let lower = statement.to_lowercase().replace(['\'', '’'], "");
    let parts = lower.split(|c: char| !c.is_alphanumeric()).filter(|part| !part.is_empty());
    let mut room = words * CHARS_PER_WORD;
    let mut fitting = Vec::new();
    for part in parts.take(words) {
        let mut kept = String::new();
        for c in part.chars() {
            let width = if c.len_utf8() > 2 { 4 } else { 1 };
            let Some(left) = room.checked_sub(width) else { break };
            room = left;
            kept.push(c);
        }
        if kept.is_empty() {
            break;
        }
        fitting.push(kept);
    }
    fitting.join("-")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_an_id_agree() {
        assert_eq!(["FR-003", "fr_3", "FR003"].map(key), ["fr 3"; 3]);
        assert_eq!(key("TestAC11NothingIsFree"), "test ac 11 nothing is free");
        assert_eq!(key("FR-006a or 0 or 2days"), "fr 6a or 0 or 2 days");
        assert_eq!(key("US1/AC2"), "us 1 ac 2");
    }

    #[test]
    fn ids_are_told_from_names() {
        assert_eq!(["FR-003", "US1/AC2", "2.1", "Property 4"].map(is_id), [true; 4]);
        assert_eq!(["Success", "Retry 3", "a-fee-of-25"].map(is_id), [false; 3]);
    }

    #[test]
    fn a_derived_address_is_short_in_any_script() {
        assert_eq!(
            derived("A tool that's on loan can't be borrowed.", 6),
            "a-tool-thats-on-loan-cant"
        );
        assert_eq!(
            derived("貸出中の道具は借りられないものとする必要がある", 3),
            "貸出中の道具は借り"
        );
    }
}
