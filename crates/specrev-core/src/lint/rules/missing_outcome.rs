use crate::lint::{Context, Rule, Severity};
use crate::spec::Item;
use crate::spec::index::Step;
use crate::syntax::{Block, BlockKind, Document};
use crate::text;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "missing-outcome",
    severity: Severity::High,
    summary: "A scenario with no outcome",
    explanation: "It sets a scene and never says what must happen, so no test of it can fail. A \
        sentence that gives its outcome without the word THEN is left alone.",
    bad: "## Acceptance criteria\n1. **Given** a held book, **When** five days pass\n",
    good: "## Acceptance criteria\n1. **Given** a held book, **When** five days pass, **Then** it is shelved\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let criteria: Vec<_> = spec.criteria().filter(|item| !item.blocks.is_empty()).collect();
    // Criteria that are lines of one paragraph are judged together.
    let groups = criteria.chunk_by(|a, b| (a.document, &a.blocks) == (b.document, &b.blocks));
    for group in groups.filter(|all| lacks_outcome(&spec.documents()[all[0].document], all[0])) {
        for item in group {
            context
                .report_item(item, "this scenario never says what must happen")
                .help("add a THEN step that someone could observe");
        }
    }
}

fn lacks_outcome(file: &Document, item: &Item) -> bool {
    let all = &file.blocks[item.blocks.clone()];
    let is_headed = all[0].kind == BlockKind::Heading;
    let steps = &all[usize::from(is_headed)..];
    if steps.is_empty() {
        return words::list(List::Scenario).strip(file.text(&all[0])).is_some();
    }
    let when = words::list(List::When);
    let then = words::list(List::Then);
    // A keyword is set off from the sentence, by capitals or bold.
    let is_keyword = |at: usize| {
        file.bold_from(at).is_some()
            || file.all_prose()[at..].bytes().take(3).all(|b| b.is_ascii_uppercase())
    };
    let is_setting = |block: &Block| {
        let text = file.text(block);
        (when.strip(text).is_some() || text::after_words(text, "and").is_some())
            && (is_headed || is_keyword(block.text.start) || text.starts_with("Given"))
    };
    // A numbered "And" goes on from the item before it.
    if !is_headed && Step::of(file.text(&steps[0])) == Some(Step::And) {
        return false;
    }
    if !steps.iter().all(is_setting) {
        // A THEN with nothing after it, unless a placeholder or a nested list follows.
        let last = &steps[steps.len() - 1];
        let source = &file.source().text()[last.span.clone()];
        return then.has(file.lower_of(last).trim_end_matches(':')) && !source.contains("<!--");
    }
    let has_outcome = |block: &Block| {
        let text = file.lower_of(block);
        let last_keyword = when.find_in(text).last().map_or(0, |range| range.end);
        let goes_on = !is_headed
            && (text[last_keyword..].trim_end_matches([',', '.']).contains([',', '、', ':', ';'])
                || !text.is_ascii()
                || text.len() > 160);
        let ends_in_then = then.strip_end(text.trim_end_matches([' ', ':', '.'])).is_some()
            && text.trim_end_matches([' ', ':', '.']).ends_with(" then");
        !ends_in_then
            && (then.occurs_in(text)
                || goes_on
                || text.contains(['→', '⇒'])
                || text.contains("->")
                || [List::Oblige, List::Forbid, List::Advise]
                    .into_iter()
                    .any(|list| file.words(list).occurs_in(text)))
    };
    !steps.iter().any(has_outcome)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn steps_need_a_then() {
        let requirement =
            "=== openspec/specs/a/spec.md\n## Requirements\n### Requirement: A\nIt SHALL.\n";
        check(
            &RULE,
            &format!(
                "{requirement}«#### Scenario: One»\n- **WHEN** a, b\n- **AND** c\n«#### Scenario: Empty»\n«#### Scenario: Bare»\n- WHEN a\n- THEN\n"
            ),
        );
        check(
            &RULE,
            &format!(
                "{requirement}#### Scenario: One\n- **WHEN** a\n- **THEN**\n  - b\n#### Scenario: Two\n- **当** 甲\n- **那么** 乙\n#### Scenario: Three\nIt rings.\n"
            ),
        );
    }

    #[test]
    fn steps_in_sibling_items_are_judged_together() {
        check(&RULE, "## Acceptance criteria\n- **Given** a\n- **When** b\n- **Then** c\n");
        check(
            &RULE,
            "## Acceptance criteria\n1. **Given** a, **Then** b\n2. **And** c\n«3. **Given** d»\n",
        );
    }

    #[test]
    fn a_sentence_may_do_without_the_word() {
        check(
            &RULE,
            "## Acceptance criteria\n1. WHEN a hold lapses THE Desk SHALL\n   shelve it\n2. When it lapses the book is shelved\n3. WHEN it lapses, the book is shelved\n«4. WHEN it lapses»\n",
        );
    }
}
