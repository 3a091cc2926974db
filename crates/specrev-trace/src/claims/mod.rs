//! Which tests claim which criteria: by name, by comment, or through the map file.

mod book;
pub mod map;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeSet, HashMap};

use specrev_core::{Finding, Location, Severity, Spec};

use self::book::{Book, Entry, OWN};
use self::map::Map;
use self::text::Reference;
use super::criteria::Criterion;
use super::results::Case;
use super::suite::{Matches, Suite};

/// A test, as well as it is known.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Claimant {
    /// An index into [`Suite::tests`].
    Test(usize),
    /// A result for which no source was found, as an index into the run's cases.
    Case(usize),
    /// A name in the map file that is neither.
    Unknown(String),
}

pub(super) struct Claims<'a> {
    book: &'a Book<'a>,
    criteria: &'a [Criterion],
    by_criterion: Vec<BTreeSet<Claimant>>,
    findings: Vec<Finding>,
}

/// What the tests are, and what ran.
#[derive(Clone, Copy)]
pub(super) struct Tests<'a> {
    pub suite: &'a Suite,
    pub cases: &'a [Case],
    pub matches: &'a Matches,
}

/// For each criterion, its claimants; and findings for the claims that earn nothing.
pub(super) fn find(
    spec: &Spec,
    others: &[Spec],
    criteria: &[Criterion],
    tests: Tests,
    map: &Map,
) -> (Vec<BTreeSet<Claimant>>, Vec<Finding>) {
    let book = Book::new(spec, criteria, others);
    let by_criterion = vec![BTreeSet::new(); criteria.len()];
    let mut claims = Claims { book: &book, criteria, by_criterion, findings: Vec::new() };
    claims.read_tests(tests);
    claims.read_stray_comments(tests.suite);
    claims.read_map(map, tests);
    let mut findings = claims.findings;
    // A comment on a group is read once for each of its tests.
    findings.sort_by(|a, b| {
        (&a.location.file, a.location.span.start).cmp(&(&b.location.file, b.location.span.start))
    });
    findings.dedup();
    (claims.by_criterion, findings)
}

impl Tests<'_> {
    /// Every name that the map file or a model may use: `FILE::GROUP::NAME`.
    fn by_id(&self) -> HashMap<String, Vec<Claimant>> {
        let mut all: HashMap<_, Vec<_>> = HashMap::new();
        for claimant in self.all() {
            all.entry(self.evidence(&claimant, false).id()).or_default().push(claimant);
        }
        all
    }

    /// The tests in the source, and the results that belong to none of them.
    pub(super) fn all(&self) -> BTreeSet<Claimant> {
        let unread = (0..self.cases.len()).filter(|&case| self.matches.tests[case].is_empty());
        (0..self.suite.tests.len()).map(Claimant::Test).chain(unread.map(Claimant::Case)).collect()
    }
}

