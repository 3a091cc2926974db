//! The `full` and `concise` formats.

use std::fmt::Write;
use std::io::IsTerminal;

use clap::builder::styling::{AnsiColor, Style};
use rayon::prelude::*;
use specrev_core::{Finding, Severity};
use specrev_project::{NextStep, outbound};

use super::escape::{for_terminal, one_line};
use super::snippet::{self, BOLD, colour};
use super::wrap::{Width, columns};
use super::{Block, View, summary, table};

pub(super) fn failure(error: &str, help: Option<&str>) -> String {
    let (red, width) = (colour(Severity::High), Width::of_stderr());
    let help =
        help.map(|help| format!("{BOLD}help{BOLD:#}: {}\n", indented(help, "help: ".len(), width)));
    let error = indented(error, "error: ".len(), width);
    format!("{red}error{red:#}: {error}\n{}", help.unwrap_or_default())
}

/// Later lines are indented, so that none can pass for the program's own.
fn indented(text: &str, taken: usize, width: Width) -> String {
    width.fill(for_terminal(text).trim_end(), taken, "  ")
}

/// Text in which a diff may stand between fences, as in a question about an edit.
pub(crate) fn with_diffs(text: &str, width: Width) -> String {
    let (text, rest) = text.split_once("\n```diff\n").unwrap_or((text, ""));
    let text = width.fill(for_terminal(text).trim_end(), 0, "");
    let (changes, after) = rest.split_once("\n```").unwrap_or((rest, ""));
    let after = width.fill(for_terminal(after).trim(), 0, "");
    let after = if after.is_empty() { after } else { after + "\n" };
    format!("{text}\n{}{after}", diff(changes, width))
}

pub(super) fn render(outline: &[Block<'_>], view: &View<'_>, is_concise: bool) -> String {
    let (mut out, width) = (String::new(), Width::of_stdout());
    for block in outline {
        let gap = if out.is_empty() || out.ends_with("\n\n") { "" } else { "\n" };
        let _ = match block {
            Block::Heading(title) => {
                writeln!(out, "{gap}{BOLD}{}{BOLD:#}", width.fill(&one_line(title), 0, ""))
            }
            Block::Coverage(specs) => {
                write!(
                    out,
                    "{}",
                    table::draw(&summary::COVERAGE_HEADER, &summary::coverage_rows(specs), width)
                )
            }
            Block::Example(text) => {
                writeln!(out, "\n    {}\n", for_terminal(text).trim_end().replace('\n', "\n    "))
            }
            Block::Verbatim(text) => writeln!(out, "{}", for_terminal(text).trim_end()),
            Block::Paragraph(text) | Block::Summary(text) => {
                writeln!(out, "{}", width.fill(for_terminal(text).trim_end(), 0, ""))
            }
            Block::Question(text) => write!(out, "{}", with_diffs(text, width)),
            Block::Field(label, value) => {
                writeln!(
                    out,
                    "{BOLD}{label}:{BOLD:#} {}",
                    indented(value, columns(label) + 2, width)
                )
            }
            Block::List(items) => {
                items.iter().try_for_each(|item| writeln!(out, "- {}", indented(item, 2, width)))
            }
            Block::Table { header, rows } => write!(out, "{}", table::draw(header, rows, width)),
            Block::Index { file, rows } => {
                let header = ["ID", "Severity", "Line", "Finding"];
                write!(out, "In {}:\n{}", one_line(file), table::draw(&header, rows, width))
            }
            Block::Folded(_, line) if !is_concise => {
                writeln!(out, "{}", width.fill(&one_line(line), 0, ""))
            }
            Block::Findings(findings) | Block::Folded(findings, _) => {
                let draw = |finding| {
                    if is_concise {
                        concise(finding, view)
                    } else {
                        snippet::draw(finding, view, width)
                    }
                };
                // Starting threads would take longer than drawing a few.
                let texts: Vec<String> = if findings.len() < 32 {
                    findings.iter().map(draw).collect()
                } else {
                    findings.par_iter().map(draw).collect()
                };
                texts.iter().try_for_each(|text| writeln!(out, "{text}"))
            }
            // What goes down a pipe may be on its way to `git apply`.
            Block::Diff(text) if !std::io::stdout().is_terminal() => {
                write!(out, "{}", diff(text, Width::UNLIMITED))
            }
            Block::Diff(text) => write!(out, "{}", diff(text, width)),
            Block::Next(steps) => write!(out, "{gap}{BOLD}Next{BOLD:#}\n{}", next(steps, width)),
        };
    }
    out
}

/// A command is never wrapped, so that it can be copied.
fn next(steps: &[NextStep], width: Width) -> String {
    let step = |NextStep { command, purpose }: &NextStep| {
        let purpose = width.fill(&format!("{}:", one_line(purpose)), 0, "");
        format!("{purpose}\n  {BOLD}{}{BOLD:#}\n", one_line(command))
    };
    steps.iter().map(step).collect()
}

fn diff(text: &str, width: Width) -> String {
    // A secret may span several lines.
    let (mut out, text) = (String::new(), outbound::mask(text));
    for line in text.split_inclusive('\n') {
        let style = match line.as_bytes() {
            [b'+', b'+', b'+', ..] | [b'-', b'-', b'-', ..] => BOLD,
            [b'+', ..] => AnsiColor::Green.on_default(),
            [b'-', ..] => AnsiColor::Red.on_default(),
            _ => Style::new(),
        };
        let ending = if line.ends_with("\r\n") { "\r\n" } else { "\n" };
        let mut safe = for_terminal(line.strip_suffix(ending).unwrap_or(line));
        if width != Width::UNLIMITED && style != BOLD {
            safe = width.fill(&safe, 0, "  ");
        }
        let _ = write!(out, "{style}{safe}{style:#}{ending}");
    }
    out
}

fn concise(finding: &Finding, view: &View<'_>) -> String {
    let Finding { location, severity, .. } = finding;
    let (file, style) = (one_line(&location.file), colour(*severity));
    let source = view.sources.get(location.file.as_str());
    let (line, column) = (location.line, source.map_or(1, |it| it.column_of(location.span.start)));
    let (label, message) = (view.label(finding), one_line(&finding.message));
    format!("{BOLD}{file}{BOLD:#}:{line}:{column}: {style}{label}{style:#} {message}")
}
