//! `specrev critique`.

use std::io::{self, IsTerminal, Read, Write};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use serde_json::{Value, json};
use specrev_core::Dialect;
use specrev_project::{Failure, NextStep, Report, SpecSummary};
use specrev_run::RunReport;
use specrev_workflows::critique::{
    self, Critique, Detail, Drift, Grade, Inherit, Lang, Lens, OPEN, Offer, Options, Reuse,
};

use super::review::list;
use crate::options::Global;
use crate::render::{self, Block, Outline, Wording, next_step};
use crate::running::{Body, StartArgs};

#[derive(Debug, clap::Args)]
pub(crate) struct Args {
    /// An artifact's ID, a path, or `all`, which costs the most [default: all]
    scope: Option<String>,
    /// Read the spec as this dialect, in place of detecting it
    #[arg(long, value_name = "NAME")]
    dialect: Option<Dialect>,
    /// Ask for the scope, the lenses and the level
    #[arg(long)]
    interactive: bool,
    /// The same as `--fresh`
    #[arg(long)]
    force: bool,
    /// Show earlier blockers from the nearest critiqued ancestors, or from all [default: nearest]
    #[arg(long, value_name = "DEPTH", value_parser = depth())]
    inherit: Option<Inherit>,
    /// Show no earlier blockers of ancestors; wins over `--inherit`
    #[arg(long)]
    no_inherit: bool,
    /// Do not count the blockers of children that have been critiqued
    #[arg(long)]
    no_rollup: bool,
    /// Do not show the tech lens any of the project's code
    #[arg(long)]
    no_code: bool,
    #[command(flatten)]
    start: StartArgs,
    #[command(flatten)]
    lenses: LensArgs,
    #[command(flatten)]
    level: LevelArgs,
    /// The report's language: en or vi [default: the preference, or the spec's own]
    #[arg(long, help_heading = "Voice")]
    lang: Option<Lang>,
    #[command(flatten)]
    offline: OfflineArgs,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Lenses (all four, unless some are named)")]
struct LensArgs {
    /// Would anyone want it?
    #[arg(long)]
    product: bool,
    /// Can it be built and tested?
    #[arg(long)]
    tech: bool,
    /// Why this and not a rival, and does it pay?
    #[arg(long)]
    market: bool,
    /// Would two readers understand the same?
    #[arg(long)]
    craft: bool,
    /// Do not search the web; wins over `--refresh-web`
    #[arg(long)]
    no_web: bool,
    /// Search the web again, though the last search is under 14 days old
    #[arg(long)]
    refresh_web: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Voice")]
#[group(multiple = false)]
struct LevelArgs {
    /// From 1 to 9; above 5 it needs your consent, and 9 a terminal [default: the preference, or 5 in a tree and 3 outside]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(1..=9))]
    level: Option<u8>,
    /// Level 1
    #[arg(long)]
    warm: bool,
    /// Level 2
    #[arg(long)]
    gentle: bool,
    /// Level 3
    #[arg(long)]
    blunt: bool,
    /// Level 4
    #[arg(long)]
    savage: bool,
    /// Level 5
    #[arg(long)]
    no_mercy: bool,
    /// Level 6
    #[arg(long)]
    roast: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Without a model")]
struct OfflineArgs {
    /// Print what a critique would start from, as JSON
    #[arg(long, conflicts_with_all = ["drift", "snapshot"])]
    bundle: bool,
    /// Count what has changed since the last critique
    #[arg(long, conflicts_with = "snapshot")]
    drift: bool,
    /// With `--drift`: take the spec as it stood at the last `review`
    #[arg(long, requires = "drift")]
    vs_validated: bool,
    /// With `--drift`: act as a coding agent's hook, as `init --drift-hook` sets up
    #[arg(long, requires = "drift", conflicts_with = "vs_validated")]
    hook: bool,
    /// Count drift from now on
    #[arg(long)]
    snapshot: bool,
}

fn depth() -> impl TypedValueParser<Value = Inherit> {
    PossibleValuesParser::new(["nearest", "deep"])
        .map(|name| if name == "deep" { Inherit::Deep } else { Inherit::Nearest })
}

impl Args {
    fn options(&self, global: &Global) -> Options {
        let LensArgs { product, tech, market, craft, no_web, refresh_web } = self.lenses;
        let LevelArgs { level, warm, gentle, blunt, savage, no_mercy, roast } = self.level;
        let lenses = Lens::ALL.into_iter().zip([product, tech, market, craft]);
        let mut aliases = (1..).zip([warm, gentle, blunt, savage, no_mercy, roast]);
        Options {
            config: global.config_choice(),
            lenses: lenses.filter_map(|(lens, is_named)| is_named.then_some(lens)).collect(),
            level: level.or(aliases.find_map(|(level, is_named)| is_named.then_some(level))),
            lang: self.lang,
            no_web,
            refresh_web,
            inherit: if self.no_inherit { Some(Inherit::Off) } else { self.inherit },
            no_rollup: self.no_rollup,
            interactive: self.interactive,
            reads_code: !self.no_code,
        }
    }
}

pub(crate) fn run(mut args: Args, global: &Global) -> Result<u8, Failure> {
    let found = Critique::of(args.scope.as_deref(), args.dialect, args.options(global));
    let OfflineArgs { bundle, drift, vs_validated, hook, snapshot } = args.offline;
    args.start.fresh |= args.force;
    if hook {
        // A reminder must never get in an agent's way, so it keeps even its failures to itself.
        if let Ok(Some(it)) = found
            && let Ok(Some(text)) = critique::reminder(&it.target, &session())
        {
            print(&json!({"systemMessage": text}));
        }
        return Ok(0);
    }
    if bundle {
        let bundle =
            found.and_then(|found| found.map(|it| it.bundle(args.start.fresh)).transpose());
        let none = |error: &str| critique::no_bundle(error, args.scope.as_deref());
        print(&match bundle {
            Ok(bundle) => bundle.unwrap_or_else(|| none("there is nothing to critique")),
            Err(failure) => none(&format!("{}; {}", failure.message, failure.help)),
        });
        return Ok(0);
    }
    match found? {
        None => Ok(render::emit(critique::nothing(), global)),
        Some(it) if drift => Ok(render::emit(critique::drift(&it.target, vs_validated)?, global)),
        Some(it) if snapshot => Ok(render::emit(critique::snapshot(&it.target)?, global)),
        Some(it) => args.start.start(it, None, global),
    }
}

fn print(value: &Value) {
    let _ = io::stdout().write_all(render::json(value).as_bytes());
}

/// The name that a coding agent gives its session when it calls a hook.
fn session() -> String {
    const MOST_BYTES: u64 = 4 * 1024 * 1024;
    if io::stdin().is_terminal() {
        return String::new();
    }
    let event: Value =
        serde_json::from_reader(io::stdin().lock().take(MOST_BYTES)).unwrap_or_default();
    event["session_id"].as_str().unwrap_or_default().to_owned()
}

impl Body for Detail {
    fn body(report: &RunReport<Self>, verbose: bool) -> Vec<Block<'_>> {
        let detail = &report.detail;
        let Some(file) = &detail.report else {
            let notes = detail.notes.iter().cloned().map(Block::Paragraph);
            return [Block::Findings(&report.findings)].into_iter().chain(notes).collect();
        };
        let mut blocks = Vec::new();
        if !detail.verdict.is_empty() {
            blocks.push(Block::Paragraph(detail.verdict.clone()));
        }
        let (top, rest) = report.findings.split_at(report.findings.len().min(3));
        for (heading, findings) in
            [(detail.lang.top_heading(), top), (detail.lang.pick("The rest", "Còn lại"), rest)]
        {
            if !findings.is_empty() {
                blocks.extend([Block::Heading(heading.to_owned()), Block::Findings(findings)]);
            }
        }
        let inherited = detail
            .inherited_context
            .iter()
            .map(|it| format!("{} [{}, from {}] {}", it.evidence, it.severity, it.from, it.why));
        blocks.extend(list("Inherited, and not counted", inherited));
        let children = detail
            .descendant_rollup
            .iter()
            .map(|it| format!("{}: {}", it.id, render::counted(it.blockers, "blockers")));
        blocks.extend(list("From children, and not counted", children));
        if detail.code.access.is_some() {
            blocks.push(super::reading::code(&detail.code, verbose));
        }
        if verbose {
            let dropped = detail.dropped.iter().map(|it| {
                format!("{} [{}] {}\n{}", it.evidence, it.lens.name(), it.reason, it.critique)
            });
            blocks.extend(list("Dropped", dropped));
        }
        blocks.extend(list("Decisions", detail.decisions.iter().map(decision)));
        blocks.extend(list("Notes", detail.notes.iter().cloned()));

