use std::collections::BTreeMap;

use foldhash::HashSet;

use crate::lint::{Context, Rule, Severity};
use crate::spec::ItemKind;
use crate::syntax::{BlockKind, Document, numbered};
use crate::text::{self, Span};

pub(super) const RULE: Rule = Rule {
    name: "numbering",
    severity: Severity::Low,
    summary: "A skipped or misplaced number in an otherwise regular run",
    explanation: "A reader cannot tell whether something was lost. Sections, numbered lists, tasks and \
        IDs are checked. A run with many gaps is taken to be meant, as is a gap that the text \
        mentions, and spec-kit's IDs, which are never reused.",
    bad: "## 1. Holds\n## 2. Loans\n## 4. Fines\n",
    good: "## 1. Holds\n## 2. Loans\n## 3. Fines\n",
    yields_to: &["duplicate-id"],
    run,
    ..Rule::BASE
};

struct NumberedName<'a> {
    /// As written: `3.2`, or `FR-004`.
    name: &'a str,
    span: Span,
}

/// `FR-004` is `("FR-", 4)`, and `3.2` is `("3.", 2)`.
fn split(name: &str) -> Option<(&str, u32)> {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    Some((stem, name[stem.len()..].parse().ok()?))
}

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let mut families: BTreeMap<(usize, &str), Vec<NumberedName<'_>>> = BTreeMap::new();
    for item in spec.items() {
        let (Some(key), Some(id), Some(span)) = (&item.key, &item.id, &item.id_span) else {
            continue;
        };
        let is_bare = id.starts_with(|c: char| c.is_ascii_digit());
        let is_number = key.number().starts_with(|c: char| c.is_ascii_digit());
        if is_number
            && !item.blocks.is_empty()
            && !key.family().contains(' ')
            && (is_bare || !spec.dialect().grammar().ids_have_gaps && item.kind != ItemKind::Other)
            && (is_bare || !spec.documents()[item.document].is_restating(item.blocks.start))
        {
            families
                .entry((item.document, key.family()))
                .or_default()
                .push(NumberedName { name: id, span: span.clone() });
        }
    }
    for ((document, _), entries) in families {
        let is_ordered = entries[0].name.starts_with(|c: char| c.is_ascii_digit());
        check_run(context, document, &entries, is_ordered);
    }
    for (index, file) in context.documents() {
        for run in numbered::runs(file) {
            // An item whose ID is the heading's number has been checked with its family.
            let is_item = |entry: &NumberedName<'_>| {
                let item = spec.item_at(index, entry.span.start);
                item.is_some_and(|it| {
                    it.span.start == entry.span.start
                        && it.id.as_ref().is_some_and(|id| {
                            id.ends_with(entry.name)
                                && (id == entry.name || !run[0].word.is_empty())
                        })
                })
            };
            let parent = run[0]
                .heading
                .parent
                .and_then(|parent| numbered::section_number(&file.headings()[parent].title));
            let above = parent
                .filter(|(word, _)| word.is_empty() && run[0].word.is_empty())
                .map(|(_, number)| format!("{number}."));
            let entries: Vec<_> = run
                .iter()
                .map(|one| NumberedName { name: one.number, span: one.heading.span.clone() })
                .filter(|entry| !is_item(entry))
                .collect();
            let is_stray = |name: &str| {
                name.contains('.') && above.as_ref().is_some_and(|above| !name.starts_with(above))
            };
            let strays: Vec<_> = entries.iter().filter(|entry| is_stray(entry.name)).collect();
            match (&strays[..], &above) {
                ([stray], Some(above)) if entries.len() > 1 => {
                    let message = format!(
                        "`{}` stands under section {}",
                        stray.name,
                        above.trim_end_matches('.')
                    );
                    context
                        .report(index, stray.span.clone(), message)
                        .help("renumber it, or move it");
                }
                _ if run[0].word.is_empty() => check_run(context, index, &entries, true),
                _ => {}
            }
        }
        check_lists(context, index, file);
    }
}

