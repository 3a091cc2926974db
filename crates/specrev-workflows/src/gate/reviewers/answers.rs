//! A reviewer's answer, and the verdict that the program makes of it. The doc comments in the
//! answer's types are sent to the model, as part of the schema.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use specrev_core::quote::Matcher;
use specrev_core::{Finding, Location, Severity, Source};
use specrev_project::{Failure, files, outbound};
use specrev_run::prompt;
use specrev_trace::Row;

use super::tester::{self, CriterionJudgement};
use super::verdict::{Issue, Verdict};
use super::{ReviewInput, Reviewer, SECURITY, TESTER, changed_in};
use crate::exports::wannabuild;
use crate::judge::parts::Part;
use crate::judge::{self, Code, Evidence};

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct ReviewerAnswer {
    /// The path of every changed file that you read.
    files: Vec<String>,
    issues: Vec<AnsweredIssue>,
    /// What you covered and what you concluded, in a sentence or two.
    summary: String,
    status: AnsweredGrade,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct TesterAnswer {
    pub criteria: Vec<CriterionJudgement>,
    #[serde(flatten)]
    pub review: ReviewerAnswer,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum AnsweredGrade {
    Pass,
    Fail,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct AnsweredIssue {
    #[serde(default)]
    file: String,
    /// A line or two of that file, copied exactly, without the diff's leading `+` or space.
    #[serde(default)]
    quote: String,
    /// What goes wrong, and when.
    issue: String,
    /// The smallest change that puts it right.
    recommendation: String,
    severity: Severity,
}

impl ReviewInput<'_> {
    pub(super) fn verdict(
        &self,
        reviewer: &Reviewer,
        parts: &[Part],
        answers: Vec<Result<TesterAnswer, Failure>>,
        code: &Code,
        coverage_map: &mut [Row],
    ) -> Verdict {
        let (mut issues, mut summaries, mut judgements) = (Vec::new(), Vec::new(), Vec::new());
        let mut said_pass = true;
        for (part, answer) in parts.iter().zip(answers) {
            let TesterAnswer { criteria, review } = match answer {
                Ok(answer) => answer,
                Err(Failure { message, help, .. }) => {
                    summaries.push("No usable verdict.".to_owned());
                    let advice = format!("the code needs no change for this; {help}");
                    issues.push(Issue::high(message, advice));
                    continue;
                }
            };
            let covered: HashSet<&str> =
                review.files.iter().flat_map(|written| spellings(written)).collect();
            let skipped: Vec<_> =
                changed_in(part).into_iter().filter(|file| !covered.contains(file)).collect();
            if !skipped.is_empty() {
                let issue = format!("the reviewer left out `{}`", skipped.join("`, `"));
                let advice = "the code needs no change for this; review it again";
                issues.push(Issue::high(issue, advice));
            }
            said_pass &= review.status == AnsweredGrade::Pass;
            issues.extend(review.issues.into_iter().map(|issue| self.issue(issue, code)));
            summaries.push(prompt::one_line(&review.summary));
            judgements.extend(criteria);
        }
        if reviewer.role == SECURITY {
            let own = self.files.change.findings().into_iter();
            issues.extend(own.map(|Finding { message, help, location, .. }| Issue {
                file: Some(location.file),
                ..Issue::high(message, help)
            }));
        }
        if reviewer.role == TESTER {
            issues.extend(tester::issues(self.tracer, self.traced, &judgements, coverage_map));
        }
        let agent = wannabuild::agent_name(&self.tracer.target, reviewer.agent);
        Verdict::new(agent, said_pass, summaries.join(" "), issues)
    }

    /// An issue whose quotation is not found still counts; it only has no line.
    fn issue(&self, answered: AnsweredIssue, code: &Code) -> Issue {
        let AnsweredIssue { file, quote, issue, recommendation, severity } = answered;
        let pieces = self.files.change.diffs.iter().chain(&self.files.test_files);
        let mut shown = pieces.map(|piece| &piece.file).chain(&self.tracer.target.files);
        let known = shown.find(|known| spellings(&file).any(|name| name == *known)).cloned();
        let file =
            known.or_else(|| spellings(&file).find(|name| code.has_file(name)).map(str::to_owned));
        let location = file.as_deref().and_then(|file| self.locate(file, &quote));
        let severity = severity.max(Severity::Low);
        let issue = Issue { severity, file, ..Issue::high(issue, recommendation) };
        match location {
            Some(location) => issue.at(location),
            None => issue,
        }
    }

    /// The reviewer was shown masks in place of secrets, and may have copied a diff's `+` signs.
    fn locate(&self, file: &str, quote: &str) -> Option<Location> {
        let source = files::read(self.tracer.root(), file).ok()?;
        let masked = Source::new(source.path(), outbound::mask(source.text()));
        let quote = outbound::mask(quote);
        let lines: Vec<_> =
            quote.lines().map(|line| line.strip_prefix('+').unwrap_or(line)).collect();
        let without_signs = lines.join("\n");
        let evidence = [quote, without_signs].map(|quote| Evidence { file: String::new(), quote });
        judge::locate(&Matcher::new([&masked]), &evidence).into_iter().next()
    }
}

/// The files that a reviewer may mean by a name.
fn spellings(written: &str) -> impl Iterator<Item = &str> {
    let written = written.trim().trim_matches('`').trim_start_matches("./");
    std::iter::once(written).chain(written.split_once(" (piece ").map(|(name, _)| name))
}

impl TesterAnswer {
    pub(super) fn validated(self) -> Result<Self, String> {
        let ReviewerAnswer { issues, summary, status, .. } = &self.review;
        let is_blank = |text: &str| text.trim().is_empty();
        if is_blank(summary) {
            Err("`summary` is empty".to_owned())
        } else if issues.iter().any(|one| is_blank(&one.issue) || is_blank(&one.recommendation)) {
            Err("an issue lacks its `issue` or `recommendation`".to_owned())
        } else if *status == AnsweredGrade::Fail
            && issues.is_empty()
            && self.criteria.iter().all(CriterionJudgement::is_sound)
        {
            Err("the status is `fail`, but no issue says why".to_owned())
        } else {
            Ok(self)
        }
    }
}
