//! Which tests claim which criteria: by name, by comment, or through the map file.

mod index;
pub mod map;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeSet, HashMap};

use specrev_core::{Finding, Location, Severity, Spec};

use self::index::{AddressIndex, ItemRef, OWN};
use self::map::Map;
use self::text::Reference;
use crate::criteria::Criterion;
use crate::suite::evidence::{MatchedTests, TestRef};
use crate::suite::{Comment, Suite};

struct Claims<'a> {
    known: &'a AddressIndex<'a>,
    criteria: &'a [Criterion],
    by_criterion: Vec<BTreeSet<TestRef>>,
    findings: Vec<Finding>,
}

/// The tests that claim each criterion, and findings for the claims that count for none.
pub(super) fn find(
    spec: &Spec,
    others: &[Spec],
    criteria: &[Criterion],
    tests: MatchedTests,
    map: &Map,
) -> (Vec<BTreeSet<TestRef>>, Vec<Finding>) {
    let known = AddressIndex::new(spec, criteria, others);
    let by_criterion = vec![BTreeSet::new(); criteria.len()];
    let mut claims = Claims { known: &known, criteria, by_criterion, findings: Vec::new() };
    claims.read_tests(tests);
    claims.read_stray_comments(tests.suite);
    claims.read_map(map, tests);
    let mut findings = claims.findings;
    // A comment on a group is read once for each of its tests.
    findings.sort_by_cached_key(|one| (one.location.file.clone(), one.location.span.start));
    findings.dedup();
    (claims.by_criterion, findings)
}

impl Claims<'_> {
    fn read_tests(&mut self, MatchedTests { suite, cases, matches, .. }: MatchedTests) {
        let known = self.known;
        for test in 0..suite.tests.len() {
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

    fn read_stray_comments(&mut self, suite: &Suite) {
        for file in suite.files.iter().filter(|file| file.has_tests()) {
            for comment in file.stray_comments() {
                let (start, text) = (comment.span.start, file.source.text());
                let references =
                    text::in_comment(&text[comment.span.clone()], false, self.known).references;
                let is_own = |r: &&Reference| {
                    r.entries.iter().any(|e| e.spec == OWN && !e.criteria.is_empty())
                };
                if let Some(Reference { span, .. }) = references.iter().find(is_own) {
                    let place = file.source.location(start + span.start..start + span.end);
                    let help = "put it in a test, or directly above one with no blank line between";
                    let message = "this claim is on no test";
                    let finding = Finding::new("stray-claim", Severity::Low, place, message);
                    self.findings.push(Finding { help: help.to_owned(), ..finding });
                }
            }
        }
    }

    fn read_map(&mut self, map: &Map, tests: MatchedTests) {
        let entries: Vec<_> =
            map.entries().filter(|entry| self.known.specs_named(entry.spec) == [OWN]).collect();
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
        let mut previous: Option<usize> = None;
        for reference in references {
            let earned = match self.resolve(reference, hint) {
                Ok(earned) => earned,
                Err(problem) => {
                    self.findings.extend(place(reference).map(|place| problem.at(place)));
                    Vec::new()
                }
            };
            let between = match (previous, earned.first()) {
                (Some(from), Some(&to)) if reference.ends_range => from..to,
                _ => 0..0,
            };
            for criterion in between.chain(earned.iter().copied()) {
                self.by_criterion[criterion].insert(claimant.clone());
            }
            previous = earned.last().copied();
        }
    }

    /// The criteria that a reference claims. One to another spec claims none, and is no mistake.
    fn resolve(&self, reference: &Reference, hint: Option<&str>) -> Result<Vec<usize>, BadClaim> {
        let known = self.known;
        let own: Vec<&ItemRef> =
            reference.entries.iter().filter(|entry| entry.spec == OWN).collect();
        if own.is_empty() && !reference.is_marked {
            return Ok(Vec::new());
        }
        let qualified =
            || format!("write `{}#` before it if it is this spec's", known.own_qualifier());
        // `Feature: Late fees` is a title; `Feature: late-fees` is a name, and must be right.
        let hint = hint.filter(|hint| !hint.contains(' ') || !known.specs_named(hint).is_empty());
        let scope = match reference.qualifier.as_deref().or(hint) {
            None => None,
            Some(name) => match known.specs_named(name) {
                specs if specs.is_empty() => {
                    let message = format!("no spec is called `{name}`");
                    return Err(BadClaim::unknown(message, qualified()));
                }
                specs if !specs.contains(&OWN) => return Ok(Vec::new()),
                specs => Some(specs),
            },
        };
        let in_scope =
            |entry: &&ItemRef| scope.as_ref().is_none_or(|specs| specs.contains(&entry.spec));
        let mut rivals =
            reference.entries.iter().filter(in_scope).filter(|entry| entry.spec != OWN);
        let list_help = || "`specrev trace --list` prints each criterion's address".to_owned();
        let entry = match own[..] {
            [entry] => entry,
            [] if rivals.clone().next().is_some() => return Ok(Vec::new()),
            [] => {
                let message = "no criterion has this address".to_owned();
                return Err(BadClaim::unknown(message, list_help()));
            }
            _ => {
                let message = format!(
                    "the spec has {} items with this address, so the claim earns nothing",
                    own.len()
                );
                return Err(BadClaim::ambiguous(message, list_help()));
            }
        };
        if entry.criteria.is_empty() && !reference.is_marked {
            return Ok(Vec::new());
        }
        if let Some(rival) = rivals.find(|rival| !known.are_one_scenario(entry, rival)) {
            let path = known.specs[rival.spec].path();
            let message = format!("`{path}` has this address too, so the claim earns nothing");
            return Err(BadClaim::ambiguous(message, qualified()));
        }
        if entry.criteria.is_empty() {
            let example = self.criteria.first().map_or("", |criterion| &criterion.id);
            let help = format!(
                "claim a criterion such as `{example}`, or add this ID's family to `families` under `[trace]`"
            );
            let message = "this is in the spec, but is not one of its criteria".to_owned();
            return Err(BadClaim { severity: Severity::Low, ..BadClaim::unknown(message, help) });
        }
        Ok(entry.criteria.clone())
    }
}

/// Why a claim counts for no criterion.
struct BadClaim {
    rule: &'static str,
    severity: Severity,
    message: String,
    help: String,
}

impl BadClaim {
    fn at(self, place: Location) -> Finding {
        Finding { help: self.help, ..Finding::new(self.rule, self.severity, place, self.message) }
    }

    fn unknown(message: String, help: String) -> Self {
        Self { rule: "unknown-criterion", severity: Severity::Medium, message, help }
    }

    fn ambiguous(message: String, help: String) -> Self {
        Self { rule: "ambiguous-claim", severity: Severity::Medium, message, help }
    }
}
