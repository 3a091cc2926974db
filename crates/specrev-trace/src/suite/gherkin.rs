//! A feature's scenarios as tests, and the names under which runners report them. Each row of an
//! outline's examples is a test of its own, so that one which is left out is noticed.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;
use specrev_core::{Document, Heading, Scenario, Source, Span, path, single_spaced};
use specrev_project::pattern;

use super::matching::overlap;
use super::scan::{Comment, Outline, Scope, ScopeKind};
use super::{Language, Suite};
use crate::results::{Case, Origin};

/// A row's table and its number there.
type Position = Option<(usize, usize)>;

/// How a runner refers to one run of a scenario.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Reported {
    /// In Cucumber's JSON.
    Line {
        file_name: String,
        line: usize,
    },
    /// The JUnit reports of Cucumber, behave and godog.
    Cucumber {
        feature: String,
        title: String,
        row: Position,
    },
    Behave {
        name: String,
        row: Position,
    },
    Godog {
        feature: String,
        name: String,
    },
}

pub(super) fn outline(source: &Source) -> Outline {
    let mut outline = Outline::default();
    let Ok(document) = Document::parse(source.clone()) else { return outline };
    for scenario in document.scenarios() {
        let Scenario { feature, rule, heading, has_steps, .. } = scenario;
        let name = heading.gherkin_name();
        let parts = rule.map(Heading::gherkin_name).into_iter().chain([name]);
        let title = parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" - ");
        let line = |span: &Span| Reported::Line {
            file_name: path::name(source.path()).to_owned(),
            line: source.line_of(span.start),
        };
        let reported = |name: &str, row: Position| {
            let (feature, name) = (feature.gherkin_name().to_owned(), name.to_owned());
            vec![
                line(&heading.span),
                Reported::Cucumber { feature: feature.clone(), title: title.clone(), row },
                Reported::Behave { name: name.clone(), row },
                Reported::Godog { feature, name },
            ]
        };
        let test = |span: &Span, name_span: &Span, name: &str| Scope {
            asserts: has_steps,
            flaw: Some("it has no steps"),
            ..Scope::new(ScopeKind::Test, span.clone(), name_span.clone(), name)
        };
        let shown = if name.is_empty() { heading.title.trim_end_matches(':') } else { name };
        let mut own = test(&scenario.span, &heading.span, shown);
        let headings = [Some(heading), rule, Some(feature)].into_iter().flatten();
        own.comments = headings.filter_map(|heading| marks_above(source, heading)).collect();
        if scenario.examples.is_empty() {
            outline.reported.insert(outline.scopes.len(), reported(name, None));
            outline.scopes.push(own);
            continue;
        }
        let parent = Some(outline.scopes.len());
        outline.scopes.push(Scope { kind: ScopeKind::Group, ..own });
        for (number, row) in (1..).zip(&scenario.examples) {
            let mut names = reported(&row.name, Some(row.position));
            names.push(line(&row.span));
            outline.reported.insert(outline.scopes.len(), names);
            let name = format!("example {number}");
            outline.scopes.push(Scope { parent, ..test(&row.span, &row.span, &name) });
        }
    }
    outline
}

/// The tags and comments directly above a heading, which may claim the criteria of other specs.
fn marks_above(source: &Source, heading: &Heading) -> Option<Comment> {
    let above = (1..source.line_of(heading.span.start)).rev().map(|line| source.line_span(line));
    let is_mark = |span: &Span| source.text()[span.clone()].trim_start().starts_with(['@', '#']);
    let first = above.take_while(is_mark).last()?;
    Some(Comment { span: first.start..heading.span.start, is_heading: true })
}

impl Suite {
    pub(crate) fn is_scenario(&self, test: usize) -> bool {
        self.files[self.tests[test].file].language == Language::Gherkin
    }

    /// The tests of every scenario, by its file and the line that names it.
    pub(crate) fn scenarios(&self) -> HashMap<(&str, usize), Vec<usize>> {
        let mut all: HashMap<_, Vec<_>> = HashMap::new();
        for test in (0..self.tests.len()).filter(|&test| self.is_scenario(test)) {
            let file = &self.files[self.tests[test].file];
            let start = file.chain(self.tests[test].scope)[0].span.start;
            all.entry((file.source.path(), file.source.line_of(start))).or_default().push(test);
        }
        all
    }
}

pub(super) struct ScenarioIndex<'a> {
    suite: &'a Suite,
    tests: HashMap<&'a Reported, Vec<usize>>,
}

