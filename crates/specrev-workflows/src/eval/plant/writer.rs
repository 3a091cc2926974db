//! The defects that only a reader can find. A model writes them, and the program places them.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use specrev_core::edit;
use specrev_core::quote::Matcher;
use specrev_project::Failure;
use specrev_project::load::Target;
use specrev_run::Ask;
use specrev_run::prompt::{self, Prompt, enclose_files, one_line};

use super::bed::{Bed, Seed};
use crate::judge::{Evidence, locate};

pub(super) const ROLE: &str = "planter";

/// Each is explained in the prompt.
pub(super) fn kinds() -> impl Iterator<Item = &'static str> {
    ["contradiction", "number-conflict", "omission", "term-drift", "vague", "wrong-order"]
        .into_iter()
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Plantings {
    defects: Vec<Planting>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Planting {
    kind: String,
    edits: Vec<Edit>,
    #[serde(default)]
    evidence: Vec<Evidence>,
    note: String,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Edit {
    #[serde(default)]
    file: String,
    old: String,
    new: String,
}

/// Its answer is the bed with the defects in it. One that cannot be placed goes back to the model.
pub(super) fn ask<'a>(
    number: usize,
    target: &'a Target,
    bed: Bed,
    order: Vec<&'static str>,
    seed: u64,
) -> Result<Ask<'a, Bed>, Failure> {
    let facts = json!({"kinds": order, "focus": target.named, "seed": seed});
    let task = prompt::render(include_str!("../../../prompts/eval/plant.md"), &facts)?;
    let system = include_str!("../../../prompts/eval/plant-system.md");
    let prompt = Prompt::new(system, &enclose_files("spec", bed.sources()), &task);
    Ok(Ask::json(format!("spec{number}-plant"), ROLE, prompt).and_then(move |answer: Plantings| {
        let mut bed = bed.clone();
        for (planting, number) in answer.defects.iter().take(order.len()).zip(1..) {
            let sown = seed_of(planting, &order, target, &bed).and_then(|seed| bed.sow(&seed));
            sown.map_err(|complaint| format!("defect {number}: {complaint}"))?;
        }
        Ok(bed)
    }))
}

fn seed_of(
    planting: &Planting,
    order: &[&'static str],
    target: &Target,
    bed: &Bed,
) -> Result<Seed, String> {
    let kind = order.iter().find(|kind| **kind == planting.kind.trim());
    let kind = kind.ok_or(format!("the kind `{}` was not asked for", planting.kind))?;
    let place = |Edit { file, old, new }: &Edit| {
        let editable = bed.sources().iter().filter(|source| target.is_in_focus(source.path()));
        let placed =
            edit::replace(editable, file, old, new).map_err(|refusal| refusal.to_string())?;
        Ok((placed.source.path().to_owned(), placed.splice))
    };
    let edits = planting.edits.iter().map(place).collect::<Result<_, String>>()?;
    let witnesses = locate(&Matcher::new(bed.sources()), &planting.evidence);
    if witnesses.len() < planting.evidence.len() {
        return Err("a quotation in `evidence` is not in the spec".to_owned());
    }
    Ok(Seed {
        kind,
        is_mechanical: false,
        note: one_line(&planting.note),
        edits,
        witnesses: witnesses.into_iter().map(|place| (place.file, place.span)).collect(),
    })
}
