//! The report that the command prints, built from as much as the run has achieved.

use serde::Serialize;
use specrev_core::assign_ids;
use specrev_project::paths::{HasPaths, Visit};
use specrev_project::{Report, Status};
use specrev_run::{RunInfo, RunReport};

use super::COMMAND;
use super::findings::{Dropped, LensOutcome, Point};
use super::judging::{Judgement, JudgingLog, WebUse};
use super::memory::related::{ChildSummary, Inherited};
use super::memory::reuse::Reuse;
use super::plan::{CritiquePlan, Loaded};
use super::publish::decisions::Offer;
use super::spec::CritiquedSpec;
use super::voice::Lang;
use crate::judge::CodeReport;

const NOTHING_YET: &str = "There is nothing to critique here yet. Write down what you mean to \
    build, in `docs/product/` or any Markdown file, and run this again.";

#[derive(Debug, Clone, Default, Serialize)]
pub struct Detail {
    pub scope: String,
    pub level: u8,
    pub lang: Lang,
    pub reuse: Reuse,
    pub changed_ids: Vec<String>,
    /// The Markdown report, once there is one.
    pub report: Option<String>,
    pub verdict: String,
    /// The report's findings in the product tree's terms, in the same order.
    pub critique: Vec<Point>,
    pub lenses: Vec<LensOutcome>,
    /// `None` if the market lens did not run.
    pub web: Option<WebUse>,
    /// What the tech lens was shown of the code in this run.
    pub code: CodeReport,
    pub dropped: Vec<Dropped>,
    pub inherited_context: Vec<Inherited>,
    pub descendant_rollup: Vec<ChildSummary>,
    pub decisions: Vec<Offer>,
    pub notes: Vec<String>,
}

impl HasPaths for Detail {
    fn visit_paths(&mut self, visit: Visit<'_>) {
        self.code.visit_paths(visit);
        self.report.iter_mut().for_each(visit);
    }
}

#[derive(Default)]
pub(super) struct Results {
    pub log: JudgingLog,
    /// `None` until it has been saved.
    pub judgement: Option<Judgement>,
    pub offers: Vec<Offer>,
}

/// The report where there is no spec.
pub fn nothing() -> RunReport<Detail> {
    let detail = Detail { notes: vec![NOTHING_YET.to_owned()], ..Detail::default() };
    Report::new(COMMAND, Status::Empty, detail).with_run(RunInfo::default())
}

/// The report on a spec that has no artifacts.
pub(super) fn empty(loaded: &Loaded) -> Report<Detail> {
    let notes = [&loaded.notes[..], &[NOTHING_YET.to_owned()]].concat();
    about(&loaded.spec, Status::Empty, Detail { notes, ..Detail::default() })
}

/// The report of a run that halted before it had a plan.
pub(super) fn unplanned(loaded: &Loaded) -> Report<Detail> {
    about(&loaded.spec, Status::Error, Detail { notes: loaded.notes.clone(), ..Detail::default() })
}

pub(super) fn build(plan: CritiquePlan<'_>, results: Results, has_failed: bool) -> Report<Detail> {
    let (scope, Results { log, judgement, offers }) = (plan.scope, results);
    let detail = Detail {
        scope: scope.id.clone(),
        level: plan.voice.level,
        lang: plan.voice.lang,
        reuse: plan.reuse.extent,
        changed_ids: plan.reuse.changed_ids,
        web: log.web,
        code: plan.code.borrow().report(),
        dropped: log.dropped,
        inherited_context: plan.inherited,
        descendant_rollup: plan.rollup,
        decisions: offers,
        notes: [plan.notes, log.notes].concat(),
        ..Detail::default()
    };
    let Some(Judgement { record, .. }) = judgement else {
        let mut report = about(scope.spec, Status::Error, detail);
        // The findings of `check` hold even if no model can be reached.
        if has_failed {
            report.findings = scope.check_findings().into_iter().cloned().collect();
        }
        return report;
    };
    let points = record.opinion.points;
    let mut findings: Vec<_> = points.iter().filter_map(|point| point.to_finding(&scope)).collect();
    assign_ids(&mut findings);
    let status = match findings[..] {
        [] if record.lenses.iter().any(|lens| lens.error.is_some()) => Status::Inconclusive,
        [] => Status::Clean,
        _ => Status::Findings,
    };
    let detail = Detail {
        report: Some(record.report),
        verdict: record.opinion.verdict,
        critique: points,
        lenses: record.lenses,
        ..detail
    };
    let mut report = about(scope.spec, status, detail);
    report.findings = findings;
    // A critique is only advice, so it succeeds whatever it finds.
    report.exit_code = 0;
    report
}

fn about(spec: &CritiquedSpec, status: Status, detail: Detail) -> Report<Detail> {
    let mut report = Report::new(COMMAND, status, detail);
    report.specs = vec![spec.summary.clone()];
    report.sources.clone_from(&spec.sources);
    report
}
