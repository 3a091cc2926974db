//! One reading of an edit: which of the open findings it fixes, and what it breaks.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use specrev_core::quote::Matcher;
use specrev_core::{Location, Source};
use specrev_project::Failure;
use specrev_run::model::estimate_tokens;
use specrev_run::prompt::{Prompt, enclose};
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::excerpt::Passages;
use super::{
    Briefing, Claim, Code, Inquiry, REVIEWER, Remark, Room, ShownClaim, SpecEdit, overlap, parts,
    render, with_ids,
};

/// The name of this reading, and so the rule of its own findings.
pub(crate) const RECHECK: &str = "recheck";

// A doc comment on these two would become part of the schema.
#[derive(Deserialize, JsonSchema)]
struct RecheckAnswer {
    #[serde(default)]
    fixed: Vec<Ruling>,
    #[serde(default)]
    open: Vec<Ruling>,
    findings: Vec<Remark>,
}

#[derive(Deserialize, JsonSchema)]
struct Ruling {
    finding: String,
    #[serde(default)]
    quote: String,
}

pub(crate) struct Recheck<'a> {
    pub before: &'a [Source],
    /// The spec as it is now.
    pub briefing: &'a Briefing,
    pub edit: &'a SpecEdit,
    /// With their places in the text before.
    pub open: &'a [Claim],
    /// Whether the briefing's leads into the code are those of the changed text.
    pub has_leads: bool,
}

pub(crate) struct Rechecked {
    /// For each open claim, `None` if it is fixed, and otherwise the claim in the new text.
    pub still_open: Vec<Option<Claim>>,
    pub new: Vec<Claim>,
}

