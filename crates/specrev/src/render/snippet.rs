//! One finding in a terminal, with its source lines. A long line is wrapped, and each row of it gets
//! its own marks.

use std::fmt::Write;
use std::ops::Range;

use clap::builder::styling::{AnsiColor, Style};
use specrev_core::{Finding, Location, Severity};

use super::escape::{for_terminal, one_line};
use super::wrap::{Width, columns};
use super::{View, source_of};

pub(super) const BOLD: Style = Style::new().bold();
const GUTTER: Style = AnsiColor::BrightBlue.on_default().bold();
/// How much of a line is shown on each side of a quotation, in bytes.
const MOST_CONTEXT: usize = 120;
/// Of a longer quotation, only the first and last lines are shown.
const MOST_LINES: usize = 7;

pub(super) fn colour(severity: Severity) -> Style {
    let colour = match severity {
        Severity::Critical | Severity::High => AnsiColor::BrightRed,
        Severity::Medium => AnsiColor::Yellow,
        Severity::Low | Severity::Info => AnsiColor::BrightCyan,
    };
    colour.on_default().bold()
}

pub(super) fn draw(finding: &Finding, view: &View<'_>, width: Width) -> String {
    let (style, label) = (colour(finding.severity), view.label(finding));
    let message = width.fill(&one_line(&finding.message), columns(&label) + 2, "  ");
    let mut out = format!("{style}{label}{style:#}{BOLD}: {message}{BOLD:#}\n");
    let digits = finding.locations().map(|place| place.end_line.to_string().len()).max();
    let pad = " ".repeat(digits.unwrap_or(1));
    let bar = format!("{GUTTER}{pad} |{GUTTER:#}");
    for (index, place) in finding.locations().enumerate() {
        let (arrow, mark, style) =
            if index == 0 { ("-->", "^", style) } else { (":::", "-", GUTTER) };
        let source = source_of(place, &view.sources);
        let column =
            source.map(|it| format!(":{}", it.column_of(place.span.start))).unwrap_or_default();
        let _ = writeln!(
            out,
            "{pad}{GUTTER}{arrow}{GUTTER:#} {}:{}{column}",
            one_line(&place.file),
            place.line
        );
        let (text, quoted) = excerpt(place, view);
        if text.is_empty() {
            continue;
        }
        let _ = writeln!(out, "{bar}");
        let (count, mut start) = (text.split('\n').count(), 0);
        for (offset, line) in text.split('\n').enumerate() {
            let line_start = start;
            start += line.len() + 1;
            if count > MOST_LINES && (MOST_LINES / 2..count - MOST_LINES / 2).contains(&offset) {
                out += if offset == MOST_LINES / 2 { "...\n" } else { "" };
                continue;
            }
            for row in width.less(pad.len() + 3).rows(line) {
                let number =
                    if row.start == 0 { (place.line + offset).to_string() } else { String::new() };
                let words = line[row.clone()].trim_end();
                let _ = writeln!(out, "{GUTTER}{number:>0$} |{GUTTER:#} {words}", pad.len());
                let at = |byte: usize| byte.saturating_sub(line_start + row.start).min(words.len());
                let (before, marked) =
                    (&words[..at(quoted.start)], &words[at(quoted.start)..at(quoted.end)]);
                let length = columns(marked.trim())
                    .max(usize::from(quoted.is_empty() && offset + row.start == 0));
                if length > 0 {
                    let gap =
                        " ".repeat(columns(before) + marked.len() - marked.trim_start().len());
                    let _ = writeln!(out, "{bar} {gap}{style}{}{style:#}", mark.repeat(length));
                }
            }
        }
        let _ = writeln!(out, "{bar}");
    }
    let id = view.id_of(finding).map(|id| ("id", id.to_owned()));
    for (name, text) in super::notes(finding).chain(id) {
        let text =
            width.fill(&for_terminal(&text), pad.len() + name.len() + 5, &format!("{pad}   "));
        let _ = writeln!(out, "{pad} {GUTTER}={GUTTER:#} {BOLD}{name}{BOLD:#}: {text}");
    }
    out
}

/// The lines of a location and the quotation's place in them. It is only the quotation if the file
/// is missing or has changed since.
fn excerpt(place: &Location, view: &View<'_>) -> (String, Range<usize>) {
    let Location { span, quote, .. } = place;
    let (mut before, mut after) = (String::new(), String::new());
    if let Some(source) = source_of(place, &view.sources) {
        let (text, first, last) =
            (source.text(), source.line_span(place.line), source.line_span(place.end_line));
        let start =
            text.ceil_char_boundary(first.start.max(span.start.saturating_sub(MOST_CONTEXT)));
        let end = text.floor_char_boundary(last.end.min(span.end + MOST_CONTEXT));
        before += text.get(start..span.start).unwrap_or_default();
        after += text.get(span.end..end).unwrap_or_default();
        if start > first.start {
            before.replace_range(..before.find(' ').unwrap_or(0), "…");
        }
        if end < last.end {
            after.replace_range(after.rfind(' ').map_or(after.len(), |at| at + 1).., "…");
        }
    }
    // The line is made safe whole, as a CI command could straddle the quotation's edge.
    let safe = |text: &str| for_terminal(text).replace('\t', "    ");
    let text = safe(&format!("{before}{quote}{after}"));
    let end_of = |start: &str| text.floor_char_boundary(safe(start).len());
    let (start, end) = (end_of(&before), end_of(&format!("{before}{quote}")));
    (text, start..end.max(start))
}
