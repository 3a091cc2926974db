//! Passes over a whole document, written so that they take many bytes in one step.

use std::ops::Range;

use memchr::memmem::Finder;
use wide::u8x16;

pub(crate) const CHUNK: usize = 64;
const LANES: usize = 16;

/// Bytes that are tested together. The answers combine with `&`, `|` and `!`.
#[derive(Clone, Copy)]
pub(crate) struct Bytes(u8x16);

pub(crate) type Answers = u8x16;

impl Bytes {
    #[inline(always)]
    fn at(bytes: &[u8], at: usize) -> Self {
        Self(u8x16::from_array(bytes[at..].first_chunk().copied().unwrap_or_default()))
    }

    #[inline(always)]
    pub(crate) fn is(self, byte: u8) -> Answers {
        self.0.simd_eq(u8x16::splat(byte))
    }

    #[inline(always)]
    pub(crate) fn is_between(self, low: u8, high: u8) -> Answers {
        let above_low = self.0 - u8x16::splat(low);
        above_low.min(u8x16::splat(high - low)).simd_eq(above_low)
    }

    #[inline(always)]
    pub(crate) fn is_digit(self) -> Answers {
        self.is_between(b'0', b'9')
    }

    #[inline(always)]
    pub(crate) fn is_lowercase(self) -> Answers {
        self.is_between(b'a', b'z')
    }

    #[inline(always)]
    pub(crate) fn is_uppercase(self) -> Answers {
        self.is_between(b'A', b'Z')
    }

    #[inline(always)]
    pub(crate) fn is_alphanumeric(self) -> Answers {
        Self(self.0 | u8x16::splat(0x20)).is_lowercase() | self.is_digit()
    }
}

/// Every offset at which `is(the byte before, the byte)` holds. Before the first byte stands a zero.
pub(crate) fn places(
    text: &str,
    is: impl Fn(Bytes, Bytes) -> Answers + Copy,
) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    let (mut next_chunk, mut found) = (0, 0_u64);
    std::iter::from_fn(move || {
        while found == 0 {
            if next_chunk >= bytes.len() {
                return None;
            }
            found = chunk_bits(bytes, next_chunk, is);
            next_chunk += CHUNK;
        }
        let at = next_chunk - CHUNK + found.trailing_zeros() as usize;
        found &= found - 1;
        Some(at)
    })
}

/// As [`places`], with one bit for each byte of the chunk that begins at `start`.
#[inline(always)]
pub(crate) fn chunk_bits(
    bytes: &[u8],
    start: usize,
    is: impl Fn(Bytes, Bytes) -> Answers + Copy,
) -> u64 {
    let window = start.checked_sub(1).and_then(|before| bytes.get(before..)?.first_chunk());
    let Some(window): Option<&[u8; CHUNK + 1]> = window else { return edge_bits(bytes, start, is) };
    let mut bits = 0;
    for at in [0, LANES, 2 * LANES, 3 * LANES] {
        bits |= u64::from(is(Bytes::at(window, at), Bytes::at(window, at + 1)).to_bitmask()) << at;
    }
    bits
}

/// As [`chunk_bits`], at either end of the text.
#[inline(never)]
fn edge_bits(bytes: &[u8], start: usize, is: impl Fn(Bytes, Bytes) -> Answers) -> u64 {
    let end = bytes.len().min(start + CHUNK);
    let mut bits = 0;
    for at in (start..end).step_by(LANES) {
        // The last step goes back far enough to be whole, and drops what it sees twice.
        let from = at.min(bytes.len().saturating_sub(LANES));
        let answers = match from {
            0 => {
                let first = match bytes.first_chunk() {
                    Some(&first) => u128::from_le_bytes(first),
                    None => bytes.iter().rfold(0, |all, &byte| all << 8 | u128::from(byte)),
                };
                let load = |all: u128| Bytes(u8x16::from_array(all.to_le_bytes()));
                is(load(first << 8), load(first))
            }
            _ => is(Bytes::at(bytes, from - 1), Bytes::at(bytes, from)),
        };
        bits |= u64::from(answers.to_bitmask()) >> (at - from) << (at - start);
    }
    bits & lowest(end.saturating_sub(start))
}

/// Whether any of the [`places`] of `text` is in `part`.
#[inline(always)]
pub(crate) fn any_in(
    text: &str,
    part: Range<usize>,
    is: impl Fn(Bytes, Bytes) -> Answers + Copy,
) -> bool {
    let bits = |start| chunk_bits(text.as_bytes(), start, is) & lowest(CHUNK.min(part.end - start));
    part.clone().step_by(CHUNK).any(|start| bits(start) != 0)
}

fn lowest(bits: usize) -> u64 {
    !u64::MAX.unbounded_shl(bits as u32)
}

/// How many bytes pass a test without branches.
pub(crate) fn count(text: &str, is: impl Fn(u8) -> bool) -> usize {
    let in_chunk = |chunk: &[u8]| chunk.iter().fold(0, |sum: u8, &byte| sum + u8::from(is(byte)));
    text.as_bytes().chunks(2 * CHUNK).map(|chunk| usize::from(in_chunk(chunk))).sum()
}

/// A table that tells whether a byte is one of these.
pub(crate) const fn byte_set(mut members: &[u8]) -> [bool; 256] {
    let mut set = [false; 256];
    while let [member, rest @ ..] = members {
        set[*member as usize] = true;
        members = rest;
    }
    set
}

/// The searcher for a fixed text. It is built once, as that takes longer than most searches.
macro_rules! needle {
    ($text:literal) => {{
        static FINDER: std::sync::LazyLock<memchr::memmem::Finder<'static>> =
            std::sync::LazyLock::new(|| memchr::memmem::Finder::new($text));
        &*FINDER
    }};
}
pub(crate) use needle;

/// Each place at which a [`needle`] occurs.
pub(crate) fn occurrences<'a>(
    text: &'a str,
    needle: &'a Finder<'_>,
) -> impl Iterator<Item = Range<usize>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        let at = done + needle.find(&text.as_bytes()[done..])?;
        done = at + needle.needle().len();
        Some(at..done)
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn finds_what_a_plain_loop_finds(text in "[ab é]{0,20}|[ab é]{0,200}") {
            let before = |at: usize| at.checked_sub(1).map_or(0, |at| text.as_bytes()[at]);
            let expected = (0..text.len()).filter(|&at| before(at) != b'a' && text.as_bytes()[at] != b'b');
            prop_assert!(places(&text, |before, byte| !before.is(b'a') & !byte.is(b'b')).eq(expected));
            prop_assert_eq!(count(&text, |byte| byte == b'a'), text.matches('a').count());
        }
    }
}
