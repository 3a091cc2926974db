//! The values for `templates/page.html`: one self-contained page, with no script and nothing fetched.

mod source;

use std::cmp::Reverse;

use minijinja::value::Serde;
use minijinja::{Value, context};
use specrev_core::Finding;

use self::source::ShownFiles;
use super::{Block, View, templates};

/// The statuses of a criterion, each with its CSS classes.
const STATUS_CLASSES: [(&str, &str); 4] = [
    ("covered", "chip done"),
    ("partial", "badge medium"),
    ("missing", "chip bare"),
    ("exempt", "chip cited"),
];

pub(super) fn render(title: &str, outline: &[Block<'_>], view: &View<'_>) -> String {
    let findings: Vec<&Finding> = outline
        .iter()
        .flat_map(|block| {
            if let Block::Findings(findings) | Block::Folded(findings, _) = block {
                *findings
            } else {
                &[]
            }
        })
        .collect();
    let files = ShownFiles::new(&findings, view);
    let blocks: Value = super::summary_first(outline).map(|one| block(one, &files)).collect();
    let asking = findings.iter().filter(|finding| finding.question.is_some());
    let questions: Value = asking.map(|finding| files.finding(finding)).collect();
    let files = files.annotated(&findings);
    templates::render("page.html", context! { title, blocks, questions, files })
}

fn block(block: &Block<'_>, files: &ShownFiles<'_>) -> Value {
    let of_text = |kind: &str, text: &str| context! { kind, text };
    match block {
        Block::Heading(text) => of_text("heading", text),
        Block::Paragraph(text) | Block::Summary(text) => of_text("paragraphs", text),
        Block::Diff(text) => of_text("diff", text),
        Block::Index { .. } => context! { kind => "nothing" },
        Block::Next(steps) => context! { kind => "next", steps => Serde(steps) },
        Block::Verbatim(text) | Block::Question(text) => of_text("verbatim", text),
        Block::Example(text) => of_text("verbatim", text),
        Block::Field(label, text) => context! { kind => "field", label => *label, text },
        Block::List(items) => context! { kind => "list", items => Serde(items) },
        Block::Coverage(specs) => context! { kind => "coverage", specs => Serde(specs) },
        Block::Table { header, rows } => table(header, rows),
        Block::Findings(findings) | Block::Folded(findings, _) => {
            let mut worst_first: Vec<_> = findings.iter().collect();
            worst_first.sort_by_key(|finding| Reverse(finding.severity));
            let findings: Value = worst_first.iter().map(|one| files.finding(one)).collect();
            context! { kind => "findings", findings }
        }
    }
}

/// A row with only its last cell continues the row above, and is shown in it.
fn table(header: &[&str], rows: &[Vec<String>]) -> Value {
    let continues =
        |row: &[String]| row.len() > 1 && row.iter().rev().skip(1).all(String::is_empty);
    let cell = |group: &[Vec<String>], column: usize| {
        let texts = group.iter().filter_map(|row| row.get(column));
        let lines: Vec<&String> = texts.filter(|text| !text.is_empty()).collect();
        let class = STATUS_CLASSES.iter().find(|(status, _)| lines == [status]).map(|it| it.1);
        context! { column => header[column], class, lines => Serde(lines) }
    };
    let totals = status_totals(header, rows);
    let rows: Value = rows
        .chunk_by(|_, next| continues(next))
        .map(|group| (0..header.len()).map(|column| cell(group, column)).collect::<Value>())
        .collect();
    context! { kind => "table", header => Serde(header), totals, rows }
}

/// How many criteria have each status, so that the reader need not count them in a long table.
fn status_totals(header: &[&str], rows: &[Vec<String>]) -> Vec<Value> {
    let Some(column) = header.iter().position(|name| *name == "Status") else { return Vec::new() };
    let mut totals = Vec::new();
    for (status, class) in STATUS_CLASSES {
        let count =
            rows.iter().filter_map(|row| row.get(column)).filter(|it| *it == status).count();
        if count > 0 {
            totals.push(context! { status, class, count });
        }
    }
    totals
}
