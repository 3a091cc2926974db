//! The hand-offs between WannaBuild's phases: from implement to review, and from review to ship.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specrev_project::load::Target;
use specrev_project::{Failure, Status};

use super::{ARTIFACTS, WannaBuild};

/// What the implement phase hands to the review. Journals store it.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Handoff {
    phase: String,
    from: String,
    artifacts: BTreeMap<String, String>,
    /// The implementer's own account. It steers the reviewers' depth, and proves nothing.
    pub implementation: Value,
}

impl Handoff {
    pub(crate) fn read(text: &str) -> Result<Self, Failure> {
        let invalid = |reason: String| {
            let help = "give `phase: \"review\"`, `from: \"implement\"`, `artifacts` and `implementation` as JSON; or leave out `--handoff`, which the gate can do without (recommended)";
            let message = format!("the hand-off is not valid: {reason}");
            Failure::new(Status::PreconditionFailed, message, help)
        };
        let handoff: Self =
            serde_json::from_str(text).map_err(|error| invalid(error.to_string()))?;
        if handoff.phase != "review" || handoff.from != "implement" {
            return Err(invalid(format!("it goes from `{}` to `{}`", handoff.from, handoff.phase)));
        }
        let has_file =
            |name| handoff.artifacts.get(name).is_some_and(|file| Path::new(file).is_file());
        match ARTIFACTS.into_iter().find(|&name| !has_file(name)) {
            Some(name) => Err(invalid(format!("`artifacts.{name}` names no file"))),
            None => Ok(handoff),
        }
    }

    pub(crate) fn requirements(&self) -> &Path {
        Path::new(self.artifacts.get("requirements").map_or("", String::as_str))
    }
}

/// What an approved review hands to the ship phase. A spec of any dialect gets one.
pub(crate) fn to_ship(target: &Target, iteration: usize, all_passed: bool) -> Value {
    let artifacts = match WannaBuild::of(target) {
        Some(project) => project.artifacts(),
        None => [("requirements", target.path.clone())].into(),
    };
    let review = json!({"iterations": iteration, "final_verdict": "APPROVED", "all_active_reviewers_passed": all_passed});
    json!({"phase": "ship", "from": "review", "artifacts": artifacts, "review": review})
}

impl WannaBuild<'_> {
    /// What WannaBuild needs before it ships, beside the approval of this iteration.
    pub(crate) fn still_needed(&self, iteration: usize) -> String {
        format!(
            "WannaBuild's own gate also needs a test run signed by its runtime, recorded as `{}/review/wb-integration-tester-iter-{iteration}.evidence.json`",
            self.target.shown(&self.target.path)
        )
    }
}
