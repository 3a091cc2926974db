//! The figures, for each case and in total, with all that they were worked out from.

use std::collections::BTreeMap;

use serde::Serialize;
use specrev_project::Status;
use specrev_project::paths::HasPaths;
use specrev_run::model::{Models, Usage};

use super::attempt::{Attempt, Subject};
use super::case::{Case, Defect};
use super::judging::{self, AddedDefect, CaseVerdict, DefectMatches, Fate, Judging, Method, Worth};
use crate::judge::{Claim, REVIEWER};

#[derive(Debug, Clone, Default, Serialize)]
pub struct Detail {
    /// `None` until every case has been judged.
    #[serde(flatten)]
    pub results: Option<Results>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Results {
    pub scored: Subject,
    /// The reviewer's model.
    pub model: Option<String>,
    pub judged_by: Method,
    pub judge_model: Option<String>,
    pub total: Figures,
    /// The names of the cases that count as nothing found.
    pub failed: Vec<String>,
    pub cases: Vec<ScoredCase>,
}

#[derive(Debug, Clone, Serialize)]
pub struct ScoredCase {
    pub name: String,
    /// What the IDs of its requests hold in place of the name.
    pub key: String,
    pub status: Status,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    pub figures: Figures,
    pub defects: Vec<ScoredDefect>,
    pub findings: Vec<NumberedClaim>,
    /// Refuted, dismissed or unverified, and numbered on from the findings.
    pub set_aside: Vec<NumberedClaim>,
    pub notes: Vec<String>,
    #[serde(flatten)]
    pub revised: Option<Revised>,
}

#[derive(Debug, Clone, Serialize)]
pub struct NumberedClaim {
    /// From 1, as in the judge's `f1`.
    pub number: usize,
    /// For the first five, with the reason that the judge gave.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worth: Option<Worth>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub worth_reason: Option<String>,
    #[serde(flatten)]
    pub claim: Claim,
}

#[derive(Debug, Clone, Serialize)]
pub struct Revised {
    pub added: Vec<AddedDefect>,
    pub questions: Vec<String>,
    pub diff: String,
}

#[derive(Debug, Clone, Serialize)]
pub struct ScoredDefect {
    #[serde(flatten)]
    pub label: Defect,
    /// The number of the first finding that reports it. `None` if it was missed.
    pub rank: Option<usize>,
    /// The numbers of all that report it, those set aside included.
    pub matches: Vec<usize>,
    /// The reason that the judge gave.
    pub reason: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fate: Option<Fate>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Figures {
    pub specs: usize,
    pub defects: usize,
    pub found: usize,
    pub found_in_5: usize,
    pub found_in_10: usize,
    /// Of the defects, those that only a reader of the code can find, and how many of them were found.
    pub needing_code: usize,
    pub found_needing_code: usize,
    /// Of the first five findings, how many the judge rated so.
    pub useful: usize,
    pub moot: usize,
    #[serde(rename = "false")]
    pub untrue: usize,
    /// Shares of the defects, from 0 to 1. `None` where there are no defects.
    pub recall: Option<f64>,
    pub recall_in_5: Option<f64>,
    pub recall_in_10: Option<f64>,
    pub findings: usize,
    pub medium_or_worse: usize,
    pub findings_per_spec: f64,
    pub medium_or_worse_per_spec: f64,
    pub unverified: usize,
    pub statuses: BTreeMap<String, usize>,
    pub usage: Usage,
    pub judge_usage: Usage,
    #[serde(flatten)]
    pub revise: Option<ReviseFigures>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct ReviseFigures {
    /// Still in the text, whether or not the owner was asked.
    pub defects_left: usize,
    /// Of those left, how many were put to the owner.
    pub defects_asked: usize,
    pub defects_added: usize,
    /// Means, over the cases.
    pub rounds: f64,
    pub growth_percent: f64,
}

impl Detail {
    pub(super) fn new(
        subject: &Subject,
        method: Method,
        models: &Models,
        cases: Vec<ScoredCase>,
    ) -> Self {
        let name = |role| models.for_role(role).ok().map(|model| model.name.clone());
        let failed = cases.iter().filter(|case| case.error.is_some());
        let results = Results {
            scored: subject.clone(),
            model: if *subject == Subject::Check { None } else { name(REVIEWER) },
            judged_by: method,
            judge_model: if method == Method::Model { name(judging::ROLE) } else { None },
            total: Figures::total(&cases),
            failed: failed.map(|case| case.name.clone()).collect(),
            cases,
        };
        Self { results: Some(results) }
    }
}

impl ScoredCase {
    /// A case that failed has an empty verdict: nothing was found, and every defect is left.
    pub(super) fn new(
        case: &Case,
        subject: &Subject,
        Judging { defects: labels, attempt, .. }: Judging,
        CaseVerdict { mut rulings, added, worth }: CaseVerdict,
        (usage, judge_usage): (Usage, Usage),
    ) -> Self {
        let Attempt { status, error, findings, set_aside, unverified, notes, revision, .. } =
            attempt;
        let is_revise = matches!(subject, Subject::Revise { .. });
        rulings.resize_with(labels.len(), DefectMatches::default);
        let score = |(label, ruling): (Defect, DefectMatches)| {
            let matches: Vec<usize> = ruling.matches.iter().map(|index| index + 1).collect();
            let rank = matches.first().copied().filter(|&number| number <= findings.len());
            let fate = is_revise.then(|| ruling.fate.unwrap_or(Fate::Left));
            ScoredDefect { label, rank, matches, reason: ruling.reason, fate }
        };
        let defects: Vec<ScoredDefect> = labels.into_iter().zip(rulings).map(score).collect();

        let within = |most| {
            defects.iter().filter_map(|defect| defect.rank).filter(|&rank| rank <= most).count()
        };
        let with_fate = |fate| defects.iter().filter(|defect| defect.fate == Some(fate)).count();
        let needing_code = || defects.iter().filter(|defect| defect.label.needs_code);
        let rated = |wanted| worth.values().filter(|(given, _)| *given == wanted).count();
        let figures = Figures {
            needing_code: needing_code().count(),
            found_needing_code: needing_code().filter(|defect| defect.rank.is_some()).count(),
            useful: rated(Worth::Useful),
            moot: rated(Worth::Moot),
            untrue: rated(Worth::False),
            specs: 1,
            defects: defects.len(),
            found: within(usize::MAX),
            found_in_5: within(5),
            found_in_10: within(10),
            findings: findings.len(),
            medium_or_worse: findings.iter().filter(|claim| claim.matters()).count(),
            unverified,
            statuses: [(status.to_string(), 1)].into(),
            usage,
            judge_usage,
            revise: is_revise.then(|| ReviseFigures {
                defects_left: defects.len() - with_fate(Fate::Fixed),
                defects_asked: with_fate(Fate::Asked),
                defects_added: added.len(),
                rounds: revision.as_ref().map_or(0.0, |revision| revision.rounds.into()),
                growth_percent: revision.as_ref().map_or(0.0, |it| it.growth_percent as f64),
            }),
            ..Figures::default()
        };
        let numbered = |claims: Vec<Claim>, first: usize| {
            let numbered = |(number, claim): (usize, _)| {
                let (worth, worth_reason) = worth.get(&(number - 1)).cloned().unzip();
                NumberedClaim { number, worth, worth_reason, claim }
            };
            (first..).zip(claims).map(numbered).collect()
        };
        Self {
            name: case.name.clone(),
            key: case.key(),
            status,
            error,
            figures: figures.with_shares(),
            defects,
            set_aside: numbered(set_aside, findings.len() + 1),
            findings: numbered(findings, 1),
            notes,
            revised: revision.map(|it| Revised { added, questions: it.questions, diff: it.diff }),
        }
    }
}

impl Figures {
    fn total(cases: &[ScoredCase]) -> Self {
        let mut total = Self::default();
        for figures in cases.iter().map(|case| &case.figures) {
            total.specs += 1;
            total.defects += figures.defects;
            total.found += figures.found;
            total.found_in_5 += figures.found_in_5;
            total.found_in_10 += figures.found_in_10;
            total.needing_code += figures.needing_code;
            total.found_needing_code += figures.found_needing_code;
            total.useful += figures.useful;
            total.moot += figures.moot;
            total.untrue += figures.untrue;
            total.findings += figures.findings;
            total.medium_or_worse += figures.medium_or_worse;
            total.unverified += figures.unverified;
            for (status, count) in &figures.statuses {
                *total.statuses.entry(status.clone()).or_default() += count;
            }
            total.usage.add(&figures.usage);
            total.judge_usage.add(&figures.judge_usage);
            if let Some(own) = &figures.revise {
                let sum = total.revise.get_or_insert_default();
                sum.defects_left += own.defects_left;
                sum.defects_asked += own.defects_asked;
                sum.defects_added += own.defects_added;
                sum.rounds += own.rounds;
                sum.growth_percent += own.growth_percent;
            }
        }
        if let Some(sum) = &mut total.revise {
            sum.rounds = ratio(sum.rounds, total.specs);
            sum.growth_percent = ratio(sum.growth_percent, total.specs);
        }
        total.with_shares()
    }

    fn with_shares(self) -> Self {
        let share = |found: usize| (self.defects > 0).then(|| ratio(found as f64, self.defects));
        Self {
            recall: share(self.found),
            recall_in_5: share(self.found_in_5),
            recall_in_10: share(self.found_in_10),
            findings_per_spec: ratio(self.findings as f64, self.specs),
            medium_or_worse_per_spec: ratio(self.medium_or_worse as f64, self.specs),
            ..self
        }
    }
}

fn ratio(part: f64, whole: usize) -> f64 {
    (part / whole.max(1) as f64 * 1e3).round() / 1e3
}

impl HasPaths for Detail {}
