//! The record of the last test run for a spec, under `.specrev/evidence/`.

use serde::{Deserialize, Serialize};
use specrev_core::hash;
use specrev_project::store::state::{self, State};
use specrev_project::store::{records, version};
use specrev_project::{Failure, files, outbound};

use super::execution::Execution;
use super::tree::{self, Tree};
use super::{Detail, Freshness, Plan, Tracer};

const VERSION: u64 = 1;

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Evidence {
    pub command: String,
    /// `None` if the command was stopped.
    pub exit_code: Option<i32>,
    pub started_at: String,
    pub finished_at: String,
    pub output_file: String,
    pub output_sha256: String,
    pub spec_hash: String,
    pub tree_hash: String,
    /// The reports, which the tree's hash leaves out.
    pub reports: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub settings_hash: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct Record<D> {
    version: u64,
    spec: String,
    passed: bool,
    #[serde(flatten)]
    detail: D,
}

/// A file name for a spec that a person can recognise and no other spec has.
pub fn slug(spec: &str) -> String {
    let name = specrev_core::path::name(spec).trim_end_matches(".md").chars().take(40);
    let name: String = name.map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    format!("{}-{}", name.trim_matches('-'), &hash::of_bytes(spec)[..6])
        .trim_start_matches('-')
        .to_owned()
}

pub(super) fn record(
    tracer: &Tracer,
    plan: &Plan,
    run: &Execution,
    tree: &Tree,
    detail: &mut Detail,
) -> Result<(), Failure> {
    let (state, stem) =
        (State::open(tracer.root())?, format!("evidence/{}", slug(&tracer.target.path)));
    let output = outbound::mask(&run.ran.output);
    files::write(&state.path(&format!("{stem}.log")), output.as_bytes())?;
    detail.evidence = Some(Evidence {
        command: plan.command.clone(),
        exit_code: run.ran.exit_code,
        started_at: format!("{:.3}", run.started_at),
        finished_at: format!("{:.3}", run.finished_at),
        output_file: format!("{}/{stem}.log", state::FOLDER),
        output_sha256: hash::of_bytes(output),
        spec_hash: tracer.spec_hash(),
        tree_hash: tree.hash(),
        reports: plan.all_reports(),
        settings_hash: Some(tracer.settings_hash()),
    });
    let record = Record {
        version: VERSION,
        spec: tracer.target.path.clone(),
        passed: detail.passes(),
        detail,
    };
    records::write_json(&state.path(&format!("{stem}.json")), &record)
}

fn last(tracer: &Tracer) -> Result<Option<Record<Detail>>, Failure> {
    let Some(state) = State::existing(tracer.root())? else { return Ok(None) };
    version::read_json(
        &state.path(&format!("evidence/{}.json", slug(&tracer.target.path))),
        VERSION,
    )
}

/// Fails if a new record would replace one that a later specrev has made.
pub(super) fn require_replaceable(tracer: &Tracer) -> Result<(), Failure> {
    last(tracer).map(drop)
}

pub(super) fn freshness(tracer: &Tracer) -> Result<Freshness, Failure> {
    let found = last(tracer)?.and_then(|record| Some((record.passed, record.detail.evidence?)));
    let Some((passed, evidence)) = found else {
        return Ok(Freshness {
            problems: vec!["no test run is on record for this spec".to_owned()],
            recorded_at: None,
        });
    };
    let mut problems = Vec::from_iter(staleness(
        tracer,
        &evidence.spec_hash,
        &evidence.tree_hash,
        &evidence.reports,
    )?);
    problems.extend(other_terms(
        tracer,
        Some(&evidence.command),
        evidence.settings_hash.as_deref(),
    ));
    if !passed {
        problems.push("the run on record did not pass".to_owned());
    }
    Ok(Freshness { problems, recorded_at: Some(evidence.finished_at) })
}

/// How the tests on record were run otherwise than they would be now, if they were.
pub fn other_terms(
    tracer: &Tracer,
    command: Option<&str>,
    settings_hash: Option<&str>,
) -> Option<String> {
    // With no command set and none obvious, the one on record is the only one that is known.
    if let (Some(recorded), Ok(plan)) = (command, tracer.plan())
        && !outbound::is_same_but_for_secrets(recorded, &plan.command)
    {
        return Some(format!(
            "the record is of the test command `{recorded}`, not `{}`",
            plan.command
        ));
    }
    settings_hash.is_some_and(|recorded| recorded != tracer.settings_hash()).then(|| {
        "the record was made with other `families`, `assertions` or `trust-unread-tests`".to_owned()
    })
}

/// Why a record with these hashes no longer holds, if it does not.
pub fn staleness(
    tracer: &Tracer,
    spec_hash: &str,
    tree_hash: &str,
    reports: &[String],
) -> Result<Option<String>, Failure> {
    let changed = if !tracer.has_spec_hash(spec_hash) {
        "spec"
    } else if !tree::has_hash(tracer.root(), reports, tree_hash)? {
        "work tree"
    } else {
        return Ok(None);
    };
    Ok(Some(format!("the record is stale: the {changed} has changed since")))
}
