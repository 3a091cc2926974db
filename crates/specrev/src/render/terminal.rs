//! The `full` and `concise` formats.

use std::fmt::Write;

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{Annotation, AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use rayon::prelude::*;
use specrev_core::{Finding, Location, Severity};

use super::escape::{for_terminal, one_line};
use super::{Block, Sources, summary};

const BOLD: Style = Style::new().bold();

fn colour(severity: Severity) -> Style {
    let colour = match severity {
        Severity::Critical | Severity::High => AnsiColor::BrightRed,
        Severity::Medium => AnsiColor::Yellow,
        Severity::Low | Severity::Info => AnsiColor::BrightCyan,
    };
    colour.on_default().bold()
}

pub(super) fn failure(error: &str, help: Option<&str>) -> String {
    let red = colour(Severity::High);
    let help = help.map(|help| format!("{BOLD}help{BOLD:#}: {}\n", for_terminal(help)));
    format!("{red}error{red:#}: {}\n{}", indented(error), help.unwrap_or_default())
}

/// Later lines are indented, so that none can pass for the program's own.
fn indented(text: &str) -> String {
    for_terminal(text).trim_end().replace('\n', "\n  ")
}

pub(super) fn render(outline: &[Block<'_>], sources: &Sources<'_>, is_concise: bool) -> String {
    let mut out = String::new();
    for block in outline {
        let _ = match block {
            Block::Heading(title) => {
                let gap = if out.is_empty() || out.ends_with("\n\n") { "" } else { "\n" };
                writeln!(out, "{gap}{BOLD}{}{BOLD:#}", one_line(title))
            }
            Block::Coverage(specs) => {
                write!(out, "{}", table(&summary::COVERAGE_HEADER, &summary::coverage_rows(specs)))
            }
            Block::Example(text) => {
                writeln!(out, "\n    {}\n", for_terminal(text).trim_end().replace('\n', "\n    "))
            }
            Block::Paragraph(text) | Block::Summary(text) | Block::Verbatim(text) => {
                writeln!(out, "{}", for_terminal(text).trim_end())
            }
            Block::Field(label, value) => {
                writeln!(out, "{BOLD}{label}:{BOLD:#} {}", indented(value))
            }
            Block::List(items) => {
                items.iter().try_for_each(|item| writeln!(out, "- {}", indented(item)))
            }
            Block::Table { header, rows } => write!(out, "{}", table(header, rows)),
            Block::Folded(_, line) if !is_concise => writeln!(out, "{}", one_line(line)),
            Block::Findings(findings) | Block::Folded(findings, _) => {
                let draw = |finding| {
                    if is_concise { concise(finding, sources) } else { full(finding, sources) }
                };
                // Starting threads would take longer than drawing a few.
                let texts: Vec<String> = if findings.len() < 32 {
                    findings.iter().map(draw).collect()
                } else {
                    findings.par_iter().map(draw).collect()
                };
                texts.iter().try_for_each(|text| writeln!(out, "{text}"))
            }
            Block::Diff(diff) => for_terminal(diff).lines().try_for_each(|line| {
                let style = match line.as_bytes() {
                    [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => BOLD,
                    [b'+', ..] => AnsiColor::Green.on_default(),
                    [b'-', ..] => AnsiColor::Red.on_default(),
                    _ => Style::new(),
                };
                writeln!(out, "{style}{line}{style:#}")
            }),
        };
    }
    out
}

fn table(header: &[&str], rows: &[Vec<String>]) -> String {
    let header: Vec<_> = header.iter().map(|cell| one_line(cell)).collect();
    let rows = rows.iter().flat_map(|row| wrapped(row));
    let rows: Vec<Vec<_>> = std::iter::once(header).chain(rows).collect();
    let width = |column: usize| {
        rows.iter().filter_map(|row| row.get(column)).map(|cell| cell.chars().count()).max()
    };
    let widths: Vec<usize> = (0..).map_while(width).collect();
    let mut out = String::new();
    for (index, row) in rows.iter().enumerate() {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        let style = if index == 0 { BOLD } else { Style::new() };
        let _ = writeln!(out, "{style}{}{style:#}", cells.join("  ").trim_end());
    }
    out
}

/// A row as several, so that prose in one cell does not push the next cell off the screen.
fn wrapped(row: &[String]) -> Vec<Vec<String>> {
    const WIDTH: usize = 56;
    let mut lines = vec![vec![String::new(); row.len()]];
    for (column, cell) in row.iter().enumerate() {
        let mut at = 0;
        for word in one_line(cell).split_inclusive(' ') {
            let taken = lines[at][column].chars().count();
            if column + 1 < row.len()
                && taken > 0
                && taken + word.trim_end().chars().count() > WIDTH
            {
                at += 1;
                lines.resize(lines.len().max(at + 1), vec![String::new(); row.len()]);
            }
            lines[at][column].push_str(word);
        }
    }
    lines.iter_mut().flatten().for_each(|cell| cell.truncate(cell.trim_end().len()));
    lines
}

fn concise(finding: &Finding, sources: &Sources<'_>) -> String {
    let Finding { location, severity, .. } = finding;
    let (file, style) = (one_line(&location.file), colour(*severity));
    let source = sources.get(location.file.as_str());
    let (line, column) = (location.line, source.map_or(1, |it| it.column_of(location.span.start)));
    let (rule, message) = (one_line(&finding.rule), one_line(&finding.message));
    format!("{BOLD}{file}{BOLD:#}:{line}:{column}: {style}{severity}[{rule}]{style:#} {message}")
}

fn full(finding: &Finding, sources: &Sources<'_>) -> String {
    let level = Level::ERROR.with_name(finding.severity.name());
    let title = level.primary_title(one_line(&finding.message)).id(one_line(&finding.rule));
    let mut group = Group::with_title(title);
    for (index, location) in finding.locations().enumerate() {
        let kind = if index == 0 { AnnotationKind::Primary } else { AnnotationKind::Context };
        group = match snippet(location, sources, kind) {
            Some(snippet) => group.element(snippet),
            None => group.element(Origin::path(one_line(&location.file)).line(location.line)),
        };
    }
    for (name, text) in super::notes(finding) {
        group = group.element(Level::NOTE.with_name(name).message(for_terminal(&text)));
    }
    // Prose comes in long lines, and the words on either side matter.
    const WIDTH: usize = 200;
    Renderer::styled().error(colour(finding.severity)).term_width(WIDTH).render(&[group]) + "\n"
}

/// The lines of a location; only its quotation if the file is missing or has changed since.
fn snippet<'a>(
    location: &'a Location,
    sources: &Sources<'a>,
    kind: AnnotationKind,
) -> Option<Snippet<'a, Annotation<'a>>> {
    const MOST_BYTES: usize = 2000;
    let Location { span, quote, .. } = location;
    let source = super::source_of(location, sources);
    let (before, after) = source.map_or(("", ""), |source| {
        let (text, first, last) =
            (source.text(), source.line_span(location.line), source.line_span(location.end_line));
        let start = text.ceil_char_boundary(first.start.max(span.start.saturating_sub(MOST_BYTES)));
        let end = text.floor_char_boundary(last.end.min(span.end + MOST_BYTES));
        let part = |span| text.get(span).unwrap_or_default();
        (part(start..span.start), part(span.end..end))
    });
    // The line is made safe whole, as a CI command could straddle the quotation's edge.
    let text = for_terminal(&format!("{before}{quote}{after}"));
    let end_of = |start: &str| text.floor_char_boundary(for_terminal(start).len());
    let (start, end) = (end_of(before), end_of(&format!("{before}{quote}")));
    let marked = kind.span(start..end.max(start));
    if text.is_empty() {
        return None;
    }
    let snippet = Snippet::source(text).line_start(location.line).path(one_line(&location.file));
    Some(snippet.annotation(marked))
}
