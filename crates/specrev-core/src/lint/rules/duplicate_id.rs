use foldhash::HashMap;

use crate::lint::{Context, Rule, Severity};
use crate::spec::index::WrittenId;
use crate::spec::{Item, ItemKind};
use crate::syntax::{Block, Document, numbered, passage};
use crate::text;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "duplicate-id",
    severity: Severity::High,
    summary: "An ID, requirement name, task number or section number defined twice",
    explanation: "A reference to it could mean either, and one of the two is likely to be \
        forgotten. A table or summary that lists IDs again does not define them, and numbers \
        restart in each spec. Four or more repeats in a row are one finding.",
    bad: "- FR-1: Members can place a hold.\n- FR-1: Holds expire after 5 days.\n",
    good: "- FR-1: Members can place a hold.\n- FR-2: Holds expire after 5 days.\n",
    run,
    ..Rule::BASE
};

/// This many repeats in a row are one fault: a pasted block, or numbering that starts again.
const PASTED: usize = 4;

fn run(context: &mut Context<'_>) {
    let spec = context.spec;
    let is_struck = |item: &Item| {
        let file = &spec.documents()[item.document];
        file.is_struck(file.blocks[item.blocks.start].text.start)
    };
    for (index, file) in context.documents() {
        check_sections(context, index, file);
        check_id_columns(context, index, file);
    }
    let named = spec.items().iter().enumerate().filter_map(|(index, item)| {
        if item.id_span.is_none() && item.kind == ItemKind::Criterion {
            return None;
        }
        let (key, id) = item.key.as_ref().zip(item.id.as_ref())?;
        let first =
            spec.find(key).filter(|&first| first != index).map(|first| &spec.items()[first]);
        Some((item, id, first.filter(|first| !is_struck(item) && !is_struck(first))))
    });
    let named: Vec<_> = named.collect();
    let runs =
        named.chunk_by(|a, b| a.2.is_some() && b.2.is_some() && a.0.document == b.0.document);
    // In a table with a row for each ID and platform, say, the ID alone is not meant to be unique.
    let mut repeated_rows: HashMap<_, usize> = HashMap::default();
    let table = |item: &Item| {
        let block = spec.documents()[item.document].blocks.get(item.blocks.start)?;
        block.is_row().then_some(item.document)
    };
    for run in runs.clone().filter(|run| run[0].2.is_some()) {
        *repeated_rows.entry(table(run[0].0)).or_default() += 1;
    }
    let runs = runs.filter(|run| {
        table(run[0].0).is_none()
            || repeated_rows.get(&table(run[0].0)).is_none_or(|&count| count < PASTED)
    });
    for run in runs.flat_map(|run| run.chunks(if run.len() < PASTED { 1 } else { run.len() })) {
        let ((item, id, Some(first)), (last, last_id, _)) = (run[0], run[run.len() - 1]) else {
            continue;
        };
        let mut related = vec![context.item_location(first)];
        let (message, help) = if run.len() == 1 {
            (format!("`{id}` is defined twice"), "give one of them a new ID, or merge them")
        } else {
            related.push(context.item_location(last));
            let message =
                format!("the {} IDs from `{id}` to `{last_id}` are defined twice", run.len());
            (message, "remove the copy, or renumber from here")
        };
        // A later section may list an item again, to tick it off or to say how it is met.
        let file = &spec.documents()[item.document];
        let section = |item: &Item| file.heading_at(item.span.start.saturating_sub(1));
        let is_listed_again = item.document == first.document
            && section(item) != section(first)
            && !item.blocks.is_empty()
            && (file.is_restating(item.blocks.start)
                || item.is_done != first.is_done && is_alike(item, first));
        // Bold words that open a paragraph may only cite what a heading or a list defines, and
        // each section's table may number its own rows.
        let kind = |item: &Item| {
            let block = spec.documents()[item.document].blocks.get(item.blocks.start);
            block.map(|block| std::mem::discriminant(&block.kind))
        };
        let is_cited = item.kind == ItemKind::Other
            && (kind(item) != kind(first)
                || table(item).is_some() && section(item) != section(first));
        let is_proved = !is_listed_again && !is_cited;
        context.report_item(item, message).help(help).related(related).proved_if(is_proved);
    }
}

fn is_alike(one: &Item, other: &Item) -> bool {
    let [one, other] = [one, other].map(|item| Vec::from_iter(passage::terms(&item.statement)));
    text::likeness(&one, &other) >= 0.3
}

/// A column titled "ID" holds IDs, whatever they look like.
fn check_id_columns(context: &mut Context<'_>, index: usize, file: &Document) {
    let rows = file.blocks.chunk_by(|a, b| a.kind == b.kind).filter(|rows| rows[0].is_row());
    let first_cell =
        |row: &Block| file.lower_of(row).split('\t').next().unwrap_or_default().trim_matches('`');
    for table in rows.filter(|table| {
        words::list(List::IdLabel).has(first_cell(&table[0]).trim_end_matches([' ', '#', '.']))
    }) {
        let is_unread_id = |row: &&Block| {
            let id = first_cell(row);
            !id.contains(' ')
                && id.contains(char::is_numeric)
                && id.contains(char::is_alphabetic)
                && context
                    .spec
                    .item_at(index, row.span.start)
                    .is_none_or(|it| it.span.start != row.span.start)
                && WrittenId::read(file.prose(row)).is_none()
        };
        let mut firsts = HashMap::default();
        let rows = table[1..].iter().filter(is_unread_id);
        let pairs = rows.map(|row| (*firsts.entry(first_cell(row)).or_insert(row), row));
        let repeats: Vec<_> = pairs.filter(|(first, row)| first.span != row.span).collect();
        // Many repeats show that a row is not one item.
        if repeats.len() * 4 > firsts.len() {
            continue;
        }
        for (first, row) in repeats {
            let related = context.location(index, first.span.clone());
            context
                .report(index, row.span.clone(), format!("`{}` is defined twice", first_cell(row)))
                .help("give one of them a new ID, or merge them")
                .related([related]);
        }
    }
}

