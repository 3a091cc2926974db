//! Whether two claims are about the same quantity.

use super::claim::{Bound, Claim};

/// A bit for each word of a claim, which rules out most others at a glance.
#[derive(Debug, Clone, Copy)]
pub(super) struct Sketch {
    bits: u64,
    words: usize,
    /// How many words fell on a bit that another had set.
    hidden: usize,
}

impl Sketch {
    pub(super) fn of(hashes: &[u64]) -> Self {
        let bits = hashes.iter().fold(0_u64, |bits, hash| bits | 1 << (hash >> 58));
        Self { bits, words: hashes.len(), hidden: hashes.len() - bits.count_ones() as usize }
    }

    /// False only where too few words are shared for [`Claim::is_about_the_same`], names apart.
    pub(super) fn may_be_like(self, other: Self) -> bool {
        let most = (self.bits & other.bits).count_ones() as usize + self.hidden.min(other.hidden);
        most >= self.words.min(other.words) || most * 3 >= self.words + other.words
    }
}

impl Claim<'_> {
    /// A megabyte has two sizes, and a month several lengths.
    pub(super) fn tolerance(&self) -> f64 {
        match self.dimension {
            "size" => 0.05,
            "time" if self.value > 2e6 => 0.02,
            _ => 1e-9,
        }
    }

    pub(super) fn is_about_the_same(&self, other: &Self) -> bool {
        let shared = self.hashes.iter().filter(|word| other.hashes.contains(word)).count();
        let (fewer, more) =
            (self.set.len().min(other.set.len()), self.set.len().max(other.set.len()));
        if self.is_unspaced {
            return shared >= 3 && shared == more && !self.is_set_apart_from(other);
        } else if self.name.is_some() && self.name == other.name {
            return (!self.is_conditional && !other.is_conditional || shared == more)
                && !self.is_set_apart_from(other);
        }
        let is_limit = self.bound == other.bound && self.bound != Bound::Exact;
        let is_framed = is_limit
            || self.shares_a_lifetime(other)
            || self.relation.is_some() && other.relation.is_some();
        let is_alike = match () {
            _ if shared == more => {
                shared >= 2
                    || shared == 1 && is_limit && matches!(self.dimension, "size" | "length")
            }
            _ if self.bound != other.bound && !is_framed => false,
            _ if shared == fewer => shared >= 2 && more - shared <= if is_framed { 4 } else { 1 },
            _ => {
                shared >= 3 && is_framed && shared * 2 >= self.set.len() + other.set.len() - shared
            }
        };
        is_alike
            && !self.is_set_apart_from(other)
            && !self.is_narrower_than(other)
            && !other.is_narrower_than(self)
    }

    fn shares_a_lifetime(&self, other: &Self) -> bool {
        self.lifetimes.iter().zip(other.lifetimes).any(|(&one, other)| one && other)
    }

    /// Whether their places or forms let both hold, however alike their words.
    fn is_set_apart_from(&self, other: &Self) -> bool {
        let are_cases = self.case.zip(other.case).is_some_and(|(one, another)| one != another);
        // A limit for each minute and one for each day can both hold.
        let differ_in_period = self.dimension == "rate" && self.period != other.period;
        let is_one_file = self.document == other.document;
        let are_opposed = self.bound != other.bound
            && (self.bound == Bound::AtLeast || other.bound == Bound::AtLeast);
        // "Valid for" is "expires after".
        let is_lifetime = self.shares_a_lifetime(other);
        let differ_in_relation = self.relation.zip(other.relation).is_some_and(|(one, other)| {
            one != other
                && !(is_lifetime
                    && [one, other].iter().all(|word| matches!(*word, "for" | "after")))
        });
        // The same field under two like headings describes two things.
        let are_variants = is_one_file
            && self.setting.zip(other.setting).is_some_and(|(a, b)| {
                a != b && self.outer == other.outer && self.words == other.words
                    || a.1.zip(b.1).is_some_and(|(a, b)| a != b)
            });
        is_one_file && self.block == other.block
            || are_cases
            || differ_in_period
            || are_opposed
            || differ_in_relation
            || are_variants
            || self.is_in_scenario && other.is_in_scenario
    }

    /// Whether a word that only this claim has makes it a case of its own: "admin sessions",
    /// "for kiosks", or one that stands where the other has a different word.
    fn is_narrower_than(&self, other: &Self) -> bool {
        let is_own = |claim: &Self, other: &Self, word: &str| {
            claim.set.contains(&word) && !other.set.contains(&word)
        };
        let is_condition = |word: &&str| {
            matches!(
                *word,
                "if" | "when"
                    | "unless"
                    | "while"
                    | "where"
                    | "for"
                    | "per"
                    | "on"
                    | "in"
                    | "with"
                    | "without"
            )
        };
        let at = |index: Option<usize>| {
            index.and_then(|index| self.words.get(index)).copied().unwrap_or_default()
        };
        self.words.iter().enumerate().filter(|(_, word)| is_own(self, other, word)).any(
            |(index, _)| {
                let (previous, next) = (at(index.checked_sub(1)), at(Some(index + 1)));
                let lead = if matches!(previous, "a" | "an" | "the" | "each") {
                    at(index.checked_sub(2))
                } else {
                    previous
                };
                let before_next = other
                    .words
                    .iter()
                    .position(|word| *word == next)
                    .filter(|_| other.set.contains(&next));
                let there = before_next.map(|position| {
                    position.checked_sub(1).map_or("", |position| other.words[position])
                });
                let is_verb = matches!(lead, "must" | "shall" | "should" | "will" | "to")
                    || index >= 2 && is_own(self, other, previous);
                let modifies = there.is_some_and(|there| {
                    is_own(other, self, there)
                        || matches!(there, "" | "a" | "an" | "the" | "each" | "every") && !is_verb
                });
                let replaces = other.words.windows(2).any(|pair| {
                    pair[0] == previous
                        && other.set.contains(&previous)
                        && is_own(other, self, pair[1])
                });
                modifies
                    || replaces
                    || is_condition(&lead)
                    || self.is_conditional && other.is_conditional
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::btree_set;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn a_sketch_rules_out_no_claim_that_shares_enough(
            one in btree_set(0..12_u64, 1..9), other in btree_set(0..12_u64, 1..9)
        ) {
            let shared = one.intersection(&other).count();
            let (fewer, both) = (one.len().min(other.len()), one.len() + other.len());
            // Four words to a bit.
            let [one, other] = [one, other].map(|words| {
                Sketch::of(&words.iter().map(|word| word << 56).collect::<Vec<_>>())
            });
            prop_assert!(one.may_be_like(other) || shared < fewer && shared * 3 < both);
        }
    }
}