impl Recheck<'_> {
    /// It is one call, unless the findings do not fit the model's context together.
    pub(crate) fn ask(
        &self,
        run: &mut Run<'_>,
        id: &str,
        code: &mut Code,
    ) -> Result<Rechecked, Halt> {
        let matcher = Matcher::new(self.briefing.quotable());
        let carried: Vec<Claim> = self.open.iter().map(|it| it.carried_into(&matcher)).collect();
        let room = Room::of(run, REVIEWER)?;
        let sizes = self.open.iter().map(|claim| claim.shown(1).tokens());
        let mut batches = parts::group(sizes, room.left_beside(0) / 2, |_, _| false);
        if batches.is_empty() {
            batches.push(0..0);
        }
        let prompts = batches.iter().map(|batch| self.prompt(room, code, batch.clone(), &carried));
        let prompts = prompts.collect::<Result<Vec<_>, _>>()?;
        let inquiry = |((id, prompt), batch): ((String, Prompt), std::ops::Range<usize>)| {
            let ask = Ask::json(id, REVIEWER, prompt)
                .without_fields("findings", ["absent", "rebuts", "reading", "from_change"]);
            Inquiry::from(ask.and_then(move |answer: RecheckAnswer| answer.checked(batch.clone())))
        };
        let inquiries = with_ids(id, prompts).zip(batches).map(inquiry).collect();
        run.stage("checking the change");
        let answers = code.ask(run, room, inquiries, OnFailure::Halt)?;

        let old_matcher = Matcher::new(self.before);
        let mut still_open: Vec<Option<Claim>> = carried.into_iter().map(Some).collect();
        let mut remarks = Vec::new();
        for answer in answers.into_iter().flatten() {
            for Ruling { finding, quote } in answer.fixed {
                let Some(index) = ShownClaim::index_of(&finding) else { continue };
                // The model's word is not enough: the edit must have reached the finding, or hold
                // the words that are said to settle it.
                if self.is_touched(&self.open[index])
                    || among(&matcher, &quote, &self.edit.written).is_some()
                    || among(&old_matcher, &quote, &self.edit.removed).is_some()
                {
                    still_open[index] = None;
                }
            }
            for Ruling { finding, quote } in answer.open {
                if let Some(index) = ShownClaim::index_of(&finding)
                    && let Some(claim) = &mut still_open[index]
                    && claim.places.len() < self.open[index].places.len()
                {
                    let moved = among(&matcher, &quote, &self.edit.written);
                    let is_new = |it: &Location| !claim.places.iter().any(|own| overlap(own, it));
                    claim.places.extend(moved.filter(is_new));
                }
            }
            remarks.extend(answer.findings.into_iter().map(|remark| (RECHECK, remark)));
        }
        Ok(Rechecked { still_open, new: code.claims(run, id, self.briefing, remarks)? })
    }

    fn is_touched(&self, claim: &Claim) -> bool {
        claim.places.iter().any(|place| self.edit.removed.iter().any(|line| overlap(line, place)))
    }

    fn prompt(
        &self,
        room: Room,
        code: &Code,
        batch: std::ops::Range<usize>,
        carried: &[Claim],
    ) -> Result<Prompt, Failure> {
        /// Beside the changed text, a short spec is shown this much, and a long one an eighth.
        const LEAST_CONTEXT_TOKENS: u64 = 500;
        const LEAD_TOKENS: u64 = 900;
        /// So few findings are all shown in full. Of more, the untouched ones get only a title.
        const FEW: usize = 4;
        /// Passages of up to an eighth of this are not cut.
        const CUTTING_ROOM: u64 = 2_400;
        let Self { briefing, edit, open, .. } = self;
        let (touched, untouched): (Vec<usize>, Vec<usize>) =
            batch.partition(|&index| open.len() <= FEW || self.is_touched(&open[index]));
        let shown = |indexes: &[usize]| -> Vec<ShownClaim<'_>> {
            indexes.iter().map(|&index| open[index].shown(index + 1)).collect()
        };
        let change = if room.can_spare(&edit.diff) {
            enclose("change", "since the review", &edit.diff)
        } else {
            "It is too long to show, so go by the passages.\n".to_owned()
        };
        let names_code = self.has_leads && edit.written.iter().any(|line| line.quote.contains('`'));
        let lead_tokens = if names_code { LEAD_TOKENS.min(room.left_beside(0) / 8) } else { 0 };
        let text = |passages: &str, has_context: bool| {
            let facts = json!({
                "change": change,
                "passages": passages,
                "has_context": has_context,
                "leads": briefing.code.shown(lead_tokens)?,
                "folder": code.whereabouts().map(|it| it["folder"].clone()),
                "touched": shown(&touched),
                "untouched": shown(&untouched),
            });
            render(include_str!("../../prompts/judge/recheck.md"), &facts)
        };

        let whole: u64 = briefing.sources.iter().map(|file| estimate_tokens(file.text())).sum();
        let mut wanted = edit.written.clone();
        wanted.extend(touched.iter().flat_map(|&index| carried[index].places.clone()));
        let needed: u64 = wanted.iter().map(|place| estimate_tokens(&place.quote)).sum();
        let tokens =
            (needed + LEAST_CONTEXT_TOKENS.max(whole / 8)).min(room.for_spec(&text("", true)?)?);
        let (spec, context) = (briefing.in_force().collect(), briefing.beside().collect());
        let passages = Passages::with_context(spec, context, tokens.max(CUTTING_ROOM));
        let chosen = passages.around(&wanted.iter().collect::<Vec<_>>(), BTreeSet::new(), tokens);
        let system = include_str!("../../prompts/judge/system.md");
        let system = render(system, &json!({"has_code": briefing.has_code()}))?;
        Ok(Prompt::new(&system, "", &text(&passages.text(&chosen), passages.has_context(&chosen))?))
    }
}

impl RecheckAnswer {
    /// Keeps the rulings on the findings that were shown, of which each must have one.
    fn checked(mut self, batch: std::ops::Range<usize>) -> Result<Self, String> {
        let index_of =
            |it: &Ruling| ShownClaim::index_of(&it.finding).filter(|at| batch.contains(at));
        self.open.retain(|it| index_of(it).is_some());
        let open: BTreeSet<usize> = self.open.iter().filter_map(index_of).collect();
        self.fixed.retain(|it| index_of(it).is_some_and(|index| !open.contains(&index)));
        let fixed: BTreeSet<usize> = self.fixed.iter().filter_map(index_of).collect();
        let missing = batch.clone().filter(|index| !open.contains(index) && !fixed.contains(index));
        let missing: Vec<String> = missing.map(|index| format!("f{}", index + 1)).collect();
        if !missing.is_empty() {
            return Err(format!("neither `fixed` nor `open` lists {}", missing.join(", ")));
        }
        Ok(self)
    }
}

/// The place of a quotation, if it is on one of these lines.
fn among(matcher: &Matcher<'_>, quote: &str, lines: &[Location]) -> Option<Location> {
    let mut places = matcher.find("", quote).into_iter().map(|hit| hit.source.location(hit.span));
    places.find(|place| lines.iter().any(|line| overlap(line, place)))
}
