//! Reads a Gherkin file as a document. The feature, its rules and its scenarios are headings of
//! levels 1, 2 and 3, and each step is a list item.

use foldhash::HashMap;
use gherkin::{Feature, GherkinEnv, Scenario};

use super::BlockKind;
use super::builder::Builder;
use super::yaml::Unreadable;
use crate::text::{Source, Span};

pub(crate) const FEATURE_LEVEL: u8 = 1;
pub(crate) const RULE_LEVEL: u8 = 2;
pub(crate) const SCENARIO_LEVEL: u8 = 3;
/// The parser's time grows with the square of the number of lines.
const MOST_LINES: usize = 20_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Line {
    Heading(u8),
    Step,
    Row,
    Comment,
    Tags,
    DocString,
    Text,
}

/// The lines that are not blank, without their indentation, as far as their first marks tell.
fn lines(source: &Source) -> Result<Vec<(Span, Line)>, Unreadable> {
    let mut lines = Vec::new();
    let mut quoted: Option<(&str, Span)> = None;
    for span in (1..=source.line_count()).map(|number| source.line_span(number)) {
        let rest = source.text()[span.clone()].trim_start();
        let (start, words) = (span.end - rest.len(), rest.trim_end());
        let span = start..start + words.len();
        let marks = ["\"\"\"", "```"].into_iter().find(|marks| words.starts_with(marks));
        let kind = match (&quoted, marks) {
            _ if words.is_empty() => continue,
            (Some((open, _)), _) => {
                quoted.take_if(|_| marks == Some(*open));
                Line::DocString
            }
            (None, Some(marks)) => {
                quoted = Some((marks, span.clone()));
                Line::DocString
            }
            _ if words.starts_with('#') => Line::Comment,
            _ if words.starts_with('@') => Line::Tags,
            _ if words.starts_with('|') => Line::Row,
            _ => Line::Text,
        };
        lines.push((span, kind));
    }
    match quoted {
        Some((_, span)) => {
            Err(Unreadable { span, reason: "this doc string is never closed".into() })
        }
        None => Ok(lines),
    }
}

/// The file with only what gives it structure, at the same offsets. The parser refuses some
/// comments, escapes and doc strings that Cucumber takes.
fn skeleton(source: &Source, lines: &[(Span, Line)]) -> String {
    let mut skeleton = String::with_capacity(source.text().len() + 1);
    let pad_to = |skeleton: &mut String, end: usize| {
        skeleton.extend(std::iter::repeat_n(' ', end.saturating_sub(skeleton.len())));
    };
    let first_text = lines.iter().position(|(_, kind)| *kind != Line::Comment).unwrap_or(0);
    for (position, (span, kind)) in lines.iter().enumerate() {
        let words = &source.text()[span.clone()];
        let names_language =
            position < first_text && words[1..].trim_start().starts_with("language");
        if matches!(kind, Line::Text | Line::Row) || names_language {
            pad_to(&mut skeleton, span.start);
            skeleton.push_str(&words.replace("\\\\", "..").replace("\\|", "..").replace('\\', "."));
            skeleton.push('\n');
        }
    }
    skeleton
}

fn parse(source: &Source) -> Result<Vec<(Span, Line)>, Unreadable> {
    if source.line_count() > MOST_LINES {
        let reason = format!("it is over the limit of {MOST_LINES} lines for a feature");
        return Err(Unreadable { span: source.line_span(1), reason });
    }
    let mut lines = lines(source)?;
    let skeleton = skeleton(source, &lines);
    if lines.iter().all(|(_, kind)| *kind == Line::Comment) {
        return Ok(lines);
    }
    let parse = |text: &str| Feature::parse(text, GherkinEnv::default());
    let Ok(feature) = parse(&skeleton) else {
        // The parser's own position is as far as it looked ahead, which may be lines further on.
        lines.retain(|(_, kind)| matches!(kind, Line::Text | Line::Row));
        let valid = lines.partition_point(|(span, _)| parse(&skeleton[..span.end]).is_ok());
        let span = lines.get(valid).map_or(source.line_span(1), |(span, _)| span.clone());
        return Err(Unreadable { span, reason: "Gherkin has no place for this line here".into() });
    };
    let mut kinds = HashMap::default();
    let mut mark = |span: gherkin::Span, kind| kinds.insert(source.line_of(span.start), kind);
    mark(feature.span, Line::Heading(FEATURE_LEVEL));
    let in_rules = feature.rules.iter().flat_map(|rule| &rule.scenarios);
    let scenarios: Vec<&Scenario> = feature.scenarios.iter().chain(in_rules).collect();
    let backgrounds =
        feature.background.iter().chain(feature.rules.iter().flat_map(|it| &it.background));
    for rule in &feature.rules {
        mark(rule.span, Line::Heading(RULE_LEVEL));
    }
    for scenario in &scenarios {
        mark(scenario.span, Line::Heading(SCENARIO_LEVEL));
    }
    for step in
        scenarios.iter().flat_map(|it| &it.steps).chain(backgrounds.flat_map(|it| &it.steps))
    {
        mark(step.span, Line::Step);
    }
    for (span, kind) in &mut lines {
        *kind = kinds.get(&source.line_of(span.start)).copied().unwrap_or(*kind);
    }
    Ok(lines)
}

impl Builder<'_> {
    /// A file that is not valid Gherkin gives no blocks.
    pub(super) fn read_feature(&mut self, source: &Source) -> Result<(), Unreadable> {
        let mut previous = None;
        let mut header = 0;
        for (span, kind) in parse(source)? {
            let words = &source.text()[span.clone()];
            let goes_on = previous == Some(kind);
            match kind {
                Line::Comment => {
                    self.html.comments.push(span);
                    continue;
                }
                Line::Tags => {}
                Line::DocString if goes_on => self.ensure_open(&span),
                Line::DocString => self.open(BlockKind::Code, span),
                Line::Heading(level) => {
                    self.open_heading(level, span.clone());
                    self.plain.push(words, span.start);
                    self.close_heading();
                }
                Line::Row => {
                    header = if goes_on { header } else { self.blocks.len() };
                    self.open(BlockKind::Row { header }, span.clone());
                    let mut at = span.start + 1;
                    for cell in words[1..].split_terminator('|') {
                        self.plain.push(cell, at);
                        self.plain.end_with('\t');
                        at += cell.len() + 1;
                    }
                }
                Line::Step => {
                    let list = self.blocks.len();
                    self.open(BlockKind::Item { list, number: None, checkbox: None }, span.clone());
                    self.plain.push(words, span.start);
                }
                Line::Text => {
                    self.open(BlockKind::Paragraph, span.clone());
                    self.plain.push(words, span.start);
                }
            }
            previous = Some(kind);
        }
        self.finish();
        Ok(())
    }
}
