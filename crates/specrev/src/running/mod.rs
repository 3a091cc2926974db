//! What the commands that use a model share: their flags, and how a run starts, resumes and reports.

pub(crate) mod models;
mod report;
mod resume;
pub(crate) mod signals;
pub(crate) mod terminal;
mod units;

use std::path::PathBuf;

use specrev_project::Failure;
use specrev_run::{Budget, RunOptions, Workflow};

use self::models::ModelArgs;
pub(crate) use self::report::{Body, progress_line};
pub(crate) use self::resume::resume;
use self::terminal::Terminal;
use self::units::tokens;
pub(crate) use self::units::{percent, seconds};
use crate::options::Global;
use crate::render;

/// The flags of a command that starts a run.
#[derive(Debug, clap::Args)]
pub(crate) struct StartArgs {
    /// Show the calls and tokens that this would take, and spend none
    #[arg(long)]
    estimate: bool,
    /// Reuse no answer from an earlier run
    #[arg(long)]
    pub fresh: bool,
    #[command(flatten)]
    run: RunArgs,
}

/// The flags that may be given again when a run is continued.
#[derive(Debug, clap::Args)]
pub(crate) struct RunArgs {
    /// Record questions for later, and ask none
    #[arg(long)]
    pub no_input: bool,
    #[command(flatten)]
    models: ModelArgs,
    /// The most calls in the whole run [default: 200]
    #[arg(long, value_name = "N", help_heading = "Budget")]
    max_calls: Option<u64>,
    /// The most tokens, in and out: 500000, 500k, 2M [default: 10M]
    #[arg(long, value_name = "N", help_heading = "Budget", value_parser = tokens)]
    max_tokens: Option<u64>,
    /// The longest time at work: 90s, 20m, 1h; a bare number is seconds [default: 4h]
    #[arg(long, value_name = "TIME", help_heading = "Budget", value_parser = seconds)]
    max_time: Option<u64>,
}

impl StartArgs {
    /// Runs the workflow, prints its report and returns the exit code.
    pub(crate) fn start<W: Workflow<Detail: Body>>(
        &self,
        workflow: W,
        growth_percent: Option<u64>,
        global: &Global,
    ) -> Result<u8, Failure> {
        self.start_within(Budget { growth_percent, ..Budget::default() }, workflow, global)
    }

    /// As [`Self::start`], with another budget where the flags set none.
    pub(crate) fn start_within<W: Workflow<Detail: Body>>(
        &self,
        budget: Budget,
        workflow: W,
        global: &Global,
    ) -> Result<u8, Failure> {
        signals::stop_gracefully();
        let options = RunOptions { budget, fresh: self.fresh, ..RunOptions::default() };
        let options = self.run.for_new_run(options)?;
        let begin = if self.estimate { specrev_run::estimate } else { specrev_run::start };
        let report = begin(workflow, options, &current_folder()?, &Terminal::new(global));
        Ok(render::emit(report, global))
    }
}

impl RunArgs {
    pub(crate) fn for_new_run(&self, defaults: RunOptions) -> Result<RunOptions, Failure> {
        Ok(RunOptions { models: self.models.resolve()?, ..self.apply_limits(defaults) })
    }

    /// A run's options, changed as the flags say.
    pub(crate) fn for_resumed_run(&self, earlier: RunOptions) -> Result<RunOptions, Failure> {
        let options = self.apply_limits(earlier);
        Ok(RunOptions { models: self.models.resolve_for_resumed_run(options.models)?, ..options })
    }

    fn apply_limits(&self, mut options: RunOptions) -> RunOptions {
        let budget = &mut options.budget;
        budget.calls = self.max_calls.unwrap_or(budget.calls);
        budget.tokens = self.max_tokens.unwrap_or(budget.tokens);
        budget.seconds = self.max_time.unwrap_or(budget.seconds);
        options.no_input |= self.no_input;
        options
    }
}

pub(crate) fn current_folder() -> Result<PathBuf, Failure> {
    let found = std::env::current_dir().and_then(std::fs::canonicalize);
    found.map_err(|error| Failure::io("open", ".".as_ref(), &error))
}
