//! `critique`: is this worth building? Four lenses read the spec, and their findings become one
//! opinionated report.
//!
//! A run has four stages. [`plan`] reads the [`spec`] and the [`memory`] of earlier critiques, and
//! has the user [`choose`] a scope and a [`voice`]. [`judging`] asks the models for [`findings`].
//! [`publish`] saves them and offers decisions, and [`report`] builds what the command prints.

mod choose;
mod findings;
mod judging;
mod memory;
mod offline;
mod plan;
mod publish;
mod report;
mod spec;
mod voice;

use serde::{Deserialize, Serialize};
use specrev_project::config::ConfigChoice;
use specrev_project::load::Target;
use specrev_run::{Ending, Halt, Run, Site, Workflow};

pub use self::findings::{Grade, Lens};
pub use self::memory::Inherit;
pub use self::memory::reuse::Reuse;
pub use self::offline::bundle::no_bundle;
pub use self::offline::drift::{Drift, drift, reminder, snapshot};
use self::plan::CritiquePlan;
pub use self::publish::decisions::{OPEN, Offer};
use self::report::Results;
pub use self::report::{Detail, nothing};
pub use self::voice::Lang;

const COMMAND: &str = "critique";

/// The inputs of a run. Stored in the journal, with its [`Options`].
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Critique {
    pub target: Target,
    /// An artifact's ID or `all`, as it was typed.
    scope: Option<String>,
    options: Options,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    pub config: ConfigChoice,
    /// Empty for all four.
    pub lenses: Vec<Lens>,
    pub level: Option<u8>,
    pub lang: Option<Lang>,
    pub no_web: bool,
    pub refresh_web: bool,
    pub inherit: Option<Inherit>,
    pub no_rollup: bool,
    pub interactive: bool,
    /// Whether the tech lens reads the code.
    pub reads_code: bool,
}

impl Options {
    fn refreshes_web(&self) -> bool {
        self.refresh_web && !self.no_web
    }
}

impl Workflow for Critique {
    const COMMAND: &'static str = COMMAND;
    type Detail = Detail;

    fn site(&mut self) -> Site<'_> {
        Site::of(&mut self.target)
    }

    fn writes(&self) -> bool {
        true
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        // The research, the consolidation and the polish.
        3
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<Detail> {
        self.target.admit(&self.options.config)?;
        let loaded = run.step("spec", || self.load())?;
        if loaded.spec.artifacts.is_empty() {
            return Ok(report::empty(&loaded));
        }
        let plan = self.plan(run, &loaded).map_err(|halt| halt.with(report::unplanned(&loaded)))?;
        self.announce(run, &plan);
        let mut results = Results::default();
        match carry_out(run, &plan, &mut results) {
            Ok(()) => Ok(report::build(plan, results, false)),
            Err(halt) => {
                let has_failed = matches!(halt, Halt::Failed(_));
                Err(halt.with(report::build(plan, results, has_failed)))
            }
        }
    }
}

/// Whatever is in `results` when this halts is still reported.
fn carry_out(
    run: &mut Run<'_>,
    plan: &CritiquePlan<'_>,
    results: &mut Results,
) -> Result<(), Halt> {
    let mut judgement = judging::judge(run, plan, &mut results.log)?;
    let notes = [&plan.notes[..], &results.log.notes].concat();
    publish::save(run, plan, &mut judgement, &notes)?;
    let judgement = results.judgement.insert(judgement);
    if plan.reuse.extent != Reuse::Full {
        publish::decisions::offer(run, plan, judgement, &mut results.offers)?;
    }
    Ok(())
}

impl Critique {
    fn announce(&self, run: &Run<'_>, plan: &CritiquePlan<'_>) {
        let (scope, needs_lenses) = (&plan.scope, plan.reuse.extent.needs_lenses());
        let (path, count) = (self.target.shown(&self.target.path), scope.targets.len());
        run.announce(&if scope.id != spec::ALL {
            format!("Critiquing {} in {path}", scope.id)
        } else if count > 1 && needs_lenses && scope.spec.is_tree {
            format!("Critiquing all {count} artifacts in {path}. This is the expensive scope; an artifact's ID costs less.")
        } else {
            format!("Critiquing {}", self.target.introduced())
        });
        if needs_lenses && !plan.recalled.is_reviewed {
            run.announce("No review covers this text. A `specrev review` first would give the lenses more to build on.");
        }
    }
}
