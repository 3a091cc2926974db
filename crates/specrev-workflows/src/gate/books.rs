//! The verdicts, loop state, acquisition log and decision notes, in WannaBuild's layout.
//!
//! Every write keeps the keys that it does not know, and may be repeated without harm.

use std::fs;
use std::path::PathBuf;

use jiff::Timestamp;
use serde_json::{Value, json};
use specrev_core::path;
use specrev_project::load::Target;
use specrev_project::store::records;
use specrev_project::store::state::{self, State};
use specrev_project::{Failure, Status, files, outbound};
use specrev_run::prompt;
use specrev_trace::{Coverage, Row, evidence};

use super::{Attempt, Detail, Verdict, wannabuild};

pub(super) const LOOP_STATE: &str = "loop-state.json";
const ACQUISITION_LOG: &str = "outputs/acquisition-log.json";
const DECISIONS: &str = "decisions.md";

pub(super) struct Books {
    root: PathBuf,
    folder: String,
    is_wannabuild: bool,
}

impl Books {
    pub(super) fn of(target: &Target) -> Self {
        let is_wannabuild = wannabuild::is_project(target);
        let folder = if is_wannabuild { target.path.clone() } else { private_folder(target) };
        Self { root: target.root.clone(), folder, is_wannabuild }
    }

    pub(super) fn folder(&self) -> &str {
        &self.folder
    }

    pub(super) fn agent_prefix(&self) -> &'static str {
        if self.is_wannabuild { "wb-" } else { "" }
    }

    pub(super) fn text(&self, name: &str) -> Option<String> {
        files::read(&self.root, &path::join(&self.folder, name))
            .ok()
            .map(|source| source.text().to_owned())
    }

    /// Null if it is missing or not JSON.
    pub(super) fn read(&self, name: &str) -> Value {
        self.text(name).and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
    }

    pub(super) fn write(&self, name: &str, value: &Value) -> Result<(), Failure> {
        records::write_json(&self.place(name)?, value)
    }

    /// Moves a file that cannot be used out of the way, and returns its new name.
    pub(super) fn set_aside(&self, name: &str) -> Result<Option<String>, Failure> {
        let from = self.place(name)?;
        let mut names = (1..).map(|number| format!("{name}.broken-{number}"));
        let free = names.find(|name| !self.root.join(&self.folder).join(name).exists());
        let Some(free) = free.filter(|_| from.exists()) else { return Ok(None) };
        fs::rename(&from, self.place(&free)?)
            .map_err(|error| Failure::io("move", &from, &error))?;
        Ok(Some(free))
    }

    /// A cloned project could hold a link that leads the write elsewhere.
    fn place(&self, name: &str) -> Result<PathBuf, Failure> {
        State::open(&self.root)?;
        let file = path::join(&self.folder, name);
        match files::link_on_the_way(&self.root, &file) {
            Some(link) => Err(Failure::new(
                Status::PreconditionFailed,
                format!("`{link}` is a symlink"),
                "make it a plain folder",
            )),
            None => Ok(self.root.join(&file)),
        }
    }

    /// The name of each verdict file, after its iteration.
    pub(super) fn verdict_files(&self) -> Vec<(usize, String)> {
        let entries = fs::read_dir(self.root.join(&self.folder).join("review"))
            .into_iter()
            .flatten()
            .flatten();
        let numbered = |name: String| {
            let number =
                name.strip_suffix(".json")?.rsplit_once("-iter-")?.1.parse::<u32>().ok()?;
            Some((number as usize, format!("review/{name}")))
        };
        let mut files: Vec<_> =
            entries.filter_map(|entry| numbered(entry.file_name().into_string().ok()?)).collect();
        files.sort();
        files
    }

    /// Iterations are numbered on from this, so that no verdict is written over.
    pub(super) fn last_iteration(&self) -> usize {
        let state = self.read(LOOP_STATE);
        let rounds =
            state["iterations"].as_array().into_iter().flatten().map(|round| &round["iteration"]);
        let stated = rounds
            .chain([&state["current_iteration"]])
            .filter_map(|number| u32::try_from(number.as_u64()?).ok());
        stated
            .map(|number| number as usize)
            .chain(self.verdict_files().into_iter().map(|(number, _)| number))
            .max()
            .unwrap_or(0)
    }

    pub(super) fn record(
        &self,
        detail: &Detail,
        status: Status,
        max_rounds: usize,
    ) -> Result<(), Failure> {
        let mut state = self.loop_state();
        let iteration = detail.feedback.iteration;
        if !detail.verdicts.is_empty() {
            let mut verdicts = Vec::new();
            for verdict in &detail.verdicts {
                let stored = verdicts.push_mut(stored(verdict, detail));
                self.write(&format!("review/{}-iter-{iteration}.json", verdict.agent), stored)?;
            }
            let mut round = iteration_entry(iteration, verdicts);
            if let Some(reason) = &detail.override_reason {
                let failed: Vec<_> = detail
                    .verdicts
                    .iter()
                    .filter(|one| !one.passes())
                    .map(|one| &one.agent)
                    .collect();
                round["override"] = json!({"reason": reason, "reviewers": failed});
            }
            let mut rounds = state["iterations"].as_array().cloned().unwrap_or_default();
            rounds.retain(|earlier| earlier["iteration"] != iteration);
            rounds.push(round);
            state["iterations"] = rounds.into();
            state["current_iteration"] = iteration.into();
            state["max_iterations"] =
                (iteration - detail.pass_counts.len()).saturating_add(max_rounds).into();
            state["base_reviewer_count"] = detail.verdicts.len().into();
        }
        self.set_status(state, status)
    }

    pub(super) fn stop_for_user(&self, reason: &str) -> Result<(), Failure> {
        self.note(&format!("The review stopped for the user: {reason}"))?;
        self.set_status(self.loop_state(), Status::Blocked)
    }

    fn loop_state(&self) -> Value {
        Some(self.read(LOOP_STATE))
            .filter(Value::is_object)
            .unwrap_or_else(|| new_loop_state(Vec::new()))
    }

    fn set_status(&self, mut state: Value, status: Status) -> Result<(), Failure> {
        state["status"] =
            if status == Status::Failed { "in_progress".into() } else { json!(status) };
        self.write(LOOP_STATE, &state)?;
        if self.is_wannabuild { wannabuild::note_progress(self, status) } else { Ok(()) }
    }

    pub(super) fn log_attempt(&self, attempt: &Attempt) -> Result<(), Failure> {
        let mut log = self.read(ACQUISITION_LOG);
        if !log.is_object() && !log.is_array() {
            self.set_aside(ACQUISITION_LOG)?;
        }
        // WannaBuild's gate reads a bare list, or `attempts` in an object.
        let list = if log.is_object() { &mut log["attempts"] } else { &mut log };
        let mut entries = list.as_array().cloned().unwrap_or_default();
        if !entries.contains(&json!(attempt)) {
            entries.push(json!(attempt));
        }
        *list = entries.into();
        self.write(ACQUISITION_LOG, &log)
    }

    /// Appends a dated line to the decision notes.
    pub(super) fn note(&self, text: &str) -> Result<(), Failure> {
        let place = self.place(DECISIONS)?;
        let line = format!(
            "- {} (specrev): {}\n",
            Timestamp::now().strftime("%Y-%m-%d"),
            prompt::one_line(&outbound::mask(text))
        );
        if !place.exists() {
            return records::update(&place, None, &format!("# Decisions\n\n{line}"));
        }
        let notes = files::read(&self.root, &path::join(&self.folder, DECISIONS))?;
        let before = notes.text();
        if before.trim_end().ends_with(line.trim_end()) {
            return Ok(());
        }
        let gap = if before.is_empty() || before.ends_with(['\n', '\r']) { "" } else { "\n" };
        let after = format!(
            "{before}{}",
            notes.with_line_endings_at(before.len(), &format!("{gap}{line}"))
        );
        records::update(&place, Some(before), &after)
    }
}

