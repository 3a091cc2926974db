//! `specrev revise`.

use std::path::PathBuf;

use specrev_core::{Finding, Severity};
use specrev_project::{Failure, NextStep, Status, files, paths};
use specrev_run::RunReport;
use specrev_workflows::revise::{
    ChosenEntry, Commit, Detail, Ledger, LedgerEntry, LoopKind, Options, OtherFile, QuestionEntry,
    QuestionStatus, Revise, Start,
};

use super::reading::{ContextArgs, what_was_read};
use super::review::{list, unverified};
use crate::options::{Global, SpecArgs};
use crate::render::{Block, next_step};
use crate::running::{self, Body, StartArgs};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    spec: SpecArgs,
    #[command(flatten)]
    given: GivenArgs,
    #[command(flatten)]
    rounds: RoundArgs,
    /// Work on a copy, and print the diff
    #[arg(long)]
    dry_run: bool,
    /// Commit each round [default, but for the passes]
    #[arg(long, conflicts_with = "no_commit")]
    commit: bool,
    /// Leave git alone, and keep the original with the run [default for the passes]
    #[arg(long)]
    no_commit: bool,
    /// Change only the section under this heading
    #[arg(long, value_name = "TITLE")]
    section: Option<String>,
    #[command(flatten)]
    context: ContextArgs,
    #[command(flatten)]
    start: StartArgs,
    /// How much longer the spec may become, in percent [default: 200, or 20 kB if that is more]
    #[arg(long, value_name = "PERCENT", help_heading = "Budget", value_parser = running::percent)]
    max_growth: Option<u64>,
}

#[derive(Debug, clap::Args)]
#[group(id = "given", conflicts_with = "rounds")]
struct GivenArgs {
    /// Fix the findings of this review, or with `last` of the latest, and check the fixes
    #[arg(long, value_name = "RUN")]
    from: Option<String>,
    /// Fix only these of a review's findings; a rule's name, such as `slip`, stands for all of its
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,
    /// Show each of a review's findings with its proposed fix, and ask what to do
    #[arg(long, conflicts_with = "no_input")]
    interactive: bool,
    /// Write in the answers from a file of questions [default: `specrev-questions.md`]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["from", "only", "interactive"])]
    answers: Option<Option<PathBuf>>,
    /// Make the edits of this dry run, without a call
    #[arg(long, value_name = "RUN")]
    #[arg(conflicts_with_all = ["spec", "from", "only", "interactive", "answers", "dry_run", "section"])]
    apply: Option<String>,
}

#[derive(Debug, clap::Args)]
#[group(id = "rounds")]
struct RoundArgs {
    /// How the rounds go
    #[arg(long = "loop", value_enum, default_value_t, value_name = "LOOP")]
    kind: Loop,
    /// Never run more rounds than this [default: 20 for the debate, 5 passes]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
    max_rounds: Option<u32>,
    /// The team's own prompt for the reviewer
    #[arg(long, value_name = "FILE")]
    reviewer_prompt: Option<PathBuf>,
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
    let (cwd, config) = (running::current_folder()?, global.config_choice());
    let named = args.spec.spec.as_ref().map(|_| args.spec.resolve()).transpose()?;
    let GivenArgs { from, only, interactive, answers, apply } = args.given;
    let (target, start) = if let Some(run) = apply {
        Start::dry_run(&cwd, &run)?
    } else if let Some(file) = answers {
        Start::answers(&cwd, named, file.as_deref(), &config)?
    } else if from.is_some() || interactive || !only.is_empty() {
        Start::findings(&cwd, named, from.as_deref(), &only, interactive)?
    } else {
        (named.map_or_else(|| args.spec.resolve(), Ok)?, Start::Reading)
    };
    let options = Options {
        config,
        start,
        kind: args.rounds.kind.into(),
        max_rounds: args.rounds.max_rounds,
        dry_run: args.dry_run,
        commit: (args.commit || args.no_commit).then_some(args.commit),
        extent: args.context.extent(&target)?,
        section: args.section,
        reviewer_prompt: args
            .rounds
            .reviewer_prompt
            .as_deref()
            .map(files::read_text)
            .transpose()?,
    };
    args.start.start(Revise { target, options }, args.max_growth, global)
}

