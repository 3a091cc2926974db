//! Every address in the project, and which spec each belongs to.

use std::collections::HashMap;

use specrev_core::{Item, ItemKind, Spec, path};

use super::text::{self, Reference};
use crate::criteria::{self, Criterion, address};

/// The spec being traced, among [`AddressIndex::specs`].
pub(super) const OWN: usize = 0;

pub(super) struct AddressIndex<'a> {
    pub specs: Vec<&'a Spec>,
    ids: HashMap<String, Vec<ItemRef>>,
    names: HashMap<String, Vec<ItemRef>>,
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
    pub(super) fn new(spec: &'a Spec, criteria: &[Criterion], others: &'a [Spec]) -> Self {
        let specs: Vec<_> = std::iter::once(spec).chain(others).collect();
        let mut known = Self { specs, ids: HashMap::new(), names: HashMap::new() };
        known.add_spec(OWN, criteria);
        for (at, other) in others.iter().enumerate() {
            known.add_spec(at + 1, &criteria::of(other, &[]));
        }
        let items = spec.items().iter().enumerate();
        for (index, item) in items.filter(|(_, item)| item.kind == ItemKind::Property) {
            let validated = known.validated_by(index, item);
            let key = address::key(item.id.as_deref().unwrap_or_default());
            let mut entries = known.ids.get_mut(&key).into_iter().flatten();
            if let Some(entry) = entries.find(|entry| entry.spec == OWN && entry.item == index) {
                entry.criteria = validated;
            }
        }
        known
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
    fn validated_by(&self, index: usize, property: &Item) -> Vec<usize> {
        let spec = self.specs[OWN];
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
            let own = reference.entries.iter().filter(|entry| entry.spec == OWN);
            own.flat_map(|entry| entry.criteria.clone()).collect::<Vec<_>>()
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

    /// The specs that a qualifier may mean: by the end of their path, or by a feature's number.
    pub(super) fn specs_named(&self, qualifier: &str) -> Vec<usize> {
        let key = |text: &str| address::name_key(text.trim_end_matches(".md"));
        let wanted = key(qualifier);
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
        (0..self.specs.len()).filter(|&at| !wanted.is_empty() && is_named(self.specs[at])).collect()
    }

    /// The shortest qualifier that names the traced spec alone.
    pub(super) fn own_qualifier(&self) -> &'a str {
        let whole = self.specs[OWN].path();
        let whole = whole.strip_suffix("/spec.md").unwrap_or(whole);
        endings(whole).find(|ending| self.specs_named(ending) == [OWN]).unwrap_or(whole)
    }
}

/// `c`, `b/c` and `a/b/c` for `a/b/c`.
fn endings(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[at + 1..]).chain([path])
}
