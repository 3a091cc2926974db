//! The places at which a phrase can begin, each with a small hash of its first word.
//!
//! A dozen lists are sought in every document. The document is cut into words once, and each list
//! then looks only where its own first words stand.

use crate::scan;

/// How many hashes there are.
pub(super) const SLOTS: usize = 1 << 11;

/// Every place in `text` at which a word, a mark or a character beyond ASCII starts.
pub(super) fn starts(text: &str) -> impl Iterator<Item = usize> {
    scan::places(text, |before, byte| {
        let is_inside = scan::is_alphanumeric(before) & scan::is_alphanumeric(byte);
        (byte > b' ') & (byte & 0xc0 != 0x80) & !is_inside
    })
}

/// The hash of the ASCII letters and digits at `at` in any case, or else of the character there.
#[inline(always)]
pub(super) fn slot(text: &str, at: usize) -> usize {
    const EACH: u64 = u64::MAX / 255;
    let rest = &text.as_bytes()[at..];
    let eight = u64::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(|| padded(rest)));
    // Tests all eight bytes at once, and leaves each answer in the byte's top bit.
    let is_between = |bytes: u64, low: u8, high: u8| {
        let bytes = bytes & (EACH * 0x7f);
        (bytes + EACH * u64::from(0x80 - low)) & !(bytes + EACH * u64::from(0x7f - high))
    };
    let small = eight | (EACH * 0x20);
    let is_alphanumeric = (is_between(small, b'a', b'z') | is_between(eight, b'0', b'9')) & !eight;
    let length = match (!is_alphanumeric & (EACH * 0x80)).trailing_zeros() / 8 {
        0 => (eight as u8).leading_ones().max(1),
        run => run,
    };
    let first = small << (64 - 8 * length);
    ((first ^ first >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - SLOTS.ilog2())) as usize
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
        for at in starts(text) {
            let previous = std::mem::replace(&mut lasts[slot(text, at)], all.len() as u32 + 1);
            all.push((at as u32, previous));
        }
        Self { lasts, all }
    }

    /// The offsets of the openings with this hash, last first.
    pub(super) fn with(&self, slot: usize) -> impl Iterator<Item = usize> {
        let numbered = |number: u32| self.all.get((number as usize).checked_sub(1)?);
        let chain = std::iter::successors(numbered(self.lasts[slot]), move |one| numbered(one.1));
        chain.map(|&(at, _)| at as usize)
    }
}
