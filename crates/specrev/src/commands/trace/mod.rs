//! `specrev trace`: its flags.

mod report;

use std::path::{Path, PathBuf};

use clap::{ArgGroup, ValueEnum};
use specrev_core::Dialect;
use specrev_project::{Failure, Report, files};
use specrev_run::Frontend;
use specrev_trace::{BaselineUse, Flags, GapRules, Options, TraceDetail};
use specrev_workflows::mutate::Mutate;
use specrev_workflows::suggest::Suggest;

pub(crate) use self::report::{describe, shortened};
use crate::options::{Format, Global};
use crate::render;
use crate::running::terminal::Terminal;
use crate::running::{self, StartArgs, signals};

#[derive(Debug, clap::Args)]
#[command(group(ArgGroup::new("mode").args(["list", "verify", "suggest", "mutate"]).conflicts_with_all(["accept", "prove", "write_baseline", "also"])))]
#[command(group(ArgGroup::new("proof").args(["prove", "mutate"])))]
pub(crate) struct Args {
    /// Specs, or folders of them [default: the evident one below the current folder, or else all]
    specs: Vec<PathBuf>,
    /// Read the specs as this dialect, in place of detecting it
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// Print each criterion's address, and run nothing
    #[arg(long)]
    list: bool,
    /// Pin each claim to its criterion's present text, in `specrev.lock`
    #[arg(long)]
    accept: bool,
    /// Say whether the last trace passed and is still fresh, and run nothing
    #[arg(long)]
    verify: bool,
    /// Also write the report to a file, as in `html=matrix.html`; may be repeated
    #[arg(long, value_name = "FORMAT=FILE", value_parser = format_and_file)]
    also: Vec<(Format, PathBuf)>,
    /// Accept today's gaps, in `specrev.lock`
    #[arg(long, help_heading = "Adopting", conflicts_with_all = ["no_baseline", "changed"])]
    write_baseline: bool,
    /// Fail on the gaps that the baseline accepts too
    #[arg(long, help_heading = "Adopting")]
    no_baseline: bool,
    /// Accept the gaps that were there when this branch left REF
    #[arg(long, value_name = "REF", help_heading = "Adopting", conflicts_with_all = ["list", "suggest"])]
    changed: Option<String>,
    /// Ask a model which tests show the criteria that nothing claims
    #[arg(long, help_heading = "Adopting")]
    suggest: bool,
    /// Add what `--suggest` finds to `specrev.map.toml`
    #[arg(long, help_heading = "Adopting", requires = "suggest")]
    write: bool,
    /// Have a model break the code, to see whether each criterion's tests notice
    #[arg(long, help_heading = "Proof")]
    mutate: bool,
    /// Also run today's tests on the code at `--base`, to see whether they can fail
    #[arg(long, help_heading = "Proof", requires = "base")]
    prove: bool,
    /// The commit that `--prove` goes back to
    #[arg(long, value_name = "REF", help_heading = "Proof", requires = "prove")]
    base: Option<String>,
    /// Exit 1 unless every criterion in scope is proven
    #[arg(long, help_heading = "Proof", requires = "proof")]
    require_proof: bool,
    #[command(flatten)]
    tests: TestArgs,
    #[command(flatten, next_help_heading = "With --suggest or --mutate")]
    start: StartArgs,
}

fn format_and_file(argument: &str) -> Result<(Format, PathBuf), String> {
    let parts = argument.split_once('=').filter(|(_, file)| !file.is_empty());
    let (format, file) = parts.ok_or("write it as html=matrix.html")?;
    Ok((Format::from_str(format, true)?, file.into()))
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
    let baseline = match (args.write_baseline, args.no_baseline) {
        (true, _) => BaselineUse::Write,
        (_, true) => BaselineUse::Ignore,
        _ => BaselineUse::Apply,
    };
    let options = Options {
        specs: args.specs,
        dialect: args.dialect,
        config: global.config_choice(),
        flags: args.tests.flags()?,
        gaps: GapRules { baseline, changed: args.changed },
        accept: args.accept,
        prove_against: args.base,
        require_proof: args.require_proof,
    };
    if args.suggest {
        return args.start.start(Suggest::new(options)?.writing(args.write), None, global);
    } else if args.mutate {
        return args.start.start(Mutate::new(options)?, None, global);
    }
    signals::stop_gracefully();
    let terminal = Terminal::new(global);
    let announce = |line: &str| terminal.announce(line);
    Ok(if args.list {
        render::emit(specrev_trace::list(&options, &announce)?, global)
    } else if args.verify {
        render::emit(specrev_trace::verify(&options, &announce)?, global)
    } else {
        let report = specrev_trace::run(&options, &announce)?;
        // The tests have taken their time, so the report is printed even if a file cannot be written.
        let saved =
            args.also.iter().try_for_each(|(format, file)| save(&report, *format, file, global));
        let exit_code = render::emit(report, global);
        saved?;
        exit_code
    })
}

fn save(
    report: &Report<TraceDetail>,
    format: Format,
    file: &Path,
    global: &Global,
) -> Result<(), Failure> {
    let global = Global { output_format: format, config: None, ..*global };
    let mut text = anstream::StripStream::new(Vec::new());
    render::emit_to(&mut text, report.clone(), &global);
    files::write(&running::current_folder()?.join(file), &text.into_inner())
}
