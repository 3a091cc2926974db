//! `specrev check`.

use std::collections::BTreeSet;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use specrev_core::encoding::Encoding;
use specrev_core::{Dialect, Finding, Severity};
use specrev_project::check::{self, BaselineMode, Detail, FixMode, Options, RuleCount};
use specrev_project::{Failure, Report, Status, files};

use crate::options::{Format, Global};
use crate::render::{self, Block, Outline, counted};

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

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let (input, encoding) = standard_input(&args)?.unzip();
    let options = options(args, input, global);
    if options.input.is_none() && options.paths.iter().any(|path| path.is_dir()) {
        // Working on this thread too is faster than having it wait for the others after each step.
        let _ = rayon::ThreadPoolBuilder::new().use_current_thread().build_global();
    }
    let mut report = check::run(&options)?;
    if matches!(global.output_format, Format::Full | Format::Concise) {
        check::sort_by_cause(&mut report.findings);
        report.detail.folds_repeats = global.output_format == Format::Full;
    }
    // An editor replaces its buffer with what is on stdout, so the report goes to stderr.
    if options.fix == FixMode::Apply
        && let Some(((_, text), encoding)) = options.input.zip(encoding)
    {
        let fixed = report.detail.fixed_input.take().unwrap_or(text);
        let _ = std::io::stdout().write_all(&encoding.encode(&fixed));
        return Ok(render::emit_to(&mut anstream::stderr(), report, global));
    }
    Ok(render::emit(report, global))
}

/// The text on standard input, if that is what is to be checked.
fn standard_input(args: &Args) -> Result<Option<(String, Encoding)>, Failure> {
    let dash = Path::new("-");
    if args.stdin_filename.is_none() && args.paths.iter().all(|path| path != dash) {
        return Ok(None);
    }
    if args.paths != [dash] && args.paths != [Path::new(".")] {
        let message = "standard input cannot be checked together with other paths";
        let help = "give `-` alone, and name its file with `--stdin-filename`";
        return Err(Failure::new(Status::Error, message, help));
    }
    let mut bytes = Vec::new();
    let read = std::io::stdin().take(files::MAX_FILE_BYTES + 1).read_to_end(&mut bytes);
    read.map_err(|error| Failure::io("read", dash, &error))?;
    files::decode("-", &bytes).map(Some)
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
        fix: if args.fix {
            FixMode::Apply
        } else if args.diff {
            FixMode::Diff
        } else {
            FixMode::Offer
        },
        changed: args.changed,
        base: args.base,
        baseline: if args.write_baseline {
            BaselineMode::Write
        } else if args.no_baseline {
            BaselineMode::Ignore
        } else {
            BaselineMode::Read
        },
        baseline_file: args.baseline,
        statistics: args.statistics,
        coverage: matches!(global.output_format, Format::Html | Format::Markdown),
    }
}

impl Outline for Report<Detail> {
    fn outline(&self, verbose: bool) -> Vec<Block<'_>> {
        let detail = &self.detail;
        let mut blocks = Vec::new();
        if verbose && !detail.skipped.is_empty() {
            let lines = detail.skipped.iter().map(|one| format!("{}: {}", one.file, one.reason));
            blocks.extend([Block::Heading("Skipped".to_owned()), Block::List(lines.collect())]);
        }
        if let Some(diff) = &detail.diff {
            blocks.push(Block::Diff(diff));
            blocks
                .push(Block::Paragraph(format!("Would make {}.", counted(detail.fixed, "fixes"))));
            return blocks;
        }
        if !detail.coverage.is_empty() {
            blocks.push(Block::Heading("Coverage by tasks".to_owned()));
            blocks.push(Block::Coverage(&detail.coverage));
            if !self.findings.is_empty() {
                blocks.push(Block::Heading("Findings".to_owned()));
            }
        }
        if let Some(counts) = &detail.statistics
            && !counts.is_empty()
        {
            let row = |RuleCount { rule, severity, count }: &RuleCount| {
                vec![count.to_string(), severity.to_string(), rule.clone()]
            };
            let rows = counts.iter().map(row).collect();
            blocks.push(Block::Table { header: vec!["Count", "Severity", "Rule"], rows });
        } else if detail.folds_repeats && !verbose {
            blocks.extend(folded(&self.findings));
        } else {
            blocks.push(Block::Findings(&self.findings));
        }
        if self.error.is_none() || !self.specs.is_empty() {
            blocks.push(Block::Summary(closing_lines(self).join("\n")));
        }
        blocks
    }
}

/// Where there are many findings, the first few of each cause, and a line for the rest.
fn folded(findings: &[Finding]) -> Vec<Block<'_>> {
    const MOST_UNFOLDED: usize = 10;
    const SHOWN: usize = 2;
    if findings.len() <= MOST_UNFOLDED {
        return vec![Block::Findings(findings)];
    }
    let mut blocks = Vec::new();
    for alike in findings.chunk_by(|a, b| check::cause(a) == check::cause(b)) {
        let (shown, rest) =
            alike.split_at(if alike.len() > SHOWN + 1 { SHOWN } else { alike.len() });
        blocks.push(Block::Findings(shown));
        if let Some(first) = rest.first() {
            let files: BTreeSet<&String> = rest.iter().map(|it| &it.location.file).collect();
            let (more, files) = (rest.len(), counted(files.len(), "files"));
            let rule = &first.rule;
            blocks.push(Block::Paragraph(format!(
                "… and {more} more `{rule}` findings like these, in {files}; `-v` shows them."
            )));
        }
    }
    blocks
}

fn closing_lines(report: &Report<Detail>) -> Vec<String> {
    let Detail { fixable, fixed, suppressed, baselined, baseline_written, .. } = &report.detail;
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
    let asides: String = asides.collect();
    lines.push(format!("{}{asides}.", render::what_was_found(&report.findings)));
    lines.push(format!("Read {}.", render::what_was_read(&report.specs)));
    let skipped = report.detail.skipped.iter().filter(|one| one.is_whole()).count();
    if skipped > 0 {
        lines.push(format!("Skipped {}; `-v` says which, and why.", counted(skipped, "files")));
    }
    lines.extend(render::particulars(&report.specs));
    lines
}
