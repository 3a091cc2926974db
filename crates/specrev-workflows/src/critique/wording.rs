//! The passes that change only words: a new voice for a judgement already made, and the polish.

use std::collections::BTreeSet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
use specrev_project::Failure;
use specrev_run::{Ask, Halt, OnFailure, Run};

use super::citation::citations;
use super::consolidation;
use super::memory::{self, Home, Reader};
use super::opinion::{Opinion, Words};
use super::remark::{Grade, Remark};
use super::scope::Scope;
use super::subject::digest;
use super::voice::Voice;

const POLISHER: &str = "polisher";

#[derive(Debug, Serialize, Deserialize, JsonSchema)]
struct Answer {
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

impl Answer {
    fn on(&self, index: usize) -> Option<&Reworded> {
        self.findings.iter().find(|it| consolidation::position(&it.id, 'f') == Some(index))
    }

    fn applied_to(&self, mut opinion: Opinion, scope: &Scope<'_>) -> Opinion {
        for (index, point) in opinion.points.iter_mut().enumerate() {
            point
                .words
                .reword(self.on(index).map(|it| it.words.clone()).unwrap_or_default(), scope);
        }
        Opinion { verdict: self.verdict.clone(), is_voiced: true, ..opinion }
    }
}

/// Says an earlier judgement anew. The model sees only the lenses' words, and cannot regrade.
pub(super) fn revoice(
    run: &mut Run<'_>,
    earlier: &Opinion,
    remarks: &[Remark],
    scope: &Scope<'_>,
    voice: &Voice,
) -> Result<(Opinion, Option<Failure>), Halt> {
    let points: Vec<_> = earlier.points.iter().map(|point| point.neutral(remarks)).collect();
    let neutral = Opinion { verdict: String::new(), is_voiced: points.is_empty(), points };
    if neutral.is_voiced {
        return Ok((neutral, None));
    }
    let findings = neutral.points.iter().map(|point| {
        let behind = point.from.iter().filter_map(|&index| remarks.get(index)).map(|remark| consolidation::shown(remark, scope));
        json!({"evidence": point.evidence, "severity": point.severity, "readers": behind.collect::<Vec<_>>()})
    });
    let prompt = consolidation::prompt(
        include_str!("../../prompts/critique/revoice.md"),
        json!({"about": consolidation::about(scope)}),
        findings,
        voice,
    )?;
    run.stage("Writing in the new voice");
    Ok(
        match run
            .ask(
                &[Ask::<Answer>::json("revoice", consolidation::ROLE, prompt)],
                OnFailure::Continue,
            )?
            .swap_remove(0)
        {
            Ok(answer) => (answer.applied_to(neutral, scope), None),
            Err(failure) => (neutral, Some(failure)),
        },
    )
}

/// The polished opinion, or why the polish was discarded.
pub(super) fn polish(
    run: &mut Run<'_>,
    opinion: &Opinion,
    scope: &Scope<'_>,
    voice: &Voice,
    home: &Home,
) -> Result<Result<Opinion, String>, Halt> {
    let findings = opinion.points.iter().map(|point| {
        let mut shown = json!(point.words);
        (shown["evidence"], shown["severity"]) = (json!(point.evidence), json!(point.severity));
        shown
    });
    let facts = json!({"verdict": specrev_run::prompt::enclose("verdict", "verdict", &opinion.verdict), "lang": voice.lang});
    let prompt = consolidation::prompt(
        include_str!("../../prompts/critique/polish.md"),
        facts,
        findings,
        voice,
    )?;
    let key = digest(&prompt.text);
    let is_fresh = run.options().fresh;
    let cached: Option<Answer> = run.step("polished-before", || {
        let cache = Reader::new(home).object(memory::POLISHED);
        Ok(cache[&key]
            .as_str()
            .filter(|_| !is_fresh)
            .and_then(|text| serde_json::from_str(text).ok()))
    })?;
    run.stage("Polishing");
    let answer = match cached {
        Some(answer) => Ok(answer),
        None => run
            .ask(&[Ask::<Answer>::json("polish", POLISHER, prompt)], OnFailure::Continue)?
            .swap_remove(0),
    };
    let answer = match answer
        .map_err(|failure| failure.message)
        .and_then(|answer| survives(opinion, &answer, scope).map(|()| answer))
    {
        Ok(answer) => answer,
        Err(reason) => return Ok(Err(reason)),
    };
    let text = json!(answer).to_string();
    run.effect("polish-cache", &key, |_| {
        home.update(memory::POLISHED, |cache| drop(cache.insert(key.clone(), text.into())))
    })?;
    Ok(Ok(answer.applied_to(opinion.clone(), scope)))
}

/// Whether every finding, citation and severity has come through.
fn survives(before: &Opinion, after: &Answer, scope: &Scope<'_>) -> Result<(), String> {
    for (index, point) in before.points.iter().enumerate() {
        let kept = after
            .on(index)
            .filter(|kept| kept.words.texts().iter().all(|text| !text.trim().is_empty()));
        let kept = kept.ok_or_else(|| format!("it lost the finding at {}", point.evidence))?;
        let cited = |words: &Words| -> BTreeSet<String> {
            let inline = words.texts().into_iter().flat_map(|text| citations(text, scope));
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
