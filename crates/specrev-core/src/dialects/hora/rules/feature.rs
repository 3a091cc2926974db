use crate::dialects::hora::features::{Feature, Version};
use crate::dialects::hora::roles::{self, Role};
use crate::dialects::hora::sections::{FileKind, project_name};
use crate::dialects::hora::stage::Stage;
use crate::dialects::hora::tables::{self, Table, is_blank, says_none};
use crate::lint::{Context, Rule, Severity};
use crate::spec::Spec;

pub(super) const RULE: Rule = Rule {
    name: "hora-feature",
    severity: Severity::High,
    summary: "A Hora feature without its use cases, criteria, `id`, `target` or `depends`",
    explanation: "Nobody can tell what it is for, when it is done or where it is built. A `target` \
        must be a declared repository and `depends` must name features. A data model or a jobs \
        section owes no use cases, and a listed feature owes neither block. A missing `target` or \
        `depends` can be inferred, so it is `low`.",
    bad: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n<!-- target: app -->\n<!-- depends: none -->\n\
        ### Use cases\n- a member borrows a drill\n",
    good: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n<!-- target: app -->\n<!-- depends: none -->\n\
        ### Use cases\n- a member borrows a drill\n### Acceptance criteria\n- a tool on loan cannot be borrowed\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let version = Version::of(context.spec);
    let documents = context.spec.documents();
    let source =
        version.field(documents, Role::Information, &["annotation source", "アノテーションソース"]);
    let is_annotated_here = source.is_none_or(|(.., value)| is_blank(value) || says_none(value));
    for feature in &version.features {
        check_blocks(context, feature);
        if is_annotated_here {
            check_annotations(context, feature);
        }
    }
    check_values(context);
    // If a required section is missing, one without annotations may be that section.
    let mut required = roles::ALL.iter().filter(|known| known.is_required);
    if is_annotated_here && required.all(|known| version.with_role(known.role).is_some()) {
        for body in version.unrecognised() {
            let title = &body.heading(documents).title;
            context
                .report_heading(body, format!("\"{title}\" has no annotations, so it may be taken for a feature"))
                .help("mark it `<!-- target: none -->`, or give it a feature's annotations and blocks")
                .severity(Severity::Low)
                .ask(format!("Is \"{title}\" a feature?"));
        }
    }
}

fn check_blocks(context: &mut Context<'_>, feature: &Feature) {
    let version = Version::of(context.spec);
    let body = version.sections[feature.section].body();
    let name = &feature.name;
    if feature.lacks_use_cases {
        context
            .report_heading(body, format!("{name} has no use cases"))
            .help("list who completes what, under a heading marked `<!-- usecases -->`")
            .severity(if feature.is_used_directly() { Severity::High } else { Severity::Medium })
            .send_back_to(Stage::UseCases);
    }
    if feature.lacks_criteria {
        context
            .report_heading(body, format!("{name} has no acceptance criteria"))
            .help("list what can be seen to hold, under a heading marked `<!-- acceptance -->`")
            .send_back_to(Stage::UseCases);
    }
}

fn check_annotations(context: &mut Context<'_>, feature: &Feature) {
    let version = Version::of(context.spec);
    let name = &feature.name;
    let section = &version.sections[feature.section];
    if section.id.is_none() {
        context
            .report_heading(section.latest(), format!("{name} has no `id`"))
            .help("add `<!-- id: … -->` under the heading")
            .send_back_to(Stage::UseCases);
    }
    // The parts of a feature file inherit these, so only its title must have them.
    for (key, question) in [
        ("target", "Which repositories is {} built in?"),
        ("depends", "Which features does {} depend on?"),
    ] {
        if version.annotation(feature.section, key).is_none() && feature.whole.is_none() {
            let draft = context.report_heading(section.latest(), format!("{name} has no `{key}`"));
            draft.help(format!("add `<!-- {key}: … -->` under the heading"));
            if key == "target" && section.body().file_kind == FileKind::Feature {
                draft.send_back_to(Stage::Design);
            } else {
                draft.severity(Severity::Low).ask(question.replace("{}", name));
            }
        }
    }
}

fn check_values(context: &mut Context<'_>) {
    let version = Version::of(context.spec);
    let declared = targets(context.spec);
    for (section, _) in version.bodies() {
        let own = |key| {
            let annotation = version.sections[section].annotation(key);
            annotation.into_iter().flat_map(|one| one.list().map(move |value| (one, value)))
        };
        for (annotation, target) in own("target").filter(|(_, target)| *target != "app") {
            let is_target = |&(name, is_exact): &(&str, bool)| {
                name == target || !is_exact && name.ends_with(&format!("-{target}"))
            };
            if let Some(declared) = &declared
                && !declared.iter().any(is_target)
            {
                let names: Vec<_> = declared.iter().map(|(name, _)| format!("`{name}`")).collect();
                let message = format!("the target `{target}` is not a declared repository");
                context
                    .report(annotation.document, annotation.span.clone(), message)
                    .help(format!(
                        "the layout declares {}; correct the target, or add the repository",
                        names.join(", ")
                    ))
                    .send_back_to(Stage::Design);
            }
        }
        for (annotation, id) in own("depends") {
            let is_live = version.with_id(id).is_some_and(|section| !version.is_withdrawn(section));
            if !is_live && let Some(reason) = version.why_no_feature(id) {
                let message = format!("`depends` names `#{id}`, but {reason}");
                context
                    .report(annotation.document, annotation.span.clone(), message)
                    .help("name a feature of this version, or drop the dependency")
                    .send_back_to(Stage::Horizon);
            }
        }
    }
}

/// The layout's repositories, each with whether the project's name could be taken off it.
fn targets<'a>(spec: &'a Spec) -> Option<Vec<(&'a str, bool)>> {
    let version = Version::of(spec);
    let body = version.with_role(Role::Layout)?.body();
    let table =
        Table::among(&spec.documents()[body.document], body.blocks.iter().copied()).next()?;
    let column = table.column(tables::REPOSITORY).unwrap_or(0);
    let project = project_name(spec.path(), spec.documents()).map(|(.., name)| name);
    let target = |name: &'a str| match project
        .and_then(|project| name.strip_prefix(project)?.strip_prefix('-'))
    {
        Some(short) => (short, true),
        None => (name, false),
    };
    let names = table.rows().filter_map(|row| row.cell(column).split(['`', ' ']).next());
    Some(names.map(target).collect())
}
