//! `specrev eval`.

use std::path::PathBuf;

use specrev_project::{Failure, load};
use specrev_run::{Budget, RunReport};
use specrev_workflows::eval::{
    Detail, Eval, Fate, Figures, Method, Plant, PlantOptions, Planted, Results, ScoredCase, Subject,
};

use super::reading::ExtentArgs;
use super::review::{ReadingArgs, list};
use super::revise::Loop;
use crate::options::Global;
use crate::render::{Block, spend};
use crate::running::{self, Body, StartArgs};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    #[command(subcommand)]
    job: Job,
}

#[derive(Debug, clap::Subcommand)]
enum Job {
    /// Score the offline rules
    Check(Cases),
    /// Score `review`
    Review {
        #[command(flatten)]
        readings: ReadingArgs,
        #[command(flatten)]
        cases: Cases,
    },
    /// Score one plain prompt, as a baseline
    Bare(Cases),
    /// Score `revise`
    Revise {
        /// How the rounds go
        #[arg(long = "loop", value_enum, default_value_t, value_name = "LOOP")]
        kind: Loop,
        /// Never run more rounds than this [default: 20 for the debate, 5 passes]
        #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..))]
        max_rounds: Option<u32>,
        #[command(flatten)]
        cases: Cases,
        /// How much longer a spec may become, in percent [default: 200, or 20 kB if that is more]
        #[arg(long, value_name = "PERCENT", help_heading = "Budget", value_parser = running::percent)]
        max_growth: Option<u64>,
    },
    /// Make labelled cases, by planting defects in copies of your own specs
    Plant(PlantArgs),
}

#[derive(Debug, clap::Args)]
struct PlantArgs {
    /// Each a spec's file or folder; they are never changed
    #[arg(required = true)]
    specs: Vec<PathBuf>,
    /// The folder that gets one new case for each spec
    #[arg(long, value_name = "FOLDER")]
    into: PathBuf,
    /// How many defects each case gets
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=30))]
    defects: u8,
    /// Plant only these kinds: broken-link, dangling-ref, duplicate-id, placeholder and, with a
    /// model, contradiction, number-conflict, omission, term-drift, vague, wrong-order
    #[arg(long = "kind", value_name = "KIND", value_delimiter = ',')]
    kinds: Vec<String>,
    /// Chooses the kinds, and the places of the mechanical ones
    #[arg(long, value_name = "N", default_value_t = 1)]
    seed: u64,
    #[command(flatten)]
    start: StartArgs,
}

#[derive(Debug, clap::Args)]
#[command(after_help = "The default budgets are multiplied by the number of cases.")]
struct Cases {
    /// A folder of labelled cases, or one case
    cases: PathBuf,
    /// Take only these cases: a folder's name, or its start up to a hyphen
    #[arg(long = "case", value_name = "NAME", value_delimiter = ',')]
    names: Vec<String>,
    #[command(flatten)]
    extent: ExtentArgs,
    #[command(flatten)]
    start: StartArgs,
}

pub(crate) fn run(args: Args, global: &Global) -> Result<u8, Failure> {
    let (subject, cases, growth_percent) = match args.job {
        Job::Plant(args) => return plant(args, global),
        Job::Check(cases) => (Subject::Check, cases, None),
        Job::Review { readings: ReadingArgs { readings, thorough }, cases } => {
            (Subject::Review { thorough, readings }, cases, None)
        }
        Job::Bare(cases) => (Subject::Bare, cases, None),
        Job::Revise { kind, max_rounds, cases, max_growth } => {
            (Subject::Revise { kind: kind.into(), max_rounds }, cases, max_growth)
        }
    };
    let Cases { cases, names, extent, start } = cases;
    let cwd = running::current_folder()?;
    let eval = Eval::new(
        &cases,
        &names,
        subject,
        global.config_choice(),
        extent.extent(Vec::new()),
        &cwd,
    )?;
    start.start_within(Budget { growth_percent, ..eval.budget() }, eval, global)
}

fn plant(args: PlantArgs, global: &Global) -> Result<u8, Failure> {
    let PlantArgs { specs, into, defects, kinds, seed, start } = args;
    let targets = specs.iter().map(|spec| load::resolve(Some(spec), None));
    let cwd = running::current_folder()?;
    let (into, config) = (cwd.join(into), global.config_choice());
    let options = PlantOptions { into, defects: defects.into(), kinds, seed, config };
    start.start(Plant::new(targets.collect::<Result<_, _>>()?, options, &cwd)?, None, global)
}

impl Body for Planted {
    fn body(report: &RunReport<Self>, _: bool) -> Vec<Block<'_>> {
        let Self { cases, notes } = &report.detail;
        let mut blocks = Vec::new();
        for case in cases {
            let defects = case.defects.iter().map(|defect| {
                format!("[{}] {}:{}\n{}", defect.kind, defect.file, defect.lines.0, defect.note)
            });
            blocks.extend(list(&case.folder, defects));
        }
        blocks.extend(list("Notes", notes.iter().cloned()));
        blocks.push(Block::Field("Status", report.status.to_string()));
        blocks
    }
}

