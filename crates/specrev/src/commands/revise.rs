//! `specrev revise`.

use std::path::PathBuf;

use specrev_core::{Finding, Severity};
use specrev_project::{Failure, Status, files};
use specrev_run::RunReport;
use specrev_workflows::revise::{
    Detail, Entry, LoopKind, Options, QuestionEntry, QuestionStatus, Revise,
};

use super::review::{list, unverified};
use crate::options::{Global, SpecArgs};
use crate::render::Block;
use crate::running::{self, Body, StartArgs};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    spec: SpecArgs,
    /// How the rounds go
    #[arg(long = "loop", value_enum, default_value_t, value_name = "LOOP")]
    kind: Loop,
    /// Never run more rounds than this [default: 20 for the debate, 5 passes]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_rounds: Option<u32>,
    /// Work on a copy, and print the diff
    #[arg(long)]
    dry_run: bool,
    /// Commit each round [default for the debate]
    #[arg(long, conflicts_with = "no_commit")]
    commit: bool,
    /// Leave git alone, and keep the original with the run [default for the passes]
    #[arg(long)]
    no_commit: bool,
    /// Change only the section under this heading
    #[arg(long, value_name = "TITLE")]
    section: Option<String>,
    /// The team's own prompt for the reviewer
    #[arg(long, value_name = "FILE")]
    reviewer_prompt: Option<PathBuf>,
    #[command(flatten)]
    start: StartArgs,
    /// How much longer the spec may become, in percent [default: 200, or 20 kB if that is more]
    #[arg(long, value_name = "PERCENT", help_heading = "Budget", value_parser = running::percent)]
    max_growth: Option<u64>,
}

#[derive(Debug, Clone, Copy, Default, clap::ValueEnum)]
pub(super) enum Loop {
    /// A reviewer and an author who may dispute; a commit each round
    #[default]
    Debate,
    /// Full passes, each blind to the last; nothing is deleted, and git is not needed
    Passes,
}

impl From<Loop> for LoopKind {
    fn from(kind: Loop) -> Self {
        match kind {
            Loop::Debate => Self::Debate,
            Loop::Passes => Self::Passes,
        }
    }
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let target = args.spec.resolve()?;
    let options = Options {
        config: global.config_choice(),
        kind: args.kind.into(),
        max_rounds: args.max_rounds,
        dry_run: args.dry_run,
        commit: (args.commit || args.no_commit).then_some(args.commit),
        section: args.section,
        reviewer_prompt: args.reviewer_prompt.as_deref().map(files::read_text).transpose()?,
    };
    args.start.start(Revise { target, options }, args.max_growth, global)
}

impl Body for Detail {
    fn body(report: &RunReport<Self>, _: bool) -> Vec<Block<'_>> {
        let detail = &report.detail;
        let mut blocks = Vec::new();
        blocks.extend(detail.diff.as_deref().filter(|diff| !diff.is_empty()).map(Block::Diff));
        blocks.extend(match detail.kind {
            LoopKind::Debate => debate(report),
            LoopKind::Passes => passes(report),
        });
        blocks.extend(unverified(&detail.unverified));
        blocks.extend(list("Questions", detail.questions.iter().map(question)));
        let has_open =
            detail.questions.iter().any(|question| question.status == QuestionStatus::Open);
        if let Some(run) = report.run.name.as_ref().filter(|_| has_open && report.error.is_none()) {
            blocks.push(Block::Paragraph(format!("To answer, run `specrev resume {run}` in a terminal, or add `--answer ID=TEXT` to it.")));
        }
        blocks.extend(list("Notes", detail.notes.iter().cloned()));
        let commits =
            detail.commits.iter().map(|commit| format!("{:.10} {}", commit.hash, commit.subject));
        blocks.extend(match detail.kind {
            LoopKind::Debate if detail.diff.is_none() && detail.original.is_none() => {
                section("Commits".to_owned(), commits)
            }
            _ => list("Commits", commits),
        });
        blocks.push(Block::Paragraph(String::new()));
        blocks.extend(
            (!detail.applied.is_empty())
                .then(|| Block::Field("Length", format!("{:+}%", detail.growth_percent))),
        );
        blocks
            .extend(detail.original.iter().map(|folder| Block::Field("Original", folder.clone())));
        blocks.extend(
            detail.diff.iter().map(|_| Block::Field("Dry run", "nothing was written".to_owned())),
        );
        blocks.extend(report.error.iter().map(|error| Block::Field("Error", error.clone())));
        blocks
    }
}

