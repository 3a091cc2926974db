//! A critique's judgement: its verdict, and its points in their final words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_core::Finding;
use specrev_core::product_tree::finding_fingerprint;
use specrev_run::prompt::one_line;

use super::citation::{citation, citations, locate};
use super::lenses::Lens;
use super::remark::{Grade, Remark};
use super::scope::Scope;

pub(super) const TOP: usize = 3;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(super) struct Opinion {
    /// The answer to whether this is worth building.
    pub verdict: String,
    /// The top three first.
    pub points: Vec<Point>,
    /// False if consolidation failed, and the words are the lenses' own.
    pub is_voiced: bool,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Point {
    /// The first is the one under which it is listed.
    pub lenses: Vec<Lens>,
    pub evidence: String,
    /// What the findings that were merged into it cite.
    pub also: Vec<String>,
    pub severity: Grade,
    #[serde(flatten)]
    pub words: Words,
    pub sources: Vec<String>,
    pub decision: Option<Proposal>,
    /// The earlier critique that made the same point.
    pub repeat_of: Option<String>,
    pub fingerprint: String,
    /// The lenses' findings behind it, by their place in the lens cache.
    pub(super) from: Vec<usize>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub struct Words {
    /// The defect, in at most 12 words.
    pub title: String,
    pub critique: String,
    pub why_it_dies: String,
    pub fix: String,
}

/// A choice that is the owner's to make.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Proposal {
    pub title: String,
    /// The approved artifact that it goes against.
    pub contradicts: Option<String>,
    pub supersedes: Option<String>,
}

impl Words {
    pub(super) fn texts(&self) -> [&str; 4] {
        [&self.title, &self.critique, &self.why_it_dies, &self.fix]
    }

    fn of(remark: &Remark) -> Self {
        const TITLE_BYTES: usize = 90;
        let Remark { critique, why_it_dies, fix, .. } = remark.clone();
        let first = critique.split(". ").next().unwrap_or_default().trim_end_matches('.');
        let first = specrev_project::outbound::mask(first);
        let start = &first[..first.floor_char_boundary(TITLE_BYTES)];
        let title = if start == first {
            first.to_owned()
        } else {
            format!("{}…", start.rsplit_once(' ').map_or(start, |(start, _)| start))
        };
        Self { title, critique, why_it_dies, fix }
    }

    /// Takes each new text, unless it is empty or cites a line that is not there.
    pub(super) fn reword(&mut self, new: Self, scope: &Scope<'_>) {
        let pairs = [
            (&mut self.title, new.title),
            (&mut self.critique, new.critique),
            (&mut self.why_it_dies, new.why_it_dies),
            (&mut self.fix, new.fix),
        ];
        for (old, new) in pairs {
            if !new.trim().is_empty()
                && citations(&new, scope).all(|cited| locate(cited, scope).is_some())
            {
                *old = new;
            }
        }
    }
}

impl Point {
    pub(super) fn of(from: Vec<usize>, remarks: &[Remark]) -> Self {
        let merged = || from.iter().map(|&index| &remarks[index]);
        let first = &remarks[from[0]];
        Self {
            lenses: distinct(merged().map(|remark| remark.lens)),
            evidence: first.evidence.clone(),
            also: distinct(merged().map(|remark| remark.evidence.clone())).split_off(1),
            severity: merged().map(|remark| remark.severity).max().unwrap_or(first.severity),
            words: Words::of(first),
            sources: distinct(
                merged().map(|remark| remark.source.clone()).filter(|url| !url.is_empty()),
            ),
            decision: None,
            repeat_of: None,
            fingerprint: String::new(),
            from,
        }
    }

    /// The same judgement in the words of its first lens.
    pub(super) fn neutral(&self, remarks: &[Remark]) -> Self {
        let first = self.from.first().and_then(|&index| remarks.get(index));
        Self { words: first.map_or_else(|| self.words.clone(), Words::of), ..self.clone() }
    }

    pub(super) fn artifact(&self) -> &str {
        citation(&self.evidence).map_or("", |(id, _)| id)
    }

    pub(super) fn fingerprint_at(&self, grade: Grade, scope: &Scope<'_>) -> String {
        let line = locate(&self.evidence, scope).map(|place| place.quote).unwrap_or_default();
        finding_fingerprint(self.artifact(), grade.name(), &line)
    }

    pub(super) fn to_finding(&self, scope: &Scope<'_>) -> Option<Finding> {
        let Words { title, critique, why_it_dies, fix } = &self.words;
        let mut finding = Finding::new(
            self.lenses.first()?.name(),
            self.severity.severity(),
            locate(&self.evidence, scope)?,
            one_line(title),
        );
        finding.problem =
            Some(one_line(&format!("{critique} {why_it_dies} {}", self.sources.join(" "))));
        finding.help = one_line(fix);
        finding.related = self.also.iter().filter_map(|evidence| locate(evidence, scope)).collect();
        Some(finding)
    }
}

fn distinct<T: PartialEq>(all: impl Iterator<Item = T>) -> Vec<T> {
    all.fold(Vec::new(), |mut kept, one| {
        if !kept.contains(&one) {
            kept.push(one);
        }
        kept
    })
}
