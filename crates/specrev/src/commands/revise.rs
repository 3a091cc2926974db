//! `specrev revise`.

use std::path::PathBuf;

use specrev_core::{Finding, Severity};
use specrev_project::{Failure, Status, files};
use specrev_run::RunReport;
use specrev_workflows::revise::{
    Detail, Ledger, LedgerEntry, LoopKind, Options, QuestionEntry, QuestionStatus, Revise,
};

use super::reading::{ContextArgs, what_was_read};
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
    context: ContextArgs,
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
        extent: args.context.extent(&target)?,
        section: args.section,
        reviewer_prompt: args.reviewer_prompt.as_deref().map(files::read_text).transpose()?,
    };
    args.start.start(Revise { target, options }, args.max_growth, global)
}

impl Body for Detail {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>> {
        let Self { ledger, saved, read, .. } = &report.detail;
        let mut blocks = Vec::new();
        blocks.extend(saved.diff.as_deref().filter(|diff| !diff.is_empty()).map(Block::Diff));
        blocks.extend(match ledger.kind {
            LoopKind::Debate => debate(report),
            LoopKind::Passes => passes(report),
        });
        blocks.extend(unverified(&ledger.unverified));
        blocks.extend(list("Questions", ledger.questions.iter().map(question)));
        let has_open = ledger.questions.iter().any(|entry| entry.status == QuestionStatus::Open);
        if has_open
            && report.error.is_none()
            && let Some(run) = &report.run.name
        {
            blocks.push(Block::Paragraph(format!("To answer, run `specrev resume {run}` in a terminal, or add `--answer ID=TEXT` to it.")));
        }
        blocks.extend(list("Notes", ledger.notes.iter().cloned()));
        let commits =
            saved.commits.iter().map(|commit| format!("{:.10} {}", commit.hash, commit.subject));
        if ledger.kind == LoopKind::Debate && saved.diff.is_none() && saved.original.is_none() {
            blocks.extend(list_or_none("Commits", commits));
        } else {
            blocks.extend(list("Commits", commits));
        }
        blocks.push(Block::Paragraph(String::new()));
        if ledger.rounds > 0 {
            blocks.extend(what_was_read(read, verbose));
        }
        if !ledger.applied.is_empty() {
            blocks.push(Block::Field("Length", format!("{:+}%", saved.growth_percent)));
        }
        blocks.extend(saved.original.clone().map(|folder| Block::Field("Original", folder)));
        if saved.diff.is_some() {
            blocks.push(Block::Field("Dry run", "nothing was written".to_owned()));
        }
        blocks.extend(report.error.clone().map(|error| Block::Field("Error", error)));
        blocks
    }
}

fn debate(report: &RunReport<Detail>) -> Vec<Block<'_>> {
    let Detail { spec, ledger, .. } = &report.detail;
    let mut blocks = vec![
        Block::Findings(&report.findings),
        Block::Field("Spec", spec.clone()),
        Block::Field("Status", report.status.to_string()),
        Block::Field("Rounds", ledger.rounds.to_string()),
    ];
    let stale = ledger.stale.iter().map(|entry| {
        let LedgerEntry { title, summary, anchor, .. } = entry;
        format!("{} {title}\nIntent: {summary}\nAnchor: {anchor}", label(ledger, entry))
    });
    let (k, m, s) = (ledger.applied.len(), ledger.disputed.len(), ledger.stale.len());
    blocks.extend(list_or_none(&format!("Applied (K = {k})"), changes(ledger)));
    blocks.extend(list_or_none(&format!("Disputed (M = {m})"), reasons(ledger, &ledger.disputed)));
    blocks.extend(list_or_none(&format!("Stale (S = {s})"), stale));
    blocks
}

