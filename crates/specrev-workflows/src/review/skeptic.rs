//! The skeptic, who may drop or soften a finding only by quoting the spec against it.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::Deserialize;
use specrev_core::Severity;
use specrev_core::quote::Matcher;
use specrev_run::{Halt, Run};

use super::SetAside;
use crate::judge::{Briefing, Claim, Evidence, ShownClaim, ask_about, locate};

const ROLE: &str = "skeptic";
const TASK: &str = include_str!("../../prompts/review/skeptic.md");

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
    ruling: Decision,
    #[serde(default)]
    duplicate_of: String,
    #[serde(default)]
    #[schemars(with = "Severity")]
    severity: Option<Severity>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Decision {
    Stands,
    Refuted,
    Duplicate,
}

#[derive(Default)]
pub(super) struct Tested {
    /// In the skeptic's order. A claim that it does not rule on is upheld as it is.
    pub upheld: Vec<Claim>,
    pub refuted: Vec<SetAside>,
    pub notes: Vec<String>,
}

pub(super) fn test(
    run: &mut Run<'_>,
    briefing: &Briefing,
    claims: Vec<Claim>,
) -> Result<Tested, Halt> {
    let shown: Vec<_> = claims.iter().zip(1..).map(|(claim, number)| claim.shown(number)).collect();
    run.stage("testing the findings");
    let (mut tested, mut rulings, mut ranking) = (Tested::default(), Vec::new(), Vec::new());
    for (answer, batch) in ask_about::<Rulings>(run, ROLE, ROLE, TASK, briefing, &shown)? {
        let index_of = |id: &String| ShownClaim::index_of(id).filter(|index| batch.contains(index));
        match answer {
            Ok(answer) => {
                ranking.extend(answer.ranking.iter().filter_map(index_of).enumerate());
                let given = answer.rulings.into_iter();
                rulings.extend(given.filter_map(|it| Some((index_of(&it.finding)?, it))));
            }
            Err(failure) => {
                let note = format!("The skeptic failed, so findings stand untested: {failure}");
                tested.notes.push(note);
            }
        }
    }
    // Duplicates go last, so that one whose original is refuted is judged by its own words.
    rulings.sort_by_key(|(_, ruling)| ruling.ruling == Decision::Duplicate);
    // The rankings of several batches are interleaved, each from its top.
    ranking.sort_by_key(|&(position, _)| position);

    let matcher = Matcher::new(briefing.quotable());
    let mut was_lowered = vec![false; claims.len()];
    let mut claims: BTreeMap<usize, Claim> = claims.into_iter().enumerate().collect();
    for (index, Ruling { ruling, evidence, reason, duplicate_of, severity, .. }) in rulings {
        let Some(mut claim) = claims.remove(&index) else { continue };
        let refuted_by = locate(&matcher, &evidence);
        if ruling == Decision::Refuted && !refuted_by.is_empty() {
            let refuted = |finding| SetAside { finding, reason, refuted_by };
            tested.refuted.extend(claim.to_finding().map(refuted));
        } else if ruling == Decision::Duplicate
            && let Some(other) = ShownClaim::index_of(&duplicate_of)
            && let Some(original) = claims.get_mut(&other)
        {
            // The skeptic graded the original knowing of its duplicates.
            if was_lowered[other] {
                claim.severity = regraded(claim.severity, original.severity);
            }
            original.absorb(claim);
        } else {
            let given = if ruling == Decision::Stands { severity } else { None };
            let grade = given.unwrap_or(claim.severity);
            if grade > claim.severity || !refuted_by.is_empty() {
                was_lowered[index] = grade < claim.severity;
                claim.severity = regraded(claim.severity, grade);
            }
            claims.insert(index, claim);
        }
    }
    for (_, index) in ranking {
        tested.upheld.extend(claims.remove(&index));
    }
    tested.upheld.extend(claims.into_values());
    Ok(tested)
}

/// A critical finding is never graded below `medium`.
fn regraded(from: Severity, to: Severity) -> Severity {
    if from == Severity::Critical { to.max(Severity::Medium) } else { to }
}
