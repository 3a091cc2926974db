use crate::dialects::hora::files::{self, LinkedFiles};
use crate::lint::{Context, Rule, Severity};
use crate::text::{Source, path};

pub(super) const RULE: Rule = Rule {
    name: "hora-orphan",
    severity: Severity::Medium,
    summary: "A file in a Hora version that no link from `spec.md` leads to",
    explanation: "Nothing reads it, so what it says is not built. An unlinked feature file is \
        `medium` and any other `low`. A link to a folder, or to its README, covers the folder. \
        `request/` and hidden files are left alone.",
    bad: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n=== specs/1.0.0/fees/spec.md\n# Fees\n",
    good: "=== specs/1.0.0/spec.md\n[Fees](fees/spec.md)\n## Loans\n<!-- id: loans -->\n=== specs/1.0.0/fees/spec.md\n# Fees\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let folder = context.spec.path();
    let project = context.project;
    let reached = LinkedFiles::from_entry(&files::chain(folder, project), project).names;
    let is_covered = |above: &str| {
        !above.is_empty()
            && (reached.contains(above) || reached.contains(&path::join(above, "README.md")))
    };
    for name in files::all_below(folder, project).into_iter().filter(|name| !reached.contains(name))
    {
        let is_feature = path::name(&name) == files::ENTRY && !name.starts_with("annex/");
        let is_linked =
            !name.is_ascii() && reached.iter().any(|other| path::is_same_name(other, &name));
        if is_linked || !is_feature && path::ancestors(&name).any(is_covered) {
            continue;
        }
        let file = path::join(folder, &name);
        let source = if path::is_markdown(&file) { project.source(&file) } else { None };
        let source = source.unwrap_or_else(|| Source::new(file, ""));
        let message = format!("no link from `spec.md` leads to `{name}`");
        context
            .report_in(&source, source.line_span(1), message)
            .help("link it as a feature, a source or an annex, or remove it")
            .severity(if is_feature { Severity::Medium } else { Severity::Low })
            .ask(format!("Is `{name}` part of this version?"));
    }
}
