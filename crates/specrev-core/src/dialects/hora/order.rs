//! When each feature is built. Plan items need not name an ID, so some of this is inferred.

use foldhash::HashSet;

use super::features::{Version, cited_ids};
use super::files;
use super::roles::{MILESTONE, Role};
use super::tables::{Names, has_name};
use crate::lint::Milestone;
use crate::spec::{Project, Spec};
use crate::syntax::Document;
use crate::text::{self, Span};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum When {
    /// Listed, or delivered by an earlier version.
    Already,
    /// An item of the plan, which cites the ID or only has like words.
    At {
        step: usize,
        is_cited: bool,
    },
    Unknown,
}

pub(super) struct Step {
    pub document: usize,
    pub span: Span,
    /// An index into [`Order::milestones`].
    pub milestone: usize,
    words: String,
}

pub(super) struct Order {
    /// Each one's heading: its document, span and words.
    pub milestones: Vec<(usize, Span, String)>,
    pub steps: Vec<Step>,
    /// For each feature.
    pub when: Vec<When>,
    /// For each feature, its place in `_plan.md`.
    ledger: Vec<Option<usize>>,
    /// For each feature, the features that it names under `depends`.
    pub depends: Vec<Vec<usize>>,
    wholes: Vec<Option<usize>>,
}

impl Order {
    pub(super) fn of(spec: &Spec, project: &dyn Project) -> Self {
        let version = &*Version::of(spec);
        let (milestones, steps) = read_plan(version, spec.documents());
        let ledger = project.document(&files::record(spec.path(), "tasks", "_plan.md"));
        let ledger =
            ledger.map(|file| ledger_entries(&file, &["features", "機能"])).unwrap_or_default();
        let (features, id) =
            (&version.features, |section: usize| version.sections[section].id.as_ref());
        let depends = |section| {
            version.annotation(section, "depends").into_iter().flat_map(|list| list.list())
        };
        let mut order = Self {
            when: Vec::new(),
            ledger: features
                .iter()
                .map(|feature| {
                    ledger.iter().position(|entry| Some(&entry.id) == id(feature.section))
                })
                .collect(),
            depends: features
                .iter()
                .map(|feature| {
                    depends(feature.section).filter_map(|id| version.feature_with_id(id)).collect()
                })
                .collect(),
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
            let (first_stated, step) = (
                section.statements[0].version,
                cited[index].or(feature.whole.and_then(|whole| cited[whole])),
            );
            let is_uncited = |&step: &usize| cited_ids(&self.steps[step].words).next().is_none();
            let like =
                || best_match(&section.body().heading(documents).title, &stems).filter(is_uncited);
            let is_old = first_stated < version.number;
            self.when.push(match step {
                _ if feature.is_listed
                    || is_old && (step.is_none() || planned_in < version.number) =>
                {
                    When::Already
                }
                Some(step) => When::At { step, is_cited: true },
                None if planned_in < version.number => When::Unknown,
                None => like().map_or(When::Unknown, |step| When::At { step, is_cited: false }),
            });
        }
        // A feature file that the plan builds part by part is done with its last part.
        for whole in self.wholes.iter().flatten().copied().filter(|&whole| cited[whole].is_none()) {
            let parts = (0..self.when.len())
                .filter(|&part| self.wholes[part] == Some(whole))
                .map(|part| self.when[part]);
            let rank = |when: &When| match *when {
                When::Already => 0,
                When::At { step, .. } => step + 1,
                When::Unknown => usize::MAX,
            };
            self.when[whole] = parts.max_by_key(rank).unwrap_or(When::Unknown);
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
            (When::Already, ..) | (_, When::Already, _) => None,
            (When::At { step, is_cited: true }, When::At { step: then, is_cited: true }, _) => {
                (then > step).then_some(true)
            }
            (When::At { step, .. }, When::At { step: then, .. }, ledger) => {
                (then > step).then(|| ledger.is_some_and(|(first, then)| then > first))
            }
            (.., Some((first, then))) => (then > first).then_some(true),
            _ => self.needs(other, feature).then_some(true),
        }
    }

    /// Whether a feature depends on another, directly or not.
    pub(super) fn needs(&self, feature: usize, other: usize) -> bool {
        let (mut seen, mut pending) = (HashSet::default(), vec![feature]);
        while let Some(next) = pending.pop() {
            pending.extend(self.depends[next].iter().filter(|&&needed| seen.insert(needed)));
        }
        seen.contains(&other)
    }

    pub(super) fn is_unplaced(&self, feature: usize) -> bool {
        self.when[feature] == When::Unknown && self.ledger[feature].is_none()
    }

    /// Counts this version's own criteria.
    pub(super) fn figures(&self, version: &Version) -> Vec<Milestone> {
        let only = self
            .steps
            .first()
            .map(|step| step.milestone)
            .filter(|&first| self.steps.iter().all(|step| step.milestone == first));
        let built_by = |id: &String| match self.when[version.feature_with_id(id)?] {
            When::Already => Some(0),
            When::At { step, .. } => Some(self.steps[step].milestone),
            When::Unknown => only,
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

fn read_plan(version: &Version, documents: &[Document]) -> (Vec<(usize, Span, String)>, Vec<Step>) {
    let (mut milestones, mut steps) = (Vec::new(), Vec::new());
    let is_plan = |section: usize| {
        super::sections::outwards(&version.sections, section)
            .any(|above| version.sections[above].role == Some(Role::Plan))
    };
    for (_, body) in version.bodies().filter(|(section, _)| is_plan(*section)) {
        let (file, document) = (&documents[body.document], body.document);
        for heading in body.headings.iter().map(|&heading| &file.headings()[heading]) {
            let items = |blocks: Span| {
                blocks.filter(|&at| file.blocks[at].is_item() && file.blocks[at].parent.is_none())
            };
            let blocks = match has_name(&text::lower(&heading.title), MILESTONE) {
                true if heading.level > 2 => heading.blocks.clone(),
                // A plan without milestones is one list.
                _ if heading.level == 2 => {
                    heading.blocks.start..heading.blocks.start + 1 + file.body(heading).len()
                }
                _ => continue,
            };
            if heading.level == 2
                && !items(blocks.clone()).any(|at| file.blocks[at].number().is_some())
            {
                continue;
            }
            let step = |at: usize| Step {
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
    text::sorted_set(telling.map(|word| text::stem(word).chars().take(LENGTH).collect()).collect())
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
    first.filter(|_| first == scores.iter().rposition(|&score| score == best))
}

pub(super) struct LedgerEntry {
    pub id: String,
    pub is_done: bool,
}

/// The list items that open with an ID, under the headings of `_plan.md` that open with one of the names.
pub(super) fn ledger_entries(file: &Document, names: Names) -> Vec<LedgerEntry> {
    let blocks =
        ledger_headings(file, names).flat_map(|heading| &file.blocks[heading.blocks.clone()]);
    let entry = |block: &crate::syntax::Block| {
        let (_, id) =
            cited_ids(file.text(block)).next().filter(|(at, _)| *at <= 1 && block.is_item())?;
        Some(LedgerEntry {
            id: id.to_owned(),
            is_done: matches!(block.checkbox(), Some('x' | 'X')),
        })
    };
    blocks.filter_map(entry).collect()
}

pub(super) fn ledger_headings(
    file: &Document,
    names: Names,
) -> impl Iterator<Item = &crate::syntax::Heading> {
    file.headings().iter().filter(move |heading| {
        names.iter().any(|name| text::label(&heading.title).starts_with(name))
    })
}
