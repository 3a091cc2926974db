use crate::dialects::hora::NAME;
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
    dialect: Some(NAME),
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
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let (version, documents) = (Version::of(context.spec), context.spec.documents());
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
    // While a required section is unaccounted for, an unmarked one may be it.
    if is_annotated_here
        && roles::ALL
            .iter()
            .all(|known| !known.is_required || version.with_role(known.role).is_some())
    {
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
            .back_to(Stage::UseCases);
    }
    if feature.lacks_criteria {
        context
            .report_heading(body, format!("{name} has no acceptance criteria"))
            .help("list what can be seen to hold, under a heading marked `<!-- acceptance -->`")
            .back_to(Stage::UseCases);
    }
}

fn check_annotations(context: &mut Context<'_>, feature: &Feature) {
    let (version, name) = (Version::of(context.spec), &feature.name);
    let section = &version.sections[feature.section];
    if section.id.is_none() {
        context
            .report_heading(section.latest(), format!("{name} has no `id`"))
            .help("add `<!-- id: … -->` under the heading")
            .back_to(Stage::UseCases);
    }
    // A feature file's parts inherit, so its `#` alone is asked.
    for (key, question) in [
        ("target", "Which repositories is {} built in?"),
        ("depends", "Which features does {} depend on?"),
    ] {
        if version.annotation(feature.section, key).is_none() && feature.whole.is_none() {
            let draft = context.report_heading(section.latest(), format!("{name} has no `{key}`"));
            draft.help(format!("add `<!-- {key}: … -->` under the heading"));
            if key == "target" && section.body().file_kind == FileKind::Feature {
                draft.back_to(Stage::Design);
            } else {
                draft.severity(Severity::Low).ask(question.replace("{}", name));
            }
        }
    }
}

fn check_values(context: &mut Context<'_>) {
    let (version, declared) = (Version::of(context.spec), targets(context.spec));
    for (section, _) in version.bodies() {
        let own = |key| {
            version.sections[section]
                .annotation(key)
                .into_iter()
                .flat_map(|one| one.list().map(move |value| (one, value)))
        };
        for (annotation, target) in own("target").filter(|(_, target)| *target != "app") {
            if let Some(declared) = declared.as_ref().filter(|declared| {
                !declared.iter().any(|(name, is_exact)| {
                    *name == target || !is_exact && name.ends_with(&format!("-{target}"))
                })
            }) {
                let names: Vec<_> = declared.iter().map(|(name, _)| format!("`{name}`")).collect();
                context
                    .report(
                        annotation.document,
                        annotation.span.clone(),
                        format!("the target `{target}` is not a declared repository"),
                    )
                    .help(format!(
                        "the layout declares {}; correct the target, or add the repository",
                        names.join(", ")
                    ))
                    .back_to(Stage::Design);
            }
        }
        for (annotation, id) in own("depends") {
            let is_live = version.with_id(id).is_some_and(|section| !version.is_withdrawn(section));
            if let Some(reason) = version.why_no_feature(id).filter(|_| !is_live) {
                context
                    .report(
                        annotation.document,
                        annotation.span.clone(),
                        format!("`depends` names `#{id}`, but {reason}"),
                    )
                    .help("name a feature of this version, or drop the dependency")
                    .back_to(Stage::Horizon);
            }
        }
    }
}

/// The layout's repositories, each with whether the project's name could be taken off it.
fn targets(spec: &Spec) -> Option<Vec<(&str, bool)>> {
    let version = Version::of(spec);
    let body = version.with_role(Role::Layout)?.body();
    let table =
        Table::among(&spec.documents()[body.document], body.blocks.iter().copied()).next()?;
    let column = table.column(tables::REPOSITORY).unwrap_or(0);
    let project = project_name(spec.path(), spec.documents()).map(|(.., name)| name);
    let target =
        |row: tables::Row<'_>| row.cell(column).split(['`', ' ']).next().map_or(0, str::len);
    let names = table.rows().map(|row| &row.cell(column)[..target(row)]);
    Some(
        names
            .map(|name| {
                project
                    .and_then(|project| name.strip_prefix(project)?.strip_prefix('-'))
                    .map_or((name, false), |short| (short, true))
            })
            .collect(),
    )
}
