//! Whether two claims are about the same defect. When in doubt they are not: a duplicate costs a
//! moment, and a wrong merge loses a finding.

use specrev_core::passage::terms;

use super::sweep::SLIP;
use super::{Claim, overlap};

impl Claim {
    /// Both must have their places in the same text.
    pub(crate) fn is_same_defect(&self, other: &Self) -> bool {
        let titles = || similarity(&self.message, &other.message);
        let whole = |claim: &Self| format!("{} {}", claim.message, claim.problem);
        let is_shared = |place: &&_| other.places.iter().any(|theirs| overlap(place, theirs));
        let shared = self.places.iter().filter(is_shared).count();
        if self.places.is_empty() || other.places.is_empty() {
            return titles() >= 0.7;
        }
        let have_same_sides =
            other.places.len() >= 2 && shared >= other.places.len() && shared == self.places.len();
        let are_worded_alike = || titles() >= 0.5 || similarity(&whole(self), &whole(other)) >= 0.4;
        // Two readers of one text often find one defect, and word it as differently as their tasks.
        let is_second_sight = (self.rule == SLIP) != (other.rule == SLIP)
            && (shared >= 2 || similarity(&whole(self), &whole(other)) >= 0.25);
        have_same_sides || shared > 0 && (is_second_sight || are_worded_alike())
    }

    /// Whether this is the `earlier` defect and says what its title said. Two defects in one passage
    /// share that passage's words and often a "no", so those words do not count.
    pub(crate) fn restates(&self, earlier: &Self) -> bool {
        let quotes: Vec<&str> = earlier.places.iter().map(|place| place.quote.as_str()).collect();
        let common = terms(&format!("no not never {}", quotes.join(" ")));
        let title = terms(&earlier.message);
        let distinctive = if title.is_subset(&common) { title } else { &title - &common };
        let said = terms(&format!("{} {}", self.message, self.problem));
        self.is_same_defect(earlier)
            && distinctive.intersection(&said).count() * 4 >= distinctive.len() * 3
    }
}

/// The share of their terms that two texts have in common, from 0 to 1.
pub(crate) fn similarity(one: &str, other: &str) -> f64 {
    if one.trim() == other.trim() {
        return 1.0;
    }
    let (one, other) = (terms(one), terms(other));
    one.intersection(&other).count() as f64 / one.union(&other).count().max(1) as f64
}

#[cfg(test)]
mod tests {
    use specrev_core::{Finding, Severity, Source};

    use super::*;

    fn claim(title: &str, lines: &[usize]) -> Claim {
        let source = Source::new("a.md", "one\ntwo\nthree\n");
        let place = |line: &usize| source.location(source.line_span(*line));
        let claim = Claim::from(&Finding::new("walk", Severity::High, place(&1), title));
        Claim { places: lines.iter().map(place).collect(), ..claim }
    }

    #[test]
    fn one_place_needs_like_words_and_two_do_not() {
        let timeout = claim("The export job has no timeout", &[1]);
        assert!(timeout.is_same_defect(&claim("No timeout for export jobs", &[1, 2])));
        assert!(!timeout.is_same_defect(&claim("No timeout for export jobs", &[2])));
        assert!(!timeout.is_same_defect(&claim("Nobody is told when the export job fails", &[1])));
        assert!(claim("Two limits", &[1, 3]).is_same_defect(&claim("Sizes conflict", &[3, 1])));
    }

    #[test]
    fn a_slip_that_shares_two_places_with_a_design_finding_is_that_finding() {
        let (design, other) = (claim("Two limits", &[1, 2, 3]), claim("Sizes conflict", &[1, 3]));
        assert!(!design.is_same_defect(&other));
        assert!(design.is_same_defect(&Claim { rule: SLIP.to_owned(), ..other }));
    }

    #[test]
    fn a_restatement_says_what_was_wrong_and_not_only_where() {
        let timeout = claim("The export job has no timeout", &[1]);
        assert!(claim("Timeout missing for export jobs", &[1]).restates(&timeout));
        assert!(!claim("The export job has no owner", &[1]).restates(&timeout));
        assert!(!claim("Nobody checks them", &[1, 3]).restates(&claim("Sizes conflict", &[1, 3])));
    }

    #[test]
    fn words_are_compared_in_scripts_without_spaces() {
        assert!(
            similarity("保存期間が矛盾する", "保存期間の矛盾")
                > similarity("保存期間が矛盾する", "認証方式がない")
        );
    }
}
