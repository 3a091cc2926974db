//! What only a WannaBuild project has: hand-offs, a pipeline state and checkpoints.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specrev_core::{Finding, Project, Settings, path};
use specrev_project::load::{Disk, Target};
use specrev_project::{Failure, Report, Status, files};
use specrev_run::Run;

use super::books::{self, Books, LOOP_STATE};
use super::{Detail, Gate};
use crate::judge::parts::Piece;

const STATE: &str = "state.json";
const ARTIFACTS: [&str; 3] = ["requirements", "design", "tasks"];
/// Each list in the state, with the key that names an entry's step.
const HISTORIES: [(&str, &str); 2] =
    [("phase_history", "phase"), ("public_stage_history", "stage")];

/// What the implement phase hands to the review.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Handoff {
    phase: String,
    from: String,
    artifacts: BTreeMap<String, String>,
    /// The implementer's own account. It steers the reviewers' depth, and proves nothing.
    pub implementation: Value,
}

impl Handoff {
    pub(super) fn read(text: &str) -> Result<Self, Failure> {
        let invalid = |reason: String| {
            let help = "give `phase: \"review\"`, `from: \"implement\"`, `artifacts` and `implementation` as JSON; or leave out `--handoff`, which the gate can do without (recommended)";
            Failure::new(
                Status::PreconditionFailed,
                format!("the hand-off is not valid: {reason}"),
                help,
            )
        };
        let handoff: Self =
            serde_json::from_str(text).map_err(|error| invalid(error.to_string()))?;
        if (&*handoff.phase, &*handoff.from) != ("review", "implement") {
            return Err(invalid(format!("it goes from `{}` to `{}`", handoff.from, handoff.phase)));
        }
        match ARTIFACTS.iter().find(|name| {
            handoff.artifacts.get(**name).is_none_or(|file| !Path::new(file).is_file())
        }) {
            Some(name) => Err(invalid(format!("`artifacts.{name}` names no file"))),
            None => Ok(handoff),
        }
    }

    pub(super) fn requirements(&self) -> &Path {
        Path::new(self.artifacts.get("requirements").map_or("", String::as_str))
    }
}

pub(super) fn is_project(target: &Target) -> bool {
    target.dialect.name() == "wannabuild" && path::name(&target.path) == ".wannabuild"
}

pub(super) fn max_rounds(target: &Target) -> Option<usize> {
    Books::of(target).read("config.json")["max_review_iterations"].as_u64()?.try_into().ok()
}

/// Rebuilds the records that can be rebuilt, and stops at any other that is off its shape.
pub(super) fn validate(
    gate: &Gate,
    run: &mut Run<'_>,
    books: &Books,
    report: &mut Report<Detail>,
) -> Result<(), Failure> {
    let target = &gate.target;
    if !is_project(target) {
        return Ok(());
    }
    report.detail.repairs = run.effect("repairs", &(), |_| repair(target, books))?;
    run.step("inputs", || {
        report.findings = invalid_artifacts(target)?;
        let files = report.findings.iter().filter_map(|finding| files::read(&target.root, &finding.location.file).ok());
        report.sources = files.collect();
        let skipped = books.read("config.json")["skip_phases"].as_array().cloned().unwrap_or_default();
        let is_missing = |name: &&&str| !skipped.contains(&json!(name)) && books.text(&format!("spec/{name}.md")).is_none();
        let (message, help) = match ARTIFACTS.iter().find(is_missing) {
            _ if !report.findings.is_empty() => (
                "WannaBuild's records have errors that cannot be rebuilt".to_owned(),
                "correct them by hand (recommended), restore them from git, or delete a verdict or checkpoint that is beyond repair".to_owned(),
            ),
            Some(name) => (
                format!("`{}/spec/{name}.md` is missing", target.shown(&target.path)),
                format!("run WannaBuild's `{name}` phase (recommended), restore the file from git, or list the phase in `skip_phases`"),
            ),
            None => return Ok(()),
        };
        Err(Failure::new(Status::PreconditionFailed, message, help))
    })
}

fn invalid_artifacts(target: &Target) -> Result<Vec<Finding>, Failure> {
    let settings =
        Settings { select: Some(vec!["invalid-artifact".to_owned()]), ..Settings::default() };
    Ok(specrev_core::check(
        &target.parse(target.read()?, &settings)?,
        &Disk::new(&target.root),
        &settings,
    ))
}

