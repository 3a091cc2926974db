//! `specrev trace`: its flags, and the matrix as people read it.

use std::path::PathBuf;

use specrev_project::{Failure, Report};
use specrev_run::{Frontend, RunReport};
use specrev_trace::{
    Counts, Coverage, Flags, Freshness, Listing, Options, Row, TestEvidence, TestResult,
    TraceDetail,
};
use specrev_workflows::suggest::{Suggest, Suggestions};

use crate::options::{Global, SpecArgs};
use crate::render::{self, Block, Outline};
use crate::running::signals;
use crate::running::terminal::Terminal;
use crate::running::{self, Body, StartArgs};

/// Without `--verbose`, lists stop here.
const MOST_LISTED: usize = 10;

#[derive(Debug, clap::Args)]
#[command(group(clap::ArgGroup::new("mode").args(["list", "verify", "suggest"]).conflicts_with_all(["accept", "prove"])))]
pub(crate) struct Args {
    #[command(flatten)]
    spec: SpecArgs,
    /// Print each criterion's address, and run nothing
    #[arg(long)]
    list: bool,
    /// Pin each claim to its criterion's present text, in `specrev.lock`
    #[arg(long)]
    accept: bool,
    /// Also run today's tests on the code at `--base`, to see whether they can fail
    #[arg(long, requires = "base")]
    prove: bool,
    /// The commit that `--prove` goes back to
    #[arg(long, value_name = "REF", requires = "prove")]
    base: Option<String>,
    /// Say whether the last trace passed and is still fresh, and run nothing
    #[arg(long)]
    verify: bool,
    /// Ask a model which tests show the criteria that nothing claims
    #[arg(long)]
    suggest: bool,
    #[command(flatten)]
    tests: TestArgs,
    #[command(flatten, next_help_heading = "With --suggest")]
    start: StartArgs,
}

/// How the tests are run, for `trace` and `gate`.
#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Tests")]
pub(crate) struct TestArgs {
    /// The shell command that runs the tests; `{junit}` in it stands for a report file
    #[arg(long, value_name = "COMMAND")]
    test_command: Option<String>,
    /// A JUnit XML file that the command writes, or a folder of them; may be repeated
    #[arg(long, value_name = "PATH")]
    junit: Vec<PathBuf>,
    /// When to stop the tests: 90s, 20m, 1h [default: 30m]
    #[arg(long, value_name = "TIME", value_parser = running::seconds)]
    test_timeout: Option<u64>,
    /// Take the items of this ID family, such as FR, for criteria too; may be repeated
    #[arg(long, value_name = "PREFIX")]
    family: Vec<String>,
}

impl TestArgs {
    pub(crate) fn flags(self) -> Result<Flags, Failure> {
        let here = running::current_folder()?;
        Ok(Flags {
            test_command: self.test_command,
            junit: self.junit.iter().map(|report| here.join(report)).collect(),
            timeout_seconds: self.test_timeout,
            families: self.family,
        })
    }
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let options = Options {
        spec: args.spec.spec,
        dialect: args.spec.dialect,
        config: global.config_choice(),
        flags: args.tests.flags()?,
        accept: args.accept,
        prove_against: args.base,
    };
    if args.suggest {
        return args.start.start(Suggest::new(options)?, None, global);
    }
    signals::stop_gracefully();
    let terminal = Terminal::new(global);
    let announce = |line: &str| terminal.announce(line);
    Ok(if args.list {
        render::emit(specrev_trace::list(&options, &announce)?, global)
    } else if args.verify {
        render::emit(specrev_trace::verify(&options, &announce)?, global)
    } else {
        render::emit(specrev_trace::run(&options, &announce)?, global)
    })
}

impl Outline for Report<TraceDetail> {
    fn outline(&self, verbose: bool) -> Vec<Block<'_>> {
        // The findings on coverage come last, and the matrix says the same in less room.
        let gaps = self.detail.coverage_map.iter().filter(|row| is_gap(row)).count();
        let shown = if verbose { self.findings.len() } else { self.findings.len() - gaps };
        let mut blocks = vec![Block::Findings(&self.findings[..shown])];
        blocks.extend(describe(&self.detail, verbose));
        blocks.push(Block::Field("Status", self.status.to_string()));
        blocks
    }
}

fn is_gap(row: &Row) -> bool {
    matches!(row.status, Coverage::Partial | Coverage::Missing)
}

/// The matrix, what is wrong with the run, and the totals.
pub(crate) fn describe(detail: &TraceDetail, verbose: bool) -> Vec<Block<'static>> {
    let TraceDetail { coverage_map: rows, problems, failed_tests, output_tail, .. } = detail;
    let mut blocks = Vec::new();
    if !rows.is_empty() {
        blocks.extend([Block::Heading("Criteria".into()), matrix(rows, verbose)]);
    }
    let line = |test: &TestEvidence| match test.message.as_str() {
        "" => place(test),
        message => format!("{}: {message}", place(test)),
    };
    blocks.extend(section(
        "Failed tests",
        abridged(failed_tests.iter().map(line).collect(), verbose),
    ));
    if !output_tail.is_empty() {
        blocks.push(Block::Heading("End of the output".into()));
        blocks.push(Block::Verbatim(output_tail.clone()));
    }
    blocks.extend(section("To put right", [&problems[..], &advice(rows)].concat()));
    if let Some(evidence) = &detail.evidence {
        let count = |status| rows.iter().filter(|row| row.status == status).count();
        let others = [Coverage::Partial, Coverage::Missing, Coverage::Exempt];
        let others = nonzero_counts(&others.map(|status| (count(status), status)));
        let covered = format!("{} of {} covered{others}", count(Coverage::Covered), rows.len());
        blocks.extend([
            Block::Heading("Summary".into()),
            Block::Field("Criteria", covered),
            Block::Field("Tests", totals(detail.test_execution)),
            Block::Field("Command", evidence.command.clone()),
            Block::Field("Output", evidence.output_file.clone()),
        ]);
    }
    blocks
}

