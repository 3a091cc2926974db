//! Consolidation: the lenses' findings are merged, graded, ranked and given a voice.

use std::cmp::Reverse;
use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use specrev_core::Finding;
use specrev_project::Failure;
use specrev_run::prompt::{self, Prompt, enclose, one_line};
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::citation::locate;
use super::opinion::{Opinion, Point, Proposal, Words};
use super::recall::Recalled;
use super::remark::{Dropped, Grade, Remark};
use super::scope::Scope;
use super::voice::Voice;
use super::{floor, lenses};

pub(super) const ROLE: &str = "consolidator";
const MOST_STRUCTURAL: usize = 60;

#[derive(Debug, Deserialize, JsonSchema)]
struct Answer {
    /// The most urgent first.
    findings: Vec<Merged>,
    #[serde(default)]
    dropped: Vec<Echo>,
    #[serde(default)]
    verdict: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Merged {
    /// The findings that this stands for, such as `f2`. The one with the best citation comes first.
    from: Vec<String>,
    severity: Grade,
    #[serde(flatten)]
    words: Words,
    /// The structural finding that bears this out, such as `s1`. Otherwise empty.
    #[serde(default)]
    backed_by: String,
    /// If only the owner can settle it: the decision that you propose, as a short neutral title. Otherwise empty.
    #[serde(default)]
    decision: String,
    /// The ID of the artifact that the decision would overturn. Otherwise empty.
    #[serde(default)]
    contradicts: String,
    /// The ID of the recorded decision that it would replace. Otherwise empty.
    #[serde(default)]
    supersedes: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Echo {
    finding: String,
    /// The structural finding that it only rephrases, such as `s1`.
    rephrases: String,
}

/// The findings of `check`, each with its number and citation.
pub(super) fn structural_lines(scope: &Scope<'_>) -> impl Iterator<Item = String> {
    let line = |(Finding { location, message, .. }, number): (&Finding, usize)| {
        let artifact =
            scope.subject.artifacts.iter().find(|artifact| artifact.file == location.file);
        one_line(&format!(
            "s{number}, {}:{}: {message}",
            artifact.map_or(&location.file, |artifact| &artifact.id),
            location.line
        ))
    };
    scope.structural().into_iter().take(MOST_STRUCTURAL).zip(1..).map(line)
}

/// The place in its list of `f3` or `s3`.
pub(super) fn position(id: &str, letter: char) -> Option<usize> {
    id.trim().strip_prefix(letter)?.parse::<usize>().ok()?.checked_sub(1)
}

/// A lens's finding as the consolidator sees it, with the line that it cites.
pub(super) fn shown(remark: &Remark, scope: &Scope<'_>) -> Value {
    let mut shown = json!(remark);
    shown["line"] = locate(&remark.evidence, scope).map(|place| place.quote).into();
    shown
}

/// A request that starts with these findings, as `f1`, `f2` and so on, and the rules of the voice.
pub(super) fn prompt(
    template: &str,
    mut facts: Value,
    findings: impl Iterator<Item = Value>,
    voice: &Voice,
) -> Result<Prompt, Failure> {
    let findings = findings.zip(1..).map(|(finding, number)| {
        enclose("finding", &format!("f{number}"), &format!("{finding:#}"))
    });
    facts["voice"] = prompt::render(include_str!("../../prompts/critique/voice.md"), voice)?.into();
    Ok(Prompt::new(
        lenses::SYSTEM,
        &findings.collect::<String>(),
        &prompt::render(template, &facts)?,
    ))
}

/// What the report is about, in a line.
pub(super) fn about(scope: &Scope<'_>) -> String {
    let top =
        scope.targets.iter().find(|artifact| artifact.id == scope.id).or(scope.targets.first());
    let title = top.map_or("", |artifact| &artifact.title);
    let status = top
        .and_then(|artifact| artifact.frontmatter["status"].as_str())
        .map(|status| format!(", status {status}"));
    one_line(&format!("\"{title}\" (scope {}{})", scope.id, status.unwrap_or_default()))
}

pub(super) struct Consolidation<'a> {
    pub scope: &'a Scope<'a>,
    pub recalled: &'a Recalled,
    pub remarks: &'a [Remark],
}

impl Consolidation<'_> {
    /// The opinion, and why it has no voice if it has none.
    pub(super) fn run(
        &self,
        run: &mut Run<'_>,
        voice: &Voice,
        dropped: &mut Vec<Dropped>,
    ) -> Result<(Opinion, Option<Failure>), Halt> {
        let Self { scope, recalled, remarks } = self;
        if remarks.is_empty() {
            return Ok((Opinion { is_voiced: true, ..Opinion::default() }, None));
        }
        let approved: Vec<&str> = scope
            .shown()
            .filter(|artifact| artifact.is_approved())
            .map(|artifact| &*artifact.id)
            .collect();
        let facts = json!({
            "about": about(scope),
            "structural": structural_lines(scope).collect::<Vec<_>>(),
            "approved": approved,
            "decisions": recalled.decisions,
        });
        let findings = remarks.iter().map(|remark| shown(remark, scope));
        let prompt =
            prompt(include_str!("../../prompts/critique/consolidate.md"), facts, findings, voice)?;
        run.stage("Consolidating");
        Ok(
            match run
                .ask(&[Ask::<Answer>::json("consolidate", ROLE, prompt)], OnFailure::Continue)?
                .swap_remove(0)
            {
                Ok(answer) => (self.settle(answer, dropped), None),
                Err(failure) => (self.unjudged(), Some(failure)),
            },
        )
    }

