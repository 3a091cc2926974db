use crate::dialects::hora::features::Version;
use crate::dialects::hora::order::BuildOrder;
use crate::dialects::hora::stage::Stage;
use crate::lint::{Context, Rule};

pub(super) const RULE: Rule = Rule {
    name: "hora-milestones",
    summary: "A Hora plan that has collapsed into one milestone",
    explanation: "If no version criterion can be checked before the last milestone, the earlier ones \
        deliver nothing that can be accepted. A plan written as a single milestone is left to a \
        reader. This rule also gives the report its figure for each milestone.",
    bad: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n## Fees\n<!-- id: fees -->\n## Implementation plan\n\
        ### Milestone 1\n1. #loans\n### Milestone 2\n2. #fees\n## Version acceptance criteria\n### 1.0.0\n\
        - a late return costs a fee\n  spans: #loans, #fees\n",
    good: "=== specs/1.0.0/spec.md\n## Loans\n<!-- id: loans -->\n## Fees\n<!-- id: fees -->\n## Implementation plan\n\
        ### Milestone 1\n1. #loans\n### Milestone 2\n2. #fees\n## Version acceptance criteria\n### 1.0.0\n\
        - a member borrows and returns a drill\n  spans: #loans\n- a late return costs a fee\n  spans: #loans, #fees\n",
    run,
    ..super::BASE
};

fn run(context: &mut Context<'_>) {
    let order = BuildOrder::of(context.spec, context.project);
    context.milestones = order.milestone_counts(&Version::of(context.spec));
    let Some(last) = order.steps.last().map(|step| step.milestone) else { return };
    let before = order.steps.iter().map(|step| step.milestone).rfind(|&milestone| milestone < last);
    if before
        .map(|before| &context.milestones[before])
        .is_some_and(|figure| figure.criteria > 0 && figure.checkable == Some(0))
    {
        let (document, span, _) = &order.milestones[last];
        let message = "no version criterion can be checked before the last milestone";
        context
            .report(*document, span.clone(), message)
            .help("redraw the milestones, or add a criterion that an earlier one meets")
            .send_back_to(Stage::Horizon);
    }
}