fn debate(report: &RunReport<Detail>) -> Vec<Block<'_>> {
    let detail = &report.detail;
    let mut blocks = vec![
        Block::Findings(&report.findings),
        Block::Field("Spec", detail.spec.clone()),
        Block::Field("Status", report.status.to_string()),
        Block::Field("Rounds", detail.rounds.to_string()),
    ];
    let stale = |entry: &Entry| {
        format!(
            "{}\nIntent: {}\nAnchor: {}",
            heading(entry, detail.kind, &entry.title),
            entry.summary,
            entry.anchor
        )
    };
    blocks.extend(section(
        format!("Applied (K = {})", detail.applied.len()),
        detail.applied.iter().map(|entry| change(entry, detail.kind)),
    ));
    blocks.extend(section(
        format!("Disputed (M = {})", detail.disputed.len()),
        detail.disputed.iter().map(|entry| with_reason(entry, detail.kind)),
    ));
    blocks.extend(section(
        format!("Stale (S = {})", detail.stale.len()),
        detail.stale.iter().map(stale),
    ));
    blocks
}

fn passes(report: &RunReport<Detail>) -> Vec<Block<'_>> {
    let detail = &report.detail;
    let shown_in_full = |finding: &Finding| {
        finding.severity >= Severity::Medium || report.status == Status::NoModel
    };
    let (serious, mild) = report
        .findings
        .split_at(report.findings.iter().take_while(|finding| shown_in_full(finding)).count());
    let mut blocks = vec![
        Block::Findings(serious),
        Block::Field("Document", detail.spec.clone()),
        Block::Field("Passes", detail.rounds.to_string()),
        Block::Field("Status", report.status.to_string()),
    ];
    if !detail.passes.is_empty() {
        let rows = detail.passes.iter().map(|counts| {
            let cells = [
                counts.pass as usize,
                counts.critical,
                counts.high,
                counts.medium,
                counts.low,
                counts.info,
                counts.fixed,
            ];
            cells.map(|cell| cell.to_string()).into()
        });
        blocks.push(Block::Heading("Findings by pass".to_owned()));
        blocks.push(Block::Table {
            header: vec!["Pass", "Critical", "High", "Medium", "Low", "Info", "Fixed"],
            rows: rows.collect(),
        });
    }
    for (title, severity) in
        [("Remaining low items", Severity::Low), ("Observations", Severity::Info)]
    {
        let line = |finding: &Finding| {
            format!("{} ({}:{})", finding.message, finding.location.file, finding.location.line)
        };
        blocks.extend(list(
            title,
            mild.iter().filter(|finding| finding.severity == severity).map(line),
        ));
    }
    blocks.extend(section(
        "Key changes".to_owned(),
        detail.applied.iter().map(|entry| change(entry, detail.kind)),
    ));
    blocks.extend(list(
        "Disputed",
        detail.disputed.iter().map(|entry| with_reason(entry, detail.kind)),
    ));
    if !detail.fix_failures.is_empty() {
        let rows = detail.fix_failures.iter().map(|failure| {
            vec![failure.finding.clone(), failure.attempt.to_string(), failure.error.clone()]
        });
        blocks.push(Block::Heading("Fix failures".to_owned()));
        blocks.push(Block::Table {
            header: vec!["Finding", "Attempt", "Error"],
            rows: rows.collect(),
        });
    }
    blocks.extend(list(
        "Items for stakeholders",
        detail.for_stakeholders.iter().map(|entry| with_reason(entry, detail.kind)),
    ));
    if let Some(advice) = &detail.advice {
        blocks.push(Block::Heading(format!("Likely cause: {}", advice.cause.replace('-', " "))));
        blocks.push(Block::Paragraph(advice.explanation.to_owned()));
        blocks.extend(list(
            "Worst open findings",
            advice.worst.iter().map(|entry| with_reason(entry, detail.kind)),
        ));
        blocks.extend(list("Ways on", advice.ways_on.iter().cloned()));
    }
    blocks
}

/// A heading that is shown even when it has nothing under it.
fn section(title: String, items: impl Iterator<Item = String>) -> Vec<Block<'static>> {
    let blocks = list(&title, items);
    if blocks.is_empty() {
        vec![Block::Heading(title), Block::Paragraph("(none)".to_owned())]
    } else {
        blocks
    }
}

fn heading(entry: &Entry, kind: LoopKind, words: &str) -> String {
    format!("[{}, {} {}] {words}", entry.severity, kind.unit(), entry.round)
}

fn change(entry: &Entry, kind: LoopKind) -> String {
    heading(entry, kind, &entry.summary)
}

fn with_reason(entry: &Entry, kind: LoopKind) -> String {
    format!("{}\nReason: {}", heading(entry, kind, &entry.title), entry.reason)
}

fn question(entry: &QuestionEntry) -> String {
    let QuestionEntry { question, severity, .. } = entry;
    let answer = entry.answer.as_deref().unwrap_or_default();
    let rest = match entry.status {
        QuestionStatus::Declined => "Declined.".to_owned(),
        QuestionStatus::Answered => format!("Answer: {answer}"),
        QuestionStatus::NotWritten => format!("Answer, which is not in the spec yet: {answer}"),
        QuestionStatus::Open => {
            let options = question
                .options
                .iter()
                .zip(1..)
                .map(|(option, number)| format!("\n{number}. {option}"));
            format!("Why it matters: {}{}", question.reason, options.collect::<String>())
        }
    };
    format!("{} [{severity}] {}\n{rest}", question.id, question.question)
}
