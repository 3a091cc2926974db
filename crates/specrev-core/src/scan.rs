//! Passes over a whole document, written so that they take many bytes in one step.

use std::ops::Range;

const CHUNK: usize = 64;

/// Every offset at which `is(the byte before, the byte)` holds. Before the first byte stands a zero.
///
/// `is` should have no branches (`&` in place of `&&`), so that it compiles to vector instructions.
pub(crate) fn places(
    text: &str,
    is: impl Fn(u8, u8) -> bool + Copy,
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

/// One bit for each byte of the chunk that begins at `start`.
#[inline(never)]
fn chunk_bits(bytes: &[u8], start: usize, is: impl Fn(u8, u8) -> bool) -> u64 {
    let length = CHUNK.min(bytes.len() - start);
    let mut padded = [0; CHUNK + 1];
    let window = start.checked_sub(1).and_then(|before| bytes[before..].first_chunk());
    let window: &[u8; CHUNK + 1] = window.unwrap_or_else(|| {
        padded[0] = start.checked_sub(1).map_or(0, |before| bytes[before]);
        padded[1..=length].copy_from_slice(&bytes[start..start + length]);
        &padded
    });
    let mut flags = [0; CHUNK];
    for (at, flag) in flags.iter_mut().enumerate() {
        *flag = u8::from(is(window[at], window[at + 1]));
    }
    // The product gathers the low bits of eight bytes in its top byte.
    let pack =
        |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    let bits = flags.as_chunks().0.iter().rev().fold(0, |bits, eight| bits << 8 | pack(eight));
    bits & (u64::MAX >> (CHUNK - length))
}

/// How many bytes pass a test without branches.
pub(crate) fn count(text: &str, is: impl Fn(u8) -> bool) -> usize {
    let in_chunk = |chunk: &[u8]| chunk.iter().fold(0, |sum: u8, &byte| sum + u8::from(is(byte)));
    text.as_bytes().chunks(2 * CHUNK).map(|chunk| usize::from(in_chunk(chunk))).sum()
}

/// As [`u8::is_ascii_alphanumeric`], without branches.
#[inline]
pub(crate) fn is_alphanumeric(byte: u8) -> bool {
    ((byte | 0x20).wrapping_sub(b'a') < 26) | byte.is_ascii_digit()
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

/// Each place at which `needle` occurs.
pub(crate) fn occurrences<'a>(
    text: &'a str,
    needle: &'a str,
) -> impl Iterator<Item = Range<usize>> {
    memchr::memmem::find_iter(text.as_bytes(), needle).map(|at| at..at + needle.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn finds_what_a_plain_loop_finds(text in "[ab é]{0,200}") {
            let is = |before: u8, byte: u8| before != b'a' && byte != b'b';
            let before = |at: usize| at.checked_sub(1).map_or(0, |at| text.as_bytes()[at]);
            let expected = (0..text.len()).filter(|&at| is(before(at), text.as_bytes()[at]));
            prop_assert!(places(&text, is).eq(expected));
            prop_assert_eq!(count(&text, |byte| byte == b'a'), text.matches('a').count());
        }
    }
}
