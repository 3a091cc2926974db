//! Every address in the project, and which spec each belongs to.

use std::collections::HashMap;

use specrev_core::{Item, ItemKind, Spec, path};

use super::text::{self, Reference};
use crate::address;
use crate::criteria::{self, Criterion};

/// The spec being traced, among [`Book::specs`].
pub(super) const OWN: usize = 0;

pub(super) struct Book<'a> {
    pub specs: Vec<&'a Spec>,
    ids: HashMap<String, Vec<Entry>>,
    names: HashMap<String, Vec<Entry>>,
}

#[derive(Debug, Clone)]
pub(super) struct Entry {
    pub spec: usize,
    /// An index into that spec's items.
    pub item: usize,
    /// What a claim on it earns: itself, or the criteria that a property validates.
    pub criteria: Vec<usize>,
}

impl<'a> Book<'a> {
    pub(super) fn new(spec: &'a Spec, criteria: &[Criterion], others: &'a [Spec]) -> Self {
        let specs: Vec<_> = std::iter::once(spec).chain(others).collect();
        let mut book = Self { specs, ids: HashMap::new(), names: HashMap::new() };
        book.add_spec(OWN, criteria);
        for (at, other) in others.iter().enumerate() {
            book.add_spec(at + 1, &criteria::of(other, &[]));
        }
        for (index, item) in
            spec.items().iter().enumerate().filter(|(_, i)| i.kind == ItemKind::Property)
        {
            let validated = book.validated_by(index, item);
            let entries = book.ids.get_mut(&address::key(item.id.as_deref().unwrap_or_default()));
            if let Some(entry) =
                entries.into_iter().flatten().find(|e| (e.spec, e.item) == (OWN, index))
            {
                entry.criteria = validated;
            }
        }
        book
    }

    fn add_spec(&mut self, at: usize, criteria: &[Criterion]) {
        let spec = self.specs[at];
        let traced: HashMap<usize, usize> =
            criteria.iter().enumerate().map(|(n, c)| (c.item, n)).collect();
        // Kiro numbers its tasks as it does its criteria.
        let items = spec.items().iter().enumerate().filter(|(_, item)| item.kind != ItemKind::Task);
        for (index, item) in items {
            let criterion = traced.get(&index).copied();
            let entry = Entry { spec: at, item: index, criteria: criterion.into_iter().collect() };
            let own = item.id.as_deref().or(criterion.map(|n| criteria[n].id.as_str()));
            let Some(own) = own.filter(|id| criterion.is_some() || address::is_id(id)) else {
                continue;
            };
            let is_id = item.id.is_some() && address::is_id(own);
            let full = criteria::parent_id(spec, index).map(|parent| format!("{parent}/{own}"));
            for address in std::iter::once(own).chain(full.as_deref()) {
                let (table, key) = match is_id {
                    true => (&mut self.ids, address::key(address)),
                    false => (&mut self.names, address::name_key(address)),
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

    pub(super) fn id(&self, key: &str) -> Option<&[Entry]> {
        self.ids.get(key).map(Vec::as_slice)
    }

    pub(super) fn name(&self, name: &str) -> Option<&[Entry]> {
        self.names.get(&address::name_key(name)).map(Vec::as_slice)
    }

    /// Whether two entries are one scenario, as a change and the spec that it amends both state it.
    pub(super) fn are_one_scenario(&self, first: &Entry, second: &Entry) -> bool {
        let parent = |entry: &Entry| criteria::parent_id(self.specs[entry.spec], entry.item);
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
            let files = spec
                .documents()
                .iter()
                .map(|document| document.path())
                .filter(|_| qualifier.contains('/'));
            let paths =
                [whole, whole.strip_suffix("/spec.md").unwrap_or(whole)].into_iter().chain(files);
            let mut endings = paths.flat_map(|whole| {
                std::iter::once(whole)
                    .chain(whole.match_indices('/').map(|(at, _)| &whole[at + 1..]))
            });
            let numbered = path::name(whole)
                .split_once('-')
                .filter(|(n, _)| n.bytes().all(|b| b.is_ascii_digit()));
            endings.any(|ending| key(ending) == wanted)
                || numbered.is_some_and(|(number, name)| number == wanted || key(name) == wanted)
        };
        (0..self.specs.len()).filter(|&at| !wanted.is_empty() && is_named(self.specs[at])).collect()
    }

    /// The shortest qualifier that names the traced spec alone.
    pub(super) fn own_qualifier(&self) -> &'a str {
        let whole = self.specs[OWN].path();
        let whole = whole.strip_suffix("/spec.md").unwrap_or(whole);
        let mut endings = whole.rmatch_indices('/').map(|(at, _)| &whole[at + 1..]);
        endings.find(|ending| self.specs_named(ending) == [OWN]).unwrap_or(whole)
    }
}
