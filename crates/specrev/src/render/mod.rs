//! Prints a report. All escaping of text from specs and models happens below this module.

mod any;
mod ci;
mod escape;
mod html;
mod markdown;
mod outline;
mod sarif;
mod summary;
mod templates;
mod terminal;

use std::collections::HashMap;
use std::io::{BufWriter, Write};

use serde::Serialize;
use specrev_core::{Finding, Location, Source};
use specrev_project::paths::HasPaths;
use specrev_project::{Report, outbound};

pub(crate) use self::any::{AnyReport, to_json};
pub(crate) use self::escape::{for_terminal, json};
pub(crate) use self::outline::{Block, Outline};
pub(crate) use self::summary::{counted, particulars, what_was_found, what_was_read};
use crate::options::Global;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// Each finding with its source lines
    #[default]
    Full,
    /// One line for each finding
    Concise,
    Json,
    Sarif,
    /// Annotations for GitHub Actions
    Github,
    /// A GitLab code quality report
    Gitlab,
    Junit,
    Markdown,
    /// One self-contained page
    Html,
}

/// The files that findings point into, by path.
type Sources<'a> = HashMap<&'a str, &'a Source>;

/// A report's detail, or what it says of its run.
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
    let report = &report.for_current_folder();
    let written = out
        .write_all(to_text(report, global.output_format, global.verbose).as_bytes())
        .and_then(|()| out.flush());
    let complain =
        |error: &str, help| anstream::stderr().write_all(terminal::failure(error, help).as_bytes());
    if let Some(error) = report.error.as_ref().filter(|_| global.output_format != Format::Json) {
        let _ = complain(error, report.help.as_deref());
    }
    match written {
        // A closed pipe is the reader's choice, not a failure.
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            let _ = complain(
                &format!("cannot print the report: {error}"),
                Some("check where it is sent"),
            );
            specrev_project::Status::Error.exit_code()
        }
        _ => report.exit_code,
    }
}

/// The report as text. The terminal's formats hold colour codes.
pub(crate) fn to_text<D: Part, R: Part>(
    report: &Report<D, R>,
    format: Format,
    verbose: bool,
) -> String
where
    Report<D, R>: Outline,
{
    let blanked = without_secrets(&report.sources);
    let sources: Sources<'_> =
        report.sources.iter().chain(&blanked).map(|source| (source.path(), source)).collect();
    let title = || {
        report
            .title()
            .map_or_else(|| format!("specrev {}: {}", report.command, report.status), str::to_owned)
    };
    let page = || {
        let failure = [("Error", &report.error), ("Help", &report.help)].into_iter();
        let failure = failure.filter_map(|(label, text)| Some(Block::Field(label, text.clone()?)));
        failure.chain(report.outline(verbose)).collect::<Vec<_>>()
    };
    match format {
        Format::Full => terminal::render(&report.outline(verbose), &sources, false),
        Format::Concise => terminal::render(&report.outline(verbose), &sources, true),
        Format::Json => escape::json(report),
        Format::Sarif => sarif::render(report, &sources),
        Format::Github => ci::github(report),
        Format::Gitlab => ci::gitlab(&report.findings),
        Format::Junit => ci::junit(report),
        Format::Markdown => markdown::render(&title(), &page()),
        Format::Html => html::render(&title(), &page(), &sources),
    }
}

/// A copy of each file that holds a secret, with stars in its place. A page shows a file in pieces,
/// and a piece of a secret could not be told.
fn without_secrets(sources: &[Source]) -> Vec<Source> {
    let secret: Vec<&Source> =
        sources.iter().filter(|source| outbound::holds_secret(source.text())).collect();
    secret.iter().for_each(|source| outbound::remember(source.text()));
    secret.iter().map(|source| Source::new(source.path(), outbound::blank(source.text()))).collect()
}

/// A location's file, unless that is not at hand or has changed since.
fn source_of<'a>(place: &Location, sources: &Sources<'a>) -> Option<&'a Source> {
    let source = sources.get(place.file.as_str()).copied();
    source.filter(|source| source.text().get(place.span.clone()) == Some(&place.quote))
}

/// What a finding says beyond its message, each with its label.
fn notes(finding: &Finding) -> impl Iterator<Item = (&'static str, &str)> {
    let Finding { problem, question, owner, help, .. } = finding;
    let notes = [
        ("problem", problem.as_ref()),
        ("question", question.as_ref()),
        ("owner", owner.as_ref()),
        ("help", Some(help)),
    ];
    notes
        .into_iter()
        .filter_map(|(name, text)| Some((name, text.filter(|text| !text.is_empty())?.as_str())))
}

fn summary_first<'a, 'b>(outline: &'a [Block<'b>]) -> impl Iterator<Item = &'a Block<'b>> {
    let is_summary = |block: &&Block<'_>| matches!(block, Block::Summary(_));
    outline.iter().filter(is_summary).chain(outline.iter().filter(move |block| !is_summary(block)))
}
