//! Which artifacts are judged, and which come along as context.

use std::collections::{BTreeMap, HashSet};

use specrev_core::product_tree::Kind;
use specrev_core::{Finding, Source};

use super::{Artifact, CritiquedSpec};
use crate::critique::voice::Lang;

pub(crate) const ALL: &str = "all";

pub(crate) struct Scope<'a> {
    pub spec: &'a CritiquedSpec,
    pub id: String,
    pub targets: Vec<&'a Artifact>,
    pub context: Vec<&'a Artifact>,
}

impl<'a> Scope<'a> {
    /// `None` unless `typed` is `all` or an ID, in any case.
    pub(crate) fn of(spec: &'a CritiquedSpec, typed: &str) -> Option<Self> {
        let all = || spec.artifacts.iter();
        let (id, chosen): (&str, HashSet<&str>) = if typed.eq_ignore_ascii_case(ALL) {
            (ALL, all().map(|artifact| &*artifact.id).collect())
        } else {
            let top = spec
                .artifact(typed)
                .or_else(|| all().find(|artifact| artifact.id.eq_ignore_ascii_case(typed)))?;
            (&top.id, reachable(&top.id, |id| spec.children(id).map(|child| &*child.id).collect()))
        };
        let above = reachable(id, |id| spec.parents(id));
        let is_context = |artifact: &&Artifact| {
            !spec.is_tree
                || above.contains(&*artifact.id)
                || matches!(artifact.kind, Kind::Product | Kind::Vision | Kind::Brd)
        };
        // The BRD is judged through its goals, unless there is nothing else to judge.
        let is_target = |artifact: &&Artifact| {
            chosen.contains(&*artifact.id) && (artifact.kind != Kind::Brd || chosen.len() == 1)
        };
        let (targets, mut context): (Vec<_>, Vec<_>) = all().partition(is_target);
        context.retain(is_context);
        Some(Self { spec, id: id.to_owned(), targets, context })
    }

    /// The context, then the targets.
    pub(crate) fn shown(&self) -> impl Iterator<Item = &'a Artifact> {
        self.context.iter().chain(&self.targets).copied()
    }

    /// The artifact that a citation may name, with its file.
    pub(crate) fn citable(&self, id: &str) -> Option<(&'a Artifact, &'a Source)> {
        let artifact = self.shown().find(|artifact| artifact.id == id)?;
        Some((artifact, self.spec.source(artifact)?))
    }

    /// The findings of `check` that lie in the targets.
    pub(crate) fn check_findings(&self) -> Vec<&'a Finding> {
        let files: HashSet<&str> = self.targets.iter().map(|artifact| &*artifact.file).collect();
        let is_wanted = |finding: &&Finding| {
            self.id == ALL || finding.locations().any(|place| files.contains(&*place.file))
        };
        self.spec.structural.iter().filter(is_wanted).collect()
    }

    pub(crate) fn content_hashes(&self) -> BTreeMap<String, String> {
        self.targets.iter().map(|it| (it.id.clone(), it.hashes.content.clone())).collect()
    }

    /// The language of most of the targets.
    pub(crate) fn language(&self) -> Lang {
        let vietnamese = self.targets.iter().filter(|artifact| artifact.is_vietnamese()).count();
        if vietnamese * 2 > self.targets.len() { Lang::Vi } else { Lang::En }
    }

    /// The hash of each artifact that a lens is shown.
    pub(crate) fn text_hashes(&self) -> BTreeMap<String, String> {
        self.shown().map(|artifact| (artifact.id.clone(), artifact.hashes.text.clone())).collect()
    }
}

/// `start` and all that can be reached from it. Links may form a cycle.
pub(crate) fn reachable<'a>(
    start: &'a str,
    next: impl Fn(&str) -> Vec<&'a str>,
) -> HashSet<&'a str> {
    let (mut reached, mut pending) = (HashSet::new(), vec![start]);
    while let Some(id) = pending.pop() {
        if reached.insert(id) {
            pending.extend(next(id));
        }
    }
    reached
}
