//! An approval in `specrev.lock`: recording it, checking it, and granting it over minor findings.

use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_core::{Dialect, Severity};
use specrev_project::load::{self, Target};
use specrev_project::store::lockfile::{Entry, Lockfile};
use specrev_project::store::state::State;
use specrev_project::{Failure, Report, Status};
use specrev_trace::evidence::Tested;
use specrev_trace::{Freshness, TraceDetail, Tracer};

use super::change::base::BaseCommit;
use super::records::{GateRecords, LastResult};
use super::{GateDetail, Options, Verdict};
use crate::exports::wannabuild;

const KEY: &str = "gate";

/// As `specrev.lock` stores it.
#[derive(Debug, Serialize, Deserialize)]
struct Approval {
    at: String,
    base: String,
    #[serde(flatten)]
    tested: Tested,
    #[serde(default, rename = "override", skip_serializing_if = "Option::is_none")]
    override_reason: Option<String>,
}

impl Entry for Approval {
    const KIND: &'static str = "approval";
}

impl Approval {
    /// Why it does not hold for the work as it is now. `base` is what `--base` names.
    fn problems(&self, tracer: &Tracer, base: Option<&str>) -> Result<Vec<String>, Failure> {
        let mut problems = self.tested.problems(tracer)?;
        problems.extend(self.unreviewed_part(tracer.root(), base)?);
        Ok(problems)
    }

    /// Why its review does not cover the whole change since the base, if it does not.
    fn unreviewed_part(&self, root: &Path, named: Option<&str>) -> Result<Option<String>, Failure> {
        let base = match BaseCommit::find(root, named) {
            Ok(base) => base,
            // An export or a shallow clone has no default base to hold the approval to.
            Err(_) if named.is_none() => return Ok(None),
            Err(failure) => return Err(failure),
        };
        let covers = format!("the approval covers the change since {:.10}", self.base);
        Ok(match base.is_covered_from(root, &self.base, &self.tested.reports)? {
            Some(true) => None,
            Some(false) => Some(format!("{covers}, not all of that since {:.10}", base.id)),
            None => named.map(|_| format!("{covers}, a commit that this clone lacks; fetch it")),
        })
    }
}

/// Records an approval if that is the status. Any other status withdraws an earlier one.
pub(super) fn record(target: &Target, detail: &GateDetail, status: Status) -> Result<(), Failure> {
    let approval = match &detail.trace.evidence {
        Some(evidence) if status == Status::Approved => Some(Approval {
            at: wannabuild::now(),
            base: detail.base.clone(),
            tested: evidence.tested(),
            override_reason: detail.override_reason.clone(),
        }),
        _ => None,
    };
    if approval.is_none() && recorded(target)?.is_empty() {
        return Ok(());
    }
    Lockfile::update(&target.root, &target.path, |entries| {
        *entries = approval.map(|one| (KEY.to_owned(), one)).into_iter().collect()
    })
}

/// A merge may leave one from each side.
fn recorded(target: &Target) -> Result<Vec<Approval>, Failure> {
    Lockfile::read(&target.root)?.all(&target.path, KEY)
}

/// Why the evidence in `trace` does not hold for the work tree, if it does not.
pub(super) fn staleness(tracer: &Tracer, trace: &TraceDetail) -> Result<Option<String>, Failure> {
    match &trace.evidence {
        Some(evidence) => evidence.tested().staleness(tracer),
        None => Ok(Some("no test run is on record".to_owned())),
    }
}

/// Whether the recorded approval is for this very spec and work tree. It cannot tell who made it.
pub fn verify(
    spec: Option<&Path>,
    dialect: Option<Dialect>,
    options: &Options,
) -> Result<Report<Freshness>, Failure> {
    let tracer = Tracer::load(load::resolve(spec, dialect)?, &options.config, &options.flags)?;
    let problems = vec!["no approval is on record for this spec".to_owned()];
    let mut freshness = Freshness { problems, recorded_at: None };
    for approval in recorded(&tracer.target)? {
        let problems = approval.problems(&tracer, options.base.as_deref())?;
        freshness = Freshness { problems, recorded_at: Some(approval.at) };
        if freshness.problems.is_empty() {
            break;
        }
    }
    let status = if freshness.problems.is_empty() { Status::Approved } else { Status::Failed };
    Ok(tracer.report("gate", status, freshness, Vec::new()))
}

/// Approves an escalated review in which only medium and low findings are left.
pub fn override_findings(
    spec: Option<&Path>,
    dialect: Option<Dialect>,
    options: &Options,
    reason: &str,
) -> Result<Report<GateDetail>, Failure> {
    let tracer = Tracer::load(load::resolve(spec, dialect)?, &options.config, &options.flags)?;
    let target = &tracer.target;
    if reason.trim().is_empty() {
        let help = "say why the findings are acceptable";
        return Err(Failure::new(Status::Error, "an override needs a reason", help));
    }
    let _lock = State::open(&target.root)?.lock_tree()?;
    let records = GateRecords::of(target);
    let last = records.last_result()?;
    let Some(LastResult { status: Status::Escalated, mut detail, max_rounds, .. }) = last else {
        let message = "only a review that ended as `escalated` can be overridden";
        let help = "run the gate to its limit first: with `--fix`, or with `--max-rounds 1`";
        return Err(Failure::new(Status::PreconditionFailed, message, help));
    };
    let stale = staleness(&tracer, &detail.trace)?;
    let refusal = stale.or_else(|| detail.verdicts.iter().rev().find_map(beyond_override));
    if let Some(refusal) = refusal {
        let message = format!("the override is refused: {refusal}");
        let help = "put that right, and run the gate again";
        let mut report = tracer.report("gate", Status::Escalated, detail, Vec::new());
        report.fail(Failure::new(Status::Escalated, message, help));
        return Ok(report);
    }
    let iteration = detail.feedback.iteration;
    records
        .note(&format!("The user accepted the open findings of iteration {iteration}: {reason}"))?;
    detail.override_reason = Some(reason.trim().to_owned());
    detail.trace.problems.clear();
    let detail = detail.with_handoff(target);
    records.record(&detail, Status::Approved, max_rounds)?;
    record(target, &detail, Status::Approved)?;
    Ok(tracer.report("gate", Status::Approved, detail, Vec::new()))
}

/// Why the user may not override this verdict, if they may not.
fn beyond_override(verdict: &Verdict) -> Option<String> {
    if verdict.is_from_tester() && !verdict.passes() {
        return Some("nothing overrides the integration tester".to_owned());
    }
    let grave = verdict.issues.iter().find(|issue| issue.severity >= Severity::High)?;
    Some(format!("`{}` has a {} finding", verdict.agent, grave.severity))
}
