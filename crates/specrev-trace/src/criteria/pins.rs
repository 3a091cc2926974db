//! What each claimed criterion said when its tests were accepted, kept in `specrev.lock`.

use std::collections::{BTreeMap, HashSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use specrev_core::{Finding, ItemKind, Severity, Spec};
use specrev_project::load::Target;
use specrev_project::store::lockfile::{Entry, Lockfile};
use specrev_project::{Failure, outbound};

use super::archive::{self, ArchivedDelta};
use super::{Criterion, address};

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
pub(crate) struct Pins {
    own: BTreeMap<String, Vec<Pin>>,
    /// Those of the changes that were archived into the spec.
    inherited: Vec<(String, Pin)>,
}

impl Pins {
    pub(crate) fn read(
        lock: &Lockfile,
        spec: &str,
        deltas: &[ArchivedDelta],
    ) -> Result<Self, Failure> {
        let mut inherited = Vec::new();
        for change in archive::paths_of(spec, deltas).skip(1) {
            for (id, pins) in lock.entries::<Pin>(change)? {
                inherited.extend(pins.into_iter().map(|pin| (id.clone(), pin)));
            }
        }
        Ok(Self { own: lock.entries(spec)?, inherited })
    }

    pub(crate) fn accept<'a>(
        lock: &Lockfile,
        target: &Target,
        claimed: impl Iterator<Item = &'a Criterion>,
    ) -> Result<Self, Failure> {
        let pin = |criterion: &Criterion| {
            let begins = outbound::mask(&criterion.text).chars().take(OPENING_CHARS).collect();
            (criterion.id.clone(), Pin { hash: criterion.hash.clone(), begins })
        };
        let pins: Vec<_> = claimed.map(pin).collect::<BTreeMap<_, _>>().into_iter().collect();
        if !pins.is_empty() || !Self::read(lock, &target.path, &[])?.is_empty() {
            Lockfile::update(&target.root, &target.path, |entries| entries.clone_from(&pins))?;
        }
        let own = pins.into_iter().map(|(id, pin)| (id, vec![pin])).collect();
        Ok(Self { own, inherited: Vec::new() })
    }

    /// The specs that have pins.
    pub(crate) fn specs(lock: &Lockfile) -> impl Iterator<Item = &str> {
        lock.specs::<Pin>()
    }

    pub(crate) fn drop_all(root: &Path, spec: &str) -> Result<(), Failure> {
        Lockfile::update::<Pin>(root, spec, Vec::clear)
    }

    /// Whether every pinned text is that of some criterion, as after a spec was moved.
    pub(crate) fn are_all_among(&self, hashes: &HashSet<&str>) -> bool {
        self.own.values().all(|pins| pins.iter().any(|pin| hashes.contains(&*pin.hash)))
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.own.is_empty()
    }

    /// How the text at this address began when it was accepted, if it has changed since.
    pub(crate) fn earlier_text(&self, criterion: &Criterion) -> Option<String> {
        let inherited =
            self.inherited.iter().filter(|(id, _)| *id == criterion.id).map(|(_, pin)| pin);
        let pins: Vec<&Pin> =
            self.own.get(&criterion.id).into_iter().flatten().chain(inherited).collect();
        let has_changed = pins.iter().all(|pin| pin.hash != criterion.hash);
        if has_changed { pins.first().map(|pin| pin.begins.clone()) } else { None }
    }

    /// A finding for each pinned criterion of which the spec has neither the address nor the words.
    pub(crate) fn deleted(&self, spec: &Spec, criteria: &[Criterion]) -> Vec<Finding> {
        let Some(document) = spec.documents().first().filter(|_| !self.is_empty()) else {
            return Vec::new();
        };
        // An item of an ID family is a criterion only in a run that names the family.
        let items = spec.items().iter().filter(|item| item.kind != ItemKind::Task);
        let ids = items.filter_map(|item| item.id.as_deref()).filter(|id| address::is_id(id));
        let addresses: HashSet<&str> =
            criteria.iter().map(|it| it.id.as_str()).chain(ids).collect();
        let hashes: HashSet<&str> = criteria.iter().map(|it| it.hash.as_str()).collect();
        let is_gone = |(id, pins): &(&String, &Vec<Pin>)| {
            !addresses.contains(id.as_str()) && pins.iter().all(|pin| !hashes.contains(&*pin.hash))
        };
        let finding = |(id, pins): (&String, &Vec<Pin>)| {
            let begins = pins.first().map_or("", |pin| &pin.begins);
            let message =
                format!("`{id}` (\"{begins}\") is pinned, and `{}` no longer has it", spec.path());
            let place = document.source().location(document.source().line_span(1));
            let help =
                "put it back, or run `specrev trace --accept` if it was meant to go".to_owned();
            Finding { help, ..Finding::new("deleted-criterion", Severity::High, place, message) }
        };
        self.own.iter().filter(is_gone).map(finding).collect()
    }
}
