//! Every address in the project, and which spec each belongs to.

use std::cell::RefCell;
use std::collections::HashMap;

use specrev_core::{Item, ItemKind, Spec, path};

use super::Specs;
use super::text::{self, Reference};
use crate::criteria::archive::ArchivedDelta;
use crate::criteria::{self, Criterion, address};

pub(super) struct AddressIndex<'a> {
    /// The traced specs come first.
    pub specs: Vec<&'a Spec>,
    /// Those of each traced spec.
    pub criteria: Vec<&'a [Criterion]>,
    deltas: &'a [ArchivedDelta],
    ids: HashMap<String, Vec<ItemRef>>,
    names: HashMap<String, Vec<ItemRef>>,
    /// What [`Self::specs_named`] has answered.
    qualifiers: RefCell<HashMap<String, Vec<usize>>>,
}

#[derive(Debug, Clone)]
pub(super) struct ItemRef {
    pub spec: usize,
    /// An index into that spec's items.
    pub item: usize,
    /// The criteria that a claim on it counts for: itself, or those that a property validates.
    pub criteria: Vec<usize>,
}

impl<'a> AddressIndex<'a> {
    pub(super) fn new(&Specs { ref traced, others, deltas }: &Specs<'a>) -> Self {
        let mut known = Self {
            specs: traced.iter().map(|&(spec, _)| spec).chain(others).collect(),
            criteria: traced.iter().map(|&(_, criteria)| criteria).collect(),
            deltas,
            ids: HashMap::new(),
            names: HashMap::new(),
            qualifiers: RefCell::default(),
        };
        for (at, (_, criteria)) in traced.iter().enumerate() {
            known.add_spec(at, criteria);
        }
        for (at, other) in (traced.len()..).zip(others) {
            known.add_spec(at, &criteria::of(other, &[]));
        }
        for (at, (spec, _)) in traced.iter().enumerate() {
            let items = spec.items().iter().enumerate();
            for (index, item) in items.filter(|(_, item)| item.kind == ItemKind::Property) {
                let validated = known.validated_by(at, index, item);
                let key = address::key(item.id.as_deref().unwrap_or_default());
                let mut entries = known.ids.get_mut(&key).into_iter().flatten();
                if let Some(entry) = entries.find(|entry| entry.spec == at && entry.item == index) {
                    entry.criteria = validated;
                }
            }
        }
        known
    }

    pub(super) fn is_traced(&self, spec: usize) -> bool {
        spec < self.criteria.len()
    }

    fn add_spec(&mut self, at: usize, criteria: &[Criterion]) {
        let spec = self.specs[at];
        let traced: HashMap<usize, usize> =
            criteria.iter().enumerate().map(|(n, c)| (c.item, n)).collect();
        // Kiro numbers its tasks as it does its criteria.
        let items = spec.items().iter().enumerate().filter(|(_, item)| item.kind != ItemKind::Task);
        for (index, item) in items {
            let criterion = traced.get(&index).copied();
            let entry =
                ItemRef { spec: at, item: index, criteria: criterion.into_iter().collect() };
            let own = item.id.as_deref().or(criterion.map(|n| criteria[n].id.as_str()));
            let Some(own) = own.filter(|id| criterion.is_some() || address::is_id(id)) else {
                continue;
            };
            let is_id = item.id.is_some() && address::is_id(own);
            let full = criteria::parent_id(spec, index).map(|parent| format!("{parent}/{own}"));
            for address in std::iter::once(own).chain(full.as_deref()) {
                let (table, key) = if is_id {
                    (&mut self.ids, address::key(address))
                } else {
                    (&mut self.names, address::name_key(address))
                };
                table.entry(key).or_default().push(entry.clone());
            }
        }
    }

    /// The criteria in the `Validates:` line that follows a property.
    fn validated_by(&self, own: usize, index: usize, property: &Item) -> Vec<usize> {
        let spec = self.specs[own];
        let document = &spec.documents()[property.document];
        let later =
            spec.items()[index + 1..].iter().filter(|next| next.document == property.document);
        let next_property =
            later.filter(|next| next.kind == ItemKind::Property).map(|next| next.span.start).next();
        let next_heading =
            document.headings().iter().map(|h| h.span.start).find(|&at| at > property.span.start);
        let whole = document.source().text();
        let end = next_property.into_iter().chain(next_heading).min().unwrap_or(whole.len());
        let references = text::in_comment(&whole[property.span.start..end], false, self).references;
        let earned = |reference: &Reference| {
            let entries = reference.entries.iter().filter(|entry| entry.spec == own);
            entries.flat_map(|entry| entry.criteria.clone()).collect::<Vec<_>>()
        };
        references.iter().flat_map(earned).collect()
    }

