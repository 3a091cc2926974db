//! One self-contained page: no script, and nothing fetched.

mod source;

use specrev_core::Finding;
use specrev_project::check::Coverage;

use self::source::Anchors;
use super::escape::{code_spans, markup};
use super::{Block, Sources};

const STYLE: &str = include_str!("style.css");

fn inline(text: &str) -> String {
    let piece = |(piece, is_code)| {
        if is_code { format!("<code>{}</code>", markup(piece)) } else { markup(piece) }
    };
    code_spans(text).map(piece).collect()
}

fn each(tag: &str, texts: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    texts.into_iter().map(|text| format!("<{tag}>{}</{tag}>", inline(text.as_ref()))).collect()
}

fn badge(finding: &Finding) -> String {
    format!("<span class=\"badge {0}\">{0}</span>", finding.severity)
}

fn notes(finding: &Finding) -> String {
    super::notes(finding)
        .map(|(name, text)| format!("<p><b>{name}:</b> {}</p>", inline(text)))
        .collect()
}

/// The worst first. What cannot be shown in its file further down is shown here in full.
fn findings(findings: &[Finding], anchors: &Anchors<'_>) -> String {
    let mut sorted: Vec<_> = findings.iter().collect();
    sorted.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let row = |finding: &Finding| {
        let place = &finding.location;
        let mut more = String::new();
        if !anchors.has(place) {
            more = finding
                .locations()
                .map(|place| format!("<pre>{}</pre>", markup(&place.quote)))
                .collect::<String>()
                + &notes(finding);
        }
        let (message, rule) = (inline(&finding.message), markup(&finding.rule));
        format!(
            "<tr><td>{}</td><td>{message}{more}<div class=\"where\">{}</div></td><td class=\"rule\">{rule}</td></tr>\n",
            badge(finding),
            anchors.link(place)
        )
    };
    let rows: String = sorted.into_iter().map(row).collect();
    if rows.is_empty() { rows } else { format!("<table class=\"findings\">\n{rows}</table>") }
}

fn coverage(specs: &[Coverage]) -> String {
    let spec = |Coverage { spec, items }: &Coverage| {
        let (mut chips, mut rows) = (String::new(), String::new());
        for item in items {
            let state = if item.is_done {
                "done"
            } else if item.tasks.is_empty() {
                "bare"
            } else {
                "cited"
            };
            let tasks = if item.tasks.is_empty() {
                "no task".to_owned()
            } else {
                markup(&item.tasks.join(", "))
            };
            let (id, statement) = (markup(&item.id), markup(&item.statement));
            chips += &format!(
                "<span class=\"chip {state}\" title=\"{statement} ({tasks})\">{id}</span> "
            );
            rows += &format!(
                "<tr><td><span class=\"chip {state}\">{id}</span></td><td>{statement}</td><td>{tasks}</td></tr>\n"
            );
        }
        let cited = items.iter().filter(|item| !item.tasks.is_empty()).count();
        format!(
            "<h3>{} <small>{cited} of {} cited</small></h3>\n<p>{chips}</p>\n<details><summary>Tasks for each</summary><table>{rows}</table></details>\n",
            markup(spec),
            items.len()
        )
    };
    let legend = "<p><span class=\"chip done\">all its tasks are done</span> <span class=\"chip cited\">has tasks</span> \
        <span class=\"chip bare\">no task cites it</span></p>\n";
    legend.to_owned() + &specs.iter().map(spec).collect::<String>()
}

/// How a criterion can stand, each with its look.
const STANDINGS: [(&str, &str); 4] = [
    ("covered", "chip done"),
    ("partial", "badge medium"),
    ("missing", "chip bare"),
    ("exempt", "chip cited"),
];

/// A row with only its last cell goes on from the row above, and is shown in it.
fn table(header: &[&str], rows: &[Vec<String>]) -> String {
    let goes_on = |row: &[String]| row.len() > 1 && row.iter().rev().skip(1).all(String::is_empty);
    let cell = |lines: &[Vec<String>], column: usize| {
        let texts =
            lines.iter().filter_map(|line| line.get(column)).filter(|text| !text.is_empty());
        let text = texts.map(|text| inline(text)).collect::<Vec<_>>().join("<br>");
        match (header[column], STANDINGS.iter().find(|(word, _)| *word == text)) {
            ("ID" | "Address", _) => format!("<td style=\"white-space: nowrap\">{text}</td>"),
            ("Status", Some((_, look))) => format!("<td><span class=\"{look}\">{text}</span></td>"),
            _ => format!("<td>{text}</td>"),
        }
    };
    let row = |lines: &[Vec<String>]| {
        format!(
            "<tr>{}</tr>\n",
            (0..header.len()).map(|column| cell(lines, column)).collect::<String>()
        )
    };
    let body: String = rows.chunk_by(|_, next| goes_on(next)).map(row).collect();
    format!("{}<table><tr>{}</tr>\n{body}</table>", tally(header, rows), each("th", header))
}

/// How many criteria stand each way, so that a long table need not be read for it.
fn tally(header: &[&str], rows: &[Vec<String>]) -> String {
    let Some(column) = header.iter().position(|name| *name == "Status") else {
        return String::new();
    };
    let chip = |(word, look): &(&str, &str)| {
        let count = rows.iter().filter(|row| row.get(column).is_some_and(|it| it == word)).count();
        (count > 0).then(|| format!("<span class=\"{look}\">{count} {word}</span> "))
    };
    let chips: String = STANDINGS.iter().filter_map(chip).collect();
    if chips.is_empty() { chips } else { format!("<p>{chips}</p>\n") }
}

fn diff(text: &str) -> String {
    let line = |line: &str| match line.as_bytes().first() {
        Some(b'+') => format!("<ins>{}</ins>\n", markup(line)),
        Some(b'-') => format!("<del>{}</del>\n", markup(line)),
        _ => markup(line) + "\n",
    };
    format!("<pre>{}</pre>", text.lines().map(line).collect::<String>())
}

pub(super) fn render(title: &str, outline: &[Block<'_>], sources: &Sources<'_>) -> String {
    let listed = outline
        .iter()
        .flat_map(|block| if let Block::Findings(findings) = block { *findings } else { &[] });
    let listed: Vec<&Finding> = listed.collect();
    let anchors = Anchors::new(&listed, sources);
    let blocks = super::summary_first(outline).map(|block| match block {
        Block::Heading(title) => each("h2", [title]),
        Block::Paragraph(text) | Block::Summary(text) => each("p", text.split("\n\n")),
        Block::Field(label, value) => format!("<p><b>{label}:</b> {}</p>", inline(value)),
        Block::List(items) => format!("<ul>{}</ul>", each("li", items)),
        Block::Table { header, rows } => table(header, rows),
        Block::Findings(list) => findings(list, &anchors),
        Block::Coverage(specs) => coverage(specs),
        Block::Diff(text) => diff(text),
        Block::Verbatim(text) => format!("<pre>{}</pre>", markup(text)),
        Block::Example(text) => format!("<pre>{}</pre>", markup(text)),
    });
    let (title, body) = (markup(title), blocks.collect::<Vec<_>>().join("\n"));
    format!(
        "<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n<h1>{title}</h1>\n{body}\n{}</body>\n</html>\n",
        anchors.files(&listed)
    )
}
