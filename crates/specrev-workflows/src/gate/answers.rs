//! A reviewer's answer, and the verdict that the program makes of it.

use std::collections::HashSet;

use schemars::JsonSchema;
use serde::Deserialize;
use specrev_core::quote::Matcher;
use specrev_core::{Finding, Severity, Source};
use specrev_project::{Failure, files, outbound};
use specrev_run::prompt;
use specrev_trace::Row;

use super::reviewers::{Dossier, Material, Reviewer, SECURITY, TESTER, changed_in};
use super::tester::{self, Judgement};
use super::verdict::{Issue, Verdict};
use crate::judge::parts::Part;

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct Review {
    /// The path of every changed file that you read.
    files: Vec<String>,
    issues: Vec<Remark>,
    /// What you covered and what you concluded, in a sentence or two.
    summary: String,
    status: Said,
}

#[derive(Debug, Deserialize, JsonSchema)]
pub(super) struct TestersReview {
    pub criteria: Vec<Judgement>,
    #[serde(flatten)]
    pub review: Review,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Said {
    Pass,
    Fail,
}

#[derive(Debug, Deserialize, JsonSchema)]
struct Remark {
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

/// One answer, or why there is none.
pub(super) type Answer = Result<TestersReview, Failure>;

impl Dossier<'_> {
    pub(super) fn verdict(
        &self,
        reviewer: &Reviewer,
        parts: &[Part],
        answers: Vec<Answer>,
        coverage_map: &mut [Row],
    ) -> Verdict {
        let (mut issues, mut summaries, mut judgements) = (Vec::new(), Vec::new(), Vec::new());
        let mut said_pass = true;
        for (part, answer) in parts.iter().zip(answers) {
            let TestersReview { criteria, review } = match answer {
                Ok(answer) => answer,
                Err(Failure { message, help, .. }) => {
                    summaries.push("No usable verdict.".to_owned());
                    issues.push(Issue::high(
                        message,
                        format!("the code needs no change for this; {help}"),
                    ));
                    continue;
                }
            };
            let covered: HashSet<&str> =
                review.files.iter().flat_map(|written| spellings(written)).collect();
            let skipped: Vec<_> =
                changed_in(part).into_iter().filter(|file| !covered.contains(file)).collect();
            if !skipped.is_empty() {
                let issue = format!("the reviewer left out `{}`", skipped.join("`, `"));
                issues
                    .push(Issue::high(issue, "the code needs no change for this; review it again"));
            }
            said_pass &= review.status == Said::Pass;
            issues.extend(review.issues.into_iter().map(|remark| self.issue(remark)));
            summaries.push(prompt::one_line(&review.summary));
            judgements.extend(criteria);
        }
        if reviewer.role == SECURITY {
            let own = self.material.change.findings().into_iter();
            issues.extend(own.map(|Finding { message, help, location, .. }| Issue {
                file: Some(location.file),
                ..Issue::high(message, help)
            }));
        }
        if reviewer.role == TESTER {
            issues.extend(tester::issues(self.tracer, self.traced, &judgements, coverage_map));
        }
        Verdict::new(
            format!("{}{}", self.prefix, reviewer.agent),
            said_pass,
            summaries.join(" "),
            issues,
        )
    }

    /// An issue whose quotation is not found still counts; it only has no line.
    fn issue(&self, Remark { file, quote, issue, recommendation, severity }: Remark) -> Issue {
        let Material { change, test_files, .. } = self.material;
        let mut shown = change
            .diffs
            .iter()
            .chain(test_files)
            .map(|piece| &piece.file)
            .chain(&self.tracer.target.files);
        let file = shown.find(|known| spellings(&file).any(|name| name == *known)).cloned();
        let source = file.as_deref().and_then(|file| files::read(self.tracer.root(), file).ok());
        // The reviewer quotes the masks that it was shown.
        let quote = outbound::mask(&quote);
        let source = source.map(|source| Source::new(source.path(), outbound::mask(source.text())));
        let issue = Issue {
            severity: severity.max(Severity::Low),
            file,
            ..Issue::high(issue, recommendation)
        };
        match source.and_then(|source| locate(&source, &quote)) {
            Some(location) => issue.at(location),
            None => issue,
        }
    }
}

fn locate(source: &Source, quote: &str) -> Option<specrev_core::Location> {
    let unmarked: Vec<_> =
        quote.lines().map(|line| line.strip_prefix('+').unwrap_or(line)).collect();
    let matcher = Matcher::new([source]);
    let found = [quote, &unmarked.join("\n")]
        .into_iter()
        .find_map(|quote| matcher.find("", quote).into_iter().next())?;
    Some(source.location(found.span))
}

/// The files that a reviewer may mean by a name.
fn spellings(written: &str) -> impl Iterator<Item = &str> {
    let written = written.trim().trim_matches('`').trim_start_matches("./");
    std::iter::once(written).chain(written.split_once(" (piece ").map(|(name, _)| name))
}

impl TestersReview {
    pub(super) fn validated(self) -> Result<Self, String> {
        let Review { issues, summary, status, .. } = &self.review;
        if summary.trim().is_empty() {
            Err("`summary` is empty".to_owned())
        } else if issues
            .iter()
            .any(|one| one.issue.trim().is_empty() || one.recommendation.trim().is_empty())
        {
            Err("an issue lacks its `issue` or `recommendation`".to_owned())
        } else if *status == Said::Fail
            && issues.is_empty()
            && self.criteria.iter().all(Judgement::is_sound)
        {
            Err("the status is `fail`, but no issue says why".to_owned())
        } else {
            Ok(self)
        }
    }
}
