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

use super::mutated::{MutatedSpec, PlannedDefect};
use crate::judge::{Evidence, locate};

pub(super) const ROLE: &str = "planter";

/// Each kind is explained in the prompt.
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

/// The answer is the spec with the defects in it. A defect that cannot be placed goes back to
/// the model.
pub(super) fn ask<'a>(
    number: usize,
    target: &'a Target,
    mutated: MutatedSpec,
    kinds: Vec<&'static str>,
    seed: u64,
) -> Result<Ask<'a, MutatedSpec>, Failure> {
    let facts = json!({"kinds": kinds, "focus": target.named, "seed": seed});
    let task = prompt::render(include_str!("../../../prompts/eval/plant.md"), &facts)?;
    let system = include_str!("../../../prompts/eval/plant-system.md");
    let prompt = Prompt::new(system, &enclose_files("spec", mutated.sources()), &task);
    Ok(Ask::json(format!("spec{number}-plant"), ROLE, prompt).and_then(move |answer: Plantings| {
        let mut mutated = mutated.clone();
        for (planting, number) in answer.defects.iter().take(kinds.len()).zip(1..) {
            let applied =
                plan(planting, &kinds, target, &mutated).and_then(|defect| mutated.apply(&defect));
            applied.map_err(|complaint| format!("defect {number}: {complaint}"))?;
        }
        Ok(mutated)
    }))
}

fn plan(
    planting: &Planting,
    kinds: &[&'static str],
    target: &Target,
    mutated: &MutatedSpec,
) -> Result<PlannedDefect, String> {
    let kind = kinds.iter().find(|kind| **kind == planting.kind.trim());
    let kind = kind.ok_or(format!("the kind `{}` was not asked for", planting.kind))?;
    let place = |Edit { file, old, new }: &Edit| {
        let editable = mutated.sources().iter().filter(|source| target.is_in_focus(source.path()));
        let placed =
            edit::replace(editable, file, old, new).map_err(|refusal| refusal.to_string())?;
        Ok((placed.source.path().to_owned(), placed.splice))
    };
    let edits = planting.edits.iter().map(place).collect::<Result<_, String>>()?;
    let witnesses = locate(&Matcher::new(mutated.sources()), &planting.evidence);
    if witnesses.len() < planting.evidence.len() {
        return Err("a quotation in `evidence` is not in the spec".to_owned());
    }
    Ok(PlannedDefect {
        kind,
        is_mechanical: false,
        note: one_line(&planting.note),
        edits,
        witnesses: witnesses.into_iter().map(|place| (place.file, place.span)).collect(),
    })
}
