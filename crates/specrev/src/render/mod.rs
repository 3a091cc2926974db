//! Prints a report in each output format. Text from specs and models arrives here raw, and is
//! escaped once, for the format that it goes out in.

mod any_report;
mod ci;
mod escape;
mod html;
mod markdown;
mod outline;
pub(crate) mod rules;
pub(crate) mod runs;
mod sarif;
mod snippet;
mod summary;
mod table;
mod templates;
mod terminal;
mod wrap;

use std::collections::HashMap;
use std::io::{BufWriter, Write};

use serde::Serialize;
use specrev_core::{Finding, Location, Source};
use specrev_project::paths::HasPaths;
use specrev_project::{Report, outbound};

pub(crate) use self::any_report::{AnyReport, to_json};
pub(crate) use self::escape::{for_terminal, json};
pub(crate) use self::outline::{Block, Outline, Wording, next_step};
pub(crate) use self::summary::{
    abbreviated, counted, particulars, spend, what_was_found, what_was_read,
};
pub(crate) use self::terminal::with_diffs;
pub(crate) use self::wrap::Width;
use crate::options::{Format, Global};

/// The files that findings point into, by path.
type Sources<'a> = HashMap<&'a str, &'a Source>;

/// What is needed to show a report's findings to people.
struct View<'a> {
    sources: Sources<'a>,
    wording: Wording,
}

impl View<'_> {
    fn severity_of(&self, finding: &Finding) -> &'static str {
        (self.wording.severity)(finding.severity)
    }

    /// Such as `high[walk]`.
    fn label(&self, finding: &Finding) -> String {
        format!("{}[{}]", self.severity_of(finding), escape::one_line(&finding.rule))
    }

    fn id_of<'f>(&self, finding: &'f Finding) -> Option<&'f str> {
        Some(finding.id.as_str()).filter(|id| self.wording.shows_ids && !id.is_empty())
    }
}

/// What can be printed as a report's `detail` or `run`.
pub(crate) trait Part: Serialize + HasPaths {}

impl<T: Serialize + HasPaths> Part for T {}

/// Prints the report in the chosen format and returns its exit code.
pub(crate) fn emit<D: Part, R: Part>(report: Report<D, R>, global: &Global) -> u8
where
    Report<D, R>: Outline,
{
    let mut stdout = anstream::stdout().lock();
    if stdout.current_choice() != anstream::ColorChoice::Never {
        return emit_to(&mut stdout, report, global);
    }
    // Taking out the colours cuts the text into pieces, each of which would be a write of its own.
    let buffered: Box<dyn Write> = Box::new(BufWriter::new(std::io::stdout()));
    emit_to(&mut anstream::StripStream::new(buffered), report, global)
}

pub(crate) fn emit_to<D: Part, R: Part>(
    out: &mut dyn Write,
    report: Report<D, R>,
    global: &Global,
) -> u8
where
    Report<D, R>: Outline,
{
    let report = &for_user(report);
    let written = out.write_all(to_text(report, global).as_bytes()).and_then(|()| out.flush());
    let print_error =
        |error: &str, help| anstream::stderr().write_all(terminal::failure(error, help).as_bytes());
    if let Some(error) = &report.error
        && global.output_format != Format::Json
    {
        let _ = print_error(error, report.help.as_deref());
    }
    match written {
        // A closed pipe is the reader's choice, not a failure.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            let message = format!("cannot print the report: {error}");
            let _ = print_error(&message, Some("check where it is sent"));
            specrev_project::Status::Error.exit_code()
        }
        _ => report.exit_code,
    }
}

/// The report with its paths as the user sees them, and its next steps.
fn for_user<D: Part, R: Part>(report: Report<D, R>) -> Report<D, R>
where
    Report<D, R>: Outline,
{
    let mut report = report.for_current_folder();
    report.next_steps = report.next_steps();
    report
}

/// The report as text. The terminal's formats hold colour codes.
fn to_text<D: Part, R: Part>(report: &Report<D, R>, global: &Global) -> String
where
    Report<D, R>: Outline,
{
    let outline = || {
        let mut blocks = report.outline(global.verbose);
        if !report.next_steps.is_empty() {
            blocks.push(Block::Next(&report.next_steps));
        }
        blocks
    };
    let blanked = without_secrets(&report.sources);
    let sources: Sources<'_> =
        report.sources.iter().chain(&blanked).map(|source| (source.path(), source)).collect();
    let view = View { sources, wording: report.wording() };
    let subject = match &report.specs[..] {
        [] => String::new(),
        [only] => format!(" of {}", only.path),
        several => format!(" of {} specs", several.len()),
    };
    let usual_title = format!("specrev {}{subject}: {}", report.command, report.status);
    let title = report.title().unwrap_or(&usual_title);
    let page = || {
        let failure = [("Error", &report.error), ("Help", &report.help)].into_iter();
        let failure = failure.filter_map(|(label, text)| Some(Block::Field(label, text.clone()?)));
        failure.chain(outline()).collect::<Vec<_>>()
    };
    match global.output_format {
        Format::Full => terminal::render(&outline(), &view, false),
        Format::Concise => terminal::render(&outline(), &view, true),
        Format::Json => escape::json(report),
        Format::Sarif => sarif::render(report, &view.sources),
        Format::Github => ci::github(report),
        Format::Gitlab => ci::gitlab(&report.findings),
        Format::Junit => ci::junit(report),
        Format::Markdown => markdown::render(title, &page(), &view),
        Format::Html => html::render(title, &page(), &view),
    }
}

/// A copy of each file that holds a secret, with stars in its place. A page shows a file in pieces,
/// and a piece of a secret would not be recognised later.
fn without_secrets(sources: &[Source]) -> Vec<Source> {
    let secret: Vec<&Source> =
        sources.iter().filter(|source| outbound::holds_secret(source.text())).collect();
    for source in &secret {
        outbound::remember(source.text());
    }
    secret.iter().map(|source| Source::new(source.path(), outbound::blank(source.text()))).collect()
}

/// A location's file, unless the report lacks it or it has changed since.
fn source_of<'a>(place: &Location, sources: &Sources<'a>) -> Option<&'a Source> {
    let source = sources.get(place.file.as_str()).copied();
    source.filter(|source| source.text().get(place.span.clone()) == Some(&place.quote))
}

/// What a finding says beyond its message, each with its label.
fn notes(finding: &Finding) -> impl Iterator<Item = (&'static str, String)> {
    let Finding { problem, question, owner, help, searches, .. } = finding;
    let searched = searches.iter().map(|search| ("searched", search.to_string()));
    let optional = [("question", question), ("change in", owner)].into_iter();
    let given = optional.filter_map(|(name, text)| Some((name, text.clone()?)));
    let all =
        problem.clone().map(|text| ("problem", text)).into_iter().chain(searched).chain(given);
    all.chain([("help", help.clone())]).filter(|(_, text)| !text.is_empty())
}

fn summary_first<'a, 'b>(outline: &'a [Block<'b>]) -> impl Iterator<Item = &'a Block<'b>> {
    let is_summary = |block: &&Block<'_>| matches!(block, Block::Summary(_));
    outline.iter().filter(is_summary).chain(outline.iter().filter(move |block| !is_summary(block)))
}
