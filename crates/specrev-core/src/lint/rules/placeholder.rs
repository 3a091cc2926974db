use crate::lint::{Context, Rule, Severity, history};
use crate::syntax::{BlockKind, Document, TextRange};
use crate::text::words::{self, List};
use crate::text::{self, Span};

pub(super) const RULE: Rule = Rule {
    name: "placeholder",
    severity: Severity::High,
    summary: "Template text or a TBD that stands for content",
    explanation: "Whoever builds from the spec will have to make up what belongs there. A TBD counts \
        where it takes the place of a value, not where a sentence talks about one. A `TODO:` note or \
        a closing TBD beside real content is `medium`, and a template's leftover instructions are `low`.",
    bad: "Holds expire after: TBD\n",
    good: "Holds expire after: 5 days\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    for (index, file) in context.documents() {
        let own = file.find_phrases(&context.settings.placeholder_words);
        let mut found: Vec<_> = own.into_iter().map(|range| (range, Severity::High)).collect();
        for range in file.find(words::list(List::Placeholder)) {
            found.extend(severity_of_tbd(file, range.clone()).map(|severity| (range, severity)));
        }
        found.extend(template_text(file).into_iter().map(|range| (range, Severity::High)));
        found.retain(|(range, _)| {
            !file.is_cited_text(range.start) && !context.is_allowed(file, range.clone())
        });
        found.sort_by_key(|(range, _)| range.start);
        found.dedup_by_key(|(range, _)| file.sentence_at(range.clone()).start);
        for (range, severity) in found {
            let message = format!(
                "`{}` stands where content belongs",
                text::excerpt(&file.all_text()[range.clone()], 40)
            );
            let is_proved = severity == Severity::High || !history::is_past_work(context);
            context
                .report(index, file.span_of(range), message)
                .help("write what belongs here, or remove it")
                .severity(severity)
                .proved_if(is_proved);
        }
        for comment in file.comments.iter().filter(|comment| is_only_content(file, comment)) {
            context
                .report(index, comment.clone(), "a comment stands where content belongs")
                .help("write what the comment asks for");
        }
        for span in leftover_instructions(file) {
            context
                .report(index, span, "the template's instructions are still here")
                .help("follow them, then remove them")
                .severity(Severity::Low);
        }
    }
}

/// Returns `None` where the text only talks about the word, or where it is a status.
fn severity_of_tbd(file: &Document, range: TextRange) -> Option<Severity> {
    let at = file.block_at(range.start);
    let sentence = file.sentence_at(range.clone());
    let block = &file.blocks[at];
    let typed = &file.all_prose()[range.clone()];
    let word = &file.lower()[range.clone()];
    let before = file.lower()[sentence.start..range.start].trim_end();
    let after = &file.lower()[range.end..sentence.end.max(range.end)];
    let label = match block.kind {
        BlockKind::Row { header } if header == at => return None,
        BlockKind::Row { header } => file
            .cell(&file.blocks[header], file.column_at(block, range.start))
            .map_or("", |title| &file.lower()[title]),
        _ => before,
    };
    let is_todo = word == "todo";
    let is_capitals = typed.is_ascii() && !typed.contains(char::is_lowercase);
    let is_status = label.contains("status")
        || label.contains("state")
        || block.is_row() && is_todo && label.is_empty();
    if is_todo
        && (!is_capitals || is_status || block.kind == BlockKind::Heading && !before.ends_with(':'))
        || file.link_at(range.start).is_some() && !after.is_empty()
    {
        return None;
    }
    // A sentence that lists such words, or says that there are none, is about them.
    let all = words::list(List::Placeholder).find_in(&file.lower()[sentence.clone()]);
    let is_list = all.iter().any(|other| &file.lower()[sentence.clone()][other.clone()] != word)
        && before.ends_with('[');
    if is_list || before.trim_end_matches(['[', ' ']).rsplit(' ').next() == Some("no") {
        return None;
    }
    if after
        .trim_start_matches(['}', ']'])
        .strip_prefix('-')
        .is_some_and(|it| it.starts_with(char::is_alphabetic))
    {
        return None;
    }
    let opens = !before.contains(char::is_alphabetic) || before.ends_with([':', '=']);
    let closes = !after.contains(char::is_alphanumeric)
        || file.is_wrapped_at(block, range.end + 1) && file.bold_from(range.end + 1).is_some();
    let is_bracketed =
        before.ends_with(['[', '<', '(', '{']) && after.starts_with([']', '>', ')', '}', ':']);
    let has_note = text::starts_with_any(after, &[":", " -", " –", " —", "(", " (", ","])
        && !after.starts_with(", ")
        && is_capitals;
    let last_word = before.rsplit(' ').next().unwrap_or_default();
    let is_value = !is_todo
        && is_capitals
        && (words::list(List::Unit).strip(after.trim_start()).is_some()
            || words::list(List::BeforeValue).has(last_word) && (closes || last_word == "within"));
    // "Lock duration TBD", but not "the list shows TBD".
    let ends_a_remark = is_capitals
        && matches!(word, "tbd" | "tbc")
        && (closes || after.starts_with([')', ']']))
        && last_word.ends_with(char::is_alphabetic)
        && !is_status
        && !words::list(List::Displaying).occurs_in(before)
        && !matches!(last_word, "a" | "as" | "or" | "and" | "no" | "any" | "not" | "the" | "with");
    let severity = if opens && closes {
        Severity::High
    } else if opens && has_note {
        if is_todo || word == "fixme" { Severity::Medium } else { Severity::High }
    } else if is_value || is_bracketed && is_capitals && !before.ends_with('(') {
        Severity::High
    } else if is_bracketed && is_capitals || ends_a_remark {
        Severity::Medium
    } else {
        return None;
    };
    // A section of open questions is the right place for what is undecided.
    (!file.is_under(at, words::list(List::Open))).then_some(severity)
}

