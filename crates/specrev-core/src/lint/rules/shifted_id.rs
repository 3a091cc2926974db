use crate::lint::{Context, Rule, Severity};
use crate::spec::shifted_ids;
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "shifted-id",
    severity: Severity::High,
    summary: "With `--base REF`: an ID that is cited as before but now means something else",
    explanation: "Inserting or removing a numbered item renumbers those after it, and every task \
        or test that cites one of them silently points at its neighbour. An item that was only \
        reworded is left alone, and so is a citation that was updated.",
    bad: "- FR-1: Members sign in.\n- FR-2: Holds expire after 5 days.\n- FR-3: Clerks waive fines.\n\nThe audit log covers FR-2.\n\
        === before\n- FR-1: Members sign in.\n- FR-2: Clerks waive fines.\n\nThe audit log covers FR-2.\n",
    good: "- FR-1: Members sign in.\n- FR-2: Clerks waive fines.\n- FR-3: Holds expire after 5 days.\n\nThe audit log covers FR-2.\n\
        === before\n- FR-1: Members sign in.\n- FR-2: Clerks waive fines.\n\nThe audit log covers FR-2.\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let (spec, Some(base)) = (context.spec, context.base) else { return };
    for shift in shifted_ids(base, spec) {
        let item = &spec.items()[shift.item];
        let now = context.item_location(item);
        let message = format!(
            "`{}` now names something else; it was \"{}\"",
            shift.id,
            text::excerpt(&shift.was, 60)
        );
        let help = match &shift.moved_to {
            Some(id) => format!("cite `{id}`, or give the item its old number back"),
            None => "what it named is gone: cite what replaces it, or drop the citation".to_owned(),
        };
        for mention in shift.mentions.iter().map(|&index| &spec.mentions()[index]) {
            context
                .report(mention.document, mention.span.clone(), &message)
                .help(&help)
                .related([now.clone()]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    fn kiro(criteria: &str, cited: &str) -> String {
        format!(
            "=== .kiro/specs/a/requirements.md\n### Requirement 1\n#### Acceptance Criteria\n{criteria}\
             === .kiro/specs/a/tasks.md\n- [ ] 1. Sweep\n  - _Requirements: {cited}_\n"
        )
    }

    #[test]
    fn an_insertion_repoints_an_implied_id() {
        let lend = "1. THE Desk SHALL lend books\n";
        let expire = "1. THE Desk SHALL cancel old holds\n";
        let before = kiro(&format!("{lend}{expire}"), "1.2");
        let inserted = format!("{lend}1. THE Desk SHALL print receipts\n{expire}");
        check(&RULE, &format!("{}=== before\n{before}", kiro(&inserted, "«1.2»")));
        check(&RULE, &format!("{}=== before\n{before}", kiro(&inserted, "1.3")));
        check(&RULE, &format!("{}=== before\n{before}", kiro(&inserted, "1.2, 1.3")));
        let reworded = format!("{lend}1. WHEN a week passes THE Sweep SHALL release the copy\n");
        check(&RULE, &format!("{}=== before\n{before}", kiro(&reworded, "1.2")));
    }

    #[test]
    fn a_removal_lets_the_next_item_slide_in() {
        let before =
            "- R-1: Lend books.\n- R-2: Waive fines.\n- R-3: Print receipts.\n\nAudit R-2.\n";
        check(
            &RULE,
            &format!(
                "- R-1: Lend books.\n- R-2: Print receipts.\n\nAudit «R-2».\n=== before\n{before}"
            ),
        );
    }
}
