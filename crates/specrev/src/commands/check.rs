use std::collections::BTreeMap;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;
use specrev_core::encoding::Encoding;
use specrev_core::{Dialect, Severity};
use specrev_project::check::{self, BaselineMode, Detail, FixMode, Options};
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Failure, Report, Status, files};

use crate::options::Global;
use crate::render::{self, Block, Format, Outline, counted};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// Files and folders to check; `-` reads standard input
    #[arg(default_value = ".")]
    paths: Vec<PathBuf>,
    /// Read every spec as this dialect, in place of detecting it
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// The path that standard input stands for
    #[arg(long, value_name = "PATH")]
    stdin_filename: Option<PathBuf>,
    /// Skip a named file that a search would skip, and pass if no spec is left; for commit hooks
    #[arg(long)]
    force_exclude: bool,
    /// Make the fixes that cannot change an obligation
    #[arg(long, conflicts_with = "diff")]
    fix: bool,
    /// Print those fixes as a diff and change nothing; exit 1 if there are any
    #[arg(long)]
    diff: bool,
    /// Count the findings of each rule, in place of listing them
    #[arg(long, conflicts_with = "diff")]
    statistics: bool,
    /// Exit 1 on a finding of this severity or worse [default: high]
    #[arg(long, value_name = "SEVERITY")]
    fail_on: Option<Severity>,
    /// Exit 0 whatever is found
    #[arg(long)]
    exit_zero: bool,

    /// Run only these rules; `all` is every rule
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    select: Option<Vec<String>>,
    /// Run these rules too
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    extend_select: Vec<String>,
    /// Do not run these rules
    #[arg(long, value_name = "RULES", value_delimiter = ',', help_heading = "Rules")]
    ignore: Vec<String>,

    /// Check only the specs touched since this commit
    #[arg(long, value_name = "REF", help_heading = "History")]
    changed: Option<String>,
    /// Report IDs that have changed their meaning since this commit
    #[arg(long, value_name = "REF", help_heading = "History")]
    base: Option<String>,
    /// Accept today's findings, so that later runs report only new ones
    #[arg(long, conflicts_with_all = ["no_baseline", "diff"], help_heading = "History")]
    write_baseline: bool,
    /// The baseline to read or write [default: specrev.baseline]
    #[arg(long, value_name = "FILE", conflicts_with = "no_baseline", help_heading = "History")]
    baseline: Option<PathBuf>,
    /// Report accepted findings too
    #[arg(long, help_heading = "History")]
    no_baseline: bool,
}

/// The engine's detail, and how it is to be shown.
#[derive(Serialize)]
struct Shown {
    #[serde(flatten)]
    detail: Detail,
    #[serde(skip_serializing_if = "Option::is_none")]
    statistics: Option<Vec<Statistic>>,
}

#[derive(Serialize)]
struct Statistic {
    rule: String,
    severity: Severity,
    count: usize,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let wants_statistics = args.statistics;
    let input = standard_input(&args)?;
    let encoding = input.as_ref().map(|&(_, encoding)| encoding);
    let options = options(args, input.map(|(text, _)| text), global);
    if options.input.is_none() && options.paths.iter().any(|path| path.is_dir()) {
        // A thread that only waited would have to be woken after each step, and fill a heap of its own.
        let _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    }
    let report = check::run(&options)?;
    let statistics = wants_statistics.then(|| statistics(&report));
    let mut report = report.map(|detail| Shown { detail, statistics });
    match options.input.zip(encoding) {
        // An editor puts what is printed in place of the buffer, so nothing else may be printed there.
        Some(((_, text), encoding)) if options.fix == FixMode::Apply => {
            let fixed = report.detail.detail.fixed_input.take().unwrap_or(text);
            let _ = std::io::stdout().write_all(&encoding.encode(&fixed));
            Ok(render::emit_to(&mut anstream::stderr(), report, global))
        }
        _ => Ok(render::emit(report, global)),
    }
}

/// The text on standard input, if that is what is to be checked.
fn standard_input(args: &Args) -> Result<Option<(String, Encoding)>, Failure> {
    let reads_input =
        args.stdin_filename.is_some() || args.paths.iter().any(|path| path == Path::new("-"));
    if reads_input
        && !matches!(&args.paths[..], [path] if path == Path::new("-") || path == Path::new("."))
    {
        let message = "standard input cannot be checked together with other paths";
        return Err(Failure::new(
            Status::Error,
            message,
            "give `-` alone, and name its file with `--stdin-filename`",
        ));
    }
    reads_input.then(read_input).transpose()
}

