//! Decides which findings are the labelled defects, and what a revision left and added.

use std::collections::BTreeMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use specrev_core::Location;
use specrev_core::quote::Matcher;
use specrev_project::config::{Config, ConfigChoice};
use specrev_project::paths::HasPaths;
use specrev_project::{Failure, Report, Status, files};
use specrev_run::prompt::{Prompt, enclose, enclose_files};
use specrev_run::{Ask, Ending, Halt, OnFailure, Run, Site, Workflow};

use super::attempt::Attempt;
use super::by_rule;
use super::case::Defect;
use crate::judge::{Claim, Code, Evidence, Inquiry, Room, ShownClaim, locate, render};

pub(super) const ROLE: &str = "judge";
/// Lines shown on each side of a labelled place.
const CONTEXT: usize = 3;

/// How findings are matched to defects. Stored in the journal.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Method {
    Model,
    RuleAndPlace,
}

/// What became of a defect under `revise`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Fate {
    Fixed,
    Asked,
    Left,
}

/// What one of the first findings is worth to the spec's author.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(description = "")]
pub enum Worth {
    Useful,
    Moot,
    False,
}

/// How many of the first findings are rated.
const RATED: usize = 5;

#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Judging {
    pub method: Method,
    /// The folder of the case.
    pub folder: PathBuf,
    pub defects: Vec<Defect>,
    pub attempt: Attempt,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct CaseVerdict {
    /// One for each defect, in their order.
    pub rulings: Vec<DefectMatches>,
    pub added: Vec<AddedDefect>,
    /// By the finding's index, with the judge's reason.
    pub worth: BTreeMap<usize, (Worth, String)>,
}

#[derive(Debug, Default, Serialize)]
pub(super) struct DefectMatches {
    /// Indices into the findings, and past their end into those set aside.
    pub matches: Vec<usize>,
    pub reason: String,
    pub fate: Option<Fate>,
}

