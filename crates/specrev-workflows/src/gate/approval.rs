//! An approval in `specrev.lock`: recording it, checking it, and granting it over minor findings.

use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_core::{Dialect, Severity};
use specrev_project::config::Config;
use specrev_project::load::{self, Target};
use specrev_project::store::lockfile::{Entry, Lockfile};
use specrev_project::store::state::State;
use specrev_project::store::{records, version};
use specrev_project::{Failure, Report, Status};
use specrev_trace::{Freshness, Tracer, evidence};

use super::base::Base;
use super::books::{self, Books};
use super::{Detail, Options, Verdict, wannabuild};

const KEY: &str = "gate";
const VERSION: u64 = 1;

#[derive(Debug, Serialize, Deserialize)]
struct Approval {
    at: String,
    base: String,
    spec_hash: String,
    tree_hash: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    reports: Vec<String>,
    /// The test command.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    settings_hash: Option<String>,
    #[serde(default, rename = "override", skip_serializing_if = "Option::is_none")]
    override_reason: Option<String>,
}

impl Entry for Approval {
    const KIND: &'static str = "approval";
}

impl Approval {
    /// Why it does not hold for the work as it is now. `base` is what `--base` names.
    fn problems(&self, tracer: &Tracer, base: Option<&str>) -> Result<Vec<String>, Failure> {
        let stale = evidence::staleness(tracer, &self.spec_hash, &self.tree_hash, &self.reports)?;
        let terms =
            evidence::other_terms(tracer, self.command.as_deref(), self.settings_hash.as_deref());
        Ok([stale, terms, self.gap(tracer.root(), base)?].into_iter().flatten().collect())
    }

    /// Why its review does not take in the whole change since the base, if it does not.
    fn gap(&self, root: &Path, named: Option<&str>) -> Result<Option<String>, Failure> {
        let base = match Base::find(root, named) {
            Ok(base) => base,
            // An export or a shallow clone has no default base to hold the approval to.
            Err(_) if named.is_none() => return Ok(None),
            Err(failure) => return Err(failure),
        };
        let covers = format!("the approval covers the change since {:.10}", self.base);
        Ok(match base.is_covered_from(root, &self.base, &self.reports)? {
            Some(true) => None,
            Some(false) => Some(format!("{covers}, not all of that since {:.10}", base.id)),
            None => named.map(|_| format!("{covers}, a commit that this clone lacks; fetch it")),
        })
    }
}

/// How the last gate ended. An override goes by this, not by files that came with a clone.
#[derive(Serialize, Deserialize)]
struct Last {
    version: u64,
    status: Status,
    max_rounds: usize,
    detail: Detail,
}

fn last_file(target: &Target) -> std::path::PathBuf {
    target.root.join(books::private_folder(target)).join("last.json")
}

/// Fails if a later specrev has kept this gate's books. The version of `last.json` stands for its
/// whole folder, as the other files there have WannaBuild's shapes.
pub(super) fn require_replaceable(target: &Target) -> Result<(), Failure> {
    version::read_json::<Last>(&last_file(target), VERSION).map(drop)
}

/// Writes the books. Any ending but approval withdraws an earlier one.
pub(super) fn record(
    target: &Target,
    books: &Books,
    detail: &Detail,
    status: Status,
    max_rounds: usize,
) -> Result<(), Failure> {
    books.record(detail, status, max_rounds)?;
    records::write_json(
        &last_file(target),
        &Last { version: VERSION, status, max_rounds, detail: detail.clone() },
    )?;
    let approval =
        detail.trace.evidence.clone().filter(|_| status == Status::Approved).map(|evidence| {
            Approval {
                at: books::now(),
                base: detail.base.clone(),
                spec_hash: evidence.spec_hash,
                tree_hash: evidence.tree_hash,
                reports: evidence.reports,
                command: Some(evidence.command),
                settings_hash: evidence.settings_hash,
                override_reason: detail.override_reason.clone(),
            }
        });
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

/// Why the evidence in `detail` does not hold for the work tree, if it does not.
pub(super) fn staleness(tracer: &Tracer, detail: &Detail) -> Result<Option<String>, Failure> {
    match &detail.trace.evidence {
        Some(run) => evidence::staleness(tracer, &run.spec_hash, &run.tree_hash, &run.reports),
        None => Ok(Some("no test run is on record".to_owned())),
    }
}

fn open(
    spec: Option<&Path>,
    dialect: Option<Dialect>,
    options: &Options,
) -> Result<Tracer, Failure> {
    let target = load::resolve(spec, dialect)?;
    let config = Config::load(&target.root, &options.config)?;
    Tracer::new(target, config, &options.flags)
}

/// Whether the recorded approval is for this very spec and work tree. It cannot tell who made it.
pub fn verify(
    spec: Option<&Path>,
    dialect: Option<Dialect>,
    options: &Options,
) -> Result<Report<Freshness>, Failure> {
    let tracer = open(spec, dialect, options)?;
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
    Ok(tracer.report("gate", status, freshness))
}

/// Approves an escalated review in which only medium and low findings are left.
pub fn override_findings(
    spec: Option<&Path>,
    dialect: Option<Dialect>,
    options: &Options,
    reason: &str,
) -> Result<Report<Detail>, Failure> {
    let tracer = open(spec, dialect, options)?;
    let target = &tracer.target;
    if reason.trim().is_empty() {
        return Err(Failure::new(
            Status::Error,
            "an override needs a reason",
            "say why the findings are acceptable",
        ));
    }
    let _turn = State::open(&target.root)?.lock_tree()?;
    let last = version::read_json::<Last>(&last_file(target), VERSION)?;
    let Some(Last { mut detail, max_rounds, .. }) =
        last.filter(|last| last.status == Status::Escalated)
    else {
        let help = "run the gate to its limit first: with `--fix`, or with `--max-rounds 1`";
        return Err(Failure::new(
            Status::PreconditionFailed,
            "only a review that ended as `escalated` can be overridden",
            help,
        ));
    };
    let refusal = staleness(&tracer, &detail)?
        .or_else(|| detail.verdicts.iter().rev().find_map(beyond_override));
    if refusal.is_none() {
        let books = Books::of(target);
        books.note(&format!(
            "The user accepted the open findings of iteration {}: {reason}",
            detail.feedback.iteration
        ))?;
        detail.override_reason = Some(reason.trim().to_owned());
        detail.trace.problems.clear();
        wannabuild::hand_over(target, &mut detail);
        record(target, &books, &detail, Status::Approved, max_rounds)?;
    }
    let mut report = tracer.report("gate", Status::Approved, detail);
    if let Some(refusal) = refusal {
        report.fail(Failure::new(
            Status::Escalated,
            format!("the override is refused: {refusal}"),
            "put that right, and run the gate again",
        ));
    }
    Ok(report)
}

fn beyond_override(verdict: &Verdict) -> Option<String> {
    if verdict.agent.ends_with(super::reviewers::TESTER) && !verdict.passes() {
        return Some("nothing overrides the integration tester".to_owned());
    }
    let grave = verdict.issues.iter().find(|issue| issue.severity >= Severity::High)?;
    Some(format!("`{}` has a {} finding", verdict.agent, grave.severity))
}
