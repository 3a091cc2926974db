use crate::lint::{Context, Rule};
use crate::syntax::{BlockKind, Document, Number, TextRange};
use crate::text::words::{self, List};
use crate::text::{self, Span, is_unspaced};

pub(super) const RULE: Rule = Rule {
    name: "count-mismatch",
    summary: "A count that differs from the list that follows it",
    explanation: "Either an entry is missing, or one was added and the count was not. The list may be \
        bullets, a table, subsections, or words after a colon or in brackets. A list that is marked \
        as partial, or whose entries may each hold several things, is left alone. Where \
        the entries are sentences, or the count is off by more than one, the finding is only a lead.",
    bad: "A loan has three states: open, renewed, overdue and closed.\n",
    good: "A loan has four states: open, renewed, overdue and closed.\n",
    run,
    ..Rule::BASE
};

/// What follows a count. A list can often be read in more than one way.
struct AnnouncedList {
    counts: Vec<usize>,
    /// The first entry, if it is a block of its own.
    first: Option<Span>,
    /// Each entry is plainly one thing: a name, a row or a subsection.
    are_names: bool,
}

fn run(context: &mut Context<'_>) {
    const LARGEST: f64 = 30.0;
    for (index, file) in context.documents().filter(|(_, file)| file.has_known_language()) {
        let is_count = |number: &&Number| {
            number.dimension.is_none()
                && (2.0..=LARGEST).contains(&number.value)
                && !file.all_text()[number.text.clone()].contains(['.', ','])
        };
        for number in file.numbers().iter().filter(is_count) {
            let Some((phrase, listed)) = announcement(file, number) else { continue };
            let stated = number.value as usize;
            let found = listed.counts[0];
            // A number far from the list's length probably counts something else.
            if !listed.counts.contains(&stated)
                && found >= 2
                && found.abs_diff(stated) <= (stated / 3).max(2)
            {
                // Words after a figure may each sum up several of the things.
                let is_proved = listed.are_names
                    && found.abs_diff(stated) == 1
                    && (listed.first.is_some() || number.is_spelt || found > stated);
                let related = listed.first.map(|span| context.location(index, span));
                let message = format!(
                    "this says \"{}\", but {found} follow",
                    &file.all_text()[phrase.clone()]
                );
                context
                    .report(index, file.span_of(phrase), message)
                    .help("correct the count, or the list")
                    .related(related)
                    .proved_if(is_proved);
            }
        }
    }
}