/// What spec tools' templates say, and bracketed slots that stand alone as a value.
fn template_text(file: &Document) -> Vec<TextRange> {
    const LONGEST: usize = 200;
    let prose = file.all_prose();
    let closed = |start: usize, close: &str| {
        let rest = &prose.as_bytes()[start..prose.floor_char_boundary(start + LONGEST)];
        let mut marks = memchr::memchr2_iter(b'\n', close.as_bytes()[0], rest)
            .take_while(|&at| rest[at] != b'\n');
        let at = marks.find(|&at| rest[at..].starts_with(close.as_bytes()))?;
        Some(start..start + at + close.len())
    };
    let known = file.find(words::list(List::Template)).into_iter().filter(|range| {
        // A spec about prompts may speak of `$ARGUMENTS`.
        let is_denied = text::ends_with_any(&file.lower()[..range.start], &[" not ", " no "]);
        !is_denied && !text::starts_with_any(&prose[range.clone()], &["[e.g", "$"])
            || stands_alone(file, range.start, None)
    });
    let with_bracket = |range: TextRange| {
        if prose[range.start..].starts_with('[') {
            closed(range.start, "]").unwrap_or(range)
        } else {
            range
        }
    };
    let mut found: Vec<_> = known.map(with_bracket).collect();
    found.extend(text::occurrences(prose, "__SPECKIT_COMMAND_"));
    for start in memchr::memchr2_iter(b'[', b'{', prose.as_bytes()) {
        let Some(range) = closed(start, if prose[start..].starts_with("{{") { "}}" } else { "]" })
        else {
            continue;
        };
        let inside = prose[range.clone()].trim_matches(['[', ']', '{', '}']);
        let is_token =
            inside.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit() || b == b'_')
                && inside.len() > 3
                && (inside.contains('_') || prose[start..].starts_with('{'));
        let is_slot = prose[start..].starts_with('[')
            && (words::list(List::Slot).has(&text::lower(inside))
                || text::starts_with_any(inside, &["Insert ", "Add ", "Your "])
                    && inside.ends_with(" here"));
        if (is_token || is_slot) && stands_alone(file, start, Some(range.end)) {
            found.push(range);
        }
    }
    found
}

/// Whether a slot is all of a value, or all of a step, and so not a format being described.
fn stands_alone(file: &Document, start: usize, end: Option<usize>) -> bool {
    let sentence = file.sentence_at(start..end.unwrap_or(start));
    let before = file.lower()[sentence.start..start].trim_end();
    let is_step = [List::When, List::Then]
        .into_iter()
        .any(|list| words::list(list).strip_end(before).is_some())
        || text::ends_with_any(before, &[" shall", " must", "if", "as a"]);
    let is_last = end.is_none_or(|end| {
        end >= sentence.end
            || file.all_prose()[end..].starts_with(" |")
            || file.bold_from(end + 1).is_some()
    });
    is_step || is_last && (before.is_empty() || before.ends_with([':', '-']))
}

