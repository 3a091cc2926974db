//! What stands in for a secret, and how to tell that a text holds such a stand-in.

use super::{Span, hash};

/// For a secret that never has to be put back.
pub const KEY: &str = "[key]";
const OPENING: &str = "withheld-";
const DIGITS: usize = 8;

/// For a secret that may have to be put back. Whoever has the secret can work out its tag.
pub fn tag(secret: &str) -> String {
    format!("{OPENING}{}", &hash::of_bytes(secret)[..DIGITS])
}

/// Where the tags are in a text.
pub fn tags(text: &str) -> impl Iterator<Item = Span> {
    text.match_indices(OPENING).filter_map(|(start, _)| {
        let end = start + OPENING.len() + DIGITS;
        let digits = text.get(start + OPENING.len()..end)?;
        digits.bytes().all(|byte| byte.is_ascii_hexdigit()).then_some(start..end)
    })
}

pub(crate) fn count(text: &str) -> usize {
    text.matches(KEY).count() + tags(text).count()
}
