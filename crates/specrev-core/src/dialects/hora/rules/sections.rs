use crate::dialects::hora::features::Version;
use crate::dialects::hora::roles::{self, Role};
use crate::dialects::hora::sections::{FileKind, project_name};
use crate::dialects::hora::stage::Stage;
use crate::dialects::hora::tables::Names;
use crate::lint::{Context, Rule, Severity};
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "hora-sections",
    severity: Severity::High,
    summary: "A Hora version without one of its required sections",
    explanation: "Sections are recognised by their role: by an `id`, an English or Japanese heading, or \
        the shape of what they hold. The project's name and the repository layout must be in \
        `spec.md` itself. While some section is of no known role, a role that was not found is only \
        noted, and `review` has a reader settle it.",
    bad: "=== specs/1.0.0/spec.md\n## Document information\n<!-- id: document-information -->\n**Project name: `shed`**\n",
    good: "=== specs/1.0.0/spec.md\n## Document information\n<!-- id: document-information -->\n**Project name: `shed`**\n\
        ## Repository layout\n…\n## Actors and roles\n…\n## Implementation scope\n…\n## Existing assets\n…\n\
        ## Terminology and domain concepts\n…\n## Non-functional requirements\n…\n## Manual verification\n…\n\
        ## Implementation plan\n…\n## Version acceptance criteria\n…\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let version = Version::of(context.spec);
    let documents = context.spec.documents();
    let unknown: Vec<String> = version
        .unrecognised()
        .map(|body| format!("\"{}\"", body.heading(documents).title))
        .collect();
    let mut missing = Vec::new();
    for known in roles::ALL {
        if known.is_required && version.with_role(known.role).is_none() {
            missing.push((format!("the section \"{}\"", known.title), known.stage));
        }
    }
    if project_name(context.spec.path(), documents).is_none() {
        // Under a heading in another language, the name's label is in that language too.
        let is_foreign = version.with_role(Role::Information).is_some_and(|section| {
            let body = section.body();
            let file = &documents[body.document];
            let mut blocks = body.blocks.iter().map(|&at| &file.blocks[at]);
            blocks.any(|block| !block.is_row() && file.text(block).contains(": `"))
        });
        if !is_foreign {
            missing.push(("the project's name".to_owned(), Stage::UseCases));
        }
    }
    if unknown.is_empty() {
        for (what, stage) in missing {
            context
                .report_version(format!("{what} is missing"))
                .help("add it to `spec.md`")
                .send_back_to(stage);
        }
    } else if !missing.is_empty() {
        let missing: Vec<_> = missing.into_iter().map(|(what, _)| what).collect();
        context.notes.push(format!(
            "Not recognised: {}. Perhaps in {}.",
            missing.join(", "),
            unknown.join(", ")
        ));
    }
    if let Some(layout) = version.with_role(Role::Layout).map(|section| section.body())
        && layout.file_kind != FileKind::Entry
    {
        context
            .report_heading(layout, "the repository layout is not in `spec.md` itself")
            .help("move it there")
            .send_back_to(Stage::Design);
    }
    check_assets(context);
}

fn check_assets(context: &mut Context<'_>) {
    const DUE: [(&str, Names); 2] = [
        ("Authority", &["authority", "権威", "正とするもの"]),
        ("Baseline", &["baseline", "ベースライン"]),
    ];
    let spec = context.spec;
    let field = |names| Version::of(spec).field(spec.documents(), Role::Assets, names);
    // The lines of the section run together as one paragraph, so only the first word counts.
    let is_new = |value: &str| {
        ["none", "n/a", "not applicable", "なし", "無し"]
            .iter()
            .any(|none| text::after_words(value.trim_start_matches('`'), none).is_some())
    };
    let Some((document, span, value)) = field(roles::IMPLEMENTATION) else { return };
    if is_new(value) {
        return;
    }
    for (name, _) in DUE.iter().filter(|(_, names)| field(names).is_none()) {
        let message = format!("there is existing code, but no `{name}:` line");
        context
            .report(document, span.clone(), message)
            .help("state it under Existing assets")
            .send_back_to(Stage::UseCases);
    }
}
