use foldhash::HashMap;

use crate::dialects::hora::features::{ListEntry, Version, cited_ids};
use crate::dialects::hora::order::{BuildOrder, BuildTime};
use crate::dialects::hora::stage::Stage;
use crate::dialects::hora::tables::TableKind;
use crate::lint::{Context, Rule, Severity};
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "hora-forward",
    severity: Severity::High,
    summary: "A Hora feature that relies on one that is built after it",
    explanation: "It cannot be accepted when its turn comes. First the plan's order is held against \
        `depends`. If that holds, each feature's use cases and criteria are searched for the ID or an \
        operation of a later feature; its heading in prose is `low`. Listed features, and those of \
        earlier versions, count as built. A plan item without an ID is matched by its words, and \
        what rests on that alone is `medium`.",
    bad: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n## Fees\n<!-- id: fees -->\n<!-- depends: loans -->\n\
        ## Implementation plan\n### Milestone 1\n1. #fees\n2. #loans\n",
    good: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n## Fees\n<!-- id: fees -->\n<!-- depends: loans -->\n\
        ## Implementation plan\n### Milestone 1\n1. #loans\n2. #fees\n",
    run,
    ..super::BASE
};

fn severity_of(is_certain: bool) -> Severity {
    if is_certain { Severity::High } else { Severity::Medium }
}

fn run(context: &mut Context<'_>) {
    let order = BuildOrder::of(context.spec, context.project);
    let features = &Version::of(context.spec).features;
    let unplaced = (0..features.len()).filter(|&feature| order.is_unplaced(feature));
    let unplaced: Vec<&str> = unplaced.map(|feature| &*features[feature].name).collect();
    if !unplaced.is_empty() {
        context.notes.push(format!(
            "No item of the plan was recognised as building {}.",
            unplaced.join(", ")
        ));
    }
    if !breaks_depends(context, &order) {
        check_references(context, &order);
    }
}

fn breaks_depends(context: &mut Context<'_>, order: &BuildOrder) -> bool {
    let version = Version::of(context.spec);
    let before = context.drafts.len();
    for (index, feature) in version.features.iter().enumerate() {
        // An inherited `depends` is reported once, on the feature file's title.
        let Some(annotation) = version.sections[feature.section].annotation("depends") else {
            continue;
        };
        for &needed in order.depends[index].iter().filter(|&&needed| needed != index) {
            let name = &feature.name;
            let other = &version.features[needed].name;
            let (message, severity) = if order.needs(needed, index) {
                // Two features that need each other are reported once, on the first.
                if needed < index {
                    continue;
                }
                (format!("{name} and {other} depend on each other"), Severity::High)
            } else if let Some(is_certain) = order.is_later(needed, index) {
                let message = format!("{name} depends on {other}, which is built after it");
                (message, severity_of(is_certain))
            } else {
                continue;
            };
            let step = |feature: usize| match order.when[feature] {
                BuildTime::At { step, .. } => Some(
                    context.location(order.steps[step].document, order.steps[step].span.clone()),
                ),
                _ => None,
            };
            let steps = [step(index), step(needed)];
            context
                .report(annotation.document, annotation.span.clone(), message)
                .help("reorder the plan, or correct `depends`")
                .related(steps.into_iter().flatten())
                .severity(severity)
                .send_back_to(Stage::Horizon);
        }
    }
    context.drafts.len() > before
}

fn check_references(context: &mut Context<'_>, order: &BuildOrder) {
    let version = Version::of(context.spec);
    let documents = context.spec.documents();
    let mut operations: HashMap<&str, usize> = HashMap::default();
    for (section, _, table) in
        version.tables(documents).filter(|(.., table)| table.kind() == Some(TableKind::Operations))
    {
        operations
            .extend(table.rows().filter_map(|row| Some((row.cell(0), version.owner(section)?))));
    }
    let title =
        |section: usize| text::label(&version.sections[section].body().heading(documents).title);
    // One word is too common to be a reference.
    let titles = version.features.iter().map(|feature| title(feature.section)).enumerate();
    let titles: Vec<_> = titles
        .filter(|(_, title)| text::tokens(title).count() > if title.is_ascii() { 1 } else { 2 })
        .collect();
    let reached = |entry: ListEntry| {
        let file = &documents[entry.document];
        let range = entry.text(documents);
        let words = &file.all_text()[range.clone()];
        let lower = &file.lower()[range];
        let by_id =
            cited_ids(words).filter_map(|(_, id)| Some((version.feature_with_id(id)?, true)));
        let by_operation = words
            .split('`')
            .skip(1)
            .step_by(2)
            .filter_map(|code| Some((*operations.get(code)?, true)));
        let by_title = titles
            .iter()
            .filter(|(_, title)| text::has_word(lower, title))
            .map(|(feature, _)| (*feature, false));
        by_id.chain(by_operation).chain(by_title).collect::<Vec<_>>()
    };
    for (index, feature) in version.features.iter().enumerate() {
        for &entry in feature.use_cases.iter().chain(&feature.criteria) {
            let later = reached(entry).into_iter().find_map(|(other, is_exact)| {
                Some((other, is_exact, order.is_later(other, index)?))
            });
            let Some((other, is_exact, is_certain)) = later else { continue };
            let verb = if is_exact { "relies" } else { "may rely" };
            context
                .report(entry.document, entry.span(documents), format!("{} {verb} on {}, which is built after it", feature.name, version.features[other].name))
                .help("reorder the plan, or move this to the later feature or to the version's criteria")
                .severity(if is_exact { severity_of(is_certain) } else { Severity::Low })
                .send_back_to(Stage::Horizon);
        }
    }
}
