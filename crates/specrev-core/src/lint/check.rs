//! Runs the rules over a spec.

use std::collections::BTreeSet;

use foldhash::HashMap;

use super::rules::unused_suppression;
use super::{Context, DraftFinding, Finding, Milestone, Rule, Settings, assign_ids};
use crate::edit::Splice;
use crate::spec::{Project, Spec};
use crate::syntax::Suppression;

/// A change that resolves a finding without altering what the spec demands.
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
    /// What was skipped or not recognised, so that no findings is not mistaken for a pass.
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
    for draft in &mut context.drafts {
        draft.is_lead &= !settings.names(draft.rule);
    }
    drop_weaker(&mut context.drafts);
    let is_false_alarm = spec.dialect().grammar().is_false_alarm;
    context.drafts.retain(|DraftFinding { rule, finding, document, .. }| {
        rule.dialect.is_some()
            || !spec.borrows(*document)
                && !is_false_alarm(spec, rule.name, &finding.location, project)
    });
    let suppressed = suppress(&mut context, rules);

    let mut drafts = context.drafts;
    drafts.retain(|draft| !draft.is_lead);
    drafts.sort_by(|a, b| {
        let here = &a.finding.location;
        let there = &b.finding.location;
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
        spec.dialect().owns(spec.path(), &fix.file)
            && !spec.dialect().is_frozen(spec.path(), project)
    };
    let fixes = fixes.filter(is_writable).collect();
    Checked { fixes, findings, suppressed, notes: context.notes, milestones: context.milestones }
}

/// Drops each finding that gives way to another rule's on the same line, so that one fault gets
/// one finding.
fn drop_weaker(drafts: &mut Vec<DraftFinding>) {
    let place = |draft: &DraftFinding, rule: &'static str, at: usize| {
        (draft.document, draft.finding.location.line, rule, at)
    };
    let mut reported = BTreeSet::new();
    let mut overridden = BTreeSet::new();
    for draft in drafts.iter().filter(|draft| !draft.is_lead) {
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

/// Drops what comments suppress, reports the comments that suppressed nothing, and returns how many
/// findings were dropped.
fn suppress(context: &mut Context<'_>, rules: &[&Rule]) -> usize {
    let comments = context.spec.suppressions();
    let mut by_rule: HashMap<(usize, &str), Vec<&Suppression>> = HashMap::default();
    for (document, comment) in &comments {
        for rule in &comment.rules {
            by_rule.entry((*document, rule)).or_default().push(comment);
        }
    }
    for comments in by_rule.values_mut() {
        comments.sort_by_key(|comment| (comment.covers.start, comment.covers.end));
    }
    let mut used = BTreeSet::new();
    let mut suppressed = 0;
    for draft in std::mem::take(&mut context.drafts) {
        if let Some(comments) = by_rule.get(&(draft.document, draft.rule.name))
            && let Some(comment) = covering(comments, draft.finding.location.span.start)
        {
            used.insert((draft.document, comment.span.start, draft.rule.name));
            suppressed += usize::from(!draft.is_lead);
        } else {
            context.drafts.push(draft);
        }
    }
    let mut unused = Vec::new();
    for (document, comment) in &comments {
        if comment.rules.is_empty() {
            unused.push((*document, comment, ""));
        }
        for rule in &comment.rules {
            // A rule that a comment names twice is unused the second time.
            let was_used = used.remove(&(*document, comment.span.start, rule.as_str()));
            if !was_used {
                unused.push((*document, comment, rule));
            }
        }
    }
    unused.retain(|&(document, ..)| !context.spec.borrows(document));
    unused.sort_by_key(|&(document, comment, rule)| (document, comment.span.start, rule));
    unused_suppression::report(context, rules, &unused);
    suppressed
}

/// The comment that covers the byte at `at`, among comments in the order of what they cover.
fn covering<'a>(comments: &[&'a Suppression], at: usize) -> Option<&'a Suppression> {
    // What comments cover nests only as deep as lists do, so the nearest few are enough to try.
    // The first few are tried too, because those that cover the whole file come first.
    const NEAREST: usize = 8;
    let started = &comments[..comments.partition_point(|comment| comment.covers.start <= at)];
    let near = started.iter().rev().take(NEAREST).chain(started.iter().take(NEAREST));
    near.copied().find(|comment| comment.covers.contains(&at))
}
