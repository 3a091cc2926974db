//! The record of the last test run for a spec, under `.specrev/evidence/`.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};
use specrev_core::hash;
use specrev_project::paths::HasPaths;
use specrev_project::store::lockfile::Lockfile;
use specrev_project::store::state::{self, State};
use specrev_project::store::{records, version};
use specrev_project::{Failure, files, outbound};

use super::Tracer;
use super::gaps::{self, BaselineUse, GapRules};
use super::matrix::Acceptance;
use super::traced::TraceDetail;
use crate::criteria::archive::ArchivedDelta;
use crate::execution::tree::{self, Tree};
use crate::execution::{Execution, Plan};

const VERSION: u64 = 1;

/// Which command ran, and on what. Journals store it too.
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

/// What was tested, and how. An approval in `specrev.lock` stores it.
#[derive(Debug, Serialize, Deserialize)]
pub struct Tested {
    spec_hash: String,
    tree_hash: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reports: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    command: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    settings_hash: Option<String>,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Record<D> {
    version: u64,
    spec: String,
    passed: bool,
    #[serde(flatten)]
    detail: D,
}

/// Whether a record still holds for the work tree.
#[derive(Debug, Clone, Serialize)]
pub struct Freshness {
    /// The reasons why it does not hold.
    pub problems: Vec<String>,
    pub recorded_at: Option<String>,
}

impl HasPaths for Freshness {}

/// A file name for a spec that a person can recognise and no other spec has.
pub fn slug(spec: &str) -> String {
    let name = specrev_core::path::name(spec).trim_end_matches(".md").chars().take(40);
    let name: String = name.map(|c| if c.is_alphanumeric() { c } else { '-' }).collect();
    format!("{}-{}", name.trim_matches('-'), &hash::of_bytes(spec)[..6])
        .trim_start_matches('-')
        .to_owned()
}

/// Writes a record for each spec. They share the output, and `detail` gets the first one's evidence.
pub(super) fn record(
    tracers: &[Tracer],
    plan: &Plan,
    run: &Execution,
    tree: &Tree,
    detail: &mut TraceDetail,
) -> Result<(), Failure> {
    let state = State::open(tracers[0].root())?;
    let specs: Vec<&str> = tracers.iter().map(|tracer| tracer.target.path.as_str()).collect();
    let log = match specs[..] {
        [spec] => format!("evidence/{}.log", slug(spec)),
        _ => format!("evidence/specs-{}.log", &hash::of_fields(&specs)[..6]),
    };
    let output = outbound::mask(&run.output);
    files::write(&state.path(&log), output.as_bytes())?;
    let output_sha256 = hash::of_bytes(output);
    let evidence = |tracer: &Tracer| Evidence {
        command: plan.command.clone(),
        exit_code: run.exit_code,
        started_at: format!("{:.3}", run.started_at),
        finished_at: format!("{:.3}", run.finished_at),
        output_file: format!("{}/{log}", state::FOLDER),
        output_sha256: output_sha256.clone(),
        spec_hash: tracer.spec_hash(),
        tree_hash: tree.hash(),
        reports: plan.all_reports(),
        settings_hash: Some(tracer.settings_hash()),
    };
    let rows = std::mem::take(&mut detail.coverage_map);
    for (tracer, spec) in tracers.iter().zip(specs) {
        let coverage_map = rows.iter().filter(|row| row.spec == spec).cloned().collect();
        let own = TraceDetail { coverage_map, evidence: Some(evidence(tracer)), ..detail.clone() };
        let record =
            Record { version: VERSION, spec: spec.to_owned(), passed: own.passes(), detail: own };
        records::write_json(&state.path(&format!("evidence/{}.json", slug(spec))), &record)?;
    }
    detail.coverage_map = rows;
    detail.evidence = Some(evidence(&tracers[0]));
    Ok(())
}

/// Fails if a later specrev made the record.
pub(super) fn last(tracer: &Tracer) -> Result<Option<Record<TraceDetail>>, Failure> {
    let Some(state) = State::existing(tracer.root())? else { return Ok(None) };
    let file = format!("evidence/{}.json", slug(&tracer.target.path));
    version::read_json(&state.path(&file), VERSION)
}

/// Whether each spec's last run passed by these rules, and is of the work as it is now.
pub(crate) fn freshness(tracers: &[Tracer], rules: &GapRules) -> Result<Freshness, Failure> {
    let root = tracers[0].root();
    let (lock, base) = (Lockfile::read(root)?, rules.base_commit(root)?);
    let deltas = ArchivedDelta::all(root, &tree::paths(root, &[])?);
    let mut freshness = Freshness { problems: Vec::new(), recorded_at: None };
    // Specs that were traced together share all but their own hash.
    let mut judged: HashMap<(String, bool), Vec<String>> = HashMap::new();
    for tracer in tracers {
        let mut problems = vec!["no test run is on record for this spec".to_owned()];
        if let Some(Record { mut detail, .. }) = last(tracer)?
            && let Some(evidence) = detail.evidence.take()
        {
            let key = (evidence.started_at.clone(), tracer.has_spec_hash(&evidence.spec_hash));
            problems = match judged.get(&key) {
                Some(known) => known.clone(),
                None => evidence.tested().problems(tracer)?,
            };
            judged.insert(key, problems.clone());
            // The baseline is no part of the work tree's hash, so it is applied as it is now.
            let is_same_base = base.is_some() && base == detail.changed_since;
            for row in &mut detail.coverage_map {
                row.accepted.take_if(|why| *why == Acceptance::Baseline || !is_same_base);
            }
            if rules.baseline == BaselineUse::Apply {
                gaps::apply_baseline(
                    std::slice::from_ref(tracer),
                    &lock,
                    &deltas,
                    &mut detail.coverage_map,
                )?;
            }
            if !detail.passes() || detail.coverage_map.is_empty() {
                problems.push("the run on record did not pass".to_owned());
            }
            freshness.recorded_at = freshness.recorded_at.max(Some(evidence.finished_at));
        }
        let name = tracer.target.shown(&tracer.target.path);
        let named =
            |problem| if tracers.len() > 1 { format!("{name}: {problem}") } else { problem };
        freshness.problems.extend(problems.into_iter().map(named));
    }
    Ok(freshness)
}

impl Evidence {
    pub fn tested(&self) -> Tested {
        let Self { spec_hash, tree_hash, reports, command, settings_hash, .. } = self.clone();
        Tested { spec_hash, tree_hash, reports, command: Some(command), settings_hash }
    }
}

impl Tested {
    /// Every reason why a record of this no longer holds.
    pub fn problems(&self, tracer: &Tracer) -> Result<Vec<String>, Failure> {
        Ok(self.staleness(tracer)?.into_iter().chain(self.changed_settings(tracer)).collect())
    }

    /// Says whether the spec or the work tree has changed since.
    pub fn staleness(&self, tracer: &Tracer) -> Result<Option<String>, Failure> {
        let changed = if !tracer.has_spec_hash(&self.spec_hash) {
            "spec"
        } else if !tree::has_hash(tracer.root(), &self.reports, &self.tree_hash)? {
            "work tree"
        } else {
            return Ok(None);
        };
        Ok(Some(format!("the record is stale: the {changed} has changed since")))
    }

    fn changed_settings(&self, tracer: &Tracer) -> Option<String> {
        // With no command set and none obvious, the one on record is the only one that is known.
        if let (Some(then), Ok(Plan { command: now, .. })) = (&self.command, tracer.plan())
            && !outbound::is_same_but_for_secrets(then, &now)
        {
            return Some(format!("the record is of the test command `{then}`, not `{now}`"));
        }
        let message =
            "the record was made with other `families`, `assertions` or `trust-unread-tests`";
        (*self.settings_hash.as_ref()? != tracer.settings_hash()).then(|| message.to_owned())
    }
}
