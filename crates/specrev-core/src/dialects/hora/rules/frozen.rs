use crate::dialects::hora::features::Version;
use crate::dialects::hora::files;
use crate::lint::{Context, Rule, Severity};
use crate::spec::{Changed, Since};
use crate::text::{Source, path};

pub(super) const RULE: Rule = Rule {
    name: "hora-frozen",
    severity: Severity::High,
    summary: "A past or released Hora version that has been written to",
    explanation: "It no longer says what was built, and every later version inherits the change \
        unseen. A version is compared with the git tag of its name. A past version without one is \
        compared with the commit that began the next, and that is `medium`. Without git history the \
        check is skipped, and the report says so.",
    bad: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\nFor 14 days.\n=== 1.0.0:specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\nFor 7 days.\n",
    good: "=== specs/1.1.0/spec.md\n## Loans\n<!-- id: loans -->\nFor 14 days.\n=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\nFor 7 days.\n\
        === 1.0.0:specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\nFor 7 days.\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let project = context.project;
    let versions = files::versions(spec.path(), project);
    let mut unchecked = Vec::new();
    for (position, folder) in versions.iter().enumerate() {
        if files::number(folder) > Version::of(spec).number {
            break;
        }
        let name = path::name(folder);
        let next = versions.get(position + 1);
        let released = project
            .changed(Since::Tag(name), folder)
            .map(|files| (files, Severity::High, "it was released".to_owned()));
        let followed = || {
            let files =
                project.changed(Since::Creation(&path::join(next?, files::ENTRY)), folder)?;
            Some((files, Severity::Medium, format!("{} was begun", path::name(next?))))
        };
        let Some((changed, severity, when)) = released.or_else(followed) else {
            if next.is_some() {
                unchecked.push(name);
            }
            continue;
        };
        let is_shown = |changed: &Changed| !path::name(&changed.file).starts_with('.');
        for Changed { file, earlier } in changed.into_iter().filter(is_shown) {
            let now = project.source(&file);
            let source = now.clone().unwrap_or_else(|| Source::new(&file, ""));
            let before = earlier.as_deref().unwrap_or_default();
            if now.is_some() && earlier.is_some() && source.text().lines().eq(before.lines()) {
                continue;
            }
            let lines = source.text().lines().zip(before.lines());
            let same = lines.take_while(|(now, then)| now == then).count();
            let line = (same + 1).min(source.text().lines().count().max(1));
            let message = format!("version {name} has been written to since {when}");
            context
                .report_in(&source, source.line_span(line), message)
                .help("restore the file, and state the change in a new version")
                .severity(severity)
                .ask(format!(
                    "Should the change to `{file}` be undone, or moved to a new version?"
                ));
        }
    }
    if !unchecked.is_empty() {
        context.notes.push(format!(
            "Skipped, as there is no git history: whether {} changed.",
            unchecked.join(" or ")
        ));
    }
}
