//! Consolidation: the lenses' findings are merged, graded, ranked and given a voice.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use specrev_core::Finding;
use specrev_project::Failure;
use specrev_run::prompt::{self, Prompt, enclose, one_line};
use specrev_run::{Ask, Halt, Run};

use super::{ask_optional, lenses};
use crate::critique::findings::{
    Dropped, Grade, LensRemark, Opinion, Point, Proposal, Words, vetting,
};
use crate::critique::plan::CritiquePlan;
use crate::critique::spec::Scope;
use crate::critique::voice::Voice;
use crate::judge::similarity;

pub(super) const ROLE: &str = "consolidator";
const MOST_CHECK_FINDINGS: usize = 60;

#[derive(Debug, Default, Deserialize, JsonSchema)]
struct ConsolidatorAnswer {
    /// The most urgent first.
    findings: Vec<MergedFinding>,
    #[serde(default)]
    dropped: Vec<Rephrasing>,
    #[serde(default)]
    verdict: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct MergedFinding {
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
struct Rephrasing {
    finding: String,
    /// The structural finding that it only rephrases, such as `s1`.
    rephrases: String,
}

/// The findings of `check`, each with its number and citation.
pub(super) fn check_finding_lines(scope: &Scope<'_>) -> impl Iterator<Item = String> {
    let line = |(Finding { location, message, .. }, number): (&Finding, usize)| {
        let artifact = scope.spec.artifacts.iter().find(|artifact| artifact.file == location.file);
        let id = artifact.map_or(&location.file, |artifact| &artifact.id);
        one_line(&format!("s{number}, {id}:{}: {message}", location.line))
    };
    scope.check_findings().into_iter().take(MOST_CHECK_FINDINGS).zip(1..).map(line)
}

/// The index, from 0, that an ID such as `f3` or `s3` stands for.
pub(super) fn position(id: &str, letter: char) -> Option<usize> {
    id.trim().strip_prefix(letter)?.parse::<usize>().ok()?.checked_sub(1)
}

/// A lens's finding as the consolidator sees it, with the line that it cites.
pub(super) fn shown(remark: &LensRemark, scope: &Scope<'_>) -> Value {
    let mut shown = json!(remark);
    shown["line"] = scope.cited_line(&remark.evidence).map(|place| place.quote).into();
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
    facts["voice"] =
        prompt::render(include_str!("../../../prompts/critique/voice.md"), voice)?.into();
    let task = prompt::render(template, &facts)?;
    Ok(Prompt::new(lenses::SYSTEM, &findings.collect::<String>(), &task))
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

/// The opinion. If the request fails, it is in the lenses' own words and comes with the failure.
pub(super) fn consolidate(
    run: &mut Run<'_>,
    plan: &CritiquePlan<'_>,
    remarks: &[LensRemark],
    dropped: &mut Vec<Dropped>,
) -> Result<(Opinion, Option<Failure>), Halt> {
    let CritiquePlan { scope, recalled, voice, .. } = plan;
    if remarks.is_empty() {
        return Ok((Opinion { is_voiced: true, ..Opinion::default() }, None));
    }
    let approved: Vec<_> = scope.shown().filter(|it| it.is_approved()).map(|it| &it.id).collect();
    let facts = json!({
        "about": about(scope),
        "structural": check_finding_lines(scope).collect::<Vec<_>>(),
        "approved": approved,
        "decisions": recalled.decisions,
    });
    let findings = remarks.iter().map(|remark| shown(remark, scope));
    let prompt =
        prompt(include_str!("../../../prompts/critique/consolidate.md"), facts, findings, voice)?;
    run.stage("Consolidating");
    Ok(match ask_optional(run, Ask::json("consolidate", ROLE, prompt))? {
        Ok(answer) => (opinion_from(answer, plan, remarks, dropped), None),
        Err(failure) => (without_model(plan, remarks), Some(failure)),
    })
}

/// The lenses' findings as they are, worst first.
pub(super) fn without_model(plan: &CritiquePlan<'_>, remarks: &[LensRemark]) -> Opinion {
    let opinion = opinion_from(ConsolidatorAnswer::default(), plan, remarks, &mut Vec::new());
    Opinion { is_voiced: false, ..opinion }
}

/// Citations come from the lenses alone, and a remark that the answer forgets is kept.
fn opinion_from(
    answer: ConsolidatorAnswer,
    plan: &CritiquePlan<'_>,
    remarks: &[LensRemark],
    dropped: &mut Vec<Dropped>,
) -> Opinion {
    let scope = &plan.scope;
    let check_findings = scope.check_findings().len();
    let is_check_finding = |id: &str| position(id, 's').is_some_and(|index| index < check_findings);
    let mut unused: BTreeSet<usize> = (0..remarks.len()).collect();
    let mut points = Vec::new();
    for merged in answer.findings {
        let mut from = Vec::new();
        for index in merged.from.iter().filter_map(|id| position(id, 'f')) {
            from.extend(unused.take(&index));
        }
        if from.is_empty() {
            continue;
        }
        let mut point = Point::of(from, remarks);
        // The consolidator may lower one remark's grade, but merging several keeps the highest.
        if point.from.len() == 1 || merged.severity > point.severity {
            point.severity = merged.severity;
        }
        if is_check_finding(&merged.backed_by) {
            point.severity = point.severity.max(Grade::Major);
        }
        point.decision = proposal(plan, &merged, &point);
        point.words.reword(merged.words, scope);
        points.push(point);
    }
    for Rephrasing { finding, rephrases } in &answer.dropped {
        if is_check_finding(rephrases)
            && let Some(index) = position(finding, 'f')
            && unused.remove(&index)
        {
            dropped.push(remarks[index].dropped(vetting::REPEATS_CHECK));
        }
    }
    while let Some(first) = unused.pop_first() {
        let is_same = |other: &usize| {
            let (one, other) = (&remarks[first], &remarks[*other]);
            one.evidence == other.evidence && similarity(&one.critique, &other.critique) > 0.6
        };
        let from = [first].into_iter().chain(unused.extract_if(.., is_same));
        points.push(Point::of(from.collect(), remarks));
    }
    points.sort_by_key(|point| Reverse(point.severity));
    for point in &mut points {
        point.fingerprint = point.fingerprint_at(point.severity, scope);
    }
    Opinion { verdict: answer.verdict, points, is_voiced: true }
}

fn proposal(plan: &CritiquePlan<'_>, merged: &MergedFinding, point: &Point) -> Option<Proposal> {
    let title = one_line(&merged.decision);
    if title.is_empty() {
        return None;
    }
    let is_approved =
        |id: &&str| plan.scope.citable(id).is_some_and(|(artifact, _)| artifact.is_approved());
    let contradicts = [merged.contradicts.trim(), point.artifact()].into_iter().find(is_approved);
    let is_recorded = plan.recalled.decisions.contains_key(&merged.supersedes);
    Some(Proposal {
        title,
        contradicts: contradicts.map(str::to_owned),
        supersedes: is_recorded.then(|| merged.supersedes.clone()),
    })
}
