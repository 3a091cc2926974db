use std::cell::LazyCell;

use foldhash::HashSet;

use crate::lint::{Context, Rule, Severity};
use crate::spec::{ItemKind, Spec};
use crate::syntax::BlockKind::Heading;
use crate::syntax::{Document, TextRange};
use crate::text;
use crate::text::words::{self, List};

pub(super) const RULE: Rule = Rule {
    name: "unmeasurable",
    severity: Severity::Low,
    summary: "A requirement or criterion that nobody could observe, or with an open-ended list",
    explanation: "Nobody can say whether it has been met. Only requirements, criteria and sentences \
        with MUST or SHALL are read, never rationale, and a vague word beside a figure is left \
        alone. A vague word is only a lead unless it is all that the statement asks for. \
        `[words]` in specrev.toml adds to the list and allows phrases.",
    bad: "- FR-1: Search must be fast.\n",
    good: "- FR-1: Search must answer within 300 ms.\n",
    run,
    ..Rule::BASE
};

fn run(context: &mut Context<'_>) {
    for (index, file) in context.documents().filter(|(_, file)| file.has_known_language()) {
        let own = file.find_phrases(&context.settings.vague_words);
        let vague = file.find(file.words(List::Vague)).into_iter().chain(own.iter().cloned());
        let trailing = file
            .find(file.words(List::Trailing))
            .into_iter()
            .filter(|it| closes_sentence(file, it));
        let open_ended = file.find(file.words(List::OpenEnded)).into_iter().chain(trailing);
        let mut found: Vec<_> = vague
            .map(|range| (range, false))
            .chain(open_ended.map(|range| (range, true)))
            .collect();
        let measured: LazyCell<HashSet<usize>, _> = LazyCell::new(|| {
            let quantities = file.numbers().iter().filter(|number| number.dimension.is_some());
            quantities.map(|number| file.block_at(number.text.start)).collect()
        });
        found.retain(|(range, is_list)| {
            is_binding(context.spec, index, range.clone())
                // A figure in the same block says what is meant.
                && (*is_list || !measured.contains(&file.block_at(range.start)))
                && !is_explained(file, range.clone(), *is_list)
                && !context.is_allowed(file, range.clone())
        });
        found.sort_by_key(|(range, _)| range.start);
        found.dedup_by_key(|(range, _)| file.block_at(range.start));
        for (range, is_list) in found {
            let words = &file.all_text()[range.clone()];
            let (message, help) = if is_list {
                (
                    format!("\"{words}\" leaves the list open"),
                    "list every case, or give the rule that decides",
                )
            } else {
                (
                    format!("\"{words}\" cannot be measured"),
                    "say what someone would see, or give a figure",
                )
            };
            let is_proved = own.contains(&range)
                || if is_list {
                    ends_a_demand(context.spec, index, &range)
                } else {
                    is_whole_demand(file, &range)
                };
            context.report(index, file.span_of(range), message).help(help).proved_if(is_proved);
        }
    }
}

fn closes_sentence(file: &Document, range: &TextRange) -> bool {
    let end = file.sentence_at(range.clone()).end.max(range.end);
    !file.all_text()[range.end..end].contains(char::is_alphanumeric)
}

/// Whether an open end closes a list of what a requirement demands.
fn ends_a_demand(spec: &Spec, document: usize, range: &TextRange) -> bool {
    let file = &spec.documents()[document];
    let item = spec.item_at(document, file.span_of(range.clone()).start);
    closes_sentence(file, range) && item.is_some_and(|item| item.kind == ItemKind::Requirement)
}

/// Whether the vague words are all that is asked, as in "Search must be fast".
fn is_whole_demand(file: &Document, range: &TextRange) -> bool {
    const MOST_WORDS_BEFORE: usize = 2;
    let sentence = file.sentence_at(range.clone());
    let before = &file.lower()[sentence.start..range.start];
    let modal = file.words(List::Oblige).find_in(before).pop();
    let is_predicate =
        text::starts_with_any(&file.lower()[range.clone()], &["be ", "is ", "work", "function"]);
    modal.is_some_and(|modal| text::tokens(&before[modal.end..]).count() <= MOST_WORDS_BEFORE)
        && (is_predicate || closes_sentence(file, range))
}

