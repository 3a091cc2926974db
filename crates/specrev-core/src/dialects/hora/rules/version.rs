use crate::dialects::hora::features::Version;
use crate::dialects::hora::files;
use crate::dialects::hora::roles::{PRODUCT_VERSION, Role, version_in};
use crate::dialects::hora::stage::Stage;
use crate::lint::{Context, Rule, Severity};
use crate::text::{self, path};

pub(super) const RULE: Rule = Rule {
    name: "hora-version",
    severity: Severity::High,
    summary: "A Hora spec whose stated version is not its folder's",
    explanation: "The folder's name decides the version, and every later version restates Document \
        information. A gap between versions, and a folder that is no version, are noted.",
    bad: "=== specs/1.1.0/spec.md\n## Document information\n| Item | Content |\n|---|---|\n| Product version | 1.0.0 |\n",
    good: "=== specs/1.1.0/spec.md\n## Document information\n| Item | Content |\n|---|---|\n| Product version | 1.1.0 |\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let version = Version::of(context.spec);
    let (folder, Some(number)) = (path::name(spec.path()), version.number) else { return };
    note_folders(context);
    let Some(information) = version.with_role(Role::Information).map(|section| section.body())
    else {
        return;
    };
    if information.version != version.number {
        context
            .report_version(format!("{folder} does not restate Document information"))
            .help(format!("add it, with `Product version` {folder}"))
            .send_back_to(Stage::UseCases);
        return;
    }
    match version.field(spec.documents(), Role::Information, PRODUCT_VERSION) {
        Some((document, span, value))
            if version_in(value).and_then(text::version) != Some(number) =>
        {
            let stated = version_in(value).unwrap_or(value);
            let message =
                format!("the product version is `{stated}`, but the folder is `{folder}`");
            context
                .report(document, span, message)
                .help("correct the row, or rename the folder")
                .ask(format!("Is this version `{folder}` or `{stated}`?"));
        }
        Some(_) => {}
        // The row's label may be in a language that is not known here.
        None if spec.documents()[information.document].source().text()
            [information.heading(spec.documents()).section.clone()]
        .contains(folder) => {}
        None => {
            context
                .report_heading(information, "the product version is not stated")
                .help(format!("add the row `Product version | {folder}`"))
                .send_back_to(Stage::UseCases);
        }
    }
}

fn note_folders(context: &mut Context<'_>) {
    let spec = context.spec.path();
    let project = context.project;
    let mut before = [0; 3];
    for folder in files::chain(spec, project) {
        let ([major, minor, patch], Some(number)) = (before, files::number(&folder)) else {
            continue;
        };
        let next = |part: u64| part.saturating_add(1);
        if before != [0; 3]
            && ![[next(major), 0, 0], [major, next(minor), 0], [major, minor, next(patch)]]
                .contains(&number)
        {
            context.notes.push(format!(
                "There is a gap between versions {major}.{minor}.{patch} and {}.",
                path::name(&folder)
            ));
        }
        before = number;
    }
    let is_stray = |name: &String| {
        name != "skeleton"
            && text::version(name).is_none()
            && !project.list(&path::join(path::parent(spec), name)).is_empty()
    };
    let strays: Vec<String> = project
        .list(path::parent(spec))
        .into_iter()
        .filter(is_stray)
        .map(|name| format!("`{name}`"))
        .collect();
    if !strays.is_empty() {
        context.notes.push(format!("Not a version, so not read as one: {}.", strays.join(", ")));
    }
}
