use crate::dialects::hora::features::Version;
use crate::dialects::hora::files;
use crate::dialects::hora::sections::FileKind;
use crate::dialects::hora::stage::Stage;
use crate::lint::{Context, Rule, Severity};
use crate::text::{Source, path};

pub(super) const RULE: Rule = Rule {
    name: "hora-id",
    severity: Severity::High,
    summary: "A Hora ID that is used twice, or a file or folder name that holds `--`",
    explanation: "An ID names one section of a version; a later version repeats it to change that \
        section. A feature file's ID is its folders joined by `--`, so a name that holds `--` could \
        stand for two paths. A feature file whose ID is not its path is `medium`.",
    bad: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n## Renewals\n<!-- id: loans -->\n",
    good: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n## Renewals\n<!-- id: renewals -->\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let version = Version::of(context.spec);
    for section in &version.sections {
        let (Some(id), statement) = (&section.id, &section.statements[0]) else { continue };
        let file = &spec.documents()[statement.document];
        let heading = statement.heading(spec.documents());
        let folders = files::folder_of(file.path(), spec.path())
            .and_then(|folder| path::below(path::parent(file.path()), folder));
        let is_feature_title = statement.file_kind == FileKind::Feature && heading.level == 1;
        let expected = folders.map(|folders| folders.replace('/', "--"));
        if let Some(first) = section.repeats.map(|first| version.sections[first].latest()) {
            let related =
                context.location(first.document, first.heading(spec.documents()).span.clone());
            context
                .report_heading(statement, format!("two sections have the ID `{id}`"))
                .help("give one of them a new ID, or merge them")
                .related([related])
                .ask(format!("Which section keeps the ID `{id}`, and what is the other called?"));
        } else if is_feature_title
            && let Some(expected) = expected
            && expected != *id
        {
            let message =
                format!("this feature file's ID is `{id}`, but its folders make it `{expected}`");
            context
                .report_heading(statement, message)
                .help("change the ID, or move the file")
                .severity(Severity::Medium)
                .send_back_to(Stage::UseCases);
        }
    }
    let mut names: Vec<String> = files::all_below(spec.path(), context.project);
    names.retain(|name| name.contains("--"));
    for name in names {
        let file = path::join(spec.path(), &name);
        let source = context.project.source(&file).unwrap_or_else(|| Source::new(file, ""));
        context
            .report_in(&source, source.line_span(1), format!("the path `{name}` holds `--`"))
            .help("rename it: `--` stands for `/` in an ID")
            .ask(format!("What should `{name}` be called?"));
    }
}
