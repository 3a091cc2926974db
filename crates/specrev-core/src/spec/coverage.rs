//! Which tasks cite which requirements, stories and criteria.

use std::collections::{BTreeMap, BTreeSet};

use super::{ItemKind, Spec};

/// Both are indexes into [`Spec::items`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Covered {
    pub item: usize,
    pub tasks: Vec<usize>,
}

impl Spec {
    /// Every item of each family that the tasks cite at all, with the tasks that cite it. Citing a
    /// requirement cites its criteria, and citing a criterion counts for its requirement.
    pub fn coverage(&self) -> Vec<Covered> {
        let items = self.items();
        let direct = self.citations();
        let group = |index: usize| Some((items[index].key.as_ref()?.family(), items[index].kind));
        let cited: BTreeSet<_> = direct.keys().filter_map(|&index| group(index)).collect();
        let mut from_below: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
        for (&index, tasks) in &direct {
            if let Some(parent) = items[index].parent {
                from_below.entry(parent).or_default().extend(tasks);
            }
        }
        let is_listed = |&index: &usize| {
            let is_obligation = matches!(
                items[index].kind,
                ItemKind::Requirement | ItemKind::Criterion | ItemKind::Story
            );
            let is_first =
                items[index].key.as_ref().is_some_and(|key| self.find(key) == Some(index));
            is_obligation && is_first && group(index).is_some_and(|group| cited.contains(&group))
        };
        let covered = |index: usize| {
            let from_above = items[index]
                .parent
                .filter(|&parent| group(parent).map(|g| g.0) == group(index).map(|g| g.0));
            let sets = [
                direct.get(&index),
                from_below.get(&index),
                from_above.and_then(|parent| direct.get(&parent)),
            ];
            let tasks: BTreeSet<usize> = sets.into_iter().flatten().flatten().copied().collect();
            Covered { item: index, tasks: tasks.into_iter().collect() }
        };
        (0..items.len()).filter(is_listed).map(covered).collect()
    }

    /// For each item that is no task, the tasks that cite it: in their own text, or in the heading
    /// or opening words of their section.
    fn citations(&self) -> BTreeMap<usize, BTreeSet<usize>> {
        let items = self.items();
        let tasks: Vec<usize> = self.of_kind(ItemKind::Task).map(|(index, _)| index).collect();
        let mut citations: BTreeMap<usize, BTreeSet<usize>> = BTreeMap::new();
        for mention in self.mentions() {
            let Some(target) =
                mention.target.filter(|&target| items[target].kind != ItemKind::Task)
            else {
                continue;
            };
            let mut owners = std::iter::successors(mention.owner, |&owner| items[owner].parent);
            if let Some(task) = owners.find(|&owner| items[owner].kind == ItemKind::Task) {
                citations.entry(target).or_default().insert(task);
            } else if let Some(heading) = self.documents()[mention.document]
                .section_at(mention.span.start)
                .filter(|h| h.level > 1)
            {
                let before = |at: usize| {
                    tasks.partition_point(|&task| {
                        (items[task].document, items[task].span.start) < (mention.document, at)
                    })
                };
                let first = before(heading.section.start);
                let end = before(heading.section.end);
                if first < end && before(mention.span.start) == first {
                    citations.entry(target).or_default().extend(&tasks[first..end]);
                }
            }
        }
        citations
    }
}
