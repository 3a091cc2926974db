//! A Gherkin feature. Each rule, or else the feature, is a requirement, and each scenario a criterion.

pub(crate) mod rules;

use crate::spec::index::{Index, join};
use crate::spec::{Grammar, ItemKind};
use crate::syntax::feature::{FEATURE_LEVEL, SCENARIO_LEVEL};
use crate::syntax::{Document, Heading};
use crate::text::path;

pub(crate) const GRAMMAR: Grammar = Grammar {
    name: "gherkin",
    claim: |file, _| path::is_feature(file).then(|| file.to_owned()),
    criteria_are_tests: true,
    read,
    // Steps and their tables are a test's data, which the rules for prose would misread.
    is_false_alarm: |_, rule, _, _| {
        !matches!(rule, "unread-content" | "unused-suppression" | "open-question")
    },
    ..Grammar::BASE
};

/// The steps of the backgrounds that a scenario runs first.
fn background(file: &Document, scenario: &Heading) -> String {
    let mut over: Vec<_> =
        file.headings_over(&file.blocks[scenario.blocks.start]).skip(1).collect();
    over.reverse();
    join(file, over.into_iter().flat_map(|heading| file.body(heading)).filter(|it| it.is_item()))
}

fn read(index: &mut Index<'_>) {
    for (document, file) in index.documents.iter().enumerate() {
        if !path::is_feature(file.path()) {
            index.read_criteria(document, 0..file.blocks.len());
            continue;
        }
        for (position, heading) in file.headings().iter().enumerate() {
            let has_scenarios =
                || file.children(position).any(|(_, it)| it.level == SCENARIO_LEVEL);
            let kind = match heading.level {
                SCENARIO_LEVEL => ItemKind::Criterion,
                FEATURE_LEVEL if file.headings().len() > 1 && !has_scenarios() => continue,
                _ => ItemKind::Requirement,
            };
            let start = heading.title.len() - heading.gherkin_name().len();
            let head = &file.blocks[heading.blocks.start];
            let item = index.add(kind, document, heading.blocks.start, start);
            if start < heading.title.len() {
                item.id = Some(heading.title[start..].to_owned());
                item.id_span = Some(file.span_in(head, start..heading.title.len()));
            }
            if kind == ItemKind::Criterion {
                let steps = join(file, file.body(heading).iter());
                item.statement = format!("{} {steps}", background(file, heading)).trim().to_owned();
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::testing::{check, counts, parse};

    const FEATURE: &str = "=== a.feature\n# A note\n@holds\nFeature: Holds\n  Free text.\n\n  Background:\n    Given a member\n\n\
        \x20 Rule: Expiry\n    @slow # why\n    Scenario Outline: Old\n      Given a hold <days> days old\n        \"\"\"json\n        Scenario: \"\"\" no\n        \"\"\"\n\
        \x20     # skipped\n      Then it is \\d gone\n\n      Examples:\n        | days |\n        | \\d \\| |\n\n    Example: New\n      * all is well\n";

    #[test]
    fn rules_are_requirements_and_scenarios_are_criteria() {
        for text in
            [FEATURE.to_owned(), FEATURE.replace('\n', "\r\n"), FEATURE.trim_end().to_owned()]
        {
            assert_eq!(counts(&text), "gherkin: 2 criteria, 1 requirements");
            let (spec, _) = parse(&text);
            let last = spec.criteria().last().unwrap();
            assert_eq!(
                (last.id.as_deref(), &*last.statement),
                (Some("New"), "Given a member * all is well")
            );
            assert_eq!(spec.location(last).line, 23);
        }
        let french = "=== a.feature\n# language: fr\nFonctionnalité: Prêts\n  Scénario: Un\n    Soit un livre\n    Alors il part\n";
        assert_eq!(counts(french), "gherkin: 1 criteria, 1 requirements");
        assert_eq!(counts("=== a.feature\n# Nothing yet\n"), "gherkin: ");
    }

    #[test]
    fn a_malformed_feature_is_reported_at_its_line() {
        let rule = crate::Rule::named("unread-content").unwrap();
        check(
            rule,
            "=== a.feature\nFeature: A\n\n  # note\n  Scenario: B\n    Given c\n    «Thne d»\n    And e\n",
        );
        check(rule, "=== a.feature\nFeature: A\n  Scenario: B\n    Given c\n    «\"\"\"»\n    d\n");
        check(rule, "=== a.feature\n«Scenario: B»\n  Given c\n");
    }
}
