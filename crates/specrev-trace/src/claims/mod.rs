//! Which tests claim which criteria: by name, by comment, or through the map file.

mod index;
pub mod map;
mod resolve;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeSet, HashMap};

use specrev_core::{Finding, Location, Severity, Spec};

use self::index::AddressIndex;
use self::map::Map;
use self::resolve::BadClaim;
use self::text::Reference;
use crate::criteria::Criterion;
use crate::criteria::archive::ArchivedDelta;
use crate::suite::evidence::{MatchedTests, TestRef};
use crate::suite::{Comment, Suite};

/// Every spec of a project that a claim could mean.
pub(super) struct Specs<'a> {
    pub traced: Vec<(&'a Spec, &'a [Criterion])>,
    pub others: &'a [Spec],
    pub deltas: &'a [ArchivedDelta],
}

struct Claims<'a> {
    known: &'a AddressIndex<'a>,
    /// By traced spec, then by criterion.
    claimants: Vec<Vec<BTreeSet<TestRef>>>,
    bad: Vec<(Location, BadClaim)>,
}

/// The tests that claim each criterion of the traced specs in turn, and findings for the claims
/// that count for none.
pub(super) fn find(
    specs: &Specs,
    tests: MatchedTests,
    map: &Map,
) -> (Vec<BTreeSet<TestRef>>, Vec<Finding>) {
    let known = AddressIndex::new(specs);
    let claimants = known.criteria.iter().map(|own| vec![BTreeSet::new(); own.len()]).collect();
    let mut claims = Claims { known: &known, claimants, bad: Vec::new() };
    claims.read_tests(tests);
    claims.read_map(map, tests);
    let mut findings = claims.stray_claims(tests.suite);
    findings.extend(resolve::findings(claims.bad));
    findings.sort_by_cached_key(|one| (one.location.file.clone(), one.location.span.start));
    (claims.claimants.concat(), findings)
}

impl Claims<'_> {
    fn read_tests(&mut self, MatchedTests { suite, cases, matches, .. }: MatchedTests) {
        let known = self.known;
        // A scenario that no runner runs is only a spec's text.
        let is_test = |&test: &usize| !suite.is_scenario(test) || !matches.cases[test].is_empty();
        for test in (0..suite.tests.len()).filter(is_test) {
            let source = &suite.files[suite.tests[test].file].source;
            let read = |comment: &Comment| {
                let words = &source.text()[comment.span.clone()];
                (comment.span.start, text::in_comment(words, comment.is_heading, known))
            };
            let comments: Vec<_> = suite.comments(test).map(read).collect();
            let hint = comments.iter().find_map(|(_, reading)| reading.spec_hint.as_deref());
            let claimant = TestRef::Test(test);
            for (start, reading) in &comments {
                let place =
                    |r: &Reference| Some(source.location(start + r.span.start..start + r.span.end));
                self.credit(&claimant, &reading.references, hint, place);
            }
            // The names of a parametrised test's cases are known only from the run.
            let mut names: Vec<_> = suite.names(test).collect();
            if matches.cases[test].len() > 1 {
                let own = matches.cases[test].iter().filter(|&&case| matches.tests[case] == [test]);
                names.extend(own.map(|&case| cases[case].own_name()));
            }
            for name in names {
                let place = |_: &Reference| Some(suite.location(test));
                self.credit(&claimant, &text::in_name(name, known), hint, place);
            }
        }
        for case in (0..cases.len()).filter(|&case| matches.tests[case].is_empty()) {
            let references = text::in_name(&cases[case].name, known);
            self.credit(&TestRef::Case(case), &references, None, |_| None);
        }
    }

    fn stray_claims(&self, suite: &Suite) -> Vec<Finding> {
        let mut findings = Vec::new();
        for file in suite.files.iter().filter(|file| file.has_tests()) {
            for comment in file.stray_comments() {
                let (start, text) = (comment.span.start, file.source.text());
                let references =
                    text::in_comment(&text[comment.span.clone()], false, self.known).references;
                let is_own = |r: &&Reference| {
                    r.entries.iter().any(|e| self.known.is_traced(e.spec) && !e.criteria.is_empty())
                };
                if let Some(Reference { span, .. }) = references.iter().find(is_own) {
                    let place = file.source.location(start + span.start..start + span.end);
                    let help = "put it in a test, or directly above one with no blank line between";
                    let message = "this claim is on no test";
                    let finding = Finding::new("stray-claim", Severity::Low, place, message);
                    findings.push(Finding { help: help.to_owned(), ..finding });
                }
            }
        }
        findings
    }

    fn read_map(&mut self, map: &Map, tests: MatchedTests) {
        let is_traced =
            |name| self.known.specs_named(name).into_iter().any(|it| self.known.is_traced(it));
        let entries: Vec<_> = map.entries().filter(|entry| is_traced(entry.spec)).collect();
        let by_id = if entries.is_empty() { HashMap::new() } else { tests.by_id() };
        for entry in entries {
            let references = text::in_list(entry.address, true, self.known);
            let place = |_: &Reference| Some(entry.location.clone());
            for id in entry.tests {
                let unknown = vec![TestRef::Unknown(id.clone())];
                for claimant in by_id.get(id).unwrap_or(&unknown) {
                    self.credit(claimant, &references, Some(entry.spec), place);
                }
            }
        }
    }

    fn credit(
        &mut self,
        claimant: &TestRef,
        references: &[Reference],
        hint: Option<&str>,
        place: impl Fn(&Reference) -> Option<Location>,
    ) {
        let mut previous: Vec<(usize, usize)> = Vec::new();
        for reference in references {
            let mut lasts = Vec::new();
            for resolved in self.known.resolve(reference, hint) {
                let entry = match resolved {
                    Ok(entry) => entry,
                    Err(problem) => {
                        self.bad.extend(place(reference).map(|place| (place, problem)));
                        continue;
                    }
                };
                let from = previous.iter().find(|(spec, _)| *spec == entry.spec);
                let between = match (from, entry.criteria.first()) {
                    (Some(&(_, from)), Some(&to)) if reference.ends_range => from..to,
                    _ => 0..0,
                };
                for criterion in between.chain(entry.criteria.iter().copied()) {
                    self.claimants[entry.spec][criterion].insert(claimant.clone());
                }
                lasts.extend(entry.criteria.last().map(|&last| (entry.spec, last)));
            }
            previous = lasts;
        }
    }
}