/// A defect that a revision brought in.
#[derive(Debug, Clone, Serialize)]
pub struct AddedDefect {
    pub problem: String,
    /// In the revised text.
    pub places: Vec<Location>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Rulings {
    defects: Vec<Ruling>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct RatedRulings {
    defects: Vec<Ruling>,
    #[serde(default)]
    ratings: Vec<Rating>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Rating {
    finding: String,
    #[serde(default)]
    reason: String,
    worth: Worth,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Ruling {
    defect: String,
    #[serde(default)]
    reason: String,
    findings: Vec<String>,
    #[serde(default)]
    #[schemars(with = "Fate")]
    fate: Option<Fate>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct RevisionRulings {
    defects: Vec<Ruling>,
    added: Vec<NewDefect>,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct NewDefect {
    #[serde(default)]
    evidence: Vec<Evidence>,
    problem: String,
}

impl Judging {
    fn claims(&self) -> impl Iterator<Item = &Claim> {
        self.attempt.findings.iter().chain(&self.attempt.set_aside)
    }

    fn by_rule_and_place(&self, defect: &Defect) -> DefectMatches {
        let hits = self.claims().enumerate().filter(|(_, claim)| by_rule::reports(claim, defect));
        DefectMatches {
            matches: hits.map(|(index, _)| index).collect(),
            ..DefectMatches::default()
        }
    }

    fn shown(&self, defect: &Defect, number: usize) -> Result<Value, Failure> {
        let mut passages = String::new();
        for (file, first, last) in defect.places() {
            let source = files::read(&self.folder, file)?;
            let start = source.line_span(first.saturating_sub(CONTEXT).max(1)).start;
            let end = source.line_span(last.saturating_add(CONTEXT)).end;
            let name = format!("{file}, around lines {first} to {last}");
            passages += &enclose("spec", &name, &source.text()[start..end]);
        }
        let Defect { kind, note, .. } = defect;
        Ok(json!({"id": format!("d{number}"), "kind": kind, "note": note, "passages": passages}))
    }

    /// `rating` is the further task of rating the first findings, if there is one.
    fn prompt(&self, rating: &str) -> Result<Prompt, Failure> {
        let defects =
            self.defects.iter().zip(1..).map(|(defect, number)| self.shown(defect, number));
        let findings: Vec<ShownClaim<'_>> =
            self.claims().zip(1..).map(|(claim, number)| claim.shown(number)).collect();
        let revision = self.attempt.revision.as_ref().map(|revision| {
            json!({
                "spec": enclose_files("revised", &revision.sources),
                "diff": enclose("diff", "what the revision changed", &revision.diff),
                "questions": revision.questions,
            })
        });
        let defects = defects.collect::<Result<Vec<_>, _>>()?;
        let facts = json!({"defects": defects, "findings": findings, "revision": revision});
        let task = render(include_str!("../../prompts/eval/judge.md"), &facts)?;
        Ok(Prompt::new(include_str!("../../prompts/eval/judge-system.md"), "", &(task + rating)))
    }

    /// A defect that is passed over, or a finding that does not exist, goes back to the judge.
    fn matches(&self, rulings: &[Ruling]) -> Result<Vec<DefectMatches>, String> {
        let ruled = |number: usize| {
            let id = format!("d{number}");
            let ruling =
                rulings.iter().find(|ruling| ruling.defect.trim().eq_ignore_ascii_case(&id));
            let ruling = ruling.ok_or(format!("there is no ruling on {id}"))?;
            if self.attempt.revision.is_some() && ruling.fate.is_none() {
                return Err(format!("{id} has no `fate`"));
            }
            let index = |finding: &String| {
                let index =
                    ShownClaim::index_of(finding).filter(|&index| index < self.claims().count());
                index.ok_or(format!("there is no finding `{finding}`"))
            };
            let mut matches = ruling.findings.iter().map(index).collect::<Result<Vec<_>, _>>()?;
            matches.sort_unstable();
            matches.dedup();
            Ok(DefectMatches { matches, reason: ruling.reason.clone(), fate: ruling.fate })
        };
        (1..=self.defects.len()).map(ruled).collect()
    }

    /// Also asks what the first findings are worth, with the spec and the code in view.
    fn with_ratings(&self, run: &mut Run<'_>) -> Result<CaseVerdict, Halt> {
        let (spec, count) = (&self.attempt.spec, self.attempt.findings.len().min(RATED));
        let table = Config::load(&self.folder, &ConfigChoice::Project)?.review;
        let mut code = Code::survey(run, ROLE, &self.folder, &table, spec)?;
        let room = Room::of(run, ROLE)?;
        let facts = json!({"spec": enclose_files("spec", spec), "count": count});
        let mut rating = render(include_str!("../../prompts/eval/rating.md"), &facts)?;
        let tokens = self.prompt(&rating)?.tokens();
        let may_look = code.has_room(room, tokens);
        if may_look {
            rating += &code.instructions(true, "")?;
        } else if room.left_beside(tokens) == 0 {
            rating.clear();
        }
        let ask = Ask::json("matches", ROLE, self.prompt(&rating)?)
            .without_fields("defects", ["fate"])
            .and_then(|answer: RatedRulings| {
                let rated = |Rating { finding, reason, worth }| {
                    let index = ShownClaim::index_of(&finding).filter(|&index| index < count)?;
                    Some((index, (worth, reason)))
                };
                let worth = answer.ratings.into_iter().filter_map(rated).collect();
                Ok(CaseVerdict {
                    rulings: self.matches(&answer.defects)?,
                    added: Vec::new(),
                    worth,
                })
            });
        Ok(code.ask(run, room, vec![Inquiry { ask, may_look }], OnFailure::Halt)?.swap_remove(0)?)
    }

    fn by_model(&self, run: &mut Run<'_>) -> Result<CaseVerdict, Halt> {
        run.stage("judging");
        if !self.attempt.spec.is_empty() {
            return self.with_ratings(run);
        }
        let Some(revision) = &self.attempt.revision else {
            let ask =
                Ask::json("matches", ROLE, self.prompt("")?).without_fields("defects", ["fate"]);
            let rulings =
                run.ask_one(ask.and_then(|answer: Rulings| self.matches(&answer.defects)))?;
            return Ok(CaseVerdict { rulings, ..CaseVerdict::default() });
        };
        let ask = Ask::json("matches", ROLE, self.prompt("")?)
            .and_then(|answer: RevisionRulings| Ok((self.matches(&answer.defects)?, answer.added)));
        let (mut rulings, added) = run.ask_one(ask)?;
        // Whatever the judge says, a revision that changed nothing has fixed and added nothing.
        if revision.diff.is_empty() {
            for ruling in rulings.iter_mut().filter(|ruling| ruling.fate == Some(Fate::Fixed)) {
                ruling.fate = Some(Fate::Left);
            }
            return Ok(CaseVerdict { rulings, ..CaseVerdict::default() });
        }
        let matcher = Matcher::new(&revision.sources);
        let placed = |new: NewDefect| AddedDefect {
            problem: new.problem,
            places: locate(&matcher, &new.evidence),
        };
        Ok(CaseVerdict {
            rulings,
            added: added.into_iter().map(placed).collect(),
            worth: BTreeMap::new(),
        })
    }
}

impl Workflow for Judging {
    const COMMAND: &'static str = ROLE;
    const REUSES_ANSWERS: bool = true;
    type Detail = CaseVerdict;

    fn site(&mut self) -> Site<'_> {
        Site { root: &mut self.folder, subject: ROLE }
    }

    fn writes(&self) -> bool {
        false
    }

    fn most_calls_after(&self, _: u64) -> u64 {
        0
    }

    fn drive(&self, run: &mut Run<'_>) -> Ending<CaseVerdict> {
        let has_changes = self.attempt.revision.as_ref().is_some_and(|new| !new.diff.is_empty());
        let has_pairs = !self.defects.is_empty() && self.claims().next().is_some();
        let verdict = if self.method == Method::Model && (has_pairs || has_changes) {
            self.by_model(run)?
        } else {
            let rulings = self.defects.iter().map(|defect| self.by_rule_and_place(defect));
            CaseVerdict { rulings: rulings.collect(), ..CaseVerdict::default() }
        };
        Ok(Report::new(Self::COMMAND, Status::Measured, verdict))
    }
}

impl HasPaths for CaseVerdict {}