/// IDs may stand in any order, so only their gaps count.
fn check_run(
    context: &mut Context<'_>,
    document: usize,
    entries: &[NumberedName<'_>],
    is_ordered: bool,
) {
    let mut by_stem: BTreeMap<&str, Vec<(u32, &NumberedName<'_>)>> = BTreeMap::new();
    for entry in entries {
        // `4a` fills the place of 4.
        if let Some((stem, number)) =
            split(entry.name.trim_end_matches(|c: char| c.is_ascii_lowercase()))
        {
            by_stem.entry(stem).or_default().push((number, entry));
        }
    }
    let mut faults = Vec::new();
    let mut irregular = 0;
    for (stem, mut run) in by_stem {
        let all: HashSet<u32> = run.iter().map(|(number, _)| *number).collect();
        if !is_ordered {
            run.sort_by_key(|(number, _)| *number);
        }
        let has_repeats = all.len() < run.len();
        if run[0].0 > 1 {
            continue;
        }
        for pair in run.windows(2) {
            let [(previous, before), (number, entry)] = pair else { continue };
            let skipped = format!(
                "{stem}{:01$}",
                previous.saturating_add(1),
                text::digits(&before.name[stem.len()..])
            );
            if *number > previous.saturating_add(1) && !all.contains(&(previous + 1)) {
                let is_small = number - previous <= 2
                    && !(has_repeats
                        && entry.name.ends_with(|c: char| c.is_ascii_digit())
                        && before.name.ends_with(|c: char| c.is_ascii_digit()));
                irregular += 1;
                if is_small {
                    let message = format!(
                        "`{}` follows `{}`; there is no `{skipped}`",
                        entry.name, before.name
                    );
                    faults.push((entry.span.clone(), message, skipped));
                }
            } else if number < previous && !has_repeats {
                irregular += 1;
                let message = format!("`{}` comes after `{}`", entry.name, before.name);
                faults.push((entry.span.clone(), message, String::new()));
            }
        }
    }
    let file = &context.spec.documents()[document];
    if entries.len() < 3 || irregular > (entries.len() / 15).clamp(1, 20) {
        return;
    }
    for (span, message, skipped) in faults {
        if skipped.len() < 3 || !text::has_word(file.all_prose(), &skipped) {
            context.report(document, span, message).help("restore what is missing, or renumber");
        }
    }
}

/// A gap in a numbered list is only a lead, as the rendered page has none.
fn check_lists(context: &mut Context<'_>, index: usize, file: &Document) {
    let mut lists: BTreeMap<usize, Vec<(u32, usize)>> = BTreeMap::new();
    for (at, block) in file.blocks.iter().enumerate() {
        if let BlockKind::Item { list, number: Some(number), .. } = block.kind {
            lists.entry(list).or_default().push((number, at));
        }
    }
    for list in lists.values().filter(|list| list.len() >= 3) {
        let odd: Vec<_> = list.windows(2).filter(|pair| pair[1].0 != pair[0].0 + 1).collect();
        if let [&[(previous, _), (number, at)]] = odd[..]
            && number > 1
            && number.abs_diff(previous) <= 2
        {
            let span = file.own_span(&file.blocks[at]);
            context
                .report(index, span, format!("item {number} follows item {previous}"))
                .help("restore what is missing, or renumber")
                .proved_if(false);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn finds_one_slip_in_a_regular_run() {
        check(&RULE, "- [ ] 1.1 A\n- [ ] 1.2 B\n- [ ] 2.1 C\n- [ ] «2.3» D\n");
        check(&RULE, "1. A\n2. B\n«4. C»\n5. D\n\nText\n\n1. A\n1. B\n1. C\n");
        check(&RULE, "## 1. A\n### 1.1 B\n«### 2.2 C»\n## 2. D\n");
        check(&RULE, "- FR-2: B.\n- FR-1: A.\n- «FR-4»: D.\n- FR-5: E.\n");
    }

    #[test]
    fn gaps_that_are_meant_are_left_alone() {
        check(&RULE, "- FR-1: A.\n- FR-2: B.\n- FR-4: D.\n\nFR-3 was removed.");
        check(&RULE, "## 1. A\n## 2. FR-7 B\n## 3. C\n## 4. D\n");
        check(&RULE, "- FR-1: A.\n- FR-10: B.\n- FR-20: C.\n- FR-22: D.\n");
        check(
            &RULE,
            "=== specs/001-a/spec.md\n- **FR-001**: A.\n- **FR-002**: B.\n- **FR-004**: D.\n",
        );
    }
}
