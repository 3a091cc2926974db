//! `specrev review`.

use std::path::PathBuf;

use specrev_core::{Dialect, Finding, Severity};
use specrev_project::{Failure, NextStep};
use specrev_run::RunReport;
use specrev_workflows::review::{
    self, Detail, Options, ReadingStatus, Review, Selection, SetAside, Since, StageReport,
};
use specrev_workflows::{Claim, SLIP};

use super::reading::{ContextArgs, what_was_read};
use crate::options::Global;
use crate::render::{self, Block, counted, next_step};
use crate::running::{Body, StartArgs};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Each a spec's file or folder [default: the evident one below the current folder]
    #[arg(value_name = "SPEC")]
    specs: Vec<PathBuf>,
    /// Read the specs as this dialect, in place of detecting it
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// Review the specs that have changed since this commit
    #[arg(long, value_name = "REF")]
    changed: Option<String>,
    #[command(flatten)]
    readings: ReadingArgs,
    #[command(flatten)]
    context: ContextArgs,
    /// Report only what has been touched or broken since this commit
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Exit 1 at this severity or worse [default: medium]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
    /// For a Hora version, leave `_stages.md` and the question log as they are
    #[arg(long)]
    no_write: bool,
    #[command(flatten)]
    start: StartArgs,
}

#[derive(Debug, clap::Args)]
pub(super) struct ReadingArgs {
    #[arg(long = "reading", value_name = "NAME", value_delimiter = ',', help = readings_help())]
    pub readings: Vec<String>,
    /// Give each reading a call of its own, and have a skeptic test the findings
    #[arg(long)]
    pub thorough: bool,
}

fn readings_help() -> String {
    format!("Run only these readings: {}, or the team's own", review::built_in_readings())
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let Args { specs, dialect, changed, readings, context, base, fail_on, no_write, start } = args;
    let ReadingArgs { readings, thorough } = readings;
    let config = global.config_choice();
    let selection = Selection {
        paths: &specs,
        dialect,
        changed: changed.as_deref(),
        base: base.as_deref(),
        config: &config,
    };
    let targets = selection.targets()?;
    let Some((target, others)) = targets.split_first() else {
        return Ok(render::emit(review::nothing_changed(&changed.unwrap_or_default()), global));
    };
    let extent = context.extent(target)?;
    let options = Options { config, extent, readings, thorough, base, fail_on, no_write };
    start.start(Review::of(target.clone(), options).and(others), None, global)
}

impl Body for Detail {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>> {
        let detail = &report.detail;
        let is_folded =
            |it: &&Finding| !verbose && it.rule == SLIP && it.severity < Severity::Medium;
        let folded = report.findings.iter().rev().take_while(is_folded).count();
        let (shown, folded) = report.findings.split_at(report.findings.len() - folded);
        let mut blocks = vec![Block::Findings(shown)];
        if !folded.is_empty() {
            let count = counted(folded.len(), "small slips");
            blocks.push(Block::Folded(
                folded,
                format!("The summary also lists {count}. `-v` shows each in full."),
            ));
        }
        blocks.extend(unverified(&detail.unverified));
        let is_shown = |aside: &&SetAside| verbose || aside.finding.severity == Severity::Critical;
        let refuted = detail.refuted.iter().filter(is_shown);
        blocks.extend(list("Refuted by the skeptic", refuted.map(set_aside)));
        if verbose {
            blocks.extend(list("Dismissed", detail.dismissed.iter().map(set_aside)));
        }
        if let Some(since) = &detail.since_last {
            blocks.extend(list("Fixed since the last review", since.fixed.iter().map(brief)));
            let heading = "Not found again, though nothing shows them fixed";
            blocks.extend(list(heading, since.not_repeated.iter().map(brief)));
        }
        blocks.extend(list("Notes", detail.notes.iter().cloned()));
        if report.specs.is_empty() {
            return blocks;
        }

        blocks.push(Block::Heading("Summary".to_owned()));
        let has_review = !detail.readings.is_empty() && report.error.is_none();
        if has_review && !report.findings.is_empty() {
            blocks.extend(index(&report.findings, detail.since_last.as_ref()));
        }
        let mut read = render::what_was_read(&report.specs);
        if detail.parts > 1 {
            read += &format!(", in {} parts, as it is too long for the model", detail.parts);
        }
        blocks.push(Block::Field("Read", read));
        let particulars = render::particulars(&report.specs);
        if !particulars.is_empty() {
            blocks.push(Block::List(particulars));
        }
        blocks.extend(what_was_read(&detail.read, verbose));
        blocks.extend(readings(detail));
        let label = if report.error.is_some() { "Found offline" } else { "Found" };
        blocks.push(Block::Field(label, tally(report)));
        if let Some(since) = &detail.since_last {
            let (new, open, fixed) = (since.new.len(), since.open.len(), since.fixed.len());
            let counts = format!("{new} new, {open} still open, {fixed} fixed");
            blocks.push(Block::Field("Since the last review", counts));
        }
        blocks.extend(detail.hora.as_ref().map(stage_seven).unwrap_or_default());
        for one in &detail.reviews {
            let found = counted(one.findings.len(), "findings");
            blocks
                .push(Block::Field("Spec", format!("{}: {}, with {found}", one.spec, one.status)));
            blocks.extend(one.hora.as_ref().map(stage_seven).unwrap_or_default());
        }
        blocks.push(Block::Field("Status", report.status.to_string()));
        blocks
    }