impl Body for Detail {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>> {
        let Self { ledger, saved, read, .. } = &report.detail;
        let mut blocks = Vec::new();
        if let Some(diff) = saved.diff.as_deref().filter(|diff| !diff.is_empty()) {
            blocks.extend([Block::Diff(diff), Block::Paragraph(String::new())]);
        }
        blocks.extend(match ledger.kind {
            _ if report.detail.is_chosen => chosen(report),
            LoopKind::Debate => debate(report),
            LoopKind::Passes => passes(report),
        });
        blocks.extend(unverified(&ledger.unverified));
        blocks.extend(list("Questions", ledger.questions.iter().map(question)));
        blocks.extend(list("Notes", ledger.notes.iter().cloned()));
        let commits = saved.commits.iter().map(commit);
        if ledger.kind == LoopKind::Debate && !saved.dry_run && saved.original.is_none() {
            blocks.extend(list_or_none("Commits", commits));
        } else {
            blocks.extend(list("Commits", commits));
        }
        blocks.push(Block::Paragraph(String::new()));
        if ledger.rounds > 0 && (report.run.usage.calls > 0 || !report.detail.is_chosen) {
            blocks.extend(what_was_read(read, verbose));
        }
        if !ledger.applied.is_empty() {
            blocks.push(Block::Field("Length", format!("{:+}%", saved.growth_percent)));
        }
        blocks.extend(saved.original.clone().map(|folder| Block::Field("Original", folder)));
        if saved.dry_run {
            blocks.push(Block::Field("Dry run", "nothing was written".to_owned()));
        }
        blocks.extend(report.error.clone().map(|error| Block::Field("Error", error)));
        blocks
    }

    fn next_steps(report: &RunReport<Self>, run: &str) -> Vec<NextStep> {
        let Self { spec, ledger, saved, is_chosen, other_files, .. } = &report.detail;
        let has_edits = saved.diff.as_ref().is_some_and(|diff| !diff.is_empty());
        let mut steps = Vec::new();
        if saved.dry_run && has_edits {
            steps.push(next_step("Make these edits, without a call", &["revise", "--apply", run]));
        }
        if let Some(open) = ledger.questions.iter().find(|it| it.status == QuestionStatus::Open) {
            let answer = format!("{}=TEXT", open.question.id);
            steps.extend([
                next_step("Answer the questions in a terminal", &["resume", run]),
                next_step(
                    "Or answer one, with a number or in words",
                    &["resume", run, "--answer", &answer],
                ),
                next_step("Or write them to a file for the owner", &["questions"]),
            ]);
        }
        for OtherFile { file, review, ids } in other_files {
            let (mut command, ids) = (vec!["revise", file], ids.join(","));
            if let Some(review) = review {
                command.extend(["--from", review, "--only", &ids]);
            }
            steps.push(next_step(
                "Fix what is open in a file that this run could not edit",
                &command,
            ));
        }
        if has_edits && !saved.dry_run {
            if *is_chosen {
                let spec = paths::shown(spec.as_ref());
                steps.push(next_step("See how the whole spec stands now", &["review", &spec]));
            }
            steps.push(next_step("Take the edits back", &["undo", run]));
        }
        steps
    }
}

pub(super) fn commit(commit: &Commit) -> String {
    format!("{:.10} {}", commit.hash, commit.subject)
}

fn chosen(report: &RunReport<Detail>) -> Vec<Block<'_>> {
    let Detail { spec, ledger, .. } = &report.detail;
    let mut blocks = vec![
        Block::Findings(&report.findings),
        Block::Field("Spec", paths::shown(spec.as_ref())),
        Block::Field("Status", report.status.to_string()),
    ];
    let row = |ChosenEntry { id, severity, title, outcome, .. }: &ChosenEntry| {
        vec![id.clone(), severity.to_string(), outcome.describe().to_owned(), title.clone()]
    };
    let header = vec!["ID", "Severity", "Outcome", "Finding"];
    blocks.extend(table("Chosen findings", header, ledger.chosen.iter().map(row).collect()));
    blocks.extend(list("Applied", ledger.applied.iter().map(|entry| entry.summary.clone())));
    let reason = |entry: &LedgerEntry| format!("{}\nReason: {}", entry.title, entry.reason);
    blocks.extend(list("Not applied", ledger.disputed.iter().map(reason)));
    blocks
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
