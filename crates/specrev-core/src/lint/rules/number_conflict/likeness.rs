//! Whether two claims are about the same quantity.

use super::claim::{Bound, StatedQuantity};

impl StatedQuantity<'_> {
    /// By what share two values may differ and still agree. A megabyte is 1,000 or 1,024 kilobytes,
    /// and months differ in length.
    pub(super) fn tolerance(&self) -> f64 {
        match self.dimension {
            "size" => 0.05,
            "time" if self.value > 2e6 => 0.02,
            _ => 1e-9,
        }
    }

    pub(super) fn is_about_the_same(&self, other: &Self) -> bool {
        let shared = self.hashes.iter().filter(|word| other.hashes.contains(word)).count();
        let fewer = self.stems.len().min(other.stems.len());
        let more = self.stems.len().max(other.stems.len());
        // A scenario may set any scene, but it cannot give a thing another lifetime.
        if (self.is_set_up || other.is_set_up) && !(shared == more && self.shares_a_lifetime(other))
        {
            return false;
        }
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
        let is_alike = if shared == more {
            shared >= 2 || shared == 1 && is_limit && matches!(self.dimension, "size" | "length")
        } else if self.bound != other.bound && !is_framed {
            false
        } else if shared == fewer {
            shared >= 2 && more - shared <= if is_framed { 4 } else { 1 }
        } else {
            shared >= 3 && is_framed && shared * 2 >= self.stems.len() + other.stems.len() - shared
        };
        is_alike
            && !self.is_set_apart_from(other)
            && !self.is_narrower_than(other)
            && !other.is_narrower_than(self)
    }

    /// For two claims about the same thing, whether that is beyond doubt.
    pub(super) fn surely_conflicts_with(&self, other: &Self) -> bool {
        let within = |one: &Self, other: &Self| one.stems.iter().all(|it| other.stems.contains(it));
        let is_nested = within(self, other) || within(other, self);
        let are_demanded = self.is_demanded && other.is_demanded;
        let is_named = self.name.is_some() && self.name == other.name;
        let is_lifetime = self.shares_a_lifetime(other);
        let is_repeated =
            self.document != other.document && self.stems == other.stems && self.stems.len() > 2;
        is_repeated
            || are_demanded && (is_nested || is_named || is_lifetime)
            || is_nested && is_lifetime
            || is_named && (self.is_demanded || other.is_demanded)
    }

    fn shares_a_lifetime(&self, other: &Self) -> bool {
        self.lifetimes.iter().zip(other.lifetimes).any(|(&one, other)| one && other)
    }

    /// Whether their places or forms let both hold, however alike their words.
    fn is_set_apart_from(&self, other: &Self) -> bool {
        let are_cases = self.case.zip(other.case).is_some_and(|(one, another)| one != another)
            || !self.figures.is_empty()
                && !other.figures.is_empty()
                && self.figures != other.figures;
        // A limit for each minute and one for each day can both hold.
        let differ_in_period = self.dimension == "rate" && self.period != other.period;
        let is_one_file = self.document == other.document;
        let are_opposed = self.bound != other.bound
            && (self.bound == Bound::AtLeast || other.bound == Bound::AtLeast);
        // "Valid for" means the same as "expires after".
        let is_lifetime = self.shares_a_lifetime(other);
        let differ_in_relation = self.relation.zip(other.relation).is_some_and(|(one, other)| {
            one != other
                && !(is_lifetime
                    && [one, other].iter().all(|word| matches!(*word, "for" | "after")))
        });
        // The same field under two similar headings describes two things.
        let are_variants = is_one_file
            && self.setting.zip(other.setting).is_some_and(|(a, b)| {
                a != b && self.outer == other.outer && self.words == other.words
                    || a.1.zip(b.1).is_some_and(|(a, b)| a != b)
            });
        // Labels in one list name its cases, and a label that recurs under headings is a field.
        let are_labelled = is_one_file
            && self.label.zip(other.label).is_some_and(|(one, another)| {
                if one == another {
                    self.section != other.section
                } else {
                    self.section == other.section
                }
            });
        is_one_file && self.block == other.block
            || are_labelled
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
            claim.stems.contains(&word) && !other.stems.contains(&word)
        };
        const CONDITIONS: [&str; 11] =
            ["if", "when", "unless", "while", "where", "for", "per", "on", "in", "with", "without"];
        let at = |index: Option<usize>| {
            index.and_then(|index| self.words.get(index)).copied().unwrap_or_default()
        };
        self.words.iter().enumerate().filter(|(_, word)| is_own(self, other, word)).any(
            |(index, _)| {
                let previous = at(index.checked_sub(1));
                let next = at(Some(index + 1));
                let lead = if matches!(previous, "a" | "an" | "the" | "each") {
                    at(index.checked_sub(2))
                } else {
                    previous
                };
                let before_next =
                    other.words.iter().position(|word| *word == next && other.stems.contains(word));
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
                        && other.stems.contains(&previous)
                        && is_own(other, self, pair[1])
                });
                modifies
                    || replaces
                    || CONDITIONS.contains(&lead)
                    || self.is_conditional && other.is_conditional
            },
        )
    }
}
