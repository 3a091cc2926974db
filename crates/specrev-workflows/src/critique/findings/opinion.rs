//! A critique's judgement: its verdict, and its points in their final words.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use specrev_core::Finding;
use specrev_core::product_tree::finding_fingerprint;
use specrev_run::prompt::one_line;

use super::{Grade, Lens, LensRemark};
use crate::critique::spec::{Scope, parse_citation};

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Opinion {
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
    pub(crate) from: Vec<usize>,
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
    pub(crate) fn texts(&self) -> [&str; 4] {
        [&self.title, &self.critique, &self.why_it_dies, &self.fix]
    }

    fn of(remark: &LensRemark) -> Self {
        const TITLE_BYTES: usize = 90;
        let LensRemark { critique, why_it_dies, fix, .. } = remark.clone();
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
    pub(crate) fn reword(&mut self, new: Self, scope: &Scope<'_>) {
        let pairs = [
            (&mut self.title, new.title),
            (&mut self.critique, new.critique),
            (&mut self.why_it_dies, new.why_it_dies),
            (&mut self.fix, new.fix),
        ];
        for (old, new) in pairs {
            if !new.trim().is_empty()
                && scope.citations_in(&new).all(|cited| scope.cited_line(cited).is_some())
            {
                *old = new;
            }
        }
    }
}

impl Point {
    /// Merges the remarks at these indices. The first gives its citation and its words.
    pub(crate) fn of(from: Vec<usize>, remarks: &[LensRemark]) -> Self {
        let merged = || from.iter().map(|&index| &remarks[index]);
        let first = &remarks[from[0]];
        Self {
            lenses: distinct(merged().map(|remark| remark.lens)),
            evidence: first.evidence.clone(),
            also: distinct(merged().map(|remark| remark.evidence.clone())).split_off(1),
            severity: merged().map(|remark| remark.severity).max().unwrap_or(first.severity),
            words: Words::of(first),
            sources: distinct(merged().map(|it| it.source.clone()).filter(|url| !url.is_empty())),
            decision: None,
            repeat_of: None,
            fingerprint: String::new(),
            from,
        }
    }

    /// The same judgement in the words of its first lens.
    pub(crate) fn neutral(&self, remarks: &[LensRemark]) -> Self {
        let first = self.from.first().and_then(|&index| remarks.get(index));
        Self { words: first.map_or_else(|| self.words.clone(), Words::of), ..self.clone() }
    }

    pub(crate) fn artifact(&self) -> &str {
        parse_citation(&self.evidence).map_or("", |(id, _)| id)
    }

    /// What the index would know the point by, if it had this grade.
    pub(crate) fn fingerprint_at(&self, grade: Grade, scope: &Scope<'_>) -> String {
        let line = scope.cited_line(&self.evidence).map(|place| place.quote).unwrap_or_default();
        finding_fingerprint(self.artifact(), grade.name(), &line)
    }

    pub(crate) fn to_finding(&self, scope: &Scope<'_>) -> Option<Finding> {
        let Words { title, critique, why_it_dies, fix } = &self.words;
        let (rule, place) = (self.lenses.first()?.name(), scope.cited_line(&self.evidence)?);
        let mut finding = Finding::new(rule, self.severity.severity(), place, one_line(title));
        finding.problem =
            Some(one_line(&format!("{critique} {why_it_dies} {}", self.sources.join(" "))));
        finding.help = one_line(fix);
        finding.related =
            self.also.iter().filter_map(|evidence| scope.cited_line(evidence)).collect();
        Some(finding)
    }
}

fn distinct<T: PartialEq>(all: impl Iterator<Item = T>) -> Vec<T> {
    let mut kept = Vec::new();
    for one in all {
        if !kept.contains(&one) {
            kept.push(one);
        }
    }
    kept
}