fn options(args: Args, input: Option<String>, global: &Global) -> Options {
    let name = args.stdin_filename.unwrap_or_else(|| "-".into());
    Options {
        paths: args.paths,
        input: input.map(|text| (name, text)),
        dialect: args.dialect,
        config: global.config_choice(),
        select: args.select,
        extend_select: args.extend_select,
        ignore: args.ignore,
        fail_on: args.fail_on,
        exit_zero: args.exit_zero,
        force_exclude: args.force_exclude,
        fix: match (args.fix, args.diff) {
            (true, _) => FixMode::Apply,
            (_, true) => FixMode::Diff,
            _ => FixMode::Offer,
        },
        changed: args.changed,
        base: args.base,
        baseline: match (args.write_baseline, args.no_baseline) {
            (true, _) => BaselineMode::Write,
            (_, true) => BaselineMode::Ignore,
            _ => BaselineMode::Read,
        },
        baseline_file: args.baseline,
        coverage: matches!(global.output_format, Format::Html | Format::Markdown),
    }
}

fn read_input() -> Result<(String, Encoding), Failure> {
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(files::MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    read.map_err(|error| Failure::io("read", Path::new("-"), &error))?;
    files::decode("-", &bytes)
}

fn statistics(report: &Report<Detail>) -> Vec<Statistic> {
    let mut counts: BTreeMap<(&str, Severity), usize> = BTreeMap::new();
    for finding in &report.findings {
        *counts.entry((&finding.rule, finding.severity)).or_default() += 1;
    }
    let row = |((rule, severity), count): ((&str, _), _)| Statistic {
        rule: rule.to_owned(),
        severity,
        count,
    };
    let mut rows: Vec<_> = counts.into_iter().map(row).collect();
    rows.sort_by_key(|row| std::cmp::Reverse(row.count));
    rows
}

impl Outline for Report<Shown> {
    fn outline(&self, verbose: bool) -> Vec<Block<'_>> {
        let Shown { detail, statistics } = &self.detail;
        let mut blocks = Vec::new();
        if verbose && !detail.skipped.is_empty() {
            let lines = detail
                .skipped
                .iter()
                .map(|skipped| format!("{}: {}", skipped.file, skipped.reason));
            blocks.extend([Block::Heading("Skipped".to_owned()), Block::List(lines.collect())]);
        }
        if let Some(diff) = &detail.diff {
            blocks.extend([
                Block::Diff(diff),
                Block::Paragraph(format!("Would make {}.", counted(detail.fixed, "fixes"))),
            ]);
            return blocks;
        }
        if !detail.coverage.is_empty() {
            blocks.extend([
                Block::Heading("Coverage by tasks".to_owned()),
                Block::Coverage(&detail.coverage),
            ]);
            blocks
                .extend((!self.findings.is_empty()).then(|| Block::Heading("Findings".to_owned())));
        }
        blocks.push(match statistics.as_deref() {
            Some(rows @ [_, ..]) => Block::Table {
                header: vec!["Count", "Severity", "Rule"],
                rows: rows
                    .iter()
                    .map(|row| {
                        vec![row.count.to_string(), row.severity.to_string(), row.rule.clone()]
                    })
                    .collect(),
            },
            _ => Block::Findings(&self.findings),
        });
        if self.error.is_none() || !self.specs.is_empty() {
            blocks.push(Block::Summary(closing_lines(self).join("\n")));
        }
        blocks
    }
}

fn closing_lines(report: &Report<Shown>) -> Vec<String> {
    let Detail { fixable, fixed, suppressed, baselined, baseline_written, .. } =
        &report.detail.detail;
    let mut lines = Vec::new();
    if *fixed > 0 {
        lines.push(format!("Made {}.", counted(*fixed, "fixes")));
    }
    if let Some(file) = baseline_written {
        lines.push(format!("Accepted {} in `{file}`.", counted(*baselined, "findings")));
    }
    let asides = [
        (fixable.len(), "fixable with `--fix`"),
        (*suppressed, "suppressed"),
        (*baselined, "in the baseline"),
    ];
    let asides = asides
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("; {count} {what}"));
    lines.push(format!(
        "{}{}.",
        render::what_was_found(&report.findings),
        asides.collect::<String>()
    ));
    lines.push(format!("Read {}.", render::what_was_read(&report.specs)));
    lines.extend(render::particulars(&report.specs));
    lines
}

impl HasPaths for Shown {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.detail.visit_paths(visit);
    }
}
