//! `specrev gate`: its flags, and the verdicts as people read them.

use std::path::PathBuf;

use specrev_core::Finding;
use specrev_project::{Failure, Report, Status, files};
use specrev_run::RunReport;
use specrev_workflows::gate::{self, Gate, GateDetail, Options, SetupAttempt, Verdict};

use super::review::list;
use super::trace::{self, TestArgs};
use crate::options::{Global, SpecArgs};
use crate::render::{self, Block, Outline};
use crate::running::{Body, StartArgs};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    spec: SpecArgs,
    /// Review what changed since this commit [default: the merge base with the default branch]
    #[arg(long, value_name = "REF")]
    base: Option<String>,
    /// Your word that the spec's criteria are right as they stand
    #[arg(long)]
    confirm_criteria: bool,
    /// Hand the findings to the fix command or the host, and review again
    #[arg(long)]
    fix: bool,
    /// A shell command that reads the findings on stdin and changes the code
    #[arg(long, value_name = "COMMAND", requires = "fix")]
    fix_command: Option<String>,
    /// The most iterations [default: 3]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    max_rounds: Option<u16>,
    /// Consent to a setup step that is marked as a risk; may be repeated
    #[arg(long, value_name = "NAME")]
    allow_setup: Vec<String>,
    /// WannaBuild's hand-off from its implement phase, as JSON
    #[arg(long, value_name = "FILE")]
    handoff: Option<PathBuf>,
    /// Accept the medium and low findings of an escalated review, on the record
    #[arg(long = "override", value_name = "REASON", conflicts_with_all = ["fix", "verify", "estimate"])]
    override_reason: Option<String>,
    /// Say whether the recorded approval still holds for this work tree, offline
    #[arg(long, conflicts_with = "fix")]
    verify: bool,
    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    tests: TestArgs,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let options = Options {
        config: global.config_choice(),
        flags: args.tests.flags()?,
        base: args.base,
        fix: args.fix,
        fix_command: args.fix_command,
        max_rounds: args.max_rounds.map(usize::from),
        confirm_criteria: args.confirm_criteria,
        allowed_setup: args.allow_setup,
    };
    let (spec, dialect) = (args.spec.spec.as_deref(), args.spec.dialect);
    if args.verify {
        return Ok(render::emit(gate::verify(spec, dialect, &options)?, global));
    }
    if let Some(reason) = &args.override_reason {
        return Ok(render::emit(gate::override_findings(spec, dialect, &options, reason)?, global));
    }
    let handoff = args.handoff.as_deref().map(files::read_text).transpose()?;
    args.start.start(Gate::new(spec, dialect, handoff.as_deref(), options)?, None, global)
}

impl Body for GateDetail {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>> {
        describe(&report.detail, &report.findings, report.status, verbose)
    }
}

impl Outline for Report<GateDetail> {
    fn outline(&self, verbose: bool) -> Vec<Block<'_>> {
        describe(&self.detail, &self.findings, self.status, verbose)
    }
}

fn describe<'a>(
    detail: &'a GateDetail,
    findings: &'a [Finding],
    status: Status,
    verbose: bool,
) -> Vec<Block<'a>> {
    // Once there are verdicts, the issues by file say all that the findings do.
    let mut blocks = Vec::new();
    if verbose || detail.verdicts.is_empty() {
        blocks.push(Block::Findings(findings));
    }
    let mut section = |title: &str, lines: Vec<String>| blocks.extend(list(title, lines));
    section("Repaired", detail.repairs.clone());
    let attempt = |one: &SetupAttempt| {
        format!("{} (`{}`): {}", one.need, one.tools_tried.join("`, `"), one.result)
    };
    section("Tried, as the tests could not run", detail.attempts.iter().map(attempt).collect());
    section("Deleted tests", detail.deleted_tests.clone());
    for (file, issues) in &detail.feedback.issues_by_file {
        let lines = issues.iter().map(|one| {
            let agents = std::iter::once(one).chain(&one.also).map(|it| it.agent.as_str());
            let (agent, found) = (agents.collect::<Vec<_>>().join(", "), &one.issue);
            let place = found.line.map(|line| format!(", line {line}")).unwrap_or_default();
            let (severity, issue, fix) = (found.severity, &found.issue, &found.recommendation);
            format!("{severity} ({agent}{place}): {issue}\nFix: {fix}")
        });
        section(&format!("Issues in {file}"), lines.collect());
    }
    blocks.extend(trace::describe(&detail.trace, verbose));

    if !detail.verdicts.is_empty() {
        blocks.extend([Block::Heading("Reviewers".into()), verdicts(&detail.verdicts, verbose)]);
        let score = |passes: &usize| format!("[{passes}/{} PASS]", detail.verdicts.len());
        let scores: Vec<_> = detail.pass_counts.iter().map(score).collect();
        blocks.push(Block::Field("Iterations", scores.join(", then ")));
        blocks.push(Block::Field("Verdicts", detail.records.clone()));
    }
    let summarised = detail.summarised.iter().map(|one| format!("{} ({})", one.file, one.summary));
    let summarised: Vec<_> = summarised.collect();
    if !summarised.is_empty() {
        blocks.push(Block::Field("Summarised for the reviewers", summarised.join("\n")));
    }
    blocks.extend(detail.override_reason.clone().map(|reason| Block::Field("Overridden", reason)));
    if let (Some(handoff), Some(needed)) = (&detail.handoff, &detail.still_needed) {
        blocks.push(Block::Field("Hand-off", handoff.to_string()));
        blocks.push(Block::Field("Still needed", needed.clone()));
    }
    blocks.push(Block::Field("Status", status.to_string()));
    blocks
}

fn verdicts(verdicts: &[Verdict], verbose: bool) -> Block<'static> {
    const SUMMARY_CHARS: usize = 80;
    let row = |verdict: &Verdict| {
        let grade = if verdict.passes() { "PASS" } else { "FAIL" };
        let summary = trace::shortened(&verdict.summary, SUMMARY_CHARS, verbose);
        vec![verdict.agent.clone(), grade.to_owned(), verdict.issues.len().to_string(), summary]
    };
    Block::Table {
        header: vec!["Reviewer", "Verdict", "Issues", "Summary"],
        rows: verdicts.iter().map(row).collect(),
    }
}
