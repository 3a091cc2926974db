//! What all the model commands share: their flags, their start, and the frame of their reports.

use std::path::PathBuf;

use specrev_project::outbound::Withheld;
use specrev_project::{Failure, Status};
use specrev_run::model::Usage;
use specrev_run::{Budget, Estimate, Range, RunOptions, RunReport, Waiting, Workflow};

use crate::models::ModelArgs;
use crate::options::Global;
use crate::render::{self, Block, Outline};
use crate::signals;
use crate::terminal::Terminal;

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
    terms: RunArgs,
}

/// The flags that may be given again when a run is continued.
#[derive(Debug, clap::Args)]
pub(crate) struct RunArgs {
    /// Record questions for later, and ask none
    #[arg(long)]
    no_input: bool,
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
        let terms = RunOptions { budget, fresh: self.fresh, ..RunOptions::default() };
        let terms = self.terms.for_new_run(terms)?;
        let begin = if self.estimate { specrev_run::estimate } else { specrev_run::start };
        let report = begin(workflow, terms, &current_folder()?, &Terminal::new(global));
        Ok(render::emit(report, global))
    }
}

impl RunArgs {
    pub(crate) fn for_new_run(&self, defaults: RunOptions) -> Result<RunOptions, Failure> {
        Ok(RunOptions { models: self.models.resolve()?, ..self.limit(defaults) })
    }

    /// A run's terms, changed as the flags say.
    pub(crate) fn over(&self, earlier: RunOptions) -> Result<RunOptions, Failure> {
        let terms = self.limit(earlier);
        Ok(RunOptions { models: self.models.resolve_over(terms.models)?, ..terms })
    }

    fn limit(&self, mut terms: RunOptions) -> RunOptions {
        let budget = &mut terms.budget;
        budget.calls = self.max_calls.unwrap_or(budget.calls);
        budget.tokens = self.max_tokens.unwrap_or(budget.tokens);
        budget.seconds = self.max_time.unwrap_or(budget.seconds);
        terms.no_input |= self.no_input;
        terms
    }
}

pub(crate) fn current_folder() -> Result<PathBuf, Failure> {
    let found = std::env::current_dir().and_then(std::fs::canonicalize);
    found.map_err(|error| Failure::io("open", ".".as_ref(), &error))
}

fn tokens(text: &str) -> Result<u64, &'static str> {
    scaled(text, &[("k", 1e3), ("m", 1e6)]).ok_or("write it as 500000, 500k or 2M")
}

pub(crate) fn seconds(text: &str) -> Result<u64, &'static str> {
    let units = [("s", 1.0), ("min", 60.0), ("m", 60.0), ("h", 3600.0)];
    scaled(text, &units).ok_or("write it as 90s, 20m or 1h")
}

pub(crate) fn percent(text: &str) -> Result<u64, &'static str> {
    scaled(text, &[("%", 1.0)]).ok_or("write it as a percentage, such as 50 or 50%")
}

fn scaled(text: &str, units: &[(&str, f64)]) -> Option<u64> {
    let text = text.trim().to_lowercase().replace('_', "");
    let unit = units.iter().find_map(|(unit, scale)| Some((text.strip_suffix(unit)?, *scale)));
    let (number, scale) = unit.unwrap_or((&text, 1.0));
    let number: f64 = number.trim().parse().ok()?;
    (number.is_finite() && number >= 0.0).then(|| (number * scale).ceil() as u64)
}

/// A model command's own part of the report. It is left out of an estimate, and while waiting.
pub(crate) trait Body: Sized {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>>;
}

impl<Detail: Body> Outline for RunReport<Detail> {
    fn outline(&self, verbose: bool) -> Vec<Block<'_>> {
        let info = &self.run;
        let withheld = files("Withheld from the model", &info.withheld);
        if let Some(estimate) = &info.estimate {
            return describe_estimate(estimate).into_iter().chain(withheld).collect();
        }
        let mut blocks = match &info.name {
            Some(run) if self.status == Status::Waiting => describe_requests(run, &info.requests),
            _ => Detail::body(self, verbose),
        };
        blocks.splice(..0, withheld);
        let spent = format!("{}, {:.0} s", spend(&info.usage), info.usage.seconds);
        blocks.extend(info.name.iter().map(|run| Block::Field("Run", format!("{run} ({spent})"))));
        blocks
    }
}

/// A line for each file that a model did not see whole, with the reason.
pub(crate) fn files(label: &'static str, files: &[Withheld]) -> Option<Block<'static>> {
    let lines: Vec<String> =
        files.iter().map(|one| format!("{} ({})", one.file, one.reason)).collect();
    (!lines.is_empty()).then(|| Block::Field(label, lines.join("\n")))
}

fn describe_requests(run: &str, requests: &[Waiting]) -> Vec<Block<'static>> {
    let row = |Waiting { request, file }: &Waiting| {
        vec![request.id.clone(), request.role.clone(), file.clone()]
    };
    vec![
        Block::Field("Status", Status::Waiting.to_string()),
        Block::Table {
            header: vec!["ID", "Role", "Request"],
            rows: requests.iter().map(row).collect(),
        },
        Block::Paragraph(format!(
            "Answer each request in a fresh context (one for the role `user` is the user's to \
             answer), then run `specrev answer {run} ID FILE`."
        )),
    ]
}

fn describe_estimate(estimate: &Estimate) -> Vec<Block<'static>> {
    let range = |Range { least, most }: Range<u64>| match least == most {
        true => round(least),
        false => format!("{} to {}", round(least), round(most)),
    };
    let reused = match estimate.reused {
        0 => String::new(),
        reused => format!(", and {reused} answered by an earlier run"),
    };
    let mut blocks = vec![
        Block::Field("Calls", format!("{}{reused}", range(estimate.calls))),
        Block::Field("Tokens in", range(estimate.tokens_in)),
        Block::Field("Tokens out", format!("{} (a guess)", range(estimate.tokens_out))),
    ];
    let cost = |cost: Range<f64>| format!("{:.2} to {:.2}", cost.least, cost.most);
    blocks.extend(estimate.cost.map(|range| Block::Field("Cost", cost(range))));
    blocks.push(Block::Paragraph("This is an estimate. Nothing was spent.".to_owned()));
    blocks
}

/// Such as `7 calls, 41k tokens in (30k cached), 5,210 out, cost 0.14`.
pub(crate) fn spend(usage: &Usage) -> String {
    let mut text = render::counted(usage.calls as usize, "calls");
    if usage.reused > 0 {
        text += &format!(", {} reused", usage.reused);
    }
    if usage.calls > 0 {
        let about = if usage.tokens_estimated { "about " } else { "" };
        text += &format!(", {about}{} tokens in", round(usage.tokens_in));
        if usage.tokens_cached > 0 {
            text += &format!(" ({} cached)", round(usage.tokens_cached));
        }
        text += &format!(", {} out", round(usage.tokens_out));
    }
    text + &usage.cost.map(|cost| format!(", cost {cost:.2}")).unwrap_or_default()
}

fn round(count: u64) -> String {
    match count {
        0..10_000 => count.to_string(),
        10_000..1_000_000 => format!("{}k", (count + 500) / 1000),
        _ => format!("{:.1}M", count as f64 / 1e6),
    }
}
