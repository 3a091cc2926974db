use crate::dialects::hora::features::{Feature, Version};
use crate::dialects::hora::files;
use crate::dialects::hora::ledger::{ledger_entries, ledger_headings};
use crate::dialects::hora::roles::Role;
use crate::dialects::hora::stage::Stage;
use crate::dialects::hora::tables::{Names, TableKind};
use crate::lint::{Context, Rule, Severity};
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "hora-listed",
    severity: Severity::High,
    summary: "A listed Hora feature that is also specified, or whose annotations conflict",
    explanation: "`baseline: inventoried` lists inherited code without accepting it: a heading, its \
        annotations and a line of prose. Such a feature needs `built`, cannot be `to-spec`, cannot \
        stand under `Baseline: verified`, and cannot be new or already accepted. The number of listed \
        features is also compared with \"Not accepted\" in `_plan.md`.",
    bad: "=== specs/1.0.0/spec.md\n## Billing\n<!-- id: billing -->\n<!-- built: backend -->\n<!-- baseline: inventoried -->\n\
        Sends invoices.\n### Acceptance criteria\n- an invoice is sent monthly\n",
    good: "=== specs/1.0.0/spec.md\n## Billing\n<!-- id: billing -->\n<!-- built: backend -->\n<!-- baseline: inventoried -->\n\
        Sends invoices.\n",
    run,
    ..super::BASE
};

const NOT_ACCEPTED: Names = &["not accepted", "未受け入れ", "未受入"];

fn run(context: &mut Context<'_>) {
    let version = Version::of(context.spec);
    for feature in &version.features {
        check_annotations(context, feature);
        if feature.is_listed {
            check_contents(context, feature);
        }
    }
    let listed = version.features.iter().filter(|feature| feature.is_listed).count();
    let Some(ledger) =
        context.project.document(&files::record(context.spec.path(), "tasks", "_plan.md"))
    else {
        return;
    };
    let recorded = ledger_entries(&ledger, NOT_ACCEPTED).len();
    if recorded != listed {
        let span = ledger_headings(&ledger, NOT_ACCEPTED)
            .next()
            .map_or(ledger.source().line_span(1), |heading| heading.span.clone());
        context
            .report_in(ledger.source(), span, format!("listed features: the spec has {listed}, and \"Not accepted\" has {recorded}"))
            .help("plan the version again, or correct `baseline` in the spec")
            .severity(Severity::Medium)
            .ask("Which features are listed: those that the spec marks, or those that the plan records?");
    }
}

fn check_contents(context: &mut Context<'_>, feature: &Feature) {
    let documents = context.spec.documents();
    let blocks = [(&feature.use_cases, "use cases"), (&feature.criteria, "acceptance criteria")];
    let blocks = blocks.into_iter().filter_map(|(entries, what)| {
        entries.first().map(|first| (first.document, first.span(documents), what, Stage::UseCases))
    });
    let tables = feature.tables.iter().filter_map(|(kind, document, span)| match kind {
        TableKind::Screen => Some((*document, span.clone(), "a screen", Stage::Screens)),
        TableKind::Data => Some((*document, span.clone(), "a data table", Stage::Design)),
        _ => None,
    });
    for (document, span, what, stage) in blocks.chain(tables) {
        context
            .report(document, span, format!("{} is only listed, but holds {what}", feature.name))
            .help("take that out, or specify the feature in full and drop `baseline: inventoried`")
            .send_back_to(stage);
    }
}

fn check_annotations(context: &mut Context<'_>, feature: &Feature) {
    let spec = context.spec;
    let name = &feature.name;
    let version = Version::of(spec);
    let section = &version.sections[feature.section];
    let stated = |names, value| {
        version.field(spec.documents(), Role::Assets, names).is_some_and(|(.., words)| {
            text::after_words(words.trim_start_matches('`'), value).is_some()
        })
    };
    let is_built = version.annotation(feature.section, "built").is_some();
    let is_to_spec = version
        .annotation(feature.section, "authority")
        .map_or_else(|| stated(&["authority"], "to-spec"), |authority| authority.is("to-spec"));
    let chain =
        if feature.is_listed { files::chain(spec.path(), context.project) } else { Vec::new() };
    let is_accepted_in = |folder: &String| {
        let ledger = context.project.document(&files::record(folder, "tasks", "_plan.md"));
        ledger.is_some_and(|ledger| {
            ledger_entries(&ledger, &["features", "機能"])
                .iter()
                .any(|entry| entry.is_done && Some(&entry.id) == section.id.as_ref())
        })
    };
    let conflict = if is_to_spec && feature.is_listed {
        "is listed as it stands, but is to be rebuilt to the spec"
    } else if is_to_spec && is_built {
        "is marked `built`, but is to be rebuilt to the spec"
    } else if !feature.is_listed {
        return;
    } else if !is_built {
        "is listed, but does not say how far it is `built`"
    } else if stated(&["baseline"], "verified") {
        "is listed, but the document says `Baseline: verified`"
    } else if chain
        .first()
        .is_some_and(|first| section.statements[0].version > files::number(first))
    {
        "is listed, but was added by a later version"
    } else if chain.iter().rev().skip(1).any(is_accepted_in) {
        "is listed, but an earlier version accepted it"
    } else {
        return;
    };
    context
        .report_heading(section.latest(), format!("{name} {conflict}"))
        .help("correct its `built`, `authority` or `baseline`")
        .ask(format!(
            "Is {name} inherited code that stays as it is, or a feature to specify and accept?"
        ));
}
