use crate::lint::{Context, Rule, Severity};
use crate::spec::Item;
use crate::syntax::{Block, BlockKind, Document};

pub(super) const RULE: Rule = Rule {
    name: "gherkin-steps",
    severity: Severity::High,
    summary: "A scenario that runs less than it seems to",
    explanation: "A runner takes a misspelt first step for a description, and never runs it. A \
        scenario without steps passes. An outline without a row of examples never runs at all.",
    bad: "=== holds.feature\nFeature: Holds\n  Scenario: Expiry\n    Gvien an old hold\n    Then it is gone\n",
    good: "=== holds.feature\nFeature: Holds\n  Scenario: Expiry\n    Given an old hold\n    Then it is gone\n",
    run,
    ..super::BASE
};

/// The keyword that a line of description all but starts with.
fn intended_keyword(line: &str) -> Option<&'static str> {
    let word = line.split_once(' ')?.0;
    ["Given", "When", "Then"].into_iter().find(|keyword| {
        let is_slip = word.len() >= keyword.len() - 1
            && word.starts_with(char::is_uppercase)
            && !is_a_word(word)
            && strsim::osa_distance(word, keyword) == 1;
        is_slip || word.trim_end_matches(':').eq_ignore_ascii_case(keyword)
    })
}

fn is_a_word(word: &str) -> bool {
    ["The", "Them", "They", "Than", "Ten", "Give", "Gives", "Thin"].contains(&word)
}

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    for scenario in spec.criteria() {
        let file = &spec.documents()[scenario.document];
        let body = &file.blocks[scenario.blocks.start + 1..scenario.blocks.end];
        let description = body.iter().take_while(|block| block.kind == BlockKind::Paragraph);
        // A description may be wrapped before "when", so only its last line is taken for a step.
        if let Some(line) = description.last()
            && let Some(keyword) = intended_keyword(file.text(line))
        {
            context
                .report(
                    scenario.document,
                    line.span.clone(),
                    "this line is read as a description, and never runs",
                )
                .help(format!("start it with `{keyword}`"));
        } else if !body.iter().any(Block::is_item) && !has_background(file, scenario) {
            context
                .report_item(scenario, "this scenario has no step")
                .help("write its steps, or remove it");
        } else if is_outline_without_examples(file, scenario, body) {
            context
                .report_item(scenario, "this outline has no row of examples, so it never runs")
                .help("add `Examples:` with a row for each case");
        }
    }
}

fn has_background(file: &Document, scenario: &Item) -> bool {
    let over = file.headings_over(&file.blocks[scenario.blocks.start]).skip(1);
    over.flat_map(|heading| file.body(heading)).any(Block::is_item)
}

fn is_outline_without_examples(file: &Document, scenario: &Item, body: &[Block]) -> bool {
    let is_outline = file.text(&file.blocks[scenario.blocks.start]).starts_with("Scenario Outline");
    let mut after_steps = body.iter().rev().take_while(|block| !block.is_item());
    let has_title = after_steps.clone().any(|block| block.kind == BlockKind::Paragraph);
    let has_parameter = body.iter().any(|block| block.is_item() && file.text(block).contains('<'));
    is_outline
        && (has_title || has_parameter)
        && after_steps.by_ref().filter(|it| it.is_row()).count() < 2
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn finds_what_never_runs() {
        check(
            &RULE,
            "=== a.feature\nFeature: A\n  Scenario: One\n    «given a»\n    Then b\n  Scenario: Two\n    The desk is shut.\n    Then b\n\
            \x20 «Scenario: Three»\n  «Scenario Outline: Four»\n    Given <a>\n    Examples:\n      | a |\n",
        );
    }
}