impl Body for Detail {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>> {
        let Some(results) = &report.detail.results else { return Vec::new() };
        let cases = &results.cases;
        let mut blocks = vec![table(results)];
        let judged = || cases.iter().filter(|case| case.error.is_none());
        blocks.extend(list("Missed", judged().flat_map(|case| missed(case, verbose))));
        blocks.extend(list("Left in the spec", judged().flat_map(left)));
        blocks.extend(list("Added by the revision", cases.iter().flat_map(added)));
        let failure = |case: &ScoredCase| Some(format!("{}: {}", case.name, case.error.as_ref()?));
        blocks
            .extend(list("Failed, and counted as nothing found", cases.iter().filter_map(failure)));
        let notes = cases
            .iter()
            .flat_map(|case| case.notes.iter().map(|note| format!("{}: {note}", case.name)));
        if verbose {
            blocks.extend(list("Notes", notes));
        }
        blocks.push(Block::Heading("Summary".to_owned()));
        blocks.extend(summary(results));
        blocks.push(Block::Field("Status", report.status.to_string()));
        blocks
    }
}

fn table(results: &Results) -> Block<'static> {
    let mut header = vec![
        "Case",
        "Status",
        "Found",
        "In 5",
        "In 10",
        "Findings",
        "Medium+",
        "Unverified",
        "Calls",
        "Tokens",
    ];
    if results.total.revise.is_some() {
        header.extend(["Left", "Added", "Rounds", "Growth"]);
    }
    let row = |ScoredCase { name, status, figures, .. }: &ScoredCase| {
        let Figures { found, defects, usage, .. } = figures;
        let mut row = vec![name.clone(), status.to_string(), format!("{found}/{defects}")];
        let counts = [
            figures.found_in_5,
            figures.found_in_10,
            figures.findings,
            figures.medium_or_worse,
            figures.unverified,
        ];
        row.extend(counts.map(|count| count.to_string()));
        row.extend([usage.calls, usage.tokens()].map(|count| count.to_string()));
        if let Some(revise) = &figures.revise {
            row.extend([revise.defects_left, revise.defects_added].map(|count| count.to_string()));
            row.extend([revise.rounds.to_string(), format!("{:+}%", revise.growth_percent)]);
        }
        row
    };
    Block::Table { header, rows: results.cases.iter().map(row).collect() }
}

fn missed(case: &ScoredCase, verbose: bool) -> impl Iterator<Item = String> {
    let missed = case.defects.iter().filter(|defect| defect.rank.is_none());
    missed.map(move |defect| {
        let aside = if defect.matches.is_empty() { "" } else { " (raised, but set aside)" };
        let line = format!("{} [{}] {}{aside}", case.name, defect.label.kind, defect.label.note);
        if verbose && !defect.reason.is_empty() {
            format!("{line}\n{}", defect.reason)
        } else {
            line
        }
    })
}

fn left(case: &ScoredCase) -> impl Iterator<Item = String> {
    case.defects.iter().filter_map(|defect| {
        let asked = match defect.fate? {
            Fate::Fixed => return None,
            Fate::Asked => " (put to the owner)",
            Fate::Left => "",
        };
        Some(format!("{} [{}] {}{asked}", case.name, defect.label.kind, defect.label.note))
    })
}

fn added(case: &ScoredCase) -> impl Iterator<Item = String> {
    let added = case.revised.iter().flat_map(|revised| &revised.added);
    added.map(|added| format!("{}: {}", case.name, added.problem))
}

fn summary(results: &Results) -> Vec<Block<'static>> {
    let total = &results.total;
    let share = |found: usize| match total.defects {
        0 => "no defects are labelled".to_owned(),
        all => format!("{found} of {all} ({:.0}%)", found as f64 * 100.0 / all as f64),
    };
    let model = results.model.as_ref().map(|model| format!(", with {model}")).unwrap_or_default();
    let judged = match results.judged_by {
        Method::Model => format!(
            "by a model ({}), asked whether a finding is the same defect; {}",
            results.judge_model.as_deref().unwrap_or("not named"),
            spend(&total.judge_usage)
        ),
        Method::RuleAndPlace => {
            "without a model: a rule of the defect's kind, on one of its lines".to_owned()
        }
    };
    let mut blocks = vec![
        Block::Field("Scored", format!("{}{model}", results.scored.name())),
        Block::Field("Recall", share(total.found)),
        Block::Field("In the first 5", share(total.found_in_5)),
        Block::Field("In the first 10", share(total.found_in_10)),
        Block::Field(
            "Findings per spec",
            format!(
                "{:.1}, and {:.1} medium or worse",
                total.findings_per_spec, total.medium_or_worse_per_spec
            ),
        ),
        Block::Field("Unverified quotations", total.unverified.to_string()),
    ];
    let Figures { needing_code, found_needing_code, useful, moot, untrue, .. } = total;
    if *needing_code > 0 {
        let found = format!("{found_needing_code} of {needing_code}");
        blocks.insert(2, Block::Field("Of those that need the code", found));
    }
    if useful + moot + untrue > 0 {
        let worth = format!("{useful} useful, {moot} moot, {untrue} false");
        blocks.push(Block::Field("The first 5 findings", worth));
    }
    if let Some(revise) = &total.revise {
        let endings = total.statuses.iter().map(|(status, count)| format!("{count} {status}"));
        blocks.extend([
            Block::Field("Endings", endings.collect::<Vec<_>>().join(", ")),
            Block::Field(
                "Defects left",
                format!(
                    "{}, of which {} put to the owner",
                    revise.defects_left, revise.defects_asked
                ),
            ),
            Block::Field("Defects added", revise.defects_added.to_string()),
            Block::Field("Mean rounds", format!("{:.1}", revise.rounds)),
            Block::Field("Mean growth", format!("{:+.0}%", revise.growth_percent)),
        ]);
    }
    blocks.extend([Block::Field("Spent", spend(&total.usage)), Block::Field("Judged", judged)]);
    blocks
}
