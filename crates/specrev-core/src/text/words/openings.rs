//! The places at which a phrase can begin, each with a small hash of its first word.
//!
//! A dozen lists are sought in every document. The document is cut into words once, and each list
//! then looks only where its own first words stand.

use std::ops::ControlFlow;

use crate::text::scan::{self, Answers, Bytes, CHUNK};

/// How many hashes there are.
pub(super) const SLOTS: usize = 1 << 11;

/// Calls `visit` with the offset and the hash of every word, mark and character beyond ASCII in
/// `text`, until it breaks.
#[inline(always)]
pub(super) fn each(
    text: &str,
    mut visit: impl FnMut(usize, usize) -> ControlFlow<()>,
) -> ControlFlow<()> {
    let bytes = text.as_bytes();
    let mut inside = scan::chunk_bits(bytes, 0, is_inside);
    for start in (0..bytes.len()).step_by(CHUNK) {
        let next = start + CHUNK;
        let next_inside =
            if next < bytes.len() { scan::chunk_bits(bytes, next, is_inside) } else { 0 };
        let ends = !(u128::from(next_inside) << CHUNK | u128::from(inside)) >> 1;
        let mut starts =
            !inside & scan::chunk_bits(bytes, start, |_, byte| !byte.is_between(0, b' '));
        while starts != 0 {
            let place = starts.trailing_zeros();
            let length = ((ends >> place) as u32 | 0x80).trailing_zeros() + 1;
            let at = start + place as usize;
            visit(at, hash(eight_from(bytes, at), length))?;
            starts &= starts - 1;
        }
        inside = next_inside;
    }
    ControlFlow::Continue(())
}

/// Whether a byte goes on with the word or the character before it.
#[inline(always)]
fn is_inside(before: Bytes, byte: Bytes) -> Answers {
    before.is_alphanumeric() & byte.is_alphanumeric() | byte.is_between(0x80, 0xbf)
}

/// The hash of the ASCII letters and digits that `text` starts with, in any case, or else of its
/// first character.
#[inline(always)]
pub(super) fn slot(text: &str) -> usize {
    let length = match text.bytes().take(8).take_while(u8::is_ascii_alphanumeric).count() {
        0 => text.chars().next().map_or(1, char::len_utf8),
        run => run,
    };
    hash(eight_from(text.as_bytes(), 0), length as u32)
}

/// The hash of the first `length` of eight bytes, in any case.
#[inline(always)]
fn hash(eight: u64, length: u32) -> usize {
    let first = (eight | u64::from_le_bytes([0x20; 8])) << (64 - 8 * length);
    ((first ^ first >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
}

#[inline(always)]
fn eight_from(bytes: &[u8], at: usize) -> u64 {
    let rest = &bytes[at..];
    u64::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)))
}

#[cold]
fn padded(few: &[u8]) -> [u8; 8] {
    std::array::from_fn(|index| few.get(index).copied().unwrap_or_default())
}

/// The openings of a whole document, chained by their hash.
#[derive(Debug, Clone)]
pub(crate) struct Openings {
    /// For each hash, its last opening. Openings count from 1, and 0 is none.
    lasts: Box<[u32; SLOTS]>,
    /// Each opening's offset, and the one before it with the same hash.
    all: Vec<(u32, u32)>,
}

impl Openings {
    pub(crate) fn of(text: &str) -> Self {
        let (mut lasts, mut all) = (Box::new([0; SLOTS]), Vec::with_capacity(text.len() / 4));
        let _ = each(text, |at, slot| {
            let previous = std::mem::replace(&mut lasts[slot], all.len() as u32 + 1);
            all.push((at as u32, previous));
            ControlFlow::Continue(())
        });
        Self { lasts, all }
    }

    /// The offsets of the openings with this hash, last first.
    pub(super) fn with(&self, slot: usize) -> impl Iterator<Item = usize> {
        let numbered = |number: u32| self.all.get((number as usize).checked_sub(1)?);
        let chain = std::iter::successors(numbered(self.lasts[slot]), move |one| numbered(one.1));
        chain.map(|&(at, _)| at as usize)
    }
}