/// A list under a heading, or nothing if the list is empty.
pub(crate) fn section(title: &str, lines: Vec<String>) -> Vec<Block<'static>> {
    if lines.is_empty() {
        Vec::new()
    } else {
        vec![Block::Heading(title.to_owned()), Block::List(lines)]
    }
}

/// A line for each test, under its criterion.
fn matrix(rows: &[Row], verbose: bool) -> Block<'static> {
    const MOST_PASSING_TESTS: usize = 3;
    const CRITERION_CHARS: usize = 200;
    let has_proofs = rows.iter().any(|row| row.proof.is_some());
    let mut lines = Vec::new();
    for row in rows {
        let (passing, faulty): (Vec<_>, Vec<_>) =
            row.tests.iter().partition(|test| test.result == TestResult::Passed);
        let shown = if verbose { passing.len() } else { passing.len().min(MOST_PASSING_TESTS) };
        let mut evidence = Vec::new();
        if faulty.is_empty() {
            evidence.extend(row.reason.clone());
        }
        evidence.extend(faulty.iter().map(|test| format!("{} {}", place(test), test.result)));
        evidence.extend(passing[..shown].iter().map(|test| place(test)));
        if shown < passing.len() {
            evidence.push(format!("and {} more", passing.len() - shown));
        }
        let text = shortened(&row.criterion, CRITERION_CHARS, verbose);
        let mut cells = vec![row.id.clone(), text, row.status.to_string()];
        if has_proofs {
            cells.push(row.proof.map(|proof| proof.to_string()).unwrap_or_default());
        }
        for line in evidence {
            lines.push([&cells[..], &[line]].concat());
            // Only the first line names the criterion.
            cells.fill(String::new());
        }
    }
    let header = ["ID", "Criterion", "Status"].into_iter().chain(has_proofs.then_some("Proof"));
    Block::Table { header: header.chain(["Tests"]).collect(), rows: lines }
}

/// One line for each kind of gap.
fn advice(rows: &[Row]) -> Vec<String> {
    let mut kinds: Vec<(String, Vec<&str>)> = Vec::new();
    for row in rows {
        let Some(help) = row.help() else { continue };
        match kinds.iter_mut().find(|(kind, _)| kind == help) {
            Some((_, ids)) => ids.push(&row.id),
            None => kinds.push((help.to_owned(), vec![&row.id])),
        }
    }
    let line = |(help, ids): (String, Vec<&str>)| match ids[..] {
        [first, second, _, _, ..] => {
            format!("{first}, {second} and {} more: {help}", ids.len() - 2)
        }
        _ => format!("{}: {help}", ids.join(", ")),
    };
    kinds.into_iter().map(line).collect()
}

fn place(test: &TestEvidence) -> String {
    match test.line {
        Some(line) => format!("{}:{line} {}", test.test_file, test.test_name),
        None => test.test_name.clone(),
    }
}

fn totals(Counts { total, passed, failed, errored, skipped, duration_ms }: Counts) -> String {
    let others = nonzero_counts(&[(failed, "failed"), (errored, "errored"), (skipped, "skipped")]);
    format!("{passed} of {total} passed{others}, in {:.1} s", duration_ms as f64 / 1e3)
}

fn nonzero_counts(counts: &[(usize, impl std::fmt::Display)]) -> String {
    let nonzero = counts.iter().filter(|(count, _)| *count > 0);
    nonzero.map(|(count, word)| format!(", {count} {word}")).collect()
}

pub(crate) fn shortened(text: &str, chars: usize, verbose: bool) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) if !verbose => format!("{}…", text[..end].trim_end()),
        _ => text.to_owned(),
    }
}

fn abridged(mut lines: Vec<String>, verbose: bool) -> Vec<String> {
    if !verbose && lines.len() > MOST_LISTED {
        let more = format!("and {} more; `--verbose` lists them", lines.len() - MOST_LISTED);
        lines.splice(MOST_LISTED.., [more]);
    }
    lines
}

impl Outline for Report<Listing> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        let Listing { criteria, problems } = &self.detail;
        let rows = criteria.iter().map(|one| vec![one.id.clone(), one.criterion.clone()]).collect();
        let table = Block::Table { header: vec!["Address", "Criterion"], rows };
        vec![if criteria.is_empty() { Block::List(problems.clone()) } else { table }]
    }
}

impl Outline for Report<Freshness> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        let mut blocks = vec![Block::List(self.detail.problems.clone())];
        blocks.extend(self.detail.recorded_at.clone().map(|time| Block::Field("Recorded", time)));
        blocks.push(Block::Field("Status", self.status.to_string()));
        blocks
    }
}

impl Body for Suggestions {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>> {
        let Self { map, rejected, unmapped, .. } = &report.detail;
        let mut blocks = Vec::new();
        if !map.is_empty() {
            blocks.push(Block::Heading("Read these, then add them to specrev.map.toml".into()));
            blocks.push(Block::Verbatim(map.clone()));
        }
        blocks.extend(section("Rejected", abridged(rejected.clone(), verbose)));
        blocks.extend(section("Still without a test", abridged(unmapped.clone(), verbose)));
        if blocks.is_empty() && report.error.is_none() {
            blocks.push(Block::Paragraph("Every criterion already has a test.".into()));
        }
        blocks
    }
}
