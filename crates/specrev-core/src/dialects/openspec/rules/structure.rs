use crate::dialects::openspec::{self, Operation};
use crate::lint::{Context, Rule, Severity};
use crate::spec::ItemKind;
use crate::syntax::{Document, Heading};
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "openspec-structure",
    severity: Severity::High,
    summary: "A main spec or a requirement that OpenSpec cannot read",
    explanation: "A main spec needs a Purpose and a Requirements section that holds every requirement \
        and nothing else at that level, and no delta sections. Every requirement needs a name and a \
        statement. OpenSpec ignores or refuses what breaks this.",
    bad: "=== openspec/specs/holds/spec.md\n## Requirements\n### Requirement: Expiry\nA hold SHALL expire.\n",
    good: "=== openspec/specs/holds/spec.md\n## Purpose\nHolds.\n## Requirements\n### Requirement: Expiry\nA hold SHALL expire.\n",
    overrides: &["empty-section"],
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    for (_, item) in spec.of_kind(ItemKind::Requirement).filter(|(_, item)| item.needs_criteria) {
        let has_comment =
            spec.documents()[item.document].source().text()[spec.head(item)].contains("<!--");
        if item.id.as_deref() == Some("") && !has_comment {
            context
                .report_item(item, "this requirement has no name")
                .help("name it; deltas find it by its name");
        } else if item.statement.is_empty() {
            context
                .report_item(item, "this requirement has no statement")
                .help("under the heading, say what the system SHALL do");
        }
    }
    if !openspec::is_change(spec) {
        for (index, file) in context.documents() {
            check_main(context, index, file);
        }
    }
}

fn check_main(context: &mut Context<'_>, index: usize, file: &Document) {
    let mut report = |heading: Option<&Heading>, message: &str, help: &str| {
        let span = heading.map_or_else(|| file.opening(), |heading| heading.span.clone());
        context.report(index, span, message).help(help);
    };
    let section =
        |name: &str| file.headings().iter().position(|heading| text::label(&heading.title) == name);
    match section("purpose").map(|at| &file.headings()[at]) {
        None => report(
            None,
            "the spec has no Purpose section",
            "add `## Purpose`, in these words, and say what the capability is for",
        ),
        Some(purpose) if purpose.blocks.len() == 1 => {
            report(Some(purpose), "the Purpose section is empty", "say what the capability is for")
        }
        Some(_) => {}
    }
    for heading in file.headings().iter().filter(|heading| Operation::of(heading).is_some()) {
        report(
            Some(heading),
            "a delta section stands in a main spec",
            "merge its requirements into `## Requirements`",
        );
    }
    let Some(listing) = section("requirements") else {
        return report(
            None,
            "the spec has no Requirements section",
            "add `## Requirements`, in these words, above the requirements",
        );
    };
    let requirements: Vec<usize> = openspec::requirements(file).map(|(at, _)| at).collect();
    if file.children(listing).next().is_none() {
        report(
            Some(&file.headings()[listing]),
            "the Requirements section holds no requirement",
            "add `### Requirement: Name`",
        );
    }
    for (_, heading) in
        file.children(listing).filter(|(at, _)| requirements.binary_search(at).is_err())
    {
        report(
            Some(heading),
            "OpenSpec takes this heading for a requirement without a scenario",
            "write `### Requirement: Name` with a scenario, or remove the heading",
        );
    }
    for heading in requirements.iter().map(|&at| &file.headings()[at]) {
        let is_in_delta =
            heading.parent.is_some_and(|parent| Operation::of(&file.headings()[parent]).is_some());
        if !file.headings()[listing].section.contains(&heading.span.start) && !is_in_delta {
            report(
                Some(heading),
                "this requirement is outside the Requirements section, so OpenSpec ignores it",
                "move it under `## Requirements`",
            );
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    fn main_spec(text: &str) {
        check(&RULE, &format!("=== openspec/specs/a/spec.md\n{text}"));
    }

    #[test]
    fn finds_what_openspec_would_ignore() {
        main_spec(
            "«## Purpose»\n<!-- later -->\n«## Requirements»\n## Notes\n«### Requirement: Lost»\nIt SHALL.\n«## ADDED Requirements»\n",
        );
        main_spec(
            "## Purpose\nA.\n## Requirements\n«### Loans»\n«### Requirement: It SHALL lend»\n#### Scenario: B\n- WHEN a\n",
        );
    }

    #[test]
    fn a_field_is_the_statement_only_when_nothing_else_is() {
        let (spec, _) = crate::testing::parse(
            "=== openspec/specs/a/spec.md\n### Requirement: A\n**ID**: R-1\n\nThe desk\nSHALL lend.\n### Requirement: B\n**Rule**: It SHALL.\n",
        );
        let statements: Vec<_> = spec.items().iter().map(|item| &*item.statement).collect();
        assert_eq!(statements, ["The desk SHALL lend.", "Rule: It SHALL."]);
    }
}
