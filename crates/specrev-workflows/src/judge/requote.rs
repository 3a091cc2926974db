//! The one chance that a finding gets when its quotations are not in the spec.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use specrev_core::quote::Matcher;
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::{Briefing, Claim, Evidence, Room, Shown, locate, render};

const ROLE: &str = "quoter";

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
    let numbered = claims.iter().zip(1..).filter(|(claim, _)| claim.places.is_empty());
    let lost: Vec<Shown<'_>> = numbered.map(|(claim, number)| claim.shown(number)).collect();
    if lost.is_empty() {
        return Ok(());
    }
    run.stage("looking for quotations");
    let task = |findings: &[Shown<'_>]| {
        render(include_str!("../../prompts/reading/requote.md"), &json!({"findings": findings}))
    };
    let prompts = briefing.about(Room::of(run, ROLE)?, id, &lost, task)?;
    let asks: Vec<Ask<'_, Requotes>> =
        prompts.into_iter().map(|(id, prompt, _)| Ask::json(id, ROLE, prompt)).collect();
    let answers = run.ask(&asks, OnFailure::Continue)?.into_iter().flatten();
    let matcher = Matcher::new(briefing.quotable());
    for Requote { finding, evidence } in answers.flat_map(|answer| answer.quotes) {
        let claim = Shown::index_of(&finding).and_then(|index| claims.get_mut(index));
        if let Some(claim) = claim.filter(|claim| claim.places.is_empty()) {
            claim.places = locate(&matcher, &evidence);
        }
    }
    Ok(())
}
