//! Runs the rules over a spec.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::rules::unused_suppression;
use super::{Context, Draft, Finding, Milestone, Rule, Settings, assign_ids};
use crate::edit::Splice;
use crate::spec::{Project, Spec};
use crate::syntax::Suppression;
use crate::text::path;

/// A change that settles a finding and cannot alter an obligation.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Fix {
    /// The finding's ID.
    pub finding: String,
    pub file: String,
    pub splice: Splice,
}

#[derive(Debug, Clone, Default)]
pub struct Checked {
    pub findings: Vec<Finding>,
    pub fixes: Vec<Fix>,
    /// How many findings a comment suppressed.
    pub suppressed: usize,
    /// What was skipped or not recognised, so that silence is not taken for a pass.
    pub notes: Vec<String>,
    pub milestones: Vec<Milestone>,
}

/// Runs those of `rules` that the settings enable.
pub(crate) fn check(
    rules: &[&'static Rule],
    spec: &Spec,
    base: Option<&Spec>,
    project: &dyn Project,
    settings: &Settings,
) -> Checked {
    let mut context = Context::new(spec, base, project, settings);
    for rule in rules.iter().filter(|rule| settings.is_enabled(rule)) {
        context.run(rule);
    }
    drop_weaker(&mut context.drafts);
    let is_false_alarm = spec.dialect().grammar().is_false_alarm;
    context.drafts.retain(|Draft { rule, finding, .. }| {
        rule.dialect.is_some() || !is_false_alarm(spec, rule.name, &finding.location, project)
    });
    let suppressed = suppress(&mut context, rules);

    let mut drafts = context.drafts;
    drafts.sort_by(|a, b| {
        let (here, there) = (&a.finding.location, &b.finding.location);
        (a.document, &here.file, here.span.start).cmp(&(b.document, &there.file, there.span.start))
    });
    drafts.dedup_by(|a, b| a.finding == b.finding);
    let (mut findings, splices): (Vec<_>, Vec<_>) =
        drafts.into_iter().map(|d| (d.finding, d.fix)).unzip();
    for finding in &mut findings {
        finding.severity = *settings.severities.get(&finding.rule).unwrap_or(&finding.severity);
    }
    assign_ids(&mut findings);
    let fixes = findings.iter().zip(splices).filter_map(|(finding, splice)| {
        Some(Fix {
            finding: finding.id.clone(),
            file: finding.location.file.clone(),
            splice: splice?,
        })
    });
    let is_writable = |fix: &Fix| {
        path::is_within(&fix.file, spec.path()) && !spec.dialect().is_frozen(spec.path(), project)
    };
    let fixes = fixes.filter(is_writable).collect();
    Checked { fixes, findings, suppressed, notes: context.notes, milestones: context.milestones }
}

/// Drops each finding that gives way to another rule's on the same line, so that one fault gets
/// one finding.
fn drop_weaker(drafts: &mut Vec<Draft>) {
    let place = |draft: &Draft, rule: &'static str, at: usize| {
        (draft.document, draft.finding.location.line, rule, at)
    };
    let mut reported = BTreeSet::new();
    let mut overridden = BTreeSet::new();
    for draft in drafts.iter() {
        let start = draft.finding.location.span.start;
        reported.insert(place(draft, draft.rule.name, start));
        overridden.extend(draft.rule.overrides.iter().map(|weaker| place(draft, weaker, start)));
    }
    drafts.retain(|draft| {
        let subject = draft.subject.clone().unwrap_or(0..usize::MAX);
        let is_among = |places: &BTreeSet<_>, rule| {
            let next = places.range(place(draft, rule, subject.start)..).next();
            next.is_some_and(|&next| next < place(draft, rule, subject.end))
        };
        !is_among(&overridden, draft.rule.name)
            && !draft.rule.yields_to.iter().any(|stronger| is_among(&reported, stronger))
    });
}

/// Drops what comments suppress, and reports the comments that suppressed nothing.
fn suppress(context: &mut Context<'_>, rules: &[&Rule]) -> usize {
    let comments: Vec<Vec<Suppression>> =
        context.spec.documents().iter().map(|d| d.suppressions()).collect();
    let mut by_file: HashMap<usize, HashMap<&str, Cover<'_>>> = HashMap::default();
    for (document, comments) in comments.iter().enumerate() {
        for comment in comments {
            for rule in &comment.rules {
                let cover = by_file.entry(document).or_default().entry(rule).or_default();
                cover.comments.push((comment, false));
            }
        }
    }
    by_file
        .values_mut()
        .flat_map(HashMap::values_mut)
        .for_each(|cover| cover.comments.sort_by_key(|(c, _)| (c.covers.start, c.covers.end)));
    let before = context.drafts.len();
    context.drafts.retain(|Draft { document, finding, .. }| {
        let cover = by_file.get_mut(document).and_then(|covers| covers.get_mut(&*finding.rule));
        !cover.is_some_and(|cover| cover.takes(finding.location.span.start))
    });
    let suppressed = before - context.drafts.len();
    let mut unused = Vec::new();
    for (document, covers) in by_file {
        for (rule, cover) in covers {
            let idle = cover.comments.into_iter().filter(|(_, is_used)| !is_used);
            unused.extend(idle.map(|(comment, _)| (document, comment, rule)));
        }
    }
    for (document, comments) in comments.iter().enumerate() {
        unused.extend(comments.iter().filter(|c| c.rules.is_empty()).map(|c| (document, c, "")));
    }
    unused.sort_by_key(|&(document, comment, rule)| (document, comment.span.start, rule));
    unused_suppression::report(context, rules, &unused);
    suppressed
}

/// One rule's suppressions in one file, in order, each with whether it has been used.
#[derive(Default)]
struct Cover<'a> {
    comments: Vec<(&'a Suppression, bool)>,
}

impl Cover<'_> {
    fn takes(&mut self, at: usize) -> bool {
        // The nearest few are enough, as covers nest only as lists do. A whole file's comes first.
        const NEAREST: usize = 8;
        let end = self.comments.partition_point(|(comment, _)| comment.covers.start <= at);
        let mut near = (0..end).rev().take(NEAREST).chain(0..end.min(NEAREST));
        let found = near.find(|&index| self.comments[index].0.covers.contains(&at));
        found.inspect(|&index| self.comments[index].1 = true).is_some()
    }
}
