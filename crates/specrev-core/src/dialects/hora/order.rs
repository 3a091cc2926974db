//! When each feature is built. Plan items need not name an ID, so some of this is inferred.

use foldhash::HashSet;

use super::features::{Feature, Version, cited_ids};
use super::files;
use super::ledger::ledger_entries;
use super::roles::{MILESTONE, Role};
use crate::lint::Milestone;
use crate::spec::{Project, Spec};
use crate::syntax::Document;
use crate::text::{self, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum BuildTime {
    /// Listed, or delivered by an earlier version.
    Already,
    /// By an item of the plan, which either cites the ID or only has similar words.
    At {
        step: usize,
        is_cited: bool,
    },
    Unknown,
}

pub(super) struct PlanStep {
    pub document: usize,
    pub span: Span,
    /// An index into [`BuildOrder::milestones`].
    pub milestone: usize,
    words: String,
}

pub(super) struct BuildOrder {
    /// Each one's heading: its document, span and words.
    pub milestones: Vec<(usize, Span, String)>,
    pub steps: Vec<PlanStep>,
    /// For each feature.
    pub when: Vec<BuildTime>,
    /// For each feature, its place in `_plan.md`.
    ledger: Vec<Option<usize>>,
    /// For each feature, the features that it names under `depends`.
    pub depends: Vec<Vec<usize>>,
    wholes: Vec<Option<usize>>,
}

impl BuildOrder {
    pub(super) fn of(spec: &Spec, project: &dyn Project) -> Self {
        let version = &*Version::of(spec);
        let (milestones, steps) = read_plan(version, spec.documents());
        let ledger = project.document(&files::record(spec.path(), "tasks", "_plan.md"));
        let ledger =
            ledger.map(|file| ledger_entries(&file, &["features", "機能"])).unwrap_or_default();
        let features = &version.features;
        let id = |section: usize| version.sections[section].id.as_ref();
        let depends = |section| {
            version.annotation(section, "depends").into_iter().flat_map(|list| list.list())
        };
        let place_in_ledger = |feature: &Feature| {
            ledger.iter().position(|entry| Some(&entry.id) == id(feature.section))
        };
        let needed = |feature: &Feature| {
            depends(feature.section).filter_map(|id| version.feature_with_id(id)).collect()
        };
        let mut order = Self {
            when: Vec::new(),
            ledger: features.iter().map(place_in_ledger).collect(),
            depends: features.iter().map(needed).collect(),
            wholes: features.iter().map(|feature| feature.whole).collect(),
            milestones,
            steps,
        };
        order.place(version, spec.documents());
        order
    }

    fn place(&mut self, version: &Version, documents: &[Document]) {
        let mut cited = vec![None; version.features.len()];
        for (position, step) in self.steps.iter().enumerate() {
            // "Fees (#fees), after #loans" builds one feature and only mentions the other.
            let own = step.words.split_once("(#").map_or(&*step.words, |(before, rest)| {
                &step.words[before.len()..before.len() + 2 + rest.find(')').unwrap_or(rest.len())]
            });
            for feature in cited_ids(own).filter_map(|(_, id)| version.feature_with_id(id)) {
                cited[feature].get_or_insert(position);
            }
        }
        let planned_in = version.with_role(Role::Plan).and_then(|plan| plan.body().version);
        let stems: Vec<Vec<String>> = self.steps.iter().map(|step| stems(&step.words)).collect();
        for (index, feature) in version.features.iter().enumerate() {
            let section = &version.sections[feature.section];
            let first_stated = section.statements[0].version;
            let step = cited[index].or(feature.whole.and_then(|whole| cited[whole]));
            let is_uncited = |&step: &usize| cited_ids(&self.steps[step].words).next().is_none();
            let like =
                || best_match(&section.body().heading(documents).title, &stems).filter(is_uncited);
            let is_old = first_stated < version.number;
            self.when.push(
                if feature.is_listed || is_old && (step.is_none() || planned_in < version.number) {
                    BuildTime::Already
                } else if let Some(step) = step {
                    BuildTime::At { step, is_cited: true }
                } else if planned_in < version.number {
                    BuildTime::Unknown
                } else {
                    like()
                        .map_or(BuildTime::Unknown, |step| BuildTime::At { step, is_cited: false })
                },
            );
        }
        // A feature file that the plan builds part by part is done with its last part.
        for whole in self.wholes.iter().flatten().copied().filter(|&whole| cited[whole].is_none()) {
            let parts = (0..self.when.len())
                .filter(|&part| self.wholes[part] == Some(whole))
                .map(|part| self.when[part]);
            let rank = |when: &BuildTime| match *when {
                BuildTime::Already => 0,
                BuildTime::At { step, .. } => step + 1,
                BuildTime::Unknown => usize::MAX,
            };
            self.when[whole] = parts.max_by_key(rank).unwrap_or(BuildTime::Unknown);
        }
    }

    /// `Some` if `other` is built after `feature`, with whether that is certain.
    pub(super) fn is_later(&self, other: usize, feature: usize) -> Option<bool> {
        if other == feature
            || self.wholes[feature] == Some(other)
            || self.wholes[other] == Some(feature)
        {
            return None;
        }
        match (self.when[feature], self.when[other], self.ledger[feature].zip(self.ledger[other])) {
            (BuildTime::Already, ..) | (_, BuildTime::Already, _) => None,
            (
                BuildTime::At { step, is_cited: true },
                BuildTime::At { step: then, is_cited: true },
                _,
            ) => (then > step).then_some(true),
            (BuildTime::At { step, .. }, BuildTime::At { step: then, .. }, ledger) => {
                (then > step).then(|| ledger.is_some_and(|(first, then)| then > first))
            }
            (.., Some((first, then))) => (then > first).then_some(true),
            _ => self.needs(other, feature).then_some(true),
        }
    }

    /// Whether a feature depends on another, directly or not.
    pub(super) fn needs(&self, feature: usize, other: usize) -> bool {
        let mut seen = HashSet::default();
        let mut pending = vec![feature];
        while let Some(next) = pending.pop() {
            for &needed in &self.depends[next] {
                if seen.insert(needed) {
                    pending.push(needed);
                }
            }
        }
        seen.contains(&other)
    }

    pub(super) fn is_unplaced(&self, feature: usize) -> bool {
        self.when[feature] == BuildTime::Unknown && self.ledger[feature].is_none()
    }

    /// For each milestone, how many of this version's own criteria can be checked at its end.
    pub(super) fn milestone_counts(&self, version: &Version) -> Vec<Milestone> {
        let only = self
            .steps
            .first()
            .map(|step| step.milestone)
            .filter(|&first| self.steps.iter().all(|step| step.milestone == first));
        let built_by = |id: &String| match self.when[version.feature_with_id(id)?] {
            BuildTime::Already => Some(0),
            BuildTime::At { step, .. } => Some(self.steps[step].milestone),
            BuildTime::Unknown => only,
        };
        let own = version
            .criteria
            .iter()
            .filter(|criterion| version.number.is_none() || criterion.version == version.number);
        let ready: Vec<Option<usize>> = own
            .map(|criterion| {
                criterion.spans.iter().map(built_by).collect::<Option<Vec<_>>>()?.into_iter().max()
            })
            .collect();
        let figure = |(index, (.., name)): (usize, &(usize, Span, String))| Milestone {
            name: name.clone(),
            checkable: ready
                .iter()
                .map(|ready| ready.map(|ready| usize::from(ready <= index)))
                .sum(),
            criteria: ready.len(),
        };
        self.milestones.iter().enumerate().map(figure).collect()
    }
}

fn read_plan(
    version: &Version,
    documents: &[Document],
) -> (Vec<(usize, Span, String)>, Vec<PlanStep>) {
    let mut milestones = Vec::new();
    let mut steps = Vec::new();
    let is_plan = |section: usize| {
        super::sections::outwards(&version.sections, section)
            .any(|above| version.sections[above].role == Some(Role::Plan))
    };
    for (_, body) in version.bodies().filter(|(section, _)| is_plan(*section)) {
        let file = &documents[body.document];
        let document = body.document;
        for heading in body.headings.iter().map(|&heading| &file.headings()[heading]) {
            let items = |blocks: Span| {
                blocks.filter(|&at| file.blocks[at].is_item() && file.blocks[at].parent.is_none())
            };
            let blocks = if heading.level > 2
                && text::has_any_word(&text::lower(&heading.title), MILESTONE)
            {
                heading.blocks.clone()
            } else if heading.level == 2 {
                // A plan without milestones is one list.
                heading.blocks.start..heading.blocks.start + 1 + file.body(heading).len()
            } else {
                continue;
            };
            if heading.level == 2
                && !items(blocks.clone()).any(|at| file.blocks[at].number().is_some())
            {
                continue;
            }
            let step = |at: usize| PlanStep {
                document,
                span: file.own_span(&file.blocks[at]),
                milestone: milestones.len(),
                words: file.text(&file.blocks[at]).to_owned(),
            };
            steps.extend(items(blocks).map(step));
            milestones.push((document, heading.span.clone(), heading.title.clone()));
        }
    }
    (milestones, steps)
}

/// The words that carry meaning, cut short so that their forms compare equal.
pub(super) fn stems(words: &str) -> Vec<String> {
    const LENGTH: usize = 5;
    let lower = text::lower(words);
    let telling = text::tokens(&lower).filter(|word| {
        word.len() > 2
            && word.contains(char::is_alphabetic)
            && !matches!(*word, "the" | "and" | "for" | "with")
    });
    text::sorted_set(telling.map(|word| text::stem(word).chars().take(LENGTH).collect()))
}

/// The one item that has most of a heading's words, and at least half of them.
fn best_match(title: &str, items: &[Vec<String>]) -> Option<usize> {
    let wanted = stems(title);
    let scores: Vec<usize> = items
        .iter()
        .map(|item| wanted.iter().filter(|stem| item.binary_search(stem).is_ok()).count())
        .collect();
    let best = scores.iter().copied().max().filter(|&best| best > 0 && best * 2 >= wanted.len())?;
    let first = scores.iter().position(|&score| score == best);
    if first == scores.iter().rposition(|&score| score == best) { first } else { None }
}
