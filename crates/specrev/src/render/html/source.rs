//! The spec's own text, with each finding marked where it stands.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use minijinja::value::Serde;
use minijinja::{Value, context};
use specrev_core::{Finding, Location, Severity, Source, Span};

use crate::render::{View, notes, source_of};

/// How many lines are shown on each side of a finding. The rest are folded, and open at a click.
const CONTEXT_LINES: usize = 3;

/// The files that the page shows, in order of path.
pub(super) struct ShownFiles<'a> {
    paths: Vec<&'a str>,
    view: &'a View<'a>,
    /// Each finding's place on the page, by its address. Not every finding has an ID.
    numbers: HashMap<*const Finding, usize>,
}

#[derive(Default)]
struct MarkedLine {
    marks: Vec<(Span, Severity)>,
    /// The findings that end on this line, and are linked from it.
    findings: Vec<Value>,
}

impl<'a> ShownFiles<'a> {
    pub(super) fn new(findings: &[&'a Finding], view: &'a View<'a>) -> Self {
        let places = findings.iter().flat_map(|finding| finding.locations());
        let paths: BTreeSet<&str> =
            places.filter_map(|place| source_of(place, &view.sources)).map(Source::path).collect();
        let numbers =
            findings.iter().map(|finding| std::ptr::from_ref(*finding)).zip(1..).collect();
        Self { paths: paths.into_iter().collect(), view, numbers }
    }

    fn index_of(&self, place: &Location) -> Option<usize> {
        self.paths.binary_search(&source_of(place, &self.view.sources)?.path()).ok()
    }

    pub(super) fn finding(&self, finding: &Finding) -> Value {
        let place = |place: &Location| {
            let anchor = self.index_of(place).map(|file| anchor(file, place.line));
            let is_outside = finding.cited_files.contains(&place.file);
            context! { file => &place.file, line => place.line, quote => &place.quote, anchor, is_outside }
        };
        context! {
            severity => finding.severity.name(),
            grade => self.view.severity_of(finding),
            id => self.view.id_of(finding),
            anchor => format!("finding-{}", self.numbers[&std::ptr::from_ref(finding)]),
            question => finding.question.as_deref(),
            rule => &finding.rule,
            message => &finding.message,
            notes => Serde(Vec::from_iter(notes(finding))),
            places => Vec::from_iter(finding.locations().map(place)),
        }
    }

    pub(super) fn annotated(&self, findings: &[&Finding]) -> Vec<Value> {
        let mut marked: Vec<BTreeMap<usize, MarkedLine>> =
            self.paths.iter().map(|_| BTreeMap::new()).collect();
        for finding in findings {
            for place in finding.locations() {
                let Some(file) = self.index_of(place) else { continue };
                for line in place.line..=place.end_line {
                    let mark = (place.span.clone(), finding.severity);
                    marked[file].entry(line).or_default().marks.push(mark);
                }
            }
            if let Some(file) = self.index_of(&finding.location) {
                let last_line = marked[file].entry(finding.location.end_line).or_default();
                last_line.findings.push(self.finding(finding));
            }
        }
        marked.iter().enumerate().map(|(file, lines)| self.file(file, lines)).collect()
    }

    fn file(&self, file: usize, marked: &BTreeMap<usize, MarkedLine>) -> Value {
        let source = self.view.sources[self.paths[file]];
        let is_near_finding = |line: usize| {
            marked.range(line.saturating_sub(CONTEXT_LINES)..=line + CONTEXT_LINES).next().is_some()
        };
        let unmarked = MarkedLine::default();
        let line = |&number: &usize| {
            let MarkedLine { marks, findings } = marked.get(&number).unwrap_or(&unmarked);
            let pieces = Serde(pieces(source, number, marks.clone()));
            context! { number, anchor => anchor(file, number), pieces, findings => findings.clone() }
        };
        let stretch = |numbers: &[usize]| {
            let is_folded = !is_near_finding(numbers[0]) && numbers.len() > CONTEXT_LINES;
            context! { is_folded, lines => Vec::from_iter(numbers.iter().map(line)) }
        };
        let numbers: Vec<usize> = (1..=source.line_of(source.text().trim_end().len())).collect();
        let stretches = numbers.chunk_by(|&a, &b| is_near_finding(a) == is_near_finding(b));
        context! { path => source.path(), stretches => Vec::from_iter(stretches.map(stretch)) }
    }
}

fn anchor(file: usize, line: usize) -> String {
    format!("f{file}-{line}")
}

/// A line cut at the edges of its marks. A marked piece has its finding's severity.
fn pieces(
    source: &Source,
    number: usize,
    mut marks: Vec<(Span, Severity)>,
) -> Vec<(&str, Option<Severity>)> {
    let (line, text) = (source.line_span(number), source.text());
    marks.sort_by_key(|(span, _)| span.start);
    let mut pieces = Vec::new();
    let mut done = line.start;
    for (span, severity) in marks {
        let (start, end) = (span.start.clamp(done, line.end), span.end.clamp(done, line.end));
        if start < end {
            pieces.extend([(&text[done..start], None), (&text[start..end], Some(severity))]);
            done = end;
        }
    }
    pieces.push((&text[done..line.end], None));
    pieces
}
