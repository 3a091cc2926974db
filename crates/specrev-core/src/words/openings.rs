//! The places at which a phrase can begin, each with a small hash of its first word.
//!
//! A dozen lists are sought in every document. The document is cut into words once, and each list
//! then needs one look in a table for each word.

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
#[inline]
pub(super) fn slot(text: &str, at: usize) -> usize {
    const EACH: u64 = u64::MAX / 255;
    let rest = &text.as_bytes()[at..];
    let eight = u64::from_le_bytes(rest.first_chunk().copied().unwrap_or_else(|| {
        std::array::from_fn(|index| rest.get(index).copied().unwrap_or_default())
    }));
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

/// The openings of a whole document.
#[derive(Debug, Clone)]
pub(crate) struct Openings {
    starts: Vec<u32>,
    slots: Vec<u16>,
}

impl Openings {
    pub(crate) fn of(text: &str) -> Self {
        let mut places = Vec::with_capacity(text.len() / 4);
        starts(text).for_each(|at| places.push(at as u32));
        let slots = places.iter().map(|&at| slot(text, at as usize) as u16).collect();
        Self { starts: places, slots }
    }

    /// The places and hashes of the openings whose hash is wanted.
    pub(super) fn among(
        &self,
        is_wanted: impl Fn(usize) -> bool,
    ) -> impl Iterator<Item = (usize, usize)> {
        let slots = self.slots.iter().map(|&slot| usize::from(slot) % SLOTS).enumerate();
        slots
            .filter(move |&(_, slot)| is_wanted(slot))
            .map(|(index, slot)| (self.starts[index] as usize, slot))
    }
}