    /// The lenses' findings as they are, worst first.
    pub(super) fn unjudged(&self) -> Opinion {
        let nothing = Answer { findings: Vec::new(), dropped: Vec::new(), verdict: String::new() };
        Opinion { is_voiced: false, ..self.settle(nothing, &mut Vec::new()) }
    }

    /// Citations come from the lenses alone, and a finding that the answer forgets is kept.
    fn settle(&self, answer: Answer, dropped: &mut Vec<Dropped>) -> Opinion {
        let Self { scope, remarks, .. } = self;
        let structural = scope.structural();
        let is_structural =
            |id: &str| position(id, 's').is_some_and(|index| index < structural.len());
        let mut open: HashSet<usize> = (0..remarks.len()).collect();
        let mut points = Vec::new();
        for merged in answer.findings {
            let from: Vec<usize> = merged
                .from
                .iter()
                .filter_map(|id| position(id, 'f'))
                .filter(|index| open.remove(index))
                .collect();
            if from.is_empty() {
                continue;
            }
            let least = if is_structural(&merged.backed_by) { Grade::Major } else { Grade::Minor };
            let mut point = Point::of(from, remarks);
            point.severity = merged.severity.max(least).max(if point.from.len() > 1 {
                point.severity
            } else {
                least
            });
            point.decision = self.proposal(&merged, &point);
            point.words.reword(merged.words, scope);
            points.push(point);
        }
        let echoes = answer
            .dropped
            .iter()
            .filter(|echo| is_structural(&echo.rephrases))
            .filter_map(|echo| position(&echo.finding, 'f'));
        dropped.extend(
            echoes
                .filter(|index| open.remove(index))
                .map(|index| remarks[index].dropped(floor::REPEATS_CHECK)),
        );
        for index in 0..remarks.len() {
            let is_same = |other: &usize| {
                let (one, other) = (&remarks[index], &remarks[*other]);
                one.evidence == other.evidence
                    && crate::judge::similarity(&one.critique, &other.critique) > 0.6
            };
            if open.contains(&index) {
                points.push(Point::of(
                    (index..remarks.len())
                        .filter(is_same)
                        .filter(|other| open.remove(other))
                        .collect(),
                    remarks,
                ));
            }
        }
        points.sort_by_key(|point| Reverse(point.severity));
        points
            .iter_mut()
            .for_each(|point| point.fingerprint = point.fingerprint_at(point.severity, scope));
        Opinion { verdict: answer.verdict, points, is_voiced: true }
    }

    fn proposal(&self, merged: &Merged, point: &Point) -> Option<Proposal> {
        let is_approved =
            |id: &&str| self.scope.citable(id).is_some_and(|(artifact, _)| artifact.is_approved());
        Some(Proposal {
            title: Some(one_line(&merged.decision)).filter(|title| !title.is_empty())?,
            contradicts: [merged.contradicts.trim(), point.artifact()]
                .into_iter()
                .find(is_approved)
                .map(str::to_owned),
            supersedes: Some(merged.supersedes.clone())
                .filter(|id| self.recalled.decisions.contains_key(id)),
        })
    }
}
