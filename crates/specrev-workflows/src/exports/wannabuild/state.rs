//! `state.json`, which says where WannaBuild's pipeline stands. Other keys in it are left alone.

use serde_json::{Value, json};
use specrev_project::{Failure, Status};

use super::{WannaBuild, now};

pub(super) const STATE: &str = "state.json";
/// Each list in the state, with the key that names an entry's step.
const HISTORIES: [(&str, &str); 2] =
    [("phase_history", "phase"), ("public_stage_history", "stage")];

impl WannaBuild<'_> {
    pub(super) fn state(&self) -> Option<Value> {
        self.folder.read_json(STATE).filter(Value::is_object)
    }

    /// Brings the pipeline's state up to date with the status of the review.
    pub(crate) fn record_status(&self, status: Status) -> Result<(), Failure> {
        let Some(mut state) = self.state() else { return Ok(()) };
        let (phase_status, workflow_status, history_status) = match status {
            Status::Approved => ("complete", "in_progress", "complete"),
            Status::Blocked => ("blocked", "blocked", "in_progress"),
            _ => ("in_progress", "in_progress", "in_progress"),
        };
        unblock_histories(&mut state);
        for (key, field) in HISTORIES {
            let is_current =
                |last: &Value| last[field] == "review" && last["status"] == history_status;
            if let Some(Value::Array(history)) = state.get_mut(key)
                && !history.last().is_some_and(is_current)
            {
                history
                    .push(json!({field: "review", "status": history_status, "timestamp": now()}));
            }
        }
        state["current_phase"] = "review".into();
        state["public_stage"] = "review".into();
        state["phase_status"] = phase_status.into();
        state["workflow_status"] = workflow_status.into();
        state["updated_at"] = now().into();
        self.folder.write_json(STATE, &state)
    }

    /// Gives `state` each required key that it lacks, and returns those keys.
    pub(super) fn fill_in(&self, state: &mut Value) -> Vec<&'static str> {
        let name =
            self.target.root.file_name().map_or("project".into(), |name| name.to_string_lossy());
        let mut defaults = vec![
            ("project", json!(name)),
            ("current_phase", json!("review")),
            ("phase_status", json!("in_progress")),
            ("public_stage", json!("review")),
            ("workflow_status", json!("in_progress")),
            ("control_mode", json!("guided")),
            ("artifacts", json!(self.artifacts())),
            ("started_at", json!(now())),
            ("updated_at", json!(now())),
            ("phase_history", json!([])),
            ("public_stage_history", json!([])),
        ];
        defaults.retain(|(key, _)| state[key].is_null());
        for (key, value) in &defaults {
            state[key] = value.clone();
        }
        defaults.into_iter().map(|(key, _)| key).collect()
    }
}

/// WannaBuild's validator rejects `blocked` in a history, so the review's entries are changed to
/// `in_progress`. Returns whether any was changed.
pub(super) fn unblock_histories(state: &mut Value) -> bool {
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