        blocks.push(Block::Heading("Summary".to_owned()));
        blocks.push(Block::Field("Scope", format!("{}, at level {}", detail.scope, detail.level)));
        let failed = detail
            .lenses
            .iter()
            .filter_map(|it| Some(format!("{} ({})", it.lens.name(), it.error.as_ref()?)));
        blocks.extend(failed.map(|lens| Block::Field("Failed lens", lens)));
        blocks.push(Block::Field("Found", Lang::En.tally(&detail.critique)));
        let reuse = match (detail.reuse, &detail.changed_ids[..]) {
            (Reuse::None, _) => None,
            (Reuse::Full, _) => {
                Some("nothing has changed, so no model was called; `--fresh` asks again".to_owned())
            }
            (Reuse::ConsolidateOnly, _) => {
                Some("only the voice has changed, so the findings were kept".to_owned())
            }
            (Reuse::Relens, []) => {
                Some("its findings could not be reused, so the spec was read again".to_owned())
            }
            (Reuse::Relens, ids) => Some(format!("{} changed", ids.join(", "))),
        };
        blocks.extend(reuse.map(|text| Block::Field("Since the last critique", text)));
        blocks.push(Block::Field("Report", file.clone()));
        blocks
    }

    fn wording(report: &RunReport<Self>) -> Wording {
        // Without a critique, the findings are those of `check`.
        match report.detail.report {
            Some(_) => Wording { severity: Grade::name_of, ..Wording::WITH_IDS },
            None => Wording::WITH_IDS,
        }
    }