fn announcement(file: &Document, number: &Number) -> Option<(TextRange, AnnouncedList)> {
    const MOST_WORDS_BETWEEN: usize = 5;
    let lower = file.lower();
    let at = file.block_at(number.text.start);
    let counter = || {
        let rest =
            file.words(List::Counter).strip(lower[number.text.end..].trim_start_matches(' '))?;
        Some(lower.len() - rest.len())
    };
    let end = number.counted(file).map(|things| things.end).or_else(counter)?;
    let block = &file.blocks[at];
    let sentence = file.sentence_at(number.text.start..end);
    let before = lower[sentence.start..number.text.start].trim_end();
    let after = &file.all_prose()[end..sentence.end];
    let opening = after.find([':', '(']).unwrap_or(after.len());
    let gap = &lower[end..end + opening];
    let is_near = gap.split_whitespace().nth(MOST_WORDS_BETWEEN).is_none()
        && gap.chars().filter(|&c| is_unspaced(c)).count() <= 12;
    if !is_near {
        return None;
    }
    let word_before = file.all_prose()[..number.text.start]
        .trim_end()
        .rsplit([' ', '\n', '\t'])
        .next()
        .unwrap_or_default();
    let is_label = number.text.start > sentence.start
        && !number.is_spelt
        && word_before.starts_with(char::is_uppercase)
        && word_before.ends_with(char::is_alphabetic)
        && !matches!(word_before, "The" | "All" | "These");
    let is_one_of = text::ends_with_any(before, &["one of", "one of the", "consists of"]);
    let is_inexact = file.words(List::Inexact).strip_end(before.trim_end_matches(" the")).is_some()
        && !is_one_of
        || text::starts_with_any(after, &["以上", "以下", "以内"])
        || before.ends_with(['+', '~', '>', '<', '=', '≥', '≤', '×']);
    let next_words = lower[number.text.end..].trim_start();
    let is_more = text::starts_with_any(next_words, &["more ", "other ", "additional "])
        && !after.starts_with(':');
    // In "If it fails after 2 tries:", the list is of what follows from the condition.
    let is_condition = words::list(List::Conditional).strip(&lower[sentence.clone()]).is_some()
        && !before.contains(',');
    let is_measure = text::ends_with_any(before, &[" by", " after", " for", " over", " within"]);
    if is_label
        || is_measure
        || is_condition
        || is_inexact
        || is_more
        || block.is_row() && !after.contains(['(', ':'])
        || file.is_cited_text(number.text.start)
    {
        return None;
    }
    // Another noun or number after the count may be what the list is of.
    const JOINTS: &[&str] = &[" each", " per ", " that ", " which ", " and ", " into ", ","];
    let has_other_subject = text::contains_any(gap, JOINTS)
        || gap.split(' ').skip(2).any(|word| word.len() > 3 && word.ends_with('s'))
        || gap.contains(" with ");
    let is_rival = |other: &Number| {
        other.text != number.text && (other.text.start > end || other.counted(file).is_some())
    };
    let has_rival = after[opening..].starts_with(':')
        && file.numbers_in(sentence.start..end + opening).iter().any(is_rival);
    if has_other_subject || has_rival || file.words(List::Partial).occurs_in(gap) {
        return None;
    }
    let is_last = !file.all_text()[(end + opening).min(block.text.end)..block.text.end]
        .contains(char::is_alphanumeric);
    let points_ahead = after[opening..].starts_with(':')
        || text::ends_with_any(before, &["following", "以下", "次の"])
        || gap.contains("below");
    let is_title = block.kind == BlockKind::Heading
        && gap.is_empty()
        && (!before.contains(char::is_alphabetic) || before.ends_with("the"));
    let states_existence =
        gap.is_empty() && text::ends_with_any(before, &["there are", " has", " have"]);
    let listed = if is_last && (is_title || points_ahead) {
        following(file, at, number)?
    } else if is_last && states_existence {
        // "There are two roles." announces a list only if that is one of names.
        let next = file.blocks.get(at + 1)?;
        let name = file.text(next).split(':').next()?;
        if !next.is_item() || name.split(' ').count() > 3 {
            return None;
        }
        following(file, at, number)?
    } else if after[opening..].starts_with('(') && gap.split_whitespace().count() <= 1 {
        // After a figure, a short list in brackets is more often examples or attributes.
        inline(file, end + opening + 1, true)
            .filter(|listed| number.is_spelt || listed.counts[0] as f64 > number.value)?
    } else if after[opening..].starts_with(':') {
        inline(file, end + opening + 1, false)?
    } else {
        return None;
    };
    // A remark in brackets is not the list, if a list of the right length comes next.
    if following(file, at, number).is_some_and(|next| next.counts[0] == number.value as usize) {
        return None;
    }
    Some((number.text.start..end, listed))
}

