//! The passes that change only words: a new voice for a judgement already made, and the polish.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_project::Failure;
use specrev_run::prompt::enclose;
use specrev_run::{Ask, Halt, Run};

use super::{ask_optional, consolidation};
use crate::critique::findings::{Grade, LensRemark, Opinion, Words};
use crate::critique::memory::{MemoryReader, digest, store};
use crate::critique::plan::CritiquePlan;
use crate::critique::spec::Scope;

const POLISHER: &str = "polisher";
const REVOICE: &str = include_str!("../../../prompts/critique/revoice.md");
const POLISH: &str = include_str!("../../../prompts/critique/polish.md");

// Also stored in the journal and in the cache of polished answers.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct WordingAnswer {
    findings: Vec<Reworded>,
    #[serde(default)]
    verdict: String,
}

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Reworded {
    /// As given, such as `f2`.
    id: String,
    /// As given.
    evidence: String,
    severity: Grade,
    #[serde(flatten)]
    words: Words,
}

impl WordingAnswer {
    fn finding(&self, index: usize) -> Option<&Reworded> {
        self.findings.iter().find(|it| consolidation::position(&it.id, 'f') == Some(index))
    }

    fn applied_to(&self, mut opinion: Opinion, scope: &Scope<'_>) -> Opinion {
        for (index, point) in opinion.points.iter_mut().enumerate() {
            if let Some(reworded) = self.finding(index) {
                point.words.reword(reworded.words.clone(), scope);
            }
        }
        Opinion { verdict: self.verdict.clone(), is_voiced: true, ..opinion }
    }
}

/// Rewords an earlier opinion. The model sees only the lenses' words, and cannot regrade.
pub(super) fn revoice(
    run: &mut Run<'_>,
    CritiquePlan { scope, voice, .. }: &CritiquePlan<'_>,
    earlier: &Opinion,
    remarks: &[LensRemark],
) -> Result<(Opinion, Option<Failure>), Halt> {
    let points: Vec<_> = earlier.points.iter().map(|point| point.neutral(remarks)).collect();
    let neutral = Opinion { verdict: String::new(), is_voiced: points.is_empty(), points };
    if neutral.is_voiced {
        return Ok((neutral, None));
    }
    let findings = neutral.points.iter().map(|point| {
        let behind = point.from.iter().filter_map(|&index| remarks.get(index));
        let readers: Vec<_> = behind.map(|remark| consolidation::shown(remark, scope)).collect();
        json!({"evidence": point.evidence, "severity": point.severity, "readers": readers})
    });
    let facts = json!({"about": consolidation::about(scope)});
    let prompt = consolidation::prompt(REVOICE, facts, findings, voice)?;
    run.stage("Writing in the new voice");
    let ask = Ask::<WordingAnswer>::json("revoice", consolidation::ROLE, prompt);
    Ok(match ask_optional(run, ask)? {
        Ok(answer) => (answer.applied_to(neutral, scope), None),
        Err(failure) => (neutral, Some(failure)),
    })
}

/// The polished opinion, or why the polish was discarded.
pub(super) fn polish(
    run: &mut Run<'_>,
    CritiquePlan { scope, voice, store, .. }: &CritiquePlan<'_>,
    opinion: &Opinion,
) -> Result<Result<Opinion, String>, Halt> {
    let findings = opinion.points.iter().map(|point| {
        let mut shown = json!(point.words);
        shown["evidence"] = json!(point.evidence);
        shown["severity"] = json!(point.severity);
        shown
    });
    let facts =
        json!({"verdict": enclose("verdict", "verdict", &opinion.verdict), "lang": voice.lang});
    let prompt = consolidation::prompt(POLISH, facts, findings, voice)?;
    let key = digest(&prompt.text);
    let is_fresh = run.options().fresh;
    let cached: Option<WordingAnswer> = run.step("polished-before", || {
        if is_fresh {
            return Ok(None);
        }
        let cache = MemoryReader::new(store).object(store::POLISHED);
        Ok(cache[&key].as_str().and_then(|text| serde_json::from_str(text).ok()))
    })?;
    run.stage("Polishing");
    let answer = match cached {
        Some(answer) => answer,
        None => match ask_optional(run, Ask::json("polish", POLISHER, prompt))? {
            Ok(answer) => answer,
            Err(failure) => return Ok(Err(failure.message)),
        },
    };
    if let Err(reason) = require_same_findings(opinion, &answer, scope) {
        return Ok(Err(reason));
    }
    let text = json!(answer).to_string();
    run.effect("polish-cache", &key, |_| {
        store.update(store::POLISHED, |cache| drop(cache.insert(key.clone(), text.into())))
    })?;
    Ok(Ok(answer.applied_to(opinion.clone(), scope)))
}

/// Fails with the reason if any finding, citation or severity has changed.
fn require_same_findings(
    before: &Opinion,
    after: &WordingAnswer,
    scope: &Scope<'_>,
) -> Result<(), String> {
    for (index, point) in before.points.iter().enumerate() {
        let is_whole = |kept: &&Reworded| kept.words.texts().iter().all(|it| !it.trim().is_empty());
        let kept = after.finding(index).filter(is_whole);
        let kept = kept.ok_or_else(|| format!("it lost the finding at {}", point.evidence))?;
        let cited = |words: &Words| -> BTreeSet<String> {
            let inline = words.texts().into_iter().flat_map(|text| scope.citations_in(text));
            inline.chain([&*point.evidence]).map(str::to_owned).collect()
        };
        if kept.severity != point.severity {
            return Err(format!("it regraded the finding at {}", point.evidence));
        } else if kept.evidence.trim() != point.evidence
            || cited(&kept.words) != cited(&point.words)
        {
            return Err(format!("it changed a citation of the finding at {}", point.evidence));
        }
    }
    if after.findings.len() != before.points.len() {
        return Err("it added a finding".to_owned());
    } else if after.verdict.trim().is_empty() && !before.verdict.trim().is_empty() {
        return Err("it lost the verdict".to_owned());
    }
    Ok(())
}
