//! Totals that a spec states, against what it holds.

use super::report_number;
use crate::lint::Context;
use crate::spec::ItemKind;
use crate::syntax::{Block, BlockKind, Number, TextRange};
use crate::text;
use crate::text::words::{self, List};

pub(super) fn check(context: &mut Context<'_>) {
    for (index, file) in context.documents() {
        let totals = file.find(words::list(List::Total));
        let mut counts = None;
        let mut has_right_total = false;
        for word in totals {
            let at = file.block_at(word.start);
            match file.blocks[at].kind {
                BlockKind::Row { header } if word.start == file.blocks[at].text.start => {
                    check_sums(context, index, header, at)
                }
                _ => has_right_total |= check_task_total(context, index, word, &mut counts),
            }
        }
        for label in file.find(words::list(List::TaskTotal)) {
            check_task_total(context, index, label, &mut counts);
        }
        if let Some(counts) = counts.filter(|_| has_right_total) {
            check_other_counts(context, index, &counts);
        }
    }
}

/// Holds "the 27 tasks" in a spec's other files against a total that its task file gets right.
fn check_other_counts(context: &mut Context<'_>, task_file: usize, counts: &TaskCounts) {
    for (index, file) in context.documents().filter(|(index, _)| *index != task_file) {
        for number in file.numbers().iter().filter(|number| !number.is_spelt) {
            let stated = number.value as usize;
            let is_of_all =
                text::ends_with_any(&file.lower()[..number.text.start], &["the ", "all "])
                    && text::after_words(&file.lower()[number.text.end..], " tasks").is_some();
            if is_of_all
                && counts.possible.binary_search(&stated).is_err()
                && stated.abs_diff(counts.all) * 4 <= counts.all
            {
                let message = format!("this says {stated} tasks, but there are {}", counts.all);
                report_number(context, index, number.text.clone(), message)
                    .help("correct the count");
            }
        }
    }
}

fn check_sums(context: &mut Context<'_>, index: usize, header: usize, last: usize) {
    let file = &context.spec.documents()[index];
    let is_last = file.blocks.get(last + 1).is_none_or(|next| next.kind != file.blocks[last].kind);
    let rows = file
        .blocks
        .get(header + 1..last)
        .filter(|rows| is_last && rows.len() >= 2)
        .unwrap_or_default();
    let is_subtotal = |row: &Block| file.lower_of(row).contains("total");
    let label = file.lower_of(&file.blocks[last]).split('\t').next().unwrap_or_default();
    if rows.is_empty()
        || rows.iter().any(is_subtotal)
        || !words::list(List::Total).has(label.trim_end_matches(':'))
    {
        return;
    }
    let number_at = |row: &Block, column: usize| {
        let cell = file.cell(row, column)?;
        file.numbers_in(cell.clone()).first().filter(|number| number.text == cell)
    };
    for column in 1..file.cells(&file.blocks[last]).count() {
        let parts: Option<Vec<&Number>> = rows.iter().map(|row| number_at(row, column)).collect();
        let (Some(parts), Some(stated)) = (parts, number_at(&file.blocks[last], column)) else {
            continue;
        };
        let sum: f64 = parts.iter().map(|part| part.value).sum();
        let is_whole =
            parts.iter().all(|part| part.value.fract() == 0.0 && part.dimension.is_none());
        // A figure that does not exceed the largest part is an average or a maximum, not a sum.
        let is_sum = parts
            .iter()
            .all(|part| part.dimension == stated.dimension && part.value < stated.value);
        if is_sum && (sum - stated.value).abs() > if is_whole { 0.5 } else { sum * 0.02 } {
            let typed = &file.all_text()[stated.text.clone()];
            let message = if is_whole {
                format!("the column adds up to {sum}, not {typed}")
            } else {
                format!("the column does not add up to {typed}")
            };
            report_number(context, index, stated.text.clone(), message)
                .help("correct the total, or the rows");
        }
    }
}

/// "Total tasks: 24", "Total: 24 tasks" and "24 tasks in total". Returns whether it is there and right.
fn check_task_total(
    context: &mut Context<'_>,
    index: usize,
    word: TextRange,
    counts: &mut Option<TaskCounts>,
) -> bool {
    let file = &context.spec.documents()[index];
    let lower = file.lower();
    let sentence = file.sentence_at(word.clone());
    let is_total = |number: &&Number| {
        let rest = &lower[number.text.end..];
        match lower.get(word.end..number.text.start).map(|gap| gap.trim_matches([' ', ':'])) {
            Some("") if words::list(List::TaskTotal).has(&lower[word.clone()]) => {
                !rest.starts_with(['+', '-', '–', '/'])
            }
            Some("" | "of") => text::after_words(rest, " tasks").is_some(),
            Some(gap) => {
                matches!(gap, "tasks" | "task count" | "number of tasks")
                    && !rest.starts_with(['+', '-', '–', '/'])
            }
            None => {
                matches!(lower.get(number.text.end..word.start), Some(" tasks " | " tasks in "))
            }
        }
    };
    let numbers = file.numbers_in(sentence);
    let Some(stated) = numbers.iter().find(is_total) else { return false };
    let TaskCounts { all, possible } = counts.get_or_insert_with(|| task_counts(context, index));
    let is_possible = |count: f64| possible.binary_search(&(count as usize)).is_ok();
    // In "34 tasks (+ 1 optional)", the sentence itself accounts for the difference.
    let is_made_up = numbers.iter().any(|extra| {
        let before = lower[..extra.text.start].trim_end();
        text::ends_with_any(before, &["+", "plus"]) && is_possible(stated.value + extra.value)
    });
    let is_right = is_possible(stated.value) || is_made_up;
    if *all > 0 && !is_right {
        let message =
            format!("the total is given as {}, but the file has {all} tasks", stated.value);
        report_number(context, index, stated.text.clone(), message)
            .help("correct the total, or restore the tasks");
    }
    is_right
}

struct TaskCounts {
    all: usize,
    /// Every way to count, sorted: all, parents, leaves, checkboxes, and those of one section.
    possible: Vec<usize>,
}

fn task_counts(context: &Context<'_>, index: usize) -> TaskCounts {
    let file = &context.spec.documents()[index];
    let tasks: Vec<_> = context
        .spec
        .of_kind(ItemKind::Task)
        .map(|(_, task)| task)
        .filter(|task| task.document == index)
        .collect();
    let parents = text::sorted_set(tasks.iter().filter_map(|task| task.parent)).len();
    let outermost = tasks.iter().filter(|task| task.parent.is_none()).count();
    let boxes = file.blocks.iter().filter(|block| block.checkbox().is_some()).count();
    let before = |at: usize| tasks.partition_point(|task| task.span.start < at);
    let by_section = file
        .headings()
        .iter()
        .map(|heading| before(heading.section.end) - before(heading.section.start));
    let all = tasks.len();
    let possible =
        [all, outermost, all - parents, all - outermost, boxes].into_iter().chain(by_section);
    TaskCounts { all, possible: text::sorted_set(possible) }
}