fn is_binding(spec: &Spec, document: usize, range: TextRange) -> bool {
    let file = &spec.documents()[document];
    let at = file.block_at(range.start);
    let sentence = file.sentence_at(range.clone());
    let block = &file.blocks[at];
    let before = &file.lower()[sentence.start..range.start];
    let item = spec.item_at(document, file.span_of(range.clone()).start);
    let is_statement = item.is_some_and(|item| match item.kind {
        ItemKind::Criterion => {
            // What the user does in a scenario is not asked of the system.
            let subject = text::tokens(before).find(|word| !matches!(*word, "and" | "the"));
            let is_users_step = subject == Some("user") && !before.contains("then");
            let is_condition = file.holds(&block.text, words::list(List::When))
                && !words::list(List::Then).occurs_in(before);
            !is_users_step && !is_condition
        }
        ItemKind::Requirement | ItemKind::Outcome => {
            // A requirement that ends in a colon goes on in the list under it.
            let head = file.blocks.get(item.blocks.start).filter(|_| !item.blocks.is_empty());
            item.blocks.start == at && !before.contains("i want")
                || head.is_some_and(|head| head.is_item() && file.text(head).ends_with(':'))
                || file.words(List::Oblige).occurs_in(before)
        }
        _ => false,
    });
    let has_keyword =
        text::has_any_word(&file.all_prose()[sentence.start..range.start], &["MUST", "SHALL"]);
    let is_listed = file.words(List::Oblige).occurs_in(&file.lower()[sentence.clone()])
        && item.is_none()
        && file.is_under(at, words::list(List::Requirement));
    let is_rationale =
        text::has_any_word(before, &["so that", "because", "in order to", "rationale", "why"]);
    let last_clause = before.rsplit(',').next().unwrap_or(before);
    let is_condition =
        file.words(List::Conditional).find_in(last_clause).last().is_some_and(|word| {
            let rest = &last_clause[word.end..];
            !file.words(List::Oblige).occurs_in(rest) && !words::list(List::Then).occurs_in(rest)
        });
    (is_statement || has_keyword || is_listed)
        && !is_condition
        && !is_rationale
        && block.kind != Heading
        && !file.is_cited_text(range.start)
}

/// An explanation in the same sentence says what is meant; examples may trail off.
fn is_explained(file: &Document, range: TextRange, is_list: bool) -> bool {
    let sentence = file.sentence_at(range.clone());
    if is_list {
        let before = &file.lower()[sentence.start..range.start];
        return before.rfind('(') > before.rfind(')')
            || words::list(List::Example).occurs_in(before);
    }
    let after = &file.lower()[range.end..sentence.end.max(range.end)];
    after.contains([':', '(', '—'])
        || text::contains_any(after, &[" by ", " including ", " using "])
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lint::Settings;
    use crate::testing::{check, check_proved, checked};

    #[test]
    fn only_a_demand_that_is_wholly_vague_is_proved() {
        check_proved(
            &RULE,
            "- FR-1: Search MUST «be fast».\n- FR-2: It MUST use an index to efficiently find a title.\n- FR-3: It MUST take CSV, PDF «and more».\n",
        );
        check(
            &RULE,
            "- FR-1: It MUST stop, even if the relay does not open promptly.\n- FR-2: It prefers shorter and more exact titles.\n",
        );
        check(
            &RULE,
            "- FR-1: 次の形式を扱わなければならない：\n  - CSV、PDF «等»\n- FR-2: 同等の権限を与える。\n",
        );
    }

    #[test]
    fn reads_obligations_and_not_rationale() {
        check(
            &RULE,
            "We want it to be fast.\n\n- FR-1: The form is «user-friendly».\n- FR-2: Export CSV, PDF «etc.»\n- FR-3: Cache it so that search works well.\n\nIt MUST\nrespond «quickly».",
        );
        check(
            &RULE,
            "- FR-1: Respond quickly, in under 2 s.\n- FR-2: Reject bad dates (31 June, etc.).\n- FR-3: Show \"works well\".",
        );
        check(
            &RULE,
            "## Acceptance criteria\n### Scenario: Edit\n- THEN it opens «quickly»\n- AND the user edits it as needed\n",
        );
        check(&RULE, "- FR-1: 画面は«使いやすい»こと。\n- FR-2: 予約を保存する。");
        check(
            &RULE,
            "- FR-1: Die Suche muss für die Nutzer quickly und mit der Karte gehen, das ist nicht schwer.\n- FR-2: Ein Buch.",
        );
    }

    #[test]
    fn a_team_adds_and_allows_words() {
        let settings = Settings {
            vague_words: vec!["Snappy".into()],
            allowed_words: vec!["be fast-tracked".into()],
            ..Settings::default()
        };
        let found = checked(
            &RULE,
            "- FR-1: It feels snappy.\n- FR-2: Holds can be fast-tracked.",
            settings,
        )
        .findings;
        assert_eq!(found.iter().map(|f| &*f.location.quote).collect::<Vec<_>>(), ["snappy"]);
    }
}