/// The list, table or subsections after the block at `at`.
fn following(file: &Document, at: usize, number: &Number) -> Option<AnnouncedList> {
    let lead = &file.blocks[at];
    let first = file.blocks.get(at + 1)?;
    let rest = || file.blocks.iter().enumerate().skip(at + 1);
    let entries: Vec<usize> = match first.kind {
        BlockKind::Item { list, .. }
            if list == at + 1 && (!lead.is_item() || first.parent == Some(at)) =>
        {
            let inside = rest().take_while(|(_, block)| {
                block.parent > first.parent
                    || matches!(block.kind, BlockKind::Item { list: same, .. } if same == list)
            });
            inside
                .filter(|(_, block)| block.parent == first.parent)
                .map(|(index, _)| index)
                .collect()
        }
        BlockKind::Row { .. } => rest()
            .take_while(|(_, block)| block.kind == first.kind)
            .skip(1)
            .map(|(index, _)| index)
            .collect(),
        BlockKind::Heading => {
            file.children(lead.heading?).map(|(_, heading)| heading.blocks.start).collect()
        }
        _ => return None,
    };
    let stated = number.value as usize;
    let texts = entries.iter().map(|&entry| file.lower_of(&file.blocks[entry]));
    let end = file.extent(*entries.last()?).end;
    let mut counts = vec![entries.len()];
    if first.is_row() {
        let columns = file.cells(first).count();
        let labels = text::sorted_set(texts.clone().map(|row| row.split('\t').next()));
        counts.extend([columns, columns - 1, labels.len()]);
        if texts.clone().any(|row| row.starts_with("total") || row.starts_with('\t')) {
            counts.push(stated);
        }
    } else if first.kind == BlockKind::Heading {
        // Subsections may go on to other matters; their numbers show where the list ends.
        let numbered =
            texts.clone().filter(|title| title.contains(|c: char| c.is_ascii_digit())).count();
        counts.push(numbered);
        if numbered < entries.len() && entries.len() > stated {
            counts.push(stated);
        }
    } else {
        counts.push(end - at - 1 - entries.len());
    }
    // An entry may name several things, and an interrupted list may go on.
    let names_several = |entry: &str| {
        let name = entry.split([':', '\t', '—']).next().unwrap_or(entry);
        text::contains_any(name, &[",", "/", "&", "+", "、", " and ", " or "])
            || !first.is_row()
                && first.kind != BlockKind::Heading
                && entry.contains(|c: char| c.is_ascii_digit())
                && entry.contains('(')
    };
    let next_item = file.blocks[end..]
        .iter()
        .take_while(|block| block.kind != BlockKind::Heading)
        .take(4)
        .find(|block| block.is_item());
    let goes_on = next_item.is_some_and(|item| {
        first.is_item()
            && item.parent == first.parent
            && item.number().is_none_or(|number| number > 1)
    });
    let is_partial =
        texts.clone().next_back().is_some_and(|last| matches!(last, "..." | "…" | "etc." | "etc"));
    if is_partial || entries.len() < stated && (goes_on || texts.clone().any(names_several)) {
        return None;
    }
    let is_name = |&entry: &usize| {
        let block = &file.blocks[entry];
        let name = file.text(block).split([':', '—', '(']).next().unwrap_or_default();
        let length =
            name.split_whitespace().count() + name.chars().filter(|&c| is_unspaced(c)).count() / 3;
        length <= 3 && !name.contains(|c: char| c.is_ascii_digit())
    };
    let is_labelled = |&entry: &usize| file.bold_from(file.blocks[entry].text.start).is_some();
    let is_uniform = entries.iter().all(is_labelled) || !entries.iter().any(is_labelled);
    // A caption such as "Why two files:" may head a list of anything.
    let is_caption = file.bold_from(lead.text.start).is_some_and(|end| end + 1 >= lead.text.end);
    let are_names = !first.is_item()
        || is_uniform && entries.iter().all(is_name) && !lead.is_item() && !is_caption;
    Some(AnnouncedList { counts, are_names, first: Some(file.own_span(&file.blocks[entries[0]])) })
}