    fn next_steps(report: &RunReport<Self>, run: &str) -> Vec<NextStep> {
        let Some(first) = report.findings.first().filter(|_| !run.is_empty()) else {
            return Vec::new();
        };
        let mut revise = vec!["revise"];
        let reviews = report.detail.reviews.iter();
        revise.extend(
            reviews.filter(|it| it.findings.contains(&first.id)).map(|it| &*it.spec).next(),
        );
        revise.extend(["--from", run]);
        let with = |more: &[&'static str]| [&revise[..], more].concat();
        let mut steps = vec![
            next_step(
                "Go through the findings, each with its proposed fix",
                &with(&["--interactive"]),
            ),
            next_step("Or fix just the ones that you name", &with(&["--only", "ID,ID"])),
        ];
        if report.findings.iter().any(|finding| finding.question.is_some()) {
            steps.push(next_step("Write the questions to a file for the owner", &["questions"]));
        }
        steps
    }
}

/// Each finding on a line under its file, with the ID that other commands take.
fn index(findings: &[Finding], since: Option<&Since>) -> Vec<Block<'static>> {
    let mut files: Vec<(&str, Vec<Vec<String>>)> = Vec::new();
    for Finding { id, severity, location, message, .. } in findings {
        let new = if since.is_some_and(|since| since.new.contains(id)) { "(new) " } else { "" };
        let row = vec![
            id.clone(),
            severity.to_string(),
            location.line.to_string(),
            format!("{new}{message}"),
        ];
        match files.iter_mut().find(|(file, _)| *file == location.file) {
            Some((_, rows)) => rows.push(row),
            None => files.push((&location.file, vec![row])),
        }
    }
    files.into_iter().map(|(file, rows)| Block::Index { file: file.to_owned(), rows }).collect()
}

fn stage_seven(stage: &StageReport) -> Vec<Block<'static>> {
    let state = match &stage.outstanding[..] {
        [] => "complete".to_owned(),
        reasons => format!("not complete; {}", reasons.join("; ")),
    };
    let questions = stage.questions.iter().map(|question| {
        let number = question.number.map(|number| format!("Q{number}, ")).unwrap_or_default();
        let kind = if question.blocking { "blocking" } else { "non-blocking" };
        format!("{} ({number}{kind})", question.finding)
    });
    let open = (stage.open_blocking_questions > 0).then(|| {
        let count = counted(stage.open_blocking_questions, "open blocking questions");
        format!("halted by {count}; the review is not")
    });
    fields([
        ("Stage 7", state),
        ("Questions", questions.collect::<Vec<_>>().join(", ")),
        ("Build", open.unwrap_or_default()),
        ("Recorded in", stage.written.join(", ")),
    ])
}

fn readings(detail: &Detail) -> Vec<Block<'static>> {
    let names = |status: ReadingStatus| {
        let readings = detail.readings.iter().filter(|reading| reading.status == status);
        let described = readings.map(|reading| match &reading.error {
            Some(error) => format!("{} ({error})", reading.name),
            None => reading.name.clone(),
        });
        described.collect::<Vec<_>>().join(", ")
    };
    fields([
        ("Readings", names(ReadingStatus::Ran)),
        ("Failed", names(ReadingStatus::Failed)),
        ("Left out", names(ReadingStatus::LeftOut)),
    ])
}

/// Leaves out the fields that are empty.
fn fields(fields: impl IntoIterator<Item = (&'static str, String)>) -> Vec<Block<'static>> {
    let filled = fields.into_iter().filter(|(_, text)| !text.is_empty());
    filled.map(|(label, text)| Block::Field(label, text)).collect()
}

fn tally(report: &RunReport<Detail>) -> String {
    let detail = &report.detail;
    let mut text = render::what_was_found(&report.findings);
    let questions = report.findings.iter().filter(|finding| finding.question.is_some()).count();
    if questions > 0 {
        text += &format!(", with {} for the owner", counted(questions, "questions"));
    }
    let counts = [
        (detail.unverified.len(), "unverified"),
        (detail.refuted.len(), "refuted"),
        (detail.dismissed.len(), "dismissed"),
    ];
    let counts = counts.iter().filter(|(count, _)| *count > 0);
    let apart: Vec<String> = counts.map(|(count, what)| format!("{count} {what}")).collect();
    if apart.is_empty() { text } else { format!("{text}; apart from these, {}", apart.join(", ")) }
}

fn brief(finding: &Finding) -> String {
    let Finding { id, severity, location, message, .. } = finding;
    format!("{id} [{severity}] {message} ({}:{})", location.file, location.line)
}

fn set_aside(aside: &SetAside) -> String {
    let places = aside.refuted_by.iter();
    let quoted = places.map(|place| format!("\n{}:{}: {}", place.file, place.line, place.quote));
    format!("{}\n{}{}", brief(&aside.finding), aside.reason, quoted.collect::<String>())
}

pub(super) fn unverified(claims: &[Claim]) -> Vec<Block<'static>> {
    let line = |claim: &Claim| format!("[{}] {}\n{}", claim.severity, claim.message, claim.problem);
    let misquoted = claims.iter().filter(|claim| claim.doubt().is_none()).map(line);
    let doubted =
        claims.iter().filter_map(|it| Some(format!("{}\nBut {}.", line(it), it.doubt()?)));
    let mut blocks = list("Unverified: what these quote is not in the spec", misquoted);
    blocks.extend(list("Unverified: the code does not bear these out", doubted));
    blocks
}

/// A heading and its items, or nothing if there are none.
pub(super) fn list(heading: &str, items: impl IntoIterator<Item = String>) -> Vec<Block<'static>> {
    let items = Vec::from_iter(items);
    if items.is_empty() {
        Vec::new()
    } else {
        vec![Block::Heading(heading.to_owned()), Block::List(items)]
    }
}
