//! The skeptic, who may drop or soften a finding only by quoting the spec against it.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use specrev_core::Severity;
use specrev_core::quote::Matcher;
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::{Detail, SetAside};
use crate::judge::{Briefing, Claim, Evidence, Room, Shown, locate, render};

const ROLE: &str = "skeptic";

#[derive(Debug, Deserialize, JsonSchema)]
struct Rulings {
    #[serde(default)]
    rulings: Vec<Ruling>,
    #[serde(default)]
    ranking: Vec<String>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Ruling {
    finding: String,
    #[serde(default)]
    evidence: Vec<Evidence>,
    #[serde(default)]
    reason: String,
    ruling: Outcome,
    #[serde(default)]
    duplicate_of: String,
    #[serde(default)]
    #[schemars(with = "Severity")]
    severity: Option<Severity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Stands,
    Refuted,
    Duplicate,
}

/// The claims that stand, in the skeptic's order. One that it does not rule on stands as it is.
pub(super) fn test(
    run: &mut Run<'_>,
    briefing: &Briefing,
    claims: Vec<Claim>,
    detail: &mut Detail,
) -> Result<Vec<Claim>, Halt> {
    if claims.is_empty() {
        return Ok(claims);
    }
    let (mut rulings, ranking) = ask(run, briefing, &claims, detail)?;
    let matcher = Matcher::new(briefing.quotable());
    let mut claims: Vec<Option<Claim>> = claims.into_iter().map(Some).collect();

    // Duplicates go last, so that one whose original falls is judged by its own words.
    rulings.sort_by_key(|(_, ruling)| ruling.ruling == Outcome::Duplicate);
    let mut regraded = vec![false; claims.len()];
    for (index, ruling) in rulings {
        let Some(mut claim) = claims[index].take() else { continue };
        let refuted_by = locate(&matcher, &ruling.evidence);
        let original = Shown::index_of(&ruling.duplicate_of)
            .filter(|&other| claims.get(other).is_some_and(Option::is_some));
        match (ruling.ruling, original) {
            (Outcome::Refuted, _) if !refuted_by.is_empty() => {
                let refuted = |finding| SetAside { finding, reason: ruling.reason, refuted_by };
                detail.refuted.extend(claim.to_finding().map(refuted));
            }
            (Outcome::Duplicate, Some(other)) => {
                if let Some(original) = &mut claims[other] {
                    // The skeptic graded the original knowing of its duplicates.
                    claim.severity = if regraded[other] {
                        softened(claim.severity, original.severity)
                    } else {
                        claim.severity
                    };
                    original.absorb(claim);
                }
            }
            (outcome, _) => {
                let graded = ruling
                    .severity
                    .filter(|_| outcome == Outcome::Stands)
                    .unwrap_or(claim.severity);
                if graded > claim.severity || !refuted_by.is_empty() {
                    regraded[index] = graded < claim.severity;
                    claim.severity = softened(claim.severity, graded);
                }
                claims[index] = Some(claim);
            }
        }
    }
    let rank =
        |index: usize| ranking.iter().position(|&ranked| ranked == index).unwrap_or(usize::MAX);
    let mut standing: Vec<(usize, Claim)> = claims
        .into_iter()
        .enumerate()
        .filter_map(|(index, claim)| Some((rank(index), claim?)))
        .collect();
    standing.sort_by_key(|(rank, _)| *rank);
    Ok(standing.into_iter().map(|(_, claim)| claim).collect())
}

/// A critical finding cannot be graded out of sight.
fn softened(from: Severity, to: Severity) -> Severity {
    if from == Severity::Critical { to.max(Severity::Medium) } else { to }
}

type Judged = (Vec<(usize, Ruling)>, Vec<usize>);

fn ask(
    run: &mut Run<'_>,
    briefing: &Briefing,
    claims: &[Claim],
    detail: &mut Detail,
) -> Result<Judged, Halt> {
    let shown: Vec<Shown<'_>> =
        claims.iter().zip(1..).map(|(claim, number)| claim.shown(number)).collect();
    let task = |findings: &[Shown<'_>]| {
        render(include_str!("../../prompts/review/skeptic.md"), &json!({"findings": findings}))
    };
    let requests = briefing.about(Room::of(run, ROLE)?, ROLE, &shown, task)?;
    let (asks, batches): (Vec<Ask<'_, Rulings>>, Vec<_>) = requests
        .into_iter()
        .map(|(id, prompt, batch)| (Ask::json(id, ROLE, prompt), batch))
        .unzip();
    run.stage("testing the findings");

    let (mut rulings, mut ranking) = (Vec::new(), Vec::new());
    for (answer, batch) in run.ask(&asks, OnFailure::Continue)?.into_iter().zip(batches) {
        let own = |id: &str| Shown::index_of(id).filter(|index| batch.contains(index));
        match answer {
            Ok(answer) => {
                ranking.extend(answer.ranking.iter().filter_map(|id| own(id)).enumerate());
                rulings.extend(
                    answer
                        .rulings
                        .into_iter()
                        .filter_map(|ruling| Some((own(&ruling.finding)?, ruling))),
                );
            }
            Err(failure) => detail
                .notes
                .push(format!("The skeptic failed, so findings stand untested: {failure}")),
        }
    }
    // Several batches are interleaved, each from its top.
    ranking.sort_by_key(|&(position, _)| position);
    Ok((rulings, ranking.into_iter().map(|(_, index)| index).collect()))
}
