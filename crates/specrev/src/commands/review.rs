//! `specrev review`.

use specrev_core::{Finding, Severity};
use specrev_project::{Failure, load};
use specrev_run::RunReport;
use specrev_workflows::Claim;
use specrev_workflows::review::{
    Detail, Options, ReadingStatus, Review, SetAside, Since, StageReport,
};

use crate::options::{Global, SpecArgs};
use crate::render::{self, Block, counted};
use crate::running::{Body, StartArgs};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    spec: SpecArgs,
    #[command(flatten)]
    readings: ReadingArgs,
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
    /// Run only these readings: walk, observable, scope, contradiction, outsider, gaps, or the team's own
    #[arg(long = "reading", value_name = "NAME", value_delimiter = ',')]
    pub readings: Vec<String>,
    /// Give each reading a call of its own, and have a skeptic test the findings
    #[arg(long)]
    pub thorough: bool,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let Args { spec, readings, base, fail_on, no_write, start } = args;
    let ReadingArgs { readings, thorough } = readings;
    let target = match &base {
        Some(base) if spec.spec.is_none() => load::resolve_changed(base, spec.dialect)?,
        _ => spec.resolve()?,
    };
    let options =
        Options { config: global.config_choice(), readings, thorough, base, fail_on, no_write };
    start.start(Review { target, options }, None, global)
}

impl Body for Detail {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>> {
        let detail = &report.detail;
        let mut blocks = vec![Block::Findings(&report.findings)];
        blocks.extend(unverified(&detail.unverified));
        let refuted = detail
            .refuted
            .iter()
            .filter(|aside| verbose || aside.finding.severity == Severity::Critical);
        blocks.extend(list("Refuted by the skeptic", refuted.map(set_aside)));
        blocks
            .extend(list("Dismissed", detail.dismissed.iter().filter(|_| verbose).map(set_aside)));
        if let Some(since) = &detail.since_last {
            blocks.extend(list("Fixed since the last review", since.fixed.iter().map(brief)));
            blocks.extend(list(
                "Not found again, though nothing shows them fixed",
                since.not_repeated.iter().map(brief),
            ));
        }
        blocks.extend(list("Notes", detail.notes.iter().cloned()));
        if report.specs.is_empty() {
            return blocks;
        }

        blocks.push(Block::Heading("Summary".to_owned()));
        let has_review = !detail.readings.is_empty() && report.error.is_none();
        if has_review && !report.findings.is_empty() {
            blocks.push(index(&report.findings, detail.since_last.as_ref()));
        }
        let parts = (detail.parts > 1)
            .then(|| format!(", in {} parts, as it is too long for the model", detail.parts));
        blocks.push(Block::Field(
            "Read",
            render::what_was_read(&report.specs) + &parts.unwrap_or_default(),
        ));
        blocks.extend(
            Some(render::particulars(&report.specs))
                .filter(|lines| !lines.is_empty())
                .map(Block::List),
        );
        blocks.extend(readings(detail));
        blocks.push(Block::Field(
            if report.error.is_some() { "Found offline" } else { "Found" },
            tally(report),
        ));
        blocks.extend(detail.since_last.iter().map(|since| {
            let (new, open, fixed) = (since.new.len(), since.open.len(), since.fixed.len());
            Block::Field(
                "Since the last review",
                format!("{new} new, {open} still open, {fixed} fixed"),
            )
        }));
        blocks.extend(detail.hora.as_ref().map(stage_seven).unwrap_or_default());
        blocks.push(Block::Field("Status", report.status.to_string()));
        blocks
    }
}

/// Each finding on a line, with the ID that `specrev dismiss` takes.
fn index(findings: &[Finding], since: Option<&Since>) -> Block<'static> {
    let row = |finding: &Finding| {
        let is_new = since.is_some_and(|since| since.new.contains(&finding.id));
        let title = format!("{}{}", if is_new { "(new) " } else { "" }, finding.message);
        vec![
            finding.id.clone(),
            finding.severity.to_string(),
            finding.location.line.to_string(),
            title,
        ]
    };
    Block::Table {
        header: vec!["ID", "Severity", "Line", "Finding"],
        rows: findings.iter().map(row).collect(),
    }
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
    let fields = [
        ("Stage 7", state),
        ("Questions", questions.collect::<Vec<_>>().join(", ")),
        ("Build", open.unwrap_or_default()),
        ("Recorded in", stage.written.join(", ")),
    ];
    let said = fields.into_iter().filter(|(_, text)| !text.is_empty());
    said.map(|(label, text)| Block::Field(label, text)).collect()
}

fn readings(detail: &Detail) -> Vec<Block<'static>> {
    let field = |(label, status): (&'static str, ReadingStatus)| {
        let readings = detail.readings.iter().filter(|reading| reading.status == status);
        let described = readings.map(|reading| match &reading.error {
            Some(error) => format!("{} ({error})", reading.name),
            None => reading.name.clone(),
        });
        Some(described.collect::<Vec<_>>().join(", "))
            .filter(|names| !names.is_empty())
            .map(|names| Block::Field(label, names))
    };
    let kinds = [
        ("Readings", ReadingStatus::Ran),
        ("Failed", ReadingStatus::Failed),
        ("Left out", ReadingStatus::LeftOut),
    ];
    kinds.into_iter().filter_map(field).collect()
}

fn tally(report: &RunReport<Detail>) -> String {
    let detail = &report.detail;
    let said = |counts: &[(usize, &str)]| {
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        counts.map(|(count, what)| format!("{count} {what}")).collect::<Vec<_>>().join(", ")
    };
    let mut text = render::what_was_found(&report.findings);
    let questions = report.findings.iter().filter(|finding| finding.question.is_some()).count();
    if questions > 0 {
        text += &format!(", with {} for the owner", counted(questions, "questions"));
    }
    let apart = said(&[
        (detail.unverified.len(), "unverified"),
        (detail.refuted.len(), "refuted"),
        (detail.dismissed.len(), "dismissed"),
    ]);
    if apart.is_empty() { text } else { format!("{text}; apart from these, {apart}") }
}

fn brief(finding: &Finding) -> String {
    let Finding { id, severity, location, message, .. } = finding;
    format!("{id} [{severity}] {message} ({}:{})", location.file, location.line)
}

fn set_aside(aside: &SetAside) -> String {
    let quoted = aside
        .refuted_by
        .iter()
        .map(|place| format!("\n{}:{}: {}", place.file, place.line, place.quote));
    format!("{}\n{}{}", brief(&aside.finding), aside.reason, quoted.collect::<String>())
}

pub(super) fn unverified(claims: &[Claim]) -> Vec<Block<'static>> {
    let line = |claim: &Claim| format!("[{}] {}\n{}", claim.severity, claim.message, claim.problem);
    list("Unverified: what these quote is not in the spec", claims.iter().map(line))
}

/// A heading and its items, or nothing if there are none.
pub(super) fn list(heading: &str, items: impl Iterator<Item = String>) -> Vec<Block<'static>> {
    let items: Vec<String> = items.collect();
    if items.is_empty() {
        Vec::new()
    } else {
        vec![Block::Heading(heading.to_owned()), Block::List(items)]
    }
}