impl Claims<'_> {
    fn read_tests(&mut self, Tests { suite, cases, matches }: Tests) {
        let book = self.book;
        for test in 0..suite.tests.len() {
            let source = &suite.files[suite.tests[test].file].source;
            let read = |comment: &super::suite::Comment| {
                (
                    comment.span.start,
                    text::in_comment(
                        &source.text()[comment.span.clone()],
                        comment.is_heading,
                        book,
                    ),
                )
            };
            let comments: Vec<_> = suite.comments(test).map(read).collect();
            let hint = comments.iter().find_map(|(_, reading)| reading.spec_hint.as_deref());
            let claimant = Claimant::Test(test);
            for (start, reading) in &comments {
                let place =
                    |r: &Reference| Some(source.location(start + r.span.start..start + r.span.end));
                self.credit(&claimant, &reading.references, hint, place);
            }
            // The names of a parametrised test's cases are known only from the run.
            let own_cases =
                matches.cases[test].iter().filter(|&&case| matches.tests[case] == [test]);
            let own_cases = own_cases.filter(|_| matches.cases[test].len() > 1);
            for name in suite.names(test).chain(own_cases.map(|&case| cases[case].own_name())) {
                self.credit(&claimant, &text::in_name(name, book), hint, |_| {
                    Some(suite.location(test))
                });
            }
        }
        for (index, case) in
            cases.iter().enumerate().filter(|(case, _)| matches.tests[*case].is_empty())
        {
            self.credit(&Claimant::Case(index), &text::in_name(&case.name, book), None, |_| None);
        }
    }

    fn read_stray_comments(&mut self, suite: &Suite) {
        for file in suite.files.iter().filter(|file| file.has_tests()) {
            for comment in file.stray_comments() {
                let (start, text) = (comment.span.start, file.source.text());
                let references =
                    text::in_comment(&text[comment.span.clone()], false, self.book).references;
                let is_own = |r: &&Reference| {
                    r.entries.iter().any(|e| e.spec == OWN && !e.criteria.is_empty())
                };
                if let Some(Reference { span, .. }) = references.iter().find(is_own) {
                    let place = file.source.location(start + span.start..start + span.end);
                    let help = "put it in a test, or directly above one with no blank line between";
                    self.report(
                        "stray-claim",
                        Severity::Low,
                        place,
                        "this claim is on no test".into(),
                        help.into(),
                    );
                }
            }
        }
    }

    fn read_map(&mut self, map: &Map, tests: Tests) {
        let entries: Vec<_> =
            map.entries().filter(|entry| self.book.specs_named(entry.spec) == [OWN]).collect();
        let by_id = if entries.is_empty() { HashMap::new() } else { tests.by_id() };
        for entry in entries {
            let references = text::in_list(entry.address, true, self.book);
            for id in entry.tests {
                let unknown = vec![Claimant::Unknown(id.clone())];
                for claimant in by_id.get(id).unwrap_or(&unknown) {
                    self.credit(claimant, &references, Some(entry.spec), |_| {
                        Some(entry.location.clone())
                    });
                }
            }
        }
    }

    fn credit(
        &mut self,
        claimant: &Claimant,
        references: &[Reference],
        hint: Option<&str>,
        place: impl Fn(&Reference) -> Option<Location>,
    ) {
        let mut previous: Option<usize> = None;
        for reference in references {
            let earned = self.resolve(reference, hint).unwrap_or_else(|complaint| {
                if let Some(place) = place(reference) {
                    self.report(
                        complaint.rule,
                        complaint.severity,
                        place,
                        complaint.message,
                        complaint.help,
                    );
                }
                Vec::new()
            });
            let range = previous.zip(earned.first()).filter(|_| reference.ends_range);
            for criterion in
                range.map_or(0..0, |(from, &to)| from..to).chain(earned.iter().copied())
            {
                self.by_criterion[criterion].insert(claimant.clone());
            }
            previous = earned.last().copied();
        }
    }

    /// The criteria that a reference earns. One that is another spec's earns none, without complaint.
    fn resolve(&self, reference: &Reference, hint: Option<&str>) -> Result<Vec<usize>, Complaint> {
        let book = self.book;
        let own: Vec<&Entry> = reference.entries.iter().filter(|entry| entry.spec == OWN).collect();
        if own.is_empty() && !reference.is_marked {
            return Ok(Vec::new());
        }
        let qualified =
            || format!("write `{}#` before it if it is this spec's", book.own_qualifier());
        // `Feature: Late fees` is a title; `Feature: late-fees` is a name, and must be right.
        let hint = hint.filter(|hint| !hint.contains(' ') || !book.specs_named(hint).is_empty());
        let scope = match reference.qualifier.as_deref().or(hint) {
            None => None,
            Some(name) => match book.specs_named(name) {
                specs if specs.is_empty() => {
                    return Err(Complaint::unknown(
                        format!("no spec is called `{name}`"),
                        qualified(),
                    ));
                }
                specs if !specs.contains(&OWN) => return Ok(Vec::new()),
                specs => Some(specs),
            },
        };
        let in_scope =
            |entry: &&Entry| scope.as_ref().is_none_or(|specs| specs.contains(&entry.spec));
        let rivals = reference.entries.iter().filter(in_scope).filter(|entry| entry.spec != OWN);
        let list_help = || "`specrev trace --list` prints each criterion's address".to_owned();
        let entry = match own[..] {
            [entry] => entry,
            [] if rivals.clone().next().is_some() => return Ok(Vec::new()),
            [] => {
                return Err(Complaint::unknown(
                    "no criterion has this address".into(),
                    list_help(),
                ));
            }
            _ => {
                let message = format!(
                    "the spec has {} items with this address, so the claim earns nothing",
                    own.len()
                );
                return Err(Complaint::ambiguous(message, list_help()));
            }
        };
        if entry.criteria.is_empty() && !reference.is_marked {
            return Ok(Vec::new());
        }
        if let Some(rival) = rivals.into_iter().find(|rival| !book.are_one_scenario(entry, rival)) {
            let path = book.specs[rival.spec].path();
            let message = format!("`{path}` has this address too, so the claim earns nothing");
            return Err(Complaint::ambiguous(message, qualified()));
        }
        if entry.criteria.is_empty() {
            let example = self.criteria.first().map_or("", |criterion| &criterion.id);
            let help = format!(
                "claim a criterion such as `{example}`, or add this ID's family to `families` under `[trace]`"
            );
            let complaint = Complaint::unknown(
                "this is in the spec, but is not one of its criteria".into(),
                help,
            );
            return Err(Complaint { severity: Severity::Low, ..complaint });
        }
        Ok(entry.criteria.clone())
    }

    fn report(
        &mut self,
        rule: &str,
        severity: Severity,
        place: Location,
        message: String,
        help: String,
    ) {
        self.findings.push(Finding { help, ..Finding::new(rule, severity, place, message) });
    }
}

struct Complaint {
    rule: &'static str,
    severity: Severity,
    message: String,
    help: String,
}

impl Complaint {
    fn unknown(message: String, help: String) -> Self {
        Self { rule: "unknown-criterion", severity: Severity::Medium, message, help }
    }

    fn ambiguous(message: String, help: String) -> Self {
        Self { rule: "ambiguous-claim", severity: Severity::Medium, message, help }
    }
}