    fn next_steps(report: &RunReport<Self>, run: &str) -> Vec<NextStep> {
        let Some(open) = report.detail.decisions.iter().find(|offer| offer.outcome == OPEN) else {
            let spec = report.specs.first().filter(|_| report.detail.report.is_some());
            let review = |spec: &SpecSummary| {
                next_step("Test whether it can be built from", &["review", &spec.path])
            };
            return Vec::from_iter(spec.map(review));
        };
        let answer = format!("{}=NUMBER", open.id);
        vec![
            next_step("Settle the decisions in a terminal", &["resume", run]),
            next_step(
                "Or settle one by its option's number",
                &["resume", run, "--answer", &answer],
            ),
        ]
    }
}

fn decision(Offer { id, title, evidence, options, outcome }: &Offer) -> String {
    if outcome != OPEN {
        return format!("{title} ({evidence}): {outcome}");
    }
    let options: Vec<String> =
        options.iter().zip(1..).map(|(option, number)| format!("{number}. {option}")).collect();
    format!("{id}: {title} ({evidence})\n{}", options.join("\n"))
}

impl Outline for Report<Drift> {
    fn outline(&self, _: bool) -> Vec<Block<'_>> {
        let Drift { critiqued_at, changed_count, changed_ids, threshold, is_due, notes } =
            &self.detail;
        let mut blocks = list("Changed", changed_ids.iter().cloned());
        blocks.extend(notes.iter().cloned().map(Block::Paragraph));
        let advice = if *is_due { " A critique is due." } else { "" };
        blocks.push(Block::Summary(match critiqued_at {
            Some(time) => format!(
                "{changed_count} changed since {time}; the threshold is {threshold}.{advice}"
            ),
            None => {
                "There is no critique to count from. Run one, or `specrev critique --snapshot`."
                    .to_owned()
            }
        }));
        blocks
    }
}
