//! `.session.md`, where an interview about the product keeps its place.

use super::{WARNING, place};
use crate::dialects::product_tree::{Frontmatter, decisions};
use crate::lint::{Context, Rule};
use crate::syntax::yaml;
use crate::text::{Source, Span, path};

const FILE: &str = ".session.md";

pub(super) const RULES: &[Rule] = &[
    Rule {
        name: "session-stale",
        summary: "Interview notes that are older than an artifact",
        explanation: "Resuming from `.session.md` would bring back answers that have since been changed. The `updated` dates are compared.",
        bad: concat!(
            artifact!("vision.md": "id: VISION", "updated: 2026-03-01"),
            artifact!(".session.md": "updated: 2026-01-15")
        ),
        good: concat!(
            artifact!("vision.md": "id: VISION", "updated: 2026-03-01"),
            artifact!(".session.md": "updated: 2026-03-01")
        ),
        run: session_stale,
        ..WARNING
    },
    Rule {
        name: "session-superseded",
        summary: "Interview notes that are older than an active decision",
        explanation: "The decision may have overturned what `.session.md` says.",
        bad: concat!(
            artifact!("vision.md": "id: VISION"),
            artifact!(".session.md": "updated: 2026-01-15"),
            artifact!("decisions.md": "id: DEC-1", "status: active", "date: 2026-03-01")
        ),
        good: concat!(
            artifact!("vision.md": "id: VISION"),
            artifact!(".session.md": "updated: 2026-03-02"),
            artifact!("decisions.md": "id: DEC-1", "status: active", "date: 2026-03-01")
        ),
        run: session_superseded,
        ..WARNING
    },
    Rule {
        name: "session-md-gitignored",
        summary: "Interview notes that git ignores",
        explanation: "`.session.md` is meant to be committed, so that anyone can resume the interview.",
        bad: concat!(
            artifact!("vision.md": "id: VISION"),
            artifact!(".session.md": "updated: 2026-01-15"),
            "=== .gitignore\n.session.md\n"
        ),
        good: concat!(
            artifact!("vision.md": "id: VISION"),
            artifact!(".session.md": "updated: 2026-01-15")
        ),
        run: session_md_gitignored,
        ..WARNING
    },
];

fn beside(context: &Context<'_>, name: &str) -> Option<Source> {
    context.project.source(&path::join(context.spec.path(), name))
}

/// The notes, the day on which they were last updated, and where they say so.
fn session(context: &Context<'_>) -> Option<(Source, String, Span)> {
    let source = beside(context, FILE)?;
    let fields = Frontmatter::read(&source).ok()?.fields;
    Some((source, yaml::date(fields.word("updated")?)?.to_owned(), fields.place_of("updated")?))
}

fn session_stale(context: &mut Context<'_>) {
    let Some((source, updated, span)) = session(context) else { return };
    let tree = context.tree();
    let dated = tree
        .artifacts
        .iter()
        .filter_map(|node| Some((yaml::date(node.fields.word("updated")?)?, node)));
    if let Some((date, node)) =
        dated.max_by_key(|(date, _)| *date).filter(|(date, _)| *date > updated.as_str())
    {
        let message = format!("these notes are older than `{}`, updated on {date}", node.name());
        context
            .report_in(&source, span, message)
            .help("bring them up to date before resuming, or delete them")
            .related([place(node, "updated")]);
    }
}

fn session_superseded(context: &mut Context<'_>) {
    let Some(((source, updated, span), register)) =
        session(context).zip(beside(context, "decisions.md"))
    else {
        return;
    };
    let later = decisions(&register)
        .into_iter()
        .filter(|it| it.active.is_some() && it.date.as_ref() > Some(&updated));
    let later: Vec<String> = later.map(|decision| decision.id).collect();
    if !later.is_empty() {
        let message = format!("these notes are older than `{}`", later.join("`, `"));
        context
            .report_in(&source, span, message)
            .help("where they disagree, the decision holds: bring the notes up to date");
    }
}

fn session_md_gitignored(context: &mut Context<'_>) {
    if let Some(source) =
        beside(context, FILE).filter(|source| context.project.is_ignored(source.path()))
    {
        context
            .report_in(&source, source.line_span(1), format!("git ignores `{FILE}`"))
            .help("take it out of `.gitignore`, and commit it");
    }
}