impl<'a> ScenarioIndex<'a> {
    pub(super) fn of(suite: &'a Suite) -> Self {
        let mut tests: HashMap<_, Vec<_>> = HashMap::new();
        for at in 0..suite.tests.len() {
            Self::names(suite, at).iter().for_each(|name| tests.entry(name).or_default().push(at));
        }
        Self { suite, tests }
    }

    fn names(suite: &Suite, test: usize) -> &[Reported] {
        let test = &suite.tests[test];
        suite.files[test.file].outline.reported.get(&test.scope).map_or(&[], Vec::as_slice)
    }

    /// The scenarios that fit a result best: those in its suite's folder, and then at the surest place.
    pub(super) fn find(&self, case: &Case, root: &str) -> Vec<usize> {
        if self.tests.is_empty() {
            return Vec::new();
        }
        let best = |name: Reported| {
            let rank = |&test: &usize| {
                let own = self.suite.path(test);
                let fit = match (&name, &case.origin) {
                    (_, Origin::Scenario { file, .. }) => {
                        let file = file.strip_prefix(root).unwrap_or(file);
                        Some(overlap(own, file.trim_start_matches(['.', '/']), '/')?)
                    }
                    (Reported::Behave { .. }, Origin::Named { class, .. }) => {
                        Some(overlap(&self.behave_class(test)?, &single_spaced(class), '.')?)
                    }
                    _ => None,
                };
                Some(((path::is_within(own, &case.folder), fit), test))
            };
            let found: Vec<_> = self.tests.get(&name)?.iter().filter_map(rank).collect();
            let best = found.iter().map(|(rank, _)| *rank).max()?;
            Some(found.iter().filter(|(rank, _)| *rank == best).map(|(_, test)| *test).collect())
        };
        readings(case).into_iter().find_map(best).unwrap_or_default()
    }

    /// The file's dotted path, and then the feature's name.
    fn behave_class(&self, test: usize) -> Option<String> {
        let file = self.suite.path(test).trim_end_matches(".feature").replace('/', ".");
        Self::names(self.suite, test).iter().find_map(|name| match name {
            Reported::Godog { feature, .. } => Some(format!("{file}.{feature}")),
            _ => None,
        })
    }
}

/// What a result may refer to, the most literal first.
fn readings(case: &Case) -> Vec<Reported> {
    // `Outline - Examples - #1.2: Filled in`, `Filled in -- @1.2 Examples` and `Name #2`.
    static CUCUMBER_ROW: LazyLock<Regex> =
        LazyLock::new(|| pattern(r"^(|.*?)(?:^| - )(?:Example )?#(\d+)\.(\d+)(?:: |$)"));
    static BEHAVE_ROW: LazyLock<Regex> = LazyLock::new(|| pattern(r"^(.*?) ?-- @(\d+)\.(\d+)"));
    static REPEAT: LazyLock<Regex> = LazyLock::new(|| pattern(r" ?#\d+$"));
    // A heading's runs of spaces are read as one, and runners keep them.
    let name = single_spaced(&case.name);
    let row_in = |form: &Regex| {
        let found = form.captures(&name)?;
        Some((found[1].to_owned(), Some((found[2].parse().ok()?, found[3].parse().ok()?))))
    };
    let whole = (name.clone(), None);
    match &case.origin {
        Origin::Scenario { file, line } => {
            vec![Reported::Line { file_name: path::name(file).to_owned(), line: *line }]
        }
        Origin::Named { class, .. } if class.is_empty() => {
            let feature = case.suites.last().map(|it| single_spaced(it)).unwrap_or_default();
            let names = [whole.0, REPEAT.replace(&name, "").into_owned()];
            names.map(|name| Reported::Godog { feature: feature.clone(), name }).into()
        }
        Origin::Named { class, .. } => {
            let mut titles = vec![whole.clone()];
            if let Some((title, row)) = row_in(&CUCUMBER_ROW) {
                let ends = title.rmatch_indices(" - ").map(|(at, _)| at);
                // The outline may have no name.
                let ends = std::iter::once(title.len()).chain(ends).chain([0]);
                titles.extend(ends.map(|end| (title[..end].to_owned(), row)));
            }
            let cucumber =
                |(title, row)| Reported::Cucumber { feature: single_spaced(class), title, row };
            let names = std::iter::once(whole).chain(row_in(&BEHAVE_ROW));
            let behave = names.map(|(name, row)| Reported::Behave { name, row });
            titles.into_iter().map(cucumber).chain(behave).collect()
        }
        Origin::Binary { .. } | Origin::Package(_) => Vec::new(),
    }
}
