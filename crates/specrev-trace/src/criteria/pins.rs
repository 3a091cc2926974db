//! What each claimed criterion said when its tests were accepted, kept in `specrev.lock`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use specrev_project::load::Target;
use specrev_project::store::lockfile::{Entry, Lockfile};
use specrev_project::{Failure, outbound};

use super::Criterion;

const OPENING_CHARS: usize = 60;

#[derive(Debug, Clone, Serialize, Deserialize)]
struct Pin {
    hash: String,
    /// For whoever reads the file, or the report once the text has changed.
    begins: String,
}

impl Entry for Pin {
    const KIND: &'static str = "claim";
}

/// Pins are kept by address, so that a renamed test keeps its pin. A merge may leave one from each
/// side.
pub(crate) struct Pins(BTreeMap<String, Vec<Pin>>);

impl Pins {
    pub(crate) fn read(target: &Target) -> Result<Self, Failure> {
        Ok(Self(Lockfile::read(&target.root)?.entries(&target.path)?))
    }

    pub(crate) fn accept<'a>(
        target: &Target,
        claimed: impl Iterator<Item = &'a Criterion>,
    ) -> Result<Self, Failure> {
        let pin = |criterion: &Criterion| {
            let begins = outbound::mask(&criterion.text).chars().take(OPENING_CHARS).collect();
            (criterion.id.clone(), Pin { hash: criterion.hash.clone(), begins })
        };
        let pins: Vec<_> = claimed.map(pin).collect::<BTreeMap<_, _>>().into_iter().collect();
        Lockfile::update(&target.root, &target.path, |entries| entries.clone_from(&pins))?;
        Ok(Self(pins.into_iter().map(|(id, pin)| (id, vec![pin])).collect()))
    }

    /// How the text at this address began when it was accepted, if it has changed since.
    pub(crate) fn earlier_text(&self, criterion: &Criterion) -> Option<String> {
        let pins = self.0.get(&criterion.id)?;
        let has_changed = pins.iter().all(|pin| pin.hash != criterion.hash);
        if has_changed { pins.first().map(|pin| pin.begins.clone()) } else { None }
    }
}
