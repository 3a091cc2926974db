use std::collections::BTreeSet;

use crate::dialects::bmad::Role;
use crate::lint::{Context, Rule, Severity};
use crate::spec::{Item, ItemKind, Mention, Spec};
use crate::syntax::{TextRange, passage};
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "bmad-copy",
    summary: "A requirement whose copy in the epics differs from the PRD",
    explanation: "Stories are written from the copy, so a change to the PRD that is not made there is \
        never built. A copy with another figure is `medium`, and one with other words is `low`. A \
        copy that only leaves words out is left alone. Where the epics reword many requirements, \
        only the figures are held against the PRD, and the rest are leads.",
    bad: "=== _bmad-output/planning-artifacts/prd.md\n- FR1: A hold lasts 5 days.\n\
        === _bmad-output/planning-artifacts/epics.md\n## Requirements Inventory\nFR1: A hold lasts 7 days.\n",
    good: "=== _bmad-output/planning-artifacts/prd.md\n- FR1: A hold lasts 5 days.\n\
        === _bmad-output/planning-artifacts/epics.md\n## Requirements Inventory\nFR1: A hold lasts 5 days.\n",
    overrides: &["number-conflict"],
    run,
    ..super::BASE
};

#[derive(PartialEq, Eq, Clone, Copy)]
enum Difference {
    None,
    Words,
    Figure,
}

/// The text of the line of an inventory that a mention opens, up to the next requirement.
fn copied_text(spec: &Spec, position: usize) -> Option<TextRange> {
    let mention: &Mention = &spec.mentions()[position];
    let file = &spec.documents()[mention.document];
    let at = file.block_at(mention.text.start);
    let block = &file.blocks[at];
    let opens_line = |mention: &Mention| {
        mention.text.start == block.text.start || file.is_wrapped_at(block, mention.text.start)
    };
    let after = file.all_text()[mention.text.end..block.text.end].trim_start();
    if mention.is_implied
        || !opens_line(mention)
        || !after.starts_with([':', '[', '('])
        || !super::is_in_inventory(file, at)
    {
        return None;
    }
    let later = spec.mentions()[position + 1..].iter();
    let mut later =
        later.take_while(|it| it.document == mention.document && it.text.start < block.text.end);
    Some(
        mention.text.start
            ..later
                .find(|it| it.text.start >= mention.text.end && opens_line(it))
                .map_or(block.text.end, |it| it.text.start),
    )
}

/// What follows the ID and any tag such as `[MVP]`.
fn after_tag(statement: &str) -> &str {
    let rest = statement.trim_start();
    let tagged = rest.strip_prefix(['[', '(']).and_then(|rest| rest.split_once([']', ')']));
    tagged.map_or(rest, |(_, rest)| rest)
}

fn difference(spec: &Spec, original: &Item, copy: &str) -> Difference {
    let whole = &spec.documents()[original.document].source().text()[original.span.clone()];
    let figures = |text: &str| -> BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric());
        words
            .filter(|word| text::digits(word) > 0)
            .map(|word| word[..text::digits(word)].to_owned())
            .collect()
    };
    let [own, all] = [copy, whole].map(figures);
    let denies = |text: &str| text::has_any_word(&text::lower(text), &["not", "cannot", "never"]);
    if !own.is_subset(&all) && !figures(after_tag(&original.statement)).is_subset(&own) {
        Difference::Figure
    } else if !passage::terms(copy).is_subset(&passage::terms(whole))
        || denies(&original.statement)
            && !denies(copy)
            && copy.len() + 12 > original.statement.len()
    {
        Difference::Words
    } else {
        Difference::None
    }
}

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let mut copies = Vec::new();
    for (position, mention) in spec.mentions().iter().enumerate() {
        let Some(original) = mention.target.map(|target| &spec.items()[target]) else { continue };
        if original.kind == ItemKind::Requirement
            && original.id.as_ref() == Some(&mention.id)
            && original.document != mention.document
            && Role::of(spec.documents()[original.document].path()) == Some(Role::Prd)
            && let Some(range) = copied_text(spec, position)
        {
            let words = spec.documents()[mention.document].all_text()[mention.text.end..range.end]
                .trim_end();
            let range = range.start..mention.text.end + words.len();
            copies.push((mention, original, range, difference(spec, original, after_tag(words))));
        }
    }
    let reworded = copies.iter().filter(|copy| copy.3 == Difference::Words).count();
    let is_faithful = reworded <= (copies.len() / 10).max(2);
    for (mention, original, range, difference) in copies {
        let (severity, what) = match difference {
            Difference::None => continue,
            Difference::Words => (Severity::Low, "other words"),
            Difference::Figure => (Severity::Medium, "another figure"),
        };
        let related = context.item_location(original);
        let span = spec.documents()[mention.document].span_of(range);
        context
            .report(
                mention.document,
                span,
                format!("this copy of `{}` has {what} than the PRD", mention.id),
            )
            .help("make the two agree, and then check the stories that build it")
            .severity(severity)
            .related([related])
            .proved_if(is_faithful || difference == Difference::Figure);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn a_copy_may_be_shorter_but_not_different() {
        let prd = "- **FR1** [MVP]: A member can place a hold on any book.\n- FR2: A member can renew.\n- FR3: A hold lasts 5 days.\n";
        let epics = "## Requirements Inventory\nFR1 [MVP]: A member can place a hold\n«FR2: A guest can renew.»\n«FR3: A hold lasts 7 days.»\n\
            ### FR Coverage Map\nFR1: Epic 1\n";
        let found = check(
            &RULE,
            &format!("=== _bmad-output/prd.md\n{prd}=== _bmad-output/epics.md\n{epics}"),
        );
        assert_eq!([found[0].severity, found[1].severity], [Severity::Low, Severity::Medium]);
    }
}
