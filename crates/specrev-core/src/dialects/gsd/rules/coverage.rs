use foldhash::HashSet;

use crate::dialects::gsd::{self, REQUIREMENTS, ROADMAP, plan, roadmap};
use crate::lint::{Context, Rule};
use crate::spec::ItemKind;
use crate::spec::index::{ItemKey, WrittenId};
use crate::text::words::{self, List};
use crate::text::{self, path};

pub(super) const RULE: Rule = Rule {
    name: "gsd-coverage",
    summary: "A requirement that is in no phase, or in none of its phase's plans",
    explanation: "It will not be built. A phase is held to its requirements once all the plans that \
        the roadmap lists for it are written, if they have a `requirements` field. The rule also \
        reports an ID in that field that no milestone defines.",
    bad: "=== .planning/phases/01-holds/01-01-PLAN.md\n---\nrequirements: [HOLD-01]\n---\n\
        === .planning/ROADMAP.md\n### Phase 1: Holds\n**Requirements**: HOLD-01, HOLD-02\n",
    good: "=== .planning/phases/01-holds/01-01-PLAN.md\n---\nrequirements: [HOLD-01, HOLD-02]\n---\n\
        === .planning/ROADMAP.md\n### Phase 1: Holds\n**Requirements**: HOLD-01, HOLD-02\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    if gsd::phase_folder(context.spec.path()).is_some() {
        check_phase(context);
        check_fields(context);
    } else {
        check_milestone(context);
    }
}

/// An open requirement has a checkbox. One for a later milestone has none.
fn check_milestone(context: &mut Context<'_>) {
    let spec = context.spec;
    let Some(file) = spec.documents().iter().find(|file| file.path().ends_with(ROADMAP)) else {
        return;
    };
    let cited: HashSet<ItemKey> = roadmap::ids_in(file.source().text()).into_iter().collect();
    let requirements =
        || spec.of_kind(ItemKind::Requirement).filter_map(|(_, it)| Some((it, it.key.as_ref()?)));
    if !requirements().any(|(_, key)| cited.contains(key)) {
        return;
    }
    for (item, _) in requirements().filter(|(_, key)| !cited.contains(key)) {
        let own = &spec.documents()[item.document];
        let head = &own.blocks[item.blocks.start];
        let is_later = own.is_under(item.blocks.start, words::list(List::Open))
            || own.headings_over(head).any(|it| text::after_words(&it.title, "v2").is_some());
        if head.checkbox() == Some(' ') && !is_later {
            let message = format!(
                "`{}` is in no phase of the roadmap",
                item.id.as_deref().unwrap_or_default()
            );
            context
                .report_item(item, message)
                .help("add it to a phase's requirements, or move it to a later milestone");
        }
    }
}

fn check_phase(context: &mut Context<'_>) {
    let Some((index, file)) = context.documents().find(|(_, file)| file.path().ends_with(ROADMAP))
    else {
        return;
    };
    let Some((_, phase)) = roadmap::phases(file).next() else { return };
    let Some(field) = roadmap::field(file, phase, "requirements") else { return };
    let plans = super::plans(context);
    let written = context.documents().filter(|(_, file)| plan::is_plan(file.path())).count();
    let listed = file
        .blocks
        .iter()
        .filter(|it| it.checkbox().is_some() && text::digits(file.text(it)) > 0)
        .count();
    if plans.len() < written.max(listed)
        || plans.iter().all(|it| it.fields.get("requirements").is_none())
    {
        return;
    }
    let planned: HashSet<ItemKey> =
        plans.iter().flat_map(|it| roadmap::ids_in(it.file.source().text())).collect();
    let words = &file.all_text()[field.clone()];
    let mut reported = HashSet::default();
    // A remark in brackets may name another phase's requirement.
    for key in roadmap::ids_in(words.split(" (").next().unwrap_or(words)) {
        if planned.contains(&key) || !reported.insert(key.clone()) {
            continue;
        }
        let written = words.match_indices(key.family()).find_map(|(at, _)| {
            let id = WrittenId::read(&words[at..]).filter(|id| id.key() == key)?;
            Some((id.whole.to_owned(), field.start + at..field.start + at + id.whole.len()))
        });
        let (id, range) =
            written.unwrap_or((format!("{}-{}", key.family(), key.number()), field.clone()));
        let related = plans.first().map(|it| {
            context.location(it.document, it.fields.place_of("requirements").unwrap_or(0..0))
        });
        context
            .report(index, file.span_of(range), format!("no plan of this phase has `{id}`"))
            .help("add it to the `requirements` of the plan that builds it, or write that plan")
            .related(related);
    }
}

fn check_fields(context: &mut Context<'_>) {
    struct Defined(HashSet<ItemKey>);
    let Some(tree) = gsd::tree_of(context.spec.path()) else { return };
    let defined = context.once_per_project(tree, |project| {
        let files = [REQUIREMENTS, ROADMAP]
            .into_iter()
            .flat_map(|it| gsd::of_every_milestone(tree, it, project));
        Defined(
            files
                .filter_map(|it| project.source(&it))
                .flat_map(|it| roadmap::ids_in(it.text()))
                .collect(),
        )
    });
    let families: HashSet<&str> = defined.0.iter().map(ItemKey::family).collect();
    let is_quick =
        path::name(path::parent(gsd::phase_folder(context.spec.path()).unwrap_or_default()))
            == "quick";
    for plan in super::plans(context).into_iter().filter(|_| !is_quick) {
        for value in super::values(plan.fields, "requirements") {
            let Some(id) = value.scalar().and_then(WrittenId::read) else { continue };
            if families.contains(id.family()) && !defined.0.contains(&id.key()) {
                context
                    .report(
                        plan.document,
                        value.span.clone(),
                        format!("no milestone defines `{}`", id.whole),
                    )
                    .help("cite a requirement of `REQUIREMENTS.md`, or add this one there")
                    .proved_if(!plan.is_finished);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    const ROADMAP: &str =
        "=== .planning/ROADMAP.md\n### Phase 1: A\n**Requirements:** [HOLD-01, «HOLD-02»]\n";

    #[test]
    fn a_phases_plans_have_all_its_requirements() {
        let plan = "=== .planning/phases/01-a/01-01-PLAN.md\n---\nrequirements:\n  - HOLD-01\n  - «HOLD-09»\n---\n";
        check(&RULE, &format!("{plan}{ROADMAP}"));
        let unmarked = ROADMAP.replace(['«', '»'], "");
        check(&RULE, &format!("{plan}{unmarked}\n- [ ] 01-01-PLAN.md\n- [ ] 01-02-PLAN.md\n"));
        check(
            &RULE,
            &format!("=== .planning/phases/01-a/01-01-PLAN.md\n---\nwave: 1\n---\n{unmarked}"),
        );
    }

    #[test]
    fn each_open_requirement_has_a_phase() {
        let requirements = "## v1\n- [ ] **HOLD-01**: A\n- [ ] **HOLD-02**: B\n- [ ] **HOLD-03**: C\n«- [ ] **HOLD-04**: D»\n## v2\n- **HOLD-05**: E\n";
        check(
            &RULE,
            &format!(
                "=== .planning/REQUIREMENTS.md\n{requirements}=== .planning/ROADMAP.md\n### Phase 1: A\n**Requirements**: HOLD-01..03\n"
            ),
        );
    }
}
