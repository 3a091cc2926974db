use std::cell::LazyCell;

use crate::lint::{Context, Rule};
use crate::syntax::{Document, TextRange};
use crate::text;

pub(super) const RULE: Rule = Rule {
    name: "open-question",
    summary: "A clarification marker that is still live",
    explanation: "Its author knew that something was undecided. `[NEEDS CLARIFICATION: …]`, \
        `[UNRESOLVED …]` and `[REVIEW NOTE: …]` count. A line that only talks about the marker, such \
        as a checklist's, does not.",
    bad: "- FR-1: Keep loans for [NEEDS CLARIFICATION: how long?]\n",
    good: "- FR-1: Keep loans for 2 years.\n\n- [x] No [NEEDS CLARIFICATION] markers remain\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    for (index, file) in context.documents() {
        let closers: LazyCell<Vec<usize>, _> =
            LazyCell::new(|| memchr::memchr_iter(b']', file.all_text().as_bytes()).collect());
        for marker in ["NEEDS CLARIFICATION", "UNRESOLVED", "REVIEW NOTE:", "OPEN QUESTION:"] {
            let found = text::occurrences(file.all_prose(), marker)
                .filter(|range| text::is_whole(file.all_prose(), range.clone()))
                .filter(|range| !file.is_cited_text(range.start));
            for (range, question) in found.filter_map(|range| open_marker(file, range, &closers)) {
                let message = match question {
                    "" => "this is marked as still to be clarified".to_owned(),
                    _ => format!("open question: {}", text::excerpt(question, 80)),
                };
                context
                    .report(index, file.span_of(range), message)
                    .help("write the answer in its place");
            }
        }
    }
}

/// The whole marker and its question, unless the sentence is about markers.
/// `closers` are the places of every `]`.
fn open_marker<'a>(
    file: &'a Document,
    marker: TextRange,
    closers: &[usize],
) -> Option<(TextRange, &'a str)> {
    const TALK: [&str; 11] = [
        "no", "marker", "markers", "remain", "remains", "mark", "marked", "resolved", "all", "any",
        "items",
    ];
    let text = file.all_text();
    let block = &file.blocks[file.block_at(marker.start)];
    let sentence = file.sentence_at(marker.clone());
    let is_talk = text::has_any_word(&file.lower()[sentence.clone()], &TALK);
    let before = text[sentence.start..marker.start].trim_end();
    if !before.ends_with('[') {
        // A plan's field has it without brackets.
        let is_value = before.ends_with([':', '('])
            || before.ends_with(" or")
            || block.is_row() && before.is_empty();
        return (text[marker.clone()].starts_with("NEEDS") && is_value && !is_talk)
            .then_some((marker, ""));
    }
    let next = closers.get(closers.partition_point(|&at| at < marker.end));
    let end = *next.filter(|&&end| end < block.text.end)?;
    let question = text::after_separator(&text[marker.end..end]).trim_end();
    let is_live = if question.is_empty() {
        // A live marker stands for a value. One that opens a checklist's line is that line's subject.
        let is_followed = text[end + 1..sentence.end.max(end + 1)].contains(char::is_alphabetic);
        !is_talk && !(is_followed && (block.checkbox().is_some() || before.len() == 1))
    } else {
        !matches!(question, "specific question" | "..." | "…" | "question")
    };
    is_live.then_some((marker.start - 1..end + 1, question))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn a_checklists_line_is_talk_in_any_language() {
        check(
            &RULE,
            "- [x] [NEEDS CLARIFICATION] の印は残っていない\n- [x] 文中无 [NEEDS CLARIFICATION] 记号\n",
        );
    }

    #[test]
    fn talk_about_the_marker_is_not_a_question() {
        check(
            &RULE,
            "- [ ] No [NEEDS CLARIFICATION] markers remain\n- Use [NEEDS CLARIFICATION: specific question] for a guess\n\nAll NEEDS CLARIFICATION items are resolved. `[NEEDS CLARIFICATION: x]`",
        );
        check(
            &RULE,
            "**Storage**: «NEEDS CLARIFICATION»\n\nKeep all loans «[NEEDS CLARIFICATION: for\nhow long?]». Notify «[NEEDS CLARIFICATION]».",
        );
    }
}
