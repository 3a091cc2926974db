//! Asks the model once more for the quotations that were not found in the spec.

use schemars::JsonSchema;
use serde::Deserialize;
use specrev_core::quote::Matcher;
use specrev_run::{Halt, Run};

use super::{Briefing, Claim, Evidence, ShownClaim, ask_about, locate};

const TASK: &str = include_str!("../../prompts/judge/requote.md");

#[derive(Debug, Deserialize, JsonSchema)]
struct Requotes {
    #[serde(default)]
    quotes: Vec<Requote>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Requote {
    finding: String,
    #[serde(default)]
    evidence: Vec<Evidence>,
}

/// Gives places to the claims that lack them, where the model can find real ones. If the call
/// fails they stay unverified, which is never a pass.
pub(crate) fn ground(
    run: &mut Run<'_>,
    id: &str,
    briefing: &Briefing,
    claims: &mut [Claim],
) -> Result<(), Halt> {
    let numbered = claims.iter().zip(1..).filter(|(claim, _)| may_requote(claim));
    let unplaced: Vec<ShownClaim<'_>> =
        numbered.map(|(claim, number)| claim.shown(number)).collect();
    if unplaced.is_empty() {
        return Ok(());
    }
    run.stage("looking for quotations");
    let answers = ask_about::<Requotes>(run, "quoter", id, TASK, briefing, &unplaced)?;
    let answers = answers.into_iter().flat_map(|(answer, _)| answer);
    let matcher = Matcher::new(briefing.quotable());
    for Requote { finding, evidence } in answers.flat_map(|answer| answer.quotes) {
        if let Some(claim) = ShownClaim::index_of(&finding).and_then(|index| claims.get_mut(index))
            && may_requote(claim)
        {
            claim.places = locate(&matcher, &evidence);
        }
    }
    Ok(())
}

/// No words of the spec can save a claim that the code contradicts.
fn may_requote(claim: &Claim) -> bool {
    claim.places.is_empty() && claim.doubt().is_none()
}
