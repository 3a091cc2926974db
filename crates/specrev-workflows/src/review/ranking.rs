//! From the claims of all readings to one ranked list of findings.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use specrev_core::{Finding, Severity, hash};

use super::{ReviewInput, SetAside};
use crate::judge::sweep::SLIP;
use crate::judge::{Claim, Extras, assign_claim_ids};

#[derive(Default)]
pub(super) struct Sifted {
    pub kept: Vec<Claim>,
    pub unverified: Vec<Claim>,
    /// Says how many claims concerned something that is not under review.
    pub note: Option<String>,
}

/// Keeps the claims that have a place and concern what is under review, each once.
pub(super) fn sift(claims: Vec<Claim>, input: &ReviewInput<'_>) -> Sifted {
    let ReviewInput { target, briefing, change, .. } = input;
    let offline: Vec<Claim> = briefing.survey.findings.iter().map(Claim::from).collect();
    let (placed, unplaced): (Vec<_>, Vec<_>) =
        claims.into_iter().partition(|claim| !claim.places.is_empty());
    let (mut sifted, mut elsewhere) = (Sifted::default(), 0);
    for mut claim in placed {
        // The place to change comes first. It may be in any of the spec's files, but not in a principle.
        claim.places.sort_by_key(|place| !target.files.contains(&place.file));
        let is_wanted = claim.places.iter().any(|place| target.is_in_focus(&place.file))
            && change.as_ref().is_none_or(|change| change.concerns(&claim));
        if !is_wanted {
            elsewhere += 1;
        } else if !is_covered(&claim, &offline) {
            merge_into(&mut sifted.kept, claim);
        }
    }
    for claim in unplaced.into_iter().filter(|claim| !is_covered(claim, &sifted.kept)) {
        merge_into(&mut sifted.unverified, claim);
    }
    if elsewhere > 0 {
        let scope = if change.is_some() { "the change" } else { "the named file" };
        sifted.note =
            Some(format!("Findings that do not concern {scope}, and are not shown: {elsewhere}."));
    }
    sifted
}

/// Whether one of `known` reports the same defect, at no lower a severity.
pub(super) fn is_covered(claim: &Claim, known: &[Claim]) -> bool {
    known.iter().any(|known| known.severity >= claim.severity && known.is_same_defect(claim))
}

/// Duplicates merge at the higher severity.
fn merge_into(claims: &mut Vec<Claim>, claim: Claim) {
    match claims.iter_mut().find(|earlier| earlier.is_same_defect(&claim)) {
        Some(earlier) => earlier.absorb(claim),
        None => claims.push(claim),
    }
}

/// A finding for each claim. The refuted get their IDs here too, so that no ID is given twice.
pub(super) fn to_findings(claims: &[Claim], refuted: &mut [SetAside]) -> Vec<Finding> {
    let mut findings: Vec<Finding> = claims.iter().filter_map(Claim::to_finding).collect();
    findings.extend(refuted.iter().map(|refuted| refuted.finding.clone()));
    assign_claim_ids(&mut findings);
    for (refuted, finding) in refuted.iter_mut().zip(findings.split_off(claims.len())) {
        refuted.finding = finding;
    }
    findings
}

/// The findings that are still open, under the IDs that they had, and then the new ones.
pub(crate) fn with_earlier(open: &[(String, Claim)], new: Vec<Finding>) -> Vec<Finding> {
    let kept =
        |(id, claim): &(String, Claim)| Some(Finding { id: id.clone(), ..claim.to_finding()? });
    let mut findings: Vec<Finding> = open.iter().filter_map(kept).collect();
    for mut finding in new {
        while findings.iter().any(|known| known.id == finding.id) {
            finding.id = hash::of_bytes(&finding.id)[..finding.id.len()].to_owned();
        }
        findings.push(finding);
    }
    findings
}

/// Sorts by severity. Within one, offline findings lead, as they are proved, and a model's keep the
/// order given. A rule's later findings follow all that is `medium`, so that twenty broken links do
/// not bury the rest. So do slips, of which the low ones come last of all.
pub(super) fn rank(mut offline: Vec<Finding>, by_model: Vec<Finding>) -> Vec<Finding> {
    offline.sort_by_key(|finding| Reverse(finding.severity));
    let placed = |finding: Finding| match finding.severity {
        severity if finding.rule != SLIP => (severity, 1, finding),
        severity if severity >= Severity::Medium => (Severity::Medium, 3, finding),
        _ => (Severity::Info, 3, finding),
    };
    let mut ranked: Vec<_> = by_model.into_iter().map(placed).collect();
    let mut rules = HashSet::new();
    for finding in offline {
        let is_first_of_rule = rules.insert(finding.rule.clone());
        if is_first_of_rule {
            ranked.push((finding.severity, 0, finding));
        } else {
            ranked.push((finding.severity.min(Severity::Medium), 2, finding));
        }
    }
    ranked.sort_by_key(|&(severity, group, _)| (Reverse(severity), group));
    ranked.into_iter().map(|(_, _, finding)| finding).collect()
}

/// Says where each change belongs: in a Hora stage, or else in the section that the finding quotes.
pub(super) fn assign_owners(
    findings: &mut [Finding],
    input: &ReviewInput<'_>,
    extras: &HashMap<String, Extras>,
) {
    let documents = input.briefing.documents();
    for finding in findings.iter_mut().filter(|it| it.question.is_none() && it.owner.is_none()) {
        let place = &finding.location;
        let document = documents.get(place.file.as_str());
        let file = input.target.shown(&place.file);
        finding.owner = Some(if let Some(hora) = &input.hora {
            hora.stage_for(finding, extras.get(&finding.id)).to_string()
        } else if let Some(part) = document.and_then(|it| it.part_at(place.span.start)) {
            format!("{file} § {part}")
        } else {
            file
        });
    }
}