/// The folder under `.specrev/` for a spec's gate.
pub(super) fn private_folder(target: &Target) -> String {
    format!("{}/gate/{}", state::FOLDER, evidence::slug(&target.path))
}

pub(super) fn now() -> String {
    format!("{:.0}", Timestamp::now())
}

pub(super) fn new_loop_state(iterations: Vec<Value>) -> Value {
    json!({
        "current_iteration": iterations.last().map_or(json!(0), |last| last["iteration"].clone()),
        "max_iterations": super::DEFAULT_ROUNDS,
        "base_reviewer_count": 6,
        "status": "in_progress",
        "iterations": iterations,
    })
}

pub(super) fn iteration_entry(iteration: usize, verdicts: Vec<Value>) -> Value {
    let (total, passes) =
        (verdicts.len(), verdicts.iter().filter(|verdict| verdict["status"] == "PASS").count());
    let by_agent: serde_json::Map<_, _> = verdicts
        .into_iter()
        .map(|verdict| (verdict["agent"].as_str().unwrap_or_default().to_owned(), verdict))
        .collect();
    json!({
        "iteration": iteration,
        "timestamp": now(),
        "routing_reason": "full_set",
        "active_reviewers": by_agent.keys().collect::<Vec<_>>(),
        "verdicts": by_agent,
        "pass_count": passes,
        "fail_count": total - passes,
    })
}

/// The tester's verdict carries the run's own counts and coverage.
fn stored(verdict: &Verdict, detail: &Detail) -> Value {
    let mut stored = json!(verdict);
    stored["iteration"] = detail.feedback.iteration.into();
    if verdict.agent.ends_with(super::reviewers::TESTER) {
        let entry = |row: &Row| {
            let mut entry = json!({"id": row.id, "criterion": row.criterion, "status": row.status});
            if let (Some(file), Some(name)) = (&row.test_file, &row.test_name) {
                (entry["test_file"], entry["test_name"]) = (json!(file), json!(name));
            }
            entry
        };
        let rows = &detail.trace.coverage_map;
        stored["hard_gate"] = true.into();
        stored["test_execution"] = json!(detail.trace.test_execution);
        stored["coverage_map"] = rows.iter().map(entry).collect();
        stored["missing_criteria"] = rows
            .iter()
            .filter(|row| row.status != Coverage::Covered)
            .map(|row| &*row.criterion)
            .collect();
        stored["evidence"] = json!({"commands_run": Vec::from_iter(detail.trace.evidence.iter().map(|run| &run.command))});
    }
    stored
}
