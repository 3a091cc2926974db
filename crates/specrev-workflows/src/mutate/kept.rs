//! The mutants of earlier runs, under `.specrev/mutants/`. They serve while their code stands.

use std::collections::BTreeMap;
use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_project::Failure;
use specrev_project::store::state::State;
use specrev_project::store::{records, version};
use specrev_trace::evidence::slug;
use specrev_trace::mutation::Mutant;

const VERSION: u64 = 1;

/// What the mutator gave for one criterion. Journals store it too.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Proposal {
    pub mutants: Vec<Mutant>,
    /// Why each of its other edits could not be made.
    pub refused: Vec<String>,
    /// Of all the code. A proposal that has no mutants holds only while that stays the same.
    pub code_hash: String,
}

/// One spec's proposals, by the hash of their criterion.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Kept {
    version: u64,
    criteria: BTreeMap<String, Proposal>,
}

impl Kept {
    pub(super) fn read(root: &Path, spec: &str) -> Result<Self, Failure> {
        let Some(state) = State::existing(root)? else { return Ok(Self::default()) };
        Ok(version::read_json(&state.path(&file_of(spec)), VERSION)?.unwrap_or_default())
    }

    pub(super) fn is_empty(&self) -> bool {
        self.criteria.is_empty()
    }

    /// The proposal for a criterion, if the code that it was made for has not changed.
    pub(super) fn standing(
        &self,
        root: &Path,
        criterion: &str,
        code_hash: &str,
    ) -> Option<Proposal> {
        let proposal = self.criteria.get(criterion)?;
        let stands = match &proposal.mutants[..] {
            [] => proposal.code_hash == code_hash,
            mutants => mutants.iter().all(|mutant| mutant.still_applies(root)),
        };
        stands.then(|| proposal.clone())
    }

    pub(super) fn add<'a>(
        root: &Path,
        spec: &str,
        proposals: impl Iterator<Item = (&'a str, &'a Proposal)>,
    ) -> Result<(), Failure> {
        let mut kept = Self { version: VERSION, ..Self::read(root, spec)? };
        kept.criteria.extend(proposals.map(|(hash, proposal)| (hash.to_owned(), proposal.clone())));
        records::write_json(&State::open(root)?.path(&file_of(spec)), &kept)
    }
}

fn file_of(spec: &str) -> String {
    format!("mutants/{}.json", slug(spec))
}