    pub(super) fn id(&self, key: &str) -> Option<&[ItemRef]> {
        self.ids.get(key).map(Vec::as_slice)
    }

    pub(super) fn name(&self, name: &str) -> Option<&[ItemRef]> {
        self.names.get(&address::name_key(name)).map(Vec::as_slice)
    }

    /// Whether two entries are one scenario, as a change and the spec that it amends both state it.
    pub(super) fn are_one_scenario(&self, first: &ItemRef, second: &ItemRef) -> bool {
        let parent = |entry: &ItemRef| criteria::parent_id(self.specs[entry.spec], entry.item);
        first.spec != second.spec
            && parent(first).is_some_and(|id| !address::is_id(id))
            && parent(first) == parent(second)
    }

    /// The specs that a qualifier may mean: by the end of their path, by a feature's number, or by
    /// a change that was archived into them.
    pub(super) fn specs_named(&self, qualifier: &str) -> Vec<usize> {
        let mut known = self.qualifiers.borrow_mut();
        known.entry(qualifier.to_owned()).or_insert_with(|| self.find_specs(qualifier)).clone()
    }

    fn find_specs(&self, qualifier: &str) -> Vec<usize> {
        let (wanted, deltas) = (key(qualifier), Vec::from_iter(self.deltas_named(qualifier)));
        let is_named = |spec: &Spec| {
            let whole = spec.path();
            let mut paths = vec![whole, whole.strip_suffix("/spec.md").unwrap_or(whole)];
            if qualifier.contains('/') {
                paths.extend(spec.documents().iter().map(|document| document.path()));
            }
            let numbered = path::name(whole)
                .split_once('-')
                .filter(|(n, _)| n.bytes().all(|b| b.is_ascii_digit()));
            paths.into_iter().flat_map(endings).any(|ending| key(ending) == wanted)
                || numbered.is_some_and(|(number, name)| number == wanted || key(name) == wanted)
        };
        let named = |is_it: &dyn Fn(&Spec) -> bool| -> Vec<usize> {
            (0..self.specs.len())
                .filter(|&at| !wanted.is_empty() && is_it(self.specs[at]))
                .collect()
        };
        let is_heir = |spec: &Spec| {
            deltas.iter().any(|it| it.spec == spec.path() || it.archived == spec.path())
        };
        // A change is often named after its capability, and that name stays the capability's.
        let live = named(&is_named);
        if live.is_empty() { named(&is_heir) } else { live }
    }

    fn deltas_named(&self, qualifier: &str) -> impl Iterator<Item = &'a ArchivedDelta> {
        let wanted = key(qualifier);
        self.deltas.iter().filter(move |delta| {
            endings(&delta.change)
                .chain(endings(&delta.archived))
                .any(|ending| key(ending) == wanted)
        })
    }

    /// Whether a scenario's requirement is one that the archived change of this name wrote.
    pub(super) fn came_from(&self, entry: &ItemRef, qualifier: &str) -> bool {
        let spec = self.specs[entry.spec];
        let Some(requirement) = criteria::parent_id(spec, entry.item) else { return false };
        let names_it =
            |line: &str| line.split_once(':').is_some_and(|(_, name)| name.trim() == requirement);
        let is_capability =
            endings(spec.path().trim_end_matches("/spec.md")).any(|it| key(it) == key(qualifier));
        !is_capability
            && self
                .deltas_named(qualifier)
                .any(|it| it.spec == spec.path() && it.text.lines().any(names_it))
    }

    /// The shortest qualifier that names this spec alone.
    pub(super) fn qualifier(&self, spec: usize) -> &'a str {
        let whole = self.specs[spec].path();
        let whole = whole.strip_suffix("/spec.md").unwrap_or(whole);
        endings(whole).find(|ending| self.specs_named(ending) == [spec]).unwrap_or(whole)
    }
}

fn key(path: &str) -> String {
    address::name_key(path.trim_end_matches(".md"))
}

/// `c`, `b/c` and `a/b/c` for `a/b/c`.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]).chain([path])
}
