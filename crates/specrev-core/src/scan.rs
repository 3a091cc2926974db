//! Passes over a whole document, written so that they take many bytes in one step.

use std::ops::Range;

use wide::u8x16;

pub(crate) const CHUNK: usize = 64;
const LANES: usize = 16;

/// Bytes that are tested together. The answers combine with `&`, `|` and `!`.
#[derive(Clone, Copy)]
pub(crate) struct Bytes(u8x16);

pub(crate) type Answers = u8x16;

impl Bytes {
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
pub(crate) fn chunk_bits(bytes: &[u8], start: usize, is: impl Fn(Bytes, Bytes) -> Answers) -> u64 {
    let test = |window: &[u8; CHUNK + 1]| {
        let from =
            |at: usize| Bytes(u8x16::from_array(std::array::from_fn(|lane| window[at + lane])));
        let bits = |at: usize| u64::from(is(from(at), from(at + 1)).to_bitmask()) << at;
        bits(0) | bits(LANES) | bits(2 * LANES) | bits(3 * LANES)
    };
    let (copy, mut within) = (&mut None, u64::MAX);
    let window = start.checked_sub(1).and_then(|before| bytes.get(before..)?.first_chunk());
    let window = window.unwrap_or_else(|| copy.insert(padded(bytes, start, &mut within)));
    test(window) & within
}

/// The window of a chunk at either end of the text. Clears the bits of `within` that lie beyond it.
#[inline(never)]
fn padded(bytes: &[u8], start: usize, within: &mut u64) -> [u8; CHUNK + 1] {
    let inside = bytes.get(start..bytes.len().min(start + CHUNK)).unwrap_or_default();
    let mut window = [0; CHUNK + 1];
    window[0] = start.checked_sub(1).and_then(|before| bytes.get(before)).map_or(0, |&byte| byte);
    window[1..=inside.len()].copy_from_slice(inside);
    *within = !u64::MAX.unbounded_shl(inside.len() as u32);
    window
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

/// Each place at which `needle` occurs, none overlapping the one before.
pub(crate) fn occurrences<'a>(
    text: &'a str,
    needle: &'a str,
) -> impl Iterator<Item = Range<usize>> {
    // A searcher takes longer to build than a short needle takes to find by its first two bytes.
    // A long one needs the searcher to stay linear.
    const SHORT: usize = 32;
    let (by_pair, by_searcher) = match *needle.as_bytes() {
        [first, second, ..] if needle.len() <= SHORT => {
            (Some(places(text, move |before, byte| before.is(first) & byte.is(second))), None)
        }
        _ => (None, Some(Box::new(memchr::memmem::find_iter(text.as_bytes(), needle)))),
    };
    let mut done = 0;
    let by_pair = by_pair.into_iter().flatten().filter_map(move |second| {
        let at = second.checked_sub(1).filter(|&at| at >= done)?;
        text.as_bytes()[at..].starts_with(needle.as_bytes()).then(|| {
            done = at + needle.len();
            at
        })
    });
    by_pair.chain(by_searcher.into_iter().flatten()).map(|at| at..at + needle.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn finds_what_a_plain_loop_finds(text in "[ab é]{0,200}") {
            let before = |at: usize| at.checked_sub(1).map_or(0, |at| text.as_bytes()[at]);
            let expected = (0..text.len()).filter(|&at| before(at) != b'a' && text.as_bytes()[at] != b'b');
            prop_assert!(places(&text, |before, byte| !before.is(b'a') & !byte.is(b'b')).eq(expected));
            prop_assert_eq!(count(&text, |byte| byte == b'a'), text.matches('a').count());
        }

        #[test]
        fn finds_a_needle_where_the_standard_search_does(
            text in "[aé\\x00]{0,200}",
            needle in "[aé\\x00]{1,4}|a{33}",
        ) {
            let expected = text.match_indices(&needle).map(|(at, _)| at..at + needle.len());
            prop_assert!(occurrences(&text, &needle).eq(expected));
        }
    }
}