fn repair(target: &Target, books: &Books) -> Result<Vec<String>, Failure> {
    let mut repairs = Vec::new();
    let kept = |aside: Option<String>| {
        aside.map(|name| format!("; the old file is `{name}`")).unwrap_or_default()
    };

    let mut state = books.read(STATE);
    let aside = if state.is_object() { None } else { books.set_aside(STATE)? };
    if !state.is_object() {
        state = json!({});
    }
    let defaults = json!({
        "project": target.root.file_name().map_or("project".into(), |name| name.to_string_lossy()),
        "current_phase": "review",
        "phase_status": "in_progress",
        "public_stage": "review",
        "workflow_status": "in_progress",
        "control_mode": "guided",
        "artifacts": artifacts(target),
        "started_at": books::now(),
        "updated_at": books::now(),
        "phase_history": [],
        "public_stage_history": [],
    });
    let missing: Vec<_> = defaults
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(key, _)| state[key].is_null())
        .collect();
    if !missing.is_empty() {
        missing.iter().for_each(|&(key, value)| state[key] = value.clone());
        books.write(STATE, &state)?;
        let keys: Vec<_> = missing.iter().map(|(key, _)| key.as_str()).collect();
        repairs.push(format!("Filled in `{}` in `{STATE}`{}", keys.join("`, `"), kept(aside)));
    }
    if unblock_histories(&mut state) {
        books.write(STATE, &state)?;
        repairs.push(format!("Changed `blocked` to `in_progress` in the histories of `{STATE}`"));
    }

    let findings = invalid_artifacts(target)?;
    let is_loop_state = |finding: &Finding| path::name(&finding.location.file) == LOOP_STATE;
    if !findings.is_empty() && findings.iter().all(is_loop_state) {
        let aside = books.set_aside(LOOP_STATE)?;
        let files = books.verdict_files();
        let entry = |files: &[(usize, String)]| {
            books::iteration_entry(
                files[0].0,
                files.iter().map(|(_, file)| books.read(file)).collect(),
            )
        };
        books.write(
            LOOP_STATE,
            &books::new_loop_state(files.chunk_by(|a, b| a.0 == b.0).map(entry).collect()),
        )?;
        repairs.push(format!("Rebuilt `{LOOP_STATE}` from the verdict files{}", kept(aside)));
    }
    repairs.iter().try_for_each(|repair| books.note(repair))?;
    Ok(repairs)
}

/// WannaBuild's validator takes no `blocked` in a history, where a gate may have left one for the
/// review. Returns whether there was any.
fn unblock_histories(state: &mut Value) -> bool {
    let mut was_blocked = false;
    for (key, field) in HISTORIES {
        for entry in state.get_mut(key).and_then(Value::as_array_mut).into_iter().flatten() {
            if entry[field] == "review" && entry["status"] == "blocked" {
                entry["status"] = "in_progress".into();
                was_blocked = true;
            }
        }
    }
    was_blocked
}

fn artifacts(target: &Target) -> BTreeMap<&'static str, String> {
    let files = ARTIFACTS.map(|name| (name, format!("{}/spec/{name}.md", target.path)));
    files.into_iter().filter(|(_, file)| target.files.contains(file)).collect()
}

/// Brings the pipeline's state up to date with the review's.
pub(super) fn note_progress(books: &Books, status: Status) -> Result<(), Failure> {
    let mut state = books.read(STATE);
    if !state.is_object() {
        return Ok(());
    }
    let progress = match status {
        Status::Approved => "complete",
        Status::Blocked => "blocked",
        _ => "in_progress",
    };
    unblock_histories(&mut state);
    let step = if status == Status::Approved { progress } else { "in_progress" };
    for (key, field) in HISTORIES {
        let is_new = |history: &&mut Vec<Value>| {
            history.last().is_none_or(|last| last[field] != "review" || last["status"] != step)
        };
        if let Some(history) = state.get_mut(key).and_then(Value::as_array_mut).filter(is_new) {
            history.push(json!({field: "review", "status": step, "timestamp": books::now()}));
        }
    }
    let workflow = if status == Status::Blocked { progress } else { "in_progress" };
    let updated_at = books::now();
    for (key, value) in [
        ("current_phase", "review"),
        ("public_stage", "review"),
        ("phase_status", progress),
        ("workflow_status", workflow),
        ("updated_at", &updated_at),
    ] {
        state[key] = value.into();
    }
    books.write(STATE, &state)
}

/// The checkpoints of the task that was worked on last.
pub(super) fn latest_checkpoints(target: &Target) -> Vec<Piece> {
    let folder = path::join(&target.path, "checkpoints");
    let numbered = |name: String| {
        let (task, step) = name.strip_prefix("task-")?.strip_suffix(".md")?.split_once("-step-")?;
        Some((task.parse::<u32>().ok()?, step.parse::<u32>().ok()?, path::join(&folder, &name)))
    };
    let mut all: Vec<_> =
        Disk::new(&target.root).list(&folder).into_iter().filter_map(numbered).collect();
    all.sort();
    let latest = all
        .iter()
        .filter(|(task, ..)| is_project(target) && all.last().is_some_and(|last| last.0 == *task));
    latest
        .filter_map(|(.., file)| {
            Some(Piece::new("checkpoint", file, files::read(&target.root, file).ok()?.text()))
        })
        .collect()
}

/// Adds the hand-off to the ship phase to an approved review.
pub(super) fn hand_over(target: &Target, detail: &mut Detail) {
    let iteration = detail.feedback.iteration;
    let artifacts = if is_project(target) {
        json!(artifacts(target))
    } else {
        json!({"requirements": target.path})
    };
    let all_passed = detail.verdicts.iter().all(super::Verdict::passes);
    detail.handoff = Some(json!({
        "phase": "ship",
        "from": "review",
        "artifacts": artifacts,
        "review": {"iterations": iteration, "final_verdict": "APPROVED", "all_active_reviewers_passed": all_passed},
    }));
    detail.still_needed = is_project(target).then(|| {
        format!(
            "WannaBuild's own gate also needs a test run signed by its runtime, recorded as `{}/review/wb-integration-tester-iter-{iteration}.evidence.json`",
            target.shown(&target.path)
        )
    });
}