fn passes(report: &RunReport<Detail>) -> Vec<Block<'_>> {
    let Detail { spec, ledger, .. } = &report.detail;
    let shown_in_full = |finding: &&Finding| {
        finding.severity >= Severity::Medium || report.status == Status::NoModel
    };
    let (serious, mild) =
        report.findings.split_at(report.findings.iter().take_while(shown_in_full).count());
    let mut blocks = vec![
        Block::Findings(serious),
        Block::Field("Document", spec.clone()),
        Block::Field("Passes", ledger.rounds.to_string()),
        Block::Field("Status", report.status.to_string()),
    ];
    let counts = ledger.passes.iter().map(|of| {
        let cells = [of.pass as usize, of.critical, of.high, of.medium, of.low, of.info, of.fixed];
        cells.map(|cell| cell.to_string()).into()
    });
    let header = vec!["Pass", "Critical", "High", "Medium", "Low", "Info", "Fixed"];
    blocks.extend(table("Findings by pass", header, counts.collect()));
    let lines = |severity: Severity| {
        mild.iter().filter(move |finding| finding.severity == severity).map(|finding| {
            format!("{} ({}:{})", finding.message, finding.location.file, finding.location.line)
        })
    };
    blocks.extend(list("Remaining low items", lines(Severity::Low)));
    blocks.extend(list("Observations", lines(Severity::Info)));
    blocks.extend(list_or_none("Key changes", changes(ledger)));
    blocks.extend(list("Disputed", reasons(ledger, &ledger.disputed)));
    let failures = ledger.fix_failures.iter().map(|failure| {
        vec![failure.finding.clone(), failure.attempt.to_string(), failure.error.clone()]
    });
    blocks.extend(table("Fix failures", vec!["Finding", "Attempt", "Error"], failures.collect()));
    blocks.extend(list("Items for stakeholders", reasons(ledger, &ledger.for_stakeholders)));
    if let Some(advice) = &ledger.advice {
        blocks.push(Block::Heading(format!("Likely cause: {}", advice.cause.replace('-', " "))));
        blocks.push(Block::Paragraph(advice.explanation.to_owned()));
        blocks.extend(list("Worst open findings", reasons(ledger, &advice.worst)));
        blocks.extend(list("Ways on", advice.ways_on.into_iter().map(str::to_owned)));
    }
    blocks
}

/// A list whose heading is shown even when it has no items.
fn list_or_none(title: &str, items: impl Iterator<Item = String>) -> Vec<Block<'static>> {
    let blocks = list(title, items);
    if blocks.is_empty() {
        vec![Block::Heading(title.to_owned()), Block::Paragraph("(none)".to_owned())]
    } else {
        blocks
    }
}

/// A heading and its table, or nothing if there are no rows.
fn table(title: &str, header: Vec<&'static str>, rows: Vec<Vec<String>>) -> Vec<Block<'static>> {
    if rows.is_empty() {
        return Vec::new();
    }
    vec![Block::Heading(title.to_owned()), Block::Table { header, rows }]
}

fn label(ledger: &Ledger, entry: &LedgerEntry) -> String {
    format!("[{}, {} {}]", entry.severity, ledger.kind.unit(), entry.round)
}

fn changes(ledger: &Ledger) -> impl Iterator<Item = String> {
    ledger.applied.iter().map(|entry| format!("{} {}", label(ledger, entry), entry.summary))
}

fn reasons(ledger: &Ledger, entries: &[LedgerEntry]) -> impl Iterator<Item = String> {
    entries
        .iter()
        .map(|entry| format!("{} {}\nReason: {}", label(ledger, entry), entry.title, entry.reason))
}

fn question(entry: &QuestionEntry) -> String {
    let QuestionEntry { question, severity, .. } = entry;
    let answer = entry.answer.as_deref().unwrap_or_default();
    let rest = match entry.status {
        QuestionStatus::Declined => "Declined.".to_owned(),
        QuestionStatus::Answered => format!("Answer: {answer}"),
        QuestionStatus::NotWritten => format!("Answer, which is not in the spec yet: {answer}"),
        QuestionStatus::Open => {
            let numbered = (1..).zip(&question.options);
            let options = numbered.map(|(number, option)| format!("\n{number}. {option}"));
            format!("Why it matters: {}{}", question.reason, options.collect::<String>())
        }
    };
    format!("{} [{severity}] {}\n{rest}", question.id, question.question)
}
