//! Before a review, WannaBuild's records are rebuilt where they can be, and must then be valid.

use serde_json::json;
use specrev_core::{Finding, Settings, path};
use specrev_project::load::Disk;
use specrev_project::store::records::RecordFolder;
use specrev_project::{Failure, Status};

use super::state::{STATE, unblock_histories};
use super::{ARTIFACTS, LOOP_STATE, WannaBuild};

impl WannaBuild<'_> {
    /// Rebuilds the records that can be rebuilt, and returns a sentence about each repair.
    pub(crate) fn repair(
        &self,
        rebuild_loop_state: impl FnOnce() -> Result<(), Failure>,
    ) -> Result<Vec<String>, Failure> {
        let mut repairs = Vec::new();
        let set_aside = |name| -> Result<String, Failure> {
            let new_name = set_aside_broken(&self.folder, name)?;
            Ok(new_name.map(|name| format!("; the old file is `{name}`")).unwrap_or_default())
        };
        let (mut state, old_file) = match self.state() {
            Some(state) => (state, String::new()),
            None => (json!({}), set_aside(STATE)?),
        };
        let filled = self.fill_in(&mut state);
        if !filled.is_empty() {
            repairs.push(format!("Filled in `{}` in `{STATE}`{old_file}", filled.join("`, `")));
        }
        if unblock_histories(&mut state) {
            repairs
                .push(format!("Changed `blocked` to `in_progress` in the histories of `{STATE}`"));
        }
        if !repairs.is_empty() {
            self.folder.write_json(STATE, &state)?;
        }

        let findings = self.invalid_records()?;
        let is_loop_state = |finding: &Finding| path::name(&finding.location.file) == LOOP_STATE;
        if !findings.is_empty() && findings.iter().all(is_loop_state) {
            let old_file = set_aside(LOOP_STATE)?;
            rebuild_loop_state()?;
            repairs.push(format!("Rebuilt `{LOOP_STATE}` from the verdict files{old_file}"));
        }
        Ok(repairs)
    }

    /// A finding for each thing that WannaBuild's validator would reject.
    pub(crate) fn invalid_records(&self) -> Result<Vec<Finding>, Failure> {
        let select = Some(vec!["invalid-artifact".to_owned()]);
        let settings = Settings { select, ..Settings::default() };
        let spec = self.target.parse(self.target.read()?, &settings)?;
        Ok(specrev_core::check(&spec, &Disk::new(&self.target.root), &settings))
    }

    /// Fails if there are `invalid_records`, or if a phase that was not skipped left no artifact.
    pub(crate) fn require_ready(&self, invalid_records: &[Finding]) -> Result<(), Failure> {
        if !invalid_records.is_empty() {
            let message = "WannaBuild's records have errors that cannot be rebuilt";
            let help = "correct them by hand (recommended), restore them from git, or delete a verdict or checkpoint that is beyond repair";
            return Err(Failure::new(Status::PreconditionFailed, message, help));
        }
        let skipped = self.config()["skip_phases"].as_array().cloned().unwrap_or_default();
        for name in ARTIFACTS {
            let file = format!("spec/{name}.md");
            if !skipped.contains(&json!(name)) && self.folder.read(&file).is_err() {
                let message =
                    format!("`{}/{file}` is missing", self.target.shown(&self.target.path));
                let help = format!(
                    "run WannaBuild's `{name}` phase (recommended), restore the file from git, or list the phase in `skip_phases`"
                );
                return Err(Failure::new(Status::PreconditionFailed, message, help));
            }
        }
        Ok(())
    }
}

/// Renames a record that cannot be used to `NAME.broken-N`. Returns that name, if it was there.
pub(crate) fn set_aside_broken(
    folder: &RecordFolder,
    name: &str,
) -> Result<Option<String>, Failure> {
    if !folder.has(name) {
        return Ok(None);
    }
    let mut names = (1..).map(|number| format!("{name}.broken-{number}"));
    let free = names.find(|name| !folder.has(name)).unwrap_or_default();
    folder.set_aside(name, &free)?;
    Ok(Some(free))
}