/// `### Requirement: <!-- name -->` and `- **WHEN** <!-- condition -->`.
fn is_only_content(file: &Document, comment: &Span) -> bool {
    let Some(block) = file.block_from(comment.start) else { return false };
    let source = file.source();
    let words = file.lower_of(block).trim();
    let is_on_its_line = source.line_of(block.span.start) == source.line_of(comment.start);
    let is_label =
        matches!(words, "requirement:" | "scenario:" | "when" | "then" | "given" | "and")
            || !words.is_empty() && !words.contains(char::is_alphabetic);
    let can_be_label = block.is_item() || block.kind == BlockKind::Heading;
    can_be_label && is_on_its_line && is_label && !source.text()[comment.clone()].contains(':')
}

fn leftover_instructions(file: &Document) -> Vec<Span> {
    let text = file.source().text();
    let in_comments = file.comments.iter().flat_map(|comment| {
        let find = |words: &str| {
            text[comment.clone()]
                .find(words)
                .map(|at| comment.start + at..comment.start + at + words.len())
        };
        // Other templates' checklists say this too, in bold, and are meant to stay.
        let action = find("ACTION REQUIRED:").filter(|found| !text[..found.start].ends_with('*'));
        action.or_else(|| find("SAMPLE TASKS"))
    });
    let in_fences =
        text::occurrences(text, "# [REMOVE IF UNUSED]").map(|found| found.start + 2..found.end);
    in_comments.chain(in_fences.take(1)).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::check;

    #[test]
    fn a_tbd_counts_where_a_value_belongs() {
        check(
            &RULE,
            "«TBD» - created by archiving change a.\n\n- Limit: «to be decided»\n- It waits «TBD» seconds.\n- The cap is «TBD».\n\n期限: «未定»",
        );
        check(&RULE, "| Owner | Status |\n|-|-|\n| «TBD» | TODO |\n");
        check(
            &RULE,
            "A venue may be TBD or known. Show \"TBD\" there. No TODO remains; see `TODO.md`.\n\nTodo: a thing to do\n\n## TODO\n",
        );
        check(&RULE, "Expand $ARGUMENTS in each {{TODO}}-prefixed line.\n\nInput: «$ARGUMENTS»\n");
        check(&RULE, "No [TODO] or [TBD] markers remain.\n");
        check(&RULE, "## Open questions\n- Fine: TBD\n");
        check(
            &RULE,
            "A pass lasts for «TBD».\n\nIt locks (lock length «TBD») and tells staff.\n\nFine amount «TBC».",
        );
        check(
            &RULE,
            "With no date, the list shows TBD.\n\nA venue is known or TBD.\n\nIt is marked as TBD.\n\nIt has status TBD.",
        );
        check(&RULE, "A fee of [amount «TBD»] is due. See [Fees TBD](fees.md) for more.");
        assert_eq!(check(&RULE, "«TODO»: list the rest.")[0].severity, Severity::Medium);
    }

    #[test]
    fn a_tbd_closes_its_line_where_a_bold_label_opens_the_next() {
        check(&RULE, "**Owner**: «TBD»\n**Team**: desk\n\n**Owner**: TBD **or** the desk\n");
    }

    #[test]
    fn template_slots_count_but_formats_and_tags_do_not() {
        check(
            &RULE,
            "# Feature Specification: «[FEATURE NAME]»\n**Created**: «[DATE]»\n\n1. WHEN «[event]» THEN it rings\n\n«{{PROJECT_DESCRIPTION}}»",
        );
        check(
            &RULE,
            "Format: `[ID] [P?] [Story]`\n\n- [ ] T001 [P] [US1] Prefix each line with [DATE] and fill {{NAME}} in. [link](a.md)",
        );
        check(
            &RULE,
            "<!-- «ACTION REQUIRED:» Fill this in. -->\n\n<!-- **ACTION REQUIRED:** File an issue. -->",
        );
        check(
            &RULE,
            "### Requirement: «<!-- name -->»\n- **WHEN** «<!-- condition -->»\n- [ ] 1.1 «<!-- task -->»\n- Real <!-- note -->\n",
        );
    }
}