/// The entries that start at `start`, up to the closing bracket or the end of the sentence.
fn inline(file: &Document, start: usize, is_bracketed: bool) -> Option<AnnouncedList> {
    const LONGEST_ENTRY: usize = 4;
    const REACH: usize = 600;
    let prose = file.all_prose();
    let rest = &prose[start..prose.floor_char_boundary(start + REACH)];
    let mut depth = 0;
    let mut outer = String::new();
    let mut end = None;
    for (at, c) in rest.char_indices() {
        let is_stop = matches!(c, '\n' | '\t' | '。')
            || c == '.' && rest[at + 1..].starts_with([' ', '\n', '\t']);
        match c {
            ')' | ']' if depth > 0 => depth -= 1,
            '(' | '[' => depth += 1,
            _ if depth > 0 && c != '\n' => {}
            _ if c == ')' || is_stop => {
                end = (c == ')' || !is_bracketed).then_some(at);
                break;
            }
            _ => outer.push(c),
        }
    }
    let whole = &file.lower()[start..start + end?];
    if depth != 0
        || file.words(List::Partial).occurs_in(whole)
        || outer.contains([';', ':', '—', '→', '/', '+', '*', '–'])
        || outer.contains(|c: char| c.is_ascii_digit())
    {
        return None;
    }
    // Where `、` joins the entries, a comma ends the list.
    if let Some(comma) = outer.find(',').filter(|&comma| outer[..comma].contains('、')) {
        outer.truncate(comma);
    }
    let entries: Vec<&str> = outer.split([',', '、']).map(str::trim).collect();
    let joints = [" and ", " or ", " y ", " e ", " o ", " ou ", " và ", "和", "と"];
    let inner =
        |entry: &str| joints.iter().map(|joint| entry.matches(joint).count()).sum::<usize>();
    let last = inner(entries.last()?).min(1);
    let all = entries.iter().map(|entry| inner(entry)).sum::<usize>();
    let is_short = |entry: &&str| {
        !entry.is_empty()
            && entry.split(' ').count() <= LONGEST_ENTRY * (1 + inner(entry).min(1))
            && entry.chars().filter(|&c| is_unspaced(c)).count() <= 12
    };
    const REMARKS: &[&str] = &[
        "each ", "all ", "both ", "which ", "with ", "plus ", "see ", "one ", "but ", "so ",
        "not ", "no ", "in ",
    ];
    let is_remark = |entry: &&str| text::starts_with_any(entry, REMARKS);
    if entries.len() < 2 || !entries.iter().all(is_short) || entries.iter().any(is_remark) {
        return None;
    }
    let count = entries.len();
    let counts = vec![count + last, count + all, if is_bracketed { count } else { 0 }];
    // A list of several words to an entry may be a description that only has commas in it.
    let are_names =
        entries.iter().all(|entry| entry.split(' ').count() <= 2 + 2 * inner(entry).min(1))
            && !(is_bracketed && outer.contains(is_unspaced));
    Some(AnnouncedList { counts, first: None, are_names })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn counts_every_form_of_list() {
        check(
            &RULE,
            "There are «three states»:\n\n- Open\n  - New\n- Renewed\n- Overdue\n- Closed\n",
        );
        check(&RULE, "There are «two roles».\n\n- Clerk\n- Member\n- Guest\n");
        check(&RULE, "We edit «2 source files» (`a.rs`, `b.rs`, `c.rs`) and 1 test.");
        check(
            &RULE,
            "The desk has «two roles»:\n\n| Role | Does | Where | When |\n|-|-|-|-|\n| A | a | x | y |\n| B | b | x | y |\n| C | c | x | y |\n",
        );
        check(&RULE, "## Plan\nIt has «three phases»:\n### Phase 1\nA.\n### Phase 2\nB.\n");
        check(
            &RULE,
            "## Risk\nIt poses «three problems» for the desk:\n### Cost\nA.\n### Delay\nB.\n",
        );
        check(&RULE, "状態は«3つ»ある：\n\n- 貸出中\n- 延滞\n- 返却済\n- 紛失\n");
        check(&RULE, "借阅有«三种»状态：借出、逾期、归还、丢失。");
        check(
            &RULE,
            "El préstamo de un libro tiene «tres estados»: abierto, renovado, vencido y cerrado.",
        );
    }

    #[test]
    fn a_list_that_may_be_right_is_left_alone() {
        check(
            &RULE,
            "It has three states: open, lost and found, and closed. At least two roles: a, b, c. Five kinds, such as: a, b, c.",
        );
        check(
            &RULE,
            "Four files:\n\n- `a.rs` and `b.rs`\n- `c.rs`\n- `d.rs`\n\nThree branches with these limits:\n\n- a\n- b\n",
        );
        check(
            &RULE,
            "If it fails after 2 retries:\n\n- a\n- b\n- c\n\n**Glazer 2.0 Features:**\n\n- a\n- b\n- c\n\n**Phase 3 - Optional Screens:**\n\n- a\n- b\n",
        );
        check(&RULE, "## Three stages (main, quick)\n\n- a\n- b\n- c\n");
        check(&RULE, "Seed 4 members (`name`, `card`, `branch`).");
        check(
            &RULE,
            "Phase 2 changes:\n\n- a\n- b\n- c\n\nTwo ways:\n\n1. a\n\n```\nx\n```\n\n2. b\n",
        );
    }
}
