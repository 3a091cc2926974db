//! What a revision leaves open in the files of its spec that it may not edit.

use specrev_core::{Finding, Location, path};
use specrev_project::load::Target;

use super::{ChosenOutcome, Ledger, Revise, Start};

/// A file that needs a revision of its own.
#[derive(Debug, Clone)]
pub struct OtherFile {
    pub file: String,
    /// The review that the run started from, if any of its findings quote the file.
    pub review: Option<String>,
    /// Those findings.
    pub ids: Vec<String>,
}

/// Whether one of the spec's files is left alone by this run, but can be revised by naming it.
pub(super) fn is_revised_apart(target: &Target, file: &str) -> bool {
    target.files.iter().any(|own| own == file)
        && !target.is_editable(file)
        && (target.dialect.has_loose_parts() || path::is_within(file, &target.path))
}

/// Each such file that an open finding quotes.
pub(super) fn open_in(revise: &Revise, ledger: &Ledger, findings: &[Finding]) -> Vec<OtherFile> {
    use ChosenOutcome::{Disputed, NotFixed, Skipped, Unplaced};
    let Revise { target, options } = revise;
    let other_file = |file: &String| {
        let is_there = |place: &Location| place.file == *file;
        let chosen = ledger.chosen.iter().filter(|entry| match entry.outcome {
            NotFixed | Disputed | Unplaced => entry.claim.places.iter().any(is_there),
            // Unless its change belongs there, it is the user who skipped it.
            Skipped => entry.claim.places.first().is_some_and(is_there),
            _ => false,
        });
        let ids: Vec<String> = chosen.map(|entry| entry.id.clone()).collect();
        let review = match &options.start {
            Start::Findings { run, .. } if !ids.is_empty() => Some(run.clone()),
            _ => None,
        };
        let is_quoted =
            !ids.is_empty() || findings.iter().flat_map(Finding::locations).any(is_there);
        is_quoted.then(|| OtherFile { file: file.clone(), review, ids })
    };
    target
        .files
        .iter()
        .filter(|file| is_revised_apart(target, file))
        .filter_map(other_file)
        .collect()
}
