use foldhash::HashSet;

use crate::lint::{Context, Rule, Severity};
use crate::spec::ItemKind;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "missing-criteria",
    severity: Severity::High,
    summary: "A requirement or story without the criteria that its dialect demands",
    explanation: "Nobody can tell when it is done. Kiro demands acceptance criteria of each \
        requirement, OpenSpec a scenario, and spec-kit scenarios of each user story.",
    bad: "=== .kiro/specs/holds/requirements.md\n### Requirement 1\n**User Story:** As a member, I want to hold a book.\n",
    good: "=== .kiro/specs/holds/requirements.md\n### Requirement 1\n**User Story:** As a member, I want to hold a book.\n\
        #### Acceptance Criteria\n1. WHEN a member asks, THE Desk SHALL set the book aside\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let served: HashSet<usize> = spec.criteria().filter_map(|criterion| criterion.parent).collect();
    for (index, item) in spec.items().iter().enumerate() {
        let is_unread = || {
            spec.unread
                .iter()
                .any(|it| it.document == item.document && item.span.contains(&it.span.start))
        };
        if !item.needs_criteria || served.contains(&index) || is_unread() {
            continue;
        }
        let file = &spec.documents()[item.document];
        let head = &file.blocks[item.blocks.start];
        let note = file.lower_of(head).rsplit_once(['(', '[']).map_or("", |(_, note)| note);
        if !file.is_struck(head.text.start) && !words::list(List::Gone).occurs_in(note) {
            let name = if item.kind == ItemKind::Story { "story" } else { "requirement" };
            let message = format!(
                "{name} `{}` has no acceptance criteria",
                item.id.as_deref().unwrap_or_default()
            );
            context
                .report_item(item, message)
                .help("add a criterion or scenario that says what can be seen to happen, and when");
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn each_dialect_has_its_own_form() {
        let main = "=== openspec/specs/a/spec.md\n## Requirements\n";
        check(
            &RULE,
            &format!(
                "{main}«### Requirement: A»\nIt SHALL.\n```\n#### Scenario: Fenced\n```\n<!--\n#### Scenario: Hidden\n-->\n#### Notes\nNone.\n"
            ),
        );
        check(
            &RULE,
            "=== openspec/changes/c/specs/a/spec.md\n## REMOVED Requirements\n### Requirement: A\n",
        );
        check(
            &RULE,
            "=== specs/001-a/spec.md\n«### User Story 1 - Lend»\nText.\n### ユーザーストーリー 2\n1. 甲\n### User Story 3 - Sell (removed)\n### User Story 4\nGiven a, then b.\n",
        );
        check(
            &RULE,
            "=== .kiro/specs/a/requirements.md\n«### Requirement 1»\n#### Acceptance Criteria\n### Requirement 2\n2.1 THE Desk SHALL lend\n2.2 THE Desk SHALL renew\n",
        );
        check(&RULE, "- FR-1: Lend.\n");
    }
}
