//! A report for a pull request's comment or a job's summary.

use specrev_core::Finding;
use specrev_project::markdown::{self, Destination};

use super::escape::{for_terminal, one_line};
use super::{Block, View, summary};

/// One line of text in which only code spans have any effect.
fn inline(text: &str) -> String {
    markdown::escape(&one_line(text), Destination::Forge)
}

fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or_default();
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", for_terminal(text).trim_end())
}

fn table(header: &[&str], rows: &[Vec<String>]) -> String {
    // A bar ends the cell even inside a code span.
    let cell = |text: &str| inline(text).replace("\\|", "|").replace('|', "\\|");
    let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
    let mut lines = vec![
        line(header.iter().map(|text| cell(text)).collect()),
        format!("|{}", "---|".repeat(header.len())),
    ];
    lines.extend(rows.iter().map(|row| line(row.iter().map(|text| cell(text)).collect())));
    lines.join("\n")
}

fn finding(finding: &Finding, view: &View<'_>) -> String {
    let mut parts = vec![format!(
        "### {}: {} ({}{})",
        view.severity_of(finding),
        inline(&finding.message),
        inline(&finding.rule),
        view.id_of(finding).map(|id| format!(", {}", inline(id))).unwrap_or_default(),
    )];
    for place in finding.locations() {
        parts.push(format!("{}, line {}:", inline(&place.file), place.line));
        if !place.quote.is_empty() {
            parts.push(fenced("text", &place.quote));
        }
    }
    parts
        .extend(super::notes(finding).map(|(name, text)| format!("**{name}:** {}", inline(&text))));
    parts.join("\n\n")
}

fn joined(parts: impl Iterator<Item = String>, between: &str) -> String {
    parts.filter(|part| !part.is_empty()).collect::<Vec<_>>().join(between)
}

pub(super) fn render(title: &str, outline: &[Block<'_>], view: &View<'_>) -> String {
    let blocks = super::summary_first(outline).map(|block| match block {
        Block::Heading(title) => format!("## {}", inline(title)),
        Block::Paragraph(text) | Block::Summary(text) => {
            joined(text.split("\n\n").map(inline), "\n\n")
        }
        Block::Field(label, value) => format!("**{label}:** {}", inline(value)),
        Block::List(items) => joined(items.iter().map(|item| format!("- {}", inline(item))), "\n"),
        Block::Table { header, rows } => table(header, rows),
        Block::Findings(findings) | Block::Folded(findings, _) => {
            joined(findings.iter().map(|one| finding(one, view)), "\n\n")
        }
        Block::Coverage(specs) => table(&summary::COVERAGE_HEADER, &summary::coverage_rows(specs)),
        Block::Diff(diff) => fenced("diff", diff),
        Block::Verbatim(text) | Block::Question(text) => fenced("text", text),
        // Whoever reads a comment does not have the run that the commands name.
        Block::Index { .. } | Block::Next(_) => String::new(),
        Block::Example(text) => fenced("markdown", text),
    });
    format!("# {}\n\n{}\n", inline(title), joined(blocks, "\n\n"))
}