fn check_sections(context: &mut Context<'_>, index: usize, file: &Document) {
    for run in numbered::runs(file) {
        // A writer who numbers every section `1.` leaves the counting to a renderer.
        if run.len() > 2 && run.iter().all(|section| section.number == run[0].number) {
            continue;
        }
        let mut firsts = HashMap::default();
        for section in &run {
            if section.follows_a_break && section.number == run[0].number {
                firsts.clear();
            }
            let heading = section.heading;
            let first = *firsts.entry(section.number).or_insert(section.heading);
            let is_item = context
                .spec
                .item_at(index, heading.span.start)
                .is_some_and(|item| item.blocks.start == heading.blocks.start);
            if first.span == heading.span
                || is_item
                || words::list(List::Continued).occurs_in(&text::lower(&heading.title))
            {
                continue;
            }
            let name = if section.word.is_empty() { "section" } else { section.word };
            let related = context.location(index, first.span.clone());
            let message = format!("there are two of {name} `{}`", section.number);
            context
                .report(index, heading.span.clone(), message)
                .help("renumber one of them, and whatever cites it")
                .severity(if section.word.is_empty() { Severity::High } else { Severity::Medium })
                .related([related]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn finds_repeated_section_numbers_among_siblings() {
        check(&RULE, "## Questions\n### 1. Who\n«### 1. When»\n## Answers\n### 1. Us\n");
        check(
            &RULE,
            "## Phase 1: Draw\n«## Phase 1: Paint»\n## Phase 1: Draw (continued)\n## Phase 2: Hang",
        );
        check(
            &RULE,
            "## 1. A\n## 1. B\n## 1. C\n# Codes\n## 404 errors\n## 404 pages\n## 3 ways\n## 3 more",
        );
    }

    #[test]
    fn listing_an_id_again_does_not_define_it() {
        let two = "- **FR-001**: Lend.\n- **FR-002**: Renew.\n";
        check(
            &RULE,
            &format!(
                "{two}\n## Traceability\n| ID | Test |\n|-|-|\n| FR-001 | a |\n| FR-002 | b |\n"
            ),
        );
        check(&RULE, &format!("{two}\n```\n{two}```\n<!--\n{two}-->\n"));
        check(&RULE, &format!("- ~~**FR-001**: Sell.~~\n{two}- **FR-002a**: Twice.\n"));
        check(
            &RULE,
            &format!(
                "=== specs/001-a/spec.md\n{two}=== specs/001-a/plan.md\n{two}=== specs/002-b/spec.md\n{two}"
            ),
        );
        check(
            &RULE,
            "=== specs/001-a/spec.md\n### User Story 1 - Lend\n=== specs/001-a/tasks.md\n- **US1 (P1)**: First.\n- **US1 (P1)**: Again.\n",
        );
    }

    #[test]
    fn a_long_run_of_repeats_is_one_finding() {
        let four = "- FR-1: Lend.\n- FR-2: Renew.\n- FR-3: Hold.\n- FR-4: Fine.\n";
        let copy = four.replacen("- FR-1: Lend.", "«- FR-1: Lend.»", 1);
        let found =
            check(&RULE, &format!("{four}{copy}- FR-5: Waive.\n«- FR-2: Sell.»\n«- FR-3: Buy.»\n"));
        assert_eq!(found[0].message, "the 4 IDs from `FR-1` to `FR-4` are defined twice");
    }

    #[test]
    fn finds_repeats_in_bullets_headings_and_rows() {
        check(&RULE, "- **FR-001**: Lend.\n«- **FR-1**: Renew.»\n");
        check(
            &RULE,
            "=== openspec/specs/a/spec.md\n## Requirements\n### Requirement: Lend\n## ADDED Requirements\n«### Requirement: lend»\n",
        );
        let rows = "| `a.1` | A |\n| `a.2` | B |\n| `a.3` | C |\n| `a.4` | D |\n";
        check(&RULE, &format!("| Ref # | Text |\n|-|-|\n{rows}«| `a.4` | E |»\n"));
        check(&RULE, &format!("| Package | Text |\n|-|-|\n{rows}| `a.4` | E |\n"));
        let pairs: String =
            (1..=4).map(|id| format!("| FR-{id} | Web |\n| FR-{id} | Desk |\n")).collect();
        check(&RULE, &format!("| ID | Where |\n|-|-|\n{pairs}"));
        check(&RULE, "## REQ-7 Lend\n«## REQ-7 Renew»\n");
        check(&RULE, "| ID | Text |\n|-|-|\n| R-1 | Lend |\n«| R-1 | Renew |»\n");
    }
}
